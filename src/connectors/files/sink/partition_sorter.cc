#include "connectors/files/sink/partition_sorter.h"

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include <numeric>
#include <utility>

#include "types/take.h"

namespace inlet::files {
namespace {

// What an array costs beside its buffers' contents, which counts when batches are tiny.
constexpr int64_t kArrayOverhead = 512;

}  // namespace

void PartitionSorter::Add(BatchPtr batch, std::span<const PartitionRun> runs) {
  for (const PartitionRun& run : runs) {
    if (run.partition >= counts_.size()) counts_.resize(run.partition + 1);
    if (counts_[run.partition] == 0) present_.push_back(run.partition);
    counts_[run.partition] += run.length;
  }
  runs_.insert(runs_.end(), runs.begin(), runs.end());
  rows_ += batch->num_rows();
  bytes_ += arrow::util::TotalBufferSize(*batch) + kArrayOverhead * batch->num_columns() +
            static_cast<int64_t>(runs.size_bytes());
  batches_.push_back(std::move(batch));
}

Status PartitionSorter::Drain(const Consumer& consume) {
  if (rows_ == 0) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const BatchPtr sorted, Sort());
  int64_t begin = 0;
  for (const uint32_t partition : present_) {
    const int64_t count = std::exchange(counts_[partition], 0);
    ARROW_RETURN_NOT_OK(consume(partition, *sorted->Slice(begin, count)));
    begin += count;
  }
  runs_.clear();
  present_.clear();
  rows_ = 0;
  bytes_ = 0;
  return Status::OK();
}

// A counting sort, and one Take.
Result<BatchPtr> PartitionSorter::Sort() {
  BatchPtr all = batches_.front();
  if (batches_.size() > 1) {
    ARROW_ASSIGN_OR_RAISE(all, arrow::ConcatenateRecordBatches(batches_));
  }
  batches_.clear();
  if (present_.size() == 1) return all;

  std::vector<uint32_t> next(counts_.size());
  uint32_t begin = 0;
  for (const uint32_t partition : present_) {
    next[partition] = begin;
    begin += counts_[partition];
  }
  std::vector<uint32_t> indices(rows_);
  uint32_t row = 0;
  for (const PartitionRun& run : runs_) {
    std::iota(indices.data() + next[run.partition],
              indices.data() + next[run.partition] + run.length, row);
    next[run.partition] += run.length;
    row += run.length;
  }
  return TakeRows(*all, indices);
}

}  // namespace inlet::files
