#include "hudi/write/rewrite.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "base/units.h"
#include "hudi/write/file_groups.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

/// Replaced groups count too.
const FileGroup* FindAnyGroup(const FileView& view, const std::string& partition,
                              const std::string& file_id) {
  const auto groups = view.partitions().find(partition);
  if (groups == view.partitions().end()) return nullptr;
  const auto group = groups->second.find(file_id);
  return group == groups->second.end() ? nullptr : &group->second;
}

/// Returns the group's files from the planned slice on, without the output of the compaction
/// `skipped`: the newest base file, and the logs that follow it.
FileSlice FilesSince(const FileGroup& group, const CompactionOperation& planned,
                     const std::string& skipped) {
  FileSlice files{.partition = planned.partition, .file_id = planned.file_id};
  for (const FileSlice& slice : group.slices) {
    if (slice.base_instant < planned.base_instant) continue;
    if (slice.base && slice.base_instant != skipped) {
      files = slice;
    } else {
      files.logs.insert(files.logs.end(), slice.logs.begin(), slice.logs.end());
    }
  }
  return files;
}

/// Returns whether one of the files is not in the plan. Those named `from` or later do not count.
bool HasUnplannedFile(const FileSlice& files, const CompactionOperation& planned,
                      const std::string& from) {
  const auto is_unplanned = [&](const DataFile& file) {
    return (from.empty() || file.instant < from) && file.name != planned.base_file &&
           std::ranges::count(planned.log_files, file.name) == 0;
  };
  return (files.base && is_unplanned(*files.base)) || std::ranges::any_of(files.logs, is_unplanned);
}

class Rewriter {
 public:
  explicit Rewriter(const RewriteContext& context)
      : context_(context), services_(context.services), table_(services_.table()) {}

  Result<bool> RepairCompaction(const CompactionPlan& plan) {
    std::vector<FileSlice> missed;
    for (const CompactionOperation& planned : plan.operations) {
      const FileGroup* group = services_.view().Find(planned.partition, planned.file_id);
      if (group == nullptr) continue;
      FileSlice files = FilesSince(*group, planned, plan.instant);
      if (!HasUnplannedFile(files, planned, plan.instant)) continue;
      ARROW_RETURN_NOT_OK(CheckWhole(files, planned, plan));
      missed.push_back(std::move(files));
    }
    if (missed.empty()) return false;
    LogNotice("compaction {} of '{}' was planned without a commit, so its files are written again",
              plan.instant, table_.uri);
    ARROW_RETURN_NOT_OK(CommitCopies(missed, {}));
    return true;
  }

  Result<bool> RepairClustering(const CompactionPlan& plan, const Instant& completed) {
    const auto was_missed = [&](const CompactionOperation& planned) {
      const FileGroup* group = FindAnyGroup(services_.view(), planned.partition, planned.file_id);
      return group != nullptr && HasUnplannedFile(FilesSince(*group, planned, ""), planned, "");
    };
    if (std::ranges::none_of(plan.operations, was_missed)) return false;
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata output, ReadCommit(table_, completed));
    std::map<std::string, std::vector<std::string>> replaced;
    for (const WriteStat& stat : output.stats) {
      // Once the output is replaced or written to, the older files no longer say what is right.
      const FileGroup* group = services_.view().Find(stat.partition, stat.file_id);
      if (group == nullptr || group->slices.size() > 1 || !group->slices[0].logs.empty())
        return false;
      replaced[stat.partition].push_back(stat.file_id);
    }
    if (replaced.empty()) return false;
    std::vector<FileSlice> inputs;
    for (const CompactionOperation& planned : plan.operations) {
      const FileGroup* group = FindAnyGroup(services_.view(), planned.partition, planned.file_id);
      inputs.push_back(group == nullptr ? FileSlice() : FilesSince(*group, planned, ""));
      ARROW_RETURN_NOT_OK(CheckWhole(inputs.back(), planned, plan));
    }
    LogNotice("clustering {} of '{}' was planned without a commit, so its files are written again",
              plan.instant, table_.uri);
    ARROW_RETURN_NOT_OK(CommitCopies(inputs, std::move(replaced)));
    return true;
  }

  /// With groups to replace, the copies are new file groups. Otherwise each follows its slice.
  Status CommitCopies(const std::vector<FileSlice>& slices,
                      std::map<std::string, std::vector<std::string>> replaced) {
    const bool replaces = !replaced.empty();
    Commit commit{.instant = services_.NextInstant(NowMillis()),
                  .action = replaces ? Action::kReplaceCommit : table_.write_action(),
                  .metadata = {.operation = replaces ? "CLUSTER" : "COMPACT",
                               .replaced = std::move(replaced),
                               .extra = {{"schema", context_.common.schema.avro_json()}}}};
    const std::string folder = JoinUri(context_.staging_uri, commit.instant + "-rewrite");
    for (const FileSlice& slice : slices) {
      CompactionTask task = context_.common;
      task.partition_path = slice.partition;
      task.file_id = replaces ? NewFileId() + "-0" : slice.file_id;
      task.base_instant = replaces ? "" : slice.base_instant;
      task.files = FilesOf(table_, slice);
      // Two partitions may have a file id in common.
      task.output_uri = JoinUri(
          folder, fmt::format("{}/{}", commit.metadata.stats.size(),
                              BaseFileName(task.file_id, context_.write_token, commit.instant)));
      task.is_valid_instant = [this](std::string_view time) {
        return services_.timeline().IsCommitted(time);
      };
      ARROW_ASSIGN_OR_RAISE(commit.metadata.stats.emplace_back(),
                            CompactSlice(*table_.storage, task));
    }
    ARROW_RETURN_NOT_OK(services_.CheckBeforeCommit(&commit, /*has_relisted=*/false));
    ARROW_RETURN_NOT_OK(PublishAlone(std::move(commit)));
    return table_.storage->Delete(folder);
  }

  /// Hudi 0.15 takes no schema from a commit that only rearranges rows, so an empty one states it.
  Status CommitSchema() {
    return PublishAlone({.instant = services_.NextInstant(NowMillis()),
                         .action = table_.write_action(),
                         .metadata = {.operation = "ALTER_SCHEMA",
                                      .extra = {{"schema", context_.common.schema.avro_json()},
                                                {"inlet.widened", "true"}}}});
  }

 private:
  Status PublishAlone(Commit commit) {
    ARROW_ASSIGN_OR_RAISE(const Publication publication,
                          services_.Prepare({std::move(commit)}, context_.staging_uri, NowMillis(),
                                            /*plans_services=*/false));
    return Publish(table_, publication);
  }

  Status CheckWhole(const FileSlice& files, const CompactionOperation& planned,
                    const CompactionPlan& plan) const {
    const auto has_log = [&](const std::string& name) {
      return std::ranges::count(files.logs, name, &DataFile::name) > 0;
    };
    const std::string base = files.base ? files.base->name : "";
    if ((files.base && files.base->instant > planned.base_instant) ||
        (base == planned.base_file && std::ranges::all_of(planned.log_files, has_log))) {
      return Status::OK();
    }
    return Error(
        "table service {} of '{}' was planned without a commit, and the files of {} that could "
        "make up for it were cleaned. Rows may be out of date; load the source into a new table",
        plan.instant, table_.uri, RelativePath(planned.partition, planned.file_id));
  }

  const RewriteContext& context_;
  TableServices& services_;
  const Table& table_;
};

}  // namespace

Result<bool> RepairMissedWrites(const RewriteContext& context) {
  const Table& table = context.services.table();
  const std::vector<Instant> instants = context.services.timeline().instants();
  Rewriter rewriter(context);
  bool has_repaired = false;
  for (const Instant& instant : instants) {
    const bool is_clustering = instant.action == Action::kReplaceCommit;
    if (is_clustering && !instant.is_completed()) continue;
    ARROW_ASSIGN_OR_RAISE(const bool is_service, RearrangesRows(table, instant));
    if (!is_service) continue;
    ARROW_ASSIGN_OR_RAISE(const auto plan, is_clustering ? ReadClusteringPlan(table, instant.time)
                                                         : ReadCompactionPlan(table, instant.time));
    if (!plan || !plan->is_foreign) continue;
    ARROW_ASSIGN_OR_RAISE(const bool repaired, is_clustering
                                                   ? rewriter.RepairClustering(*plan, instant)
                                                   : rewriter.RepairCompaction(*plan));
    has_repaired |= repaired;
  }
  return has_repaired;
}

Status RewriteTable(const RewriteContext& context) {
  const FileView& view = context.services.view();
  const std::vector<FileSlice> slices = view.Snapshot();
  for (const FileSlice& slice : slices) {
    const FileGroup& group = *view.Find(slice.partition, slice.file_id);
    if (!group.pending_clustering.empty()) return AwaitClustering(context.services.table(), group);
  }
  if (slices.empty()) return Status::OK();
  Rewriter rewriter(context);
  ARROW_RETURN_NOT_OK(rewriter.CommitCopies(slices, {}));
  return rewriter.CommitSchema();
}

Status AwaitClustering(const Table& table, const FileGroup& group) {
  return TransientError(
      "clustering {0} of the Hudi table at '{1}' holds rows that this job must change, so the job "
      "waits for it. If no program will complete it, set '{2}' = '{0}' to roll it back",
      group.pending_clustering, table.uri, kTakeOverOption);
}

}  // namespace inlet::hudi
