// Orders from Kafka into hourly Hive partitions, written as a Flink Table API program would be.
// It ends after its INSERT and so keeps running, as a Flink job does. Run again, it resumes.
//
//   orders_to_hive HIVE_CONF_DIR KAFKA_BOOTSTRAP TOPIC

#include <chrono>
#include <iostream>

#include "inlet/table_environment.h"

namespace {

constexpr const char* kSource = R"(
  CREATE TABLE shop_stream.orders_in (
    buyer STRING,
    amount DOUBLE,
    placed_at TIMESTAMP(3),
    WATERMARK FOR placed_at AS placed_at - INTERVAL '5' SECOND
  ) WITH (
    'connector' = 'kafka',
    'topic' = '${TOPIC}',
    'properties.bootstrap.servers' = '${KAFKA_BOOTSTRAP}',
    'properties.group.id' = 'orders-loader',
    'scan.startup.mode' = 'earliest-offset',
    'format' = 'json',
    'json.ignore-parse-errors' = 'true'
  ))";

constexpr const char* kSink = R"(
  CREATE TABLE shop.orders (buyer STRING, amount DOUBLE)
  PARTITIONED BY (dt STRING, hr STRING) STORED AS parquet TBLPROPERTIES (
    'sink.partition-commit.trigger' = 'partition-time',
    'sink.partition-commit.delay' = '1min',
    'sink.partition-commit.policy.kind' = 'metastore,success-file',
    'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00'
  ))";

constexpr const char* kInsert = R"(
  INSERT INTO TABLE shop.orders
  SELECT buyer, amount, DATE_FORMAT(placed_at, 'yyyy-MM-dd'), DATE_FORMAT(placed_at, 'HH')
  FROM shop_stream.orders_in)";

arrow::Status Run(const char* hive_conf_dir, const char* bootstrap, const char* topic) {
  auto env = inlet::StreamExecutionEnvironment::GetExecutionEnvironment();
  env.SetParallelism(2);
  env.EnableCheckpointing(std::chrono::seconds(2));
  ARROW_ASSIGN_OR_RAISE(auto tables, inlet::TableEnvironment::Create(
                                         env, inlet::EnvironmentSettings::InStreamingMode()));

  ARROW_RETURN_NOT_OK(
      tables.RegisterCatalog("lake", inlet::HiveCatalog{"lake", "default", hive_conf_dir}));
  ARROW_RETURN_NOT_OK(tables.UseCatalog("lake"));
  ARROW_RETURN_NOT_OK(tables.ExecuteSql("CREATE DATABASE IF NOT EXISTS shop_stream"));
  ARROW_RETURN_NOT_OK(tables.ExecuteSql("CREATE DATABASE IF NOT EXISTS shop"));
  ARROW_RETURN_NOT_OK(tables.ExecuteSql(
      kSource, {.variables = {{"KAFKA_BOOTSTRAP", bootstrap}, {"TOPIC", topic}}}));

  ARROW_RETURN_NOT_OK(tables.SetSqlDialect(inlet::SqlDialect::kHive));
  ARROW_RETURN_NOT_OK(tables.ExecuteSql(kSink));
  return tables.ExecuteSql(kInsert).status();
}

}  // namespace

int main(int argc, char** argv) {
  const arrow::Status outcome =
      argc == 4
          ? Run(argv[1], argv[2], argv[3])
          : arrow::Status::Invalid("usage: orders_to_hive HIVE_CONF_DIR KAFKA_BOOTSTRAP TOPIC");
  if (!outcome.ok()) std::cerr << outcome.message() << '\n';
  return outcome.ok() ? 0 : 1;
}
