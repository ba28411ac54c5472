#include <arrow/api.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/files_options.h"
#include "connectors/files/partition_values.h"
#include "connectors/files/source/file_scan.h"
#include "connectors/files/source/file_split.h"
#include "runtime/api/abilities/status_report.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

constexpr int64_t kRangeBytes = int64_t{64} << 20;

/// What the splits of one file say of it.
struct KnownFile {
  FileInfo file;
  bool started = false;
  bool finished = true;
};
using KnownFiles = std::unordered_map<std::string, KnownFile>;

Result<KnownFiles> GroupByFile(const std::vector<Split>& splits) {
  KnownFiles files;
  for (const Split& split : splits) {
    ARROW_ASSIGN_OR_RAISE(const FileSplit range, FileSplit::Parse(split));
    KnownFile& known = files[range.file.uri];
    if (!known.started) known.file = range.file;
    known.started |= split.finished || range.position != 0;
    known.finished &= split.finished;
  }
  return files;
}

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
    ARROW_RETURN_NOT_OK(Prune(&partitions));
    std::vector<Split> splits;
    for (const Partition& partition : partitions) {
      ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files, ListFiles(partition));
      for (const FileInfo& file : files) {
        if (scan_->path_filter && !scan_->path_filter(file.uri)) continue;
        if (const auto found = known_files.find(file.uri); found != known_files.end()) {
          NoteIfGrown(found->second, file);
        } else {
          ARROW_RETURN_NOT_OK(AddRanges(file, partition, &splits));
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

  Status Prune(std::vector<Partition>* partitions) const {
    if (!scan_->request.partition_filter || !table_.is_partitioned() || partitions->empty()) {
      return Status::OK();
    }
    std::vector<PartitionValues> values;
    for (const Partition& partition : *partitions) values.push_back(partition.values);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr keys, ParsePartitionValues(table_, values));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, scan_->request.partition_filter(keys));
    const auto& wanted = static_cast<const arrow::BooleanArray&>(*mask);
    std::vector<Partition> kept;
    for (int64_t i = 0; i < wanted.length(); ++i) {
      if (wanted.IsValid(i) && wanted.Value(i)) kept.push_back(std::move((*partitions)[i]));
    }
    *partitions = std::move(kept);
    return Status::OK();
  }

  Result<std::vector<FileInfo>> ListFiles(const Partition& partition) const {
    std::vector<FileInfo> files;
    const std::string& location = partition.storage.location;
    if (!table_.is_partitioned()) {
      ARROW_ASSIGN_OR_RAISE(const auto root, table_.storage->Stat(location));
      if (root && !root->is_directory) {
        if (root->size > 0) files.push_back(*root);
        return files;
      }
    }
    const auto add = [&](const FileInfo& file) {
      files.push_back(file);
      return true;
    };
    ARROW_RETURN_NOT_OK(VisitDataFiles(table_, location, add).status());
    std::ranges::reverse(files);
    return files;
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

  bool HasOwnFormat(const Partition& partition) const {
    return table_.hive && !partition.storage.serde.empty() &&
           (partition.storage.serde != table_.hive->serde ||
            partition.storage.input_format != table_.hive->input_format ||
            partition.storage.serde_parameters != table_.hive->serde_parameters);
  }

  Status AddRanges(const FileInfo& file, const Partition& partition, std::vector<Split>* splits) {
    if (!IsValidUtf8(file.uri) || !std::ranges::all_of(partition.values, IsValidUtf8)) {
      return Error("the name of {} is not UTF-8; rename it", Excerpt(file.uri, 300));
    }
    FileSplit range{.file = file, .partition = partition.values};
    std::shared_ptr<const Format> format = table_.format;
    if (HasOwnFormat(partition)) {
      range.storage = partition.storage;
      auto own = MakeHiveFormat(partition.storage, table_.options);
      ARROW_RETURN_NOT_OK(WithContext(own.status(), partition.storage.location));
      format = *own;
    }
    // The order of changes matters, so one task reads all of such a file.
    const bool splittable = !format->is_changelog() && format->is_splittable(file.uri);
    const int64_t count =
        splittable ? std::max<int64_t>(1, (file.size + kRangeBytes / 2) / kRangeBytes) : 1;
    for (int64_t i = 1; i <= count; ++i) {
      range.begin = range.end.value_or(0);
      range.end = i < count ? std::optional(file.size / count * i) : std::nullopt;
      splits->push_back({.id = SplitId(range), .position = range.ToJson()});
    }
    return Status::OK();
  }

  std::string SplitId(const FileSplit& range) const {
    std::string id = range.file.uri;
    if (id == table_.location) {
      id = BaseName(range.file.uri);
    } else if (IsWithin(id, table_.location)) {
      id.erase(0, id.find_first_not_of('/', table_.location.size()));
    } else if (table_.is_partitioned()) {
      // Several partitions may share a location.
      id = table_.PartitionName(range.partition) + " at " + id;
    }
    return range.begin == 0 ? id : fmt::format("{} from byte {}", id, range.begin);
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
