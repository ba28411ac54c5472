#include "connectors/files/sink/refused_partitions.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/crash_point.h"
#include "base/log.h"
#include "base/text.h"
#include "connectors/files/sink/publisher.h"
#include "runtime/api/dead_letters.h"
#include "storage/uri.h"

namespace inlet::files {

Status RefusedPartitions::SetAside(const Publication& publication, const Status& refusal,
                                   RefusedRows::Cause cause) const {
  // Part of what an INSERT OVERWRITE replaces may be gone already.
  if (!publication.replaces.empty()) return refusal;
  ARROW_ASSIGN_OR_RAISE(std::optional<std::vector<StoredFile>> files, FindFiles(publication));
  if (!files) return refusal;
  ARROW_RETURN_NOT_OK(AddUnregisteredFiles(publication, *files));
  const RefusedRows& refused = config_.refused_rows;
  if (!refused.Takes(cause)) {
    const Result<std::string> rows = DescribeRows(publication, *files);
    if (!rows.ok()) return refusal;
    return refusal.WithMessage(
        refusal.message(), "\nThe saved checkpoint has ", *rows, "\n",
        cause == RefusedRows::Cause::kUnknown ? "If you can mend the cause, run again. " : "",
        refused.Advice(cause));
  }
  for (const StoredFile& file : *files) {
    ARROW_RETURN_NOT_OK(MoveToDeadLetters(publication, file, refusal));
  }
  LogWarning("table {}: moved {} to the dead letters: {}", table_.name.ToString(),
             Count(std::ssize(*files), "file"), refusal.message());
  return Status::OK();
}

Result<bool> RefusedPartitions::HasBegun(const Publication& publication) const {
  if (!config_.refused_rows.has_dead_letters() || publication.files.empty()) return false;
  return config_.refused_rows.IsPublished(publication.files.front().name);
}

// Gives nothing if a file is lost, since its rows cannot be kept.
Result<std::optional<std::vector<RefusedPartitions::StoredFile>>> RefusedPartitions::FindFiles(
    const Publication& publication) const {
  std::vector<StoredFile> found;
  for (const StagedFile& file : publication.files) {
    const size_t before = found.size();
    for (const std::string& uri :
         {staging_.UriOf(file.name), JoinUri(DirectoryOf(table_, publication), file.name)}) {
      // The file system may refuse even to look for a name that it cannot hold.
      const Result<std::optional<FileInfo>> info = table_.storage->Stat(uri);
      if (IsTransient(info.status())) return info.status();
      if (info.ok() && *info) found.push_back({file.name, uri});
    }
    if (found.size() > before) continue;
    if (!config_.refused_rows.has_dead_letters()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const bool is_kept, config_.refused_rows.IsPublished(file.name));
    if (!is_kept) return std::nullopt;
  }
  return found;
}

// Earlier checkpoints' files wait in the directory for the commit that is now refused.
Status RefusedPartitions::AddUnregisteredFiles(const Publication& publication,
                                               std::vector<StoredFile>& files) const {
  if (!publication.commit || !config_.HasPolicy(CommitPolicy::kMetastore)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<Partition> known,
                        table_.catalog->ListPartitions(table_.name));
  if (std::ranges::count(known, publication.values, &Partition::values) > 0) return Status::OK();
  const Result<std::vector<FileInfo>> entries =
      table_.storage->List(DirectoryOf(table_, publication));
  if (!entries.ok()) return IsTransient(entries.status()) ? entries.status() : Status::OK();
  for (const FileInfo& entry : *entries) {
    const std::string name(BaseName(entry.uri));
    const auto origin = StagingArea::OriginOf(name);
    if (origin && origin->job_id == job_id_ &&
        std::ranges::count(files, name, &StoredFile::name) == 0) {
      files.push_back({name, entry.uri});
    }
  }
  return Status::OK();
}

Result<std::unique_ptr<FileReader>> RefusedPartitions::Open(const StoredFile& file) const {
  ARROW_ASSIGN_OR_RAISE(auto input, table_.storage->Open(file.uri));
  return table_.format->OpenReader(std::move(input), {.uri = file.name}, table_.data_columns,
                                   table_.data_columns);
}

Result<std::string> RefusedPartitions::RecordOf(const Publication& publication, BatchPtr rows,
                                                int64_t row) const {
  rows = rows->Slice(row, 1);
  for (size_t key = 0; key < publication.values.size(); ++key) {
    ARROW_ASSIGN_OR_RAISE(
        const ArrayPtr value,
        arrow::MakeArrayFromScalar(arrow::StringScalar(publication.values[key]), 1));
    ARROW_ASSIGN_OR_RAISE(
        rows, rows->AddColumn(rows->num_columns(), table_.partition_columns[key].name, value));
  }
  return RowAsRecord(*rows, 0);
}

Result<std::string> RefusedPartitions::DescribeRows(const Publication& publication,
                                                    const std::vector<StoredFile>& files) const {
  int64_t count = 0;
  for (const StagedFile& file : publication.files) count += file.rows;
  std::string text = Count(std::max(count, publication.rows), "row");
  if (table_.is_partitioned()) {
    text += fmt::format(" for partition '{}'", Excerpt(table_.PartitionName(publication.values)));
  }
  if (files.empty()) return text;
  ARROW_ASSIGN_OR_RAISE(const auto reader, Open(files.front()));
  ARROW_ASSIGN_OR_RAISE(const DecodedBatch first, reader->Next());
  if (!first.rows || first.rows->num_rows() == 0) return text;
  ARROW_ASSIGN_OR_RAISE(const std::string record, RecordOf(publication, first.rows, 0));
  return fmt::format("{}, such as {} in {}", text, Excerpt(record, 200),
                     Excerpt(files.front().uri, 1000));
}

Status RefusedPartitions::MoveToDeadLetters(const Publication& publication, const StoredFile& file,
                                            const Status& refusal) const {
  const RefusedRows& refused = config_.refused_rows;
  ARROW_ASSIGN_OR_RAISE(const auto reader, Open(file));
  ARROW_ASSIGN_OR_RAISE(const auto letters, refused.StartDraft(file.name));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(DecodedBatch batch, reader->Next());
    if (!batch.rows) break;
    std::vector<RejectedRecord> records = std::move(batch.rejected);
    for (int64_t row = 0; row < batch.rows->num_rows(); ++row) {
      ARROW_ASSIGN_OR_RAISE(std::string bytes, RecordOf(publication, batch.rows, row));
      records.push_back({.bytes = std::move(bytes),
                         .error = refusal.message(),
                         .origin = table_.name.ToString(),
                         .offset = kUnknownOffset});
    }
    ARROW_RETURN_NOT_OK(WriteDeadLetters(records, *letters));
  }
  ARROW_RETURN_NOT_OK(letters->Close());
  ARROW_RETURN_NOT_OK(refused.PublishDraft(file.name));
  CrashPoint("refused.kept");
  ARROW_RETURN_NOT_OK(table_.storage->Delete(file.uri));
  CrashPoint("refused.deleted");
  return table_.storage->SyncDirectory(ParentUri(file.uri));
}

}  // namespace inlet::files
