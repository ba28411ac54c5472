"""Draws a table and what happens to it from a seed. A history is plain data, so it can shrink."""

import random
from dataclasses import dataclass
from enum import StrEnum
from itertools import count, product

from hudi_model import crash_points
from hudi_model.rules import Change, Merge

type Files = tuple[tuple[Change, ...], ...]

COMMITS = 12
"""The length of a history, unless another is asked for."""
COW, MOR = "COPY_ON_WRITE", "MERGE_ON_READ"
ORDERING_TYPES = {
    "BIGINT": "n",
    "INT": "CAST(n AS INT)",
    "DOUBLE": "CAST(n AS DOUBLE) / 4 - 30",
    "DECIMAL(12, 2)": "CAST(n - 120 AS DECIMAL(12, 2))",
    "STRING": "LPAD(CAST(n AS STRING), 8, '0')",
    "TIMESTAMP(3)": "TIMESTAMPADD(SECOND, CAST(n AS INT), TIMESTAMP '2026-03-05 00:00:00')",
}
"""Each with an expression that keeps the order of the number n."""


class Index(StrEnum):
    GLOBAL = "global"
    PER_PARTITION = "per partition"
    BUCKET = "bucket"


@dataclass(frozen=True)
class Design:
    """What stays the same through a history."""

    table_type: str = MOR
    merge: Merge = Merge.EVENT_TIME
    index: Index = Index.GLOBAL
    version: int = 6
    changelog: bool = False
    partitioned: bool = True
    hive_style: bool = False
    composite_key: bool = False
    ordering_type: str = "BIGINT"
    fills_small_files: bool = True
    avro_delete_blocks: bool = False
    commits_per_compaction: int = 2
    retained_commits: int = 1

    @property
    def global_keys(self) -> bool:
        return self.index is Index.GLOBAL or not self.partitioned


class Action(StrEnum):
    BATCH = "one run commits all files, which share no key"
    STREAM = "one run commits each file in turn"
    STALL = "a run is suspended in its commit, others commit the rest, and it wakes"
    ADD_COLUMN = "the table gets a column"
    ABANDON = "another writer leaves a failed commit"


@dataclass(frozen=True)
class Step:
    action: Action
    files: Files = ()
    parallelism: int = 1
    crashes: tuple[str, ...] = ()
    """Values of INLET_CRASH_AT, for the step's first runs."""
    stall_after: int = 0
    """How many new checkpoint and timeline files show that it is time to suspend the run."""

    def __str__(self) -> str:
        files = "".join(f"\n    {' '.join(map(str, changes))}" for changes in self.files)
        return f"{self.action.name} parallelism={self.parallelism} {' '.join(self.crashes)}{files}"


# Consecutive seeds go through these, so that any 24 cover them all.
COMBINATIONS = list(product(Merge, Index, (MOR, COW)))


def draw_design(seed: int) -> Design:
    chance = random.Random(f"design {seed}")
    merge, index, table_type = COMBINATIONS[seed % len(COMBINATIONS)]
    version = chance.choice((3, 6, 6))
    return Design(
        table_type,
        merge,
        index,
        version,
        changelog=chance.random() < 0.35,
        partitioned=chance.random() < 0.85,
        hive_style=chance.random() < 0.5,
        composite_key=chance.random() < 0.3,
        ordering_type=chance.choice(list(ORDERING_TYPES)),
        fills_small_files=chance.random() < 0.6,
        avro_delete_blocks=version == 6 and chance.random() < 0.4,
        commits_per_compaction=chance.randint(1, 5),
        retained_commits=chance.randint(1, 3),
    )


class Changes:
    """An endless change stream over few keys, so that rare sequences on one key are common."""

    def __init__(self, seed: int | str, design: Design) -> None:
        self._chance = random.Random(f"changes {seed}")
        self._design = design
        self._keys = self._chance.choice((6, 12, 24))
        self._partitions = "abc"[: self._chance.randint(2, 3)]
        self._last: dict[int, Change] = {}
        self._clock = 100
        self._serials = count(1)

    def files(self, number: int) -> Files:
        """Up to that many, for one commit. No key is in two, since their order is undefined."""
        size = self._chance.choice((1, self._keys, self._keys, 2 * self._keys))
        changes = [change for _ in range(size) for change in self._next()]
        files = (tuple(c for c in changes if c.key % number == i) for i in range(number))
        return tuple(file for file in files if file)

    def _next(self) -> list[Change]:
        chance = self._chance
        key = chance.randrange(self._keys)
        last = self._last.get(key)
        self._clock += 1
        ordering = self._clock
        if chance.random() < 0.3:
            ordering = chance.randint(0, self._clock)
        elif last and chance.random() < 0.15:
            ordering = last.ordering
        partition = chance.choice(self._partitions)
        if last and chance.random() < 0.75:
            partition = last.partition
        exists = last and last.kind != "-D"
        kind = "+U" if exists else "+I"
        if chance.random() < (0.3 if exists else 0.05):
            kind = "-D"
        change = self._last[key] = Change(kind, key, partition, ordering, f"v{next(self._serials)}")
        # Hudi's releases disagree on a -U that no +U follows in its own partition.
        if last and kind == "+U" and (self._design.global_keys or partition == last.partition):
            return [Change("-U", key, last.partition, last.ordering, last.value), change]
        return [change]


def draw_steps(seed: int, design: Design, commits: int) -> list[Step]:
    chance = random.Random(f"steps {seed}")
    changes = Changes(seed, design)
    points = [point for point in crash_points.ALL if point not in crash_points.TAKEOVER]
    steps: list[Step] = []
    while commits > 0:
        action = chance.choices((Action.BATCH, Action.STREAM, Action.STALL), (12, 6, 1))[0]
        if action is Action.BATCH:
            files = changes.files(chance.randint(1, 3))
            commits -= 1
        else:
            files = tuple(changes.files(1)[0] for _ in range(chance.randint(2, 7)))
            commits -= len(files)
        crashes = tuple(
            f"{chance.choice(points)}:{chance.choice((1, 1, 2))}"
            for _ in range(0 if action is Action.STALL else chance.choice((0, 1, 1, 2)))
        )
        stall_after = chance.randint(1, 4) if action is Action.STALL else 0
        steps.append(Step(action, files, chance.randint(1, 4), crashes, stall_after))
    if len(steps) > 1 and chance.random() < 0.6:
        steps.insert(chance.randrange(1, len(steps)), Step(Action.ADD_COLUMN))
    if chance.random() < 0.5:
        crashes = tuple(chance.sample(crash_points.TAKEOVER, chance.randint(0, 2)))
        steps.insert(chance.randint(1, len(steps)), Step(Action.ABANDON, crashes=crashes))
    return steps
