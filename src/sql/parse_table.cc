// CREATE TABLE and ALTER TABLE, in both dialects.
#include "base/text.h"
#include "sql/grammar.h"

namespace inlet::sql {
namespace {

constexpr std::string_view kNeedsHive = "needs Hive's dialect: SET table.sql-dialect=hive";

void ParseSerdeProperties(TokenStream& in, HiveClauses& clauses) {
  const Properties properties = ParseProperties(in);
  for (const auto& [key, entry] : properties.entries()) clauses.serde_parameters[key] = entry.value;
}

void ParseSerde(TokenStream& in, HiveClauses& clauses) {
  clauses.serde = in.ExpectString("the class's name");
  if (in.Accept("WITH SERDEPROPERTIES")) ParseSerdeProperties(in, clauses);
}

void ParseRowFormat(TokenStream& in, HiveClauses& clauses) {
  if (in.ExpectAny({"DELIMITED", "SERDE"}) == "SERDE") return ParseSerde(in, clauses);
  constexpr std::pair<std::string_view, const char*> kDelimiters[] = {
      {"FIELDS TERMINATED BY", "field.delim"},
      {"ESCAPED BY", "escape.delim"},
      {"COLLECTION ITEMS TERMINATED BY", "collection.delim"},
      {"MAP KEYS TERMINATED BY", "mapkey.delim"},
      {"LINES TERMINATED BY", "line.delim"},
      {"NULL DEFINED AS", "serialization.null.format"},
  };
  for (const auto& [phrase, key] : kDelimiters) {
    if (!in.Accept(phrase)) continue;
    const Span span = in.NextSpan();
    const std::string& value = clauses.serde_parameters[key] = in.ExpectString("the character");
    if (phrase.starts_with("LINES") && value != "\n" && value != "10") {
      FailAt(span, "Hive's lines can end only in '\\n'");
    }
  }
}

void ParseFileFormat(TokenStream& in, HiveClauses& clauses) {
  if (in.Accept("INPUTFORMAT")) {
    clauses.input_format = in.ExpectString("the class's name");
    in.Expect("OUTPUTFORMAT");
    clauses.output_format = in.ExpectString("the class's name");
  } else {
    clauses.stored_as = in.ExpectAnyWord("a file format, such as PARQUET");
    clauses.stored_as.text = ToUpper(clauses.stored_as.text);
  }
}

void ParseLocation(TokenStream& in, HiveClauses& clauses) {
  clauses.location_span = in.NextSpan();
  clauses.location = in.ExpectString("the location");
  if (clauses.location.empty()) FailAt(clauses.location_span, "the location is empty");
}

void ParseHivePartitions(TokenStream& in, CreateTable& table) {
  if (in.Peek(2).Is(",") || in.Peek(2).Is(")")) {
    table.partition_keys = ParseColumnNames(in);
    return;
  }
  const size_t first = table.elements.columns.size();
  ParseTableElements(in, table.elements);
  for (size_t i = first; i < table.elements.columns.size(); ++i) {
    table.partition_keys.push_back(table.elements.columns[i].name);
  }
}

void ParseHiveClauses(TokenStream& in, CreateTable& table) {
  HiveClauses& clauses = table.hive.emplace();
  if (in.Accept("LIKE")) table.like = {.table = ParseTableName(in)};
  if (in.Accept("PARTITIONED BY")) ParseHivePartitions(in, table);
  in.RefuseAny({"CLUSTERED BY", "SKEWED BY"});
  if (in.Accept("ROW FORMAT")) ParseRowFormat(in, clauses);
  in.RefuseAny({"STORED BY"});
  if (in.Accept("STORED AS")) ParseFileFormat(in, clauses);
  if (in.Accept("LOCATION")) ParseLocation(in, clauses);
  if (in.Accept("TBLPROPERTIES")) table.options = ParseProperties(in);
  if (in.At("WITH (")) {
    FailAt(in.NextSpan(),
           "WITH needs the default dialect: SET table.sql-dialect=default; a Hive table has "
           "TBLPROPERTIES");
  }
}

LikeClause ParseLike(TokenStream& in) {
  using Strategy = LikeClause::Strategy;
  using enum LikeClause::Part;
  static const std::map<std::string_view, LikeClause::Part> parts = {{"ALL", kAll},
                                                                     {"CONSTRAINTS", kConstraints},
                                                                     {"GENERATED", kGenerated},
                                                                     {"METADATA", kMetadata},
                                                                     {"OPTIONS", kOptions},
                                                                     {"PARTITIONS", kPartitions},
                                                                     {"WATERMARKS", kWatermarks}};
  LikeClause like{.table = ParseTableName(in)};
  if (!in.Accept("(")) return like;
  while (!in.Accept(")")) {
    const size_t start = in.position();
    const std::string_view verb = in.ExpectAny({"INCLUDING", "EXCLUDING", "OVERWRITING"});
    // No table here has a distribution, so there is none to include or exclude.
    if (in.Accept("DISTRIBUTION")) continue;
    const std::string_view part =
        verb == "OVERWRITING" ? in.ExpectAny({"GENERATED", "METADATA", "OPTIONS", "WATERMARKS"})
                              : in.ExpectAny({"ALL", "CONSTRAINTS", "GENERATED", "METADATA",
                                              "OPTIONS", "PARTITIONS", "WATERMARKS"});
    const Strategy strategy = verb == "INCLUDING"   ? Strategy::kIncluding
                              : verb == "EXCLUDING" ? Strategy::kExcluding
                                                    : Strategy::kOverwriting;
    if (!like.strategies.emplace(parts.at(part), strategy).second) {
      FailAt(in.SpanFrom(start), "LIKE names {} twice", part);
    }
  }
  return like;
}

void ParseFlinkClauses(TokenStream& in, CreateTable& table) {
  in.RefuseAny({"DISTRIBUTED"});
  if (in.Accept("PARTITIONED BY")) {
    if (in.Peek(2).kind == Token::Kind::kWord) {
      FailAt(in.NextSpan(), "PARTITIONED BY with types {}", kNeedsHive);
    }
    table.partition_keys = ParseColumnNames(in);
  }
  if (in.Accept("WITH")) table.options = ParseProperties(in);
  if (in.Accept("LIKE")) table.like = ParseLike(in);
  for (const std::string_view phrase : {"STORED AS", "TBLPROPERTIES", "ROW FORMAT", "LOCATION"}) {
    if (in.At(phrase)) FailAt(in.NextSpan(), "{} {}", phrase, kNeedsHive);
  }
}

AlterTable::AddPartitions ParseAddPartitions(TokenStream& in) {
  AlterTable::AddPartitions add{.if_not_exists = in.Accept("IF NOT EXISTS")};
  if (!in.At("PARTITION")) in.Expect("PARTITION");
  while (in.At("PARTITION")) {
    auto& partition = add.partitions.emplace_back(ParsePartitionSpec(in));
    if (in.Accept("LOCATION")) partition.location = in.ExpectString("the location");
    if (in.Accept("WITH")) {
      constexpr std::string_view kLocation = "hive.location-uri";
      const Properties options = ParseProperties(in);
      for (const auto& [key, entry] : options.entries()) {
        if (key != kLocation) FailAt(entry.key_span, "a partition's one option is '{}'", kLocation);
        partition.location = entry.value;
      }
    }
    in.Accept(",");
  }
  return add;
}

AlterTable::ChangeElements ParseChangeElements(TokenStream& in,
                                               AlterTable::ChangeElements::Kind kind) {
  AlterTable::ChangeElements change{.kind = kind};
  if (in.Peek(1).Is("(")) in.Accept("COLUMNS");
  in.Accept("COLUMN");
  in.RefuseAny({"DISTRIBUTION"});
  if (in.At("(")) {
    ParseTableElements(in, change.elements, /*allows_position=*/true);
  } else {
    ParseTableElement(in, change.elements, /*allows_position=*/true);
  }
  in.AcceptAny({"CASCADE", "RESTRICT"});
  return change;
}

AlterTable::ChangeColumn ParseChangeColumn(TokenStream& in) {
  in.Accept("COLUMN");
  Identifier column = ParseColumnName(in);
  TableElements elements;
  const size_t start = in.position();
  ParseTableElement(in, elements, /*allows_position=*/true);
  if (elements.columns.empty() || elements.primary_key) {
    FailAt(in.SpanFrom(start), "CHANGE COLUMN takes the old name, the new name and the type");
  }
  in.AcceptAny({"CASCADE", "RESTRICT"});
  return {std::move(column), std::move(elements.columns[0])};
}

using Change = decltype(AlterTable::change);

Change ParseDropChange(TokenStream& in) {
  if (in.At("PARTITION") || in.At("IF EXISTS")) {
    AlterTable::DropPartitions drop{.if_exists = in.Accept("IF EXISTS")};
    drop.partitions = ParseList(in, [](TokenStream& list) {
      if (!list.At("PARTITION")) list.Expect("PARTITION");
      return ParsePartitionSpec(list);
    });
    in.Accept("PURGE");
    return drop;
  }
  const Span span = in.NextSpan();
  if (in.Accept("PRIMARY KEY")) return AlterTable::DropConstraint{{"", span}};
  if (in.Accept("CONSTRAINT")) {
    return AlterTable::DropConstraint{in.ExpectIdentifier("the constraint's name")};
  }
  if (in.Accept("WATERMARK")) return AlterTable::DropWatermark{};
  in.RefuseAny({"DISTRIBUTION"});
  in.Accept("COLUMN");
  if (in.At("(")) return AlterTable::DropColumns{ParseColumnNames(in)};
  AlterTable::DropColumns drop{{ParseColumnName(in)}};
  in.MarkSuspect({"PARTITION", "PRIMARY"});
  return drop;
}

Change ParseSetChange(TokenStream& in) {
  if (in.At("(") || in.Accept("TBLPROPERTIES")) return AlterTable::SetOptions{ParseProperties(in)};
  HiveClauses clauses;
  const std::string_view what =
      in.ExpectAny({"(", "LOCATION", "FILEFORMAT", "SERDE", "SERDEPROPERTIES"});
  if (what == "LOCATION") ParseLocation(in, clauses);
  if (what == "FILEFORMAT") ParseFileFormat(in, clauses);
  if (what == "SERDE") ParseSerde(in, clauses);
  if (what == "SERDEPROPERTIES") ParseSerdeProperties(in, clauses);
  return AlterTable::SetStorage{std::move(clauses)};
}

Identifier ParseOptionKey(TokenStream& in) {
  const Span span = in.NextSpan();
  return {in.ExpectString("an option's name"), span};
}

Change ParseChange(TokenStream& in) {
  using enum AlterTable::ChangeElements::Kind;
  if (in.Accept("RENAME TO")) return AlterTable::Rename{ParseTableName(in)};
  if (in.Accept("RENAME")) {
    in.Accept("COLUMN");
    Identifier column = ParseColumnName(in);
    in.Expect("TO");
    return AlterTable::RenameColumn{std::move(column), ParseColumnName(in)};
  }
  if (in.Accept("SET")) return ParseSetChange(in);
  if (!in.AcceptAny({"RESET", "UNSET TBLPROPERTIES IF EXISTS", "UNSET TBLPROPERTIES"}).empty()) {
    return AlterTable::ResetOptions{ParseParenthesisedList(in, ParseOptionKey)};
  }
  if (in.Accept("ADD")) {
    if (in.At("PARTITION") || in.At("IF NOT EXISTS")) return ParseAddPartitions(in);
    return ParseChangeElements(in, kAdd);
  }
  if (in.Accept("MODIFY")) return ParseChangeElements(in, kModify);
  if (in.Accept("REPLACE")) return ParseChangeElements(in, kReplace);
  if (in.Accept("CHANGE")) return ParseChangeColumn(in);
  if (in.Accept("DROP")) return ParseDropChange(in);
  if (in.Accept("RECOVER PARTITIONS")) return AlterTable::RepairPartitions{};
  if (in.At("PARTITION")) {
    FailAt(in.NextSpan(),
           "altering one partition is not supported; in an EXTERNAL table, drop it and add it "
           "again. In any other table, DROP deletes its files");
  }
  in.RefuseAny({"COMPACT", "CONCATENATE"});
  in.Fail("ADD, MODIFY, DROP, RENAME, SET or RESET");
}

}  // namespace

void ParseCreateTable(TokenStream& in, CreateTable& table) {
  if (table.external && !in.is_hive()) FailAt(in.SpanFrom(0), "EXTERNAL {}", kNeedsHive);
  table.if_not_exists = in.Accept("IF NOT EXISTS");
  table.name = ParseTableName(in);
  if (in.At("(")) ParseTableElements(in, table.elements);
  table.comment = ParseComment(in);
  if (in.is_hive()) {
    ParseHiveClauses(in, table);
  } else {
    ParseFlinkClauses(in, table);
  }
  if (table.replace) in.Expect("AS");
  if (table.replace || (!table.like && in.Accept("AS"))) table.query = ParseQueryExpression(in);
}

void ParseAlterTable(TokenStream& in, AlterTable& alter) {
  alter.if_exists = in.Accept("IF EXISTS");
  alter.name = ParseTableName(in);
  if (!alter.is_view) {
    alter.change = ParseChange(in);
  } else if (in.Accept("AS")) {
    alter.change = AlterTable::SetQuery{ParseStoredQuery(in)};
  } else if (in.At("RENAME TO") || in.At("SET TBLPROPERTIES")) {
    alter.change = ParseChange(in);
  } else {
    in.Fail("AS or RENAME TO");
  }
}

}  // namespace inlet::sql
