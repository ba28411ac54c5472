inlet_module(operators
  SOURCES
    aggregate/aggregate.cc aggregate/group_aggregate.cc aggregate/pre_aggregate.cc
    aggregate/reducer.cc aggregate/row_aggregator.cc
    changelog/final_rows.cc changelog/keep_last.cc changelog/keyed_changes.cc changelog/upserts.cc
    join/hash_join.cc join/interval_join.cc join/join_matcher.cc join/join_probe.cc
    join/join_table.cc join/probing_join.cc join/regular_join.cc join/temporal_join.cc
    join/window_join.cc
    keyed/keyed_operator.cc keyed/row_buffer.cc keyed/updating_operator.cc
    lookup/answer_cache.cc lookup/keyed_table.cc lookup/lookup_join.cc lookup/lookup_table.cc
    lookup/reloaded_table.cc lookup/retraction_replay.cc
    match/match_recognize.cc match/navigator.cc
    over/frames.cc over/over.cc over/sorted_partitions.cc over/stream_over.cc
    rank/deduplicate.cc rank/ranked_rows.cc rank/top_n.cc rank/window_top_n.cc
    sort/limit.cc sort/row_sorter.cc sort/run_merger.cc sort/sort.cc sort/time_sort.cc
    spill/block_join.cc spill/distinct_split.cc spill/file_merger.cc spill/hash_partitions.cc
    spill/restored_order.cc spill/sorted_runs.cc spill/spill_file.cc spill/spilling_operator.cc
    stateless/assign_windows.cc stateless/concatenate.cc stateless/current_watermark.cc
    stateless/filter.cc stateless/project.cc stateless/unnest.cc stateless/values.cc
    window/session_aggregate.cc window/slicing_aggregate.cc window/window_clock.cc
    window/window_operator.cc
  USES functions runtime_api
  TESTS tests/aggregate_test.cc tests/final_rows_test.cc tests/join_test.cc tests/lookup_test.cc
    tests/over_test.cc
    tests/passing_test.cc tests/sort_test.cc tests/spill_test.cc)
