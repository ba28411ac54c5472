#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/files/file_table.h"
#include "runtime/api/source.h"

namespace inlet::files {

/// A FileSplit is a range of a file and how far it has been read: a Split's `position`, and so a
/// stored format.
struct FileSplit {
  /// As the file was when reading began.
  FileInfo file;
  int64_t begin = 0;
  /// Nothing for a file's last range.
  std::optional<int64_t> end;
  /// In the format's own unit; 0 before the first row.
  int64_t position = 0;
  PartitionValues partition;
  /// Only for a Hive partition whose format is not the table's.
  std::optional<HiveStorage> storage;

  static Result<FileSplit> Parse(const Split& split);
  Json ToJson() const;

  int64_t range_bytes() const;
};

/// Returns the file as it is now. Fails if it is gone, or if it was `started` and has changed
/// since.
Result<FileInfo> CheckFile(Storage& storage, const FileInfo& known, bool started);

/// A KnownFile is what the splits of one file say of it.
struct KnownFile {
  FileInfo file;
  PartitionValues partition;
  bool started = false;
  bool finished = true;
};
using KnownFiles = std::unordered_map<std::string, KnownFile>;

/// Returns the files of these splits, by their URIs.
Result<KnownFiles> GroupByFile(const std::vector<Split>& splits);

}  // namespace inlet::files
