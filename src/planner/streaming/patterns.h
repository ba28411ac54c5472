// These are the parts of recognition. Each takes a step whose inputs have been recognised, and
// returns the continuous steps that replace it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "planner/planning.h"

namespace inlet::planner {

/// Derives the node's properties, and makes it.
NodePtr Derived(const Planning& planning, Node node);
NodePtr Continuous(const Planning& planning, Node node);
/// Puts the steps on the base, the lowest first, and returns the top.
NodePtr Stack(const Planning& planning, NodePtr base, std::vector<Node> steps);

/// Refuses an input with updates or deletes, unless it ends.
Status CheckInsertOnly(const Node& node);
/// Returns the domain of a time attribute, or an error that says why the column is none.
Result<TimeDomain> FindTimeDomain(const Planning& planning, const Node& node, ColumnId time);

// recognize_windows.cc

/// Aggregates windows without first giving each row its window, if the steps between allow that.
/// `between` lists those from the top, and `windows` is a Windows or a Sessions. Returns null if
/// not.
NodePtr FuseWindowAggregate(const Planning& planning, const Node& aggregate,
                            std::span<const Node* const> between, const Node& windows);
NodePtr RecognizeAggregate(const Planning& planning, Node node);
Result<NodePtr> RecognizeSessions(Planning& planning, const Node& node);

// recognize_ranks.cc

/// Takes the conditions that bound a ROW_NUMBER out of the list, and makes the OVER a rank. Returns
/// null if they give it no last rank.
Result<NodePtr> RecognizeRank(const Planning& planning, const Node& over, Expressions& conditions);
Result<NodePtr> RecognizeOver(const Planning& planning, Node node);
Result<NodePtr> RecognizeSort(const Planning& planning, Node node);

// recognize_joins.cc

Result<NodePtr> RecognizeJoin(const Planning& planning, Node node);

}  // namespace inlet::planner
