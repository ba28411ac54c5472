#include "statements/hive_storage.h"

#include "base/text.h"
#include "catalog/hive_format.h"

namespace inlet::statements {
namespace {

const std::string kFileFormat = "hive.storage.file-format";
const std::string kLocation = "hive.location-uri";
const std::string kExternal = "hive.is-external";
const std::string kSerde = "hive.serde.lib.class.name";
const std::string kSerdePrefix = "hive.serde.info.prop.";
const std::string kInputFormat = "hive.stored.as.input.format";
const std::string kOutputFormat = "hive.stored.as.output.format";

void SetIfGiven(const std::string& value, std::string& field) {
  if (!value.empty()) field = value;
}

// Takes the keys out of the table's options.
Status MoveOptionsToStorage(TableDefinition& table) {
  sql::HiveClauses clauses;
  Properties rest;
  for (const auto& [key, entry] : table.options.entries()) {
    if (key == kFileFormat) {
      clauses.stored_as = {entry.value, entry.value_span};
    } else if (key == kLocation) {
      clauses.location = entry.value;
    } else if (key == kExternal) {
      table.is_external = EqualsIgnoreCase(entry.value, "true");
    } else if (key == kSerde) {
      clauses.serde = entry.value;
    } else if (key == kInputFormat) {
      clauses.input_format = entry.value;
    } else if (key == kOutputFormat) {
      clauses.output_format = entry.value;
    } else if (key.starts_with(kSerdePrefix)) {
      clauses.serde_parameters[key.substr(kSerdePrefix.size())] = entry.value;
    } else {
      rest.Set(key, entry.value, entry.key_span, entry.value_span);
    }
  }
  table.options = std::move(rest);
  return ApplyHiveClauses(clauses, *table.hive);
}

}  // namespace

Status ApplyHiveClauses(const sql::HiveClauses& clauses, HiveStorage& storage) {
  if (const auto& [name, span] = clauses.stored_as; !name.empty()) {
    ARROW_ASSIGN_OR_RAISE(const HiveFormat format, Locate(ParseStoredAs(name), span));
    HiveStorage classes = MakeHiveStorage(format);
    storage.serde = classes.serde;
    storage.input_format = classes.input_format;
    storage.output_format = classes.output_format;
    storage.serde_parameters.merge(classes.serde_parameters);
  }
  SetIfGiven(clauses.serde, storage.serde);
  SetIfGiven(clauses.input_format, storage.input_format);
  SetIfGiven(clauses.output_format, storage.output_format);
  SetIfGiven(clauses.location, storage.location);
  for (const auto& [key, value] : clauses.serde_parameters) {
    storage.serde_parameters[key] = value;
    if (key == "field.delim") storage.serde_parameters["serialization.format"] = value;
    // Hive 1 and 2 know the key only by this spelling.
    if (key == "collection.delim") storage.serde_parameters["colelction.delim"] = value;
  }
  return Status::OK();
}

Status ApplyOptions(const Properties& options, TableDefinition& table) {
  const auto connector = options.entries().find("connector");
  if (table.hive && connector != options.entries().end() && connector->second.value != "hive") {
    return ErrorAt(connector->second.value_span,
                   "a Hive table cannot have connector '{}'; create such a table with WITH (...), "
                   "after SET table.sql-dialect=default",
                   Excerpt(connector->second.value));
  }
  table.options.Merge(options);
  if (!table.hive && table.options.GetText("connector") == "hive") table.hive.emplace();
  return table.hive ? MoveOptionsToStorage(table) : Status::OK();
}

Properties OptionsWithStorage(const TableDefinition& table) {
  const HiveStorage& storage = *table.hive;
  Properties options = table.options;
  options.Merge({{kLocation, storage.location},
                 {kSerde, storage.serde},
                 {kInputFormat, storage.input_format},
                 {kOutputFormat, storage.output_format}});
  if (table.is_external) options.Set(kExternal, "true");
  for (const auto& [key, value] : storage.serde_parameters) options.Set(kSerdePrefix + key, value);
  return options;
}

}  // namespace inlet::statements
