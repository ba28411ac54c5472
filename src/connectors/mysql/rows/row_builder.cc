#include "connectors/mysql/rows/row_builder.h"

#include <arrow/record_batch.h>

#include "operators/rows.h"

namespace inlet::mysql {
namespace {

Result<ArrayPtr> MetadataColumn(Metadata key, const std::vector<RowOrigin>& origins) {
  constexpr std::string_view kKindNames[] = {"+I", "-U", "+U", "-D"};
  ColumnBuffer column(key == Metadata::kTime ? Type::TimestampLtz(3) : Type::String(), "");
  for (const RowOrigin& origin : origins) {
    if (key == Metadata::kTime) {
      column.Append<int64_t>(origin.seconds * kMicrosPerSecond);
    } else if (key == Metadata::kRowKind) {
      column.AppendBytes(kKindNames[static_cast<int>(origin.kind)]);
    } else {
      column.AppendBytes(key == Metadata::kTable ? origin.table->table : origin.table->database);
    }
  }
  return column.Finish();
}

}  // namespace

Result<BatchPtr> AssembleRows(const Capture& capture, const Changes& changes) {
  arrow::ArrayVector more;
  for (const Metadata key : capture.metadata) {
    ARROW_ASSIGN_OR_RAISE(more.emplace_back(), MetadataColumn(key, changes.origins));
  }
  if (capture.is_append_only) return AppendColumns(*changes.data, more);
  ColumnBuffer kinds(Type::Of(TypeId::kTinyInt), "");
  for (const RowOrigin& origin : changes.origins) kinds.Append(origin.kind);
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr last, kinds.Finish());
  const BatchPtr rows = AppendColumns(*changes.data, more);
  return rows->AddColumn(rows->num_columns(), std::string(kRowKindColumn), last);
}

RowBuilder::RowBuilder(const Capture& capture, const TimeZone& server_zone)
    : capture_(&capture), zone_(capture.zone.value_or(server_zone)) {
  for (const Field& field : capture.columns) columns_.emplace_back(field.type, field.name);
}

Result<RowBuilder::Mapping> RowBuilder::Map(const TableId& table, const Definition& definition) {
  Mapping mapping;
  for (const Field& field : capture_->columns) {
    const std::optional<size_t> index = mapping.indexes.emplace_back(definition.Find(field.name));
    std::optional<Converter>& converter = mapping.converters.emplace_back();
    if (!index) continue;
    Result<Converter> made = Converter::Make(definition.columns[*index], field.type, zone_,
                                             capture_->binary_form, decoders_);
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
