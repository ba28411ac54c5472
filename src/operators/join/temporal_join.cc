// A left row waits in its timer for the watermark. The right rows are versions by time, where a
// delete is a version without copies. As in Flink, replaced versions are removed lazily, and a late
// row is joined to what is left when the watermark next moves.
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
        cleanups_(state().OpenRecords('c')) {}

 private:
  /// At most this many of a key's versions in a row set no timer for removing the earlier ones.
  static constexpr size_t kMostStale = 7;

  struct Version {
    std::string entry;
    std::string value;
  };

  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const RowKind kind = rows().kind(row);
    const int64_t moment = rows().millis(times_[rows().index()], row);
    if (rows().index() == kLeft) {
      const bool is_late = moment <= time() && time() != kFinalWatermark;
      saved_.assign(1, static_cast<char>(kind));
      AppendZigzag(moment, &saved_);
      return SetTimer(is_late ? time() + 1 : moment, key, saved_.append(rows().encoded(row)));
    }
    if (kind == RowKind::kUpdateBefore || HasNullKey(row)) return;
    const StoredRow version{.copies = Adds(kind) ? 1 : 0, .row = rows().encoded(row)};
    stored(kRight).Put(key, OrderedBytes(moment), version.Save(saved_));
    const size_t without_timer = cleanups_.Get(key).value_or(std::string(kMostStale, ' ')).size();
    const bool sets_timer = without_timer == kMostStale || !Adds(kind);
    cleanups_.Put(key, std::string(sets_timer ? 0 : without_timer + 1, ' '));
    if (sets_timer) SetTimer(moment, key);
  }

  /// Returns the version that held at this time, and with `forgets` removes the earlier ones.
  std::optional<Version> FindVersion(StateKey key, int64_t moment, bool forgets) {
    const std::string last_entry = OrderedBytes(moment);
    std::optional<Version> version;
    for (auto at = stored(kRight).Seek(key); at.valid() && at.key() <= last_entry; at.Next()) {
      if (version && forgets) stored(kRight).Erase(key, version->entry);
      version = {std::string(at.key()), std::string(at.value())};
    }
    return version;
  }

  void OnTime(int64_t due, StateKey key, std::string_view left) override {
    if (left.empty()) {
      cleanups_.Erase(key);
      const std::optional<Version> version = FindVersion(key, due, /*forgets=*/true);
      if (version && StoredRow::Parse(version->value).copies == 0)
        stored(kRight).Erase(key, version->entry);
      return;
    }
    const auto kind = static_cast<RowKind>(left.front());
    left.remove_prefix(1);
    const int64_t moment = TakeZigzag(&left).value_or(0);
    const std::optional<Version> version = FindVersion(key, moment, /*forgets=*/moment == due);
    if (!version && moment < due && !IsOuter(kLeft)) return DropLate(kLeft, left);
    BeginProbe(kLeft, kind, key, left);
    if (version) {
      Offer(version->entry, StoredRow::Parse(version->value));
      // As in Flink, a key's versions live for as long as either input uses the key.
      if (stored(kRight).expires()) stored(kRight).Put(key, version->entry, version->value);
    }
    EndProbe();
  }

  void OnMatch(const Probe& probe, std::string_view /*entry*/, StoredRow other) override {
    EmitPair(probe.kind, kLeft, probe.row, other.row);
  }

  void OnProbed(const Probe& probe) override {
    if (probe.matches == 0 && IsOuter(kLeft)) EmitPadded(probe.kind, kLeft, probe.row);
  }

  const std::array<int, 2> times_;
  /// A key is here while such a timer is set, with a byte for each version since.
  RecordTable& cleanups_;
  std::string saved_;
};

}  // namespace

OperatorFactory MakeTemporalJoin(StreamJoinSpec spec, std::array<int, 2> times) {
  return FactoryOf<TemporalJoin>(TemporalJoinSpec{std::move(spec), times});
}

}  // namespace inlet
