// These make and parse the names of base files and log files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inlet::hudi {

/// A DataFile is a base file or a log file, by what its name says.
struct DataFile {
  /// The name lacks the partition.
  std::string name;
  std::string file_id;
  /// A log's instant is its slice's base instant, or from version 8 its own deltacommit.
  std::string instant;
  std::string write_token;
  /// A log's version starts at 1. A base file has 0.
  int log_version = 0;
  /// The size is 0 if it is unknown.
  int64_t size = 0;

  bool is_log() const { return log_version > 0; }
  bool operator==(const DataFile&) const = default;
};

/// Returns nothing for a file that is neither, such as a checksum or a CDC log.
std::optional<DataFile> ParseDataFileName(std::string_view name);

/// A file id holds no `_` or `.`. A write token is three integers joined by `-`.
std::string BaseFileName(std::string_view file_id, std::string_view write_token,
                         std::string_view instant);
std::string LogFileName(std::string_view file_id, std::string_view base_instant, int version,
                        std::string_view write_token);

/// Returns the write token of a base file that repeats stored rows, as a compaction's does.
std::string RewriteToken(int task, int64_t attempt);
bool HasRewriteToken(const DataFile& file);
/// Returns `<partition>/<name>`, or the name alone in a table without partitions.
std::string RelativePath(std::string_view partition, std::string_view name);

}  // namespace inlet::hudi
