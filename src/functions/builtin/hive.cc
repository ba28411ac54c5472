// Hive's common functions. Flink has them after LOAD MODULE hive; Inlet always does.
#include <algorithm>
#include <charconv>
#include <string>

#include "functions/characters.h"
#include "functions/registry.h"
#include "types/calendar.h"

namespace inlet {
namespace {

using std::string_view;
using Text = std::optional<string_view>;

/// Another name for one of Flink's functions.
std::vector<Overload> SameAs(string_view function, string_view signature) {
  return {{signature,
           [function](Call& call) { return MakeCall(function, call.arguments, call.context); }}};
}

/// Hive reads a date from a string or a timestamp, and gives NULL for text that spells none.
template <typename Function>
Binder OnDates(size_t count, Function function) {
  return [=](Call& call) -> Term {
    for (size_t i = 0; i < count; ++i) {
      ARROW_ASSIGN_OR_RAISE(call.arguments[i],
                            MakeTryCast(call.arguments[i], Type::Of(TypeId::kDate), call.context));
    }
    return call.PerRow(function);
  };
}

int32_t StartOfMonth(int64_t days) {
  return static_cast<int32_t>(days - CivilFromDays(days).day + 1);
}

int32_t LastDay(int32_t days) { return static_cast<int32_t>(AddMonths(StartOfMonth(days), 1) - 1); }

/// The last day of a month leads to the last day of another.
int32_t PlusMonths(int32_t days, int32_t months) {
  const auto later = static_cast<int32_t>(AddMonths(days, months));
  return days == LastDay(days) ? LastDay(later) : later;
}

std::optional<int32_t> TruncateDate(int32_t days, string_view unit) {
  const int month = CivilFromDays(days).month - 1;
  if (unit == "MM" || unit == "MON" || unit == "MONTH") return StartOfMonth(days);
  if (unit == "Q" || unit == "QUARTER") return StartOfMonth(AddMonths(days, -(month % 3)));
  if (unit == "YY" || unit == "YYYY" || unit == "YEAR")
    return StartOfMonth(AddMonths(days, -month));
  return std::nullopt;
}

/// Hive gives these dates as text.
Binder AsText(Binder bind) {
  return [bind = std::move(bind)](Call& call) {
    return call.Cast(bind(call.Returning(Type::Of(TypeId::kDate))), Type::String());
  };
}

Binder DateShift(int64_t sign) {
  return OnDates(
      1, [sign](int32_t days, int32_t more) { return static_cast<int32_t>(days + sign * more); });
}

Binder ZoneShift(int sign) {
  return [sign](Call& call) -> Term {
    ARROW_ASSIGN_OR_RAISE(call.arguments[0],
                          MakeTryCast(call.arguments[0], Type::Timestamp(6), call.context));
    Compiled<TimeZone> zones(call.ConstantText(1), TimeZone::Find);
    ARROW_RETURN_NOT_OK(zones.status());
    return call.Returning(call.type(0))
        .PerRow([sign, zones](EpochTime time, string_view id) mutable -> Result<EpochTime> {
          const Result<TimeZone>& zone = zones.For(id);
          ARROW_RETURN_NOT_OK(zone);
          return time.PlusSeconds(sign > 0 ? zone->OffsetAtInstant(time.seconds)
                                           : -zone->OffsetAtLocal(time.seconds));
        });
  };
}

Term BindSeconds(Call& call) {
  ARROW_RETURN_NOT_OK(call.Convert(0, Type::TimestampLtz(0)));
  return call.PerRow([](EpochTime time) { return time.seconds; });
}

Term BindDateOf(Call& call) { return call.Cast(call.arguments[0], call.result); }

Term BindSize(Call& call) {
  return call.Invoke("COALESCE",
                     {call.Invoke("CARDINALITY", {call.arguments[0]}), MakeIntegerLiteral(-1)});
}

Term BindPositiveModulo(Call& call) {
  return call.Define([&](const Expressions& x) {
    const Term divisor = call.Invoke("NULLIF", {x[1], MakeIntegerLiteral(0)});
    return call.Invoke("%",
                       {call.Invoke("+", {call.Invoke("%", {x[0], divisor}), divisor}), divisor});
  });
}

Term BindNamedStruct(Call& call) {
  Fields fields;
  Expressions values;
  for (size_t i = 0; i < call.size(); i += 2) {
    if (!call.ConstantText(i) || i + 1 == call.size())
      return Error("NAMED_STRUCT takes string literals and values in turn");
    fields.push_back({std::string(*call.ConstantText(i)), call.type(i + 1)});
    values.push_back(call.arguments[i + 1]);
  }
  return call.Cast(MakeCall("ROW", std::move(values), call.context), Type::Row(std::move(fields)));
}

string_view SubstringIndex(string_view text, string_view separator, int32_t count) {
  if (count == 0 || separator.empty()) return {};
  size_t found = count > 0 ? text.find(separator) : text.rfind(separator);
  for (int64_t left = std::abs(int64_t{count}); left > 1 && found != string_view::npos; --left) {
    if (count < 0 && found == 0) return text;
    found = count > 0 ? text.find(separator, found + 1) : text.rfind(separator, found - 1);
  }
  if (found == string_view::npos) return text;
  return count > 0 ? text.substr(0, found) : text.substr(found + separator.size());
}

string_view Translate(string_view text, string_view from, string_view to, std::string& out) {
  while (!text.empty()) {
    const string_view character = TakeCharacter(&text);
    const size_t found = from.find(character);
    out.append(
        found == string_view::npos
            ? character
            : FirstCharacters(SkipCharacters(to, CountCharacters(from.substr(0, found))), 1));
  }
  return out;
}

Text Unhex(string_view text, std::string& out) {
  for (size_t size = 2 - text.size() % 2; !text.empty(); text.remove_prefix(size), size = 2) {
    uint8_t byte = 0;
    if (std::from_chars(text.data(), text.data() + size, byte, 16).ptr != text.data() + size)
      return std::nullopt;
    out.push_back(static_cast<char>(byte));
  }
  return out;
}

/// Unlike a NULL argument, Hive spells a NULL element out, and an empty array is an empty string.
Term BindConcatOfArrays(Call& call) {
  std::vector<Term> parts(call.arguments.begin(), call.arguments.end());
  for (size_t i = 1; i < call.size(); ++i) {
    if (call.type(i).id != TypeId::kArray) continue;
    const Type& element = call.type(i).fields[0].type;
    if (!element.is_string() && element.id != TypeId::kNull) {
      return Error("CONCAT_WS joins strings, not the elements of {}; CAST it to ARRAY<STRING>",
                   call.type(i).WithNullable(true).ToString());
    }
    const Term texts = call.Cast(parts[i], Type::Array(Type::String()));
    parts[i] = call.Invoke("ARRAY_JOIN", {texts, parts[0], MakeStringLiteral("null")});
  }
  return call.Invoke("CONCAT_WS", parts);
}

}  // namespace

Family HiveFunctions() {
  return {
      "From Hive",
      {
          {"NVL", "IFNULL.", "NVL(NULL, 0) = 0", SameAs("IFNULL", "(ANY, ANY) -> ANY")},
          {"LENGTH", "CHAR_LENGTH.", "LENGTH('你好') = 2",
           SameAs("CHAR_LENGTH", "(STRING) -> INT")},
          {"UCASE", "UPPER.", "UCASE('a') = 'A'", SameAs("UPPER", "(STRING) -> STRING")},
          {"LCASE", "LOWER.", "LCASE('A') = 'a'", SameAs("LOWER", "(STRING) -> STRING")},
          {"POW", "POWER.", "POW(2, 3) = 8", SameAs("POWER", "(DOUBLE, DOUBLE) -> DOUBLE")},
          {"BASE64", "TO_BASE64.", "BASE64(x'6869') = 'aGk='",
           SameAs("TO_BASE64", "(BYTES) -> STRING")},
          {"DAY", "DAYOFMONTH.", "DAY(DATE '2026-03-05') = 5",
           SameAs("DAYOFMONTH", "(DATETIME) -> BIGINT")},
          {"WEEKOFYEAR", "WEEK.", "WEEKOFYEAR(DATE '2026-03-05') = 10",
           SameAs("WEEK", "(DATETIME) -> BIGINT")},
          {"SIZE",
           "The number of elements or entries; -1 for NULL.",
           "SIZE(ARRAY[7, 8]) = 2",
           {{"(ARRAY) -> INT", BindSize}, {"(MAP) -> INT", BindSize}}},
          {"NAMED_STRUCT",
           "A row, from names and values in turn.",
           R"(JSON_STRING(NAMED_STRUCT('a', 1)) = '{"a":1}')",
           {{"(STRING, ANY, ANY...) -> ROW", BindNamedStruct}}},
          {"PMOD",
           "The remainder, with the sign of the divisor; NULL if that is 0.",
           "PMOD(-7, 3) = 2",
           {{"(NUMERIC, NUMERIC) -> NUMERIC", BindPositiveModulo}}},
          {"SUBSTRING_INDEX",
           "The text before the nth separator; if n is negative, after the nth from the end.",
           "SUBSTRING_INDEX('a.b.c', '.', -2) = 'b.c'",
           {{"(STRING, STRING, INT) -> STRING", PerRow(SubstringIndex)}}},
          {"TRANSLATE",
           "With each character of the second string replaced by its match in the third, or "
           "removed.",
           "TRANSLATE('a-b_c', '_-', '.') = 'ab.c'",
           {{"(STRING, STRING, STRING) -> STRING", PerRow(Translate)}}},
          {"UNHEX",
           "The bytes that hexadecimal digits stand for, or NULL.",
           "UNHEX('16A') = x'016A'",
           {{"(STRING) -> BYTES", PerRow(Unhex)}}},
          {"CONCAT_WS",
           "Also joins the elements of arrays of strings. A NULL element is the text `null`.",
           "CONCAT_WS('-', 'a', ARRAY['b', 'c']) = 'a-b-c'",
           {{"(STRING, STRING_OR_ARRAY...) -> STRING", BindConcatOfArrays}}},
          {"DATE_ADD",
           "The date n days later.",
           "DATE_ADD('2026-02-28', 1) = DATE '2026-03-01'",
           {{"(ANY, INT) -> DATE NULL", DateShift(1)}}},
          {"DATE_SUB",
           "The date n days earlier.",
           "DATE_SUB('2026-03-01', 1) = DATE '2026-02-28'",
           {{"(ANY, INT) -> DATE NULL", DateShift(-1)}}},
          {"DATEDIFF",
           "The days from the second date to the first.",
           "DATEDIFF('2026-03-05 01:00:00', '2026-03-01') = 4",
           {{"(ANY, ANY) -> INT NULL",
             OnDates(2, [](int32_t to,
                           int32_t from) { return static_cast<int32_t>(int64_t{to} - from); })}}},
          {"ADD_MONTHS",
           "The date n months later. The end of a month gives the end of a month.",
           "ADD_MONTHS('2026-02-28', 1) = '2026-03-31'",
           {{"(ANY, INT) -> STRING NULL", AsText(OnDates(1, PlusMonths))}}},
          {"LAST_DAY",
           "The last day of the date's month.",
           "LAST_DAY('2024-02-10') = '2024-02-29'",
           {{"(ANY) -> STRING NULL", AsText(OnDates(1, LastDay))}}},
          {"TRUNC",
           "The first day of the date's month (MM), quarter (Q) or year (YY).",
           "TRUNC('2026-03-05', 'MM') = '2026-03-01'",
           {{"(ANY, STRING) -> STRING NULL", AsText(OnDates(1, TruncateDate))}}},
          {"TO_DATE",
           "The date of a timestamp.",
           "TO_DATE(TIMESTAMP '2026-03-05 10:59:58') = DATE '2026-03-05'",
           {{"(TIMESTAMP) -> DATE", BindDateOf}}},
          {"UNIX_TIMESTAMP",
           "The seconds since 1970 of a timestamp, read in the session's zone.",
           "UNIX_TIMESTAMP(TO_TIMESTAMP_LTZ(60, 0)) = 60",
           {{"(TIMESTAMP) -> BIGINT", BindSeconds}}},
          {"FROM_UTC_TIMESTAMP",
           "A wall clock of UTC as that of a zone.",
           "FROM_UTC_TIMESTAMP('2026-03-05 02:00:00', 'Asia/Shanghai') = TIMESTAMP '2026-03-05 "
           "10:00:00'",
           {{"(ANY, STRING) -> TIMESTAMP NULL", ZoneShift(1)}}},
          {"TO_UTC_TIMESTAMP",
           "A wall clock of a zone as that of UTC.",
           "TO_UTC_TIMESTAMP('2026-03-05 10:00:00', 'Asia/Shanghai') = TIMESTAMP '2026-03-05 "
           "02:00:00'",
           {{"(ANY, STRING) -> TIMESTAMP NULL", ZoneShift(-1)}}},
      }};
}

}  // namespace inlet
