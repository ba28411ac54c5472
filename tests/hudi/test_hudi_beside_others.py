"""Inlet beside a live Flink writer, and beside Spark's clustering and compaction."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually
from harness.hudi import NO_TIMELINE_SERVER
from harness.hudi_shared import COW, MOR, SharedTable

QUICK = ("-D", "execution.checkpointing.interval=200ms")
PAYLOAD = {"payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload"}
SHORT_TIMELINE = {"clean.retain_commits": 2, "archive.min_commits": 3, "archive.max_commits": 4}
APPEND = {"write.operation": "insert"}
NO_PLANS = {"compaction.schedule.enabled": "false"}


def wide(*values):
    return pytest.param(*values, marks=pytest.mark.wide)


def serve(hudi, table, service, operation, metadata=False):
    """Has Spark `schedule` or `execute` a clustering or a compaction, or do both."""
    options = {
        NO_TIMELINE_SERVER: "false",
        "hoodie.metadata.enable": str(metadata).lower(),
        "hoodie.compact.inline.max.delta.commits": 1,
        "hoodie.payload.ordering.field": "n",
        "hoodie.clean.automatic": "false",
    }
    listed = ",".join(f"{key}={value}" for key, value in options.items())
    hudi.sql(
        f"CALL run_{service}(op => '{operation}', path => '{table.uri}', options => '{listed}')"
    )


def advised_option(result):
    return dict(re.findall(r"set '(inlet.write.take-over)' = '([\d,]+)'", result))


def assert_both_read(table, hudi, rows):
    __tracebackhide__ = True
    expected = sorted(rows, key=repr)
    assert (
        table.values(hudi.read(table.uri, options={"hoodie.metadata.enable": "true"})) == expected
    )
    assert table.read() == expected


class Feed:
    """A job from a topic into the table, and the rows that the table should have."""

    def __init__(self, table, kafka):
        self.table, self.topic, self.rows = table, kafka.create_topic(), {}
        source = self.topic.table("src", "id STRING, n BIGINT, p STRING")
        self.script = f"{source}{table.definition()}; INSERT INTO t SELECT * FROM src;"
        self.job = None

    def start(self):
        self.job = self.table.inlet.start(self.script, *QUICK)

    def send(self, *rows):
        self.rows |= {row[0]: row for row in rows}
        self.topic.produce(*(dict(zip(self.table.columns, row, strict=True)) for row in rows))

    def commit(self, *rows):
        before = self.table.instants("commit", "deltacommit")[-1:]
        self.send(*rows)
        self.job.until(lambda: self.table.instants("commit", "deltacommit")[-1:] != before)
        self.await_rows()

    def await_rows(self):
        self.job.until(lambda: self.table.read() == sorted(self.rows.values(), key=repr))


@pytest.mark.parametrize(
    ("table_type", "operation"), [(COW, "insert"), wide(COW, "upsert"), wide(MOR, "upsert")]
)
@pytest.mark.wide
def test_a_live_flink_writer_loses_no_row(inlet, hudi_flink, table_type, operation):
    table = SharedTable(inlet, table_type, {"write.operation": operation})
    numbers = """CREATE TABLE numbers (i BIGINT) WITH ('connector' = 'datagen',
        'rows-per-second' = '100', 'fields.i.kind' = 'sequence',
        'fields.i.start' = '1', 'fields.i.end' = '1500')"""
    insert = "INSERT INTO t SELECT CAST(i AS STRING), i, 'x' FROM numbers"
    settings = {"execution.checkpointing.interval": "2s"}
    script = ";".join(table.load([("inlet", 1, "x")]))
    with ThreadPoolExecutor() as pool:
        flink = pool.submit(hudi_flink.run, numbers, table.definition(), insert, settings=settings)
        eventually(lambda: table.instants("commit", "deltacommit") or flink.done(), timeout=180)
        beside = inlet.run(script, check=False)
        flink.result()
    assert beside.exit_code == 1
    assert re.search("another (writer has begun|program wrote)", beside.stderr)
    assert not table.instants("rollback")

    # Flink may have opened one more commit before its input ended.
    after = inlet.run(script, check=False)
    if after.exit_code != 0:
        table.write(("inlet", 1, "x"), options=advised_option(after.stderr))
    expected = [("inlet", 1, "x"), *((str(i), i, "x") for i in range(1, 1501))]
    assert table.read_with_flink(hudi_flink) == sorted(expected, key=repr)


@pytest.mark.parametrize("table_type", [COW, wide(MOR)])
def test_a_pending_write_is_alive_until_it_is_taken_over(inlet, hudi, table_type):
    table = SharedTable(inlet, table_type, PAYLOAD)
    table.write(("a", 1, "x"))
    table.write_with_spark(hudi, ("b", 1, "y"), options={"hoodie.metadata.enable": "false"})
    completed = max(table.path.glob(".hoodie/*commit"))
    aside = completed.rename(inlet.directory / "aside")
    refused = inlet.run(";".join(table.load([("c", 1, "x")])), check=False)
    assert f"another writer has begun commit {completed.stem}" in refused.stderr
    aside.rename(completed)
    assert_both_read(table, hudi, [("a", 1, "x"), ("b", 1, "y")])

    completed.unlink()
    table.write(("c", 1, "x"), options=advised_option(refused.stderr))
    assert not list(table.path.glob("y/*.parquet"))
    assert_both_read(table, hudi, [("a", 1, "x"), ("c", 1, "x")])


@pytest.mark.parametrize(
    ("options", "metadata"),
    [wide(APPEND, False), wide(APPEND, True), (APPEND | {"write.insert.cluster": "true"}, False)],
)
def test_an_insert_goes_on_beside_a_clustering(inlet, kafka, hudi, options, metadata):
    table = SharedTable(inlet, COW, PAYLOAD | SHORT_TIMELINE | options)
    feed = Feed(table, kafka)
    keys = iter(range(1000))

    def rows():
        return [(f"k{next(keys)}", 1, partition) for partition in "xy"]

    feed.start()
    for _ in range(2):
        feed.commit(*rows())
    serve(hudi, table, "clustering", "schedule", metadata)
    feed.commit(*rows())
    feed.job.stop()
    feed.start()
    feed.commit(*rows())
    with ThreadPoolExecutor() as pool:
        spark = pool.submit(serve, hudi, table, "clustering", "execute", metadata)
        while not spark.done():
            feed.commit(*rows())
        spark.result()
    assert table.instants("replacecommit") or list(table.path.glob(".hoodie/archived/.commits*"))
    assert not table.instants("rollback")
    for _ in range(8):
        feed.commit(*rows())
    feed.job.stop()
    assert not list(table.path.glob(".hoodie/*.replacecommit*")), "it was not archived"
    assert_both_read(table, hudi, feed.rows.values())


@pytest.mark.parametrize("table_type", [wide(COW), MOR])
def test_an_upsert_waits_for_the_clustering_of_its_rows(inlet, kafka, hudi, table_type):
    table = SharedTable(inlet, table_type, PAYLOAD | NO_PLANS)
    feed = Feed(table, kafka)
    feed.start()
    feed.commit(("a", 1, "x"), ("b", 1, "x"))
    feed.commit(("a", 2, "x"))
    serve(hudi, table, "clustering", "schedule")
    feed.commit(("c", 1, "x"))
    feed.send(("b", 2, "x"))
    feed.job.until(lambda: "so the job waits for it" in feed.job.log)
    serve(hudi, table, "clustering", "execute")
    feed.await_rows()
    feed.job.stop()
    assert len(table.instants("replacecommit")) == 1
    assert_both_read(table, hudi, feed.rows.values())


def test_a_clustering_counts_only_once_its_file_is_whole(inlet, kafka, hudi):
    table = SharedTable(inlet, COW, PAYLOAD | SHORT_TIMELINE | APPEND)
    feed = Feed(table, kafka)
    feed.start()
    feed.commit(("a", 1, "x"))
    serve(hudi, table, "clustering", "schedule")
    feed.commit(("b", 1, "x"))
    feed.job.send(signal.SIGSTOP)
    serve(hudi, table, "clustering", "execute")
    [completed] = table.path.glob(".hoodie/*.replacecommit")
    content = completed.read_bytes()
    completed.write_bytes(b"")
    feed.job.send(signal.SIGCONT)
    before = table.instants("commit")
    feed.send(("c", 1, "x"))
    feed.job.until(lambda: table.instants("commit")[-1] > before[-1])
    completed.write_bytes(content)
    for n in range(6):
        feed.commit((f"k{n}", 1, "x"))
    feed.job.stop()
    assert not completed.exists(), "it was not archived"
    assert_both_read(table, hudi, feed.rows.values())


def test_a_clustering_that_nobody_runs_can_be_rolled_back(inlet, hudi):
    table = SharedTable(inlet, COW, PAYLOAD)
    table.write(("a", 1, "x"), ("b", 1, "x"))
    serve(hudi, table, "clustering", "schedule")
    job = inlet.start(";".join(table.load([("a", 2, "x")], (), {"inlet.write.take-over": "all"})))
    job.until(lambda: "so the job waits for it" in job.log)
    table.write(("a", 2, "x"), options=advised_option(job.kill().stderr))
    assert_both_read(table, hudi, [("a", 2, "x"), ("b", 1, "x")])


@pytest.mark.parametrize("planner", ["spark", wide("inlet")])
def test_an_upsert_goes_on_beside_compactions(inlet, kafka, hudi, planner):
    plans = {"compaction.async.enabled": "false", "compaction.delta_commits": 1}
    table = SharedTable(inlet, MOR, PAYLOAD | (NO_PLANS if planner == "spark" else plans))
    feed = Feed(table, kafka)
    versions = iter(range(1, 1000))

    def commit():
        n = next(versions)
        feed.commit((f"k{n % 4}", n, "x"), (f"m{n % 3}", n, "y"))

    feed.start()
    for _ in range(5):
        commit()
    operation = "scheduleandexecute" if planner == "spark" else "execute"
    with ThreadPoolExecutor() as pool:
        spark = pool.submit(serve, hudi, table, "compaction", operation)
        while not spark.done():
            commit()
        spark.result()
    commit()
    feed.job.stop()
    assert table.instants("commit")
    assert not table.instants("rollback")
    assert_both_read(table, hudi, feed.rows.values())


def test_a_compaction_of_spark_is_left_to_it(inlet, hudi):
    table = SharedTable(inlet, MOR, PAYLOAD)
    for n in (1, 2):
        table.write(("a", n, "x"))
    serve(hudi, table, "compaction", "schedule")
    [plan] = table.path.glob(".hoodie/*.compaction.requested")
    plan.with_suffix(".inflight").touch()
    notice = table.write(("a", 3, "x")).stderr
    assert not table.instants("commit", "rollback")
    table.write(("a", 4, "x"), options=advised_option(notice))
    assert table.instants("commit") == [plan.name.partition(".")[0]]
    assert_both_read(table, hudi, [("a", 4, "x")])


SERVICES = pytest.mark.parametrize(
    ("table_type", "service"),
    [(MOR, "compaction"), wide(COW, "clustering"), wide(MOR, "clustering")],
)


def table_with_changes(inlet, table_type):
    table = SharedTable(inlet, table_type, PAYLOAD | NO_PLANS)
    table.write(("a", 1, "x"), ("b", 1, "x"), ("c", 1, "x"), ("d", 1, "y"))
    table.write(("a", 2, "x"), ("d", 2, "y"))
    return table, ";".join(table.load([("b", 3, "x"), ("e", 3, "y")], [("c", 3, "x")]))


AFTER_CHANGES = [("a", 2, "x"), ("b", 3, "x"), ("d", 2, "y"), ("e", 3, "y")]


@SERVICES
def test_a_saved_commit_is_published_after_a_service(inlet, hudi, table_type, service):
    table, script = table_with_changes(inlet, table_type)
    assert inlet.run(script, env={"INLET_CRASH_AT": "commit.saved:1"}, check=False).exit_code < 0
    serve(hudi, table, service, "scheduleandexecute")
    inlet.run(script)
    assert_both_read(table, hudi, AFTER_CHANGES)
    table.write(("b", 4, "x"))
    assert_both_read(table, hudi, [AFTER_CHANGES[0], ("b", 4, "x"), *AFTER_CHANGES[2:]])


@SERVICES
def test_a_commit_that_a_plan_missed_is_not_lost(inlet, hudi, table_type, service):
    """Spark lists the files some time before its plan appears on the timeline."""
    table, script = table_with_changes(inlet, table_type)
    serve(hudi, table, service, "schedule")
    plan = max(table.path.glob(".hoodie/*.requested"))
    aside = plan.rename(inlet.directory / "aside")
    inlet.run(script)
    aside.rename(plan)
    serve(hudi, table, service, "execute")
    table.write(("f", 1, "z"))
    assert_both_read(table, hudi, [*AFTER_CHANGES, ("f", 1, "z")])
