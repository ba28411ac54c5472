"""Keeps the job running, and breaks it and its servers."""

import random
import signal
import time
from collections.abc import Callable

from harness import Job
from soak.feed import Feed
from soak.workload import Workload
from stack.hdfs import HdfsHa
from stack.server import Server

SLICES_PER_FAULT = 2
_PATIENCE = 300


class Faults:
    def __init__(self, workload: Workload, feed: Feed, hdfs: HdfsHa, chance: random.Random) -> None:
        self._job, self._feed, self._hdfs, self._chance = workload.job, feed, hdfs, chance
        self._crash_points, self._last_flag = workload.crash_points, workload.last_flag
        self._parallelism = 2
        self._run = self._start()

    def inject(self, kind: str) -> None:
        """Strikes after a commit, which shows that the job got over the last fault."""
        self._await_commit()
        KINDS[kind][1](self)

    def finish(self) -> None:
        """Sends the last rows, stops the job, and has another run read what is left."""
        self._await_commit()
        self._feed.finish()
        self._run.stop(timeout=_PATIENCE)
        self._job.start("", self._last_flag).wait(timeout=_PATIENCE)

    def _start(self, crash_at: str = "") -> Job:
        flags = ("-D", f"parallelism.default={self._parallelism}")
        return self._job.start("", *flags, crash_at=crash_at)

    def _await_commit(self) -> None:
        before = self._run.log.count(": checkpoint ")
        self._feed.release()
        self._run.until(lambda: self._run.log.count(": checkpoint ") > before, timeout=_PATIENCE)

    def _let_rows_arrive(self) -> None:
        self._feed.release()
        time.sleep(self._chance.uniform(0, 0.6))
        assert self._run.running, f"the job ended by itself:\n{self._run.log}"

    def _replace_run(self, crash_at: str = "") -> None:
        assert self._run.kill().exit_code == -signal.SIGKILL, self._run.log
        self._run = self._start(crash_at)

    def _kill(self) -> None:
        self._let_rows_arrive()
        self._replace_run()

    def _kill_twice(self) -> None:
        self._kill()
        time.sleep(self._chance.uniform(0.05, 0.5))
        self._replace_run()

    def _crash(self) -> None:
        self._replace_run(self._chance.choice(self._crash_points))
        self._feed.release()
        self._run.wait(check=False, timeout=_PATIENCE)
        self._replace_run()

    def _change_parallelism(self) -> None:
        self._let_rows_arrive()
        self._run.stop(timeout=_PATIENCE)
        self._parallelism = self._chance.choice([n for n in range(1, 6) if n != self._parallelism])
        self._run = self._start()

    def _stall(self) -> None:
        self._let_rows_arrive()
        stalled = self._run
        stalled.send(signal.SIGSTOP)
        self._run = self._start()
        self._run.until(lambda: "resumes from" in self._run.log, timeout=_PATIENCE)
        time.sleep(self._chance.uniform(0, 0.8))
        stalled.send(signal.SIGCONT)
        result = stalled.wait(check=False, timeout=_PATIENCE)
        assert result.exit_code == 1, result.stderr
        assert "lost its lease" in result.stderr, result.stderr

    def _fail_over(self) -> None:
        self._let_rows_arrive()
        self._hdfs.failover()

    def _restart_namenode(self) -> None:
        self._let_rows_arrive()
        self._hdfs.restart_namenode(self._hdfs.active_namenode())

    def _kill_hdfs(self) -> None:
        self._kill_server(self._hdfs)

    def _kill_broker(self) -> None:
        self._kill_server(self._job.kafka.server)

    def _kill_metastore(self) -> None:
        assert self._job.metastore
        self._kill_server(self._job.metastore.server)

    def _kill_server(self, server: Server) -> None:
        self._let_rows_arrive()
        server.kill()
        server.start()


# Each kind, with its share of 200 faults. The slow ones are rare.
KINDS: dict[str, tuple[int, Callable[[Faults], None]]] = {
    "SIGKILL": (70, Faults._kill),
    "SIGKILL, and again during the start": (20, Faults._kill_twice),
    "SIGKILL at a step of the commit": (30, Faults._crash),
    "Change of parallelism": (30, Faults._change_parallelism),
    "SIGSTOP, a second instance, SIGCONT": (22, Faults._stall),
    "NameNode failover": (14, Faults._fail_over),
    "Restart of the active NameNode": (4, Faults._restart_namenode),
    "SIGKILL of HDFS": (2, Faults._kill_hdfs),
    "SIGKILL of the broker": (4, Faults._kill_broker),
    "SIGKILL of the metastore": (4, Faults._kill_metastore),
}


def schedule(count: int, chance: random.Random) -> list[str]:
    """That many kinds in random order: each once, and the rest by their shares.

    Fewer faults than kinds are the first kinds, which are the quickest.
    """
    spare = [kind for kind, (share, _) in KINDS.items() for _ in range(share - 1)]
    extra = count - len(KINDS)
    kinds = [*KINDS, *(spare[i * len(spare) // extra] for i in range(extra))][:count]
    chance.shuffle(kinds)
    return kinds
