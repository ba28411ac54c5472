# Programs on the public API alone.
foreach(example orders_to_hive calls_quiet_topic)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE Inlet::inlet)
endforeach()
