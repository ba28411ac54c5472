#include "runtime/progress/claims.h"

#include <algorithm>
#include <tuple>

#include "runtime/checkpoint/version_1.h"

namespace inlet {
namespace {

bool Covers(const StoredLoad& stored, const Feed& feed, const std::string& stream) {
  const Load& load = *stored.load;
  if (!load.only.empty() && std::ranges::count(load.only, stream) == 0) return false;
  if (load.selector == stream) return true;
  if (stream == feed.survey->selector() && load.source == feed.source_key && IsMigrated(&stored)) {
    return true;
  }
  return feed.survey->Selects(load.selector, stream);
}

// Two jobs that start at once may save the same generation. Only one of them goes on.
bool IsShadowed(const Claimant& claimant, const StoredLoad* stored, const Loads& covering) {
  const auto rank = [](const StoredLoad* each) {
    return std::tuple(each->load->generation, each->sink->Recency(), each);
  };
  return std::ranges::any_of(covering, [&](const StoredLoad* other) {
    const bool same_server = claimant.same_server.contains(stored)
                                 ? claimant.same_server.contains(other)
                                 : other->load->server == stored->load->server;
    return same_server && other->load->key == stored->load->key && rank(other) > rank(stored);
  });
}

}  // namespace

bool IsReplaced(const StoredLoad* stored) { return stored->load->state == Load::State::kReplaced; }

bool IsMigrated(const StoredLoad* stored) { return FindVersion1Origin(*stored->load).has_value(); }

Loads Claimant::OnSameServer(const std::string& stream) const {
  return Where(current.at(stream), [&](auto* stored) { return same_server.contains(stored); });
}

Status Claims::Add(const std::vector<const Feed*>& feeds) {
  for (const Feed* feed : feeds) AddClaimant(*feed, /*is_own=*/true);
  const auto has_doubt = [](const Claimant& claimant) {
    return std::ranges::any_of(claimant.open, [&](const std::string& stream) {
      return !claimant.current.at(stream).empty();
    });
  };
  return std::ranges::any_of(claimants_, has_doubt) ? AddSiblings(*feeds[0]) : Status::OK();
}

// The script's other statements hold on to their loads, and may be edits of the rest.
Status Claims::AddSiblings(const Feed& first) {
  const std::string sink = spec_.plan.sinks[first.sink].sink->traits().identity;
  for (const auto& [id, plan] : spec_.script.siblings) {
    if (id == spec_.id || plan.bounded() != first.key.bounded) continue;
    ARROW_ASSIGN_OR_RAISE(std::vector<Feed> feeds, SurveyFeeds(plan, first.key.job, sink));
    for (Feed& feed : feeds) {
      feed.key.target = first.key.target;
      AddClaimant(sibling_feeds_.emplace_back(std::move(feed)), /*is_own=*/false);
    }
  }
  return Status::OK();
}

void Claims::AddClaimant(const Feed& feed, bool is_own) {
  Claimant& claimant = claimants_.emplace_back(
      Claimant{.match = {.feed = &feed}, .is_own = is_own, .open = feed.streams});
  for (const std::string& stream : feed.streams) claimant.current[stream];
  for (const StoredLoad& stored : loads_) {
    const LoadKey& key = stored.load->key;
    const bool is_apart = key.target != feed.key.target || key.bounded != feed.key.bounded;
    if (is_apart && !IsMigrated(&stored)) continue;
    const bool is_of_script = stored.sink->job->id == spec_.id ||
                              stored.sink->job->id == spec_.plain_id || IsSameScript(*stored.load);
    if (stored.is_finished && !(with_finished_ && is_of_script)) continue;
    bool covers_any = false;
    for (auto& [stream, covering] : claimant.current) {
      if (!Covers(stored, feed, stream)) continue;
      covering.push_back(&stored);
      covers_any = true;
    }
    if (covers_any && feed.survey->IsSameServer(stored.position)) {
      claimant.same_server.insert(&stored);
    }
  }
  claimant.match.related = claimant.same_server;
  for (auto& [stream, covering] : claimant.current) {
    covering =
        Where(covering, [&](auto* stored) { return !IsShadowed(claimant, stored, covering); });
    if (const StoredLoad* own = FindOwn(claimant, stream)) Take(claimant, stream, own);
  }
}

const StoredLoad* Claims::FindOwn(const Claimant& claimant, const std::string& stream) const {
  for (const StoredLoad* stored : claimant.OnSameServer(stream)) {
    if (stored->load->key == claimant.feed().key && !IsReplaced(stored)) return stored;
  }
  const bool is_plain = claimant.is_own && claimant.feed().key.job.empty();
  return is_plain ? FindMigrated(claimant, stream) : nullptr;
}

// Version 1 knew the statement, but not its queries. The record of this very job comes first.
const StoredLoad* Claims::FindMigrated(const Claimant& claimant, const std::string& stream) const {
  const Loads live = Where(claimant.OnSameServer(stream), std::not_fn(IsReplaced));
  const auto of_this_job = [&](const StoredLoad* stored) {
    return FindVersion1Origin(*stored->load)->job_id == spec_.plain_id;
  };
  Loads migrated = Where(live, IsMigrated);
  if (std::ranges::any_of(migrated, of_this_job)) migrated = Where(migrated, of_this_job);
  migrated = Where(migrated, [&](const StoredLoad* stored) {
    return FindVersion1Origin(*stored->load)->statement_digest == spec_.statement_digest;
  });
  const auto rank = [&](const StoredLoad* stored) {
    return std::pair(stored->load->source == claimant.feed().source_key, stored->load->run);
  };
  return migrated.empty() ? nullptr : std::ranges::max(migrated, {}, rank);
}

void Claims::Take(Claimant& claimant, const std::string& stream, const StoredLoad* stored) {
  claimant.match.taken[stored].insert(stream);
  claimant.open.erase(stream);
  taken_.emplace(stored, stream);
}

void Claims::TakeAsEdit(Claimant& claimant, const std::string& stream, const StoredLoad* stored) {
  Take(claimant, stream, stored);
  claimant.match.edited.insert(stored);
  edited_.insert(stored);
}

void Claims::Displace(Claimant& claimant, const std::string& stream, const StoredLoad* stored) {
  claimant.match.displaced[stored].insert(stream);
  taken_.emplace(stored, stream);
}

const StoredLoad* Claims::FindPassedOn(const Claimant& claimant, const std::string& stream) const {
  const auto insert_of = [&](const Feed& feed) {
    return spec_.plan.sources[feed.source].branches[feed.branches.front()].insert;
  };
  const Loads free = Where(claimant.OnSameServer(stream), [&](const StoredLoad* stored) {
    return !IsReplaced(stored) && !IsTaken(stored, stream);
  });
  for (const Claimant& other : claimants_) {
    if (!other.is_own || insert_of(other.feed()) != insert_of(claimant.feed())) continue;
    for (const StoredLoad* stored : free) {
      if (stored->load->key == other.feed().key) return stored;
    }
  }
  return nullptr;
}

Loads Claims::FindUnclaimed(const Claimant& claimant, const std::string& stream) const {
  return Where(claimant.current.at(stream), [&](const StoredLoad* stored) {
    if (IsReplaced(stored)) return false;
    // A migrated load stands for all the queries of its statement.
    if (IsMigrated(stored)) return !IsSiblingsJob(*stored);
    // A stream may pass between two queries that are both known, and neither is an edit.
    const LoadKey &key = claimant.feed().key, &other = stored->load->key;
    if (other != key && HasRun(key) && (IsInScript(other) || HasHeir(*stored, stream))) {
      return false;
    }
    return !IsTaken(stored, stream) || (spec_.flags.resume && edited_.contains(stored));
  });
}

int64_t Claims::CountRivals(const Claimant& claimant, const std::string& stream,
                            bool with_siblings) const {
  return std::ranges::count_if(claimants_, [&](const Claimant& other) {
    return (with_siblings || other.is_own) && other.open.contains(stream) &&
           (HasRun(claimant.feed().key) || !HasRun(other.feed().key)) &&
           other.feed().key.partition == claimant.feed().key.partition &&
           other.feed().survey->server() == claimant.feed().survey->server();
  });
}

bool Claims::IsInScript(const LoadKey& key) const {
  return std::ranges::any_of(claimants_,
                             [&](auto& claimant) { return claimant.feed().key == key; });
}

bool Claims::HasRun(const LoadKey& key) const {
  return std::ranges::any_of(loads_, [&](const StoredLoad& stored) {
    return stored.load->key == key && !IsReplaced(&stored);
  });
}

bool Claims::WasRenamed(const LoadKey& key) const {
  return std::ranges::any_of(loads_, [&](const StoredLoad& stored) {
    return stored.load->key == key && IsReplaced(&stored) && stored.load->source.empty();
  });
}

bool Claims::HasHeir(const StoredLoad& stored, const std::string& stream) const {
  return std::ranges::any_of(claimants_, [&](const Claimant& claimant) {
    const LoadKey &key = claimant.feed().key, &old = stored.load->key;
    return key.partition == old.partition && key.job == old.job && !HasRun(key) &&
           claimant.feed().streams.contains(stream) &&
           (claimant.open.contains(stream) || claimant.match.edited.contains(&stored));
  });
}

bool Claims::RanWithout(const StoredLoad& candidate, const std::string& stream) const {
  const LoadKey& key = candidate.load->key;
  int64_t last_run = 0;
  bool was_edited = false;
  for (const StoredLoad& stored : loads_) {
    if (stored.load->key != key) continue;
    was_edited = was_edited || IsReplaced(&stored);
    if (!IsReplaced(&stored)) last_run = std::max(last_run, stored.load->run);
  }
  return std::ranges::any_of(loads_, [&](const StoredLoad& other) {
    // A query that was edited while this stream was taken out has run on as its edit.
    if (was_edited && !IsTaken(&other, stream)) return false;
    return other.load->key.job == key.job && other.load->run > last_run &&
           other.load->run != spec_.script.start_time && IsOfScript(other);
  });
}

// Two scripts with neither a file name nor a `pipeline.name` may have nothing in common.
bool Claims::IsSameScript(const Load& load) const {
  return load.script == spec_.script.file && load.name == spec_.options.name.value_or("") &&
         !(load.script.empty() && load.name.empty());
}

// A query that moves to another script takes along the streams that it no longer reads.
bool Claims::IsOfScript(const StoredLoad& stored) const {
  const Load* latest = stored.load;
  for (const StoredLoad& other : loads_) {
    if (other.load->key == latest->key && !IsReplaced(&other) && other.load->run > latest->run) {
      latest = other.load;
    }
  }
  return !IsMigrated(&stored) && (!latest->key.job.empty() || IsSameScript(*latest));
}

bool Claims::IsSiblingsJob(const StoredLoad& stored) const {
  const std::string id = FindVersion1Origin(*stored.load)->job_id;
  return id != spec_.plain_id &&
         std::ranges::any_of(spec_.script.siblings, [&](const auto& sibling) {
           return sibling.first == id || MakeJobId(sibling.second, 0) == id;
         });
}

}  // namespace inlet
