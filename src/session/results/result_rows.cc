#include "session/results/result_rows.h"

#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include <utility>

namespace inlet {

std::shared_ptr<ResultRows> RowsOfBatch(Fields columns, BatchPtr batch, TimeZone zone) {
  auto next = [batch = std::move(batch)]() mutable -> Result<BatchPtr> {
    return std::exchange(batch, nullptr);
  };
  return std::make_shared<ResultRows>(
      ResultRows{.columns = std::move(columns), .zone = std::move(zone), .next = std::move(next)});
}

Result<std::shared_ptr<ResultRows>> RowsOfText(const std::vector<std::string>& names,
                                               const std::vector<std::vector<std::string>>& rows) {
  Fields columns;
  std::vector<ArrayPtr> arrays;
  for (size_t column = 0; column < names.size(); ++column) {
    columns.push_back({names[column], Type::String()});
    arrow::StringBuilder builder;
    for (const auto& row : rows) ARROW_RETURN_NOT_OK(builder.Append(row[column]));
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), builder.Finish());
  }
  return RowsOfBatch(columns, arrow::RecordBatch::Make(ToArrow(columns), std::ssize(rows), arrays));
}

}  // namespace inlet
