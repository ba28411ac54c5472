"""Watches a table's file names, to tell which services ran and that instants only rise."""

import re
from collections import Counter
from collections.abc import Iterable

from hudi_model.history import MOR

BASE_FILE = re.compile(r"(?:[^_.][^/]*/)?([^_./]+)_[\d-]+_(\d+)\.parquet")
"""Gives the file group and the instant."""
LOG_FILE = re.compile(r"(?:[^_.][^/]*/)?\.([^_./]+)_(\d+)\.log\.(\d+)_[\d-]+")
"""Gives the file group, the slice's instant and the log's number."""

_INSTANT_FILE = re.compile(r"\.hoodie/(\d+)\.([a-z.]+)")
_COMPLETED = ("commit", "deltacommit", "clean", "rollback")


def states_by_instant(paths: Iterable[str]) -> dict[str, set[str]]:
    """The endings of each instant's files, such as `deltacommit.requested`."""
    states: dict[str, set[str]] = {}
    for path in paths:
        if found := _INSTANT_FILE.fullmatch(path):
            states.setdefault(found[1], set()).add(found[2])
    return states


def pending_instants(paths: Iterable[str]) -> list[str]:
    states = states_by_instant(paths)
    return sorted(instant for instant in states if states[instant].isdisjoint(_COMPLETED))


class Watcher:
    def __init__(self, table_type: str) -> None:
        self._table_type = table_type
        self.events: Counter[str] = Counter()
        self._states: dict[str, set[str]] = {}
        self._completed: set[str] = set()
        self._newest_write = ""
        self._data_files: set[str] = set()

    def look(self, paths: list[str]) -> None:
        states = states_by_instant(paths)
        for instant in sorted(states.keys() - self._completed - set(pending_instants(paths))):
            self._count_completed(instant, states[instant])
        gone = (self._states.keys() - states.keys()) & self._completed
        if gone:
            assert any("/archived/.commits_" in path for path in paths), f"{gone} are in no archive"
            self.events["archived instant"] += len(gone)
        self._states = states

        data_files = {p for p in paths if BASE_FILE.fullmatch(p) or LOG_FILE.fullmatch(p)}
        self.events["log file"] += sum(".log." in path for path in data_files - self._data_files)
        self.events["deleted file"] += len(self._data_files - data_files)
        self._data_files = data_files

    def _count_completed(self, instant: str, states: set[str]) -> None:
        self._completed.add(instant)
        (action,) = states.intersection(_COMPLETED)
        if action == "commit" and self._table_type == MOR:
            action = "compaction"
        elif action in ("commit", "deltacommit"):
            assert instant > self._newest_write, f"{instant} came after {self._newest_write}"
            self._newest_write = instant
        self.events[action] += 1
