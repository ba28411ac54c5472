#include "connectors/files/sink/partition_grouper.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cstring>

#include "connectors/files/partition_values.h"

namespace inlet::files {
namespace {

/// A key column as bytes, read one run of equal values at a time.
class KeyColumn {
 public:
  explicit KeyColumn(const arrow::ArrayData& data)
      : length_(data.length),
        offset_(data.offset),
        validity_(data.GetNullCount() > 0 ? data.GetValues<uint8_t>(0, 0) : nullptr) {
    if (arrow::is_binary_like(data.type->id())) {
      offsets_ = data.GetValues<int32_t>(1, 0);
      bytes_ = data.GetValues<char>(2, 0);
    } else {
      is_boolean_ = data.type->id() == arrow::Type::BOOL;
      width_ = data.type->byte_width();
      bytes_ = data.GetValues<char>(1, 0);
    }
  }

  /// Moves to the run that holds `row`. Rows must be asked for in order.
  void Seek(int64_t row) {
    if (row < run_end_) return;
    value_ = Value(row);
    run_end_ = row + 1;
    while (run_end_ < length_ && Value(run_end_) == value_) {
      if (++run_end_ - row != kRowsBeforeBlocks) continue;
      while (RepeatsForBlock(run_end_ - 1)) run_end_ += kBlockRows;
    }
  }

  std::string_view value() const { return value_; }
  int64_t run_end() const { return run_end_; }

 private:
  static constexpr int64_t kRowsBeforeBlocks = 4;
  static constexpr int64_t kBlockRows = 64;

  // NULL has no bytes, like the empty string, whose partition it shares.
  std::string_view Value(int64_t row) const {
    const int64_t i = offset_ + row;
    if (validity_ != nullptr && !arrow::bit_util::GetBit(validity_, i)) return {};
    if (offsets_ != nullptr) return {bytes_ + offsets_[i], bytes_ + offsets_[i + 1]};
    if (!is_boolean_) return {bytes_ + i * width_, static_cast<size_t>(width_)};
    return arrow::bit_util::GetBit(reinterpret_cast<const uint8_t*>(bytes_), i) ? "1" : "0";
  }

  // Values of one width are all equal if their bytes match themselves, shifted by one value.
  bool RepeatsForBlock(int64_t row) const {
    if (validity_ != nullptr || is_boolean_ || row + kBlockRows >= length_) return false;
    const std::string_view value = Value(row);
    if (offsets_ != nullptr) {
      const int32_t* ends = offsets_ + offset_ + row + 1;
      const auto width = static_cast<int32_t>(value.size());
      int32_t differences = 0;
      for (int64_t i = 0; i < kBlockRows; ++i) differences |= (ends[i + 1] - ends[i]) ^ width;
      if (differences != 0) return false;
    }
    return value.empty() ||
           std::memcmp(value.data(), value.data() + value.size(), value.size() * kBlockRows) == 0;
  }

  int64_t length_;
  int64_t offset_;
  const uint8_t* validity_;
  const int32_t* offsets_ = nullptr;
  const char* bytes_ = nullptr;
  int64_t width_ = 0;
  bool is_boolean_ = false;
  std::string_view value_;
  int64_t run_end_ = 0;
};

}  // namespace

Result<std::span<const PartitionRun>> PartitionGrouper::Group(const arrow::RecordBatch& batch) {
  std::vector<KeyColumn> columns;
  for (const int index : config_.key_indices) columns.emplace_back(*batch.column_data(index));
  runs_.clear();
  for (int64_t row = 0, end = 0; row < batch.num_rows(); row = end) {
    end = batch.num_rows();
    key_.clear();
    for (KeyColumn& column : columns) {
      column.Seek(row);
      end = std::min(end, column.run_end());
      const auto size = static_cast<uint32_t>(column.value().size());
      key_.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(column.value());
    }
    auto found = numbers_.find(key_);
    if (found == numbers_.end()) {
      ARROW_ASSIGN_OR_RAISE(const uint32_t partition, AddPartition(batch, row));
      found = numbers_.emplace(key_, partition).first;
    }
    runs_.push_back({found->second, static_cast<uint32_t>(end - row)});
  }
  return std::span<const PartitionRun>(runs_);
}

Result<uint32_t> PartitionGrouper::AddPartition(const arrow::RecordBatch& batch, int64_t row) {
  PartitionValues values;
  for (const int index : config_.key_indices) {
    values.push_back(FormatPartitionValue(config_.table, values.size(), *batch.column(index), row));
  }
  ARROW_RETURN_NOT_OK(CheckPartitionValues(config_.table, values));
  partitions_.push_back(std::move(values));
  return static_cast<uint32_t>(partitions_.size() - 1);
}

void PartitionGrouper::Clear() {
  numbers_.clear();
  partitions_.clear();
}

Result<BatchPtr> TakeRows(const BatchPtr& batch, std::span<const uint32_t> indices) {
  const auto array = std::make_shared<arrow::UInt32Array>(
      std::ssize(indices), arrow::Buffer::Wrap(indices.data(), indices.size()));
  ARROW_ASSIGN_OR_RAISE(
      const arrow::Datum taken,
      arrow::compute::Take(batch, array, arrow::compute::TakeOptions::NoBoundsCheck()));
  return taken.record_batch();
}

}  // namespace inlet::files
