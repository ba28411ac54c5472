inlet_module(hudi_read
  SOURCES
    merge_rule.cc ordering.cc versions.cc version_runs.cc key_merger.cc
    log_scan.cc log_entries.cc row_stream.cc
    slice_merge.cc slice_reader.cc change_reader.cc winning_changes.cc compaction.cc
  USES hudi_files hudi_timeline
  TESTS merge_rule_test.cc slice_reader_test.cc)
