#include "hudi/write/key_inference.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "hudi/write/file_groups.h"
#include "hudi/write/keys/partition_paths.h"
#include "hudi/write/keys/record_keys.h"

namespace inlet::hudi {
namespace {

constexpr int64_t kSampleRows = 256;
/// A changed number of buckets leaves some keys in place, so one file may not show it.
constexpr size_t kSampledBuckets = 8;

/// The first rows of a slice: the key and partition columns, then the stored key.
struct Sample {
  FileSlice slice;
  Fields fields;
  BatchPtr rows;

  std::string_view key(int64_t row) const {
    return static_cast<const arrow::StringArray&>(*rows->columns().back()).GetView(row);
  }
};

/// From the newest slices that have rows.
Result<std::vector<Sample>> TakeSamples(const WriteConfig& config, const StoredTable& table) {
  Fields fields;
  for (const Field& field : config.schema.fields()) {
    if (std::ranges::count(config.keys.key_fields, field.name) > 0 ||
        std::ranges::count(config.keys.partition_fields, field.name) > 0) {
      fields.push_back(field);
    }
  }
  fields.push_back({std::string(kRecordKeyColumn), Type::String()});
  std::vector<FileSlice> slices = table.view().Snapshot();
  std::ranges::stable_sort(slices, std::greater(), &FileSlice::base_instant);

  std::vector<Sample> samples;
  for (FileSlice& slice : slices) {
    if (samples.size() == (config.keys.buckets > 0 ? kSampledBuckets : 1)) break;
    ARROW_ASSIGN_OR_RAISE(const RowStream stream, table.Unmerged(slice, fields, kSampleRows));
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, stream->Next());
    if (rows != nullptr) samples.push_back({std::move(slice), fields, std::move(rows)});
  }
  return samples;
}

// Each of these says how the first row differs from what `keys` would give it, or gives "".

Result<std::string> CompareKey(const KeyConfig& keys, const Sample& sample) {
  ARROW_ASSIGN_OR_RAISE(const auto maker, RecordKeys::Make(keys, sample.fields, sample.fields));
  ARROW_ASSIGN_OR_RAISE(const auto made, maker.Keys(*sample.rows));
  if (keys.key_fields.empty() || made->GetView(0) == sample.key(0)) return std::string();
  return fmt::format(
      "a stored row has the record key '{}' where Inlet would give it '{}'; declare the key fields "
      "that the table was written with, in their order",
      Excerpt(sample.key(0)), Excerpt(made->GetView(0)));
}

Result<std::string> ComparePartition(const KeyConfig& keys, const Sample& sample) {
  ARROW_ASSIGN_OR_RAISE(auto paths, PartitionPaths::Make(keys, sample.fields, sample.fields));
  const std::string& made = paths.path(paths.Find(*sample.rows)[0]);
  if (made == sample.slice.partition || paths.HasMissingValue(*sample.rows, 0))
    return std::string();
  return fmt::format(
      "a stored row is in the partition '{}' where Inlet would put it in '{}'; set "
      "'hoodie.datasource.write.hive_style_partitioning' and 'write.partition.format' as the "
      "table was written",
      Excerpt(sample.slice.partition), Excerpt(made));
}

Status CheckBuckets(const KeyConfig& keys, const Sample& sample) {
  ARROW_ASSIGN_OR_RAISE(const auto maker, RecordKeys::Make(keys, sample.fields, sample.fields));
  ARROW_ASSIGN_OR_RAISE(const uint32_t stored, BucketOf(sample.slice.file_id, keys.buckets));
  const std::vector<uint32_t> buckets = maker.Buckets(*sample.rows);
  for (int64_t row = 0; row < std::ssize(buckets); ++row) {
    if (buckets[row] == stored || maker.HasAmbiguousBucket(sample.key(row))) continue;
    return Error(
        "the key '{}' is stored in bucket {} where Inlet would put it in {}; set "
        "'hoodie.bucket.index.num.buckets' and 'hoodie.bucket.index.hash.field' as the table was "
        "written",
        Excerpt(sample.key(row)), stored, buckets[row]);
  }
  return Status::OK();
}

/// Switches to `other` if only that fits. Gives the difference that remains.
Result<std::string> ChooseForm(Result<std::string> (*compare)(const KeyConfig&, const Sample&),
                               const Sample& sample, const KeyConfig& other, KeyConfig* keys) {
  ARROW_ASSIGN_OR_RAISE(std::string difference, compare(*keys, sample));
  if (difference.empty()) return difference;
  ARROW_ASSIGN_OR_RAISE(const std::string other_difference, compare(other, sample));
  if (!other_difference.empty()) return difference;
  *keys = other;
  return std::string();
}

}  // namespace

Result<KeyConfig> InferKeyConfig(const WriteConfig& config, const StoredTable& table) {
  KeyConfig keys = config.keys;
  // Several partition fields select Hudi's complex generator. It named a lone key field until
  // 0.14.0, and most releases that write version 6 do not.
  keys.names_single_field = keys.partition_fields.size() > 1 && config.table.config.version < 6;
  ARROW_ASSIGN_OR_RAISE(const std::vector<Sample> samples, TakeSamples(config, table));
  if (samples.empty()) return keys;

  KeyConfig other = keys;
  other.names_single_field = !keys.names_single_field;
  ARROW_ASSIGN_OR_RAISE(const std::string key, ChooseForm(CompareKey, samples[0], other, &keys));
  // Spark does not format a date.
  other = keys;
  other.partition_format = keys.partition_format.value_or("");
  ARROW_ASSIGN_OR_RAISE(const std::string partition,
                        ChooseForm(ComparePartition, samples[0], other, &keys));
  if (config.replaces_table) return keys;
  if (!partition.empty()) return Error("{}", partition);
  if (config.replaces) return keys;
  if (!key.empty()) return Error("{}", key);
  if (keys.buckets > 0) {
    for (const Sample& sample : samples) ARROW_RETURN_NOT_OK(CheckBuckets(keys, sample));
  }
  return keys;
}

}  // namespace inlet::hudi
