#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/kafka/sink/producer.h"

namespace inlet::kafka {

/// TopicLimits holds what a topic's configuration lets a broker take.
struct TopicLimits {
  /// Of a batch. Nothing if the broker does not show this user the configuration.
  std::optional<int64_t> max_bytes;
  bool is_compacted = false;
  /// What the broker compresses a batch with, or `producer` or `uncompressed`.
  std::string codec;
  /// A batch must also fit in a segment of the log.
  std::string_view max_bytes_key = "max.message.bytes";
  /// How far a record's time may be before and after the broker's, in milliseconds.
  int64_t max_before = INT64_MAX;
  int64_t max_after = INT64_MAX;

  bool operator==(const TopicLimits&) const = default;
};

struct UnfitRecord {
  int64_t row = 0;
  std::string topic;
  std::string error;
};

/// A RecordCheck finds the records that their topics would refuse. One thread.
class RecordCheck {
 public:
  /// Asks for the limits of the table's topics. `target` must outlive the check.
  static Result<RecordCheck> Make(const Target& target);

  /// Returns the first `most` records that their topics would refuse. `records` are from a
  /// RecordEncoder.
  Result<std::vector<UnfitRecord>> Find(const arrow::RecordBatch& records, size_t most);
  /// Asks again, and returns whether a limit has changed.
  Result<bool> Refresh();
  /// Returns the largest batch that every topic so far takes.
  int64_t batch_bytes() const;

 private:
  RecordCheck(const Target& target, std::unique_ptr<Producer> producer)
      : target_(&target), producer_(std::move(producer)) {}

  Status Learn(const std::set<std::string>& topics);
  Result<const TopicLimits*> LimitsOf(std::string_view topic);
  Result<std::vector<UnfitRecord>> Scan(const arrow::RecordBatch& records, size_t most);
  Result<std::string> FindSizeError(const RecordView& record, const TopicLimits& limits) const;

  const Target* target_;
  /// It sends nothing.
  std::unique_ptr<Producer> producer_;
  /// The user's 'properties.max.request.size', or 0.
  int64_t request_bytes_ = target_->client.NumberOr("message.max.bytes", 0);
  std::map<std::string, TopicLimits, std::less<>> limits_;
  Clock::time_point refreshed_ = Clock::now();
};

}  // namespace inlet::kafka
