#include "hudi/services/rollback.h"

#include <algorithm>
#include <ranges>

#include "base/crash_point.h"
#include "formats/avro/avro_json.h"
#include "hudi/files/log_file.h"
#include "hudi/services/record_schemas.h"
#include "hudi/timeline/compaction_plan.h"
#include "hudi/timeline/partitions.h"

namespace inlet::hudi {
namespace {

Result<std::set<std::string>> InstantsInLog(const Table& table, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(const auto log, LogFileReader::Open(*table.storage, uri));
  std::set<std::string> instants;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<LogBlock> block, log->Next());
    if (!block) return instants;
    instants.emplace(block->instant());
  }
}

class RollbackPlanner {
 public:
  RollbackPlanner(const Table& table, const Timeline& timeline, const std::vector<Instant>& targets)
      : table_(table), timeline_(timeline) {
    for (const Instant& target : targets) {
      rollbacks_[target.time].target = target;
      scans_logs_ |=
          target.action == Action::kDeltaCommit || target.action == Action::kLogCompaction;
    }
  }

  Result<std::vector<Rollback>> Plan() {
    for (const Instant& compaction : timeline_.Pending(Action::kCompaction)) {
      ARROW_ASSIGN_OR_RAISE(auto plan, ReadCompactionPlan(table_, compaction.time));
      if (!plan) continue;
      for (const CompactionOperation& operation : plan->operations) {
        planned_logs_.insert(operation.log_files.begin(), operation.log_files.end());
      }
    }
    ARROW_ASSIGN_OR_RAISE(const auto listing, ListDataFiles(table_));
    for (const auto& [partition, files] : listing)
      ARROW_RETURN_NOT_OK(PlanPartition(partition, files));
    std::vector<Rollback> rollbacks;
    for (auto& [time, rollback] : rollbacks_) rollbacks.push_back(std::move(rollback));
    return rollbacks;
  }

 private:
  Status PlanPartition(const std::string& partition, const std::vector<DataFile>& files) {
    std::map<std::string, std::string> newest_base;
    for (const DataFile& file : files) {
      if (file.is_log() || !timeline_.IsCommitted(file.instant)) continue;
      newest_base[file.file_id] = std::max(newest_base[file.file_id], file.instant);
    }
    // By file id and base instant.
    using SliceKey = std::pair<std::string, std::string>;
    std::map<SliceKey, int> last_versions;
    std::map<SliceKey, std::set<std::string, std::greater<>>> appended;
    for (const DataFile& file : files) {
      // Logs named after a compaction belong to the deltacommits that followed its request.
      const auto own = rollbacks_.find(file.instant);
      if (own != rollbacks_.end() &&
          !(file.is_log() && own->second.target.action == Action::kCompaction)) {
        own->second.deleted_files[partition].push_back(file.name);
        continue;
      }
      if (!file.is_log() || !scans_logs_ || file.instant < newest_base[file.file_id]) continue;
      const SliceKey slice{file.file_id, file.instant};
      last_versions[slice] = std::max(last_versions[slice], file.log_version);
      ARROW_ASSIGN_OR_RAISE(auto failed,
                            InstantsInLog(table_, table_.FileUri(partition, file.name)));
      const size_t others = std::erase_if(
          failed, [&](const std::string& time) { return !rollbacks_.contains(time); });
      if (failed.empty()) continue;
      if (others == 0 && !planned_logs_.contains(file.name)) {
        rollbacks_[*failed.rbegin()].deleted_files[partition].push_back(file.name);
      } else {
        appended[slice].merge(failed);
      }
    }
    // Old readers undo only the last blocks, so the newest instant goes first.
    for (const auto& [slice, times] : appended) {
      for (const std::string& time : times) {
        rollbacks_[time].new_logs[partition].push_back(
            LogFileName(slice.first, slice.second, ++last_versions[slice], "1-0-1"));
      }
    }
    return Status::OK();
  }

  const Table& table_;
  const Timeline& timeline_;
  std::map<std::string, Rollback, std::greater<>> rollbacks_;
  bool scans_logs_ = false;
  std::set<std::string> planned_logs_;
};

Json TargetRecord(const Rollback& rollback) {
  return {{"commitTime", rollback.target.time}, {"action", ActionName(rollback.target.action)}};
}

Json FullPaths(const Table& table, const std::string& partition,
               const std::vector<std::string>& names) {
  Json paths = Json::array();
  for (const std::string& name : names) paths.push_back(table.FileUri(partition, name));
  return paths;
}

// Whole enough for a Java writer to finish it.
Json RollbackPlanRecord(const Table& table, const Rollback& rollback) {
  Json requests = Json::array();
  for (const auto& [partition, names] : rollback.deleted_files) {
    requests.push_back({{"partitionPath", partition},
                        {"fileId", ""},
                        {"latestBaseInstant", ""},
                        {"filesToBeDeleted", FullPaths(table, partition, names)},
                        {"logBlocksToBeDeleted", Json::object()}});
  }
  for (const auto& [partition, names] : rollback.new_logs) {
    for (const std::string& name : names) {
      const DataFile log = ParseDataFileName(name).value_or(DataFile());
      requests.push_back({{"partitionPath", partition},
                          {"fileId", log.file_id},
                          {"latestBaseInstant", log.instant},
                          {"filesToBeDeleted", Json::array()},
                          {"logBlocksToBeDeleted", {{table.FileUri(partition, name), 0}}}});
    }
  }
  return {{"instantToRollback", TargetRecord(rollback)},
          {"RollbackRequests", std::move(requests)},
          {"version", 1}};
}

Json RollbackMetadataRecord(const Table& table, const Rollback& rollback) {
  Json partitions = Json::object();
  const auto entry_of = [&](const std::string& partition) -> Json& {
    const Json empty = {{"partitionPath", partition},
                        {"successDeleteFiles", Json::array()},
                        {"failedDeleteFiles", Json::array()},
                        {"rollbackLogFiles", Json::object()}};
    return *partitions.emplace(partition, empty).first;
  };
  size_t total = 0;
  for (const auto& [partition, names] : rollback.deleted_files) {
    entry_of(partition)["successDeleteFiles"] = FullPaths(table, partition, names);
    total += names.size();
  }
  const size_t log_bytes = EncodeRollbackBlock(rollback.instant, rollback.target.time).size();
  for (const auto& [partition, names] : rollback.new_logs) {
    for (const std::string& name : names) {
      entry_of(partition)["rollbackLogFiles"][table.FileUri(partition, name)] = log_bytes;
    }
  }
  return {{"startRollbackTime", rollback.instant},
          {"timeTakenInMillis", 0},
          {"totalFilesDeleted", total},
          {"commitsRollback", Json::array({rollback.target.time})},
          {"partitionMetadata", std::move(partitions)},
          {"version", 1},
          {"instantsRollback", Json::array({TargetRecord(rollback)})}};
}

Status UndoFiles(const Table& table, const Rollback& rollback) {
  for (const auto& [partition, names] : rollback.deleted_files) {
    for (const std::string& name : names) {
      ARROW_RETURN_NOT_OK(table.DeleteFile(table.FileUri(partition, name)));
      CrashPoint("hudi.rollback-file");
    }
    ARROW_RETURN_NOT_OK(table.storage->SyncDirectory(table.PartitionUri(partition)));
  }
  const std::string block = EncodeRollbackBlock(rollback.instant, rollback.target.time);
  for (const auto& [partition, names] : rollback.new_logs) {
    for (const std::string& name : names) {
      ARROW_RETURN_NOT_OK(table.storage->WriteIfAbsent(table.FileUri(partition, name), block));
      CrashPoint("hudi.rollback-file");
    }
  }
  return Status::OK();
}

}  // namespace

std::string MarkersUri(const Table& table, std::string_view instant) {
  return table.MetaUri(fmt::format(".temp/{}", instant));
}

Result<std::vector<Rollback>> PlanRollbacks(const Table& table, const Timeline& timeline,
                                            const std::vector<Instant>& targets) {
  if (targets.empty()) return std::vector<Rollback>();
  return RollbackPlanner(table, timeline, targets).Plan();
}

Status ApplyRollback(const Table& table, const Rollback& rollback) {
  const auto record = [&](State state, std::string_view content) {
    const std::string uri = table.InstantUri({rollback.instant, Action::kRollback, state});
    return table.storage->WriteIfAbsent(uri, content).status();
  };
  const auto remove_target = [&](State state) {
    return table.DeleteFile(
        table.InstantUri({rollback.target.time, rollback.target.action, state}));
  };
  ARROW_ASSIGN_OR_RAISE(
      const std::string plan,
      FormatAvroDocument(SchemaOf(RecordKind::kRollbackPlan), RollbackPlanRecord(table, rollback)));
  ARROW_ASSIGN_OR_RAISE(const std::string outcome,
                        FormatAvroDocument(SchemaOf(RecordKind::kRollbackMetadata),
                                           RollbackMetadataRecord(table, rollback)));
  ARROW_RETURN_NOT_OK(record(State::kRequested, plan));
  ARROW_RETURN_NOT_OK(record(State::kInflight, ""));
  CrashPoint("hudi.rollback-requested");
  ARROW_RETURN_NOT_OK(UndoFiles(table, rollback));
  ARROW_RETURN_NOT_OK(record(State::kCompleted, outcome));
  CrashPoint("hudi.rollback-completed");
  ARROW_RETURN_NOT_OK(table.storage->Delete(MarkersUri(table, rollback.target.time)));
  ARROW_RETURN_NOT_OK(remove_target(State::kInflight));
  if (rollback.target.action != Action::kCompaction)
    ARROW_RETURN_NOT_OK(remove_target(State::kRequested));
  return table.storage->SyncDirectory(table.TimelineUri());
}

}  // namespace inlet::hudi
