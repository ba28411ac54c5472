#pragma once

#include <string>

#include "runtime/api/abilities/ability.h"

namespace inlet {

/// A SourceReader with this ability can hold single splits back, for watermark alignment. Any other
/// reader is paused only when all its splits are ahead.
class SupportsPausing {
 public:
  virtual ~SupportsPausing() = default;
  /// A paused split gives no rows, unless the others could not be read otherwise.
  virtual void SetPaused(const std::string& split_id, bool is_paused) = 0;
};

}  // namespace inlet
