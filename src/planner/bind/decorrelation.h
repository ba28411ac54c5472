#pragma once

#include "planner/bind/binder.h"

namespace inlet::planner {

/// Rewrites a subquery that reads the proxies of `correlation`, so that it gives its rows for all
/// values that they take in `outer`, with the proxies as columns.
Result<NodePtr> Decorrelate(Planning& planning, const NodePtr& subquery,
                            const Correlation& correlation, const NodePtr& outer, const Span& span);

/// Returns, for each pair, the condition that they are equal or both NULL.
Result<Expressions> MatchAll(const Planning& planning, const Expressions& left,
                             const Expressions& right);

}  // namespace inlet::planner
