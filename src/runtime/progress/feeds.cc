#include "runtime/progress/feeds.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace inlet {
namespace {

// A bounded query has no source to ask. It is one stream, which its identity names.
Result<std::unique_ptr<SourceSurvey>> SurveyTable(const SourceTable& table) {
  if (table.source) return SurveySource(*table.source);
  return std::make_unique<SourceSurvey>(table.traits.identity);
}

}  // namespace

std::string Feed::Describe(const std::set<std::string>& some) const {
  constexpr size_t kMostNamed = 3;
  // A bounded query that reads no table has this identity.
  if (traits.identity == "query()") return "VALUES";
  const std::string noun = survey->stream_noun();
  if (noun.empty() || some.contains(survey->selector())) return Excerpt(traits.identity, 300);
  std::vector<std::string> names;
  for (const std::string& stream : some | std::views::take(kMostNamed)) {
    names.push_back(Excerpt(stream, 300));
  }
  return fmt::format(
      "{}{} {}{}", noun, some.size() == 1 ? "" : "s", fmt::join(names, ", "),
      some.size() > kMostNamed ? fmt::format(" and {} more", some.size() - kMostNamed) : "");
}

Result<std::vector<Feed>> SurveyFeeds(const JobPlan& plan, const std::string& job_id,
                                      const std::string& sink) {
  const auto keys_of = [](const auto& sources, const auto& traits) {
    std::vector<std::string> identities;
    for (const auto& each : sources) identities.push_back(std::invoke(traits, each).identity);
    return NumberRepeats(std::move(identities));
  };
  const std::vector<std::string> source_keys = keys_of(plan.sources, &SourcePlan::traits);
  std::vector<Feed> feeds;
  for (size_t source = 0; source < plan.sources.size(); ++source) {
    const std::vector<Branch>& branches = plan.sources[source].branches;
    const std::vector<SourceTable> tables = plan.sources[source].Tables();
    const std::vector<std::string> slots = keys_of(tables, &SourceTable::traits);
    std::vector<std::shared_ptr<const SourceSurvey>> surveys(tables.size());
    std::map<std::tuple<size_t, size_t, size_t>, size_t> feed_of;
    for (size_t index = 0; index < branches.size(); ++index) {
      const Branch& branch = branches[index];
      if (!sink.empty() && plan.sinks[branch.sink_index].sink->traits().identity != sink) continue;
      const auto [entry, is_new] =
          feed_of.try_emplace({branch.insert, branch.table, branch.sink_index}, feeds.size());
      if (is_new) {
        const SourceTable& table = tables[branch.table];
        std::shared_ptr<const SourceSurvey>& survey = surveys[branch.table];
        if (!survey) {
          ARROW_ASSIGN_OR_RAISE(survey, SurveyTable(table));
        }
        std::set<std::string> streams = survey->streams();
        if (streams.empty()) streams = {survey->selector()};
        // An operator's rows are no copies of the source's, so no snapshot replaces them.
        const auto has_operator = [&](const Branch& other) {
          return other.insert == branch.insert && other.via;
        };
        const bool is_copied = table.source && std::ranges::none_of(branches, has_operator);
        feeds.push_back(
            {.source = source,
             .table = branch.table,
             .sink = branch.sink_index,
             .key = {branch.query, branch.partition, job_id, "", plan.bounded()},
             .traits = table.traits,
             .snapshots = is_copied ? SnapshotTraitsOf(*table.source) : SnapshotTraits(),
             .source_key = source_keys[source],
             .slot = slots[branch.table],
             .survey = survey,
             .streams = std::move(streams)});
      }
      feeds[entry->second].branches.push_back(index);
    }
  }
  return feeds;
}

}  // namespace inlet
