#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/memory_budget.h"
#include "connectors/files/sink/overflow_file.h"
#include "connectors/files/sink/sink_config.h"
#include "connectors/files/sink/staging_area.h"

namespace inlet::files {

/// PartitionFiles holds one writer's files between two barriers, for any number of partitions, in
/// bounded memory.
///
/// The first partitions to come get an open file. The rows of the others wait in an OverflowFile
/// and are written at the barrier, or when that is full, so a partition gets one file however its
/// rows were interleaved.
class PartitionFiles {
 public:
  PartitionFiles(const SinkConfig& config, const WriteContext& context);

  /// Writes rows of one partition. Partitions are numbered from 0.
  Status Write(uint32_t partition, const arrow::RecordBatch& rows);
  /// Closes and syncs everything, and starts afresh. The result is indexed by partition.
  Result<std::vector<std::vector<StagedFile>>> Finish();
  /// Writes out the fullest files' buffered rows until the rest are within the budget's allowance.
  Status SpillExcess();

 private:
  using Clock = std::chrono::steady_clock;

  struct Output {
    std::optional<OpenFile> file;
    int64_t buffered_bytes = 0;
    Clock::time_point opened;
    Clock::time_point written;
    std::vector<OverflowFile::Extent> set_aside;
    std::vector<StagedFile> closed;
  };

  bool ReserveFile();
  Status WriteToFile(Output& output, const arrow::RecordBatch& rows);
  Status SetAside(Output& output, const arrow::RecordBatch& rows);
  Status Close(Output& output);
  Status CloseAll();
  void CountBuffer(Output& output);
  Status CloseOldFiles();

  const RollingPolicy& rolling_;
  StagingArea staging_;
  int64_t bytes_per_file_;
  int64_t max_open_files_;
  int64_t max_overflow_bytes_;
  /// These count the open files' encoders, their buffered rows, and the list of the rows set aside.
  MemoryReservation file_memory_;
  MemoryReservation row_memory_;
  MemoryReservation extent_memory_;
  std::vector<Output> outputs_;
  std::optional<OverflowFile> overflow_;
  int64_t open_files_ = 0;
  int64_t buffered_bytes_ = 0;
  Clock::time_point last_check_ = Clock::now();
};

}  // namespace inlet::files
