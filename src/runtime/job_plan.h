#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/api/sink.h"
#include "runtime/api/source.h"
#include "runtime/api/transform.h"

namespace inlet {

/// The way from a source to one sink.
struct Branch {
  TransformChain operators;
  size_t sink_index = 0;
  /// The SplitBatch::table whose rows it takes.
  size_t table = 0;

  /// Which INSERT of the statement it is of.
  size_t insert = 0;
  /// A digest of the INSERT's query, and of which of that query's sources this is. Checkpoints know
  /// the branch by it, so it must not change between releases.
  std::string query;
  /// The INSERT's static partition, as `dt=eu`.
  std::string partition;
  /// Whether the query gives the same rows whenever it runs over the same input.
  bool is_repeatable = true;
};

/// One table of the script, as a source.
struct SourceTable {
  std::string name;
  std::shared_ptr<const Source> source;
};

struct SourcePlan {
  /// For messages: `shop.orders_in`.
  std::string table;
  std::shared_ptr<const Source> source;
  /// Run once for all branches: computed columns and casts of metadata.
  TransformChain prelude;
  /// From the prelude's rows, one timestamp column: each row's watermark. Null without one.
  std::shared_ptr<const Transform> watermark;
  bool watermark_is_instant = false;
  /// The table's `scan.watermark.idle-timeout`, which beats the session's.
  std::optional<Duration> idle_timeout;
  std::vector<Branch> branches;
  /// For a source from SupportsMerging::Merge, the tables that it was made of.
  std::vector<SourceTable> joined;

  bool Feeds(size_t sink) const;
  /// Returns the tables that Branch::table counts.
  std::vector<SourceTable> Tables() const;
};

struct SinkPlan {
  std::string table;
  std::shared_ptr<const Sink> sink;
};

/// One reader of a source. There are several while its branches are at different positions.
struct ReaderLayout {
  size_t source = 0;
  /// For each table that the reader serves, the indices of the branches that take its rows.
  std::vector<std::vector<size_t>> tables;
};

/// All that one INSERT, statement set or SELECT reads and writes. Its sinks commit together.
struct JobPlan {
  std::vector<SourcePlan> sources;
  std::vector<SinkPlan> sinks;
  /// Whether a column that a source gains would reach a sink.
  bool takes_added_columns = false;

  bool bounded() const;
  /// Replaces the sources with one for each of these readers.
  Status Arrange(const std::vector<ReaderLayout>& readers);
};

}  // namespace inlet
