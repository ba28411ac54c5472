#pragma once

#include <optional>
#include <string>

#include "operators/keyed/keyed_operator.h"
#include "operators/rank/rank.h"

namespace inlet {

/// Ranked rows are the rows of each key in the order of a RankSpec, in the state's table 'r'. A
/// row's place is its sort key and a sequence number.
class RankedRows {
 public:
  struct Admission {
    bool is_admitted = false;
    bool is_first_row = false;
    /// This row had the last rank, and has made room.
    std::optional<std::string> evicted;
  };

  /// The spec must outlive this.
  RankedRows(const RankSpec& spec, const OperatorState& state);

  void BeginBatch(InputRows& rows) { sort_keys_ = EncodeSortKeys(rows.batch(), spec_.order); }
  /// Returns the place of a new row, which is valid until the next call.
  std::string_view PlaceOf(int64_t row);
  /// Returns a cursor at the stored row that a retraction takes back, if there is one.
  std::optional<MapTable::Cursor> Find(InputRows& rows, int64_t row);

  void Put(InputRows& rows, int64_t row, std::string_view place);
  /// Stores an insert only if it is among the kept rows, and drops the row that it pushes out.
  Admission Admit(InputRows& rows, int64_t row, std::string_view place);
  void Erase(StateKey key, std::string_view place) { rows_.Erase(key, place); }
  void Clear(StateKey key) { rows_.Clear(key); }

  /// Returns a cursor at the row of rank 1.
  MapTable::Cursor First(StateKey key) { return rows_.Seek(key, std::string_view("\0", 1)); }
  static std::string_view RowAt(const MapTable::Cursor& at) {
    return InputRows::WithoutIdentity(at.value());
  }

 private:
  int64_t Count(StateKey key);

  const RankSpec& spec_;
  /// A value is InputRows::WithIdentity. Admit keeps the number of rows under the empty key.
  MapTable& rows_;
  int64_t& sequence_;
  EncodedKeys sort_keys_;
  std::string place_;
  std::string stored_;
};

}  // namespace inlet
