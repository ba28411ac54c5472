#include "operators/aggregate/group_aggregate.h"

#include <absl/container/flat_hash_map.h>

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
        aggregator_(spec.aggregates, state(), ListPlace::kCell),
        only_inserts_(!spec.output.is_changelog) {}

 private:
  static constexpr int32_t kNone = -1;

  // A mini-batch gives no result in between, so all of a batch's rows with one key go at once.
  void BeginBatch() override {
    aggregator_.BeginBatch(rows().batch());
    next_of_key_.assign(rows().size(), kNone);
    is_first_of_key_.assign(rows().size(), true);
    absl::flat_hash_map<std::string_view, int32_t> last_rows(has_mini_batch() ? rows().size() : 0);
    for (int32_t row = 0; row < rows().size() && has_mini_batch(); ++row) {
      const auto [last, is_first] = last_rows.try_emplace(rows().key(row).bytes, row);
      if (!is_first) next_of_key_[std::exchange(last->second, row)] = row;
      is_first_of_key_[row] = is_first;
    }
  }

  bool repeats_rows() const override { return !only_inserts_ && UpdatingOperator::repeats_rows(); }

  // The last results are stored, so that they are retracted exactly even if some values expire.
  void Apply(int64_t first) override {
    if (!is_first_of_key_[first]) return;
    const StateKey key = rows().key(first);
    const std::optional<std::string_view> stored = groups_.Get(key);
    std::string_view bytes = stored.value_or("");
    aggregator_.Load(&bytes, group_);
    before_.assign(key.bytes).append(bytes);
    if (!stored && input().ttl.count() > 0) aggregator_.Clear(key);
    int64_t count = 0;
    for (int64_t row = first; row != kNone; row = next_of_key_[row], ++count) Accumulate(key, row);
    const Row before = stored ? Row(before_) : std::nullopt;
    if (group_.rows == 0) {
      groups_.Erase(key);
      return Change(key.bytes, before, std::nullopt, count);
    }
    aggregator_.AppendResults(key, group_, &after_.assign(key.bytes));
    saved_.clear();
    RowAggregator::Save(group_, &saved_);
    groups_.Put(key, saved_.append(after_, key.bytes.size()));
    Change(key.bytes, before, after_, count);
  }

  void Accumulate(StateKey key, int64_t row) {
    if (Adds(rows().kind(row))) return aggregator_.Add(key, group_, aggregator_.ArgumentsOf(row));
    if (group_.rows == 0) return;
    aggregator_.Retract(key, group_, aggregator_.ArgumentsOf(row));
    if (group_.rows > 0) return;
    aggregator_.Clear(key);
    aggregator_.Load("", group_);
  }

  RecordTable& groups_;
  RowAggregator aggregator_;
  /// A GROUP BY without calls over inserts may give each key just once.
  const bool only_inserts_;
  std::vector<int32_t> next_of_key_;
  std::vector<bool> is_first_of_key_;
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
