#include "connectors/kafka/probe.h"

#include <algorithm>

namespace inlet::kafka {
namespace {

constexpr Duration kTimeout{4'000};

template <typename T>
std::optional<Result<T>> TakeAnswer(std::optional<Reply<T>>& reply) {
  std::optional<Result<T>> answer = reply ? reply->Take() : std::nullopt;
  if (answer) reply.reset();
  return answer;
}

// A question waits behind a fetch on the same connection, which a user may let take long.
Duration Timeout(const Client& client) {
  const ClientSettings& settings = client.settings();
  return std::min(kTimeout, settings.retry_timeout) +
         Duration(settings.NumberOr("fetch.wait.max.ms", 0));
}

}  // namespace

void Probe::Ask(const std::set<std::string>& topics,
                const std::vector<TopicPartition>& partitions) {
  asked_at_ = Clock::now();
  ends_ = ListOffsets(client_, partitions, kLogEnd, /*committed=*/false, Timeout(client_));
  topics_ = DescribeTopics(client_, topics, Timeout(client_));
  wakeup_.Watch(ends_->queue());
}

Probe::Answers Probe::Collect() {
  Answers answers{TakeAnswer(topics_), TakeAnswer(ends_)};
  if (answers.ends && answers.ends->ok()) fresh_until_ = asked_at_ + kInterval + Timeout(client_);
  return answers;
}

bool Probe::fresh() const { return Clock::now() < fresh_until_; }

}  // namespace inlet::kafka
