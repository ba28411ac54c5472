// These let a stream of ever new splits keep its checkpoints small. Its enumerator notes what it
// has found in a ledger, so the job can forget each split once a checkpoint has it as finished.
#pragma once

#include <string>
#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/source.h"

namespace inlet {

/// A SplitEnumerator with this ability keeps a ledger: a finished split, which any call of Discover
/// may return again with a new position. Its readers must have SupportsForgetting.
/// REQUIRES: the source has no watermark, since a forgotten split's would be lost.
class SupportsLedger {
 public:
  virtual ~SupportsLedger() = default;
  virtual std::string ledger_id() const = 0;
};

/// A SourceReader with this ability can stop reporting the splits that it has finished.
class SupportsForgetting {
 public:
  virtual ~SupportsForgetting() = default;
  /// Returns the ids of the splits that Progress leaves out from now on. The task calls it right
  /// after it has taken the positions for a checkpoint.
  virtual std::vector<std::string> ForgetFinished() = 0;
};

}  // namespace inlet
