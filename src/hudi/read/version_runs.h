#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "hudi/read/versions.h"
#include "storage/temp_file.h"

namespace inlet::hudi {

/// VersionRuns spills several sequences of versions, called runs, to one temporary file.
class VersionRuns {
 public:
  explicit VersionRuns(size_t count) : runs_(count) {}

  Status Append(size_t run, const Version& version);
  /// Visits a run's versions in the order in which they were appended.
  Status Replay(size_t run, const std::function<Status(const Version&)>& visit) const;

 private:
  struct Extent {
    int64_t offset = 0;
    size_t size = 0;
  };
  struct Run {
    std::vector<Extent> written;
    std::string tail;
  };

  TempFile file_{"the keys of a Hudi log"};
  std::vector<Run> runs_;
};

}  // namespace inlet::hudi
