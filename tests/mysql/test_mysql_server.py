"""What a job says of an unfit server, and how it gets over gaps, restarts and failovers."""

import pytest

import stack.mysql
from harness import eventually
from harness.certificates import make_authority
from harness.mirror import Mirror
from harness.mysql import Mysql
from harness.write_load import WriteLoad

PASSWORD = "pa55-Never-Shown"
ALL_IT_NEEDS = "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*"
QUICK_RESTARTS = (
    "-D",
    "restart-strategy.exponential-delay.max-backoff=200ms",
    "-D",
    "restart-strategy.exponential-delay.initial-backoff=100ms",
)


def test_one_message_lists_all_that_is_wrong_and_its_fixes_work(inlet, source):
    mysql, mirror = source.mysql, Mirror(inlet, source)
    source.run("INSERT INTO t VALUES (1, 'a', 1)")
    user = mysql.create_user(PASSWORD, f"SELECT (id) ON {source.name}.t")
    mirror.options = {"username": user, "password": PASSWORD, "server-time-zone": "Europe/London"}
    mysql.run("SET GLOBAL binlog_format = MIXED", "SET GLOBAL binlog_row_image = MINIMAL")
    try:
        result = mirror.catch_up(check=False)
        checked = inlet.command("check", inlet.script_file(mirror.script()), check=False)
        problems = [line for line in result.stderr.splitlines() if line.startswith("  - ")]
        assert (result.exit_code, len(problems)) == (1, 6), result.stderr
        assert all(problem in checked.stderr for problem in problems)
        assert "but the server is at +08:00" in problems.pop()
        mysql.run(*(problem.split(": ")[-1].split(";")[0] for problem in problems))
        mirror.options["server-time-zone"] = "Asia/Singapore"
        mirror.catch_up()
    finally:
        mysql.run("SET GLOBAL binlog_format = ROW", "SET GLOBAL binlog_row_image = FULL")
    assert mirror.rows() == [(1, "a", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table-name": "tt"}, "matches '{db}.tt'; did you mean '{db}.t'?"),
        ({"table-name": "t("}, "regular expression"),
        ({"scan.startup.mod": "initial"}, "did you mean 'scan.startup.mode'?"),
        (
            {"scan.startup.mode": "specific-offset"},
            "this mode needs 'scan.startup.specific-offset.file'",
        ),
        ({"scan.startup.mode": "timestamp"}, "scan.startup.timestamp-millis"),
        ({"server-id": "9-3"}, "or a range such as '5400-5408'"),
        ({"server-time-zone": "Asia/Shangai"}, "Asia/Shangai"),
        ({"hostname": "127.0.0.1:3306"}, "give its port as 'port'"),
        ({"debezium.converters": "datetime"}, "'debezium.converters' is not supported"),
        ({"debezium.skipped.operations": "delete"}, "takes c, u, d, t or none"),
        ({"jdbc.properties.trustCertificateKeyStoreUrl": "file:x.jks"}, "'inlet.mysql.ssl.ca'"),
        ({"password": PASSWORD}, "check 'username' and 'password'"),
    ],
)
def test_mistakes_in_the_options(inlet, source, options, message):
    mirror = Mirror(inlet, source)
    mirror.options = options
    result = mirror.catch_up(check=False)
    assert result.exit_code == 1
    assert message.format(db=source.name) in result.stderr
    assert PASSWORD not in result.stderr
    assert source.mysql.server.password not in result.stderr


def test_the_password_is_written_nowhere(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.options = {
        "username": source.mysql.create_user(PASSWORD, ALL_IT_NEEDS),
        "password": PASSWORD,
    }
    source.run("INSERT INTO t VALUES (1, 'a', 1)")
    mirror.catch_up()
    source.run("TRUNCATE t")
    assert mirror.catch_up(check=False).exit_code == 1
    inlet.command("status")
    tables = mirror.script().partition("INSERT")[0]
    shown = inlet.run(
        f"{tables} EXPLAIN INSERT INTO mirror SELECT * FROM t; SHOW CREATE TABLE t; DESCRIBE t"
    )
    assert "mysql-cdc" in shown.stdout
    written = [
        file for file in inlet.directory.rglob("*") if file.is_file() and file.suffix != ".sql"
    ]
    assert any(file.name.startswith("checkpoint-") for file in written)
    assert [file for file in written if PASSWORD.encode() in file.read_bytes()] == []


def test_a_clash_of_server_ids_is_explained(inlet, source):
    mirror = Mirror(inlet, source)
    [(own,)] = source.run("SELECT @@server_id")
    mirror.options["server-id"] = own
    assert f"'server-id' {own} is the server's own" in mirror.catch_up(check=False).stderr

    mirror.options["server-id"] = 5401
    first = mirror.start()
    first.until(lambda: "the snapshot is read" in first.log)
    inlet.start(source.table("t", "id INT", mirror.options) + "SELECT * FROM t")
    result = first.wait(check=False)
    assert result.exit_code == 1
    assert "another reader or replica connected with server id 5401" in result.stderr


@pytest.mark.parametrize(
    "sink_options",
    [
        {},
        {
            "table.type": "MERGE_ON_READ",
            "precombine.field": "n",
            "inlet.write.delete-block": "avro",
        },
        {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 3},
    ],
)
def test_a_purged_binlog(inlet, source, sink_options):
    mirror = Mirror(inlet, source)
    mirror.sink_options = sink_options
    source.insert("t", [(n, "old", 5) for n in range(3000)])
    mirror.catch_up()
    before = mirror.rows()
    source.run(
        "DELETE FROM t WHERE id % 3 = 0",
        "UPDATE t SET n = 1 WHERE id % 5 = 0",
        "INSERT INTO t VALUES (-1, 'new', 1)",
    )
    source.mysql.purge_binlog()

    result = mirror.start().wait(check=False)
    assert result.exit_code == 1
    assert result.stderr.count("has purged binlog") == 1
    assert "'inlet.mysql.on-purged-binlog' = 'snapshot'" in result.stderr
    assert mirror.rows() == before

    mirror.options = {
        "inlet.mysql.on-purged-binlog": "snapshot",
        "scan.incremental.snapshot.chunk.size": 100,
    }
    mirror.sink_options = sink_options | {"write.rate.limit": 4000}
    flags = ["-Dparallelism.default=2", "-Dexecution.checkpointing.interval=100ms"]
    inlet.run(mirror.script(), *flags, env={"INLET_CRASH_AT": "commit.done:3"}, check=False)
    assert len(mirror.rows()) >= len(before), "the table must stay whole meanwhile"
    source.run("DELETE FROM t WHERE id IN (1, 2999)")
    assert "that the source no longer has" in mirror.catch_up(flags[0]).stderr
    assert mirror.rows() == mirror.source_rows()


def test_a_new_snapshot_needs_a_sink_that_can_drop_rows(inlet, source):
    options = {"inlet.mysql.on-purged-binlog": "snapshot"}
    sink = "CREATE TEMPORARY TABLE o (id INT) WITH ('connector' = 'print');"
    result = inlet.run(
        f"{source.table('t', 'id INT', options)}{sink}INSERT INTO o SELECT * FROM t", check=False
    )
    assert "Only a Hudi table that takes upserts" in result.stderr


@pytest.mark.gtid
def test_tls(inlet, source):
    mysql, data = source.mysql, source.mysql.server.directory / "data"
    source.run("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    stranger = make_authority(inlet.directory / "stranger")

    def attempt(user, **options):
        options |= {"username": user, "password": PASSWORD}
        return inlet.run(
            source.table("t", "id INT", options) + "SELECT * FROM t", "--catch-up", check=False
        )

    plain = mysql.create_user(PASSWORD, ALL_IT_NEEDS)
    assert attempt(plain, **{"jdbc.properties.useSSL": "false"}).exit_code == 0
    secure = mysql.create_user(PASSWORD, ALL_IT_NEEDS, requires="REQUIRE SSL")
    assert (
        "whether the account requires TLS"
        in attempt(secure, **{"jdbc.properties.useSSL": "false"}).stderr
    )
    assert attempt(secure).exit_code == 0
    assert attempt(secure, **{"inlet.mysql.ssl.ca": data / "ca.pem"}).exit_code == 0
    for options in (
        {"inlet.mysql.ssl.ca": stranger.certificate},
        {"debezium.database.ssl.mode": "verify_ca"},
        {"inlet.mysql.ssl.ca": data / "ca.pem", "jdbc.properties.sslMode": "VERIFY_IDENTITY"},
    ):
        result = attempt(secure, **options)
        assert (result.exit_code, "ertificate" in result.stderr) == (1, True), options

    known = mysql.create_user(PASSWORD, ALL_IT_NEEDS, requires="REQUIRE X509")
    assert attempt(known).exit_code == 1
    files = {f"inlet.mysql.ssl.{part}": data / f"client-{part}.pem" for part in ("cert", "key")}
    assert attempt(known, **files).exit_code == 0


@pytest.mark.gtid
def test_a_restart_and_a_failover(inlet, private_stack):
    private_stack.up(["mysql", "mysql-standby"])
    primary, standby = (
        Mysql(private_stack.start(kind)) for kind in (stack.mysql.Mysql, stack.mysql.MysqlStandby)
    )
    standby.run("FLUSH BINARY LOGS", "FLUSH BINARY LOGS")  # Its files must not line up.
    standby.follow(primary)
    source = primary.create_database()
    mirror = Mirror(inlet, source)
    source.insert("t", [(n, "old", 0) for n in range(500)])
    job = mirror.start(*QUICK_RESTARTS)
    with WriteLoad(primary.server.connect, f"{source.name}.t", lambda c: c.randrange(600)) as load:
        job.until(mirror.rows)
        primary.server.restart()
        commits = load.commits
        eventually(lambda: load.commits > commits + 50)
    job.until(lambda: mirror.rows() == mirror.source_rows())
    assert "trying again" in job.stop().stderr

    source.run("UPDATE t SET name = 'unread'")
    standby.await_transactions_of(primary)
    primary.server.kill()
    assert "cannot connect to MySQL at 127.0.0.1" in mirror.catch_up(check=False).stderr
    standby.run("STOP REPLICA")
    source.mysql = standby
    source.run("DELETE FROM t WHERE id < 100")
    assert "it goes on there by GTID" in mirror.catch_up().stderr
    assert mirror.rows() == mirror.source_rows()

    # The old source lacks what the job has now read.
    primary.server.start()
    source.mysql = primary
    assert "so they were lost in a failover" in mirror.catch_up(check=False).stderr
