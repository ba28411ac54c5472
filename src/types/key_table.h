#pragma once

#include <arrow/stl_allocator.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
#include <vector>

#include "base/status.h"
#include "types/key_encoder.h"

namespace inlet {

/// A slot is the number of a key in a KeyTable. What belongs to the key is kept in arrays by slot.
using Slot = uint32_t;
using Slots = std::span<const Slot>;
inline constexpr Slot kNoSlot = UINT32_MAX;

/// A key table is a hash table that numbers the distinct rows of some columns, densely from 0. Rows
/// are equal as for EncodeKeys, and all are equal if there are no columns. Every call must give
/// columns of the same types.
class KeyTable {
 public:
  /// Returns the slot of each row, and adds the keys that are new.
  Result<std::vector<Slot>> Add(const arrow::ArrayVector& columns, int64_t rows);
  /// Returns the slot of each row, or kNoSlot if its key was never added.
  std::vector<Slot> Find(const arrow::ArrayVector& columns, int64_t rows) const;
  /// Returns the keys of these slots, as columns.
  Result<arrow::ArrayVector> Keys(Slots slots) const;

  int64_t size() const { return keys_.rows; }
  int64_t memory_bytes() const;

 private:
  class BatchKeys;

  struct [[gnu::packed, gnu::aligned(4)]] Bucket {
    uint64_t hash = 0;
    Slot slot = kNoSlot;
  };

  /// Arrow's pool gives large blocks huge pages, which spare a probe most misses of the TLB.
  using Buckets = std::vector<Bucket, arrow::stl::allocator<Bucket>>;

  void Reserve(int64_t keys);
  /// Returns the first bucket with the hash whose slot `accepts`, or else an empty one.
  template <typename Accepts>
  size_t Probe(uint64_t hash, Accepts accepts) const;
  bool NeedsComparing(const BatchKeys& batch) const;
  bool HasKey(Slot slot, const BatchKeys& batch, int64_t row) const;
  void Store(const BatchKeys& batch, int64_t row);

  arrow::DataTypeVector types_;
  /// The buckets are probed linearly, from the one that the highest bits of a hash name.
  Buckets buckets_;
  int shift_ = 0;
  /// The key of each slot, in the form that BatchKeys gives.
  EncodedKeys keys_;
  Slot null_slot_ = kNoSlot;
};

/// Returns `count` slots in order, from `first`.
std::vector<Slot> SlotRange(int64_t first, int64_t count);

}  // namespace inlet
