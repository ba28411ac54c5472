find_library(PQ_LIBRARY pq REQUIRED)

inlet_module(jdbc
  SOURCES
    jdbc_connector.cc jdbc_table.cc table_options.cc
    catalog/jdbc_catalog.cc
    database/connection.cc database/dialect.cc database/jdbc_url.cc database/server.cc
    database/stored_table.cc
    mysql/mysql_connection.cc mysql/mysql_dialect.cc mysql/mysql_server.cc
    postgres/postgres_connection.cc postgres/postgres_dialect.cc postgres/postgres_errors.cc
    postgres/postgres_server.cc postgres/postgres_values.cc
    sink/commit_table.cc sink/committer.cc sink/jdbc_sink.cc sink/keyed_rows.cc sink/staging.cc
    sink/table_writer.cc sink/writers.cc
    source/jdbc_lookup.cc source/jdbc_source.cc source/query_thread.cc source/row_decoder.cc
    source/scan_query.cc
  USES connectors mysql
  LIBRARIES ${PQ_LIBRARY})
