#include "hudi/write/keys/record_keys.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace inlet::hudi {
namespace {

/// String.hashCode, which runs over UTF-16 units. The text is valid UTF-8.
uint32_t JavaStringHash(std::string_view text) {
  uint32_t hash = 0;
  for (size_t i = 0; i < text.size();) {
    uint32_t code = static_cast<uint8_t>(text[i++]);
    if (code >= 0xC0) {
      int following = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
      code &= 0x3FU >> following;
      for (; following > 0 && i < text.size(); --following) code = code << 6 | (text[i++] & 0x3F);
    }
    if (code > 0xFFFF) {
      hash = 31 * hash + 0xD800 + ((code - 0x10000) >> 10);
      code = 0xDC00 + (code & 0x3FF);
    }
    hash = 31 * hash + code;
  }
  return hash;
}

}  // namespace

Result<RecordKeys> RecordKeys::Make(const KeyConfig& config, const Fields& declared,
                                    const Fields& stored) {
  RecordKeys keys;
  ARROW_ASSIGN_OR_RAISE(keys.columns_,
                        FindKeyColumns(config.key_fields, declared, stored,
                                       {.name = "record key",
                                        .takes_bytes = true,
                                        .timestamps_as_text = config.timestamps_as_text}));
  keys.names_fields_ = keys.columns_.size() > 1 || config.names_single_field;
  if (config.buckets <= 0) return keys;

  if (keys.columns_.empty()) return Error("the bucket index needs a record key; add a PRIMARY KEY");
  for (const std::string& name : config.bucket_fields) {
    if (std::ranges::count(config.key_fields, name) == 0) {
      return Error("'hoodie.bucket.index.hash.field' must name record key fields ({}), not '{}'",
                   fmt::join(config.key_fields, ", "), name);
    }
  }
  keys.buckets_ = config.buckets;
  keys.hashes_key_text_ = config.hashes_key_text;
  // In the key's order, whatever the option's, as from Hudi 0.14.
  for (const KeyColumn& column : keys.columns_) {
    if (config.bucket_fields.empty() || std::ranges::count(config.bucket_fields, column.name) > 0) {
      keys.bucket_columns_.push_back(column);
    }
  }
  return keys;
}

std::vector<int64_t> RecordKeys::FindKeyless(const arrow::RecordBatch& rows) const {
  const auto values = ValuesOf(columns_, rows);
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].type.is_string() && values[i]->null_count() == 0) return {};
  }
  std::vector<int64_t> keyless;
  for (int64_t row = 0; row < rows.num_rows() && !columns_.empty(); ++row) {
    size_t i = 0;
    while (i < columns_.size() && columns_[i].IsMissing(*values[i], row)) ++i;
    if (i == columns_.size()) keyless.push_back(row);
  }
  return keyless;
}

std::string RecordKeys::KeylessError() const {
  std::vector<std::string> names;
  for (const KeyColumn& column : columns_) names.push_back(column.name);
  return fmt::format("the row has no record key: '{}' {} NULL or empty; filter such rows out",
                     fmt::join(names, "', '"), names.size() == 1 ? "is" : "are all");
}

Result<std::shared_ptr<arrow::StringArray>> RecordKeys::Keys(const arrow::RecordBatch& rows) const {
  if (!names_fields_ && !columns_.empty() && columns_[0].type.is_string()) {
    return std::static_pointer_cast<arrow::StringArray>(rows.column(columns_[0].index));
  }
  const auto values = ValuesOf(columns_, rows);
  const int64_t count = rows.num_rows();
  std::string text;
  text.reserve(count * 12);
  std::vector<int32_t> offsets(count + 1);
  for (int64_t row = 0; row < count; ++row) {
    AppendKey(values, row, &text);
    offsets[row + 1] = static_cast<int32_t>(text.size());
  }
  if (text.size() > size_t{std::numeric_limits<int32_t>::max()}) {
    return Error("the record keys of one batch exceed 2 GB; lower 'inlet.batch.rows'");
  }
  return std::make_shared<arrow::StringArray>(count, arrow::Buffer::FromVector(std::move(offsets)),
                                              arrow::Buffer::FromString(std::move(text)));
}

void RecordKeys::AppendKey(const std::vector<const arrow::Array*>& values, int64_t row,
                           std::string* out) const {
  // What Flink stores in an append table that has no key.
  if (columns_.empty()) *out += "__empty__";
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (i > 0) *out += ',';
    if (names_fields_) out->append(columns_[i].name) += ':';
    if (columns_[i].IsMissing(*values[i], row)) {
      *out += values[i]->IsNull(row) ? "__null__" : "__empty__";
    } else {
      columns_[i].AppendText(*values[i], row, out);
    }
  }
}

bool RecordKeys::HasAmbiguousBucket(std::string_view key) const {
  if (!names_fields_) return key.find(':') != std::string_view::npos;
  return std::ranges::count(key, ':') > std::ssize(columns_) ||
         std::ranges::count(key, ',') >= std::ssize(columns_) ||
         key.find(":__null__") != std::string_view::npos ||
         key.find(":__empty__") != std::string_view::npos;
}

// Hudi cuts the key at each comma, and drops a part that names anything but a bucket field.
uint32_t RecordKeys::HashKeyText(std::string_view key) const {
  std::vector<std::string> parts = SplitText(key, ',');
  while (parts.back().empty()) parts.pop_back();
  uint32_t hash = 1;
  for (std::string_view part : parts) {
    if (const size_t colon = part.find(':'); colon != std::string_view::npos) {
      if (std::ranges::count(bucket_columns_, part.substr(0, colon), &KeyColumn::name) == 0)
        continue;
      part.remove_prefix(colon + 1);
      if (part == "__null__" || part == "__empty__") part = "";
    }
    hash = 31 * hash + JavaStringHash(part);
  }
  return hash;
}

std::vector<uint32_t> RecordKeys::Buckets(const arrow::RecordBatch& rows) const {
  if (buckets_ == 0) return std::vector<uint32_t>(rows.num_rows());
  // List.hashCode of the values' texts.
  std::vector<uint32_t> hashes(rows.num_rows(), 1);
  std::string text;
  for (const KeyColumn& column : bucket_columns_) {
    const ArrayPtr values = rows.column(column.index);
    for (int64_t row = 0; row < std::ssize(hashes); ++row) {
      text.clear();
      if (values->IsValid(row)) column.AppendText(*values, row, &text);
      hashes[row] = 31 * hashes[row] + JavaStringHash(text);
    }
  }
  const auto key_values = ValuesOf(columns_, rows);
  for (int64_t row = 0; row < std::ssize(hashes) && hashes_key_text_; ++row) {
    text.clear();
    AppendKey(key_values, row, &text);
    if (HasAmbiguousBucket(text)) hashes[row] = HashKeyText(text);
  }
  for (uint32_t& hash : hashes) hash = (hash & 0x7FFFFFFF) % buckets_;
  return hashes;
}

}  // namespace inlet::hudi
