#include "hudi/read/versions.h"

#include <arrow/api.h>
#include <arrow/compute/cast.h>

#include <algorithm>

#include "base/text.h"

namespace inlet::hudi {
namespace {

void AddAtPath(std::string_view path, const Type& type, Fields* columns) {
  const size_t dot = path.find('.');
  const std::string name(path.substr(0, dot));
  auto found = std::ranges::find(*columns, name, &Field::name);
  if (found == columns->end()) {
    found = columns->insert(found, {name, dot == std::string_view::npos ? type : Type::Row({})});
  }
  if (dot != std::string_view::npos) AddAtPath(path.substr(dot + 1), type, &found->type.fields);
}

Result<ArrayPtr> ColumnAtPath(const arrow::RecordBatch& rows, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const arrow::FieldRef column, arrow::FieldRef::FromDotPath("." + path));
  return column.GetOneFlattened(rows);
}

}  // namespace

Fields RootColumns(const Fields& fields) {
  Fields columns;
  for (const Field& field : fields) AddAtPath(field.name, field.type.WithNullable(true), &columns);
  return columns;
}

Fields VersionColumns(const MergeRule& rule, bool ordered) {
  Fields fields = ordered ? rule.ordering : Fields();
  fields.push_back(rule.key);
  return RootColumns(fields);
}

Result<Versions> VersionsOf(const arrow::RecordBatch& rows, const MergeRule& rule, bool ordered,
                            VersionKind kind, int64_t first) {
  Versions versions{.kinds = std::vector(rows.num_rows(), kind), .first = first};
  ARROW_ASSIGN_OR_RAISE(ArrayPtr keys, ColumnAtPath(rows, rule.key.name));
  if (keys->null_count() > 0) return Error("a row has no value for its key, '{}'", rule.key.name);
  if (!arrow::is_binary_like(keys->type_id())) {
    ARROW_ASSIGN_OR_RAISE(keys, arrow::compute::Cast(*keys, arrow::utf8()));
  }
  versions.keys = std::static_pointer_cast<arrow::BinaryArray>(keys);
  if (!ordered || rule.ordering.empty()) return versions;
  std::vector<ArrayPtr> columns;
  for (const Field& field : rule.ordering) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), ColumnAtPath(rows, field.name));
  }
  ARROW_ASSIGN_OR_RAISE(versions.ordering, EncodeOrdering(columns));
  return versions;
}

std::optional<Fields> UniteColumns(Fields columns, const Fields& more) {
  for (const Field& field : more) {
    const auto found = std::ranges::find_if(
        columns, [&](const Field& column) { return EqualsIgnoreCase(column.name, field.name); });
    if (found == columns.end()) {
      columns.push_back(field);
    } else if (found->name != field.name ||
               found->type.WithNullable(true) != field.type.WithNullable(true)) {
      return std::nullopt;
    }
  }
  return columns;
}

}  // namespace inlet::hudi
