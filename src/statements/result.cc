#include "statements/result.h"

#include <arrow/api.h>

#include "types/value_text.h"

namespace inlet {

Result<StatementResult> MakeResult(Fields columns, const std::vector<TextRow>& rows) {
  std::vector<ArrayPtr> arrays;
  for (const Field& column : columns) {
    ARROW_ASSIGN_OR_RAISE(auto builder, arrow::MakeBuilder(ToArrow(column.type)));
    for (const TextRow& row : rows) {
      const std::optional<std::string>& text = row[arrays.size()];
      ARROW_RETURN_NOT_OK(text ? AppendParsedValue(*text, column.type, TimeZone(), builder.get())
                               : builder->AppendNull());
    }
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), builder->Finish());
  }
  BatchPtr batch = arrow::RecordBatch::Make(ToArrow(columns), std::ssize(rows), std::move(arrays));
  return StatementResult{std::move(columns), std::move(batch)};
}

Result<StatementResult> TextResult(const std::vector<std::string>& names,
                                   const std::vector<std::vector<std::string>>& rows) {
  Fields columns;
  for (const std::string& name : names) columns.push_back({name, Type::String()});
  std::vector<TextRow> values;
  for (const auto& row : rows) values.emplace_back(row.begin(), row.end());
  return MakeResult(std::move(columns), values);
}

}  // namespace inlet
