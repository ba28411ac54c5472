#include "types/row_store.h"

#include <arrow/api.h>
#include <arrow/util/bitmap_generate.h>
#include <arrow/util/byte_size.h>

#include <array>
#include <cstring>

#include "types/rows.h"

namespace inlet {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using RowSpan = std::span<const int64_t>;

constexpr size_t kGatherPrefetchRows = 16;

size_t ChunkOf(int64_t row) { return static_cast<size_t>(row) / RowStore::kChunkRows; }
int64_t PlaceInChunk(int64_t row) { return row & (RowStore::kChunkRows - 1); }

/// Returns the bytes that a row has in an array's second buffer, or 0 unless the type is flat.
int StrideOf(const arrow::DataType& type) {
  return arrow::is_binary_like(type.id()) ? int{sizeof(int32_t)} : std::max(0, type.byte_width());
}

template <size_t kWidth>
void GatherWidth(const uint8_t* const* starts, RowSpan rows, uint8_t* out) {
  const auto address = [starts](int64_t row) {
    return starts[ChunkOf(row)] + PlaceInChunk(row) * kWidth;
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    if (at + kGatherPrefetchRows < rows.size()) {
      __builtin_prefetch(address(rows[at + kGatherPrefetchRows]));
    }
    std::memcpy(out + at * kWidth, address(rows[at]), kWidth);
  }
}

Status GatherFixed(const uint8_t* const* starts, int width, RowSpan rows, arrow::ArrayData& out) {
  // These are by the logarithm of the width.
  constexpr std::array kGathers = {GatherWidth<1>, GatherWidth<2>, GatherWidth<4>, GatherWidth<8>,
                                   GatherWidth<16>};
  ARROW_ASSIGN_OR_RAISE(const BufferPtr values, arrow::AllocateBuffer(std::ssize(rows) * width));
  kGathers.at(std::countr_zero(static_cast<unsigned>(width)))(starts, rows, values->mutable_data());
  out.buffers.push_back(values);
  return Status::OK();
}

Status GatherStrings(const uint8_t* const* starts, const arrow::ArraySpan* chunks, RowSpan rows,
                     arrow::ArrayData& out) {
  const auto bounds = [starts](int64_t row) {
    return reinterpret_cast<const int32_t*>(starts[ChunkOf(row)]) + PlaceInChunk(row);
  };
  std::vector<int32_t> offsets(rows.size() + 1);
  std::vector<const uint8_t*> sources(rows.size() + kGatherPrefetchRows);
  int64_t size = 0;
  for (size_t at = 0; at < rows.size(); ++at) {
    if (at + kGatherPrefetchRows < rows.size()) {
      __builtin_prefetch(bounds(rows[at + kGatherPrefetchRows]));
    }
    const int32_t* bound = bounds(rows[at]);
    sources[at] = chunks[ChunkOf(rows[at])].buffers[2].data + bound[0];
    size += bound[1] - bound[0];
    offsets[at + 1] = static_cast<int32_t>(size);
  }
  if (size > INT32_MAX) {
    return Error("the strings of one column take more than 2 GB in a batch of {} rows",
                 rows.size());
  }
  ARROW_ASSIGN_OR_RAISE(const BufferPtr bytes, arrow::AllocateBuffer(size));
  uint8_t* const data = bytes->mutable_data();
  for (size_t at = 0; at < rows.size(); ++at) {
    __builtin_prefetch(sources[at + kGatherPrefetchRows]);
    std::copy_n(sources[at], offsets[at + 1] - offsets[at], data + offsets[at]);
  }
  out.buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
  out.buffers.push_back(bytes);
  return Status::OK();
}

Result<BufferPtr> GatherValidity(const arrow::ArraySpan* chunks, RowSpan rows) {
  ARROW_ASSIGN_OR_RAISE(BufferPtr bits, arrow::AllocateEmptyBitmap(std::ssize(rows)));
  const int64_t* next = rows.data();
  arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, std::ssize(rows), [&] {
    const int64_t row = *next++;
    return chunks[ChunkOf(row)].IsValid(PlaceInChunk(row));
  });
  return bits;
}

}  // namespace

Status RowStore::Add(const BatchPtr& batch) {
  ARROW_ASSIGN_OR_RAISE(const int64_t bytes, arrow::util::ReferencedBufferSize(*batch));
  memory_bytes_ += bytes;
  for (int64_t begin = 0; begin < batch->num_rows();) {
    const int64_t count = std::min(batch->num_rows() - begin, kChunkRows - PlaceInChunk(size_));
    pieces_.push_back(batch->Slice(begin, count));
    begin += count;
    size_ += count;
    if (PlaceInChunk(size_) == 0) ARROW_RETURN_NOT_OK(MakeChunk());
  }
  return Status::OK();
}

Status RowStore::Finish() { return pieces_.empty() ? Status::OK() : MakeChunk(); }

Status RowStore::MakeChunk() {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr chunk, ConcatenateRows(std::exchange(pieces_, {})));
  chunks_.push_back(chunk);
  columns_.resize(chunk->num_columns());
  for (int position = 0; position < chunk->num_columns(); ++position) {
    const arrow::ArrayData& array = *chunk->column_data()[position];
    Column& column = columns_[position];
    column.has_nulls |= array.GetNullCount() > 0;
    column.chunks.emplace_back(array);
    if (const int stride = StrideOf(*array.type); stride > 0) {
      column.starts.push_back(array.GetValues<uint8_t>(1, array.offset * stride));
    }
  }
  return Status::OK();
}

Result<BatchPtr> RowStore::Gather(RowSpan rows) const {
  arrow::ArrayVector columns;
  for (int column = 0; column < std::ssize(columns_); ++column) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), Gather(column, rows));
  }
  return MakeBatch(std::ssize(rows), std::move(columns));
}

Result<ArrayPtr> RowStore::Gather(int column, RowSpan rows) const {
  const auto& [chunks, starts, has_nulls] = columns_[column];
  const std::shared_ptr<arrow::DataType>& type = chunks_.front()->column_data()[column]->type;
  if (starts.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(type));
    for (const int64_t row : rows) {
      ARROW_RETURN_NOT_OK(builder->AppendArraySlice(chunks[ChunkOf(row)], PlaceInChunk(row), 1));
    }
    return builder->Finish();
  }
  BufferPtr validity;
  if (has_nulls) {
    ARROW_ASSIGN_OR_RAISE(validity, GatherValidity(chunks.data(), rows));
  }
  const auto out = arrow::ArrayData::Make(type, std::ssize(rows), {std::move(validity)});
  ARROW_RETURN_NOT_OK(arrow::is_binary_like(type->id())
                          ? GatherStrings(starts.data(), chunks.data(), rows, *out)
                          : GatherFixed(starts.data(), type->byte_width(), rows, *out));
  return arrow::MakeArray(out);
}

}  // namespace inlet
