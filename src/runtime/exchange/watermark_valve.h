#pragma once

#include <optional>
#include <vector>

#include "runtime/exchange/channel.h"

namespace inlet {

/// A valve combines the watermarks of several inputs into one that never goes back. That is the
/// lowest among the inputs that are not idle or, when all are idle, the highest.
class WatermarkValve {
 public:
  explicit WatermarkValve(size_t inputs = 0) : inputs_(inputs, Watermark()) {}

  /// Returns the number of a new input, which holds the watermark back until it has one.
  size_t AddInput();
  void Set(size_t input, Watermark watermark);
  /// Stops counting an input that has ended.
  void Remove(size_t input);

  /// Returns the combined watermark if it has changed since the last call.
  std::optional<Watermark> Advance();

 private:
  std::vector<std::optional<Watermark>> inputs_;
  Watermark output_;
  /// Inputs that only end, as in a bounded query, never make the valve look at the others.
  bool is_used_ = false;
  bool has_changed_ = false;
};

}  // namespace inlet
