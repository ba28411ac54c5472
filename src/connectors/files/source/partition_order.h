#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/file_table.h"
#include "connectors/files/partition_time.h"

namespace inlet::files {

/// A PartitionOrder ranks the partitions of a Hive table by `streaming-source.partition-order`, and
/// knows where `streaming-source.consume-start-offset` lies among them.
class PartitionOrder {
 public:
  /// `zone` is that of an offset which is compared with the times of files.
  static Result<PartitionOrder> Make(const FileTable& table, const TimeZone& zone);

  /// Returns false if a partition's values alone put it before the start.
  Result<bool> MayReachStart(const FileTable& table, const PartitionValues& values) const;
  /// Returns the partitions from the start on, in order.
  Result<std::vector<Partition>> SortFromStart(const FileTable& table,
                                               std::vector<Partition> partitions) const;
  /// Returns whether a file is from the start on. Only a table without partitions has other files.
  bool Includes(const FileTable& table, const FileInfo& file) const;
  /// Returns the table's last partition, or none. Of several with one time it is the first by name,
  /// as in Flink. A partition of NULLs is never the last while there is another.
  Result<std::vector<Partition>> FindLatest(const FileTable& table) const;

 private:
  enum class Kind { kName, kPartitionTime, kCreateTime };
  /// Only what the order compares is set.
  struct Rank {
    int64_t millis = 0;
    std::string name;

    auto operator<=>(const Rank&) const = default;
  };

  Result<Rank> ParseStart(const FileTable& table, const std::string& offset,
                          const TimeZone& zone) const;
  /// Returns nothing for a partition whose time is NULL.
  Result<std::optional<Rank>> RankOf(const FileTable& table, const Partition& partition) const;
  bool IsBeforeStart(const std::optional<Rank>& rank) const { return rank && rank < start_; }

  Kind kind_ = Kind::kCreateTime;
  std::optional<PartitionTimeExtractor> extractor_;
  std::optional<Rank> start_;
};

}  // namespace inlet::files
