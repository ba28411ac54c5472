#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/api/abilities/ability.h"

namespace inlet {

/// A status report is what a part of a connector adds to `inlet status`. The job only shows it.
struct StatusReport {
  /// A reader or a committer gives the error that it is retrying by itself, such as a broker that
  /// is down. It is empty while all is well.
  std::string last_error;
  /// An enumerator counts the files whose rows will never be read, as of its last Discover.
  int64_t unread_files = 0;
  /// A writer names a few of the partitions that have got rows since its last Flush.
  std::vector<std::string> open_partitions;
};

/// A reader, enumerator, writer or committer with this ability has something to show in the status.
class SupportsStatusReport {
 public:
  virtual ~SupportsStatusReport() = default;
  /// Returns the report. It is called several times a second, so it must ask no server.
  virtual StatusReport ReportStatus() const = 0;
};

/// Returns the object's report, which is empty if it makes none or the pointer is null.
template <typename Pointer>
StatusReport StatusReportOf(const Pointer& object) {
  const auto* reporter = FindAbility<SupportsStatusReport>(object);
  return reporter != nullptr ? reporter->ReportStatus() : StatusReport();
}

}  // namespace inlet
