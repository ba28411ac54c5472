"""Joins each numbered row to a much earlier one, and sums the rows in sliding windows."""

import tempfile
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

import duckdb

from harness.numbered import FIRST_TIME, NumberedJob
from soak.hive import HiveWorkload
from soak.workload import TOPIC_PARTITIONS, Setting, Verdict, Workload

_ROWS_PER_SECOND = 100
_KEYS = 1000
_SLIDE, _SIZE = 60, 180


class _StateJob(NumberedJob):
    def __init__(self, setting: Setting) -> None:
        servers = (setting.kafka, setting.metastore, setting.hdfs)
        super().__init__(setting.inlet, *servers, partitions=TOPIC_PARTITIONS)
        self.distance = setting.rows // 10

    def script(self, *properties: str) -> str:
        return f"""{self.source()}
            SET table.sql-dialect=hive;
            CREATE TABLE numbers (id BIGINT, other BIGINT) STORED AS parquet;
            CREATE TABLE sums (second_ BIGINT, k BIGINT, total BIGINT, n BIGINT) STORED AS parquet;
            SET table.sql-dialect=default;
            SET inlet.memory.limit=256mb;
            EXECUTE STATEMENT SET BEGIN
            INSERT INTO numbers SELECT a.id, b.id FROM arrivals a JOIN arrivals b
              ON a.id = b.id + {self.distance};
            INSERT INTO sums
            SELECT TIMESTAMPDIFF(SECOND, TIMESTAMP '{FIRST_TIME}', window_end), MOD(id, {_KEYS}),
              SUM(id), COUNT(DISTINCT MOD(id, 7))
            FROM TABLE(HOP(TABLE arrivals, DESCRIPTOR(t),
              INTERVAL '{_SLIDE}' SECOND(3), INTERVAL '{_SIZE}' SECOND(3)))
            GROUP BY MOD(id, {_KEYS}), window_start, window_end;
            END;"""


class StateWorkload(Workload):
    crash_points = (*HiveWorkload.crash_points, "state.snapshot", "state.replaced")
    last_flag = "--drain"

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self.job = self._job = _StateJob(setting)

    def encode(self, numbers: range, progress: float) -> Iterable[bytes]:
        for n in numbers:
            time = FIRST_TIME + timedelta(seconds=n // _ROWS_PER_SECOND)
            yield b'{"id":%d,"t":"%b"}' % (n, str(time).encode())

    def look(self) -> None:
        """A wrong row stays in these tables, so the end shows it."""

    def judge(self) -> Verdict:
        rows, distance = self._setting.rows, self._job.distance
        expected = {
            "numbers": f"SELECT id, id - {distance} FROM range({distance}, {rows}) r (id)",
            "sums": f"""SELECT (id // {_ROWS_PER_SECOND * _SLIDE} + later) * {_SLIDE}, id % {_KEYS},
                SUM(id), COUNT(DISTINCT id % 7)
                FROM range({rows}) r (id), range(1, {_SIZE // _SLIDE + 1}) w (later)
                GROUP BY ALL""",
        }
        figures, failures = {}, {}
        for (table, query), name in zip(expected.items(), ("joined rows", "sums"), strict=True):
            with tempfile.TemporaryDirectory() as copy, duckdb.connect() as database:
                files = self._setting.hdfs.download(f"{self.job.root}/{table}", Path(copy))
                found = f"FROM read_parquet('{files}/part-*')"
                figures[name.capitalize()] = len(database.sql(found))
                failures[f"Missing {name}"] = len(database.sql(f"({query}) EXCEPT ALL {found}"))
                failures[f"Wrong {name}"] = len(database.sql(f"{found} EXCEPT ALL ({query})"))
        figures["State files"] = sum(
            "/state/" in path for table in expected for path in self.job.paths(table)
        )
        return Verdict(figures, failures, [])
