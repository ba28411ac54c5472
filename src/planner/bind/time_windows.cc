#include "planner/bind/time_windows.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "planner/bind/over.h"
#include "sql/generators.h"

namespace inlet::planner {
namespace {

using Arguments = std::vector<const sql::Expr*>;

constexpr int64_t kMostWindowsOfRow = 10'000;
constexpr int64_t kLongestMillis = int64_t{1} << 50;

const std::map<std::string, std::vector<std::string>>& Parameters() {
  static const std::map<std::string, std::vector<std::string>> parameters = {
      {"TUMBLE", {"DATA", "TIMECOL", "SIZE", "OFFSET"}},
      {"HOP", {"DATA", "TIMECOL", "SLIDE", "SIZE", "OFFSET"}},
      {"CUMULATE", {"DATA", "TIMECOL", "STEP", "SIZE", "OFFSET"}},
      {"SESSION", {"DATA", "TIMECOL", "GAP"}}};
  return parameters;
}

/// One for each parameter from `first` on, null for an OFFSET that is left out.
Result<Arguments> OrderArguments(const sql::Expr& call, size_t first) {
  const auto names = std::span(Parameters().at(call.text)).subspan(first);
  const Status wrong = ErrorAt(call.span, "{} takes ({}){}", call.text, fmt::join(names, ", "),
                               names.back() == "OFFSET" ? ", of which the last may be absent" : "");
  Arguments arguments(names.size());
  for (size_t index = 0; index < call.args.size(); ++index) {
    const size_t position = call.arg_names.empty()
                                ? index
                                : std::ranges::find(names, call.arg_names[index]) - names.begin();
    if (position >= names.size() || arguments[position] != nullptr) return wrong;
    arguments[position] = call.args[index].get();
  }
  for (size_t index = 0; index < names.size(); ++index) {
    if (arguments[index] == nullptr && names[index] != "OFFSET") return wrong;
  }
  return arguments;
}

Result<WindowShape> BindShape(Planning& planning, const sql::Expr& call,
                              std::span<const sql::Expr* const> lengths) {
  WindowShape shape;
  ARROW_ASSIGN_OR_RAISE(const int64_t first, BindMillis(planning, *lengths.front()));
  ARROW_ASSIGN_OR_RAISE(shape.size, BindMillis(planning, *lengths[lengths.size() - 2]));
  if (lengths.back() != nullptr) {
    ARROW_ASSIGN_OR_RAISE(shape.offset, BindMillis(planning, *lengths.back(), /*is_offset=*/true));
  }
  shape.slide = call.text == "HOP" ? first : shape.size;
  shape.step = call.text == "CUMULATE" ? first : shape.size;
  if (shape.size % shape.step != 0) {
    return ErrorAt(call.span, "the size of CUMULATE must be a whole number of its steps");
  }
  if (shape.size / first > kMostWindowsOfRow) {
    return ErrorAt(call.span, "a row may be in at most {} windows; make them slide or step further",
                   kMostWindowsOfRow);
  }
  return shape;
}

/// Over input that ends, a row starts a session if it comes more than `gap` after the row before
/// it.
Status AddSessions(Planning& planning, PlanBuilder& plan, const ExpressionPtr& time, int64_t gap,
                   const ColumnIds& keys, const Origin& origin, TimeWindow& window) {
  constexpr FrameEdge kThisRow{.kind = FrameEdge::Kind::kRows};
  constexpr FrameEdge kRowBefore{.kind = FrameEdge::Kind::kRows, .rows = -1};
  Over over{{.partition = keys, .order = {{time->column()}}}};
  const auto latest = [&](const ExpressionPtr& value, FrameEdge start, FrameEdge end) {
    const AggregateCall call{.reduction = Reduction::kMax,
                             .argument = plan.Hold(value)->column(),
                             .type = Type::Timestamp(3)};
    return AddOverCall(planning.columns, plan, over, {call, start, end}, origin);
  };
  const auto after_gap = [&](const ExpressionPtr& value) {
    return planning.Call("+", {value, MakeIntervalLiteral(TypeId::kIntervalDayTime, gap)});
  };
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr has_time, planning.Call("IS NOT NULL", {time}));
  plan.Add({.step = Filter{has_time}});
  const Term goes_on = planning.Call("<=", {time, after_gap(latest(time, kRowBefore, kRowBefore))});
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr opening,
                        planning.Call("CASE", {goes_on, MakeNullLiteral(), time}));
  const ExpressionPtr start = latest(opening, {}, kThisRow);
  over.partition.push_back(start->column());
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr end, after_gap(latest(time, {}, {})));
  plan.Add({.step = Compute{{start, end}}, .defines = IdsOf({window.start, window.end})});
  return Status::OK();
}

/// `arguments` are the time and what follows it.
Result<TimeWindow> AddWindow(const Clause& clause, const sql::Expr& call,
                             std::span<const sql::Expr* const> arguments, const ColumnIds& keys) {
  Planning& planning = clause.planning();
  const Span& time_span = arguments.front()->span;
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr time, BindToColumn(clause, *arguments.front()));
  if (!time->type().is_timestamp()) {
    return ErrorAt(time_span, "{} needs a timestamp, not {}", call.text, time->type().ToString());
  }
  if (!planning.functions.batch_mode && !planning.columns.IsTimeAttribute(time->column())) {
    return ErrorAt(time_span,
                   "in streaming mode {} needs a time attribute; declare a WATERMARK for the "
                   "column, or SET 'execution.runtime-mode' = 'batch'",
                   call.text);
  }
  const Type bound = Type::Timestamp(3).WithNullable(false);
  TimeWindow window{call.text, planning.columns.Add(bound, "window_start", Role::kWindowStart),
                    planning.columns.Add(bound, "window_end", Role::kWindowEnd), time->type()};
  const ColumnId attribute = time->column();
  ARROW_ASSIGN_OR_RAISE(time, planning.Cast(time, bound));
  time = clause.plan->Hold(time, planning.columns[attribute]->name());
  const Origin origin{call.text, call.span};
  if (call.text == "SESSION") {
    ARROW_ASSIGN_OR_RAISE(const int64_t gap, BindMillis(planning, *arguments[1]));
    if (FindUnboundedScan(*clause.plan->top()) != nullptr) {
      clause.plan->Add({.step = Sessions{time->column(), attribute, gap, keys},
                        .defines = IdsOf({window.start, window.end}),
                        .origin = origin});
      return window;
    }
    ARROW_RETURN_NOT_OK(AddSessions(planning, *clause.plan, time, gap, keys, origin, window));
    return window;
  }
  ARROW_ASSIGN_OR_RAISE(const WindowShape shape, BindShape(planning, call, arguments.subspan(1)));
  clause.plan->Add({.step = Windows{time->column(), shape, attribute},
                    .defines = IdsOf({window.start, window.end}),
                    .origin = origin});
  return window;
}

}  // namespace

Result<int64_t> BindMillis(Planning& planning, const sql::Expr& expr, bool is_offset) {
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value,
                        BindExpression({.environment = {planning}, .name = "a window"}, expr));
  const std::optional<int64_t> millis = FindMillis(*value);
  if (!millis) {
    return ErrorAt(
        expr.span,
        "this must be a constant interval of days or less, such as INTERVAL '10' MINUTE");
  }
  if (*millis > kLongestMillis || *millis <= (is_offset ? -kLongestMillis : 0)) {
    return ErrorAt(expr.span, "this interval must be positive, and under 35,000 years");
  }
  return *millis;
}

Term TimeWindow::HoldTime(const Planning& planning, PlanBuilder& plan) const {
  const Term last = planning.Call("-", {end, MakeIntervalLiteral(TypeId::kIntervalDayTime, 1)});
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr time,
                        planning.Cast(last, {.id = time_type.id, .precision = 3}));
  return plan.Hold(time, "window_time", Role::kEventTime);
}

Result<Relation> BindWindowTable(const Environment& environment,
                                 const sql::TableFunction& function) {
  const sql::Expr& call = *function.call;
  if (!Parameters().contains(call.text)) {
    return ErrorAt(call.span,
                   "table function {} is not supported; there are TUMBLE, HOP, CUMULATE, SESSION, "
                   "UNNEST, {}",
                   call.text, sql::kGeneratorNames);
  }
  ARROW_ASSIGN_OR_RAISE(Arguments arguments, OrderArguments(call, 0));
  if (!arguments[0]->query || !IsCallOf(*arguments[1], "DESCRIPTOR") ||
      arguments[1]->args.size() != 1) {
    return ErrorAt(call.span, "{} starts with (TABLE name, DESCRIPTOR(time_column)", call.text);
  }
  arguments[1] = arguments[1]->args[0].get();
  ARROW_ASSIGN_OR_RAISE(Relation table, BindQuery(environment, *arguments[0]->query));
  PlanBuilder plan(environment.planning.columns, table.node);
  const Clause clause{environment, call.text, &table.columns, &plan};
  ColumnIds keys;
  for (const sql::ExprPtr& key : function.partition_by) {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr column, BindToColumn(clause, *key));
    keys.push_back(column->column());
  }
  ARROW_ASSIGN_OR_RAISE(const TimeWindow window,
                        AddWindow(clause, call, std::span(arguments).subspan(1), keys));
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr time, window.HoldTime(environment.planning, plan));
  for (const ExpressionPtr& column : {window.start, window.end, time}) {
    table.columns.push_back({.name = column->name(), .value = column});
  }
  return Relation{plan.top(), std::move(table.columns)};
}

bool IsGroupWindow(const sql::Expr& expr) {
  return IsCallOf(expr, "TUMBLE") || IsCallOf(expr, "HOP") || IsCallOf(expr, "SESSION");
}

Result<TimeWindow> BindGroupWindow(const Clause& clause, const sql::Expr& call,
                                   const ColumnIds& keys) {
  ARROW_ASSIGN_OR_RAISE(const Arguments arguments, OrderArguments(call, 1));
  return AddWindow(clause, call, arguments, keys);
}

}  // namespace inlet::planner
