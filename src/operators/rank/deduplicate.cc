#include "operators/keyed/updating_operator.h"
#include "operators/rank/rank.h"

namespace inlet {
namespace {

class Deduplicate : public UpdatingOperator {
 public:
  Deduplicate(RankSpec spec, const OperatorContext& context)
      : UpdatingOperator(context, spec.input, spec.input.columns, spec.output),
        spec_(std::move(spec)),
        kept_(state().OpenRecords('d', input().ttl)) {}

 private:
  // Flink compares rows only when it keeps the last to arrive.
  bool repeats_rows() const override {
    return !spec_.order.empty() || UpdatingOperator::repeats_rows();
  }

  // A value is the time and the row. The first row to arrive is never replaced, and needs neither.
  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const std::optional<std::string_view> stored = kept_.Get(key);
    if (spec_.order.empty() && !spec_.latest_first) {
      if (stored) return;
      kept_.Put(key, {});
      return Emit(RowKind::kInsert, rows().encoded(row));
    }
    const int64_t moment = spec_.order.empty() ? 0 : rows().millis(spec_.order[0].column, row);
    Row before = stored;
    if (before) {
      const int64_t kept_moment = TakeZigzag(&*before).value_or(0);
      if (spec_.latest_first ? moment < kept_moment : moment >= kept_moment) return;
    }
    Change(key.bytes, before, rows().encoded(row));
    saved_.clear();
    AppendZigzag(moment, &saved_);
    kept_.Put(key, saved_.append(rows().encoded(row)));
  }

  const RankSpec spec_;
  RecordTable& kept_;
  std::string saved_;
};

class NumberCopies : public KeyedOperator {
 public:
  NumberCopies(const RankSpec& spec, const OperatorContext& context)
      : KeyedOperator(context, {spec.input}, spec.OutputColumns(), spec.output),
        counts_(state().OpenRecords('c', input().ttl)) {}

 private:
  void Apply(int64_t row) override {
    const StateKey key = rows().key(row);
    const bool adds = Adds(rows().kind(row));
    const std::optional<std::string_view> stored = counts_.Get(key);
    if (!stored && !adds) return;
    const int64_t before = stored ? LoadOrdered<int64_t>(stored->data()) : 0;
    const int64_t after = before + (adds ? 1 : -1);
    if (after > 0) {
      counts_.Put(key, OrderedBytes(after));
    } else {
      counts_.Erase(key);
    }
    std::string number;
    AppendKeyValue(std::max(before, after), &number);
    Emit(adds ? RowKind::kInsert : RowKind::kDelete, rows().encoded(row), number);
  }

  RecordTable& counts_;
};

}  // namespace

OperatorFactory MakeDeduplicate(RankSpec spec) { return FactoryOf<Deduplicate>(std::move(spec)); }

OperatorFactory MakeNumberCopies(RankSpec spec) { return FactoryOf<NumberCopies>(std::move(spec)); }

}  // namespace inlet
