#include "operators/aggregate/reducer.h"

#include <cstring>

#include "functions/aggregates/decimal_sum.h"
#include "operators/keyed/row_buffer.h"
#include "types/key_values.h"

namespace inlet {
namespace {

/// One map counts how often each value is there. The others list the values in the order of their
/// arrival, and find a value in that list.
constexpr char kCounts = 'c';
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
class ArrivalReducer : public PickReducer {
 public:
  ArrivalReducer(const AggregateCall& call, bool retracts)
      : PickReducer(call), retracts_(retracts) {}

  void Add(Cell& cell, const CallMaps& maps, std::string_view value) const override {
    const std::string place = OrderedBytes(maps.NextSequence());
    maps->Put(maps[kArrivals], place, value);
    if (retracts_) maps->Put(maps[kPlaces], std::string(value) + place, {});
    if (reduction() != Reduction::kList) Offer(cell, value);
  }

  void Retract(Cell& cell, const CallMaps& maps, std::string_view value) const override {
    const MapTable::Cursor found = maps->Seek(maps[kPlaces], value);
    if (found.valid() && found.key().starts_with(value)) {
      maps->Erase(maps[kArrivals], found.key().substr(value.size()));
      maps->Erase(maps[kPlaces], found.key());
    }
    if (value != cell.value) return;
    if (reduction() == Reduction::kLast) {
      cell.value = maps->Last(maps[kArrivals]).value_or(MapEntry()).value;
    } else {
      const MapTable::Cursor first = maps->Seek(maps[kArrivals]);
      cell.value = first.valid() ? first.value() : "";
    }
  }

  void Merge(Cell& cell, const CallMaps& maps, const Cell&, const CallMaps& other) const override {
    for (auto at = other->Seek(other[kArrivals]); at.valid(); at.Next())
      Add(cell, maps, at.value());
  }

  void AppendResult(const Cell& cell, const CallMaps& maps, std::string* out) const override {
    if (reduction() != Reduction::kList) return PickReducer::AppendResult(cell, maps, out);
    MapTable::Cursor at = maps->Seek(maps[kArrivals]);
    if (!at.valid()) return PickReducer::AppendResult(cell, maps, out);
    for (out->push_back(kKeyValue); at.valid(); at.Next()) out->append(at.value());
    out->push_back(kKeyEnd);
  }

  std::vector<std::string> ListValues(const Cell&, const CallMaps& maps) const override {
    std::vector<std::string> values;
    for (auto at = maps->Seek(maps[kArrivals]); at.valid(); at.Next())
      values.emplace_back(at.value());
    return values;
  }

  std::string map_names() const override { return {kArrivals, kPlaces}; }

 private:
  bool retracts_;
};

/// A cell list reducer keeps a list in its cell, each value after its length.
class CellListReducer : public PickReducer {
 public:
  using PickReducer::PickReducer;

  void Add(Cell& cell, const CallMaps&, std::string_view value) const override {
    AppendSized(value, &cell.value);
  }

  void Retract(Cell& cell, const CallMaps&, std::string_view value) const override {
    for (std::string_view rest = cell.value; !rest.empty();) {
      const size_t start = cell.value.size() - rest.size();
      if (TakeSized(&rest) != value) continue;
      cell.value.erase(start, cell.value.size() - rest.size() - start);
      return;
    }
  }

  void Merge(Cell& cell, const CallMaps&, const Cell& other, const CallMaps&) const override {
    cell.value += other.value;
  }

  void AppendResult(const Cell& cell, const CallMaps& maps, std::string* out) const override {
    if (cell.value.empty()) return PickReducer::AppendResult(cell, maps, out);
    out->push_back(kKeyValue);
    for (std::string_view rest = cell.value; !rest.empty();) out->append(TakeSized(&rest));
    out->push_back(kKeyEnd);
  }

  std::vector<std::string> ListValues(const Cell& cell, const CallMaps&) const override {
    std::vector<std::string> values;
    for (std::string_view rest = cell.value; !rest.empty();) values.emplace_back(TakeSized(&rest));
    return values;
  }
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

std::unique_ptr<Reducer> MakeSumReducer(const Type& type) {
  if (type.id == TypeId::kDecimal) return std::make_unique<SumReducer<DecimalSum>>(type);
  if (type.id == TypeId::kFloat) return std::make_unique<SumReducer<float>>(type);
  if (type.id == TypeId::kDouble) return std::make_unique<SumReducer<double>>(type);
  return std::make_unique<SumReducer<uint64_t>>(type);
}

}  // namespace

std::unique_ptr<Reducer> MakeReducer(const AggregateCall& call, ReducerInput input,
                                     ListPlace lists) {
  if (call.reduction == Reduction::kList && lists == ListPlace::kCell)
    return std::make_unique<CellListReducer>(call);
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

}  // namespace inlet
