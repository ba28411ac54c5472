# Each folder of src/ is a module: one static library, and one test program beside it.

# What every source file may use. All share one precompiled header, which is why modules take
# no compile flags of their own.
add_library(inlet_common INTERFACE)
target_include_directories(inlet_common INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(inlet_common INTERFACE
  Arrow::arrow_shared ArrowCompute::arrow_compute_shared fmt::fmt nlohmann_json::nlohmann_json
  Threads::Threads)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cc CONTENT "")
add_library(inlet_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(inlet_precompiled PRIVATE inlet_common)
target_precompile_headers(inlet_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)

add_library(inlet_precompiled_test OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(inlet_precompiled_test PRIVATE inlet_common GTest::gmock)
target_precompile_headers(inlet_precompiled_test PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/precompiled.h <gmock/gmock.h> <gtest/gtest.h>)
# Test bodies take longer to optimise than to run.
target_compile_options(inlet_precompiled_test PRIVATE -O0)

add_custom_target(unit_tests)
add_custom_target(fuzzers)
# What clang-tidy needs before it can read any file.
add_custom_target(lint_inputs DEPENDS inlet_precompiled inlet_precompiled_test)

# In a unity build the files of each directory compile as one, so that the templates they share are
# instantiated, optimised and linted once. A unit costs seconds however small it is, so a module's
# small directories share one. File-local names must therefore differ within a module.
function(group_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH directory)
    list(APPEND files_in_${directory} ${source})
  endforeach()
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH directory)
    list(LENGTH files_in_${directory} file_count)
    if(file_count LESS 7)
      set(directory small)
    endif()
    string(MAKE_C_IDENTIFIER "${target}/${directory}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# inlet_module(name SOURCES ... USES modules... LIBRARIES targets...
#              TESTS ... TEST_USES modules... FUZZERS ...)
#
# Makes the library `inlet_<name>`, the program `<name>_test`, and a libFuzzer program named after
# each of FUZZERS. The folder is included through a link that only its users have on their include
# path, so a wrong dependency does not compile.
function(inlet_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;LIBRARIES;TESTS;TEST_USES;FUZZERS" ${ARGN})
  list(TRANSFORM ARG_USES PREPEND inlet_)
  list(TRANSFORM ARG_TEST_USES PREPEND inlet_)

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(link ${PROJECT_BINARY_DIR}/modules/${name}/${folder})
  cmake_path(GET link PARENT_PATH link_parent)
  file(MAKE_DIRECTORY ${link_parent})
  if(NOT IS_SYMLINK ${link})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${link} SYMBOLIC)
  endif()

  add_library(inlet_${name} STATIC ${ARG_SOURCES} $<TARGET_OBJECTS:inlet_precompiled>)
  target_include_directories(inlet_${name} PUBLIC ${PROJECT_BINARY_DIR}/modules/${name})
  target_link_libraries(inlet_${name} PUBLIC inlet_common ${ARG_USES} PRIVATE ${ARG_LIBRARIES})
  target_precompile_headers(inlet_${name} REUSE_FROM inlet_precompiled)
  group_by_directory(inlet_${name} ${ARG_SOURCES})

  if(ARG_TESTS)
    add_executable(${name}_test ${ARG_TESTS})
    target_link_libraries(${name}_test PRIVATE
      inlet_${name} ${ARG_TEST_USES} ${ARG_LIBRARIES} GTest::gmock_main)
    target_precompile_headers(${name}_test REUSE_FROM inlet_precompiled_test)
    target_compile_options(${name}_test PRIVATE -O0)
    group_by_directory(${name}_test ${ARG_TESTS})
    set_target_properties(${name}_test PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    add_dependencies(unit_tests ${name}_test)
  endif()

  foreach(source IN LISTS ARG_FUZZERS)
    cmake_path(GET source STEM fuzzer)
    add_executable(${fuzzer} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${fuzzer} PRIVATE inlet_${name} -fsanitize=fuzzer)
    target_precompile_headers(${fuzzer} REUSE_FROM inlet_precompiled)
    set_target_properties(${fuzzer} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
    add_dependencies(fuzzers ${fuzzer})
  endforeach()
endfunction()
