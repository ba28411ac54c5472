// A row is stored under its time, and has a timer for when no later row can match it.
#include "operators/join/probing_join.h"

namespace inlet {
namespace {

struct IntervalJoinSpec {
  StreamJoinSpec join;
  TimeDomain domain = TimeDomain::kEventTime;
  std::array<int, 2> times = {};
  TimeBounds bounds;
};

class IntervalJoin : public ProbingJoin {
 public:
  IntervalJoin(const IntervalJoinSpec& spec, const OperatorContext& context)
      : ProbingJoin(spec.join, context, spec.domain),
        by_event_time_(spec.domain == TimeDomain::kEventTime),
        times_(spec.times),
        bounds_(spec.bounds) {}

  // A stored row may still be given, with its own time, until its timer has fired.
  int64_t watermark_delay() const override {
    return by_event_time_ ? std::max({-bounds_.lower, bounds_.upper, int64_t{0}}) + 1 : 0;
  }

 private:
  void Apply(int64_t row) override {
    const int side = rows().index();
    const int64_t moment = by_event_time_ ? rows().millis(times_[side], row) : ProcessingTime();
    const int64_t earliest = side == kLeftInput ? moment - bounds_.upper : moment + bounds_.lower;
    const int64_t latest = side == kLeftInput ? moment - bounds_.lower : moment + bounds_.upper;
    Probe& probe = BeginProbe(side, RowKind::kInsert, rows().key(row), rows().encoded(row));
    if (HasNullKey(row) || earliest > latest) return EndProbe();
    if (latest > time()) {
      probe.entry = OrderedBytes(moment) + NextEntry();
      Store(side, probe.owner(), probe.entry, StoredRow{.row = probe.row});
      SetTimer(latest + 1, probe.owner(), probe.entry + static_cast<char>(side));
    } else if (!IsOuter(side) && moment <= time() &&
               !HasStored(1 - side, probe.owner(), earliest, latest)) {
      DropLate(row);
    }
    Scan(OrderedBytes(earliest), OrderedBytes(latest + 1));
  }

  bool HasStored(int side, StateKey key, int64_t earliest, int64_t latest) {
    const MapTable::Cursor first = stored(side).Seek(key, OrderedBytes(earliest));
    return first.valid() && first.key() < OrderedBytes(latest + 1);
  }

  void OnMatch(const Probe& probe, std::string_view entry, StoredRow other) override {
    EmitPair(RowKind::kInsert, probe.side, probe.row, other.row);
    if (IsOuter(1 - probe.side) && other.matches == 0)
      SetMatches(1 - probe.side, probe.owner(), entry, 1);
  }

  void OnProbed(const Probe& probe) override {
    if (!IsOuter(probe.side)) return;
    if (probe.matches > 0) return SetMatches(probe.side, probe.owner(), probe.entry, 1);
    if (probe.entry.empty()) EmitPadded(RowKind::kInsert, probe.side, probe.row);
  }

  void OnTime(int64_t /*time*/, StateKey key, std::string_view entry) override {
    const int side = entry.back() != 0 ? kRightInput : kLeftInput;
    entry.remove_suffix(1);
    if (IsOuter(side)) {
      const StoredRow row = StoredRow::Parse(stored(side).Get(key, entry).value_or(""));
      if (row.matches == 0) EmitPadded(RowKind::kInsert, side, row.row);
    }
    stored(side).Erase(key, entry);
  }

  const bool by_event_time_;
  const std::array<int, 2> times_;
  const TimeBounds bounds_;
};

}  // namespace

OperatorFactory MakeIntervalJoin(StreamJoinSpec spec, TimeDomain domain, std::array<int, 2> times,
                                 TimeBounds bounds) {
  return FactoryOf<IntervalJoin>(IntervalJoinSpec{std::move(spec), domain, times, bounds});
}

}  // namespace inlet
