"""A change stream in which a row's number says what it does, so each snapshot can be checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from soak.workload import TOPIC_PARTITIONS

PARTITIONS = 16
DIGEST = "count(*), count(DISTINCT id), sum(n), sum(id * p)"
"""For a reader that cannot hand over every row."""
_CHANGES_PER_KEY = 5
# Of each seven records of a topic's partition, one deletes its key and one is late.
_CYCLE, _DELETE, _LATE = 7, 3, 5


@dataclass(frozen=True)
class Comparison:
    offsets: list[int]
    """For each of the topic's partitions, how many records the rows stand for."""
    rows: int
    missing: int
    unexpected: int
    doubled_keys: int
    digest: list[int]


class Upserts:
    """Row n changes key n modulo the number of keys. Each fifth key moves whenever it changes."""

    def __init__(self, rows: int) -> None:
        # A key's next change is one step further in the cycle, so a late one follows an update.
        self._stride = rows // (_CHANGES_PER_KEY * TOPIC_PARTITIONS * _CYCLE) * _CYCLE + 1
        self.keys = self._stride * TOPIC_PARTITIONS
        self.end_offsets = [len(range(p, rows, TOPIC_PARTITIONS)) for p in range(TOPIC_PARTITIONS)]

    def encode(self, numbers: range) -> Iterable[bytes]:
        for n in numbers:
            turn, key = divmod(n, self.keys)
            step = n // TOPIC_PARTITIONS % _CYCLE
            kind = b"-D" if step == _DELETE else b"+U" if turn else b"+I"
            ordering = -1 if step == _LATE else n
            partition = (key * PARTITIONS // self.keys + (0 if key % 5 else turn)) % PARTITIONS
            row = b'{"id":%d,"n":%d,"ts":%d,"p":%d}' % (key, n, ordering, partition)
            yield b'{"op":"%b","data":%b}' % (kind, row)

    def compare(self, csv: Path, *, at_end: bool) -> Comparison:
        """Compares rows of id, n and p with the stream up to its end, or to their newest."""
        with duckdb.connect(config={"threads": "1"}) as database:
            columns = dict.fromkeys(("id", "n", "p"), "BIGINT")
            database.execute(
                "CREATE TABLE seen AS FROM read_csv($csv, header = true, columns = $columns,"
                " auto_detect = false)",
                {"csv": str(csv), "columns": columns},
            )
            results = [
                min(self._differences(database, source, offset) for offset in offsets)
                for source in range(TOPIC_PARTITIONS)
                for offsets in [[self.end_offsets[source]] if at_end else _ends(database, source)]
            ]
            (digest,) = database.sql(f"SELECT {DIGEST} FROM seen").fetchall()
        missing, unexpected, ends = zip(*results, strict=True)
        rows, keys = digest[:2]
        return Comparison(list(ends), rows, sum(missing), sum(unexpected), rows - keys, [*digest])

    def _differences(
        self, database: duckdb.DuckDBPyConnection, source: int, end: int
    ) -> tuple[int, int, int]:
        """The missing and the unexpected rows of one partition of the topic, and `end`."""
        stride, keys = self._stride, self.keys
        ((missing, unexpected),) = database.sql(f"""
            WITH standing AS (
              SELECT i * {TOPIC_PARTITIONS} + {source} AS n
              FROM range({max(0, end - 2 * stride)}, {end}) AS records(i)
              WHERE i % {_CYCLE} <> {_DELETE} AND (i % {_CYCLE} <> {_LATE} OR i < {stride})
                AND (i + {stride} >= {end} OR (i + {stride}) % {_CYCLE} = {_LATE})),
            expected AS (
              SELECT n % {keys} AS id, n,
                (id * {PARTITIONS} // {keys} + if(id % 5 = 0, n // {keys}, 0)) % {PARTITIONS} AS p
              FROM standing),
            found AS (FROM seen WHERE n % {TOPIC_PARTITIONS} = {source})
            SELECT (SELECT count(*) FROM (FROM expected EXCEPT ALL FROM found)),
                   (SELECT count(*) FROM (FROM found EXCEPT ALL FROM expected))""").fetchall()
        return missing, unexpected, end


def _ends(database: duckdb.DuckDBPyConnection, source: int) -> list[int]:
    """The last record that was committed is the newest row, or a delete or late row after it."""
    ((newest,),) = database.sql(
        f"SELECT max(n) // {TOPIC_PARTITIONS} FROM seen WHERE n % {TOPIC_PARTITIONS} = {source}"
    ).fetchall()
    if newest is None:
        return [0]
    return [newest + 1, newest + 2] if (newest + 1) % _CYCLE in (_DELETE, _LATE) else [newest + 1]
