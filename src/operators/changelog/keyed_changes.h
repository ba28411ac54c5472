// These transforms prepare a change stream for a sink that replaces rows by key.
#pragma once

#include <vector>

#include "operators/stateless/transforms.h"

namespace inlet {

/// Turns the old row of an update into a delete, unless the next row is a new one with the same
/// `key`. Otherwise the update changed the key, or a filter took its new row.
TransformPtr MakeDeleteOfOldRows(std::vector<int> key);

/// Checks as MakeNotNullCheck does, but lets deletes pass: they may hold nothing but their key.
TransformPtr MakeNotNullCheckOfNewRows(NotNullSpec spec);

}  // namespace inlet
