#include "hudi/timeline/compaction_plan.h"

#include "formats/avro/avro_json.h"
#include "hudi/timeline/json_fields.h"
#include "hudi/timeline/timeline.h"
#include "storage/uri.h"

namespace inlet::hudi {

Result<std::optional<CompactionPlan>> ReadCompactionPlan(const Table& table,
                                                         const std::string& instant) {
  const Instant requested{instant, Action::kCompaction, State::kRequested};
  ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table, requested));
  const Result<Json> record = ParseAvroDocument(content.value_or(""));
  if (!record.ok()) return std::nullopt;
  CompactionPlan plan{.instant = instant};
  // Version 1 has whole paths where version 2 has names.
  const auto name_in = [](const Json& path) {
    return std::string(path.is_string() ? BaseName(path.get_ref<const std::string&>()) : "");
  };
  for (const Json& entry : FieldOf(*record, "operations")) {
    CompactionOperation operation{.partition = TextField(entry, "partitionPath"),
                                  .file_id = TextField(entry, "fileId"),
                                  .base_instant = TextField(entry, "baseInstantTime"),
                                  .base_file = name_in(FieldOf(entry, "dataFilePath"))};
    for (const Json& log : FieldOf(entry, "deltaFilePaths")) {
      operation.log_files.push_back(name_in(log));
    }
    plan.operations.push_back(std::move(operation));
  }
  return plan;
}

Json CompactionPlanRecord(const CompactionPlan& plan) {
  Json operations = Json::array();
  for (const CompactionOperation& operation : plan.operations) {
    operations.push_back(
        {{"baseInstantTime", operation.base_instant},
         {"deltaFilePaths", operation.log_files},
         {"dataFilePath", operation.base_file.empty() ? Json() : Json(operation.base_file)},
         {"fileId", operation.file_id},
         {"partitionPath", operation.partition},
         {"metrics",
          {{"TOTAL_LOG_FILES", operation.log_files.size()},
           {"TOTAL_LOG_FILES_SIZE", operation.log_bytes}}}});
  }
  return {{"operations", std::move(operations)}, {"version", 2}};
}

}  // namespace inlet::hudi
