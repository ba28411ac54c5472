#include "connectors/kafka/position.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/kafka/table_options.h"

namespace inlet::kafka {
namespace {

constexpr size_t kMaxGapsNamed = 3;

struct Gap {
  std::string description;
  /// Offsets that are known to be lost. Not each need have been a record.
  int64_t size = 0;
  int64_t next_offset = 0;
};

std::optional<Gap> FindGap(const Position& position, const LogRange* range) {
  const std::string name = position.topic_partition.ToString();
  if (range == nullptr) {
    return Gap{.description = fmt::format("{} was deleted, with whatever came after offset {}",
                                          name, position.offset),
               .next_offset = position.offset};
  }
  const std::string holds = fmt::format("now holds {} from offset {}",
                                        Count(range->end - range->start, "record"), range->start);
  if (position.IsFromOtherTopic(range->topic_id)) {
    return Gap{
        .description = fmt::format("{} was deleted at offset {} or later and made again, and {}",
                                   name, position.offset, holds),
        .size = range->start,
        .next_offset = range->start};
  }
  if (position.offset < range->start) {
    return Gap{.description = fmt::format("{} is to go on at offset {} but now starts at {}", name,
                                          position.offset, range->start),
               .size = range->start - position.offset,
               .next_offset = range->start};
  }
  if (position.offset <= range->end) return std::nullopt;
  // Without an id to tell, a log that is shorter than it was is most likely a new one.
  const bool same_topic = !position.topic_id.empty() && position.topic_id == range->topic_id;
  return Gap{
      .description = fmt::format("{} is to go on at offset {}, {} past its end{}, and {}", name,
                                 position.offset, position.offset - range->end,
                                 same_topic ? "" : " (was it deleted and made again?)", holds),
      .next_offset = same_topic ? range->end : range->start};
}

std::string DescribeGaps(const std::vector<Gap>& gaps) {
  int64_t size = 0;
  std::vector<std::string> parts;
  for (const Gap& gap : gaps) {
    size += gap.size;
    if (parts.size() < kMaxGapsNamed) parts.push_back(gap.description);
  }
  if (gaps.size() > parts.size()) {
    parts.push_back("and " + Count(std::ssize(gaps) - std::ssize(parts), "more partition"));
  }
  return fmt::format("{}: {}",
                     size > 0 ? "Kafka no longer has " + Count(size, "unread record")
                              : "unread Kafka records may be lost",
                     fmt::join(parts, "; "));
}

}  // namespace

Result<Position> Position::FromSplit(const Split& split) {
  try {
    const Json& json = split.position;
    Position position{.topic_partition = {json.at("topic"), json.at("partition")},
                      .offset = json.at("offset"),
                      .topic_id = json.value("topic_id", "")};
    if (json.contains("stop")) position.stop = json.at("stop").get<int64_t>();
    return position;
  } catch (const Json::exception& error) {
    return Error("the saved position of Kafka partition {} is damaged: {}", split.id, error.what());
  }
}

Split Position::ToSplit() const {
  Json json = {{"topic", topic_partition.topic},
               {"partition", topic_partition.partition},
               {"offset", offset}};
  if (!topic_id.empty()) json["topic_id"] = topic_id;
  if (stop) json["stop"] = *stop;
  return {.id = topic_partition.ToString(), .position = std::move(json), .finished = finished()};
}

Result<LogRanges> AwaitLogRanges(Client& client, const std::vector<Position>& positions) {
  std::set<std::string> names;
  for (const Position& position : positions) names.insert(position.topic_partition.topic);
  ARROW_ASSIGN_OR_RAISE(Topics topics, AwaitTopics(client, names, client.settings().retry_timeout));
  std::vector<TopicPartition> existing;
  for (const Position& position : positions) {
    const TopicPartition& topic_partition = position.topic_partition;
    if (topic_partition.partition < topics[topic_partition.topic].partition_count)
      existing.push_back(topic_partition);
  }
  ARROW_ASSIGN_OR_RAISE(Offsets starts, AwaitOffsets(client, existing, kLogStart, false));
  ARROW_ASSIGN_OR_RAISE(Offsets ends, AwaitOffsets(client, existing, kLogEnd, false));
  LogRanges ranges;
  for (const TopicPartition& topic_partition : existing) {
    ranges[topic_partition] = {topics[topic_partition.topic].id, starts[topic_partition],
                               ends[topic_partition]};
  }
  return ranges;
}

Status CloseGaps(std::vector<Position>& positions, const LogRanges& ranges, bool skip) {
  std::vector<Gap> gaps;
  for (Position& position : positions) {
    if (position.finished()) continue;
    const auto found = ranges.find(position.topic_partition);
    const LogRange* range = found == ranges.end() ? nullptr : &found->second;
    if (std::optional<Gap> gap = FindGap(position, range)) {
      // An end that was set in a log that has gone means nothing in the new one.
      if (range != nullptr &&
          (position.IsFromOtherTopic(range->topic_id) || position.offset > range->end)) {
        position.stop.reset();
      }
      position.offset = gap->next_offset;
      gaps.push_back(std::move(*gap));
    }
    if (range != nullptr) position.topic_id = range->topic_id;
  }
  return gaps.empty() ? Status::OK() : ReportGap(DescribeGaps(gaps), skip);
}

Status ReportGap(std::string_view description, bool skip) {
  if (!skip) {
    return Error("{}; to accept that and go on with what Kafka has, set '{}' = 'skip' on the table",
                 description, kOnGap.name);
  }
  LogWarning("{}; going on, since '{}' is 'skip'", description, kOnGap.name);
  return Status::OK();
}

}  // namespace inlet::kafka
