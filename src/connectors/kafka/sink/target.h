#pragma once

#include <memory>
#include <string>

#include "connectors/kafka/client_settings.h"
#include "connectors/kafka/record_layout.h"
#include "connectors/kafka/topic_selection.h"
#include "connectors/refused_rows.h"

namespace inlet::kafka {

/// A target holds a Kafka table's options, as one INSERT writes it.
struct Target {
  ClientSettings client;
  TopicSelection topics;
  RecordLayout layout;
  WriteRequest request;
  /// This says whether each task keeps to one partition.
  bool fixed_partitions = false;
  bool exactly_once = false;
  std::string transaction_prefix;
  std::shared_ptr<Storage> storage;
  RefusedRows refused_rows;
};

}  // namespace inlet::kafka
