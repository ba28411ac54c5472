#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "types/batch.h"
#include "types/time_zone.h"
#include "types/type.h"

namespace inlet {

/// The rows behind a TableResult.
struct ResultRows {
  Fields columns;
  TimeZone zone;
  /// Whether the rows come over time, so that they should be shown as they arrive.
  bool streaming = false;
  /// Waits for the next rows; null at the end.
  std::function<Result<BatchPtr>()> next;
};

std::shared_ptr<ResultRows> RowsOfBatch(Fields columns, BatchPtr batch, TimeZone zone = {});

/// Columns of STRING.
Result<std::shared_ptr<ResultRows>> RowsOfText(const std::vector<std::string>& names,
                                               const std::vector<std::vector<std::string>>& rows);

}  // namespace inlet
