#include "operators/sort/time_sort.h"

#include "operators/keyed/keyed_operator.h"

namespace inlet {
namespace {

class TimeSort : public KeyedOperator {
 public:
  TimeSort(TimeSortSpec spec, const OperatorContext& context)
      : KeyedOperator(context, {spec.input}, spec.input.columns, {}, TimeDomain::kEventTime),
        spec_(std::move(spec)),
        given_through_(state().OpenCounter("given", INT64_MIN)) {}

 private:
  void BeginBatch() override { sort_keys_ = EncodeSortKeys(rows().batch(), spec_.order); }

  void Apply(int64_t row) override {
    const int64_t moment = rows().millis(spec_.time, row);
    if (moment <= given_through_) return DropLate(row);
    SetTimer(moment, rows().key(row), rows().encoded(row), sort_keys_[row]);
  }

  void OnTime(int64_t moment, StateKey /*key*/, std::string_view row) override {
    given_through_ = moment;
    Emit(RowKind::kInsert, row);
  }

  const TimeSortSpec spec_;
  int64_t& given_through_;
  EncodedKeys sort_keys_;
};

}  // namespace

OperatorFactory MakeTimeSort(TimeSortSpec spec) { return FactoryOf<TimeSort>(std::move(spec)); }

}  // namespace inlet
