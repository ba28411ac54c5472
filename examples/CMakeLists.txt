# Programs on the public API alone. This folder also builds by itself, against an installed Inlet.
cmake_minimum_required(VERSION 3.16...3.28)
if(NOT TARGET Inlet::inlet)
  project(InletExamples LANGUAGES CXX)
  find_package(Inlet REQUIRED)
endif()

foreach(example orders_to_hive calls_quiet_topic)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE Inlet::inlet)
endforeach()
