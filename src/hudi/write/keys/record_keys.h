#pragma once

#include <arrow/array.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hudi/write/keys/key_column.h"
#include "hudi/write/keys/key_config.h"

namespace inlet::hudi {

/// RecordKeys gives rows of the declared columns their record keys and buckets, as Hudi does. It is
/// immutable.
class RecordKeys {
 public:
  static Result<RecordKeys> Make(const KeyConfig& config, const Fields& declared,
                                 const Fields& stored);

  /// Returns the rows whose key fields are all NULL or empty, in order.
  std::vector<int64_t> FindKeyless(const arrow::RecordBatch& rows) const;
  /// Returns the message for such a row.
  std::string KeylessError() const;

  /// Returns each row's key, such as `1` or `id:1,name:__null__`.
  Result<std::shared_ptr<arrow::StringArray>> Keys(const arrow::RecordBatch& rows) const;
  /// Returns each row's bucket, which is 0 without the bucket index.
  std::vector<uint32_t> Buckets(const arrow::RecordBatch& rows) const;

  /// Returns whether releases of Hudi disagree on the bucket of this key.
  bool HasAmbiguousBucket(std::string_view key) const;

 private:
  RecordKeys() = default;
  void AppendKey(const std::vector<const arrow::Array*>& values, int64_t row,
                 std::string* out) const;
  uint32_t HashKeyText(std::string_view key) const;

  std::vector<KeyColumn> columns_;
  bool names_fields_ = false;
  std::vector<KeyColumn> bucket_columns_;
  uint32_t buckets_ = 0;
  bool hashes_key_text_ = false;
};

}  // namespace inlet::hudi
