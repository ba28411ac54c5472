find_package(absl REQUIRED GLOBAL)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_library(ICONV_LIBRARY iconv REQUIRED)

inlet_module(base
  SOURCES charset.cc crash_point.cc log.cc memory_budget.cc options.cc scratch_directory.cc
    secrets.cc status.cc terminal_text.cc text.cc units.cc utf8.cc
  LIBRARIES absl::core_headers PkgConfig::re2 PkgConfig::utf8proc ${ICONV_LIBRARY}
  TESTS charset_test.cc memory_budget_test.cc options_test.cc scratch_directory_test.cc
    secrets_test.cc status_test.cc)
