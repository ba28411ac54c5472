// This follows a Hive table as it grows. Flink reads each partition once, in order, and so misses
// late files and late partitions. Here every file of a registered partition is read once.
#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "catalog/partition_listing.h"
#include "connectors/files/files_options.h"
#include "connectors/files/sink/staging_area.h"
#include "connectors/files/source/file_ledger.h"
#include "connectors/files/source/file_scan.h"
#include "connectors/files/source/file_split.h"
#include "connectors/files/source/listing_schedule.h"
#include "runtime/api/abilities/ledger.h"
#include "runtime/api/abilities/status_report.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

// `hdfs dfs -put` writes under this suffix, and renames the file when it is whole.
constexpr std::string_view kCopyingSuffix = "._COPYING_";

// Hive's INSERT OVERWRITE deletes the old files before it moves the new ones in.
constexpr std::chrono::minutes kLongestOverwrite{5};

// Inlet's own moves the new files in first, so a poll can see them beside those that they replace.
bool IsHalfOverwritten(const std::vector<FileInfo>& files, const FileLedger::Changes& changes) {
  for (const FileInfo& added : changes.added) {
    const std::optional<std::string> prefix = StagingArea::OverwriteOf(BaseName(added.uri));
    if (!prefix) continue;
    const auto is_its = [&](const FileInfo& file) {
      return BaseName(file.uri).starts_with(*prefix);
    };
    return changes.unchanged >
           std::ranges::count_if(files, is_its) - std::ranges::count_if(changes.added, is_its);
  }
  return false;
}

class HiveStreamEnumerator : public SplitEnumerator,
                             public SupportsLedger,
                             public SupportsStatusReport {
 public:
  explicit HiveStreamEnumerator(std::shared_ptr<const FileScan> scan)
      : scan_(std::move(scan)), table_(scan_->table) {}

  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool) override {
    if (!std::exchange(is_restored_, true)) ARROW_RETURN_NOT_OK(Restore(known));
    std::vector<Split> splits;
    ARROW_RETURN_NOT_OK(Poll(&splits));
    // A name can come back while the job still knows the split of its last file.
    std::set<std::string> ids;
    for (const Split& split : known) ids.insert(split.id);
    for (Split& split : splits) {
      while (!ids.insert(split.id).second) split.id += " again";
    }
    if (std::exchange(has_ledger_changed_, false)) splits.push_back(ledger_.ToSplit());
    return splits;
  }

  std::optional<Duration> discovery_interval() const override { return scan_->monitor_interval; }
  std::string ledger_id() const override { return std::string(FileLedger::kSplitId); }
  StatusReport ReportStatus() const override { return {.unread_files = skipped_files_}; }

 private:
  Status Restore(const std::vector<Split>& known) {
    const auto ledger = std::ranges::find(known, FileLedger::kSplitId, &Split::id);
    if (ledger != known.end()) return FileLedger::Parse(*ledger).Value(&ledger_);
    // The job has read the table as a bounded one so far, and has a split for each file.
    ARROW_ASSIGN_OR_RAISE(const KnownFiles files, GroupByFile(known));
    std::map<std::string, std::vector<FileInfo>> partitions;
    for (const auto& [uri, file] : files) {
      partitions[table_.PartitionName(file.partition)].push_back(file.file);
    }
    for (const auto& [name, found] : partitions) ledger_.Record(name, "", found);
    has_ledger_changed_ = !partitions.empty();
    return Status::OK();
  }

  Status Poll(std::vector<Split>* splits) {
    if (!table_.is_partitioned()) return Follow({.storage = {.location = table_.location}}, splits);
    ARROW_ASSIGN_OR_RAISE(const auto wanted, ListWanted());
    std::set<std::string> names;
    for (const auto& [name, values] : wanted) names.insert(name);
    std::vector<PartitionValues> due;
    for (const std::string& name : schedule_.TakeDue(names)) due.push_back(wanted.at(name));
    ARROW_ASSIGN_OR_RAISE(auto partitions, table_.catalog->FindPartitions(table_.name, due));
    ARROW_ASSIGN_OR_RAISE(partitions, scan_->order->SortFromStart(table_, std::move(partitions)));
    for (const Partition& partition : partitions) ARROW_RETURN_NOT_OK(Follow(partition, splits));
    return ForgetDeleted(names);
  }

  /// Returns the values of the registered partitions that the query may need, by their names.
  Result<std::map<std::string, PartitionValues>> ListWanted() const {
    ARROW_ASSIGN_OR_RAISE(auto listed, ListPartitionValues(*table_.catalog, table_.name));
    std::vector<Partition> partitions;
    for (PartitionValues& values : listed) partitions.push_back({.values = std::move(values)});
    ARROW_RETURN_NOT_OK(scan_->Prune(&partitions));
    std::map<std::string, PartitionValues> wanted;
    for (const Partition& partition : partitions) {
      ARROW_ASSIGN_OR_RAISE(const bool may, scan_->order->MayReachStart(table_, partition.values));
      if (may) wanted.emplace(table_.PartitionName(partition.values), partition.values);
    }
    return wanted;
  }

  Status Follow(const Partition& partition, std::vector<Split>* splits) {
    const std::string name = table_.PartitionName(partition.values);
    const std::string& location = partition.storage.location;
    ARROW_ASSIGN_OR_RAISE(std::vector<FileInfo> files, scan_->ListFiles(location));
    std::erase_if(files, [](const FileInfo& file) { return file.uri.ends_with(kCopyingSuffix); });
    FileLedger::Changes changes = ledger_.Compare(name, files);
    if (table_.is_partitioned() && !files.empty()) {
      const FileInfo& newest = *std::ranges::max_element(files, {}, &FileInfo::modified_millis);
      schedule_.NoteListed(name, newest.modified_millis, !changes.added.empty());
    }
    if (!files.empty()) emptied_at_.erase(name);
    if (changes.empty() || (files.empty() && MayBeRefilled(name))) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(std::vector<FileInfo> unread,
                          ChooseUnread(name, files, std::move(changes)));
    std::ranges::stable_sort(unread, {}, &FileInfo::modified_millis);
    for (const FileInfo& file : unread) {
      ARROW_RETURN_NOT_OK(scan_->AddRanges(file, partition, splits));
    }
    const bool is_usual = location == table_.PartitionDirectory(partition.values);
    ledger_.Record(name, is_usual ? "" : location, files);
    has_ledger_changed_ = true;
    return Status::OK();
  }

  /// Returns whether a partition has lost all its files so lately that others may yet replace them.
  bool MayBeRefilled(const std::string& name) {
    const auto now = std::chrono::steady_clock::now();
    if (now - emptied_at_.try_emplace(name, now).first->second < kLongestOverwrite) return true;
    emptied_at_.erase(name);
    return false;
  }

  // Files that come as others go may hold the same rows, as after INSERT OVERWRITE or a merge of
  // small files. A table without partitions also loses files to retention, but then not all.
  Result<std::vector<FileInfo>> ChooseUnread(const std::string& name,
                                             const std::vector<FileInfo>& files,
                                             FileLedger::Changes changes) {
    std::vector<FileInfo>& rewritten = changes.altered;
    const bool has_lost = changes.gone > 0 && (table_.is_partitioned() || changes.unchanged == 0);
    if (has_lost || IsHalfOverwritten(files, changes)) {
      std::ranges::move(std::exchange(changes.added, {}), std::back_inserter(rewritten));
    }
    if (rewritten.empty()) return changes.added;
    const std::string event = fmt::format(
        "{}table {} was rewritten after the job had read it, and {} may hold rows that were read",
        name.empty() ? "" : fmt::format("partition {} of ", Excerpt(name)), table_.name.ToString(),
        Excerpt(rewritten.front().uri, 300));
    switch (scan_->on_rewrite) {
      case FileScan::OnRewrite::kFail:
        return Error("{}; set '{}' to 'skip' if such files have no new rows, or to 'read'", event,
                     kOnRewrite.name);
      case FileScan::OnRewrite::kSkip:
        LogWarning("{}; skipped {}", event, Count(std::ssize(rewritten), "file"));
        skipped_files_ += std::ssize(rewritten);
        break;
      case FileScan::OnRewrite::kRead:
        std::ranges::move(rewritten, std::back_inserter(changes.added));
    }
    return changes.added;
  }

  // A dropped partition may be added again with its files, so they stay known while they exist.
  Status ForgetDeleted(const std::set<std::string>& wanted) {
    std::set<std::string> dropped;
    for (const auto& [name, page] : ledger_.pages()) {
      if (!wanted.contains(name)) dropped.insert(name);
    }
    for (const std::string& name : dropped_schedule_.TakeDue(dropped)) {
      const std::string& own = ledger_.pages().at(name).location;
      ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files,
                            scan_->ListFiles(own.empty() ? JoinUri(table_.location, name) : own));
      has_ledger_changed_ |= ledger_.Retain(name, files);
    }
    return Status::OK();
  }

  std::shared_ptr<const FileScan> scan_;
  const FileTable& table_;
  bool is_restored_ = false;
  FileLedger ledger_;
  bool has_ledger_changed_ = false;
  ListingSchedule schedule_;
  ListingSchedule dropped_schedule_;
  std::map<std::string, std::chrono::steady_clock::time_point> emptied_at_;
  int64_t skipped_files_ = 0;
};

}  // namespace

std::unique_ptr<SplitEnumerator> MakeHiveStreamEnumerator(std::shared_ptr<const FileScan> scan) {
  return std::make_unique<HiveStreamEnumerator>(std::move(scan));
}

}  // namespace inlet::files
