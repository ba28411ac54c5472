#include "connectors/mysql/changes/column_changes.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/mysql/rows/converter.h"

namespace inlet::mysql {
namespace {

bool HasColumn(const std::vector<Column>& columns, const std::string& name) {
  return std::ranges::any_of(columns,
                             [&](const Column& each) { return SameColumnName(each.name, name); });
}

/// Avro, in which Hudi keeps its schema, allows no other.
bool IsPlainName(const std::string& name) {
  const auto is_plain = [](uint8_t c) { return (c < 0x80 && std::isalnum(c) != 0) || c == '_'; };
  return std::ranges::all_of(name, is_plain) && !(name[0] >= '0' && name[0] <= '9') &&
         !name.starts_with("_hoodie_");
}

}  // namespace

Status CheckStillReadable(const Capture& capture, const std::vector<Column>& added,
                          const Definition& before, const Definition& after) {
  for (const Field& field : capture.columns) {
    const std::optional<size_t> was = before.Find(field.name);
    const std::optional<size_t> is = after.Find(field.name);
    const std::string type = field.type.WithNullable(true).ToString();
    if (!is) {
      if (!was || HasColumn(added, field.name)) continue;
      return Error(
          "column '{0}' is gone, and table {1} reads it; declare its new name, or make it "
          "`{0} AS CAST(NULL AS {2})`",
          field.name, capture.display_name, type);
    }
    const Column& column = after.columns[*is];
    ARROW_RETURN_NOT_OK(CheckReadable(column, field.type));
    // Text can be read as a number, but only the script's author can say that it still is one.
    const bool becomes_text = was && before.columns[*was].kind() != column.kind() &&
                              (column.kind() == Kind::kString || column.kind() == Kind::kEnum);
    if (becomes_text && !field.type.is_string() && !field.type.is_binary()) {
      return Error("column '{}' is {} in MySQL, and table {} reads it as {}; declare it STRING",
                   field.name, column.TypeText(), capture.display_name, type);
    }
    if (was && DropsFraction(column, field.type) &&
        !DropsFraction(before.columns[*was], field.type) && field.type.id != TypeId::kTime) {
      return Error("column '{}' is {} in MySQL, and table {} would round it to {}; declare it {}",
                   field.name, column.TypeText(), capture.display_name, type,
                   NaturalType(column)->ToString());
    }
  }
  return Status::OK();
}

bool ReplacesValues(const Capture& capture, const std::vector<ColumnChange>& changes,
                    const Definition& after) {
  return std::ranges::any_of(changes, [&](const ColumnChange& change) {
    return !SameColumnName(change.old_name, change.syntax.column.name) &&
           after.Find(change.old_name) && capture.Reads(change.old_name);
  });
}

void NoteAddedColumns(const Capture& capture, const Definition& before, const Definition& after,
                      const std::vector<ColumnChange>& changes, std::vector<Column>& added) {
  if (!capture.takes_added_columns) return;
  for (const Column& column : after.columns) {
    const auto is_it = [&](const std::string& name) { return SameColumnName(name, column.name); };
    // A column that the script left out stays out under a new name.
    const auto renames = [&](const ColumnChange& change) {
      return is_it(change.syntax.column.name) && !change.old_name.empty() &&
             !HasColumn(added, change.old_name);
    };
    if (before.Find(column.name) || HasColumn(added, column.name) ||
        capture.Declares(column.name) || std::ranges::any_of(changes, renames)) {
      continue;
    }
    const std::optional<Type> type = NaturalType(column);
    if (type && CheckReadable(column, *type).ok() && IsPlainName(column.name)) {
      added.push_back(column);
    } else {
      LogWarning("table {} does not gain the new column '{}': Hudi cannot store its {}",
                 capture.display_name, Excerpt(column.name),
                 IsPlainName(column.name) ? "type" : "name");
    }
  }
}

}  // namespace inlet::mysql
