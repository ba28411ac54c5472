#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/api/operator.h"

namespace inlet {

/// A spill level says how an operator's input was split off from that of the whole task.
struct SpillLevel {
  /// The number of splits so far, each of which used other bits of the hash.
  int depth = 0;
  /// Whether the last split left most rows of the last input together, as one common key does.
  bool is_skewed = false;

  /// Returns whether the hash has bits left for another split.
  bool can_split() const;
};

using PartitionOperatorFactory = std::function<Result<std::unique_ptr<Operator>>(SpillLevel)>;

/// Makes an operator that writes its inputs to files by the hash of their keys. Once they have
/// ended, it runs an operator from `make` over each partition in turn, whose rows are in the order
/// of their arrival. `keys` has the columns of each input. The last input is read first.
std::unique_ptr<Operator> MakeHashPartitions(std::vector<std::vector<int>> keys, SpillLevel level,
                                             PartitionOperatorFactory make,
                                             const OperatorContext& context);

}  // namespace inlet
