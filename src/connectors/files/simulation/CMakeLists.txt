inlet_module(simulation
  SOURCES instance.cc simulated_state.cc simulated_storage.cc simulation.cc
  USES files runtime
  TESTS simulation_test.cc)
