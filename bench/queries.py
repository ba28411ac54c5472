"""Bounded queries over Parquet files, in Inlet and in DuckDB, on one thread and on two.

Each query is wrapped so that it gives a few rows, which every run must agree on.
docs/performance.md has the method and the figures.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import duckdb

from engines import BINARY
from stack.jvm import BUILD

FILES = 8
THREADS = (1, 2)

GENERATE = {
    "orders": """
        SELECT i AS id, (hash(i, 1) % {buyers})::BIGINT AS buyer,
          'region-' || hash(i, 2) % 25 AS region, (hash(i, 3) % {products})::BIGINT AS product,
          (hash(i, 4) % 100000)::BIGINT AS cents""",
    "products": """
        SELECT i AS id, (hash(i, 5) % 100)::INT AS category,
          (hash(i, 6) % 5000)::BIGINT AS grams""",
}
COLUMNS = {
    "orders": "id BIGINT, buyer BIGINT, region STRING, product BIGINT, cents BIGINT",
    "products": "id BIGINT, category INT, grams BIGINT",
}

QUERIES = {
    "GROUP BY, few groups": """
        SELECT region, COUNT(*) AS n, SUM(cents) AS total, MAX(cents) AS most
        FROM orders GROUP BY region ORDER BY region""",
    "GROUP BY, many groups": """
        SELECT COUNT(*) AS buyers, SUM(n * total) AS total, SUM(most) AS most FROM (
          SELECT buyer, COUNT(*) AS n, SUM(cents) AS total, MAX(cents) AS most
          FROM orders GROUP BY buyer) t""",
    "Join": """
        SELECT COUNT(*) AS n, SUM(cents * grams) AS total, SUM(category) AS categories
        FROM orders JOIN products ON orders.product = products.id""",
    "Sort": """
        SELECT id, cents, buyer FROM orders ORDER BY cents, buyer, id OFFSET {nearly_all} ROWS""",
    "OVER": """
        SELECT COUNT(*) AS n, SUM(so_far) AS total FROM (
          SELECT SUM(cents) OVER (PARTITION BY buyer ORDER BY id
            ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS so_far
          FROM orders) t""",
}

DUCKDB_PROGRAM = """
import json, sys, duckdb
result = duckdb.connect(config={"threads": sys.argv[1]}).execute(sys.argv[2])
for row in result.fetchall():
    print(json.dumps(dict(zip([column[0] for column in result.description], row))))
"""


@dataclass(frozen=True)
class Tables:
    directory: Path
    rows: int


type Engine = Callable[[Tables, str, int], list[object]]
"""The command that runs a query on this many threads, and prints its rows as lines of JSON."""


def inlet_command(tables: Tables, query: str, threads: int) -> list[object]:
    statements = ["SET 'execution.runtime-mode' = 'batch'"]
    statements += [
        f"CREATE TEMPORARY TABLE {name} ({columns}) WITH ('connector' = 'filesystem',"
        f" 'path' = '{tables.directory / name}', 'format' = 'parquet')"
        for name, columns in COLUMNS.items()
    ]
    script = tables.directory / "query.sql"
    script.write_text(";\n".join([*statements, query]))
    flags = [f"-Dparallelism.default={threads}", "-Dinlet.memory.limit=16gb", "--output=jsonl"]
    return [BINARY, "run", script, "--home", tables.directory / "home", *flags]


def duckdb_command(tables: Tables, query: str, threads: int) -> list[object]:
    views = [
        f"CREATE VIEW {name} AS FROM '{tables.directory / name}/*.parquet'" for name in COLUMNS
    ]
    statements = ["SET enable_progress_bar = false", *views, query]
    return [sys.executable, "-c", DUCKDB_PROGRAM, threads, ";\n".join(statements)]


ENGINES: dict[str, Engine] = {"Inlet": inlet_command, "DuckDB": duckdb_command}


def make_tables(directory: Path, rows: int) -> Tables:
    """There is a buyer for every 20 orders, and a product for every 5."""
    buyers, products = max(1, rows // 20), max(1, rows // 5)
    for name, count in {"orders": rows, "products": products}.items():
        (directory / name).mkdir(parents=True)
        select = GENERATE[name].format(buyers=buyers, products=products)
        for file in range(FILES):
            numbers = f"range({count * file // FILES}, {count * (file + 1) // FILES}) AS numbers(i)"
            path = directory / name / f"part-{file}.parquet"
            duckdb.execute(f"COPY ({select} FROM {numbers}) TO ? (FORMAT parquet)", [str(path)])
    return Tables(directory, rows)


def run(engine: str, tables: Tables, query: str, threads: int) -> tuple[float, list[object]]:
    """Returns the seconds from the start of the process to its end, and the rows."""
    text = QUERIES[query].format(nearly_all=max(0, tables.rows - 10))
    command = [str(word) for word in ENGINES[engine](tables, text, threads)]
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        raise SystemExit(f"{engine} failed on {query}:\n{result.stderr[-4000:]}")
    return seconds, [json.loads(line) for line in result.stdout.splitlines()]


def time_query(query: str, tables: Tables, rounds: int) -> dict[tuple[str, int], list[float]]:
    """Runs the engines in turn. The first round only checks the rows and fills the page cache."""
    seconds = defaultdict(list)
    expected = None
    for _, threads, engine in product(range(1 + rounds), THREADS, ENGINES):
        elapsed, rows = run(engine, tables, query, threads)
        expected = expected or rows
        if not rows or rows != expected:
            raise SystemExit(f"{query}: {engine} on {threads} gave {rows}, not {expected}")
        seconds[engine, threads].append(elapsed)
    return {setup: times[1:] for setup, times in seconds.items()}


def describe(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f})"


def report(query: str, tables: Tables, one_row: Tables, rounds: int) -> None:
    start_up = time_query(query, one_row, rounds)
    seconds = {
        setup: [each - statistics.median(start_up[setup]) for each in times]
        for setup, times in time_query(query, tables, rounds).items()
    }
    median = {setup: statistics.median(times) for setup, times in seconds.items()}
    for engine in ENGINES:
        times = [describe(seconds[engine, n]) for n in THREADS]
        # A round's two runs are close in time, so their ratio feels less of the machine's drift.
        speed_ups = [
            one / two for one, two in zip(*(seconds[engine, n] for n in THREADS), strict=True)
        ]
        to_duckdb = ", ".join(f"{median[engine, n] / median['DuckDB', n]:.2f}" for n in THREADS)
        print(
            f"| {query} | {engine} | {' | '.join(times)} | {describe(speed_ups)} | {to_duckdb}"
            f" | {statistics.median(start_up[engine, 1]):.2f} s |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--query", action="append", choices=QUERIES, help="default: all")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        one_row = make_tables(Path(folder, "one"), 1)
        tables = make_tables(Path(folder, "all"), arguments.rows)
        print(f"{arguments.rows:,} rows, {arguments.rounds} rounds, DuckDB {duckdb.__version__}")
        print(
            "| Query | Engine | Seconds on 1 thread | On 2 | Speed-up"
            " | Time to DuckDB's, on 1 and 2 | Start-up |"
        )
        print("|---|---|--:|--:|--:|--:|--:|")
        for query in arguments.query or QUERIES:
            report(query, tables, one_row, arguments.rounds)


if __name__ == "__main__":
    main()
