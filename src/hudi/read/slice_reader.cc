#include "hudi/read/slice_reader.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "hudi/read/row_stream.h"
#include "hudi/read/slice_merge.h"

namespace inlet::hudi {
namespace {

Result<RowStream> StreamMerge(Storage& storage, SliceFiles files, SliceRequest request,
                              bool with_shadowed) {
  auto schema = with_shadowed ? ChangeSchema(request.columns) : ToArrow(request.columns);
  ARROW_ASSIGN_OR_RAISE(
      const std::shared_ptr<SliceMerge> merge,
      SliceMerge::Open(storage, std::move(files), std::move(request), with_shadowed));
  return MakeRowStream(std::move(schema), [merge] { return merge->Next(); });
}

struct UnmergedSlice {
  SliceRequest request;
  RowStream base;
  std::unique_ptr<LogEntries> logs;

  Result<BatchPtr> Next() {
    if (base != nullptr) {
      ARROW_ASSIGN_OR_RAISE(BatchPtr rows, base->Next());
      if (rows != nullptr) return rows;
      base.reset();
    }
    ARROW_ASSIGN_OR_RAISE(const auto batch, logs->Next(nullptr, /*with_delete_blocks=*/false));
    if (!batch) return nullptr;
    std::vector<uint8_t> flags(batch->kinds.size());
    std::ranges::transform(batch->kinds, flags.begin(), Adds);
    return KeepRows(*batch->rows, static_cast<int>(request.columns.size()), flags);
  }
};

}  // namespace

SliceFiles FilesOf(const Table& table, const FileSlice& slice) {
  SliceFiles files;
  if (slice.base) files.base = table.FileUri(slice.partition, slice.base->name);
  for (const DataFile& log : slice.logs) {
    files.logs.push_back(table.FileUri(slice.partition, log.name));
  }
  return files;
}

Result<RowStream> ReadMerged(Storage& storage, SliceFiles files, SliceRequest request) {
  return StreamMerge(storage, std::move(files), std::move(request), /*with_shadowed=*/false);
}

Result<RowStream> ReadMergedWithShadowed(Storage& storage, SliceFiles files, SliceRequest request) {
  return StreamMerge(storage, std::move(files), std::move(request), /*with_shadowed=*/true);
}

Result<RowStream> ReadUnmerged(Storage& storage, SliceFiles files, SliceRequest request) {
  const auto slice = std::make_shared<UnmergedSlice>();
  slice->request = std::move(request);
  const Fields& columns = slice->request.columns;
  ARROW_ASSIGN_OR_RAISE(slice->logs,
                        LogEntries::Open(storage, std::move(files.logs), slice->request));
  if (!files.base.empty()) {
    ARROW_ASSIGN_OR_RAISE(slice->base,
                          ReadBaseFile(storage, files.base, columns, slice->request.batch_rows));
  }
  return MakeRowStream(ToArrow(columns), [slice] { return slice->Next(); });
}

}  // namespace inlet::hudi
