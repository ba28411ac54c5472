#pragma once

#include <memory>

#include "connectors/kafka/sink/target.h"

namespace inlet::kafka {

/// Makes the committer, which sends the records that a checkpoint has staged in one transaction.
///
/// librdkafka cannot finish another process's transaction, so none is open across a checkpoint.
/// A repeat either sees the transaction's number in Kafka, or aborts it and sends it anew.
std::unique_ptr<SinkCommitter> MakeCommitter(std::shared_ptr<const Target> target,
                                             const Attempt& attempt);

}  // namespace inlet::kafka
