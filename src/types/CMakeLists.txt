find_package(absl REQUIRED)

inlet_module(types
  SOURCES date_parser.cc date_pattern.cc hive_type.cc json_text.cc number_text.cc time_text.cc
    time_zone.cc type.cc value_parser.cc value_text.cc
  USES base
  LIBRARIES absl::time PkgConfig::utf8proc ${CMAKE_DL_LIBS}
  TESTS types_test.cc)
