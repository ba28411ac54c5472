#pragma once

#include <arrow/buffer.h>

#include <memory>
#include <string>

namespace inlet::cluster {

/// A frame is what passes between a worker and the Flink subtask that started it. Flink looks at
/// the kind and the address alone, except where the payload is text. flink/'s Frames.java is the
/// other half.
struct Frame {
  enum class Kind : char {
    /// The first that a worker gets: the job.
    kJob = 'J',
    /// From a task to the coordinator, and to the task at the address. Both are Flink's records.
    kToCoordinator = 'C',
    kToPeer = 'P',
    /// From the coordinator to the task at the address, through Flink's enumerator.
    kToTask = 'T',
    kSplits = 'S',
    /// From the coordinator: the job is over.
    kEnd = 'E',
    /// Text: lines of a name and an integer.
    kMetrics = 'M',
    /// Text: why Flink should restart the job, or fail it for good.
    kRestart = 'R',
    kFail = 'F',
  };
  static constexpr int32_t kEveryTask = -1;

  static Frame Text(Kind kind, std::string text) {
    return {kind, 0, arrow::Buffer::FromString(std::move(text))};
  }

  Kind kind = Kind::kEnd;
  int32_t address = 0;
  std::shared_ptr<arrow::Buffer> payload;
};

}  // namespace inlet::cluster
