#include "connectors/files/file_listing.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "storage/partition_path.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

constexpr int kMaxDepth = 32;

struct KeyAndValue {
  size_t key = 0;
  std::string value;
};

std::optional<KeyAndValue> ParseDirectoryName(const FileTable& table, const FileInfo& entry) {
  const std::string_view name = BaseName(entry.uri);
  const size_t equals = name.find('=');
  if (!entry.is_directory || equals == std::string_view::npos) return std::nullopt;
  const std::string key = UnescapePathName(name.substr(0, equals));
  for (size_t i = 0; i < table.partition_columns.size(); ++i) {
    if (EqualsIgnoreCase(key, table.partition_columns[i].name)) {
      return KeyAndValue{i, UnescapePathName(name.substr(equals + 1))};
    }
  }
  return std::nullopt;
}

Result<bool> VisitTree(const FileTable& table, const std::string& directory, int depth,
                       const std::function<bool(const FileInfo&)>& visit) {
  if (depth > kMaxDepth) {
    return Error("{} is more than {} directories deep; is there a loop of links?", directory,
                 kMaxDepth);
  }
  ARROW_ASSIGN_OR_RAISE(std::vector<FileInfo> entries, table.storage->List(directory));
  std::ranges::reverse(entries);
  for (const FileInfo& entry : entries) {
    // A partition key may start with an underscore.
    if (IsHiddenName(BaseName(entry.uri)) && !ParseDirectoryName(table, entry)) continue;
    bool go_on = true;
    if (entry.is_directory) {
      ARROW_ASSIGN_OR_RAISE(go_on, VisitTree(table, entry.uri, depth + 1, visit));
    } else if (entry.size > 0) {
      go_on = visit(entry);
    }
    if (!go_on) return false;
  }
  return true;
}

// A value is empty while its key has not been met. Keys may come in any order.
Status FindPartitions(const FileTable& table, const std::string& directory,
                      const PartitionValues& values, PartitionTree* tree) {
  if (std::ranges::none_of(values, &std::string::empty)) {
    tree->partitions.push_back({.values = values, .storage = {.location = directory}});
    return Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> entries, table.storage->List(directory));
  for (const FileInfo& entry : entries) {
    const std::optional<KeyAndValue> part = ParseDirectoryName(table, entry);
    if (part && values[part->key].empty()) {
      PartitionValues longer = values;
      longer[part->key] = part->value.empty() ? table.default_partition : part->value;
      ARROW_RETURN_NOT_OK(FindPartitions(table, entry.uri, longer, tree));
    } else if (!IsHiddenName(BaseName(entry.uri)) && (entry.is_directory || entry.size > 0)) {
      tree->strays.push_back(entry.uri);
    }
  }
  return Status::OK();
}

}  // namespace

Result<bool> VisitDataFiles(const FileTable& table, const std::string& directory,
                            const std::function<bool(const FileInfo&)>& visit) {
  return VisitTree(table, directory, 0, visit);
}

Result<PartitionTree> ListPartitionDirectories(const FileTable& table) {
  PartitionTree tree;
  ARROW_RETURN_NOT_OK(FindPartitions(table, table.location,
                                     PartitionValues(table.partition_columns.size()), &tree));
  return tree;
}

}  // namespace inlet::files
