find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)

inlet_module(mysql
  SOURCES
    schema/alteration.cc schema/charsets.cc schema/column_syntax.cc schema/definition.cc
    schema/statement.cc schema/tokens.cc
    binlog/event.cc binlog/gtid_set.cc binlog/binary_json.cc binlog/log_cursor.cc binlog/payload.cc
    binlog/position.cc binlog/rows_event.cc binlog/table_map.cc binlog/value.cc
    client/binlog_stream.cc client/connection.cc client/conversions.cc client/dictionary.cc
    client/prepared_statement.cc client/search.cc client/server.cc client/statement_reader.cc
  USES formats
  LIBRARIES ${MARIADB_LIBRARY} OpenSSL::SSL ZLIB::ZLIB PkgConfig::utf8proc
  TESTS mysql_test.cc)
