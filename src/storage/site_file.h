#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/options.h"
#include "storage/storage.h"

namespace inlet {

/// The properties of a Hadoop or Hive `*-site.xml` and of the files that it includes, or nothing
/// if it is missing. The last of several values counts, unless an earlier one is final.
Result<std::optional<Properties>> ReadSiteFile(Storage& storage, const std::string& uri);

/// What ReadSiteFile has given, by URI.
using SiteFiles = std::map<std::string, std::optional<Properties>>;
/// The files that this process has read or missed so far, for a worker on another machine.
SiteFiles SiteFilesRead();
/// Has ReadSiteFile give these, instead of what this machine has at their places.
void AssumeSiteFiles(SiteFiles files);

/// Replaces `${key}` and `${env.NAME}` in values, as Hadoop does. Unknown ones stay as they are.
Properties ExpandVariables(const Properties& settings);

/// The items of a comma-separated setting, trimmed, without empty ones.
std::vector<std::string> SplitList(std::string_view text);

/// An environment variable, unless it is unset or empty.
std::optional<std::string> FindEnvironment(const std::string& name);

/// Who HDFS and the metastore are told is calling: HADOOP_USER_NAME, else the login name.
std::string HadoopUser();

}  // namespace inlet
