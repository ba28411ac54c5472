// These accumulators count how often each slot has each value.
#include <arrow/api.h>

#include <algorithm>
#include <vector>

#include "functions/aggregates/accumulators.h"
#include "types/take.h"

namespace inlet {
namespace {

/// A counting accumulator has an entry for each pair of a slot and a value. Its partial lists a
/// slot's values with their counts, in the order of their first appearance.
class CountingAccumulator : public Accumulator {
 public:
  explicit CountingAccumulator(ArrowTypePtr argument) : argument_(std::move(argument)) {}

  void Resize(int64_t slots) override { latest_entries_.resize(slots, kNoSlot); }

  Status Add(Slots slots, const ArrayPtr& values) override { return Count(slots, values, nullptr); }

  Status Merge(Slots slots, const ArrayPtr& partials) override {
    ARROW_ASSIGN_OR_RAISE(const SlotElements flat, FlattenPartials(slots, *partials));
    const auto& pairs = static_cast<const arrow::StructArray&>(*flat.elements);
    return Count(flat.slots, pairs.field(0), pairs.field(1)->data()->GetValues<int32_t>(1));
  }

  Result<ArrayPtr> Partials(Slots slots) const override {
    ARROW_ASSIGN_OR_RAISE(Listing listing, List(slots, /*with_nulls=*/true));
    return MakeListPartials(std::move(listing.offsets), Pair(listing.values, listing.counts));
  }

  Result<ArrayPtr> PartialsOfValues(const ArrayPtr& values) const override {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr ones,
                          arrow::MakeArrayFromScalar(arrow::Int32Scalar(1), values->length()));
    return MakeSingleListPartials(Pair(values, ones));
  }

  int64_t memory_bytes() const override {
    return table_.memory_bytes() + static_cast<int64_t>(entries_.capacity() * sizeof(Entry) +
                                                        latest_entries_.capacity() * sizeof(Slot));
  }

 protected:
  /// A listing has the values and counts of some slots. Those of slot i end at `offsets[i + 1]`.
  struct Listing {
    std::vector<int32_t> offsets = {0};
    ArrayPtr values;
    ArrayPtr counts;
  };

  Result<Listing> List(Slots slots, bool with_nulls) const {
    Listing listing;
    std::vector<Slot> listed;
    for (const Slot slot : slots) {
      for (Slot entry = latest_entries_[slot]; entry != kNoSlot; entry = entries_[entry].earlier) {
        if (with_nulls || !entries_[entry].is_null) listed.push_back(entry);
      }
      std::reverse(listed.begin() + listing.offsets.back(), listed.end());
      listing.offsets.push_back(static_cast<int32_t>(listed.size()));
    }
    std::vector<uint32_t> counts;
    for (const Slot entry : listed) counts.push_back(entries_[entry].count);
    listing.counts = std::make_shared<arrow::Int32Array>(
        std::ssize(listed), arrow::Buffer::FromVector(std::move(counts)));
    if (listed.empty()) {
      ARROW_ASSIGN_OR_RAISE(listing.values, arrow::MakeEmptyArray(argument_));
      return listing;
    }
    ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector keys, table_.Keys(listed));
    listing.values = keys.back();
    return listing;
  }

  /// Reports the rows whose values are new to their slots.
  virtual Status OnNewValues(Slots /*slots*/, const arrow::Array& /*values*/,
                             std::span<const int32_t> /*rows*/) {
    return Status::OK();
  }

 private:
  struct Entry {
    /// The entry that the same slot got before this one.
    Slot earlier = kNoSlot;
    uint32_t count = 0;
    bool is_null = false;
  };

  static ArrayPtr Pair(const ArrayPtr& values, const ArrayPtr& counts) {
    const auto type = arrow::struct_({{"value", values->type()}, {"count", counts->type()}});
    return std::make_shared<arrow::StructArray>(type, values->length(),
                                                arrow::ArrayVector{values, counts});
  }

  /// Counts each value as often as `counts` says, or once if that is null.
  Status Count(Slots slots, const ArrayPtr& values, const int32_t* counts) {
    const int64_t rows = values->length();
    const auto owners =
        std::make_shared<arrow::Int32Array>(rows, arrow::Buffer::Wrap(slots.data(), slots.size()));
    ARROW_ASSIGN_OR_RAISE(const std::vector<Slot> entries, table_.Add({owners, values}, rows));
    const auto first_new = static_cast<Slot>(entries_.size());
    entries_.resize(table_.size());
    std::vector<int32_t> new_rows;
    for (int32_t row = 0; row < rows; ++row) {
      Entry& entry = entries_[entries[row]];
      if (entries[row] >= first_new && entry.count == 0) {
        entry.earlier = std::exchange(latest_entries_[slots[row]], entries[row]);
        entry.is_null = values->IsNull(row);
        new_rows.push_back(row);
      }
      entry.count += counts != nullptr ? counts[row] : 1;
    }
    return OnNewValues(slots, *values, new_rows);
  }

  ArrowTypePtr argument_;
  KeyTable table_;
  std::vector<Entry> entries_;
  std::vector<Slot> latest_entries_;
};

class MultisetAccumulator : public CountingAccumulator {
 public:
  MultisetAccumulator(const Type& type, const ArrowTypePtr& argument)
      : CountingAccumulator(argument), type_(ToArrow(type)) {}

  Result<ArrayPtr> Results(Slots slots) const override {
    ARROW_ASSIGN_OR_RAISE(Listing listing, List(slots, /*with_nulls=*/false));
    return std::make_shared<arrow::MapArray>(type_, std::ssize(slots),
                                             arrow::Buffer::FromVector(std::move(listing.offsets)),
                                             listing.values, listing.counts);
  }

 private:
  ArrowTypePtr type_;
};

class DistinctAccumulator : public CountingAccumulator {
 public:
  DistinctAccumulator(AccumulatorPtr inner, const ArrowTypePtr& argument)
      : CountingAccumulator(argument), inner_(std::move(inner)) {}

  void Resize(int64_t slots) override {
    CountingAccumulator::Resize(slots);
    inner_->Resize(slots);
  }

  Result<ArrayPtr> Results(Slots slots) const override { return inner_->Results(slots); }

  int64_t memory_bytes() const override {
    return CountingAccumulator::memory_bytes() + inner_->memory_bytes();
  }

 private:
  Status OnNewValues(Slots slots, const arrow::Array& values,
                     std::span<const int32_t> rows) override {
    if (rows.empty()) return Status::OK();
    std::vector<Slot> owners;
    for (const int32_t row : rows) owners.push_back(slots[row]);
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr taken, TakeValues(values, rows));
    return inner_->Add(owners, taken);
  }

  AccumulatorPtr inner_;
};

}  // namespace

AccumulatorPtr MakeMultisetAccumulator(const Type& type, const ArrowTypePtr& argument) {
  return std::make_unique<MultisetAccumulator>(type, argument);
}

AccumulatorPtr MakeDistinctAccumulator(AccumulatorPtr inner, const ArrowTypePtr& argument) {
  return std::make_unique<DistinctAccumulator>(std::move(inner), argument);
}

}  // namespace inlet
