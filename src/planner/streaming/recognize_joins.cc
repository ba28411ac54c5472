#include <algorithm>

#include "planner/scanned_table.h"
#include "planner/streaming/patterns.h"

namespace inlet::planner {
namespace {

/// A shifted time is a column plus a constant number of milliseconds.
struct ShiftedTime {
  ColumnId column = 0;
  int64_t millis = 0;
};

std::optional<ShiftedTime> FindShiftedTime(const Expression& value) {
  if (value.kind() == Expression::Kind::kColumn) return ShiftedTime{value.column()};
  const Expressions& operands = value.arguments();
  if (IsCallOf(value, "CAST") && value.type().id == operands[0]->type().id &&
      value.type().precision >= operands[0]->type().precision) {
    return FindShiftedTime(*operands[0]);
  }
  const bool adds = IsCallOf(value, "+");
  if (!adds && !IsCallOf(value, "-")) return std::nullopt;
  const bool is_mirrored = adds && FindMillis(*operands[0]);
  std::optional<ShiftedTime> time = FindShiftedTime(*operands[is_mirrored ? 1 : 0]);
  const std::optional<int64_t> millis = FindMillis(*operands[is_mirrored ? 0 : 1]);
  if (!time || !millis) return std::nullopt;
  time->millis += adds ? *millis : -*millis;
  return time;
}

/// A bounds finder collects what a join's conditions say of one time attribute of each input.
class BoundsFinder {
 public:
  explicit BoundsFinder(const Node& node)
      : left_(node.inputs[0]->stream), right_(node.inputs[1]->stream) {}

  /// Returns whether the condition says nothing but a bound.
  bool Add(const Expression& condition) {
    if (condition.kind() != Expression::Kind::kCall) return false;
    const Expressions& operands = condition.arguments();
    const std::string& name = condition.name();
    if (name == "BETWEEN") {
      const bool has_low = AddOrder(*operands[1], *operands[0], 0);
      return AddOrder(*operands[0], *operands[2], 0) && has_low;
    }
    if (name == "<" || name == "<=")
      return AddOrder(*operands[0], *operands[1], name == "<" ? 1 : 0);
    if (name == ">" || name == ">=")
      return AddOrder(*operands[1], *operands[0], name == ">" ? 1 : 0);
    return false;
  }

  /// Notes that `early` is at least `gap` before `late`, if these are times of the two inputs.
  bool AddOrder(const Expression& early, const Expression& late, int64_t gap) {
    const std::optional<ShiftedTime> one = FindShiftedTime(early);
    const std::optional<ShiftedTime> other = FindShiftedTime(late);
    if (!one || !other) return false;
    const bool is_left_early = left_.DomainOf(one->column).has_value();
    const std::array times = is_left_early ? std::array{one->column, other->column}
                                           : std::array{other->column, one->column};
    const std::optional<TimeDomain> domain = left_.DomainOf(times[0]);
    if (!domain || domain != right_.DomainOf(times[1]) || times_.value_or(times) != times)
      return false;
    times_ = times;
    const int64_t most_ahead = other->millis - one->millis - gap;
    if (is_left_early) {
      upper_ = std::min(upper_.value_or(INT64_MAX), most_ahead);
    } else {
      lower_ = std::max(lower_.value_or(INT64_MIN), -most_ahead);
    }
    return true;
  }

  std::optional<JoinTiming> timing() const {
    if (!lower_ || !upper_) return std::nullopt;
    const TimeDomain domain = *left_.DomainOf((*times_)[0]);
    return JoinTiming{JoinTiming::Kind::kInterval,
                      domain == TimeDomain::kEventTime ? times_ : std::nullopt,
                      {*lower_, *upper_},
                      {.domain = domain}};
  }

 private:
  const StreamProperties& left_;
  const StreamProperties& right_;
  std::optional<std::array<ColumnId, 2>> times_;
  std::optional<int64_t> lower_;
  std::optional<int64_t> upper_;
};

bool RecognizeInterval(const Planning& planning, const Node& node, Join& join) {
  if (join.kind == JoinKind::kMark) return false;
  BoundsFinder finder(node);
  for (size_t key = 0; key < join.left_keys.size(); ++key) {
    const Expression& left = *planning.columns[join.left_keys[key]];
    const Expression& right = *planning.columns[join.right_keys[key]];
    if (finder.AddOrder(left, right, 0)) finder.AddOrder(right, left, 0);
  }
  Expressions rest = join.conditions;
  std::erase_if(rest, [&](const ExpressionPtr& condition) { return finder.Add(*condition); });
  if (!finder.timing()) return false;
  join.timing = *finder.timing();
  join.conditions = std::move(rest);
  return true;
}

bool RecognizeWindowJoin(const Node& node, Join& join) {
  const auto partner = [&](ColumnId left) {
    const size_t key = std::ranges::find(join.left_keys, left) - join.left_keys.begin();
    return key < join.right_keys.size() ? join.right_keys[key] : Columns::kRowKind;
  };
  const std::map<ColumnId, WindowColumns>& rights = node.inputs[1]->stream.windows;
  for (const auto& [end, left] : node.inputs[0]->stream.windows) {
    const auto right = rights.find(partner(end));
    if (right == rights.end() || right->second.start != partner(left.start) ||
        right->second.clock != left.clock || left.clock.domain != TimeDomain::kEventTime) {
      continue;
    }
    join.timing = {
        .kind = JoinTiming::Kind::kWindow, .times = {{end, right->first}}, .clock = left.clock};
    return true;
  }
  return false;
}

/// Returns the keys that an input may have versions of. A table has them by its PRIMARY KEY, even
/// if that is unique only in a partition.
std::vector<ColumnSet> VersionKeysOf(const Node& input) {
  std::vector<ColumnSet> keys = input.stream.upsert_keys;
  const Node* below = &input;
  while (below->As<Compute>() != nullptr || below->As<Filter>() != nullptr)
    below = below->inputs[0].get();
  const Scan* scan = below->As<Scan>();
  if (scan == nullptr) return keys;
  const auto key =
      FindScanned(*below, scan->table->PositionsOf(scan->table->definition().primary_key));
  if (key) keys.emplace_back(key->begin(), key->end());
  return keys;
}

// Versions are kept by primary key, so any other equality is tested on the version that is found.
Status CheckTemporalJoin(const Planning& planning, const Node& node, Join& join) {
  const auto [left_time, right_time] = *join.timing.times;
  ARROW_RETURN_NOT_OK(FindTimeDomain(planning, node, left_time));
  const StreamProperties& right = node.inputs[1]->stream;
  const std::vector<ColumnSet> keys = VersionKeysOf(*node.inputs[1]);
  const auto key = std::ranges::find_if(keys, [&](const ColumnSet& each) {
    return Includes({join.right_keys.begin(), join.right_keys.end()}, each);
  });
  if (key == keys.end() || !right.event_times.contains(right_time)) {
    return ErrorAt(
        node.origin.span,
        "a temporal join needs a versioned table, and an equality in ON for each column "
        "of its primary key. A versioned table has a PRIMARY KEY and a WATERMARK, or is a "
        "view that keeps each key's last row by event time");
  }
  for (size_t index = join.right_keys.size(); index-- > 0;) {
    if (key->contains(join.right_keys[index])) continue;
    ARROW_ASSIGN_OR_RAISE(join.conditions.emplace_back(),
                          planning.Call("=", {planning.columns[join.left_keys[index]],
                                              planning.columns[join.right_keys[index]]}));
    join.left_keys.erase(join.left_keys.begin() + static_cast<ptrdiff_t>(index));
    join.right_keys.erase(join.right_keys.begin() + static_cast<ptrdiff_t>(index));
  }
  return Status::OK();
}

/// Returns an upsert key among the columns of a stream of changes, or nothing.
ColumnIds FindIdentity(const Node& input) {
  if (input.stream.is_bounded || input.stream.mode.is_insert_only()) return {};
  for (const ColumnSet& key : input.stream.upsert_keys) {
    if (Includes({input.outputs.begin(), input.outputs.end()}, key))
      return {key.begin(), key.end()};
  }
  return {};
}

}  // namespace

Result<NodePtr> RecognizeJoin(const Planning& planning, Node node) {
  Join& join = std::get<Join>(node.step);
  const auto is_insert_only = [](const NodePtr& input) {
    return input->stream.mode.is_insert_only();
  };
  if (IsLookupJoin(node)) {
    join.timing.identity = FindIdentity(*node.inputs[0]);
    return Derived(planning, std::move(node));
  }
  if (join.timing.kind == JoinTiming::Kind::kTemporal) {
    ARROW_RETURN_NOT_OK(CheckTemporalJoin(planning, node, join));
  } else if (join.kind != JoinKind::kSingle && std::ranges::all_of(node.inputs, is_insert_only)) {
    if (RecognizeWindowJoin(node, join)) {
      node.origin.feature = "window JOIN";
    } else if (RecognizeInterval(planning, node, join)) {
      node.origin.feature = "interval JOIN";
    }
  }
  return Continuous(planning, std::move(node));
}

}  // namespace inlet::planner
