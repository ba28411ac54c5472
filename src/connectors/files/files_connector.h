#pragma once

#include <memory>

#include "connectors/connector.h"

namespace inlet {

/// A directory of files, named by the `path` option.
std::unique_ptr<Connector> MakeFilesystemConnector();
/// A table whose location, format and partitions a catalog keeps.
std::unique_ptr<Connector> MakeHiveConnector();

/// The session settings that these two read or accept.
const OptionList& FilesSettings();

}  // namespace inlet
