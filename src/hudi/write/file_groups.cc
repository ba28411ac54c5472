#include "hudi/write/file_groups.h"

#include <algorithm>
#include <random>

#include "base/text.h"

namespace inlet::hudi {
namespace {

constexpr size_t kBucketDigits = 8;
/// In a file with fewer rows, the footer hides what a row takes.
constexpr int64_t kTellingRows = 2'000;

}  // namespace

std::string NewFileId() {
  std::random_device random;
  const uint32_t middle = random();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", random(), middle >> 16,
                     middle & 0xFFF, 0x8000 | (random() & 0x3FFF), random() & 0xFFFF, random());
}

Result<uint32_t> BucketOf(const std::string& file_id, int buckets) {
  const std::optional<int64_t> bucket = ParseInteger(file_id.substr(0, kBucketDigits));
  if (bucket && *bucket >= 0 && *bucket < buckets) return static_cast<uint32_t>(*bucket);
  return Error(
      "the file group '{}' is not one of {}; set 'index.type' and "
      "'hoodie.bucket.index.num.buckets' as the table was written",
      file_id, Count(buckets, "bucket"));
}

Status GroupWasReplaced(const std::string& file_id) {
  return TransientError("the file group '{}' has left the table", file_id);
}

Result<std::vector<uint32_t>> FileGroups::AddPartition(uint32_t partition,
                                                       const std::vector<FileSlice>& slices) {
  if (partition >= partitions_.size()) partitions_.resize(partition + 1);
  partitions_[partition].is_known = true;
  std::vector<uint32_t> added;
  for (const FileSlice& slice : slices) {
    ARROW_ASSIGN_OR_RAISE(const uint32_t group, AddGroup({.partition = partition,
                                                          .file_id = slice.file_id,
                                                          .is_stored = true,
                                                          .is_indexed = false}));
    added.push_back(group);
    if (config_.keys.buckets == 0) continue;
    ARROW_ASSIGN_OR_RAISE(const uint32_t bucket, BucketOf(slice.file_id, config_.keys.buckets));
    if (!partitions_[partition].by_bucket.emplace(bucket, group).second) {
      return Error(
          "bucket {} of the partition '{}' has several file groups, so the bucket index cannot "
          "write to it; use 'index.type' = 'FLINK_STATE'",
          bucket, slice.partition);
    }
  }
  return added;
}

Result<uint32_t> FileGroups::AddGroup(Group group) {
  const auto number = static_cast<uint32_t>(groups_.size());
  if (number == kNoGroup) return Error("a writer cannot hold more than {} file groups", kNoGroup);
  partitions_[group.partition].by_file_id.emplace(group.file_id, number);
  groups_.push_back(std::move(group));
  return number;
}

Result<uint32_t> FileGroups::ForBucket(uint32_t partition, uint32_t bucket) {
  std::map<uint32_t, uint32_t>& by_bucket = partitions_[partition].by_bucket;
  if (const auto known = by_bucket.find(bucket); known != by_bucket.end()) return known->second;
  std::string file_id = fmt::format("{:08}{}", bucket, NewFileId().substr(kBucketDigits));
  ARROW_ASSIGN_OR_RAISE(const uint32_t group, AddGroup({partition, std::move(file_id)}));
  by_bucket.emplace(bucket, group);
  return group;
}

Result<uint32_t> FileGroups::ForNewKey(uint32_t partition) {
  Partition& known = partitions_[partition];
  if (known.room == 0) {
    // A file that is nearly full is not worth a rewrite, whatever the options say.
    const auto largest = static_cast<double>(config_.max_file_bytes);
    double smallest = std::min(static_cast<double>(config_.small_file_bytes), largest * 5 / 6);
    known.filling = kNoGroup;
    for (const auto& [file_id, number] : known.by_file_id) {
      const Group& group = groups_[number];
      const double bytes = static_cast<double>(group.measured_bytes) +
                           static_cast<double>(group.rows - group.measured_rows) * RowBytes();
      if (group.has_pending_clustering || std::max(bytes, 0.0) >= smallest) continue;
      smallest = std::max(bytes, 0.0);
      known.filling = number;
    }
    if (known.filling == kNoGroup) {
      ARROW_ASSIGN_OR_RAISE(known.filling, AddGroup({partition, NewFileId()}));
      smallest = 0;
    }
    known.room = std::max<int64_t>(1, static_cast<int64_t>((largest - smallest) / RowBytes()));
  }
  --known.room;
  return known.filling;
}

double FileGroups::RowBytes() const {
  return std::max(measured_row_bytes_.value_or(guessed_row_bytes_), 1.0);
}

void FileGroups::Measure(uint32_t group, int64_t rows, int64_t bytes) {
  groups_[group].measured_rows = rows;
  groups_[group].measured_bytes = bytes;
  if (rows >= kTellingRows || (rows > 0 && bytes >= config_.max_file_bytes / 4)) {
    measured_row_bytes_ = static_cast<double>(bytes) / static_cast<double>(rows);
  }
}

std::optional<uint32_t> FileGroups::Find(uint32_t partition, const std::string& file_id) const {
  if (!Knows(partition)) return std::nullopt;
  const auto found = partitions_[partition].by_file_id.find(file_id);
  if (found == partitions_[partition].by_file_id.end()) return std::nullopt;
  return found->second;
}

void FileGroups::EndCommit() {
  for (Partition& partition : partitions_) partition.room = 0;
  for (Group& group : groups_) group.needs_rewrite = false;
}

}  // namespace inlet::hudi
