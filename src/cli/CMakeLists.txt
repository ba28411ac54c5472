find_package(CLI11 REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET GLOBAL libedit)

# Beyond the public API, the command uses only base's ways of writing text.
inlet_module(cli
  SOURCES arguments.cc commands.cc completion_script.cc history_text.cc live_line.cc
    signals.cc status_text.cc terminal.cc
    shell/line_editor.cc shell/shell.cc
  USES base library web
  LIBRARIES PkgConfig::libedit)

add_executable(inlet main.cc)
# librdkafka allocates each record on one thread and frees it on another, which glibc's malloc does
# slowly. Only the command replaces it: a program that uses the library chooses for itself.
find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_link_libraries(inlet PRIVATE ${JEMALLOC_LIBRARY})
  target_sources(inlet PRIVATE aligned_allocation.cc)
  target_link_options(inlet PRIVATE
    LINKER:--export-dynamic-symbol=aligned_alloc,--export-dynamic-symbol=__libc_memalign)
endif()
target_link_libraries(inlet PRIVATE inlet_cli)
# Most of the command's start is the loader's search for symbols. Naming only the libraries that it
# calls moves libc and libstdc++ ahead of some sixty of Abseil's, and saves a third of the time.
target_link_options(inlet PRIVATE LINKER:--as-needed)
target_precompile_headers(inlet REUSE_FROM inlet_precompiled)
