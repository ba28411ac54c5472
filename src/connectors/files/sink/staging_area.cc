#include "connectors/files/sink/staging_area.h"

#include <arrow/record_batch.h>

#include "base/text.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

constexpr std::string_view kSuffix = ".inprogress";
constexpr char kOverwriteMark = 'o';

}  // namespace

Status OpenFile::Write(const arrow::RecordBatch& batch) {
  rows += batch.num_rows();
  return writer->Write(batch);
}

Result<StagedFile> OpenFile::Close() {
  ARROW_RETURN_NOT_OK(writer->Close());
  return StagedFile{.name = name, .rows = rows, .bytes = writer->file_bytes()};
}

StagingArea::StagingArea(const FileTable& table, Attempt attempt, const std::string& author,
                         bool overwrites)
    : table_(table),
      attempt_(std::move(attempt)),
      author_(overwrites ? kOverwriteMark + author : author),
      directory_(JoinUri(JobDirectory(table.location, attempt_.job_id), "staging")) {}

std::optional<StagingArea::Origin> StagingArea::OriginOf(std::string_view name) {
  const std::vector<std::string> parts = SplitText(name.substr(0, name.find('.')), '-');
  if (parts.size() != 6 || parts[0] != "part" || !ParseInteger(parts[2])) return std::nullopt;
  const std::optional<int64_t> number = ParseInteger(parts[5]);
  if (!number) return std::nullopt;
  return Origin{parts[1], {Attempt::TimeOfToken(parts[3]), {{parts[4], *number}}}};
}

std::optional<std::string> StagingArea::OverwriteOf(std::string_view name) {
  const std::vector<std::string> parts = SplitText(name, '-');
  if (!OriginOf(name) || !parts[4].starts_with(kOverwriteMark)) return std::nullopt;
  return fmt::format("part-{}-{}-{}-", parts[1], parts[2], parts[3]);
}

std::string StagingArea::UriOf(std::string_view name) const {
  return JoinUri(directory_, name).append(kSuffix);
}

Result<OpenFile> StagingArea::Create() {
  OpenFile file{.name = fmt::format("part-{}-{}-{}-{}-{}{}", attempt_.job_id, attempt_.epoch,
                                    attempt_.token, author_, next_number_++,
                                    table_.format->file_extension())};
  ARROW_ASSIGN_OR_RAISE(auto stream, table_.storage->Create(UriOf(file.name)));
  ARROW_ASSIGN_OR_RAISE(file.writer,
                        table_.format->OpenWriter(std::move(stream), table_.data_columns));
  return file;
}

Status StagingArea::Sync() const { return table_.storage->SyncDirectory(directory_); }

Status StagingArea::DeleteAbandoned(const std::set<std::string>& keep) const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files, table_.storage->List(directory_));
  for (const FileInfo& file : files) {
    std::string_view name = BaseName(file.uri);
    if (!name.ends_with(kSuffix)) continue;
    name.remove_suffix(kSuffix.size());
    if (IsAbandoned(name) && !keep.contains(std::string(name))) {
      ARROW_RETURN_NOT_OK(table_.storage->Delete(file.uri));
    }
  }
  return Status::OK();
}

bool StagingArea::IsAbandoned(std::string_view name) const {
  const std::vector<std::string> parts = SplitText(name, '-');
  const std::optional<int64_t> epoch = parts.size() > 3 ? ParseInteger(parts[2]) : std::nullopt;
  if (!epoch) return false;
  return *epoch < attempt_.epoch || (*epoch == attempt_.epoch && parts[3] != attempt_.token);
}

}  // namespace inlet::files
