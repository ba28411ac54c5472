#pragma once

#include <memory>

#include "connectors/hudi/sink/sink_settings.h"
#include "runtime/api/sink.h"

namespace inlet::hudi {

/// Creates the table if there is none, and claims it for this attempt. A DDL that conflicts with
/// the table, and a second writer, are refused before that.
Result<std::unique_ptr<SinkCommitter>> MakeHudiCommitter(
    std::shared_ptr<const SinkSettings> settings, const CommitterContext& context);

}  // namespace inlet::hudi
