#include <arrow/api.h>

#include "operators/stateless/transforms.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

class Unnest : public Transform {
 public:
  explicit Unnest(UnnestSpec spec) : spec_(std::move(spec)) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    // A map is a list of entries.
    const auto lists = std::static_pointer_cast<arrow::ListArray>(batch->column(spec_.collection));
    ArrayPtr values = lists->values();
    const int32_t* repeats = nullptr;
    if (spec_.is_multiset) {
      const auto& multisets = static_cast<const arrow::MapArray&>(*lists);
      values = multisets.keys();
      repeats = multisets.items()->data()->GetValues<int32_t>(1);
    }

    RowNumbers parents;
    RowNumbers elements;
    arrow::Int32Builder positions;
    for (int64_t row = 0; row < lists->length(); ++row) {
      const int64_t begin = lists->value_offset(row);
      const int64_t end = lists->IsValid(row) ? lists->value_offset(row + 1) : begin;
      int32_t position = 0;
      for (int64_t element = begin; element < end; ++element) {
        for (int32_t left = repeats != nullptr ? repeats[element] : 1; left > 0; --left) {
          parents.push_back(row);
          elements.push_back(element);
          ARROW_RETURN_NOT_OK(positions.Append(++position));
        }
      }
      if (position == 0 && spec_.outer) {
        parents.push_back(row);
        elements.push_back(kNoRow);
        ARROW_RETURN_NOT_OK(positions.AppendNull());
      }
    }

    ARROW_ASSIGN_OR_RAISE(BatchPtr kept, batch->SelectColumns(spec_.kept));
    ARROW_ASSIGN_OR_RAISE(kept, TakeRows(*kept, parents));
    ARROW_ASSIGN_OR_RAISE(values, TakeValues(*values, elements));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr ordinality, positions.Finish());
    return AppendColumns(*kept, {values, ordinality});
  }

 private:
  UnnestSpec spec_;
};

}  // namespace

TransformPtr MakeUnnest(UnnestSpec spec) { return std::make_shared<Unnest>(std::move(spec)); }

}  // namespace inlet
