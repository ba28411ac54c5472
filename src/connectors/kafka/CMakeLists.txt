pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.45)

inlet_module(kafka
  SOURCES boundary.cc client.cc client_settings.cc cursor.cc enumerator.cc fetch_scheduler.cc
    kafka_connector.cc kafka_source.cc partition_queue.cc position.cc probe.cc reader.cc
    record_decoder.cc record_layout.cc record_metadata.cc requests.cc security_settings.cc
    survey.cc table_options.cc topic_selection.cc
    sink/committer.cc sink/kafka_sink.cc sink/producer.cc sink/record_encoder.cc sink/staging.cc
    sink/transactor.cc sink/checked_encoder.cc sink/record_check.cc sink/record_columns.cc
    sink/refused_records.cc
  USES connectors formats
  LIBRARIES PkgConfig::rdkafka PkgConfig::pcre2 PkgConfig::re2)
