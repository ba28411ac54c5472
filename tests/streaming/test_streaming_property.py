"""For random queries and inputs, the folded changelog equals the bounded result."""

import json
import os
import random
import time
from collections import Counter
from datetime import datetime, timedelta

import pytest

from harness.random_queries import COLUMNS, RandomQueries
from harness.streaming import changes_in, fold
from harness.tables import file_table

QUERIES = 6
ROUNDS = 4
ROWS_PER_ROUND = 40
PARTITIONS = 2
FIRST_SEED = int(os.environ.get("INLET_FIRST_SEED", "0"))
SEEDS = [
    pytest.param(FIRST_SEED + n, marks=[pytest.mark.wide] * (n >= 10))
    for n in range(int(os.environ.get("INLET_SEEDS", "150")))
]
CRASH_POINTS = ["state.snapshot", "commit.flushed", "commit.saved", "state.replaced"]
TIMED = f"{COLUMNS}, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '10' SECOND"
UPSERTS = {"connector": "upsert-kafka", "key.format": "json", "value.format": "json"}


class Inputs:
    """Four topics of random rows, none of which is late."""

    def __init__(self, kafka, chance):
        self.producer, self.chance = kafka.producer, chance
        names = ("events", "others", "changes", "upserts")
        self.topics = {name: kafka.create_topic(PARTITIONS) for name in names}
        self.sent = 0
        self.standing = {}

    def tables(self, **options):
        events, others, changes, upserts = self.topics.values()
        keyed = f"id INT, {COLUMNS}, PRIMARY KEY (id) NOT ENFORCED"
        return (
            events.table("events", TIMED, options)
            + others.table("others", TIMED, options)
            + changes.table("changes", keyed, options | {"format": "changelog-json"})
            + upserts.table(
                "upserts", keyed, options | UPSERTS | {"format": None, "scan.startup.mode": None}
            )
        ).replace("CREATE", "CREATE TEMPORARY")

    def send(self):
        for _ in range(ROWS_PER_ROUND):
            self.sent += 1
            for name in ("events", "others"):
                late = timedelta(seconds=self.chance.randrange(9), milliseconds=-self.sent)
                moment = datetime(2026, 3, 5) + timedelta(seconds=self.sent) - late
                row = self._row() | {"ts": moment.isoformat(" ", "milliseconds")}
                self._produce(name, self.chance.randrange(PARTITIONS), row)
            self._change()
            key = self.chance.randrange(30)
            row = None if self.chance.random() < 0.25 else self._row() | {"id": key}
            self._produce("upserts", key % PARTITIONS, row, {"id": key})
        assert self.producer.flush(60) == 0

    def _row(self):
        choices = {"k": range(5), "a": range(8), "s": "abcd"}
        return {name: self.chance.choice([*values, None]) for name, values in choices.items()}

    def _change(self):
        key = self.chance.randrange(30)
        old = self.standing.pop(key, None)
        new = None if old and self.chance.random() < 0.3 else self._row() | {"id": key}
        for kind, row in ("-U" if new else "-D", old), ("+U" if old else "+I", new):
            if row:
                self._produce("changes", key % PARTITIONS, {"op": kind, "data": row})
        if new:
            self.standing[key] = new

    def _produce(self, name, partition, value, key=None):
        value, key = (each and json.dumps(each) for each in (value, key))
        self.producer.produce(self.topics[name].name, value, key, partition=partition)


def draw_flags(chance):
    settings = {
        "parallelism.default": chance.randint(1, 4),
        "execution.checkpointing.interval": "50ms",
        "table.exec.mini-batch.enabled": chance.choice(["false", "false", "true"]),
        "pipeline.auto-watermark-interval": chance.choice(["0ms", "200ms"]),
    }
    return [f"-D{name}={value}" for name, value in settings.items()]


def job_script(inputs, queries, sinks, form):
    tables = [file_table(f"{p.name}_sink", COLUMNS, p, form) for p in sinks]
    inserts = [f"INSERT INTO {p.name}_sink SELECT * FROM {p.name};\n" for p in sinks]
    declared = "".join(tables).replace("CREATE", "CREATE TEMPORARY") + "".join(queries.views)
    return f"{inputs}{declared}EXECUTE STATEMENT SET BEGIN\n{''.join(inserts)}END;"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_folded_changelog_is_the_bounded_result(inlet, kafka, seed):
    chance = random.Random(seed)
    queries = RandomQueries(chance)
    results = [queries.draw() for _ in range(QUERIES)]
    inputs = Inputs(kafka, chance)
    streamed = [inlet.directory / "streamed" / name for name in results]
    script = inlet.script_file(job_script(inputs.tables(), queries, streamed, "changelog-json"))
    print(script.read_text())

    for _ in range(ROUNDS):
        inputs.send()
        crash = {"INLET_CRASH_AT": chance.choice([*CRASH_POINTS, "", ""])}
        job = inlet.start(script, "--catch-up", *draw_flags(chance), env=crash)
        if chance.random() < 0.25:
            time.sleep(chance.uniform(0.05, 0.4))
            job.kill()
        assert job.wait(check=False).exit_code in (0, -9), job.log
    inlet.run(script, "--drain", *draw_flags(chance))

    bounded = [inlet.directory / "bounded" / name for name in results]
    tables = inputs.tables(**{"scan.bounded.mode": "latest-offset"})
    inlet.run(job_script(tables, queries, bounded, "json"), "-Dexecution.runtime-mode=batch")
    assert any(changes_in(each, "kas") for each in bounded)
    for one, other in zip(streamed, bounded, strict=True):
        expected = Counter(row for _, row in changes_in(other, "kas"))
        assert fold(changes_in(one, "kas")) == expected, one.name
