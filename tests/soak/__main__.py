"""Runs numbered rows through real Kafka, HDFS and metastore under faults, and counts them."""

import argparse
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import stack.hdfs
import stack.kafka
import stack.metastore
from harness import Hdfs, Inlet, Kafka, Metastore
from harness.numbered import NumberedJob
from soak.faults import KINDS, SLICES_PER_FAULT, Faults, schedule
from soak.feed import HOURS, Feed
from soak.reader import Reader
from stack.jvm import BUILD
from stack.stack import Stack

_SETTINGS = (
    "execution.checkpointing.interval=500ms",
    "inlet.lease.timeout=2s",
    "restart-strategy.exponential-delay.max-backoff=1s",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="fixes the order of the faults")
    parser.add_argument("--binary", type=Path, default=BUILD / "bin" / "inlet")
    parser.add_argument("--stack", type=Path, help="servers to break and leave running")
    arguments = parser.parse_args()
    if arguments.faults < len(KINDS) or arguments.rows < 100 * arguments.faults:
        parser.error(f"it takes at least {len(KINDS)} faults, and 100 rows for each")
    return arguments


def soak(arguments: argparse.Namespace, servers: Stack, inlet: Inlet) -> bool:
    """Prints the figures, and tells whether the promise held."""
    started = time.monotonic()
    servers.up(["kafka", "metastore", "hdfs-ha"])
    hdfs = Hdfs(servers.start(stack.hdfs.HdfsHa))
    metastore = Metastore(servers.start(stack.metastore.Metastore))
    kafka = Kafka(servers.start(stack.kafka.Kafka))
    job = NumberedJob(inlet, kafka, metastore, hdfs, partitions=4)
    job.flags = [word for setting in _SETTINGS for word in ("-D", setting)]
    chance = random.Random(arguments.seed)
    kinds = schedule(arguments.faults, chance)
    feed = Feed(job, arguments.rows, SLICES_PER_FAULT * len(kinds) + 1)
    faults = Faults(job, feed, hdfs.server, chance)

    table = f"{job.root}/numbers"
    watcher, done = Reader(hdfs, arguments.rows), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watcher.watch, table, done)
        try:
            for number, kind in enumerate(kinds, 1):
                print(f"{time.monotonic() - started:4.0f} s  {number}: {kind}", file=sys.stderr)
                faults.inject(kind)
            faults.finish()
        finally:
            done.set()
        watching.result()
    watcher.look([table])

    # From scratch and through the metastore, as Hive would. Only the last hour still waits.
    partitions = metastore.partitions(f"{job.database}.numbers")
    final = Reader(hdfs, arguments.rows)
    final.look([*partitions.values(), f"{table}/dt=2026-03-06/hr=00"])
    paths = job.paths()
    failures = {
        "Lost": final.lost,
        "Duplicated": final.duplicated,
        "Duplicates that the reader saw": watcher.duplicated,
        "Partial or vanished files that it saw": len(watcher.problems | final.problems),
        "Complete hours without a partition": HOURS - len(partitions),
        "Complete hours without `_SUCCESS`": HOURS - sum("_SUCCESS" in path for path in paths),
        "Files left in staging": sum("/staging/" in path for path in paths),
    }
    counts = Counter(kinds)
    report(
        {"Rows": arguments.rows, "Faults": len(kinds)}
        | {f"- {kind}": counts[kind] for kind in KINDS}
        | {"Files": len(final.read), "Passes of the reader": watcher.passes}
        | failures
        | {"Seconds": round(time.monotonic() - started), "Cores": os.process_cpu_count() or 0}
    )
    print(*sorted(watcher.problems | final.problems), sep="\n", file=sys.stderr)
    return not any(failures.values())


def report(figures: dict[str, int]) -> None:
    print("| Measure | Count |\n|---|--:|")
    for name, figure in figures.items():
        print(f"| {name} | {figure:,} |")


def main() -> int:
    arguments = parse_arguments()
    with ExitStack() as cleanup:
        directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="inlet-soak-")))
        servers = Stack(arguments.stack or directory / "stack", detached=False)
        if not arguments.stack:
            for server in servers.servers.values():
                cleanup.callback(server.kill)
        inlet = Inlet(arguments.binary.absolute(), directory)
        cleanup.callback(inlet.kill_all)
        return 0 if soak(arguments, servers, inlet) else 1


if __name__ == "__main__":
    sys.exit(main())
