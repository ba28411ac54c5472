#include "hudi/read/row_stream.h"

#include <arrow/api.h>

#include <numeric>

#include "types/take.h"

namespace inlet::hudi {

namespace {

class FunctionStream : public arrow::RecordBatchReader {
 public:
  FunctionStream(std::shared_ptr<arrow::Schema> schema, std::function<Result<BatchPtr>()> next)
      : schema_(std::move(schema)), next_(std::move(next)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(BatchPtr* rows) override {
    do {
      ARROW_ASSIGN_OR_RAISE(*rows, next_());
    } while (*rows != nullptr && (*rows)->num_rows() == 0);
    return Status::OK();
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::function<Result<BatchPtr>()> next_;
};

}  // namespace

RowStream MakeRowStream(std::shared_ptr<arrow::Schema> schema,
                        std::function<Result<BatchPtr>()> next) {
  return std::make_unique<FunctionStream>(std::move(schema), std::move(next));
}

std::shared_ptr<arrow::Schema> ChangeSchema(const Fields& columns) {
  arrow::FieldVector fields = ToArrow(columns)->fields();
  fields.push_back(arrow::field(std::string(kRowKindColumn), arrow::int8()));
  return arrow::schema(std::move(fields));
}

Result<BatchPtr> KeepRows(const arrow::RecordBatch& rows, int columns,
                          const std::vector<uint8_t>& flags) {
  std::vector<int> leading(columns);
  std::iota(leading.begin(), leading.end(), 0);
  ARROW_ASSIGN_OR_RAISE(const BatchPtr projected, rows.SelectColumns(leading));
  return FilterRows(*projected, flags);
}

Result<BatchPtr> WithRowKinds(const arrow::RecordBatch& rows, std::vector<RowKind> kinds) {
  return rows.AddColumn(rows.num_columns(), std::string(kRowKindColumn),
                        std::make_shared<arrow::Int8Array>(
                            rows.num_rows(), arrow::Buffer::FromVector(std::move(kinds))));
}

}  // namespace inlet::hudi
