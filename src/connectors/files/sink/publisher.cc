#include "connectors/files/sink/publisher.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/crash_point.h"
#include "base/log.h"
#include "base/text.h"
#include "connectors/files/file_listing.h"
#include "connectors/files/partition_values.h"
#include "connectors/files/sink/table_layout.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

constexpr size_t kMaxLoggedCommits = 10;
constexpr int64_t kCopyBytes = 8 << 20;

Status CopyFile(Storage& storage, const std::string& from, const std::string& to) {
  ARROW_ASSIGN_OR_RAISE(const auto input, storage.Open(from));
  ARROW_ASSIGN_OR_RAISE(const auto output, storage.Create(to));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, input->Read(kCopyBytes));
    if (bytes->size() == 0) return output->Close();
    ARROW_RETURN_NOT_OK(output->Write(bytes));
  }
}

// As Storage::Move, to a place that may be on another disk or file system.
Status MoveAnywhere(Storage& storage, const std::string& from, const std::string& to) {
  if (Status moved = storage.Move(from, to); moved.ok() || IsTransient(moved)) return moved;
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> arrived, storage.Stat(to));
  if (!arrived) {
    const std::string draft = TemporarySibling(to);
    ARROW_RETURN_NOT_OK(CopyFile(storage, from, draft));
    ARROW_RETURN_NOT_OK(storage.Move(draft, to));
    CrashPoint("publish.copied");
  }
  ARROW_RETURN_NOT_OK(storage.SyncDirectory(ParentUri(to)));
  return storage.Delete(from);
}

}  // namespace

std::string DirectoryOf(const FileTable& table, const Publication& publication) {
  return publication.location.empty() ? table.PartitionDirectory(publication.values)
                                      : publication.location;
}

Status CheckTableInPlace(const FileTable& table) {
  if (!table.hive) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto now, table.catalog->FindTable(table.name));
  if (!now || !now->hive) {
    return Error("table {} was dropped or renamed while this job was writing to it",
                 table.name.ToString());
  }
  if (now->hive->location != table.location) {
    return Error("table {} was moved from {} to {} while this job was writing to it",
                 table.name.ToString(), table.location, now->hive->location);
  }
  return Status::OK();
}

Publisher::Publisher(const SinkConfig& config, const Attempt& attempt)
    : config_(config),
      table_(config.table),
      accepts_missing_files_(attempt.accepts_missing_files),
      staging_(config.table, attempt, ""),
      refused_(config, staging_, attempt.job_id) {}

Status Publisher::Publish(CommitState state) {
  ARROW_RETURN_NOT_OK(CheckStagedLayout(table_, state));
  const Status status = PublishOrSetAside(state);
  if (status.ok()) LogCommits(state);
  if (status.ok() || IsTransient(status)) return status;
  // A table that is gone explains a missing file better than the file does.
  const Status table_status = CheckTableInPlace(table_);
  return table_status.ok() || IsTransient(table_status)
             ? WithContext(status, "publishing to table " + table_.name.ToString())
             : table_status;
}

// Leaves in `state` the partitions that were published.
Status Publisher::PublishOrSetAside(CommitState& state) {
  // First, while a table that was created again can still be told by having no partition.
  ARROW_RETURN_NOT_OK(RegisterAgain(state, /*is_published=*/false));
  ARROW_RETURN_NOT_OK(SetUnfitAside(state));
  const Status status = RunSteps(state);
  if (status.ok() || IsTransient(status)) return status;
  ARROW_RETURN_NOT_OK(CheckTableInPlace(table_));
  for (Publication& publication : std::exchange(state.publish, {})) {
    const Status refusal = RunSteps({.publish = {publication}});
    if (IsTransient(refusal)) return refusal;
    if (refusal.ok()) {
      state.publish.push_back(std::move(publication));
    } else {
      ARROW_RETURN_NOT_OK(refused_.SetAside(publication, refusal, RefusedRows::Cause::kUnknown));
    }
  }
  return RunSteps({.discard = state.discard});
}

// An earlier release let in names that a metastore passes over in silence, so they are not tried.
Status Publisher::SetUnfitAside(CommitState& state) {
  const bool is_first = !std::exchange(has_published_, true);
  for (Publication& publication : std::exchange(state.publish, {})) {
    Status refusal = CheckPartitionValues(table_, publication.values);
    if (refusal.ok() && is_first) {
      ARROW_ASSIGN_OR_RAISE(const bool has_begun, refused_.HasBegun(publication));
      if (has_begun) refusal = Error("an earlier run could not publish the row's partition");
    }
    if (refusal.ok()) {
      state.publish.push_back(std::move(publication));
    } else {
      ARROW_RETURN_NOT_OK(refused_.SetAside(publication, refusal, RefusedRows::Cause::kKnownLimit));
    }
  }
  return Status::OK();
}

Status Publisher::Recover(const CommitState& state) {
  std::set<std::string> staged;
  for (const PendingPartition& pending : state.waiting) {
    for (const StagedFile& file : pending.staged) staged.insert(file.name);
  }
  ARROW_RETURN_NOT_OK(staging_.DeleteAbandoned(staged));
  return RegisterAgain(state, /*is_published=*/true);
}

Status Publisher::RunSteps(const CommitState& state) const {
  ARROW_RETURN_NOT_OK(MoveFiles(state));
  CrashPoint("publish.synced");
  ARROW_RETURN_NOT_OK(DeleteReplaced(state));
  ARROW_RETURN_NOT_OK(InvalidateStatistics(state));
  CrashPoint("publish.statistics");
  for (const CommitPolicy policy : config_.policies) {
    ARROW_RETURN_NOT_OK(policy == CommitPolicy::kMetastore ? AddPartitions(state)
                                                           : WriteSuccessFiles(state));
  }
  for (const std::string& name : state.discard) {
    ARROW_RETURN_NOT_OK(table_.storage->Delete(staging_.UriOf(name)));
    CrashPoint("publish.discarded");
  }
  return Status::OK();
}

Status Publisher::MoveFiles(const CommitState& state) const {
  std::vector<std::string> directories;
  for (const Publication& publication : state.publish) {
    const std::string directory = DirectoryOf(table_, publication);
    for (const StagedFile& file : publication.files) {
      const std::string from = staging_.UriOf(file.name);
      const std::string to = JoinUri(directory, file.name);
      const Status moved = publication.location.empty() ? table_.storage->Move(from, to)
                                                        : MoveAnywhere(*table_.storage, from, to);
      if (!moved.ok()) ARROW_RETURN_NOT_OK(ExplainMissing(moved, from, to));
      CrashPoint("publish.moved");
    }
    if (!publication.files.empty()) directories.push_back(directory);
  }
  for (const std::string& directory : directories) {
    ARROW_RETURN_NOT_OK(table_.storage->SyncDirectory(directory));
  }
  return Status::OK();
}

// A file in neither place was lost while it was staged, or taken from the table since a run
// published it and ended before it could say so.
Status Publisher::ExplainMissing(const Status& failure, const std::string& from,
                                 const std::string& to) const {
  if (IsTransient(failure)) return failure;
  for (const std::string& uri : {from, to}) {
    ARROW_ASSIGN_OR_RAISE(const auto found, table_.storage->Stat(uri));
    if (found) return failure;
  }
  if (accepts_missing_files_) return Status::OK();
  return Error(
      "{}. If the last run had published that file, and retention or a loader has removed it "
      "since, run once with --resume. If not, put it back",
      failure.message());
}

// Only once the new files are safely in place.
Status Publisher::DeleteReplaced(const CommitState& state) const {
  for (const Publication& publication : state.publish) {
    if (publication.replaces.empty()) continue;
    const std::string directory = DirectoryOf(table_, publication);
    for (const std::string& name : publication.replaces) {
      ARROW_RETURN_NOT_OK(table_.storage->Delete(JoinUri(directory, name)));
      CrashPoint("publish.replaced");
    }
    ARROW_RETURN_NOT_OK(table_.storage->SyncDirectory(directory));
  }
  return Status::OK();
}

Status Publisher::InvalidateStatistics(const CommitState& state) const {
  std::vector<PartitionValues> changed;
  for (const Publication& publication : state.publish) {
    if (!publication.files.empty() || !publication.replaces.empty()) {
      changed.push_back(publication.values);
    }
  }
  if (!table_.hive || changed.empty()) return Status::OK();
  return table_.catalog->InvalidateStatistics(table_.name, changed);
}

Status Publisher::AddPartitions(const CommitState& state) const {
  std::vector<Partition> partitions;
  for (const Publication& publication : state.publish) {
    if (!publication.commit) continue;
    partitions.push_back(
        {.values = publication.values, .storage = {.location = publication.location}});
  }
  if (partitions.empty()) return Status::OK();
  ARROW_RETURN_NOT_OK(table_.catalog->AddPartitions(table_.name, partitions));
  CrashPoint("publish.metastore");
  return Status::OK();
}

Status Publisher::WriteSuccessFiles(const CommitState& state) const {
  for (const Publication& publication : state.publish) {
    if (!publication.commit) continue;
    const std::string directory = DirectoryOf(table_, publication);
    ARROW_RETURN_NOT_OK(table_.storage->Replace(JoinUri(directory, config_.success_file), ""));
    ARROW_RETURN_NOT_OK(table_.storage->SyncDirectory(directory));
    CrashPoint("publish.success-file");
  }
  return Status::OK();
}

// A table with some partitions is left alone: the others were dropped on purpose.
Status Publisher::RegisterAgain(const CommitState& state, bool is_published) {
  if (checked_registration_) return Status::OK();
  std::vector<Partition> missing;
  if (config_.HasPolicy(CommitPolicy::kMetastore) && state.totals.partition_commits > 0) {
    ARROW_ASSIGN_OR_RAISE(const auto registered, table_.catalog->ListPartitions(table_.name));
    if (registered.empty()) {
      ARROW_ASSIGN_OR_RAISE(PartitionTree tree, ListPartitionDirectories(table_));
      missing = std::move(tree.partitions);
    }
  }
  std::set<PartitionValues> uncommitted;
  for (const PendingPartition& pending : state.waiting) uncommitted.insert(pending.values);
  for (const Publication& publication : state.publish) {
    if (!is_published) uncommitted.insert(publication.values);
  }
  const auto is_foreign = [](const FileInfo& file) {
    return !StagingArea::OriginOf(BaseName(file.uri));
  };
  std::vector<Partition> ours;
  for (Partition& partition : missing) {
    if (uncommitted.contains(partition.values) ||
        !CheckPartitionValues(table_, partition.values).ok())
      continue;
    ARROW_ASSIGN_OR_RAISE(const bool all_foreign,
                          VisitDataFiles(table_, partition.storage.location, is_foreign));
    if (!all_foreign) ours.push_back(std::move(partition));
  }
  if (!ours.empty()) {
    ARROW_RETURN_NOT_OK(table_.catalog->AddPartitions(table_.name, ours));
    LogNotice("table {} has this job's files but had no partitions; registered {} again",
              table_.name.ToString(), Count(std::ssize(ours), "partition"));
  }
  checked_registration_ = true;
  return Status::OK();
}

void Publisher::LogCommits(const CommitState& state) const {
  std::vector<const Publication*> commits;
  int64_t rows = 0;
  for (const Publication& publication : state.publish) {
    if (!publication.commit || publication.values.empty()) continue;
    commits.push_back(&publication);
    rows += publication.rows;
  }
  if (commits.size() > kMaxLoggedCommits) {
    LogInfo("{}: committed {}, {} to {}, with {}", table_.name.ToString(),
            Count(std::ssize(commits), "partition"), table_.PartitionName(commits.front()->values),
            table_.PartitionName(commits.back()->values), Count(rows, "row"));
    return;
  }
  for (const Publication* commit : commits) {
    LogInfo("{}: committed {} with {}", table_.name.ToString(),
            table_.PartitionName(commit->values),
            Count(commit->rows, commit->late ? "late row" : "row"));
  }
}

}  // namespace inlet::files
