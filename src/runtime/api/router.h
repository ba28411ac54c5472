#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/status.h"
#include "types/batch.h"

namespace inlet {

/// A router divides the rows of an exchange among the tasks, so that rows with one key meet. Each
/// sending task has its own.
class Router {
 public:
  virtual ~Router() = default;
  /// Returns one batch for each task, or null where that task gets no row.
  virtual Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) = 0;
};

using RouterFactory = std::function<std::unique_ptr<Router>(int task_count)>;

}  // namespace inlet
