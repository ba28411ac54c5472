#include "statements/describe_formatted.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/secrets.h"
#include "statements/create_text.h"
#include "types/hive_type.h"

namespace inlet::statements {
namespace {

using Lines = std::vector<std::vector<std::string>>;

void AddHeading(const std::string& heading, Lines& lines) {
  lines.push_back({"", "", ""});
  lines.push_back({"# " + heading, "", ""});
}

void AddFact(const std::string& label, const std::string& value, Lines& lines) {
  if (!value.empty()) lines.push_back({label + ":", value, ""});
}

void AddParameters(const std::string& label, const Properties& parameters, Lines& lines) {
  if (!parameters.entries().empty()) lines.push_back({label + ":", "", ""});
  for (const auto& [key, entry] : parameters.entries()) {
    lines.push_back({"", key, MaskOptionValue(key, entry.value)});
  }
}

void AddColumnLines(const TableDefinition& table, bool of_partition_keys, Lines& lines) {
  for (const Column& column : table.columns) {
    if ((std::ranges::count(table.partition_keys, column.name) > 0) != of_partition_keys) continue;
    const std::string type = ColumnTypeText(column);
    lines.push_back(
        {column.name, table.hive ? ToHiveType(column.type).ValueOr(type) : type, column.comment});
  }
}

std::string TableTypeText(const ResolvedTable& table) {
  const TableDefinition& definition = table.definition;
  if (table.is_temporary) return definition.view_query ? "TEMPORARY_VIEW" : "TEMPORARY_TABLE";
  if (definition.view_query) return "VIRTUAL_VIEW";
  if (!definition.hive) return "TABLE";
  return definition.is_external ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
}

void AddStorageLines(const HiveStorage& storage, Lines& lines) {
  AddHeading("Storage Information", lines);
  AddFact("SerDe Library", storage.serde, lines);
  AddFact("InputFormat", storage.input_format, lines);
  AddFact("OutputFormat", storage.output_format, lines);
  if (storage.bucket_count > 0) AddFact("Num Buckets", std::to_string(storage.bucket_count), lines);
  Properties parameters;
  for (const auto& [key, value] : storage.serde_parameters) parameters.Set(key, value);
  AddParameters("Storage Desc Params", parameters, lines);
}

}  // namespace

Result<StatementResult> DescribeFormatted(const ResolvedTable& table) {
  const TableDefinition& definition = table.definition;
  Lines lines;
  AddColumnLines(definition, /*of_partition_keys=*/false, lines);
  if (!definition.partition_keys.empty()) AddHeading("Partition Information", lines);
  AddColumnLines(definition, /*of_partition_keys=*/true, lines);

  AddHeading("Detailed Table Information", lines);
  AddFact("Catalog", table.name.catalog, lines);
  AddFact("Database", table.name.name.database, lines);
  if (definition.hive) AddFact("Location", MaskUrlPasswords(definition.hive->location), lines);
  AddFact("Table Type", TableTypeText(table), lines);
  AddFact("Comment", definition.comment, lines);
  AddFact("Primary Key", fmt::to_string(fmt::join(definition.primary_key, ", ")), lines);
  if (const auto& watermark = definition.watermark) {
    AddFact("Watermark", fmt::format("FOR {} AS {}", watermark->column, watermark->expression),
            lines);
  }
  Properties parameters = definition.options;
  if (definition.hive) parameters.Erase("connector");
  AddParameters("Table Parameters", parameters, lines);

  if (definition.hive) AddStorageLines(*definition.hive, lines);
  if (definition.view_query) {
    AddHeading("View Information", lines);
    AddFact("Query", MaskHints(*definition.view_query), lines);
  }
  return TextResult({"col_name", "data_type", "comment"}, lines);
}

}  // namespace inlet::statements
