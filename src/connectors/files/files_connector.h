#pragma once

#include <memory>

#include "connectors/connector.h"

namespace inlet {

/// Returns the connector for a directory of files, named by the `path` option.
std::unique_ptr<Connector> MakeFilesystemConnector();
/// Returns the connector for a table whose location, format and partitions a catalog keeps.
std::unique_ptr<Connector> MakeHiveConnector();

/// Returns the session settings that these two read or accept.
const OptionList& FilesSettings();

}  // namespace inlet
