"""Loads Kafka into Hive and Hudi on a Flink cluster, while its processes are killed."""

import argparse
import random
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

import stack.kafka
import stack.metastore
from harness import Inlet, Job, Kafka, Metastore, read_with_hudi_rs
from harness.cluster import Cluster
from harness.numbered import NumberedJob
from soak.ground import campaign_ground
from soak.report import report
from stack.jvm import BUILD
from stack.stack import Stack

_KEYS = 5000
_PATIENCE = 300


class Campaign:
    """One job appends each numbered row to Hive, and upserts the highest for each key into Hudi."""

    def __init__(self, inlet: Inlet, servers: Stack, kills: int, seed: int) -> None:
        self._inlet, self._kills, self._chance = inlet, kills, random.Random(seed)
        servers.up(["kafka", "metastore"])
        kafka = Kafka(servers.start(stack.kafka.Kafka))
        metastore = Metastore(servers.start(stack.metastore.Metastore))
        self._cluster = Cluster(servers)
        self._numbers = NumberedJob(inlet, kafka, metastore, partitions=6)
        self._numbers.env |= self._cluster.place.env
        self._numbers.flags += [
            "-Dexecution.checkpointing.interval=500ms",
            "-Drestart-strategy.exponential-delay.max-backoff=1s",
        ]
        self._faults: Counter[str] = Counter()
        self._is_done = threading.Event()

    def run(self) -> bool:
        feed = threading.Thread(target=self._feed, daemon=True)
        feed.start()
        job = self._start(tasks=2)
        self._kill(job, self._kills // 3)
        self._cluster.manager.kill()
        self._cluster.manager.start()
        job.wait(check=False, timeout=_PATIENCE)
        for node in self._cluster.nodes:
            node.start()
        self._note("Restarts of the JobManager")

        job = self._start(tasks=2)
        self._kill(job, self._kills // 3)
        [flink_job] = self._cluster.live_jobs()
        savepoint = self._cluster.stop_with_savepoint(flink_job, self._inlet.directory / "saved")
        job.wait(timeout=_PATIENCE)
        self._note("Rescales from 2 to 3")

        job = self._start(f"-Dexecution.savepoint.path={savepoint}", tasks=3)
        self._kill(job, self._kills - 2 * (self._kills // 3))
        self._is_done.set()
        feed.join()
        job.stop(timeout=_PATIENCE)
        self._start("--catch-up", tasks=3).wait(timeout=_PATIENCE)
        return self._judge()

    def _feed(self) -> None:
        while not self._is_done.wait(0.1):
            self._numbers.send(200)

    def _start(self, *flags: str, tasks: int) -> Job:
        script = f"""{self._numbers.source()}{self._numbers.table()}
            CREATE TEMPORARY TABLE latest (k BIGINT PRIMARY KEY NOT ENFORCED, id BIGINT) WITH (
              'connector' = 'hudi', 'path' = 'latest', 'table.type' = 'MERGE_ON_READ',
              'precombine.field' = 'id');
            EXECUTE STATEMENT SET BEGIN
              INSERT INTO numbers SELECT id, DATE_FORMAT(t, 'yyyy-01-01'), '00' FROM arrivals;
              INSERT INTO latest SELECT MOD(id, {_KEYS}), id FROM arrivals;
            END;"""
        place = self._cluster.place.flags
        return self._numbers.start(script, *place, f"-Dparallelism.default={tasks}", *flags)

    def _await_commit(self, job: Job, killed: list[psutil.Process]) -> None:
        """One that a new committer has made."""
        job.until(lambda: not set(killed) & set(self._cluster.workers()), timeout=_PATIENCE)
        commits = job.log.count(": checkpoint ")
        job.until(lambda: job.log.count(": checkpoint ") > commits + 1, timeout=_PATIENCE)

    def _kill(self, job: Job, count: int) -> None:
        self._await_commit(job, [])
        for _ in range(count):
            time.sleep(self._chance.uniform(0, 1))
            workers = job.until(self._cluster.workers)
            victim = self._chance.choice(workers)
            if self._chance.random() < 0.5:
                [node] = [each for each in self._cluster.nodes if each.process == victim.parent()]
                node.kill()
                node.start()
                self._note("Kills of a TaskManager")
            else:
                is_task = victim.cmdline()[-1].startswith("--task=")
                victim.kill()
                self._note("Kills of a task's worker" if is_task else "Kills of the committer")
            self._await_commit(job, workers)
            with suppress(psutil.NoSuchProcess):
                alive = [
                    each for each in workers if each.is_running() and each.status() != "zombie"
                ]
                self._faults["Workers that outlived their subtask"] += len(alive)

    def _note(self, fault: str) -> None:
        self._faults[fault] += 1
        print(f"{self._faults.total()}: {fault}", file=sys.stderr)

    def _judge(self) -> bool:
        sent = self._numbers.sent
        expected, found = Counter[object](range(sent)), Counter(self._numbers.values())
        highest = Counter((n % _KEYS, n) for n in range(max(sent - _KEYS, 0), sent))
        rows = read_with_hudi_rs(self._inlet.directory / "latest")
        stored = Counter((row["k"], row["id"]) for row in rows)
        outlived = "Workers that outlived their subtask"
        failures = {
            outlived: self._faults.pop(outlived, 0),
            "Rows that Hive lacks": (expected - found).total(),
            "Rows that Hive has twice": (found - expected).total(),
            "Keys that differ in Hudi": (highest - stored).total() + (stored - highest).total(),
        }
        report("cluster", {"Rows sent": sent} | self._faults | failures)
        return not any(failures.values())


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak.cluster", description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--binary", type=Path, default=BUILD / "bin" / "inlet")
    arguments = parser.parse_args()
    with campaign_ground(arguments.binary) as (inlet, servers):
        return 0 if Campaign(inlet, servers, arguments.kills, arguments.seed).run() else 1


if __name__ == "__main__":
    sys.exit(main())
