inlet_module(mysql_cdc
  SOURCES
    client_options.cc enumerator.cc mysql_connector.cc progress_meter.cc reader.cc source_spec.cc
    source_state.cc table_options.cc
    changes/cascades.cc changes/change_feed.cc changes/column_changes.cc
    changes/converted_values.cc changes/definition_audit.cc changes/xa_events.cc
    changes/indirect_writes.cc changes/table_decoder.cc changes/table_tracker.cc
    rows/converter.cc rows/geometry.cc rows/query_text.cc rows/row_builder.cc
    snapshot/chunk.cc snapshot/chunk_events.cc snapshot/chunk_reader.cc snapshot/worker.cc
    snapshot/key.cc snapshot/progress.cc snapshot/snapshot.cc snapshot/withheld.cc
    start/first_state.cc start/server_check.cc start/survey.cc start/table_check.cc
  USES connectors functions mysql
  TESTS source_test.cc
  FUZZERS changes/binlog_fuzzer.cc)
