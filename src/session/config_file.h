#pragma once

#include <memory>
#include <string>

#include "base/options.h"

namespace inlet {

/// Reads a local file, a pipe or a device, without its byte-order mark.
Result<std::shared_ptr<const Script>> ReadTextFile(const std::string& path);

/// Reads Flink's settings. A `flink-conf.yaml` is lines of `key: value`, not YAML; any other name
/// is YAML, with nested or dotted keys, and maps in a list are numbered: `catalogs.0.name`. In a
/// directory the former comes before `config.yaml`.
Result<Properties> LoadConfigFile(const std::string& path);

}  // namespace inlet
