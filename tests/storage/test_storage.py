"""HDFS and S3: the contract of src/storage on real servers, and scripts that use them."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
import stack.hdfs
from harness import read_parquet
from harness.proxy import Answer, http_proxy
from harness.remote_table import INSERT, ROWS, SELECT, check_contract, s3_conf_dir
from stack.ports import HOST


def check_outage(inlet, directory, conf_dir):
    inlet.contract(
        "storage_test",
        "StorageOutage.*",
        {"INLET_TEST_OUTAGE": directory, "HADOOP_CONF_DIR": conf_dir},
    )


def test_hdfs_keeps_the_contract(inlet, hdfs):
    check_contract(inlet, hdfs.new_directory(), hdfs.conf_dir)


def test_s3_keeps_the_contract(inlet, s3, tmp_path):
    small_parts = {"fs.s3a.multipart.size": "5M", "fs.s3a.multipart.threshold": "5M"}
    check_contract(inlet, s3.new_directory(), s3_conf_dir(s3, tmp_path, small_parts))


def test_hdfs_pair_is_followed_through_failover_and_outages_are_transient(inlet, private_stack):
    hdfs = harness.Hdfs(private_stack.start(stack.hdfs.HdfsHa))
    directory, moves = hdfs.new_directory(), "StorageContract.Move*"
    hdfs.write(f"{directory}/file", b"x")
    hdfs.server.failover()
    check_contract(inlet, directory, hdfs.conf_dir, moves)  # The first is a standby.
    hdfs.server.stop_namenode(0)
    check_contract(inlet, directory, hdfs.conf_dir, moves)
    hdfs.server.set_safe_mode(True)
    check_outage(inlet, directory, hdfs.conf_dir)
    hdfs.server.stop_namenode(1)
    check_outage(inlet, directory, hdfs.conf_dir)


def test_s3_outage_is_transient(inlet, s3, tmp_path):
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        endpoint = {"fs.s3a.endpoint": f"http://{HOST}:{deaf.getsockname()[1]}"}
        check_outage(inlet, s3.new_directory(), s3_conf_dir(s3, tmp_path, endpoint))


def test_s3_failures_that_pass_are_retried_and_lose_nothing(inlet, s3, tmp_path):
    error = b"<Error><Code>InternalError</Code><Message>try again</Message></Error>"
    faults = {"upload": [Answer(503, error)], "copy": [Answer(200, error)]}

    def fault(request, relay):
        kind = "copy" if "x-amz-copy-source" in request.headers else "upload"
        return faults[kind].pop() if request.command == "PUT" and faults[kind] else relay()

    with http_proxy(s3.server.port(), fault) as address:
        conf_dir = s3_conf_dir(s3, tmp_path, {"fs.s3a.endpoint": f"http://{address}"})
        check_contract(inlet, s3.new_directory(), conf_dir, "StorageContract.Move*")
    assert faults == {"upload": [], "copy": []}


def test_s3_that_ignores_conditions_is_refused(inlet, s3):
    directory = s3.new_directory()

    def fault(request, relay):
        return Answer(200) if "If-None-Match" in request.headers else relay()

    with http_proxy(s3.server.port(), fault) as address:
        flags = [*s3.flags, f"-Ds3.endpoint=http://{address}"]
        result = inlet.run(INSERT, *flags, vars={"PATH": directory}, check=False)
    assert result.exit_code == 1
    assert "ignores If-None-Match" in result.stderr
    assert s3.files(directory) == []


def test_s3_table_is_written_and_read_with_keys_from_anywhere(inlet, s3, tmp_path):
    directory = s3.new_directory("s3")
    path = {"PATH": directory}
    inlet.run(INSERT, *s3.flags, vars=path)
    assert read_parquet(s3.download(directory, tmp_path / "copy")) == ROWS

    endpoint = ("-D", f"fs.s3a.endpoint={s3.endpoint}")
    home = {"HOME": tmp_path}
    assert "no keys for S3" in inlet.run(SELECT, *endpoint, vars=path, env=home, check=False).stderr
    keys = {"AWS_ACCESS_KEY_ID": s3.access_key, "AWS_SECRET_ACCESS_KEY": s3.secret_key}
    assert inlet.query(SELECT, *endpoint, vars=path, env=home | keys) == ROWS
    profile = tmp_path / "profile"
    profile.write_text("[default]\n" + "".join(f"{k.lower()}={v}\n" for k, v in keys.items()))
    env = home | {"AWS_SHARED_CREDENTIALS_FILE": profile}
    assert inlet.query(SELECT, *endpoint, vars=path, env=env) == ROWS


def test_s3_mistakes_are_named_without_the_secret(inlet, s3):
    flags = [flag.replace(s3.secret_key, "wrong-secret") for flag in s3.flags]
    result = inlet.run(INSERT, *flags, vars={"PATH": s3.new_directory()}, check=False)
    assert "check 's3.access-key'" in result.stderr
    assert "wrong-secret" not in result.stderr
    result = inlet.run(SELECT, *s3.flags, vars={"PATH": "s3://no-such-bucket/t"}, check=False)
    assert "the bucket does not exist" in result.stderr


def test_s3_directory_of_several_pages_is_read_whole(inlet, s3):
    directory = s3.new_directory()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: s3.write(f"{directory}/.{n}", b""), range(1000)))
    s3.write(f"{directory}/last", b"1\n")
    script = f"""
        CREATE TABLE t (n INT)
          WITH ('connector' = 'filesystem', 'path' = '{directory}', 'format' = 'csv');
        SELECT n FROM t;"""
    assert inlet.query(script, *s3.flags) == [{"n": 1}]


def test_hdfs_table_is_found_by_every_spelling_and_setting(inlet, hdfs, tmp_path):
    directory = hdfs.new_directory()
    path = directory.removeprefix(hdfs.uri)
    conf = {"HADOOP_CONF_DIR": hdfs.conf_dir}
    inlet.run(INSERT, vars={"PATH": directory}, env=conf)
    assert read_parquet(hdfs.download(directory, tmp_path / "copy")) == ROWS

    assert inlet.query(SELECT, vars={"PATH": f"hdfs://{HOST}{path}"}, env=conf) == ROWS
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc" / "hadoop").symlink_to(hdfs.conf_dir)
    home = {"HADOOP_HOME": tmp_path}
    assert inlet.query(SELECT, vars={"PATH": f"hdfs://{path}"}, env=home) == ROWS
    web = f"flink.hadoop.dfs.namenode.http-address={HOST}:{hdfs.server.http_port(0)}"
    assert inlet.query(SELECT, "-D", web, vars={"PATH": directory}) == ROWS


def test_hdfs_files_belong_to_hadoop_user_name(inlet, hdfs):
    directory = hdfs.new_directory()
    env = {"HADOOP_CONF_DIR": hdfs.conf_dir, "HADOOP_USER_NAME": "etl"}
    umask = ("-D", "flink.hadoop.fs.permissions.umask-mode=027")
    inlet.run(INSERT, *umask, vars={"PATH": f"{directory}/t"}, env=env)
    file = next(name for name in hdfs.files(directory) if name.endswith(".parquet"))
    status = hdfs.call("GET", f"{directory}/{file}", "GETFILESTATUS").decode()
    assert '"owner":"etl"' in status
    assert '"permission":"640"' in status

    env["HADOOP_USER_NAME"] = "guest"
    result = inlet.run(INSERT, vars={"PATH": f"{directory}/t"}, env=env, check=False)
    assert result.exit_code == 1
    assert "Permission denied: user=guest" in result.stderr
    assert "HADOOP_USER_NAME" in result.stderr


@pytest.mark.parametrize("name", ["hdfs", "s3"])
def test_hive_table_on_remote_storage_is_read_by_spark(
    inlet, metastore, database, hdfs, s3, spark, name
):
    location = {"hdfs": hdfs, "s3": s3}[name].new_directory()
    hive_conf_dir = hdfs.new_directory()
    hdfs.write(
        f"{hive_conf_dir}/hive-site.xml", (metastore.conf_dir / "hive-site.xml").read_bytes()
    )
    inlet.run(
        f"""
        CREATE CATALOG hive WITH ('type' = 'hive', 'default-database' = '{database}',
          'hive-conf-dir' = '{hive_conf_dir}', 'hadoop-conf-dir' = '{hdfs.conf_dir}');
        USE CATALOG hive;
        SET table.sql-dialect = hive;
        CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (p STRING) STORED AS PARQUET
          LOCATION '{location}' TBLPROPERTIES ('sink.partition-commit.policy.kind' = 'metastore');
        SET table.sql-dialect = default;
        INSERT INTO t VALUES (1, 'a:b 沪+');""",
        *s3.flags,
    )
    assert spark.sql(f"SELECT * FROM {database}.t") == ROWS
