"""Draws streaming queries whose result does not depend on the order in which rows arrive.

Every relation has the columns k, a and s, so that any step fits on any other. A timed relation has
only inserts, and also the event time ts.
"""

from collections.abc import Callable
from random import Random

COLUMNS = "k INT, a BIGINT, s STRING"

_WINDOWS = (
    "TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL '20' SECOND)",
    "TUMBLE(TABLE {}, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '7' SECOND)",
    "HOP(TABLE {}, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND)",
    "CUMULATE(TABLE {}, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '40' SECOND)",
)
_SESSIONS = "SESSION(TABLE {} PARTITION BY k, DESCRIPTOR(ts), INTERVAL '6' SECOND)"
_NUMBERS = (
    "COUNT(*)",
    "SUM(a)",
    "MIN(a)",
    "MAX(a)",
    "AVG(a)",
    "COUNT(DISTINCT s)",
    "SUM(DISTINCT a)",
)
_FILTERED = "COUNT(a) FILTER (WHERE s > 'b')"
_TEXTS = ("MIN(s)", "MAX(s)")
_CONDITIONS = ("a > 2", "MOD(a, 3) <> 1", "s <> 'b' OR k = 1", "k IS NOT NULL")
_JOINS = ("INNER", "LEFT", "RIGHT", "FULL")
_PAIRED = "COALESCE(l.k, r.k) AS k, COALESCE(l.a, 7) - COALESCE(r.a, 0) AS a, r.s"
_BY_WINDOW = "window_start, window_end"
_ANY_ORDER = "a DESC, s, k"


class RandomQueries:
    """Its queries read `events` and `others`, which are timed, `changes` and `upserts`."""

    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self.views: list[str] = []

    def draw(self, depth: int = 3) -> str:
        """Returns the name of a new view, which is among `views` with those that it reads."""
        if depth == 0:
            return self._pick("events", "others", "changes", "upserts")
        step: Callable[[int], str] = self._pick(
            self._filter,
            self._group,
            self._group,
            self._join,
            self._join,
            self._subquery,
            self._top_n,
            self._set_operation,
            self._deduplicate,
            lambda below: f"SELECT * FROM {self._timed(below + 1)}",
            lambda below: f"SELECT * FROM {self._timed(below + 1)}",
        )
        return self._view(f"SELECT k, a, s FROM ({step(depth - 1)})")

    def _pick[T](self, *choices: T) -> T:
        return self._chance.choice(choices)

    def _view(self, query: str) -> str:
        name = f"v{len(self.views)}"
        self.views.append(f"CREATE TEMPORARY VIEW {name} AS {query};\n")
        return name

    def _input(self, depth: int) -> str:
        return self.draw(self._chance.randint(0, depth))

    def _calls(self) -> str:
        return f"{self._pick(*_NUMBERS, _FILTERED)} AS a, {self._pick(*_TEXTS)} AS s"

    def _filter(self, depth: int) -> str:
        return f"SELECT k, a, s FROM {self._input(depth)} WHERE {self._pick(*_CONDITIONS)}"

    def _group(self, depth: int) -> str:
        return self._pick(
            "SELECT k, {0} FROM {1} GROUP BY k",
            "SELECT k, {0} FROM {1} GROUP BY k, s HAVING COUNT(*) > 1",
            "SELECT CAST(MOD(a, 4) AS INT) AS k, {0} FROM {1} GROUP BY MOD(a, 4)",
            "SELECT k, {0} FROM {1} GROUP BY GROUPING SETS ((k), (k, s))",
            "SELECT DISTINCT k, a, s FROM {1}",
        ).format(self._calls(), self._input(depth))

    def _join(self, depth: int) -> str:
        more = self._pick("l.s = r.s", "l.a = r.a", "l.a = r.a + 1", "l.s = r.s AND l.a < r.a")
        return f"""SELECT {_PAIRED} FROM {self._input(depth)} l {self._pick(*_JOINS)} JOIN
            {self._input(depth)} r ON l.k = r.k AND {more}"""

    def _subquery(self, depth: int) -> str:
        condition = self._pick(
            "a IN (SELECT r.a FROM {} r WHERE r.k = 1)",
            "a NOT IN (SELECT r.a FROM {} r WHERE r.k = 1 AND r.s = 'a')",
            "EXISTS (SELECT * FROM {} r WHERE r.k = l.k AND r.a > l.a)",
            "NOT EXISTS (SELECT * FROM {} r WHERE r.k = l.k AND r.a = l.a AND r.s <> l.s)",
            "a >= (SELECT AVG(r.a) FROM {} r WHERE r.k = l.k)",
        ).format(self._input(depth))
        return f"SELECT k, a, s FROM {self._input(depth)} l WHERE {condition}"

    def _top_n(self, depth: int) -> str:
        ranks = self._pick("n = 1", "n <= 3", "n BETWEEN 2 AND 4")
        return f"""SELECT k, {self._pick("a", "a + n AS a")}, s FROM (
            SELECT k, a, s, ROW_NUMBER() OVER (PARTITION BY {self._pick("k", "s")}
              ORDER BY {_ANY_ORDER}) AS n FROM {self._input(depth)}) WHERE {ranks}"""

    def _set_operation(self, depth: int) -> str:
        operation = self._pick("UNION", "INTERSECT", "EXCEPT") + self._pick("", " ALL")
        return f" {operation} ".join(f"SELECT k, a, s FROM {self._input(depth)}" for _ in "lr")

    def _deduplicate(self, _: int) -> str:
        return f"""SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k, s
            ORDER BY ts {self._pick("ASC", "DESC")}) AS n FROM events) WHERE n = 1"""

    def _timed(self, depth: int) -> str:
        if depth == 0:
            return self._pick("events", "others")
        step = self._pick(
            self._window_aggregate,
            self._window_aggregate,
            self._window_top_n,
            self._window_join,
            self._interval_join,
            self._over,
            self._union,
        )
        return self._view(step(*(self._timed(self._chance.randrange(depth)) for _ in "lr")))

    def _window_aggregate(self, rows: str, _: str) -> str:
        windows = self._pick(*_WINDOWS, _SESSIONS).format(rows)
        return f"""SELECT k, {self._calls()}, window_time AS ts FROM TABLE({windows})
            GROUP BY k, {_BY_WINDOW}, window_time"""

    def _window_top_n(self, rows: str, _: str) -> str:
        return f"""SELECT k, a, s, window_time AS ts FROM (
            SELECT *, ROW_NUMBER() OVER (PARTITION BY {_BY_WINDOW}, s ORDER BY {_ANY_ORDER}) AS n
            FROM TABLE({self._pick(*_WINDOWS).format(rows)})) WHERE n <= {self._pick(1, 2)}"""

    def _window_join(self, left: str, right: str) -> str:
        windows = self._pick(*_WINDOWS)
        return f"""SELECT {_PAIRED}, l.window_time AS ts FROM TABLE({windows.format(left)}) l
            {self._pick("INNER", "LEFT")} JOIN TABLE({windows.format(right)}) r ON l.k = r.k
            AND l.a < r.a AND l.window_start = r.window_start AND l.window_end = r.window_end"""

    def _interval_join(self, left: str, right: str) -> str:
        return f"""SELECT {_PAIRED}, l.ts FROM {left} l {self._pick("INNER", "LEFT")} JOIN {right} r
            ON l.k = r.k AND r.ts BETWEEN l.ts - INTERVAL '{self._pick(0, 9)}' SECOND
            AND l.ts + INTERVAL '{self._pick(2, 5)}' SECOND"""

    def _over(self, rows: str, _: str) -> str:
        start = self._pick("UNBOUNDED", "INTERVAL '25' SECOND")
        return f"""SELECT k, {self._pick(*_NUMBERS)} OVER w AS a, s, ts FROM {rows}
            WINDOW w AS (PARTITION BY k ORDER BY ts RANGE {start} PRECEDING)"""

    def _union(self, left: str, right: str) -> str:
        return f"SELECT k, a, s, ts FROM {left} UNION ALL SELECT k, a, s, ts FROM {right}"
