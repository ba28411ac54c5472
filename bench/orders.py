"""Rows per CPU-second and peak memory, for JSON orders into hourly Parquet partitions.

Inlet reads them from a file and from Kafka; DuckDB reads the file on one thread.
docs/performance.md has the method and the figures.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import duckdb

import stack.kafka
from harness import Kafka, Topic, read_parquet
from measure import Usage, measure
from stack.jvm import BUILD
from stack.stack import Stack

HOURS = 48
KAFKA_PARTITIONS = 10

GENERATE = """
COPY (
  SELECT 'user' || (hash(i) % 1000000) AS buyer, (hash(i, 1) % 100000) / 100 AS amount,
    strftime(TIMESTAMP '2026-03-01' + to_milliseconds(i * {hours} * 3600000 // {rows}),
      '%Y-%m-%d %H:%M:%S.%g') AS placed_at
  FROM range({rows}) AS numbers(i)
) TO $path (FORMAT json)
"""

INLET_SCRIPT = """
CREATE TABLE orders_in (buyer STRING, amount DOUBLE, placed_at TIMESTAMP(3),
  WATERMARK FOR placed_at AS placed_at - INTERVAL '5' SECOND
) WITH ({source}, 'format' = 'json', 'json.ignore-parse-errors' = 'true');
SET 'table.sql-dialect' = 'hive';
CREATE TABLE orders (buyer STRING, amount DOUBLE) PARTITIONED BY (dt STRING, hr STRING)
STORED AS parquet LOCATION '${{OUTPUT}}' TBLPROPERTIES (
  'parquet.compression' = 'SNAPPY',
  'sink.partition-commit.trigger' = 'partition-time',
  'sink.partition-commit.delay' = '1 h',
  'sink.partition-commit.policy.kind' = 'metastore,success-file',
  'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00');
INSERT INTO orders
SELECT buyer, amount, DATE_FORMAT(placed_at, 'yyyy-MM-dd'), DATE_FORMAT(placed_at, 'HH')
FROM orders_in;
"""
FILE_SOURCE = "'connector' = 'filesystem', 'path' = '${INPUT}'"
KAFKA_SOURCE = """'connector' = 'kafka', 'topic' = '${INPUT}',
  'properties.bootstrap.servers' = '${BROKER}', 'scan.startup.mode' = 'earliest-offset'"""

DUCKDB_PROGRAM = '''
import sys, duckdb
duckdb.connect(config={"threads": "1"}).execute("""
COPY (
  SELECT buyer, amount, strftime(placed_at, '%Y-%m-%d') AS dt, strftime(placed_at, '%H') AS hr
  FROM read_json($input, format = 'newline_delimited', ignore_errors = true,
    columns = {buyer: 'VARCHAR', amount: 'DOUBLE', placed_at: 'TIMESTAMP'})
) TO $output (FORMAT parquet, COMPRESSION snappy, PARTITION_BY (dt, hr))
""", {"input": sys.argv[1], "output": sys.argv[2]})
'''

FINGERPRINT = "SELECT count(*) AS rows, sum(hash(buyer, amount, dt, hr)) AS hash FROM t"


@dataclass(frozen=True)
class Orders:
    """The same rows in both places."""

    file: Path
    topic: Topic
    broker: str


type Engine = Callable[[Orders, Path], list[object]]
"""The command that writes the orders under `output` in a directory that it may use."""


def duckdb_from_file(orders: Orders, directory: Path) -> list[object]:
    return [sys.executable, "-c", DUCKDB_PROGRAM, orders.file, directory / "output"]


def inlet_from_file(orders: Orders, directory: Path) -> list[object]:
    return inlet_command(FILE_SOURCE, directory, INPUT=orders.file)


def inlet_from_kafka(orders: Orders, directory: Path) -> list[object]:
    return inlet_command(KAFKA_SOURCE, directory, INPUT=orders.topic, BROKER=orders.broker)


ENGINES: dict[str, Engine] = {
    f"DuckDB {duckdb.__version__}, file": duckdb_from_file,
    "Inlet, file": inlet_from_file,
    "Inlet, Kafka": inlet_from_kafka,
}


def inlet_command(source: str, directory: Path, **variables: object) -> list[object]:
    script = directory / "job.sql"
    script.write_text(INLET_SCRIPT.format(source=source))
    variables["OUTPUT"] = directory / "output"
    binary = os.environ.get("INLET_BIN") or BUILD / "bin" / "inlet"
    flags = [f"--var={name}={value}" for name, value in variables.items()]
    return [binary, "run", script, "--catch-up", "--home", directory / "home", *flags]


@contextmanager
def broker(directory: Path) -> Iterator[Kafka]:
    server = Stack(directory, detached=False).start(stack.kafka.Kafka)
    try:
        with closing(Kafka(server)) as kafka:
            yield kafka
    finally:
        server.kill()


def make_orders(rows: int, file: Path, kafka: Kafka) -> Orders:
    duckdb.execute(GENERATE.format(rows=rows, hours=HOURS), {"path": str(file)})
    topic = kafka.create_topic(KAFKA_PARTITIONS)
    with file.open("rb") as lines:
        for number, chunk in enumerate(batched(lines, 5000, strict=False)):
            topic.produce(*(line[:-1] for line in chunk), partition=number % KAFKA_PARTITIONS)
    return Orders(file, topic, kafka.bootstrap)


def run(engine: Engine, orders: Orders, directory: Path) -> tuple[Usage, dict[str, Any]]:
    directory.mkdir()
    usage = measure(engine(orders, directory))
    [fingerprint] = read_parquet(directory / "output", FINGERPRINT)
    shutil.rmtree(directory)
    return usage, fingerprint


def report(rows: int, start_up: dict[str, Usage], runs: dict[str, list[Usage]]) -> None:
    print("| Job | M rows per CPU-second (range) | To DuckDB | Start-up CPU | Peak memory |")
    print("|---|---|---|---|---|")
    peer = 0.0
    for name, usages in runs.items():
        base = start_up[name].cpu_seconds
        rates = [rows / (usage.cpu_seconds - base) / 1e6 for usage in usages]
        median = statistics.median(rates)
        peer = peer or median
        print(
            f"| {name} | {median:.2f} ({min(rates):.2f} to {max(rates):.2f}) | {median / peer:.2f}"
            f" | {base:.2f} s | {max(usage.peak_mb for usage in usages):.0f} MB |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as folder, broker(Path(folder, "stack")) as kafka:
        work = Path(folder)
        one = make_orders(1, work / "one.jsonl", kafka)
        orders = make_orders(arguments.rows, work / "orders.jsonl", kafka)
        print(f"{arguments.rows:,} rows of {orders.file.stat().st_size / arguments.rows:.0f} bytes")
        start_up = {name: run(engine, one, work / "run")[0] for name, engine in ENGINES.items()}
        runs: dict[str, list[Usage]] = {name: [] for name in ENGINES}
        expected = None
        for _ in range(arguments.runs):
            for name, engine in ENGINES.items():
                usage, fingerprint = run(engine, orders, work / "run")
                expected = expected or fingerprint | {"rows": arguments.rows}
                if fingerprint != expected:
                    raise SystemExit(f"{name} wrote other rows: {fingerprint}, not {expected}")
                runs[name].append(usage)
        report(arguments.rows, start_up, runs)


if __name__ == "__main__":
    main()
