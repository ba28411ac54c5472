#include "runtime/progress/reader_plan.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "runtime/api/abilities/merging.h"
#include "runtime/checkpoint/split_json.h"

namespace inlet {
namespace {

/// The feeds of one source table that are at one position.
struct Cohort {
  std::vector<const FeedMatch*> feeds;
  std::optional<std::vector<Split>> splits;

  const Feed& feed() const { return *feeds.front()->feed; }
};

/// The cohorts of one reader.
using Pack = std::vector<Cohort>;

/// Returns text that is equal for feeds which go on from the same, and "" for those that start.
std::string DescribeStart(const JobSpec& spec, const FeedMatch& match) {
  if (spec.flags.fresh || match.taken.empty() || match.refills_state) return {};
  std::set<std::string> parts;
  for (const auto& [stored, streams] : match.taken) {
    parts.insert(Json{stored->position.slot, stored->position.splits, streams}.dump());
  }
  return Json(parts).dump();
}

Result<std::vector<Split>> ResumeFeed(const FeedMatch& match) {
  std::list<SavedPosition> migrated;
  std::vector<ResumedStreams> parts;
  for (const auto& [stored, streams] : match.taken) {
    parts.push_back({&stored->position, streams});
    if (!stored->position.slot.empty()) continue;
    // Version 1 has no slots, since its readers were always as the plan has them.
    migrated.emplace_back(stored->position).slot = match.feed->slot;
    parts.back().position = &migrated.back();
  }
  ARROW_ASSIGN_OR_RAISE(auto splits, match.feed->survey->Resume(parts, match.added));
  if (parts.size() > 1) std::ranges::sort(splits, {}, &Split::id);
  return splits;
}

bool SamePositions(const std::vector<Split>& left, const std::vector<Split>& right) {
  const auto sorted = [](std::vector<Split> splits) {
    std::ranges::sort(splits, {}, &Split::id);
    return Json(splits);
  };
  return left.size() == right.size() && sorted(left) == sorted(right);
}

Result<std::vector<Cohort>> FormCohorts(const JobSpec& spec, size_t source,
                                        const std::vector<FeedMatch>& matches) {
  std::vector<Cohort> cohorts;
  std::map<std::pair<size_t, std::string>, size_t> by_start;
  for (const FeedMatch& match : matches) {
    if (match.feed->source != source) continue;
    const auto [entry, is_new] =
        by_start.try_emplace({match.feed->table, DescribeStart(spec, match)}, cohorts.size());
    if (is_new) {
      Cohort cohort;
      if (!entry->first.second.empty()) {
        ARROW_ASSIGN_OR_RAISE(cohort.splits, ResumeFeed(match));
      }
      const auto is_level = [&](const Cohort& other) {
        return other.feed().table == match.feed->table && other.splits && cohort.splits &&
               SamePositions(*other.splits, *cohort.splits);
      };
      entry->second = std::ranges::find_if(cohorts, is_level) - cohorts.begin();
      if (entry->second == cohorts.size()) cohorts.push_back(std::move(cohort));
    }
    cohorts[entry->second].feeds.push_back(&match);
  }
  std::ranges::stable_sort(cohorts, {}, [](const Cohort& cohort) {
    return std::pair(!cohort.splits, cohort.feed().table);
  });
  return cohorts;
}

// A reader has one watermark for each split, so cohorts that need theirs do not share one.
Result<std::vector<Pack>> FormPacks(const SourcePlan& source, std::vector<Cohort> cohorts) {
  const bool can_share =
      FindAbility<SupportsMerging>(source.node.source) != nullptr && !source.node.watermark;
  std::vector<Pack> packs;
  std::map<std::optional<std::string>, size_t> by_key;
  for (Cohort& cohort : cohorts) {
    const SourceSurvey& survey = *cohort.feed().survey;
    if (can_share && !cohort.splits && !packs.empty() && packs[0][0].splits) {
      ARROW_ASSIGN_OR_RAISE(cohort.splits, survey.StartBeside(*packs[0][0].splits));
    }
    const auto key =
        cohort.splits ? std::optional(survey.SharingKey(*cohort.splits)) : std::nullopt;
    const size_t pack =
        can_share ? by_key.try_emplace(key, packs.size()).first->second : packs.size();
    if (pack == packs.size()) packs.emplace_back();
    packs[pack].push_back(std::move(cohort));
  }
  return packs;
}

/// Gives the splits the watermarks that they had.
std::vector<SavedSplit> WithClocks(std::vector<Split> splits, const Pack& pack) {
  std::unordered_map<std::string, const SavedSplit*> before;
  for (const Cohort& cohort : pack) {
    for (const auto& [stored, streams] : cohort.feeds.front()->taken) {
      for (const SavedSplit& saved : stored->sink->checkpoint().sources.at(stored->load->source)) {
        const SavedSplit*& known = before[saved.split.id];
        if (known == nullptr || saved.watermark < known->watermark) known = &saved;
      }
    }
  }
  std::vector<SavedSplit> saved;
  for (Split& split : splits) {
    const SavedSplit* known = before[split.id];
    saved.push_back({std::move(split), known != nullptr ? known->watermark : std::nullopt,
                     known != nullptr ? known->quiet_since : NowMillis()});
  }
  return saved;
}

ReaderPlan Outline(size_t source, const Pack& pack) {
  ReaderPlan reader{.layout = {.source = source}};
  std::vector<std::string> identities;
  for (const Cohort& cohort : pack) {
    std::vector<size_t>& branches = reader.layout.tables.emplace_back();
    for (const FeedMatch* match : cohort.feeds) {
      branches.insert(branches.end(), match->feed->branches.begin(), match->feed->branches.end());
    }
    std::ranges::sort(branches);
    identities.push_back(cohort.feed().traits.identity);
  }
  for (std::string& slot : NumberRepeats(std::move(identities))) {
    reader.tables.push_back({std::move(slot), pack[reader.tables.size()].feeds});
  }
  return reader;
}

}  // namespace

Result<std::vector<ReaderPlan>> PlanReaders(const JobSpec& spec,
                                            const std::vector<FeedMatch>& matches) {
  std::vector<Pack> packs;
  std::vector<ReaderPlan> readers;
  std::vector<ReaderLayout> layouts;
  for (size_t source = 0; source < spec.plan.sources.size(); ++source) {
    ARROW_ASSIGN_OR_RAISE(std::vector<Cohort> cohorts, FormCohorts(spec, source, matches));
    ARROW_ASSIGN_OR_RAISE(auto own, FormPacks(spec.plan.sources[source], std::move(cohorts)));
    for (Pack& pack : own) {
      layouts.push_back(readers.emplace_back(Outline(source, pack)).layout);
      packs.push_back(std::move(pack));
    }
  }
  JobSpec arranged{.plan = spec.plan};
  ARROW_RETURN_NOT_OK(arranged.plan.Arrange(layouts));
  const std::vector<std::string> keys = arranged.SourceKeys();
  for (size_t i = 0; i < readers.size(); ++i) {
    readers[i].key = keys[i];
    if (!packs[i].front().splits) continue;
    std::vector<std::vector<Split>> tables;
    for (Cohort& cohort : packs[i]) tables.push_back(std::move(*cohort.splits));
    const auto* merging = FindAbility<SupportsMerging>(arranged.plan.sources[i].node.source);
    ARROW_ASSIGN_OR_RAISE(auto splits,
                          merging != nullptr ? merging->MergePositions(tables) : tables.front());
    readers[i].splits = WithClocks(std::move(splits), packs[i]);
  }
  return readers;
}

}  // namespace inlet
