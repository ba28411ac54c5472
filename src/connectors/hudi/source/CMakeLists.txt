inlet_module(hudi_source
  SOURCES
    hudi_source.cc scan.cc table_state.cc path_values.cc position.cc gap.cc
    slice_plan.cc commit_plan.cc part_reader.cc
    bounded_reader.cc stream_enumerator.cc stream_reader.cc
  USES hudi_table)
