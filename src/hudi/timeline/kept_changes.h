// Inlet can keep each commit's changes after cleaning has removed their files, in a folder that
// Hudi's readers ignore. So a streaming read can fall behind without the table being stored many
// times over.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hudi/timeline/table_config.h"

namespace inlet::hudi {

/// A base file that repeats stored rows has a log of its own changes, with this after its name.
inline constexpr std::string_view kChangeLogSuffix = ".changes";

/// Returns the folder for what the commit or the clean `instant` keeps: one for each hour.
std::string KeptChangesFolder(const Table& table, std::string_view instant);
std::string KeptFileUri(const Table& table, std::string_view instant, std::string_view partition,
                        std::string_view name);

/// Returns the URI of a change log, or of a file that cleaning has kept, or nothing if it is gone.
Result<std::optional<std::string>> FindKeptFile(const Table& table, std::string_view partition,
                                                std::string_view name);

/// Deletes what was kept in the hours before that of `time`, but no more than `most` files, since
/// a commit waits for this and an hour can hold thousands.
Status ExpireKeptChanges(const Table& table, std::string_view time, size_t most);

}  // namespace inlet::hudi
