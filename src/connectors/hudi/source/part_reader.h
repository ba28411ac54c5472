#pragma once

#include <memory>

#include "base/memory_budget.h"
#include "connectors/hudi/source/gap.h"
#include "connectors/hudi/source/position.h"
#include "connectors/hudi/source/table_state.h"
#include "hudi/files/base_file.h"

namespace inlet::hudi::source {

/// A PartReader reads the parts of a position into the scan's batches, and moves the position on.
class PartReader {
 public:
  /// `scan` must outlive it.
  PartReader(const Scan& scan, const ReadContext& context);

  /// Takes a step in the first part, which it removes at its end. Null if the step gave no row.
  /// `state` is no older than the position. A file that is gone gives a Gap.
  Result<BatchPtr> Step(const TableState& state, Position* position);
  /// Forgets the open part.
  void Close();

 private:
  Result<BatchPtr> Advance(const TableState& state, Position* position);
  Result<RowStream> OpenStream(const TableState& state, const Position& position) const;
  /// Converts the rows of a file to the scan's columns.
  Result<BatchPtr> ToScanRows(const TableState& state, const Position& position,
                              BatchPtr rows) const;

  const Scan& scan_;
  ReadContext context_;
  std::shared_ptr<arrow::Schema> schema_;
  /// This is for merging the logs of the open part.
  MemoryReservation memory_{context_.memory, MemoryReservation::Kind::kPinned};
  RowStream stream_;
  /// Read ahead, so that the position leaves a part with its last rows: its files may then go.
  BatchPtr next_;
  int64_t rows_to_skip_ = 0;
  /// Of the first part, as last looked up.
  KeptFiles kept_;
};

}  // namespace inlet::hudi::source
