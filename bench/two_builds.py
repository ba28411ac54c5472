"""Kafka to Hive and Hudi upserts in this build and in another, in turn, to show what a change cost.

The workloads are those of kafka_to_hive.py and hudi_upserts.py, without the pacing.
"""

import argparse
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

import engines
import hudi_upserts
from engines import check, run_inlet
from kafka_to_hive import Bench, open_bench
from measure import Usage
from workloads import WORKLOADS

KEYS_PER_ROW = 0.2

type Job = Callable[[], Usage]


def kafka_to_hive(bench: Bench, name: str, rows: int) -> Job:
    workload = WORKLOADS[name]
    topic = bench.fill_topic(workload, rows)

    def run() -> Usage:
        usage, ((written, _), _) = bench.run("Inlet", workload, topic)
        check("Inlet", written, rows)
        return usage

    return run


def upserts(changes: Path, index: str, tasks: int) -> Job:
    expected = hudi_upserts.expected_rows(changes)
    load = hudi_upserts.Load(changes, index, changes.parent / "upserts")
    statements = [text.replace(", 'write.tasks' = '1'", "") for text in load.statements()]

    def run() -> Usage:
        usage = run_inlet(load.directory, statements, f"parallelism.default={tasks}")
        check("Inlet", hudi_upserts.rows_by_hudi_rs(load), expected)
        shutil.rmtree(load.directory)
        return usage

    return run


def compare(name: str, job: Job, rows: int, builds: list[Path], runs: int) -> None:
    usages: list[list[Usage]] = [[] for _ in builds]
    for run in range(runs):
        # The build that goes first changes, so that neither always finds the caches warm.
        for index in sorted(range(len(builds)), reverse=run % 2 == 1):
            engines.BINARY = builds[index]
            usages[index].append(job())
    rates = [sorted(rows / usage.cpu_seconds / 1e3 for usage in each) for each in usages]
    cells = [f"{statistics.median(r):,.0f} ({r[0]:,.0f} to {r[-1]:,.0f})" for r in rates]
    cells.append(f"{statistics.median(rates[1]) / statistics.median(rates[0]):.3f}")
    cells.append(", ".join(f"{max(usage.peak_mb for usage in each):.0f}" for each in usages))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's `inlet`")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--stack", type=Path, help="servers to use and leave running")
    arguments = parser.parse_args()
    rows, builds = arguments.rows, [arguments.other.resolve(), Path(engines.BINARY)]
    with open_bench(arguments.stack) as bench:
        keys = int(rows * KEYS_PER_ROW)
        changes = hudi_upserts.generate(bench.work / "changes.jsonl", keys, 0, rows)
        jobs = {
            "Kafka to Hive": kafka_to_hive(bench, "narrow", rows),
            "Hudi upserts, global index": upserts(changes, "global", 1),
            "Hudi upserts, bucket index, 2 tasks": upserts(changes, "bucket", 2),
        }
        print("| Job | The other build, k rows per CPU-second | This build | Ratio | Peak MB |")
        print("|---|--:|--:|--:|--:|")
        for name, job in jobs.items():
            compare(name, job, rows, builds, arguments.runs)


if __name__ == "__main__":
    main()
