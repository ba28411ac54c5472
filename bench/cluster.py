"""Rows per CPU-second on a standalone Flink cluster: Inlet hosted there, beside plain Flink there
and Inlet by itself. docs/performance.md has the method and the figures.
"""

import argparse
import os
import shutil
import statistics
import time
from pathlib import Path
from typing import Any

import duckdb
import pyarrow

from engines import check, run_flink, run_inlet
from harness import read_with_hudi_rs
from harness.cluster import Cluster
from kafka_to_hive import INTERVAL, Bench, open_bench
from stack import flink, jvm
from workloads import WORKLOADS

TASKS = 2
WORKLOAD = WORKLOADS["narrow"]
ENGINES = {"Hive": ("Inlet", "Inlet, hosted", "Flink"), "Hudi": ("Inlet", "Inlet, hosted")}
UPSERTS = """CREATE TABLE latest (buyer STRING PRIMARY KEY NOT ENFORCED, placed_at TIMESTAMP(3))
    WITH ('connector' = 'hudi', 'path' = '{path}', 'table.type' = 'MERGE_ON_READ',
          'precombine.field' = 'placed_at', 'index.type' = 'BUCKET')"""


def start_cluster(bench: Bench) -> Cluster:
    """With the connectors that plain Flink needs, and Hadoop as its distribution has it."""
    jars = [*jvm.classpath("flink"), *jvm.classpath("flink-kafka")]
    kinds = (flink.JobManager, flink.TaskManager, flink.SecondTaskManager)
    bench.servers.down([kind.name for kind in kinds])
    for server in bench.servers.servers.values():
        if isinstance(server, kinds):
            server.jars = [jar for jar in jars if "log4j" not in jar and "slf4j" not in jar]
    cluster = Cluster(bench.servers)
    os.environ.update(cluster.place.env)
    return cluster


def cpu_of(cluster: Cluster) -> float:
    """Of its three JVMs, and the workers that have ended."""
    while cluster.workers() or cluster.live_jobs():
        time.sleep(0.1)
    processes = filter(None, (server.process for server in (cluster.manager, *cluster.nodes)))
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def run(bench: Bench, cluster: Cluster, engine: str, sink: str, topic: str) -> tuple[float, Any]:
    """The CPU-seconds of all that took part, and the count and a hash of the table's rows."""
    database, directory = bench.create_table(WORKLOAD), bench.work / "run"
    statements = bench.statements(WORKLOAD, topic, database)
    if sink == "Hudi":
        insert = "INSERT INTO latest SELECT buyer, placed_at FROM arrivals"
        statements[-1:] = [UPSERTS.format(path=directory / "latest"), insert]
    settings = {"execution.checkpointing.interval": INTERVAL, "parallelism.default": TASKS}
    before = cpu_of(cluster)
    if engine == "Flink":
        remote = {"execution.target": "remote", "table.exec.hive.fallback-mapred-writer": "false"}
        settings |= remote | cluster.manager.client_settings()
        usage = run_flink(
            directory, statements, settings, "flink", plugin="flink-kafka", heap_mb=1024
        )
    else:
        flags = [f"{key}={value}" for key, value in settings.items()]
        usage = run_inlet(directory, statements, *flags, cluster=engine != "Inlet")
    seconds = usage.cpu_seconds + (0 if engine == "Inlet" else cpu_of(cluster) - before)
    if sink == "Hudi":
        rows = read_with_hudi_rs(directory / "latest")
        table = duckdb.from_arrow(pyarrow.Table.from_pylist(rows))
        fingerprint = table.aggregate("count(*), sum(hash(buyer, placed_at))").fetchone()
    else:
        fingerprint = bench.fingerprint(WORKLOAD, f"{database}.events", directory)
    bench.metastore.drop_database(database)
    shutil.rmtree(directory)
    return seconds, fingerprint


def compare(bench: Bench, cluster: Cluster, sink: str, rows: int, runs: int) -> None:
    one, topic = bench.fill_topic(WORKLOAD, 1), bench.fill_topic(WORKLOAD, rows)
    start_up, rates = {}, {engine: list[float]() for engine in ENGINES[sink]}
    for engine in rates:
        run(bench, cluster, engine, sink, one)  # The first job on a JVM loads its classes.
        start_up[engine] = run(bench, cluster, engine, sink, one)[0]
    expected = None
    for _ in range(runs):
        for engine, measured in rates.items():
            seconds, fingerprint = run(bench, cluster, engine, sink, topic)
            expected = expected or fingerprint
            check(engine, fingerprint, expected)
            measured.append(rows / (seconds - start_up[engine]) / 1e3)
    for engine, measured in rates.items():
        median = statistics.median(measured)
        print(
            f"| {sink} | {engine} | {median:,.0f} ({min(measured):,.0f} to {max(measured):,.0f}) "
            f"| {median / statistics.median(rates['Inlet']):.0%} | {start_up[engine]:.1f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sinks", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--stack", type=Path, help="servers to use and leave running")
    arguments = parser.parse_args()
    print("| Sink | Engine | k rows per CPU-second (range) | To Inlet | Start-up CPU-seconds |")
    with open_bench(arguments.stack) as bench:
        cluster = start_cluster(bench)
        for sink in arguments.sinks:
            compare(bench, cluster, sink, arguments.rows, arguments.runs)


if __name__ == "__main__":
    main()
