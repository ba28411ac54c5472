#include "connectors/hudi/table/hudi_table.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/hudi/table/option_checks.h"
#include "connectors/hudi/table/options.h"

namespace inlet::hudi {
namespace {

std::optional<std::vector<std::string>> DeclaredFields(const std::vector<std::string>& clause,
                                                       const Properties::Entry* option) {
  if (!clause.empty()) return clause;
  if (option == nullptr) return std::nullopt;
  return SplitFieldList(option->value);
}

}  // namespace

const Field* HudiTable::FindColumn(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &Field::name);
  return found == columns.end() ? nullptr : &*found;
}

Result<std::vector<std::string>> HudiTable::KeyScope() const {
  ARROW_ASSIGN_OR_RAISE(const std::string index, options.Get(option::kIndexType));
  ARROW_ASSIGN_OR_RAISE(const bool is_global, options.Get(option::kGlobalIndex));
  if (!partition_fields || (index != "BUCKET" && is_global)) return std::vector<std::string>();
  return *partition_fields;
}

Result<HudiTable> DescribeHudiTable(const TableContext& context) {
  const TableDefinition& definition = context.table.definition;
  const Properties& options = definition.options;
  ARROW_RETURN_NOT_OK(CheckOptions(options, context.settings));
  ARROW_ASSIGN_OR_RAISE(const std::string path, options.Get(option::kPath));
  ARROW_ASSIGN_OR_RAISE(std::string location,
                        Locate(context.storage->Resolve(path), options.SpanOf(option::kPath)));
  return HudiTable{
      .name = context.table.name.name,
      .location = std::move(location),
      .storage = context.storage,
      .options = options,
      .columns = PhysicalColumns(definition),
      .key_fields = DeclaredFields(definition.primary_key, options.FindEntry(option::kRecordKey)),
      .partition_fields =
          DeclaredFields(definition.partition_keys, options.FindEntry(option::kPartitionFields))};
}

std::vector<std::string> SplitFieldList(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string& name : SplitText(list, ',')) {
    if (!Trim(name).empty()) names.emplace_back(Trim(name));
  }
  return names;
}

}  // namespace inlet::hudi
