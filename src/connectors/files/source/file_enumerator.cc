#include <set>

#include "base/log.h"
#include "base/text.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/files_options.h"
#include "connectors/files/source/file_scan.h"
#include "connectors/files/source/file_split.h"
#include "runtime/api/abilities/status_report.h"

namespace inlet::files {
namespace {

class FileEnumerator : public SplitEnumerator, public SupportsStatusReport {
 public:
  explicit FileEnumerator(std::shared_ptr<const FileScan> scan)
      : scan_(std::move(scan)), table_(scan_->table) {}

  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool from_start) override {
    ARROW_ASSIGN_OR_RAISE(const KnownFiles known_files, GroupByFile(known));
    if (!checked_) {
      ARROW_RETURN_NOT_OK(CheckUnfinished(known_files));
      checked_ = true;
    }
    // A bounded job reads the files that it started with: it may be writing beside them.
    if (!from_start && !scan_->monitor_interval) return std::vector<Split>();

    unread_files_ = 0;
    ARROW_ASSIGN_OR_RAISE(std::vector<Partition> partitions, ListPartitions(from_start));
    ARROW_RETURN_NOT_OK(scan_->Prune(&partitions));
    if (scan_->order) {
      ARROW_ASSIGN_OR_RAISE(partitions, scan_->order->SortFromStart(table_, std::move(partitions)));
    }
    std::vector<Split> splits;
    for (const Partition& partition : partitions) {
      ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files,
                            scan_->ListFiles(partition.storage.location));
      for (const FileInfo& file : files) {
        if (const auto found = known_files.find(file.uri); found != known_files.end()) {
          NoteIfGrown(found->second, file);
        } else {
          ARROW_RETURN_NOT_OK(scan_->AddRanges(file, partition, &splits));
        }
      }
    }
    return splits;
  }

  std::optional<Duration> discovery_interval() const override { return scan_->monitor_interval; }
  StatusReport ReportStatus() const override { return {.unread_files = unread_files_}; }

 private:
  Status CheckUnfinished(const KnownFiles& files) const {
    for (const auto& [uri, known] : files) {
      if (known.finished) continue;
      ARROW_RETURN_NOT_OK(CheckFile(*table_.storage, known.file, known.started).status());
    }
    return Status::OK();
  }

  Result<std::vector<Partition>> ListPartitions(bool from_start) {
    if (!table_.hive && from_start) ARROW_RETURN_NOT_OK(CheckPathExists());
    if (!table_.is_partitioned()) {
      return std::vector<Partition>{{.storage = {.location = table_.location}}};
    }
    if (scan_->reads_latest_partition) return scan_->order->FindLatest(table_);
    if (table_.hive) return table_.catalog->ListPartitions(table_.name);
    ARROW_ASSIGN_OR_RAISE(PartitionTree tree, ListPartitionDirectories(table_));
    unread_files_ += std::ssize(tree.strays);
    if (!tree.strays.empty() && warned_.insert(table_.location).second) {
      LogWarning("{} is not read: table {} keeps its files in directories named {}=...",
                 Excerpt(tree.strays.front(), 300), table_.name.ToString(),
                 fmt::join(table_.partition_keys(), "=.../"));
    }
    return std::move(tree.partitions);
  }

  Status CheckPathExists() const {
    ARROW_ASSIGN_OR_RAISE(const auto found, table_.storage->Stat(table_.location));
    if (found) return Status::OK();
    const bool has_wildcard = table_.location.find_first_of("*?") != std::string::npos;
    return ErrorAt(table_.options.SpanOf(kPath), "the path of table {} does not exist: {}{}",
                   table_.name.ToString(), table_.location,
                   has_wildcard ? "; wildcards are not expanded, so name the directory and set '" +
                                      kPathPattern.name + "'"
                                : "");
  }

  void NoteIfGrown(const KnownFile& known, const FileInfo& now) {
    if (!known.finished || now.size == known.file.size) return;
    ++unread_files_;
    if (!warned_.insert(now.uri).second) return;
    LogWarning(
        "{} has changed since it was read, and is not read again; write each file under a name "
        "that starts with '.', and rename it when it is whole",
        now.uri);
  }

  std::shared_ptr<const FileScan> scan_;
  const FileTable& table_;
  bool checked_ = false;
  int64_t unread_files_ = 0;
  std::set<std::string> warned_;
};

}  // namespace

std::unique_ptr<SplitEnumerator> MakeFileEnumerator(std::shared_ptr<const FileScan> scan) {
  return std::make_unique<FileEnumerator>(std::move(scan));
}

}  // namespace inlet::files
