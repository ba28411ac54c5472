"""Encryption, ACLs and HTTPS: what the settings ask for is done, or refused by name."""

import base64

import pytest

from harness import read_parquet, unique_name
from harness.proxy import http_proxy
from harness.remote_table import INSERT, ROWS, SELECT, check_contract, s3_conf_dir
from harness.secured_cluster import environment, keytab_flags, open_cluster
from stack.files import write_site_xml

SSE = "x-amz-server-side-encryption"
CUSTOMER_KEY = base64.b64encode(bytes(range(32))).decode()


def creates_object(request):
    is_put = request.command == "PUT" and "partNumber" not in request.path
    return is_put or "?uploads" in request.path


@pytest.mark.parametrize(
    "settings",
    [
        ["s3.sse.enabled=true", "s3.upload-acl-type=BUCKET_OWNER_FULL_CONTROL"],
        ["presto.s3.sse.type=S3", "presto.s3.upload-acl-type=BUCKET_OWNER_FULL_CONTROL"],
        ["fs.s3a.encryption.algorithm=AES256", "fs.s3a.acl.default=BucketOwnerFullControl"],
    ],
    ids=["flink", "presto", "hadoop"],
)
def test_every_new_object_has_the_encryption_and_the_acl(inlet, s3, tmp_path, settings):
    directory, asked = s3.new_directory(), set()

    def watch(request, relay):
        if creates_object(request):
            asked.add((request.headers[SSE], request.headers["x-amz-acl"]))
        return relay()

    with http_proxy(s3.server.port(), watch) as address:
        flags = [f"-D{setting}" for setting in [*settings, f"s3.endpoint=http://{address}"]]
        log = inlet.run(INSERT, *s3.flags, *flags, vars={"PATH": directory}).stderr
    assert "warning" not in log
    assert asked == {("AES256", "bucket-owner-full-control")}
    assert read_parquet(s3.download(directory, tmp_path / "copy")) == ROWS


def test_files_under_the_users_own_key_are_read_only_with_it(inlet, s3):
    path = {"PATH": s3.new_directory()}
    keyed = [*s3.flags, "-Ds3.sse.type=SSE-C", f"-Ds3.encryption.key={CUSTOMER_KEY}"]
    inlet.run(INSERT, *keyed, vars=path)
    assert inlet.query(SELECT, *keyed, vars=path) == ROWS
    assert inlet.run(SELECT, *s3.flags, vars=path, check=False).exit_code == 1


@pytest.mark.wide
def test_uploads_in_parts_are_encrypted(inlet, s3, tmp_path):
    started = []

    def watch(request, relay):
        if "?uploads" in request.path:
            started.append(request.headers[SSE])
        return relay()

    with http_proxy(s3.server.port(), watch) as address:
        settings = {
            "fs.s3a.endpoint": f"http://{address}",
            "fs.s3a.encryption.algorithm": "AES256",
            "fs.s3a.multipart.size": "5M",
        }
        check_contract(inlet, s3.new_directory(), s3_conf_dir(s3, tmp_path, settings))
    assert set(started) == {"AES256"}


def test_a_service_that_does_not_encrypt_gets_no_row(inlet, s3):
    path = {"PATH": s3.new_directory()}

    def unconfirmed(request, relay):
        answer = relay()
        answer.headers.pop(SSE, None)
        return answer

    with http_proxy(s3.server.port(), unconfirmed) as address:
        flags = [*s3.flags, f"-Ds3.endpoint=http://{address}", "-Ds3.sse.type=S3"]
        error = inlet.run(INSERT, *flags, vars=path, check=False).stderr
        assert "set 's3.sse.enabled' to false" in error
        assert [name for name in s3.files(path["PATH"]) if "parquet" in name] == []
        inlet.run(INSERT, *flags, "-Ds3.sse.enabled=false", vars=path)
    assert inlet.query(SELECT, *s3.flags, vars=path) == ROWS


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("s3.iam-role", "s3.iam-role"),
        ("presto.s3.iam-role", "s3.iam-role"),
        ("presto.hive.s3.iam-role", "s3.iam-role"),
        ("flink.hadoop.fs.s3a.assumed.role.arn", "fs.s3a.assumed.role.arn"),
        ("s3.kms-key-id", "s3.kms-key-id"),
        ("s3.encryption-materials-provider", "s3.encryption-materials-provider"),
        ("s3.sse.kms-key", "s3.sse.kms-key"),
    ],
)
def test_a_protection_that_inlet_lacks_is_refused_by_name(inlet, s3, key, name):
    path = {"PATH": s3.new_directory()}
    result = inlet.run(INSERT, *s3.flags, f"-D{key}=x", vars=path, check=False)
    assert result.exit_code == 1
    assert f"'{name}'" in result.stderr.partition("error:")[2]
    assert s3.files(path["PATH"]) == []


def test_a_hudi_table_cannot_ask_for_encryption_of_its_own(inlet, s3):
    key = "fs.s3a.server-side-encryption-algorithm"
    script = f"""
        CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'hudi',
          'path' = '{s3.new_directory()}', 'hadoop.{key}' = 'AES256');
        INSERT INTO t VALUES (1); SELECT * FROM t;"""
    assert f"SET 'flink.hadoop.{key}'" in inlet.run(script, *s3.flags, check=False).stderr
    assert inlet.query(f"SET 'flink.hadoop.{key}' = 'AES256'; {script}", *s3.flags) == [{"n": 1}]


def test_hdfs_that_serves_both_is_reached_over_https(inlet, shared_stack):
    with open_cluster(shared_stack) as cluster:
        flags = [*keytab_flags(cluster), "-Dflink.hadoop.dfs.http.policy=HTTP_AND_HTTPS"]
        # Were HTTP chosen, it would be tried at this closed port.
        flags.append("-Dflink.hadoop.dfs.namenode.http-address=127.0.0.1:1")
        path = {"PATH": f"{cluster.hdfs.uri}/{unique_name('test')}"}
        env = environment(cluster, inlet)
        assert inlet.query(INSERT + "SELECT * FROM t;", *flags, vars=path, env=env) == ROWS


def test_hdfs_that_wants_privacy_gets_no_data_over_http_unasked(inlet, hdfs, tmp_path):
    site = hdfs.server.address_settings() | {"dfs.data.transfer.protection": "privacy"}
    write_site_xml(tmp_path / "hdfs-site.xml", site)
    path, env = {"PATH": hdfs.new_directory()}, {"HADOOP_CONF_DIR": tmp_path}
    error = inlet.run(INSERT, vars=path, env=env, check=False).stderr
    assert hdfs.files(path["PATH"]) == []
    advised = error.split("`")[1].split()
    assert inlet.query(INSERT + "SELECT * FROM t;", *advised, vars=path, env=env) == ROWS
