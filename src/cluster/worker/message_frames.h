// The runtime's messages as the payloads of frames: CBOR, and then Arrow's stream format for rows.
// All workers of a job are one binary, and nothing here is stored, so it may change in any release.
#pragma once

#include <variant>

#include "cluster/worker/frame.h"
#include "runtime/attempt_spec.h"
#include "runtime/task/messages.h"

namespace inlet::cluster {

/// An envelope holds a message with the epoch of its attempt, since messages of an earlier attempt
/// may still be under way. An AttemptSpec starts a worker's task anew.
struct Envelope {
  int64_t epoch = 0;
  std::variant<AttemptSpec, TaskMessage, CoordinatorMessage> message;
};

Result<Frame> ToFrame(Frame::Kind kind, int32_t address, const Envelope& envelope);
Result<Envelope> ToEnvelope(const Frame& frame);

}  // namespace inlet::cluster
