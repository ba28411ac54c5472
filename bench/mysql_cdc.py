"""Rows per CPU-second and peak memory of a MySQL snapshot and of its binlog, beside Flink CDC.

docs/performance.md has the method and the figures.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
from hudi import HudiTable

import stack.mysql
from engines import check, flink_rows, run_flink, run_inlet
from harness import read_parquet
from harness.mysql import Mysql, MysqlDatabase
from measure import Usage
from stack.jvm import BUILD
from stack.stack import Stack

MEMORY_LIMIT_MB = 512
SAMPLED = 1000
COLUMNS = """id BIGINT, buyer STRING, amount DECIMAL(10, 2), state INT, note STRING,
  placed_at TIMESTAMP(3)"""
KEYED = f"{COLUMNS}, PRIMARY KEY (id) NOT ENFORCED"
CREATE = """CREATE TABLE {} (id BIGINT PRIMARY KEY, buyer VARCHAR(20), amount DECIMAL(10, 2),
  state INT, note VARCHAR(50), placed_at DATETIME(3))"""
VALUES = """i, CONCAT('user', CRC32(i) % 1000000), CRC32(-i) % 100000 / 100, 0,
  CONCAT('订单 ', LEFT(MD5(i), 16)),
  TIMESTAMP '2026-03-01 00:00:00' + INTERVAL i * 17000 MICROSECOND"""

# Each round is three transactions, with ten changes in all.
CHANGE = f"""
CREATE PROCEDURE change_orders(total BIGINT)
BEGIN
  DECLARE round BIGINT DEFAULT 0;
  WHILE round < total / 10 DO
    UPDATE orders SET state = state + 1, amount = amount + 1
      WHERE id BETWEEN round * 10 AND round * 10 + 5;
    DELETE FROM orders WHERE id BETWEEN round * 10 + 6 AND round * 10 + 7;
    INSERT INTO orders SELECT {VALUES}
      FROM (SELECT total + round * 2 + 1 AS i UNION ALL SELECT total + round * 2 + 2) AS new;
    SET round = round + 1;
  END WHILE;
END"""
TOTALS = "SELECT count(*), sum(id), sum(amount), sum(state), sum(length(buyer)) FROM {}"


def fill(source: MysqlDatabase, rows: int) -> None:
    source.run(
        CREATE.format("orders"), CREATE.format("tiny"), "CREATE TABLE numbers (n INT)", CHANGE
    )
    source.insert("numbers", [(n,) for n in range(10_000)])
    for first in range(0, rows, 10_000):
        numbers = f"(SELECT n + {first} AS i FROM numbers) AS ids WHERE i < {rows}"
        source.run("SET sql_log_bin = 0", f"INSERT INTO orders SELECT {VALUES} FROM {numbers}")
    source.run("INSERT INTO tiny SELECT * FROM orders LIMIT 1", "ANALYZE TABLE orders")


@dataclass(frozen=True)
class Reading:
    """Both engines read all of a table, and keep one row in a thousand, to compare."""

    source: MysqlDatabase
    table: str
    options: Mapping[str, object]

    def ddl(self, columns: str) -> str:
        options = {"server-time-zone": "Asia/Shanghai", **self.options}
        # Flink sleeps for this interval after each chunk, and each costs it a new reader.
        options |= {
            "scan.incremental.snapshot.chunk.size": 100_000,
            "debezium.poll.interval.ms": 10,
        }
        options["scan.read-changelog-as-append-only.enabled"] = "true"
        return self.source.table("t", columns, options, reads=self.table).rstrip(";\n")

    def statements(self) -> tuple[str, str]:
        columns = ", ".join(
            f"CAST({name} AS STRING) AS {name}" for name in ("id", "amount", "state", "placed_at")
        )
        query = f"SELECT row_kind, buyer, note, {columns} FROM t WHERE MOD(id, {SAMPLED}) = 0"
        return self.ddl(f"row_kind STRING METADATA, {KEYED}"), query

    def by_inlet(self, directory: Path) -> tuple[Usage, list[Any]]:
        table, query = self.statements()
        sink = f"'connector' = 'filesystem', 'path' = '{directory}/out', 'format' = 'parquet'"
        usage = run_inlet(
            directory, [table, f"CREATE TEMPORARY TABLE o WITH ({sink}) AS {query}"], catch_up=True
        )
        rows = sorted(tuple(row.values()) for row in read_parquet(directory / "out"))
        shutil.rmtree(directory)
        return usage, rows

    def by_flink(self, directory: Path, limit: int) -> tuple[Usage, list[Any]]:
        usage = run_flink(
            directory, self.statements(), {}, "flink", plugin="flink-cdc", heap_mb=2048, limit=limit
        )
        rows = sorted(tuple(row.values())[1:] for row in flink_rows(directory))
        shutil.rmtree(directory)
        return usage, rows


def compare(name: str, reading: Reading, count: int, runs: int, work: Path) -> None:
    tiny = Reading(reading.source, "tiny", {})
    start_up = {"Flink CDC": tiny.by_flink(work, 1)[0], "Inlet": tiny.by_inlet(work)[0]}
    usages: dict[str, list[Usage]] = {engine: [] for engine in start_up}
    for _ in range(runs):
        usage, ours = reading.by_inlet(work)
        usages["Inlet"].append(usage)
        usage, theirs = reading.by_flink(work, len(ours))
        usages["Flink CDC"].append(usage)
        check("Inlet", ours, theirs)
    peer = 0.0
    for engine, measured in usages.items():
        base = start_up[engine].cpu_seconds
        rates = [count / (usage.cpu_seconds - base) for usage in measured]
        median = statistics.median(rates)
        peer = peer or median
        print(
            f"| {name} | {engine} | {median:,.0f} ({min(rates):,.0f} to {max(rates):,.0f})"
            f" | {median / peer:.1f} | {base:.2f} s | {max(u.peak_mb for u in measured):.0f} MB |",
            flush=True,
        )


def mirror(source: MysqlDatabase, directory: Path) -> Usage:
    """Catches a Hudi table up, and has hudi-rs read it."""
    sink = f"""CREATE TEMPORARY TABLE mirror ({KEYED}) WITH ('connector' = 'hudi',
        'path' = '{directory}/mirror', 'table.type' = 'MERGE_ON_READ',
        'inlet.write.delete-block' = 'avro')"""
    statements = [
        source.table("orders", KEYED).rstrip(";\n"),
        sink,
        "INSERT INTO mirror SELECT * FROM orders",
    ]
    usage = run_inlet(directory, statements, catch_up=True)
    with duckdb.connect() as connection:
        connection.register(
            "t", pyarrow.Table.from_batches(HudiTable(f"{directory}/mirror").read())
        )
        check(
            "Inlet",
            connection.execute(TOTALS.format("t")).fetchall(),
            source.run(TOTALS.format("orders")),
        )
    return usage


def run(source: MysqlDatabase, rows: int, runs: int, work: Path) -> None:
    fill(source, rows)
    print(f"{rows:,} rows, then as many changes")
    print(
        "| Phase | Engine | Rows or changes per CPU-second (range) | To Flink "
        "| Start-up CPU | Peak memory |"
    )
    print("|---|---|---|---|---|---|")
    compare("Snapshot", Reading(source, "orders", {}), rows, runs, work / "run")
    into_hudi = {"Snapshot": mirror(source, work / "hudi")}
    start = source.mysql.from_here()
    source.run(f"CALL change_orders({rows})")
    compare("Binlog", Reading(source, "orders", start), rows, runs, work / "run")
    into_hudi["Binlog"] = mirror(source, work / "hudi")
    for name, compresses in (("One transaction", "OFF"), ("The same, compressed", "ON")):
        source.run(
            f"SET binlog_transaction_compression = {compresses}",
            "UPDATE orders SET state = state + 1",
        )
        into_hudi[name] = mirror(source, work / "hudi")

    print(
        "\n| Into a merge-on-read table | Rows or changes per CPU-second | Peak memory |"
        "\n|---|---|---|"
    )
    for name, usage in into_hudi.items():
        print(f"| {name} | {rows / usage.cpu_seconds:,.0f} | {usage.peak_mb:.0f} MB |")
    # A compressed transaction is one event, which is held whole, outside the limit.
    del into_hudi["The same, compressed"]
    if any(usage.peak_mb > MEMORY_LIMIT_MB for usage in into_hudi.values()):
        raise SystemExit(f"a job passed {MEMORY_LIMIT_MB} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        server = Stack(Path(folder, "stack"), detached=False).start(stack.mysql.Mysql80)
        try:
            run(Mysql(server).create_database(), arguments.rows, arguments.runs, Path(folder))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
