#include "operators/stateless/concatenate.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace inlet {
namespace {

class ConcatenateInputs : public Operator {
 public:
  explicit ConcatenateInputs(int inputs) : has_ended_(inputs) {}

  std::optional<int> selected_input() const override {
    const auto open = std::find(has_ended_.begin(), has_ended_.end(), false);
    if (open == has_ended_.end()) return std::nullopt;
    return static_cast<int>(open - has_ended_.begin());
  }

  Status Push(int /*input*/, const BatchPtr& rows) override {
    output_ = rows;
    return Status::OK();
  }

  Status OnEndOfInput(int input) override {
    has_ended_[input] = true;
    return Status::OK();
  }

  Result<BatchPtr> Pull() override { return std::exchange(output_, nullptr); }

 private:
  std::vector<bool> has_ended_;
  BatchPtr output_;
};

}  // namespace

OperatorFactory MakeConcatenate(int inputs) {
  return [inputs](const OperatorContext&) { return std::make_unique<ConcatenateInputs>(inputs); };
}

}  // namespace inlet
