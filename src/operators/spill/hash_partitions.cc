#include "operators/spill/hash_partitions.h"

#include <arrow/api.h>

#include <array>
#include <bit>
#include <deque>

#include "base/memory_budget.h"
#include "operators/spill/spill_file.h"
#include "operators/spill/spilling_operator.h"
#include "runtime/api/key_groups.h"
#include "types/key_hash.h"
#include "types/take.h"

namespace inlet {
namespace {

/// Splits use the middle of a hash, since its lowest bits pick the task and its highest the bucket.
constexpr int kFirstSplitBit = std::countr_zero(unsigned{kKeyGroups});
constexpr int kBitsPerSplit = 5;
constexpr int kMostSplits = 6;
constexpr size_t kPartitionsPerSplit = size_t{1} << kBitsPerSplit;
/// An array of a few rows takes about this much besides its values.
constexpr int64_t kBytesPerArray = 384;

/// Hash partitions collect about a block for each partition before they split, since the cost of a
/// split and a write hardly depends on the number of rows.
class HashPartitions : public Operator {
 public:
  HashPartitions(std::vector<std::vector<int>> keys, SpillLevel level,
                 PartitionOperatorFactory make, const OperatorContext& context)
      : keys_(std::move(keys)),
        depth_(level.depth),
        make_(std::move(make)),
        most_pending_bytes_(kPartitionsPerSplit * SpillBlockBytes(context)),
        memory_(context.memory, MemoryReservation::Kind::kPinned),
        open_input_(last_input()) {
    for (size_t index = 0; index < kPartitionsPerSplit; ++index) {
      Partition& partition = partitions_.emplace_back();
      while (partition.size() < keys_.size()) partition.emplace_back(context);
    }
  }

  std::optional<int> selected_input() const override {
    return open_input_ > 0 ? std::optional(open_input_) : std::nullopt;
  }

  Status Push(int input, const BatchPtr& rows) override {
    pending_.push_back(rows);
    ARROW_ASSIGN_OR_RAISE(const int64_t bytes, BytesOfRows(*rows));
    memory_.Resize(memory_.bytes() + bytes + rows->num_columns() * kBytesPerArray);
    if (input == last_input()) last_input_rows_ += rows->num_rows();
    return memory_.bytes() >= most_pending_bytes_ ? WritePending(input) : Status::OK();
  }

  Status OnEndOfInput(int input) override {
    --open_input_;
    return WritePending(input);
  }

  Result<BatchPtr> Pull() override {
    if (open_input_ >= 0 || partitions_.empty()) return nullptr;
    if (!running_) {
      const bool is_skewed = partitions_.front().back().rows() > last_input_rows_ / 4 * 3;
      ARROW_ASSIGN_OR_RAISE(running_, make_({depth_ + 1, is_skewed}));
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, running_->Pull());
    if (rows) return rows;
    ARROW_RETURN_NOT_OK(Feed());
    return CallAgain();
  }

 private:
  /// A partition has a file for each input that its operator has not yet read.
  using Partition = std::deque<SpillFile>;

  int last_input() const { return static_cast<int>(keys_.size()) - 1; }

  Status WritePending(int input) {
    if (pending_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, ConcatenateRows(std::exchange(pending_, {})));
    const std::vector<uint64_t> hashes = HashKeys(ColumnsAt(*rows, keys_[input]), rows->num_rows());
    const int shift = kFirstSplitBit + depth_ * kBitsPerSplit;
    std::array<std::vector<int32_t>, kPartitionsPerSplit> selections;
    for (int32_t row = 0; row < std::ssize(hashes); ++row) {
      selections[(hashes[row] >> shift) % kPartitionsPerSplit].push_back(row);
    }
    for (size_t index = 0; index < kPartitionsPerSplit; ++index) {
      if (selections[index].empty()) continue;
      ARROW_ASSIGN_OR_RAISE(const BatchPtr part, SelectRows(rows, selections[index]));
      ARROW_RETURN_NOT_OK(partitions_[index][input].Write(part));
    }
    memory_.Resize(0);
    return Status::OK();
  }

  Status Feed() {
    Partition& partition = partitions_.front();
    if (partition.empty()) {
      running_.reset();
      partitions_.pop_front();
      return Status::OK();
    }
    const int input = static_cast<int>(partition.size()) - 1;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, partition.back().Read());
    if (rows) return running_->Push(input, rows);
    partition.pop_back();
    return running_->OnEndOfInput(input);
  }

  std::vector<std::vector<int>> keys_;
  int depth_;
  PartitionOperatorFactory make_;
  int64_t most_pending_bytes_;
  MemoryReservation memory_;

  /// This counts down to -1 as the inputs end.
  int open_input_;
  int64_t last_input_rows_ = 0;
  std::vector<BatchPtr> pending_;
  std::deque<Partition> partitions_;
  /// This is the operator of the first partition that is left.
  std::unique_ptr<Operator> running_;
};

}  // namespace

bool SpillLevel::can_split() const { return depth < kMostSplits; }

std::unique_ptr<Operator> MakeHashPartitions(std::vector<std::vector<int>> keys, SpillLevel level,
                                             PartitionOperatorFactory make,
                                             const OperatorContext& context) {
  return std::make_unique<HashPartitions>(std::move(keys), level, std::move(make), context);
}

}  // namespace inlet
