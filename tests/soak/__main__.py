"""Runs numbered rows through real Kafka, HDFS and metastore under faults, and counts them."""

import argparse
import os
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path

import stack.hdfs
import stack.kafka
import stack.metastore
from harness import Hdfs, Inlet, Kafka, Metastore
from soak.faults import KINDS, SLICES_PER_FAULT, Faults, schedule
from soak.feed import Feed
from soak.ground import campaign_ground
from soak.hive import HiveWorkload
from soak.hudi import HudiWorkload
from soak.report import report
from soak.state import StateWorkload
from soak.workload import Setting, Workload
from stack.errors import StackError
from stack.jvm import BUILD
from stack.stack import Stack

_WORKLOADS: dict[str, Callable[[Setting], Workload]] = {
    "hive": HiveWorkload,
    "hudi-cow": partial(HudiWorkload, table_type="COPY_ON_WRITE"),
    "hudi-mor": partial(HudiWorkload, table_type="MERGE_ON_READ"),
    "state": StateWorkload,
}
_SETTINGS = (
    "execution.checkpointing.interval=500ms",
    "inlet.lease.timeout=2s",
    "restart-strategy.exponential-delay.max-backoff=1s",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=_WORKLOADS, default=list(_WORKLOADS))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="fixes the order of the faults")
    parser.add_argument("--binary", type=Path, default=BUILD / "bin" / "inlet")
    parser.add_argument("--stack", type=Path, help="servers to break and leave running")
    arguments = parser.parse_args()
    if arguments.faults < 1 or arguments.rows < 100 * arguments.faults:
        parser.error("it takes at least one fault, and 100 rows for each")
    return arguments


def soak(table: str, arguments: argparse.Namespace, servers: Stack, inlet: Inlet) -> bool:
    """Prints the figures, and tells whether the promise held."""
    started = time.monotonic()
    servers.up(["kafka", "metastore", "hdfs-ha"])
    hdfs = Hdfs(servers.start(stack.hdfs.HdfsHa))
    metastore = Metastore(servers.start(stack.metastore.Metastore))
    kafka = Kafka(servers.start(stack.kafka.Kafka))
    workload = _WORKLOADS[table](Setting(servers, inlet, kafka, metastore, hdfs, arguments.rows))
    workload.job.flags = [word for setting in _SETTINGS for word in ("-D", setting)]
    chance = random.Random(arguments.seed)
    kinds = schedule(arguments.faults, chance)
    feed = Feed(workload.job, arguments.rows, SLICES_PER_FAULT * len(kinds) + 1, workload.encode)
    faults = Faults(workload, feed, hdfs.server, chance)

    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch, workload, done)
        try:
            for number, kind in enumerate(kinds, 1):
                print(f"{time.monotonic() - started:4.0f} s  {number}: {kind}", file=sys.stderr)
                faults.inject(kind)
            faults.finish()
        finally:
            done.set()
        watching.result()

    verdict = workload.judge()
    failures = verdict.failures
    failures["Files left in staging"] = sum("/staging/" in path for path in workload.job.paths())
    counts = Counter(kinds)
    report(
        table,
        {"Rows": arguments.rows, "Faults": len(kinds)}
        | {f"- {kind}": counts[kind] for kind in KINDS}
        | verdict.figures
        | failures
        | {"Seconds": round(time.monotonic() - started), "Cores": os.process_cpu_count() or 0},
    )
    print(*verdict.problems, sep="\n", file=sys.stderr)
    return not any(failures.values())


def watch(workload: Workload, done: threading.Event) -> None:
    """Has the table read again and again, as far as HDFS answers, until `done`."""
    while not done.wait(1):
        with suppress(OSError, HTTPException, StackError):
            workload.look()


def main() -> int:
    arguments = parse_arguments()
    with campaign_ground(arguments.binary, arguments.stack) as (inlet, servers):
        held = [soak(table, arguments, servers, inlet) for table in arguments.tables]
        return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
