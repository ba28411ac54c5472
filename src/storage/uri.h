#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"

namespace inlet {

/// Returns the one spelling of a location: `file:/data/t`, `hdfs://nameservice/t`,
/// `s3a://bucket/t`. A plain or relative path becomes `file:`; `.`, `..` and extra slashes go.
Result<std::string> NormalizeUri(std::string_view path_or_uri);

struct UriParts {
  /// A plain path has an empty scheme.
  std::string_view scheme;
  std::string_view authority;
  std::string_view path;
};

/// Splits the URI as Hadoop does: `?`, `#` and `%` are part of the path.
UriParts SplitUri(std::string_view uri);

/// Returns all before the path, such as `hdfs://nameservice`. It identifies the file system.
std::string_view OriginOf(std::string_view uri);

/// Returns the host and the port, which may be empty. An IPv6 host keeps its brackets.
std::pair<std::string_view, std::string_view> SplitAuthority(std::string_view authority);

/// Makes relative paths start at `path` from now on, though it need not exist. A worker uses this
/// to plan a script from another machine. Call it before any thread uses a path.
void OverrideWorkingDirectory(const std::string& path);

/// Returns whether `uri` is `directory` or below it. Both are normalised.
bool IsWithin(std::string_view uri, std::string_view directory);

std::string JoinUri(std::string_view directory, std::string_view name);
/// The root is its own parent.
std::string ParentUri(std::string_view uri);
std::string_view BaseName(std::string_view uri);

/// Returns whether Hive's and Flink's readers skip this name: it starts with `.` or `_`.
bool IsHiddenName(std::string_view name);

/// Returns a hidden name beside `uri` that no other caller gets: `.<random>.tmp`.
std::string TemporarySibling(std::string_view uri);

}  // namespace inlet
