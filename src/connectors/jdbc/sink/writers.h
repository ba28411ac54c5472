#pragma once

#include <memory>

#include "connectors/jdbc/sink/target.h"

namespace inlet::jdbc {

/// Returns the writer of an at-least-once sink, which writes each batch as it comes.
std::unique_ptr<SinkWriter> MakeDirectWriter(std::shared_ptr<const Target> target,
                                             const WriteContext& context);

/// Returns the writer of an exactly-once sink, which stages the rows for the committer.
std::unique_ptr<SinkWriter> MakeStagingWriter(std::shared_ptr<const Target> target,
                                              const WriteContext& context);

}  // namespace inlet::jdbc
