#include "connectors/kafka/survey.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "connectors/kafka/enumerator.h"
#include "connectors/kafka/position.h"

namespace inlet::kafka {
namespace {

class TopicSurvey : public SourceSurvey {
 public:
  TopicSurvey(std::shared_ptr<const Scan> scan, std::string cluster, std::set<std::string> topics)
      : SourceSurvey(scan->topics.identity()),
        scan_(std::move(scan)),
        cluster_(std::move(cluster)),
        topics_(std::move(topics)) {}

  std::string server() const override { return cluster_; }
  std::set<std::string> streams() const override { return topics_; }
  std::string stream_noun() const override { return "topic"; }

  bool Selects(const std::string& selector, const std::string& topic) const override {
    const auto [entry, is_new] = selections_.try_emplace(selector);
    if (is_new) entry->second = TopicSelection::FromIdentity(selector);
    return entry->second && topics_.contains(topic) && entry->second->Matches(topic);
  }

  bool LeavesOut(const SavedPosition& saved) const override {
    return std::ranges::any_of(saved.splits, [&](const Split& split) {
      const Result<Position> position = Position::FromSplit(split);
      return !position.ok() || !scan_->topics.Matches(position->topic_partition.topic);
    });
  }

  Result<std::vector<Split>> Resume(const std::vector<ResumedStreams>& parts,
                                    const std::set<std::string>& added) const override {
    std::vector<Split> splits;
    std::set<std::string> ids;
    for (const auto& [saved, topics] : parts) {
      for (const Split& split : saved->splits) {
        ARROW_ASSIGN_OR_RAISE(const Position position, Position::FromSplit(split));
        const std::string& topic = position.topic_partition.topic;
        // A topic that was deleted stays, so that it is reported as a gap.
        const bool is_deleted = !topics_.contains(topic) && scan_->topics.Matches(topic);
        if ((topics.contains(topic) || is_deleted) && ids.insert(split.id).second) {
          splits.push_back(split);
        }
      }
    }
    if (added.empty()) return splits;
    auto rest = std::make_shared<Scan>(*scan_);
    rest->topics = TopicSelection::Of(added);
    ARROW_ASSIGN_OR_RAISE(const auto enumerator, MakeEnumerator(std::move(rest), {}));
    ARROW_ASSIGN_OR_RAISE(auto started, enumerator->Discover({}, /*from_start=*/true));
    std::ranges::move(started, std::back_inserter(splits));
    return splits;
  }

  // Flink, for one, tells the group how far it has loaded.
  Result<std::string> FindOtherReader(const ResumedStreams& part) const override {
    if (scan_->start.kind != Boundary::Kind::kGroup) return std::string();
    Offsets saved;
    std::vector<TopicPartition> partitions;
    for (const Split& split : part.position->splits) {
      ARROW_ASSIGN_OR_RAISE(const Position position, Position::FromSplit(split));
      if (!part.streams.contains(position.topic_partition.topic)) continue;
      saved[position.topic_partition] = position.offset;
      partitions.push_back(position.topic_partition);
    }
    if (partitions.empty()) return std::string();
    const std::string& group = *scan_->client.group_id;
    ARROW_ASSIGN_OR_RAISE(const auto client, MakeGroupClient(scan_->client, group));
    ARROW_ASSIGN_OR_RAISE(const Offsets theirs, Await<Offsets>(*client, [&](Duration timeout) {
                            return ListGroupOffsets(*client, group, partitions, timeout,
                                                    /*only_foreign=*/true);
                          }));
    for (const auto& [topic_partition, offset] : theirs) {
      if (offset <= saved[topic_partition]) continue;
      return fmt::format(
          "another program has moved consumer group '{}' to offset {} of {}, and the job's "
          "checkpoint is at {}",
          Excerpt(group), offset, topic_partition.ToString(), saved[topic_partition]);
    }
    return std::string();
  }

 private:
  const std::shared_ptr<const Scan> scan_;
  const std::string cluster_;
  const std::set<std::string> topics_;
  mutable std::map<std::string, std::optional<TopicSelection>> selections_;
};

}  // namespace

Result<std::unique_ptr<SourceSurvey>> SurveyTopics(std::shared_ptr<const Scan> scan) {
  ARROW_ASSIGN_OR_RAISE(const auto client, Client::Make(scan->client));
  ARROW_ASSIGN_OR_RAISE(std::string cluster, AwaitClusterId(*client));
  std::set<std::string> topics = scan->topics.names();
  if (scan->topics.is_pattern()) {
    ARROW_ASSIGN_OR_RAISE(const auto all, AwaitTopicNames(*client, scan->client.retry_timeout));
    for (const std::string& name : all) {
      if (scan->topics.Matches(name)) topics.insert(name);
    }
  }
  return std::make_unique<TopicSurvey>(std::move(scan), std::move(cluster), std::move(topics));
}

}  // namespace inlet::kafka
