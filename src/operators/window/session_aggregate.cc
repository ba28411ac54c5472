// Each row opens a session as long as the gap, and merges it with those that it touches. A stored
// session has its start, the number of its scope, and its group.
#include "operators/window/window_operator.h"

namespace inlet {
namespace {

struct SessionSpec {
  WindowAggregateSpec window;
  int64_t gap = 0;
};

class SessionAggregate : public WindowOperator {
 public:
  SessionAggregate(const SessionSpec& spec, const OperatorContext& context)
      : WindowOperator(spec.window, context, /*gives_bounds=*/true),
        gap_(spec.gap),
        session_count_(state().OpenCounter("sessions")) {}

 private:
  struct Session {
    int64_t start = 0;
    int64_t number = 0;
    std::string_view group;
  };

  static Session Parse(std::string_view bytes) {
    return {TakeZigzag(&bytes).value_or(0), TakeZigzag(&bytes).value_or(0), bytes};
  }

  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const int64_t moment = WallClockOf(row);
    int64_t start = moment;
    int64_t end = moment + gap_;
    std::optional<int64_t> number;
    for (auto at = SeekPartials(key, moment); at.valid(); at.Next()) {
      const Session session = Parse(at.value());
      if (session.start > moment + gap_) break;
      start = std::min(start, session.start);
      end = std::max(end, EndOf(at));
      aggregator().Load(session.group, number ? other_ : group_);
      if (number) {
        const StateKey merged = ScopeOf(key, session.number, other_scope_);
        aggregator().Merge(ScopeOf(key, *number, scope_), group_, merged, other_);
        aggregator().Clear(merged);
      }
      number = number.value_or(session.number);
      if (EndOf(at) != end) partials().Erase(key, at.key());
    }
    if (!number) {
      if (HasFired(end)) return DropLateRow(row);
      number = ++session_count_;
      aggregator().Load("", group_);
      Schedule(key, end);
    }
    Accumulate(ScopeOf(key, *number, scope_), group_, row);
    saved_.clear();
    AppendZigzag(start, &saved_);
    AppendZigzag(*number, &saved_);
    RowAggregator::Save(group_, &saved_);
    partials().Put(key, OrderedBytes(end), saved_);
  }

  // The session that the timer was set for may have grown since.
  std::optional<int64_t> Fire(StateKey key, int64_t end) override {
    MapTable::Cursor at = SeekPartials(key);
    for (; at.valid() && EndOf(at) <= end; at.Next()) {
      const Session session = Parse(at.value());
      const StateKey scope = ScopeOf(key, session.number, scope_);
      aggregator().Load(session.group, group_);
      EmitWindow(key, scope, group_, session.start, EndOf(at));
      aggregator().Clear(scope);
      partials().Erase(key, at.key());
    }
    return at.valid() ? std::optional(EndOf(at)) : std::nullopt;
  }

  const int64_t gap_;
  int64_t& session_count_;
  Group group_;
  Group other_;
  std::string scope_;
  std::string other_scope_;
  std::string saved_;
};

}  // namespace

OperatorFactory MakeSessionAggregate(WindowAggregateSpec spec, int64_t gap_millis) {
  return FactoryOf<SessionAggregate>(SessionSpec{std::move(spec), gap_millis});
}

}  // namespace inlet
