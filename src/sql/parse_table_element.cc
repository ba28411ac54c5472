// What stands between a table's parentheses: columns, the watermark and the primary key.
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

// Flink does not check keys, and makes the user say so.
void ParseEnforcement(TokenStream& in, size_t start) {
  if (in.is_hive()) {
    in.AcceptAny({"DISABLE", "NOT ENFORCED"});
    in.Accept("NOVALIDATE");
    in.AcceptAny({"RELY", "NORELY"});
  } else if (!in.Accept("NOT ENFORCED")) {
    if (in.At("NOT")) in.Fail("NOT ENFORCED");
    FailAt(in.SpanFrom(start), "a primary key is never checked, and must say so: add NOT ENFORCED");
  }
}

// Given `column`, it is the constraint in that column's definition.
bool ParseConstraint(TokenStream& in, TableElements& elements, const Identifier* column) {
  const size_t start = in.position();
  PrimaryKey key;
  if (in.Accept("CONSTRAINT")) key.name = in.ExpectIdentifier("the constraint's name").text;
  if (column != nullptr || in.Peek(1).Is("(") || in.Peek(1).Is("KEY")) {
    in.RefuseAny({"UNIQUE", "FOREIGN KEY", "CHECK"});
  }
  if (key.name.empty() && !in.At("PRIMARY KEY")) return false;
  in.Expect("PRIMARY KEY");
  key.columns = column != nullptr ? std::vector{*column} : ParseColumnNames(in);
  ParseEnforcement(in, start);
  key.span = in.SpanFrom(start);
  if (elements.primary_key) {
    FailAt(key.span, "a table has one primary key; list its columns in PRIMARY KEY (a, b)");
  }
  elements.primary_key = std::move(key);
  return true;
}

void RequireDefaultDialect(const TokenStream& in, size_t start, std::string_view what) {
  if (!in.is_hive()) return;
  FailAt(in.SpanFrom(start), "{} needs the default dialect: SET table.sql-dialect=default", what);
}

void ParseWatermark(TokenStream& in, TableElements& elements, size_t start) {
  RequireDefaultDialect(in, start, "WATERMARK");
  if (elements.watermark) FailAt(in.SpanFrom(start), "a table has at most one watermark");
  Identifier column = ParseColumnName(in);
  if (in.At(".")) {
    FailAt(column.span, "a watermark on a nested field is not supported; use a computed column");
  }
  in.Expect("AS");
  elements.watermark = {std::move(column), ParseStoredExpr(in)};
}

ColumnDefinition ParseColumn(TokenStream& in, TableElements& elements) {
  const size_t start = in.position();
  ColumnDefinition column{.name = ParseColumnName(in)};
  in.MarkSuspect({"WATERMARK", "PRIMARY", "CONSTRAINT"});
  if (in.At(".")) FailAt(column.name.span, "changing a nested field is not supported");
  if (in.Accept("AS")) {
    RequireDefaultDialect(in, start, "a computed column");
    column.expression = ParseStoredExpr(in);
  } else {
    column.type = ParseDataType(in);
    if (in.Accept("METADATA")) {
      RequireDefaultDialect(in, start, "METADATA");
      column.metadata_key = in.Accept("FROM") ? in.ExpectString("the key") : column.name.text;
      column.is_virtual = in.Accept("VIRTUAL");
    } else {
      if (in.is_hive()) ParseEnforcement(in, start);
      ParseConstraint(in, elements, &column.name);
    }
  }
  in.RefuseAny({"DEFAULT"});
  column.comment = ParseComment(in);
  return column;
}

}  // namespace

void ParseTableElement(TokenStream& in, TableElements& elements, bool allows_position) {
  const size_t start = in.position();
  if (in.Accept("WATERMARK FOR")) return ParseWatermark(in, elements, start);
  if (ParseConstraint(in, elements, nullptr)) return;
  ColumnDefinition column = ParseColumn(in, elements);
  if (allows_position) {
    column.first = in.Accept("FIRST");
    if (!column.first && in.Accept("AFTER")) column.after = ParseColumnName(in);
  }
  elements.columns.push_back(std::move(column));
}

void ParseTableElements(TokenStream& in, TableElements& elements, bool allows_position) {
  in.Expect("(");
  do {
    ParseTableElement(in, elements, allows_position);
  } while (in.ExpectAny({",", ")"}) == ",");
}

}  // namespace inlet::sql
