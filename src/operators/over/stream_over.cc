// The rows of a key are numbered, and each frame is a range of those numbers with a group of its
// own. The history keeps the arguments of the rows that some frame has yet to add or retract.
#include "operators/over/stream_over.h"

#include <algorithm>
#include <deque>

#include "operators/aggregate/row_aggregator.h"
#include "operators/keyed/keyed_operator.h"

namespace inlet {
namespace {

Fields OverResultColumns(const StreamOverSpec& spec) {
  std::vector<AggregateCall> calls;
  for (const TrailingCall& call : spec.calls) calls.push_back(call.aggregate);
  return spec.input.columns + RowAggregator::ResultColumns(calls);
}

class StreamOver : public KeyedOperator {
 public:
  StreamOver(StreamOverSpec spec, const OperatorContext& context)
      : KeyedOperator(context, {spec.input}, OverResultColumns(spec), {}, spec.domain),
        spec_(std::move(spec)),
        heads_(state().OpenRecords('k')),
        history_(state().OpenMaps('h')),
        expiries_(state().OpenQueue('e')) {
    MapTable& values = state().OpenMaps('v');
    // Calls side by side that have one frame share a group.
    for (auto call = spec_.calls.begin(); call != spec_.calls.end();) {
      const TrailingFrame frame = call->frame;
      std::vector<AggregateCall> calls;
      for (; call != spec_.calls.end() && call->frame == frame; ++call)
        calls.push_back(call->aggregate);
      const bool slides = frame.start != Start::kUnbounded;
      frames_.push_back({frame,
                         {calls, slides ? ReducerInput::kChanges : ReducerInput::kInserts, values,
                          state().OpenCounter("values"), ListPlace::kMap}});
      has_history_ |= slides || frame.lag > 0;
      if (frame.start != Start::kMillis) reach_.reset();
      if (reach_) reach_ = std::max(*reach_, frame.reach);
    }
  }

  std::optional<int64_t> next_timer() const override {
    const std::optional<int64_t> timer = KeyedOperator::next_timer();
    const std::optional<int64_t> expiry = expiries_.first_time();
    return timer && expiry ? std::min(timer, expiry) : timer ? timer : expiry;
  }

  Status OnTimer() override {
    expire_through_ = clock().WallMillis();
    return KeyedOperator::OnTimer();
  }

 private:
  using Start = TrailingFrame::Start;

  /// A timer adds a row to the frames, gives it, or does both. One with neither cleans up.
  enum TimerFlag : char { kAddsRow = 1, kGivesRow = 2 };

  struct Frame {
    TrailingFrame shape;
    RowAggregator aggregator;
    /// The loaded key's frame holds the rows from `first` and before `end`.
    int64_t first = 0;
    int64_t end = 0;
    Group group = {};
  };

  struct Head {
    int64_t rows = 0;
    int64_t last_time = INT64_MIN;
    /// This is the wall-clock time of the key's last row, or 0 if no expiry is set for it.
    int64_t last_use = 0;
  };

  void BeginBatch() override {
    for (Frame& frame : frames_) frame.aggregator.BeginBatch(rows().batch());
  }

  // As in Flink, frames that slide take a late row unless its key has gone past it.
  bool IsLate(StateKey key, int64_t moment) {
    if (moment > time()) return false;
    if (std::ranges::any_of(frames_, [](auto& frame) {
          return frame.shape.start == Start::kUnbounded || frame.shape.lag > 0;
        }))
      return true;
    Load(key);
    return moment <= head_.last_time;
  }

  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const bool by_arrival = spec_.domain == TimeDomain::kProcessingTime;
    const int64_t moment = by_arrival ? ProcessingTime() : rows().millis(spec_.time, row);
    if (!by_arrival && IsLate(key, moment)) return DropLate(row);
    packed_.clear();
    for (Frame& frame : frames_) {
      saved_.clear();
      RowAggregator::Pack(frame.aggregator.ArgumentsOf(row), &saved_);
      AppendSized(saved_, &packed_);
    }
    if (spec_.includes_peers) {
      SetTimer(moment, key, MakeTimer(kAddsRow, packed_, {}), "0");
      SetTimer(moment, key, MakeTimer(kGivesRow, {}, rows().encoded(row)), "1");
      return;
    }
    const std::string_view timer = MakeTimer(kAddsRow | kGivesRow, packed_, rows().encoded(row));
    by_arrival ? OnTime(moment, key, timer) : SetTimer(moment, key, timer, "0");
  }

  std::string_view MakeTimer(int flags, std::string_view arguments, std::string_view row) {
    AppendSized(arguments, &timer_.assign(1, static_cast<char>(flags)));
    return timer_.append(row);
  }

  void OnTime(int64_t moment, StateKey key, std::string_view timer) override {
    const char flags = timer.front();
    timer.remove_prefix(1);
    const std::string_view arguments = TakeSized(&timer);
    Load(key);
    if (flags == 0) return CleanUp(key, moment);
    if ((flags & kAddsRow) != 0) AddRow(key, moment, arguments);
    if ((flags & kGivesRow) == 0) return;
    saved_.clear();
    for (size_t index = 0; index < frames_.size(); ++index) {
      frames_[index].aggregator.AppendResults(ScopeOf(key, index), frames_[index].group, &saved_);
    }
    Emit(RowKind::kInsert, timer, saved_);
  }

  void AddRow(StateKey key, int64_t moment, std::string_view arguments) {
    if (head_.rows == 0 && reach_) SetTimer(moment + *reach_ + 1, key, MakeCleanUp(), "0");
    const int64_t current = head_.rows++;
    head_.last_time = std::max(head_.last_time, moment);
    const int64_t kept_from = FirstKeptRow();
    if (has_history_)
      history_.Put(key, OrderedBytes(current), OrderedBytes(moment).append(arguments));
    for (size_t index = 0; index < frames_.size(); ++index) {
      Frame& frame = frames_[index];
      for (; frame.end <= current - frame.shape.lag; ++frame.end) {
        if (frame.end != current) Recall(key, frame.end);
        const auto added = Unpack(index, frame.end == current ? arguments : recalled_arguments());
        frame.aggregator.Add(ScopeOf(key, index), frame.group, added);
      }
      for (; frame.shape.start != Start::kUnbounded && frame.first < frame.end; ++frame.first) {
        if (frame.shape.start == Start::kRows && frame.first >= current - frame.shape.reach) break;
        const int64_t first_time = Recall(key, frame.first);
        if (frame.shape.start == Start::kMillis && first_time >= moment - frame.shape.reach) break;
        frame.aggregator.Retract(ScopeOf(key, index), frame.group,
                                 Unpack(index, recalled_arguments()));
      }
    }
    for (int64_t row = kept_from; has_history_ && row < FirstKeptRow(); ++row)
      history_.Erase(key, OrderedBytes(row));
    NoteUse(key);
    Save(key);
  }

  int64_t FirstKeptRow() const {
    int64_t first = INT64_MAX;
    for (const Frame& frame : frames_) {
      first = std::min(first, frame.shape.start == Start::kUnbounded ? frame.end : frame.first);
    }
    return first;
  }

  /// Reads a row of the history, and returns its time.
  int64_t Recall(StateKey key, int64_t row) {
    recalled_ = history_.Get(key, OrderedBytes(row)).value_or(OrderedBytes(0));
    return LoadOrdered<int64_t>(recalled_.data());
  }
  std::string_view recalled_arguments() const {
    return std::string_view(recalled_).substr(sizeof(int64_t));
  }

  RowAggregator::Arguments Unpack(size_t frame, std::string_view packed) {
    for (size_t skipped = 0; skipped < frame; ++skipped) TakeSized(&packed);
    std::string_view own = TakeSized(&packed);
    return frames_[frame].aggregator.Unpack(&own);
  }

  StateKey ScopeOf(StateKey key, size_t frame) {
    AppendBigEndian(static_cast<uint16_t>(frame), &scope_.assign(key.bytes));
    return {scope_, key.group};
  }

  void Load(StateKey key) {
    std::string_view bytes = heads_.Get(key).value_or("");
    head_ = {TakeZigzag(&bytes).value_or(0), TakeZigzag(&bytes).value_or(INT64_MIN),
             TakeZigzag(&bytes).value_or(0)};
    for (Frame& frame : frames_) {
      frame.first = TakeZigzag(&bytes).value_or(0);
      frame.end = TakeZigzag(&bytes).value_or(0);
      frame.aggregator.Load(&bytes, frame.group);
    }
  }

  void Save(StateKey key) {
    saved_.clear();
    for (const int64_t number : {head_.rows, head_.last_time, head_.last_use})
      AppendZigzag(number, &saved_);
    for (const Frame& frame : frames_) {
      AppendZigzag(frame.first, &saved_);
      AppendZigzag(frame.end, &saved_);
      RowAggregator::Save(frame.group, &saved_);
    }
    heads_.Put(key, saved_);
  }

  void Forget(StateKey key) {
    heads_.Erase(key);
    history_.Clear(key);
    for (size_t index = 0; index < frames_.size(); ++index)
      frames_[index].aggregator.Clear(ScopeOf(key, index));
  }

  static std::string MakeCleanUp() { return std::string(2, 0); }

  void CleanUp(StateKey key, int64_t moment) {
    const int64_t unused_from = head_.last_time + reach_.value_or(0) + 1;
    unused_from <= moment ? Forget(key) : SetTimer(unused_from, key, MakeCleanUp(), "0");
  }

  // A frame needs all its rows to retract them, so a key expires as a whole, by a timer.
  void NoteUse(StateKey key) {
    if (input().ttl.count() == 0 || reach_) return;
    const int64_t now = clock().WallMillis();
    if (std::exchange(head_.last_use, now) == 0) {
      expiries_.Push({now + input().ttl.count(), key.group, std::string(key.bytes)});
    }
  }

  bool Continue() override {
    if (!expire_through_) return false;
    std::optional<TimeQueue::Entry> expiry = expiries_.Pop(*expire_through_);
    if (!expiry) {
      expire_through_.reset();
      return false;
    }
    const StateKey key{expiry->value, expiry->group};
    Load(key);
    expiry->time = std::exchange(head_.last_use, 0) + input().ttl.count();
    if (input().ttl.count() == 0) {
      Save(key);
    } else if (expiry->time <= *expire_through_) {
      Forget(key);
    } else {
      expiries_.Push(std::move(*expiry));
    }
    return true;
  }

  const StreamOverSpec spec_;
  RecordTable& heads_;
  MapTable& history_;
  TimeQueue& expiries_;
  std::optional<int64_t> expire_through_;
  std::deque<Frame> frames_;
  bool has_history_ = false;
  /// If every frame reaches back by time, none holds a row that is older than this.
  std::optional<int64_t> reach_ = 0;

  Head head_;
  std::string packed_;
  std::string timer_;
  std::string recalled_;
  std::string scope_;
  std::string saved_;
};

}  // namespace

OperatorFactory MakeStreamOver(StreamOverSpec spec) {
  return FactoryOf<StreamOver>(std::move(spec));
}

}  // namespace inlet
