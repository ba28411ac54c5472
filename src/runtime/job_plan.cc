#include "runtime/job_plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "runtime/api/abilities/merging.h"

namespace inlet {

bool SourcePlan::Feeds(size_t sink) const {
  return std::ranges::count(branches, sink, &Branch::sink_index) > 0;
}

std::vector<SourceTable> SourcePlan::Tables() const {
  return joined.empty() ? std::vector<SourceTable>{{table, source}} : joined;
}

Status JobPlan::Arrange(const std::vector<ReaderLayout>& readers) {
  const std::vector<SourcePlan> planned = std::exchange(sources, {});
  std::vector<int> copies(planned.size());
  for (const ReaderLayout& layout : readers) {
    const SourcePlan& whole = planned[layout.source];
    const std::vector<SourceTable> tables = whole.Tables();
    SourcePlan& reader = sources.emplace_back(whole);
    reader.branches.clear();
    reader.joined.clear();
    std::vector<std::shared_ptr<const Source>> members;
    std::vector<std::string> names;
    for (const std::vector<size_t>& branches : layout.tables) {
      for (const size_t branch : branches) {
        reader.branches.emplace_back(whole.branches[branch]).table = members.size();
      }
      const SourceTable& member = tables[whole.branches[branches.front()].table];
      reader.joined.push_back(member);
      members.push_back(member.source);
      if (std::ranges::count(names, member.name) == 0) names.push_back(member.name);
    }
    const int copy = ++copies[layout.source];
    reader.table = fmt::to_string(fmt::join(names, ", "));
    if (copy > 1) reader.table += fmt::format(" (reader {})", copy);
    const auto* merging = FindAbility<SupportsMerging>(members[0]);
    if (merging == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(reader.source, merging->Merge(members, /*is_extra=*/copy > 1));
  }
  return Status::OK();
}

bool JobPlan::bounded() const {
  return std::ranges::all_of(sources, [](const auto& s) { return s.source->traits().bounded; });
}

}  // namespace inlet
