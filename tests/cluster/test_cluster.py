"""Jobs on a real standalone Flink cluster. The acceptance scripts run there too, in their tests."""

import shutil

import psutil
import pytest

from harness import eventually, read_parquet, read_with_hudi_rs
from harness.mirror import Mirror
from harness.numbered import NumberedJob

TWO_TASKS = "-Dparallelism.default=2"


@pytest.fixture
def numbers(inlet, kafka, metastore, cluster):
    job = NumberedJob(inlet, kafka, metastore, partitions=4)
    job.env |= cluster.place.env
    job.flags.append("-Drestart-strategy.exponential-delay.initial-backoff=100ms")
    return job


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def load_more(numbers, job):
    numbers.send()
    job.until(numbers.has_all, timeout=120)


def test_a_job_moves_to_the_cluster_and_back(numbers, cluster, inlet, metastore):
    numbers.send()
    numbers.catch_up()

    # The nodes must not need the submitting machine's site files.
    conf = shutil.copytree(metastore.conf_dir, inlet.directory / "hive-conf")
    script = numbers.script().replace(str(metastore.conf_dir), "hive-conf")
    job = numbers.start(script, *cluster.place.flags, TWO_TASKS)
    job.until(lambda: "goes to Flink" in job.log)
    shutil.rmtree(conf)
    load_more(numbers, job)
    [flink_job] = cluster.live_jobs()
    assert [vertex["parallelism"] for vertex in cluster.vertices(flink_job)] == [2, 1]
    assert "already running" in numbers.catch_up(check=False).stderr

    job.until(lambda: cluster.metrics(flink_job, "committer").get("publishedRows") == 50)
    job.until(lambda: cluster.metrics(flink_job, "Inlet task").get("rowsRead") == 25)
    job.until(lambda: "must pass" in job.log and "held back by Kafka partition" in job.log)
    # The second reason comes too soon to be logged at once, and no checkpoint follows it.
    for count, watermark in ((5, "05:06"), (4, "05:30")):
        numbers.send(count)
        job.until(lambda time=watermark: f"the watermark is 2026-03-05 {time}:00" in job.log)
    assert f"as Flink job {flink_job}" in inlet.command("status").stdout
    assert not (inlet.home / "jobs" / inlet.status()[0]["id"] / "submission").exists()

    for role in ("--task=1", "--tasks=2"):  # a task, then the committer
        workers = cluster.workers()
        assert len(workers) == 3
        next(worker for worker in workers if worker.cmdline()[-1] == role).kill()
        load_more(numbers, job)
        eventually(lambda workers=workers: all(map(has_ended, workers)))

    job.stop()
    assert cluster.live_jobs() == []
    assert inlet.status()[0]["state"] == "stopped"
    numbers.send()
    numbers.catch_up()
    assert numbers.has_all()
    assert numbers.registered() == numbers.complete_hours()


def test_a_detached_job_is_rescaled_from_a_savepoint(numbers, cluster, inlet):
    detached = [*cluster.place.flags, "--detach"]
    numbers.start("", *detached, TWO_TASKS).wait()
    numbers.send()
    eventually(lambda: [(j["state"], j["rows_read"]) for j in inlet.status()] == [("running", 25)])
    savepoint = cluster.stop_with_savepoint(cluster.live_jobs()[0], inlet.directory / "savepoints")
    eventually(lambda: inlet.status()[0]["state"] == "stopped")

    restore = f"-Dexecution.savepoint.path={savepoint}"
    job = numbers.start("", *cluster.place.flags, restore, "-Dparallelism.default=3")
    load_more(numbers, job)
    assert len(cluster.workers()) == 4
    cluster.cancel_all()
    assert "cancelled" in job.wait(check=False).stderr

    other = numbers.source() + numbers.table("other") + numbers.insert("other")
    refusal = numbers.start(other, *cluster.place.flags, restore).wait(check=False)
    assert "the savepoint is of Inlet's job" in refusal.stderr


def test_upserts_meet_through_flinks_network(inlet, cluster):
    script = """
        CREATE TABLE ids (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
          'fields.n.start' = '0', 'fields.n.end' = '299999', 'rows-per-second' = '100000');
        CREATE VIEW keyed AS SELECT MOD(n, 1000) AS id, n, '${PART}' AS part FROM ids;
        CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT, part STRING)
        WITH ('connector' = 'hudi', 'path' = 't', 'precombine.field' = 'n',
          'index.type' = 'BUCKET');
        INSERT INTO t SELECT * FROM keyed;
        SELECT COUNT(*) AS n FROM t"""
    flags = [
        *cluster.place.flags,
        "-Dparallelism.default=4",
        "-Dexecution.checkpointing.interval=200ms",
    ]
    result = inlet.run(script, *flags, "--output=csv", vars={"PART": "it's"}, env=cluster.place.env)
    assert "1000" in result.stdout
    rows = sorted(
        (row["id"], row["n"], row["part"]) for row in read_with_hudi_rs(inlet.directory / "t")
    )
    assert rows == [(key, 299_000 + key, "it's") for key in range(1000)]
    vertices = cluster.vertices(inlet.status()[0]["flink_job_id"])
    [shuffle] = [vertex for vertex in vertices if "shuffle" in vertex["name"]]
    assert shuffle["metrics"]["read-bytes"] > 1_000_000


def test_exchanges_in_a_row_share_flinks_network_without_deadlock(inlet, cluster):
    """The join makes forty rows of each, so every exchange after it runs out of credits."""
    script = """
        SET 'execution.runtime-mode' = 'batch';
        CREATE TABLE ids (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
          'fields.n.start' = '0', 'fields.n.end' = '7999', 'rows-per-second' = '1000000');
        CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, pairs BIGINT, total BIGINT)
        WITH ('connector' = 'hudi', 'path' = 't', 'index.type' = 'BUCKET');
        INSERT INTO t SELECT id, COUNT(*), SUM(CAST(place AS BIGINT)) FROM (
          SELECT b.n AS id, ROW_NUMBER() OVER (PARTITION BY a.n ORDER BY b.n) AS place
          FROM ids a JOIN ids b ON MOD(a.n, 200) = MOD(b.n, 200)) GROUP BY id"""
    flags = [*cluster.place.flags, "-Dparallelism.default=3", "-Dinlet.batch.rows=500"]
    inlet.run(script, *flags, env=cluster.place.env)
    rows = sorted(
        (row["id"], row["pairs"], row["total"]) for row in read_with_hudi_rs(inlet.directory / "t")
    )
    assert rows == [(n, 40, 40 * (n // 200 + 1)) for n in range(8000)]
    vertices = cluster.vertices(inlet.status()[0]["flink_job_id"])
    assert [vertex["parallelism"] for vertex in vertices if "shuffle" in vertex["name"]] == [3]


def test_a_column_added_in_mysql_reaches_every_worker(inlet, source, cluster):
    mirror = Mirror(inlet, source)
    mirror.options["inlet.schema-evolution"] = "true"
    source.insert("t", [(n, "old", n) for n in range(100)])
    flags = [*cluster.place.flags, TWO_TASKS, "-Dexecution.checkpointing.interval=200ms"]
    job = inlet.start(mirror.script(), *flags, env=cluster.place.env)
    job.until(lambda: mirror.rows() == mirror.source_rows())
    source.run("ALTER TABLE t ADD price DECIMAL(9, 2)", "UPDATE t SET price = id / 4")
    job.until(lambda: mirror.rows("id, price") == mirror.source_rows("id, price"))

    # A final error ends Flink's job too, and comes back to the command.
    source.run("TRUNCATE t")
    result = job.wait(check=False)
    assert (result.exit_code, cluster.live_jobs()) == (1, [])
    assert "TRUNCATE t" in result.stderr.partition("error:")[2]
    assert inlet.status()[0]["state"] == "failed"
    logs = [node.log for node in (cluster.manager, *cluster.nodes)]
    for file in [*logs, *inlet.home.glob("jobs/*/*")]:
        assert source.mysql.server.password not in file.read_text()


@pytest.mark.wide
def test_workers_die_with_their_taskmanager(numbers, cluster):
    job = numbers.start("", *cluster.place.flags, "-Dparallelism.default=4")
    load_more(numbers, job)
    workers = cluster.workers()
    for node in cluster.nodes:
        node.kill()
    eventually(lambda: all(map(has_ended, workers)), timeout=10)
    for node in cluster.nodes:
        node.start()
    load_more(numbers, job)


@pytest.mark.wide
def test_a_table_made_from_a_query_keeps_its_dead_letters(inlet, cluster):
    (inlet.directory / "in.jsonl").write_text('{"n": 1}\nnot JSON\n{"n": 2}\n')
    script = """SET 'inlet.dead-letter.path' = 'dead';
        CREATE TABLE a (n INT)
        WITH ('connector' = 'filesystem', 'path' = 'in.jsonl', 'format' = 'json');
        CREATE TABLE b WITH ('connector' = 'filesystem', 'path' = 'b', 'format' = 'parquet')
        AS SELECT n FROM a"""
    inlet.run(script, *cluster.place.flags, TWO_TASKS, env=cluster.place.env)
    assert read_parquet(inlet.directory / "b", "SELECT n FROM t ORDER BY n") == [{"n": 1}, {"n": 2}]
    assert len(read_parquet(inlet.directory / "dead", "SELECT * FROM t")) == 1


SOURCE = "CREATE TABLE a (n INT) WITH ('connector' = 'datagen');"


@pytest.mark.parametrize(
    ("sink", "cause"),
    [
        ("CREATE TABLE b (n INT) WITH ('connector' = 'print')", "this one writes none"),
        (
            "SET 'table.sql-dialect' = 'hive'; CREATE TABLE b (n INT) STORED AS parquet",
            "cannot reach the catalog 'default_catalog'",
        ),
    ],
)
def test_what_no_cluster_can_run_is_refused_first(inlet, cluster, sink, cause):
    script = f"{SOURCE}{sink}; INSERT INTO b SELECT n FROM a"
    assert cause in inlet.run(script, "--cluster", env=cluster.place.env, check=False).stderr
    assert not inlet.table_directory("b").exists()


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"PATH": "/nowhere"}, "FLINK_HOME is not set and no `flink` is on the PATH"),
        ({"FLINK_HOME": "/nowhere"}, "FLINK_HOME is /nowhere, which has no bin/flink"),
    ],
)
def test_a_missing_flink_is_named(inlet, env, cause):
    result = inlet.run(SOURCE, "--cluster", env=env, check=False)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_worker_refuses_other_input_than_flinks(inlet):
    result = inlet.command("worker", "--flink-job=a", "--tasks=1", stdin="SELECT 1;", check=False)
    assert "must come from Flink" in result.stderr
