"""Reading Kafka, through the command, on a real broker."""

import json
import random
import signal
import subprocess
from contextlib import closing

import psutil
import pytest
from confluent_kafka import Producer

import stack.kafka
from harness import Inlet, Kafka, Topic, eventually, read_parquet, unique_name
from stack.ports import HOST, port_for

BOUNDED = {"scan.bounded.mode": "latest-offset"}
QUICK = ("-D", "execution.checkpointing.interval=100ms")
SKIP_GAPS = {"inlet.scan.on-gap": "skip"}


def rows(*ids):
    return [{"id": id} for id in ids]


def select_ids(inlet: Inlet, topic: Topic, options) -> list[int]:
    script = topic.table("t", "id INT", BOUNDED | options) + "SELECT id FROM t;"
    return sorted(row["id"] for row in inlet.query(script))


def error_of(inlet: Inlet, script: str, *flags: str) -> str:
    result = inlet.run(script, *flags, check=False)
    assert result.exit_code == 1, result.stderr
    return result.stderr


def copy(inlet: Inlet, topic: Topic, options=None) -> str:
    """A job whose output `copied` reads."""
    return f"""{topic.table("src", "id INT", options)}
        CREATE TABLE dst (id INT) WITH (
          'connector' = 'filesystem', 'path' = '{inlet.directory}/out', 'format' = 'parquet');
        INSERT INTO dst SELECT id FROM src;"""


def copied(inlet: Inlet) -> list[int]:
    return sorted(row["id"] for row in read_parquet(inlet.directory / "out"))


def transactional_producer(kafka: Kafka) -> Producer:
    producer = Producer(kafka.client_settings() | {"transactional.id": unique_name("test")})
    producer.init_transactions(60)
    return producer


@pytest.fixture(scope="module")
def history(kafka: Kafka) -> Topic:
    """Ids 0-3 and 10-13 in two partitions, at seconds 1-4. A group of its name is at 1 and 3."""
    topic = kafka.create_topic(2)
    for id in (0, 1, 2, 3, 10, 11, 12, 13):
        topic.produce({"id": id}, partition=id // 10, timestamp=1000 * (id % 10 + 1))
    topic.set_group_offsets(topic.name, {0: 1, 1: 3})
    return topic


def start(mode, **more):
    return {"scan.startup.mode": mode} | prefixed("scan.startup.", more)


def stop(mode, **more):
    return {"scan.bounded.mode": mode} | prefixed("scan.bounded.", more)


def prefixed(prefix, options):
    return {prefix + key.replace("_", "-"): value for key, value in options.items()}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (start("earliest-offset"), [0, 1, 2, 3, 10, 11, 12, 13]),
        (start("latest-offset"), []),
        (start(None), [1, 2, 3, 13]),
        (start("timestamp", timestamp_millis=2001), [2, 3, 12, 13]),
        (start("timestamp", timestamp_millis=9000), []),
        (start("specific-offsets", specific_offsets="partition:0,offset:2"), [2, 3, 13]),
        (stop("group-offsets"), [0, 10, 11, 12]),
        (stop("timestamp", timestamp_millis=3000), [0, 1, 10, 11]),
        (
            stop("specific-offsets", specific_offsets="partition:0,offset:3;partition:1,offset:0"),
            [0, 1, 2],
        ),
    ],
)
def test_startup_and_bounded_modes(inlet, history, options, expected):
    assert select_ids(inlet, history, {"properties.group.id": history} | options) == expected


def test_a_new_group_needs_to_be_told_where_to_start(inlet, history):
    options = {"properties.group.id": unique_name("group"), "scan.startup.mode": None}
    error = error_of(inlet, history.table("t", "id INT", options) + "SELECT * FROM t;")
    assert "'scan.startup.mode' = 'earliest-offset'" in error
    assert "'properties.auto.offset.reset' = 'earliest'" in error
    assert (
        len(select_ids(inlet, history, options | {"properties.auto.offset.reset": "earliest"})) == 8
    )


def test_the_keys_of_flink_1_10(inlet, kafka, history):
    script = f"""CREATE TABLE t (id INT) WITH (
        'connector.type' = 'kafka', 'connector.version' = 'universal', 'update-mode' = 'append',
        'connector.topic' = '{history}', 'connector.startup-mode' = 'specific-offsets',
        'connector.specific-offsets.0.partition' = '0', 'connector.specific-offsets.0.offset' = '3',
        'connector.specific-offsets.1.partition' = '1', 'connector.specific-offsets.1.offset' = '4',
        'connector.properties.0.key' = 'bootstrap.servers',
        'connector.properties.0.value' = '{kafka.bootstrap}',
        'connector.properties.zookeeper.connect' = '{HOST}:2181',
        'format.type' = 'json', 'format.derive-schema' = 'true');
        SELECT * FROM t LIMIT 1;"""
    assert inlet.query(script) == rows(3)


def test_java_properties_are_translated_or_reported(inlet, kafka, history):
    properties = {
        "bootstrap.servers": f"PLAINTEXT://{kafka.bootstrap}, {kafka.bootstrap}",
        "fetch.max.wait.ms": 10,
        "max.partition.fetch.bytes": 100,
        "receive.buffer.bytes": -1,
        "request.timeout.ms": 600000,
        "max.poll.records": 5,
        "acks": "all",
        "fetch.min.byte": 1,
    }
    options = BOUNDED | {f"properties.{key}": value for key, value in properties.items()}
    script = history.table("t", "id INT", options) + "SELECT COUNT(*) AS n FROM t;"
    result = inlet.run(script, "--output", "jsonl")
    assert result.rows == [{"n": 8}]
    assert "have no effect in Inlet: max.poll.records" in result.stderr
    assert "'fetch.min.byte' is ignored; did you mean 'fetch.min.bytes'?" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scan.startup.mod": "x"}, "did you mean 'scan.startup.mode'?"),
        ({"topic": "a,b"}, "put ';' between several topics"),
        ({"topic-pattern": "a"}, "not both"),
        ({"topic": None, "topic-pattern": "a("}, "is not a regular expression"),
        ({"properties.bootstrap.servers": "localhost"}, "is not a list of host:port"),
        ({"scan.startup.mode": None}, "needs 'properties.group.id'"),
        (start("specific-offsets", specific_offsets="0:1"), "is not like 'partition:0,offset:42'"),
        (start("specific-offsets", specific_offsets="partition:2,offset:0"), "has 2 partitions"),
        ({"value.json.ignore-parse-errors": "true"}, "must be written 'json.ignore-parse-errors'"),
        ({"key.format": "json"}, "need each other"),
        ({"key.format": "json", "key.fields": "idd"}, "did you mean 'id'?"),
        ({"properties.interceptor.classes": "a.B"}, "cannot run Java classes"),
        (
            {"properties.security.protocol": "SASL_SSL"},
            "needs 'properties.sasl.kerberos.service.name'",
        ),
    ],
)
def test_mistakes_in_options_are_named(inlet, history, options, message):
    assert message in error_of(inlet, history.table("t", "id INT", options) + "SELECT * FROM t;")


def test_a_missing_topic_is_named_and_not_created(inlet, kafka, history):
    script = history.table("t", "id INT", {"topic": f"{history}x"}) + "SELECT * FROM t;"
    assert f"topic '{history}x' does not exist" in error_of(inlet, script)
    assert f"{history}x" not in kafka.admin.list_topics(timeout=60).topics


def test_an_unreachable_broker_is_named(inlet, history, tmp_path):
    address = f"{HOST}:{port_for(tmp_path, 'nothing')}"
    options = {"properties.bootstrap.servers": address, "properties.default.api.timeout.ms": 500}
    assert f"cannot reach Kafka at {address}" in error_of(inlet, copy(inlet, history, options))


def test_lists_and_patterns(inlet, kafka):
    stem = unique_name("shop")
    first, *_ = topics = [kafka.create_topic(name=f"{stem}-{end}") for end in ("a", "b", "b2")]
    for id, topic in enumerate(topics):
        topic.produce({"id": id})
    assert select_ids(inlet, first, {"topic": f"{stem}-a; {stem}-b2"}) == [0, 2]
    assert select_ids(inlet, first, {"topic": None, "topic-pattern": f"{stem}-."}) == [0, 1]
    assert select_ids(inlet, first, {"topic": None, "topic-pattern": f"{stem}-(?!a).*"}) == [1, 2]


def test_new_partitions_and_topics_are_read_from_their_start(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce({"id": 0})
    options = start("latest-offset") | {
        "topic": None,
        "topic-pattern": f"{topic}.*",
        "scan.topic-partition-discovery.interval": "200 ms",
    }
    job = inlet.start(copy(inlet, topic, options), *QUICK, "-D", "parallelism.default=2")
    job.until(lambda: "started" in job.log)
    topic.produce({"id": 1})
    topic.add_partitions()
    topic.produce({"id": 2}, partition=1)
    kafka.create_topic(name=f"{topic}-more").produce({"id": 3})
    job.until(lambda: copied(inlet) == [1, 2, 3])
    job.stop()

    topic.add_partitions()
    topic.produce({"id": 4}, partition=2)
    inlet.run(copy(inlet, topic, options), "--catch-up")
    assert copied(inlet) == [1, 2, 3, 4]


def test_metadata_and_keys(inlet, kafka):
    topic = kafka.create_topic(2)
    headers = {"b": "2", "a": None}
    topic.produce({"id": 1}, partition=1, key={"id": 7}, timestamp=1500, headers=headers)
    topic.produce(None, {"id": 2}, partition=1, key={"id": 8}, timestamp=2000)
    columns = """k_id INT, id INT, `topic` STRING METADATA, `partition` BIGINT METADATA,
        `offset` BIGINT METADATA, kind STRING METADATA FROM 'timestamp-type',
        ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', headers MAP<STRING, BYTES> METADATA"""
    options = {
        "key.format": "json",
        "key.fields": "k_id",
        "key.fields-prefix": "k_",
        "value.fields-include": "EXCEPT_KEY",
    }
    found = inlet.query(
        f"""SET 'table.local-time-zone' = 'UTC'; {topic.table("t", columns, BOUNDED | options)}
        SELECT k_id, id, `topic`, `partition`, `offset`, kind, CAST(ts AS STRING) AS ts,
          CARDINALITY(headers) AS n, CAST(headers['b'] AS STRING) AS b FROM t;"""
    )
    assert [list(row.values()) for row in found] == [
        [7, 1, topic.name, 1, 0, "CreateTime", "1970-01-01 00:00:01.500", 2, "2"],
        [8, 2, topic.name, 1, 2, "CreateTime", "1970-01-01 00:00:02.000", 0, None],
    ]


def test_a_bounded_read_of_upserts_gives_the_last_row_of_each_key(inlet, kafka):
    topic = kafka.create_topic()
    for id, value in [(1, {"v": "a"}), (2, {"v": "b"}), (1, {"v": "c"}), (2, None), (3, {})]:
        topic.produce(value, key={"id": id})
    options = {"connector": "upsert-kafka", "key.format": "json", "value.format": "json"}
    options |= BOUNDED | {"format": None, "scan.startup.mode": None}
    table = topic.table("t", "id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED", options)
    found = inlet.query(table + "SELECT * FROM t ORDER BY id;")
    assert found == [{"id": 1, "v": "c"}, {"id": 3, "v": None}]


def test_a_bad_record_stops_the_job_until_it_is_accepted(inlet, kafka):
    topic = kafka.create_topic(2)
    topic.produce({"id": 1}, partition=1)
    inlet.run(copy(inlet, topic), "--catch-up")
    topic.produce({"id": 2}, {"id": "two and a half"}, "{", {"id": 3}, partition=1)
    error = error_of(inlet, copy(inlet, topic), "--catch-up")
    for part in (f"topic {topic}, partition 1, offset 2", "'id'", '{"id": "two and a half"}'):
        assert part in error
    assert "'json.ignore-parse-errors'" in error
    assert copied(inlet) == [1]

    letters = inlet.directory / "letters"
    inlet.run(copy(inlet, topic), "--catch-up", "-D", f"inlet.dead-letter.path={letters}")
    assert copied(inlet) == [1, 2, 3]
    assert sorted(row["offset"] for row in read_parquet(letters)) == [2, 3]


def test_only_committed_transactions_are_read(inlet, kafka):
    topic = kafka.create_topic()
    producer = transactional_producer(kafka)
    ends = [producer.commit_transaction, producer.abort_transaction, producer.flush]
    for id, end in enumerate(ends):
        producer.begin_transaction()
        producer.produce(topic.name, json.dumps({"id": id}))
        producer.flush(60)
        end(60)
    assert select_ids(inlet, topic, {"properties.isolation.level": "read_uncommitted"}) == [0, 1, 2]
    inlet.run(copy(inlet, topic), "--catch-up")
    assert copied(inlet) == [0]

    job = inlet.start(copy(inlet, topic), *QUICK)
    producer.commit_transaction(60)
    job.until(lambda: copied(inlet) == [0, 2])


def test_the_group_is_told_what_is_committed(inlet, kafka):
    topic = kafka.create_topic(2)
    topic.produce(*rows(1, 2, 3), partition=1)
    inlet.run(copy(inlet, topic, {"properties.group.id": topic}), "--catch-up")
    assert topic.group_offsets(topic.name) == {0: 0, 1: 3}


def test_an_empty_partition_holds_the_watermark_until_it_is_idle(inlet, kafka, tmp_path):
    topic = kafka.create_topic(2)
    topic.produce({"ts": "2026-03-04 12:00:00"}, {"ts": "2026-03-05 12:00:00"})
    script = f"""{topic.table("src", "ts TIMESTAMP(3), WATERMARK FOR ts AS ts")}
        CREATE TABLE dst (ts TIMESTAMP(3), dt STRING) PARTITIONED BY (dt) WITH (
          'connector' = 'filesystem', 'path' = '{tmp_path}/out', 'format' = 'parquet',
          'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 d',
          'sink.partition-commit.policy.kind' = 'success-file');
        INSERT INTO dst SELECT ts, DATE_FORMAT(ts, 'yyyy-MM-dd') FROM src;"""

    def committed():
        return [marker.parent.name for marker in (tmp_path / "out").glob("*/_SUCCESS")]

    job = inlet.start(script, *QUICK, "-D", "table.exec.source.idle-timeout=1h")
    job.until(lambda: len(read_parquet(tmp_path / "out")) == 2)
    job.until(lambda: f"1 empty Kafka partition ({topic}-1)" in inlet.status()[0]["watermark_note"])
    job.stop()
    assert committed() == []
    job = inlet.start(script, *QUICK, "-D", "table.exec.source.idle-timeout=200ms")
    assert job.until(committed) == ["dt=2026-03-04"]


def test_expired_offsets_stop_the_job_until_they_are_accepted(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce(*rows(0, 1))
    inlet.run(copy(inlet, topic), "--catch-up")
    topic.produce(*rows(2, 3, 4, 5))
    topic.delete_records(before=5)
    error = error_of(inlet, copy(inlet, topic), "--catch-up")
    assert "Kafka no longer has 3 unread records" in error
    assert "'inlet.scan.on-gap' = 'skip'" in error
    assert "3 unread records" in inlet.run(copy(inlet, topic, SKIP_GAPS), "--catch-up").stderr
    assert copied(inlet) == [0, 1, 5]


def test_records_that_expire_under_a_running_job_stop_it(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce(*rows(0))
    job = inlet.start(copy(inlet, topic, {"properties.max.partition.fetch.bytes": 1}), *QUICK)
    job.until(lambda: copied(inlet) == [0])
    job.send(signal.SIGSTOP)
    job.until(lambda: psutil.Process(job.process.pid).status() == psutil.STATUS_STOPPED)
    # A fetch that was under way may still bring the first of these.
    for id in (1, 2, 3):
        topic.produce({"id": id})
    topic.delete_records(before=3)
    job.send(signal.SIGCONT)
    result = job.wait(check=False)
    assert result.exit_code == 1
    assert "but now starts at 3" in result.stderr


def test_a_topic_made_again_is_noticed_though_it_is_longer(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce(*rows(0))
    job = inlet.start(copy(inlet, topic), *QUICK)
    job.until(lambda: copied(inlet) == [0])
    topic.delete()
    kafka.create_topic(name=topic.name)
    assert "made again" in job.wait(check=False).stderr
    topic.produce(*rows(1, 2))
    error = error_of(inlet, copy(inlet, topic), "--catch-up")
    assert "made again, and now holds 2 records" in error
    inlet.run(copy(inlet, topic, SKIP_GAPS), "--catch-up")
    assert copied(inlet) == [0, 1, 2]


def test_large_and_compressed_records_with_little_memory(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce({"text": "x" * (16 << 20)})
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        producer = Producer(kafka.client_settings() | {"compression.type": codec})
        for _ in range(10_000):
            producer.produce(topic.name, '{"text": "abc"}')
        assert producer.flush(60) == 0
    script = topic.table("t", "text STRING", BOUNDED)
    script += "SELECT COUNT(*) AS n, SUM(CHAR_LENGTH(text)) AS size FROM t;"
    found = inlet.query(script, "-D", "inlet.memory.limit=128mb")
    assert found == [{"n": 40_001, "size": (16 << 20) + 120_000}]


def test_a_backlog_waits_in_kafka_while_the_sink_is_blocked(inlet, kafka):
    """The partitions hold batches of 4 MB, so well compressed that one fetch could bring all."""
    topic = kafka.create_topic(40)
    sizes = {"batch.size": 5 << 20, "message.max.bytes": 5 << 20, "linger.ms": 10_000}
    producer = Producer(kafka.client_settings() | sizes | {"compression.type": "zstd"})
    counts = dict.fromkeys(range(40), 8) | {0: 300}
    draw = random.Random(1)
    for partition, count in counts.items():
        for _ in range(count):
            producer.produce(topic.name, draw.randbytes(2000) + bytes(1 << 20), partition=partition)
        assert producer.flush(60) == 0
    columns = "v BYTES, `partition` INT METADATA, `offset` BIGINT METADATA"
    script = f"""{topic.table("src", columns, {"format": "raw"})}
        CREATE TABLE dst (p INT, o BIGINT, s STRING) WITH ('connector' = 'print');
        INSERT INTO dst SELECT `partition`, `offset`, REPEAT('x', 70000) FROM src;"""
    flags = ["--catch-up", "--home", inlet.home, "-D", "inlet.memory.limit=128mb"]
    command = [inlet.binary, "run", inlet.script_file(script), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        job.stdout.peek(1)  # From here on the job is stuck at the full pipe.
        seen = []

        def memory_is_steady():
            seen.append(psutil.Process(job.pid).memory_info().rss)
            return seen[-5:] == [seen[-1]] * 5

        eventually(memory_is_steady)
        places = sorted(tuple(map(int, line[3:].split(b", ")[:2])) for line in job.stdout)
    assert job.returncode == 0
    assert places == [(number, offset) for number in counts for offset in range(counts[number])]
    assert max(seen) < 200 << 20


PASSWORD = "pa ss=w;rd"


@pytest.fixture(scope="module")
def own_kafka(shared_stack, tmp_path_factory):
    """Asks for the shared stack only to be marked as needing servers."""
    server = stack.kafka.Kafka(tmp_path_factory.mktemp("own").resolve(), detached=False)
    try:
        server.start()
        with closing(Kafka(server)) as client:
            yield client
    finally:
        server.kill()


def test_a_broker_that_goes_away_is_shown_and_waited_out(inlet, kafka, own_kafka):
    """One job reads the broker that goes away, and two write to it."""
    steady, failing = kafka.create_topic(), own_kafka.create_topic()
    routes = [
        (failing, kafka.create_topic(), "at-least-once"),
        (steady, own_kafka.create_topic(), "at-least-once"),
        (steady, own_kafka.create_topic(), "exactly-once"),
    ]
    brief = {"properties.reconnect.backoff.max.ms": 500, "properties.delivery.timeout.ms": 3000}
    brief["properties.default.api.timeout.ms"] = 5000
    script = "SET 'restart-strategy.exponential-delay.max-backoff' = '1 s';"
    for n, (source, sink, guarantee) in enumerate(routes):
        script += source.table(f"src{n}", "id INT", brief)
        script += sink.table(f"dst{n}", "id INT", brief | {"sink.delivery-guarantee": guarantee})
        script += f"INSERT INTO dst{n} SELECT * FROM src{n};"

    def written():
        return [[json.loads(r.value)["id"] for r in sink.records()] for _, sink, _ in routes]

    def problems():
        return [status["problem"] for status in inlet.status()]

    steady.produce({"id": 0})
    failing.produce({"id": 0})
    job = inlet.start(script, *QUICK)
    job.until(lambda: all(written()))
    own_kafka.server.kill()
    steady.produce({"id": 1})
    job.until(lambda: all(f"Kafka at {own_kafka.bootstrap}" in text for text in problems()))
    own_kafka.server.start()
    failing.produce({"id": 1})
    job.until(lambda: all(1 in ids for ids in written()) and not any(problems()), timeout=120)
    job.stop()
    assert [set(ids) for ids in written()] == [{0, 1}] * 3
    assert written()[2] == [0, 1]


def test_only_the_used_fields_of_a_row_are_decoded(inlet, kafka):
    topic = kafka.create_topic()
    columns = "r ROW<a INT, inner_ ROW<b INT, c STRING>, d INT>, twice AS r.a * 2"
    table = topic.table("t", columns, {"scan.bounded.mode": "latest-offset"})
    topic.produce(
        {"r": {"a": 1, "inner_": {"b": "bad", "c": "x"}, "d": "bad"}},
        '{"r": {"inner_": {"c": "y", "b": 2}, "a": "3", "a": 4}}',
        {"r": {"inner_": None}},
        {},
    )
    rows = inlet.query(f"{table} SELECT twice, r.inner_.c FROM t WHERE r.a IS DISTINCT FROM 9")
    assert [tuple(row.values()) for row in rows] == [(2, "x"), (8, "y"), (None, None), (None, None)]
    assert "r.inner_.b" in inlet.run(f"{table} SELECT r.a, r.inner_ FROM t", check=False).stderr
