"""A job that loads numbered rows from Kafka, so that a lost or doubled one can be told."""

import signal
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from harness.command import Inlet, Job, Result, Script
from harness.hdfs import Hdfs
from harness.kafka import Kafka
from harness.metastore import Metastore
from harness.parquet import read_parquet
from harness.remote import RemoteFiles
from harness.s3 import S3

FIRST_TIME = datetime(2026, 3, 5)
ROWS_PER_HOUR = 10


class NumberedJob:
    """Loads the source `arrivals` into hourly Hive tables.

    They are in the embedded catalog, or in a new database of `metastore`, on the local disk or on
    `files`. The parts of the script are separate, so that a test can edit them.
    """

    def __init__(
        self,
        inlet: Inlet,
        kafka: Kafka,
        metastore: Metastore | None = None,
        files: RemoteFiles | None = None,
        *,
        partitions: int = 2,
    ) -> None:
        self.inlet, self.kafka, self.metastore, self.files = inlet, kafka, metastore, files
        self.partitions = partitions
        self.topic = kafka.create_topic(partitions)
        self.sent = 0
        self.flags = ["-D", "execution.checkpointing.interval=100ms"]
        self.flags += files.flags if isinstance(files, S3) else []
        self.env = {"HADOOP_CONF_DIR": str(files.conf_dir)} if isinstance(files, Hdfs) else {}
        self.root = str(inlet.table_directory("numbers").parent)
        self.catalog = ""
        if metastore:
            self.root = files.new_directory() if files else str(inlet.directory / self.topic.name)
            self.database = metastore.create_database(self.root if files else f"file:{self.root}")
            self.catalog = f"""
                CREATE CATALOG lake WITH ('type'='hive', 'hive-conf-dir'='{metastore.conf_dir}');
                USE CATALOG lake; USE {self.database};"""

    def source(self) -> str:
        return f"""{self.catalog}
            CREATE TEMPORARY TABLE arrivals (id BIGINT, t TIMESTAMP(3), WATERMARK FOR t AS t) WITH (
              'connector'='kafka', 'topic'='{self.topic}', 'format'='json',
              'properties.bootstrap.servers'='{self.kafka.bootstrap}',
              'scan.startup.mode'='earliest-offset');"""

    def table(self, name: str = "numbers", *properties: str, external: bool = False) -> str:
        kind, place = ("EXTERNAL", f"LOCATION '{self.root}/{name}'") if external else ("", "")
        return f"""
            SET table.sql-dialect=hive;
            CREATE {kind} TABLE {name} (id BIGINT) PARTITIONED BY (dt STRING, hr STRING)
            STORED AS parquet {place} TBLPROPERTIES ({"".join(f"{p}, " for p in properties)}
              'sink.partition-commit.trigger'='partition-time',
              'sink.partition-commit.delay'='1 h',
              'sink.partition-commit.policy.kind'='metastore,success-file',
              'partition.time-extractor.timestamp-pattern'='$dt $hr:00:00');
            SET table.sql-dialect=default;"""

    def insert(self, name: str = "numbers") -> str:
        return f"""
            INSERT INTO {name}
            SELECT id, DATE_FORMAT(t, 'yyyy-MM-dd'), DATE_FORMAT(t, 'HH') FROM arrivals;"""

    def script(self, *properties: str) -> str:
        return self.source() + self.table("numbers", *properties) + self.insert()

    def send(self, count: int = 25) -> None:
        """The next rows, numbered from 0, in turn to each Kafka partition."""
        ids = range(self.sent, self.sent + count)
        for partition in range(self.partitions):
            rows = [{"id": n, "t": str(_time_of(n))} for n in ids[partition :: self.partitions]]
            self.topic.produce(*rows, partition=partition)
        self.sent += count

    def start(self, script: Script = "", *flags: str, crash_at: str = "") -> Job:
        env = self.env | ({"INLET_CRASH_AT": crash_at} if crash_at else {})
        return self.inlet.start(script or self.script(), *self.flags, *flags, env=env)

    def catch_up(self, script: Script = "", *flags: str, check: bool = True) -> Result:
        """Runs with one checkpoint, at the end."""
        return self.start(script, *_ONE_COMMIT, *flags).wait(check=check)

    def crash(self, point: str, script: str = "", *flags: str) -> None:
        result = self.start(script, *_ONE_COMMIT, *flags, crash_at=point).wait(check=False)
        assert result.exit_code == -signal.SIGKILL, f"never reached {point}:\n{result.stderr}"

    def paths(self, table: str = "numbers") -> list[str]:
        """Every file below the table's directory, hidden ones too."""
        if self.files:
            return self.files.files(f"{self.root}/{table}")
        directory = Path(self.root, table)
        return sorted(str(p.relative_to(directory)) for p in directory.rglob("*") if p.is_file())

    def values(self, table: str = "numbers", column: str = "id") -> list[object]:
        """One column of the visible files, sorted, as DuckDB reads it."""
        with tempfile.TemporaryDirectory() as copy:
            directory = Path(self.root, table)
            if self.files:
                directory = self.files.download(f"{self.root}/{table}", Path(copy))
            rows = read_parquet(directory, f'SELECT "{column}" FROM t ORDER BY 1')
        return [row[column] for row in rows]

    def has_all(self, table: str = "numbers") -> bool:
        """Whether every row sent is there. A row that is there twice fails at once."""
        ids = self.values(table)
        _assert_distinct(ids)
        return ids == list(range(self.sent))

    def assert_no_duplicates(self) -> None:
        _assert_distinct(self.values())

    def complete_hours(self) -> list[str]:
        """The partitions that the latest row's time has passed."""
        starts = range(0, self.sent - 1 - ROWS_PER_HOUR, ROWS_PER_HOUR)
        return [f"{_time_of(n):dt=%Y-%m-%d/hr=%H}" for n in starts]

    def registered(self, table: str = "numbers") -> list[str]:
        assert self.metastore
        return list(self.metastore.partitions(f"{self.database}.{table}"))


_ONE_COMMIT = ("--catch-up", "-D", "execution.checkpointing.interval=1h")


def _assert_distinct(ids: list[object]) -> None:
    assert len(ids) == len(set(ids)), f"{len(ids) - len(set(ids))} rows are there twice"


def _time_of(number: int) -> datetime:
    return FIRST_TIME + number * timedelta(hours=1) / ROWS_PER_HOUR
