#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/files/sink/sink_config.h"
#include "connectors/files/sink/staging_area.h"

namespace inlet::files {

/// A Compactor merges staged files into new staged files. Neither are visible, and the inputs are
/// deleted only after a checkpoint names the result, so no reader sees a row twice and no crash
/// loses one.
class Compactor {
 public:
  Compactor(const SinkConfig& config, const Attempt& attempt);

  /// Merges neighbours that fit the target size together, and adds their names to `discard`.
  Result<std::vector<StagedFile>> Compact(std::span<const StagedFile> files,
                                          std::vector<std::string>* discard);
  /// Makes the merged files durable.
  Status Sync() const { return staging_.Sync(); }

 private:
  size_t CountFitting(std::span<const StagedFile> files) const;
  /// Returns nothing if the files must stay as they are.
  Result<std::optional<StagedFile>> Merge(std::span<const StagedFile> files);
  /// Returns whether the rows read back as they were written.
  Result<bool> Copy(const StagedFile& from, OpenFile* to) const;

  const SinkConfig& config_;
  StagingArea staging_;
  bool warned_ = false;
};

}  // namespace inlet::files
