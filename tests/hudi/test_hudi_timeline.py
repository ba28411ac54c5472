"""A Hudi table's timeline: what crashes leave, rollbacks by either side, and the archive."""

import shutil

import pytest

from harness.hudi_shared import COW, MOR, SharedTable


def wide(*values):
    return pytest.param(*values, marks=pytest.mark.wide)


BOTH_TYPES = pytest.mark.parametrize("table_type", [COW, MOR])
WRITES = ("commit", "deltacommit")
SHORT_TIMELINE = {
    "clean.async.enabled": "false",
    "clean.retain_commits": 1,
    "archive.min_commits": 2,
    "archive.max_commits": 3,
    "compaction.schedule.enabled": "false",
}
SPARK = {"hoodie.metadata.enable": "false"}
SPARK_VERSION_6 = SPARK | {"hoodie.write.table.version": 6, "hoodie.write.auto.upgrade": "false"}
SPARK_SHORT_TIMELINE = {
    "hoodie.clean.automatic": "false",
    "hoodie.cleaner.commits.retained": 1,
    "hoodie.keep.min.commits": 2,
    "hoodie.keep.max.commits": 3,
    "hoodie.commits.archival.batch": 1,
}


@pytest.fixture
def spark(request, shared_stack):
    return request.getfixturevalue(request.param)


def new_table(inlet, table_type, spark=None, options=None):
    """Of a version that this Spark can write."""
    version = 3 if spark and spark.release < "0.14" else 6
    payload = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
    chosen = {"write.table.version": version, "payload.class": payload, **(options or {})}
    return SharedTable(inlet, table_type, chosen)


def last_write(table):
    return max(file for action in WRITES for file in table.path.glob(f".hoodie/*.{action}"))


def crash(table, point, *rows):
    script = ";".join(table.load(rows))
    assert table.inlet.run(script, env={"INLET_CRASH_AT": point}, check=False).exit_code == -9


def assert_both_read(table, spark, *expected):
    __tracebackhide__ = True
    assert table.read() == list(expected)
    assert table.values(spark.read(table.uri)) == list(expected)


def test_instants_rise_when_the_zone_goes_back(inlet, hudi):
    table = new_table(inlet, COW)
    for n, zone in enumerate(["Pacific/Kiritimati", "UTC", "Pacific/Pago_Pago"]):
        table.env = {"TZ": zone}
        table.write(("a", n, "x"))
    first, second, third = map(int, table.instants("commit"))
    assert first < second < third < first + 10**6
    assert_both_read(table, hudi, ("a", 2, "x"))


@BOTH_TYPES
@pytest.mark.parametrize("kept_bytes", [wide(0), 40])
def test_a_torn_commit_needs_no_repair(inlet, hudi, table_type, kept_bytes):
    table = new_table(inlet, table_type)
    table.write(("a", 1, "x"), ("b", 1, "x"))
    table.write(("a", 2, "x"), ("c", 1, "y"))
    torn = last_write(table)
    torn.write_bytes(torn.read_bytes()[:kept_bytes])
    for number, name in enumerate(["clean.requested", "compaction.requested", "rollback"], 1):
        (torn.parent / f"{int(torn.stem) + number}.{name}").touch()
    assert table.read() == [("a", 2, "x"), ("b", 1, "x"), ("c", 1, "y")]
    assert table.read({"read.start-commit": torn.stem}) == [("a", 2, "x"), ("c", 1, "y")]

    assert "is rebuilt" in table.write(("b", 2, "x")).stderr
    assert_both_read(table, hudi, ("a", 2, "x"), ("b", 2, "x"), ("c", 1, "y"))
    since = hudi.read(table.uri, "incremental", after=table.instants(*WRITES)[0])
    assert len(since) == 3


@pytest.mark.parametrize("table_type", [wide(COW), MOR, "appended"])
@pytest.mark.parametrize("spark", ["hudi", wide("hudi_old"), wide("hudi_new")], indirect=True)
def test_a_failed_write_of_spark_stays_out_once_it_is_archived(inlet, spark, table_type):
    table = new_table(inlet, COW if table_type == COW else MOR, spark, SHORT_TIMELINE)
    table.write(("a", 1, "x"), ("b", 1, "x"))
    table.write(("a", 2, "x"))
    logs = set(table.path.glob("x/.*.log.*[0-9]"))
    table.write_with_spark(spark, ("a", 9, "x"), ("lost", 9, "y"), options=SPARK_VERSION_6)
    failed = last_write(table)
    failed.unlink()
    if table_type == "appended":
        # As on HDFS, where Hudi adds to the last log.
        [committed], [added] = logs, set(table.path.glob("x/.*.log.*[0-9]")) - logs
        committed.write_bytes(committed.read_bytes() + added.read_bytes())
        added.unlink()

    assert (
        f"{failed.stem} of"
        in table.write(("b", 2, "x"), options={"inlet.write.take-over": "all"}).stderr
    )
    for n in range(3, 7):
        table.write(("b", n, "x"))
    assert table.instants(*WRITES)[0] > failed.stem
    assert_both_read(table, spark, ("a", 2, "x"), ("b", 6, "x"))


@BOTH_TYPES
@pytest.mark.parametrize("spark", ["hudi", wide("hudi_old"), wide("hudi_new")], indirect=True)
def test_spark_rolls_back_a_commit_that_was_half_published(inlet, spark, table_type):
    table = new_table(inlet, table_type, spark)
    table.write(("a", 1, "x"), ("b", 1, "y"))
    committed = set(table.path.glob("[xy]/*"))
    crash(table, "hudi.move:2", ("a", 2, "x"), ("b", 2, "y"))
    moved = set(table.path.glob("[xy]/*")) - committed
    assert len(moved) == 2
    table.write_with_spark(spark, ("c", 1, "z"), options=SPARK_VERSION_6)
    assert table.instants("rollback")
    assert table_type == MOR or not any(file.exists() for file in moved)
    # Once the failed commit is older than the timeline, only the rollback keeps its rows out.
    (rollback,) = table.instants("rollback")
    shutil.rmtree(table.path / "_inlet")
    for n in range(2, 7):
        table.write(("c", n, "z"), options=SHORT_TIMELINE)
    assert table.instants(*WRITES)[0] > rollback
    assert_both_read(table, spark, ("a", 1, "x"), ("b", 1, "y"), ("c", 6, "z"))


@pytest.mark.parametrize("spark", ["hudi", wide("hudi_old"), wide("hudi_new")], indirect=True)
def test_spark_finishes_a_clean(inlet, spark):
    table = new_table(inlet, COW, spark, {"clean.retain_commits": 1})
    for n in range(-1, 2):
        table.write(("a", n, "x"))
    crash(table, "hudi.clean-requested:1", ("a", 2, "x"))
    [pending] = table.path.glob(".hoodie/*.clean.inflight")
    oldest = min(table.path.glob("x/*.parquet"), key=lambda file: file.stem[-17:])
    table.write_with_spark(spark, ("b", 1, "y"), options=SPARK_VERSION_6)
    assert pending.with_suffix("").exists()
    assert not oldest.exists()
    assert_both_read(table, spark, ("a", 2, "x"), ("b", 1, "y"))


def archived_history(table, write):
    """Makes six commits, and gives the second's time, which is archived."""
    times = []
    for n in range(6):
        write(("a", n, "x"), (f"k{n}", n, "x"))
        timeline = [file.name for file in table.path.glob(".hoodie/**/2*commit")]
        times.append(max(timeline)[:17])
    assert not any(name.startswith(times[1]) for name in timeline)
    return times[1]


CHANGES_SINCE_THE_SECOND = sorted(row for n in range(1, 6) for row in [("a", n), (f"k{n}", n)])


def stream_since(table, start):
    options = {"read.streaming.enabled": "true", "read.start-commit": start}
    script = f"{table.definition(options)}; SELECT * FROM t;"
    return sorted((row["id"], row["n"]) for row in table.inlet.query(script, "--catch-up"))


@pytest.mark.parametrize(
    ("spark", "table_type"),
    [("hudi", COW), wide("hudi_old", COW), wide("hudi_new", COW), wide("hudi_new", MOR)],
    indirect=["spark"],
)
def test_a_stream_reads_the_archive_of_spark(inlet, spark, table_type):
    table = SharedTable(inlet, table_type)
    options = SPARK | SPARK_SHORT_TIMELINE | {"hoodie.compact.inline": table_type == MOR}
    options["hoodie.compact.inline.max.delta.commits"] = 2
    start = archived_history(
        table, lambda *rows: table.write_with_spark(spark, *rows, options=options)
    )
    if table_type == COW:
        assert stream_since(table, start) == CHANGES_SINCE_THE_SECOND
    assert table.read() == [("a", 5, "x"), *((f"k{n}", n, "x") for n in range(6))]


def test_spark_reads_the_archive(inlet, hudi, metastore):
    table = new_table(inlet, MOR, options=SHORT_TIMELINE)
    start = archived_history(table, table.write)
    assert stream_since(table, start) == CHANGES_SINCE_THE_SECOND
    hudi.sql("DROP TABLE IF EXISTS archive_of_inlet")
    hudi.sql(f"CREATE TABLE archive_of_inlet USING hudi LOCATION '{table.uri}'")
    every = "limit => 9, start_ts => '0', end_ts => '9'"
    commits = hudi.sql(f"CALL show_archived_commits(table => 'archive_of_inlet', {every})")
    [second] = [commit for commit in commits if commit["commit_time"] == start]
    assert second["total_records_written"] == 3  # A new key has the base file rewritten.
    assert second["total_bytes_written"] > 0


@pytest.mark.wide
@BOTH_TYPES
def test_a_flink_stream_that_fell_behind_reads_the_archive(inlet, hudi_flink, table_type):
    table = new_table(inlet, table_type, options=SHORT_TIMELINE)
    start = archived_history(table, table.write)
    options = {
        "read.streaming.enabled": "true",
        "read.streaming.check-interval": 1,
        "read.start-commit": start,
    }
    rows = hudi_flink.run(table.definition(options), "SELECT * FROM t", limit=6)
    assert sorted(row["id"] for row in rows) == ["a", "k1", "k2", "k3", "k4", "k5"]
