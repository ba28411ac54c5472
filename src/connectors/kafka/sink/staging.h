// An exactly-once Kafka sink stages its records until their checkpoint is saved, as Arrow IPC
// streams in the job's directory.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/kafka/sink/target.h"
#include "connectors/staging_folder.h"

namespace inlet::kafka {

/// Flushed describes the records that one writer has made durable at a barrier.
struct Flushed {
  /// Empty if the records are in Kafka already.
  std::string file;
  int64_t records = 0;
  int task_index = 0;
  /// One of the topics that they are for.
  std::string topic;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Flushed, file, records, task_index, topic)
};

class Staging : public StagingFolder {
 public:
  Staging(std::shared_ptr<Storage> storage, const Attempt& attempt)
      : StagingFolder(std::move(storage), attempt, "kafka") {}

  /// Fails unless the file holds exactly the records that were flushed.
  Status Read(const Flushed& flushed,
              const std::function<Status(const arrow::RecordBatch&)>& consume) const;
};

/// Returns the writer of an exactly-once sink, which sends nothing.
Result<std::unique_ptr<SinkWriter>> MakeStagingWriter(std::shared_ptr<const Target> target,
                                                      const WriteContext& context);

}  // namespace inlet::kafka
