#pragma once

#include <memory>
#include <stop_token>

#include "session/results/result_rows.h"
#include "session/session_state.h"

namespace inlet {

/// Runs a SELECT as a job whose sink hands its rows to the reader, and waits while that is behind.
/// A stop ends a query over a stream; a bounded one fails, since its result is not whole.
Result<std::shared_ptr<ResultRows>> StartQuery(const sql::Query& query, SessionState& state,
                                               const std::stop_token& stop);

}  // namespace inlet
