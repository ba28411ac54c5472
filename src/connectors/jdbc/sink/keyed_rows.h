#pragma once

#include <vector>

#include "runtime/api/router.h"

namespace inlet::jdbc {

/// Returns the last row of each key: first the deletes, and then the others, each in their order.
/// So a row whose key changes only in a way that the database ignores, such as case, stays.
Result<BatchPtr> LastRowOfEachKey(const BatchPtr& rows, const std::vector<int>& key);

/// Returns routers that bring together the rows of a key, and those of keys that differ only in
/// case or in trailing spaces, which most of MySQL's collations call equal.
RouterFactory RouteByFoldedKey(std::vector<int> key);

}  // namespace inlet::jdbc
