#include "runtime/progress/start_notes.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/event_time.h"
#include "runtime/progress/sink_checks.h"

namespace inlet {
namespace {

using Notes = std::vector<StartDecision::Note>;

void ExplainResumed(const JobSpec& spec, const FeedMatch& match, Notes& notes) {
  const Feed& feed = *match.feed;
  const std::string& table = spec.plan.sinks[feed.sink].table;
  std::string startup;
  for (const auto& [stored, streams] : match.taken) {
    const Checkpoint& checkpoint = stored->sink->checkpoint();
    const StoredJob& job = *stored->sink->job;
    const bool is_edit = match.edited.contains(stored) && stored->load->key.query != feed.key.query;
    // A load that was not running has stood still since its last run.
    const std::string place = stored->load->state == Load::State::kRunning
                                  ? fmt::format("checkpoint {}{} of {}", checkpoint.number,
                                                job.id == spec.id ? "" : " of job " + job.Name(),
                                                EventTimeFrame{.zone = spec.zone}.Format(
                                                    checkpoint.time, /*is_instant=*/true))
                                  : "where this query last stopped";
    notes.push_back({is_edit ? LogLevel::kNotice : LogLevel::kInfo,
                     fmt::format("{} resumes {} from {}{}", table, feed.Describe(streams), place,
                                 is_edit ? "; its query was edited, and the rows that are stored "
                                           "stay as they are"
                                         : "")});
    if (stored->load->startup != feed.traits.startup) startup = stored->load->startup;
  }
  if (startup.empty()) return;
  notes.push_back(
      {LogLevel::kNotice,
       fmt::format(
           "the startup mode of {} is now {}, but {} began at {} and resumes. To start from "
           "there instead, run once with --fresh",
           feed.Describe(feed.streams), Excerpt(feed.traits.startup, 300), table,
           Excerpt(startup, 300))});
}

StartDecision::Note ExplainNew(const JobSpec& spec, const StoredJobs& stored,
                               const FeedMatch& match) {
  const Feed& feed = *match.feed;
  const std::vector<const StoredSink*> records = stored.SinksOf(spec, feed.sink);
  const auto is_own = [&](const StoredSink* record) { return record->job->id == spec.id; };
  const bool was_emptied = !stored.contents[feed.sink].has_rows &&
                           std::ranges::none_of(records, is_own) && HasCommitted(spec, spec.id);
  std::string_view reason = "as it has not loaded that before";
  if (spec.flags.fresh) {
    reason = "as --fresh says";
  } else if (match.refills_state) {
    reason = "as the state that held its rows starts empty";
  } else if (was_emptied) {
    reason = "as what it wrote was dropped or emptied since its last run, so it starts over";
  } else if (match.taken.empty() && !match.related.empty()) {
    reason = "as this query has no position of its own; other queries keep theirs";
  }
  const bool is_expected = spec.flags.fresh || (records.empty() && !was_emptied);
  return {is_expected ? LogLevel::kInfo : LogLevel::kNotice,
          fmt::format(
              "{} starts {} from {}, {}", spec.plan.sinks[feed.sink].table,
              feed.Describe(spec.flags.fresh || match.refills_state ? feed.streams : match.added),
              feed.traits.startup.empty() ? "the beginning" : Excerpt(feed.traits.startup, 300),
              reason)};
}

}  // namespace

Notes ExplainStart(const JobSpec& spec, const StoredJobs& stored,
                   const std::vector<FeedMatch>& matches) {
  Notes notes;
  for (const FeedMatch& match : matches) {
    if (!spec.flags.fresh && !match.refills_state) ExplainResumed(spec, match, notes);
    // A bounded job starts anew each time, which is no news.
    if (!spec.plan.bounded() && (spec.flags.fresh || match.refills_state || !match.added.empty())) {
      notes.push_back(ExplainNew(spec, stored, match));
    }
  }
  return notes;
}

}  // namespace inlet
