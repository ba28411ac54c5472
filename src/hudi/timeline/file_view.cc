#include "hudi/timeline/file_view.h"

#include <algorithm>
#include <tuple>

#include "hudi/timeline/history_files.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

auto LogOrder(const DataFile& log) {
  return std::tie(log.instant, log.log_version, log.write_token);
}

}  // namespace

FileSlice FileGroup::Snapshot() const {
  const FileSlice& newest = slices.back();
  if (newest.base_instant != pending_compaction || slices.size() == 1) return newest;
  // Two programs may each have planned a compaction of the group.
  auto slice = slices.end() - 2;
  while (!slice->base && slice != slices.begin()) --slice;
  FileSlice joined = *slice;
  while (++slice != slices.end()) {
    joined.logs.insert(joined.logs.end(), slice->logs.begin(), slice->logs.end());
  }
  return joined;
}

int FileGroup::next_log_version() const {
  const std::vector<DataFile>& logs = slices.back().logs;
  return logs.empty() ? 1 : logs.back().log_version + 1;
}

Result<FileView> FileView::Load(const Table& table, const Timeline& timeline,
                                const PartitionPredicate& filter) {
  ARROW_ASSIGN_OR_RAISE(auto listing, ListDataFiles(table, filter));
  FileView view;
  std::vector<std::pair<std::string, DataFile>> layout_2_logs;
  for (auto& [partition, files] : listing) {
    view.partitions_.try_emplace(partition);
    for (DataFile& file : files) {
      const std::string time = file.instant;
      if (!timeline.IsCommitted(time)) {
        // Such a log shows that its group is in the plan, even if the plan's file is torn.
        const Instant* instant = timeline.Find(time);
        if (!file.is_log() || instant == nullptr || instant->action != Action::kCompaction)
          continue;
        view.OpenCompactionSlice(partition, file.file_id, time);
      }
      if (file.is_log() && table.has_layout_2()) {
        layout_2_logs.emplace_back(partition, std::move(file));
      } else {
        view.AddFile(partition, time, std::move(file));
      }
    }
  }
  for (const Instant& pending : timeline.Pending(Action::kCompaction)) {
    ARROW_ASSIGN_OR_RAISE(const auto plan, ReadCompactionPlan(table, pending.time));
    if (plan) view.AddCompaction(*plan);
  }
  for (const Instant& pending : timeline.Pending(Action::kReplaceCommit)) {
    ARROW_ASSIGN_OR_RAISE(const auto plan, ReadClusteringPlan(table, pending.time));
    if (!plan) continue;
    for (const CompactionOperation& slice : plan->operations) {
      if (view.Find(slice.partition, slice.file_id) == nullptr) continue;
      view.partitions_[slice.partition][slice.file_id].pending_clustering = pending.time;
    }
  }
  ARROW_RETURN_NOT_OK(view.AddLogsByCompletion(table, timeline, std::move(layout_2_logs)));
  for (const Instant& write : timeline.CompletedWrites()) {
    if (write.action != Action::kReplaceCommit) continue;
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata metadata, ReadCommit(table, write));
    view.MarkReplaced(write.time, metadata);
  }
  return view;
}

// A log belongs to the newest slice that began before the log's deltacommit completed.
Status FileView::AddLogsByCompletion(const Table& table, const Timeline& timeline,
                                     std::vector<std::pair<std::string, DataFile>> logs) {
  std::ranges::sort(logs, {}, [](const auto& entry) { return LogOrder(entry.second); });
  std::map<std::string, std::string> completions;
  for (const Instant& write : timeline.CompletedWrites())
    completions[write.time] = write.order_time();
  // The archive is asked only if a log's own time leaves a choice of slices.
  const auto unsure = std::ranges::find_if(logs, [&](const auto& entry) {
    const auto& [partition, log] = entry;
    const FileGroup* group = Find(partition, log.file_id);
    return !completions.contains(log.instant) && group && group->log_instant() > log.instant;
  });
  if (unsure != logs.end()) {
    const auto note = [&](const Instant& instant, std::string_view) {
      completions.emplace(instant.time, instant.order_time());
      return Status::OK();
    };
    ARROW_RETURN_NOT_OK(VisitHistoryFiles(table, unsure->second.instant, note));
  }
  for (auto& [partition, log] : logs) {
    const std::string& completion = completions.emplace(log.instant, log.instant).first->second;
    std::string base_instant = log.instant;
    for (const FileSlice& slice : partitions_[partition][log.file_id].slices) {
      if (slice.base_instant <= completion) base_instant = slice.base_instant;
    }
    AddFile(partition, base_instant, std::move(log));
  }
  return Status::OK();
}

const FileGroup* FileView::Find(const std::string& partition, const std::string& file_id) const {
  const auto groups = partitions_.find(partition);
  if (groups == partitions_.end()) return nullptr;
  const auto group = groups->second.find(file_id);
  return group == groups->second.end() || !group->second.replaced_at.empty() ? nullptr
                                                                             : &group->second;
}

std::vector<FileSlice> FileView::Snapshot() const {
  std::vector<FileSlice> slices;
  for (const auto& [partition, groups] : partitions_) {
    std::ranges::move(Snapshot(partition), std::back_inserter(slices));
  }
  return slices;
}

std::vector<FileSlice> FileView::Snapshot(const std::string& partition) const {
  std::vector<FileSlice> slices;
  const auto groups = partitions_.find(partition);
  if (groups == partitions_.end()) return slices;
  for (const auto& [file_id, group] : groups->second) {
    if (group.replaced_at.empty()) slices.push_back(group.Snapshot());
  }
  return slices;
}

void FileView::AddCommit(const std::string& instant, const CommitMetadata& metadata) {
  for (const WriteStat& stat : metadata.stats) {
    std::optional<DataFile> file = ParseDataFileName(BaseName(stat.path));
    if (!file) continue;
    file->size = stat.file_bytes;
    FileGroup& group = partitions_[stat.partition][file->file_id];
    if (group.pending_compaction == instant) group.pending_compaction.clear();
    AddFile(stat.partition, file->instant, *file);
  }
  MarkReplaced(instant, metadata);
}

void FileView::AddCompaction(const CompactionPlan& plan) {
  for (const CompactionOperation& operation : plan.operations) {
    const auto groups = partitions_.find(operation.partition);
    if (groups == partitions_.end() || !groups->second.contains(operation.file_id)) continue;
    OpenCompactionSlice(operation.partition, operation.file_id, plan.instant);
  }
}

void FileView::RemoveFiles(const std::string& partition, const std::vector<std::string>& names) {
  const auto groups = partitions_.find(partition);
  if (groups == partitions_.end()) return;
  for (const std::string& name : names) {
    const std::optional<DataFile> file = ParseDataFileName(name);
    const auto found = groups->second.find(file ? file->file_id : "");
    if (found == groups->second.end()) continue;
    FileGroup& group = found->second;
    for (FileSlice& slice : group.slices) {
      if (slice.base && slice.base->name == name) slice.base.reset();
      std::erase_if(slice.logs, [&](const DataFile& log) { return log.name == name; });
    }
    std::erase_if(group.slices, [&](const FileSlice& slice) {
      return !slice.base && slice.logs.empty() && slice.base_instant != group.pending_compaction;
    });
    if (group.slices.empty()) groups->second.erase(found);
  }
}

FileSlice& FileView::SliceAt(const std::string& partition, const std::string& file_id,
                             const std::string& base_instant) {
  std::vector<FileSlice>& slices = partitions_[partition][file_id].slices;
  const auto position =
      std::ranges::lower_bound(slices, base_instant, {}, &FileSlice::base_instant);
  if (position != slices.end() && position->base_instant == base_instant) return *position;
  return *slices.insert(position,
                        {.partition = partition, .file_id = file_id, .base_instant = base_instant});
}

void FileView::AddFile(const std::string& partition, const std::string& base_instant,
                       DataFile file) {
  FileSlice& slice = SliceAt(partition, file.file_id, base_instant);
  if (!file.is_log()) {
    // A retried task may have left a part of the same file under another token.
    if (!slice.base || slice.base->size <= file.size) slice.base = std::move(file);
    return;
  }
  const auto position = std::ranges::lower_bound(slice.logs, LogOrder(file), {}, LogOrder);
  if (position != slice.logs.end() && position->name == file.name) {
    *position = std::move(file);
  } else {
    slice.logs.insert(position, std::move(file));
  }
}

void FileView::OpenCompactionSlice(const std::string& partition, const std::string& file_id,
                                   const std::string& instant) {
  if (SliceAt(partition, file_id, instant).base) return;
  partitions_[partition][file_id].pending_compaction = instant;
}

void FileView::MarkReplaced(const std::string& instant, const CommitMetadata& metadata) {
  for (const auto& [partition, file_ids] : metadata.replaced) {
    const auto groups = partitions_.find(partition);
    if (groups == partitions_.end()) continue;
    for (const std::string& file_id : file_ids) {
      const auto group = groups->second.find(file_id);
      if (group == groups->second.end() || !group->second.replaced_at.empty()) continue;
      group->second.replaced_at = instant;
    }
  }
}

}  // namespace inlet::hudi
