#pragma once

#include <string_view>

#include "base/status.h"

namespace inlet {

/// Checks the name of a database or Hive table, which becomes a directory: letters of any
/// alphabet, digits, `_`, `-` and inner spaces, up to 240 bytes. `kind` is "database" or "table".
/// Catalogs check this themselves; a metastore may be stricter.
Status CheckObjectName(std::string_view kind, std::string_view name);

}  // namespace inlet
