#include "session/completion.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.h"
#include "functions/expression.h"
#include "sql/parser.h"

namespace inlet {
namespace {

using Names = std::vector<std::string>;

bool IsWordByte(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte == '_' || byte == '.' || byte >= 0x80;
}

Names Words(std::string_view text) {
  std::string spaced(text);
  std::erase(spaced, '`');
  std::ranges::replace_if(spaced, std::not_fn(IsWordByte), ' ');
  Names words = SplitText(spaced, ' ');
  std::erase(words, "");
  return words;
}

bool IntroducesTable(std::string_view word) {
  static const std::set<std::string> kWords = {"DESC", "DESCRIBE",  "FROM",       "INTO",
                                               "JOIN", "OVERWRITE", "PARTITIONS", "TABLE",
                                               "USE",  "VIEW",      "CATALOG",    "DATABASE"};
  return kWords.contains(ToUpper(word));
}

void Append(Names& names, Result<Names> more) {
  if (more.ok()) names.insert(names.end(), more->begin(), more->end());
}

Result<Names> Databases(const CatalogManager& catalogs, const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(const auto catalog, catalogs.GetCatalog(name));
  return catalog->ListDatabases();
}

/// The catalogs, databases and tables that can follow the qualifier, which may be empty.
Names Objects(const CatalogManager& catalogs, const Names& qualifier) {
  const std::string& current = catalogs.current_catalog();
  Names names;
  if (qualifier.empty()) {
    names = catalogs.ListCatalogs();
    Append(names, catalogs.ListTables(current, catalogs.current_database()));
  }
  if (qualifier.size() < 2) {
    Append(names, Databases(catalogs, qualifier.empty() ? current : qualifier[0]));
  }
  if (qualifier.size() == 1 || qualifier.size() == 2) {
    Append(names,
           catalogs.ListTables(qualifier.size() == 2 ? qualifier[0] : current, qualifier.back()));
  }
  return names;
}

Result<Names> Columns(const CatalogManager& catalogs, const std::string& table) {
  ARROW_ASSIGN_OR_RAISE(const QualifiedName name, catalogs.Qualify(SplitText(table, '.')));
  ARROW_ASSIGN_OR_RAISE(const ResolvedTable found, catalogs.GetTable(name));
  Names names;
  for (const Column& column : found.definition.columns) names.push_back(column.name);
  return names;
}

Names ColumnsInScope(const CatalogManager& catalogs, std::string_view statement) {
  const Names words = Words(statement);
  Names names;
  for (size_t i = 1; i < words.size(); ++i) {
    if (IntroducesTable(words[i - 1])) Append(names, Columns(catalogs, words[i]));
  }
  return names;
}

/// Keywords and functions, in the case in which `typed` was begun.
Names LanguageWords(const std::string& typed) {
  Names names = sql::Keywords();
  for (const FunctionInfo& function : ListFunctions()) names.push_back(function.name);
  if (typed != ToUpper(typed)) std::ranges::transform(names, names.begin(), ToLower);
  return names;
}

}  // namespace

CompletionHints Complete(std::string_view statement, size_t position,
                         const CatalogManager& catalogs) {
  const std::string_view before = statement.substr(0, position);
  const auto dotted = std::find_if_not(before.rbegin(), before.rend(), IsWordByte).base();
  Names qualifier = SplitText({dotted, before.end()}, '.');
  const std::string typed = qualifier.back();
  qualifier.pop_back();

  const Names earlier = Words({before.begin(), dotted});
  const bool wants_object = !earlier.empty() && IntroducesTable(earlier.back());
  std::set<std::string> hints;
  const auto offer = [&](const Names& names) {
    for (const std::string& name : names) {
      if (EqualsIgnoreCase(name.substr(0, typed.size()), typed)) hints.insert(name);
    }
  };
  offer(wants_object ? Objects(catalogs, qualifier) : ColumnsInScope(catalogs, statement));
  if (qualifier.empty() && (!wants_object || hints.empty())) offer(LanguageWords(typed));
  return {before.size() - typed.size(), {hints.begin(), hints.end()}};
}

}  // namespace inlet
