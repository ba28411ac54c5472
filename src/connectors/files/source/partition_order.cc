#include "connectors/files/source/partition_order.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "catalog/partition_listing.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/files_options.h"

namespace inlet::files {
namespace {

// Flink takes the time of the directory. An object store has none, so its newest file stands in.
Result<int64_t> ModifiedMillis(const FileTable& table, const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> found, table.storage->Stat(directory));
  if (found && found->modified_millis > 0) return found->modified_millis;
  int64_t newest = 0;
  const auto note = [&](const FileInfo& file) {
    newest = std::max(newest, file.modified_millis);
    return true;
  };
  ARROW_RETURN_NOT_OK(VisitDataFiles(table, directory, note).status());
  return newest;
}

}  // namespace

Result<PartitionOrder> PartitionOrder::Make(const FileTable& table, const TimeZone& zone) {
  PartitionOrder order;
  ARROW_ASSIGN_OR_RAISE(const std::string kind, table.options.Get(kPartitionOrder));
  if (table.is_partitioned() && kind == "partition-name") order.kind_ = Kind::kName;
  if (table.is_partitioned() && kind == "partition-time") {
    order.kind_ = Kind::kPartitionTime;
    ARROW_ASSIGN_OR_RAISE(order.extractor_, PartitionTimeExtractor::Make(table, table.options));
  }
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> offset, table.options.Find(kStartOffset));
  if (offset && !offset->empty()) {
    ARROW_ASSIGN_OR_RAISE(order.start_, Locate(order.ParseStart(table, *offset, zone),
                                               table.options.SpanOf(kStartOffset)));
  }
  return order;
}

Result<PartitionOrder::Rank> PartitionOrder::ParseStart(const FileTable& table,
                                                        const std::string& offset,
                                                        const TimeZone& zone) const {
  if (kind_ == Kind::kName) {
    // Names are compared as text, so any other offset lies before all of them or after all.
    const std::string first_key = table.partition_columns.front().name + "=";
    if (offset.starts_with(first_key) || offset < first_key) return Rank{.name = offset};
    return Error(
        "option '{}' is '{}', which is after every name that a partition can have; start it with "
        "'{}', or set '{}'",
        kStartOffset.name, Excerpt(offset), first_key, kPartitionOrder.name);
  }
  ARROW_ASSIGN_OR_RAISE(std::optional<EpochTime> time, ParsePartitionTime(table.options, offset));
  if (!time) {
    return Error(
        "option '{}' is '{}', which is not a time; write yyyy-MM-dd or yyyy-MM-dd HH:mm:ss",
        kStartOffset.name, Excerpt(offset));
  }
  if (kind_ == Kind::kCreateTime) time->seconds -= zone.OffsetAtLocal(time->seconds);
  return Rank{.millis = time->millis()};
}

Result<std::optional<PartitionOrder::Rank>> PartitionOrder::RankOf(
    const FileTable& table, const Partition& partition) const {
  if (kind_ == Kind::kName) return Rank{.name = table.PartitionName(partition.values)};
  if (kind_ == Kind::kCreateTime) {
    ARROW_ASSIGN_OR_RAISE(const int64_t millis, ModifiedMillis(table, partition.storage.location));
    return Rank{.millis = millis};
  }
  const Result<std::optional<EpochTime>> time = extractor_->Extract(partition.values);
  ARROW_RETURN_NOT_OK(WithContext(
      time.status(), fmt::format("ordering the partitions of table {}", table.name.ToString())));
  return *time ? std::optional(Rank{.millis = (*time)->millis()}) : std::nullopt;
}

Result<bool> PartitionOrder::MayReachStart(const FileTable& table,
                                           const PartitionValues& values) const {
  if (!start_ || kind_ == Kind::kCreateTime) return true;
  ARROW_ASSIGN_OR_RAISE(const std::optional<Rank> rank, RankOf(table, {.values = values}));
  return !IsBeforeStart(rank);
}

Result<std::vector<Partition>> PartitionOrder::SortFromStart(
    const FileTable& table, std::vector<Partition> partitions) const {
  if (!table.is_partitioned()) return partitions;
  std::multimap<std::optional<Rank>, Partition> ranked;
  for (Partition& partition : partitions) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Rank> rank, RankOf(table, partition));
    if (!IsBeforeStart(rank)) ranked.emplace(std::move(rank), std::move(partition));
  }
  partitions.clear();
  for (auto& [rank, partition] : ranked) partitions.push_back(std::move(partition));
  return partitions;
}

bool PartitionOrder::Includes(const FileTable& table, const FileInfo& file) const {
  return table.is_partitioned() || !IsBeforeStart(Rank{.millis = file.modified_millis});
}

Result<std::vector<Partition>> PartitionOrder::FindLatest(const FileTable& table) const {
  std::vector<Partition> partitions;
  if (kind_ == Kind::kCreateTime) {
    ARROW_ASSIGN_OR_RAISE(partitions, table.catalog->ListPartitions(table.name));
  } else {
    ARROW_ASSIGN_OR_RAISE(auto listed, ListPartitionValues(*table.catalog, table.name));
    std::ranges::sort(listed);
    for (PartitionValues& values : listed) partitions.push_back({.values = std::move(values)});
  }
  const Partition* latest = nullptr;
  std::pair<bool, std::optional<Rank>> highest;
  for (const Partition& partition : partitions) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Rank> rank, RankOf(table, partition));
    std::pair standing(partition.values.front() != table.default_partition, std::move(rank));
    if (latest != nullptr && standing <= highest) continue;
    latest = &partition;
    highest = std::move(standing);
  }
  if (latest == nullptr) return partitions;
  return table.catalog->FindPartitions(table.name, {latest->values});
}

}  // namespace inlet::files
