// A gap is a range of changes that a reader needs and that the table no longer has.
#pragma once

#include <map>
#include <string>

#include "base/status.h"
#include "connectors/hudi/source/position.h"

namespace inlet::hudi::source {

/// Marks the error, so that a stream that may skip gaps knows it. `what` completes "table t ...".
inline Status Gap(const std::string& what) { return Status::KeyError(what); }
inline bool IsGap(const Status& status) { return status.IsKeyError(); }

/// URIs by name.
using KeptFiles = std::map<std::string, std::string>;

/// Returns the part's files that are not in their partition, but among the table's kept changes.
/// A gap if one is gone.
Result<KeptFiles> LocateFiles(const Table& table, const Part& part);

}  // namespace inlet::hudi::source
