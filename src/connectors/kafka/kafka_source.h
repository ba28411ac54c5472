#pragma once

#include <memory>
#include <optional>

#include "connectors/kafka/boundary.h"
#include "connectors/kafka/record_layout.h"

namespace inlet::kafka {

/// A scan holds a Kafka table's options, as one query reads it.
struct Scan {
  ClientSettings client;
  TopicSelection topics;
  Boundary start;
  std::optional<Boundary> stop;
  /// 0 for never.
  Duration discovery_interval{0};
  bool skips_gaps = false;
  RecordLayout layout;
  ScanRequest request;
};

/// `options` are from CheckTableOptions.
Result<std::shared_ptr<const Source>> MakeKafkaSource(const Properties& options,
                                                      RecordLayout layout,
                                                      const ScanRequest& request, bool batch_mode);

}  // namespace inlet::kafka
