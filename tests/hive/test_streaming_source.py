"""A Hive table as a stream: what arrives late, a rewrite, batch mode, and a chain under kills."""

import random

import pytest

from harness import read_parquet

QUICK = ("-D", "execution.checkpointing.interval=100ms")
FOLLOW = "'streaming-source.enable' = 'true', 'streaming-source.monitor-interval' = '50 ms'"


class Layers:
    """The Hive table `ods`, and `copy`, a directory that a job fills from it."""

    def __init__(self, inlet, metastore, database):
        self.inlet, self.metastore, self.database = inlet, metastore, database
        self.copy = inlet.directory / "copy"
        self.prelude = f"""
            CREATE CATALOG lake WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}');
            USE CATALOG lake; USE {database};"""

    def hive(self, statements):
        self.inlet.run(f"{self.prelude} SET table.sql-dialect = hive; {statements}")

    def follower(self, hint=""):
        script = f"""{self.prelude}
            CREATE TEMPORARY TABLE copy (id INT)
            WITH ('connector' = 'filesystem', 'path' = '{self.copy}', 'format' = 'parquet');
            INSERT INTO copy SELECT id FROM ods /*+ OPTIONS({FOLLOW}{hint}) */;"""
        return self.inlet.script_file(script, "follower.sql")

    def copied(self):
        if not list(self.copy.glob("part-*")):
            return []
        return [row["id"] for row in read_parquet(self.copy, "SELECT id FROM t ORDER BY id")]


@pytest.fixture
def layers(inlet, metastore, database):
    return Layers(inlet, metastore, database)


def test_late_files_and_late_partitions_are_read_once(inlet, layers):
    layers.hive("""CREATE TABLE ods (id INT) PARTITIONED BY (dt STRING) STORED AS ORC;
                   INSERT INTO ods VALUES (0, '2026-02-28'), (1, '2026-03-05');""")
    script = layers.follower(", 'streaming-source.consume-start-offset' = 'dt=2026-03-01'")
    job = inlet.start(script, *QUICK)
    job.until(lambda: layers.copied() == [1])
    layers.hive("INSERT INTO ods VALUES (2, '2026-03-05'), (3, '2026-03-02'), (4, 'a/b=c %');")
    job.until(lambda: layers.copied() == [1, 2, 3, 4])
    job.stop()

    layers.hive("INSERT INTO ods VALUES (5, '2026-03-02'), (0, '2026-02-28');")
    inlet.run(script, "--catch-up")
    assert layers.copied() == [1, 2, 3, 4, 5]


def test_a_rewrite_stops_the_job_and_its_advice_works(inlet, layers):
    layers.hive("CREATE TABLE ods (id INT); INSERT INTO ods VALUES (1), (2);")
    inlet.run(layers.follower(), "--catch-up")
    layers.hive("INSERT OVERWRITE ods SELECT * FROM ods;")

    stopped = inlet.run(layers.follower(), "--catch-up", check=False)
    assert "set 'inlet.streaming-source.on-rewrite' to 'skip'" in stopped.stderr
    edited = layers.follower(", 'inlet.streaming-source.on-rewrite' = 'skip'")
    inlet.run(edited, "--catch-up")
    layers.hive("INSERT INTO ods VALUES (3);")
    inlet.run(edited, "--catch-up")
    assert layers.copied() == [1, 2, 3]


def test_an_overwrite_that_is_half_done_gives_no_row_twice(inlet, layers):
    layers.hive("CREATE TABLE ods (id INT); INSERT INTO ods VALUES (1), (2);")
    script = layers.follower(", 'inlet.streaming-source.on-rewrite' = 'skip'")
    inlet.run(script, "--catch-up")
    overwrite = f"{layers.prelude} INSERT OVERWRITE ods SELECT * FROM ods;"
    crash = {"INLET_CRASH_AT": "publish.synced:1"}
    assert inlet.run(overwrite, env=crash, check=False).exit_code == -9

    assert "skipped 1 file" in inlet.run(script, "--catch-up").stderr
    assert layers.copied() == [1, 2]


@pytest.mark.parametrize("storage", ["hdfs", "s3"])
def test_a_remote_table_is_followed_from_a_time(inlet, layers, storage, request):
    remote = request.getfixturevalue(storage)
    flags = ["--catch-up", *(remote.flags if storage == "s3" else [])]
    env = {"HADOOP_CONF_DIR": remote.conf_dir} if storage == "hdfs" else {}
    table = f"""{layers.prelude} SET table.sql-dialect = hive;
        CREATE EXTERNAL TABLE ods (id INT) PARTITIONED BY (dt STRING)
        LOCATION '{remote.new_directory()}';"""
    script = layers.follower(""", 'streaming-source.partition-order' = 'create-time',
        'streaming-source.consume-start-offset' = '2020-01-01'""")
    for number in (1, 2):
        inlet.run(f"{table} INSERT INTO ods VALUES ({number}, 'a');", *flags, env=env)
        inlet.run(script, *flags, env=env)
    assert layers.copied() == [1, 2]


def test_a_checkpoint_keeps_a_few_bytes_of_each_file_that_was_read(inlet, layers):
    layers.hive("CREATE TABLE ods (id INT);")
    directory = layers.metastore.directory(f"{layers.database}.ods")
    for number in range(2000):
        (directory / f"file-{number}").write_text(f"{number}\n")
    job = inlet.start(layers.follower(), *QUICK)
    job.until(lambda: layers.copied() == list(range(2000)))
    job.until(lambda: len(inlet.status()[0]["sources"][0]["splits"]) == 1)
    (directory / ".draft").write_text("2000\n")
    (directory / ".draft").rename(directory / "last")
    job.until(lambda: layers.copied() == list(range(2001)))
    job.stop()

    files = (file for file in inlet.directory.rglob("*") if file.is_file())
    saved = (file for file in files if file.read_bytes().startswith(b"inlet-checkpoint"))
    newest = max(saved, key=lambda file: file.stat().st_mtime_ns)
    assert 2000 * 16 < newest.stat().st_size < 2000 * 20


def test_batch_mode_gives_what_a_followed_table_holds_now(inlet, tmp_path):
    (tmp_path / "watched").mkdir()
    (tmp_path / "watched" / "a.csv").write_text("10\n20\n")
    rows = inlet.query(f"""
        CREATE TABLE watched (id INT) WITH ('connector' = 'filesystem', 'format' = 'csv',
          'path' = '{tmp_path}/watched', 'source.monitor-interval' = '1 s');
        CREATE TABLE ods (id INT) WITH ('connector' = 'hive', {FOLLOW});
        SET 'execution.runtime-mode' = 'batch';
        INSERT INTO ods SELECT * FROM watched;
        SELECT SUM(id) AS total FROM ods;""")
    assert rows == [{"total": 30}]


@pytest.mark.parametrize("kills", [10, pytest.param(100, marks=pytest.mark.wide)])
def test_kafka_to_hive_to_another_table_is_exact_under_kills(inlet, kafka, layers, kills):
    topic = kafka.create_topic(partitions=2)
    layers.hive("""
        CREATE TABLE ods (id INT) PARTITIONED BY (dt STRING) STORED AS PARQUET TBLPROPERTIES (
          'sink.partition-commit.policy.kind' = 'metastore', 'auto-compaction' = 'true',
          'sink.shuffle-by-partition.enable' = 'false');""")
    loader = f"""{layers.prelude}
        {topic.table("events", "id INT, dt STRING").replace("TABLE", "TEMPORARY TABLE")}
        INSERT INTO ods SELECT * FROM events;"""
    scripts = [inlet.script_file(loader, "loader.sql"), layers.follower()]
    chance = random.Random(16)

    def start(script):
        return inlet.start(script, *QUICK, "-D", f"parallelism.default={chance.randint(1, 3)}")

    jobs = [start(script) for script in scripts]
    sent = 0
    for _ in range(kills):
        for partition in (0, 1):
            ids = range(sent, sent + 100)
            days = (f"2026-03-{chance.randint(1, 12):02}" for _ in ids)
            topic.produce(
                *({"id": i, "dt": dt} for i, dt in zip(ids, days, strict=True)), partition=partition
            )
            sent += len(ids)
            if partition == 0:
                jobs[1].until(lambda least=sent - 99: len(layers.copied()) >= least)
        victim = int(chance.random() < 0.7)
        jobs[victim].kill()
        jobs[victim] = start(scripts[victim])
    jobs[1].until(lambda: len(layers.copied()) >= sent)
    for job in jobs:
        job.stop()
    inlet.run(scripts[1], "--catch-up")

    assert layers.copied() == list(range(sent))
