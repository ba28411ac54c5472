// Some tables can be streamed as changes or as inserts. They give changes wherever the query can
// take them. A table that is read as inserts is told which other changes would spoil the result.
#pragma once

#include <functional>

#include "planner/planning.h"

namespace inlet::planner {

/// A recognition returns a plan with its stream properties, or refuses it.
using Recognition = std::function<Result<NodePtr>(const Node&)>;

/// Returns whether the plan reads a table that can be streamed either way.
bool HasChoiceOfStream(const Node& node);

/// Recognises the plan, with as few tables read as inserts as its steps and its reader allow.
Result<NodePtr> RecognizeWithMostChanges(Planning& planning, const NodePtr& node,
                                         bool reader_takes_changes, const Recognition& recognize);

/// Adds to Planning::needing_deletes and needing_updates. REQUIRES: the plan is recognised.
void NoteNeededChanges(Planning& planning, const Node& node, bool reader_replaces_rows);

}  // namespace inlet::planner
