#include "hudi/services/recovery.h"

#include "base/crash_point.h"
#include "base/log.h"
#include "base/units.h"
#include "formats/avro/avro_json.h"
#include "hudi/services/plans.h"
#include "hudi/services/record_schemas.h"
#include "hudi/services/rollback.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

/// Hudi's writers renew it every minute, and count as dead after two misses.
constexpr int64_t kHeartbeatMillis = 120'000;

constexpr const char* kMetadataTableKeys[] = {"hoodie.table.metadata.partitions",
                                              "hoodie.table.metadata.partitions.inflight"};

Status DropMetadataTable(Table* table) {
  JavaProperties changes;
  for (const char* name : kMetadataTableKeys) {
    if (!PropertyOr(table->config.properties, name).empty()) changes[name] = "";
  }
  // With no changes too, to finish an update that was interrupted.
  ARROW_RETURN_NOT_OK(UpdateProperties(changes, table));
  const std::string folder = table->MetaUri("metadata");
  ARROW_ASSIGN_OR_RAISE(const auto exists, table->storage->Stat(folder));
  if (!exists) return Status::OK();
  LogNotice(
      "dropping the metadata table of '{}', which would go stale; readers list its folders instead",
      table->uri);
  // Old readers use the folder if it is a table, and an object store deletes it file by file.
  ARROW_RETURN_NOT_OK(table->DeleteFile(JoinUri(folder, ".hoodie/hoodie.properties")));
  CrashPoint("hudi.metadata-table");
  ARROW_RETURN_NOT_OK(table->storage->Delete(folder));
  return table->storage->SyncDirectory(table->TimelineUri());
}

class TableRecovery {
 public:
  TableRecovery(const Table& table, bool compacts_elsewhere)
      : table_(table), compacts_elsewhere_(compacts_elsewhere) {}

  Status Plan() {
    ARROW_ASSIGN_OR_RAISE(timeline_, Timeline::Load(table_));
    for (const Instant& instant : timeline_.instants()) {
      ARROW_RETURN_NOT_OK(instant.is_completed() ? PlanCompleted(instant) : PlanPending(instant));
    }
    ARROW_ASSIGN_OR_RAISE(rollbacks_, PlanRollbacks(table_, timeline_, failed_));
    std::string latest = timeline_.LatestTime();
    for (Rollback& rollback : rollbacks_) {
      rollback.instant = latest = NextInstantTime(latest, NowMillis(), table_.zone());
    }
    return Status::OK();
  }

  Status Apply() const {
    for (const auto& [file, content] : rewrites_) {
      const std::string uri = table_.InstantUri(file);
      LogWarning("'{}' was empty or damaged, and is rebuilt from the table's files", uri);
      ARROW_RETURN_NOT_OK(table_.DeleteChecksum(uri));
      ARROW_RETURN_NOT_OK(table_.storage->Replace(uri, content));
    }
    for (const Instant& file : torn_)
      ARROW_RETURN_NOT_OK(table_.DeleteFile(table_.InstantUri(file)));
    for (const Rollback& rollback : rollbacks_) {
      LogNotice("rolling back {} {} of '{}', which never completed",
                ActionName(rollback.target.action), rollback.target.time, table_.uri);
      ARROW_RETURN_NOT_OK(ApplyRollback(table_, rollback));
    }
    for (const Instant& instant : dropped_) {
      for (const State state : {State::kCompleted, State::kInflight, State::kRequested}) {
        ARROW_RETURN_NOT_OK(
            table_.DeleteFile(table_.InstantUri({instant.time, instant.action, state})));
      }
    }
    return table_.storage->SyncDirectory(table_.TimelineUri());
  }

 private:
  Status PlanCompleted(const Instant& instant) {
    if (instant.is_write()) {
      ARROW_ASSIGN_OR_RAISE(CommitMetadata metadata, ReadCommit(table_, instant));
      if (!metadata.is_rebuilt) return Status::OK();
      ARROW_ASSIGN_OR_RAISE(std::string schema,
                            ReadTableSchema(table_, timeline_.AsOf(instant.time)));
      if (!schema.empty()) metadata.extra["schema"] = std::move(schema);
      rewrites_.emplace_back(instant, FormatCommitFile(std::move(metadata)));
    } else if (instant.action == Action::kClean || instant.action == Action::kRollback) {
      // It only reports what was done, but Java's writers fail on it.
      ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table_, instant));
      if (content && !ParseAvroDocument(*content).ok()) dropped_.push_back(instant);
    }
    return Status::OK();
  }

  Status PlanPending(const Instant& instant) {
    switch (instant.action) {
      case Action::kSavepoint:
        return Status::OK();
      case Action::kRestore:
        return Error(
            "cannot write the Hudi table at '{}': restore {} is unfinished; finish it with Hudi",
            table_.uri, instant.time);
      case Action::kCompaction:
        return PlanCompactionRecovery(instant);
      case Action::kClean:
      case Action::kRollback:
      case Action::kIndexing:
        // What these left undone is planned anew, or is for the metadata table.
        if (!compacts_elsewhere_) dropped_.push_back(instant);
        return Status::OK();
      default:
        break;
    }
    if (instant.action == Action::kReplaceCommit) {
      const Instant completed{instant.time, instant.action};
      ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table_, completed));
      if (content) torn_.push_back(completed);
    }
    return PlanFailure(instant);
  }

  Status PlanFailure(const Instant& instant) {
    ARROW_ASSIGN_OR_RAISE(const auto heartbeat,
                          table_.storage->Stat(table_.MetaUri(".heartbeat/" + instant.time)));
    if (heartbeat && NowMillis() - heartbeat->modified_millis < kHeartbeatMillis) {
      return Error(
          "another writer is at work on {} {} of the Hudi table at '{}'; stop it, and wait two "
          "minutes for its heartbeat to end",
          ActionName(instant.action), instant.time, table_.uri);
    }
    failed_.push_back(instant);
    return Status::OK();
  }

  Status PlanCompactionRecovery(const Instant& instant) {
    if (instant.state == State::kInflight && !compacts_elsewhere_) {
      ARROW_RETURN_NOT_OK(PlanFailure(instant));
    }
    ARROW_ASSIGN_OR_RAISE(const auto readable, ReadCompactionPlan(table_, instant.time));
    if (readable) return Status::OK();
    // The groups that matter are those whose later logs are named after the compaction.
    ARROW_ASSIGN_OR_RAISE(const FileView view, FileView::Load(table_, timeline_));
    CompactionPlan plan{.instant = instant.time};
    for (const auto& [partition, groups] : view.partitions()) {
      for (const auto& [file_id, group] : groups) {
        for (size_t i = 1; i < group.slices.size(); ++i) {
          if (group.slices[i].base_instant != instant.time) continue;
          plan.operations.push_back(OperationFor(group.slices[i - 1]));
        }
      }
    }
    if (plan.operations.empty()) {
      dropped_.push_back(instant);
      return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(
        std::string content,
        FormatAvroDocument(SchemaOf(RecordKind::kCompactionPlan), CompactionPlanRecord(plan)));
    rewrites_.emplace_back(Instant{instant.time, instant.action, State::kRequested},
                           std::move(content));
    return Status::OK();
  }

  const Table& table_;
  const bool compacts_elsewhere_;
  Timeline timeline_;
  std::vector<Instant> failed_;

  // The plan, in the order that it is carried out.
  std::vector<std::pair<Instant, std::string>> rewrites_;
  std::vector<Instant> torn_;
  std::vector<Rollback> rollbacks_;
  std::vector<Instant> dropped_;
};

}  // namespace

Status RecoverTable(Table* table, const CompactionPolicy& compaction,
                    const std::function<Status()>& confirm_owner) {
  TableRecovery recovery(*table, compaction.runs_elsewhere);
  ARROW_RETURN_NOT_OK(recovery.Plan());
  if (confirm_owner) ARROW_RETURN_NOT_OK(confirm_owner());
  ARROW_RETURN_NOT_OK(DropMetadataTable(table));
  return recovery.Apply();
}

}  // namespace inlet::hudi
