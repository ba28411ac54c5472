#include "runtime/progress/start_decision.h"

#include <algorithm>

#include "runtime/checkpoint/checkpoint_store.h"
#include "runtime/checkpoint/lease.h"
#include "runtime/checkpoint/version_1.h"
#include "runtime/progress/reader_plan.h"
#include "runtime/progress/sink_checks.h"
#include "runtime/progress/snapshots.h"
#include "runtime/progress/start_notes.h"
#include "runtime/progress/state_matching.h"
#include "storage/uri.h"

namespace inlet {
namespace {

/// A watched directory's position is large, so only the latest replaced queries keep theirs.
constexpr size_t kMostReplacedPositions = 4;

class Decider {
 public:
  Decider(const JobSpec& spec, std::vector<Feed> feeds, StoredJobs stored)
      : spec_(spec),
        keys_(spec.SinkKeys()),
        feeds_(std::move(feeds)),
        decision_{.stored = std::make_shared<StoredJobs>(std::move(stored))},
        stored_(*decision_.stored),
        own_(stored_.jobs.at(spec.id)),
        first_(decision_.checkpoint),
        states_(spec, decision_) {
    for (Feed& feed : feeds_) feed.key.target = stored_.contents[feed.sink].server;
  }

  Result<StartDecision> Decide() {
    ARROW_RETURN_NOT_OK(MatchAndCheck());
    ARROW_RETURN_NOT_OK(NumberCheckpoint());
    ARROW_RETURN_NOT_OK(states_.Match(matches_));
    for (size_t sink = 0; sink < keys_.size(); ++sink) BeginSink(sink);
    ARROW_ASSIGN_OR_RAISE(const std::vector<ReaderPlan> readers, PlanReaders(spec_, matches_));
    for (const ReaderPlan& reader : readers) ARROW_RETURN_NOT_OK(AddReader(reader));
    for (const auto& [identity, group] : groups_) KeepOtherLoads(group);
    DropOldPositions();
    if (!spec_.flags.fresh) {
      ARROW_RETURN_NOT_OK(CheckNoStrandedRows(spec_, stored_, own_));
      for (const Predecessor& each : decision_.predecessors) {
        ARROW_RETURN_NOT_OK(CheckNoStrandedRows(spec_, stored_, *each.job));
      }
    }
    if (!spec_.has_started && !decision_.is_finished) {
      std::ranges::move(ExplainStart(spec_, stored_, matches_),
                        std::back_inserter(decision_.notes));
    }
    decision_.feeds = std::move(feeds_);
    return std::move(decision_);
  }

 private:
  /// The sinks of one identity share their loads.
  struct Group {
    size_t sink = 0;
    std::vector<const Feed*> feeds;
    std::vector<StoredLoad> loads;
    size_t first_match = 0;
    bool is_matched = false;
  };

  std::string IdentityOf(size_t sink) const {
    return spec_.plan.sinks[sink].sink->traits().identity;
  }

  std::span<const FeedMatch> MatchesOf(const Group& group) const {
    return std::span(matches_).subspan(group.first_match,
                                       group.is_matched ? group.feeds.size() : 0);
  }

  // The sinks are checked even if a query cannot be placed, since its flag would answer for them.
  Status MatchAndCheck() {
    std::vector<Status> stops;
    if (const Status matched = MatchUnlessFinished(); !matched.ok()) stops.push_back(matched);
    for (const auto& [identity, group] : groups_) {
      if (decision_.is_finished) break;
      const auto jobs = CheckSink(spec_, stored_, group.sink, MatchesOf(group));
      if (!jobs.ok()) {
        stops.push_back(jobs.status());
        continue;
      }
      for (const std::string& job : *jobs) decision_.forgotten.emplace_back(job, identity);
    }
    const auto transient = std::ranges::find_if(stops, IsTransient);
    return transient != stops.end() ? *transient : JoinStops(stops);
  }

  Status Match(bool with_finished) {
    groups_.clear();
    matches_.clear();
    for (const Feed& feed : feeds_) {
      groups_.try_emplace(IdentityOf(feed.sink), Group{.sink = feed.sink})
          .first->second.feeds.push_back(&feed);
    }
    std::vector<Status> stops;
    for (auto& [identity, group] : groups_) {
      group.loads = ListLoads(stored_.SinksOf(spec_, group.sink), spec_.plan.bounded());
      group.first_match = matches_.size();
      Result<std::vector<FeedMatch>> matches =
          MatchLoads(spec_, group.feeds, group.loads, with_finished);
      group.is_matched = matches.ok();
      if (matches.ok()) {
        std::ranges::move(*matches, std::back_inserter(matches_));
      } else {
        stops.push_back(matches.status());
      }
    }
    return JoinStops(stops);
  }

  // In a script that streams, what has finished stays so. In any other, and where an INSERT
  // replaces rows, a statement is skipped or run as a whole.
  Status MatchUnlessFinished() {
    if (spec_.flags.fresh || !spec_.plan.bounded()) return Match(/*with_finished=*/false);
    const Status matched = Match(/*with_finished=*/true);
    if (spec_.script.streams) ARROW_RETURN_NOT_OK(matched);
    const auto is_finished = [](const FeedMatch& match) {
      return match.added.empty() && std::ranges::all_of(match.taken, [](const auto& taken) {
               return taken.first->is_finished;
             });
    };
    first_.finished = decision_.is_finished =
        matched.ok() && std::ranges::all_of(matches_, is_finished);
    const auto overwrites = [](const SinkPlan& table) { return table.sink->traits().overwrites; };
    if (decision_.is_finished ||
        (spec_.script.streams && std::ranges::none_of(spec_.tables(), overwrites))) {
      return Status::OK();
    }
    return Match(/*with_finished=*/false);
  }

  // The number follows the checkpoints that were read, so that saving fails if there is a later
  // one.
  Status NumberCheckpoint() {
    std::string& directory = decision_.checkpoint_directory = spec_.Directory();
    if (const std::optional<std::string>& root = spec_.options.checkpoint_directory) {
      ARROW_ASSIGN_OR_RAISE(directory, spec_.host.storage->Resolve(JoinUri(*root, spec_.id)));
    }
    const auto is_own = [&](const StoredSink& sink) { return sink.job == &own_; };
    const auto whole = own_.folders.find(own_.whole);
    if (!spec_.flags.fresh && whole != own_.folders.end() && whole->second.checkpoint &&
        std::ranges::any_of(stored_.sinks, is_own)) {
      const std::string last = own_.is_external ? own_.whole : spec_.Directory();
      if (std::exchange(directory, last) != last && !spec_.has_started) {
        decision_.notes.push_back(
            {LogLevel::kNotice,
             fmt::format("its checkpoints stay in {}; a new checkpoint directory applies when it "
                         "starts over",
                         last)});
      }
    }
    int64_t highest = -1;
    if (!own_.folders.contains(directory)) {
      ARROW_ASSIGN_OR_RAISE(const auto latest,
                            CheckpointStore(*spec_.host.storage, directory).LatestNumber());
      highest = latest.value_or(-1);
    }
    bool has_state = spec_.plan.stateful.KeepsState();
    for (const auto& [name, folder] : own_.folders) {
      highest = std::max(highest, folder.highest);
      if (!folder.checkpoint) continue;
      has_state |= !folder.checkpoint->states.empty();
      first_.series = std::max(first_.series, folder.checkpoint->series);
      first_.time = std::max(first_.time, folder.checkpoint->time);
    }
    first_.number = highest + 1;
    for (const SinkPlan& table : spec_.tables().first(has_state ? spec_.tables().size() : 0)) {
      const std::optional<std::string> location = table.sink->traits().location;
      const bool is_with_table = location && directory == spec_.Directory();
      decision_.state_directories.push_back(is_with_table ? JobDirectory(*location, spec_.id)
                                                          : directory);
    }
    return Status::OK();
  }

  void BeginSink(size_t sink) {
    const bool is_table = sink < spec_.tables().size();
    const SinkContent content = is_table ? stored_.contents[sink] : SinkContent();
    SavedSink& saved = first_.sinks[keys_[sink]];
    const StoredSink* last = nullptr;
    for (const StoredSink& each : stored_.sinks) {
      if (each.job != &own_ || each.sink != sink || each.saved().id != spec_.IdForSink(sink))
        continue;
      if (last == nullptr || each.Recency() > last->Recency()) last = &each;
    }
    if (last != nullptr) saved = last->saved();
    saved.id = spec_.IdForSink(sink);
    saved.location = is_table ? spec_.plan.sinks[sink].sink->traits().location.value_or("") : "";
    saved.is_dead_letters = !is_table;
    saved.is_local = false;
    saved.published = true;
    saved.loads.clear();
    if (spec_.flags.fresh || (spec_.plan.bounded() && is_table)) saved.has_rows = false;
    // A table that keeps the job's rows keeps its state, so that its partitions still commit.
    if (spec_.flags.fresh && !content.has_rows) {
      decision_.discarded.insert(sink);
      saved.state = Json();
    }
    const auto written = content.writers.find(saved.id);
    if (content.shows_all_writes &&
        (spec_.flags.fresh || (spec_.flags.resume && last && last->saved().published))) {
      saved.mark = {};
    }
    if (written != content.writers.end()) saved.mark.Raise(written->second);
    for (const auto& [id, mark] : content.writers) saved.seen = std::max(saved.seen, mark.time);
  }

  Status AddReader(const ReaderPlan& reader) {
    decision_.readers.push_back(reader.layout);
    if (reader.splits) first_.sources[reader.key] = *reader.splits;
    for (const ReaderPlan::Table& table : reader.tables) {
      for (const FeedMatch* match : table.feeds) {
        ARROW_RETURN_NOT_OK(AddLoad(*match, reader.key, table.slot));
      }
    }
    return Status::OK();
  }

  int64_t NextGeneration(const Group& group, const LoadKey& key) const {
    int64_t highest = 0;
    for (const StoredLoad& stored : group.loads) {
      if (stored.load->key == key) highest = std::max(highest, stored.load->generation);
    }
    return highest + 1;
  }

  Status AddLoad(const FeedMatch& match, const std::string& source, const std::string& slot) {
    const Feed& feed = *match.feed;
    const Group& group = groups_.at(IdentityOf(feed.sink));
    SavedSink& saved = first_.sinks[keys_[feed.sink]];
    Load load{.key = feed.key,
              .generation = NextGeneration(group, feed.key),
              .script = spec_.script.file,
              .name = spec_.options.name.value_or(""),
              .run = spec_.script.start_time,
              .selector = feed.survey->selector(),
              .server = feed.survey->server(),
              .startup = feed.traits.startup,
              .source = source,
              .slot = slot};
    // The sink's watermark stands for loads that were in step, and would pass a new one by.
    const auto is_unchanged = [&](const auto& taken) {
      return taken.first->sink->job == &own_ && taken.first->load->state == Load::State::kRunning;
    };
    if (spec_.flags.fresh || !match.added.empty() ||
        !std::ranges::all_of(match.taken, is_unchanged)) {
      saved.watermark.reset();
      decision_.claims_loads = !spec_.plan.bounded();
    }
    for (const auto& [stored, streams] : match.taken) {
      if (stored->load->key != feed.key) Replace(match, *stored, streams);
      Involve(*stored, /*inherits=*/true);
      if (spec_.flags.fresh) continue;
      decision_.resumed.insert(IdentityOf(feed.sink));
      saved.has_rows = saved.has_rows || stored->sink->saved().has_rows;
      if (!stored->load->startup.empty()) load.startup = stored->load->startup;
    }
    for (const auto& [stored, streams] : match.displaced) Displace(match, *stored, streams);
    for (const StoredLoad* stored : match.related) {
      if (stored->load->key != feed.key) continue;
      const bool is_whole = stored->load->selector == load.selector;
      if (is_whole) decision_.superseded.insert(stored->load);
      if (is_whole || stored->load->state == Load::State::kRunning) Involve(*stored, false);
    }
    const SinkHistory history{stored_.contents[feed.sink], group.loads, group.feeds, saved.loads};
    ARROW_ASSIGN_OR_RAISE(load.tags, DecideTags(spec_, match, history));
    states_.Describe(match, load);
    saved.loads.push_back(std::move(load));
    return Status::OK();
  }

  /// Leaves a record under the old key, which outranks any copy of the load that survives.
  void Replace(const FeedMatch& match, const StoredLoad& old,
               const std::set<std::string>& streams) {
    const Feed& feed = *match.feed;
    const Group& group = groups_.at(IdentityOf(feed.sink));
    const auto add = [&](const StoredLoad& stored, bool is_whole) {
      if (is_whole && !decision_.superseded.insert(stored.load).second) return;
      Load record = *stored.load;
      record.state = Load::State::kReplaced;
      record.generation = NextGeneration(group, record.key);
      record.run = spec_.script.start_time;
      // Its state has gone on in the edit, and no longer belongs to this position.
      record.operators.clear();
      if (!is_whole) record.only.assign(streams.begin(), streams.end());
      // Only a query that can come back has any use for its position.
      if (spec_.flags.fresh || FindVersion1Origin(record) || record.key.query == feed.key.query) {
        record.source.clear();
      }
      Keep(std::move(record), stored, feed.sink);
    };
    const std::optional<Version1Origin> origin = FindVersion1Origin(*old.load);
    if (!origin || origin->job_id != spec_.plain_id) {
      const auto is_left = [&](const std::string& stream) {
        return !streams.contains(stream) && feed.survey->Selects(old.load->selector, stream);
      };
      const bool leaves_out = origin ? old.load->selector != feed.traits.identity
                                     : feed.survey->LeavesOut(old.position);
      return add(old, !leaves_out && std::ranges::none_of(feed.streams, is_left));
    }
    // This is the migrated job itself, so its feeds now say which sources lead to this sink.
    for (const StoredLoad& stored : group.loads) {
      if (stored.sink == old.sink && FindVersion1Origin(*stored.load)) add(stored, true);
    }
  }

  /// The edit may be of this load's query or of another, so neither resumes unasked. The one that
  /// was only taken out may still come back edited, so the position stays under an unknown query.
  void Displace(const FeedMatch& match, const StoredLoad& old,
                const std::set<std::string>& streams) {
    Replace(match, old, streams);
    Involve(old, /*inherits=*/true);
    Load unknown = *old.load;
    unknown.key.query = Digest("either " + unknown.key.query);
    unknown.state = Load::State::kIdle;
    unknown.only.assign(streams.begin(), streams.end());
    Keep(std::move(unknown), old, match.feed->sink);
  }

  void Keep(Load load, const StoredLoad& from, size_t sink) {
    if (!load.source.empty()) {
      const auto [entry, is_new] = kept_sources_.try_emplace(
          {from.sink->folder, load.source}, fmt::format("kept-{}", kept_sources_.size() + 1));
      if (is_new) first_.sources[entry->second] = from.sink->checkpoint().sources.at(load.source);
      load.source = entry->second;
    }
    load.saved_state = load.operators.empty() ? "" : states_.Keep(from, sink);
    first_.sinks[keys_[sink]].loads.push_back(std::move(load));
  }

  void Involve(const StoredLoad& stored, bool inherits) {
    StoredJob* job = stored.sink->job;
    if (job == &own_) return;
    auto known = std::ranges::find(decision_.predecessors, job, &Predecessor::job);
    Predecessor& predecessor = known != decision_.predecessors.end()
                                   ? *known
                                   : decision_.predecessors.emplace_back(Predecessor{.job = job});
    predecessor.is_rival = predecessor.is_rival || stored.load->state == Load::State::kRunning;
    if (inherits) predecessor.inherited.insert(stored.sink);
    for (const StoredSink& sink : stored_.sinks) {
      const bool is_dead_letters = sink.sink >= spec_.tables().size();
      if (sink.job == job && (sink.sink == stored.sink->sink || is_dead_letters)) {
        predecessor.sinks.insert(&sink);
      }
    }
  }

  /// Carries on the job's loads that the script no longer has, for when it has them again.
  void KeepOtherLoads(const Group& group) {
    for (const StoredLoad& stored : group.loads) {
      const auto outranks = [&](const StoredLoad& other) {
        const Load& load = *other.load;
        return load.key == stored.load->key && load.selector == stored.load->selector &&
               load.server == stored.load->server &&
               (load.only.empty() || load.only == stored.load->only) &&
               std::pair(load.generation, other.sink->Recency()) >
                   std::pair(stored.load->generation, stored.sink->Recency());
      };
      if (stored.sink->job != &own_ || decision_.superseded.contains(stored.load) ||
          std::ranges::any_of(group.loads, outranks)) {
        continue;
      }
      Load load = *stored.load;
      if (stored.is_finished) {
        // Only another statement of the script can still need it.
        const auto runs_again = [&](const Feed* feed) { return feed->key == load.key; };
        if (spec_.script.siblings.size() < 2 || std::ranges::any_of(group.feeds, runs_again))
          continue;
        load.state = Load::State::kFinished;
      }
      if (load.state == Load::State::kRunning) load.state = Load::State::kIdle;
      Keep(std::move(load), stored, stored.sink->sink);
    }
  }

  void DropOldPositions() {
    for (auto& [key, sink] : first_.sinks) {
      std::set<int64_t, std::greater<>> runs;
      for (const Load& load : sink.loads) {
        if (load.state == Load::State::kReplaced) runs.insert(load.run);
      }
      if (runs.size() <= kMostReplacedPositions) continue;
      const int64_t oldest = *std::next(runs.begin(), kMostReplacedPositions - 1);
      for (Load& load : sink.loads) {
        if (load.state == Load::State::kReplaced && load.run < oldest) load.source.clear();
      }
    }
    first_ = first_.Select([](const SavedSink&) { return true; });
  }

  const JobSpec& spec_;
  const std::vector<std::string> keys_;
  std::vector<Feed> feeds_;
  StartDecision decision_;
  StoredJobs& stored_;
  const StoredJob& own_;
  Checkpoint& first_;
  StateMatcher states_;

  std::map<std::string, Group> groups_;
  /// Those of one group are side by side.
  std::vector<FeedMatch> matches_;
  std::map<std::pair<const StoredFolder*, std::string>, std::string> kept_sources_;
};

}  // namespace

Status JoinStops(const std::vector<Status>& stops) {
  if (stops.size() < 2) return stops.empty() ? Status::OK() : stops.front();
  constexpr std::string_view kEnding =
      "\nA flag answers for all of these. If they need different ones, make each change in a run "
      "of its own";
  std::string text;
  for (const Status& stop : stops) {
    std::string_view message = stop.message();
    if (message.ends_with(kEnding)) message.remove_suffix(kEnding.size() + 1);
    text += fmt::format("{}{}.", text.empty() ? "" : "\n", message);
  }
  return stops.front().WithMessage(text, kEnding);
}

Attempt StartDecision::MakeAttempt(const JobSpec& spec, int64_t epoch) const {
  int64_t time = NowMillis();
  for (const auto& [key, sink] : checkpoint.sinks) {
    time = std::max({time, sink.mark.time + 1, sink.seen + 1});
  }
  return {.job_id = spec.id,
          .epoch = epoch,
          .token = spec.plan.bounded() ? RandomToken() : Attempt::MakeToken(time),
          .directory = spec.Directory(),
          .accepts_missing_files = spec.flags.resume};
}

Result<StartDecision> DecideStart(const JobSpec& spec) {
  if (spec.is_query()) return StartDecision{};
  ARROW_ASSIGN_OR_RAISE(std::vector<Feed> feeds, SurveyFeeds(spec.plan, spec.options.job_id));
  return DecideStart(spec, std::move(feeds));
}

Result<StartDecision> DecideStart(const JobSpec& spec, std::vector<Feed> feeds) {
  ARROW_ASSIGN_OR_RAISE(StoredJobs stored, StoredJobs::Read(spec));
  return Decider(spec, std::move(feeds), std::move(stored)).Decide();
}

}  // namespace inlet
