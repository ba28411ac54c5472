inlet_module(functions
  SOURCES call.cc cast.cc cell.cc characters.cc coercion.cc column_writer.cc conversion.cc
    decimal.cc expression.cc kernel.cc literal.cc registry.cc signature.cc
    builtin/arithmetic.cc builtin/arrays.cc builtin/comparison.cc builtin/conditional.cc
    builtin/logic.cc builtin/maps_and_rows.cc builtin/search.cc builtin/strings.cc
    builtin/system.cc builtin/time_arithmetic.cc builtin/time_fields.cc builtin/time_text.cc
  USES types
  LIBRARIES PkgConfig::utf8proc)
