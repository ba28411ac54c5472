"""Appends each numbered row to the partition of its hour."""

from collections.abc import Iterable
from datetime import timedelta

from harness.numbered import FIRST_TIME, NumberedJob
from soak.reader import Reader
from soak.workload import TOPIC_PARTITIONS, Setting, Verdict, Workload

_HOURS = 24


class HiveWorkload(Workload):
    crash_points = (
        "commit.flushed",
        "commit.saved",
        "publish.moved",
        "publish.synced",
        "commit.marked",
    )

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self.job = NumberedJob(
            setting.inlet,
            setting.kafka,
            setting.metastore,
            setting.hdfs,
            partitions=TOPIC_PARTITIONS,
        )
        self._table = f"{self.job.root}/numbers"
        self._watcher = Reader(setting.hdfs, setting.rows)

    def encode(self, numbers: range, progress: float) -> Iterable[bytes]:
        """The times rise evenly from the start of one hour to just past that of the last."""
        time = FIRST_TIME + timedelta(seconds=int((_HOURS * 3600 + 60) * progress))
        row = b'{"id":%d,"t":"' + str(time).encode() + b'"}'
        return (row % n for n in numbers)

    def look(self) -> None:
        self._watcher.look([self._table])

    def judge(self) -> Verdict:
        self.look()
        # From scratch and through the metastore, as Hive would. Only the last hour still waits.
        partitions = self._setting.metastore.partitions(f"{self.job.database}.numbers")
        final = Reader(self._setting.hdfs, self._setting.rows)
        final.look([*partitions.values(), f"{self._table}/dt=2026-03-06/hr=00"])
        problems = sorted(self._watcher.problems | final.problems)
        success_files = sum("_SUCCESS" in path for path in self.job.paths())
        failures = {
            "Lost": final.lost,
            "Duplicated": final.duplicated,
            "Duplicates that the reader saw": self._watcher.duplicated,
            "Partial or vanished files that it saw": len(problems),
            "Complete hours without a partition": _HOURS - len(partitions),
            "Complete hours without `_SUCCESS`": _HOURS - success_files,
        }
        figures = {"Files": len(final.read), "Passes of the reader": self._watcher.passes}
        return Verdict(figures, failures, problems)
