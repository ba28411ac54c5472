// A job's plan says which queries load which sources into which sinks. Checkpoints are matched
// against it when the job starts, and each attempt then makes its JobGraph from it.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/api/job_graph.h"

namespace inlet {

/// A branch is the way of one query from one source to one sink.
struct Branch {
  TransformChain transforms;
  size_t sink_index = 0;
  /// If set, the rows reach the sink by way of this input in JobPlan::stateful.
  std::optional<Target> via;
  /// The branch takes the batches with this SplitBatch::table.
  size_t table = 0;

  /// This counts the INSERTs of the statement.
  size_t insert = 0;
  /// This is a digest of the INSERT's query, and of which of that query's sources this is.
  /// Checkpoints know the branch by it, so it must not change between releases.
  std::string query;
  /// The INSERT's static partition is written as `dt=eu`.
  std::string partition;
  /// A repeatable query gives the same rows whenever it runs over the same input.
  bool is_repeatable = true;
};

/// A bounded query is a part of JobPlan::stateful whose inputs all end. Its state is never saved: a
/// checkpoint records only whether its whole result has been written, and a crash runs it again.
struct BoundedQuery {
  /// Checkpoints know the query by this, which names the tables that it reads.
  std::string identity;
  /// This operator gives the result.
  size_t result = 0;
  /// For each table that it reads, these are the sources that scan it.
  std::vector<std::vector<size_t>> scans;
  /// This is its part of JobGraph::scan_order.
  std::vector<size_t> scan_order;
};

/// Returns the identity of a bounded query that reads tables with these identities.
std::string QueryIdentity(const std::set<std::string>& tables);
/// Returns the names in the identity of a source or of a bounded query.
std::set<std::string> TablesOfIdentity(std::string_view identity);

/// A source table is one table of the script, or the result of a bounded query.
struct SourceTable {
  std::string name;
  /// This is null for a bounded query.
  std::shared_ptr<const Source> source;
  SourceTraits traits;
};

/// A source plan is what a job keeps one position in: a source, or a bounded query's result.
struct SourcePlan {
  /// The node has no edges yet. For a bounded query it has only a name.
  SourceNode node;
  std::vector<Branch> branches;
  /// A merged source lists the tables that it was made of.
  std::vector<SourceTable> merged;
  std::optional<BoundedQuery> query;

  SourceTraits traits() const;
  /// Returns the sinks that its branches lead to, each once.
  std::vector<size_t> Sinks() const;
  /// Returns the tables that Branch::table counts.
  std::vector<SourceTable> Tables() const;
};

struct SinkPlan {
  std::string table;
  std::shared_ptr<const Sink> sink;
};

/// A reader's layout says which branches share one read of a source. A source has several readers
/// while its branches are at different positions.
struct ReaderLayout {
  size_t source = 0;
  /// For each table that the reader serves, these are the branches that take its rows.
  std::vector<std::vector<size_t>> tables;
};

/// A job plan is all that one INSERT, statement set or SELECT reads and writes. Its sinks commit
/// together.
struct JobPlan {
  std::vector<SourcePlan> sources;
  std::vector<SinkPlan> sinks;
  /// This part of the graph is the same in every attempt: the operators, and the scans that feed
  /// the bounded queries. It has no sinks.
  JobGraph stateful = {};
  /// This says whether a column that is added to a source's table would reach a sink.
  bool takes_added_columns = false;

  bool bounded() const;
  /// Replaces the sources with one for each of these readers.
  Status Arrange(const std::vector<ReaderLayout>& readers);
};

}  // namespace inlet
