#include "hudi/write/staged_file.h"

#include <algorithm>

#include "hudi/timeline/file_names.h"
#include "hudi/timeline/kept_changes.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

/// Readers hold a whole delete block in memory.
constexpr int64_t kMostDeletesInBlock = 200'000;

WriteStat NewStat(const FileGroupId& group_id, const std::string& name,
                  std::string previous_commit) {
  return {.partition = group_id.partition,
          .file_id = group_id.file_id,
          .path = RelativePath(group_id.partition, name),
          .previous_commit = std::move(previous_commit)};
}

/// What an open row group or log block may take.
int64_t OpenFileBytes(const FlushContext& context) {
  return std::max<int64_t>(context.config.memory_bytes / 4 / context.threads, 4 << 20);
}

}  // namespace

std::string WriteTokenOf(const WriteConfig& config) {
  return fmt::format("{}-{}-{}", config.task, config.task_count, config.attempt);
}

std::string FlushContext::StagedUri(const std::string& name) {
  const MutexLock lock(names_mutex);
  const int earlier = name_uses[name]++;
  return JoinUri(config.staging_uri, earlier == 0 ? name : fmt::format("{}/{}", earlier, name));
}

Result<BatchPtr> FlushContext::Stamp(const Changes& rows) {
  ArrayPtr kinds;
  if (config.schema.has_operation()) {
    std::vector<int8_t> values(rows.size());
    const ChangeTag* tags = rows.tags();
    for (size_t row = 0; row < values.size(); ++row)
      values[row] = static_cast<int8_t>(tags[row].kind);
    kinds = std::make_shared<arrow::Int8Array>(rows.size(),
                                               arrow::Buffer::FromVector(std::move(values)));
  }
  const RowStamp stamp{instant, config.task, next_sequence.fetch_add(rows.size()),
                       changes.TagsOf(rows)};
  return StampRows(config.schema, stamp, rows.keys(), *rows.data(), kinds);
}

StagedBaseFile::StagedBaseFile(FlushContext& context, const FileGroupId& group_id,
                               std::string previous_commit)
    : context_(context) {
  const WriteConfig& config = context.config;
  const std::string token =
      previous_commit.empty() ? WriteTokenOf(config) : RewriteToken(config.task, config.attempt);
  stat_ = NewStat(group_id, BaseFileName(group_id.file_id, token, context.instant),
                  std::move(previous_commit));
}

Status StagedBaseFile::Open() {
  if (file_ != nullptr) return Status::OK();
  const WriteConfig& config = context_.config;
  stat_.staged_uri = context_.StagedUri(std::string(BaseName(stat_.path)));
  BaseFileOptions options = config.base_file;
  options.row_group_bytes = std::min(options.row_group_bytes, OpenFileBytes(context_));
  return CreateBaseFile(*config.table.storage, stat_.staged_uri, stat_.partition, config.schema,
                        options)
      .Value(&file_);
}

Status StagedBaseFile::Write(const arrow::RecordBatch& rows) {
  ARROW_RETURN_NOT_OK(Open());
  stat_.writes += rows.num_rows();
  return file_->Write(rows);
}

Status StagedBaseFile::Close(std::vector<WriteStat>* stats) {
  if (file_ == nullptr) return Status::OK();
  ARROW_RETURN_NOT_OK(file_->Close());
  stat_.file_bytes = file_->file_bytes();
  file_.reset();
  stats->push_back(stat_);
  return Status::OK();
}

StagedLog::StagedLog(FlushContext& context, const FileGroupId& group_id,
                     const std::string& base_instant, int version, std::string base_file)
    : context_(context),
      stat_(NewStat(
          group_id,
          LogFileName(group_id.file_id, base_instant, version, WriteTokenOf(context.config)),
          base_instant)) {
  stat_.base_file = std::move(base_file);
}

StagedLog::StagedLog(FlushContext& context, const WriteStat& base)
    : context_(context),
      stat_(base),
      is_change_log_(true),
      is_off_(!context.config.keeps_changes || base.previous_commit.empty()) {}

Status StagedLog::Open() {
  if (file_ != nullptr) return Status::OK();
  const WriteConfig& config = context_.config;
  const std::string name(BaseName(stat_.path));
  if (is_change_log_) context_.has_change_logs = true;
  stat_.staged_uri = is_change_log_ ? KeptFileUri(config.table, context_.instant, stat_.partition,
                                                  name + std::string(kChangeLogSuffix))
                                    : context_.StagedUri(name);
  return LogFileWriter::Create(
             *config.table.storage, stat_.staged_uri, config.schema,
             {.instant = context_.instant,
              .partition_path = stat_.partition,
              .file_id = stat_.file_id,
              .delete_encoding = config.delete_encoding,
              .block_bytes = std::min(config.log_block_bytes, OpenFileBytes(context_))})
      .Value(&file_);
}

Status StagedLog::Write(const arrow::RecordBatch& rows) {
  if (is_off_) return Status::OK();
  ARROW_RETURN_NOT_OK(Open());
  stat_.writes += rows.num_rows();
  return file_->Write(rows);
}

Status StagedLog::Delete(std::string_view key) {
  if (is_off_) return Status::OK();
  ARROW_RETURN_NOT_OK(deleted_keys_.Append(key));
  return deleted_keys_.length() < kMostDeletesInBlock ? Status::OK() : EndDeletes();
}

Status StagedLog::EndDeletes() {
  if (deleted_keys_.length() == 0) return Status::OK();
  ARROW_RETURN_NOT_OK(Open());
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr keys, deleted_keys_.Finish());
  return file_->Delete(*keys);
}

Status StagedLog::Close(std::vector<WriteStat>* stats) {
  ARROW_RETURN_NOT_OK(EndDeletes());
  if (file_ == nullptr) return Status::OK();
  ARROW_RETURN_NOT_OK(file_->Close());
  stat_.file_bytes = file_->file_bytes();
  if (!is_change_log_) stats->push_back(stat_);
  return Status::OK();
}

}  // namespace inlet::hudi
