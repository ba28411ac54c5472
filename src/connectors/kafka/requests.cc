#include "connectors/kafka/requests.h"

#include <algorithm>
#include <span>
#include <thread>

#include "base/text.h"

namespace inlet::kafka {
namespace {

using RequestOptions = Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy>;

constexpr Duration kRetryPause{100};
constexpr std::string_view kInternalTopics[] = {"__consumer_offsets", "__share_group_state",
                                                "__transaction_state"};

RequestOptions MakeOptions(const Client& client, rd_kafka_admin_op_t operation, Duration timeout) {
  RequestOptions options(rd_kafka_AdminOptions_new(client.handle(), operation));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), static_cast<int>(timeout.count()),
                                            nullptr, 0);
  return options;
}

PartitionList ListWith(const std::vector<TopicPartition>& partitions, int64_t offset) {
  Offsets offsets;
  for (const TopicPartition& partition : partitions) offsets[partition] = offset;
  return ToPartitionList(offsets);
}

// Calls one of librdkafka's functions that return an array and set its length.
template <typename Item, typename Owner>
std::span<Item> Items(Item* (*get)(const Owner*, size_t*), const Owner* owner) {
  size_t count = 0;
  Item* items = get(owner, &count);
  return {items, count};
}

Status Check(const Client& client, rd_kafka_event_t* event, std::string_view doing) {
  return client.Explain(rd_kafka_event_error(event), doing, rd_kafka_event_error_string(event));
}

std::string TopicId(const rd_kafka_TopicDescription_t* topic) {
  const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(topic);
  const bool known =
      rd_kafka_Uuid_most_significant_bits(id) != 0 || rd_kafka_Uuid_least_significant_bits(id) != 0;
  return known ? rd_kafka_Uuid_base64str(id) : "";
}

Result<Topics> ParseTopics(const Client& client, rd_kafka_event_t* event) {
  ARROW_RETURN_NOT_OK(Check(client, event, "look up topics"));
  Topics topics;
  for (const auto* topic : Items(rd_kafka_DescribeTopics_result_topics, event)) {
    const std::string name = rd_kafka_TopicDescription_name(topic);
    const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(topic));
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    ARROW_RETURN_NOT_OK(client.Explain(code, fmt::format("look up topic '{}'", Excerpt(name))));
    const size_t count = Items(rd_kafka_TopicDescription_partitions, topic).size();
    topics[name] = {.id = TopicId(topic), .partition_count = static_cast<int32_t>(count)};
  }
  return topics;
}

Result<Offsets> ParseOffsets(const Client& client, rd_kafka_event_t* event) {
  ARROW_RETURN_NOT_OK(Check(client, event, "look up offsets"));
  Offsets offsets;
  for (const auto* info : Items(rd_kafka_ListOffsets_result_infos, event)) {
    const auto* item = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    TopicPartition partition{item->topic, item->partition};
    // librdkafka reports no error for the partitions of a leader that did not answer.
    const bool unanswered = item->err == 0 && item->offset == RD_KAFKA_OFFSET_INVALID;
    if (item->err != RD_KAFKA_RESP_ERR_NO_ERROR || unanswered) {
      return client.Explain(unanswered ? RD_KAFKA_RESP_ERR__TIMED_OUT : item->err,
                            "look up the offsets of " + partition.ToString());
    }
    if (item->offset >= 0) offsets[std::move(partition)] = item->offset;
  }
  return offsets;
}

/// Inlet's commits have this as their metadata.
constexpr std::string_view kOwnCommit = "inlet";

Result<Offsets> ParseGroup(const Client& client, const rd_kafka_group_result_t* group,
                           bool only_foreign) {
  const std::string doing =
      fmt::format("use the offsets of group '{}'", Excerpt(rd_kafka_group_result_name(group)));
  ARROW_RETURN_NOT_OK(
      client.Explain(rd_kafka_error_code(rd_kafka_group_result_error(group)), doing));
  Offsets offsets;
  const rd_kafka_topic_partition_list_t* list = rd_kafka_group_result_partitions(group);
  for (const auto& item : std::span(list->elems, list->cnt)) {
    ARROW_RETURN_NOT_OK(client.Explain(item.err, doing));
    const std::string_view metadata(static_cast<const char*>(item.metadata), item.metadata_size);
    if (only_foreign && metadata == kOwnCommit) continue;
    if (item.offset >= 0) offsets[{item.topic, item.partition}] = item.offset;
  }
  return offsets;
}

template <auto GetGroups, bool kOnlyForeign = false>
Result<Offsets> ParseGroupOffsets(const Client& client, rd_kafka_event_t* event) {
  ARROW_RETURN_NOT_OK(Check(client, event, "use a group's offsets"));
  return ParseGroup(client, Items(GetGroups, event).front(), kOnlyForeign);
}

Result<Configurations> ParseConfigurations(const Client& client, rd_kafka_event_t* event) {
  ARROW_RETURN_NOT_OK(Check(client, event, "look up settings"));
  Configurations all;
  for (const auto* resource : Items(rd_kafka_DescribeConfigs_result_resources, event)) {
    const std::string name = rd_kafka_ConfigResource_name(resource);
    const Status status = client.Explain(rd_kafka_ConfigResource_error(resource),
                                         fmt::format("look up the settings of '{}'", name));
    if (IsTransient(status)) return status;
    ServerSettings& settings = all[name];
    for (const auto* entry : Items(rd_kafka_ConfigResource_configs, resource)) {
      const char* value = rd_kafka_ConfigEntry_value(entry);
      if (value != nullptr) settings[rd_kafka_ConfigEntry_name(entry)] = value;
    }
  }
  return all;
}

}  // namespace

PartitionList ToPartitionList(const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [topic_partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), topic_partition.topic.c_str(),
                                      topic_partition.partition)
        ->offset = offset;
  }
  return list;
}

Reply<Topics> DescribeTopics(const Client& client, const std::set<std::string>& names,
                             Duration timeout) {
  std::vector<const char*> texts;
  for (const std::string& name : names) texts.push_back(name.c_str());
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> topics(
      rd_kafka_TopicCollection_of_topic_names(texts.data(), texts.size()));
  const RequestOptions options = MakeOptions(client, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, timeout);
  // librdkafka 2.14 crashes if this answer arrives while its client is being destroyed.
  Reply<Topics> reply(client, ParseTopics, /*grace=*/Duration(500));
  rd_kafka_DescribeTopics(client.handle(), topics.get(), options.get(), reply.queue());
  return reply;
}

Reply<Offsets> ListOffsets(const Client& client, const std::vector<TopicPartition>& partitions,
                           int64_t time, bool committed, Duration timeout) {
  const RequestOptions options = MakeOptions(client, RD_KAFKA_ADMIN_OP_LISTOFFSETS, timeout);
  rd_kafka_AdminOptions_set_isolation_level(options.get(),
                                            committed ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED
                                                      : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED);
  Reply<Offsets> reply(client, ParseOffsets);
  rd_kafka_ListOffsets(client.handle(), ListWith(partitions, time).get(), options.get(),
                       reply.queue());
  return reply;
}

Result<std::unique_ptr<Client>> MakeGroupClient(ClientSettings settings, const std::string& group) {
  settings.role = Role::kConsumer;
  return Client::Make(settings, {{"group.id", group}, {"enable.auto.commit", "false"}});
}

Reply<Offsets> ListGroupOffsets(const Client& client, const std::string& group,
                                const std::vector<TopicPartition>& partitions, Duration timeout,
                                bool only_foreign) {
  const RequestOptions options =
      MakeOptions(client, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS, timeout);
  rd_kafka_AdminOptions_set_require_stable_offsets(options.get(), 1);
  auto* request = rd_kafka_ListConsumerGroupOffsets_new(
      group.c_str(), ListWith(partitions, RD_KAFKA_OFFSET_INVALID).get());
  constexpr auto kGetGroups = rd_kafka_ListConsumerGroupOffsets_result_groups;
  Reply<Offsets> reply(
      client, only_foreign ? ParseGroupOffsets<kGetGroups, true> : ParseGroupOffsets<kGetGroups>);
  rd_kafka_ListConsumerGroupOffsets(client.handle(), &request, 1, options.get(), reply.queue());
  rd_kafka_ListConsumerGroupOffsets_destroy(request);
  return reply;
}

Reply<Offsets> SetGroupOffsets(const Client& client, const std::string& group,
                               const Offsets& offsets, Duration timeout) {
  const RequestOptions options =
      MakeOptions(client, RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS, timeout);
  const PartitionList list = ToPartitionList(offsets);
  for (auto& item : std::span(list->elems, list->cnt)) {
    // The list frees it.
    item.metadata = strndup(kOwnCommit.data(), kOwnCommit.size());
    item.metadata_size = kOwnCommit.size();
  }
  auto* request = rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), list.get());
  Reply<Offsets> reply(client, ParseGroupOffsets<rd_kafka_AlterConsumerGroupOffsets_result_groups>);
  rd_kafka_AlterConsumerGroupOffsets(client.handle(), &request, 1, options.get(), reply.queue());
  rd_kafka_AlterConsumerGroupOffsets_destroy(request);
  return reply;
}

Status Retry(Client& client, Duration retry_timeout,
             const std::function<Status(Duration)>& attempt) {
  const Clock::time_point deadline = Clock::now() + retry_timeout;
  while (true) {
    const Status outcome = attempt(std::max(TimeUntil(deadline), kRetryPause));
    if (!IsTransient(outcome)) return outcome;
    ARROW_RETURN_NOT_OK(client.Serve());
    if (TimeUntil(deadline) <= 2 * kRetryPause) return outcome;
    std::this_thread::sleep_for(kRetryPause);
  }
}

Result<std::string> AwaitClusterId(Client& client) {
  std::string id;
  const auto attempt = [&](Duration timeout) {
    // Short waits let a refused login show at once.
    const auto millis = static_cast<int>(std::min(timeout, Duration(500)).count());
    char* found = rd_kafka_clusterid(client.handle(), millis);
    if (found == nullptr) {
      // A service that speaks Kafka's protocol may answer and have no id.
      const rd_kafka_metadata_t* answer = nullptr;
      const rd_kafka_resp_err_t code =
          rd_kafka_metadata(client.handle(), 0, nullptr, &answer, millis);
      const Metadata owner(answer);
      ARROW_RETURN_NOT_OK(client.Explain(code, "look up topics"));
      found = rd_kafka_clusterid(client.handle(), 0);
      if (found == nullptr) return Status::OK();
    }
    id = found;
    rd_kafka_mem_free(client.handle(), found);
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(Retry(client, client.settings().retry_timeout, attempt));
  return id;
}

Result<std::vector<std::string>> AwaitTopicNames(Client& client, Duration retry_timeout) {
  Metadata metadata;
  ARROW_RETURN_NOT_OK(Retry(client, retry_timeout, [&](Duration timeout) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code = rd_kafka_metadata(client.handle(), /*all_topics=*/1, nullptr,
                                                       &answer, static_cast<int>(timeout.count()));
    metadata.reset(answer);
    return client.Explain(code, "list the topics");
  }));
  std::vector<std::string> names;
  for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt)) {
    if (std::ranges::count(kInternalTopics, topic.topic) == 0) names.emplace_back(topic.topic);
  }
  return names;
}

Result<Topics> AwaitTopics(Client& client, const std::set<std::string>& names,
                           Duration retry_timeout) {
  return Await<Topics>(
      client, [&](Duration timeout) { return DescribeTopics(client, names, timeout); },
      retry_timeout);
}

Result<Offsets> AwaitOffsets(Client& client, const std::vector<TopicPartition>& partitions,
                             int64_t time, bool committed) {
  return Await<Offsets>(client, [&](Duration timeout) {
    return ListOffsets(client, partitions, time, committed, timeout);
  });
}

Result<Configurations> AwaitConfigurations(Client& client, rd_kafka_ResourceType_t type,
                                           const std::set<std::string>& names) {
  return Await<Configurations>(client, [&](Duration timeout) {
    std::vector<rd_kafka_ConfigResource_t*> resources;
    for (const std::string& name : names) {
      resources.push_back(rd_kafka_ConfigResource_new(type, name.c_str()));
    }
    const RequestOptions options = MakeOptions(client, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, timeout);
    Reply<Configurations> reply(client, ParseConfigurations);
    rd_kafka_DescribeConfigs(client.handle(), resources.data(), resources.size(), options.get(),
                             reply.queue());
    rd_kafka_ConfigResource_destroy_array(resources.data(), resources.size());
    return reply;
  });
}

}  // namespace inlet::kafka
