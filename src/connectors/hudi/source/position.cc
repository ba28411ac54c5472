#include "connectors/hudi/source/position.h"

#include <algorithm>

#include "base/text.h"

namespace inlet::hudi::source {

NLOHMANN_JSON_SERIALIZE_ENUM(Part::Kind, {{Part::Kind::kMerged, "merged"},
                                          {Part::Kind::kUnmerged, "unmerged"},
                                          {Part::Kind::kRemovals, "removals"},
                                          {Part::Kind::kRest, "rest"},
                                          {Part::Kind::kLeftOut, "left_out"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Part, kind, partition, base, logs, new_base,
                                                is_contested)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommitSet, latest, except, completed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, before, through, commit, replays, parts, rows)

std::vector<std::string> PendingChanges(const Timeline& timeline) {
  std::vector<std::string> pending;
  for (const Instant& instant : timeline.instants()) {
    if (!instant.is_completed() && instant.action <= Action::kReplaceCommit) {
      pending.push_back(instant.time);
    }
  }
  return pending;
}

CommitSet CommitSet::Of(const Timeline& timeline) {
  CommitSet set;
  for (const Instant& commit : timeline.CompletedWrites()) {
    set.latest = std::max(set.latest, commit.time);
    set.completed = std::max(set.completed, commit.completion_time);
  }
  for (const std::string& instant : PendingChanges(timeline)) {
    if (instant < set.latest) set.except.insert(instant);
  }
  return set;
}

CommitSet CommitSet::Before(const std::string& start, const Timeline& timeline,
                            const std::vector<Instant>& later) {
  CommitSet set{.latest = start, .except = {start}};
  bool by_completion = false;
  for (const Instant& commit : later) {
    if (commit.time < start) set.except.insert(commit.time);
  }
  for (const Instant& instant : timeline.instants()) {
    by_completion |= !instant.completion_time.empty();
  }
  for (const std::string& instant : PendingChanges(timeline)) {
    if (by_completion && instant < start) set.except.insert(instant);
  }
  return set;
}

CommitSet CommitSet::With(const Instant& commit,
                          const std::vector<std::string>& outstanding) const {
  CommitSet set{.latest = std::max(latest, commit.time),
                .completed = std::max(completed, commit.completion_time)};
  for (const std::string& instant : outstanding) {
    if (instant <= set.latest && instant != commit.time && !Has(instant))
      set.except.insert(instant);
  }
  if (commit.time < latest && !ends_at_commit()) set.except.insert(latest);
  return set;
}

Result<Position> Position::Parse(const Split& split) {
  try {
    return split.position.get<Position>();
  } catch (const Json::exception& error) {
    return Error(
        "the saved position in Hudi split '{}' cannot be read ({}); start over with --fresh",
        Excerpt(split.id), error.what());
  }
}

Json Position::ToJson() const { return *this; }

}  // namespace inlet::hudi::source
