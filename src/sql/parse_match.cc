// This parses what follows MATCH_RECOGNIZE, as far as Flink supports it.
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

Identifier ParseVariable(TokenStream& in) { return in.ExpectIdentifier("a pattern variable"); }

SelectItem ParseMeasure(TokenStream& in) {
  in.AcceptAny({"FINAL", "RUNNING"});
  SelectItem measure{ParseExpr(in), {}};
  in.Expect("AS");
  measure.alias = in.ExpectIdentifier("the measure's name").text;
  return measure;
}

void ParseSkip(TokenStream& in, MatchRecognize& match) {
  using enum MatchRecognize::Skip;
  if (in.Accept("PAST LAST ROW")) {
    match.skip = kPastLastRow;
    return;
  }
  in.Expect("TO");
  if (in.Accept("NEXT ROW")) return;
  match.skip = in.AcceptAny({"FIRST", "LAST"}) == "FIRST" ? kToFirst : kToLast;
  match.skip_variable = ParseVariable(in);
}

void ParseRepetitions(TokenStream& in, PatternTerm& term) {
  term.least = in.At(",") ? 0 : in.ExpectInteger("a number of rows");
  term.most = term.least;
  if (in.Accept(",")) term.most = in.At("}") ? INT64_MAX : in.ExpectInteger("a number of rows");
  in.Expect("}");
  if (term.most < std::max<int64_t>(term.least, 1)) {
    FailAt(term.variable.span, "the quantifier of {} allows no row", term.variable.text);
  }
}

PatternTerm ParsePatternTerm(TokenStream& in) {
  if (in.At("(") || in.At("|") || in.At("{") || in.At("PERMUTE (")) {
    FailAt(in.NextSpan(),
           "groups, alternatives, exclusions and PERMUTE are not supported in a PATTERN, as in "
           "Flink; list variables, each with a quantifier if it repeats");
  }
  PatternTerm term{.variable = ParseVariable(in)};
  const std::string_view quantifier = in.AcceptAny({"*", "+", "?", "{"});
  if (quantifier.empty()) return term;
  if (quantifier == "{") {
    ParseRepetitions(in, term);
  } else {
    term.least = quantifier == "+" ? 1 : 0;
    term.most = quantifier == "?" ? 1 : INT64_MAX;
  }
  term.is_greedy = !in.Accept("?");
  return term;
}

PatternDefinition ParseDefinition(TokenStream& in) {
  PatternDefinition definition{.variable = ParseVariable(in)};
  in.Expect("AS");
  definition.condition = ParseExpr(in);
  return definition;
}

}  // namespace

MatchRecognize ParseMatchRecognize(TokenStream& in, TableRefPtr input) {
  MatchRecognize match{.input = std::move(input)};
  in.Expect("(");
  if (in.Accept("PARTITION BY")) match.partition_by = ParseList(in, ParseExpr);
  in.Expect("ORDER BY");
  match.order_by = ParseSortKeys(in);
  if (in.Accept("MEASURES")) match.measures = ParseList(in, ParseMeasure);
  in.RefuseAny({"ALL ROWS PER MATCH"}, "as in Flink, a match gives one row");
  in.Accept("ONE ROW PER MATCH");
  if (in.Accept("AFTER MATCH SKIP")) ParseSkip(in, match);
  in.Expect("PATTERN (");
  do {
    match.pattern.push_back(ParsePatternTerm(in));
  } while (!in.Accept(")"));
  if (in.Accept("WITHIN")) match.within = ParseOperand(in);
  in.RefuseAny({"SUBSET"});
  in.Expect("DEFINE");
  match.definitions = ParseList(in, ParseDefinition);
  in.Expect(")");
  return match;
}

}  // namespace inlet::sql
