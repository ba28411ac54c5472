#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/mysql/rows/row_builder.h"
#include "connectors/mysql/source_state.h"
#include "mysql/binlog/rows_event.h"

namespace inlet::mysql {

/// Pending changes are those of one capture that have not been emitted yet.
struct PendingChanges {
  RowBuilder rows;
  /// As Snapshot::Withhold takes them.
  std::vector<Key> keys = {};
};

/// A TableDecoder turns the logged rows of one table, as one table map describes them, into the
/// changes of each capture that matches it. One thread.
class TableDecoder {
 public:
  /// `pending` has an entry for each capture. It, the name, the spec and the state must outlive
  /// this.
  static Result<std::unique_ptr<TableDecoder>> Make(const TableId& table, TableMap map,
                                                    Definition definition, JsonStyle style,
                                                    const SourceSpec& spec, SourceState& state,
                                                    std::vector<PendingChanges>& pending);

  const TableId& table() const { return *table_; }
  const TableMap& map() const { return map_; }
  /// Returns whether a row has every column that is needed of it.
  bool IsWhole(const RowImage& row) const;
  /// Returns the first column that is read and whose ENUM or SET label in this row may hide an
  /// emoji, or null; see Column::IsDoubtful.
  const Column* FindDoubtful(const RowImage& row) const;
  /// Takes the labels of a definition with the same columns.
  void Relabel(const Definition& definition);
  /// Appends one change. As in Flink, an update of the key is a delete and an insert.
  Status Append(RowsEvent::Operation operation, const RowImage& first, const RowImage& second,
                uint32_t seconds);

 private:
  struct Target {
    PendingChanges* pending = nullptr;
    const CaptureState* state = nullptr;
    JsonStyle style;
    RowBuilder::Mapping mapping;
    bool is_in_snapshot = false;
    /// The columns that its snapshot goes by, if it had one left when this was made.
    std::vector<size_t> snapshot_key;
  };

  TableDecoder() = default;
  Status AppendRow(const RowImage& row, RowOrigin origin);
  /// Returns the decoded value. It is null for NULL, and for a damaged value, which is remembered.
  const Value* Decode(const RowImage& row, size_t index, JsonStyle style);

  const TableId* table_ = nullptr;
  TableMap map_;
  Definition definition_;
  std::vector<size_t> key_;
  std::vector<size_t> needed_;
  /// The columns that are read and had doubtful labels.
  std::vector<size_t> doubtful_;
  std::vector<Target> targets_;

  Value value_;
  std::string scratch_;
  std::optional<size_t> damaged_;
};

}  // namespace inlet::mysql
