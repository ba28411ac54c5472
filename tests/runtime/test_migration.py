"""Jobs that an earlier release began, and that this build finishes with each row once."""

import signal
from contextlib import contextmanager

import pytest

from harness import read_parquet
from harness.loads import SINKS, Sink, each_kind, together
from harness.mirror import Mirror
from harness.release import earlier_release

pytestmark = pytest.mark.wide

ENDINGS = ["stopped", "commit.flushed", "commit.saved", "publishing", "commit.sink-published"]
PUBLISHING = {
    "hive": "publish.moved",
    "filesystem": "publish.moved",
    "hudi-append": "hudi.move",
    "hudi-upsert": "hudi.move",
    "kafka": "kafka.committed",
}


@pytest.fixture(scope="session")
def earlier_binary():
    return earlier_release()


@pytest.fixture
def earlier(inlet, earlier_binary):
    """Inside `with earlier():`, the earlier release runs."""

    @contextmanager
    def running_earlier():
        current, inlet.binary = inlet.binary, earlier_binary
        yield
        inlet.binary = current

    return running_earlier


def begin(loads, ending, *statements):
    """Loads two ids, and ends while it loads two more. Returns those and two that it never saw."""
    ids = loads.send()
    loads.run(*statements)
    ids += loads.send()
    if ending == "stopped":
        job = loads.inlet.start(
            loads.script(*statements), "-Dexecution.checkpointing.interval=50ms"
        )
        job.until(lambda: "2 rows read" in job.log)
        job.stop()
    else:
        loads.crash(PUBLISHING[loads.kind] if ending == "publishing" else ending, *statements)
    return ids + loads.send()


def finish(loads, *statements):
    """Runs twice, so that what the first run migrated is read again. Returns the ids sent."""
    loads.run(*statements)
    ids = loads.send()
    loads.run(*statements)
    return ids


@each_kind()
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_kafka_job(loads, earlier, ending):
    with earlier():
        ids = begin(loads, ending)
    ids += finish(loads)
    assert loads.sink.ids() == ids


@each_kind(of=["hive"])
@pytest.mark.parametrize("ending", [*ENDINGS, "commit.sink-published:3"])
@pytest.mark.parametrize("has_directory", [False, True])
def test_a_statement_set_of_every_kind_of_sink(loads, earlier, ending, has_directory):
    if has_directory:
        loads.settings["execution.checkpointing.dir"] = loads.inlet.directory / "checkpoints"
    for kind in SINKS[1:]:
        loads.add_sink(kind.replace("-", "_") + "_sink", kind)
    everything = together(*(sink.insert() for sink in loads.sinks), loads.sink.insert("second"))
    with earlier():
        ids = begin(loads, ending, everything)
    ids += finish(loads, everything)
    assert [sink.ids() for sink in loads.sinks] == len(SINKS) * [ids]
    assert loads.sink.ids("second") == ids


@each_kind()
@pytest.mark.parametrize("ending", ["stopped", "commit.saved"])
def test_a_job_with_a_checkpoint_directory(loads, earlier, ending):
    loads.settings["execution.checkpointing.dir"] = loads.inlet.directory / "checkpoints"
    with earlier():
        ids = begin(loads, ending)
    ids += finish(loads)
    assert loads.sink.ids() == ids


@each_kind(of=["hive", "hudi-append"])
@pytest.mark.parametrize("ending", ["stopped", "publishing"])
def test_a_static_partition_hands_its_position_to_no_other(loads, earlier, ending):
    insert = "INSERT INTO orders PARTITION (tag = '{}') SELECT id, UUID() FROM src;"
    with earlier():
        ids = begin(loads, ending, insert.format("eu"))
    ids += finish(loads, insert.format("eu"))
    loads.file = "us.sql"
    loads.run(insert.format("us"))
    assert loads.sink.ids("eu") == loads.sink.ids("us") == ids


@each_kind(of=["hive", "hudi-append", "kafka"])
@pytest.mark.parametrize("point", ["start.saved", "start.published", "commit.saved"])
def test_a_kill_during_the_migration(loads, earlier, point):
    both = together(loads.sink.insert(), loads.add_sink("other").insert())
    with earlier():
        ids = begin(loads, "commit.saved", both)
    loads.crash(point, both)
    ids += finish(loads, both)
    assert [sink.ids() for sink in loads.sinks] == [ids, ids]


@each_kind(of=["hive", "hudi-append", "kafka"])
def test_a_migrated_job_takes_another_topic_and_sink(loads, earlier):
    with earlier():
        ids = begin(loads, "commit.saved")
    loads.run()
    more, added = loads.kafka.create_topic(), loads.add_sink("added")
    ids += loads.send(more)
    loads.read(more, {"topic": f"{loads.topic};{more}"})
    ids += finish(loads, together(added.insert(), loads.sink.insert()))
    assert loads.sink.ids() == added.ids() == ids


@each_kind(of=["hive"])
def test_a_script_that_drops_its_sink_keeps_the_rows(loads, earlier):
    statements = ("DROP TABLE orders;", loads.sink.ddl(), loads.sink.insert())
    with earlier():
        ids = begin(loads, "stopped", *statements)
    loads.topic.delete_records(before=4)
    ids += finish(loads, *statements)
    assert loads.sink.ids() == ids


@pytest.mark.parametrize(
    "ending", ["stopped", "commit.saved", "hudi.move", "commit.sink-published"]
)
@pytest.mark.parametrize("phase", ["snapshot", "binlog"])
def test_two_mysql_tables_into_hudi_hive_and_kafka(inlet, kafka, source, earlier, ending, phase):
    mirror = Mirror(inlet, source)
    hive, topic = Sink(inlet, kafka, "hive", "events"), Sink(inlet, kafka, "kafka", "feed")
    source.run("CREATE TABLE log (id BIGINT PRIMARY KEY)")
    appends = {"scan.read-changelog-as-append-only.enabled": "true"}
    script = inlet.script_file(
        source.table("t", mirror.columns)
        + source.table("log", "id BIGINT", appends)
        + f"{mirror.sink()} {hive.ddl()} {topic.ddl()}"
        + together(
            "INSERT INTO mirror SELECT * FROM t;",
            hive.insert(source="log"),
            topic.insert(source="log"),
        )
    )

    def change(n):
        source.run(
            f"INSERT INTO t VALUES ({n}, 'new', 0), ({100 + n}, 'new', 0)",
            f"DELETE FROM t WHERE id = {99 + n}",
            "UPDATE t SET n = n + 1",
            f"INSERT INTO log VALUES ({n})",
        )

    with earlier():
        change(0)
        if phase == "binlog":
            inlet.run(script, "--catch-up")
        change(1)
        env = {} if ending == "stopped" else {"INLET_CRASH_AT": ending}
        result = inlet.run(script, "--catch-up", env=env, check=False)
        assert result.exit_code == (-signal.SIGKILL if env else 0), result.stderr
    for n in 2, 3:
        change(n)
        inlet.run(script, "--catch-up")
        assert mirror.rows() == mirror.source_rows()
        assert hive.ids() == topic.ids() == list(range(n + 1))


@pytest.mark.parametrize("point", ["commit.saved:1", "commit.saved:2", "commit.done:2"])
def test_a_mysql_table_that_was_being_read_again_loses_the_rows_that_are_gone(
    inlet, source, earlier, point
):
    mirror = Mirror(inlet, source)
    mirror.options["inlet.mysql.on-unlogged-change"] = "snapshot"
    source.insert("t", [(1, "gone", 0), (2, "old", 0)])
    with earlier():
        mirror.catch_up()
        source.run("TRUNCATE t", "INSERT INTO t VALUES (2, 'new', 0), (3, 'new', 0)")
        env = {"INLET_CRASH_AT": point}
        result = inlet.run(mirror.script(), "--catch-up", env=env, check=False)
        assert result.exit_code == -signal.SIGKILL, result.stderr
        assert (1, "gone", 0) in mirror.rows()
    mirror.catch_up()
    assert mirror.rows() == [(2, "new", 0), (3, "new", 0)]


@pytest.mark.parametrize("resumes_first", [False, True])
def test_fresh_deletes_the_earlier_rows_that_mysql_no_longer_has(
    inlet, source, earlier, resumes_first
):
    mirror = Mirror(inlet, source)
    source.insert("t", [(1, "gone", 0), (2, "kept", 0)])
    with earlier():
        mirror.catch_up()
    if resumes_first:
        mirror.catch_up()
    source.run("DELETE FROM t WHERE id = 1")
    mirror.catch_up("--fresh")
    assert mirror.rows() == [(2, "kept", 0)]


def test_a_bounded_query_that_has_finished_is_not_run_again(inlet, earlier):
    (inlet.directory / "in.jsonl").write_text('{"n": 1}\n{"n": 2}\n')
    files = "(n BIGINT) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = '{}')"
    script = inlet.script_file(f"""
        CREATE TEMPORARY TABLE numbers {files.format("in.jsonl", "json")};
        CREATE TEMPORARY TABLE pairs {files.format("pairs", "parquet")};
        CREATE TEMPORARY TABLE ticks {files.format("ticks", "parquet")};
        CREATE TEMPORARY TABLE clock (n BIGINT) WITH ('connector' = 'datagen');
        SET 'table.dml-sync' = 'true';
        INSERT INTO pairs SELECT a.n FROM numbers a JOIN numbers b ON a.n = b.n;
        INSERT INTO pairs VALUES (3);
        INSERT INTO ticks SELECT n FROM clock""")

    def run_until_the_stream_commits():
        job = inlet.start(script, "-Dexecution.checkpointing.interval=50ms")
        job.until(lambda: "ticks: checkpoint" in job.log)
        return job.kill().stderr

    with earlier():
        run_until_the_stream_commits()
    assert run_until_the_stream_commits().count("skipping the INSERT") == 2
    rows = read_parquet(inlet.directory / "pairs", "SELECT n FROM t ORDER BY n")
    assert rows == [{"n": 1}, {"n": 2}, {"n": 3}]
