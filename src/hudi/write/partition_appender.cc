#include <algorithm>
#include <optional>

#include "hudi/write/group_writer.h"
#include "types/take.h"

namespace inlet::hudi {
namespace {

/// Fills one base file after another, by their true sizes.
class PartitionAppender {
 public:
  PartitionAppender(FlushContext& context, const std::string& partition)
      : context_(context), config_(context.config), partition_(partition) {
    if (!config_.appends_to_small_files || config_.replaces) return;
    const int64_t limit = std::min(config_.small_file_bytes, config_.max_file_bytes * 5 / 6);
    for (FileSlice& slice : context.table.view().Snapshot(partition)) {
      const bool is_small = slice.base && slice.base->size < limit && slice.logs.empty();
      const FileGroup* group = context.table.view().Find(partition, slice.file_id);
      if (is_small && group->pending_clustering.empty())
        small_slices_.emplace(slice.base->size, std::move(slice));
    }
  }

  Status Append(const Changes& changes) {
    std::vector<int32_t> winners;
    for (int32_t row = 0; row < changes.size() && config_.precombines; ++row) {
      if (!context_.changes.IsSuperseded(changes.numbers()[row])) winners.push_back(row);
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows,
                          config_.precombines ? SelectRows(changes.batch, winners) : changes.batch);
    if (rows->num_rows() == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(rows, context_.Stamp({rows}));
    for (int64_t first = 0; first < rows->num_rows();) {
      if (!file_) {
        ARROW_RETURN_NOT_OK(StartFile());
        change_log_.emplace(context_, file_->stat());
      }
      const BatchPtr part = rows->Slice(first, RowsThatFit());
      ARROW_RETURN_NOT_OK(file_->Write(*part));
      ARROW_RETURN_NOT_OK(change_log_->Write(*part));
      file_->stat().inserts += part->num_rows();
      first += part->num_rows();
      if (file_->file_bytes() >= config_.max_file_bytes) ARROW_RETURN_NOT_OK(EndFile());
    }
    return Status::OK();
  }

  Result<std::vector<WriteStat>> Finish() {
    if (file_) ARROW_RETURN_NOT_OK(EndFile());
    return std::move(stats_);
  }

 private:
  /// So that a small limit is not passed by a whole batch.
  int64_t RowsThatFit() {
    constexpr int64_t kFewestRows = 64;
    const int64_t bytes = std::max<int64_t>(file_->file_bytes(), 1);
    const int64_t rows = file_->stat().writes;
    const int64_t row_bytes = bytes / std::max<int64_t>(rows, 1) + 1;
    return rows == 0 ? kFewestRows
                     : std::max((config_.max_file_bytes - bytes) / row_bytes, kFewestRows);
  }

  Status StartFile() {
    if (small_slices_.empty()) {
      file_.emplace(context_, FileGroupId{partition_, NewFileId() + "-0"}, "");
      return Status::OK();
    }
    const FileSlice slice = std::move(small_slices_.extract(small_slices_.begin()).mapped());
    file_.emplace(context_, FileGroupId{partition_, slice.file_id}, slice.base_instant);
    ARROW_ASSIGN_OR_RAISE(const RowStream stream,
                          context_.table.Merged(slice, config_.schema.row_fields()));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, stream->Next());
      if (rows == nullptr) return Status::OK();
      ARROW_RETURN_NOT_OK(file_->Write(*rows));
    }
  }

  Status EndFile() {
    ARROW_RETURN_NOT_OK(file_->Close(&stats_));
    file_.reset();
    return change_log_->Close(&stats_);
  }

  FlushContext& context_;
  const WriteConfig& config_;
  const std::string& partition_;
  std::multimap<int64_t, FileSlice> small_slices_;
  std::optional<StagedBaseFile> file_;
  std::optional<StagedLog> change_log_;
  std::vector<WriteStat> stats_;
};

}  // namespace

Result<std::vector<WriteStat>> AppendToPartition(FlushContext& context, uint32_t number,
                                                 const std::string& partition) {
  PartitionAppender appender(context, partition);
  ARROW_RETURN_NOT_OK(context.changes.Read(
      number, [&](const Changes& changes) { return appender.Append(changes); }));
  return appender.Finish();
}

}  // namespace inlet::hudi
