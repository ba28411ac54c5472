find_package(ArrowAcero REQUIRED)

inlet_module(operators
  SOURCES acero_plan.cc aggregate.cc assign_windows.cc cursor.cc filter.cc final_rows.cc frames.cc
    join.cc over.cc project.cc query_source.cc reduction.cc row_keys.cc rows.cc sort.cc unnest.cc
  USES functions runtime
  LIBRARIES ArrowAcero::arrow_acero_shared)
