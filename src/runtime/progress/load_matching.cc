#include "runtime/progress/load_matching.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/checkpoint/split_json.h"
#include "runtime/progress/claims.h"
#include "runtime/progress/start_decision.h"

namespace inlet {
namespace {

constexpr std::string_view kSeparateJob =
    "name it with SET 'inlet.job.id' = '...' in its script, and it gets a position of its own";

std::string ScriptName(const std::string& script, const std::string& name) {
  return (script.empty() ? "a script without a file name" : Excerpt(script)) +
         (name.empty() ? "" : fmt::format(" with pipeline.name '{}'", Excerpt(name)));
}

class LoadMatcher {
 public:
  LoadMatcher(const JobSpec& spec, const std::vector<StoredLoad>& loads, bool with_finished)
      : spec_(spec), claims_(spec, loads, with_finished) {}

  Result<std::vector<FeedMatch>> Match(const std::vector<const Feed*>& feeds) {
    ARROW_RETURN_NOT_OK(claims_.Add(feeds));
    std::vector<FeedMatch> matches;
    std::vector<Status> stops;
    for (Claimant& claimant : claims_.claimants()) {
      if (!claimant.is_own) break;
      Status placed;
      while (placed.ok() && !claimant.open.empty()) {
        const std::string stream = *claimant.open.begin();
        placed = Place(claimant, stream);
      }
      if (!placed.ok() && std::ranges::count(stops, placed.message(), &Status::message) == 0) {
        stops.push_back(placed);
      }
      matches.push_back(claimant.match);
    }
    ARROW_RETURN_NOT_OK(JoinStops(stops));
    return matches;
  }

 private:
  Status TakeAsEdit(Claimant& claimant, const std::string& stream, const StoredLoad* stored) {
    claims_.TakeAsEdit(claimant, stream, stored);
    return Status::OK();
  }

  /// A query that had a position before an edit replaced it goes on from there.
  Status TakeAsNew(Claimant& claimant, const std::string& stream, const StoredLoad* former) {
    if (former == nullptr || spec_.flags.fresh ||
        (former->load->source.empty() && spec_.flags.append)) {
      claimant.match.added.insert(stream);
      claimant.open.erase(stream);
    } else if (former->load->source.empty()) {
      return Error(
          "this query loaded {} before an edit replaced it, and its position is no longer kept. To "
          "load it again from the startup mode, which doubles those rows, run with --append",
          Subject(claimant, stream));
    } else {
      claims_.Take(claimant, stream, former);
    }
    return Status::OK();
  }

  Status Place(Claimant& claimant, const std::string& stream) {
    const LoadKey& key = claimant.feed().key;
    if (const StoredLoad* stored = claims_.FindPassedOn(claimant, stream)) {
      claims_.Take(claimant, stream, stored);
      return Status::OK();
    }
    if (const StoredLoad* stored = claims_.FindMigrated(claimant, stream)) {
      return PlaceRenamedJob(claimant, stream, stored);
    }
    // A separate job on a clone of the server is no other name for the job on the original.
    const Loads same_query = Where(claimant.OnSameServer(stream), [&](const StoredLoad* stored) {
      const Load& load = *stored->load;
      return load.key.query == key.query && load.key.partition == key.partition &&
             (load.key.job == key.job || load.server == claimant.feed().survey->server());
    });
    const StoredLoad* former = nullptr;
    for (const StoredLoad* stored : same_query) {
      if (!IsReplaced(stored)) return PlaceRenamedJob(claimant, stream, stored);
      if (former == nullptr || stored->load->run > former->load->run) former = stored;
    }
    const Loads unclaimed = claims_.FindUnclaimed(claimant, stream);
    const auto is_here = [&](auto* stored) { return claimant.same_server.contains(stored); };
    const auto is_in_scope = [&](const StoredLoad* stored) {
      const LoadKey& other = stored->load->key;
      return other.job == key.job && (IsMigrated(stored) || other.partition == key.partition);
    };
    const auto is_open = [](const StoredLoad* stored) { return !stored->is_finished; };
    const Loads in_scope = Where(unclaimed, is_in_scope);
    const Loads here = Where(in_scope, is_here);
    if (const Loads open = Where(here, is_open); !open.empty()) {
      return PlaceChangedQuery(claimant, stream, open, former);
    }
    if (!here.empty()) return PlaceAfterFinished(claimant, stream, here.front());
    if (former != nullptr) return TakeAsNew(claimant, stream, former);
    const Loads elsewhere = Where(Where(unclaimed, is_here), is_open);
    const Loads left_behind = Where(elsewhere, [&](const StoredLoad* stored) {
      const LoadKey& old = stored->load->key;
      return old.partition == key.partition && claims_.WasRenamed(old);
    });
    if (!left_behind.empty()) return PlaceLeftBehind(claimant, stream, left_behind);
    if (const Loads open = Where(in_scope, is_open); !open.empty()) {
      return PlaceOnOtherServer(claimant, stream, open);
    }
    return PlaceInOtherScope(claimant, stream, elsewhere);
  }

  Status PlaceRenamedJob(Claimant& claimant, const std::string& stream, const StoredLoad* stored) {
    if (spec_.flags.append) return TakeAsNew(claimant, stream, nullptr);
    if (spec_.flags.resume || spec_.flags.fresh) return TakeAsEdit(claimant, stream, stored);
    const std::string& job = stored->load->key.job;
    return Error(
        "the same query has loaded {} {}, so a separate job would double the rows. If this is that "
        "job, run once with --resume, and it keeps its position. To load the rows once more, run "
        "once with --append",
        Subject(claimant, stream),
        job.empty() ? "without 'inlet.job.id'" : fmt::format("as job '{}'", Excerpt(job)));
  }

  /// A job that gets another id takes along only the positions of the streams that it then reads.
  Status PlaceLeftBehind(Claimant& claimant, const std::string& stream, const Loads& loads) {
    if (spec_.flags.resume && loads.size() == 1) return TakeAsEdit(claimant, stream, loads[0]);
    if (spec_.flags.append || spec_.flags.fresh) return TakeAsNew(claimant, stream, nullptr);
    return Error(
        "a query has loaded {}, and then went on without it under another 'inlet.job.id'. If this "
        "is an edit of that query, {}, and it goes on from that position. If it is another query, "
        "run once with --append, and it starts from the startup mode",
        Subject(claimant, stream),
        loads.size() == 1 ? "run once with --resume" : "run it once as it was when it read that");
  }

  Status PlaceAfterFinished(Claimant& claimant, const std::string& stream,
                            const StoredLoad* stored) {
    const bool overwrites = spec_.plan.sinks[claimant.feed().sink].sink->traits().overwrites;
    if (spec_.flags.resume) return TakeAsEdit(claimant, stream, stored);
    if (spec_.flags.append || overwrites) return TakeAsNew(claimant, stream, nullptr);
    return Error(
        "an INSERT of this script has finished loading {}, and this one differs from it. If it is "
        "an edit of that INSERT, run once with --resume, and it counts as finished. To insert its "
        "rows as well, run once with --append",
        Subject(claimant, stream));
  }

  /// Another static partition or job has its own position, unless the script has lost or gained
  /// one.
  Status PlaceInOtherScope(Claimant& claimant, const std::string& stream, const Loads& others) {
    const LoadKey& key = claimant.feed().key;
    const Loads own = Where(others, [&](const StoredLoad* stored) {
      const Load& load = *stored->load;
      return load.state == Load::State::kRunning && !claims_.HasRun(key) &&
             !claims_.IsInScript(load.key) && !claims_.HasHeir(*stored, stream) &&
             (claims_.IsSameScript(load) || (!key.job.empty() && load.key.job == key.job));
    });
    const auto may_be_edit = [&](const StoredLoad* stored) {
      const LoadKey& old = stored->load->key;
      return old.job == key.job ? old.partition.empty() != key.partition.empty() : key.job.empty();
    };
    const Loads suspects = Where(own, may_be_edit);
    if (spec_.flags.resume && own.size() == 1) {
      if (!suspects.empty()) return TakeAsEdit(claimant, stream, own[0]);
      // The flag may have been given for another query, since this one alone would not stop.
      return Error(
          "this script has loaded {} with another query, under another static partition or "
          "'inlet.job.id', and --resume may not be meant for that. Make one edit in each run, and "
          "add a new query in a run without --resume",
          Subject(claimant, stream));
    }
    if (suspects.empty() || spec_.flags.append || spec_.flags.fresh)
      return TakeAsNew(claimant, stream, nullptr);
    const LoadKey& old = suspects[0]->load->key;
    return Error(
        "this script has loaded {} {}. {}If it is a new query, run once with --append, and it "
        "starts from the startup mode",
        Subject(claimant, stream),
        old.job != key.job
            ? fmt::format("as job '{}', and now has no 'inlet.job.id'", Excerpt(old.job))
        : old.partition.empty() ? "without a static partition, and now has one"
                                : "with a static partition, and now has none",
        own.size() == 1
            ? "If this is an edit of that query, run once with --resume, and it goes on "
              "from that position. "
            : "To go on from there, put that back. ");
  }

  static bool HaveOnePosition(const Loads& loads) {
    return std::ranges::all_of(loads, [&](const StoredLoad* stored) {
      return stored == loads[0] || Json(stored->position.splits) == Json(loads[0]->position.splits);
    });
  }

  Status PlaceChangedQuery(Claimant& claimant, const std::string& stream, Loads candidates,
                           const StoredLoad* former) {
    const Loads of_script =
        Where(candidates, [&](auto* stored) { return claims_.IsOfScript(*stored); });
    Loads latest = candidates;
    if (!of_script.empty()) {
      const auto run = [](const StoredLoad* stored) { return stored->load->run; };
      const int64_t last = run(std::ranges::max(of_script, {}, run));
      latest = Where(of_script, [&](auto* stored) { return run(stored) == last; });
      // The last run may have ended before it came to another statement.
      candidates = Where(of_script, [&](const StoredLoad* stored) {
        return run(stored) == last || stored->load->state == Load::State::kRunning;
      });
    }
    const auto is_free = [&](auto* stored) { return !claims_.IsTaken(stored, stream); };
    const Loads free = Where(latest, is_free);
    const StoredLoad* first = free.empty() ? latest.front() : free.front();
    const int64_t rivals = claims_.CountRivals(claimant, stream, /*with_siblings=*/true);
    const bool has_enough = IsMigrated(first) || rivals <= std::ssize(free);
    const bool is_level = HaveOnePosition(candidates);
    const bool was_left_out = !of_script.empty() && claims_.RanWithout(*first, stream);
    const bool is_edit = !of_script.empty() && !was_left_out && former == nullptr &&
                         !claims_.IsInScript(first->load->key);
    // A script with a name can claim its query first, so no other job's position is guessed at.
    const bool is_anyones = of_script.empty() && !IsMigrated(first) &&
                            (!spec_.script.file.empty() || spec_.options.name) &&
                            rivals < std::ssize(free);
    // One checkpoint must hand the position to all the parts of a query that is split.
    const bool can_resume =
        !is_anyones && HaveOnePosition(latest) &&
        (has_enough || rivals == claims_.CountRivals(claimant, stream, /*with_siblings=*/false));

    if (spec_.flags.fresh && !of_script.empty()) return TakeAsEdit(claimant, stream, first);
    if ((is_edit && has_enough && is_level) || (spec_.flags.resume && can_resume)) {
      if (rivals == 1) {
        for (const StoredLoad* other : free) {
          if (other != first && !IsMigrated(other)) claims_.Displace(claimant, stream, other);
        }
      }
      return TakeAsEdit(claimant, stream, first);
    }
    // A new snapshot must know whose rows it replaces.
    const bool needs_owner = first->load->tags.current != 0;
    if (spec_.flags.append || (spec_.flags.fresh && !needs_owner))
      return TakeAsNew(claimant, stream, former);

    const std::string subject = Subject(claimant, stream);
    const std::string theirs = ScriptName(first->load->script, first->load->name);
    if (is_anyones) {
      return Error(
          "several queries of other scripts have loaded {}, and this one differs from them all. If "
          "it is an edit, run it once as it was from this script, and edit it afterwards. If it is "
          "a second job, {}. If it is one more query or source of this job, run once with "
          "--append, and that gets its own position",
          subject, kSeparateJob);
    }
    if (!is_level) {
      return Error(
          "several earlier queries have loaded {} to different positions, so it is not known which "
          "of them this one goes on from. Run the script once as it was, with --catch-up, to bring "
          "them level; or edit one query in each run. {}If this query is new, run once with "
          "--append, and it starts from the startup mode",
          subject,
          can_resume ? "If it is an edit of the query that ran last alone, run once with --resume. "
                     : "");
    }
    if (!has_enough) {
      return Error(
          "more queries that load {} are new or changed than have gone. If they all go on from the "
          "earlier position, as when a query is split, {}run once with --resume. If some are edits "
          "and the others load rows that no earlier query did, make the edits in one run and add "
          "the others in the next. If none is an edit, run once with --append",
          subject, can_resume ? "" : "put them in one statement set and ");
    }
    if (IsMigrated(first)) {
      return Error(
          "job {} has loaded {} with another statement, under an earlier release. Run that "
          "statement once as it was, and edit it afterwards; or, if this is an edit of it, run "
          "once with --resume. If this is a second job, {}",
          first->sink->job->Name(), subject, kSeparateJob);
    }
    if (was_left_out) {
      return Error(
          "a query that loaded {} was taken out of {} in an earlier run, and this one differs from "
          "it. If it is an edit of that query, run once with --resume, and it goes on from that "
          "position. If it is a new query, run once with --append, and it starts from the startup "
          "mode",
          subject, theirs);
    }
    return Error(
        "{} has loaded {} with another query{}. If this is an edit of that query, run once with "
        "--resume{}, and it goes on from that position. If it is a second job, {}. If it is one "
        "more query or source of this job, run once with --append, and that gets its own position",
        theirs, subject,
        former != nullptr
            ? ", which had replaced this one"
            : ", and this is " + ScriptName(spec_.script.file, spec_.options.name.value_or("")),
        spec_.flags.fresh ? " before you use --fresh" : "", kSeparateJob);
  }

  Status PlaceOnOtherServer(Claimant& claimant, const std::string& stream, const Loads& others) {
    if (spec_.flags.fresh) {
      const auto is_its_own = [&](auto* stored) {
        return stored->load->key == claimant.feed().key;
      };
      const auto own = std::ranges::find_if(others, is_its_own);
      if (own != others.end()) return TakeAsEdit(claimant, stream, *own);
      if (claims_.IsOfScript(*others[0]) || IsMigrated(others[0])) {
        return TakeAsEdit(claimant, stream, others[0]);
      }
    }
    if (spec_.flags.append || spec_.flags.fresh) return TakeAsNew(claimant, stream, nullptr);
    const SinkTraits sink = spec_.plan.sinks[claimant.feed().sink].sink->traits();
    const std::string& before = others[0]->load->server;
    return Error(
        "the job has loaded {} from another server{}, and positions there mean nothing on this one "
        "({}). If this is a second source with rows of its own, {}; if it takes the old one's "
        "place and has only new rows, run once with --append. If it has copies of the loaded rows, "
        "{}",
        Subject(claimant, stream), before.empty() ? "" : fmt::format(" ({})", Excerpt(before)),
        Excerpt(claimant.feed().survey->server()), kSeparateJob,
        sink.upserts
            ? "run once with --fresh, which reads it from the startup mode and replaces them"
            : "set the startup mode to the first row that is no copy and run once with "
              "--append, or empty the table and run with --fresh");
  }

  std::string Subject(const Claimant& claimant, const std::string& stream) const {
    return fmt::format("{} into table {}", claimant.feed().Describe({stream}),
                       spec_.plan.sinks[claimant.feed().sink].table);
  }

  const JobSpec& spec_;
  Claims claims_;
};

}  // namespace

std::vector<StoredLoad> ListLoads(const std::vector<const StoredSink*>& sinks, bool bounded) {
  std::vector<StoredLoad> loads;
  for (const StoredSink* sink : sinks) {
    const Checkpoint& checkpoint = sink->checkpoint();
    for (const Load& load : sink->saved().loads) {
      const bool was_running = load.state == Load::State::kRunning;
      // With nothing written, a bounded job had better read its input as it is now.
      if (was_running && bounded && !checkpoint.finished && !sink->saved().has_rows) continue;
      StoredLoad& stored = loads.emplace_back(
          StoredLoad{sink,
                     &load,
                     {load.selector, load.server, load.slot, {}},
                     load.state == Load::State::kFinished || (was_running && checkpoint.finished)});
      if (!load.source.empty()) {
        stored.position.splits = PositionsOf(checkpoint.sources.at(load.source));
      }
    }
  }
  return loads;
}

Result<std::vector<FeedMatch>> MatchLoads(const JobSpec& spec,
                                          const std::vector<const Feed*>& feeds,
                                          const std::vector<StoredLoad>& loads,
                                          bool with_finished) {
  return LoadMatcher(spec, loads, with_finished).Match(feeds);
}

}  // namespace inlet
