#include "runtime/job_plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "runtime/api/abilities/merging.h"

namespace inlet {

std::string QueryIdentity(const std::set<std::string>& tables) {
  return fmt::format("query({})", fmt::join(tables, ", "));
}

std::set<std::string> TablesOfIdentity(std::string_view identity) {
  constexpr std::string_view kOpening = "query(";
  if (identity.starts_with(kOpening))
    identity = identity.substr(kOpening.size(), identity.rfind(')') - kOpening.size());
  std::set<std::string> tables;
  for (const std::string& source : SplitList(identity)) {
    for (const std::string& name : SplitText(source, ';')) tables.insert(name);
  }
  return tables;
}

SourceTraits SourcePlan::traits() const {
  if (!query) return node.source->traits();
  return {.identity = query->identity, .bounded = true, .resumable = false};
}

std::vector<size_t> SourcePlan::Sinks() const {
  std::vector<size_t> sinks;
  for (const Branch& branch : branches) {
    if (std::ranges::count(sinks, branch.sink_index) == 0) sinks.push_back(branch.sink_index);
  }
  return sinks;
}

std::vector<SourceTable> SourcePlan::Tables() const {
  return merged.empty() ? std::vector<SourceTable>{{node.table, node.source, traits()}} : merged;
}

Status JobPlan::Arrange(const std::vector<ReaderLayout>& readers) {
  const std::vector<SourcePlan> planned = std::exchange(sources, {});
  std::vector<int> copies(planned.size());
  for (const ReaderLayout& layout : readers) {
    const SourcePlan& whole = planned[layout.source];
    const std::vector<SourceTable> tables = whole.Tables();
    SourcePlan& reader = sources.emplace_back(whole);
    reader.branches.clear();
    reader.merged.clear();
    std::vector<std::shared_ptr<const Source>> members;
    std::vector<std::string> names;
    for (const std::vector<size_t>& branches : layout.tables) {
      for (const size_t branch : branches) {
        reader.branches.emplace_back(whole.branches[branch]).table = members.size();
      }
      const SourceTable& member = tables[whole.branches[branches.front()].table];
      reader.merged.push_back(member);
      members.push_back(member.source);
      if (std::ranges::count(names, member.name) == 0) names.push_back(member.name);
    }
    const int copy = ++copies[layout.source];
    reader.node.table = fmt::to_string(fmt::join(names, ", "));
    if (copy > 1) reader.node.table += fmt::format(" (reader {})", copy);
    const auto* merging = FindAbility<SupportsMerging>(members[0]);
    if (merging == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(reader.node.source, merging->Merge(members, /*is_extra=*/copy > 1));
  }
  return Status::OK();
}

bool JobPlan::bounded() const {
  return std::ranges::all_of(sources, [](const SourcePlan& each) { return each.traits().bounded; });
}

}  // namespace inlet
