// Both inputs are stored by time. The right rows are versions, where a delete is a version without
// copies. As in Flink, a key has one timer, which joins all its left rows up to the watermark and
// removes the versions that are replaced by then. A late row is joined to what is left of them.
#include <arrow/api.h>

#include "operators/join/probing_join.h"

namespace inlet {
namespace {

struct TemporalJoinSpec {
  StreamJoinSpec join;
  std::array<int, 2> times = {};
};

class TemporalJoin : public ProbingJoin {
 public:
  TemporalJoin(const TemporalJoinSpec& spec, const OperatorContext& context)
      : ProbingJoin(spec.join, context, TimeDomain::kEventTime),
        times_(spec.times),
        scheduled_(state().OpenRecords('s')) {}

 private:
  /// A firing walks along one key's left rows and versions together.
  struct Firing {
    std::string key;
    int group = 0;
    MapTable::Cursor left;
    MapTable::Cursor next_version;
    /// These are the entry and the value of the version that holds, if any does.
    std::string entry = {};
    std::string version = {};

    StateKey owner() const { return {key, group}; }
  };

  static int64_t TimeOf(const MapTable::Cursor& at) {
    return LoadOrdered<int64_t>(at.key().data());
  }

  // A tombstone may have no time. It then takes that of the row that it deletes, as in Debezium.
  std::optional<int64_t> FindTime(int64_t row) {
    const int column = times_[rows().index()];
    if (rows().batch().column_data(column)->IsValid(row)) return rows().millis(column, row);
    if (Adds(rows().kind(row))) {
      Check(dropped().DropBad(rows().batch(), row,
                              Error("a version has no event time, which a temporal join needs")));
      return std::nullopt;
    }
    const std::optional<MapEntry> last = stored(kRightInput).Last(rows().key(row));
    return last ? std::optional(LoadOrdered<int64_t>(last->key.data())) : std::nullopt;
  }

  // A left row is stored after its kind, and whether it is late.
  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const RowKind kind = rows().kind(row);
    if (rows().index() == kRightInput && (kind == RowKind::kUpdateBefore || HasNullKey(row)))
      return;
    const std::optional<int64_t> found = FindTime(row);
    if (!found) return;
    const int64_t moment = *found;
    if (rows().index() == kLeftInput) {
      saved_ = {static_cast<char>(kind), static_cast<char>(moment <= time())};
      stored(kLeftInput)
          .Put(key, OrderedBytes(moment) + NextEntry(), saved_.append(rows().encoded(row)));
    } else {
      const StoredRow version{.copies = Adds(kind) ? 1 : 0, .row = rows().encoded(row)};
      Store(kRightInput, key, OrderedBytes(moment), version);
    }
    Schedule(key, moment > time() || time() == kFinalWatermark ? moment : time() + 1);
  }

  void Schedule(StateKey key, int64_t due) {
    const std::string bytes = OrderedBytes(due);
    const std::optional<std::string_view> earlier = scheduled_.Get(key);
    if (earlier && *earlier <= bytes) return;
    scheduled_.Put(key, bytes);
    SetTimer(due, key);
  }

  void OnTime(int64_t due, StateKey key, std::string_view /*bytes*/) override {
    if (scheduled_.Get(key) != OrderedBytes(due)) return;
    scheduled_.Erase(key);
    firing_ = {std::string(key.bytes), key.group, stored(kLeftInput).Seek(key),
               stored(kRightInput).Seek(key)};
  }

  bool Continue() override {
    if (!firing_) return false;
    Firing& firing = *firing_;
    const bool has_row = firing.left.valid() && TimeOf(firing.left) <= time();
    MapTable::Cursor& next = firing.next_version;
    if (next.valid() && TimeOf(next) <= (has_row ? TimeOf(firing.left) : time())) {
      if (!firing.entry.empty()) stored(kRightInput).Erase(firing.owner(), firing.entry);
      firing.entry = next.key();
      firing.version = next.value();
      next.Next();
    } else if (has_row) {
      JoinLeftRow(firing);
      stored(kLeftInput).Erase(firing.owner(), firing.left.key());
      firing.left.Next();
    } else {
      EndFiring(firing);
      firing_.reset();
    }
    return true;
  }

  void JoinLeftRow(const Firing& firing) {
    const std::string_view value = firing.left.value();
    if (value[1] != 0 && firing.entry.empty() && !IsOuter(kLeftInput))
      return DropLate(kLeftInput, value.substr(2));
    BeginProbe(kLeftInput, static_cast<RowKind>(value[0]), firing.owner(), value.substr(2));
    if (!firing.entry.empty()) Offer(firing.entry, StoredRow::Parse(firing.version));
    EndProbe();
  }

  void EndFiring(const Firing& firing) {
    if (firing.left.valid()) Schedule(firing.owner(), TimeOf(firing.left));
    if (firing.entry.empty()) return;
    if (StoredRow::Parse(firing.version).copies == 0) {
      stored(kRightInput).Erase(firing.owner(), firing.entry);
    } else if (stored(kRightInput).expires()) {
      // As in Flink, a key's versions live for as long as either input uses the key.
      stored(kRightInput).Put(firing.owner(), firing.entry, firing.version);
    }
  }

  void OnMatch(const Probe& probe, std::string_view /*entry*/, StoredRow other) override {
    EmitPair(probe.kind, kLeftInput, probe.row, other.row);
  }

  void OnProbed(const Probe& probe) override {
    if (probe.matches == 0 && IsOuter(kLeftInput)) EmitPadded(probe.kind, kLeftInput, probe.row);
  }

  const std::array<int, 2> times_;
  /// Each key has the time of its timer here. Its other timers are stale.
  RecordTable& scheduled_;
  std::optional<Firing> firing_;
  std::string saved_;
};

}  // namespace

OperatorFactory MakeTemporalJoin(StreamJoinSpec spec, std::array<int, 2> times) {
  // A row that waits for the watermark must not expire.
  spec.inputs[0].ttl = {};
  return FactoryOf<TemporalJoin>(TemporalJoinSpec{std::move(spec), times});
}

}  // namespace inlet
