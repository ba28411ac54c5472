"""Mirrors a MySQL table under random writes while the job is killed and the server fails."""

import argparse
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import stack.mysql
from harness import Inlet, Job, read_parquet, read_with_hudi_rs
from harness.mirror import balance
from harness.mysql import Mysql
from harness.write_load import WriteLoad
from soak.ground import campaign_ground
from soak.report import report
from stack.jvm import BUILD
from stack.stack import Stack

_SETTINGS = (
    "-Dexecution.checkpointing.interval=300ms",
    "-Drestart-strategy.exponential-delay.max-backoff=1s",
)
_CRASH_POINTS = ("commit.flushed", "commit.saved", "commit.sink-published", "commit.done")
_PATIENCE = 300


def key_of(number: int) -> str:
    """Text, which the server orders otherwise than by its bytes."""
    return f"{'aBé_'[number % 4]}{number}"


class Campaign:
    """One job fills a Hudi table, and keeps each change in a Parquet table too.

    Upserts would hide a change that is given twice; the sum of the changes does not.
    """

    def __init__(self, inlet: Inlet, servers: Stack, rows: int, kills: int, seed: int) -> None:
        self._inlet, self._rows, self._kills = inlet, rows, kills
        self._chance = random.Random(seed)
        servers.up(["mysql", "mysql-standby"])
        self._standby = Mysql(servers.start(stack.mysql.MysqlStandby))
        self._source = Mysql(servers.start(stack.mysql.Mysql)).create_database()
        self._standby.follow(self._source.mysql)
        self._source.run("CREATE TABLE t (id VARCHAR(20) PRIMARY KEY, name VARCHAR(50), n INT)")
        self._source.insert("t", [(key_of(n), "old", 0) for n in range(rows)])
        self._load = WriteLoad(
            lambda: self._source.mysql.server.connect(),
            f"{self._source.name}.t",
            lambda chance: key_of(chance.randrange(rows * 11 // 10)),
            seed=seed,
        )
        self._faults: Counter[str] = Counter()

    def run(self) -> bool:
        with self._load:
            self._kill_until(self._kills // 5)
            self._restart_server()
            self._kill_until(self._kills // 2)
            job = self._start(is_paced=False)
            job.until(lambda: self._phase() == "binlog", timeout=_PATIENCE)
            job.stop(timeout=_PATIENCE)
            self._kill_until(self._kills * 3 // 4)
            self._restart_server()
        self._fail_over()
        with self._load:
            self._kill_until(self._kills)
        self._start("--catch-up", is_paced=False).wait(timeout=_PATIENCE)
        return self._judge()

    def _script(self, rate: int) -> str:
        columns, directory = "id STRING, name STRING, n INT", self._inlet.directory
        chunks = {"scan.incremental.snapshot.chunk.size": 200}
        appends = chunks | {"scan.read-changelog-as-append-only.enabled": "true"}
        with_kind = f"{columns}, kind STRING METADATA FROM 'row_kind'"
        return f"""
            {self._source.table("t", columns, chunks)}
            {self._source.table("changes", with_kind, appends, reads="t")}
            CREATE TEMPORARY TABLE mirror ({columns}, PRIMARY KEY (id) NOT ENFORCED) WITH (
              'connector' = 'hudi', 'path' = '{directory}/mirror', 'table.type' = 'MERGE_ON_READ',
              'inlet.write.delete-block' = 'avro', 'write.rate.limit' = '{rate}');
            CREATE TEMPORARY TABLE history ({columns}, kind STRING) WITH (
              'connector' = 'filesystem', 'path' = '{directory}/history', 'format' = 'parquet');
            EXECUTE STATEMENT SET BEGIN
              INSERT INTO mirror SELECT * FROM t;
              INSERT INTO history SELECT * FROM changes;
            END;"""

    def _start(self, *flags: str, is_paced: bool = True, crash_at: str = "") -> Job:
        """A paced job is slow enough for the snapshot to outlast half the kills."""
        script = self._script(max(self._rows // 20, 10_000) if is_paced else 0)
        tasks = f"-Dparallelism.default={self._chance.randint(1, 4)}"
        return self._inlet.start(
            script, *_SETTINGS, tasks, *flags, env={"INLET_CRASH_AT": crash_at}
        )

    def _start_and_await_commit(self) -> Job:
        job = self._start()
        job.until(lambda: ": checkpoint " in job.log, timeout=_PATIENCE)
        return job

    def _phase(self) -> str:
        splits = [s for job in self._inlet.status() for s in job["sources"][0]["splits"]]
        return "binlog" if splits and splits[0]["position"].startswith("binlog") else "snapshot"

    def _kill_until(self, total: int) -> None:
        while sum(n for kind, n in self._faults.items() if kind.startswith("Kills")) < total:
            if self._chance.random() < 0.3:
                point = f"{self._chance.choice(_CRASH_POINTS)}:{self._chance.randint(1, 3)}"
                result = self._start(crash_at=point).wait(check=False, timeout=_PATIENCE)
            else:
                job = self._start_and_await_commit()
                time.sleep(self._chance.uniform(0, 0.6))
                result = job.kill()
            assert result.exit_code == -signal.SIGKILL, result.stderr
            self._note(f"Kills in the {self._phase()}")

    def _restart_server(self) -> None:
        job, server = self._start_and_await_commit(), self._source.mysql.server
        server.kill() if self._faults["Restarts of MySQL"] else server.stop()
        server.start()
        job.until(
            lambda: ": checkpoint " in job.log.partition("trying again")[2], timeout=_PATIENCE
        )
        job.stop(timeout=_PATIENCE)
        self._note("Restarts of MySQL")

    def _fail_over(self) -> None:
        """The job is stopped, and behind: it must find the rest on the replica."""
        self._source.run("UPDATE t SET n = n + 1 LIMIT 5000")
        self._standby.await_transactions_of(self._source.mysql)
        self._source.mysql.server.kill()
        self._standby.run("STOP REPLICA")
        self._source.mysql = self._standby
        self._note("Failovers")

    def _note(self, fault: str) -> None:
        self._faults[fault] += 1
        print(f"{self._faults.total()}: {fault}", file=sys.stderr)

    def _judge(self) -> bool:
        directory = self._inlet.directory
        expected = Counter(self._source.run("SELECT * FROM t"))
        found = Counter(
            (r["id"], r["name"], r["n"]) for r in read_with_hudi_rs(directory / "mirror")
        )
        sums = {row[:-1]: row[-1] for row in balance(directory / "history")}
        [changes] = read_parquet(directory / "history", "SELECT count(*) AS n FROM t")
        failures = {
            "Rows that Hudi lacks": (expected - found).total(),
            "Rows that only Hudi has": (found - expected).total(),
            "Rows whose changes do not add up": len(sums.items() ^ expected.items()),
            "Phases without a kill": 2 - sum(kind.startswith("Kills") for kind in self._faults),
        }
        figures = {"Rows at the end": expected.total(), "Transactions": self._load.commits}
        report("mysql", figures | {"Changes given": changes["n"]} | self._faults | failures)
        return not any(failures.values())


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak.mysql", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--binary", type=Path, default=BUILD / "bin" / "inlet")
    arguments = parser.parse_args()
    with campaign_ground(arguments.binary) as (inlet, servers):
        campaign = Campaign(inlet, servers, arguments.rows, arguments.kills, arguments.seed)
        return 0 if campaign.run() else 1


if __name__ == "__main__":
    sys.exit(main())
