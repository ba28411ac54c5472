find_package(CLI11 REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET GLOBAL libedit)

# Beyond the public API, the command uses only base's ways of writing text.
inlet_module(cli
  SOURCES arguments.cc commands.cc live_line.cc signals.cc status_text.cc terminal.cc
    shell/line_editor.cc shell/shell.cc
  USES base library
  LIBRARIES PkgConfig::libedit)

add_executable(inlet main.cc)
target_link_libraries(inlet PRIVATE inlet_cli)
target_precompile_headers(inlet REUSE_FROM inlet_precompiled)
