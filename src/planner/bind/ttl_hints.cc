#include "planner/bind/ttl_hints.h"

#include "base/text.h"

namespace inlet::planner {
namespace {

std::string HintNameOf(const sql::TableRef& table) {
  const auto* named = std::get_if<sql::NamedTable>(&table.node);
  return table.alias.empty() && named != nullptr ? named->name.parts.back() : table.alias;
}

void CollectHintNames(const sql::TableRef& table, std::vector<std::string>& names) {
  if (const auto* join = std::get_if<sql::Join>(&table.node)) {
    CollectHintNames(*join->left, names);
    CollectHintNames(*join->right, names);
  }
  names.push_back(HintNameOf(table));
}

Result<std::optional<Duration>> ReadTtl(const Properties& hints, const std::string& name) {
  return hints.Find(Option<Duration>({.name = name}));
}

}  // namespace

Status CheckTtlHints(const sql::Select& select) {
  std::vector<std::string> names;
  if (select.from) CollectHintNames(*select.from, names);
  for (const auto& [name, entry] : select.state_ttls.entries()) {
    if (std::ranges::count(names, name) == 0) {
      return ErrorAt(entry.key_span,
                     "STATE_TTL names '{}', which is no table of this FROM; a table with an alias "
                     "is named by that{}",
                     Excerpt(name), DidYouMean(name, names));
    }
    ARROW_RETURN_NOT_OK(ReadTtl(select.state_ttls, name));
  }
  return Status::OK();
}

std::optional<Duration> FindTtlHint(const Properties* hints, const sql::TableRef& table) {
  return hints != nullptr ? ReadTtl(*hints, HintNameOf(table)).ValueOr(std::nullopt) : std::nullopt;
}

}  // namespace inlet::planner
