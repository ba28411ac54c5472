#include "planner/streaming/insert_streams.h"

#include <algorithm>

#include "planner/row_order.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

using TableList = std::vector<const ScannedTable*>;

/// A scan's use says what the steps above it do with its rows.
struct ScanUse {
  /// A step drops or multiplies them, by what it reads.
  bool is_filtered = false;
  bool is_kept = false;
};

void VisitScans(const Node& node, ScanUse use,
                const std::function<void(const ScannedTable&, ScanUse)>& visit) {
  if (const Scan* scan = node.As<Scan>()) visit(*scan->table, use);
  use.is_kept |= IsLookupJoin(node) ? node.stream.is_continuous : KeepsState(node);
  use.is_filtered |= !node.As<Compute>() && !node.As<Union>() && !node.As<CurrentWatermark>();
  for (const NodePtr& input : node.inputs) VisitScans(*input, use, visit);
}

std::shared_ptr<const ScannedTable> InsertsOf(Planning& planning, const ScannedTable& table) {
  std::shared_ptr<ScannedTable>& copy = planning.tables[fmt::format("{}", fmt::ptr(&table))];
  if (copy) return copy;
  copy = std::make_shared<ScannedTable>(table);
  copy->only_inserts = true;
  copy->traits.changelog = copy->traits.omits_old_rows = false;
  copy->traits.key = {.columns = table.definition().primary_key};
  copy->key = table.PositionsOf(table.definition().primary_key);
  planning.scan_counts[copy.get()] = planning.scan_counts.at(&table);
  return copy;
}

NodePtr WithInsertsOf(Planning& planning, Node node, const TableList& tables) {
  auto* scan = std::get_if<Scan>(&node.step);
  if (scan != nullptr && std::ranges::count(tables, scan->table.get()) > 0)
    scan->table = InsertsOf(planning, *scan->table);
  for (NodePtr& input : node.inputs) input = WithInsertsOf(planning, *input, tables);
  return MakeNode(std::move(node));
}

/// Without a key, nothing can find the old rows of upserts, so they can only be passed on.
Status CheckUpsertsHaveKeys(const Node& node) {
  Status verdict;
  VisitScans(node, {}, [&](const ScannedTable& table, ScanUse use) {
    if (!table.traits.omits_old_rows || !table.key.empty()) return;
    if (!use.is_filtered && !table.traits.bounded) return;
    verdict = Error(
        "table {} needs a PRIMARY KEY, by which this query finds the rows that its "
        "changes replace",
        table.name());
  });
  return verdict;
}

}  // namespace

bool HasChoiceOfStream(const Node& node) {
  return FindNode(node, [](const Node& each) {
           return each.As<Scan>() != nullptr && each.As<Scan>()->table->traits.offers_inserts;
         }) != nullptr;
}

Result<NodePtr> RecognizeWithMostChanges(Planning& planning, const NodePtr& node,
                                         bool reader_takes_changes, const Recognition& recognize) {
  const auto attempt = [&](const TableList& tables) -> Result<NodePtr> {
    const NodePtr plan = tables.empty() ? node : WithInsertsOf(planning, *node, tables);
    ARROW_RETURN_NOT_OK(CheckUpsertsHaveKeys(*plan));
    return recognize(*plan);
  };
  const auto fits = [&](const Result<NodePtr>& plan) {
    return plan.ok() && (reader_takes_changes || (*plan)->stream.mode.is_insert_only());
  };
  Result<NodePtr> best = attempt({});
  if (fits(best) || !HasChoiceOfStream(*node)) return best;
  TableList as_inserts;
  VisitScans(*node, {}, [&](const ScannedTable& table, ScanUse) {
    if (table.traits.offers_inserts && std::ranges::count(as_inserts, &table) == 0)
      as_inserts.push_back(&table);
  });
  best = attempt(as_inserts);
  if (!fits(best)) return best;
  for (const ScannedTable* table : TableList(as_inserts)) {
    TableList fewer = as_inserts;
    std::erase(fewer, table);
    Result<NodePtr> plan = attempt(fewer);
    if (!fits(plan)) continue;
    best = std::move(plan);
    as_inserts = std::move(fewer);
  }
  return best;
}

void NoteNeededChanges(Planning& planning, const Node& node, bool reader_replaces_rows) {
  VisitScans(node, {}, [&](const ScannedTable& table, ScanUse use) {
    if (!use.is_kept && !reader_replaces_rows) return;
    planning.needing_deletes.insert(&table);
    if (use.is_filtered) planning.needing_updates.insert(&table);
  });
}

}  // namespace inlet::planner
