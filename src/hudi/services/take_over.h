// This says what a writer may do to the work of a table's other writers.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "base/status.h"

namespace inlet::hudi {

/// This option names the instants to take over. It is here for messages.
inline constexpr const char* kTakeOverOption = "inlet.write.take-over";

/// A pending instant that Inlet did not begin counts as alive, unless this says otherwise: Hudi's
/// writers keep no heartbeat by default, so nothing in the table tells.
struct TakeOver {
  /// The writers of these pending instants have stopped for good.
  std::set<std::string> instants;
  /// Whether the writer of every pending write, other than a table service, has stopped for good.
  bool all_writes = false;
  /// Whether the script gives up the table's metadata table.
  bool drops_metadata_table = false;
  /// Inlet's writers stage their files in the children of this folder. A pending instant is Inlet's
  /// own if its completed file is staged there.
  std::string staging_root;
  /// If set, it is called before anything changes. It should fail if a successor has taken over,
  /// whose commit in progress would look like a failed one.
  std::function<Status()> confirm_owner;
};

}  // namespace inlet::hudi
