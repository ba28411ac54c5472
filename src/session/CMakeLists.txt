find_package(yaml-cpp REQUIRED)

inlet_module(session
  SOURCES
    bundle.cc client_defaults.cc completion.cc config_file.cc connectors.cc flat_config.cc
    dry_run.cc insert_jobs.cc script_run.cc session.cc session_state.cc settings.cc
    api/cluster.cc api/configuration.cc api/reference.cc api/table_environment.cc api/table_result.cc
    shipping/shipped_catalogs.cc shipping/shipped_job.cc
    results/printer.cc results/query.cc
  USES statements cluster datagen files hudi hudi_catalog jdbc kafka mysql_cdc print
  LIBRARIES yaml-cpp::yaml-cpp PkgConfig::re2)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/session/version.h CONTENT [[
#pragma once
#include <string_view>
namespace inlet { inline constexpr std::string_view kVersion = "@PROJECT_VERSION@"; }
]])
target_include_directories(inlet_session PRIVATE ${PROJECT_BINARY_DIR}/generated)

# The library as programs see it: include/inlet and Arrow, and none of src/.
add_library(inlet_library INTERFACE)
add_library(Inlet::inlet ALIAS inlet_library)
target_include_directories(inlet_library INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(inlet_library INTERFACE Arrow::arrow_shared $<LINK_ONLY:inlet_session>)

add_executable(conformance_runner conformance_runner.cc)
target_link_libraries(conformance_runner PRIVATE inlet_session)
target_precompile_headers(conformance_runner REUSE_FROM inlet_precompiled)
set_target_properties(conformance_runner PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
