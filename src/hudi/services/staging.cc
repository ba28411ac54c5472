#include "hudi/services/staging.h"

#include <arrow/io/interfaces.h>

#include "formats/avro/avro_json.h"
#include "hudi/services/record_schemas.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

Json CleanPlanRecord(const Table& table, const CleanPlan& plan) {
  Json paths = Json::object();
  for (const auto& [partition, names] : plan.files) {
    for (const std::string& name : names) {
      paths[partition].push_back(
          {{"filePath", table.FileUri(partition, name)}, {"isBootstrapBaseFile", false}});
    }
  }
  Json record = {{"policy", plan.policy},
                 {"filesToBeDeletedPerPartition", Json::object()},
                 {"version", 2},
                 {"filePathsToBeDeletedPerPartition", std::move(paths)}};
  if (!plan.earliest_retained.empty()) {
    record["earliestInstantToRetain"] = {{"timestamp", plan.earliest_retained},
                                         {"action", ActionName(table.write_action())},
                                         {"state", "COMPLETED"}};
  }
  return record;
}

Json CleanMetadataRecord(const CleanPlan& plan) {
  Json partitions = Json::object();
  size_t total = 0;
  for (const auto& [partition, names] : plan.files) {
    total += names.size();
    partitions[partition] = {{"partitionPath", partition},
                             {"policy", plan.policy},
                             {"deletePathPatterns", names},
                             {"successDeleteFiles", names},
                             {"failedDeleteFiles", Json::array()}};
  }
  return {{"startCleanTime", plan.instant},
          {"timeTakenInMillis", 0},
          {"totalFilesDeleted", total},
          {"earliestCommitToRetain", plan.earliest_retained},
          {"partitionMetadata", std::move(partitions)},
          {"version", 2},
          {"bootstrapPartitionMetadata", Json::object()}};
}

}  // namespace

Status StageFile(Storage& storage, const std::string& staging_uri, std::string_view name,
                 std::string_view content) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Create(JoinUri(staging_uri, name)));
  ARROW_RETURN_NOT_OK(file->Write(content));
  return file->Close();
}

Status StageTimelineFiles(const Table& table, const Publication& publication) {
  const auto stage = [&](const Instant& file, std::string_view content) {
    return StageFile(*table.storage, publication.staging_uri, file.FileName(), content);
  };
  const auto stage_record = [&](const Instant& file, RecordKind kind,
                                const Json& record) -> Status {
    ARROW_ASSIGN_OR_RAISE(const std::string content, FormatAvroDocument(SchemaOf(kind), record));
    return stage(file, content);
  };
  for (const Commit& commit : publication.commits) {
    const Instant requested{commit.instant, commit.action, State::kRequested};
    if (commit.action == Action::kReplaceCommit) {
      ARROW_RETURN_NOT_OK(stage_record(requested, RecordKind::kReplaceRequest, {{"version", 1}}));
    } else if (commit.action != Action::kCompaction) {
      ARROW_RETURN_NOT_OK(stage(requested, ""));
    }
    ARROW_RETURN_NOT_OK(stage({commit.instant, commit.action, State::kInflight}, ""));
    ARROW_RETURN_NOT_OK(stage(commit.completed(), FormatCommitFile(commit.metadata)));
  }
  if (const auto& plan = publication.compaction) {
    ARROW_RETURN_NOT_OK(stage_record({plan->instant, Action::kCompaction, State::kRequested},
                                     RecordKind::kCompactionPlan, CompactionPlanRecord(*plan)));
  }
  if (const auto& plan = publication.clean) {
    const Json record = CleanPlanRecord(table, *plan);
    for (const State state : {State::kRequested, State::kInflight}) {
      ARROW_RETURN_NOT_OK(
          stage_record({plan->instant, Action::kClean, state}, RecordKind::kCleanPlan, record));
    }
    ARROW_RETURN_NOT_OK(stage_record({plan->instant, Action::kClean}, RecordKind::kCleanMetadata,
                                     CleanMetadataRecord(*plan)));
  }
  return table.storage->SyncDirectory(publication.staging_uri);
}

}  // namespace inlet::hudi
