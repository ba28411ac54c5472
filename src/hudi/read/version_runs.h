#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hudi/read/versions.h"
#include "storage/posix_file.h"

namespace inlet::hudi {

/// Several sequences of versions in one file under TMPDIR. The file has no name, so it ends with
/// this object or with the process.
class VersionRuns {
 public:
  static Result<std::unique_ptr<VersionRuns>> Make(size_t count);

  Status Append(size_t run, const Version& version);
  /// Gives a run's versions in the order in which they came.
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

  VersionRuns(PosixFile file, size_t count) : file_(std::move(file)), runs_(count) {}

  PosixFile file_;
  int64_t size_ = 0;
  std::vector<Run> runs_;
};

}  // namespace inlet::hudi
