"""Runs a streaming conformance case through Kafka, with the job resumed for each step."""

import json
import os
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from confluent_kafka.cimpl import NewTopic

from flink_oracle import streaming_case
from flink_oracle.streaming_case import Case, Row
from harness.command import Inlet, Result
from harness.kafka import Kafka, Topic
from harness.names import unique_name
from harness.paths import ROOT

type Change = tuple[str, Row]
"""A row kind, such as "+I", and the row."""

CASES = ROOT / "tests" / "conformance" / "streaming"

_SINK = "result_sink"
_TIMEOUT = 60
_PRINTED = re.compile(r"(?:\d+> )?([+-][IUD])\[(.*)\]")


def all_cases() -> list[Case]:
    return [c for file in sorted(CASES.glob("*.jsonl")) for c in streaming_case.read_cases(file)]


def flink_plans() -> dict[str, str]:
    """Returns what Flink planned for each id, such as "I,UB,UA,D ChangelogNormalize"."""
    lines = [line for file in CASES.glob("*.plans") for line in file.read_text().splitlines()]
    return dict(line.split(" ", 1) for line in lines)


def summarize_plan(explained: str) -> str:
    """Reduces Inlet's EXPLAIN CHANGELOG_MODE to the form of `flink_plans`."""
    steps = re.findall(r"^[ :]*[+:]- (\w+).* changelogMode=\[(.*)\]$", explained, re.MULTILINE)
    # Flink's materializer is part of its sink, so the result is what the materializer reads.
    names = [name for name, _ in steps]
    first = names.index("UpsertMaterialize") + 1 if "UpsertMaterialize" in names else 0
    modes = [mode for _, mode in steps[first:]]
    assert modes, f"no step has a changelog mode:\n{explained}"
    repairs = {"ChangelogNormalize", "UpsertMaterialize"} & set(names)
    return " ".join([modes[0], *sorted(repairs)])


@contextmanager
def topics_for(kafka: Kafka, cases: Iterable[Case]) -> Iterator[dict[str, dict[str, Topic]]]:
    """Creates the topics of all the cases in one request, and yields them by id and table."""
    prefix = unique_name("streaming")
    topics = {
        case["id"]: {
            table: Topic(kafka, f"{prefix}_{case['id']}_{table}")
            for table in [*case["tables"], *([_SINK] if "sink_key" in case else [])]
        }
        for case in cases
    }
    names = [topic.name for tables in topics.values() for topic in tables.values()]
    for created in kafka.admin.create_topics([NewTopic(name, 1, 1) for name in names]).values():
        created.result(_TIMEOUT)
    try:
        yield topics
    finally:
        for deleted in kafka.admin.delete_topics(names).values():
            deleted.exception(_TIMEOUT)


@dataclass(frozen=True)
class Step:
    counts: Mapping[str, int]
    """How many more messages each table gets before the run."""
    parallelism: int
    pause: float = 0


def steps_of(case: Case) -> list[Step]:
    """Returns the case's own steps, or else three that depend on its id and INLET_TEST_SEED."""
    chance = random.Random(f"{case['id']} {os.environ.get('INLET_TEST_SEED', '')}")
    tasks = cycle([case["parallelism"]] if "parallelism" in case else chance.sample([1, 2, 3], 3))
    if "steps" in case:
        steps = [
            Step({step["table"]: step["count"]}, next(tasks), step.get("pause", 0))
            for step in case["steps"]
        ]
        # The drain has a run of its own, or one table's end could overtake another's last rows.
        return [*steps, Step({}, next(tasks))]
    counts = {}
    for name, table in case["tables"].items():
        total = len(table["messages"])
        first, second = sorted(chance.randint(0, total) for _ in range(2))
        counts[name] = (first, second - first, total - second)
    return [Step({name: c[n] for name, c in counts.items()}, next(tasks)) for n in range(3)]


def changes_in(directory: Path, columns: Sequence[str]) -> list[Change]:
    """Reads the visible files of a table in the format `changelog-json` or `json`."""
    files = [file for file in directory.glob("[!._]*") if file.is_file()]
    lines = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    changes = [(line["op"], line["data"]) if "op" in line else ("+I", line) for line in lines]
    return [(kind, tuple(map(row.get, columns))) for kind, row in changes]


def fold(changes: Iterable[Change]) -> Counter[Row]:
    """Counts each row's additions less its retractions, so their order does not matter."""
    counts: Counter[Row] = Counter()
    for kind, row in changes:
        counts[row] += 1 if kind.startswith("+") else -1
    return Counter({row: count for row, count in counts.items() if count})


def by_key(changes: Iterable[Change], columns: Sequence[str]) -> dict[Row, list[Change]]:
    """Groups the changes, in their order, by the values of columns such as "c1"."""
    groups = defaultdict(list)
    for kind, row in changes:
        groups[tuple(row[int(name[1:]) - 1] for name in columns)].append((kind, row))
    return dict(groups)


class CaseJob:
    """A case's query as an INSERT, into the sink that shows what the case expects."""

    def __init__(self, inlet: Inlet, kafka: Kafka, case: Case, topics: Mapping[str, Topic]) -> None:
        self._inlet, self._kafka, self._case, self._topics = inlet, kafka, case, topics
        self._output = inlet.directory / "result"
        self._printed: list[Change] = []
        self._sink = self._sink_options()
        names = {table: topic.name for table, topic in topics.items()}
        script = streaming_case.declarations(case, kafka.bootstrap, names)
        script += streaming_case.sink_declaration(case, self._sink) + streaming_case.insert(case)
        self._script = inlet.script_file(script, "case.sql")
        print(f"{self._script}:\n{script}")
        for topic in topics.values():
            topic.await_partitions(1)

    def check(self) -> Result:
        return self._inlet.command("check", self._script, check=False)

    def run(self) -> None:
        """Feeds and runs every step, and drains the job in the last."""
        tables = self._case["tables"]
        unsent = {name: streaming_case.messages(table) for name, table in tables.items()}
        steps = steps_of(self._case)
        for step in steps:
            print(step)
            time.sleep(step.pause)
            for name, count in step.counts.items():
                self._produce(self._topics[name], unsent[name][:count])
                del unsent[name][:count]
            if step is steps[-1] and "rows_before_drain" in self._case:
                assert self.rows().total() == self._case["rows_before_drain"]
            ending = "--drain" if step is steps[-1] else "--catch-up"
            tasks = f"-Dparallelism.default={step.parallelism}"
            result = self._inlet.run(self._script, ending, tasks, timeout=_TIMEOUT)
            if self._sink == streaming_case.PRINT:
                self._printed += map(_printed_change, result.stdout.splitlines())
            if "sink_key" not in self._case:
                assert not -fold(self.changes()), "rows were retracted that were never given"
        assert not any(unsent.values()), "the case's steps leave messages out"

    def changes(self) -> list[Change]:
        """Returns the changes so far. They are in order only if the case fixes the order."""
        if self._sink == streaming_case.PRINT:
            return self._printed
        return changes_in(self._output, streaming_case.result_columns(self._case))

    def rows(self) -> Counter[Row]:
        """Returns what is left after every change."""
        if "sink_key" not in self._case:
            return fold(self.changes())
        records = [(record.key, record.value) for record in self._topics[_SINK].records()]
        return Counter(streaming_case.compacted_rows(self._case, records))

    def _sink_options(self) -> dict[str, str]:
        case = self._case
        if "sink_key" in case:
            return streaming_case.upsert_options(self._kafka.bootstrap, self._topics[_SINK].name)
        if "changes" in case or case.get("ordered") or "error" in case:
            return streaming_case.PRINT
        # Inlet refuses plain JSON unless it infers that the query only inserts.
        form = "json" if case["append_only"] else "changelog-json"
        return {"connector": "filesystem", "path": str(self._output), "format": form}

    def _produce(self, topic: Topic, messages: Sequence[streaming_case.Message]) -> None:
        if any(key for key, _ in messages):
            for key, value in messages:
                topic.produce(value, key=key)
        else:
            topic.produce(*(value for _, value in messages))


def _printed_change(line: str) -> Change:
    match = _PRINTED.fullmatch(line)
    assert match, f"not a row of the print sink: {line}"
    return match[1], tuple(None if value == "null" else value for value in match[2].split(", "))
