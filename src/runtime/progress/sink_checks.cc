#include "runtime/progress/sink_checks.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/checkpoint/version_1.h"
#include "runtime/status/status_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

class SinkCheck {
 public:
  SinkCheck(const JobSpec& spec, const StoredJobs& stored, size_t sink,
            std::span<const FeedMatch> matches)
      : spec_(spec),
        stored_(stored),
        sink_(sink),
        table_(spec.plan.sinks[sink].table),
        traits_(spec.plan.sinks[sink].sink->traits()),
        content_(stored.contents[sink]),
        records_(stored.SinksOf(spec, sink)),
        matches_(matches) {
    for (const FeedMatch& match : matches) {
      starts_anew_ = starts_anew_ || spec.flags.fresh || !match.added.empty();
      for (const auto& [load, streams] : match.taken) taken_.insert(load->sink);
    }
  }

  Result<std::vector<std::string>> Run() {
    if (!spec_.flags.fresh) ARROW_RETURN_NOT_OK(CheckReadable());
    if (spec_.has_started) {
      if (!starts_anew_ || spec_.plan.bounded()) return forgotten_;
      return Error("the job's record in table {} was deleted while it ran", table_);
    }
    if (spec_.flags.fresh) {
      ARROW_RETURN_NOT_OK(CheckFresh());
    } else {
      ARROW_RETURN_NOT_OK(CheckDoubts());
      if (!spec_.plan.bounded()) ARROW_RETURN_NOT_OK(CheckMarks());
      if (!spec_.plan.bounded() && !spec_.flags.resume) ARROW_RETURN_NOT_OK(CheckOtherReaders());
    }
    if (starts_anew_) {
      ARROW_RETURN_NOT_OK(spec_.plan.bounded() ? CheckStreamedRows() : CheckNothingLoaded());
    }
    return forgotten_;
  }

 private:
  bool IsOwn(const std::string& id) const { return id == spec_.id || id == spec_.plain_id; }

  /// Whether the operator has said that rows which are there may be loaded again.
  bool MayLoadAgain() const {
    const bool shows_nothing = !traits_.location && !content_.has_rows;
    return spec_.flags.append || (spec_.flags.fresh && (traits_.upserts || shows_nothing));
  }

  std::string WaysToLoadAgain() const {
    if (traits_.upserts) {
      return "To read the source again from the startup mode, which replaces rows by their key, "
             "run once with --fresh";
    }
    return "To load everything again, drop or empty the job's tables and run with --fresh. To keep "
           "the rows and add to them from the startup mode, which may double some, run once with "
           "--fresh --append";
  }

  const StoredSink* FindRecord(const std::string& id) const {
    const auto found = std::ranges::find_if(records_, [&](const StoredSink* record) {
      return record->saved().id == id || record->job->id == id;
    });
    const auto exact = std::ranges::find_if(
        records_, [&](const StoredSink* record) { return record->saved().id == id; });
    return exact != records_.end() ? *exact : found != records_.end() ? *found : nullptr;
  }

  // Another job's damaged checkpoint may hold the position of whatever would start anew.
  Status CheckReadable() const {
    for (const auto& [id, job] : stored_.jobs) {
      if (IsOwn(id) || (starts_anew_ && !spec_.flags.append && !spec_.plan.bounded())) {
        ARROW_RETURN_NOT_OK(job.damage);
      }
    }
    return Status::OK();
  }

  Status CheckFresh() const {
    if (MayLoadAgain() || traits_.overwrites || !content_.has_rows) return Status::OK();
    const StoredJob* loader = nullptr;
    for (const FeedMatch& match : matches_) {
      for (const StoredLoad* stored : match.related) {
        const LoadKey& key = stored->load->key;
        const bool is_apart =
            !FindVersion1Origin(*stored->load) && key != match.feed->key &&
            (key.partition != match.feed->key.partition || key.job != match.feed->key.job);
        const StoredJob* job = stored->sink->job;
        const bool is_sibling = !IsOwn(job->id) && spec_.script.siblings.contains(job->id);
        if (stored->sink->saved().has_rows && !is_apart && !is_sibling) loader = job;
      }
      for (const auto& [stored, streams] : match.taken) {
        if (stored->sink->saved().has_rows) loader = stored->sink->job;
      }
    }
    if (loader != nullptr && !IsOwn(loader->id)) return LoadedBy(*loader, "its source");
    if (loader == nullptr && !content_.writers.contains(spec_.id)) return Status::OK();
    return Error(
        "table {} still holds this job's rows, and --fresh would write them again. Drop or empty "
        "the table first, or add --append to keep them",
        table_);
  }

  Status LoadedBy(const StoredJob& job, const std::string& what) const {
    return Error(
        "another job, {}, has loaded {} into table {}, so starting would double the rows. If the "
        "startup mode begins after those rows, run once with --append. {}",
        job.Name(), what, table_, WaysToLoadAgain());
  }

  Status CheckDoubts() const {
    for (const StoredSink* record : records_) {
      if (record->doubt.empty() || spec_.flags.resume || !taken_.contains(record)) continue;
      return Error(
          "{}. Put back what is missing; or run {} with --resume, to go on from the position that "
          "is recorded for the table{}. {}",
          record->doubt, spec_.flags.append ? "the script as it was" : "once",
          spec_.flags.append ? ", and then make one edit in each run" : "", WaysToLoadAgain());
    }
    return Status::OK();
  }

  Status CheckOtherReaders() const {
    for (const FeedMatch& match : matches_) {
      for (const auto& [stored, streams] : match.taken) {
        ARROW_ASSIGN_OR_RAISE(const std::string sign,
                              match.feed->survey->FindOtherReader({&stored->position, streams}));
        if (sign.empty()) continue;
        return Error(
            "{}. If that program, such as Flink, has loaded those records into table {}, run once "
            "with --fresh --append to go on from where it stopped. If it has not, run once with "
            "--resume",
            sign, table_);
      }
    }
    return Status::OK();
  }

  Status CheckMarks() const {
    int64_t seen = 0;
    for (const StoredSink* record : records_) seen = std::max(seen, record->saved().seen);
    for (const auto& [id, mark] : content_.writers) {
      const StoredSink* record = FindRecord(id);
      if (!mark.IsPast(record != nullptr ? record->saved().mark : WriteMark())) continue;
      const StoredJob* job = stored_.Find(id);
      if (taken_.contains(record)) {
        if (traits_.upserts && spec_.flags.resume) continue;
        return Error(
            "the checkpoint in {} is older than table {}, which has rows that the job wrote after "
            "it, so resuming would write them again. Put the newer checkpoint back, or restore the "
            "table's rows to the same moment. {}",
            record->folder->directory, table_, WaysToLoadAgain());
      }
      // Only a table's own folder has the records of the jobs that run from other homes.
      if (!traits_.location && !IsOwn(id)) continue;
      if (mark.time <= seen || spec_.flags.append || (job != nullptr && !job->damage.ok()))
        continue;
      if (taken_.empty() && IsOwn(id)) return CheckpointIsGone(id);
      return Error(
          "table {} has rows from job {}, but its _inlet folder has no record of them, so that is "
          "older than the table or was deleted. Put the newer _inlet folder back. If those rows "
          "are from another source, run once with --append. {}",
          table_, job != nullptr ? job->Name() : id, WaysToLoadAgain());
    }
    for (const StoredSink* record : taken_) ARROW_RETURN_NOT_OK(CheckNotUndone(*record));
    return Status::OK();
  }

  Status CheckNotUndone(const StoredSink& record) const {
    const SavedSink& saved = record.saved();
    const auto lacks_rows = [&](SinkContent content) {
      return content.shows_all_writes && saved.mark.IsPast(content.writers[saved.id]);
    };
    if (spec_.flags.resume || !saved.published || !lacks_rows(content_)) return Status::OK();
    // A running job may have committed since the table was inspected.
    ARROW_ASSIGN_OR_RAISE(SinkContent now, InspectSink(*spec_.plan.sinks[sink_].sink, false));
    if (!lacks_rows(std::move(now))) return Status::OK();
    return Error(
        "table {} is older than the checkpoint in {}: it lacks the job's last commit, so resuming "
        "would leave rows out. Restore both to the same moment. {}. If those rows are not wanted, "
        "run once with --resume",
        table_, record.folder->directory, WaysToLoadAgain());
  }

  Status CheckpointIsGone(const std::string& id) const {
    const StoredJob* job = stored_.Find(id);
    const bool is_elsewhere = job != nullptr && job->is_external;
    return Error(
        "table {} holds this job's rows, but its checkpoint is not in {}, so starting would double "
        "them. Put the checkpoint back to resume. {}",
        table_,
        is_elsewhere || !traits_.location ? job->whole : JobDirectory(*traits_.location, id),
        WaysToLoadAgain());
  }

  /// Returns what a job with this record has read of the streams that start anew, or "".
  std::string FindOverlap(const JobRecord& record) const {
    for (const FeedMatch& match : matches_) {
      for (const std::string& stream : spec_.flags.fresh ? match.feed->streams : match.added) {
        const auto selects = [&](const std::string& source) {
          return match.feed->survey->Selects(source, stream);
        };
        if (std::ranges::any_of(record.sources, selects)) return match.feed->Describe({stream});
      }
    }
    return record.bounded != spec_.plan.bounded() ? FindQueryOverlap(record) : "";
  }

  // A query that also reads other tables may well be a backfill that shares only a dimension.
  std::string FindQueryOverlap(const JobRecord& record) const {
    std::vector<std::string> bounded;
    for (const FeedMatch& match : matches_) bounded.push_back(match.feed->traits.identity);
    std::vector<std::string> streaming = record.sources;
    if (!spec_.plan.bounded()) std::swap(bounded, streaming);
    std::set<std::string> streamed;
    for (const std::string& source : streaming) streamed.merge(TablesOfIdentity(source));
    for (const std::string& source : bounded) {
      const std::set<std::string> read = TablesOfIdentity(source);
      if (!read.empty() && !read.contains(source) && std::ranges::includes(streamed, read))
        return Excerpt(*read.begin(), 300);
    }
    return {};
  }

  // A job that ends shares no position with one that streams, though it may be that job edited.
  Status CheckStreamedRows() const {
    if (spec_.flags.append || spec_.flags.fresh) return Status::OK();
    for (const auto& [id, mark] : content_.writers) {
      const StoredJob* job = stored_.Find(id);
      if (job == nullptr || !job->record || job->record->bounded != false) continue;
      const auto is_stream_here = [&](const auto& sibling) {
        return !sibling.second.bounded() && (sibling.first == id || !stored_.Find(sibling.first) ||
                                             !stored_.Find(sibling.first)->record);
      };
      const bool is_sibling = std::ranges::any_of(spec_.script.siblings, is_stream_here);
      if (traits_.overwrites && is_sibling) {
        return Error(
            "this INSERT OVERWRITE is new or changed, and may replace rows of table {} that the "
            "script's stream has loaded and will not load again. To load everything again, empty "
            "the table and run with --fresh. If it replaces only other rows, run once with "
            "--append",
            table_);
      }
      if (is_sibling || traits_.overwrites || traits_.upserts || job->record->name != spec_.name ||
          job->record->label != spec_.options.job_id ||
          !matches_.front().feed->key.partition.empty()) {
        continue;
      }
      const std::string overlap = FindOverlap(*job->record);
      if (overlap.empty()) continue;
      return Error(
          "job {} streams {} into table {}, and a job that ends does not go on from its position. "
          "To load what is new and then stop, run the streaming script with --catch-up. If this "
          "job loads other rows, give it a 'pipeline.name' of its own, or run it with --append",
          job->Name(), overlap, table_);
    }
    return Status::OK();
  }

  // These are the jobs that wrote to the sink and have no position left in it.
  Status CheckNothingLoaded() {
    for (const auto& [id, mark] : content_.writers) {
      if (MayLoadAgain()) continue;
      if (FindRecord(id) != nullptr) {
        if (IsOwn(id)) ARROW_RETURN_NOT_OK(CheckSameServer(*FindRecord(id)));
        continue;
      }
      if (id == spec_.id || (id == spec_.plain_id && spec_.options.job_id.empty())) {
        return CheckpointIsGone(id);
      }
      const StoredJob* job = stored_.Find(id);
      if (job == nullptr || !job->record || spec_.script.siblings.contains(id) || traits_.upserts ||
          job->record->label != spec_.options.job_id) {
        continue;
      }
      const std::string overlap = FindOverlap(*job->record);
      if (!overlap.empty()) return LoadedBy(*job, overlap);
    }
    return CheckHome();
  }

  // A table that shows the job's rows is the one that it wrote to, whatever its server is called.
  Status CheckSameServer(const StoredSink& record) const {
    const std::vector<Load>& loads = record.saved().loads;
    const auto is_here = [&](const Load& load) { return load.key.target == content_.server; };
    if (loads.empty() || std::ranges::any_of(loads, is_here)) return Status::OK();
    return Error(
        "table {} holds this job's rows, but the job wrote them to '{}' and this is '{}', so "
        "starting would double them. If the server has moved, set the table's "
        "'inlet.sink.server-name' to the old address. {}",
        table_, loads.front().key.target, content_.server, WaysToLoadAgain());
  }

  // A tool that rewrites a table's files leaves no sign of the job there.
  Status CheckHome() {
    ARROW_ASSIGN_OR_RAISE(const auto directories,
                          ListHomeJobDirectories(*spec_.host.storage, spec_.host.home));
    const bool keeps_rows = traits_.location ? content_.has_rows : !content_.server.empty();
    for (const std::string& directory : directories) {
      const std::string id(BaseName(directory));
      if (FindRecord(id) != nullptr) continue;
      const auto record = ReadJobRecord(*spec_.host.storage, directory).ValueOr(std::nullopt);
      const bool wrote_here =
          record
              ? record->bounded == false && std::ranges::count(record->sinks, traits_.identity) > 0
              : id == spec_.plain_id && traits_.location && HasCommitted(spec_, id);
      if (!wrote_here) continue;
      const bool is_same =
          !record || (record->label == spec_.options.job_id && !FindOverlap(*record).empty());
      if (keeps_rows && !is_same) continue;
      if (keeps_rows && !MayLoadAgain()) {
        return Error(
            "table {} has rows, and job {} has run into it from this home, but its checkpoint is "
            "gone{}, so starting might double them. Put the checkpoint back to resume. {}",
            table_, record ? fmt::format("'{}' ({})", record->name, id) : id,
            traits_.location ? " from " + JobDirectory(*traits_.location, id) : "",
            WaysToLoadAgain());
      }
      forgotten_.push_back(id);
    }
    return Status::OK();
  }

  const JobSpec& spec_;
  const StoredJobs& stored_;
  const size_t sink_;
  const std::string& table_;
  const SinkTraits traits_;
  const SinkContent& content_;
  const std::vector<const StoredSink*> records_;
  const std::span<const FeedMatch> matches_;
  /// The records that the job goes on from.
  std::set<const StoredSink*> taken_;
  bool starts_anew_ = false;
  std::vector<std::string> forgotten_;
};

}  // namespace

Result<std::vector<std::string>> CheckSink(const JobSpec& spec, const StoredJobs& stored,
                                           size_t sink, std::span<const FeedMatch> matches) {
  return SinkCheck(spec, stored, sink, matches).Run();
}

Status CheckNoStrandedRows(const JobSpec& spec, const StoredJobs& stored, const StoredJob& job) {
  const auto whole = job.folders.find(job.whole);
  if (whole == job.folders.end() || !whole->second.checkpoint) return Status::OK();
  const std::vector<std::string> keys = spec.SinkKeys();
  for (const auto& [key, sink] : whole->second.checkpoint->sinks) {
    if (sink.published || !sink.has_rows || std::ranges::count(keys, key) > 0) continue;
    const auto is_it = [&](const StoredSink& each) { return each.job == &job && each.key == key; };
    // Version 1 did not mark dead letters, but its id stands for all its tables.
    const bool is_migrated = !sink.loads.empty() && FindVersion1Origin(sink.loads.front());
    if (!(sink.is_dead_letters || (is_migrated && job.id == spec.plain_id)) ||
        std::ranges::any_of(stored.sinks, is_it)) {
      continue;
    }
    return Error(
        "this job's last run ended in the middle of a commit that also writes to {}; run it once "
        "more with its earlier 'inlet.dead-letter.path'",
        key);
  }
  return Status::OK();
}

bool HasCommitted(const JobSpec& spec, const std::string& job_id) {
  if (spec.host.home.empty()) return false;
  const auto status =
      ReadStatusFile(*spec.host.storage, spec.host.home, job_id).ValueOr(std::nullopt);
  return status && status->last_commit_time;
}

}  // namespace inlet
