// Changes that a reader needs and that the table no longer has.
#pragma once

#include <string>

#include "base/status.h"
#include "connectors/hudi/source/position.h"

namespace inlet::hudi::source {

/// Marks the error, so that a stream that may skip gaps knows it. `what` completes "table t ...".
inline Status Gap(const std::string& what) { return Status::KeyError(what); }
inline bool IsGap(const Status& status) { return status.IsKeyError(); }

/// A gap if one of the part's files is gone.
Status CheckFilesExist(const Table& table, const Part& part);

}  // namespace inlet::hudi::source
