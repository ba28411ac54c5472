// The kinds of the result's changes are those of Flink's StreamingJoinOperator.
#include "operators/join/probing_join.h"

namespace inlet {
namespace {

class RegularJoin : public ProbingJoin {
 public:
  RegularJoin(const StreamJoinSpec& spec, const OperatorContext& context)
      : ProbingJoin(spec, context) {}

 private:
  /// Returns whether the result depends on which of a side's rows have a match.
  bool CountsMatches(int side) const { return IsOuter(side) || (is_mark() && side == kLeftInput); }

  /// Returns whether any match is as good as several, since none is ever taken back.
  bool IsMatchedForGood(int side) const {
    return !input(1 - side).is_changelog && spec().kind != JoinKind::kSingle;
  }

  void Apply(int64_t row) override {
    const std::string_view identity =
        input(rows().index()).is_changelog ? rows().identity(row) : "";
    if (identity.empty() || !Adds(rows().kind(row)) ||
        !stored(rows().index()).Get(rows().key(row), identity)) {
      return ProbeWith(row, rows().kind(row));
    }
    // The row replaces one that was never taken back, as after a repeated change.
    replacing_row_ = row;
    ProbeWith(row, RowKind::kUpdateBefore);
  }

  bool Continue() override {
    if (ProbingJoin::Continue()) return true;
    if (!replacing_row_) return false;
    ProbeWith(*std::exchange(replacing_row_, {}), RowKind::kUpdateAfter);
    return true;
  }

  void ProbeWith(int64_t row, RowKind kind) {
    const int side = rows().index();
    Probe& probe = BeginProbe(side, kind, rows().key(row), rows().encoded(row));
    if (HasNullKey(row)) return EndProbe();
    if (!input(side).is_changelog && !(is_mark() && side == kRightInput)) {
      probe.entry = NextEntry();
      Store(side, probe.owner(), probe.entry, StoredRow{.row = probe.row});
    } else if (CountCopy(probe, rows().identity(row)) > 1 && !input(side).is_changelog) {
      return EndProbe();
    }
    Scan();
  }

  /// Adds or removes a copy of the row, and returns how many are left. A retraction goes on with
  /// the row as it was stored, since columns such as a change's own time may differ.
  int64_t CountCopy(Probe& probe, std::string_view identity) {
    probe.entry = identity.empty() ? probe.row : identity;
    StoredRow known =
        StoredRow::Parse(stored(probe.side).Get(probe.owner(), probe.entry).value_or(""));
    if (!Adds(probe.kind) && !known.row.empty()) probe.row = known.row;
    known.copies += Adds(probe.kind) ? 1 : -1;
    known.row = identity.empty() ? std::string_view() : probe.row;
    if (known.copies > 0) {
      Store(probe.side, probe.owner(), probe.entry, known);
    } else {
      stored(probe.side).Erase(probe.owner(), probe.entry);
    }
    return known.copies;
  }

  bool NeedsMoreMatches(const Probe& probe) const override {
    return !is_mark() || probe.side == kRightInput || probe.matches == 0 ||
           !IsMatchedForGood(kLeftInput);
  }

  /// Counts the probe as a match of the other row, and returns whether it is the first or the last.
  bool CountMatch(const Probe& probe, std::string_view entry, const StoredRow& other) {
    const int side = 1 - probe.side;
    if (!CountsMatches(side) || (other.matches > 0 && IsMatchedForGood(side))) return false;
    const int64_t before =
        StoredRow::Parse(stored(side).Get(probe.owner(), entry).value_or("")).matches;
    const int64_t after = std::max<int64_t>(before + (Adds(probe.kind) ? 1 : -1), 0);
    CheckSingle(after);
    SetMatches(side, probe.owner(), entry, after);
    return (before == 0) != (after == 0);
  }

  void CheckSingle(int64_t matches) {
    if (matches < 2 || spec().kind != JoinKind::kSingle) return;
    Check(ErrorAt(spec().span, "this subquery is used as a value, but gives more than one row"));
  }

  void OnMatch(const Probe& probe, std::string_view entry, StoredRow other) override {
    const bool flips = CountMatch(probe, entry, other);
    const bool adds = Adds(probe.kind);
    const int side = probe.side;
    for (int64_t copy = 0; copy < other.copies && (flips || !is_mark()); ++copy) {
      if (spec().kept_mark == true) {
        EmitMark(probe.kind, other.row, true);
      } else if (is_mark()) {
        const bool updates = !spec().kept_mark;
        EmitMark(updates ? RowKind::kUpdateBefore : RowKind::kDelete, other.row, !adds);
        EmitMark(updates ? RowKind::kUpdateAfter : RowKind::kInsert, other.row, adds);
      } else if (adds) {
        if (flips) EmitPadded(RowKind::kDelete, 1 - side, other.row);
        EmitPair(spec().kind == JoinKind::kInner ? probe.kind : RowKind::kInsert, side, probe.row,
                 other.row);
      } else {
        EmitPair(IsOuter(side) ? RowKind::kDelete : probe.kind, side, probe.row, other.row);
        if (flips) EmitPadded(RowKind::kInsert, 1 - side, other.row);
      }
    }
  }

  void OnProbed(const Probe& probe) override {
    if (!CountsMatches(probe.side)) return;
    const bool adds = Adds(probe.kind);
    if (adds) {
      CheckSingle(probe.matches);
      SetMatches(probe.side, probe.owner(), probe.entry, probe.matches);
    }
    if (is_mark()) {
      EmitMark(probe.kind, probe.row, probe.matches > 0);
    } else if (probe.matches == 0) {
      EmitPadded(adds ? RowKind::kInsert : RowKind::kDelete, probe.side, probe.row);
    }
  }

  std::optional<int64_t> replacing_row_;
};

}  // namespace

OperatorFactory MakeRegularJoin(StreamJoinSpec spec) {
  return FactoryOf<RegularJoin>(std::move(spec));
}

}  // namespace inlet
