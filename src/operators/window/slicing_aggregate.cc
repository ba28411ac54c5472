// A row is added to one slice, and a window merges its slices when it fires. A slice and a window
// are both known by their ends.
#include <numeric>

#include "operators/window/window_operator.h"
#include "types/calendar.h"

namespace inlet {
namespace {

struct SlicingSpec {
  WindowAggregateSpec window;
  /// Without a shape, each row brings its window, which is its own slice.
  std::optional<WindowShape> shape;
};

class SlicingAggregate : public WindowOperator {
 public:
  SlicingAggregate(const SlicingSpec& spec, const OperatorContext& context)
      : WindowOperator(spec.window, context, /*gives_bounds=*/spec.shape.has_value()),
        is_assigned_(!spec.shape),
        shape_(spec.shape.value_or(WindowShape{1, 1, 1, 0})),
        slice_size_(SlicesOf(shape_).size) {}

 private:
  /// This number scopes the group in which a window's slices are merged.
  static constexpr int64_t kMergedScope = INT64_MIN;

  bool cumulates() const { return shape_.step < shape_.size; }

  int64_t StartOf(int64_t end) const {
    return cumulates() ? end - 1 - FloorMod(end - 1 - shape_.offset, shape_.size)
                       : end - shape_.size;
  }

  /// Returns the first window that holds the slice and ends at `from` or later.
  std::optional<int64_t> FindWindow(int64_t slice, int64_t from) const {
    from = std::max(from, slice);
    const int64_t period = cumulates() ? shape_.step : shape_.slide;
    const int64_t end = from + FloorMod(shape_.offset + shape_.size - from, period);
    return StartOf(end) < slice ? std::optional(end) : std::nullopt;
  }

  int64_t SliceOf(int64_t row) {
    if (is_assigned_ || !is_processing_time()) return rows().millis(time_column(), row);
    const int64_t now = WallClockOf(row);
    return now - FloorMod(now - shape_.offset, slice_size_) + slice_size_;
  }

  void Apply(int64_t row) override {
    const int64_t slice = SliceOf(row);
    std::optional<int64_t> window = FindWindow(slice, slice);
    // A HOP that slides further than its size leaves gaps.
    if (!window) return;
    while (window && HasFired(*window)) window = FindWindow(slice, *window + 1);
    if (!window) return DropLateRow(row);

    const StateKey key = rows().key(row);
    const std::optional<std::string_view> stored = partials().Get(key, OrderedBytes(slice));
    aggregator().Load(stored.value_or(""), group_);
    Accumulate(ScopeOf(key, slice, scope_), group_, row);
    Save(key, slice);
    if (!stored) Schedule(key, *window);
  }

  void Save(StateKey key, int64_t slice) {
    saved_.clear();
    RowAggregator::Save(group_, &saved_);
    partials().Put(key, OrderedBytes(slice), saved_);
  }

  // CUMULATE merges into the first slice for good, so that each slice is merged only once.
  std::optional<int64_t> Fire(StateKey key, int64_t end) override {
    const int64_t start = StartOf(end);
    const bool is_one_slice = shape_.size == slice_size_;
    const int64_t target = cumulates() || is_one_slice ? start + slice_size_ : kMergedScope;
    const StateKey scope = ScopeOf(key, target, scope_);
    aggregator().Load("", group_);
    std::optional<int64_t> next;
    MapTable::Cursor at = SeekPartials(key);
    for (; at.valid() && EndOf(at) <= end; at.Next()) {
      const int64_t slice = EndOf(at);
      const std::optional<int64_t> later = FindWindow(slice, end + 1);
      if (!next) next = later;
      aggregator().Load(at.value(), slice == target ? group_ : other_);
      if (slice == target) continue;
      const StateKey other_scope = ScopeOf(key, slice, other_scope_);
      aggregator().Merge(scope, group_, other_scope, other_);
      if (later && !cumulates()) continue;
      aggregator().Clear(other_scope);
      partials().Erase(key, at.key());
    }
    EmitWindow(key, scope, group_, start, end);
    if (cumulates() && next) {
      Save(key, target);
      return next;
    }
    aggregator().Clear(scope);
    if (!next && at.valid()) next = FindWindow(EndOf(at), end + 1);
    if (next && target != kMergedScope) partials().Erase(key, OrderedBytes(target));
    return next;
  }

  const bool is_assigned_;
  const WindowShape shape_;
  const int64_t slice_size_;
  Group group_;
  Group other_;
  std::string scope_;
  std::string other_scope_;
  std::string saved_;
};

}  // namespace

WindowShape SlicesOf(const WindowShape& shape) {
  const int64_t size = std::gcd(shape.step, shape.slide);
  return {size, size, size, shape.offset};
}

OperatorFactory MakeSlicingAggregate(WindowAggregateSpec spec, WindowShape shape) {
  return FactoryOf<SlicingAggregate>(SlicingSpec{std::move(spec), shape});
}

OperatorFactory MakeAssignedWindowAggregate(WindowAggregateSpec spec) {
  return FactoryOf<SlicingAggregate>(SlicingSpec{std::move(spec), std::nullopt});
}

}  // namespace inlet
