"""What a soak needs to know of the kind of table that it loads."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import stack.hdfs
from harness import Hdfs, Inlet, Kafka, Metastore
from harness.numbered import NumberedJob
from stack.stack import Stack

TOPIC_PARTITIONS = 4


@dataclass(frozen=True)
class Setting:
    servers: Stack
    inlet: Inlet
    kafka: Kafka
    metastore: Metastore
    hdfs: Hdfs[stack.hdfs.HdfsHa]
    rows: int


@dataclass(frozen=True)
class Verdict:
    figures: dict[str, int]
    failures: dict[str, int]
    """Each must be 0."""
    problems: list[str]


class Workload(ABC):
    job: NumberedJob
    crash_points: Sequence[str]
    """Steps that every commit passes."""
    last_flag = "--catch-up"
    """The run that reads what is left gets this flag."""

    @abstractmethod
    def encode(self, numbers: range, progress: float) -> Iterable[bytes]:
        """The records of these numbers. `progress` rises from 0 for the first to 1 for the last."""

    @abstractmethod
    def look(self) -> None:
        """Reads the table while the job runs and servers fail, and remembers what was wrong."""

    @abstractmethod
    def judge(self) -> Verdict:
        """Reads the table once all rows should be there."""
