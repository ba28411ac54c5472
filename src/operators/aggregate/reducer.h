// A reducer applies one aggregate call to one group, a value at a time. That is what a stream
// needs, where every row gives a result and may be taken back. Values and results are in the key
// encoder's form.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "functions/aggregates/aggregate_call.h"
#include "state/map_table.h"

namespace inlet {

/// A cell is the small part of one call's state, which is stored with its group.
struct Cell {
  int64_t count = 0;
  std::string value;
};

/// A call's maps hold the part of its state in one group that grows with the values.
class CallMaps {
 public:
  CallMaps(MapTable& table, StateKey group, size_t call, int64_t& sequence, std::string& buffer)
      : table_(table), group_(group), call_(call), sequence_(sequence), buffer_(buffer) {}

  MapTable* operator->() const { return &table_; }
  /// Returns the owner of one of the maps, which is valid until the next call.
  StateKey operator[](char name) const {
    AppendBigEndian(static_cast<uint16_t>(call_), &buffer_.assign(group_.bytes));
    return {buffer_ += name, group_.group};
  }
  int64_t NextSequence() const { return ++sequence_; }

 private:
  MapTable& table_;
  StateKey group_;
  size_t call_;
  int64_t& sequence_;
  std::string& buffer_;
};

class Reducer {
 public:
  virtual ~Reducer() = default;

  virtual void Add(Cell& cell, const CallMaps& maps, std::string_view value) const = 0;
  /// REQUIRES: the reducer was made to retract.
  virtual void Retract(Cell& cell, const CallMaps& maps, std::string_view value) const = 0;
  /// Adds the values of another group, as if they came after those that are here.
  virtual void Merge(Cell& cell, const CallMaps& maps, const Cell& other,
                     const CallMaps& other_maps) const = 0;
  virtual void AppendResult(const Cell& cell, const CallMaps& maps, std::string* out) const = 0;
  /// Returns the values of a list, in order. REQUIRES: the reduction is kList.
  virtual std::vector<std::string> ListValues(const Cell&, const CallMaps&) const { return {}; }
  /// Returns the names of the maps that it uses.
  virtual std::string map_names() const { return {}; }
};

enum class ReducerInput {
  kInserts,
  kChanges,
  /// The values are what MakePreAggregate gives.
  kPartials,
};

/// A list in the cell expires with its group, but is copied for each value. That costs nothing more
/// where each value gives the whole list anyway.
enum class ListPlace { kMap, kCell };

/// The reducer takes no notice of the call's FILTER and DISTINCT.
std::unique_ptr<Reducer> MakeReducer(const AggregateCall& call, ReducerInput input,
                                     ListPlace lists);

}  // namespace inlet
