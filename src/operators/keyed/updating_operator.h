#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "operators/keyed/keyed_operator.h"

namespace inlet {

/// An updating operator's result has at most one row for each key. It gives the changes to those
/// rows at once, or else at the end of each mini-batch.
class UpdatingOperator : public KeyedOperator {
 public:
  Status OnBarrier() final;
  std::optional<int64_t> next_timer() const final { return flush_time_; }
  Status OnTimer() final { return OnBarrier(); }

 protected:
  using Row = std::optional<std::string_view>;

  UpdatingOperator(const OperatorContext& context, const KeyedInput& input,
                   const Fields& output_columns, const ChangeOutput& output)
      : KeyedOperator(context, {input}, output_columns, output), mini_batch_(output.mini_batch) {}

  /// Reports the key's row before and after `count` input rows. It does not touch the state.
  void Change(std::string_view key, Row before, Row after, int64_t count = 1);
  bool has_mini_batch() const { return mini_batch_.has_value(); }
  /// Returns whether an update that changes nothing is given all the same. With a TTL it is, which
  /// keeps the state of later operators alive.
  virtual bool repeats_rows() const { return input().ttl.count() > 0; }

 private:
  struct HeldChange {
    std::optional<std::string> before;
    std::optional<std::string> after;
  };

  void BeforeWatermark(int64_t millis) final;
  void EmitChange(Row before, Row after);
  void Flush();

  const std::optional<MiniBatch> mini_batch_;
  absl::node_hash_map<std::string, HeldChange> held_;
  std::vector<const HeldChange*> held_order_;
  int64_t held_rows_ = 0;
  size_t held_bytes_ = 0;
  std::optional<int64_t> flush_time_;
};

}  // namespace inlet
