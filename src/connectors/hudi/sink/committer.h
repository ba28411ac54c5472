#pragma once

#include <memory>

#include "connectors/hudi/sink/sink_settings.h"
#include "runtime/sink.h"

namespace inlet::hudi {

/// Creates the table if there is none, and claims it for this attempt. A DDL that conflicts with
/// the table, and a second writer, are refused before that.
Result<std::unique_ptr<SinkCommitter>> MakeHudiCommitter(
    std::shared_ptr<const SinkSettings> settings, const Attempt& attempt);

}  // namespace inlet::hudi
