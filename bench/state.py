"""A join whose state is larger than `inlet.memory.limit`, and what its checkpoints cost.

One run loads the keys of one side. A second resumes, and probes them all over from the other side.
A third stays running while a few keys change. Exits with 1 if a run passes the limit.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import duckdb

from engines import BINARY, check
from harness import Inlet, Job, visible_files
from harness.dashboard import Dashboard
from measure import Usage, measure
from stack.jvm import BUILD

CHANGED_KEYS = 1000
FILE_ROWS = 1_000_000
PATIENCE_SECONDS = 300
QUIET_SECONDS = 3
"""The state folder counts as settled after this long without a write: three checkpoints."""

SCRIPT = """
SET 'parallelism.default' = '1';
SET 'inlet.memory.limit' = '{limit_mb} mb';
CREATE TABLE accounts (id BIGINT, owner STRING) WITH ('connector' = 'filesystem',
  'path' = '{directory}/accounts', 'format' = 'parquet', 'source.monitor-interval' = '200 ms');
CREATE TABLE payments (account BIGINT, amount BIGINT) WITH ('connector' = 'filesystem',
  'path' = '{directory}/payments', 'format' = 'parquet', 'source.monitor-interval' = '200 ms');
CREATE TABLE paid (id BIGINT, owner STRING, amount BIGINT) WITH ('connector' = 'filesystem',
  'path' = '{directory}/paid', 'format' = 'parquet');
INSERT INTO paid SELECT id, owner, amount FROM accounts JOIN payments ON id = account;
"""


def key(number: str) -> str:
    """A different id for each number, in no order, so that no store gains from sorted keys."""
    return f"({number}) * 2654435761 % 4294967296"


@dataclass(frozen=True)
class Change:
    written_bytes: int
    commit_millis: float


class Join:
    """The job, and the two directories that it watches."""

    def __init__(self, directory: Path, keys: int, limit_mb: int) -> None:
        self.directory, self.keys = directory, keys
        for table in ("accounts", "payments"):
            (directory / table).mkdir(parents=True)
        self.inlet = Inlet(Path(BINARY).absolute(), directory)
        self.script = self.inlet.script_file(SCRIPT.format(directory=directory, limit_mb=limit_mb))
        self._files = count()

    def add_accounts(self) -> None:
        """Each has 32 bytes of text that hardly compress."""
        for first in range(0, self.keys, FILE_ROWS):
            numbers = f"range({first}, {min(first + FILE_ROWS, self.keys)}) AS n(i)"
            self._add("accounts", f"SELECT {key('i')} AS id, md5(i::TEXT) AS owner FROM {numbers}")

    def add_payments(self, rows: int, *, offset: int = 0, unmatched: int = 0) -> None:
        """To `rows` accounts, evenly spread, and to `unmatched` ids that no account has."""
        step = self.keys // rows
        number = f"CASE WHEN i < {rows} THEN i * {step} + {offset % step} ELSE {self.keys} + i END"
        numbers = f"range({rows + unmatched}) AS n(i)"
        self._add("payments", f"SELECT {key(number)} AS account, i AS amount FROM {numbers}")

    def catch_up(self) -> Usage:
        return measure([BINARY, "run", self.script, "--catch-up", "--home", self.inlet.home])

    def check_output(self, rows: int) -> None:
        """Against DuckDB's join of the same files."""
        summary = "SELECT count(*), sum(hash(id, owner, amount)) FROM"
        inputs = [f"{self.directory}/{table}/*.parquet" for table in ("accounts", "payments")]
        join = "read_parquet(?) JOIN read_parquet(?) ON id = account"
        [expected] = duckdb.execute(f"{summary} {join}", inputs).fetchall()
        check("DuckDB", expected[0], rows)
        files = list(map(str, visible_files(self.directory / "paid")))
        found = duckdb.execute(f"{summary} read_parquet(?)", [files]).fetchone() if files else None
        check("Inlet", found, expected)

    def state_files(self) -> dict[Path, int]:
        """The size of each. A running job deletes some at any moment."""
        sizes = {}
        for folder in self.directory.glob("paid/_inlet/*/state"):
            for parent, _, names in os.walk(folder):
                for name in names:
                    with suppress(FileNotFoundError):
                        sizes[Path(parent, name)] = Path(parent, name).stat().st_size
        return sizes

    def state_bytes(self) -> int:
        if not (total := sum(self.state_files().values())):
            raise SystemExit(f"Inlet wrote no state under {self.directory}/paid/_inlet")
        return total

    def changes(self, rounds: int) -> list[Change]:
        """Adds a payment to CHANGED_KEYS accounts of the running job, in each round."""
        with ExitStack() as cleanup:
            cleanup.callback(self.inlet.kill_all)
            job = self.inlet.start(self.script, "-Dexecution.checkpointing.interval=1s", "--ui=0")
            dashboard = Dashboard(job)
            # The first round is left out: it waits for the restore, and bears its cost.
            changes = [self._change(job, dashboard, offset) for offset in range(1, rounds + 2)]
            job.stop()
        return changes[1:]

    def _change(self, job: Job, dashboard: Dashboard, offset: int) -> Change:
        """Counts files that soon go again, and any merging of files that the change sets off."""
        [status] = job.until(dashboard.jobs, timeout=PATIENCE_SECONDS)
        route = f"/api/jobs/{status['id']}/commits?after={time.time_ns() // 1_000_000}"
        before = self.state_files()
        seen, deadline = dict(before), time.monotonic() + PATIENCE_SECONDS
        self.add_payments(CHANGED_KEYS, offset=offset)
        while time.monotonic() < deadline:
            wrote = self._watch_state(seen)
            check("Inlet", job.running or job.log[-300:], True)
            commits = [c for c in dashboard.json(route) if any(s["rows"] for s in c["sinks"])]
            if not wrote and sum(c["sinks"][0]["rows"] for c in commits) >= CHANGED_KEYS:
                millis = sum(c["flush_millis"] + c["commit_millis"] for c in commits)
                return Change(sum(seen.values()) - sum(before.values()), millis)
        raise SystemExit(f"Inlet did not commit the change and then rest in {PATIENCE_SECONDS} s")

    def _watch_state(self, seen: dict[Path, int]) -> bool:
        """Notes each file's largest size for QUIET_SECONDS, and tells whether any grew."""
        total, end = sum(seen.values()), time.monotonic() + QUIET_SECONDS
        while time.monotonic() < end:
            time.sleep(0.02)
            for path, size in self.state_files().items():
                seen[path] = max(size, seen.get(path, 0))
        return sum(seen.values()) > total

    def _add(self, table: str, select: str) -> None:
        """Renames the file into place, so that the job never sees half of it."""
        draft = self.directory / "draft.parquet"
        duckdb.execute(f"COPY ({select}) TO ?", [str(draft)])
        draft.rename(self.directory / table / f"{next(self._files):06}.parquet")


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):,.0f} ({min(values):,.0f} to {max(values):,.0f})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, nargs="+", default=[100_000, 20_000_000])
    parser.add_argument("--limit-mb", type=int, default=512)
    parser.add_argument("--rounds", type=int, default=5, help="of changes to the running job")
    arguments = parser.parse_args()
    if min(arguments.keys) < CHANGED_KEYS or arguments.rounds < 1:
        parser.error(f"it takes at least {CHANGED_KEYS} keys and one round")
    all_held, checkpoints = True, []
    print("| Keys | Run | CPU-seconds | Seconds | Peak MB | Limit | State MB |")
    print("|--:|---|--:|--:|--:|--:|--:|", flush=True)
    for keys in arguments.keys:
        with tempfile.TemporaryDirectory(dir=BUILD) as work:
            join, probes = Join(Path(work), keys, arguments.limit_mb), keys // 20
            steps: dict[str, Callable[[], None]] = {
                "Load": join.add_accounts,
                f"Resume, and match {probes:,}": partial(
                    join.add_payments, probes, unmatched=probes // 10
                ),
            }
            for name, add_input in steps.items():
                add_input()
                usage = join.catch_up()
                all_held &= usage.peak_mb <= arguments.limit_mb
                print(
                    f"| {keys:,} | {name} | {usage.cpu_seconds:.1f} | {usage.seconds:.1f}"
                    f" | {usage.peak_mb:.0f} | {arguments.limit_mb}"
                    f" | {join.state_bytes() / 2**20:,.1f} |",
                    flush=True,
                )
            changes = join.changes(arguments.rounds)
            join.check_output(probes + (arguments.rounds + 1) * CHANGED_KEYS)
            checkpoints.append(
                f"| {keys:,} | {join.state_bytes() / 2**20:,.1f}"
                f" | {spread([change.written_bytes for change in changes])}"
                f" | {spread([change.commit_millis for change in changes])} |"
            )
    print(f"\nThe joined rows are right. A change to {CHANGED_KEYS:,} keys costs:\n")
    print("| Keys | State MB | Bytes of state written | Commit, ms |\n|--:|--:|--:|--:|")
    print(*checkpoints, sep="\n")
    return 0 if all_held else 1


if __name__ == "__main__":
    sys.exit(main())
