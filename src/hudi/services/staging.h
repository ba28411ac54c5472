// These write the timeline files that Publish later moves into the table.
#pragma once

#include <string>
#include <string_view>

#include "hudi/services/publication.h"

namespace inlet::hudi {

/// Writes one staged file. Its name is durable after SyncDirectory.
Status StageFile(Storage& storage, const std::string& staging_uri, std::string_view name,
                 std::string_view content);

/// Writes and syncs a publication's timeline files, but for the archive's, which StageArchive
/// writes.
Status StageTimelineFiles(const Table& table, const Publication& publication);

}  // namespace inlet::hudi
