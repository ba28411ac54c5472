// The runtime's messages as the payloads of frames: CBOR, and then Arrow's stream format for rows.
// All workers of a job are one binary, and nothing here is stored, so it may change in any release.
#pragma once

#include <set>
#include <variant>

#include "cluster/worker/frame.h"
#include "runtime/api/sink.h"
#include "runtime/job_plan.h"
#include "runtime/tasks/messages.h"

namespace inlet::cluster {

/// Starts a worker's task anew, with what JobSpec holds for one attempt.
struct BeginAttempt {
  Attempt attempt;
  std::set<size_t> reloading_sinks;
  AddedColumns added_columns;
  std::vector<ReaderLayout> readers;
  std::vector<std::vector<RowTag>> tags;
};

/// A message with the epoch of its attempt, since those of an earlier one may still be under way.
struct Letter {
  int64_t epoch = 0;
  std::variant<BeginAttempt, TaskMessage, CoordinatorMessage> message;
};

Result<Frame> ToFrame(Frame::Kind kind, int32_t address, const Letter& letter);
Result<Letter> ToLetter(const Frame& frame);

}  // namespace inlet::cluster
