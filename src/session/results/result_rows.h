#pragma once

#include <functional>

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

}  // namespace inlet
