"""Rows per CPU-second and peak memory from Kafka to Hive: the same SQL in Inlet and in Flink 1.20.

docs/performance.md has the method and the figures.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.dataset

import stack.hdfs
import stack.kafka
import stack.metastore
from engines import check, run_flink, run_inlet
from harness import Hdfs, Kafka, Metastore, Topic, visible_files
from measure import Usage
from stack.jvm import BUILD
from stack.stack import Stack
from workloads import WORKLOADS, Workload

KAFKA_PARTITIONS = 10
INTERVAL = "10s"
ENGINES = ("Flink", "Inlet")


class Bench:
    def __init__(self, servers: Stack, work: Path) -> None:
        self.servers, self.work = servers, work
        servers.up(["kafka", "metastore", "hdfs"])
        self.kafka = Kafka(servers.start(stack.kafka.Kafka))
        self.metastore = Metastore(servers.start(stack.metastore.Metastore))
        self.hdfs = Hdfs(servers.start(stack.hdfs.Hdfs))
        os.environ["HADOOP_CONF_DIR"] = str(self.hdfs.conf_dir)
        self.catalog = f"""CREATE CATALOG lake WITH ('type' = 'hive',
            'hive-conf-dir' = '{self.metastore.conf_dir}',
            'hadoop-conf-dir' = '{self.hdfs.conf_dir}')"""

    def topic_options(self, workload: Workload, topic: str) -> str:
        return f"""'connector' = 'kafka', 'topic' = '{topic}', 'format' = '{workload.format}',
            'properties.bootstrap.servers' = '{self.kafka.bootstrap}'"""

    def fill_topic(self, workload: Workload, rows: int) -> str:
        """In batches of 16 KB, as Kafka's Java producer sends them. Workloads share topics."""
        shape = workload.shape
        parts = (len(shape.taken), workload.format, workload.compression, workload.scattered, rows)
        topic = "bench-" + "-".join(map(str, parts))
        if topic in self.kafka.admin.list_topics().topics:
            if sum(Topic(self.kafka, topic).end_offsets().values()) == rows:
                return topic
            self.kafka.delete_topic(topic)
        self.kafka.create_topic(KAFKA_PARTITIONS, name=topic)
        file = self.work / "rows.jsonl"
        shape.generate(file, rows, scattered=workload.scattered)
        print(f"{topic}: {file.stat().st_size / rows:.0f} bytes of JSON in a row", flush=True)
        columns, options = (
            f"{shape.declared}, placed_at TIMESTAMP(3)",
            self.topic_options(workload, topic),
        )
        reading = "'format' = 'json'"
        if workload.format == "json":
            columns, reading = "line STRING", "'format' = 'raw'"
            options = options.replace("'json'", "'raw'")
        statements = [
            f"""CREATE TABLE a ({columns})
                WITH ('connector' = 'filesystem', 'path' = '{file}', {reading})""",
            f"""CREATE TABLE b ({columns}) WITH ({options}, 'properties.batch.size' = '16384',
                'properties.compression.type' = '{workload.compression}')""",
            "INSERT INTO b SELECT * FROM a",
        ]
        run_inlet(self.work / "fill", statements)
        file.unlink()
        return topic

    def create_database(self, workload: Workload) -> str:
        return self.metastore.create_database(
            self.hdfs.new_directory() if workload.on_hdfs else None
        )

    def create_table(self, workload: Workload) -> str:
        """Flink needs another planner for Hive's DDL, so Inlet makes the table for both."""
        database = self.create_database(workload)
        taken = workload.shape.taken
        columns = ", ".join(f"{name.split('.')[-1]} {kind}" for name, kind in taken.items())
        ddl = f"""CREATE TABLE lake.{database}.events ({columns})
            PARTITIONED BY (dt STRING, hr STRING)
            STORED AS {workload.stored_as} TBLPROPERTIES (
              'parquet.compression' = 'SNAPPY', 'orc.compress' = 'SNAPPY',
              'sink.partition-commit.trigger' = 'partition-time',
              'sink.partition-commit.delay' = '1 h',
              'sink.partition-commit.policy.kind' = 'metastore,success-file',
              'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00')"""
        run_inlet(self.work / "ddl", [self.catalog, "SET 'table.sql-dialect' = 'hive'", ddl])
        return database

    def statements(self, workload: Workload, topic: str, database: str) -> list[str]:
        return [
            self.catalog,
            f"""CREATE TABLE arrivals ({workload.shape.declared}, placed_at TIMESTAMP(3),
                  WATERMARK FOR placed_at AS placed_at - INTERVAL '5' SECOND)
                WITH ({self.topic_options(workload, topic)},
                  'scan.startup.mode' = 'earliest-offset',
                  'scan.bounded.mode' = 'latest-offset')""",
            f"""INSERT INTO lake.{database}.events SELECT {", ".join(workload.shape.taken)},
                  DATE_FORMAT(placed_at, 'yyyy-MM-dd'), DATE_FORMAT(placed_at, 'HH')
                FROM arrivals""",
        ]

    def run(self, engine: str, workload: Workload, topic: str) -> tuple[Usage, Any]:
        """Also gives the count and a hash of the table's rows, and its registered partitions."""
        database, directory = self.create_table(workload), self.work / "run"
        statements = self.statements(workload, topic, database)
        if engine == "Inlet":
            usage = run_inlet(directory, statements, f"execution.checkpointing.interval={INTERVAL}")
        else:
            settings = {
                "execution.checkpointing.interval": INTERVAL,
                "table.exec.hive.fallback-mapred-writer": "false",
            }
            # It keeps a writer open for each partition.
            heap_mb = 8192 if workload.scattered else 1024
            usage = run_flink(
                directory, statements, settings, "flink", plugin="flink-kafka", heap_mb=heap_mb
            )
        fingerprint = self.fingerprint(workload, f"{database}.events", directory)
        self.metastore.drop_database(database)
        shutil.rmtree(directory)
        return usage, fingerprint

    def fingerprint(self, workload: Workload, table: str, scratch: Path) -> Any:
        if workload.on_hdfs:
            self.hdfs.download(self.metastore.location(table), scratch / "copy")
        directory = scratch / "copy" if workload.on_hdfs else self.metastore.directory(table)
        files = pyarrow.dataset.dataset(
            list(map(str, visible_files(directory))), format=workload.stored_as, partitioning="hive"
        )
        with duckdb.connect() as connection, self.metastore.server.client() as client:
            connection.register("t", files)
            rows = connection.execute("SELECT count(*), sum(hash(t)) FROM t").fetchone()
            return rows, len(client.get_partition_names(*table.split("."), -1))


def compare(
    bench: Bench, name: str, all_rows: int, runs: int, engines: list[str]
) -> dict[str, Any]:
    workload = WORKLOADS[name]
    rows = int(all_rows * workload.shape.share)
    one, topic = bench.fill_topic(workload, 1), bench.fill_topic(workload, rows)
    start_up = {engine: bench.run(engine, workload, one)[0] for engine in engines}
    usages: dict[str, list[Usage]] = {engine: [] for engine in engines}
    expected = None
    for _ in range(runs):
        for engine in engines:
            usage, fingerprint = bench.run(engine, workload, topic)
            expected = expected or fingerprint
            check(engine, (fingerprint, fingerprint[0][0]), (expected, rows))
            usages[engine].append(usage)
    return {
        engine: {
            "rates": [rows / (u.cpu_seconds - start_up[engine].cpu_seconds) for u in measured],
            "start_up": start_up[engine].cpu_seconds,
            "peak_mb": max(u.peak_mb for u in measured),
        }
        for engine, measured in usages.items()
    }


def describe(name: str, result: dict[str, Any]) -> str:
    figures = list(result.values())
    medians = [statistics.median(engine["rates"]) for engine in figures]
    cells = [
        f"{median / 1e3:,.0f} "
        f"({min(engine['rates']) / 1e3:,.0f} to {max(engine['rates']) / 1e3:,.0f})"
        for median, engine in zip(medians, figures, strict=True)
    ]
    cells.append(f"{medians[-1] / medians[0]:.1f}")
    cells.append(", ".join(f"{engine['peak_mb']:,.0f}" for engine in figures))
    cells.append(", ".join(f"{engine['start_up']:.1f}" for engine in figures))
    return f"| {name} | {' | '.join(cells)} |"


@contextmanager
def open_bench(kept_stack: Path | None) -> Iterator[Bench]:
    with ExitStack() as cleanup:
        work = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=BUILD)))
        servers = Stack(kept_stack or work / "stack", detached=bool(kept_stack))
        for server in () if kept_stack else servers.servers.values():
            cleanup.callback(server.kill)
        yield Bench(servers, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--rows", type=int, default=10_000_000, help="a fifth as many wide ones")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--stack", type=Path, help="servers to use and leave running, with their topics"
    )
    parser.add_argument(
        "--results", type=Path, default=BUILD / "kafka-to-hive.json", help="for chart.py"
    )
    arguments = parser.parse_args()
    engines = " | ".join(f"{engine}: k rows per CPU-second" for engine in arguments.engines)
    print(f"| Workload | {engines} | Times | Peak MB | Start-up CPU-seconds |", flush=True)
    results = {}
    with open_bench(arguments.stack) as bench:
        for name in arguments.workloads:
            results[name] = compare(bench, name, arguments.rows, arguments.runs, arguments.engines)
            print(describe(name, results[name]), flush=True)
            arguments.results.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
