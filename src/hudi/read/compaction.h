// This runs one operation of a compaction plan.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "hudi/files/base_file.h"
#include "hudi/read/slice_reader.h"
#include "hudi/timeline/commit_metadata.h"

namespace inlet::hudi {

struct CompactionTask {
  // These come from the plan's operation.
  std::string partition_path;
  std::string file_id;
  std::string base_instant;
  /// These are the operation's files, as URIs.
  SliceFiles files;

  /// The new base file goes here. The last segment is its final name, with the plan's instant.
  std::string output_uri;
  /// This is the table's newest schema, with the operation column in changelog mode.
  TableSchema schema;
  MergeRule rule;
  /// Returns whether a deltacommit is completed, or older than the timeline. If null, all are. It
  /// is called on the compacting thread, so give it a copy of what it needs.
  std::function<bool(std::string_view instant)> is_valid_instant;
  BaseFileOptions file_options;
  /// This limits the merge. The open row group comes on top.
  int64_t memory_bytes = int64_t{64} << 20;
};

/// Merges the slice into a new base file, replacing any at `output_uri`, and gives its stat, whose
/// path is the final one: the partition path and the file's name. Rows keep their commit times. If
/// every row was deleted, the file is empty. After an error, or Status::Cancelled soon after `stop`
/// is requested, the file is deleted. Touches nothing else, and may run on any thread.
Result<WriteStat> CompactSlice(Storage& storage, const CompactionTask& task,
                               const std::stop_token& stop = {});

}  // namespace inlet::hudi
