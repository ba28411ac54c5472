"""Following the binlog: where to start, what a change looks like, and unusual transactions."""

import time

import pytest

from harness import eventually, read_parquet, read_with_hudi_rs
from harness.mirror import QUICK_COMMITS, Mirror

COLUMNS = "id INT, name STRING"


@pytest.fixture
def t(source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(50))")
    return source


def changes(inlet, source, options, columns=COLUMNS):
    rows = inlet.query(source.table("t", columns, options) + "SELECT * FROM t", "--catch-up")
    return [tuple(row.values()) for row in rows]


def test_kinds_of_change_and_their_metadata(inlet, t):
    t.run("INSERT INTO t VALUES (1, 'a')")
    metadata = """db STRING METADATA FROM 'database_name' VIRTUAL, table_name STRING METADATA,
                  op_ts TIMESTAMP_LTZ(3) METADATA, row_kind STRING METADATA"""
    table = t.table("t", f"{COLUMNS}, {metadata}")
    job = inlet.start(f"{table}SELECT * FROM t", "--output=jsonl", "-Dtable.local-time-zone=UTC")
    job.until(lambda: job.stdout)
    t.run(
        "SET TIMESTAMP = 1772672400",
        "UPDATE t SET name = 'b'",
        "BEGIN",
        "INSERT INTO t VALUES (9, 'rolled back')",
        "ROLLBACK",
        "UPDATE t SET id = 2",
        "DELETE FROM t",
    )
    job.until(lambda: job.stdout.count("\n") == 6)
    expected = [
        ("+I", 1, "a"),
        ("-U", 1, "a"),
        ("+U", 1, "b"),
        ("-D", 1, "b"),
        ("+I", 2, "b"),
        ("-D", 2, "b"),
    ]
    times = ["1970-01-01 00:00:00.000"] + ["2026-03-05 01:00:00.000"] * 5
    assert [tuple(row.values()) for row in job.stop().rows] == [
        (*change, t.name, "t", at, change[0]) for change, at in zip(expected, times, strict=True)
    ]


def test_startup_modes(inlet, t):
    t.run("INSERT INTO t VALUES (1, 'a')", "FLUSH BINARY LOGS")
    place = t.mysql.from_here()
    time.sleep(1.1)
    now = int(time.time())
    t.run(
        "INSERT INTO t VALUES (2, 'b'), (3, 'c')", "FLUSH BINARY LOGS", "DELETE FROM t WHERE id = 1"
    )
    later = [("+I", 2, "b"), ("+I", 3, "c"), ("-D", 1, "a")]

    def start(mode, **more):
        return changes(inlet, t, {"scan.startup.mode": mode} | more)

    assert start("initial") == later[:2]
    assert start("Snapshot") == [(2, "b"), (3, "c")]
    assert start("latest-offset") == []
    assert start("earliest-offset") == [("+I", 1, "a"), *later]
    assert start("timestamp", **{"scan.startup.timestamp-millis": now * 1000}) == later
    assert start("timestamp", **{"scan.startup.timestamp-millis": now * 2000}) == []
    assert changes(inlet, t, place) == later
    assert changes(inlet, t, place | {"scan.startup.specific-offset.skip-rows": 1}) == later[1:]
    assert changes(inlet, t, place | {"scan.startup.specific-offset.skip-events": 4}) == later[2:]


def test_debeziums_snapshot_mode_counts_as_in_flink(inlet, t):
    t.run("INSERT INTO t VALUES (1, 'a')")
    options = {"debezium.snapshot.mode": "schema_only"}
    result = inlet.run(
        t.table("t", COLUMNS, options) + "SELECT * FROM t", "--catch-up", "--output=jsonl"
    )
    assert len(result.rows) == 1
    assert result.stderr.count("is not consulted, and 'scan.startup.mode' is 'initial'") == 1
    assert changes(inlet, t, options | {"scan.incremental.snapshot.enabled": "false"}) == []
    ending = t.table("t", COLUMNS, {"debezium.snapshot.mode": "initial_only"})
    assert inlet.query(f"{ending}SELECT * FROM t") == [{"id": 1, "name": "a"}]


@pytest.mark.gtid
def test_a_start_by_gtids_with_and_without_tags(inlet, t):
    tagged = "SET gtid_next = 'AUTOMATIC:nightly'"
    t.run("INSERT INTO t VALUES (1, 'a')", tagged, "INSERT INTO t VALUES (2, 'b')")
    options = {"scan.startup.mode": "specific-offset"}
    options["scan.startup.specific-offset.gtid-set"] = t.mysql.head()[4]
    t.run("INSERT INTO t VALUES (3, 'c')", tagged, "INSERT INTO t VALUES (4, 'd')")
    options["scan.read-changelog-as-append-only.enabled"] = "true"
    path = inlet.directory / "out"
    sink = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = 'parquet'"
    script = (
        f"{t.table('t', COLUMNS, options)}CREATE TEMPORARY TABLE o WITH ({sink}) AS SELECT * FROM t"
    )
    inlet.run(script, "--catch-up")
    t.run("FLUSH BINARY LOGS", tagged, "INSERT INTO t VALUES (5, 'e')")
    inlet.run(script, "--catch-up")
    assert [row["id"] for row in read_parquet(path, "SELECT id FROM t ORDER BY id")] == [3, 4, 5]


@pytest.mark.parametrize("compressed", [False, pytest.param(True, marks=pytest.mark.mysql_8)])
def test_a_large_transaction_goes_on_from_its_middle(inlet, t, compressed):
    t.insert("t", [(n, "a") for n in range(60_000)])
    options = t.mysql.from_here() | {"scan.read-changelog-as-append-only.enabled": "true"}
    setting = ["SET binlog_transaction_compression = ON"] if compressed else []
    t.run(*setting, "UPDATE t SET name = 'b'", "INSERT INTO t VALUES (-1, 'small')")
    sink = f"""CREATE TEMPORARY TABLE o ({COLUMNS})
        WITH ('connector' = 'hudi', 'write.operation' = 'insert',
        'path' = '{inlet.directory}/o', 'write.rate.limit' = '60000');"""
    script = f"{t.table('t', COLUMNS, options)}{sink}INSERT INTO o SELECT * FROM t"
    counts = []
    for _ in range(2):
        inlet.run(script, *QUICK_COMMITS, env={"INLET_CRASH_AT": "commit.done:3"}, check=False)
        counts.append(len(read_with_hudi_rs(inlet.directory / "o")))
    assert 0 < counts[0] < counts[1] < 120_000
    inlet.run(script, "--catch-up")
    rows = sorted((row["id"], row["name"]) for row in read_with_hudi_rs(inlet.directory / "o"))
    assert rows == [(-1, "small"), *((n, name) for n in range(60_000) for name in "ab")]


def test_a_row_larger_than_a_packet(inlet, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY, name LONGTEXT)")
    start = source.mysql.from_here()
    source.run("INSERT INTO t VALUES (1, REPEAT('x', 40000000))")
    for options in ({}, start):
        script = source.table("t", COLUMNS, options) + "SELECT CHAR_LENGTH(name) AS size FROM t"
        assert inlet.query(script, "--catch-up") == [{"op": "+I", "size": 40_000_000}]


def test_a_job_that_ends_behind_the_server_frees_its_binlog(inlet, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, name LONGTEXT)")
    start = source.mysql.from_here()
    source.run(*["INSERT INTO t (name) VALUES (REPEAT('x', 10000000))"] * 12)
    for _ in range(10):  # Whether the socket is full at the end is up to chance.
        script = source.table("t", COLUMNS, start) + "SELECT id FROM t LIMIT 1"
        assert [row["id"] for row in inlet.query(script)] == [1]
    source.mysql.purge_binlog()
    assert len(source.run("SHOW BINARY LOGS")) == 1


def test_an_xa_transaction_counts_when_it_commits(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.catch_up()
    for number, xid in enumerate(("kept", "undone")):
        name = f"'{source.name}{xid}'"
        source.run(
            f"XA START {name}",
            f"INSERT INTO t VALUES ({number}, '{xid}', 0)",
            f"XA END {name}",
            f"XA PREPARE {name}",
        )
    source.run(
        "XA START 'one'",
        "INSERT INTO t VALUES (5, 'one phase', 0)",
        "XA END 'one'",
        "XA COMMIT 'one' ONE PHASE",
    )
    mirror.catch_up()
    assert mirror.rows() == [(5, "one phase", 0)]
    source.run(f"XA COMMIT '{source.name}kept'", f"XA ROLLBACK '{source.name}undone'")
    mirror.catch_up()
    assert mirror.rows() == [(0, "kept", 0), (5, "one phase", 0)]


def test_an_idle_tables_position_keeps_moving(inlet, source):
    mirror = Mirror(inlet, source)
    source.run("INSERT INTO t VALUES (1, 'a', 0)")
    job = mirror.start()
    job.until(mirror.rows)
    source.run("CREATE TABLE other (id INT)", "INSERT INTO other VALUES (1)", "FLUSH BINARY LOGS")

    def is_at_head():
        [split] = inlet.status()[0]["sources"][0]["splits"]
        return (split["position"], split["lag"]) == ("{}:{}".format(*source.mysql.head()), 0)

    job.until(is_at_head)
    source.mysql.purge_binlog()
    job.until(is_at_head)
    job.stop()
    source.run("INSERT INTO t VALUES (2, 'b', 0)")
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


def test_shards_go_into_one_table(inlet, mysql):
    first = mysql.create_database()
    second = mysql.create_database(f"{first.name}_2")
    first.run("CREATE TABLE t_0 (id INT PRIMARY KEY, name TEXT)", "INSERT INTO t_0 VALUES (1, 'a')")
    first.run("CREATE TABLE t_0_old LIKE t_0", "INSERT INTO t_0_old VALUES (9, 'no match')")
    second.run(
        "CREATE TABLE T_1 (name TEXT, id BIGINT PRIMARY KEY)", "INSERT INTO T_1 VALUES ('b', 2)"
    )
    options = {"database-name": f"{first.name}(_\\d{{1,2}})?"}
    table = first.table("t", f"{COLUMNS}, table_name STRING METADATA", options, reads="t_[0-9]+")
    job = inlet.start(f"{table}SELECT * FROM t", "--output=csv")
    job.until(lambda: "the snapshot is read" in job.log)
    second.run("CREATE TABLE t_2 (id INT PRIMARY KEY)", "INSERT INTO t_2 VALUES (3)")
    first.run("RENAME TABLE t_0 TO t_7", "DELETE FROM t_7")
    expected = ["+I,1,a,t_0", "+I,2,b,T_1", "+I,3,,t_2", "-D,1,a,t_7"]
    job.until(lambda: job.stdout.split()[1:] == expected)


def test_the_tables_of_a_job_share_one_connection(inlet, source):
    user = source.mysql.create_user(
        "secret", "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*"
    )
    options = {"username": user, "password": "secret", "server-id": "5400-5404"}
    script, inserts = "", ""
    for name, column in (("a", "x"), ("b", "y"), ("c", "z")):
        source.run(
            f"CREATE TABLE {name} (id INT PRIMARY KEY, {column} INT)",
            f"INSERT INTO {name} VALUES (1, 1)",
        )
        mode = {"scan.startup.mode": "latest-offset"} if name == "c" else {}
        script += source.table(name, f"id INT, {column} INT, twice AS {column} * 2", options | mode)
        script += f"""CREATE TEMPORARY TABLE {name}_out (id INT PRIMARY KEY NOT ENFORCED, v INT)
            WITH ('connector' = 'hudi', 'path' = '{inlet.directory}/{name}');"""
        inserts += f"INSERT INTO {name}_out SELECT id, twice FROM {name};"
    script += f"EXECUTE STATEMENT SET BEGIN {inserts} END;"
    job = inlet.start(script, *QUICK_COMMITS, "-Dparallelism.default=2")
    job.until(lambda: "the snapshot is read" in job.log)
    eventually(lambda: len(source.mysql.readers(user)) == 1)
    job.stop()
    source.run(
        "BEGIN",
        "UPDATE a SET x = 5",
        "DELETE FROM b",
        "INSERT INTO b VALUES (2, 6)",
        "INSERT INTO c VALUES (3, 7)",
        "COMMIT",
    )
    inlet.run(script, "--catch-up")
    tables = [read_with_hudi_rs(inlet.directory / name) for name in "abc"]
    assert tables == [[{"id": 1, "v": 10}], [{"id": 2, "v": 12}], [{"id": 3, "v": 14}]]


def test_changes_as_rows_of_a_hive_table(inlet, t):
    t.run("INSERT INTO t VALUES (1, 'a')")
    sink = """SET 'table.sql-dialect' = 'hive';
        CREATE TABLE log (id INT, name STRING, kind STRING) STORED AS parquet;
        INSERT INTO log SELECT * FROM t;"""
    columns = f"{COLUMNS}, row_kind STRING METADATA"
    refused = inlet.run(t.table("t", columns) + sink, check=False)
    assert "'scan.read-changelog-as-append-only.enabled'" in refused.stderr
    script = t.table("t", columns, {"scan.read-changelog-as-append-only.enabled": "true"}) + sink
    inlet.run(script, "--catch-up")
    t.run("UPDATE t SET name = 'b'")
    inlet.run(script, "--catch-up")
    rows = read_parquet(inlet.table_directory("log"), "SELECT name, kind FROM t ORDER BY ALL")
    assert [tuple(row.values()) for row in rows] == [("a", "+I"), ("a", "-U"), ("b", "+U")]
