// These write the archived timeline of layout 1: log files of `HoodieArchivedMetaEntry` records.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

struct ArchivePlan {
  /// This is the new file in the archive's folder.
  std::string file;
  /// The new file replaces these timeline files, oldest first.
  std::vector<std::string> instant_files;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArchivePlan, file, instant_files)

/// Returns the archive's files by number.
Result<std::multimap<int64_t, std::string>> ListArchiveFiles(const Table& table);

/// Writes the archive's file of that number, with every state of these instants, into
/// `staging_uri`.
Result<ArchivePlan> StageArchive(const Table& table, const std::vector<Instant>& instants,
                                 int64_t number, const std::string& staging_uri);

/// Moves the staged file into the archive, then deletes the instants' own files. It is idempotent.
Status PublishArchive(const Table& table, const ArchivePlan& plan, const std::string& staging_uri);

}  // namespace inlet::hudi
