find_package(ArrowAcero REQUIRED)

inlet_module(operators
  SOURCES acero_plan.cc aggregate.cc cursor.cc final_rows.cc frames.cc
    join.cc over.cc query_source.cc reduction.cc row_keys.cc rows.cc sort.cc
    changelog/keyed_changes.cc
    stateless/assign_windows.cc stateless/filter.cc stateless/project.cc stateless/unnest.cc
  USES functions runtime
  LIBRARIES ArrowAcero::arrow_acero_shared)
