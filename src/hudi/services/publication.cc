#include "hudi/services/publication.h"

#include <algorithm>
#include <set>

#include "base/crash_point.h"
#include "hudi/services/rollback.h"
#include "hudi/timeline/file_names.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

class Publisher {
 public:
  Publisher(const Table& table, const Publication& publication)
      : table_(table), storage_(*table.storage), publication_(publication) {}

  Status Publish() {
    ARROW_ASSIGN_OR_RAISE(timeline_, Timeline::Load(table_));
    for (const Commit& commit : publication_.commits) ARROW_RETURN_NOT_OK(PublishCommit(commit));
    // These plans no longer fit the table, and the next ones make up for them.
    if (FindLaterWrite() != nullptr) return Status::OK();
    if (publication_.compaction) ARROW_RETURN_NOT_OK(RequestCompaction(*publication_.compaction));
    if (publication_.clean) ARROW_RETURN_NOT_OK(Clean(*publication_.clean));
    if (!publication_.archive) return Status::OK();
    return PublishArchive(table_, *publication_.archive, publication_.staging_uri);
  }

 private:
  std::string StagedUri(const Instant& file) const {
    return JoinUri(publication_.staging_uri, file.FileName());
  }

  Result<bool> IsStaged(const Instant& file) const {
    ARROW_ASSIGN_OR_RAISE(const auto info, storage_.Stat(StagedUri(file)));
    return info.has_value();
  }

  Status MoveIn(const Instant& file) const {
    return storage_.Move(StagedUri(file), table_.InstantUri(file));
  }

  Status SyncTimeline() const { return storage_.SyncDirectory(table_.TimelineUri()); }

  const Instant* FindLaterWrite() const {
    for (const Instant& instant : timeline_.instants()) {
      if (instant.is_write() && instant.time > publication_.latest_time) return &instant;
    }
    return nullptr;
  }

  Status PublishCommit(const Commit& commit) {
    const Instant completed = commit.completed();
    ARROW_ASSIGN_OR_RAISE(const bool is_staged, IsStaged(completed));
    if (!is_staged) {
      // Another instance may have moved it since the timeline was listed.
      ARROW_ASSIGN_OR_RAISE(timeline_, Timeline::Load(table_));
      if (!timeline_.IsCommitted(commit.instant)) {
        return Error(
            "commit {} is neither on the timeline nor staged at '{}', so its rows are lost",
            commit.instant, StagedUri(completed));
      }
    } else {
      const Instant* known = timeline_.Find(commit.instant);
      if (known == nullptr || !known->is_completed()) {
        ARROW_RETURN_NOT_OK(CheckNotOvertaken(commit));
        ARROW_RETURN_NOT_OK(MoveDataFiles(commit));
      }
      ARROW_RETURN_NOT_OK(MoveIn(completed));
    }
    ARROW_RETURN_NOT_OK(SyncTimeline());
    CrashPoint("hudi.completed");
    return storage_.Delete(MarkersUri(table_, commit.instant));
  }

  Status CheckNotOvertaken(const Commit& commit) const {
    if (const Instant* later = FindLaterWrite()) {
      return Status::AlreadyExists(
          fmt::format("another writer made {} {} in '{}' before commit {} was published",
                      ActionName(later->action), later->time, table_.uri, commit.instant));
    }
    const Instant inflight{commit.instant, commit.action, State::kInflight};
    ARROW_ASSIGN_OR_RAISE(const bool is_staged, IsStaged(inflight));
    if (is_staged) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto in_place, storage_.Stat(table_.InstantUri(inflight)));
    if (in_place) return Status::OK();
    return Status::AlreadyExists(
        fmt::format("another writer rolled back commit {} in '{}' before it was published",
                    commit.instant, table_.uri));
  }

  Status MoveDataFiles(const Commit& commit) const {
    if (commit.action != Action::kCompaction) {
      ARROW_RETURN_NOT_OK(MoveIn({commit.instant, commit.action, State::kRequested}));
      CrashPoint("hudi.requested");
    }
    ARROW_RETURN_NOT_OK(MoveIn({commit.instant, commit.action, State::kInflight}));
    ARROW_RETURN_NOT_OK(SyncTimeline());
    CrashPoint("hudi.inflight");
    ARROW_RETURN_NOT_OK(WriteMarkers(commit));
    CrashPoint("hudi.markers");
    std::set<std::string> partitions;
    for (const WriteStat& stat : commit.metadata.stats) {
      if (partitions.insert(stat.partition).second &&
          std::ranges::binary_search(publication_.new_partitions, stat.partition)) {
        ARROW_RETURN_NOT_OK(MarkPartition(table_, stat.partition, commit.instant));
        CrashPoint("hudi.partition");
      }
      ARROW_RETURN_NOT_OK(storage_.Move(stat.staged_uri, JoinUri(table_.uri, stat.path)));
      CrashPoint("hudi.move");
    }
    for (const std::string& partition : partitions) {
      ARROW_RETURN_NOT_OK(storage_.SyncDirectory(table_.PartitionUri(partition)));
    }
    return Status::OK();
  }

  // Every release takes a log's marker under the name of its slice's base file. Those before
  // version 6 would keep the log of a slice that this commit starts, so there it counts as created.
  std::string MarkerOf(const WriteStat& stat, const Commit& commit) const {
    const std::optional<DataFile> file = ParseDataFileName(BaseName(stat.path));
    if (!file || !file->is_log() ||
        (table_.config.version < 6 && file->instant == commit.instant)) {
      return stat.path + ".marker.CREATE";
    }
    const std::string name = BaseFileName(file->file_id, file->write_token, file->instant);
    return RelativePath(stat.partition, name) + ".marker.APPEND";
  }

  // A Java writer that takes over finds the files to roll back by these. One list costs two
  // requests, where a marker for each file would cost one each.
  Status WriteMarkers(const Commit& commit) const {
    std::string list;
    for (const WriteStat& stat : commit.metadata.stats) list += MarkerOf(stat, commit) + "\n";
    const std::string folder = MarkersUri(table_, commit.instant);
    ARROW_RETURN_NOT_OK(
        storage_.WriteIfAbsent(JoinUri(folder, "MARKERS.type"), "TIMELINE_SERVER_BASED"));
    return storage_.WriteIfAbsent(JoinUri(folder, "MARKERS0"), list).status();
  }

  Status RequestCompaction(const CompactionPlan& plan) const {
    const Instant requested{plan.instant, Action::kCompaction, State::kRequested};
    ARROW_ASSIGN_OR_RAISE(const bool is_staged, IsStaged(requested));
    if (is_staged) ARROW_RETURN_NOT_OK(MoveIn(requested));
    CrashPoint("hudi.compaction-requested");
    return SyncTimeline();
  }

  Status Clean(const CleanPlan& plan) const {
    const Instant completed{plan.instant, Action::kClean};
    ARROW_ASSIGN_OR_RAISE(const bool is_staged, IsStaged(completed));
    if (!is_staged) return SyncTimeline();
    for (const State state : {State::kRequested, State::kInflight}) {
      const Instant pending{plan.instant, Action::kClean, state};
      // Whoever recovered the table meanwhile has taken a pending clean off the timeline.
      ARROW_ASSIGN_OR_RAISE(const bool is_due, IsStaged(pending));
      if (is_due) ARROW_RETURN_NOT_OK(MoveIn(pending));
    }
    CrashPoint("hudi.clean-requested");
    for (const auto& [partition, names] : plan.files) {
      for (const std::string& name : names) {
        ARROW_RETURN_NOT_OK(table_.DeleteFile(table_.FileUri(partition, name)));
        CrashPoint("hudi.clean-file");
      }
      // A replaced file that came back after its replacecommit was archived would be read.
      ARROW_RETURN_NOT_OK(storage_.SyncDirectory(table_.PartitionUri(partition)));
    }
    ARROW_RETURN_NOT_OK(MoveIn(completed));
    CrashPoint("hudi.clean-completed");
    return SyncTimeline();
  }

  const Table& table_;
  Storage& storage_;
  const Publication& publication_;
  Timeline timeline_;
};

}  // namespace

void to_json(Json& json, const Publication& publication) {
  json = {{"staging", publication.staging_uri},
          {"latest_time", publication.latest_time},
          {"new_partitions", publication.new_partitions},
          {"commits", Json::array()}};
  for (const Commit& commit : publication.commits) {
    json["commits"].push_back({{"instant", commit.instant},
                               {"action", ActionName(commit.action)},
                               {"metadata", commit.metadata}});
  }
  if (publication.compaction) json["compaction"] = *publication.compaction;
  if (publication.clean) json["clean"] = *publication.clean;
  if (publication.archive) json["archive"] = *publication.archive;
}

void from_json(const Json& json, Publication& publication) {
  publication = {};
  if (json.is_null()) return;
  json.at("staging").get_to(publication.staging_uri);
  json.at("latest_time").get_to(publication.latest_time);
  json.at("new_partitions").get_to(publication.new_partitions);
  for (const Json& commit : json.at("commits")) {
    publication.commits.push_back(
        {.instant = commit.at("instant"),
         .action = FindAction(commit.at("action").get<std::string>()).value(),
         .metadata = commit.at("metadata")});
  }
  if (json.contains("compaction")) json["compaction"].get_to(publication.compaction.emplace());
  if (json.contains("clean")) json["clean"].get_to(publication.clean.emplace());
  if (json.contains("archive")) json["archive"].get_to(publication.archive.emplace());
}

Status Publish(const Table& table, const Publication& publication) {
  return publication.empty() ? Status::OK() : Publisher(table, publication).Publish();
}

void UpdateView(const Publication& publication, FileView* view) {
  for (const Commit& commit : publication.commits) view->AddCommit(commit.instant, commit.metadata);
  if (publication.compaction) view->AddCompaction(*publication.compaction);
  if (!publication.clean) return;
  for (const auto& [partition, names] : publication.clean->files) {
    view->RemoveFiles(partition, names);
  }
}

}  // namespace inlet::hudi
