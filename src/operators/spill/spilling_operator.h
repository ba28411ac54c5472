#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "operators/call_again.h"
#include "runtime/api/operator.h"
#include "types/rows.h"

namespace inlet {

/// A successor takes over from an operator that has outgrown its memory.
struct Successor {
  std::unique_ptr<Operator> instance;
  /// The input that gets the rows that were held.
  int input = 0;
  /// If set, this turns the rows that arrive later into the form of those that were held.
  std::function<Result<BatchPtr>(const arrow::RecordBatch&)> convert;
};

/// A holding operator works in memory alone, and reserves none. It can give up what it holds, so
/// that a successor carries on with the help of the disk.
class HoldingOperator : public Operator {
 public:
  virtual int64_t memory_bytes() const = 0;
  /// Returns whether a successor could do with less memory, if it took over after the last Push.
  virtual bool can_hand_over() const = 0;

  /// Makes the successor. After this, only NextHeldRows is called.
  virtual Result<Successor> HandOver() = 0;
  /// Returns the next part of the state, as the successor's input, or null after the last.
  virtual Result<BatchPtr> NextHeldRows() = 0;
};

/// Makes an operator that runs `holder` until that exceeds its allowance, and then its successor.
std::unique_ptr<Operator> SpillWhenFull(std::unique_ptr<HoldingOperator> holder,
                                        const OperatorContext& context);

}  // namespace inlet
