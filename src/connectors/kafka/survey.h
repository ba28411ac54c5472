#pragma once

#include <memory>

#include "connectors/kafka/kafka_source.h"
#include "runtime/api/abilities/survey.h"

namespace inlet::kafka {

/// Asks the cluster for its id and for the scan's topics, each of which is a stream.
Result<std::unique_ptr<SourceSurvey>> SurveyTopics(std::shared_ptr<const Scan> scan);

}  // namespace inlet::kafka
