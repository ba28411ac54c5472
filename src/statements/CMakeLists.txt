inlet_module(statements
  SOURCES alter.cc create.cc create_text.cc define_table.cc define_view.cc describe_formatted.cc
    drop.cc hive_storage.cc lookup.cc namespaces.cc partitions.cc rerun.cc result.cc show.cc
    statements.cc table_draft.cc
  USES files functions planner
  LIBRARIES PkgConfig::re2)
