#include "runtime/task/task_spec.h"

#include <algorithm>

namespace inlet {

int64_t TaskSpec::BatchRows() const {
  int64_t rows = options.batch_rows;
  for (const SinkNode& node : graph.sinks) {
    const int64_t limit = node.sink->traits().rows_per_second;
    if (limit > 0) rows = std::clamp<int64_t>(limit / task_count() / 10, 1, rows);
  }
  return rows;
}

ReadContext TaskSpec::MakeReadContext(const SourceNode& source, int task) const {
  // The scans of a bounded query are read one after the other, so they count as one.
  const size_t readers = graph.sources.size() - std::max<size_t>(graph.scan_count(), 1) + 1;
  return {.task_index = task,
          .task_count = source.is_single ? 1 : task_count(),
          .local_task_count = source.is_single ? 1 : local_task_count,
          .source_count = static_cast<int>(readers),
          .has_workers = source.has_workers,
          .catch_up = catch_up && !source.is_scan,
          .batch_rows = BatchRows(),
          .memory = memory,
          .keeps_records = graph.dead_letters.has_value()};
}

// A watermark that passes a quiet split makes its next rows late, so only the script may allow
// that.
Duration TaskSpec::IdleTimeout(const SourceNode& source) const {
  const bool may_pass = options.sets_idle_timeout || !graph.AwaitsWatermarks();
  return source.idle_timeout.value_or(may_pass ? options.idle_timeout : Duration(0));
}

bool TaskSpec::AwaitsSplits(const SourceNode& source) const {
  return source.watermark && graph.AwaitsWatermarks() && source.source->traits().grows_by_splits;
}

OperatorContext TaskSpec::MakeOperatorContext(const OperatorNode& node, int task) const {
  return {.task_index = task,
          .task_count = node.is_single ? 1 : task_count(),
          .batch_rows = BatchRows(),
          .clock = clock,
          .memory = memory};
}

}  // namespace inlet
