"""What a Hudi table holds after each commit, by Hudi's rules. It knows nothing of files."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

type Row = tuple[int, str, str, str | None]
"""The columns id, p, v and added."""


class Merge(StrEnum):
    """The payload classes, and a table without a precombine field."""

    EVENT_TIME = "EventTimeAvroPayload"
    DEFAULT = "DefaultHoodieRecordPayload"
    OVERWRITE = "OverwriteWithLatestAvroPayload"
    ARRIVAL = "no precombine field"


@dataclass(frozen=True)
class Change:
    kind: str
    """+I, -U, +U or -D."""
    key: int
    partition: str
    ordering: int
    value: str
    """Unique in a history, so that a row tells which change it came from."""

    def __str__(self) -> str:
        return f"{self.kind}({self.key} {self.partition} n={self.ordering} {self.value})"


class Model:
    def __init__(self, merge: Merge, *, global_keys: bool) -> None:
        self._merge, self._global_keys = merge, global_keys
        self._stored: dict[tuple[int, str], tuple[Change, str | None]] = {}
        self._highest: dict[tuple[int, str], int] = {}
        self.cases: Counter[str] = Counter()
        """How often each rule applied, so that a test can tell what it has covered."""

    def rows(self) -> list[Row]:
        return in_order((c.key, c.partition, c.value, added) for c, added in self._stored.values())

    def commit(self, changes: Iterable[Change], *, has_added_column: bool) -> None:
        """A commit's rows of one key compete with each other, and the winner with the table's."""
        winners: dict[tuple[int, str], Change] = {}
        for change in changes:
            if change.kind == "-U":
                continue
            identity = (change.key, "" if self._global_keys else change.partition)
            rival = winners.get(identity)
            if not rival or self._merge is Merge.ARRIVAL or change.ordering >= rival.ordering:
                winners[identity] = change
        for identity, change in winners.items():
            self._store(identity, change, change.value.upper() if has_added_column else None)

    def _store(self, identity: tuple[int, str], change: Change, added: str | None) -> None:
        stored, _ = self._stored.get(identity, (None, None))
        by_ordering = self._merge in (Merge.EVENT_TIME, Merge.DEFAULT)
        self.cases[self._case(identity, stored, change)] += 1
        if stored and by_ordering and stored.ordering > change.ordering:
            return
        if change.kind == "-D":
            self._stored.pop(identity, None)
        else:
            self._stored[identity] = change, added
            self._highest[identity] = max(change.ordering, self._highest.get(identity, 0))

    def _case(self, identity: tuple[int, str], stored: Change | None, change: Change) -> str:
        if not stored:
            if change.kind == "-D":
                return "delete of no row"
            if identity not in self._highest:
                return "insert"
            is_lower = change.ordering < self._highest[identity]
            return "late row after a delete" if is_lower else "row after a delete"
        if change.kind == "-D":
            return "late delete" if change.ordering < stored.ordering else "delete"
        if change.ordering < stored.ordering:
            return "late row"
        if change.partition != stored.partition:
            return "move"
        return "tie" if change.ordering == stored.ordering else "update"


def in_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row[:3])
