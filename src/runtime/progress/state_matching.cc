#include "runtime/progress/state_matching.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/checkpoint/job_checkpoints.h"
#include "runtime/checkpoint/state_upkeep.h"
#include "state/record.h"

namespace inlet {
namespace {

const SavedState* StateOf(const StoredLoad& stored) {
  const SavedStates& states = stored.sink->checkpoint().states;
  const auto found = states.find(stored.load->saved_state);
  return found != states.end() ? &found->second : nullptr;
}

/// An earlier instance may have saved one more checkpoint, and deleted the files that it replaced.
Status CheckStillLatest(Storage& storage, const StoredFolder& folder) {
  ARROW_ASSIGN_OR_RAISE(const auto latest,
                        CheckpointStore(storage, folder.directory).LatestNumber());
  return latest > folder.highest ? NumberTaken(*latest) : Status::OK();
}

std::string ListNames(const std::set<std::string>& names) {
  if (names.size() == 1) return *names.begin();
  return fmt::format("{} and {}", fmt::join(names.begin(), std::prev(names.end()), ", "),
                     *names.rbegin());
}

std::string_view HowToStartOver(const SinkPlan& sink) {
  return sink.sink->traits().location ? "drop or truncate the table, so that its queries start over"
                                      : "start over with --fresh";
}

}  // namespace

// A stream that was left out for some runs comes back to the state that the others have reached.
StateMatcher::FeedState StateMatcher::Trace(const FeedMatch& match) const {
  FeedState feed;
  const JobGraph& graph = spec_.plan.stateful;
  for (const size_t branch : match.feed->branches) {
    const std::optional<Target>& via = spec_.plan.sources[match.feed->source].branches[branch].via;
    if (!via) continue;
    for (const auto& [index, inputs] : graph.OperatorsFrom(*via)) {
      if (graph.operators[index].state) feed.operators[index] |= inputs;
    }
  }
  if (spec_.flags.fresh) return feed;
  for (const auto& [stored, streams] : match.taken) feed.resumed.push_back(stored);
  const auto recency = [](const StoredLoad* stored) {
    return std::pair(stored->load->state == Load::State::kRunning, stored->load->run);
  };
  std::ranges::stable_sort(feed.resumed, std::greater(), recency);
  if (!feed.resumed.empty()) feed.origin = feed.resumed.front();
  return feed;
}

Status StateMatcher::CheckFiles(FeedState& feed) {
  const SavedState* state = feed.origin != nullptr ? StateOf(*feed.origin) : nullptr;
  if (state == nullptr || feed.operators.empty()) return Status::OK();
  const bool may_discard = spec_.flags.discard_state;
  const auto [entry, is_new] = verdicts_.try_emplace(state);
  Status& verdict = entry->second;
  if (is_new) {
    verdict = StateFolderOf(*spec_.host.storage, feed.origin->sink->StateDirectory())
                  .Verify(state->snapshots, /*reads=*/may_discard);
  }
  if (!verdict.IsInvalid()) return verdict;
  ARROW_RETURN_NOT_OK(CheckStillLatest(*spec_.host.storage, *feed.origin->sink->folder));
  if (!may_discard) return verdict;
  if (is_new) {
    decision_.notes.push_back(
        {LogLevel::kWarning,
         "it goes on with empty state, since a state file is missing or damaged"});
  }
  feed.origin = nullptr;
  return Status::OK();
}

Status StateMatcher::CheckNotDrained(const FeedState& feed) const {
  const SavedState* state = feed.origin != nullptr ? StateOf(*feed.origin) : nullptr;
  const auto awaits = [&](const auto& entry) {
    return spec_.plan.stateful.operators[entry.first].awaits_watermarks;
  };
  if (state == nullptr || !state->is_drained || std::ranges::none_of(feed.operators, awaits) ||
      spec_.flags.drain || spec_.flags.resume || spec_.has_started) {
    return Status::OK();
  }
  return Error(
      "--drain has ended this job's input, and every window has fired. To go on all the same, run "
      "once with --resume: a row for a window that has fired is then late. To start over, empty "
      "its tables and run with --fresh");
}

std::string StateMatcher::FindStoredId(size_t index) const {
  const std::string& fingerprint = spec_.plan.stateful.operators[index].state->fingerprint;
  std::optional<std::vector<std::string>> common;
  for (const auto& [match, feed] : feeds_) {
    const auto reached = feed.operators.find(index);
    if (reached == feed.operators.end()) continue;
    if (feed.origin == nullptr) return {};
    for (const StoredLoad* stored : feed.resumed) {
      if (stored != feed.origin && stored->load->state != Load::State::kRunning) continue;
      std::vector<std::string> ids;
      for (const SavedOperator& saved : stored->load->operators) {
        const bool fits = saved.fingerprint == fingerprint && saved.inputs == reached->second &&
                          saved.id.size() == kOperatorIdBytes && !claimed_ids_.contains(saved.id);
        if (fits && (!common || std::ranges::count(*common, saved.id) > 0)) ids.push_back(saved.id);
      }
      common = std::move(ids);
    }
  }
  return common && !common->empty() ? common->front() : "";
}

Status StateMatcher::ReportMisfits(const std::set<std::string>& names, size_t sink) {
  const std::string subject = fmt::format("the state of {} in the query into table {}",
                                          ListNames(names), spec_.plan.sinks[sink].table);
  if (spec_.flags.discard_state) {
    decision_.notes.push_back({LogLevel::kWarning, subject + " is discarded, and starts empty"});
    return Status::OK();
  }
  return Error(
      "{} does not fit the script as it is now: that step or one before it was added, changed or "
      "taken out, or depends on a 'table.local-time-zone' that has changed. Nothing was changed. "
      "Undo the edit; or run once with --discard-state, to go on from the positions with that "
      "state empty; or {}",
      subject, HowToStartOver(spec_.plan.sinks[sink]));
}

Status StateMatcher::ReportNewNormalizing(const Feed& feed) const {
  const SinkPlan& sink = spec_.plan.sinks[feed.sink];
  return Error(
      "the query into table {} kept no state so far, and now needs the last row of each key of "
      "table {}, since an option or an upgrade has changed how that is read. Nothing was changed. "
      "To go on as before, undo the option, or see 'Before you upgrade' in CHANGELOG.md. To apply "
      "every update and delete, {}",
      sink.table, spec_.plan.sources[feed.source].node.table, HowToStartOver(sink));
}

bool StateMatcher::MustRefill(const FeedMatch& match) const {
  const FeedState& feed = feeds_.at(&match);
  const auto is_empty = [&](const auto& reached) {
    return decision_.state_ids[reached.first].empty();
  };
  const auto has_operator = [&](size_t branch) {
    return spec_.plan.sources[match.feed->source].branches[branch].via.has_value();
  };
  return match.feed->traits.bounded && !feed.resumed.empty() && !feed.operators.empty() &&
         std::ranges::all_of(feed.operators, is_empty) &&
         std::ranges::all_of(match.feed->branches, has_operator);
}

// An option or a release may take all state from a query, or give some to one that had none. But
// normalising would lose the updates and deletes of the rows that it has not seen.
bool StateMatcher::MayGoOnWithoutState(const Load& load, const FeedState& feed) const {
  const auto normalizes = [&](const auto& reached) {
    return spec_.plan.stateful.operators[reached.first].name == "ChangelogNormalize";
  };
  return feed.operators.empty() ||
         (load.operators.empty() && std::ranges::none_of(feed.operators, normalizes));
}

Status StateMatcher::Match(std::vector<FeedMatch>& matches) {
  for (const FeedMatch& match : matches) {
    FeedState& feed = feeds_[&match] = Trace(match);
    ARROW_RETURN_NOT_OK(CheckFiles(feed));
    ARROW_RETURN_NOT_OK(CheckNotDrained(feed));
  }
  const std::vector<OperatorNode>& nodes = spec_.plan.stateful.operators;
  std::vector<std::string>& ids = decision_.state_ids;
  ids.resize(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (nodes[index].state) claimed_ids_.insert(ids[index] = FindStoredId(index));
  }
  std::map<size_t, std::set<std::string>> misfits;
  for (const auto& [match, feed] : feeds_) {
    if (feed.origin == nullptr) continue;
    const Load& load = *feed.origin->load;
    if (load.key.query == match->feed->key.query) {
      if (MayGoOnWithoutState(load, feed)) continue;
      if (load.operators.empty() && !spec_.flags.discard_state)
        return ReportNewNormalizing(*match->feed);
    }
    for (const auto& [index, inputs] : feed.operators) {
      if (ids[index].empty()) misfits[match->feed->sink].insert(nodes[index].name);
    }
    for (const SavedOperator& saved : load.operators) {
      if (!claimed_ids_.contains(saved.id)) misfits[match->feed->sink].insert(saved.name);
    }
  }
  for (FeedMatch& match : matches) {
    match.refills_state = MustRefill(match);
    NoteKeptInput(match);
  }
  std::vector<Status> stops;
  for (const auto& [sink, names] : misfits) {
    if (Status verdict = ReportMisfits(names, sink); !verdict.ok()) stops.push_back(verdict);
  }
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (nodes[index].state && ids[index].empty())
      ids[index] = Digest(RandomToken() + RandomToken());
  }
  NoteGrowingState();
  return JoinStops(stops);
}

void StateMatcher::NoteGrowingState() {
  std::set<std::string> names;
  for (const OperatorNode& node : spec_.plan.stateful.operators) {
    if (node.state && node.state->only_grows) names.insert(node.name);
  }
  if (names.empty() || spec_.has_started) return;
  decision_.notes.push_back(
      {LogLevel::kNotice,
       fmt::format(
           "the state of {} grows with every new key or row, and nothing in it expires. To "
           "forget what has not changed for a while, SET 'table.exec.state.ttl' = '7 d', say",
           ListNames(names))});
}

void StateMatcher::NoteKeptInput(const FeedMatch& match) {
  const FeedState& feed = feeds_.at(&match);
  const SourcePlan& source = spec_.plan.sources[match.feed->source];
  const bool reads_tables = !source.query || !source.query->scans.empty();
  if (!match.feed->traits.bounded || !reads_tables || feed.origin == nullptr ||
      feed.operators.empty() || match.refills_state || spec_.has_started) {
    return;
  }
  decision_.notes.push_back(
      {LogLevel::kNotice,
       fmt::format("the query into {} reads {} only once and keeps its rows as state, so it does "
                   "not see later changes to them",
                   spec_.plan.sinks[match.feed->sink].table,
                   match.feed->Describe(match.feed->streams))});
}

void StateMatcher::Describe(const FeedMatch& match, Load& load) {
  const FeedState& feed = feeds_.at(&match);
  for (const auto& [index, inputs] : feed.operators) {
    const OperatorNode& node = spec_.plan.stateful.operators[index];
    const std::string& id = decision_.state_ids[index];
    load.operators.push_back({node.name, node.state->fingerprint, inputs, id});
    if (claimed_ids_.contains(id)) load.saved_state = Keep(*feed.origin, match.feed->sink);
  }
}

std::string StateMatcher::Keep(const StoredLoad& stored, size_t sink) {
  const SavedState* state = StateOf(stored);
  if (state == nullptr) return {};
  const auto [entry, is_new] = kept_.try_emplace({stored.sink->folder, stored.load->saved_state},
                                                 fmt::format("kept-{}", kept_.size() + 1));
  if (is_new) {
    decision_.checkpoint.states[entry->second] = *state;
    const std::string& directory = stored.sink->StateDirectory();
    if (directory != decision_.state_directories[sink])
      decision_.state_origins[entry->second] = directory;
  }
  return entry->second;
}

std::vector<RestoredState> FindRestoredStates(const Checkpoint& checkpoint, const SavedSink& sink) {
  std::vector<RestoredState> restored;
  std::set<std::string> seen;
  for (const Load& load : sink.loads) {
    if (load.state != Load::State::kRunning || load.saved_state.empty()) continue;
    const std::vector<StateSnapshot>& snapshots = checkpoint.states.at(load.saved_state).snapshots;
    auto same = std::ranges::find(restored, snapshots, &RestoredState::snapshots);
    RestoredState& state = same != restored.end() ? *same : restored.emplace_back(snapshots);
    for (const SavedOperator& saved : load.operators) {
      if (seen.insert(saved.id).second) state.operator_ids.push_back(saved.id);
    }
  }
  return restored;
}

}  // namespace inlet
