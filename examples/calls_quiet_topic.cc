// Calls from a quiet topic into a Hive table in Shanghai time. Through the job's handle it waits
// for the first partitions, says why the others wait, stops the job and queries the table.
//
//   calls_quiet_topic HIVE_CONF_DIR KAFKA_BOOTSTRAP TOPIC

#include <chrono>
#include <iostream>

#include "inlet/table_environment.h"

namespace {

using namespace std::chrono_literals;

constexpr const char* kSink = R"(
  CREATE TABLE IF NOT EXISTS t_callLog2Hive (line STRING, note STRING)
  PARTITIONED BY (dt STRING, hr STRING) STORED AS parquet TBLPROPERTIES (
    'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00',
    'sink.partition-commit.trigger' = 'partition-time',
    'sink.partition-commit.delay' = '5s',
    'sink.partition-commit.watermark-time-zone' = 'Asia/Shanghai',
    'sink.partition-commit.policy.kind' = 'metastore,success-file'
  ))";

constexpr const char* kSource = R"(
  CREATE TEMPORARY TABLE t_CallSource (
    line STRING,
    note STRING,
    millis BIGINT,
    called_at AS TO_TIMESTAMP_LTZ(millis, 3),
    called_local AS TO_TIMESTAMP(FROM_UNIXTIME(millis / 1000, 'yyyy-MM-dd HH:mm:ss')),
    WATERMARK FOR called_at AS called_at - INTERVAL '5' SECOND
  ) WITH (
    'connector' = 'kafka',
    'topic' = '${TOPIC}',
    'properties.bootstrap.servers' = '${KAFKA_BOOTSTRAP}',
    'properties.group.id' = 'call-loader',
    'scan.startup.mode' = 'earliest-offset',
    'format' = 'json',
    'json.ignore-parse-errors' = 'true'
  ))";

constexpr const char* kInsert = R"(
  INSERT INTO t_callLog2Hive
  SELECT line, note, DATE_FORMAT(called_at, 'yyyy-MM-dd'), DATE_FORMAT(called_local, 'HH')
  FROM t_CallSource)";

arrow::Result<inlet::TableEnvironment> Connect(const char* hive_conf_dir) {
  auto settings = inlet::EnvironmentSettings::InStreamingMode();
  settings.configuration.Set("table.local-time-zone", "Asia/Shanghai")
      .Set("execution.checkpointing.interval", "2s")
      .Set("table.exec.source.idle-timeout", "10s");
  ARROW_ASSIGN_OR_RAISE(auto tables, inlet::TableEnvironment::Create(settings));
  const inlet::HiveCatalog lake{"lake", "default", hive_conf_dir, "2.3.9"};
  ARROW_RETURN_NOT_OK(tables.RegisterCatalog(lake.name, lake));
  ARROW_RETURN_NOT_OK(tables.UseCatalog(lake.name));
  ARROW_RETURN_NOT_OK(tables.ExecuteSql("CREATE DATABASE IF NOT EXISTS support"));
  ARROW_RETURN_NOT_OK(tables.UseDatabase("support"));
  return tables;
}

arrow::Status StopAfterFirstPartitions(const inlet::JobClient& job) {
  while (!job.WaitFor(200ms)) {
    const inlet::JobStatus status = job.status();
    if (status.sinks.empty() || status.sinks[0].partition_commits == 0) continue;
    for (const inlet::WaitingPartition& waiting : status.sinks[0].waiting) {
      std::cout << waiting.partition << " waits: " << waiting.reason << std::endl;
    }
    break;
  }
  return job.Stop();
}

arrow::Status Run(const char* hive_conf_dir, const char* bootstrap, const char* topic) {
  ARROW_ASSIGN_OR_RAISE(auto tables, Connect(hive_conf_dir));
  ARROW_RETURN_NOT_OK(tables.SetSqlDialect(inlet::SqlDialect::kHive));
  ARROW_RETURN_NOT_OK(tables.ExecuteSql(kSink));
  ARROW_RETURN_NOT_OK(tables.SetSqlDialect(inlet::SqlDialect::kDefault));
  ARROW_RETURN_NOT_OK(tables.ExecuteSql(
      kSource, {.variables = {{"KAFKA_BOOTSTRAP", bootstrap}, {"TOPIC", topic}}}));

  ARROW_ASSIGN_OR_RAISE(const inlet::TableResult insert, tables.ExecuteSql(kInsert));
  ARROW_RETURN_NOT_OK(StopAfterFirstPartitions(*insert.GetJobClient()));

  ARROW_ASSIGN_OR_RAISE(auto calls, tables.ExecuteSql("SELECT * FROM t_callLog2Hive ORDER BY dt"));
  return calls.Print();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: calls_quiet_topic HIVE_CONF_DIR KAFKA_BOOTSTRAP TOPIC\n";
    return 2;
  }
  const arrow::Status outcome = Run(argv[1], argv[2], argv[3]);
  if (outcome.ok()) return 0;
  std::cerr << outcome.message() << '\n';
  return 1;
}
