#include "planner/bind/select_hints.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace inlet::planner {
namespace {

const Option<std::string> kHintedTable{{.name = "table"}};
const Option<std::string> kRetryPredicate{{.name = "retry-predicate", .choices = {"lookup_miss"}}};
const Option<std::string> kRetryStrategy{{.name = "retry-strategy", .choices = {"fixed_delay"}}};
const Option<Duration> kRetryDelay{{.name = "fixed-delay"}};
const Option<int64_t> kRetryAttempts{{.name = "max-attempts"}};
// These tune asynchronous calls. A lookup asks for a batch of keys at once instead.
const Option<bool> kAsync{{.name = "async"}};
const Option<std::string> kAsyncOrder{{.name = "output-mode"}};
const Option<int64_t> kAsyncCapacity{{.name = "capacity"}};
const Option<Duration> kAsyncTimeout{{.name = "timeout"}};

std::string HintNameOf(const sql::TableRef& table) {
  const auto* named = std::get_if<sql::NamedTable>(&table.node);
  return table.alias.empty() && named != nullptr ? named->name.parts.back() : table.alias;
}

void CollectTables(const sql::TableRef& table, std::vector<const sql::TableRef*>& tables) {
  if (const auto* join = std::get_if<sql::Join>(&table.node)) {
    CollectTables(*join->left, tables);
    CollectTables(*join->right, tables);
  }
  tables.push_back(&table);
}

Result<std::optional<Duration>> ReadTtl(const Properties& hints, const std::string& name) {
  return hints.Find(Option<Duration>({.name = name}));
}

// Releases of Flink differ in whether they take the alias or the table's own name.
bool IsLookupHintOf(const sql::Hint& hint, const sql::TableRef& table) {
  const std::string name = hint.options.GetText(kHintedTable.name).value_or("");
  const auto* named = std::get_if<sql::NamedTable>(&table.node);
  return named != nullptr &&
         (name == table.alias || ("." + name).ends_with("." + named->name.parts.back()));
}

Result<LookupRetry> ReadRetry(const sql::Hint& hint) {
  const Properties& options = hint.options;
  ARROW_ASSIGN_OR_RAISE(const auto predicate, options.Find(kRetryPredicate));
  ARROW_ASSIGN_OR_RAISE(const auto strategy, options.Find(kRetryStrategy));
  ARROW_ASSIGN_OR_RAISE(const auto delay, options.Find(kRetryDelay));
  ARROW_ASSIGN_OR_RAISE(const auto attempts, options.Find(kRetryAttempts));
  if (!predicate && !strategy && !delay && !attempts) return LookupRetry();
  if (!predicate || !strategy || !delay || !attempts) {
    return ErrorAt(hint.name.span,
                   "a LOOKUP hint that retries needs all of 'retry-predicate' = 'lookup_miss', "
                   "'retry-strategy' = 'fixed_delay', 'fixed-delay' and 'max-attempts'");
  }
  if (*attempts < 1)
    return ErrorAt(options.SpanOf(kRetryAttempts), "'max-attempts' must be 1 or more");
  return LookupRetry{std::min<Duration>(*delay, std::chrono::years(1)), *attempts};
}

Status CheckLookupHint(const sql::Hint& hint, const std::vector<const sql::TableRef*>& tables,
                       const std::vector<std::string>& names) {
  const OptionList known = {&kHintedTable, &kRetryPredicate, &kRetryStrategy,
                            &kRetryDelay,  &kRetryAttempts,  &kAsync,
                            &kAsyncOrder,  &kAsyncCapacity,  &kAsyncTimeout};
  // Flink passes over other keys, so scripts have them.
  for (const Status& unknown : hint.options.UnknownKeys(known, "a LOOKUP hint"))
    LogWarning("{}", unknown.message());
  const std::string name = hint.options.GetText(kHintedTable.name).value_or("");
  if (name.empty()) return ErrorAt(hint.name.span, "a LOOKUP hint must name its 'table'");
  if (std::ranges::none_of(tables, [&](const auto* each) { return IsLookupHintOf(hint, *each); })) {
    return ErrorAt(hint.options.SpanOf(kHintedTable),
                   "LOOKUP names '{}', which is no table of this FROM{}", Excerpt(name),
                   DidYouMean(name, names));
  }
  return ReadRetry(hint).status();
}

}  // namespace

Status CheckHints(const sql::Select& select) {
  std::vector<const sql::TableRef*> tables;
  if (select.from) CollectTables(*select.from, tables);
  std::vector<std::string> names;
  for (const sql::TableRef* table : tables) names.push_back(HintNameOf(*table));
  for (const auto& [name, entry] : select.hints.state_ttls.entries()) {
    if (std::ranges::count(names, name) == 0) {
      return ErrorAt(entry.key_span,
                     "STATE_TTL names '{}', which is no table of this FROM; a table with an alias "
                     "is named by that{}",
                     Excerpt(name), DidYouMean(name, names));
    }
    ARROW_RETURN_NOT_OK(ReadTtl(select.hints.state_ttls, name));
  }
  for (const sql::Hint& hint : select.hints.lookups)
    ARROW_RETURN_NOT_OK(CheckLookupHint(hint, tables, names));
  return Status::OK();
}

std::optional<Duration> FindTtlHint(const sql::SelectHints* hints, const sql::TableRef& table) {
  if (hints == nullptr) return std::nullopt;
  return ReadTtl(hints->state_ttls, HintNameOf(table)).ValueOr(std::nullopt);
}

LookupRetry FindRetryHint(const sql::SelectHints* hints, const sql::TableRef& table) {
  if (hints == nullptr) return {};
  const auto hint = std::ranges::find_if(
      hints->lookups, [&](const sql::Hint& each) { return IsLookupHintOf(each, table); });
  return hint != hints->lookups.end() ? ReadRetry(*hint).ValueOr(LookupRetry()) : LookupRetry();
}

}  // namespace inlet::planner
