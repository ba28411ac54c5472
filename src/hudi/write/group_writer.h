// These write one commit's files for a file group or, in append mode, for a partition.
#pragma once

#include <cstdint>
#include <vector>

#include "hudi/write/file_groups.h"
#include "hudi/write/staged_file.h"

namespace inlet::hudi {

/// Writes a base file, a log, both, or nothing if the group's changes cancel out.
Result<std::vector<WriteStat>> WriteGroup(FlushContext& context, const KeyIndex& index,
                                          uint32_t number, const FileGroups::Group& group,
                                          const FileGroupId& group_id);

/// Writes as many base files as the size limit needs. The partition's number is its group in the
/// buffer.
Result<std::vector<WriteStat>> AppendToPartition(FlushContext& context, uint32_t number,
                                                 const std::string& partition);

}  // namespace inlet::hudi
