#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/status.h"

namespace inlet::cluster {

/// Finds inlet-flink.jar, which is installed with the command.
Result<std::filesystem::path> FindJobClasses(const std::filesystem::path& command);

/// Returns the files and folders that the command needs on a node with nothing installed, by their
/// names in the relocatable archive. They come from this installation, whichever kind it is.
Result<std::map<std::string, std::filesystem::path>> FindRuntimeFiles(
    const std::filesystem::path& command);

}  // namespace inlet::cluster
