#include "runtime/api/dead_letters.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table_builder.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace inlet {
namespace {

Result<Json> ValueAsJson(const arrow::RecordBatch& batch, int column, int64_t row) {
  ARROW_ASSIGN_OR_RAISE(const auto value, batch.column(column)->GetScalar(row));
  if (!value->is_valid) return Json();
  if (batch.column_name(column) != kRowKindColumn) return Json(value->ToString());
  return Json(ToString(RowKind{static_cast<const arrow::Int8Scalar&>(*value).value}));
}

}  // namespace

std::string DescribeRejected(const RejectedRecord& record) {
  std::string where = record.origin;
  if (record.partition) {
    where =
        fmt::format("topic {}, partition {}, offset {}", where, *record.partition, record.offset);
  } else if (record.offset != kUnknownOffset) {
    where = fmt::format("{}, line {}", where, record.offset);
  }
  return fmt::format("{}: {}; the record is: {}", where, record.error, Excerpt(record.bytes, 200));
}

Result<std::string> RowAsRecord(const arrow::RecordBatch& batch, int64_t row) {
  const bool has_names = std::ranges::none_of(batch.ColumnNames(), &std::string::empty);
  Json record = has_names ? Json::object() : Json::array();
  for (int column = 0; column < batch.num_columns(); ++column) {
    Json& value = has_names ? record[batch.column_name(column)] : record.emplace_back();
    ARROW_ASSIGN_OR_RAISE(value, ValueAsJson(batch, column, row));
  }
  return ToJsonLine(record);
}

Fields DeadLetterColumns() {
  return {{"raw", Type::Bytes()},
          {"topic", Type::String()},
          {"partition", Type::Of(TypeId::kInt)},
          {"offset", Type::Of(TypeId::kBigInt)},
          {"error", Type::String()}};
}

Result<BatchPtr> ToDeadLetters(const std::vector<RejectedRecord>& records) {
  ARROW_ASSIGN_OR_RAISE(auto rows, arrow::RecordBatchBuilder::Make(ToArrow(DeadLetterColumns()),
                                                                   arrow::default_memory_pool()));
  const auto append_text = [&](int column, const std::string& text) {
    return rows->GetFieldAs<arrow::StringBuilder>(column)->Append(Excerpt(text, text.size()));
  };
  for (const RejectedRecord& record : records) {
    ARROW_RETURN_NOT_OK(rows->GetFieldAs<arrow::BinaryBuilder>(0)->Append(record.bytes));
    ARROW_RETURN_NOT_OK(append_text(1, record.origin));
    ARROW_RETURN_NOT_OK(rows->GetFieldAs<arrow::Int32Builder>(2)->AppendOrNull(record.partition));
    const auto offset =
        record.offset == kUnknownOffset ? std::nullopt : std::optional(record.offset);
    ARROW_RETURN_NOT_OK(rows->GetFieldAs<arrow::Int64Builder>(3)->AppendOrNull(offset));
    ARROW_RETURN_NOT_OK(append_text(4, record.error));
  }
  return rows->Flush();
}

}  // namespace inlet
