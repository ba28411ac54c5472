#pragma once

#include <arrow/array/builder_binary.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "hudi/files/log_file.h"
#include "hudi/timeline/commit_metadata.h"
#include "hudi/write/change_buffer.h"
#include "hudi/write/stored_table.h"

namespace inlet::hudi {

/// A FlushContext is what the threads of one Flush share.
struct FlushContext {
  const WriteConfig& config;
  const StoredTable& table;
  const ChangeBuffer& changes;
  std::string instant;
  /// This many files may be open at once, and so share the memory.
  int threads = 1;
  std::atomic<int64_t> next_sequence = 0;
  std::atomic<bool> has_change_logs = false;
  Mutex names_mutex;
  std::map<std::string, int> name_uses GUARDED_BY(names_mutex);

  /// Returns where to stage a file. Names can repeat, since another writer may have used one file
  /// id in several partitions.
  std::string StagedUri(const std::string& name);
  /// Adds the meta columns, and so returns rows of schema.row_fields().
  Result<BatchPtr> Stamp(const Changes& rows);
};

/// A FileGroupId names the file group that a file belongs to.
struct FileGroupId {
  std::string partition;
  std::string file_id;
};

/// A StagedBaseFile is a base file of the flush's instant, which the first Write or Open creates.
class StagedBaseFile {
 public:
  /// `previous_commit` is the instant of the slice that it follows, or "".
  StagedBaseFile(FlushContext& context, const FileGroupId& group_id, std::string previous_commit);

  Status Open();
  Status Write(const arrow::RecordBatch& rows);
  /// Closes the file and adds its stat, if it was created.
  Status Close(std::vector<WriteStat>* stats);

  int64_t file_bytes() const { return file_ == nullptr ? 0 : file_->file_bytes(); }
  /// Write counts `writes`. The other counts are the caller's.
  WriteStat& stat() { return stat_; }

 private:
  FlushContext& context_;
  WriteStat stat_;
  std::unique_ptr<FileWriter> file_;
};

/// A StagedLog is a log of the flush's instant, which is created only if something is written.
class StagedLog {
 public:
  /// The log joins the slice `base_instant`, whose base file is `base_file` or "".
  StagedLog(FlushContext& context, const FileGroupId& group_id, const std::string& base_instant,
            int version, std::string base_file);

  /// Makes the change log of a rewritten base file (see kept_changes.h). It is in no commit, and it
  /// writes nothing unless the table keeps changes.
  StagedLog(FlushContext& context, const WriteStat& base);

  Status Write(const arrow::RecordBatch& rows);
  /// Deletes are buffered, and written by EndDeletes or Close.
  Status Delete(std::string_view key);
  Status EndDeletes();
  /// Closes the file and adds its stat, if it was created and is no change log.
  Status Close(std::vector<WriteStat>* stats);

  WriteStat& stat() { return stat_; }

 private:
  Status Open();

  FlushContext& context_;
  WriteStat stat_;
  bool is_change_log_ = false;
  bool is_off_ = false;
  std::unique_ptr<LogFileWriter> file_;
  arrow::StringBuilder deleted_keys_;
};

/// Returns `<task>-<task count>-<attempt>`.
std::string WriteTokenOf(const WriteConfig& config);

}  // namespace inlet::hudi
