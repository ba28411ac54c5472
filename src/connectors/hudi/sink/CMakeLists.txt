inlet_module(hudi_sink
  SOURCES
    background_sync.cc committer.cc compactor.cc hudi_sink.cc partition_check.cc
    sink_settings.cc sink_state.cc task_writer.cc writer_claim.cc
  USES hudi_table hudi_sync
  TESTS sink_test.cc
  TEST_USES runtime)
