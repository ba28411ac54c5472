#include "statements/create_text.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/secrets.h"
#include "base/text.h"
#include "sql/parser.h"
#include "statements/hive_storage.h"
#include "types/hive_type.h"

namespace inlet::statements {
namespace {

using sql::QuoteIdentifier;
using Quote = std::string (*)(std::string_view);

std::string QuoteHiveString(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (static_cast<uint8_t>(c) < ' ') {
      quoted += fmt::format("\\{:03o}", static_cast<int>(c));
      continue;
    }
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + "'";
}

std::string NameText(const QualifiedName& name) {
  return fmt::format("{}.{}.{}", QuoteIdentifier(name.catalog), QuoteIdentifier(name.name.database),
                     QuoteIdentifier(name.name.table));
}

std::string NamesText(std::vector<std::string> names) {
  for (std::string& name : names) name = QuoteIdentifier(name);
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string Block(const std::vector<std::string>& lines) {
  return fmt::format("(\n  {}\n)", fmt::join(lines, ",\n  "));
}

std::string CommentText(const std::string& comment, Quote quote = sql::QuoteString) {
  return comment.empty() ? "" : " COMMENT " + quote(comment);
}

std::string OptionsText(const Properties& options, Quote quote = sql::QuoteString) {
  std::vector<std::string> lines;
  for (const auto& [key, entry] : options.entries()) {
    lines.push_back(fmt::format("{} = {}", quote(key), quote(MaskOptionValue(key, entry.value))));
  }
  return Block(lines);
}

std::string WithExtras(const std::string& type, const Column& column) {
  if (column.kind == Column::Kind::kPhysical) return type;
  if (column.kind == Column::Kind::kComputed) return ColumnExtras(column);
  return type + " " + ColumnExtras(column);
}

void AppendPrimaryKey(const TableDefinition& table, std::vector<std::string>& lines) {
  if (table.primary_key.empty()) return;
  const std::string& name = table.primary_key_name;
  lines.push_back(fmt::format("{}PRIMARY KEY {} NOT ENFORCED",
                              name.empty() ? "" : "CONSTRAINT " + QuoteIdentifier(name) + " ",
                              NamesText(table.primary_key)));
}

// The layout is Flink's.
std::string FlinkTableText(const ResolvedTable& resolved) {
  const TableDefinition& table = resolved.definition;
  std::vector<std::string> lines;
  for (const Column& column : table.columns) {
    lines.push_back(fmt::format("{} {}{}", QuoteIdentifier(column.name),
                                WithExtras(column.type.ToSerializedString(), column),
                                CommentText(column.comment)));
  }
  if (table.watermark) {
    lines.push_back(fmt::format("WATERMARK FOR {} AS {}", QuoteIdentifier(table.watermark->column),
                                table.watermark->expression));
  }
  AppendPrimaryKey(table, lines);
  std::string text = fmt::format("CREATE {}TABLE {} {} ", resolved.is_temporary ? "TEMPORARY " : "",
                                 NameText(resolved.name), Block(lines));
  if (!table.comment.empty()) text += "COMMENT " + sql::QuoteString(table.comment) + "\n";
  if (!table.partition_keys.empty()) {
    text += "PARTITIONED BY " + NamesText(table.partition_keys) + "\n";
  }
  const Properties options = table.hive ? OptionsWithStorage(table) : table.options;
  return options.entries().empty() ? text : text + "WITH " + OptionsText(options) + "\n";
}

std::string HiveStorageText(const HiveStorage& storage) {
  std::string text = "ROW FORMAT SERDE " + QuoteHiveString(storage.serde) + "\n";
  Properties parameters;
  for (const auto& [key, value] : storage.serde_parameters) parameters.Set(key, value);
  if (!parameters.entries().empty()) {
    text += "WITH SERDEPROPERTIES " + OptionsText(parameters, QuoteHiveString) + "\n";
  }
  return text + fmt::format("STORED AS INPUTFORMAT {}\nOUTPUTFORMAT {}\nLOCATION {}\n",
                            QuoteHiveString(storage.input_format),
                            QuoteHiveString(storage.output_format),
                            QuoteHiveString(MaskUrlPasswords(storage.location)));
}

Result<std::string> HiveTableText(const ResolvedTable& resolved) {
  const TableDefinition& table = resolved.definition;
  std::vector<std::string> lines;
  std::vector<std::string> keys;
  for (const Column& column : table.columns) {
    ARROW_ASSIGN_OR_RAISE(const std::string type, ToHiveType(column.type));
    const bool is_key = lines.size() + table.partition_keys.size() == table.columns.size();
    (is_key ? keys : lines)
        .push_back(fmt::format("{} {}{}{}", QuoteIdentifier(column.name), type,
                               column.type.nullable ? "" : " NOT NULL",
                               CommentText(column.comment, QuoteHiveString)));
  }
  AppendPrimaryKey(table, lines);
  std::string text = fmt::format("CREATE {}TABLE {} {}{}\n", table.is_external ? "EXTERNAL " : "",
                                 NameText(resolved.name), Block(lines),
                                 CommentText(table.comment, QuoteHiveString));
  if (!keys.empty()) text += "PARTITIONED BY " + Block(keys) + "\n";
  text += HiveStorageText(*table.hive);
  Properties options = table.options;
  options.Erase("connector");
  if (options.entries().empty()) return text;
  return text + "TBLPROPERTIES " + OptionsText(options, QuoteHiveString) + "\n";
}

}  // namespace

std::string ColumnExtras(const Column& column) {
  if (column.kind == Column::Kind::kPhysical) return {};
  if (column.kind == Column::Kind::kComputed) return "AS " + column.expression;
  const std::string& key = column.metadata_key;
  return fmt::format("METADATA{}{}", key == column.name ? "" : " FROM " + sql::QuoteString(key),
                     column.is_virtual ? " VIRTUAL" : "");
}

std::string ColumnTypeText(const Column& column) {
  return WithExtras(column.type.ToString(), column);
}

Result<std::string> CreateTableText(const ResolvedTable& table, sql::Dialect dialect) {
  if (table.definition.hive && dialect == sql::Dialect::kHive) return HiveTableText(table);
  return FlinkTableText(table);
}

// This works on the text, since a view that another engine stored may not parse.
std::string MaskHints(std::string_view query) {
  static const RE2 option(R"('([\w.-]+)'\s*=\s*(?:U&|_[\w-]+)?'((?:[^']|'')*)')", RE2::Latin1);
  std::string masked;
  const char* copied = query.data();
  std::string_view rest = query;
  for (std::string_view key, value; RE2::FindAndConsume(&rest, option, &key, &value);) {
    masked.append(copied, value.data()).append(MaskOptionValue(key, value));
    copied = value.data() + value.size();
  }
  return masked.append(copied, query.data() + query.size());
}

std::string CreateViewText(const ResolvedTable& view) {
  std::vector<std::string> names;
  for (const Column& column : view.definition.columns) names.push_back(column.name);
  return fmt::format("CREATE {}VIEW {} {}{} AS\n{}\n", view.is_temporary ? "TEMPORARY " : "",
                     NameText(view.name), NamesText(names), CommentText(view.definition.comment),
                     MaskHints(*view.definition.view_query));
}

std::string CreateCatalogText(const std::string& name, const std::string& comment,
                              const Properties& options) {
  return fmt::format("CREATE CATALOG {}{} WITH {}\n", QuoteIdentifier(name), CommentText(comment),
                     OptionsText(options));
}

}  // namespace inlet::statements
