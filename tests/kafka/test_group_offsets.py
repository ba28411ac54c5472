"""Bounded INSERTs that start from a consumer group's offsets, and so go on where the last ended."""

import pytest

from harness import read_parquet, unique_name

BATCH = "SET 'execution.runtime-mode' = 'batch';"


class Batches:
    """The tables `a` and `b`, over topics that get the same ids, and the table `result`."""

    def __init__(self, inlet, kafka):
        self.group, self.path = unique_name("group"), inlet.directory / "result"
        self.topics = [kafka.create_topic(2), kafka.create_topic(2)]
        options = {
            "properties.group.id": self.group,
            "properties.auto.offset.reset": "earliest",
            "scan.startup.mode": "group-offsets",
            "scan.bounded.mode": "latest-offset",
        }
        self.tables = BATCH + "".join(
            topic.table(name, "id INT", options).replace("TABLE", "TEMPORARY TABLE")
            for name, topic in zip("ab", self.topics, strict=True)
        )
        self.tables += f"""CREATE TEMPORARY TABLE `result` (id INT) WITH (
            'connector' = 'filesystem', 'path' = '{self.path}', 'format' = 'parquet');"""

    def send(self, ids):
        for topic in self.topics:
            for partition in 0, 1:
                topic.produce(*({"id": n} for n in ids[partition::2]), partition=partition)

    def insert(self, query):
        return f"{self.tables} INSERT INTO `result` {query};"

    def ids(self):
        return sorted(row["id"] for row in read_parquet(self.path))

    def offsets(self):
        return [topic.group_offsets(self.group) for topic in self.topics]


@pytest.fixture
def batches(inlet, kafka):
    batches = Batches(inlet, kafka)
    batches.send(range(10))
    return batches


@pytest.mark.parametrize(
    "query",
    [
        "SELECT DISTINCT id FROM a",
        "SELECT id FROM a ORDER BY id LIMIT 100",
        "SELECT x.id FROM a x JOIN a y ON x.id = y.id",
        "SELECT id FROM a UNION SELECT id FROM b",
    ],
)
def test_a_bounded_query_goes_on_where_its_last_run_ended(inlet, batches, query):
    inlet.run(batches.insert(query))
    batches.send(range(10, 14))
    inlet.run(batches.insert(query))
    assert batches.ids() == list(range(14))


def test_a_join_tells_the_group_of_both_sides(inlet, batches, place):
    script = batches.insert("SELECT a.id FROM a JOIN b ON a.id = b.id")
    inlet.run(script, *place.flags, env=place.env)
    assert batches.offsets() == 2 * [{0: 5, 1: 5}]
    inlet.run(script)
    assert batches.ids() == list(range(10))


def test_a_limit_that_ends_the_scan_early_gives_no_row_twice(inlet, batches):
    for _ in range(2):
        inlet.run(batches.insert("SELECT id FROM a LIMIT 2"))
        batches.send(range(10, 14))
    assert len(set(batches.ids())) == len(batches.ids()) == 4


def test_a_select_and_an_insert_that_did_not_commit_tell_the_group_nothing(inlet, batches):
    assert len(inlet.query(f"{batches.tables} SELECT DISTINCT id FROM a;")) == 10
    script = batches.insert("SELECT DISTINCT id FROM a")
    assert inlet.run(script, env={"INLET_CRASH_AT": "commit.flushed"}, check=False).exit_code < 0
    assert batches.offsets() == [{}, {}]
    inlet.run(script)
    assert batches.ids() == list(range(10))


@pytest.mark.parametrize("query", ["SELECT id FROM a", "SELECT DISTINCT id FROM a"])
def test_a_run_that_was_killed_before_it_told_the_group_is_made_up_for(inlet, batches, query):
    script = inlet.script_file(batches.insert(query))
    assert inlet.run(script, env={"INLET_CRASH_AT": "commit.saved"}, check=False).exit_code < 0
    for _ in range(2):
        inlet.run(script)
    assert batches.ids() == list(range(10))
