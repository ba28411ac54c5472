#pragma once

#include <optional>
#include <string>

#include "base/options.h"
#include "storage/storage.h"

namespace inlet {

/// Returns the properties of a Hadoop or Hive `*-site.xml` and of the files that it includes, or
/// nothing if it is missing. The last of several values counts, unless an earlier one is final.
/// The result passes through the SiteFileRegistry.
Result<std::optional<Properties>> ReadSiteFile(Storage& storage, const std::string& uri);

/// Replaces `${key}` and `${env.NAME}` in values, as Hadoop does. Unknown ones stay as they are.
Properties ExpandVariables(const Properties& settings);

}  // namespace inlet
