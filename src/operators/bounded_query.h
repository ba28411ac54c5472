// Queries that keep state, over input that ends. Columns are given by position.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "functions/expression.h"
#include "operators/aggregate/aggregate.h"
#include "operators/join/hash_join.h"
#include "operators/over/over.h"
#include "operators/sort/sort.h"
#include "runtime/job_plan.h"

namespace inlet {

class Cursor;
struct CursorContext;

/// A recipe for rows, which each run of a job opens anew. Immutable.
using BoundedQuery = std::function<Result<std::unique_ptr<Cursor>>(CursorContext&)>;

/// A table that a query reads, as the source of all its rows. The table's scans share the pointer.
using QueryInput = std::shared_ptr<const Source>;

/// Makes the query a job's source: one split, read from its start or not at all. Once that is
/// committed, each of the `inputs` is told how far it was read.
std::shared_ptr<const Source> MakeQuerySource(BoundedQuery query, std::vector<QueryInput> inputs);

/// Reads every split of `scan`, a bounded source over `input`. Those scans of an input that
/// prune no partition read the same splits, so that they agree on where the table ends.
BoundedQuery ReadSource(std::shared_ptr<const Source> scan, QueryInput input, bool prunes);
/// Rows of expressions that read no column. There is at least one.
BoundedQuery ReadValues(std::vector<Expressions> rows);
BoundedQuery ChainQuery(BoundedQuery input, TransformChain chain);
/// One input after the other.
BoundedQuery ConcatenateQueries(std::vector<BoundedQuery> inputs);
/// Stops reading its input once it has enough.
BoundedQuery LimitRows(BoundedQuery input, int64_t offset, std::optional<int64_t> limit);

/// What is left of a change stream at its end, without the row kind. A retraction removes a row
/// with the same `key`; if `unique`, so does a new row.
BoundedQuery FinalRows(BoundedQuery input, std::vector<int> key, bool unique);

/// Equal rows keep their order. With a `limit`, holds little more than that many rows.
BoundedQuery SortRows(BoundedQuery input, std::vector<SortColumn> order,
                      std::optional<int64_t> limit);

/// One row for each group: the keys, then the calls. Without keys, always one row.
BoundedQuery AggregateRows(BoundedQuery input, AggregateSpec spec);

/// Each row, followed by the calls.
BoundedQuery AggregateOver(BoundedQuery input, OverSpec spec);

/// The left columns, then the right. Holds the right input, and streams the left past it.
BoundedQuery JoinRows(BoundedQuery left, BoundedQuery right, JoinSpec spec);

}  // namespace inlet
