#include "runtime/checkpoint/checkpoint_store.h"

#include "runtime/checkpoint/state_upkeep.h"
#include "storage/uri.h"

namespace inlet {
namespace {

// Numbers start again after a DROP, so a mark names more than its checkpoint's number.
std::string MarkOf(const Checkpoint& checkpoint) {
  return fmt::format("{} {}\n", checkpoint.epoch, checkpoint.time);
}

}  // namespace

CheckpointStore::CheckpointStore(Storage& storage, const std::string& directory)
    : storage_(storage),
      directory_(directory),
      files_(storage, directory, "checkpoint", "published") {}

Result<Checkpoint> CheckpointStore::Load(int64_t number) const {
  const std::string uri = files_.Uri(number);
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> bytes, storage_.Read(uri));
  if (!bytes) return TransientError("another instance replaced checkpoint {} just now", uri);
  Result<Checkpoint> checkpoint = DecodeCheckpoint(*bytes, std::string(BaseName(directory_)));
  if (checkpoint.ok() && checkpoint->number != number) {
    checkpoint = Error("it holds checkpoint {}", checkpoint->number);
  }
  if (!checkpoint.ok()) {
    return Error(
        "checkpoint {} is damaged or cannot be used: {}. Nothing was deleted. Put back a copy "
        "of this very file, as an older checkpoint will not do; or empty the job's tables and run "
        "with --fresh",
        uri, checkpoint.status().message());
  }
  ARROW_ASSIGN_OR_RAISE(const auto mark, storage_.Read(files_.NoteUri(number)));
  if (mark == MarkOf(*checkpoint)) checkpoint->SetPublished();
  return checkpoint;
}

Result<Checkpoint> CheckpointStore::LoadCurrent(int64_t latest) const {
  ARROW_ASSIGN_OR_RAISE(Checkpoint current, Load(latest));
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> numbers, files_.Numbers());
  for (auto number = numbers.rbegin(); number != numbers.rend(); ++number) {
    if (*number >= latest) continue;
    const Result<Checkpoint> other = Load(*number);
    if (IsTransient(other.status())) return other.status();
    if (other.ok() && other->series > current.series) current = *other;
  }
  return current;
}

Result<bool> CheckpointStore::Save(const Checkpoint& checkpoint) const {
  ARROW_ASSIGN_OR_RAISE(const std::string bytes, EncodeCheckpoint(checkpoint));
  return storage_.WriteIfAbsent(files_.Uri(checkpoint.number), bytes);
}

Status CheckpointStore::MarkPublished(const Checkpoint& checkpoint) const {
  return storage_.Replace(files_.NoteUri(checkpoint.number), MarkOf(checkpoint));
}

Status CheckpointStore::Clear() const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest, LatestNumber());
  if (!latest) return Status::OK();
  for (const int64_t limit : {*latest, INT64_MAX}) {
    ARROW_RETURN_NOT_OK(DeleteBelow(limit));
    ARROW_RETURN_NOT_OK(storage_.SyncDirectory(directory_));
  }
  return storage_.Delete(StateFolderOf(storage_, directory_).uri());
}

}  // namespace inlet
