#include "connectors/staging_folder.h"

#include "base/text.h"
#include "storage/uri.h"

namespace inlet {

StagingFolder::StagingFolder(std::shared_ptr<Storage> storage, const Attempt& attempt,
                             std::string connector)
    : storage_(std::move(storage)),
      directory_(JoinUri(attempt.directory, "staging")),
      connector_(std::move(connector)),
      epoch_(attempt.epoch) {}

std::string StagingFolder::NewName() const {
  return fmt::format("{}-{}-{}{}.arrows", connector_, epoch_, RandomToken(), RandomToken());
}

std::string StagingFolder::UriOf(const std::string& name) const {
  return JoinUri(directory_, name);
}

Result<bool> StagingFolder::Exists(const std::string& name) const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> file, storage_->Stat(UriOf(name)));
  return file.has_value();
}

Status StagingFolder::DeleteAbandoned() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files, storage_->List(directory_));
  for (const FileInfo& file : files) {
    const std::vector<std::string> parts = SplitText(BaseName(file.uri), '-');
    if (parts.size() != 3 || parts[0] != connector_) continue;
    if (ParseInteger(parts[1]).value_or(epoch_) >= epoch_) continue;
    ARROW_RETURN_NOT_OK(storage_->Delete(file.uri));
  }
  return Status::OK();
}

}  // namespace inlet
