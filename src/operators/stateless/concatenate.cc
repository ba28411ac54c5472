#include "operators/stateless/concatenate.h"

#include <utility>
#include <vector>

namespace inlet {
namespace {

class ConcatenateInputs : public Operator {
 public:
  explicit ConcatenateInputs(int inputs) : has_ended_(inputs) {}

  std::optional<int> selected_input() const override {
    return current_ < std::ssize(has_ended_) ? std::optional(current_) : std::nullopt;
  }

  Status Push(int /*input*/, const BatchPtr& rows) override {
    output_ = rows;
    return Status::OK();
  }

  Status OnEndOfInput(int input) override {
    has_ended_[input] = true;
    while (current_ < std::ssize(has_ended_) && has_ended_[current_]) ++current_;
    return Status::OK();
  }

  Result<BatchPtr> Pull() override { return std::exchange(output_, nullptr); }

 private:
  std::vector<bool> has_ended_;
  int current_ = 0;
  BatchPtr output_;
};

}  // namespace

OperatorFactory MakeConcatenate(int inputs) {
  return [inputs](const OperatorContext&) { return std::make_unique<ConcatenateInputs>(inputs); };
}

}  // namespace inlet
