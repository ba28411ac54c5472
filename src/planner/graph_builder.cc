#include "planner/graph_builder.h"

#include <numeric>
#include <utility>

#include "operators/changelog/final_rows.h"
#include "operators/sort/limit.h"
#include "operators/stateless/concatenate.h"
#include "operators/stateless/values.h"
#include "planner/scanned_table.h"
#include "runtime/api/key_groups.h"

namespace inlet::planner {
namespace {

/// Returns a node that runs in each task on the rows that are there already.
OperatorNode InEachTask(OperatorFactory factory, size_t inputs = 1) {
  return {.factory = std::move(factory), .inputs = std::vector<Partitioning>(inputs)};
}

OperatorNode InOneTask(OperatorFactory factory, size_t inputs = 1) {
  OperatorNode node = InEachTask(std::move(factory), inputs);
  node.is_single = true;
  return node;
}

/// Returns a node whose instances each get all rows of some keys. Without a key there is only one.
OperatorNode ByKey(OperatorFactory factory, std::vector<int> key) {
  if (key.empty()) return InOneTask(std::move(factory));
  return {.factory = std::move(factory),
          .inputs = {Partitioning::Routed(RouteByKey(std::move(key)))}};
}

}  // namespace

Result<Chain> GraphBuilder::AddValues(std::vector<Expressions> rows) {
  return Add({.name = "VALUES"}, InOneTask(MakeValues(std::move(rows)), /*inputs=*/0), {});
}

Result<Chain> GraphBuilder::AddFinalRows(Stream changes, std::vector<int> key, bool unique) {
  const Placement where{"reading table " + changes.chains.front().scan->table->name(),
                        /*is_serial=*/true};
  return Add(where, InOneTask(MakeFinalRows(std::move(key), unique)), {std::move(changes)});
}

// Each task first reduces its own rows, so that few of them cross the exchange.
Result<Chain> GraphBuilder::AddAggregate(const Placement& where, Stream input, AggregateSpec spec) {
  std::vector<int> key = spec.keys;
  if (!where.is_serial && CanAggregateLocally(spec.calls)) {
    spec.phase = AggregatePhase::kLocal;
    ARROW_ASSIGN_OR_RAISE(Chain partials,
                          Add(where, InEachTask(MakeAggregate(spec)), {std::move(input)}));
    input = {.chains = {std::move(partials)}};
    spec.phase = AggregatePhase::kGlobal;
    std::iota(key.begin(), key.end(), 0);
  }
  return Add(where, ByKey(MakeAggregate(std::move(spec)), std::move(key)), {std::move(input)});
}

Result<Chain> GraphBuilder::AddOver(const Placement& where, Stream input, OverSpec spec) {
  std::vector<int> key = spec.partition;
  return Add(where, ByKey(MakeOver(std::move(spec)), std::move(key)), {std::move(input)});
}

// Without keys, every task needs the whole right side. No task then knows that a right row has no
// match anywhere, so a join that keeps such rows runs in one.
Result<Chain> GraphBuilder::AddJoin(const Placement& where, Stream left, Stream right,
                                    JoinSpec spec) {
  OperatorNode node = InEachTask(MakeHashJoin(spec), /*inputs=*/2);
  if (!spec.left_keys.empty()) {
    node.inputs = {Partitioning::Routed(RouteByKey(spec.left_keys)),
                   Partitioning::Routed(RouteByKey(spec.right_keys))};
  } else if (spec.kind == JoinKind::kRight || spec.kind == JoinKind::kFull) {
    node.is_single = true;
  } else {
    node.inputs[1].kind = Partitioning::Kind::kBroadcast;
  }
  return Add(where, std::move(node), {std::move(left), std::move(right)}, InputOrder::kLastFirst);
}

Result<Chain> GraphBuilder::AddSort(const Placement& where, Stream input, SortSpec spec) {
  if (!where.is_serial) {
    spec.phase = SortPhase::kLocal;
    ARROW_ASSIGN_OR_RAISE(Chain runs, Add(where, InEachTask(MakeSort(spec)), {std::move(input)}));
    input = {.chains = {std::move(runs)}};
    spec.phase = SortPhase::kGlobal;
  }
  return Add(where, InOneTask(MakeSort(std::move(spec))), {std::move(input)});
}

Result<Chain> GraphBuilder::AddLimit(const Placement& where, Stream input, int64_t offset,
                                     std::optional<int64_t> limit) {
  return Add(where, InOneTask(MakeLimit(offset, limit)), {std::move(input)});
}

Result<Chain> GraphBuilder::AddInOrder(OperatorNode node, std::vector<Stream> inputs) {
  const Placement where{node.name, /*is_serial=*/true};
  const size_t count = inputs.size();
  return Add(where, InOneTask(std::move(node.factory), count), std::move(inputs));
}

Result<Chain> GraphBuilder::AddKeyed(OperatorNode node, std::vector<Stream> inputs,
                                     const std::vector<std::vector<int>>& keys,
                                     const std::string& instance) {
  node.is_single = keys.front().empty();
  for (const std::vector<int>& key : keys) {
    node.inputs.push_back(node.is_single ? Partitioning() : Partitioning::Routed(RouteByKey(key)));
  }
  shared_[instance] = graph_.operators.size();
  return AddOnStream(std::move(node), std::move(inputs));
}

std::optional<Chain> GraphBuilder::FindShared(const std::string& instance) const {
  const auto found = shared_.find(instance);
  if (found == shared_.end()) return std::nullopt;
  return Chain{.result = found->second, .is_continuous = true};
}

Result<Chain> GraphBuilder::AddWatermarkReader(OperatorFactory factory, Stream input) {
  OperatorNode node = InEachTask(std::move(factory));
  node.name = "CURRENT_WATERMARK";
  node.awaits_watermarks = true;
  return AddOnStream(std::move(node), {std::move(input)});
}

Result<Chain> GraphBuilder::AddLookupJoin(const Placement& where, LookupJoinSpec spec, Stream input,
                                          bool is_bounded) {
  ARROW_ASSIGN_OR_RAISE(OperatorFactory factory, MakeLookupJoin(spec));
  OperatorNode node = InEachTask(std::move(factory));
  node.lookup = std::move(spec.table.lookup);
  if (is_bounded) return Add(where, std::move(node), {std::move(input)});
  node.name = where.name;
  return AddOnStream(std::move(node), {std::move(input)});
}

Stream GraphBuilder::AddStreamLimit(Stream input, int64_t limit) {
  OperatorNode node = InOneTask(MakeLimit(0, limit));
  node.name = "LIMIT";
  ColumnIds columns = input.columns;
  return {{AddOnStream(std::move(node), {std::move(input)})}, std::move(columns)};
}

Chain GraphBuilder::AddOnStream(OperatorNode node, std::vector<Stream> inputs) {
  const size_t index = graph_.operators.size();
  graph_.operators.push_back(std::move(node));
  for (int input = 0; input < std::ssize(inputs); ++input)
    Lead(std::move(inputs[input]), Target::Operator(index, input));
  return {.result = index, .is_continuous = true};
}

void GraphBuilder::Lead(Stream stream, Target target) {
  for (Chain& chain : stream.chains) {
    if (chain.is_continuous) {
      graph_.operators[chain.result].outputs.push_back({target, std::move(chain.transforms)});
      continue;
    }
    if (!target.is_sink()) chain.via = target;
    source_chains_.push_back(std::move(chain));
  }
}

std::vector<Chain> GraphBuilder::EndQuery(Stream result, size_t sink) {
  Lead(std::move(result), Target::Sink(sink));
  shared_.clear();
  return std::exchange(source_chains_, {});
}

Result<Chain> GraphBuilder::Add(const Placement& where, OperatorNode node,
                                std::vector<Stream> inputs, InputOrder order) {
  std::vector<Chain> chains;
  for (Stream& input : inputs) {
    ARROW_ASSIGN_OR_RAISE(chains.emplace_back(), Concatenate(where, std::move(input)));
  }
  node.name = where.name;
  node.is_single |= where.is_serial;
  node.is_bounded = true;
  Chain added{.result = graph_.operators.size()};
  graph_.operators.push_back(std::move(node));
  for (int input = 0; input < std::ssize(chains); ++input) {
    Chain& chain = chains[input];
    ARROW_RETURN_NOT_OK(Connect(where, chain, Target::Operator(added.result, input)));
    added.scans.insert(added.scans.end(), chain.scans.begin(), chain.scans.end());
    const auto place =
        order == InputOrder::kLastFirst ? added.scan_order.begin() : added.scan_order.end();
    added.scan_order.insert(place, chain.scan_order.begin(), chain.scan_order.end());
  }
  return added;
}

Result<Chain> GraphBuilder::Concatenate(const Placement& where, Stream stream) {
  const size_t count = stream.chains.size();
  if (count == 1) return std::move(stream.chains.front());
  std::vector<Stream> parts;
  for (Chain& chain : stream.chains) parts.push_back({.chains = {std::move(chain)}});
  return Add(where, InEachTask(MakeConcatenate(static_cast<int>(count)), count), std::move(parts));
}

Status GraphBuilder::Connect(const Placement& where, Chain& chain, Target target) {
  if (!chain.scan) {
    graph_.operators[chain.result].outputs.push_back({target, std::move(chain.transforms)});
    return Status::OK();
  }
  const ScannedTable* table = chain.scan->table.get();
  ARROW_ASSIGN_OR_RAISE(SourcePlan read, OpenScans(planning_, {&*chain.scan}, WatermarkUse::kNone));
  TransformChain transforms = std::move(read.branches.front().transforms);
  transforms.insert(transforms.end(), chain.transforms.begin(), chain.transforms.end());
  SourceNode& node = graph_.sources.emplace_back(std::move(read.node));
  node.outputs = {{target, std::move(transforms)}};
  node.is_scan = true;
  node.is_single = where.is_serial;
  if (chain.scan->partition_conditions.empty()) {
    node.split_group = split_groups_.emplace(table, split_groups_.size()).first->second;
  }
  chain.scans = {{graph_.sources.size() - 1, table}};
  chain.scan_order = {graph_.sources.size() - 1};
  return Status::OK();
}

}  // namespace inlet::planner
