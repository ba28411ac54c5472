#include "operators/keyed/keyed_operator.h"

#include <arrow/api.h>

#include "types/calendar.h"
#include "types/key_hash.h"
#include "types/rows.h"

namespace inlet {

InputRows::InputRows(const KeyedInput& input, int index, BatchPtr batch)
    : input_(&input), index_(index), batch_(std::move(batch)) {
  const arrow::ArrayVector key = ColumnsAt(*batch_, input.key);
  keys_ = EncodeKeys(key, batch_->num_rows());
  hashes_ = HashKeys(key, batch_->num_rows());
  if (input.is_changelog) kinds_ = RowKindsOf(*batch_).data();
}

int64_t InputRows::millis(int column, int64_t row) const {
  return FloorDiv(batch_->column_data()[column]->GetValues<int64_t>(1)[row], 1000);
}

std::string_view InputRows::encoded(int64_t row) {
  if (!rows_) {
    arrow::ArrayVector columns = batch_->columns();
    columns.resize(input_->columns.size());
    rows_ = EncodeKeys(columns, size());
  }
  return (*rows_)[row];
}

std::string_view InputRows::identity(int64_t row) {
  if (!identities_) identities_ = EncodeKeys(ColumnsAt(*batch_, input_->identity), size());
  return (*identities_)[row];
}

std::string_view InputRows::WithIdentity(int64_t row, std::string& buffer) {
  buffer.clear();
  AppendSized(identity(row), &buffer);
  return buffer.append(encoded(row));
}

std::string_view InputRows::WithoutIdentity(std::string_view stored) {
  TakeSized(&stored);
  return stored;
}

bool InputRows::Retracts(int64_t row, std::string_view stored) {
  const std::string_view own = identity(row);
  return TakeSized(&stored) == own && (!own.empty() || stored == encoded(row));
}

KeyedOperator::KeyedOperator(const OperatorContext& context, std::vector<KeyedInput> inputs,
                             const Fields& output_columns, const ChangeOutput& output,
                             std::optional<TimeDomain> domain)
    : context_(context),
      inputs_(std::move(inputs)),
      open_inputs_(inputs_.size()),
      output_(output_columns, output.is_changelog),
      has_old_rows_(output.has_old_rows),
      domain_(domain) {
  if (!domain) return;
  timers_ = &state().OpenQueue('t');
  saved_time_ = &state().OpenCounter("time", INT64_MIN);
  time_ = *saved_time_;
}

Status KeyedOperator::Push(int input, const BatchPtr& rows) {
  rows_ = InputRows(inputs_[input], input, rows);
  next_row_ = 0;
  BeginBatch();
  return status_;
}

bool KeyedOperator::Step() {
  if (Continue()) return true;
  if (next_row_ < rows_.size()) {
    Apply(next_row_++);
    return true;
  }
  const std::optional<TimeQueue::Entry> timer = domain_ ? timers_->Pop(time_) : std::nullopt;
  if (!timer) return false;
  *saved_time_ = std::max(*saved_time_, timer->time);
  std::string_view bytes = timer->value;
  const StateKey key{TakeSized(&bytes), timer->group};
  OnTime(timer->time, key, bytes);
  return true;
}

Result<BatchPtr> KeyedOperator::Pull() {
  constexpr int kMostSteps = 64 * 1024;
  bool has_more = true;
  for (int step = 0; step < kMostSteps && has_more && status_.ok(); ++step) {
    if (output_.is_full(batch_rows())) break;
    has_more = Step();
  }
  Settle();
  ARROW_RETURN_NOT_OK(status_);
  if (has_more || output_.rows() > 0) {
    ARROW_ASSIGN_OR_RAISE(BatchPtr emitted, output_.Take());
    return Sift(std::move(emitted));
  }
  rows_ = InputRows();
  return nullptr;
}

Status KeyedOperator::OnEndOfInput(int /*input*/) {
  return --open_inputs_ == 0 ? OnWatermark(kFinalWatermark) : Status::OK();
}

Status KeyedOperator::OnWatermark(int64_t millis) {
  BeforeWatermark(millis);
  if (millis == kFinalWatermark) {
    time_ = millis;
  } else if (domain_ == TimeDomain::kEventTime) {
    *saved_time_ = time_ = std::max(time_, millis);
  }
  return Status::OK();
}

std::optional<int64_t> KeyedOperator::awaited_watermark() const {
  return domain_ == TimeDomain::kEventTime ? timers_->first_time() : std::nullopt;
}

std::optional<int64_t> KeyedOperator::next_timer() const {
  if (domain_ != TimeDomain::kProcessingTime) return std::nullopt;
  const std::optional<int64_t> first = timers_->first_time();
  return first ? std::optional(*first + 1) : std::nullopt;
}

Status KeyedOperator::OnTimer() {
  if (domain_ == TimeDomain::kProcessingTime) time_ = std::max(time_, clock().WallMillis() - 1);
  return Status::OK();
}

void KeyedOperator::SetTimer(int64_t time, StateKey key, std::string_view bytes,
                             std::string_view tie_break) {
  TimeQueue::Entry entry{time, key.group, {}};
  entry.value.reserve(1 + key.bytes.size() + bytes.size());
  AppendSized(key.bytes, &entry.value);
  entry.value.append(bytes);
  timers_->Push(std::move(entry), tie_break);
}

void KeyedOperator::DropLate(int64_t row, int64_t count) {
  Check(dropped().DropLate(rows_.batch(), row, count));
}

void KeyedOperator::DropLate(int index, std::string_view encoded) {
  RowBuffer buffer(input(index).columns, /*is_changelog=*/false);
  buffer.Add(RowKind::kInsert, encoded);
  const Result<BatchPtr> row = buffer.Take();
  Check(row.ok() ? dropped().DropLate(**row, 0, 1) : row.status());
}

}  // namespace inlet
