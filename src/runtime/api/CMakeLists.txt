inlet_module(runtime_api
  SOURCES clock.cc transform.cc
  USES types)
