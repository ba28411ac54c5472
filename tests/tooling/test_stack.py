"""The stack and the harness, which every other end-to-end test trusts."""

import ipaddress
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import stack
from harness import eventually, read_parquet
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
@pytest.mark.parametrize("name", ["kafka", "metastore", "hdfs", "s3"])
def test_server_listens_on_loopback_only(name, request):
    assert_listens_on_loopback_only(request.getfixturevalue(name).server.process)


def test_spark_listens_on_loopback_only(spark):
    spark.sql("SELECT 1")
    assert_listens_on_loopback_only(spark.server.process)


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


def test_flinks_configuration_stays_whole_while_it_is_written_again(tmp_path):
    """Any test may ask for the stack's variables while another's Flink client starts."""

    def read():
        return {path.name: path.read_text() for path in (tmp_path / "conf").glob("[!.]*")}

    stack.flink.configure(tmp_path, {"rest.port": 1})
    whole = read()
    with ThreadPoolExecutor(1) as pool:
        writes = [pool.submit(stack.flink.configure, tmp_path, {"rest.port": 1}) for _ in range(8)]
        while not writes[-1].done():
            assert read() == whole
        writes[-1].result()
