inlet_module(sql
  SOURCES
    characters.cc keywords.cc lexer.cc parse_call.cc parse_catalog_statement.cc parse_clause.cc
    parse_expression.cc parse_from.cc parse_json_call.cc parse_literal.cc parse_match.cc
    parse_query.cc parse_statement.cc parse_table.cc parse_table_element.cc parse_type.cc parser.cc
    string_literal.cc token_stream.cc
  USES base types
  LIBRARIES PkgConfig::re2 PkgConfig::utf8proc
  TESTS parser_test.cc
  FUZZERS parser_fuzzer.cc)
