#include "hudi/write/keys/partition_paths.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "hudi/timeline/partitions.h"
#include "storage/partition_path.h"
#include "types/calendar.h"

namespace inlet::hudi {
namespace {

std::string FindPathError(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    return fmt::format(
        "a partition path cannot hold a NUL character: '{}'; set "
        "'hoodie.datasource.write.partitionpath.urlencode' = 'true'",
        Excerpt(path));
  }
  return CheckPartitionPath(path).message();
}

}  // namespace

Result<PartitionPaths> PartitionPaths::Make(const KeyConfig& config, const Fields& declared,
                                            const Fields& stored) {
  PartitionPaths paths;
  paths.config_ = config;
  ARROW_ASSIGN_OR_RAISE(
      paths.columns_,
      FindKeyColumns(config.partition_fields, declared, stored,
                     {.name = "partition", .timestamps_as_text = config.timestamps_as_text}));
  if (paths.columns_.size() != 1 || config.key_fields.size() > 1) return paths;
  const Type& type = paths.columns_[0].type;
  if (type.id != TypeId::kDate && !type.is_timestamp()) return paths;
  const std::string pattern =
      config.partition_format.value_or(type.is_timestamp() ? "yyyyMMddHH" : "yyyyMMdd");
  if (pattern.empty()) return paths;
  Result<DatePattern> compiled = DatePattern::Compile(pattern);
  ARROW_RETURN_NOT_OK(WithContext(compiled.status(), "'write.partition.format'"));
  paths.time_pattern_ = compiled.MoveValueUnsafe();
  return paths;
}

std::vector<uint32_t> PartitionPaths::Find(const arrow::RecordBatch& rows) {
  if (columns_.empty()) return std::vector<uint32_t>(rows.num_rows(), Number(""));
  const auto values = ValuesOf(columns_, rows);
  std::vector<uint32_t> numbers(rows.num_rows());
  std::string signature;
  for (int64_t row = 0; row < std::ssize(numbers); ++row) {
    signature.clear();
    for (size_t i = 0; i < columns_.size(); ++i) {
      // UTF-8 has neither of these bytes.
      if (values[i]->IsValid(row)) AppendSignature(columns_[i], *values[i], row, &signature);
      signature += values[i]->IsValid(row) ? '\xFF' : '\xFE';
    }
    auto known = by_signature_.find(signature);
    if (known == by_signature_.end()) {
      known = by_signature_.emplace(signature, Number(Format(rows, row))).first;
    }
    numbers[row] = known->second;
  }
  return numbers;
}

uint32_t PartitionPaths::Number(const std::string& path) {
  const auto [entry, is_new] = by_path_.try_emplace(path, paths_.size());
  if (is_new) paths_.push_back({path, FindPathError(path)});
  return entry->second;
}

bool PartitionPaths::HasMissingValue(const arrow::RecordBatch& rows, int64_t row) const {
  return std::ranges::any_of(columns_, [&](const KeyColumn& column) {
    return column.IsMissing(*rows.column(column.index), row);
  });
}

bool PartitionPaths::HasInnerSlash(const arrow::RecordBatch& rows, int64_t row) const {
  std::string text;
  for (size_t i = 0; i + 1 < columns_.size(); ++i) {
    const ArrayPtr values = rows.column(columns_[i].index);
    if (values->IsValid(row)) columns_[i].AppendText(*values, row, &text);
  }
  return text.find('/') != std::string::npos;
}

void PartitionPaths::AppendSignature(const KeyColumn& column, const arrow::Array& values,
                                     int64_t row, std::string* out) const {
  if (!time_pattern_) return column.AppendText(values, row, out);
  const int64_t stretch =
      FloorDiv(column.EpochMicros(values, row),
               std::max<int64_t>(time_pattern_->granularity_seconds() * 1'000'000, 1'000));
  out->append(reinterpret_cast<const char*>(&stretch), sizeof stretch);
}

std::string PartitionPaths::Format(const arrow::RecordBatch& rows, int64_t row) const {
  std::string path;
  for (const KeyColumn& column : columns_) {
    const ArrayPtr values = rows.column(column.index);
    std::string value;
    if (time_pattern_) {
      // Hudi's generator formats a NULL as the epoch.
      const int64_t micros = values->IsNull(row) ? 0 : column.EpochMicros(*values, row);
      time_pattern_->Format(EpochTime::FromMillis(FloorDiv(micros, 1'000)), TimeZone(), &value);
    } else if (column.IsMissing(*values, row)) {
      value = config_.default_partition;
    } else {
      column.AppendText(*values, row, &value);
    }
    if (&column != &columns_.front()) path += '/';
    if (config_.hive_style) path.append(column.name) += '=';
    path += config_.url_encode ? EscapePathName(value) : value;
  }
  return path;
}

}  // namespace inlet::hudi
