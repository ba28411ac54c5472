#pragma once

#include "hudi/write/stored_table.h"
#include "hudi/write/write_config.h"

namespace inlet::hudi {

/// Returns `config.keys`, adjusted to the way that the table's rows spell their keys, which differs
/// among Hudi's releases and engines. It reads a sample of the stored rows, and fails if no choice
/// gives their keys, partitions or buckets.
Result<KeyConfig> InferKeyConfig(const WriteConfig& config, const StoredTable& table);

}  // namespace inlet::hudi
