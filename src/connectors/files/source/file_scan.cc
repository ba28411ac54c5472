#include "connectors/files/source/file_scan.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/partition_values.h"
#include "connectors/files/source/file_split.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

constexpr int64_t kRangeBytes = int64_t{64} << 20;

bool HasOwnFormat(const FileTable& table, const Partition& partition) {
  return table.hive && !partition.storage.serde.empty() &&
         (partition.storage.serde != table.hive->serde ||
          partition.storage.input_format != table.hive->input_format ||
          partition.storage.serde_parameters != table.hive->serde_parameters);
}

std::string SplitId(const FileTable& table, const FileSplit& range) {
  std::string id = range.file.uri;
  if (id == table.location) {
    id = BaseName(range.file.uri);
  } else if (IsWithin(id, table.location)) {
    id.erase(0, id.find_first_not_of('/', table.location.size()));
  } else if (table.is_partitioned()) {
    // Several partitions may share a location.
    id = table.PartitionName(range.partition) + " at " + id;
  }
  return range.begin == 0 ? id : fmt::format("{} from byte {}", id, range.begin);
}

}  // namespace

Status FileScan::Prune(std::vector<Partition>* partitions) const {
  if (!request.partition_filter || !table.is_partitioned() || partitions->empty()) {
    return Status::OK();
  }
  std::vector<PartitionValues> values;
  for (const Partition& partition : *partitions) values.push_back(partition.values);
  ARROW_ASSIGN_OR_RAISE(const BatchPtr keys, ParsePartitionValues(table, values));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, request.partition_filter(keys));
  const auto& wanted = static_cast<const arrow::BooleanArray&>(*mask);
  std::vector<Partition> kept;
  for (int64_t i = 0; i < wanted.length(); ++i) {
    if (wanted.IsValid(i) && wanted.Value(i)) kept.push_back(std::move((*partitions)[i]));
  }
  *partitions = std::move(kept);
  return Status::OK();
}

Result<std::vector<FileInfo>> FileScan::ListFiles(const std::string& location) const {
  std::vector<FileInfo> files;
  const auto add = [&](const FileInfo& file) {
    if ((!path_filter || path_filter(file.uri)) && (!order || order->Includes(table, file))) {
      files.push_back(file);
    }
    return true;
  };
  if (!table.is_partitioned()) {
    ARROW_ASSIGN_OR_RAISE(const auto root, table.storage->Stat(location));
    if (root && !root->is_directory) {
      if (root->size > 0) add(*root);
      return files;
    }
  }
  ARROW_RETURN_NOT_OK(VisitDataFiles(table, location, add).status());
  std::ranges::reverse(files);
  return files;
}

Status FileScan::AddRanges(const FileInfo& file, const Partition& partition,
                           std::vector<Split>* splits) const {
  if (!IsValidUtf8(file.uri) || !std::ranges::all_of(partition.values, IsValidUtf8)) {
    return Error("the name of {} is not UTF-8; rename it", Excerpt(file.uri, 300));
  }
  FileSplit range{.file = file, .partition = partition.values};
  std::shared_ptr<const Format> format = table.format;
  if (HasOwnFormat(table, partition)) {
    range.storage = partition.storage;
    auto own = MakeHiveFormat(partition.storage, table.options);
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
    splits->push_back({.id = SplitId(table, range), .position = range.ToJson()});
  }
  return Status::OK();
}

}  // namespace inlet::files
