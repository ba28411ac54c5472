"""Writing Kafka, through the command, on a real broker."""

import json
import random
import signal
import time
from datetime import timedelta

import pytest

from harness import Inlet, Topic, unique_name
from harness.bad_rows import error_of
from harness.checkpoints import backdate_checkpoints
from stack.ports import HOST, port_for

QUICK = ("-D", "execution.checkpointing.interval=100ms")
TWO_TASKS = ("-D", "parallelism.default=2")
EXACTLY_ONCE = {"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": "test"}
BOTH_GUARANTEES = pytest.mark.parametrize("guarantee", [{}, EXACTLY_ONCE], ids=["least", "exactly"])
UPSERT = {
    "connector": "upsert-kafka",
    "key.format": "json",
    "value.format": "json",
    "format": None,
    "scan.startup.mode": None,
}


def ids(topic: Topic) -> list[int]:
    return sorted(json.loads(record.value)["id"] for record in topic.records())


def fill(topic: Topic, first: int, count: int) -> None:
    """Spreads the ids over two partitions."""
    for partition in (0, 1):
        values = [{"id": id} for id in range(first + partition, first + count, 2)]
        topic.produce(*values, partition=partition)


def relay(source: Topic, sink: Topic, options) -> str:
    tables = source.table("src", "id INT") + sink.table("dst", "id INT", options)
    return tables + "INSERT INTO dst SELECT * FROM src;"


def staged(inlet: Inlet):
    return list(inlet.home.rglob("*.arrows"))


def crash(inlet: Inlet, script: str, point: str) -> None:
    env = {"INLET_CRASH_AT": f"{point}:1"}
    result = inlet.run(script, "--catch-up", *TWO_TASKS, env=env, check=False)
    assert result.exit_code == -signal.SIGKILL, result.stderr


def test_generated_rows_fill_a_topic_that_the_broker_creates(inlet, kafka):
    topic = Topic(kafka, unique_name("created"))
    inlet.run(
        f"""{topic.table("dst", "id INT", {"properties.compression.type": "lz4"})}
        CREATE TABLE src (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
          'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '19999');
        INSERT INTO dst SELECT * FROM src;"""
    )
    assert [json.loads(record.value)["id"] for record in topic.records()] == list(range(20_000))
    topic.delete()


@BOTH_GUARANTEES
def test_keys_are_placed_as_the_java_client_places_them(inlet, kafka, guarantee):
    # From BuiltInPartitioner.partitionForKey(key, 7) of kafka-clients 4.4.
    expected = {"": 2, "a": 5, "ab": 0, "abc": 4, "abcd": 5, "order-17": 6, "北京": 6}
    topic = kafka.create_topic(7)
    options = {"key.format": "raw", "key.fields": "k", "value.fields-include": "EXCEPT_KEY"}
    values = ", ".join(f"('{key}', 1)" for key in expected)
    table = topic.table("t", "k STRING, v INT", options | guarantee)
    inlet.run(f"{table} INSERT INTO t VALUES {values};")
    records = topic.records()
    assert {record.key.decode(): record.partition for record in records} == expected
    assert {record.value for record in records} == {b'{"v":1}'}


@BOTH_GUARANTEES
def test_the_fixed_partitioner_gives_each_task_a_partition(inlet, kafka, guarantee):
    source, sink = kafka.create_topic(2), kafka.create_topic(3)
    fill(source, 0, 20)
    options = {"sink.partitioner": "fixed", "key.format": "json", "key.fields": "id"}
    inlet.run(relay(source, sink, options | guarantee), "--catch-up", *TWO_TASKS)
    placed = [(record.partition, json.loads(record.value)["id"]) for record in sink.records()]
    assert placed == sorted((id % 2, id) for id in range(20))


@BOTH_GUARANTEES
def test_metadata_is_written(inlet, kafka, guarantee):
    first, second = kafka.create_topic(), kafka.create_topic()
    columns = """id INT, `topic` STRING METADATA, headers MAP<STRING, BYTES> METADATA,
        ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', `offset` BIGINT METADATA VIRTUAL"""
    before = time.time() * 1000
    inlet.run(
        f"""{first.table("t", columns, {"topic": f"{first};{second}"} | guarantee)}
        INSERT INTO t VALUES
          (1, '{second}', MAP['a', CAST('x' AS BYTES), 'b', CAST(NULL AS BYTES)],
           TO_TIMESTAMP_LTZ(1500, 3)),
          (2, '{first}', CAST(NULL AS MAP<STRING, BYTES>), CAST(NULL AS TIMESTAMP_LTZ(3)));"""
    )
    (one,), (two,) = second.records(), first.records()
    assert (one.value, one.headers, one.timestamp) == (b'{"id":1}', {"a": b"x", "b": None}, 1500)
    assert (two.value, two.key, two.headers) == (b'{"id":2}', None, {})
    assert two.timestamp >= before


def test_null_and_empty_values_stay_apart_and_large_ones_pass(inlet, kafka):
    source, sink = kafka.create_topic(), kafka.create_topic()
    values = [b"", None, *(letter * (16 << 20) for letter in (b"x", b"y", b"z"))]
    source.produce(*values)
    raw = {"format": "raw"}
    script = source.table("src", "v BYTES", raw) + sink.table("dst", "v BYTES", raw)
    script += "INSERT INTO dst SELECT * FROM src;"
    inlet.run(script, "--catch-up", "-D", "inlet.memory.limit=128mb")
    assert [record.value for record in sink.records()] == values


@pytest.mark.parametrize(
    ("column", "value", "options", "message"),
    [
        ("v INT", "1", {"topic": "a;b"}, "`topic` STRING METADATA"),
        ("`topic` STRING METADATA", "'c'", {"topic": None, "topic-pattern": "a"}, "is 'c', which"),
        ("`timestamp` TIMESTAMP_LTZ(3) METADATA", "TO_TIMESTAMP_LTZ(-5, 3)", {}, "after 1970"),
        ("v INT", "1", {"sink.partitioner": "com.example.Mine"}, "'sink.partitioner'"),
        ("v INT", "1", EXACTLY_ONCE | {"properties.acks": 1}, "'properties.acks' = 'all'"),
        ("v INT", "1", UPSERT, "needs a PRIMARY KEY"),
        (
            "v INT",
            "1",
            EXACTLY_ONCE | {"properties.transaction.timeout.ms": 3600000},
            "transaction.max.timeout.ms",
        ),
    ],
)
def test_mistakes_are_named(inlet, kafka, column, value, options, message):
    topic = kafka.create_topic()
    table = topic.table("t", f"id INT, {column}", options)
    assert message in error_of(inlet, f"{table} INSERT INTO t VALUES (1, {value});")
    assert topic.end_offsets() == {0: 0}


def test_an_unreachable_broker_is_named_at_the_start(inlet, kafka, tmp_path):
    address = f"{HOST}:{port_for(tmp_path, 'nothing')}"
    options = {"properties.bootstrap.servers": address, "properties.default.api.timeout.ms": 500}
    script = relay(kafka.create_topic(), Topic(kafka, "unused"), options)
    assert f"cannot reach Kafka at {address}" in error_of(inlet, script)


@BOTH_GUARANTEES
def test_a_record_too_large_stops_the_job_and_is_not_lost(inlet, kafka, guarantee):
    source, sink = kafka.create_topic(), kafka.create_topic()
    source.produce({"id": 1, "text": "x" * 5000})

    def script(options):
        columns = "id INT, text STRING"
        tables = source.table("src", columns) + sink.table("dst", columns, guarantee | options)
        return tables + "INSERT INTO dst SELECT * FROM src;"

    error = error_of(inlet, script({"properties.max.request.size": 2000}), "--catch-up")
    assert "'properties.max.request.size'" in error
    inlet.run(script({}), "--catch-up")
    assert ids(sink) == [1]


def test_at_least_once_repeats_what_came_after_the_checkpoint(inlet, kafka):
    source, sink = kafka.create_topic(2), kafka.create_topic(2)
    fill(source, 0, 10)
    crash(inlet, relay(source, sink, {}), "commit.flushed")
    crash(inlet, relay(source, sink, {}), "commit.saved")
    inlet.run(relay(source, sink, {}), "--catch-up")
    assert ids(sink) == sorted([*range(10)] * 2)


def test_exactly_once_at_every_crash_point(inlet, kafka):
    source, sink = kafka.create_topic(2), kafka.create_topic(2)
    script = relay(source, sink, EXACTLY_ONCE)
    unsent = ["commit.flushed", "commit.saved", "kafka.sending", "kafka.sent", "kafka.numbered"]
    sent = ["kafka.committed", "kafka.unstaged", "commit.sink-published", "commit.marked"]
    total = 0
    for point in unsent + sent:
        fill(source, total, 10)
        crash(inlet, script, point)
        if point in unsent:
            assert ids(sink) == list(range(total)), point
        total += 10
        inlet.run(script, "--catch-up")
        assert ids(sink) == list(range(total)), point
        assert staged(inlet) == [], point
    assert inlet.status()[0]["sinks"][0]["rows"] == total


def test_exactly_once_when_killed_at_random_moments(inlet, kafka):
    source, sink = kafka.create_topic(2), kafka.create_topic(2)
    script = relay(source, sink, EXACTLY_ONCE)
    draw = random.Random(6)
    total = 0
    for _ in range(5):
        job = inlet.start(script, *QUICK, "-D", f"parallelism.default={draw.randint(1, 3)}")
        written = sink.end_offsets()
        for _ in range(draw.randint(1, 3)):
            fill(source, total, 200)
            total += 200
        job.until(lambda before=written: sink.end_offsets() != before)
        job.kill()
    inlet.run(script, "--catch-up")
    assert ids(sink) == list(range(total))


def test_a_stalled_instance_that_wakes_doubles_nothing(inlet, kafka):
    source, sink = kafka.create_topic(2), kafka.create_topic(2)
    script = relay(source, sink, EXACTLY_ONCE)
    flags = (*QUICK, "-D", "inlet.lease.timeout=2s")
    fill(source, 0, 20)
    stalled = inlet.start(script, *flags)
    # Its first transaction is a while in coming, so it mostly stalls with that still to send.
    stalled.until(lambda: staged(inlet) or any(sink.end_offsets().values()))
    stalled.send(signal.SIGSTOP)
    fill(source, 20, 20)
    successor = inlet.start(script, *flags)
    successor.until(lambda: len(ids(sink)) >= 40)
    stalled.send(signal.SIGCONT)
    assert stalled.wait(check=False).exit_code == 1
    fill(source, 40, 20)
    successor.until(lambda: len(ids(sink)) >= 60)
    successor.stop()
    assert ids(sink) == list(range(60))


def test_a_job_that_starts_over_does_not_trust_its_old_transactions(inlet, kafka):
    topic = kafka.create_topic()
    script = topic.table("t", "id INT", {"sink.semantic": "exactly-once"})
    for _ in range(2):
        inlet.run(script + "INSERT INTO t VALUES (1);")
    assert ids(topic) == [1, 1]


def test_a_missing_staged_file_stops_the_job(inlet, kafka):
    source, sink = kafka.create_topic(2), kafka.create_topic()
    fill(source, 0, 10)
    script = relay(source, sink, EXACTLY_ONCE)
    crash(inlet, script, "commit.saved")
    lost = staged(inlet)[0]
    aside = lost.rename(inlet.directory / "aside")
    assert f"5 records staged for Kafka in file:{lost}" in error_of(inlet, script, "--catch-up")
    assert ids(sink) == []
    aside.rename(lost)
    inlet.run(script, "--catch-up")
    assert ids(sink) == list(range(10))


@pytest.mark.parametrize("way_on", ["send again", "give up"])
def test_an_outcome_that_kafka_may_have_forgotten_is_left_to_the_user(inlet, kafka, way_on):
    source, sink = kafka.create_topic(), kafka.create_topic()
    source.produce({"id": 1})
    script = relay(source, sink, EXACTLY_ONCE)
    crash(inlet, script, "commit.saved")
    backdate_checkpoints(inlet.home, timedelta(days=8))
    error = error_of(inlet, script, "--catch-up")
    assert f"delete file:{staged(inlet)[0]}" in error
    assert "'sink.delivery-guarantee' = 'at-least-once'" in error
    if way_on == "give up":
        staged(inlet)[0].unlink()
    else:
        script = relay(source, sink, {})
    inlet.run(script, "--catch-up")
    assert ids(sink) == ([] if way_on == "give up" else [1])


def test_two_tables_on_one_topic_are_both_written(inlet, kafka):
    source, sink = kafka.create_topic(2), kafka.create_topic()
    fill(source, 0, 4)
    inlet.run(
        f"""{source.table("src", "id INT")} {sink.table("a", "id INT", EXACTLY_ONCE)}
        {sink.table("b", "id INT, note STRING", EXACTLY_ONCE)}
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO a SELECT id FROM src; INSERT INTO b SELECT id + 4, 'b' FROM src;
        END;""",
        "--catch-up",
    )
    assert ids(sink) == list(range(8))


def test_changes_become_upserts_and_read_back(inlet, kafka):
    source, sink = kafka.create_topic(), kafka.create_topic()
    old, new, moved = {"id": 1, "v": "a"}, {"id": 1, "v": "b"}, {"id": 2, "v": "b"}
    source.produce(
        {"op": "c", "after": old},
        {"op": "u", "before": old, "after": new},
        {"op": "u", "before": new, "after": moved},
        {"op": "d", "before": moved},
    )
    table = sink.table("dst", "id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED", UPSERT)
    changes = source.table("src", "id INT, v STRING", {"format": "debezium-json"})
    inlet.run(f"{changes} {table} INSERT INTO dst SELECT * FROM src;", "--catch-up")
    assert [(record.key, record.value) for record in sink.records()] == [
        (b'{"id":1}', b'{"id":1,"v":"a"}'),
        (b'{"id":1}', b'{"id":1,"v":"b"}'),
        (b'{"id":1}', None),
        (b'{"id":2}', b'{"id":2,"v":"b"}'),
        (b'{"id":2}', None),
    ]

    mirror = kafka.create_topic()
    table += mirror.table("mirror", "id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED", UPSERT)
    inlet.run(f"{table} INSERT INTO mirror SELECT * FROM dst;", "--catch-up")
    assert [(r.key, r.value) for r in mirror.records()] == [
        (r.key, r.value) for r in sink.records()
    ]
