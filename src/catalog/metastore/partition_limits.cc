#include "catalog/metastore/partition_limits.h"

#include "base/text.h"
#include "storage/partition_path.h"

namespace inlet {
namespace {

// These are the widths of PARTITION_KEY_VALS.PART_KEY_VAL and PARTITIONS.PART_NAME.
constexpr size_t kMaxValueBytes = 256;
constexpr size_t kMaxNameBytes = 767;

}  // namespace

Status CheckMetastorePartition(const std::vector<std::string>& keys,
                               const std::vector<std::string>& values) {
  for (const std::string& value : values) {
    if (value.size() > kMaxValueBytes) {
      return Error(
          "the partition value '{}' has {} bytes, and the metastore's limit is {}; shorten it with "
          "SUBSTRING",
          Excerpt(value, 60), value.size(), kMaxValueBytes);
    }
    // PostgreSQL's text cannot hold one.
    if (value.find('\0') != std::string::npos) {
      return Error(
          "the partition value '{}' has a NUL character, which a metastore may refuse; remove it "
          "with REPLACE",
          Excerpt(value, 60));
    }
  }
  const std::string name = PartitionPath(keys, values);
  if (name.size() > kMaxNameBytes) {
    return Error(
        "partition {} has a name of {} bytes, and the metastore's limit is {}; shorten its values "
        "with SUBSTRING",
        Excerpt(name, 60), name.size(), kMaxNameBytes);
  }
  // Derby, MySQL and SQL Server ignore trailing spaces when they compare names. Whichever of the
  // two came second would be refused, or never be added.
  if (name.ends_with(' ')) {
    return Error(
        "partition '{}' ends with a space, so the metastore cannot tell it from the one without; "
        "remove the space with RTRIM",
        Excerpt(name));
  }
  return Status::OK();
}

}  // namespace inlet
