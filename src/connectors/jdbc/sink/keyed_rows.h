#pragma once

#include <vector>

#include "runtime/api/router.h"

namespace inlet::jdbc {

/// Returns the last row of each key: first the deletes, and then the others, each in their order.
/// So a row whose key changes only in a way that the database ignores, such as case, stays.
Result<BatchPtr> LastRowOfEachKey(const BatchPtr& rows, const std::vector<int>& key);

/// Returns routers that bring together all keys that the database may call equal. They go only by
/// the key's integers, booleans and dates, so without any, one task gets every row.
RouterFactory RouteByExactParts(const arrow::Schema& schema, std::vector<int> key);

}  // namespace inlet::jdbc
