// Stored state holds columns, keys and calls in the order of their lineage, so that an edit which
// only reorders them still fits it.
#include "planner/streaming/lower_continuous.h"

#include <algorithm>
#include <numeric>

#include "operators/aggregate/group_aggregate.h"
#include "operators/changelog/keyed_changes.h"
#include "operators/changelog/upserts.h"
#include "operators/match/match_recognize.h"
#include "operators/rank/rank.h"
#include "operators/sort/time_sort.h"
#include "operators/window/window_aggregate.h"
#include "planner/layout.h"
#include "planner/lower.h"

namespace inlet::planner {
namespace {

/// A lowered step is an operator, with what must happen to its inputs before their exchange.
struct LoweredStep {
  OperatorNode node;
  std::vector<std::vector<int>> keys;
  ColumnIds columns;
};

class ContinuousLowering {
 public:
  ContinuousLowering(const Planning& planning, LineageCache& lineages, const Node& node)
      : planning_(planning),
        lineages_(lineages),
        own_(lineages.Of(node)),
        node_(node),
        transforms_(node.inputs.size()) {
    for (const NodePtr& input : node.inputs)
      ids_.push_back(lineages.Of(*input).Sorted(input->outputs));
  }

  /// Returns the columns that the operator takes from an input, and the transforms that follow.
  const ColumnIds& input_columns(size_t index) const { return ids_[index]; }
  const TransformChain& transforms(size_t index) const { return transforms_[index]; }

  template <typename Step>
  Result<LoweredStep> operator()(const Step&) {
    return Status::Invalid("this step is not continuous");
  }

  Result<LoweredStep> operator()(const Aggregate& step) {
    auto [aggregates, columns] = AggregatesOf(step.keys, step.calls);
    std::vector<int> none;
    if (output().mini_batch) PreAggregate(aggregates, none);
    const bool holds_values = std::ranges::any_of(step.calls, [&](const AggregateCall& call) {
      return call.distinct || call.reduction == Reduction::kList ||
             call.reduction == Reduction::kMultiset;
    });
    return Finish(MakeGroupAggregate(aggregates, output()), {aggregates.input}, columns,
                  /*grows=*/!step.keys.empty() || holds_values);
  }

  Result<LoweredStep> operator()(const WindowAggregate& step) {
    if (const std::string& setting = planning_.streaming.extra_firing; !setting.empty()) {
      return ErrorAt(node_.origin.span,
                     "'{}' is not supported: a window fires once, when it ends. For earlier "
                     "results, use CUMULATE",
                     setting);
    }
    auto [aggregates, columns] = AggregatesOf(step.keys, step.calls);
    aggregates.input.ttl = {};
    std::vector<int> time;
    if (step.time) time = {CheckTime(0, *step.time)};
    if (step.time && step.shape) {
      transforms_[0].push_back(MakeAssignWindows(time[0], SlicesOf(*step.shape)));
      time[0] = MoveBoundsBeforeKind(aggregates.input);
    }
    // The dead letter of a late row must be that row.
    if (!step.gap && !planning_.streaming.keeps_dead_letters) PreAggregate(aggregates, time);
    const WindowAggregateSpec spec{aggregates, step.clock, time.empty() ? 0 : time[0]};
    columns.insert(columns.end(), node_.defines.begin() + std::ssize(step.calls),
                   node_.defines.end());
    return Windowed(Finish(step.gap     ? MakeSessionAggregate(spec, *step.gap)
                           : step.shape ? MakeSlicingAggregate(spec, *step.shape)
                                        : MakeAssignedWindowAggregate(spec),
                           {aggregates.input}, columns),
                    step.clock);
  }

  Result<LoweredStep> operator()(const Rank& step) {
    RankSpec spec{Input(0, step.partition),
                  Renumber(step.order, Layout(ids_[0])),
                  step.latest_first,
                  step.first,
                  step.last,
                  !node_.defines.empty(),
                  output()};
    const ColumnIds columns = Joined(ids_[0], node_.defines);
    if (step.kind == Rank::Kind::kWindowTopN) {
      spec.input.ttl = {};
      return Windowed(Finish(MakeWindowTopN(spec, step.clock, CheckTime(0, step.window_end)),
                             {spec.input}, columns),
                      step.clock);
    }
    if (step.kind == Rank::Kind::kDeduplicate && !step.order.empty()) {
      CheckTime(0, step.order[0].column);
      // Each change is a version that a temporal join may need.
      spec.output.mini_batch.reset();
    }
    const auto make = step.kind == Rank::Kind::kTopN          ? MakeTopN
                      : step.kind == Rank::Kind::kDeduplicate ? MakeDeduplicate
                                                              : MakeNumberCopies;
    return Finish(make(spec), {spec.input}, columns,
                  /*grows=*/!step.partition.empty() || spec.input.is_changelog);
  }

  Result<LoweredStep> operator()(const TrailingOver& step) {
    StreamOverSpec spec{.input = Input(0, step.partition),
                        .domain = DomainOf(step.time.has_value()),
                        .time = step.time ? CheckTime(0, *step.time) : 0,
                        .includes_peers = step.includes_peers};
    ColumnIds results = own_.Sorted(node_.defines);
    const auto call_of = [&](ColumnId id) { return step.calls[Layout(node_.defines)(id)]; };
    std::ranges::stable_sort(results, {}, [&](ColumnId id) { return call_of(id).frame; });
    for (const ColumnId id : results)
      spec.calls.push_back({Renumber(call_of(id).aggregate, Layout(ids_[0])), call_of(id).frame});
    const bool keeps_keys = std::ranges::any_of(step.calls, [](const TrailingCall& call) {
      return call.frame.start != TrailingFrame::Start::kMillis;
    });
    return Timed(Finish(MakeStreamOver(spec), {spec.input}, Joined(ids_[0], results),
                        /*grows=*/keeps_keys && !step.partition.empty()),
                 spec.domain);
  }

  Result<LoweredStep> operator()(const Sort& step) {
    const TimeSortSpec spec{Input(0, {}), CheckTime(0, step.order[0].column),
                            OrderAfterTime(step.order)};
    return Timed(Finish(MakeTimeSort(spec), {spec.input}, ids_[0]), TimeDomain::kEventTime);
  }

  Result<LoweredStep> operator()(const Match& step) {
    const bool by_event_time =
        node_.inputs[0]->stream.DomainOf(step.order[0].column) == TimeDomain::kEventTime;
    MatchSpec spec{Input(0, step.keys),
                   DomainOf(by_event_time),
                   by_event_time ? CheckTime(0, step.order[0].column) : 0,
                   OrderAfterTime(step.order),
                   step.pattern,
                   node_.origin.span};
    const auto renumber = [at = Layout(ids_[0])](std::vector<Navigation>& navigations) {
      for (Navigation& each : navigations) each.call = Renumber(each.call, at);
    };
    for (PatternVariable& variable : spec.pattern.variables) renumber(variable.navigations);
    const ColumnIds results = own_.Sorted(node_.defines);
    spec.pattern.measures.clear();
    for (const int index : Layout(node_.defines)(results))
      spec.pattern.measures.push_back(step.pattern.measures[index]);
    renumber(spec.pattern.measures);
    return Timed(
        Finish(MakeMatchRecognize(spec), {spec.input}, Joined(SortedKey(step.keys), results)),
        spec.domain);
  }

  Result<LoweredStep> operator()(const Normalize& step) {
    const KeyedInput input = Input(0, step.key);
    transforms_[0].push_back(MakeDeleteOfOldRows(input.key));
    return Finish(MakeChangelogNormalize(input, output()), {input}, ids_[0],
                  /*grows=*/!node_.origin.ttls[0]);
  }

  Result<LoweredStep> operator()(const Materialize& step) {
    const KeyedInput input = Input(0, step.key);
    return Finish(MakeUpsertMaterialize(input), {input}, ids_[0], /*grows=*/true);
  }

  Result<LoweredStep> operator()(const Join& step) {
    ARROW_ASSIGN_OR_RAISE(StreamJoinSpec spec, JoinSpecOf(step));
    const ColumnIds columns =
        Joined(ids_[0], step.kind == JoinKind::kMark ? node_.defines : ids_[1]);
    const std::vector<KeyedInput> inputs = {spec.inputs[0], spec.inputs[1]};
    const JoinTiming& timing = step.timing;
    if (timing.kind == JoinTiming::Kind::kRegular)
      return Finish(MakeRegularJoin(spec), inputs, columns, /*grows=*/true);
    std::array<int, 2> times = {};
    if (timing.kind == JoinTiming::Kind::kTemporal) {
      times = {CheckTime(0, (*timing.times)[0]), Layout(ids_[1])((*timing.times)[1])};
      if (spec.inputs[1].is_changelog)
        transforms_[1].push_back(MakeDeleteOfOldRows(spec.inputs[1].key));
      return Timed(Finish(MakeTemporalJoin(spec, times), inputs, columns), TimeDomain::kEventTime);
    }
    if (timing.times) times = {CheckTime(0, (*timing.times)[0]), CheckTime(1, (*timing.times)[1])};
    spec.inputs[0].ttl = spec.inputs[1].ttl = {};
    if (timing.kind == JoinTiming::Kind::kWindow) {
      return Windowed(Finish(MakeWindowJoin(spec, timing.clock, times), inputs, columns),
                      timing.clock);
    }
    return Timed(
        Finish(MakeIntervalJoin(spec, timing.clock.domain, times, timing.bounds), inputs, columns),
        timing.clock.domain);
  }

 private:
  static TimeDomain DomainOf(bool by_event_time) {
    return by_event_time ? TimeDomain::kEventTime : TimeDomain::kProcessingTime;
  }

  ColumnIds SortedKey(const ColumnIds& key) const {
    return lineages_.Of(*node_.inputs[0]).Sorted(key);
  }

  KeyedInput Input(size_t index, const ColumnIds& key, bool is_sorted = false) const {
    const Layout at(ids_[index]);
    return {FieldsOf(planning_.columns, ids_[index]), TakesChanges(node_, index),
            at(is_sorted ? key : SortedKey(key)), at(lineages_.IdentityOf(node_, index)),
            TtlOf(planning_, node_, index)};
  }

  ChangeOutput output() const {
    const ChangelogMode& mode = node_.stream.mode;
    std::optional<MiniBatch> mini_batch = planning_.streaming.mini_batch;
    if (mini_batch)
      mini_batch->ends_at_watermarks =
          !node_.stream.event_times.empty() || !node_.stream.windows.empty();
    return {!mode.is_insert_only(), mode.has_old_rows, mini_batch};
  }

  /// Makes a row without this time a bad one, and returns the time's position.
  int CheckTime(size_t index, ColumnId time) {
    const int position = Layout(ids_[index])(time);
    transforms_[index].push_back(MakeEventTimeCheck(position, node_.origin.feature));
    return position;
  }

  std::vector<SortColumn> OrderAfterTime(const std::vector<SortColumn>& order) const {
    return Renumber({order.begin() + 1, order.end()}, Layout(ids_[0]));
  }

  std::pair<StreamAggregates, ColumnIds> AggregatesOf(
      const ColumnIds& keys, const std::vector<AggregateCall>& calls) const {
    StreamAggregates aggregates{.input = Input(0, keys)};
    const ColumnIds results =
        own_.Sorted({node_.defines.begin(), node_.defines.begin() + std::ssize(calls)});
    for (const int index : Layout(node_.defines)(results))
      aggregates.calls.push_back(Renumber(calls[index], Layout(ids_[0])));
    return {std::move(aggregates), Joined(SortedKey(keys), results)};
  }

  void PreAggregate(StreamAggregates& aggregates, std::vector<int>& also_by) {
    if (aggregates.input.is_changelog || !CanAggregateLocally(aggregates.calls)) return;
    transforms_[0].push_back(MakePreAggregate(aggregates, also_by));
  }

  /// Keeps the end that MakeAssignWindows has added, as the input's last column, and returns where.
  int MoveBoundsBeforeKind(KeyedInput& input) {
    const int count = static_cast<int>(input.columns.size());
    input.columns.push_back({"slice_end", Type::Timestamp(3)});
    Expressions values;
    std::vector<std::string> names;
    for (const auto& [name, type] : input.columns) {
      const int position = static_cast<int>(values.size());
      values.push_back(MakeColumn(
          position < count ? position : count + (input.is_changelog ? 2 : 1), type, name));
      names.push_back(name);
    }
    if (input.is_changelog) {
      values.push_back(MakeColumn(count, Type::Of(TypeId::kTinyInt), ""));
      names.emplace_back(kRowKindColumn);
    }
    transforms_[0].push_back(MakeProject(std::move(values), names));
    return count;
  }

  Result<StreamJoinSpec> JoinSpecOf(const Join& step) const {
    std::vector<size_t> order(step.left_keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t key) {
      return own_.columns.at(step.left_keys[key]) + own_.columns.at(step.right_keys[key]);
    });
    std::array<ColumnIds, 2> keys;
    for (const size_t key : order) {
      keys[0].push_back(step.left_keys[key]);
      keys[1].push_back(step.right_keys[key]);
    }
    StreamJoinSpec spec{
        .kind = step.kind,
        .inputs = {Input(0, keys[0], /*is_sorted=*/true), Input(1, keys[1], /*is_sorted=*/true)},
        .kept_mark = step.kept_mark,
        .output = output(),
        .span = node_.origin.span};
    if (step.conditions.empty()) return spec;
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr condition, planning_.All(step.conditions));
    ARROW_ASSIGN_OR_RAISE(spec.condition, Layout(Joined(ids_[0], ids_[1]))(condition));
    return spec;
  }

  LoweredStep Finish(OperatorFactory factory, const std::vector<KeyedInput>& inputs,
                     ColumnIds columns, bool grows = false) const {
    LoweredStep step{.node = {.name = node_.origin.feature, .factory = std::move(factory)},
                     .columns = std::move(columns)};
    for (const KeyedInput& input : inputs) step.keys.push_back(input.key);
    bool expires = true;
    for (size_t index = 0; index < inputs.size(); ++index) {
      expires &= inputs[index].ttl.count() > 0 || node_.inputs[index]->stream.is_bounded;
    }
    step.node.state = {own_.rows, grows && !expires};
    if (!node_.stream.mode.is_insert_only()) step.columns.push_back(Columns::kRowKind);
    return step;
  }

  static LoweredStep Timed(LoweredStep step, TimeDomain domain) {
    step.node.awaits_watermarks = domain == TimeDomain::kEventTime;
    return step;
  }

  static LoweredStep Windowed(LoweredStep step, const WindowClock& clock) {
    step.node.has_windows = true;
    return Timed(std::move(step), clock.domain);
  }

  const Planning& planning_;
  LineageCache& lineages_;
  const Lineage& own_;
  const Node& node_;
  std::vector<ColumnIds> ids_;
  std::vector<TransformChain> transforms_;
};

/// Returns a name for a column in dead letters. A cast has that of its column.
std::string LabelOf(const Planning& planning, const Node& node, ColumnId id) {
  const std::string& label = planning.columns[id]->name();
  if (!label.starts_with('$')) return label;
  const Node* definer =
      FindNode(node, [&](const Node& each) { return std::ranges::count(each.defines, id) > 0; });
  if (definer == nullptr || definer->As<Compute>() == nullptr) return label;
  const Expression& value = *definer->As<Compute>()->values[Layout(definer->defines)(id)];
  return (IsCallOf(value, "IMPLICIT_CAST") ? *value.arguments()[0] : value).ToString();
}

}  // namespace

Result<Stream> LowerContinuous(const Planning& planning, GraphBuilder& graph, const Node& node,
                               const std::function<Result<Stream>(size_t index)>& lower_input) {
  ContinuousLowering lowering(planning, graph.lineages(), node);
  ARROW_ASSIGN_OR_RAISE(LoweredStep step, std::visit(lowering, node.step));
  const std::string& instance = graph.lineages().Of(node).instance;
  if (std::optional<Chain> shared = graph.FindShared(instance))
    return Stream{{*std::move(shared)}, step.columns};
  std::vector<Stream> inputs;
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    ARROW_ASSIGN_OR_RAISE(Stream input, lower_input(index));
    Expressions values;
    std::vector<std::string> names;
    for (const ColumnId id : lowering.input_columns(index)) {
      values.push_back(planning.columns[id]);
      names.push_back(LabelOf(planning, *node.inputs[index], id));
    }
    ARROW_RETURN_NOT_OK(Project(planning, input, values, names, TakesChanges(node, index)));
    for (const TransformPtr& transform : lowering.transforms(index)) input.Add(transform);
    inputs.push_back(std::move(input));
  }
  ARROW_ASSIGN_OR_RAISE(Chain chain, node.stream.is_bounded
                                         ? graph.AddInOrder(std::move(step.node), std::move(inputs))
                                         : graph.AddKeyed(std::move(step.node), std::move(inputs),
                                                          step.keys, instance));
  return Stream{{std::move(chain)}, std::move(step.columns)};
}

}  // namespace inlet::planner
