#include "operators/lookup/lookup_join.h"

#include <arrow/api.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "operators/call_again.h"
#include "operators/join/join_probe.h"
#include "types/take.h"

namespace inlet {
namespace {

/// Rows that wait for a retry may fill this many batches. Their retries overlap.
constexpr int64_t kHeldBatches = 8;

/// A probe layout says where things are in a joined row. The left side has the input's columns,
/// the keys and, for changes, the row's number. The right side has the keys and the values.
struct ProbeLayout {
  explicit ProbeLayout(const LookupJoinSpec& spec)
      : has_changes(spec.changes != LookupChanges::kNone),
        kind(static_cast<int>(spec.left_columns.size())),
        left_keys(kind + (has_changes ? 1 : 0)),
        number(left_keys + static_cast<int>(spec.left_keys.size())),
        right_keys(number + (has_changes ? 1 : 0)),
        values(right_keys + static_cast<int>(spec.left_keys.size())) {}

  const bool has_changes;
  const int kind;
  const int left_keys;
  const int number;
  const int right_keys;
  const int values;
};

// Every change gives a row, so changes are probed as by an outer join.
Result<JoinSpec> ProbeSpecOf(const LookupJoinSpec& spec) {
  const ProbeLayout at(spec);
  JoinSpec probe{.kind = spec.is_outer || at.has_changes ? JoinKind::kLeft : JoinKind::kInner,
                 .right_keys = spec.table.KeyPositions(),
                 .right_columns = spec.table.JoinedColumns()};
  for (const int key : probe.right_keys) probe.left_keys.push_back(at.left_keys + key);
  if (!spec.condition) return probe;
  const auto moved = [&](const Expression& column) {
    const int shift = column.column() < at.kind ? 0 : at.values - at.kind;
    return MakeColumn(column.column() + shift, column.type(), column.name());
  };
  ARROW_ASSIGN_OR_RAISE(probe.condition, ReplaceColumns(spec.condition, moved));
  return probe;
}

template <typename Value>
ArrayPtr MakeNumbers(std::vector<Value> values) {
  using Number = std::conditional_t<sizeof(Value) == 1, arrow::Int8Array, arrow::Int32Array>;
  const int64_t count = std::ssize(values);
  return std::make_shared<Number>(count, arrow::Buffer::FromVector(std::move(values)));
}

/// A dead letter of a pair has the left row's columns, under their names.
class DroppedLeftRows : public DroppedRows {
 public:
  DroppedLeftRows(const Fields& columns, DroppedRows* dropped)
      : schema_(ToArrow(columns)), dropped_(dropped) {}

  Status DropLate(const arrow::RecordBatch& pairs, int64_t row, int64_t count) override {
    return dropped_->DropLate(*LeftOf(pairs), row, count);
  }
  Status DropBad(const arrow::RecordBatch& pairs, int64_t row, const Status& error) override {
    return dropped_->DropBad(*LeftOf(pairs), row, error);
  }

 private:
  BatchPtr LeftOf(const arrow::RecordBatch& pairs) const {
    const auto first = pairs.columns().begin();
    return arrow::RecordBatch::Make(schema_, pairs.num_rows(),
                                    arrow::ArrayVector(first, first + schema_->num_fields()));
  }

  const std::shared_ptr<arrow::Schema> schema_;
  DroppedRows* const dropped_;
};

class LookupJoin : public Operator {
 public:
  LookupJoin(LookupJoinSpec spec, const JoinSpec& probe, std::unique_ptr<LookupTable> table,
             const OperatorContext& context)
      : spec_(std::move(spec)),
        at_(spec_),
        dropped_(spec_.left_columns, context.dropped),
        matcher_(probe, &dropped_),
        table_(std::move(table)),
        context_(context) {}

  Status Push(int, const BatchPtr& rows) override {
    Pending& pending = pending_.emplace_back(Pending{.rows = rows, .watermark = watermark_});
    arrow::ArrayVector keys;
    for (const ExpressionPtr& key : spec_.left_keys) {
      ARROW_ASSIGN_OR_RAISE(keys.emplace_back(), key->Evaluate(*rows));
    }
    pending.keys = MakeBatch(rows->num_rows(), std::move(keys));
    if (spec_.retry.attempts > 0) pending.missing = pending.keys;
    pending_rows_ += rows->num_rows();
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    if (probe_) return NextResults();
    const int64_t now = context_.clock->WallMillis();
    if (!pending_.empty() && !pending_.front().missing) {
      ARROW_ASSIGN_OR_RAISE(auto found, table_->Find(*pending_.front().keys, Misses::kTrusted));
      if (found) StartProbe(std::move(found));
      return CallAgain();
    }
    const auto due = std::ranges::find_if(
        pending_, [&](const Pending& each) { return each.missing && each.due <= now; });
    if (due == pending_.end()) return nullptr;
    ARROW_RETURN_NOT_OK(Attempt(*due));
    return CallAgain();
  }

  Status OnWatermark(int64_t millis) override {
    watermark_ = millis;
    return Status::OK();
  }

  std::optional<int64_t> next_timer() const override {
    std::optional<int64_t> first;
    for (const Pending& each : pending_) {
      if (each.missing) first = std::min(each.due, first.value_or(INT64_MAX));
    }
    return first;
  }

  HeldRows held_rows() const override {
    if (pending_.empty()) return {};
    return {pending_rows_, pending_.front().watermark,
            pending_rows_ >= kHeldBatches * context_.batch_rows};
  }

 private:
  using Misses = LookupTable::Misses;

  /// A pending batch has yet to be joined.
  struct Pending {
    BatchPtr rows;
    BatchPtr keys;
    int64_t watermark = INT64_MIN;
    /// These keys are asked for at `due`. The batch waits for nothing once this is null.
    BatchPtr missing;
    int64_t due = 0;
    int64_t attempts = 0;
  };

  // A batch that has waited is looked up once more as a whole, so no row meets an older state of
  // the table than the row before it.
  Status Attempt(Pending& pending) {
    const bool is_first = pending.attempts == 0;
    ARROW_ASSIGN_OR_RAISE(
        auto found, table_->Find(*pending.missing, is_first ? Misses::kTrusted : Misses::kDoubted));
    if (!found) return Status::OK();
    const arrow::RecordBatch& keys = *pending.missing;
    std::vector<uint8_t> is_missing(keys.num_rows());
    for (int64_t row = 0; row < keys.num_rows(); ++row)
      is_missing[row] = !HasNull(keys.columns(), row);
    for (const int32_t row : found->FindFirst(keys.columns(), keys.num_rows()).left)
      is_missing[row] = 0;
    ARROW_ASSIGN_OR_RAISE(pending.missing, FilterRows(keys, is_missing));
    pending.due = context_.clock->WallMillis() + spec_.retry.delay.count();
    if (++pending.attempts <= spec_.retry.attempts && pending.missing->num_rows() > 0)
      return Status::OK();
    pending.missing = nullptr;
    if (is_first && &pending == &pending_.front()) StartProbe(std::move(found));
    return Status::OK();
  }

  void StartProbe(std::shared_ptr<const JoinTable> found) {
    const Pending pending = std::move(pending_.front());
    pending_.pop_front();
    pending_rows_ -= pending.rows->num_rows();
    arrow::ArrayVector added = pending.keys->columns();
    if (at_.has_changes) {
      std::vector<int32_t> numbers(pending.rows->num_rows());
      std::iota(numbers.begin(), numbers.end(), 0);
      added.push_back(MakeNumbers(std::move(numbers)));
    }
    found_ = std::move(found);
    last_number_ = -1;
    probe_.emplace(matcher_, *found_, AppendColumns(*pending.rows, added), context_.batch_rows);
  }

  Result<BatchPtr> NextResults() {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr joined, probe_->Next());
    if (!joined) {
      probe_.reset();
      found_ = nullptr;
      return CallAgain();
    }
    const arrow::ArrayVector& all = joined->columns();
    arrow::ArrayVector columns(all.begin(), all.begin() + at_.kind);
    columns.insert(columns.end(), all.begin() + at_.values, all.end());
    if (spec_.changes == LookupChanges::kReplayed) columns.push_back(PlacesOf(*joined));
    const BatchPtr rows = MakeBatch(joined->num_rows(), std::move(columns));
    if (!at_.has_changes) return rows;
    if (spec_.changes == LookupChanges::kReplayed) return WithKinds(*rows, all[at_.kind]);
    return DeleteUnmatched(*rows, *joined);
  }

  static Result<BatchPtr> WithKinds(const arrow::RecordBatch& rows, const ArrayPtr& kinds) {
    return rows.AddColumn(rows.num_columns(), std::string(kRowKindColumn), kinds);
  }

  /// Returns whether an inner join would not give the row.
  bool IsUnmatched(const arrow::RecordBatch& joined, int64_t row) const {
    return !spec_.is_outer && joined.columns()[at_.right_keys]->IsNull(row);
  }

  ArrayPtr PlacesOf(const arrow::RecordBatch& joined) {
    const auto& numbers = static_cast<const arrow::Int32Array&>(*joined.columns()[at_.number]);
    std::vector<MatchPlace> places(joined.num_rows());
    for (int64_t row = 0; row < joined.num_rows(); ++row) {
      const bool is_further = std::exchange(last_number_, numbers.Value(row)) == numbers.Value(row);
      places[row] = is_further                 ? MatchPlace::kFurther
                    : IsUnmatched(joined, row) ? MatchPlace::kNoMatch
                                               : MatchPlace::kFirst;
    }
    return MakeNumbers(std::move(places));
  }

  Result<BatchPtr> DeleteUnmatched(const arrow::RecordBatch& rows,
                                   const arrow::RecordBatch& joined) const {
    const auto& given = static_cast<const arrow::Int8Array&>(*joined.columns()[at_.kind]);
    std::vector<RowKind> kinds(rows.num_rows());
    std::vector<uint8_t> is_kept(rows.num_rows());
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      const RowKind kind{given.Value(row)};
      const bool is_unmatched = IsUnmatched(joined, row);
      kinds[row] = is_unmatched ? RowKind::kDelete : kind;
      is_kept[row] = !is_unmatched || kind != RowKind::kInsert || spec_.inserts_may_replace;
    }
    ARROW_ASSIGN_OR_RAISE(const BatchPtr changes, WithKinds(rows, MakeNumbers(std::move(kinds))));
    return FilterRows(*changes, is_kept);
  }

  const LookupJoinSpec spec_;
  const ProbeLayout at_;
  DroppedLeftRows dropped_;
  const JoinMatcher matcher_;
  const std::unique_ptr<LookupTable> table_;
  const OperatorContext context_;

  std::deque<Pending> pending_;
  int64_t pending_rows_ = 0;
  int64_t watermark_ = INT64_MIN;

  /// The probe reads these rows.
  std::shared_ptr<const JoinTable> found_;
  std::optional<JoinProbe> probe_;
  int32_t last_number_ = -1;
};

}  // namespace

Result<OperatorFactory> MakeLookupJoin(LookupJoinSpec spec) {
  ARROW_ASSIGN_OR_RAISE(JoinSpec probe, ProbeSpecOf(spec));
  LookupTableFactory open = std::holds_alternative<KeyedLookup>(spec.table.lookup)
                                ? MakeKeyedTable(spec.table)
                                : MakeReloadedTable(spec.table);
  return OperatorFactory([spec = std::move(spec), probe = std::move(probe), open = std::move(open)](
                             const OperatorContext& context) -> Result<std::unique_ptr<Operator>> {
    ARROW_ASSIGN_OR_RAISE(auto table, open(context));
    return std::make_unique<LookupJoin>(spec, probe, std::move(table), context);
  });
}

}  // namespace inlet
