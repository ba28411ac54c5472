"""How Inlet's jobs behave over time and size: delay, idle CPU, scaling, and commits at old age.

docs/performance.md has the method and the figures.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import psutil
import pyarrow.parquet

from engines import BINARY, check
from harness import Inlet, Job, Topic, read_parquet, unique_name, visible_files
from harness.dashboard import Dashboard
from kafka_to_hive import KAFKA_PARTITIONS, Bench, open_bench
from measure import measure
from orders import FILE_SOURCE, inlet_command
from workloads import NARROW

HIVE = """{catalog}; SET 'table.sql-dialect' = 'hive';
CREATE TABLE lake.{database}.t (id INT, sent DOUBLE) PARTITIONED BY (part INT) STORED AS parquet
TBLPROPERTIES ('sink.partition-commit.policy.kind' = 'metastore,success-file');
INSERT INTO lake.{database}.t SELECT id, sent, id / 500 FROM source"""
HUDI = """CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, sent DOUBLE)
WITH ('connector' = 'hudi', 'path' = 't', 'table.type' = 'MERGE_ON_READ');
INSERT INTO t SELECT MOD(id, 50), sent FROM source"""


def report(subject: str, result: str) -> None:
    print(f"| {subject} | {result} |", flush=True)


@contextmanager
def running(
    bench: Bench, source: str, sink: str, interval: str
) -> Iterator[tuple[Job, Dashboard, str]]:
    """Also gives the name of the Hive table, if it writes one."""
    database = bench.metastore.create_database()
    (directory := bench.work / unique_name("job")).mkdir()
    script = source + sink.format(catalog=bench.catalog, database=database)
    with ExitStack() as cleanup:
        inlet = Inlet(Path(BINARY), directory)
        cleanup.callback(inlet.kill_all)
        job = inlet.start(script, f"-Dexecution.checkpointing.interval={interval}", "--ui=0")
        dashboard = Dashboard(job)
        job.until(dashboard.jobs)
        yield job, dashboard, f"{database}.t"


def visible_delays(bench: Bench, topic: Topic, table: str, rows: int) -> list[float]:
    """Sends a row every 50 ms, and looks for new files in registered partitions every 10 ms."""
    folder, seen, delays = bench.metastore.directory(table), set[Path](), list[float]()
    sent, next_send = 0, time.time()
    while len(delays) < rows:
        if sent < rows and time.time() >= next_send:
            topic.produce({"id": sent, "sent": time.time()}, partition=sent % KAFKA_PARTITIONS)
            sent, next_send = sent + 1, next_send + 0.05
        for file in set(visible_files(folder)) - seen:
            if (file.parent / "_SUCCESS").exists():
                seen.add(file)
                now = time.time()
                times = pyarrow.parquet.ParquetFile(file).read()["sent"].to_pylist()
                delays += [now - then for then in times]
        time.sleep(0.01)
    return delays


def delay_and_idleness(bench: Bench, arguments: argparse.Namespace) -> None:
    topic = bench.kafka.create_topic(KAFKA_PARTITIONS)
    source = topic.table("source", "id INT, sent DOUBLE")
    with running(bench, source, HIVE, "1s") as (job, dashboard, table):
        delays = visible_delays(bench, topic, table, rows=600)
        cuts = statistics.quantiles(delays, n=100)
        report("From produce to visible", f"{cuts[49]:.2f} s median, {cuts[98]:.2f} s at 99%")
        [status] = dashboard.jobs()
        first = dashboard.json(f"/api/jobs/{status['id']}/commits")[0]
        check("Inlet", first["sinks"][0]["rows"] > 0, True)
        took = first["flush_millis"] + first["commit_millis"]
        report("From the first checkpoint to its rows being committed", f"{took:.0f} ms")

        process = psutil.Process(job.process.pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(arguments.idle_seconds)
        share = (sum(process.cpu_times()[:2]) - before) / arguments.idle_seconds
        report("CPU of the same job, idle", f"{share:.2%} of a core")


def scaling(bench: Bench, arguments: argparse.Namespace) -> None:
    few, many = arguments.rows // 10, arguments.rows
    for rows in (few, many):
        NARROW.generate(bench.work / f"{rows}.jsonl", rows, scattered=False)
    cases = [(few, 1), (many, 1), (many, 2)]
    runs: list[list[tuple[float, float]]] = [[] for _ in cases]
    for _ in range(arguments.runs):
        for (rows, threads), results in zip(cases, runs, strict=True):
            (directory := bench.work / "run").mkdir()
            command = inlet_command(FILE_SOURCE, directory, INPUT=bench.work / f"{rows}.jsonl")
            usage = measure([*command, f"-Dparallelism.default={threads}"])
            results.append((usage.seconds, usage.peak_mb))
            written = read_parquet(directory / "output", "SELECT count(*) AS n FROM t")
            check("Inlet", written, [{"n": rows}])
            shutil.rmtree(directory)
    small, large, double = ([statistics.median(c) for c in zip(*r, strict=True)] for r in runs)
    report(
        f"{many:,} rows against {few:,}",
        f"{large[0] / small[0]:.1f} times the time; {large[1]:.0f} MB against {small[1]:.0f} MB",
    )
    report("Two threads against one", f"{large[0] / double[0]:.2f} times the rate")


def commit_times(job: Job, dashboard: Dashboard, commits: int) -> dict[int, float]:
    """By checkpoint, in milliseconds from the barrier until it is published."""
    route = f"/api/jobs/{dashboard.jobs()[0]['id']}/commits?after="
    times, after = dict[int, float](), 0
    while max(times, default=0) < commits:
        time.sleep(0.5)
        check("Inlet", job.running or job.log, True)
        for commit in dashboard.json(f"{route}{after}"):
            times[commit["checkpoint"]] = commit["flush_millis"] + commit["commit_millis"]
            after = commit["time"]
    return times


def age(name: str, sink: str, bench: Bench, arguments: argparse.Namespace) -> None:
    source = """CREATE TABLE source (id INT, sent DOUBLE) WITH ('connector' = 'datagen',
        'rows-per-second' = '2000', 'fields.id.kind' = 'sequence', 'fields.id.start' = '0',
        'fields.id.end' = '1000000000');"""
    last = arguments.commits
    with running(bench, source, sink, "10ms") as (job, dashboard, _):
        times = commit_times(job, dashboard, last + 50)
    for first in (10, last // 100, last // 10, last):
        millis = statistics.median(times[n] for n in range(first, first + 50))
        report(f"{name}: 50 commits from number {first:,}", f"{millis:.1f} ms")


PARTS: dict[str, Callable[[Bench, argparse.Namespace], None]] = {
    "delay": delay_and_idleness,
    "scaling": scaling,
    "hive-age": partial(age, "Hive", HIVE),
    "hudi-age": partial(age, "Hudi", HUDI),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--commits", type=int, default=10_000)
    parser.add_argument("--idle-seconds", type=int, default=60)
    parser.add_argument("--stack", type=Path, help="servers to use and leave running")
    arguments = parser.parse_args()
    with open_bench(arguments.stack) as bench:
        for name in arguments.parts:
            PARTS[name](bench, arguments)


if __name__ == "__main__":
    main()
