#include "hudi/services/record_schemas.h"

#include <array>

namespace inlet::hudi {
namespace {
namespace schemas {

Json ListOf(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }
Json MapOf(Json values) { return {{"type", "map"}, {"values", std::move(values)}}; }
Json Required(const char* name, Json type) { return {{"name", name}, {"type", std::move(type)}}; }

Json Optional(const char* name, Json type) {
  return {{"name", name}, {"type", Json::array({"null", std::move(type)})}, {"default", nullptr}};
}

Json Version() {
  return {{"name", "version"}, {"type", Json::array({"int", "null"})}, {"default", 1}};
}

Json Record(const char* name, const std::vector<Json>& fields) {
  return {{"type", "record"},
          {"name", name},
          {"namespace", "org.apache.hudi.avro.model"},
          {"fields", fields}};
}

Json CompactionPlan() {
  const Json operation =
      Record("HoodieCompactionOperation",
             {Optional("baseInstantTime", "string"), Optional("deltaFilePaths", ListOf("string")),
              Optional("dataFilePath", "string"), Optional("fileId", "string"),
              Optional("partitionPath", "string"), Optional("metrics", MapOf("double"))});
  return Record("HoodieCompactionPlan", {Optional("operations", ListOf(operation)),
                                         Optional("extraMetadata", MapOf("string")), Version()});
}

Json CleanPlan() {
  const Json instant = Record(
      "HoodieActionInstant",
      {Required("timestamp", "string"), Required("action", "string"), Required("state", "string")});
  const Json file = Record("HoodieCleanFileInfo", {Optional("filePath", "string"),
                                                   Optional("isBootstrapBaseFile", "boolean")});
  return Record("HoodieCleanerPlan",
                {Optional("earliestInstantToRetain", instant), Required("policy", "string"),
                 Optional("filesToBeDeletedPerPartition", MapOf(ListOf("string"))), Version(),
                 Optional("filePathsToBeDeletedPerPartition", MapOf(ListOf(file)))});
}

Json CleanMetadata() {
  const Json partition = Record("HoodieCleanPartitionMetadata",
                                {Required("partitionPath", "string"), Required("policy", "string"),
                                 Required("deletePathPatterns", ListOf("string")),
                                 Required("successDeleteFiles", ListOf("string")),
                                 Required("failedDeleteFiles", ListOf("string"))});
  return Record("HoodieCleanMetadata",
                {Required("startCleanTime", "string"), Required("timeTakenInMillis", "long"),
                 Required("totalFilesDeleted", "int"), Required("earliestCommitToRetain", "string"),
                 Required("partitionMetadata", MapOf(partition)), Version(),
                 Optional("bootstrapPartitionMetadata", MapOf("HoodieCleanPartitionMetadata"))});
}

Json InstantInfo() {
  return Record("HoodieInstantInfo",
                {Required("commitTime", "string"), Required("action", "string")});
}

Json RollbackPlan() {
  const Json request = Record(
      "HoodieRollbackRequest",
      {Required("partitionPath", "string"), Optional("fileId", "string"),
       Optional("latestBaseInstant", "string"), Required("filesToBeDeleted", ListOf("string")),
       Optional("logBlocksToBeDeleted", MapOf("long"))});
  return Record("HoodieRollbackPlan", {Optional("instantToRollback", InstantInfo()),
                                       Optional("RollbackRequests", ListOf(request)), Version()});
}

Json RollbackMetadata() {
  const Json partition =
      Record("HoodieRollbackPartitionMetadata",
             {Required("partitionPath", "string"), Required("successDeleteFiles", ListOf("string")),
              Required("failedDeleteFiles", ListOf("string")),
              Optional("rollbackLogFiles", MapOf("long"))});
  return Record(
      "HoodieRollbackMetadata",
      {Required("startRollbackTime", "string"), Required("timeTakenInMillis", "long"),
       Required("totalFilesDeleted", "int"), Required("commitsRollback", ListOf("string")),
       Required("partitionMetadata", MapOf(partition)), Version(),
       Required("instantsRollback", ListOf(InstantInfo()))});
}

Json ReplaceRequest() {
  return Record(
      "HoodieRequestedReplaceMetadata",
      {Optional("operationType", "string"), Optional("extraMetadata", MapOf("string")), Version()});
}

Json ArchiveEntry() {
  const Json stat = Record(
      "HoodieWriteStat",
      {Optional("fileId", "string"), Optional("path", "string"), Optional("prevCommit", "string"),
       Optional("numWrites", "long"), Optional("numDeletes", "long"),
       Optional("numUpdateWrites", "long"), Optional("totalWriteBytes", "long"),
       Optional("totalWriteErrors", "long"), Optional("partitionPath", "string"),
       Optional("numInserts", "long"), Optional("fileSizeInBytes", "long")});
  const Json commit =
      Record("HoodieCommitMetadata", {Optional("partitionToWriteStats", MapOf(ListOf(stat))),
                                      Optional("extraMetadata", MapOf("string")), Version(),
                                      Optional("operationType", "string")});
  const Json replace = Record(
      "HoodieReplaceCommitMetadata",
      {Optional("partitionToWriteStats", MapOf(ListOf("HoodieWriteStat"))),
       Optional("extraMetadata", MapOf("string")), Version(), Optional("operationType", "string"),
       Optional("partitionToReplaceFileIds", MapOf(ListOf("string")))});
  return Record(
      "HoodieArchivedMetaEntry",
      {Optional("hoodieCommitMetadata", commit), Optional("hoodieCleanMetadata", CleanMetadata()),
       Optional("hoodieRollbackMetadata", RollbackMetadata()), Optional("commitTime", "string"),
       Optional("actionType", "string"), Version(),
       Optional("hoodieCompactionPlan", CompactionPlan()),
       Optional("hoodieCleanerPlan", CleanPlan()), Optional("actionState", "string"),
       Optional("hoodieReplaceCommitMetadata", replace),
       Optional("hoodieRequestedReplaceMetadata", ReplaceRequest())});
}

}  // namespace schemas
}  // namespace

const AvroSchema& SchemaOf(RecordKind kind) {
  const auto parse = [](const Json& schema) {
    return AvroSchema::Parse({schema.dump()}).ValueOrDie();
  };
  // In the order of RecordKind.
  static const std::array kSchemas = {
      parse(schemas::CompactionPlan()),   parse(schemas::CleanPlan()),
      parse(schemas::CleanMetadata()),    parse(schemas::RollbackPlan()),
      parse(schemas::RollbackMetadata()), parse(schemas::ReplaceRequest()),
      parse(schemas::ArchiveEntry())};
  return *kSchemas[static_cast<size_t>(kind)];
}

}  // namespace inlet::hudi
