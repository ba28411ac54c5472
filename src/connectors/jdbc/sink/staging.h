#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json.h"
#include "connectors/staging_folder.h"
#include "types/batch.h"

namespace inlet::jdbc {

/// Flushed describes what one writer has taken since the last barrier.
struct Flushed {
  int64_t rows = 0;
  /// These must be written in their order. There are none if the rows are in the table already.
  std::vector<std::string> files;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Flushed, rows, files)
};

/// Staging keeps the rows of an exactly-once sink until their checkpoint is saved. Each file is one
/// batch as an Arrow IPC stream, in the job's directory, and becomes one transaction.
class Staging : public StagingFolder {
 public:
  Staging(std::shared_ptr<Storage> storage, const Attempt& attempt)
      : StagingFolder(std::move(storage), attempt, "jdbc") {}

  /// Returns the name of the new file, which is durable after Sync.
  Result<std::string> Write(const arrow::RecordBatch& rows) const;
  /// Returns null if the file does not exist.
  Result<BatchPtr> Read(const std::string& name) const;
};

}  // namespace inlet::jdbc
