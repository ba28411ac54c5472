#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inlet {

/// These apply and undo Hive's and Flink's `%XX` escaping, which keeps any value inside one
/// directory name.
std::string EscapePathName(std::string_view text);
std::string UnescapePathName(std::string_view text);

/// Returns a partition's relative path, such as `dt=2026-03-01/hr=09`.
std::string PartitionPath(const std::vector<std::string>& keys,
                          const std::vector<std::string>& values);

}  // namespace inlet
