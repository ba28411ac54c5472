#include "runtime/progress/stored_jobs.h"

#include <algorithm>
#include <set>

#include "runtime/checkpoint/checkpoint_store.h"
#include "storage/uri.h"

namespace inlet {
namespace {

void MovePaths(Json& json, const std::string& from, const std::string& to) {
  if (json.is_structured()) {
    for (Json& child : json) MovePaths(child, from, to);
  } else if (auto* text = json.get_ptr<std::string*>(); text != nullptr && IsWithin(*text, from)) {
    text->replace(0, from.size(), to);
  }
}

/// Returns whether an attempt saved `whole` and ended before it could replace `copy`.
bool IsNext(const Checkpoint& whole, const Checkpoint& copy) {
  return !whole.IsPublished() && whole.epoch != 0 && whole.epoch == copy.epoch &&
         whole.series == copy.series && whole.number == copy.number + 1;
}

bool IsVersion1(const JobRecord& record) { return !record.bounded.has_value(); }

class RecordReader {
 public:
  explicit RecordReader(const JobSpec& spec)
      : spec_(spec), storage_(*spec.host.storage), keys_(spec.SinkKeys()) {}

  // Sinks are inspected first. A checkpoint is saved before its files show, so even beside a
  // running job a sink is then never ahead of its records.
  Result<StoredJobs> Read() {
    for (size_t sink = 0; sink < spec_.tables().size(); ++sink) {
      const SinkTraits traits = spec_.tables()[sink].sink->traits();
      ARROW_ASSIGN_OR_RAISE(stored_.contents.emplace_back(), Inspect(sink, traits));
      if (traits.location) {
        tables_.try_emplace(*traits.location, sink);
      } else {
        unplaced_.insert(traits.identity);
      }
    }
    for (const auto& [location, sink] : tables_) {
      ARROW_ASSIGN_OR_RAISE(const auto directories, ListJobDirectories(storage_, location));
      for (const std::string& directory : directories) ARROW_RETURN_NOT_OK(AddFolder(directory));
    }
    ARROW_RETURN_NOT_OK(AddHome());
    for (const std::string& id : {spec_.id, spec_.plain_id}) stored_.jobs[id].id = id;
    for (auto& [id, job] : stored_.jobs) {
      if (!Concerns(job)) continue;
      ARROW_RETURN_NOT_OK(AddWhole(job));
      for (const auto& [location, sink] : tables_) AddTableSinks(job, location, sink);
      AddUnplacedSinks(job);
    }
    return std::move(stored_);
  }

 private:
  Result<SinkContent> Inspect(size_t sink, const SinkTraits& traits) const {
    if (!traits.location) return InspectSink(*spec_.tables()[sink].sink, /*thorough=*/false);
    if (spec_.has_started) return SinkContent{.has_rows = true};
    ARROW_ASSIGN_OR_RAISE(const auto record,
                          ReadJobRecord(storage_, JobDirectory(*traits.location, spec_.id)));
    return InspectSink(*spec_.tables()[sink].sink, /*thorough=*/!record && !spec_.plan.bounded());
  }

  bool IsOwn(const StoredJob& job) const { return job.id == spec_.id || job.id == spec_.plain_id; }

  // A job that ends and one that never does share no position.
  bool Concerns(const StoredJob& job) const {
    if (IsOwn(job)) return true;
    return job.record.value_or(JobRecord()).bounded.value_or(false) == spec_.plan.bounded();
  }

  Status Load(StoredJob& job, const std::string& directory) {
    if (job.folders.contains(directory)) return Status::OK();
    Result<StoredFolder> folder = ReadFolder(storage_, directory);
    if (IsTransient(folder.status())) return folder.status();
    if (!folder.ok()) {
      job.damage = folder.status();
      const auto highest = CheckpointStore(storage_, directory).LatestNumber();
      folder = StoredFolder{directory, highest.ValueOr(std::nullopt).value_or(-1)};
    }
    job.folders.emplace(directory, folder.MoveValueUnsafe());
    return Status::OK();
  }

  Status AddFolder(const std::string& directory) {
    const std::string id(BaseName(directory));
    StoredJob& job = stored_.jobs[id];
    job.id = id;
    ARROW_ASSIGN_OR_RAISE(std::optional<JobRecord> record, ReadJobRecord(storage_, directory));
    if (record) recorded_.insert(directory);
    if (!job.record) job.record = record;
    if (!Concerns(job)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto epoch,
                          NumberedFiles(storage_, directory, "epoch", "heartbeat").Highest());
    if (epoch) job.lease = directory;
    ARROW_RETURN_NOT_OK(Load(job, directory));
    std::optional<Checkpoint>& checkpoint = job.folders.at(directory).checkpoint;
    if (!checkpoint || !tables_.contains(LocationOfJobDirectory(directory))) return Status::OK();
    // Version 1 has its checkpoint in the table of its lease.
    const std::string first_table = LocationOfJobDirectory(record ? record->lease : directory);
    const bool marks_local = std::ranges::any_of(
        checkpoint->sinks, [](const auto& entry) { return entry.second.is_local; });
    for (auto& [key, sink] : checkpoint->sinks) {
      if (!marks_local && sink.location == first_table) sink.is_local = true;
      if (sink.is_local) MoveSink(sink, LocationOfJobDirectory(directory));
    }
    return Status::OK();
  }

  static void MoveSink(SavedSink& sink, const std::string& location) {
    if (sink.location != location) MovePaths(sink.state, sink.location, location);
    sink.location = location;
  }

  // The home leads to the jobs of sinks that have no directory to keep a record in.
  Status AddHome() {
    if (unplaced_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto directories,
                          ListHomeJobDirectories(storage_, spec_.host.home));
    for (const std::string& directory : directories) {
      const auto record = ReadJobRecord(storage_, directory).ValueOr(std::nullopt);
      const auto is_ours = [&](const std::string& sink) { return unplaced_.contains(sink); };
      if (BaseName(directory) == spec_.id ||
          (record && (IsVersion1(*record) || std::ranges::any_of(record->sinks, is_ours)))) {
        ARROW_RETURN_NOT_OK(AddFolder(directory));
      }
    }
    return Status::OK();
  }

  Status AddWhole(StoredJob& job) {
    if (job.record && job.lease.empty()) {
      const auto found = storage_.Stat(job.record->lease);
      if (IsTransient(found.status())) return found.status();
      if (found.ok() && *found) job.lease = job.record->lease;
    }
    if (job.record) {
      job.is_external = job.record->checkpoints != job.record->lease;
      job.whole = job.is_external ? job.record->checkpoints : job.lease;
    } else if (const auto& root = spec_.options.checkpoint_directory; root && IsOwn(job)) {
      job.is_external = true;
      ARROW_ASSIGN_OR_RAISE(job.whole, storage_.Resolve(JoinUri(*root, job.id)));
    } else {
      job.whole = job.lease;
    }
    return job.whole.empty() ? Status::OK() : Load(job, job.whole);
  }

  static const Checkpoint* WholeOf(const StoredJob& job) {
    const auto folder = job.folders.find(job.whole);
    if (folder == job.folders.end() || !folder->second.checkpoint) return nullptr;
    return &*folder->second.checkpoint;
  }

  static Checkpoint PartOf(const Checkpoint& whole, const std::string& then,
                           const std::string& now) {
    Checkpoint part = whole.Select(
        [&](const SavedSink& sink) { return !sink.is_local && sink.location == then; });
    for (auto& [key, sink] : part.sinks) {
      sink.is_local = true;
      MoveSink(sink, now);
    }
    return part;
  }

  void AddTableSinks(StoredJob& job, const std::string& location, size_t sink) {
    const std::string directory = JobDirectory(location, job.id);
    StoredFolder& folder =
        job.folders.try_emplace(directory, StoredFolder{directory}).first->second;
    const std::string doubt = directory == job.whole ? "" : Reconcile(job, folder, sink);
    if (!folder.checkpoint) return;
    for (const auto& [key, saved] : folder.checkpoint->sinks) {
      if (!saved.is_local) continue;
      const std::string suffix = saved.id == job.id ? "" : key.substr(key.rfind('#') + 1);
      const auto second = std::ranges::find(keys_, location + "#" + suffix);
      stored_.sinks.push_back(
          {&job, &folder, key, second == keys_.end() ? sink : second - keys_.begin(), doubt});
    }
  }

  /// Returns whether the home knows that the table has started over since the job last ran.
  bool WasForgotten(const StoredJob& job, size_t sink) const {
    if (spec_.host.home.empty()) return false;
    const auto record =
        ReadJobRecord(storage_, HomeJobDirectory(spec_.host.home, job.id)).ValueOr(std::nullopt);
    const std::string identity = spec_.tables()[sink].sink->traits().identity;
    return record && !IsVersion1(*record) && std::ranges::count(record->sinks, identity) == 0;
  }

  /// Returns whether a table has only files of other jobs that it has records of. It is then a
  /// backup from before this job's first run, or has started over since its last.
  bool BelongsToOthers(size_t sink, const Checkpoint& part) const {
    const auto& writers = stored_.contents[sink].writers;
    return !writers.empty() && std::ranges::any_of(part.sinks, [&](const auto& entry) {
      const SavedSink& saved = entry.second;
      return std::ranges::all_of(writers, [&](const auto& writer) {
        return writer.first != saved.id &&
               recorded_.contains(JobDirectory(saved.location, writer.first));
      });
    });
  }

  // Brings a table's copy in step with the whole checkpoint, or says why the two disagree.
  std::string Reconcile(const StoredJob& job, StoredFolder& folder, size_t sink) const {
    const std::string location = LocationOfJobDirectory(folder.directory);
    const std::string& table = spec_.tables()[sink].table;
    const Checkpoint* whole = WholeOf(job);
    const auto take = [&](Checkpoint part) {
      if (part.sinks.empty()) return;
      folder.checkpoint = std::move(part);
      folder.is_unsaved = true;
    };
    if (!folder.checkpoint) {
      const bool is_recorded = recorded_.contains(folder.directory);
      if (!whole || !job.damage.ok()) return {};
      Checkpoint part = PartOf(*whole, location, location);
      if (!is_recorded && !stored_.contents[sink].has_rows) {
        // The job's first start ended between the whole checkpoint and this table's copy.
        const auto has_rows = [](const auto& entry) { return entry.second.has_rows; };
        if (!job.record && std::ranges::none_of(part.sinks, has_rows)) take(std::move(part));
        return {};
      }
      if (!is_recorded && (WasForgotten(job, sink) || BelongsToOthers(sink, part))) return {};
      take(std::move(part));
      if (is_recorded || job.is_external) return {};
      return fmt::format(
          "table {} has rows, but its _inlet folder no longer has job {}, whose "
          "position is now known only from {}",
          table, job.Name(), job.whole);
    }
    const auto& sinks = folder.checkpoint->sinks;
    const auto local = std::ranges::find_if(sinks, [](auto& each) { return each.second.is_local; });
    if (local == sinks.end()) return {};
    const std::string key = local->first;
    const SavedSink* decided =
        whole && whole->sinks.contains(key) ? &whole->sinks.at(key) : nullptr;
    if (decided != nullptr && IsNext(*whole, *folder.checkpoint)) {
      take(PartOf(*whole, decided->location, location));
    }
    if (!job.is_external || job.id != spec_.id || !job.damage.ok()) return {};
    if (decided == nullptr) {
      return fmt::format("table {} holds this job's rows, but its checkpoint is not in {}", table,
                         job.whole);
    }
    const WriteMark& mark = folder.checkpoint->sinks.at(key).mark;
    if (mark.IsPast(decided->mark)) {
      return fmt::format("the checkpoint in {} is older than table {}", job.whole, table);
    }
    if (!decided->mark.IsPast(mark)) return {};
    return fmt::format("table {} is older than the checkpoint in {}", table, job.whole);
  }

  void AddUnplacedSinks(StoredJob& job) {
    for (auto& [directory, folder] : job.folders) {
      for (size_t sink = 0; folder.checkpoint && sink < keys_.size(); ++sink) {
        const auto saved = folder.checkpoint->sinks.find(keys_[sink]);
        if (saved == folder.checkpoint->sinks.end() || saved->second.is_local) continue;
        const bool is_dead_letters = sink >= spec_.tables().size();
        if (is_dead_letters ? saved->second.is_dead_letters || IsOwn(job)
                            : !spec_.tables()[sink].sink->traits().location) {
          stored_.sinks.push_back({&job, &folder, keys_[sink], sink});
        }
      }
    }
  }

  const JobSpec& spec_;
  Storage& storage_;
  const std::vector<std::string> keys_;
  /// The first sink of each location, and the identities of the sinks without one.
  std::map<std::string, size_t> tables_;
  std::set<std::string> unplaced_;
  /// The directories that have a job record.
  std::set<std::string> recorded_;
  StoredJobs stored_;
};

}  // namespace

std::string StoredJob::Name() const {
  return record ? fmt::format("'{}' ({})", record->name, id) : id;
}

Result<StoredJobs> StoredJobs::Read(const JobSpec& spec) { return RecordReader(spec).Read(); }

const StoredJob* StoredJobs::Find(const std::string& id) const {
  const auto job = jobs.find(id);
  return job == jobs.end() ? nullptr : &job->second;
}

std::vector<const StoredSink*> StoredJobs::SinksOf(const JobSpec& spec, size_t sink) const {
  const auto identity = [&](size_t index) {
    return spec.plan.sinks[index].sink->traits().identity;
  };
  std::vector<const StoredSink*> found;
  for (const StoredSink& each : sinks) {
    if (each.sink == sink || identity(each.sink) == identity(sink)) found.push_back(&each);
  }
  return found;
}

Result<Json> ReadUnpublishedState(Storage& storage, const std::string& location,
                                  const JobRecord& job) {
  const std::string directory = JobDirectory(location, job.id);
  ARROW_ASSIGN_OR_RAISE(StoredFolder folder, ReadFolder(storage, directory));
  const bool is_whole = job.checkpoints == job.directory || (IsVersion1(job) && folder.checkpoint);
  const std::string then = LocationOfJobDirectory(!job.directory.empty() ? job.directory
                                                  : is_whole             ? job.lease
                                                                         : directory);
  if (!is_whole) {
    ARROW_ASSIGN_OR_RAISE(StoredFolder whole, ReadFolder(storage, job.checkpoints));
    if (whole.checkpoint && (!folder.checkpoint || IsNext(*whole.checkpoint, *folder.checkpoint))) {
      folder.checkpoint =
          whole.checkpoint->Select([](const SavedSink& sink) { return !sink.is_local; });
    }
  }
  for (auto& [key, sink] : folder.checkpoint.value_or(Checkpoint()).sinks) {
    if (sink.published || !(sink.is_local || sink.location == then)) continue;
    MovePaths(sink.state, sink.location, location);
    return sink.state;
  }
  return Json();
}

Result<StoredFolder> ReadFolder(Storage& storage, const std::string& directory) {
  const CheckpointStore store(storage, directory);
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> highest, store.LatestNumber());
  if (!highest) return StoredFolder{directory};
  ARROW_ASSIGN_OR_RAISE(Checkpoint checkpoint, store.LoadCurrent(*highest));
  return StoredFolder{directory, *highest, std::move(checkpoint)};
}

}  // namespace inlet
