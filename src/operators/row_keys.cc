#include "operators/row_keys.h"

#include <arrow/api.h>
#include <arrow/compute/row/grouper.h>

namespace inlet {
namespace {

void AppendLength(int64_t length, std::string& out) {
  const auto narrow = static_cast<int32_t>(length);
  out.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

/// No value's bytes begin with those of another value of its type.
void AppendValue(const arrow::Array& values, int64_t row, std::string& out) {
  out.push_back(values.IsValid(row) ? 1 : 0);
  if (values.IsNull(row)) return;
  switch (values.type_id()) {
    case arrow::Type::BOOL:
      out.push_back(static_cast<const arrow::BooleanArray&>(values).Value(row) ? 1 : 0);
      return;
    case arrow::Type::STRING:
    case arrow::Type::BINARY: {
      const std::string_view bytes = static_cast<const arrow::BinaryArray&>(values).GetView(row);
      AppendLength(std::ssize(bytes), out);
      out.append(bytes);
      return;
    }
    case arrow::Type::LIST:
    case arrow::Type::MAP: {
      const auto& lists = static_cast<const arrow::ListArray&>(values);
      AppendLength(lists.value_length(row), out);
      for (int64_t at = lists.value_offset(row); at < lists.value_offset(row + 1); ++at) {
        AppendValue(*lists.values(), at, out);
      }
      return;
    }
    case arrow::Type::STRUCT:
      for (int field = 0; field < values.num_fields(); ++field) {
        AppendValue(*static_cast<const arrow::StructArray&>(values).field(field), row, out);
      }
      return;
    default: {
      const int width = values.type()->byte_width();
      out.append(values.data()->GetValues<char>(1, (values.offset() + row) * width), width);
    }
  }
}

}  // namespace

Result<ArrayPtr> HashableKey(const ArrayPtr& values) {
  if (!arrow::is_nested(values->type_id()) && values->type_id() != arrow::Type::NA) return values;
  arrow::BinaryBuilder builder;
  std::string bytes;
  for (int64_t row = 0; row < values->length(); ++row) {
    bytes.clear();
    AppendValue(*values, row, bytes);
    ARROW_RETURN_NOT_OK(builder.Append(bytes));
  }
  return builder.Finish();
}

RowKeys::RowKeys() = default;
RowKeys::RowKeys(RowKeys&&) noexcept = default;
RowKeys::~RowKeys() = default;

Result<RowNumbers> RowKeys::Add(const arrow::ArrayVector& columns, int64_t rows) {
  return Number(columns, rows, /*add=*/true);
}

Result<RowNumbers> RowKeys::Find(const arrow::ArrayVector& columns, int64_t rows) {
  return Number(columns, rows, /*add=*/false);
}

int64_t RowKeys::size() const { return grouper_ ? grouper_->num_groups() : 1; }

Result<RowNumbers> RowKeys::Number(const arrow::ArrayVector& columns, int64_t rows, bool add) {
  if (columns.empty() || rows == 0) return RowNumbers(rows, 0);
  if (!grouper_ && !add) return RowNumbers(rows, kNoRow);
  arrow::compute::ExecBatch keys({}, rows);
  for (const ArrayPtr& column : columns) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr key, HashableKey(column));
    keys.values.emplace_back(key);
  }
  if (!grouper_) {
    ARROW_ASSIGN_OR_RAISE(grouper_, arrow::compute::Grouper::Make(keys.GetTypes()));
  }
  const arrow::compute::ExecSpan span(keys);
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum found,
                        add ? grouper_->Consume(span) : grouper_->Lookup(span));
  const arrow::UInt32Array ids(found.array());
  RowNumbers numbers(rows);
  for (int64_t row = 0; row < rows; ++row) {
    numbers[row] = ids.IsValid(row) ? int64_t{ids.Value(row)} : kNoRow;
  }
  return numbers;
}

}  // namespace inlet
