#include "catalog/embedded/records.h"

#include <functional>

#include "base/json.h"
#include "catalog/flink_schema.h"

namespace inlet {
namespace {

Result<std::string> Dump(const Json& record) {
  try {
    return record.dump();
  } catch (const Json::exception&) {
    return Error("the catalog can only keep text that is valid UTF-8");
  }
}

Status Parse(const std::string& text, const std::function<Status(const Json&)>& read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    // The library's message may quote the record, which may hold a password.
    return Error("its record is damaged (JSON error {})", error.id);
  }
}

Json ToJson(const HiveStorage& storage) {
  return {{"serde", storage.serde},
          {"input_format", storage.input_format},
          {"output_format", storage.output_format},
          {"serde_parameters", storage.serde_parameters},
          {"bucket_count", storage.bucket_count}};
}

HiveStorage ToStorage(const Json& json) {
  return {.serde = json.at("serde"),
          .input_format = json.at("input_format"),
          .output_format = json.at("output_format"),
          .serde_parameters = json.at("serde_parameters"),
          .bucket_count = json.at("bucket_count")};
}

}  // namespace

Result<std::string> EncodeRecord(const Database& database) {
  return Dump({{"comment", database.comment}, {"properties", database.properties}});
}

Result<std::string> EncodeRecord(const TableDefinition& table) {
  TextMap options;
  for (const auto& [key, entry] : table.options.entries()) options[key] = entry.value;
  return Dump({{"schema", EncodeFlinkSchema(table)},
               {"options", options},
               {"external", table.is_external},
               {"storage", ToJson(*table.hive)}});
}

Result<std::string> EncodeRecord(const HiveStorage& partition) { return Dump(ToJson(partition)); }

Status DecodeRecord(const std::string& record, Database& database) {
  return Parse(record, [&](const Json& json) {
    json.at("comment").get_to(database.comment);
    json.at("properties").get_to(database.properties);
    return Status::OK();
  });
}

Status DecodeRecord(const std::string& record, TableDefinition& table) {
  return Parse(record, [&](const Json& json) {
    ARROW_ASSIGN_OR_RAISE(table, DecodeFlinkSchema(json.at("schema").get<TextMap>()));
    for (const auto& [key, value] : json.at("options").get<TextMap>())
      table.options.Set(key, value);
    table.is_external = json.at("external");
    table.hive = ToStorage(json.at("storage"));
    return Status::OK();
  });
}

Status DecodeRecord(const std::string& record, HiveStorage& partition) {
  return Parse(record, [&](const Json& json) {
    partition = ToStorage(json);
    return Status::OK();
  });
}

}  // namespace inlet
