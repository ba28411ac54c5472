// Writing the timeline files that a Publication moves into the table.
#pragma once

#include <string>
#include <string_view>

#include "hudi/services/publication.h"

namespace inlet::hudi {

/// The file's name is durable after SyncDirectory.
Status StageFile(Storage& storage, const std::string& staging_uri, std::string_view name,
                 std::string_view content);

/// Writes all but the archive's file, which StageArchive has, and makes them durable.
Status StageTimelineFiles(const Table& table, const Publication& publication);

}  // namespace inlet::hudi
