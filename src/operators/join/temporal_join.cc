// A left row waits in its timer for the watermark. The right rows are versions by time, where a
// delete is a version without copies. A version's timer removes those that it has replaced.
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
      : ProbingJoin(spec.join, context, TimeDomain::kEventTime), times_(spec.times) {}

 private:
  struct Version {
    std::string entry;
    std::string value;
  };

  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const RowKind kind = rows().kind(row);
    const int64_t moment = rows().millis(times_[rows().index()], row);
    if (rows().index() == kLeft) {
      return SetTimer(moment, key,
                      saved_.assign(1, static_cast<char>(kind)).append(rows().encoded(row)));
    }
    if (kind == RowKind::kUpdateBefore || HasNullKey(row)) return;
    const StoredRow version{.copies = Adds(kind) ? 1 : 0, .row = rows().encoded(row)};
    stored(kRight).Put(key, OrderedBytes(moment), version.Save(saved_));
    SetTimer(moment, key);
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

  void OnTime(int64_t moment, StateKey key, std::string_view left) override {
    const std::optional<Version> version = FindVersion(key, moment, /*forgets=*/left.empty());
    if (left.empty()) {
      if (version && StoredRow::Parse(version->value).copies == 0)
        stored(kRight).Erase(key, version->entry);
      return;
    }
    BeginProbe(kLeft, static_cast<RowKind>(left.front()), key, left.substr(1));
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
  std::string saved_;
};

}  // namespace

OperatorFactory MakeTemporalJoin(StreamJoinSpec spec, std::array<int, 2> times) {
  return FactoryOf<TemporalJoin>(TemporalJoinSpec{std::move(spec), times});
}

}  // namespace inlet
