#include "hudi/write/change_buffer.h"

#include <arrow/array/concatenate.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "hudi/write/index/key_index.h"
#include "types/take.h"

namespace inlet::hudi {
namespace {

/// Larger runs give larger pieces when there are many groups, but leave the processor's cache.
constexpr int64_t kLargestRunBytes = 8 << 20;
/// What Arrow's objects take for a column, which counts when batches are tiny.
constexpr int64_t kColumnOverheadBytes = 512;
/// Changes are read in batches that stay in the cache while they are stamped and encoded.
constexpr int64_t kChangeBatchRows = 8192;

static_assert(sizeof(ChangeTag) == 1);

}  // namespace

int64_t Changes::size() const { return batch->num_rows(); }

BatchPtr Changes::data() const {
  const arrow::FieldVector& fields = batch->schema()->fields();
  const arrow::ArrayDataVector& columns = batch->column_data();
  return arrow::RecordBatch::Make(
      arrow::schema(arrow::FieldVector(fields.begin(), fields.end() - 3)), size(),
      arrow::ArrayDataVector(columns.begin(), columns.end() - 3));
}

std::shared_ptr<arrow::StringArray> Changes::keys() const {
  return std::static_pointer_cast<arrow::StringArray>(batch->column(batch->num_columns() - 3));
}

const uint64_t* Changes::numbers() const {
  return batch->column_data(batch->num_columns() - 2)->GetValues<uint64_t>(1);
}

const ChangeTag* Changes::tags() const {
  return batch->column_data(batch->num_columns() - 1)->GetValues<ChangeTag>(1);
}

uint64_t ChangeBuffer::Add(int64_t row, uint32_t group, ChangeTag tag) {
  unsorted_.push_back({static_cast<int32_t>(open_rows_ + row), group, tag});
  superseded_.push_back(false);
  return first_change_ + superseded_.size() - 1;
}

void ChangeBuffer::SetTag(uint64_t tag) {
  if (tag != tags_.rbegin()->second) tags_[first_change_ + superseded_.size()] = tag;
}

std::vector<uint64_t> ChangeBuffer::TagsOf(const Changes& changes) const {
  std::vector<uint64_t> tags;
  if (tags_.size() == 1 && tags_.begin()->second == 0) return tags;
  for (const uint64_t number : std::span(changes.numbers(), changes.size())) {
    tags.push_back(std::prev(tags_.upper_bound(number))->second);
  }
  return tags;
}

Status ChangeBuffer::TakeBatch(const BatchPtr& data, const ArrayPtr& keys) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr keyed, data->AddColumn(data->num_columns(), "$key", keys));
  open_rows_ += static_cast<int32_t>(keyed->num_rows());
  open_bytes_ += arrow::util::TotalBufferSize(*keyed) + keyed->num_columns() * kColumnOverheadBytes;
  open_batches_.push_back(std::move(keyed));
  return Status::OK();
}

Status ChangeBuffer::ShrinkTo(int64_t memory_bytes) {
  if (open_bytes_ > 0 && open_bytes_ >= std::min(kLargestRunBytes, memory_bytes / 4)) {
    ARROW_RETURN_NOT_OK(SortOpenBatches());
  }
  while (spilled_runs_ < runs_.size() && resident_bytes() > memory_bytes) {
    ARROW_RETURN_NOT_OK(SpillOldestRun());
  }
  return Status::OK();
}

Status ChangeBuffer::SortOpenBatches() {
  const size_t first = superseded_.size() - unsorted_.size();
  uint32_t group_count = 0;
  for (size_t i = 0; i < unsorted_.size(); ++i) {
    uint32_t& group = unsorted_[i].group;
    if (!keeps_superseded_ && superseded_[first + i]) group = kNoGroup;
    if (group != kNoGroup) group_count = std::max(group_count, group + 1);
  }

  // A counting sort, which keeps each group's changes in order.
  std::vector<int32_t> starts(group_count + 1);
  for (const Unsorted& change : unsorted_) {
    if (change.group != kNoGroup) ++starts[change.group + 1];
  }
  Run run;
  for (uint32_t group = 0; group < group_count; ++group) {
    if (const int32_t rows = starts[group + 1]; rows > 0) {
      std::vector<Piece>& pieces = pieces_[group];
      run.pieces.emplace_back(group, pieces.size());
      pieces.push_back({.run = runs_.size(), .first_row = starts[group], .rows = rows});
    }
    starts[group + 1] += starts[group];
  }
  std::vector<int32_t> order(starts.back());
  for (int32_t i = 0; i < std::ssize(unsorted_); ++i) {
    if (unsorted_[i].group != kNoGroup) order[starts[unsorted_[i].group]++] = i;
  }

  if (!order.empty()) {
    ARROW_ASSIGN_OR_RAISE(run.batch, GatherRun(order));
    run.bytes = arrow::util::TotalBufferSize(*run.batch);
    resident_run_bytes_ += run.bytes;
    runs_.push_back(std::move(run));
  }
  unsorted_.clear();
  open_batches_.clear();
  open_rows_ = 0;
  open_bytes_ = 0;
  return Status::OK();
}

Result<BatchPtr> ChangeBuffer::GatherRun(const std::vector<int32_t>& order) {
  const int64_t count = std::ssize(order);
  const uint64_t first = first_change_ + superseded_.size() - unsorted_.size();
  std::vector<int32_t> rows(count);
  std::vector<uint64_t> numbers(count);
  std::vector<uint8_t> tags(count);
  bool keeps_all_in_place = count == open_rows_;
  for (int64_t i = 0; i < count; ++i) {
    const Unsorted& change = unsorted_[order[i]];
    rows[i] = change.row;
    numbers[i] = first + order[i];
    std::memcpy(&tags[i], &change.tag, 1);
    keeps_all_in_place &= change.row == i;
  }

  arrow::FieldVector fields = open_batches_.front()->schema()->fields();
  arrow::ArrayVector columns;
  for (int column = 0; column < std::ssize(fields); ++column) {
    arrow::ArrayVector chunks;
    for (const BatchPtr& batch : open_batches_) chunks.push_back(batch->column(column));
    ARROW_ASSIGN_OR_RAISE(ArrayPtr values, arrow::Concatenate(chunks));
    if (!keeps_all_in_place) {
      ARROW_ASSIGN_OR_RAISE(values, TakeValues(*values, rows));
    }
    columns.push_back(std::move(values));
  }
  columns.push_back(
      std::make_shared<arrow::UInt64Array>(count, arrow::Buffer::FromVector(std::move(numbers))));
  columns.push_back(
      std::make_shared<arrow::UInt8Array>(count, arrow::Buffer::FromVector(std::move(tags))));
  if (run_schema_ == nullptr) {
    fields.push_back(arrow::field("$number", arrow::uint64()));
    fields.push_back(arrow::field("$tag", arrow::uint8()));
    run_schema_ = arrow::schema(std::move(fields));
  }
  return arrow::RecordBatch::Make(run_schema_, count, std::move(columns));
}

Status ChangeBuffer::SpillOldestRun() {
  const Run run = std::exchange(runs_[spilled_runs_++], {});
  resident_run_bytes_ -= run.bytes;
  for (const auto& [group, index] : run.pieces) {
    Piece& piece = pieces_[group][index];
    ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeRecordBatch(
                                                *run.batch->Slice(piece.first_row, piece.rows),
                                                arrow::ipc::IpcWriteOptions::Defaults()));
    ARROW_ASSIGN_OR_RAISE(piece.file_offset, file_.Append(std::string_view(*bytes)));
    piece.file_bytes = bytes->size();
  }
  return Status::OK();
}

Result<std::vector<uint32_t>> ChangeBuffer::Finish() {
  ARROW_RETURN_NOT_OK(SortOpenBatches());
  std::vector<std::pair<int64_t, uint32_t>> by_size;
  for (const auto& [group, pieces] : pieces_) by_size.emplace_back(-CountChanges(group), group);
  std::ranges::sort(by_size);
  std::vector<uint32_t> groups;
  groups.reserve(by_size.size());
  for (const auto& [size, group] : by_size) groups.push_back(group);
  return groups;
}

int64_t ChangeBuffer::CountChanges(uint32_t group) const {
  int64_t count = 0;
  for (const Piece& piece : pieces_.at(group)) count += piece.rows;
  return count;
}

Result<BatchPtr> ChangeBuffer::ReadPiece(const Piece& piece) const {
  if (piece.run >= spilled_runs_) return runs_[piece.run].batch->Slice(piece.first_row, piece.rows);
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bytes,
                        arrow::AllocateBuffer(piece.file_bytes));
  ARROW_RETURN_NOT_OK(file_.ReadAt(piece.file_offset, bytes->mutable_data(), piece.file_bytes));
  arrow::io::BufferReader reader(std::move(bytes));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return arrow::ipc::ReadRecordBatch(run_schema_, &no_dictionaries,
                                     arrow::ipc::IpcReadOptions::Defaults(), &reader);
}

Status ChangeBuffer::Read(uint32_t group,
                          const std::function<Status(const Changes&)>& visit) const {
  for (const Piece& piece : pieces_.at(group)) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, ReadPiece(piece));
    for (int64_t row = 0; row < piece.rows; row += kChangeBatchRows) {
      ARROW_RETURN_NOT_OK(visit({batch->Slice(row, kChangeBatchRows)}));
    }
  }
  return Status::OK();
}

void ChangeBuffer::Clear() {
  first_change_ += superseded_.size();
  superseded_ = {};
  tags_ = {{0, tags_.rbegin()->second}};
  runs_.clear();
  spilled_runs_ = 0;
  resident_run_bytes_ = 0;
  pieces_.clear();
  file_.Clear();
}

}  // namespace inlet::hudi
