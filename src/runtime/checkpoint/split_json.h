// The JSON of splits. Checkpoints keep it, so every later release must read it.
#pragma once

#include "base/json_codec.h"
#include "runtime/checkpoint/checkpoint.h"

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Split, id, position, finished)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedSplit, split, watermark, quiet_since)

}  // namespace inlet
