#include <arrow/array.h>

#include <algorithm>

#include "planner/streaming/patterns.h"

namespace inlet::planner {
namespace {

using EdgeKind = FrameEdge::Kind;

bool IsRowNumber(const Node& node) {
  const std::vector<OverCall>& calls = node.As<Over>()->calls;
  return calls.size() == 1 && node.As<Over>()->is_row_number;
}

std::optional<int64_t> FindInteger(const Planning& planning, const ExpressionPtr& value) {
  if (value->kind() != Expression::Kind::kLiteral || !value->type().is_integer())
    return std::nullopt;
  const Term wide = planning.Widen(value, Type::Of(TypeId::kBigInt));
  if (!wide.ok() || (*wide)->value()->IsNull(0)) return std::nullopt;
  return std::clamp<int64_t>(static_cast<const arrow::Int64Array&>(*(*wide)->value()).Value(0), -1,
                             INT64_MAX - 2);
}

/// Returns n if the value is the row number minus n, which is how a correlated LIMIT has its
/// OFFSET.
std::optional<int64_t> FindOffset(const Planning& planning, const Expression& value,
                                  ColumnId number) {
  const auto is_number = [&](const Expression& each) {
    return each.kind() == Expression::Kind::kColumn && each.column() == number;
  };
  if (is_number(value)) return 0;
  if (!IsCallOf(value, "-") || !is_number(*value.arguments()[0])) return std::nullopt;
  const std::optional<int64_t> offset = FindInteger(planning, value.arguments().back());
  return offset >= 0 ? offset : std::nullopt;
}

/// Narrows the ranks by a condition, and returns whether that says all that it does.
bool Narrow(const Planning& planning, const Expression& condition, ColumnId number, Rank& rank) {
  if (condition.kind() != Expression::Kind::kCall || condition.arguments().size() < 2) return false;
  const Expressions& operands = condition.arguments();
  const bool is_mirrored = operands.size() == 2 && FindOffset(planning, *operands[1], number);
  const std::optional<int64_t> offset =
      FindOffset(planning, *operands[is_mirrored ? 1 : 0], number);
  std::optional<int64_t> low = FindInteger(planning, operands[is_mirrored ? 0 : 1]);
  std::optional<int64_t> high = is_mirrored ? low : FindInteger(planning, operands.back());
  // FindInteger gives -1 for any negative bound, which is exact only without an offset.
  if (!low || !high || !offset || (*offset > 0 && std::min(*low, *high) < 0)) return false;
  for (int64_t* bound : {&*low, &*high})
    *bound = std::min(*bound, INT64_MAX - 2 - *offset) + *offset;
  const std::string& name = condition.name();
  const bool bounds_both = name == "=" || name == "BETWEEN";
  if (!bounds_both && name != "<" && name != "<=" && name != ">" && name != ">=") return false;
  const int64_t excluded = bounds_both || name.size() == 2 ? 0 : 1;
  const bool bounds_last = (name[0] == '<') != is_mirrored;
  if (bounds_both || bounds_last) rank.last = std::min(rank.last, *high - excluded);
  if (bounds_both || !bounds_last) rank.first = std::max(rank.first, *low + excluded);
  return true;
}

/// Chooses the kind of a rank, and replaces an order by processing time with that of arrival.
void ChooseKind(const StreamProperties& input, Rank& rank) {
  const bool by_time = rank.order.size() == 1 && input.DomainOf(rank.order[0].column);
  const auto by_arrival = std::ranges::find_if(rank.order, [&](const SortColumn& key) {
    return input.DomainOf(key.column) == TimeDomain::kProcessingTime;
  });
  if (by_arrival != rank.order.end()) rank.latest_first = by_arrival->descending;
  // Of rows with one event time, only de-duplication prefers the latest.
  if (by_arrival == rank.order.end() && (rank.last > 1 || !input.mode.is_insert_only()))
    rank.latest_first = false;
  rank.order.erase(by_arrival, rank.order.end());
  if (!input.mode.is_insert_only()) return;
  const std::optional<ColumnId> end = input.FindWindow(rank.partition);
  if (end && input.windows.at(*end).clock.domain == TimeDomain::kEventTime) {
    rank.kind = Rank::Kind::kWindowTopN;
    rank.window_end = *end;
    rank.clock = input.windows.at(*end).clock;
  } else if (by_time && rank.last == 1) {
    rank.kind = Rank::Kind::kDeduplicate;
  }
}

std::optional<TrailingFrame> FindTrailingFrame(const OverCall& call) {
  using enum TrailingFrame::Start;
  const bool ends_in_rows = call.end.kind == EdgeKind::kRows && call.end.rows <= 0;
  if (!ends_in_rows && call.end.kind != EdgeKind::kPeers) return std::nullopt;
  const int64_t lag = -call.end.rows;
  if (call.start.kind == EdgeKind::kUnbounded) return TrailingFrame{kUnbounded, 0, lag};
  if (call.start.kind == EdgeKind::kPeers) return TrailingFrame{kMillis, 0, lag};
  if (call.start.kind == EdgeKind::kRows && call.start.rows <= -lag)
    return TrailingFrame{kRows, -call.start.rows, lag};
  if (!call.start.millis || *call.start.millis > 0) return std::nullopt;
  return TrailingFrame{kMillis, -*call.start.millis, lag};
}

/// Lets an OVER share the operator of one below it, with only computed arguments in between.
void MergeWithOverBelow(const Planning& planning, Node& node) {
  std::vector<Node> between;
  const Node* below = node.inputs[0].get();
  for (; below->As<Compute>() != nullptr; below = below->inputs[0].get()) between.push_back(*below);
  const auto* lower = below->As<TrailingOver>();
  auto& upper = std::get<TrailingOver>(node.step);
  if (lower == nullptr || lower->partition != upper.partition || lower->time != upper.time ||
      lower->includes_peers != upper.includes_peers) {
    return;
  }
  const ColumnSet results(below->defines.begin(), below->defines.end());
  const auto reads_results = [&](const Node& each) { return Overlaps(results, Reads(each)); };
  if (reads_results(node) || std::ranges::any_of(between, reads_results)) return;
  upper.calls.insert(upper.calls.begin(), lower->calls.begin(), lower->calls.end());
  node.defines.insert(node.defines.begin(), below->defines.begin(), below->defines.end());
  node.inputs = {Stack(planning, below->inputs[0], {between.rbegin(), between.rend()})};
}

}  // namespace

Result<NodePtr> RecognizeRank(const Planning& planning, const Node& over, Expressions& conditions) {
  if (!IsRowNumber(over)) return nullptr;
  const Over& step = *over.As<Over>();
  const ColumnId number = over.defines[0];
  Rank rank{.partition = step.partition,
            .order = step.order,
            .latest_first = step.latest_first,
            .last = INT64_MAX};
  Expressions rest = conditions;
  std::erase_if(rest,
                [&](const ExpressionPtr& each) { return Narrow(planning, *each, number, rank); });
  if (rank.last == INT64_MAX) return nullptr;
  if (rank.last < rank.first) {
    return ErrorAt(over.origin.span,
                   "no row has a number that meets the conditions on this ROW_NUMBER");
  }
  conditions = std::move(rest);
  ChooseKind(over.inputs[0]->stream, rank);
  constexpr std::string_view kNames[] = {"Top-N", "de-duplication", "window Top-N"};
  Node node{.step = rank, .inputs = over.inputs, .origin = over.origin};
  node.origin.feature = kNames[static_cast<int>(rank.kind)];
  if (rank.first != rank.last) {
    node.defines = {number};
    return Continuous(planning, std::move(node));
  }
  ARROW_ASSIGN_OR_RAISE(
      const ExpressionPtr constant,
      planning.Widen(MakeIntegerLiteral(rank.first), planning.columns[number]->type()));
  return Derived(planning, {.step = Compute{{constant}},
                            .defines = {number},
                            .inputs = {Continuous(planning, std::move(node))}});
}

Result<NodePtr> RecognizeOver(const Planning& planning, Node node) {
  const Over over = *node.As<Over>();
  const std::string& feature = node.origin.feature;
  if (over.order.empty() && IsRowNumber(node)) {
    ColumnSet known(over.partition.begin(), over.partition.end());
    known.insert({node.defines[0], over.calls[0].aggregate.argument});
    if (Includes(known, {node.outputs.begin(), node.outputs.end()})) {
      node.step =
          Rank{.kind = Rank::Kind::kNumberCopies, .partition = over.partition, .last = INT64_MAX};
      return Continuous(planning, std::move(node));
    }
  }
  if (over.order.size() != 1 || over.order[0].descending ||
      !planning.columns.IsTimeAttribute(over.order[0].column)) {
    return ErrorAt(node.origin.span,
                   "on a stream {} needs ORDER BY one time attribute, rising. In any other order "
                   "there is only ROW_NUMBER, with a filter on it such as rn <= 10",
                   feature);
  }
  ARROW_ASSIGN_OR_RAISE(const TimeDomain domain,
                        FindTimeDomain(planning, node, over.order[0].column));
  ARROW_RETURN_NOT_OK(CheckInsertOnly(node));
  TrailingOver step{.partition = over.partition,
                    .includes_peers = over.calls[0].end.kind == EdgeKind::kPeers};
  if (domain == TimeDomain::kEventTime) step.time = over.order[0].column;
  for (const OverCall& call : over.calls) {
    const std::optional<TrailingFrame> frame = FindTrailingFrame(call);
    if (!frame || (call.end.kind == EdgeKind::kPeers) != step.includes_peers) {
      return ErrorAt(node.origin.span,
                     "on a stream {} cannot see later rows; end its frame at CURRENT ROW, and use "
                     "LAG in place of LEAD",
                     feature);
    }
    step.calls.push_back({call.aggregate, *frame});
  }
  step.includes_peers &= step.time.has_value();
  node.step = std::move(step);
  node.origin.feature = "OVER";
  MergeWithOverBelow(planning, node);
  return Continuous(planning, std::move(node));
}

Result<NodePtr> RecognizeSort(const Planning& planning, Node node) {
  const Sort sort = *node.As<Sort>();
  if (sort.limit) {
    if (*sort.limit == 0)
      return Derived(planning, {.step = Filter{MakeBooleanLiteral(false)}, .inputs = node.inputs});
    Rank rank{.order = sort.order, .first = std::min(sort.offset, INT64_MAX / 2) + 1};
    rank.last = rank.first - 1 + std::min(*sort.limit, INT64_MAX / 4);
    ChooseKind(node.inputs[0]->stream, rank);
    rank.kind = Rank::Kind::kTopN;
    node.step = std::move(rank);
    return Continuous(planning, std::move(node));
  }
  if (sort.offset > 0 || sort.order[0].descending ||
      !planning.columns.IsTimeAttribute(sort.order[0].column)) {
    return ErrorAt(
        node.origin.span,
        "on a stream {} needs a LIMIT, unless it sorts first by a time attribute, rising",
        sort.offset > 0 ? "OFFSET" : "ORDER BY");
  }
  ARROW_ASSIGN_OR_RAISE(const TimeDomain domain,
                        FindTimeDomain(planning, node, sort.order[0].column));
  ARROW_RETURN_NOT_OK(CheckInsertOnly(node));
  // Rows come in the order of processing time already.
  return domain == TimeDomain::kProcessingTime ? node.inputs[0]
                                               : Continuous(planning, std::move(node));
}

}  // namespace inlet::planner
