#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "hudi/write/keys/key_column.h"
#include "hudi/write/keys/key_config.h"
#include "types/date_pattern.h"

namespace inlet::hudi {

/// PartitionPaths gives rows of the declared columns their partition paths, as Hudi does, and
/// numbers the paths from 0. It is not thread-safe.
class PartitionPaths {
 public:
  static Result<PartitionPaths> Make(const KeyConfig& config, const Fields& declared,
                                     const Fields& stored);

  /// Returns the number of each row's path.
  std::vector<uint32_t> Find(const arrow::RecordBatch& rows);
  /// Returns the number of a path, such as a stored one.
  uint32_t Number(const std::string& path);

  const std::string& path(uint32_t number) const { return paths_[number].text; }
  /// Returns why no file may be written there, or "".
  const std::string& error(uint32_t number) const { return paths_[number].error; }
  /// Returns whether one of the row's values is NULL or empty.
  bool HasMissingValue(const arrow::RecordBatch& rows, int64_t row) const;

  /// Returns whether one of the row's values but the last holds a `/`.
  bool HasInnerSlash(const arrow::RecordBatch& rows, int64_t row) const;

 private:
  struct Path {
    std::string text;
    std::string error;
  };

  PartitionPaths() = default;
  void AppendSignature(const KeyColumn& column, const arrow::Array& values, int64_t row,
                       std::string* out) const;
  std::string Format(const arrow::RecordBatch& rows, int64_t row) const;

  KeyConfig config_;
  std::vector<KeyColumn> columns_;
  std::optional<DatePattern> time_pattern_;
  std::vector<Path> paths_;
  std::unordered_map<std::string, uint32_t> by_path_;
  /// Rows with one signature have one path, so each path is formatted about once.
  std::unordered_map<std::string, uint32_t> by_signature_;
};

}  // namespace inlet::hudi
