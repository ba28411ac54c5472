#include "connectors/files/sink/compactor.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/crash_point.h"
#include "base/log.h"

namespace inlet::files {
namespace {

constexpr int64_t kMaxBufferedBytes = int64_t{32} << 20;

}  // namespace

Compactor::Compactor(const SinkConfig& config, const Attempt& attempt)
    : config_(config), staging_(config.table, attempt, "merged", config.overwrite) {}

Result<std::vector<StagedFile>> Compactor::Compact(std::span<const StagedFile> files,
                                                   std::vector<std::string>* discard) {
  std::vector<StagedFile> result;
  while (!files.empty()) {
    const std::span<const StagedFile> group = files.first(std::max<size_t>(1, CountFitting(files)));
    files = files.subspan(group.size());
    ARROW_ASSIGN_OR_RAISE(std::optional<StagedFile> merged, Merge(group));
    if (!merged) {
      result.insert(result.end(), group.begin(), group.end());
      continue;
    }
    CrashPoint("prepare.merged");
    result.push_back(std::move(*merged));
    for (const StagedFile& file : group) discard->push_back(file.name);
  }
  return result;
}

size_t Compactor::CountFitting(std::span<const StagedFile> files) const {
  const std::string extension = config_.table.format->file_extension();
  int64_t bytes = 0;
  size_t count = 0;
  for (const StagedFile& file : files) {
    bytes += file.bytes;
    // A file that an earlier run staged may have another codec.
    if (bytes > config_.compaction_bytes || !file.name.ends_with(extension)) break;
    ++count;
  }
  return count;
}

Result<std::optional<StagedFile>> Compactor::Merge(std::span<const StagedFile> files) {
  if (files.size() < 2) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(OpenFile output, staging_.Create());
  bool is_faithful = true;
  for (const StagedFile& file : files) {
    const Result<bool> copied = Copy(file, &output);
    ARROW_RETURN_NOT_OK(WithContext(copied.status(), "merging " + staging_.UriOf(file.name)));
    is_faithful &= *copied;
  }
  ARROW_ASSIGN_OR_RAISE(StagedFile merged, output.Close());
  merged.merged = true;
  if (is_faithful) return merged;
  if (!std::exchange(warned_, true)) {
    LogWarning(
        "some files of table {} are not merged: their rows do not read back as they were written, "
        "as when a text value holds a line break",
        config_.table.name.ToString());
  }
  ARROW_RETURN_NOT_OK(config_.table.storage->Delete(staging_.UriOf(merged.name)));
  return std::nullopt;
}

Result<bool> Compactor::Copy(const StagedFile& from, OpenFile* to) const {
  const FileTable& table = config_.table;
  const Fields& columns = table.data_columns;
  ARROW_ASSIGN_OR_RAISE(auto input, table.storage->Open(staging_.UriOf(from.name)));
  // By its final name, whose extension tells the codec.
  const FileRange whole{.uri = from.name};
  ARROW_ASSIGN_OR_RAISE(auto reader,
                        table.format->OpenReader(std::move(input), whole, columns, columns));
  const int64_t rows_before = to->rows;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const DecodedBatch batch, reader->Next());
    if (batch.rows == nullptr) return to->rows - rows_before == from.rows;
    if (!batch.rejected.empty() || batch.nulled_fields > 0) return false;
    ARROW_RETURN_NOT_OK(to->Write(*batch.rows));
    if (to->writer->buffered_bytes() > kMaxBufferedBytes) ARROW_RETURN_NOT_OK(to->writer->Spill());
  }
}

}  // namespace inlet::files
