#include "hudi/read/compaction.h"

#include <arrow/record_batch.h>

#include "hudi/read/slice_merge.h"
#include "hudi/timeline/file_names.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

Result<WriteStat> WriteMergedFile(Storage& storage, const CompactionTask& task,
                                  const std::stop_token& stop) {
  SliceRequest request{.columns = task.schema.row_fields(),
                       .rule = task.rule,
                       .is_valid_instant = task.is_valid_instant,
                       .memory_bytes = task.memory_bytes,
                       .stop = stop};
  ARROW_ASSIGN_OR_RAISE(const auto merge, SliceMerge::Open(storage, task.files, std::move(request),
                                                           /*with_shadowed=*/false));
  ARROW_ASSIGN_OR_RAISE(const auto writer,
                        CreateBaseFile(storage, task.output_uri, task.partition_path, task.schema,
                                       task.file_options));
  int64_t written = 0;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, merge->Next());
    if (rows == nullptr) break;
    if (rows->num_rows() > 0) ARROW_RETURN_NOT_OK(writer->Write(*rows));
    written += rows->num_rows();
  }
  ARROW_RETURN_NOT_OK(writer->Close());
  return WriteStat{.partition = task.partition_path,
                   .file_id = task.file_id,
                   .path = RelativePath(task.partition_path, BaseName(task.output_uri)),
                   .staged_uri = task.output_uri,
                   .previous_commit = task.files.base.empty() ? "" : task.base_instant,
                   .file_bytes = writer->file_bytes(),
                   .writes = written,
                   .inserts = merge->merge_result().inserts,
                   .updates = merge->merge_result().updates,
                   .deletes = merge->merge_result().deletes};
}

}  // namespace

Result<WriteStat> CompactSlice(Storage& storage, const CompactionTask& task,
                               const std::stop_token& stop) {
  Result<WriteStat> stat = WriteMergedFile(storage, task, stop);
  // The first error is the one to report.
  if (!stat.ok()) std::ignore = storage.Delete(task.output_uri);
  return stat;
}

}  // namespace inlet::hudi
