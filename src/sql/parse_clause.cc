// Names, option lists and the other small clauses that many statements share.
#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

void ParseProperty(TokenStream& in, Properties& properties) {
  const Span key_span = in.NextSpan();
  const std::string key = in.ExpectString("an option's name");
  in.Expect("=");
  const Span value_span = in.NextSpan();
  std::string value = in.ExpectOptionValue(key);
  if (properties.GetText(key).value_or(value) != value) {
    LogWarning("option '{}' is given twice; the last value counts", Excerpt(key));
  }
  properties.Set(key, std::move(value), key_span, value_span);
}

void SkipHintArguments(TokenStream& in) {
  if (!in.Accept("(")) return;
  while (!in.Accept(")")) {
    if (in.AtEnd()) in.Fail("')'");
    in.Take();
  }
}

/// Returns the hints that have one of these names, with their names in upper case.
std::vector<Hint> ParseHints(TokenStream& in, std::initializer_list<std::string_view> names) {
  std::vector<Hint> hints;
  if (!in.Accept("/*+")) return hints;
  do {
    // Flink quotes the word in the views that it stores.
    Identifier name = in.ExpectAnyWord("a hint");
    name.text = ToUpper(name.text);
    if (std::ranges::count(names, name.text) > 0) {
      hints.push_back({name, ParseProperties(in)});
    } else if (std::ranges::count(kHeededHints, name.text) > 0) {
      FailAt(name.span, "syntax error: {}", kPlacesOfHints);
    } else {
      SkipHintArguments(in);
    }
  } while (in.ExpectAny({",", "*/"}) == ",");
  return hints;
}

PartitionValue ParsePartitionValue(TokenStream& in) {
  PartitionValue entry{.key = ParseColumnName(in)};
  if (!in.AcceptAny({"<", "<=", ">", ">=", "<>"}).empty()) {
    FailAt(entry.key.span, "a range of partitions is not supported; name each one with =");
  }
  if (in.Accept("=")) {
    entry.value = ParseLiteral(in);
    if (!entry.value) in.Fail("a literal, such as '2026-03-01'");
  }
  return entry;
}

}  // namespace

Name ParseName(TokenStream& in, std::string_view what, size_t max_parts) {
  const size_t start = in.position();
  Name name;
  // A Hive catalog's first database is called `default`, and few people quote it.
  const bool unambiguous = in.Peek().Is("DEFAULT") || in.Peek(1).Is(".");
  name.parts.push_back((unambiguous ? in.ExpectAnyWord(what) : in.ExpectIdentifier(what)).text);
  while (in.Accept(".")) name.parts.push_back(in.ExpectAnyWord(what).text);
  name.span = in.SpanFrom(start);
  if (name.parts.size() > max_parts) {
    FailAt(name.span, "{} has at most {}", what, Count(static_cast<int64_t>(max_parts), "part"));
  }
  if (in.Peek().Is("-") && in.Peek().offset == name.span.offset + name.span.length) {
    FailAt(in.NextSpan(), "syntax error: a name with a hyphen needs backticks around it");
  }
  return name;
}

Name ParseTableName(TokenStream& in) { return ParseName(in, "a table's name", 3); }

Identifier ParseColumnName(TokenStream& in) { return in.ExpectIdentifier("a column's name"); }

std::vector<Identifier> ParseColumnNames(TokenStream& in) {
  return ParseParenthesisedList(in, ParseColumnName);
}

Properties ParseProperties(TokenStream& in) {
  Properties properties;
  in.Expect("(");
  if (in.Accept(")")) return properties;
  do {
    ParseProperty(in, properties);
  } while (in.ExpectAny({",", ")"}) == ",");
  return properties;
}

Properties ParseOptionsHint(TokenStream& in) {
  Properties options;
  for (const Hint& hint : ParseHints(in, {"OPTIONS"})) options.Merge(hint.options);
  return options;
}

SelectHints ParseSelectHints(TokenStream& in) {
  SelectHints hints;
  for (Hint& hint : ParseHints(in, {"STATE_TTL", "LOOKUP"})) {
    if (hint.name.text == "LOOKUP") {
      hints.lookups.push_back(std::move(hint));
    } else {
      hints.state_ttls.Merge(hint.options);
    }
  }
  return hints;
}

std::string ParseComment(TokenStream& in) {
  if (!in.Accept("COMMENT")) return "";
  in.AllowUnsetVariable(in.NextSpan());
  return in.ExpectString("the comment");
}

PartitionSpec ParsePartitionSpec(TokenStream& in) {
  if (!in.Accept("PARTITION")) return {};
  return ParseParenthesisedList(in, ParsePartitionValue);
}

}  // namespace inlet::sql
