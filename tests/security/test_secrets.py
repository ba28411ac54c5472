"""No secret is printed, and one that came from a variable is not stored."""

import zipfile

import pytest

from harness import read_with_hudi_rs, unique_name
from harness.dashboard import Dashboard

SECRET = "Zq7xZq7x"
REGISTRY = f"https://ann:{SECRET}@127.0.0.1:1"
COLUMNS = "id INT, PRIMARY KEY (id) NOT ENFORCED"
RIGHTS = "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*"


def assert_no_secret(*texts):
    assert [text for text in texts if SECRET[:4] in text] == []


def files_with_the_secret(directory):
    """The harness keeps each script and its output directly in the test's directory."""
    files = (file for file in directory.glob("*/**/*") if file.is_file())
    return [file for file in files if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    "option",
    [
        f"'password' = ‘a {SECRET}’",
        f"‘password’ = ‘{SECRET}’",
        f"'password' = 'a'{SECRET}'",
        f"'password' = 'a' b c d {SECRET}'",
        f"'password' = 'a';{SECRET}'",
        f"'password' = '{SECRET}’",
        f"'password'：'{SECRET}'",
        f"'url' = '{REGISTRY}' oops",
        f"'url' = 'jdbc:mysql://db/shop?password={SECRET}' oops",
    ],
)
def test_a_syntax_error_quotes_no_secret(inlet, option):
    script = inlet.script_file(f"""
        CREATE TABLE t (id INT) WITH (
          {option},
          'connector' = 'mysql-cdc');
        CREATE TABLE u (id INT) WITH ('password' = '{SECRET}');""")
    result = inlet.command("check", script, check=False)
    assert f"{script}:3:" in result.stderr
    assert_no_secret(result.stderr)


@pytest.mark.parametrize("line", ["s3.secret-key {}", "s3.secret-key={}:x", "s3.secret-key={} x"])
def test_a_mistyped_setting_quotes_no_secret(inlet, line):
    (inlet.directory / "flink-conf.yaml").write_text(line.format(SECRET))
    result = inlet.run("SET;", "--conf", "flink-conf.yaml", check=False)
    assert "s3.secret-key" in result.stdout + result.stderr
    assert_no_secret(result.stdout, result.stderr)


def test_a_misplaced_flag_quotes_no_secret(inlet):
    result = inlet.command("status", f"-Ds3.secret-key={SECRET}", check=False)
    assert "s3.secret-key" in result.stderr
    assert_no_secret(result.stderr)


def test_a_secret_that_the_environment_lacks_is_named(inlet):
    flags = ("--var", "THE_PASSWORD")
    script = "SELECT '${THE_PASSWORD}' AS s"
    assert "export it, or write NAME=value" in inlet.run(script, *flags, check=False).stderr
    assert inlet.query(script, *flags, env={"THE_PASSWORD": "x"}) == [{"s": "x"}]


def test_no_listing_shows_a_secret(inlet):
    result = inlet.run(f"""
        SET 'env.java.opts' = '-Djavax.net.ssl.keyStorePassword={SECRET}';
        SET 'fs.s3a.server-side-encryption.key' = '{SECRET}';
        SET 'metrics.reporter.push.hostUrl' = '{REGISTRY}';
        ADD JAR '{REGISTRY}/a.jar';
        CREATE DATABASE d WITH ('url' = '{REGISTRY}', 'api_key' = '{SECRET}');
        CREATE TABLE t (id INT) WITH ('connector' = 'kafka', 'topic' = 't',
          'properties.bootstrap.servers' = '127.0.0.1:1', 'scan.startup.mode' = 'earliest-offset',
          'format' = 'avro-confluent', 'avro-confluent.url' = '{REGISTRY}');
        CREATE VIEW v AS SELECT id FROM t
          /*+ OPTIONS('properties.ssl.key.password' = 'it''s {SECRET}', 'topic' = 'other') */;
        SET; SHOW CREATE TABLE t; SHOW CREATE VIEW v; DESCRIBE DATABASE EXTENDED d; DESCRIBE v;
        EXPLAIN SELECT * FROM v;""")
    assert "'https://ann:******@127.0.0.1:1'" in result.stdout
    assert "'topic' = 'other'" in result.stdout
    assert_no_secret(result.stdout, result.stderr)


def test_the_notice_of_an_edit_shows_no_secret(inlet):
    table = "CREATE TABLE t (id INT) WITH ('connector' = 'hive', 'source' = '{}')"
    inlet.run(table.format(REGISTRY))
    notice = inlet.run(table.format(f"jdbc:mysql://db/shop?password={SECRET}")).stderr
    assert "option 'source'" in notice
    assert_no_secret(notice)


@pytest.mark.parametrize(
    "options",
    [
        "'connector' = 'filesystem', 'path' = 'file://${LOGIN}@localhost/t'",
        "'connector' = 'filesystem', 'path' = 'oss://${LOGIN}@bucket/t'",
        "'connector' = 'kafka', 'topic' = 't', 'scan.startup.mode' = 'earliest-offset',"
        " 'properties.bootstrap.servers' = 'SASL_SSL://${LOGIN}@127.0.0.1:1'",
    ],
)
def test_an_address_with_a_password_is_refused(inlet, options):
    script = f"CREATE TABLE t (id INT) WITH ('format' = 'json', {options}); SELECT * FROM t"
    result = inlet.run(script, vars={"LOGIN": f"ann:{SECRET}"}, check=False)
    assert "cannot hold a" in result.stderr
    assert_no_secret(result.stderr)


def test_the_shell_remembers_no_url_with_a_password(inlet):
    shell = inlet.on_terminal("sql")
    shell.expect("inlet>")
    shell.type(f"SET 'rest.url' = '{REGISTRY}';\r")
    shell.until(lambda: shell.text.count("inlet>") == 2 and not shell.echoes)
    shell.type("quit\r")
    assert shell.wait() == 0
    assert_no_secret((inlet.directory / ".inlet_history").read_text())


@pytest.fixture
def account(mysql, source):
    """The options of a table that logs in to a MySQL table of one row with ${PW}."""
    source.run("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    return {"username": mysql.create_user(SECRET, RIGHTS), "password": "${PW}"}


@pytest.fixture
def in_lake(metastore, database):
    options = f"'type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}'"
    return f"CREATE CATALOG lake WITH ({options}); USE lake.{database};"


def stored_table(source, options):
    return source.table("t", COLUMNS, options).replace("TEMPORARY ", "")


def test_a_hive_catalog_stores_the_reference(inlet, source, account, in_lake, metastore, database):
    created = inlet.run(
        f"""{in_lake} {stored_table(source, account)}
        CREATE TABLE alike LIKE t;
        CREATE TABLE altered WITH ('password' = '') LIKE t;
        CREATE VIEW hinted AS SELECT * FROM altered /*+ OPTIONS('password' = '${{PW}}') */;
        ALTER TABLE altered SET ('password' = '${{OLD}}');
        ALTER DATABASE {database} SET ('token' = '${{PW}}');""",
        vars={"PW": SECRET, "OLD": f"{SECRET} before"},
    )
    assert "warning" not in created.stderr
    assert metastore.parameters(f"{database}.t")["flink.password"] == "${PW}"
    assert_no_secret(*(str(metastore.table(f"{database}.{t}")) for t in metastore.tables(database)))
    with metastore.server.client() as client:
        assert_no_secret(str(client.get_database(database)))
    assert "'password' = '${PW}'" in inlet.run(f"{in_lake} SHOW CREATE TABLE t").stdout

    for name in ("t", "alike", "hinted"):
        query = f"{in_lake} SELECT id FROM {name} LIMIT 1"
        assert "give it with --var PW" in inlet.run(query, check=False).stderr
        [row] = inlet.query(query, "--var", "PW", env={"PW": SECRET})
        assert row["id"] == 1


def test_a_stored_password_gives_way_to_a_reference(
    inlet, source, account, in_lake, metastore, database
):
    written_out = inlet.run(in_lake + stored_table(source, account | {"password": SECRET})).stderr
    assert "write '${NAME}' and pass --var NAME" in written_out
    assert_no_secret(written_out)
    script = f"{in_lake} {stored_table(source, account)} SELECT id FROM t LIMIT 1"
    assert [row["id"] for row in inlet.query(script, vars={"PW": SECRET})] == [1]
    assert_no_secret(str(metastore.table(f"{database}.t")))


@pytest.mark.parametrize("mode", ["dfs", "hms"])
def test_a_hudi_catalog_stores_the_reference(inlet, metastore, mode):
    database = unique_name("db")
    script = f"""
        CREATE CATALOG lake WITH ('type' = 'hudi', 'mode' = '{mode}', 'catalog.path' = 'lake',
          'hive.conf.dir' = '{metastore.conf_dir}', 'default-database' = '{database}',
          'hadoop.hive.metastore.client.plain.password' = '${{PW}}');
        USE CATALOG lake;
        CREATE TABLE t ({COLUMNS}) WITH ('connector' = 'hudi', 'hive_sync.password' = '${{PW}}');
        INSERT INTO t VALUES (1); SELECT * FROM t;"""
    assert inlet.query(script, vars={"PW": SECRET}) == [{"id": 1}]
    assert files_with_the_secret(inlet.directory) == []
    if mode == "hms":
        assert_no_secret(str(metastore.table(f"{database}.t")))


def test_the_embedded_catalog_stores_the_reference(inlet):
    script = """SET table.sql-dialect=hive;
        CREATE TABLE t (id INT) ROW FORMAT SERDE 'a.Serde' WITH SERDEPROPERTIES ('token' = '${PW}')
          TBLPROPERTIES ('hive.sql.dbcp.password' = '${PW}')"""
    inlet.run(script, vars={"PW": SECRET})
    assert b"${PW}" in (inlet.home / "catalog.db").read_bytes()
    assert files_with_the_secret(inlet.directory) == []


def mirror_script(inlet, source, account):
    return f"""{source.table("t", COLUMNS, account)}
        CREATE TABLE mirror ({COLUMNS})
          WITH ('connector' = 'hudi', 'path' = '{inlet.directory}/mirror');
        INSERT INTO mirror SELECT * FROM t /*+ OPTIONS('password' = '${{PW}}') */;"""


def test_a_job_leaves_its_password_nowhere(inlet, source, account):
    flags = ["--ui=0", "-Dexecution.checkpointing.interval=200ms"]
    job = inlet.start(mirror_script(inlet, source, account), *flags, vars={"PW": SECRET})
    dashboard = Dashboard(job)
    [status] = job.until(lambda: [one for one in dashboard.jobs() if one["last_commit_time"]])
    routes = ["/api/jobs", f"/api/jobs/{status['id']}/commits", "/metrics", "/readyz"]
    assert_no_secret(*(dashboard.get(route).text for route in routes), job.stop().stderr)
    assert_no_secret(inlet.command("status").stdout, inlet.command("history").stdout)
    assert files_with_the_secret(inlet.directory) == []


@pytest.mark.wide
def test_a_cluster_gets_only_the_secrets_that_the_job_uses(inlet, source, account, cluster):
    unused = "Yw5kYw5k"
    flags = [f"-Dsecurity.ssl.key-password={unused}", "-Dexecution.checkpointing.interval=200ms"]
    job = inlet.start(
        mirror_script(inlet, source, account),
        *cluster.place.flags,
        *flags,
        vars={"PW": SECRET, "OTHER": unused},
        env=cluster.place.env,
    )
    job.until(lambda: "goes to Flink" in job.log, timeout=300)
    [jar] = inlet.home.glob("jobs/*/submission/*.jar")
    with zipfile.ZipFile(jar) as packed:
        [description] = [packed.read(name) for name in packed.namelist() if name.endswith("job")]
    assert unused.encode() not in description
    job.until(lambda: inlet.status()[0]["last_commit_time"], timeout=300)
    job.stop(timeout=120)
    assert [row["id"] for row in read_with_hudi_rs(inlet.directory / "mirror")] == [1]
    assert files_with_the_secret(inlet.directory) == []
