find_package(OpenSSL REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.45)

inlet_module(functions
  SOURCES call.cc cast.cc cell.cc characters.cc coercion.cc column_writer.cc conversion.cc
    decimal.cc expression.cc kernel.cc literal.cc regex.cc registry.cc signature.cc
    aggregates/accumulator.cc aggregates/accumulator_set.cc aggregates/counting_accumulators.cc
    aggregates/numeric_accumulators.cc aggregates/value_accumulator.cc
    json/document.cc json/path.cc json/path_parser.cc
    builtin/arithmetic.cc builtin/arrays.cc builtin/comparison.cc builtin/conditional.cc
    builtin/encoding.cc builtin/hive.cc builtin/hive_json.cc builtin/json_building.cc builtin/json_query.cc
    builtin/logic.cc builtin/maps_and_rows.cc builtin/math.cc builtin/patterns.cc
    builtin/search.cc builtin/strings.cc builtin/system.cc builtin/time_arithmetic.cc
    builtin/time_fields.cc builtin/time_text.cc builtin/url.cc
  USES types
  LIBRARIES OpenSSL::Crypto PkgConfig::pcre2 PkgConfig::utf8proc
  TESTS functions_test.cc)
