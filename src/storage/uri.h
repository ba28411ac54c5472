#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet {

/// One spelling for each place: `file:/data/t`, `hdfs://nameservice/t`, `s3a://bucket/t`.
/// A plain or relative path becomes `file:`; `.`, `..` and extra slashes go.
Result<std::string> NormalizeUri(std::string_view path_or_uri);

std::string JoinUri(std::string_view directory, std::string_view name);
std::string ParentUri(std::string_view uri);
std::string_view BaseName(std::string_view uri);

/// Whether Hive's and Flink's readers skip this name: it starts with `.` or `_`.
bool IsHiddenName(std::string_view name);

}  // namespace inlet
