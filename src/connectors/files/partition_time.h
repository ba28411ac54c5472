#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/file_table.h"
#include "types/date_pattern.h"

namespace inlet::files {

/// A PartitionTimeExtractor finds the time that a partition stands for, by the
/// `partition.time-extractor.*` options.
class PartitionTimeExtractor {
 public:
  /// Checks the pattern against the table's keys.
  static Result<PartitionTimeExtractor> Make(const FileTable& table, const Properties& options);

  /// Returns the partition's wall-clock time, or nothing if a value that the pattern uses is NULL.
  Result<std::optional<EpochTime>> Extract(const PartitionValues& values) const;

 private:
  /// Literal text, then the value of a key.
  struct Piece {
    std::string text;
    std::optional<size_t> key;
  };

  static Result<std::vector<Piece>> ParsePattern(std::string_view pattern,
                                                 const std::vector<std::string>& keys);

  std::vector<Piece> pieces_;
  std::optional<DatePattern> formatter_;
  std::string default_partition_;
  /// For the error about a text that is not a time.
  std::string advice_;
};

/// Parses a time in the form of `partition.time-extractor.timestamp-formatter` or in the default
/// one. Returns nothing if it has neither.
Result<std::optional<EpochTime>> ParsePartitionTime(const Properties& options,
                                                    std::string_view text);

}  // namespace inlet::files
