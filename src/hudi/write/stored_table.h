#pragma once

#include <string>

#include "hudi/read/slice_reader.h"
#include "hudi/timeline/file_view.h"
#include "hudi/write/write_config.h"

namespace inlet::hudi {

struct Publication;

/// A StoredTable holds the committed files that a writer builds on. Any threads may read while none
/// calls ApplyPublication.
class StoredTable {
 public:
  /// `config` must outlive it.
  static Result<StoredTable> Load(const WriteConfig& config);

  const FileView& view() const { return view_; }
  void ApplyPublication(const Publication& publication);

  /// These call ReadMerged, ReadMergedWithShadowed and ReadUnmerged on a slice of this table.
  Result<RowStream> Merged(const FileSlice& slice, Fields columns) const;
  Result<RowStream> MergedWithShadowed(const FileSlice& slice, Fields columns) const;
  Result<RowStream> Unmerged(const FileSlice& slice, Fields columns, int64_t batch_rows) const;

 private:
  explicit StoredTable(const WriteConfig& config) : config_(&config) {}
  SliceRequest Request(Fields columns, int64_t memory_bytes) const;

  const WriteConfig* config_;
  /// The timeline stays as it was at Load.
  Timeline timeline_;
  FileView view_;
  MergeRule rule_;
};

}  // namespace inlet::hudi
