"""The snapshot: chunks, keys of every kind, writes while it runs, and going on in the middle."""

import datetime
import time
from decimal import Decimal

import pytest

from harness import read_parquet
from harness.mirror import QUICK_COMMITS, Mirror, apply_changes, balance
from harness.parquet import visible_files
from harness.write_load import WriteLoad

SMALL_CHUNKS = {"scan.incremental.snapshot.chunk.size": 7}
BOUNDED = {"scan.startup.mode": "snapshot"}
KEYS = 3000


def word(number):
    """Its order by bytes is not its order by any of the collations."""
    letters = "aBé_Z0ñ中"
    return "".join(letters[number // 8**place % 8] for place in range(4))


def writing_tasks(directory):
    return {int(file.stem.split("-")[-2]) for file in visible_files(directory)}


def history_script(inlet, source, columns, options):
    """Keeps every change as a row, with its place in the order in which it was given."""
    options = options | {"scan.read-changelog-as-append-only.enabled": "true"}
    table = source.table("t", f"{columns}, kind STRING METADATA FROM 'row_kind'", options)
    sink = f"'connector' = 'filesystem', 'path' = '{inlet.directory}/history', 'format' = 'parquet'"
    return f"{table} CREATE TEMPORARY TABLE history WITH ({sink}) AS SELECT * FROM t;"


@pytest.mark.parametrize(
    ("key_type", "declared", "key_of"),
    [
        ("BIGINT", "BIGINT", lambda n: (n - 1000) ** 3),
        ("VARCHAR(9)", "STRING", word),
        ("VARCHAR(9) CHARSET gbk", "STRING", lambda n: word(n).replace("ñ", "文")),
    ],
)
def test_writes_during_the_snapshot_are_given_once(inlet, source, key_type, declared, key_of):
    source.run(f"CREATE TABLE t (id {key_type} PRIMARY KEY, name VARCHAR(50), n INT)")
    source.insert("t", [(key_of(n), "old", 0) for n in range(0, KEYS, 2)])
    table = source.table("t", f"id {declared}, name STRING, n INT", SMALL_CHUNKS)

    def random_key(chance):
        return key_of(chance.randrange(KEYS))

    with WriteLoad(source.mysql.server.connect, f"{source.name}.t", random_key, pause=0):
        time.sleep(0.2)
        job = inlet.start(f"{table}SELECT * FROM t", "--output=jsonl", "-Dparallelism.default=3")
        job.until(lambda: "the snapshot is read" in job.log)
    source.run(f"INSERT INTO t VALUES ({key_of(KEYS)!r}, 'last', 0)")
    job.until(lambda: '"last"' in job.stdout)

    changes = [(row.pop("op"), tuple(row.values())) for row in job.stop().rows]
    assert apply_changes(changes) == sorted(source.run("SELECT * FROM t"), key=repr)
    last_old_row = max(
        n for n, (kind, row) in enumerate(changes) if (kind, row[1:]) == ("+I", ("old", 0))
    )
    assert any(kind == "-U" for kind, _ in changes[:last_old_row]), "no change came meanwhile"


def test_each_row_once_across_kills_in_the_middle(inlet, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(50), n INT)")
    source.insert("t", [(n, "old", 0) for n in range(20_000)])
    script = history_script(inlet, source, "id INT, name STRING, n INT", SMALL_CHUNKS)
    with WriteLoad(source.mysql.server.connect, f"{source.name}.t", lambda c: c.randrange(22_000)):
        for parallelism in (1, 4, 2):
            flags = (*QUICK_COMMITS, "-D", f"parallelism.default={parallelism}")
            killed = inlet.run(
                script, *flags, env={"INLET_CRASH_AT": "commit.saved:2"}, check=False
            )
            assert killed.exit_code == -9, killed.stderr
            assert "the snapshot is read" not in killed.stderr
        inlet.run(script, "--catch-up")
    inlet.run(script, "--catch-up")
    assert balance(inlet.directory / "history") == source.run("SELECT *, 1 FROM t ORDER BY id")


def test_every_task_reads_chunks_and_no_change_overtakes_its_row(inlet, source, place):
    """The Hudi table has no precombine field, so the last row to arrive is the one that stays."""
    mirror = Mirror(inlet, source)
    source.insert("t", [(n, "old", 0) for n in range(KEYS)])
    mirror.sink_options["index.type"] = "BUCKET"
    columns = f"{mirror.columns}, kind STRING"
    appends = SMALL_CHUNKS | {"scan.read-changelog-as-append-only.enabled": "true"}
    history = inlet.directory / "history"
    script = f"""
        {source.table("t", mirror.columns, SMALL_CHUNKS)}
        {source.table("changes", f"{columns} METADATA FROM 'row_kind'", appends, reads="t")}
        {mirror.sink()}
        CREATE TEMPORARY TABLE history ({columns}) WITH (
          'connector' = 'filesystem', 'path' = '{history}', 'format' = 'parquet',
          'sink.shuffle-by-partition.enable' = 'false');
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO mirror SELECT * FROM t; INSERT INTO history SELECT * FROM changes;
        END"""
    flags = [*place.flags, *QUICK_COMMITS, "-Dparallelism.default=3"]
    with WriteLoad(source.mysql.server.connect, f"{source.name}.t", lambda c: c.randrange(KEYS)):
        job = inlet.start(script, *flags, env=place.env)
        job.until(lambda: len(writing_tasks(history)) == 3, timeout=120)
        job.until(lambda: "snapshot " not in inlet.command("status").stdout)
    job.until(lambda: balance(history) == source.run("SELECT *, 1 FROM t ORDER BY id"))
    job.stop()
    assert mirror.rows() == mirror.source_rows()


def test_the_watermark_counts_the_rows_of_every_task(inlet, source):
    """Each table is one chunk, so the second, with the latest row, is read by another task."""
    for name, hour in (("t1", 10), ("t2", 12)):
        source.run(f"CREATE TABLE {name} (id INT PRIMARY KEY, ts DATETIME)")
        source.insert(name, [(hour, f"2026-03-05 {hour}:00:00")])
    options = {"scan.read-changelog-as-append-only.enabled": "true"}
    table = source.table("t", "ts TIMESTAMP(3), WATERMARK FOR ts AS ts", options, reads="t[12]")
    path = inlet.directory / "out"
    script = f"""{table}
        CREATE TEMPORARY TABLE o (ts TIMESTAMP(3), hr STRING) PARTITIONED BY (hr) WITH (
          'connector' = 'filesystem', 'path' = '{path}', 'format' = 'parquet',
          'partition.time-extractor.timestamp-pattern' = '2026-03-05 $hr:00:00',
          'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 h',
          'sink.partition-commit.policy.kind' = 'success-file',
          'sink.shuffle-by-partition.enable' = 'false');
        INSERT INTO o SELECT ts, DATE_FORMAT(ts, 'HH') FROM t"""
    job = inlet.start(script, *QUICK_COMMITS, "-Dparallelism.default=2")
    job.until((path / "hr=10" / "_SUCCESS").exists)
    assert writing_tasks(path / "hr=12") == {1}
    assert not (path / "hr=12" / "_SUCCESS").exists()


@pytest.mark.parametrize(
    ("columns", "key_of"),
    [
        ("a TINYINT, b BIGINT UNSIGNED", lambda n: (n % 2, 2**64 - 1 - n)),
        ("a ENUM('z', 'a', 'm'), b VARBINARY(9)", lambda n: ("zam"[n % 3], b"'\\\0%c" % (n + 56))),
        ("a DECIMAL(30, 5), b DOUBLE", lambda n: (Decimal(n // 9 - 9) / 8 + 10**20, n / 7)),
        ("a FLOAT, b BIT(9)", lambda n: (n // 4 / 10, n)),
        (
            "a DATE, b TIME(2)",
            lambda n: (f"2026-00-0{n % 3}", datetime.timedelta(seconds=n / 4 - 9)),
        ),
        (
            "a TIMESTAMP(6), b DATETIME(1)",
            lambda n: (f"2026-03-05 01:00:0{n % 7}.000001", f"1{n:03}-01-01"),
        ),
        ("a YEAR, b CHAR(5) CHARSET latin1", lambda n: (2000 + n % 2, f"é'{n}")),
    ],
)
def test_chunks_are_cut_by_the_whole_key(inlet, source, columns, key_of):
    connection = source.mysql.server.connect()
    with connection, connection.cursor() as cursor:
        connection.select_db(source.name)
        cursor.execute("SET sql_mode = ''")
        cursor.execute(f"CREATE TABLE t ({columns}, n INT, PRIMARY KEY (a, b))")
        cursor.executemany(
            "INSERT INTO t VALUES (%s, %s, %s)", [(*key_of(n), n) for n in range(200)]
        )
    options = BOUNDED | {"scan.incremental.snapshot.chunk.size": 3}
    script = source.table("t", "n INT", options) + "SELECT * FROM t"
    assert sorted(row["n"] for row in inlet.query(script)) == list(range(200))

    path = inlet.directory / "out"
    sink = f"""CREATE TEMPORARY TABLE o (n INT)
        WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'parquet');"""
    options |= {"scan.read-changelog-as-append-only.enabled": "true"}
    inlet.run(
        f"{source.table('t', 'n INT', options)}{sink}INSERT INTO o SELECT * FROM t",
        "-Dparallelism.default=4",
    )
    assert [row["n"] for row in read_parquet(path, "SELECT n FROM t ORDER BY n")] == list(
        range(200)
    )


def test_chunks_are_bounded_in_bytes(inlet, source):
    """The rows grow after the first chunks, so a limit of rows alone would not hold them."""
    source.run("CREATE TABLE t (id INT PRIMARY KEY, body LONGTEXT)")
    source.insert("t", [(n, "x") for n in range(20_000)])
    source.run("UPDATE t SET body = REPEAT('y', 200000) WHERE id >= 19900")
    options = BOUNDED | {"scan.read-changelog-as-append-only.enabled": "true"}
    query = "SELECT COUNT(DISTINCT id) AS ids, COUNT(*) AS n, SUM(CHAR_LENGTH(body)) AS size FROM t"
    script = source.table("t", "id INT, body STRING", options) + query
    connections = []
    for limit in ("1gb", "128mb"):
        before = int(source.run("SHOW GLOBAL STATUS LIKE 'Connections'")[0][1])
        rows = inlet.query(script, f"-Dinlet.memory.limit={limit}")
        assert rows == [{"ids": 20_000, "n": 20_000, "size": 19_900 + 100 * 200_000}]
        connections.append(int(source.run("SHOW GLOBAL STATUS LIKE 'Connections'")[0][1]) - before)
    assert connections[0] < connections[1], "a chunk that is cut short costs its connection"


def test_it_waits_for_no_lock_and_shows_its_progress(inlet, source):
    mirror = Mirror(inlet, source)
    source.insert("t", [(n, "old", 0) for n in range(5000)])
    source.run("ANALYZE TABLE t")
    mirror.sink_options["write.rate.limit"] = 2000
    with source.mysql.server.connect() as holder, holder.cursor() as cursor:
        holder.begin()
        cursor.execute(f"UPDATE {source.name}.t SET name = 'uncommitted'")
        job = mirror.start()
        job.until(lambda: " left; binlog." in inlet.command("status").stdout)
        assert "snapshot " in inlet.status()[0]["sources"][0]["splits"][0]["position"]
        job.until(lambda: mirror.rows() == mirror.source_rows())
        holder.commit()
    job.until(lambda: {name for _, name, _ in mirror.rows()} == {"uncommitted"})
    assert "the snapshot is read, 5,000 rows in all" in job.stop().stderr


def test_the_connections_for_chunks_close_at_its_end(inlet, source):
    user = source.mysql.create_user(
        "secret", "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*"
    )
    mirror = Mirror(inlet, source)
    mirror.options |= SMALL_CHUNKS | {"username": user, "password": "secret"}
    source.insert("t", [(n, "old", 0) for n in range(1000)])
    job = mirror.start("-Dparallelism.default=4")
    job.until(lambda: "the snapshot is read, 1,000 rows" in job.log)
    sessions = f"SELECT COUNT(*) FROM information_schema.processlist WHERE user = '{user}'"
    job.until(lambda: source.run(sessions) == [(2,)])  # The binlog's, and one for questions.


def test_a_table_without_a_key(inlet, source):
    source.run("CREATE TABLE t (id INT NOT NULL, name VARCHAR(50), n INT, KEY (id))")
    source.insert("t", [(n // 10, "same", 0) for n in range(2000)])
    columns = "id INT, name STRING, n INT"
    refused = inlet.run(source.table("t", columns) + "SELECT * FROM t", check=False)
    assert (
        "has no primary key; add one, or set 'scan.incremental.snapshot.chunk.key-column'"
        in refused.stderr
    )

    options = SMALL_CHUNKS | {"scan.incremental.snapshot.chunk.key-column": "id"}
    with WriteLoad(
        source.mysql.server.connect, f"{source.name}.t", lambda c: c.randrange(200), sessions=1
    ):
        job = inlet.start(source.table("t", columns, options) + "SELECT * FROM t", "--output=jsonl")
        job.until(lambda: "the snapshot is read" in job.log)
    source.run("INSERT INTO t VALUES (0, 'last', 0)")
    job.until(lambda: '"last"' in job.stdout)
    changes = [(row.pop("op"), tuple(row.values())) for row in job.stop().rows]
    assert apply_changes(changes) == sorted(source.run("SELECT * FROM t"), key=repr)


def test_a_unique_index_stands_for_the_key(inlet, source):
    source.run("CREATE TABLE t (a INT, id INT NOT NULL, UNIQUE (a), UNIQUE (id))")
    source.insert("t", [(None, n) for n in range(30)])
    script = source.table("t", "id INT", BOUNDED | SMALL_CHUNKS) + "SELECT COUNT(*) AS n FROM t"
    assert inlet.query(script) == [{"n": 30}]


def test_columns_change_while_it_runs(inlet, source):
    mirror = Mirror(inlet, source)
    source.insert("t", [(n, "old", n) for n in range(6000)])
    mirror.sink_options["write.rate.limit"] = 1500
    job = mirror.start("-Dparallelism.default=2")
    job.until(mirror.rows)
    source.run(
        "ALTER TABLE t ADD COLUMN first_one INT FIRST, MODIFY name VARCHAR(60) CHARSET gbk AFTER n",
        "UPDATE t SET name = '新' WHERE id % 100 = 0",
    )
    assert "the snapshot is read" not in job.log
    job.until(lambda: mirror.rows() == mirror.source_rows())


def test_names_stay_names(inlet, mysql):
    source = mysql.create_database(f"{mysql.create_database().name}`; DROP -- '")
    source.run(
        "CREATE TABLE `a``b 表` (`k``, 1` VARCHAR(9) PRIMARY KEY, `from` INT)",
        "INSERT INTO `a``b 表` VALUES ('\\'', 1), ('\\\\', 2), ('x', 3)",
    )
    options = {"scan.incremental.snapshot.chunk.size": 1}
    table = source.table("t", "`k``, 1` STRING, `from` INT", options, reads="a`b 表")
    job = inlet.start(f"{table}SELECT `from` FROM t", "--output=csv")
    job.until(lambda: "the snapshot is read" in job.log)
    source.run(
        "ALTER TABLE `a``b 表` ADD `x``y` INT FIRST", "INSERT INTO `a``b 表` VALUES (0, 'y', 4)"
    )
    job.until(lambda: sorted(job.stdout.split()[1:]) == ["+I,1", "+I,2", "+I,3", "+I,4"])
