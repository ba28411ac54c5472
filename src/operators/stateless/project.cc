#include <arrow/api.h>

#include <unordered_map>

#include "operators/stateless/transforms.h"

namespace inlet {
namespace {

class Project : public Transform {
 public:
  Project(Expressions expressions, const std::vector<std::string>& names)
      : expressions_(std::move(expressions)) {
    Fields fields;
    std::unordered_map<std::string, size_t> first_by_key;
    for (size_t index = 0; index < expressions_.size(); ++index) {
      const Expression& expression = *expressions_[index];
      fields.push_back({names[index], expression.type()});
      first_equal_.push_back(expression.is_deterministic()
                                 ? first_by_key.emplace(expression.Key(), index).first->second
                                 : index);
    }
    schema_ = ToArrow(fields);
  }

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    arrow::ArrayVector columns(expressions_.size());
    for (size_t index = 0; index < columns.size(); ++index) {
      if (first_equal_[index] != index) {
        columns[index] = columns[first_equal_[index]];
      } else {
        ARROW_ASSIGN_OR_RAISE(columns[index], expressions_[index]->Evaluate(*batch));
      }
    }
    return arrow::RecordBatch::Make(schema_, batch->num_rows(), std::move(columns));
  }

 private:
  Expressions expressions_;
  std::vector<size_t> first_equal_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

TransformPtr MakeProject(Expressions expressions, const std::vector<std::string>& names) {
  return std::make_shared<Project>(std::move(expressions), names);
}

}  // namespace inlet
