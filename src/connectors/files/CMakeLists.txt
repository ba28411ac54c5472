inlet_module(files
  SOURCES
    file_listing.cc file_table.cc files_connector.cc files_options.cc partition_time.cc
    partition_values.cc
    sink/commit_planner.cc sink/commit_state.cc sink/commit_trigger.cc sink/compactor.cc
    sink/file_sink.cc sink/file_sink_writer.cc sink/overflow_file.cc sink/partition_files.cc
    sink/partition_grouper.cc sink/partition_router.cc sink/partition_sorter.cc
    sink/publisher.cc sink/refused_partitions.cc sink/row_check.cc
    sink/sink_config.cc sink/staging_area.cc sink/table_layout.cc
    source/file_enumerator.cc source/file_ledger.cc source/file_reader.cc source/file_scan.cc
    source/file_source.cc source/file_split.cc source/hive_stream.cc source/listing_schedule.cc
    source/partition_order.cc
  USES connectors formats
  LIBRARIES PkgConfig::re2
  TESTS sink/file_sink_test.cc source/file_source_test.cc source/hive_stream_test.cc)

add_subdirectory(simulation)
