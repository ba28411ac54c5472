inlet_module(hudi_write
  SOURCES
    keys/key_column.cc keys/partition_paths.cc keys/record_keys.cc keys/row_check.cc
    keys/row_router.cc
    index/key_index.cc index/record_arena.cc index/slot_table.cc
    change_buffer.cc file_groups.cc group_writer.cc index_loader.cc key_inference.cc
    partition_appender.cc rewrite.cc staged_file.cc stored_table.cc table_writer.cc
    upsert_resolver.cc
  USES hudi_read hudi_services
  TESTS history_test.cc index/key_index_test.cc keys/keys_test.cc table_writer_test.cc)
