"""Plays a history on a real table and on the model, and compares them after each commit."""

import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Job
from hudi_model.history import Action, Changes, Step
from hudi_model.other_writer import leave_failed_commit
from hudi_model.rules import Change, Model, Row
from hudi_model.table import Table
from hudi_model.timeline import Watcher, pending_instants

_PATIENCE = 120


class Trial:
    def __init__(self, table: Table, model: Model | None = None) -> None:
        self.table = table
        self.model = model or Model(table.design.merge, global_keys=table.design.global_keys)
        self.after_check: Callable[[], None] = lambda: None
        """Called while the table is still and holds the model's rows."""
        self._watcher = Watcher(table.design.table_type)
        self._happened: Counter[str] = Counter()
        self._undecided: dict[str, tuple[Change, ...]] = {}
        self._rows_until_published: list[Row] | None = None
        self._abandoned: list[str] = []

    @property
    def events(self) -> Counter[str]:
        """What was seen to happen: rules that applied, services, and crashes by their point."""
        return self.model.cases + self._watcher.events + self._happened

    def play_to_the_end(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.play(step)
        self.finish()

    def play(self, step: Step) -> None:
        match step.action:
            case Action.BATCH:
                self._batch(step)
            case Action.STREAM:
                self._stream(step)
            case Action.STALL:
                self._stall(step)
            case Action.ADD_COLUMN:
                self.table.has_added_column = True
                self._happened["added column"] += 1
            case Action.ABANDON:
                self._abandon(step)

    def finish(self) -> None:
        """Compacts all logs, and checks the base files alone and that nothing is left over."""
        self.table.options["compaction.delta_commits"] = 1
        self._batch(Step(Action.BATCH, Changes("last", self.table.design).files(1)))
        # Its rows may all lose, and only a commit brings on a compaction.
        self._batch(Step(Action.BATCH, ((Change("+I", 1000, "a", 1000, "last"),),)))
        self._compare(self.table.read("read_optimized"), "the read-optimised view")
        paths = self.table.paths()
        assert pending_instants(paths) == []
        assert [path for path in paths if "/staging/" in path or path in self._abandoned] == []

    def _batch(self, step: Step) -> None:
        for changes in step.files:
            self._send(changes)
        crashes = list(step.crashes)
        while crashes or self._undecided:
            crash_at = crashes.pop(0) if crashes else ""
            run = self.table.start(step.parallelism, catch_up=True, crash_at=crash_at)
            crashed = self._has_crashed(run, crash_at)
            self._check()
            assert crashed or not self._undecided, f"the run left rows unread:\n{run.log}"

    def _stream(self, step: Step) -> None:
        files, crashes = list(step.files), list(step.crashes)
        while files or self._undecided:
            crash_at = crashes.pop(0) if crashes else ""
            run = self.table.start(step.parallelism, catch_up=False, crash_at=crash_at)
            self._feed(run, files)
            run.send(signal.SIGTERM)
            self._has_crashed(run, crash_at)
            self._check()

    def _stall(self, step: Step) -> None:
        first, second, *rest = step.files
        stalled = self.table.start(step.parallelism, catch_up=False)
        self._feed(stalled, [first])
        known = self._signs_of_a_commit()
        name = self._send(second)
        deadline = time.monotonic() + _PATIENCE
        # No pause, since a commit takes milliseconds.
        while len(self._signs_of_a_commit() - known) < step.stall_after:
            assert stalled.running, stalled.log
            assert time.monotonic() < deadline, stalled.log
            if (progress := self.table.progress()).published and name in progress.files:
                break
        with _suspended(stalled):
            self._happened["stall while publishing"] += not self.table.progress().published
            self._check()
            successor = self.table.start(step.parallelism % 3 + 1, catch_up=False)
            successor.until(lambda: "resumes from" in successor.log, timeout=_PATIENCE)
            self._feed(successor, rest)
        assert stalled.wait(check=False).exit_code == 1, stalled.log
        successor.stop()
        self._check()

    def _signs_of_a_commit(self) -> set[str]:
        folders = (*self.table.checkpoints.iterdir(), Path(self.table.path, ".hoodie"))
        return {name for folder in folders for name in os.listdir(folder) if name[0] != "."}

    def _feed(self, run: Job, files: list[tuple[Change, ...]]) -> None:
        """Takes one file after another from the list, while the run lasts."""

        def has_committed() -> bool:
            progress = self.table.progress()
            return progress.published and progress.files >= self._undecided.keys()

        while run.running and (files or self._undecided):
            if not self._undecided:
                self._send(files.pop(0))
            run.until(lambda: not run.running or has_committed(), timeout=_PATIENCE)
            with _suspended(run):
                self._check()

    def _abandon(self, step: Step) -> None:
        self._batch(Step(Action.BATCH, crashes=("",)))  # Settles the job's own commit.
        self._abandoned += leave_failed_commit(self.table)
        self._check()
        self._batch(step)

    def _send(self, changes: tuple[Change, ...]) -> str:
        name = self.table.send(changes)
        self._undecided[name] = changes
        return name

    def _has_crashed(self, run: Job, crash_at: str) -> bool:
        code = run.wait(check=False, timeout=_PATIENCE).exit_code
        if code == -signal.SIGKILL and crash_at:
            self._happened[crash_at.partition(":")[0]] += 1
            return True
        assert code == 0, f"inlet exited with {code}:\n{run.log}"
        return False

    def _check(self) -> None:
        """A reader sees a commit whole or not at all: not before its checkpoint, and for good."""
        progress = self.table.progress()
        if decided := [name for name in self._undecided if name in progress.files]:
            self._rows_until_published = self.model.rows()
            changes = [change for name in decided for change in self._undecided.pop(name)]
            self.model.commit(changes, has_added_column=self.table.has_added_column)
        paths = self.table.paths()
        self._watcher.look(paths)
        rows = self.table.read() if ".hoodie/hoodie.properties" in paths else []
        self._happened["comparison"] += 1
        if progress.published or rows != self._rows_until_published:
            self._rows_until_published = None
            self._compare(rows, "the snapshot")
            self.after_check()

    def _compare(self, rows: list[Row], view: str) -> None:
        __tracebackhide__ = True
        assert rows == self.model.rows(), describe_difference(view, rows, self.model.rows())


def describe_difference(view: str, rows: list[Row], expected: list[Row]) -> str:
    missing, extra = Counter(expected) - Counter(rows), Counter(rows) - Counter(expected)
    return f"{view} lacks {list(missing)} and should not have {list(extra)}"


@contextmanager
def _suspended(run: Job) -> Iterator[None]:
    """So that the table is read as it was at one moment."""
    run.send(signal.SIGSTOP)
    if run.running:
        os.waitid(os.P_PID, run.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    try:
        yield
    finally:
        run.send(signal.SIGCONT)
