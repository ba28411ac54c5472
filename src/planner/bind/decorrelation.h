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

/// Takes the conditions on the outer query out of the subquery's top filters, and returns them as
/// conditions of the join. Returns nothing, and changes nothing, if it reads the outer query
/// elsewhere.
Result<std::optional<Expressions>> PullUpConditions(const Planning& planning,
                                                    const Correlation& correlation,
                                                    NodePtr& subquery);

}  // namespace inlet::planner
