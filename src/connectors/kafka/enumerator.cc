#include "connectors/kafka/enumerator.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "connectors/kafka/position.h"
#include "runtime/api/abilities/commit_listening.h"

namespace inlet::kafka {
namespace {

// For what a running job can do without, and should not be held up by.
constexpr Duration kShortRetryTimeout{3'000};

class Enumerator : public SplitEnumerator, public SupportsCommitListening {
 public:
  Enumerator(std::shared_ptr<const Scan> scan, std::unique_ptr<Client> client, bool catch_up)
      : scan_(std::move(scan)), client_(std::move(client)), catch_up_(catch_up) {}

  ~Enumerator() override {
    if (!commit_) return;
    if (const auto answer = commit_->Take(kShortRetryTimeout); answer && answer->ok()) return;
    ReportCommit(
        Await<Offsets>(
            *client_, [this](Duration timeout) { return SendCommit(timeout); }, kShortRetryTimeout)
            .status());
  }

  Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool from_start) override {
    if (!started_) {
      ARROW_ASSIGN_OR_RAISE(auto splits, DiscoverFirst(known, from_start));
      started_ = true;
      return splits;
    }
    const Result<Topics> topics = FindTopics(kShortRetryTimeout);
    Result<std::vector<Split>> splits =
        topics.ok() ? MakeSplits(*topics, known, Boundary{}) : topics.status();
    // The readers report an outage, and the next call finds what this one missed.
    if (IsTransient(splits.status())) return std::vector<Split>();
    return splits;
  }

  std::optional<Duration> discovery_interval() const override {
    if (catch_up_ || scan_->stop || scan_->discovery_interval <= Duration(0)) return std::nullopt;
    return scan_->discovery_interval;
  }

  void OnCommitted(const std::vector<Split>& splits) override {
    if (!scan_->client.group_id || !scan_->client.commits_offsets || splits.empty()) return;
    std::ignore = client_->Serve();
    if (const auto answer = commit_ ? commit_->Take() : std::nullopt)
      ReportCommit(answer->status());
    for (const Split& split : splits) {
      const Result<Position> position = Position::FromSplit(split);
      if (position.ok()) committed_[position->topic_partition] = position->offset;
    }
    commit_ = SendCommit(scan_->client.retry_timeout);
  }

 private:
  Result<std::vector<Split>> DiscoverFirst(const std::vector<Split>& known, bool from_start) {
    ARROW_ASSIGN_OR_RAISE(const Topics topics, FindTopics(scan_->client.retry_timeout));
    ARROW_RETURN_NOT_OK(CheckTopics(topics));
    // A partition that a checkpoint does not know was added after it, so all of it is new.
    ARROW_ASSIGN_OR_RAISE(auto splits,
                          MakeSplits(topics, known, from_start ? scan_->start : Boundary{}));
    // The readers skip gaps, as only they can move a position.
    if (!scan_->skips_gaps) ARROW_RETURN_NOT_OK(CheckForGaps(known, splits));
    return splits;
  }

  Result<Topics> FindTopics(Duration retry_timeout) {
    std::set<std::string> names = scan_->topics.names();
    if (scan_->topics.is_pattern()) {
      ARROW_ASSIGN_OR_RAISE(const auto all, AwaitTopicNames(*client_, retry_timeout));
      for (const std::string& name : all) {
        if (scan_->topics.Matches(name)) names.insert(name);
      }
    }
    return AwaitTopics(*client_, names, retry_timeout);
  }

  Status CheckTopics(const Topics& topics) {
    const std::string& servers = scan_->client.servers;
    if (topics.empty() && scan_->topics.is_pattern()) {
      LogWarning("no topic on Kafka at {} matches '{}'{}", servers, Excerpt(scan_->topics.text()),
                 discovery_interval() ? " yet" : "");
    }
    for (const std::string& name : scan_->topics.names()) {
      if (topics.contains(name)) continue;
      const auto all =
          AwaitTopicNames(*client_, kShortRetryTimeout).ValueOr(std::vector<std::string>());
      return Error("topic '{}' does not exist on Kafka at {}{}", name, servers,
                   DidYouMean(name, all));
    }
    ARROW_RETURN_NOT_OK(CheckListedPartitions(scan_->start, topics));
    return CheckListedPartitions(scan_->stop.value_or(Boundary{}), topics);
  }

  static Status CheckListedPartitions(const Boundary& boundary, const Topics& topics) {
    if (boundary.offsets_by_partition.empty()) return Status::OK();
    const int32_t last = boundary.offsets_by_partition.rbegin()->first;
    const auto& [name, topic] = *topics.begin();
    if (last < topic.partition_count) return Status::OK();
    return Error("the specific offsets name partition {}, but topic '{}' has {}, numbered from 0",
                 last, name, Count(topic.partition_count, "partition"));
  }

  Result<std::vector<Split>> MakeSplits(const Topics& topics, const std::vector<Split>& known,
                                        const Boundary& start) {
    std::set<std::string> known_ids;
    for (const Split& split : known) known_ids.insert(split.id);
    std::vector<TopicPartition> added;
    for (const auto& [name, topic] : topics) {
      for (TopicPartition topic_partition{name, 0};
           topic_partition.partition < topic.partition_count; ++topic_partition.partition) {
        if (!known_ids.contains(topic_partition.ToString())) added.push_back(topic_partition);
      }
    }
    ARROW_ASSIGN_OR_RAISE(Offsets starts, ResolveStart(*client_, start, added));
    Offsets stops;
    if (scan_->stop) {
      ARROW_ASSIGN_OR_RAISE(stops, ResolveStop(*client_, *scan_->stop, added));
    }
    std::vector<Split> splits;
    for (const TopicPartition& topic_partition : added) {
      Position position{.topic_partition = topic_partition,
                        .offset = starts[topic_partition],
                        .topic_id = topics.at(topic_partition.topic).id};
      if (scan_->stop) position.stop = stops[topic_partition];
      splits.push_back(position.ToSplit());
    }
    return splits;
  }

  Status CheckForGaps(const std::vector<Split>& known, const std::vector<Split>& added) {
    std::vector<Position> positions;
    for (const auto* splits : {&known, &added}) {
      for (const Split& split : *splits) {
        ARROW_ASSIGN_OR_RAISE(positions.emplace_back(), Position::FromSplit(split));
      }
    }
    ARROW_ASSIGN_OR_RAISE(const LogRanges ranges, AwaitLogRanges(*client_, positions));
    return CloseGaps(positions, ranges, /*skip=*/false);
  }

  Reply<Offsets> SendCommit(Duration timeout) const {
    return SetGroupOffsets(*client_, *scan_->client.group_id, committed_, timeout);
  }

  void ReportCommit(const Status& outcome) {
    if (std::exchange(commits_fail_, !outcome.ok()) || outcome.ok()) return;
    LogWarning(
        "consumer group '{}' was not told the committed offsets, which only monitoring uses; it "
        "must have no other members: {}",
        Excerpt(*scan_->client.group_id), outcome.message());
  }

  const std::shared_ptr<const Scan> scan_;
  const std::unique_ptr<Client> client_;
  const bool catch_up_;
  bool started_ = false;
  Offsets committed_;
  std::optional<Reply<Offsets>> commit_;
  bool commits_fail_ = false;
};

}  // namespace

Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(std::shared_ptr<const Scan> scan,
                                                        const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(auto client, Client::Make(scan->client));
  return std::make_unique<Enumerator>(std::move(scan), std::move(client), context.catch_up);
}

}  // namespace inlet::kafka
