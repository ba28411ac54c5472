"""The Hive sink against a real metastore, with Spark and DuckDB as the other readers."""

import json
from pathlib import Path

import pytest
from hive_metastore import ttypes

from harness import Hdfs, Inlet, Metastore, Spark, read_parquet, visible_files

HOURLY = """
  'sink.partition-commit.trigger' = 'partition-time',
  'sink.partition-commit.delay' = '1 h',
  'sink.partition-commit.policy.kind' = 'metastore,success-file',
  'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00'"""
INSERT = """
INSERT INTO orders SELECT id, DATE_FORMAT(t, 'yyyy-MM-dd'), DATE_FORMAT(t, 'HH') FROM arrivals;
"""
QUICK = ("-D", "execution.checkpointing.interval=100ms")


class Pipeline:
    """Files that arrive in a directory, loaded into hourly partitions of the table `orders`."""

    def __init__(self, metastore: Metastore, database: str, directory: Path) -> None:
        self.metastore = metastore
        self.table = f"{database}.orders"
        self.arrivals = directory / "arrivals"
        self.arrivals.mkdir()
        self.count = 0
        self.prelude = f"""
            CREATE CATALOG lake WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}');
            USE CATALOG lake; USE {database};
            CREATE TEMPORARY TABLE arrivals (id INT, t TIMESTAMP(3), WATERMARK FOR t AS t) WITH (
              'connector' = 'filesystem', 'path' = '{self.arrivals}', 'format' = 'json',
              'source.monitor-interval' = '50 ms');
            SET table.sql-dialect = hive;
        """

    def script(self, properties: str = HOURLY, location: object = None) -> str:
        external, place = ("EXTERNAL", f"LOCATION '{location}'") if location else ("", "")
        return f"""{self.prelude}
            CREATE {external} TABLE orders (id INT) PARTITIONED BY (dt STRING, hr STRING)
            STORED AS parquet {place} TBLPROPERTIES ({properties});
            {INSERT}"""

    def send(self, *times: str | None, suffix: str = "") -> None:
        """One file of rows, numbered on from 1, at these times of 5 March 2026."""
        lines = []
        for time in times:
            self.count += 1
            text = time and f"2026-03-05 {time}:00{suffix}"
            lines.append(json.dumps({"id": self.count, "t": text}))
        (self.arrivals / ".draft").write_text("\n".join(lines))
        (self.arrivals / ".draft").rename(self.arrivals / f"{self.count:04}.json")

    @property
    def directory(self) -> Path:
        return self.metastore.directory(self.table)

    def hours(self) -> list[str]:
        """The partitions in the metastore."""
        if "orders" not in self.metastore.tables(self.table.split(".")[0]):
            return []
        return [name.split("hr=")[1] for name in self.metastore.partitions(self.table)]


def ids(directory: Path) -> list[int]:
    return [row["id"] for row in read_parquet(directory, "SELECT id FROM t ORDER BY id")]


@pytest.fixture
def pipeline(metastore: Metastore, database: str, tmp_path: Path) -> Pipeline:
    return Pipeline(metastore, database, tmp_path)


def test_partitions_follow_the_watermark_and_say_why_they_wait(
    inlet: Inlet, pipeline: Pipeline
) -> None:
    pipeline.send("09:15", "10:59")
    job = inlet.start(pipeline.script(), *QUICK)
    job.until(lambda: pipeline.hours() == ["09"])
    reason = "the watermark is 2026-03-05 10:59:00 and must pass 2026-03-05 11:00:00"
    job.until(lambda: reason in job.log and reason in json.dumps(inlet.status()))

    pipeline.send("09:30", None, "11:01")
    job.until(lambda: pipeline.hours() == ["09", "10", "__HIVE_DEFAULT_PARTITION__"])
    log = job.stop().stderr
    assert "committed dt=2026-03-05/hr=09 with 1 late row" in log
    assert "a NULL or empty time" in log
    assert ids(pipeline.directory) == [1, 2, 3, 4, 5]
    assert len(list(pipeline.directory.rglob("_SUCCESS"))) == 3


def test_a_quiet_source_commits_after_the_idle_timeout(inlet: Inlet, pipeline: Pipeline) -> None:
    pipeline.send("09:15")
    job = inlet.start(pipeline.script(), *QUICK, "-D", "inlet.partition-commit.idle-timeout=500ms")
    job.until(lambda: pipeline.hours() == ["09"])


def test_process_time_waits_for_the_delay(inlet: Inlet, pipeline: Pipeline) -> None:
    properties = """'sink.partition-commit.policy.kind' = 'metastore',
        'sink.partition-commit.delay' = '1 d'"""
    pipeline.send("09:15")
    log = inlet.run(pipeline.script(properties), "--catch-up").stderr
    assert "its first row + 'sink.partition-commit.delay' of 1 d" in log
    assert (ids(pipeline.directory), pipeline.hours()) == ([1], [])

    job = inlet.start(pipeline.script(properties.replace("1 d", "1 s")), *QUICK)
    job.until(lambda: pipeline.hours() == ["09"])
    job.stop()
    assert not list(pipeline.directory.rglob("_SUCCESS"))


def test_an_instant_watermark_is_read_in_the_watermark_time_zone(
    inlet: Inlet, pipeline: Pipeline
) -> None:
    properties = """
        'sink.partition-commit.trigger' = 'partition-time',
        'sink.partition-commit.delay' = '1 h',
        'sink.partition-commit.policy.kind' = 'success-file,metastore',
        'sink.partition-commit.success-file.name' = '_DONE',
        'partition.time-extractor.timestamp-pattern' = '$dt$hr',
        'partition.time-extractor.timestamp-formatter' = 'yyyy-MM-ddHH'"""
    pipeline.prelude = pipeline.prelude.replace("TIMESTAMP(3)", "TIMESTAMP_LTZ(3)")
    pipeline.send("01:15", "02:01", suffix="Z")
    flags = ("--catch-up", "-D", "table.local-time-zone=Asia/Shanghai")
    log = inlet.run(pipeline.script(properties), *flags).stderr
    assert "partitions commit 8 h too late: set it to 'Asia/Shanghai'" in log
    assert pipeline.hours() == []

    properties += ", 'sink.partition-commit.watermark-time-zone' = 'Asia/Shanghai'"
    inlet.run(pipeline.script(properties), *flags)
    assert pipeline.hours() == ["09"]
    assert [done.parent.name for done in pipeline.directory.rglob("_DONE")] == ["hr=09"]


def test_a_time_that_does_not_parse_commits_nothing(inlet: Inlet, pipeline: Pipeline) -> None:
    pipeline.send("09:15", "11:00")
    result = inlet.run(pipeline.script(HOURLY.replace(":00:00", "")), "--catch-up", check=False)
    assert result.exit_code == 1
    assert "'2026-03-05 09' is not a time" in result.stderr
    assert "'partition.time-extractor.timestamp-pattern'" in result.stderr
    assert ids(pipeline.directory) == []
    inlet.run(pipeline.script(), "--catch-up")
    assert (ids(pipeline.directory), pipeline.hours()) == ([1, 2], ["09"])


def test_dropping_the_table_stops_the_job(inlet: Inlet, pipeline: Pipeline, tmp_path: Path) -> None:
    pipeline.send("09:15", "10:01")
    job = inlet.start(pipeline.script(location=tmp_path / "orders"), *QUICK)
    job.until(lambda: "committed dt=2026-03-05/hr=09" in job.log)
    with pipeline.metastore.server.client() as client:
        client.drop_table(*pipeline.table.split("."), deleteData=False)
    pipeline.send("10:02")
    assert "was dropped or renamed while this job was writing" in job.wait(check=False).stderr

    # The table is external, so the script creates it again over its files.
    inlet.run(pipeline.script(location=tmp_path / "orders"), "--catch-up")
    assert (ids(tmp_path / "orders"), pipeline.hours()) == ([1, 2, 3], ["09"])


def test_compaction_on_commit_leaves_one_file(inlet: Inlet, pipeline: Pipeline) -> None:
    script = pipeline.script(HOURLY + ", 'inlet.compaction.on-commit' = 'true'")
    for time in ("09:10", "09:20"):
        pipeline.send(time)
        log = inlet.run(script, "--catch-up").stderr
        assert "starts over" not in log
        assert visible_files(pipeline.directory) == []
    pipeline.send("09:30", "10:01")
    crash = {"INLET_CRASH_AT": "publish.moved:1"}
    assert inlet.run(script, "--catch-up", env=crash, check=False).exit_code == -9
    inlet.run(script, "--catch-up")
    assert (ids(pipeline.directory), pipeline.hours()) == ([1, 2, 3], ["09"])
    assert len(visible_files(pipeline.directory)) == 1
    assert len(list(pipeline.directory.rglob("*.inprogress"))) == 1


@pytest.mark.parametrize("storage", ["hdfs", "s3"])
def test_remote_tables_get_each_row_once(
    inlet: Inlet, pipeline: Pipeline, tmp_path: Path, storage: str, request: pytest.FixtureRequest
) -> None:
    remote = request.getfixturevalue(storage)
    location = remote.new_directory()
    script = pipeline.script(HOURLY + ", 'inlet.compaction.on-commit' = 'true'", location)
    flags = ["--catch-up", *(remote.flags if storage == "s3" else [])]
    env = {"HADOOP_CONF_DIR": remote.conf_dir} if storage == "hdfs" else {}
    pipeline.send("09:10")
    inlet.run(script, *flags, env=env)
    pipeline.send("09:20", "10:01", "11:01")
    crash = {"INLET_CRASH_AT": "publish.moved:1"}
    assert inlet.run(script, *flags, env=env | crash, check=False).exit_code == -9
    rows = inlet.query(script, *flags, env=env)
    rows += inlet.query(pipeline.prelude + "SELECT id FROM orders ORDER BY id;", *flags, env=env)
    assert rows == [{"id": 1}, {"id": 2}, {"id": 3}]
    assert ids(remote.download(location, tmp_path / "copy")) == [1, 2, 3]
    assert pipeline.hours() == ["09", "10"]
    assert sum(name.endswith("/_SUCCESS") for name in remote.files(location)) == 2


def test_a_partition_on_another_file_system_gets_its_files_there(
    inlet: Inlet, pipeline: Pipeline, hdfs: Hdfs, tmp_path: Path
) -> None:
    location = hdfs.new_directory()
    add = "ALTER TABLE orders ADD IF NOT EXISTS PARTITION (dt='2026-03-05', hr='09') LOCATION"
    script = pipeline.script().replace(INSERT, f"{add} '{location}'; {INSERT}")
    env = {"HADOOP_CONF_DIR": hdfs.conf_dir}
    pipeline.send("09:15", "10:01")
    for step in ("publish.copied", "publish.synced"):
        crash = env | {"INLET_CRASH_AT": f"{step}:1"}
        assert inlet.run(script, "--catch-up", env=crash, check=False).exit_code == -9
    inlet.run(script, "--catch-up", env=env)
    assert ids(hdfs.download(location, tmp_path / "copy")) == [1]
    assert "_SUCCESS" in hdfs.files(location)
    assert ids(pipeline.directory) == [2]
    assert not list(pipeline.directory.rglob("*.inprogress"))


def test_stale_statistics_are_cleared(inlet: Inlet, pipeline: Pipeline, database: str) -> None:
    metastore = pipeline.metastore
    inserts = """
        INSERT INTO flat VALUES (1);
        INSERT INTO daily PARTITION (dt = 'today') VALUES (1);"""
    inlet.run(f"""{pipeline.prelude}
        CREATE TABLE flat (id INT); CREATE TABLE daily (id INT) PARTITIONED BY (dt STRING);
        ALTER TABLE daily ADD PARTITION (dt = 'today');""")

    def read() -> list:
        flat = metastore.table(f"{database}.flat")
        return [flat, metastore.partition(f"{database}.daily", "dt=today")]

    # As Hive leaves them after CREATE TABLE or ANALYZE.
    accurate = {"COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}', "numRows": "0", "mine": "kept"}
    table, partition = read()
    table.parameters |= accurate
    partition.parameters |= accurate
    by_task = ttypes.EnvironmentContext({"DO_NOT_UPDATE_STATS": "true"})
    with metastore.server.client() as client:
        client.alter_table_with_environment_context(database, "flat", table, by_task)
        client.alter_partition_with_environment_context(database, "daily", partition, by_task)
    assert all(accurate.items() <= each.parameters.items() for each in read())

    inlet.run(pipeline.prelude + inserts)
    assert [accurate.keys() & each.parameters.keys() for each in read()] == [{"mine"}, {"mine"}]


def test_transactional_and_bucketed_tables_are_refused(
    inlet: Inlet, pipeline: Pipeline, database: str
) -> None:
    inlet.run(pipeline.prelude + "CREATE TABLE plain (id INT) STORED AS orc;")
    for name, parameters in {"bucketed": {}, "transactional": {"transactional": "true"}}.items():
        table = pipeline.metastore.table(f"{database}.plain")
        table.tableName, table.parameters = f"t_{name}", parameters
        table.sd.location, table.sd.numBuckets, table.sd.bucketCols = None, 2, ["id"]
        with pipeline.metastore.server.client() as client:
            client.create_table(table)
        result = inlet.run(f"{pipeline.prelude} INSERT INTO t_{name} VALUES (1);", check=False)
        assert result.exit_code == 1
        assert f" {name} " in result.stderr
        assert not list(pipeline.metastore.directory(f"{database}.t_{name}").glob("*"))


def test_spark_reads_static_dynamic_escaped_and_overwritten_partitions(
    inlet: Inlet, pipeline: Pipeline, spark: Spark, database: str, tmp_path: Path
) -> None:
    location = tmp_path / "my orders"
    inlet.run(f"""{pipeline.prelude}
        CREATE TABLE orders (id INT) PARTITIONED BY (dt STRING, hr STRING)
        STORED AS parquet LOCATION '{location}';
        INSERT INTO orders VALUES (1, '../x', 'a/b'), (2, '50% off', ''), (3, 'old', 'a');
        INSERT INTO orders PARTITION (dt = '10:30', hr) VALUES (4, 'k=v');
        INSERT INTO orders PARTITION (dt = 'old', hr = 'b') VALUES (5);
        INSERT OVERWRITE TABLE orders PARTITION (dt = 'old', hr) VALUES (6, 'a');""")
    assert {file.parents[2] for file in visible_files(location)} == {location}
    rows = spark.sql(f"SELECT * FROM {pipeline.table} ORDER BY id", hive_serde=False)
    assert [(row["id"], row["dt"], row.get("hr")) for row in rows] == [
        (1, "../x", "a/b"),
        (2, "50% off", None),
        (4, "10:30", "k=v"),
        (5, "old", "b"),
        (6, "old", "a"),
    ]


def test_spark_reads_orc_and_text_with_each_codec(
    inlet: Inlet, pipeline: Pipeline, spark: Spark, database: str
) -> None:
    # Each partition is named after its codec.
    codecs = {"orc": ["none", "zlib", "snappy"], "textfile": ["gzip", "bzip2", "deflate", "snappy"]}
    options = {"orc": "orc.compress", "textfile": "inlet.compression"}
    for form, names in codecs.items():
        script = f"""{pipeline.prelude} SET execution.runtime-mode = batch;
            CREATE TABLE t_{form} (note STRING) PARTITIONED BY (codec STRING) STORED AS {form};
            SET table.sql-dialect = default;"""
        for name in names:
            script += f"""INSERT INTO t_{form} /*+ OPTIONS('{options[form]}' = '{name}') */
                VALUES ('第一', '{name}');"""
        expected = [{"note": "第一", "codec": name} for name in sorted(names)]
        query = f"SELECT * FROM {database}.t_{form} ORDER BY codec"
        assert inlet.query(script + query) == expected
        assert spark.sql(query) == expected
        files = visible_files(pipeline.metastore.directory(f"{database}.t_{form}"))
        assert len({file.read_bytes() for file in files}) == len(names)


def test_tables_that_spark_made_are_written_as_spark_expects(
    inlet: Inlet, pipeline: Pipeline, spark: Spark, database: str, tmp_path: Path
) -> None:
    columns = "id INT, Note STRING, price DECIMAL(5, 2)"
    shapes = {
        "native": f"({columns}, day DATE) USING parquet PARTITIONED BY (day)",
        "columnar": f"({columns}) PARTITIONED BY (day DATE) STORED AS orc",
        "delimited": f"({columns}) PARTITIONED BY (day DATE) "
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'",
    }
    script = pipeline.prelude + "SET execution.runtime-mode = batch;"
    for table, shape in shapes.items():
        spark.sql(f"CREATE TABLE {database}.{table} {shape}")
        spark.sql(
            f"ALTER TABLE {database}.{table} ADD PARTITION (day = '2026-03-05')"
            f" LOCATION 'file:{tmp_path / table}'"
        )
        script += f"""INSERT INTO {table} VALUES
            (1, '第一', 1.50, DATE '2026-03-05'), (2, NULL, NULL, DATE '2026-03-06');"""
    spark.sql(f"INSERT INTO {database}.native VALUES (3, 'by Spark', 3, DATE '2026-03-06')")
    query = "SELECT note FROM native WHERE `day` = DATE '2026-03-06' AND id = 3;"
    assert inlet.query(script + query) == [{"note": "by Spark"}]

    for table in shapes:
        assert len(visible_files(tmp_path / table)) == 1
        assert spark.sql(
            f"SELECT concat_ws(' ', id, note, price, day) AS line FROM {database}.{table}"
            " WHERE id < 3 ORDER BY id",
            hive_serde=False,
        ) == [{"line": "1 第一 1.50 2026-03-05"}, {"line": "2 2026-03-06"}]

    spark.sql(f"CREATE TABLE {database}.hashed (id INT) USING orc CLUSTERED BY (id) INTO 2 BUCKETS")
    refused = inlet.run(pipeline.prelude + "INSERT INTO hashed VALUES (1);", check=False)
    assert "bucketed table" in refused.stderr
