find_package(Parquet REQUIRED)
find_library(SIMDJSON_LIBRARY simdjson REQUIRED)

inlet_module(formats
  SOURCES
    format.cc
    rows/column_buffer.cc rows/row_decoder.cc rows/row_encoder.cc rows/stored_values.cc
    text/compression.cc text/field_text.cc text/line_format.cc text/line_reader.cc
    json/json_format.cc json/json_options.cc json/json_reader.cc
    json/json_writer.cc
    parquet/conform.cc parquet/parquet_format.cc parquet/parquet_reader.cc
    parquet/parquet_schema.cc parquet/parquet_writer.cc parquet/shredder.cc
  USES types
  LIBRARIES Parquet::parquet_shared ${SIMDJSON_LIBRARY} PkgConfig::utf8proc
  TESTS json/json_test.cc parquet/parquet_test.cc)
