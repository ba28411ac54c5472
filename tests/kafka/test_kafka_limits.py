"""What a topic would refuse is a bad row, and no saved checkpoint is stuck on it."""

import json
import random
from contextlib import closing
from datetime import timedelta

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ResourcePatternType,
    ResourceType,
)

import harness
import stack.kafka
from harness import eventually
from harness.bad_rows import KEEP, advised_flags, crash, error_of, letter_ids, letters
from harness.checkpoints import backdate_checkpoints

EXACTLY_ONCE = {"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": "test"}
BOTH_GUARANTEES = pytest.mark.parametrize("guarantee", [{}, EXACTLY_ONCE], ids=["least", "exactly"])


def relay(source, sink, options, columns="id INT, text STRING", query="*"):
    tables = source.table("src", "id INT, text STRING") + sink.table("dst", columns, options)
    return tables + f"INSERT INTO dst SELECT {query} FROM src;"


def source_of(kafka, *texts):
    topic = kafka.create_topic()
    topic.produce(*({"id": id, "text": text} for id, text in enumerate(texts)))
    return topic


def ids(topic):
    return sorted(json.loads(record.value)["id"] for record in topic.records())


def configure(kafka, topic, key, value):
    entry = ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", topic.name, incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([resource])[resource].result(60)
    eventually(
        lambda: kafka.admin.describe_configs([resource])[resource].result(60)[key].value == value
    )


@BOTH_GUARANTEES
def test_a_record_larger_than_the_topic_takes(inlet, kafka, guarantee):
    limit = 1_000_000
    # A batch's header and a record's take 72 bytes, and the JSON around the text 18.
    source = source_of(kafka, "x" * (limit - 90), "x" * (limit - 89), "x" * 2_000_000, "x")
    sink = kafka.create_topic(config={"max.message.bytes": str(limit)})
    script = relay(source, sink, guarantee)
    error = error_of(inlet, script, "--catch-up")
    assert "offset 1: " in error
    assert f"takes 1,000,001 bytes, and the topic's max.message.bytes is {limit}" in error
    inlet.run(script, "--catch-up", *KEEP)
    assert (sorted(set(ids(sink))), letter_ids(inlet)) == ([0, 3], [1, 2])


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_a_record_counts_as_it_is_compressed(inlet, kafka, codec):
    source = source_of(kafka, "x" * 200_000, random.Random(1).randbytes(100_000).hex())
    sink = kafka.create_topic(config={"max.message.bytes": "50000"})
    options = EXACTLY_ONCE | {"properties.compression.type": codec}
    inlet.run(relay(source, sink, options), "--catch-up", *KEEP)
    assert (ids(sink), [letter["offset"] for letter in letters(inlet)]) == ([0], [1])


@pytest.mark.parametrize(
    ("config", "options"),
    [
        ({"segment.bytes": "1048576"}, {}),
        (
            {"max.message.bytes": "1500000", "compression.type": "lz4"},
            {"properties.compression.type": "zstd"},
        ),
    ],
    ids=["segment", "recompressed"],
)
def test_a_record_must_fit_as_the_broker_stores_it(inlet, kafka, config, options):
    source = source_of(kafka, "x", random.Random(1).randbytes(1_000_000).hex())
    sink = kafka.create_topic(config=config)
    inlet.run(relay(source, sink, EXACTLY_ONCE | options), "--catch-up", *KEEP)
    assert (ids(sink), [letter["offset"] for letter in letters(inlet)]) == ([0], [1])


@BOTH_GUARANTEES
def test_small_records_fit_a_topic_with_a_low_limit(inlet, kafka, guarantee):
    source = source_of(kafka, *["x" * 1000] * 2000)
    sink = kafka.create_topic(config={"max.message.bytes": "262144"})
    inlet.run(relay(source, sink, guarantee | {"properties.linger.ms": 200}), "--catch-up")
    assert ids(sink) == list(range(2000))


@BOTH_GUARANTEES
def test_a_compacted_topic_needs_a_key(inlet, kafka, guarantee):
    source = source_of(kafka, "a", None, "")
    sink = kafka.create_topic(config={"cleanup.policy": "compact"})
    script = relay(source, sink, guarantee | {"key.format": "raw", "key.fields": "text"})
    inlet.run(script, "--catch-up", *KEEP)
    assert (ids(sink), letter_ids(inlet)) == ([0, 2], [1])
    assert "is compacted, and the record has no key" in letters(inlet)[0]["error"]


def test_a_timestamp_that_the_topic_refuses(inlet, kafka):
    source = source_of(kafka, None, "2099-01-01 00:00:00", "1960-01-01 00:00:00")
    probe = ConfigResource("topic", source.name)
    known = kafka.admin.describe_configs([probe])[probe].result(60)
    key = "message.timestamp.after.max.ms"
    sink = kafka.create_topic(
        config={key if key in known else key.replace("after", "difference"): "3600000"}
    )
    columns = "id INT, t TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'"
    script = relay(source, sink, EXACTLY_ONCE, columns, "id, CAST(text AS TIMESTAMP_LTZ(3))")
    inlet.run(script, "--catch-up", *KEEP)
    assert (ids(sink), letter_ids(inlet)) == ([0], [1, 2])


@pytest.mark.parametrize("point", ["", "kafka.sent", "kafka.committed"])
def test_a_limit_that_was_lowered_after_the_checkpoint(inlet, kafka, point):
    source, sink = source_of(kafka, "a", "b" * 5000, "c"), kafka.create_topic()
    script = relay(source, sink, EXACTLY_ONCE)
    crash(inlet, script, "commit.saved", "--catch-up")
    configure(kafka, sink, "max.message.bytes", "2000")
    error = error_of(inlet, script, "--catch-up")
    assert "will not take 1 record of the saved checkpoint" in error
    assert 'the record is: {"id":1,' in error
    if point:
        crash(inlet, script, point, "--catch-up", *advised_flags(error))
        assert letters(inlet) == []
    inlet.run(script, "--catch-up", *advised_flags(error))
    assert (ids(sink), letter_ids(inlet)) == ([0, 2], [1])


@BOTH_GUARANTEES
def test_a_limit_that_is_lowered_under_a_running_job(inlet, kafka, guarantee):
    source, sink = source_of(kafka, "a"), kafka.create_topic()
    quick = ("-D", "execution.checkpointing.interval=100ms")
    job = inlet.start(relay(source, sink, guarantee), *KEEP, *quick)
    job.until(lambda: ids(sink) == [0])
    configure(kafka, sink, "max.message.bytes", "2000")
    source.produce({"id": 1, "text": "b" * 5000}, {"id": 2, "text": "c"})
    job.until(lambda: set(ids(sink)) == {0, 2} and letters(inlet))
    job.stop()
    assert letter_ids(inlet) == [1]
    assert not guarantee or ids(sink) == [0, 2]


class Strict(stack.kafka.Kafka):
    """Keeps offsets for an hour, and obeys ACLs."""

    def _common_settings(self):
        return super()._common_settings() | {
            "offsets.retention.minutes": 60,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
        }


@pytest.fixture
def strict(private_stack):
    private_stack.servers[Strict.name] = Strict(private_stack.directory, detached=False)
    with closing(harness.Kafka(private_stack.start(Strict))) as kafka:
        yield kafka


@pytest.mark.wide
def test_a_transaction_that_the_broker_has_forgotten_is_not_sent_again(inlet, strict):
    source, sink = source_of(strict, "a"), strict.create_topic()
    script = relay(source, sink, EXACTLY_ONCE)
    crash(inlet, script, "kafka.committed", "--catch-up")
    eventually(lambda: ids(sink) == [0])
    # Two hours pass.
    backdate_checkpoints(inlet.home, timedelta(hours=2))
    groups = [group.group_id for group in strict.admin.list_consumer_groups().result(60).valid]
    for deleted in strict.admin.delete_consumer_groups(groups).values():
        deleted.result(60)

    [staged] = inlet.home.rglob("*.arrows")
    assert f"delete file:{staged}" in error_of(inlet, script, "--catch-up")
    staged.unlink()
    inlet.run(script, "--catch-up")
    assert ids(sink) == [0]


@pytest.mark.wide
def test_a_topic_whose_limits_are_not_shown(inlet, strict):
    sink = strict.create_topic(config={"cleanup.policy": "compact"})
    topic = (ResourceType.TOPIC, sink.name, ResourcePatternType.LITERAL, "User:*", "*")
    rights = [AclOperation.READ, AclOperation.WRITE, AclOperation.DELETE]
    acls = [AclBinding(*topic, right, AclPermissionType.ALLOW) for right in rights]
    for created in strict.admin.create_acls(acls).values():
        created.result(60)
    resource = ConfigResource("topic", sink.name)
    eventually(lambda: strict.admin.describe_configs([resource])[resource].exception(60))

    source = source_of(strict, "a", "x" * 600_000)
    script = relay(source, sink, EXACTLY_ONCE | {"key.format": "raw", "key.fields": "text"})
    inlet.run(script, "--catch-up", *KEEP)
    assert "'properties.max.request.size' is 1048588" in letters(inlet)[0]["error"]

    source.produce({"id": 2}, {"id": 3, "text": "b"})
    error = error_of(inlet, script, "--catch-up", *KEEP)
    assert "will not take 2 records of the saved checkpoint" in error
    inlet.run(script, "--catch-up", *KEEP, *advised_flags(error))
    source.produce({"id": 4, "text": "c"})
    inlet.run(script, "--catch-up", *KEEP)
    assert (ids(sink), letter_ids(inlet)) == ([0, 4], [1, 2, 3])
