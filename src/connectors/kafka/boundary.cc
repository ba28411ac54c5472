#include "connectors/kafka/boundary.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/kafka/table_options.h"

namespace inlet::kafka {
namespace {

using Kind = Boundary::Kind;
using Partitions = std::vector<TopicPartition>;

struct BoundaryOptions {
  const Option<std::string>& mode;
  const Option<std::string>& offsets;
  const Option<int64_t>& timestamp;
};

Result<std::map<int32_t, int64_t>> ParseOffsets(const Properties& options,
                                                const Option<std::string>& option) {
  static const RE2 pattern(R"(partition\s*:\s*(\d+)\s*,\s*offset\s*:\s*(\d+))");
  ARROW_RETURN_NOT_OK(options.Get(option));
  ARROW_ASSIGN_OR_RAISE(auto items, GetList(options, option));
  if (items.empty()) items.emplace_back();
  std::map<int32_t, int64_t> offsets;
  for (const std::string& item : items) {
    int32_t partition = 0;
    int64_t offset = 0;
    if (!RE2::FullMatch(item, pattern, &partition, &offset)) {
      return ErrorAt(options.SpanOf(option),
                     "option '{}': '{}' is not like 'partition:0,offset:42'", option.name,
                     Excerpt(item));
    }
    offsets[partition] = offset;
  }
  return offsets;
}

Result<Boundary> Parse(const Properties& options, const BoundaryOptions& keys,
                       const TopicSelection& topics, const ClientSettings& client) {
  ARROW_ASSIGN_OR_RAISE(const std::string mode, options.Get(keys.mode));
  if (mode == "earliest-offset") return Boundary{.kind = Kind::kEarliest};
  if (mode == "latest-offset") return Boundary{.kind = Kind::kLatest};
  if (mode == "group-offsets") {
    if (client.group_id) return Boundary{.kind = Kind::kGroup};
    return Error("'{}' is 'group-offsets'{}, which needs '{}'; set that, or another mode",
                 keys.mode.name, options.FindEntry(keys.mode) ? "" : " by default", kGroupId.name);
  }
  if (mode == "timestamp") {
    ARROW_ASSIGN_OR_RAISE(const int64_t millis, options.Get(keys.timestamp));
    if (millis >= 0) return Boundary{.kind = Kind::kTimestamp, .timestamp_millis = millis};
    return ErrorAt(options.SpanOf(keys.timestamp), "option '{}' cannot be negative",
                   keys.timestamp.name);
  }
  if (topics.names().size() != 1) return Error("'specific-offsets' needs a single topic");
  ARROW_ASSIGN_OR_RAISE(auto offsets, ParseOffsets(options, keys.offsets));
  return Boundary{.kind = Kind::kSpecific, .offsets_by_partition = std::move(offsets)};
}

Partitions Unresolved(const Partitions& partitions, const Offsets& offsets) {
  Partitions rest;
  std::ranges::copy_if(
      partitions, std::back_inserter(rest),
      [&](const TopicPartition& topic_partition) { return !offsets.contains(topic_partition); });
  return rest;
}

// These two add offsets for the partitions that have none yet.
Status AddOffsetsAt(int64_t time, Client& client, const Partitions& partitions, Offsets& offsets) {
  ARROW_ASSIGN_OR_RAISE(Offsets found, AwaitOffsets(client, Unresolved(partitions, offsets), time,
                                                    client.settings().read_committed));
  offsets.merge(found);
  return Status::OK();
}

Status AddGroupOffsets(Client& client, const Partitions& partitions, Offsets& offsets) {
  const Partitions rest = Unresolved(partitions, offsets);
  if (rest.empty() || !client.settings().group_id) return Status::OK();
  const std::string& group = *client.settings().group_id;
  ARROW_ASSIGN_OR_RAISE(const auto asker, MakeGroupClient(client.settings(), group));
  ARROW_ASSIGN_OR_RAISE(Offsets found, Await<Offsets>(*asker, [&](Duration timeout) {
                          return ListGroupOffsets(*asker, group, rest, timeout);
                        }));
  offsets.merge(found);
  return Status::OK();
}

// With 'group-offsets', a partition for which the group has none is left out.
Result<Offsets> Resolve(Client& client, const Boundary& boundary, const Partitions& partitions) {
  Offsets offsets;
  switch (boundary.kind) {
    case Kind::kGroup:
      ARROW_RETURN_NOT_OK(AddGroupOffsets(client, partitions, offsets));
      break;
    case Kind::kSpecific:
      for (const TopicPartition& topic_partition : partitions) {
        const auto found = boundary.offsets_by_partition.find(topic_partition.partition);
        if (found != boundary.offsets_by_partition.end()) offsets[topic_partition] = found->second;
      }
      ARROW_RETURN_NOT_OK(AddGroupOffsets(client, partitions, offsets));
      [[fallthrough]];
    case Kind::kEarliest:
      ARROW_RETURN_NOT_OK(AddOffsetsAt(kLogStart, client, partitions, offsets));
      break;
    case Kind::kLatest:
      ARROW_RETURN_NOT_OK(AddOffsetsAt(kLogEnd, client, partitions, offsets));
      break;
    case Kind::kTimestamp: {
      // The ends come first, or a record that arrived between the two questions would be missed.
      Offsets ends;
      ARROW_RETURN_NOT_OK(AddOffsetsAt(kLogEnd, client, partitions, ends));
      ARROW_RETURN_NOT_OK(AddOffsetsAt(boundary.timestamp_millis, client, partitions, offsets));
      offsets.merge(ends);
      break;
    }
  }
  return offsets;
}

// 'auto.offset.reset' applies to offsets that Kafka no longer has, as to missing ones.
Status DropOffsetsOutOfRange(Client& client, const Partitions& partitions, Offsets& offsets) {
  ARROW_ASSIGN_OR_RAISE(Offsets starts, AwaitOffsets(client, partitions, kLogStart, false));
  ARROW_ASSIGN_OR_RAISE(Offsets ends, AwaitOffsets(client, partitions, kLogEnd, false));
  std::erase_if(offsets, [&](const auto& entry) {
    const auto& [topic_partition, offset] = entry;
    if (offset >= starts[topic_partition] && offset <= ends[topic_partition]) return false;
    LogWarning("the group's offset for {} is {}, but Kafka holds {} to {}; starting at the {}",
               topic_partition.ToString(), offset, starts[topic_partition], ends[topic_partition],
               client.settings().offset_reset);
    return true;
  });
  return Status::OK();
}

std::string DescribeMissingOffsets(const Client& client, const Partitions& missing) {
  return fmt::format(
      "consumer group '{}' has no offset for {}{}", Excerpt(*client.settings().group_id),
      missing.front().ToString(),
      missing.size() > 1 ? " and " + Count(std::ssize(missing) - 1, "other partition") : "");
}

}  // namespace

std::string Boundary::ToString() const {
  switch (kind) {
    case Kind::kEarliest:
      return "earliest-offset";
    case Kind::kLatest:
      return "latest-offset";
    case Kind::kGroup:
      return "group-offsets";
    case Kind::kTimestamp:
      return fmt::format("timestamp {}", timestamp_millis);
    case Kind::kSpecific:
      return fmt::format("specific-offsets {}", offsets_by_partition);
  }
  return {};
}

Result<Boundary> ParseStart(const Properties& options, const TopicSelection& topics,
                            const ClientSettings& client) {
  return Locate(Parse(options, {kStartupMode, kStartupOffsets, kStartupTimestamp}, topics, client),
                options.SpanOf(kStartupMode));
}

Result<std::optional<Boundary>> ParseStop(const Properties& options, const TopicSelection& topics,
                                          const ClientSettings& client) {
  ARROW_ASSIGN_OR_RAISE(const std::string mode, options.Get(kBoundedMode));
  if (mode == "unbounded") return std::nullopt;
  return Locate(Parse(options, {kBoundedMode, kBoundedOffsets, kBoundedTimestamp}, topics, client),
                options.SpanOf(kBoundedMode));
}

Result<Offsets> ResolveStart(Client& client, const Boundary& start, const Partitions& partitions) {
  ARROW_ASSIGN_OR_RAISE(Offsets offsets, Resolve(client, start, partitions));
  if (start.kind != Kind::kGroup) return offsets;
  const std::string& reset = client.settings().offset_reset;
  if (reset != "none") {
    ARROW_RETURN_NOT_OK(DropOffsetsOutOfRange(client, partitions, offsets));
    ARROW_RETURN_NOT_OK(
        AddOffsetsAt(reset == "earliest" ? kLogStart : kLogEnd, client, partitions, offsets));
  }
  const Partitions missing = Unresolved(partitions, offsets);
  if (missing.empty()) return offsets;
  return Error(
      "{}, so there is nowhere to start; set '{}' = 'earliest-offset', or "
      "'properties.auto.offset.reset' = 'earliest' to use the group's offsets where it has them",
      DescribeMissingOffsets(client, missing), kStartupMode.name);
}

Result<Offsets> ResolveStop(Client& client, const Boundary& stop, const Partitions& partitions) {
  ARROW_ASSIGN_OR_RAISE(Offsets offsets, Resolve(client, stop, partitions));
  const Partitions missing = Unresolved(partitions, offsets);
  if (missing.empty()) return offsets;
  return Error("{}, so there is nowhere to stop; set '{}' = 'latest-offset'",
               DescribeMissingOffsets(client, missing), kBoundedMode.name);
}

}  // namespace inlet::kafka
