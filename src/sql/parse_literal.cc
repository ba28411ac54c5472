#include <algorithm>
#include <limits>

#include "base/text.h"
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

struct IntervalUnit {
  std::string_view name;
  std::string_view plural;
  bool in_months;
  /// In months or milliseconds.
  int64_t size;
  /// What comes before it when it is not the first field; 0 if it can only stand alone or first.
  char separator;
  std::string_view example;
};

constexpr IntervalUnit kUnits[] = {
    {"QUARTER", "QUARTERS", true, 3, 0, "1"},        {"YEAR", "YEARS", true, 12, 0, "1"},
    {"MONTH", "MONTHS", true, 1, '-', "2"},          {"WEEK", "WEEKS", false, 604'800'000, 0, "1"},
    {"DAY", "DAYS", false, 86'400'000, 0, "1"},      {"HOUR", "HOURS", false, 3'600'000, ' ', "12"},
    {"MINUTE", "MINUTES", false, 60'000, ':', "30"}, {"SECOND", "SECONDS", false, 1'000, ':', "45"},
};

const IntervalUnit* FindUnit(std::string_view name) {
  return std::ranges::find(kUnits, name, &IntervalUnit::name);
}

const IntervalUnit* ParseUnit(TokenStream& in) {
  for (const IntervalUnit& unit : kUnits) {
    if (in.AcceptAny({unit.name, unit.plural}).empty()) continue;
    // Flink's precisions only refuse values that are too long.
    if (in.At("(")) {
      ParseParenthesisedList(in,
                             [](TokenStream& list) { return list.ExpectInteger("a precision"); });
    }
    return &unit;
  }
  in.Fail("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// The months or milliseconds of text such as `-1 02:03:04.5`.
std::optional<int64_t> EvaluateInterval(std::string_view text, const IntervalUnit* first,
                                        const IntervalUnit* last) {
  text = Trim(text);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int64_t total = 0;
  for (const IntervalUnit* unit = first; unit <= last; ++unit) {
    if (unit != first) {
      if (!text.starts_with(unit->separator)) return std::nullopt;
      text.remove_prefix(1);
    }
    const int64_t limit =
        unit == first ? std::numeric_limits<int32_t>::max() : unit[-1].size / unit->size - 1;
    const auto field = ParseInteger(TakeDigits(text));
    if (!field || *field > limit) return std::nullopt;
    total += *field * unit->size;
  }
  if (last->name == "SECOND" && text.starts_with('.')) {
    text.remove_prefix(1);
    total += *ParseInteger(fmt::format("{:0<3.3}", TakeDigits(text)));
  }
  if (!text.empty() || (first->in_months && total > std::numeric_limits<int32_t>::max())) {
    return std::nullopt;
  }
  return negative ? -total : total;
}

ExprPtr MakeInterval(TokenStream& in, size_t start, std::string_view text, bool negative,
                     std::vector<std::string> units) {
  const IntervalUnit* first = FindUnit(units.front());
  const IntervalUnit* last = FindUnit(units.back());
  const auto value = EvaluateInterval(text, first, last);
  if (!value) {
    std::string example(first->example);
    for (const IntervalUnit* unit = first + 1; unit <= last; ++unit) {
      example += fmt::format("{}{}", unit->separator, unit->example);
    }
    FailAt(in.SpanFrom(start), "'{}' is not an interval of {}; write it as in '{}'", Excerpt(text),
           fmt::join(units, " TO "), example);
  }
  const TypeId id = first->in_months ? TypeId::kIntervalYearMonth : TypeId::kIntervalDayTime;
  return MakeExpr(in, start,
                  {.kind = Expr::Kind::kInterval,
                   .text = std::to_string(negative ? -*value : *value),
                   .path = std::move(units),
                   .type = Type::Of(id).WithNullable(false)});
}

ExprPtr ParseInterval(TokenStream& in, size_t start) {
  const bool negative = in.AcceptAny({"-", "+"}) == "-";
  if (in.Peek().kind == Token::Kind::kString || in.Peek().kind == Token::Kind::kNumber) {
    const std::string text = in.Take().text;
    return MakeInterval(in, start, text, negative, ParseIntervalUnits(in));
  }
  const TokenStream::Nesting nesting(in);
  ExprPtr count = ParseOperand(in);
  ExprPtr one = MakeInterval(in, start, "1", negative, {std::string(ParseUnit(in)->name)});
  return MakeCall(in, start, "*", {std::move(count), std::move(one)});
}

ExprPtr ParseDateTime(TokenStream& in, size_t start) {
  const std::string& word = in.Take().text;
  const std::string& text = in.Take().text;
  Type type{.id = word == "DATE"   ? TypeId::kDate
                  : word == "TIME" ? TypeId::kTime
                                   : TypeId::kTimestamp,
            .nullable = false};
  if (const size_t point = text.find('.'); point != std::string::npos && word != "DATE") {
    std::string_view fraction = std::string_view(text).substr(point + 1);
    type.precision = static_cast<int>(std::min<size_t>(TakeDigits(fraction).size(), 9));
  }
  return MakeExpr(in, start, {.kind = Expr::Kind::kDateTime, .text = text, .type = type});
}

}  // namespace

bool IsYearMonthUnit(std::string_view unit) { return FindUnit(unit)->in_months; }

std::vector<std::string> ParseIntervalUnits(TokenStream& in) {
  const size_t start = in.position();
  const IntervalUnit* first = ParseUnit(in);
  if (!in.Accept("TO")) return {std::string(first->name)};
  const IntervalUnit* last = ParseUnit(in);
  if (last <= first ||
      std::any_of(first + 1, last + 1, [](const auto& unit) { return unit.separator == 0; })) {
    FailAt(in.SpanFrom(start), "there is no interval of {} TO {}", first->name, last->name);
  }
  return {std::string(first->name), std::string(last->name)};
}

ExprPtr ParseLiteral(TokenStream& in) {
  const size_t start = in.position();
  const Token& token = in.Peek();
  const auto make = [&](Expr::Kind kind, std::string text) {
    return MakeExpr(in, start, {.kind = kind, .text = std::move(text)});
  };
  if (token.kind == Token::Kind::kNumber) return make(Expr::Kind::kNumber, in.Take().text);
  if (token.kind == Token::Kind::kString || token.kind == Token::Kind::kBinary) {
    // Literals that follow each other are one.
    std::string text;
    while (in.Peek().kind == token.kind) text += in.Take().text;
    return make(token.kind == Token::Kind::kString ? Expr::Kind::kString : Expr::Kind::kBinary,
                text);
  }
  if (in.Peek(1).kind == Token::Kind::kNumber && in.Accept("-")) {
    return make(Expr::Kind::kNumber, "-" + in.Take().text);
  }
  if (in.Peek(1).kind == Token::Kind::kString &&
      (token.Is("DATE") || token.Is("TIME") || token.Is("TIMESTAMP"))) {
    return ParseDateTime(in, start);
  }
  if (in.Accept("NULL")) return make(Expr::Kind::kNull, "");
  if (token.Is("TRUE") || token.Is("FALSE") || (token.Is("UNKNOWN") && !in.is_hive())) {
    return make(Expr::Kind::kBoolean, in.Take().text);
  }
  return in.Accept("INTERVAL") ? ParseInterval(in, start) : nullptr;
}

}  // namespace inlet::sql
