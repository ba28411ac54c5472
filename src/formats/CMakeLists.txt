find_package(Parquet REQUIRED)
find_library(SIMDJSON_LIBRARY simdjson REQUIRED)
find_library(ORC_LIBRARY orc REQUIRED)
find_package(ZLIB REQUIRED)

inlet_module(formats
  SOURCES
    format.cc
    rows/column_buffer.cc rows/row_decoder.cc rows/row_encoder.cc rows/stored_values.cc
    text/compression.cc text/field_text.cc text/line_format.cc text/line_reader.cc
    csv/csv_decoder.cc csv/csv_format.cc csv/csv_options.cc csv/csv_scanner.cc
    raw/raw_format.cc
    avro/avro_container.cc avro/avro_format.cc avro/avro_json.cc avro/avro_reader.cc
    avro/avro_schema.cc avro/avro_writer.cc avro/confluent_format.cc avro/confluent_reader.cc
    avro/debezium_envelope.cc avro/hive_avro_format.cc avro/schema_registry.cc
    orc/orc_format.cc orc/orc_reader.cc orc/orc_writer.cc
    hive_text/hive_text_decoder.cc hive_text/hive_text_encoder.cc hive_text/hive_text_format.cc
    json/changelog_formats.cc json/connect_types.cc json/envelope.cc
    json/json_format.cc json/json_options.cc json/json_reader.cc
    json/json_writer.cc json/lenient_text.cc json/fast_path.cc
    parquet/conform.cc parquet/optional_keys.cc parquet/parquet_format.cc parquet/parquet_reader.cc
    parquet/parquet_schema.cc parquet/parquet_writer.cc parquet/shredder.cc
  USES types storage
  LIBRARIES Parquet::parquet_shared ${SIMDJSON_LIBRARY} ${ORC_LIBRARY} ZLIB::ZLIB
    PkgConfig::re2 PkgConfig::utf8proc
  TESTS formats_test.cc json/json_test.cc parquet/parquet_test.cc
  FUZZERS json/decoder_fuzzer.cc)
