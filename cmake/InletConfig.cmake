# find_package(Inlet) gives Inlet::inlet, with the Arrow and the C++ runtime that it was built for.
get_filename_component(_inlet "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(_inlet_libraries "${_inlet}")
if(EXISTS "${_inlet}/lib/inlet")
  set(_inlet_libraries "${_inlet}/lib/inlet")
endif()

if(NOT TARGET Inlet::inlet)
  add_library(Inlet::inlet SHARED IMPORTED)
  set_target_properties(Inlet::inlet PROPERTIES
    IMPORTED_LOCATION "${_inlet}/lib/libinlet.so"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_INCLUDE_DIRECTORIES "${_inlet}/include;${_inlet_libraries}/include"
    INTERFACE_LINK_LIBRARIES
      "${_inlet_libraries}/lib/libarrow.so;${_inlet_libraries}/lib/libstdc++.so.6")
endif()
unset(_inlet)
unset(_inlet_libraries)
