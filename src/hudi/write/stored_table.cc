#include "hudi/write/stored_table.h"

#include "hudi/services/publication.h"

namespace inlet::hudi {

Result<StoredTable> StoredTable::Load(const WriteConfig& config) {
  StoredTable table(config);
  ARROW_ASSIGN_OR_RAISE(table.timeline_, Timeline::Load(config.table));
  ARROW_ASSIGN_OR_RAISE(table.view_, FileView::Load(config.table, table.timeline_));
  // Only logs are merged by the table's rule.
  if (config.merges_on_read()) {
    ARROW_ASSIGN_OR_RAISE(table.rule_,
                          MergeRule::ForTable(config.table.config, config.schema.fields()));
  }
  return table;
}

void StoredTable::ApplyPublication(const Publication& publication) {
  UpdateView(publication, &view_);
}

SliceRequest StoredTable::Request(Fields columns, int64_t memory_bytes) const {
  // A later instant is this job's, and its logs join the view only once it is committed.
  auto is_valid_instant = [this, latest = timeline_.LatestTime()](std::string_view instant) {
    return instant > latest || timeline_.IsCommitted(instant);
  };
  return {.columns = std::move(columns),
          .rule = rule_,
          .is_valid_instant = std::move(is_valid_instant),
          .memory_bytes = std::max<int64_t>(memory_bytes, 1 << 20)};
}

Result<RowStream> StoredTable::Merged(const FileSlice& slice, Fields columns) const {
  return ReadMerged(*config_->table.storage, FilesOf(config_->table, slice),
                    Request(std::move(columns), config_->memory_bytes / 4 / config_->threads));
}

Result<RowStream> StoredTable::MergedWithShadowed(const FileSlice& slice, Fields columns) const {
  return ReadMergedWithShadowed(*config_->table.storage, FilesOf(config_->table, slice),
                                Request(std::move(columns), config_->memory_bytes / 4));
}

Result<RowStream> StoredTable::Unmerged(const FileSlice& slice, Fields columns,
                                        int64_t batch_rows) const {
  SliceRequest request = Request(std::move(columns), config_->memory_bytes / 4);
  request.batch_rows = batch_rows;
  return ReadUnmerged(*config_->table.storage, FilesOf(config_->table, slice), std::move(request));
}

}  // namespace inlet::hudi
