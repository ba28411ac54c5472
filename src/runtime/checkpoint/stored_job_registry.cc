#include "runtime/checkpoint/stored_job_registry.h"

#include <utility>

#include "runtime/checkpoint/job_record.h"
#include "runtime/checkpoint/lease.h"
#include "runtime/progress/stored_jobs.h"

namespace inlet {
namespace {

class StoredJobRegistry : public JobRegistry {
 public:
  explicit StoredJobRegistry(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}

  Result<std::vector<OtherJob>> ListOtherJobs(const std::string& location,
                                              const std::string& own_id) const override {
    ARROW_ASSIGN_OR_RAISE(const auto records, ListJobRecords(*storage_, location));
    std::vector<OtherJob> jobs;
    for (const JobRecord& job : records) {
      if (job.id == own_id) continue;
      jobs.push_back({job.id, job.name, ReadUnpublishedState(*storage_, location, job)});
    }
    return jobs;
  }

  Result<std::optional<std::string>> FindLeaseToken(const std::string& directory) const override {
    return Lease::FindToken(*storage_, directory);
  }

  Result<LeaseHolder> DescribeLeaseHolder(const std::string& directory) const override {
    ARROW_ASSIGN_OR_RAISE(const auto process, Lease::FindHolder(*storage_, directory));
    ARROW_ASSIGN_OR_RAISE(const auto record, ReadJobRecord(*storage_, directory));
    LeaseHolder holder;
    if (record) holder.job_name = record->name;
    if (process) holder.process = process->ToString();
    return holder;
  }

 private:
  const std::shared_ptr<Storage> storage_;
};

}  // namespace

std::shared_ptr<const JobRegistry> MakeStoredJobRegistry(std::shared_ptr<Storage> storage) {
  return std::make_shared<StoredJobRegistry>(std::move(storage));
}

}  // namespace inlet
