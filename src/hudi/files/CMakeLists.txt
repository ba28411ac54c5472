find_package(Parquet REQUIRED)

inlet_module(hudi_files
  SOURCES
    avro_mapping.cc evolution.cc meta_columns.cc schema.cc
    base_file_layout.cc base_file_reader.cc base_file_writer.cc key_summary.cc
    data_block.cc log_block.cc log_file_reader.cc log_file_writer.cc record_encoder.cc
    delete_block.cc delete_list.cc kryo.cc kryo_deletes.cc
  USES formats
  LIBRARIES Parquet::parquet_shared
  TESTS base_file_test.cc log_file_test.cc schema_test.cc
  FUZZERS log_fuzzer.cc)
