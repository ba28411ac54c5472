#include "connectors/files/sink/partition_grouper.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "connectors/files/partition_values.h"

namespace inlet::files {

/// A key column as bytes, read one run of equal values at a time.
class PartitionGrouper::KeyColumn {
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

  /// The value's last eight bytes, where dates and numbers differ.
  uint64_t Tail() const {
    uint64_t tail = 0;
    if (value_.size() >= sizeof(tail)) {
      std::memcpy(&tail, value_.data() + value_.size() - sizeof(tail), sizeof(tail));
    } else {
      for (const char byte : value_) tail = tail << 8 | static_cast<uint8_t>(byte);
    }
    return tail;
  }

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

Result<std::span<const PartitionRun>> PartitionGrouper::Group(const arrow::RecordBatch& batch) {
  std::vector<KeyColumn> columns;
  for (const int index : config_.key_indices) columns.emplace_back(*batch.column_data(index));
  runs_.clear();
  for (int64_t row = 0, end = 0; row < batch.num_rows(); row = end) {
    end = batch.num_rows();
    uint64_t hash = 0;
    for (KeyColumn& column : columns) {
      column.Seek(row);
      end = std::min(end, column.run_end());
      hash = (std::rotl(hash, 29) ^ column.Tail()) * 0x9E3779B97F4A7C15;
    }
    uint32_t& partition = guesses_[hash >> (64 - kGuessBits)];
    if (!HasKey(partition, columns)) {
      ARROW_ASSIGN_OR_RAISE(partition, FindOrAdd(columns, batch, row));
    }
    runs_.push_back({partition, static_cast<uint32_t>(end - row)});
  }
  return std::span<const PartitionRun>(runs_);
}

bool PartitionGrouper::HasKey(uint32_t partition, std::span<const KeyColumn> columns) const {
  if (partition >= size()) return false;
  const std::string* key = keys_.data() + partition * columns.size();
  for (const KeyColumn& column : columns) {
    if (column.value() != *key++) return false;
  }
  return true;
}

Result<uint32_t> PartitionGrouper::FindOrAdd(std::span<const KeyColumn> columns,
                                             const arrow::RecordBatch& batch, int64_t row) {
  joined_key_.clear();
  for (const KeyColumn& column : columns) {
    const auto size = static_cast<uint32_t>(column.value().size());
    joined_key_.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(column.value());
  }
  if (const auto found = numbers_.find(joined_key_); found != numbers_.end()) return found->second;

  PartitionValues values;
  for (const int index : config_.key_indices) {
    values.push_back(FormatPartitionValue(config_.table, values.size(), *batch.column(index), row));
  }
  ARROW_RETURN_NOT_OK(CheckPartitionValues(config_.table, values));
  if (config_.trigger) ARROW_RETURN_NOT_OK(config_.trigger->CheckTime(values));
  partitions_.push_back(std::move(values));
  for (const KeyColumn& column : columns) keys_.emplace_back(column.value());
  return numbers_[joined_key_] = static_cast<uint32_t>(size() - 1);
}

void PartitionGrouper::Clear() {
  numbers_.clear();
  keys_.clear();
  partitions_.clear();
}

}  // namespace inlet::files
