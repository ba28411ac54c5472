#include "connectors/refused_rows.h"

#include <arrow/record_batch.h>

#include "runtime/api/dead_letters.h"
#include "storage/uri.h"

namespace inlet {

const Option<std::string> kDeadLetterPath{
    {.name = "inlet.dead-letter.path",
     .help = "A directory in which bad records and rows are kept, as a Parquet table, instead of "
             "stopping the job or vanishing."}};
const Option<bool> kDeadLetterRefused{
    {.name = "inlet.dead-letter.refused",
     .default_value = "false",
     .help = "For one run: what a server refuses of a saved checkpoint goes to the dead letters, "
             "whatever the cause."}};

Result<RefusedRows> RefusedRows::Make(const TableContext& context) {
  const Properties& settings = context.settings;
  RefusedRows self;
  self.storage_ = context.storage;
  ARROW_ASSIGN_OR_RAISE(self.takes_any_, settings.Get(kDeadLetterRefused));
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> path, settings.Find(kDeadLetterPath));
  if (path) {
    ARROW_ASSIGN_OR_RAISE(
        self.directory_, Locate(context.storage->Resolve(*path), settings.SpanOf(kDeadLetterPath)));
  } else if (self.takes_any_) {
    return ErrorAt(settings.SpanOf(kDeadLetterRefused), "'{}' needs '{}'", kDeadLetterRefused.name,
                   kDeadLetterPath.name);
  }
  return self;
}

bool RefusedRows::Takes(Cause cause) const {
  return has_dead_letters() && (takes_any_ || cause == Cause::kKnownLimit);
}

std::string RefusedRows::Advice(Cause cause) const {
  std::string flags = has_dead_letters() ? "" : fmt::format(" -D {}=DIR", kDeadLetterPath.name);
  if (cause == Cause::kUnknown) flags += fmt::format(" -D {}=true", kDeadLetterRefused.name);
  return fmt::format("To move these rows to the dead letters and go on, run once with{}", flags);
}

Result<std::unique_ptr<FileWriter>> RefusedRows::StartDraft(const std::string& name) const {
  ARROW_ASSIGN_OR_RAISE(const auto format, MakeFormat("parquet", {}, "parquet.", {}));
  ARROW_ASSIGN_OR_RAISE(auto stream, storage_->Create(DraftUriOf(name)));
  ARROW_RETURN_NOT_OK(storage_->SyncDirectory(directory_));
  return format->OpenWriter(std::move(stream), DeadLetterColumns());
}

Status RefusedRows::PublishDraft(const std::string& name) const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> draft, storage_->Stat(DraftUriOf(name)));
  if (!draft) return Status::OK();
  ARROW_RETURN_NOT_OK(storage_->Move(DraftUriOf(name), UriOf(name)));
  return storage_->SyncDirectory(directory_);
}

Status RefusedRows::DeleteDraft(const std::string& name) const {
  return storage_->Delete(DraftUriOf(name));
}

Result<bool> RefusedRows::IsPublished(const std::string& name) const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> file, storage_->Stat(UriOf(name)));
  return file.has_value();
}

std::string RefusedRows::UriOf(const std::string& name) const {
  return JoinUri(directory_, fmt::format("refused-{}.parquet", name));
}

std::string RefusedRows::DraftUriOf(const std::string& name) const {
  return JoinUri(directory_, fmt::format(".refused-{}.inprogress", name));
}

Status WriteDeadLetters(const std::vector<RejectedRecord>& records, FileWriter& file) {
  constexpr int64_t kMaxBufferedBytes = 32 << 20;
  ARROW_ASSIGN_OR_RAISE(const BatchPtr letters, ToDeadLetters(records));
  ARROW_RETURN_NOT_OK(file.Write(*letters));
  return file.buffered_bytes() > kMaxBufferedBytes ? file.Spill() : Status::OK();
}

}  // namespace inlet
