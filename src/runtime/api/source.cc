#include "runtime/api/source.h"

#include <algorithm>

#include "base/memory_budget.h"

namespace inlet {

int64_t ReadContext::max_buffer_bytes() const {
  return CapacityOf(memory) / 16 * 3 / local_task_count / std::max(source_count, 1);
}

}  // namespace inlet
