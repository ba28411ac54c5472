// Names, option lists and the other small clauses that many statements share.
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

Properties ParseHint(TokenStream& in, std::string_view name) {
  Properties options;
  if (!in.Accept("/*+")) return options;
  do {
    // Flink quotes the word in the views that it stores.
    const Identifier hint = in.ExpectAnyWord("a hint");
    if (EqualsIgnoreCase(hint.text, name)) {
      options.Merge(ParseProperties(in));
    } else if (EqualsIgnoreCase(hint.text, "OPTIONS") || EqualsIgnoreCase(hint.text, "STATE_TTL")) {
      FailAt(hint.span, "syntax error: {}", kPlacesOfHints);
    } else {
      SkipHintArguments(in);
    }
  } while (in.ExpectAny({",", "*/"}) == ",");
  return options;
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
