#include "planner/streaming/changelog.h"

#include <algorithm>

#include "planner/layout.h"
#include "planner/row_order.h"
#include "planner/scanned_table.h"
#include "planner/streaming/patterns.h"

namespace inlet::planner {
namespace {

/// Returns whether a scan's changes can be taken as they are.
bool Satisfies(const Node& node, const ChangelogNeed& need) {
  const Scan& scan = *node.As<Scan>();
  const ScannedTable& table = *scan.table;
  if (need.is_final || !table.traits.changelog) return true;
  if (need.is_exact) return !table.is_applied_by_key();
  if (!table.traits.omits_old_rows) return true;
  const TableDefinition& definition = table.definition();
  const SourceKey& key = *table.traits.key;
  const Layout index_of(node.defines);
  return std::ranges::all_of(need.stable, [&](ColumnId id) {
    const std::string& name = definition.columns[scan.positions[index_of(id)]].name;
    return std::ranges::count(key.columns, name) + std::ranges::count(key.carried, name) > 0;
  });
}

ChangelogNeed NeedOfInput(const Node& node, size_t input, ChangelogNeed need) {
  // A delete must keep its own time, which normalising would replace with the old row's.
  if (input == 1 && IsTemporalJoin(node)) {
    const ColumnIds& key = node.As<Join>()->right_keys;
    return {.stable = {key.begin(), key.end()}};
  }
  if (node.stream.is_continuous) {
    return {.is_final = !TakesChanges(node, input), .is_exact = true};
  }
  if (IsLookupJoin(node) && !node.stream.is_bounded) return need;
  if (KeepsState(node)) return {.is_final = true};
  const ColumnSet stable = std::exchange(need.stable, {});
  const Layout index_of(node.defines);
  for (const ColumnId id : stable) {
    if (std::ranges::count(node.defines, id) == 0) {
      need.stable.insert(id);
    } else if (const auto* compute = node.As<Compute>()) {
      need.stable.merge(compute->values[index_of(id)]->UsedColumns());
    } else if (const auto* all = node.As<Union>()) {
      need.stable.insert(all->columns[input][index_of(id)]);
    }
  }
  // A step that drops or multiplies rows can take them back only by what it has read.
  if (node.As<Filter>() != nullptr || node.As<Unnest>() != nullptr ||
      node.As<Windows>() != nullptr) {
    need.stable.merge(Reads(node));
  }
  return need;
}

// The table may change between a row and its retraction. Unless the reader needs only left columns
// to take a row back, the join must remember what it gave.
bool MustReplayRetractions(const Node& node, const ChangelogNeed& need) {
  if (!IsLookupJoin(node) || node.stream.mode.is_insert_only()) return false;
  return !need.finds_by_key || !Includes(Provides(*node.inputs[0]), need.stable);
}

NodePtr WithOldRowsAsNeeded(const Planning& planning, Node node, const ChangelogNeed& need) {
  if (const std::optional<ColumnSet> key = OwnKey(node)) {
    node.stream.mode.has_old_rows =
        need.is_exact || need.wants_old_rows || !Includes(*key, need.stable);
  }
  return Derived(planning, std::move(node));
}

/// Returns whether a column of the key has another constant in each input of a union.
bool TellsInputsApart(const Node& node, const ColumnSet& key) {
  return std::ranges::any_of(key, [&](ColumnId id) {
    std::set<std::string> constants;
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      constants.insert(FindConstant(*node.inputs[input],
                                    node.As<Union>()->columns[input][Layout(node.defines)(id)]));
    }
    return constants.size() == node.inputs.size() && !constants.contains("");
  });
}

}  // namespace

NodePtr InferChangelog(const Planning& planning, const Node& original, const ChangelogNeed& need) {
  Node node = original;
  if (const Scan* scan = node.As<Scan>()) {
    const std::optional<ColumnIds> key = FindScanned(node, scan->table->key);
    if (!key || Satisfies(node, need)) return MakeNode(std::move(node));
    Origin origin{"ChangelogNormalize", node.origin.span};
    if (const auto& own = scan->table->traits.key; own && own->outlives_ttl)
      origin.ttls[0] = Duration(0);
    node = {.step = Normalize{*key},
            .inputs = {MakeNode(std::move(node))},
            .origin = origin,
            .stream = {.is_continuous = true}};
    return WithOldRowsAsNeeded(planning, std::move(node), need);
  }
  if (MustReplayRetractions(node, need)) {
    node.stream.is_continuous = true;
    node.stream.mode.has_old_rows = true;
  }
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    node.inputs[input] =
        InferChangelog(planning, *node.inputs[input], NeedOfInput(node, input, need));
  }
  return WithOldRowsAsNeeded(planning, std::move(node), need);
}

// Without state no exchange reorders the changes. The sink's key is then taken at its word, unless
// the source declares a key that it is not computed from, or a row could move between two sources.
bool NeedsMaterializer(const Node& node, ColumnSet key) {
  if (node.stream.HasUpsertKeyWithin(key)) return false;
  if (node.stream.has_state) return true;
  if (node.stream.mode.is_insert_only() || node.As<Unnest>() != nullptr) return false;
  if (node.inputs.empty()) return !node.stream.upsert_keys.empty();
  if (IsLookupJoin(node)) {
    const ColumnIds& asked = node.As<Join>()->right_keys;
    return !node.inputs[1]->stream.HasUpsertKeyWithin({asked.begin(), asked.end()}) ||
           !Includes(Provides(*node.inputs[0]), key) || NeedsMaterializer(*node.inputs[0], key);
  }
  if (node.inputs.size() > 1 && !TellsInputsApart(node, key)) return true;
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    const ColumnSet below =
        node.As<Filter>() != nullptr ? key : NeedOfInput(node, input, {.stable = key}).stable;
    if (NeedsMaterializer(*node.inputs[input], below)) return true;
  }
  return false;
}

// A value such as CURRENT_TIMESTAMP would differ between a row and its retraction.
NodePtr AddMaterializer(const Planning& planning, const NodePtr& node, const ColumnIds& key,
                        const Span& span) {
  std::vector<Node> for_key;
  std::vector<Node> others;
  ColumnSet needed(key.begin(), key.end());
  NodePtr top = node;
  for (; top->As<Compute>() != nullptr; top = top->inputs[0]) {
    for_key.push_back({.step = Compute{}});
    others.push_back({.step = Compute{}});
    for (size_t index = 0; index < top->defines.size(); ++index) {
      const ExpressionPtr& value = top->As<Compute>()->values[index];
      const bool is_needed = needed.contains(top->defines[index]);
      if (is_needed) needed.merge(value->UsedColumns());
      Node& part = is_needed ? for_key.back() : others.back();
      std::get<Compute>(part.step).values.push_back(value);
      part.defines.push_back(top->defines[index]);
    }
  }
  others.push_back({.step = Materialize{key},
                    .origin = {"UpsertMaterialize", span},
                    .stream = {.is_continuous = true}});
  others.insert(others.end(), for_key.begin(), for_key.end());
  return Stack(planning, top, {others.rbegin(), others.rend()});
}

}  // namespace inlet::planner
