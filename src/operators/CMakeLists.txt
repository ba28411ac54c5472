inlet_module(operators
  SOURCES
    aggregate/aggregate.cc
    changelog/final_rows.cc changelog/keep_last.cc changelog/keyed_changes.cc
    join/hash_join.cc join/join_matcher.cc join/join_table.cc
    over/frames.cc over/over.cc over/sorted_partitions.cc
    sort/limit.cc sort/row_sorter.cc sort/run_merger.cc sort/sort.cc
    stateless/assign_windows.cc stateless/concatenate.cc stateless/filter.cc stateless/project.cc
    stateless/unnest.cc stateless/values.cc
  USES functions runtime_api
  TESTS tests/aggregate_test.cc tests/final_rows_test.cc tests/join_test.cc tests/over_test.cc
    tests/passing_test.cc tests/sort_test.cc)
