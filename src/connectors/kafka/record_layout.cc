#include "connectors/kafka/record_layout.h"

#include <algorithm>

#include "base/text.h"

namespace inlet::kafka {
namespace {

// A schema registry's subject is by default named after the topic.
Properties WithSubject(Properties options, const std::string& prefix, std::string_view side) {
  const auto topics = GetList(options, kTopic).ValueOr(std::vector<std::string>());
  if (prefix.ends_with("avro-confluent.") && topics.size() == 1 &&
      !options.GetText(prefix + "subject") &&
      !options.GetText(prefix + "schema-registry.subject")) {
    options.Set(prefix + "subject", fmt::format("{}-{}", topics.front(), side));
  }
  return options;
}

Result<RecordPart> MakePart(const Properties& options, const Option<std::string>& format_option,
                            bool allows_changes) {
  ARROW_ASSIGN_OR_RAISE(const std::string name, options.Get(format_option));
  const Span span = options.SpanOf(format_option);
  RecordPart part{.option_prefix = FormatPrefix(format_option, name)};
  const Properties completed =
      WithSubject(options, part.option_prefix, &format_option == &kKeyFormat ? "key" : "value");
  ARROW_ASSIGN_OR_RAISE(part.format,
                        Locate(MakeFormat(name, completed, part.option_prefix, {}), span));
  if (part.format->is_changelog() && !allows_changes) {
    return ErrorAt(span, "option '{}' needs a format of plain rows, and '{}' holds changes",
                   format_option.name, name);
  }
  return part;
}

Result<RecordPart> MakeValuePart(const Properties& options, Flavor flavor) {
  const bool has_value_format = options.FindEntry(kValueFormat) != nullptr;
  if (has_value_format && options.FindEntry(kFormat) != nullptr) {
    return ErrorAt(options.SpanOf(kFormat), "set either '{}' or '{}', not both", kFormat.name,
                   kValueFormat.name);
  }
  const bool plain = flavor == Flavor::kPlain;
  return MakePart(options, has_value_format || !plain ? kValueFormat : kFormat, plain);
}

Result<std::vector<std::string>> FindKeyColumns(const TableDefinition& table,
                                                const Properties& options, Flavor flavor) {
  if (flavor == Flavor::kUpsert) {
    if (!table.primary_key.empty()) return table.primary_key;
    return Error("an 'upsert-kafka' table needs a PRIMARY KEY, which says what a record's key is");
  }
  ARROW_ASSIGN_OR_RAISE(auto names, GetList(options, kKeyFields));
  if (names.empty() == (options.FindEntry(kKeyFormat) != nullptr)) {
    return ErrorAt(options.SpanOf(names.empty() ? kKeyFormat : kKeyFields),
                   "options '{}' and '{}' need each other", kKeyFormat.name, kKeyFields.name);
  }
  return names;
}

Result<RecordPart> MakeKeyPart(const Fields& columns, const std::vector<std::string>& names,
                               const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(RecordPart part, MakePart(options, kKeyFormat, false));
  const std::string prefix = options.GetText(kKeyFieldsPrefix.name).value_or("");
  for (const std::string& name : names) {
    const auto column = std::ranges::find(columns, name, &Field::name);
    if (column == columns.end()) {
      std::vector<std::string> candidates;
      for (const Field& field : columns) candidates.push_back(field.name);
      return ErrorAt(options.SpanOf(kKeyFields), "key field '{}' is not a physical column{}",
                     Excerpt(name), DidYouMean(name, candidates));
    }
    if (!name.starts_with(prefix)) {
      return ErrorAt(options.SpanOf(kKeyFieldsPrefix),
                     "key field '{}' does not start with '{}', the '{}'", name, Excerpt(prefix),
                     kKeyFieldsPrefix.name);
    }
    part.fields.push_back({name.substr(prefix.size()), column->type});
    part.column_names.push_back(name);
  }
  return part;
}

}  // namespace

const Field* RecordPart::Find(const std::string& column_name) const {
  const auto found = std::ranges::find(column_names, column_name);
  return found == column_names.end() ? nullptr : &fields[found - column_names.begin()];
}

Result<RecordLayout> RecordLayout::Make(const TableDefinition& table, const Properties& options,
                                        Flavor flavor) {
  const Fields columns = PhysicalColumns(table);
  RecordLayout layout{.upserts = flavor == Flavor::kUpsert};
  ARROW_ASSIGN_OR_RAISE(layout.value, MakeValuePart(options, flavor));
  ARROW_ASSIGN_OR_RAISE(const auto key_columns, FindKeyColumns(table, options, flavor));
  if (!key_columns.empty()) {
    ARROW_ASSIGN_OR_RAISE(layout.key, MakeKeyPart(columns, key_columns, options));
  }
  if (!table.primary_key.empty() && !layout.is_changelog()) {
    return Error(
        "a 'kafka' table in format '{}' cannot have a PRIMARY KEY, as nothing keeps it unique; "
        "remove it, or use connector 'upsert-kafka'",
        layout.value.format->name());
  }
  ARROW_ASSIGN_OR_RAISE(const std::string include, options.Get(kValueFieldsInclude));
  if (include == "ALL" && !options.GetText(kKeyFieldsPrefix.name).value_or("").empty()) {
    return ErrorAt(options.SpanOf(kKeyFieldsPrefix), "option '{}' needs '{}' = 'EXCEPT_KEY'",
                   kKeyFieldsPrefix.name, kValueFieldsInclude.name);
  }
  for (const Field& column : columns) {
    if (include != "ALL" && layout.key.Find(column.name) != nullptr) continue;
    layout.value.fields.push_back(column);
    layout.value.column_names.push_back(column.name);
  }
  return layout;
}

}  // namespace inlet::kafka
