#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "operators/aggregate/group_aggregate.h"
#include "operators/aggregate/reducer.h"
#include "types/key_encoder.h"

namespace inlet {

/// A group holds the cells of all calls, and counts the rows that have been added and not
/// retracted.
struct Group {
  int64_t rows = 0;
  std::vector<Cell> cells;
};

/// A row aggregator applies several calls to one group at a time. Each group has a `scope`: a key
/// under which its maps are, and which must not start with another group's.
class RowAggregator {
 public:
  /// A row has one argument for each call, which is empty if the call skips the row.
  using Arguments = std::span<const std::string_view>;

  /// The table and the counter must outlive the aggregator.
  RowAggregator(std::vector<AggregateCall> calls, ReducerInput input, MapTable& maps,
                int64_t& sequence, ListPlace lists);
  /// This one keeps its maps in the state's table 'v'.
  RowAggregator(const StreamAggregates& aggregates, const OperatorState& state, ListPlace lists);

  /// Returns the columns of the results.
  static Fields ResultColumns(const std::vector<AggregateCall>& calls);

  void BeginBatch(const arrow::RecordBatch& batch);
  /// These two return arguments that are valid until the next call of either.
  Arguments ArgumentsOf(int64_t row);
  Arguments Unpack(std::string_view* bytes);
  static void Pack(Arguments arguments, std::string* out);

  /// Removes a saved group from the start of the bytes. No bytes give a group without rows.
  void Load(std::string_view* bytes, Group& group) const;
  void Load(std::string_view bytes, Group& group) const { Load(&bytes, group); }
  static void Save(const Group& group, std::string* out);

  void Add(StateKey scope, Group& group, Arguments arguments);
  void Retract(StateKey scope, Group& group, Arguments arguments);
  void Merge(StateKey scope, Group& group, StateKey other_scope, const Group& other);
  void AppendResults(StateKey scope, const Group& group, std::string* out);
  /// Deletes the maps of a group.
  void Clear(StateKey scope);

 private:
  struct Call {
    AggregateCall call;
    std::unique_ptr<Reducer> reducer;
    std::string map_names;
    /// These are the batch's values, and whether each passes the FILTER, if there is one.
    const EncodedKeys* values = nullptr;
    std::vector<bool> passes = {};
  };

  /// The DISTINCT calls of one argument share a map, under the first of them. It says how many
  /// copies of each value each call has.
  using DistinctCalls = std::vector<size_t>;

  /// Changes a value's copies by `changes_`, and tells each call of its first and its last.
  void ChangeCopies(StateKey scope, Group& group, const DistinctCalls& calls,
                    std::string_view value);
  void MergeDistinct(StateKey scope, Group& group, StateKey other_scope, const Group& other,
                     const DistinctCalls& calls);
  void ChangeDistinct(StateKey scope, Group& group, Arguments arguments, int64_t by);

  CallMaps MapsOf(StateKey scope, size_t call) { return {maps_, scope, call, sequence_, owner_}; }

  MapTable& maps_;
  int64_t& sequence_;
  const bool retracts_;
  std::vector<Call> calls_;
  std::vector<DistinctCalls> distinct_;
  std::vector<int64_t> changes_;
  std::vector<int64_t> copies_;
  std::string saved_copies_;
  std::map<int, EncodedKeys> columns_;
  std::vector<std::string_view> arguments_;
  std::string owner_;
};

}  // namespace inlet
