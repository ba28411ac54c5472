"""Records and client settings as other programs' Kafka clients have them."""

import pytest

from harness import read_parquet
from harness.tables import file_table

BOUNDED = {"scan.bounded.mode": "latest-offset"}
KEYED = {"key.format": "json", "key.fields": "id"}


def copy(inlet, topic, options, columns="id INT"):
    sink = file_table("dst", columns, inlet.directory / "out", "parquet")
    return topic.table("src", columns, options) + sink + "INSERT INTO dst SELECT * FROM src;"


def copied(inlet):
    return sorted(row["id"] for row in read_parquet(inlet.directory / "out"))


def test_a_record_without_a_key_stops_the_job_until_the_key_is_not_needed(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce({"id": 1}, key={"id": 1})
    topic.produce(None, {"id": 2})
    result = inlet.run(copy(inlet, topic, KEYED), "--catch-up", check=False)
    assert result.exit_code == 1
    assert "offset 2" in result.stderr
    assert "remove 'key.format' and 'key.fields'" in result.stderr

    inlet.run(copy(inlet, topic, None), "--catch-up")
    assert copied(inlet) == [1, 2]


@pytest.mark.parametrize("options", [{}, {"json.ignore-parse-errors": "true"}])
def test_a_record_without_a_good_key_is_counted_and_kept(inlet, kafka, options):
    topic = kafka.create_topic()
    topic.produce({"id": 1}, key={"id": 1})
    topic.produce({"id": 2})
    topic.produce({"id": 3}, key="{")
    letters = inlet.directory / "letters"
    flags = ("--catch-up", "-D", f"inlet.dead-letter.path={letters}")
    inlet.run(copy(inlet, topic, KEYED | options), *flags)

    assert copied(inlet) == [1]
    assert sorted(row["raw"] for row in read_parquet(letters)) == [b'{"id": 2}', b'{"id": 3}']
    assert inlet.status()[0]["skipped_records"] == 2


def test_messages_that_only_jackson_takes(inlet, kafka):
    text = '{"s": "中 😀"}'
    encodings = ["utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be"]
    topic = kafka.create_topic()
    topic.produce(*(text.encode(encoding) for encoding in encodings))
    topic.produce('{"s": "中 \ud83d\ude00"}'.encode(errors="surrogatepass"))
    topic.produce(b'{"s": "two\nlines\x01\xc0\x80"}')
    found = inlet.query(topic.table("t", "s STRING", BOUNDED) + "SELECT s FROM t;")
    assert [row["s"] for row in found] == ["中 😀"] * 6 + ["two\nlines\x01\x00"]


MOST = 2**31 - 1
FIXED = "org.apache.flink.streaming.connectors.kafka.partitioner.FlinkFixedPartitioner"
MONITOR = "io.confluent.monitoring.clients.interceptor.MonitoringConsumerInterceptor"
JAVA_VALUES = {
    "large": {
        "fetch.max.bytes": 524288000,
        "max.partition.fetch.bytes": MOST,
        "receive.buffer.bytes": MOST,
        "send.buffer.bytes": MOST,
        "connections.max.idle.ms": 2**63 - 1,
        "metadata.max.age.ms": 86400000,
        "reconnect.backoff.ms": 30000,
        "request.timeout.ms": MOST,
        "delivery.timeout.ms": MOST,
        "transaction.timeout.ms": 60000,
        "max.request.size": MOST,
        "batch.size": MOST,
        "retries": MOST,
    },
    "small": {
        "retry.backoff.ms": 0,
        "retry.backoff.max.ms": 0,
        "reconnect.backoff.max.ms": 50,
        "fetch.max.bytes": 500,
        "fetch.min.bytes": 0,
        "fetch.max.wait.ms": 0,
        "metadata.max.age.ms": 0,
        "connections.max.idle.ms": -1,
        "socket.connection.setup.timeout.ms": 900,
        "max.request.size": 900,
        "batch.size": 0,
        "linger.ms": 0,
    },
    "names": {
        "client.dns.lookup": "default",
        "client.id": "-1",
        "auto.offset.reset": "smallest",
        "interceptor.classes": MONITOR,
        "partitioner.class": "org.apache.kafka.clients.producer.internals.DefaultPartitioner",
    },
}


@pytest.mark.parametrize("kind", JAVA_VALUES)
def test_values_that_javas_client_takes(inlet, kafka, kind):
    options = {f"properties.{key}": value for key, value in JAVA_VALUES[kind].items()} | {
        "sink.delivery-guarantee": "exactly-once",
        "sink.partitioner": FIXED,
    }
    table = kafka.create_topic().table("t", "id INT", BOUNDED | options)
    inlet.run(table + "INSERT INTO t VALUES (1), (2);")
    assert inlet.query(table + "SELECT * FROM t;") == [{"id": 1}, {"id": 2}]


def test_small_fetches_from_the_offsets_of_a_group(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce({"id": 1})
    options = {
        "scan.startup.mode": "group-offsets",
        "properties.group.id": topic.name,
        "properties.auto.offset.reset": "earliest",
        "properties.fetch.max.bytes": 524288,
    }
    inlet.run(copy(inlet, topic, options), "--catch-up")
    assert copied(inlet) == [1]
