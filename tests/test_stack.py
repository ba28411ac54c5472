"""The stack and the harness, which every other end-to-end test trusts."""

import ipaddress
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import harness
import stack.hdfs
import stack.kafka
import stack.metastore
import stack.s3
from harness import Inlet, SparkError, eventually, read_parquet
from stack.errors import StackError
from stack.server import Server
from stack.stack import Stack


def assert_listens_on_loopback_only(process):
    sockets = process.net_connections("inet")
    bound = [s.laddr for s in sockets if s.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)]
    assert bound
    assert [a for a in bound if not ipaddress.ip_address(a.ip).is_loopback] == []


def run_stack(directory, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "stack", *arguments, "--dir", directory],
        env=os.environ | {"PYTHONPATH": str(Path(stack.__file__).parents[1])},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.usefixtures("shared_stack")
@pytest.mark.parametrize("name", ["kafka", "metastore", "hdfs", "hdfs_ha", "s3"])
def test_server_listens_on_loopback_only(name, request):
    assert_listens_on_loopback_only(request.getfixturevalue(name).server.process)


def test_spark_listens_on_loopback_only(spark):
    spark.sql("SELECT 1")
    assert_listens_on_loopback_only(psutil.Process(spark.process.pid))


def test_command_starts_once_reports_and_stops(private_stack):
    directory, server = private_stack.directory, private_stack["s3"]
    assert run_stack(directory, "up", "s3").returncode == 0
    first = server.process.pid
    assert run_stack(directory, "up", "s3").returncode == 0
    assert f"pid {first}" in run_stack(directory, "status").stdout
    assert f"S3_ENDPOINT={server.endpoint}\n" in (directory / "env").read_text()
    assert run_stack(directory, "env").stdout == (directory / "env").read_text()

    assert run_stack(directory, "down").returncode == 0
    assert not server.running
    assert (directory / "env").read_text() == ""


def test_unknown_service_is_refused_with_the_choices(tmp_path):
    result = run_stack(tmp_path, "up", "kafak")
    assert result.returncode == 2
    assert "kafka" in result.stderr


def test_failed_start_shows_the_log(tmp_path):
    class Broken(Server):
        name = "broken"

        def variables(self):
            return {}

        def _prepare(self):
            return ["sh", "-c", "echo no room left; exit 1"]

        def _probe(self):
            raise ConnectionRefusedError

    with pytest.raises(StackError, match=r"(?s)broken exited while starting.*no room left"):
        Broken(tmp_path).start()


def test_stale_pid_file_does_not_name_another_process(tmp_path):
    server = Stack(tmp_path)["kafka"]
    server.directory.mkdir()
    (server.directory / "pid").write_text(str(os.getpid()))
    assert not server.running


def test_kafka_keeps_its_records_when_killed(private_stack):
    server = private_stack.start(stack.kafka.Kafka, os.environ.get("INLET_TEST_KAFKA"))
    topic = harness.Kafka(server).create_topic()
    topic.produce("before")
    server.kill()
    assert not server.running
    server.start()
    topic.produce("after")
    assert [record.value for record in topic.records()] == [b"before", b"after"]


def test_metastore_keeps_its_databases_when_killed(private_stack):
    server = private_stack.start(stack.metastore.Metastore, os.environ.get("INLET_TEST_METASTORE"))
    metastore = harness.Metastore(server)
    database = metastore.create_database()
    server.kill()
    server.start()
    assert metastore.databases() == [database, "default"]


def test_s3_keeps_its_objects_when_killed(private_stack):
    s3 = harness.S3(private_stack.start(stack.s3.S3))
    uri = f"{s3.new_directory()}/file"
    s3.write(uri, b"kept")
    s3.server.kill()
    s3.server.start()
    assert s3.read(uri) == b"kept"


def test_hdfs_keeps_its_files_through_restarts(private_stack):
    hdfs = harness.Hdfs(private_stack.start(stack.hdfs.Hdfs))
    uri = f"{hdfs.new_directory()}/file"
    hdfs.write(uri, b"kept")
    hdfs.server.stop_namenode()
    with pytest.raises(StackError, match="no active NameNode"):
        hdfs.read(uri)
    hdfs.server.start_namenode()
    assert hdfs.read(uri) == b"kept"
    hdfs.server.kill()
    hdfs.server.start()
    assert hdfs.read(uri) == b"kept"


def test_hdfs_ha_fails_over(private_stack):
    hdfs = harness.Hdfs(private_stack.start(stack.hdfs.HdfsHa))
    server, directory = hdfs.server, hdfs.new_directory()
    hdfs.write(f"{directory}/a", b"a")
    server.failover()
    assert server.active_namenode() == 1
    hdfs.write(f"{directory}/b", b"b")
    server.stop_namenode(1)
    server.failover()
    server.start_namenode(1)
    assert server.active_namenode() == 0
    server.kill()
    server.start()
    assert [hdfs.read(f"{directory}/{name}") for name in hdfs.files(directory)] == [b"a", b"b"]


def test_topic_keeps_what_was_produced(kafka):
    topic = kafka.create_topic(2)
    topic.produce({"n": 1}, partition=1, key="k", timestamp=1000, headers={"h": b"v"})
    assert topic.records() == [harness.Record(1, 0, 1000, b"k", b'{"n": 1}', {"h": b"v"})]


def test_topic_grows_expires_and_has_group_offsets(kafka):
    topic = kafka.create_topic()
    topic.produce("a", "b", "c")
    topic.add_partitions()
    topic.produce(None, partition=1)
    topic.delete_records(before=2)
    assert topic.start_offsets() == {0: 2, 1: 0}
    assert topic.end_offsets() == {0: 3, 1: 1}

    group = harness.unique_name("group")
    assert topic.group_offsets(group) == {}
    topic.set_group_offsets(group, {0: 3})
    assert topic.group_offsets(group) == {0: 3}


def test_topic_can_be_made_again(kafka):
    topic = kafka.create_topic()
    topic.produce("old")
    topic.delete()
    kafka.create_topic(name=topic.name).produce(b"x" * (17 << 20))
    assert [(record.offset, len(record.value)) for record in topic.records()] == [(0, 17 << 20)]


@pytest.mark.parametrize("stored_as", ["PARQUET", "ORC"])
def test_spark_and_the_metastore_agree(spark, metastore, database, stored_as):
    table = f"{database}.t"
    spark.sql(
        f"CREATE TABLE {table} (ts TIMESTAMP, s STRING) PARTITIONED BY (p STRING)"
        f" STORED AS {stored_as} TBLPROPERTIES ('k' = 'v')"
    )
    spark.sql(f"INSERT INTO {table} VALUES (TIMESTAMP '2024-01-01 09:15:00.5', NULL, '沪:1')")

    assert metastore.tables(database) == ["t"]
    assert metastore.parameters(table)["k"] == "v"
    assert metastore.partitions(table) == {"p=沪%3A1": f"{metastore.location(table)}/p=沪%3A1"}
    for hive_serde, scan in ((True, "Scan hive"), (False, "FileScan")):
        assert scan in spark.sql(f"EXPLAIN SELECT * FROM {table}", hive_serde=hive_serde)[0]["plan"]
        assert spark.sql(f"SELECT * FROM {table}", hive_serde=hive_serde) == [
            {"ts": "2024-01-01 09:15:00.500000", "s": None, "p": "沪:1"}
        ]


@pytest.mark.parametrize("hive_serde", [True, False])
def test_spark_sees_files_added_behind_its_back(spark, metastore, database, hive_serde):
    table = f"{database}.t"
    spark.sql(f"CREATE TABLE {table} (n BIGINT) STORED AS PARQUET")
    for n in (1, 2):
        pq.write_table(pa.table({"n": [n]}), metastore.directory(table) / f"{n}.parquet")
        assert spark.sql(f"SELECT MAX(n) AS n FROM {table}", hive_serde=hive_serde) == [{"n": n}]


def test_spark_reports_an_error_and_carries_on(spark):
    with pytest.raises(SparkError, match="no_such_table"):
        spark.sql("SELECT * FROM no_such_table")
    assert spark.sql("SELECT current_timezone() AS zone") == [{"zone": "Asia/Shanghai"}]


@pytest.mark.parametrize("name", ["hdfs", "hdfs_ha", "s3"])
def test_table_on_remote_storage(spark, database, tmp_path, name, request):
    storage = request.getfixturevalue(name)
    table, location = f"{database}.t", f"{storage.new_directory()}/t"
    spark.sql(
        f"CREATE EXTERNAL TABLE {table} (n BIGINT) PARTITIONED BY (p STRING)"
        f" STORED AS PARQUET LOCATION '{location}'"
    )
    pq.write_table(pa.table({"n": [7]}), tmp_path / "file")
    storage.write(f"{location}/p=a%3Ab/file", (tmp_path / "file").read_bytes())
    storage.write(f"{location}/p=a%3Ab/_SUCCESS", b"")
    spark.sql(f"ALTER TABLE {table} ADD PARTITION (p = 'a:b')")

    rows = [{"n": 7, "p": "a:b"}]
    assert storage.files(location) == ["p=a%3Ab/_SUCCESS", "p=a%3Ab/file"]
    assert spark.sql(f"SELECT * FROM {table}") == rows
    assert spark.sql(f"SELECT * FROM {table}", hive_serde=False) == rows
    assert read_parquet(storage.download(location, tmp_path / "copy")) == rows
    storage.delete(location)
    assert storage.files(location) == []


def test_parquet_reader_skips_what_hive_skips(tmp_path):
    table = tmp_path / ".home" / "t"
    assert read_parquet(table) == []
    for n, name in enumerate(["h=09/part", "h=09/.part", "h=09/_part", "_x/h=09/part", ".x/part"]):
        (table / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"n": [n]}), table / name)
    assert read_parquet(table) == [{"n": 0, "h": "09"}]
    assert read_parquet(table, "SELECT COUNT(*) AS c FROM t") == [{"c": 1}]


def test_eventually_gives_the_value_or_fails():
    values = iter([None, [], [1]])
    assert eventually(lambda: next(values)) == [1]
    with pytest.raises(AssertionError, match="for rain"):
        eventually(lambda: False, timeout=0.05, what="rain")


@pytest.fixture
def shell(tmp_path):
    """A stand-in for inlet that runs its script with sh."""
    binary = tmp_path / "stand-in"
    binary.write_text('#!/bin/sh\n. "$2"\n')
    binary.chmod(0o755)
    command = Inlet(binary, tmp_path)
    yield command
    command.close()


def test_run_passes_arguments_and_checks_the_exit_code(shell):
    result = shell.run('shift 2; echo "$@" $E', "--fresh", vars={"K": 1}, env={"E": "e"})
    assert result.stdout == f"--home {shell.home} --fresh --var K=1 e\n"
    assert shell.query("""echo '{"n": 1}'""") == [{"n": 1}]
    assert shell.run("exit 2", check=False).exit_code == 2
    with pytest.raises(AssertionError, match="exited with 1:\nbroken"):
        shell.run("echo broken >&2; exit 1")


def test_job_can_be_watched_stopped_and_killed(shell):
    script = "trap 'exit 0' TERM; echo ready >&2; while :; do sleep 0.05; done"
    job = shell.start(script)
    job.until(lambda: "ready" in job.log)
    assert job.stop().exit_code == 0
    with pytest.raises(AssertionError, match="exited with 0"):
        job.until(lambda: False)
    assert shell.start(script).kill().exit_code == -signal.SIGKILL
