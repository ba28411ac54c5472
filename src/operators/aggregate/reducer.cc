#include "operators/aggregate/reducer.h"

#include <cstring>

#include "functions/aggregates/decimal_sum.h"
#include "operators/keyed/row_buffer.h"
#include "types/key_values.h"

namespace inlet {
namespace {

/// One map counts how often each value is there, and one does so for DISTINCT. The others list the
/// values in the order of their arrival, and find a value in that list.
constexpr char kCounts = 'c';
constexpr char kDistinct = 'd';
constexpr char kArrivals = 'a';
constexpr char kPlaces = 'p';

int64_t ReadCount(std::string_view bytes) {
  return static_cast<int64_t>(TakeVarint(&bytes).value_or(1));
}

/// Changes how often a value is in a map of counts, and returns how often it was.
int64_t ChangeCount(const CallMaps& maps, char name, std::string_view value, int64_t by) {
  const std::optional<std::string_view> stored = maps->Get(maps[name], value);
  const int64_t before = stored ? ReadCount(*stored) : 0;
  if (before + by <= 0) {
    maps->Erase(maps[name], value);
    return before;
  }
  std::string count;
  AppendVarint(before + by, &count);
  maps->Put(maps[name], value, count);
  return before;
}

void MergeCounts(const CallMaps& maps, const CallMaps& other) {
  for (auto at = other->Seek(other[kCounts]); at.valid(); at.Next()) {
    ChangeCount(maps, kCounts, at.key(), ReadCount(at.value()));
  }
}

class CountReducer : public Reducer {
 public:
  explicit CountReducer(bool takes_counts) : takes_counts_(takes_counts) {}

  void Add(Cell& cell, const CallMaps&, std::string_view value) const override {
    cell.count += takes_counts_ ? ReadKeyValue<int64_t>(value) : 1;
  }
  void Retract(Cell& cell, const CallMaps&, std::string_view) const override { --cell.count; }
  void Merge(Cell& cell, const CallMaps&, const Cell& other, const CallMaps&) const override {
    cell.count += other.count;
  }
  void AppendResult(const Cell& cell, const CallMaps&, std::string* out) const override {
    AppendKeyValue(cell.count, out);
  }

 private:
  bool takes_counts_;
};

/// A sum reducer keeps a `Sum` in its cell, which is NULL while the count of values is 0. That of
/// integers is unsigned, so that it wraps.
template <typename Sum>
class SumReducer : public Reducer {
 public:
  explicit SumReducer(const Type& type)
      : null_(EncodeNulls({{"", type}})), precision_(type.precision) {}

  void Add(Cell& cell, const CallMaps&, std::string_view value) const override {
    Store(cell, Load(cell) += Decode(value), 1);
  }
  void Retract(Cell& cell, const CallMaps&, std::string_view value) const override {
    Store(cell, Load(cell) -= Decode(value), -1);
  }
  void Merge(Cell& cell, const CallMaps&, const Cell& other, const CallMaps&) const override {
    Store(cell, Load(cell) += Load(other), other.count);
  }

  void AppendResult(const Cell& cell, const CallMaps&, std::string* out) const override {
    if (cell.count == 0) {
      out->append(null_);
    } else if constexpr (std::is_same_v<Sum, uint64_t>) {
      AppendKeyValue(static_cast<int64_t>(Load(cell).sum), out);
    } else if constexpr (std::is_floating_point_v<Sum>) {
      AppendKeyValue(Load(cell).sum, out);
    } else if (const std::optional<Int128> narrow = Load(cell).sum.Narrow(precision_)) {
      AppendKeyValue(std::bit_cast<std::array<uint64_t, 2>>(*narrow), out);
    } else {
      out->append(null_);
    }
  }

 private:
  struct Total {
    Sum sum = {};

    Total operator+=(const Total& other) { return {sum += other.sum}; }
    Total operator-=(const Total& other) { return {sum -= other.sum}; }
  };

  static Total Decode(std::string_view value) {
    if constexpr (std::is_same_v<Sum, uint64_t>) {
      return {static_cast<Sum>(ReadKeyValue<int64_t>(value))};
    } else if constexpr (std::is_floating_point_v<Sum>) {
      return {ReadKeyValue<Sum>(value)};
    } else if (value.size() > sizeof(Sum)) {
      return {std::bit_cast<Sum>(ReadKeyValue<std::array<uint64_t, 4>>(value))};
    } else {
      return {Sum(std::bit_cast<Int128>(ReadKeyValue<std::array<uint64_t, 2>>(value)))};
    }
  }

  static Total Load(const Cell& cell) {
    Total total;
    if (cell.count != 0) std::memcpy(&total, cell.value.data(), sizeof total);
    return total;
  }

  static void Store(Cell& cell, Total total, int64_t more_values) {
    cell.count += more_values;
    cell.value.resize(sizeof total);
    std::memcpy(cell.value.data(), &total, sizeof total);
  }

  std::string null_;
  int precision_;
};

/// A pick reducer keeps the lowest, highest, first or last of values that are never taken back.
class PickReducer : public Reducer {
 public:
  explicit PickReducer(const AggregateCall& call)
      : reduction_(call.reduction), null_(EncodeNulls({{"", call.type}})) {}

  void Add(Cell& cell, const CallMaps&, std::string_view value) const override {
    Offer(cell, value);
  }
  void Retract(Cell&, const CallMaps&, std::string_view) const override {}
  void Merge(Cell& cell, const CallMaps&, const Cell& other, const CallMaps&) const override {
    if (!other.value.empty()) Offer(cell, other.value);
  }
  void AppendResult(const Cell& cell, const CallMaps&, std::string* out) const override {
    out->append(cell.value.empty() ? null_ : cell.value);
  }

 protected:
  Reduction reduction() const { return reduction_; }

  void Offer(Cell& cell, std::string_view value) const {
    const bool takes = cell.value.empty() || reduction_ == Reduction::kLast ||
                       (reduction_ == Reduction::kMin && value < cell.value) ||
                       (reduction_ == Reduction::kMax && value > cell.value);
    if (takes) cell.value.assign(value);
  }

 private:
  Reduction reduction_;
  std::string null_;
};

/// An extreme reducer counts every value, to find the next MIN or MAX when that is taken back.
class ExtremeReducer : public PickReducer {
 public:
  using PickReducer::PickReducer;

  void Add(Cell& cell, const CallMaps& maps, std::string_view value) const override {
    ChangeCount(maps, kCounts, value, 1);
    Offer(cell, value);
  }

  void Retract(Cell& cell, const CallMaps& maps, std::string_view value) const override {
    if (ChangeCount(maps, kCounts, value, -1) > 1 || value != cell.value) return;
    if (reduction() == Reduction::kMax) {
      cell.value = maps->Last(maps[kCounts]).value_or(MapEntry()).key;
    } else {
      const MapTable::Cursor first = maps->Seek(maps[kCounts]);
      cell.value = first.valid() ? first.key() : "";
    }
  }

  void Merge(Cell& cell, const CallMaps& maps, const Cell& other,
             const CallMaps& other_maps) const override {
    MergeCounts(maps, other_maps);
    PickReducer::Merge(cell, maps, other, other_maps);
  }

  std::string map_names() const override { return {kCounts}; }
};

/// An arrival reducer lists the values in their order: for a list, and for a FIRST or LAST that may
/// be taken back. As in Flink, a retraction removes the earliest of equal values.
class ArrivalReducer : public Reducer {
 public:
  ArrivalReducer(const AggregateCall& call, bool retracts)
      : reduction_(call.reduction), retracts_(retracts), null_(EncodeNulls({{"", call.type}})) {}

  void Add(Cell&, const CallMaps& maps, std::string_view value) const override {
    const std::string place = OrderedBytes(maps.NextSequence());
    maps->Put(maps[kArrivals], place, value);
    if (retracts_) maps->Insert(maps[kPlaces], std::string(value) + place);
  }

  void Retract(Cell&, const CallMaps& maps, std::string_view value) const override {
    const MapTable::Cursor found = maps->Seek(maps[kPlaces], value);
    if (!found.valid() || !found.key().starts_with(value)) return;
    maps->Erase(maps[kArrivals], found.key().substr(value.size()));
    maps->Erase(maps[kPlaces], found.key());
  }

  void Merge(Cell& cell, const CallMaps& maps, const Cell&, const CallMaps& other) const override {
    for (auto at = other->Seek(other[kArrivals]); at.valid(); at.Next())
      Add(cell, maps, at.value());
  }

  void AppendResult(const Cell&, const CallMaps& maps, std::string* out) const override {
    if (reduction_ == Reduction::kLast) {
      const std::optional<MapEntry> last = maps->Last(maps[kArrivals]);
      out->append(last ? last->value : null_);
      return;
    }
    MapTable::Cursor at = maps->Seek(maps[kArrivals]);
    if (!at.valid() || reduction_ == Reduction::kFirst) {
      out->append(at.valid() ? at.value() : null_);
      return;
    }
    for (out->push_back(kKeyValue); at.valid(); at.Next()) out->append(at.value());
    out->push_back(kKeyEnd);
  }

  std::string map_names() const override { return {kArrivals, kPlaces}; }

 private:
  Reduction reduction_;
  bool retracts_;
  std::string null_;
};

class MultisetReducer : public Reducer {
 public:
  void Add(Cell&, const CallMaps& maps, std::string_view value) const override {
    ChangeCount(maps, kCounts, value, 1);
  }
  void Retract(Cell&, const CallMaps& maps, std::string_view value) const override {
    ChangeCount(maps, kCounts, value, -1);
  }
  void Merge(Cell&, const CallMaps& maps, const Cell&, const CallMaps& other) const override {
    MergeCounts(maps, other);
  }

  void AppendResult(const Cell&, const CallMaps& maps, std::string* out) const override {
    out->push_back(kKeyValue);
    for (auto at = maps->Seek(maps[kCounts]); at.valid(); at.Next()) {
      out->push_back(kKeyValue);
      AppendKeyValue(static_cast<int32_t>(ReadCount(at.value())), &out->append(at.key()));
    }
    out->push_back(kKeyEnd);
  }

  std::string map_names() const override { return {kCounts}; }
};

/// A distinct reducer passes a value on when it first comes, and when the last of it goes.
class DistinctReducer : public Reducer {
 public:
  DistinctReducer(std::unique_ptr<Reducer> inner, bool retracts)
      : inner_(std::move(inner)), retracts_(retracts) {}

  void Add(Cell& cell, const CallMaps& maps, std::string_view value) const override {
    AddCopies(cell, maps, value, 1);
  }
  void Retract(Cell& cell, const CallMaps& maps, std::string_view value) const override {
    if (ChangeCount(maps, kDistinct, value, -1) == 1) inner_->Retract(cell, maps, value);
  }
  void Merge(Cell& cell, const CallMaps& maps, const Cell&, const CallMaps& other) const override {
    for (auto at = other->Seek(other[kDistinct]); at.valid(); at.Next()) {
      AddCopies(cell, maps, at.key(), ReadCount(at.value()));
    }
  }
  void AppendResult(const Cell& cell, const CallMaps& maps, std::string* out) const override {
    inner_->AppendResult(cell, maps, out);
  }
  std::string map_names() const override { return inner_->map_names() + kDistinct; }

 private:
  void AddCopies(Cell& cell, const CallMaps& maps, std::string_view value, int64_t copies) const {
    const bool is_new = retracts_ ? ChangeCount(maps, kDistinct, value, copies) == 0
                                  : maps->Insert(maps[kDistinct], value);
    if (is_new) inner_->Add(cell, maps, value);
  }

  std::unique_ptr<Reducer> inner_;
  bool retracts_;
};

std::unique_ptr<Reducer> MakeSumReducer(const Type& type) {
  if (type.id == TypeId::kDecimal) return std::make_unique<SumReducer<DecimalSum>>(type);
  if (type.id == TypeId::kFloat) return std::make_unique<SumReducer<float>>(type);
  if (type.id == TypeId::kDouble) return std::make_unique<SumReducer<double>>(type);
  return std::make_unique<SumReducer<uint64_t>>(type);
}

std::unique_ptr<Reducer> MakePlainReducer(const AggregateCall& call, ReducerInput input) {
  const bool retracts = input == ReducerInput::kChanges;
  switch (call.reduction) {
    case Reduction::kCount:
      return std::make_unique<CountReducer>(input == ReducerInput::kPartials);
    case Reduction::kSum:
      return MakeSumReducer(call.type);
    case Reduction::kMultiset:
      return std::make_unique<MultisetReducer>();
    case Reduction::kMin:
    case Reduction::kMax:
      if (retracts) return std::make_unique<ExtremeReducer>(call);
      break;
    default:
      if (retracts || call.reduction == Reduction::kList) {
        return std::make_unique<ArrivalReducer>(call, retracts);
      }
  }
  return std::make_unique<PickReducer>(call);
}

}  // namespace

std::unique_ptr<Reducer> MakeReducer(const AggregateCall& call, ReducerInput input) {
  std::unique_ptr<Reducer> plain = MakePlainReducer(call, input);
  if (!call.distinct) return plain;
  return std::make_unique<DistinctReducer>(std::move(plain), input == ReducerInput::kChanges);
}

}  // namespace inlet
