"""Runs Nexmark's scripts in Inlet and in Flink 1.20, for their cost or for their results."""

import csv
import os
import re
import shlex
import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote

import psutil

import harness
from engines import BINARY
from measure import measure
from nexmark_queries import Query, Script
from stack import jvm
from stack.engine import Engine

HEAP_MB = 4096
MANAGED_MB = 1024
"""Flink's memory beside the heap, for RocksDB and the buffers of windows."""

type Rows = Counter[str]

_CHANGE = re.compile(r"^([+-])[IUD]\[(.*)\]\n", re.MULTILINE)
_CLOCK_SECONDS = 120


def fold(printed: str) -> Rows:
    """The rows that the print connector's changes leave. A stray retraction counts below zero."""
    rows: Rows = Counter()
    for sign, row in _CHANGE.findall(printed):
        rows[row] += 1 if sign == "+" else -1
    return Counter({row: count for row, count in rows.items() if count})


def totals(printed: str) -> Rows:
    """The bids of each key over all windows, since the clock decides where a window ends."""
    bids: Rows = Counter()
    for row, times in fold(printed).items():
        key, count, *_ = row.split(", ")
        bids[key] += times * int(count)
    return bids


def written_rows(table: Path) -> Rows:
    """The rows of the committed CSV files, each after its partition."""
    rows: Rows = Counter()
    for file in harness.visible_files(table):
        partition = unquote(str(file.parent.relative_to(table)))
        with file.open(newline="") as lines:
            rows.update(", ".join([partition, *fields]) for fields in csv.reader(lines))
    return rows


def _await_totals(printed: Callable[[], str], bids: int, ended: Callable[[], bool]) -> Rows:
    """The end of the input fires no window of processing time, so the job must stay until then."""
    deadline = time.monotonic() + _CLOCK_SECONDS
    while totals(printed()).total() < bids and not ended() and time.monotonic() < deadline:
        time.sleep(0.5)
    return totals(printed())


def _empty(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)


class Inlet:
    """A process for each run. Its script stays beside the run's directory."""

    def cpu_seconds(self, script: Script, events: int) -> float:
        _empty(script.directory)
        usage = measure(self._command(script))
        [status] = self._harness(script).status()
        # A plan may scan the topic more than once.
        if not status["rows_read"] or status["rows_read"] % events:
            raise SystemExit(f"Inlet read {status['rows_read']:,} rows of {events:,}")
        return usage.cpu_seconds

    def results(self, script: Script, bids: int) -> Rows:
        _empty(script.directory)
        inlet, file = self._harness(script), self._write(script)
        with ExitStack() as cleanup:
            cleanup.callback(inlet.kill_all)
            if script.query.by_clock:
                job = inlet.start(file)
                rows = _await_totals(lambda: job.stdout, bids, lambda: not job.running)
                result = job.stop(check=False)
            else:
                result = inlet.run(file, "--drain", check=False, timeout=600)
                rows = written_rows(script.output) if script.query.to_files else fold(result.stdout)
        if result.exit_code != 0:
            raise SystemExit(f"Inlet failed:\n{result.stderr[-4000:]}")
        return rows

    def shell_line(self, script: Script) -> str:
        """Repeats a measured run."""
        forget = shlex.join(["rm", "-rf", str(script.directory)])
        return f"{forget} && {shlex.join(self._command(script))}"

    def _command(self, script: Script) -> list[str]:
        file, home = self._write(script), self._harness(script).home
        return [str(BINARY), "run", str(file), "--drain", "--home", str(home)]

    def _harness(self, script: Script) -> harness.Inlet:
        return harness.Inlet(Path(BINARY).absolute(), script.directory)

    def _write(self, script: Script) -> Path:
        settings = script.settings() | {"inlet.memory.limit": f"{HEAP_MB + MANAGED_MB} mb"}
        lines = [f"SET '{key}' = '{value}'" for key, value in settings.items()]
        file = script.directory.with_suffix(".sql")
        file.write_text(";\n".join([*lines, *script.statements()]) + ";\n")
        return file


def flink_tunings(query: Query) -> dict[str, dict[str, str]]:
    """The settings to try, by name. Flink is credited with the cheapest."""
    split = "table.optimizer.distinct-agg.split.enabled"
    heap = {"state.backend.type": "hashmap", split: "true"}
    tunings = {"heap": heap}
    if query.stateful:
        tunings["RocksDB"] = heap | {
            "state.backend.type": "rocksdb",
            "execution.checkpointing.incremental": "true",
        }
    if "DISTINCT" in query.select:
        # Nexmark splits distinct aggregates to spread hot keys, which one task cannot gain from.
        tunings["heap, unsplit"] = heap | {split: "false"}
    return tunings


class Flink(Engine):
    """One JVM at full speed for all runs, which stays warm as Nexmark's session cluster does."""

    name = "nexmark-flink"

    def cpu_seconds(self, script: Script, tuning: Mapping[str, str]) -> float:
        """Leaves out the garbage of earlier jobs, and counts what this one left to compile."""
        _empty(script.directory)
        jvm.run([jvm.tool("jcmd"), str(self._jvm.pid), "GC.run"], "collecting Flink's garbage")
        before = self._cpu_once_quiet()
        self._run(script, tuning)
        return self._cpu_once_quiet() - before

    def results(self, script: Script, bids: int) -> Rows:
        _empty(script.directory)
        tuning, start = flink_tunings(script.query)["heap"], self.log.stat().st_size

        def printed() -> str:
            with self.log.open("rb") as log:
                log.seek(start)
                return log.read().decode(errors="replace")

        if not script.query.by_clock:
            self._run(script, tuning)
            return written_rows(script.output) if script.query.to_files else fold(printed())
        savepoint = script.directory / "savepoint"
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(self._run, script, tuning, savepoint)
            try:
                rows = _await_totals(printed, bids, job.done)
            finally:
                savepoint.mkdir()
            job.result()
        return rows

    @property
    def _jvm(self) -> psutil.Process:
        if process := self.process:
            return process
        raise self._failure("has ended")

    def _cpu_once_quiet(self) -> float:
        """The JVM's CPU time, once it uses under a tenth of a core, or after 10 s."""
        now = sum(self._jvm.cpu_times()[:4])
        for _ in range(40):
            time.sleep(0.25)
            before, now = now, sum(self._jvm.cpu_times()[:4])
            if now - before < 0.025:
                break
        return now

    def _run(self, script: Script, tuning: Mapping[str, str], stop: Path | None = None) -> None:
        """To the topic's end, or else until the directory `stop` exists."""
        settings = {
            "execution.runtime-mode": "streaming",
            "pipeline.object-reuse": "true",
            "restart-strategy.type": "none",
            "taskmanager.memory.managed.size": f"{MANAGED_MB} mb",
        }
        request = {
            "statements": script.statements(bounded=stop is None),
            "settings": settings | script.settings() | dict(tuning),
            "seconds": 3600,
        }
        reply = self.ask(request | ({"drain": str(stop)} if stop else {}))
        if reply is None:
            raise self._failure("has ended")
        if "error" in reply:
            raise SystemExit(f"Flink failed:\n{reply['error']}")

    def _prepare(self) -> list[str]:
        more_jars = jvm.resolve(Path(__file__).resolve().with_name("nexmark_jars.xml"), "nexmark")
        *java, classpath, main = jvm.command(
            "flink",
            jvm.LAUNCHERS / "HudiFlink.java",
            heap_mb=HEAP_MB,
            options=[f"-Xms{HEAP_MB}m", "-XX:+UseParallelGC", f"-Djava.io.tmpdir={self.directory}"],
            resources=list(map(Path, [*more_jars, *jvm.classpath("flink-jdbc")])),
            plugin="flink-kafka",
            sources=[jvm.LAUNCHERS / "JsonServer.java"],
            frugal=False,
        )
        # The file sink loads every factory, and one of the Hive connector's needs the SQL gateway.
        jars = [jar for jar in classpath.split(os.pathsep) if "flink-connector-hive" not in jar]
        return [*java, os.pathsep.join(jars), main, str(self.port())]
