inlet_module(planner
  SOURCES added_columns.cc explain.cc graph_builder.cc job_sources.cc lower.cc plan.cc planner.cc
    planning.cc prune.cc push_down.cc row_fields.cc row_order.cc scan_conditions.cc
    scanned_table.cc table_sink.cc
    bind/aggregates.cc bind/decorrelation.cc bind/expressions.cc bind/from.cc bind/grouping.cc
    bind/insert.cc bind/joins.cc bind/match_recognize.cc bind/over.cc bind/query.cc bind/scope.cc
    bind/select.cc bind/select_hints.cc bind/set_operations.cc bind/subqueries.cc
    bind/table_expressions.cc bind/table_functions.cc bind/time_windows.cc
    streaming/changelog.cc streaming/flat_table.cc streaming/insert_streams.cc
    streaming/lineage.cc streaming/lower_continuous.cc
    streaming/lower_lookup_join.cc
    streaming/properties.cc streaming/recognize.cc streaming/recognize_joins.cc
    streaming/recognize_ranks.cc streaming/recognize_windows.cc streaming/settings.cc
  USES sql operators connectors runtime)
