#include "connectors/mysql/rows/row_builder.h"

#include <arrow/record_batch.h>

#include "types/take.h"

namespace inlet::mysql {
namespace {

Result<ArrayPtr> MetadataColumn(Metadata key, const std::vector<RowOrigin>& origins) {
  ColumnBuffer column(key == Metadata::kTime ? Type::TimestampLtz(3) : Type::String(), "");
  for (const RowOrigin& origin : origins) {
    if (key == Metadata::kTime) {
      column.Append<int64_t>(origin.seconds * kMicrosPerSecond);
    } else if (key == Metadata::kRowKind) {
      column.AppendBytes(ToString(origin.kind));
    } else {
      column.AppendBytes(key == Metadata::kTable ? origin.table->table : origin.table->database);
    }
  }
  return column.Finish();
}

}  // namespace

Status RemoveChanges(const std::vector<bool>& is_removed, Changes& changes) {
  RowNumbers kept;
  for (int64_t row = 0; row < std::ssize(is_removed); ++row) {
    if (is_removed[row]) continue;
    changes.origins[kept.size()] = changes.origins[row];
    kept.push_back(row);
  }
  changes.origins.resize(kept.size());
  return TakeRows(*changes.data, kept).Value(&changes.data);
}

Result<BatchPtr> AssembleRows(const Capture& capture, const Changes& changes) {
  arrow::ArrayVector columns = changes.data->columns();
  for (const Metadata key : capture.metadata) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), MetadataColumn(key, changes.origins));
  }
  arrow::FieldVector fields;
  for (const ArrayPtr& column : columns) {
    fields.push_back(arrow::field(std::to_string(fields.size()), column->type()));
  }
  if (!capture.is_append_only) {
    ColumnBuffer kinds(Type::Of(TypeId::kTinyInt), "");
    for (const RowOrigin& origin : changes.origins) kinds.Append(origin.kind);
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), kinds.Finish());
    fields.push_back(arrow::field(std::string(kRowKindColumn), arrow::int8()));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), changes.data->num_rows(),
                                  std::move(columns));
}

RowBuilder::RowBuilder(const Capture& capture, const ZoneOffsets& server_zone,
                       CodeTables code_tables)
    : capture_(&capture), server_zone_(&server_zone), decoders_(std::move(code_tables)) {
  for (const Field& field : capture.columns) columns_.emplace_back(field.type, field.name);
}

Result<RowBuilder::Mapping> RowBuilder::Map(const TableId& table, const Definition& definition) {
  Mapping mapping;
  for (const Field& field : capture_->columns) {
    const std::optional<size_t> index = mapping.indexes.emplace_back(definition.Find(field.name));
    std::optional<Converter>& converter = mapping.converters.emplace_back();
    if (!index) continue;
    Result<Converter> made = Converter::Make(definition.columns[*index], field.type, *capture_,
                                             *server_zone_, decoders_);
    ARROW_RETURN_NOT_OK(WithContext(made.status(), table.ToString()));
    converter = made.MoveValueUnsafe();
  }
  return mapping;
}

Result<Changes> RowBuilder::Finish() {
  arrow::ArrayVector arrays;
  for (ColumnBuffer& column : columns_) {
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), column.Finish());
  }
  BatchPtr data = arrow::RecordBatch::Make(ToArrow(capture_->columns), size(), std::move(arrays));
  return Changes{std::move(data), std::exchange(origins_, {})};
}

}  // namespace inlet::mysql
