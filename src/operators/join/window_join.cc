// When a window ends, its left rows probe the right ones. The right rows of an outer join then
// probe too, only to find those without a match.
#include "operators/join/probing_join.h"

namespace inlet {
namespace {

struct WindowJoinSpec {
  StreamJoinSpec join;
  WindowClock clock;
  std::array<int, 2> window_ends = {};
};

class WindowJoin : public ProbingJoin {
 public:
  WindowJoin(const WindowJoinSpec& spec, const OperatorContext& context)
      : ProbingJoin(spec.join, context, spec.clock.domain),
        window_clock_(spec.clock),
        window_ends_(spec.window_ends) {}

 private:
  struct Firing {
    std::string key;
    int group = 0;
    int side = kLeftInput;
    MapTable::Cursor at;
  };

  void Apply(int64_t row) override {
    const int side = rows().index();
    const int64_t fire_time = window_clock_.FireTime(rows().millis(window_ends_[side], row));
    if (fire_time <= time()) return DropLate(row);
    const StateKey key = rows().key(row);
    // The second timer of a key finds nothing left.
    if (!stored(side).Last(key)) SetTimer(fire_time, key);
    const StoredRow value{.copies = HasNullKey(row) ? 0 : 1, .row = rows().encoded(row)};
    Store(side, key, NextEntry(), value);
  }

  void OnTime(int64_t /*time*/, StateKey key, std::string_view /*bytes*/) override {
    firing_ = {std::string(key.bytes), key.group, kLeftInput, stored(kLeftInput).Seek(key)};
  }

  bool Continue() override {
    if (ProbingJoin::Continue()) return true;
    if (!firing_) return false;
    const StateKey key{firing_->key, firing_->group};
    if (firing_->at.valid()) {
      const StoredRow row = StoredRow::Parse(firing_->at.value());
      BeginProbe(firing_->side, RowKind::kInsert, key, row.row);
      row.copies > 0 ? Scan() : EndProbe();
      firing_->at.Next();
    } else if (firing_->side == kLeftInput && IsOuter(kRightInput)) {
      firing_->side = kRightInput;
      firing_->at = stored(kRightInput).Seek(key);
    } else {
      for (const int side : {kLeftInput, kRightInput}) stored(side).Clear(key);
      firing_.reset();
    }
    return true;
  }

  bool GivesPairs(const Probe& probe) const { return probe.side == kLeftInput && !is_mark(); }
  bool NeedsMoreMatches(const Probe& probe) const override {
    return GivesPairs(probe) || probe.matches == 0;
  }

  void OnMatch(const Probe& probe, std::string_view /*entry*/, StoredRow other) override {
    if (GivesPairs(probe)) EmitPair(RowKind::kInsert, kLeftInput, probe.row, other.row);
  }

  void OnProbed(const Probe& probe) override {
    if (is_mark()) return EmitMark(RowKind::kInsert, probe.row, probe.matches > 0);
    if (probe.matches == 0 && IsOuter(probe.side))
      EmitPadded(RowKind::kInsert, probe.side, probe.row);
  }

  const WindowClock window_clock_;
  const std::array<int, 2> window_ends_;
  std::optional<Firing> firing_;
};

}  // namespace

OperatorFactory MakeWindowJoin(StreamJoinSpec spec, WindowClock clock,
                               std::array<int, 2> window_ends) {
  return FactoryOf<WindowJoin>(WindowJoinSpec{std::move(spec), std::move(clock), window_ends});
}

}  // namespace inlet
