#include "operators/aggregate/group_aggregate.h"

#include "operators/aggregate/row_aggregator.h"
#include "operators/keyed/updating_operator.h"

namespace inlet {
namespace {

struct GroupAggregateSpec {
  StreamAggregates aggregates;
  ChangeOutput output;
};

class GroupAggregate : public UpdatingOperator {
 public:
  GroupAggregate(const GroupAggregateSpec& spec, const OperatorContext& context)
      : UpdatingOperator(context, spec.aggregates.input,
                         spec.aggregates.input.KeyColumns() +
                             RowAggregator::ResultColumns(spec.aggregates.calls),
                         spec.output),
        groups_(state().OpenRecords('g', input().ttl)),
        aggregator_(spec.aggregates, state()),
        only_inserts_(!spec.output.is_changelog) {}

 private:
  void BeginBatch() override { aggregator_.BeginBatch(rows().batch()); }
  bool repeats_rows() const override { return !only_inserts_ && UpdatingOperator::repeats_rows(); }

  // The last results are stored, so that they are retracted exactly even if some values expire.
  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const bool adds = Adds(rows().kind(row));
    const std::optional<std::string_view> stored = groups_.Get(key);
    if (!stored && !adds) return;
    std::string_view bytes = stored.value_or("");
    aggregator_.Load(&bytes, group_);
    before_.assign(key.bytes).append(bytes);
    if (!stored && input().ttl.count() > 0) aggregator_.Clear(key);
    if (adds) {
      aggregator_.Add(key, group_, aggregator_.ArgumentsOf(row));
    } else {
      aggregator_.Retract(key, group_, aggregator_.ArgumentsOf(row));
    }
    if (group_.rows == 0) {
      groups_.Erase(key);
      aggregator_.Clear(key);
      return Change(key.bytes, before_, std::nullopt);
    }
    aggregator_.AppendResults(key, group_, &after_.assign(key.bytes));
    saved_.clear();
    RowAggregator::Save(group_, &saved_);
    groups_.Put(key, saved_.append(after_, key.bytes.size()));
    Change(key.bytes, stored ? Row(before_) : std::nullopt, after_);
  }

  RecordTable& groups_;
  RowAggregator aggregator_;
  /// A GROUP BY without calls over inserts may give each key just once.
  const bool only_inserts_;
  Group group_;
  std::string before_;
  std::string after_;
  std::string saved_;
};

}  // namespace

OperatorFactory MakeGroupAggregate(StreamAggregates aggregates, ChangeOutput output) {
  return FactoryOf<GroupAggregate>(GroupAggregateSpec{std::move(aggregates), output});
}

}  // namespace inlet
