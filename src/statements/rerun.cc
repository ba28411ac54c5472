#include "statements/rerun.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/log.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/hive_format.h"
#include "runtime/checkpoint/job_record.h"
#include "statements/create_text.h"
#include "statements/lookup.h"

namespace inlet::statements {
namespace {

struct Differences {
  /// Those that leave stored rows readable.
  std::vector<std::string> harmless;
  std::vector<std::string> harmful;
};

void Compare(std::string_view what, const std::string& old, const std::string& wanted,
             std::vector<std::string>& differences) {
  if (old == wanted) return;
  const auto shown = [](const std::string& text) { return text.empty() ? "none" : Excerpt(text); };
  differences.push_back(fmt::format("{}: was {}, now {}", what, shown(old), shown(wanted)));
}

std::string ListText(const std::vector<std::string>& names) {
  return names.empty() ? "" : fmt::format("({})", fmt::join(names, ", "));
}

std::string KindText(const TableDefinition& table) {
  if (!table.hive) return fmt::format("a {}", KindOf(table));
  return table.is_external ? "an external Hive table" : "a Hive table";
}

std::string WatermarkText(const TableDefinition& table) {
  if (!table.watermark) return {};
  return fmt::format("FOR {} AS {}", table.watermark->column, table.watermark->expression);
}

std::string FormatText(const HiveStorage& storage) {
  const Result<HiveFormat> format = DetectHiveFormat(storage);
  if (format.ok() && *format != HiveFormat::kCsv) return std::string(StoredAsName(*format));
  return fmt::format("{} with {}", storage.serde, storage.input_format);
}

std::string SerdeText(const HiveStorage& storage) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : storage.serde_parameters) {
    // Engines add these by themselves.
    if (key == "serialization.format" || key == "path" || key == "colelction.delim") continue;
    entries.push_back(fmt::format("'{}'='{}'", key, MaskOptionValue(key, value)));
  }
  return ListText(entries);
}

// Other formats find a column by its position, so new ones must come last.
bool FindsColumnsByName(const TableDefinition& table) {
  if (table.options.GetText("connector") == "hudi") return true;
  const std::string format =
      table.hive ? FormatText(*table.hive) : table.options.GetText("format").value_or("");
  return EqualsIgnoreCase(format, "parquet") || format == "json" || format == "JSONFILE" ||
         format == "AVRO";
}

// The columns that files hold, in their order.
std::vector<std::string> StoredColumns(const TableDefinition& table) {
  std::vector<std::string> names;
  for (const Field& field : PhysicalColumns(table)) {
    if (std::ranges::count(table.partition_keys, field.name) == 0) names.push_back(field.name);
  }
  return names;
}

void CompareColumns(const TableDefinition& old, const TableDefinition& wanted, Differences& found) {
  std::map<std::string, std::pair<const Column*, const Column*>> pairs;
  for (const Column& column : old.columns) pairs[column.name].first = &column;
  for (const Column& column : wanted.columns) pairs[column.name].second = &column;
  const auto text = [](const Column* column) { return column ? ColumnTypeText(*column) : ""; };
  const auto is_physical = [](const Column* column) {
    return column != nullptr && column->kind == Column::Kind::kPhysical;
  };
  bool same_columns = true;
  for (const auto& [name, pair] : pairs) {
    const auto [from, to] = pair;
    const bool harms = is_physical(from) || (is_physical(to) && !to->type.nullable);
    Compare("column " + name, text(from), text(to), harms ? found.harmful : found.harmless);
    if (from && to) Compare("comment of " + name, from->comment, to->comment, found.harmless);
    same_columns &= from && to;
  }

  const std::vector<std::string> from = StoredColumns(old);
  std::vector<std::string> to = StoredColumns(wanted);
  if (FindsColumnsByName(old)) {
    std::erase_if(to, [&](const std::string& name) { return !is_physical(pairs[name].first); });
  }
  to.resize(from.size());
  if (found.harmful.empty() && from != to) {
    Compare("order of columns", ListText(from), ListText(StoredColumns(wanted)), found.harmful);
  } else if (same_columns &&
             !std::ranges::equal(old.columns, wanted.columns, {}, &Column::name, &Column::name)) {
    found.harmless.emplace_back("order of columns");
  }
}

void CompareOptions(const Properties& old, const Properties& wanted, Differences& found) {
  Properties all = old;
  all.Merge(wanted);
  for (const auto& [key, entry] : all.entries()) {
    const std::optional<std::string> from = old.GetText(key);
    const std::optional<std::string> to = wanted.GetText(key);
    if (from == to) continue;
    const std::string what = fmt::format("option '{}'", Excerpt(key));
    if (HoldsSecret(key, from.value_or("")) || HoldsSecret(key, to.value_or(""))) {
      found.harmless.push_back(what);
    } else {
      Compare(what, from ? "'" + *from + "'" : "", to ? "'" + *to + "'" : "", found.harmless);
    }
  }
}

Status CompareStorage(const ResolvedTable& old, const HiveStorage& wanted, Differences& found) {
  const HiveStorage& stored = *old.definition.hive;
  Compare("file format", FormatText(stored), FormatText(wanted), found.harmful);
  Compare("row format", SerdeText(stored), SerdeText(wanted), found.harmful);
  if (wanted.location.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string from, old.catalog->ResolveLocation(stored.location));
  ARROW_ASSIGN_OR_RAISE(const std::string to, old.catalog->ResolveLocation(wanted.location));
  Compare("location", from, to, found.harmful);
  return Status::OK();
}

// A filesystem table that no job has written to is a source, like any Kafka table or view.
Result<bool> OwnsRows(const TableDefinition& old, const TableDefinition& wanted,
                      const PlanContext& context) {
  if (old.hive) return true;
  const std::optional<std::string> location = LocationOf(old, context);
  if (!location || location != LocationOf(wanted, context)) return false;
  ARROW_ASSIGN_OR_RAISE(const auto found, context.storage->Stat(*location));
  if (!found || !found->is_directory) return false;
  ARROW_ASSIGN_OR_RAISE(const auto jobs, ListJobRecords(*context.storage, *location));
  return !jobs.empty();
}

Result<Differences> FindDifferences(const ResolvedTable& table, const TableDefinition& wanted,
                                    const PlanContext& context) {
  const TableDefinition& old = table.definition;
  Differences found;
  Compare("kind", KindText(old), KindText(wanted), found.harmful);
  if (!found.harmful.empty()) return found;
  CompareColumns(old, wanted, found);
  Compare("partition keys", ListText(old.partition_keys), ListText(wanted.partition_keys),
          found.harmful);
  Compare("primary key", ListText(old.primary_key), ListText(wanted.primary_key), found.harmful);
  if (old.hive) ARROW_RETURN_NOT_OK(CompareStorage(table, *wanted.hive, found));
  Compare("watermark", WatermarkText(old), WatermarkText(wanted), found.harmless);
  Compare("comment", old.comment, wanted.comment, found.harmless);
  if (old.view_query != wanted.view_query) found.harmless.emplace_back("the query");
  CompareOptions(old.options, wanted.options, found);
  if (found.harmful.empty()) return found;

  ARROW_ASSIGN_OR_RAISE(const bool owns_rows, OwnsRows(old, wanted, context));
  if (owns_rows) return found;
  found.harmless.insert(found.harmless.begin(), found.harmful.begin(), found.harmful.end());
  found.harmful.clear();
  return found;
}

// Hive, Spark and others keep properties of their own beside ours.
Status KeepForeignProperties(const ResolvedTable& old, TableDefinition& wanted,
                             const PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, context.connectors.Find(old));
  const OptionList ours = connector->options();
  for (const auto& [key, entry] : old.definition.options.entries()) {
    const bool is_ours = std::ranges::count(ours, key, &OptionSpec::name) > 0 ||
                         key.starts_with("sink.") || key.starts_with("parquet.") ||
                         key.starts_with("orc.");
    if (!is_ours && !wanted.options.GetText(key)) wanted.options.Set(key, entry.value);
  }
  return Status::OK();
}

}  // namespace

Status CreateAgain(const ResolvedTable& old, TableDefinition wanted, bool if_not_exists,
                   const Span& span, const PlanContext& context) {
  const bool is_hive = old.definition.hive && wanted.hive;
  if (is_hive) ARROW_RETURN_NOT_OK(KeepForeignProperties(old, wanted, context));
  ARROW_ASSIGN_OR_RAISE(Differences found, FindDifferences(old, wanted, context));
  const std::string subject =
      fmt::format("{} {}", KindOf(old.definition), old.name.name.ToString());
  if (found.harmful.empty() && found.harmless.empty()) {
    if (if_not_exists) return Status::OK();
    LogNotice("{}: {} exists from an earlier run, unchanged", span.ToString(), subject);
  } else if (if_not_exists) {
    found.harmful.insert(found.harmful.end(), found.harmless.begin(), found.harmless.end());
    LogWarning("{}: IF NOT EXISTS leaves {} as it was, although the statement differs: {}",
               span.ToString(), subject, fmt::join(found.harmful, "; "));
  } else if (!found.harmful.empty()) {
    // ALTER is no way on: it rewrites no file, so the old rows would be misread.
    return ErrorAt(span,
                   "{} already exists and differs: {}. Its files would be misread; declare it as "
                   "SHOW CREATE TABLE gives it, or give the new table another name and location",
                   subject, fmt::join(found.harmful, "; "));
  } else {
    if (is_hive) wanted.hive = old.definition.hive;
    ARROW_RETURN_NOT_OK(Locate(old.catalog->AlterTable(old.name.name, wanted), span));
    LogNotice("{}: {} exists from an earlier run, and was changed to match: {}", span.ToString(),
              subject, fmt::join(found.harmless, "; "));
  }
  return Status::OK();
}

}  // namespace inlet::statements
