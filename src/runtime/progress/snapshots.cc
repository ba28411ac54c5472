#include "runtime/progress/snapshots.h"

#include <random>
#include <set>

#include "runtime/checkpoint/version_1.h"

namespace inlet {
namespace {

constexpr TagFamily kUntagged = 0;

RowTag NewTag(TagFamily family) { return RowTag{family} << 32 | std::random_device()(); }

/// A family is made from names alone, so that a job which has lost its records finds it again.
TagFamily NameFamily(const Feed& feed, const std::string& query) {
  const Json names{feed.key.job, feed.key.partition, feed.survey->selector(), feed.survey->server(),
                   query};
  const std::string text = names.dump(-1, ' ', false, Json::error_handler_t::replace);
  return static_cast<TagFamily>(std::stoull(Digest(text), nullptr, 16));
}

/// Returns the families in which the sink's other loads have rows. The loads of one reader take
/// their snapshots together, so they do not count against each other for the rows without a tag.
std::set<TagFamily> FamiliesOfOthers(const FeedMatch& match, const SinkHistory& sink) {
  const Feed& feed = *match.feed;
  const auto is_beside = [&](const LoadKey& key) {
    return std::ranges::any_of(sink.feeds, [&](const Feed* other) {
      return other->key == key && other->source == feed.source;
    });
  };
  std::set<TagFamily> families;
  const auto add = [&](const Load& load, bool is_in_step) {
    std::set<TagFamily> its(load.tags.families.begin(), load.tags.families.end());
    its.insert(load.tags.shared.begin(), load.tags.shared.end());
    if (load.tags.current == 0) its.insert(kUntagged);
    if (is_in_step) its.erase(kUntagged);
    families.merge(its);
  };
  for (const StoredLoad& stored : sink.loads) {
    const Load& load = *stored.load;
    const bool is_its_own =
        match.taken.contains(&stored) || (load.key == feed.key && match.related.contains(&stored));
    if (is_its_own || stored.is_finished || load.state == Load::State::kReplaced) continue;
    const auto is_in_step = [&](const auto& taken) {
      const bool shares_reader = taken.first->load->source == load.source && is_beside(load.key);
      return taken.first->sink == stored.sink && (shares_reader || FindVersion1Origin(load));
    };
    add(load, std::ranges::any_of(match.taken, is_in_step));
  }
  for (const Load& load : sink.started) {
    if (load.state != Load::State::kReplaced) add(load, is_beside(load.key));
  }
  for (const Feed* other : sink.feeds) {
    if (other->source != feed.source) families.insert(kUntagged);
  }
  return families;
}

/// Returns whether a new load owns the rows without a tag: it takes another program's mirror over
/// without a snapshot, or it has lost the record of rows that an earlier release wrote.
bool AdoptsUntaggedRows(const JobSpec& spec, const Feed& feed, const SinkHistory& sink) {
  if (!sink.content.has_rows || feed.key.bounded || !sink.loads.empty()) return false;
  const auto& writers = sink.content.writers;
  if (writers.empty()) return !feed.snapshots.starts_with_snapshot;
  return writers.size() == 1 && writers.contains(spec.plain_id) &&
         writers.begin()->second.time == 0;
}

Status BeginSnapshot(const JobSpec& spec, size_t sink, LoadTags& tags) {
  if (!tags.shared.empty() && !spec.flags.append) {
    return Error(
        "its source is to be read again, but table {} has rows that may be from this source or "
        "from another, so it is not known which of them are gone. Drop the table and its files, "
        "and run its jobs with --fresh. To keep any such row that the source has deleted, run "
        "once with --append instead",
        spec.plan.sinks[sink].table);
  }
  tags = {.current = NewTag(FamilyOf(tags.current)), .families = tags.families, .sweeps = true};
  return Status::OK();
}

bool ExpectsSweep(const Checkpoint& checkpoint) {
  return std::ranges::any_of(checkpoint.sinks, [](const auto& sink) {
    return std::ranges::any_of(sink.second.loads,
                               [](const Load& load) { return load.tags.sweeps; });
  });
}

template <typename AnyCheckpoint>
auto& LoadOf(AnyCheckpoint& checkpoint, const std::string& sink, const std::string& reader,
             const Branch& branch) {
  return *std::ranges::find_if(checkpoint.sinks.at(sink).loads, [&](const Load& load) {
    return load.source == reader && load.key.query == branch.query &&
           load.key.partition == branch.partition;
  });
}

}  // namespace

Result<LoadTags> DecideTags(const JobSpec& spec, const FeedMatch& match, const SinkHistory& sink) {
  const Feed& feed = *match.feed;
  // Each run of a query that reads the clock may be meant to add rows of its own.
  const Branch& branch = spec.plan.sources[feed.source].branches[feed.branches.front()];
  if (!feed.snapshots.mirrors_tables || !CanSweep(*spec.plan.sinks[feed.sink].sink) ||
      (feed.key.bounded && !branch.is_repeatable)) {
    return LoadTags();
  }
  LoadTags tags;
  std::set<TagFamily> own;
  std::set<TagFamily> shared;
  for (const auto& [stored, streams] : match.taken) {
    const LoadTags& old = stored->load->tags;
    if (old.sweeps && match.taken.size() > 1 && !spec.flags.fresh) {
      return Error(
          "a new snapshot of {} is under way, so it cannot be merged with other tables yet. Run "
          "its script once as it was, with --catch-up, and then edit it",
          feed.Describe(streams));
    }
    // A load that is split leaves rows of one family with each part, as an edit that is undone
    // does.
    const bool is_part =
        feed.survey->LeavesOut(stored->position) || stored->load->state == Load::State::kReplaced;
    std::set<TagFamily>& kept = is_part ? shared : own;
    kept.insert(old.families.begin(), old.families.end());
    if (old.current == 0) kept.insert(kUntagged);
    shared.insert(old.shared.begin(), old.shared.end());
    if (&kept == &own && old.current != 0) tags = {.current = old.current, .sweeps = old.sweeps};
  }
  if (AdoptsUntaggedRows(spec, feed, sink)) own.insert(kUntagged);
  const std::set<TagFamily> others = FamiliesOfOthers(match, sink);
  for (const TagFamily family : others) {
    if (own.erase(family) > 0) shared.insert(family);
  }
  const auto is_free = [&](TagFamily family) {
    return family != kUntagged && !others.contains(family) && !shared.contains(family);
  };
  // Jobs that end keep no record, so each of their queries has its own family.
  for (std::string query = feed.key.bounded ? feed.key.query : ""; !is_free(FamilyOf(tags.current));
       query += feed.key.query) {
    tags = {.current = NewTag(NameFamily(feed, query))};
  }
  own.insert(FamilyOf(tags.current));
  const bool starts = spec.flags.fresh || match.taken.empty();
  // The same query may have loaded the table in a job that ended with its snapshot.
  if (const TagFamily earlier = NameFamily(feed, feed.key.query); starts && is_free(earlier)) {
    own.insert(earlier);
  }
  if (starts && !sink.content.has_rows) {
    return LoadTags{.current = tags.current, .families = {FamilyOf(tags.current)}};
  }
  tags.families.assign(own.begin(), own.end());
  tags.shared.assign(shared.begin(), shared.end());
  if (starts && feed.snapshots.starts_with_snapshot) {
    ARROW_RETURN_NOT_OK(BeginSnapshot(spec, feed.sink, tags));
  } else if (starts) {
    tags.sweeps = false;
  }
  return tags;
}

Status BeginSnapshots(const JobSpec& spec, size_t reader, Checkpoint& checkpoint) {
  const std::vector<std::string> sinks = spec.SinkKeys();
  const std::string key = spec.SourceKeys()[reader];
  for (const Branch& branch : spec.plan.sources[reader].branches) {
    LoadTags& tags = LoadOf(checkpoint, sinks[branch.sink_index], key, branch).tags;
    if (tags.current != 0) ARROW_RETURN_NOT_OK(BeginSnapshot(spec, branch.sink_index, tags));
  }
  return Status::OK();
}

void ApplyTags(const JobSpec& spec, const Checkpoint& checkpoint, AttemptSpec& attempt) {
  const std::vector<std::string> sinks = spec.SinkKeys();
  const std::vector<std::string> readers = spec.SourceKeys();
  for (size_t reader = 0; reader < readers.size(); ++reader) {
    std::vector<RowTag>& tags = attempt.tags.emplace_back();
    for (const Branch& branch : spec.plan.sources[reader].branches) {
      const Load& load = LoadOf(checkpoint, sinks[branch.sink_index], readers[reader], branch);
      tags.push_back(load.tags.current);
      if (load.tags.sweeps) attempt.sweeping_sinks.insert(branch.sink_index);
    }
  }
}

// Loads may share the rows without a tag, so a sink waits for the last of its snapshots.
std::vector<std::vector<Sweep>> FindDueSweeps(const JobSpec& spec, const Checkpoint& checkpoint) {
  std::vector<std::vector<Sweep>> sweeps(spec.plan.sinks.size());
  if (!ExpectsSweep(checkpoint)) return sweeps;
  const std::vector<std::string> sinks = spec.SinkKeys();
  const std::vector<std::string> readers = spec.SourceKeys();
  std::set<size_t> waiting;
  for (size_t reader = 0; reader < readers.size(); ++reader) {
    const SourcePlan& source = spec.plan.sources[reader];
    const std::vector<Split> splits = PositionsOf(checkpoint.sources.at(readers[reader]));
    for (const Branch& branch : source.branches) {
      const LoadTags& tags =
          LoadOf(checkpoint, sinks[branch.sink_index], readers[reader], branch).tags;
      if (!tags.sweeps) continue;
      sweeps[branch.sink_index].push_back({tags.families, tags.current});
      if (!SnapshotStateOf(*source.node.source, splits, branch.table).is_complete) {
        waiting.insert(branch.sink_index);
      }
    }
  }
  for (const size_t sink : waiting) sweeps[sink].clear();
  return sweeps;
}

void EndSweeps(SavedSink& sink) {
  for (Load& load : sink.loads) {
    if (load.state != Load::State::kRunning || !load.tags.sweeps) continue;
    load.tags = {.current = load.tags.current, .families = {FamilyOf(load.tags.current)}};
  }
}

}  // namespace inlet
