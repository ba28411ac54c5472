inlet_module(types
  SOURCES date_parser.cc date_pattern.cc hive_type.cc json_tokens.cc key_decoder.cc key_encoder.cc key_hash.cc
    key_table.cc number_text.cc row_store.cc rows.cc take.cc time_text.cc time_zone.cc type.cc
    value_parser.cc value_text.cc
  USES base
  LIBRARIES absl::time ${CMAKE_DL_LIBS}
  TESTS keys_test.cc row_store_test.cc take_test.cc types_test.cc)
