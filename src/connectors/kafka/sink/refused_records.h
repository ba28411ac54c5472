#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/kafka/sink/record_check.h"

namespace inlet::kafka {

/// RefusedRecords takes the records that Kafka will not have out of one transaction. They become
/// dead letters if the job's settings allow that, and an error that names them if not.
class RefusedRecords {
 public:
  /// `name` is the transaction's, for the file of dead letters. `target` must outlive this.
  RefusedRecords(const Target& target, std::string name, RefusedRows::Cause cause)
      : target_(target), name_(std::move(name)), cause_(cause) {}

  Status Add(const arrow::RecordBatch& records, const std::vector<UnfitRecord>& unfit);
  /// Leaves the dead letters as a durable draft, to be published once the transaction commits.
  Status Close();

 private:
  const Target& target_;
  const std::string name_;
  const RefusedRows::Cause cause_;
  int64_t count_ = 0;
  std::string examples_;
  std::unique_ptr<FileWriter> draft_;
};

}  // namespace inlet::kafka
