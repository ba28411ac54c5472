#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operators/keyed/keyed_spec.h"
#include "operators/keyed/row_buffer.h"
#include "runtime/api/key_groups.h"
#include "runtime/api/operator.h"
#include "state/state_store.h"
#include "types/key_encoder.h"
#include "types/key_values.h"

namespace inlet {

/// Input rows are one batch of a keyed input, with its keys encoded.
class InputRows {
 public:
  InputRows() = default;
  InputRows(const KeyedInput& input, int index, BatchPtr batch);

  int index() const { return index_; }
  int64_t size() const { return keys_.rows; }
  const arrow::RecordBatch& batch() const { return *batch_; }

  StateKey key(int64_t row) const { return {keys_[row], KeyGroupOf(hashes_[row])}; }
  RowKind kind(int64_t row) const { return kinds_ != nullptr ? kinds_[row] : RowKind::kInsert; }
  /// Returns a TIMESTAMP(3) in milliseconds. REQUIRES: it is not NULL.
  int64_t millis(int column, int64_t row) const;
  /// These two encode the whole batch at their first call. The identity may be empty.
  std::string_view encoded(int64_t row);
  std::string_view identity(int64_t row);

  /// Returns the row as state keeps it for a retraction to find: after its identity, in the buffer.
  std::string_view WithIdentity(int64_t row, std::string& buffer);
  static std::string_view WithoutIdentity(std::string_view stored);
  /// Returns whether the row takes back one that WithIdentity gave.
  bool Retracts(int64_t row, std::string_view stored);

 private:
  const KeyedInput* input_ = nullptr;
  int index_ = 0;
  BatchPtr batch_;
  EncodedKeys keys_;
  std::vector<uint64_t> hashes_;
  const RowKind* kinds_ = nullptr;
  std::optional<EncodedKeys> rows_;
  std::optional<EncodedKeys> identities_;
};

/// A keyed operator applies rows and timers to its state one by one, and stops whenever a batch of
/// output is full. So a row or a watermark that gives many rows fills no memory.
class KeyedOperator : public Operator {
 public:
  Status Push(int input, const BatchPtr& rows) final;
  Result<BatchPtr> Pull() final;
  Status OnEndOfInput(int input) final;
  Status OnWatermark(int64_t millis) final;
  std::optional<int64_t> awaited_watermark() const final;
  std::optional<int64_t> next_timer() const override;
  Status OnTimer() override;

 protected:
  /// An operator with a time domain has timers, in its table 't'.
  KeyedOperator(const OperatorContext& context, std::vector<KeyedInput> inputs,
                const Fields& output_columns, const ChangeOutput& output,
                std::optional<TimeDomain> domain = std::nullopt);

  /// Prepares for the rows of a new batch.
  virtual void BeginBatch() {}
  virtual void Apply(int64_t row) = 0;
  /// Handles a timer that has come due, with the key and the bytes that it was set with.
  virtual void OnTime(int64_t /*time*/, StateKey /*key*/, std::string_view /*bytes*/) {}
  /// Does a step of some long work, and returns false if there is none. Rows and timers wait for
  /// it.
  virtual bool Continue() { return false; }
  /// Finishes what the operator has put off, before a batch of output is taken.
  virtual void Settle() {}
  /// Returns what to give of a batch of emitted rows.
  virtual Result<BatchPtr> Sift(BatchPtr emitted) { return emitted; }
  /// Reports a watermark, before it fires any timer and is passed on.
  virtual void BeforeWatermark(int64_t /*millis*/) {}

  template <typename... Parts>
  void Emit(RowKind kind, const Parts&... parts) {
    if (kind != RowKind::kUpdateBefore || has_old_rows_) output_.Add(kind, parts...);
  }

  void SetTimer(int64_t time, StateKey key, std::string_view bytes = {},
                std::string_view tie_break = {});
  /// Returns the time up to which timers fire: the watermark, or the clock's last millisecond.
  int64_t time() const { return time_; }
  /// Returns a processing time whose timers have yet to fire.
  int64_t ProcessingTime() const { return std::max(clock().WallMillis(), *saved_time_ + 1); }

  void DropLate(int64_t row, int64_t count = 1);
  /// Drops a row that was stored.
  void DropLate(int index, std::string_view encoded);
  /// Stops the operator unless the status is OK.
  void Check(const Status& status) { status_ &= status; }

  const KeyedInput& input(int index = 0) const { return inputs_[index]; }
  InputRows& rows() { return rows_; }
  const OperatorState& state() const { return *context_.state; }
  const Clock& clock() const { return *context_.clock; }
  DroppedRows& dropped() const { return *context_.dropped; }
  int64_t batch_rows() const { return context_.batch_rows; }

 private:
  /// Returns false if there is nothing to do.
  bool Step();

  const OperatorContext context_;
  const std::vector<KeyedInput> inputs_;
  size_t open_inputs_;
  InputRows rows_;
  int64_t next_row_ = 0;
  RowBuffer output_;
  const bool has_old_rows_;
  Status status_;

  const std::optional<TimeDomain> domain_;
  TimeQueue* timers_ = nullptr;
  /// The saved time is never the final watermark, so that a job can go on after it was drained.
  int64_t* saved_time_ = nullptr;
  int64_t time_ = INT64_MIN;
};

/// Returns a factory of operators that are made from a spec and the context.
template <typename Instance, typename Spec>
OperatorFactory FactoryOf(Spec spec) {
  return [spec = std::move(spec)](const OperatorContext& context) -> std::unique_ptr<Operator> {
    return std::make_unique<Instance>(spec, context);
  };
}

}  // namespace inlet
