inlet_module(runtime_api
  SOURCES
    attempt.cc clock.cc dead_letters.cc job_graph.cc key_groups.cc source.cc transform.cc
    abilities/inspection.cc abilities/survey.cc
  USES state storage types
  TESTS key_groups_test.cc)
