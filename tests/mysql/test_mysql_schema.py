"""Tables that are altered while a job follows them."""

import random

import pymysql
import pytest

from harness import read_with_hudi_rs
from harness.mirror import Mirror

EVOLVES = ("-D", "inlet.schema-evolution=true")


@pytest.fixture
def mirror(inlet, source):
    """It has a checkpoint, so it reads what a test does only after all of it has happened."""
    job = Mirror(inlet, source)
    source.run("INSERT INTO t VALUES (1, 'first', 1)")
    job.catch_up()
    return job


def insert(number):
    return f"INSERT INTO t (id, name, n) VALUES ({number}, 'né{number}', {number})"


def test_changes_that_the_script_does_not_use(mirror, source):
    statements = [
        "ALTER TABLE t ADD COLUMN a INT FIRST, ADD b TEXT AFTER id",
        "alter table `t` add (c ENUM('x,)', 'y') default 'x,)' comment 'after id', "
        "d BLOB), add index (n)",
        "/* a tool's comment */ ALTER TABLE t DROP a, MODIFY n BIGINT FIRST -- first\n"
        ", CHANGE c `drop` INT NULL AFTER n",
        "ALTER TABLE t MODIFY name VARCHAR(80) CHARACTER SET latin1 NOT NULL /*!50100 AFTER d */",
        "ALTER TABLE t CHANGE b d2 TEXT, CHANGE d b BLOB, ADD g INT AS (n + 1) VIRTUAL AFTER id",
        "ALTER TABLE t CONVERT TO CHARACTER SET gbk",
        "ALTER TABLE t DEFAULT CHARSET = latin1, MODIFY name TEXT, ENGINE = InnoDB",
        "ALTER TABLE t PARTITION BY HASH (id) PARTITIONS 2",
        "OPTIMIZE TABLE t",
        "CREATE TABLE other (t INT, name POINT)",
        "CREATE TRIGGER t_trigger BEFORE INSERT ON other FOR EACH ROW SET @t = 1",
        "TRUNCATE other",
        "DROP TABLE other",
        "ALTER TABLE t DROP COLUMN g, DROP `drop`, DROP COLUMN d2",
    ]
    for number, statement in enumerate(statements, 2):
        source.run("SET sql_mode = ''", statement, insert(number))
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


@pytest.mark.parametrize(
    "seed", [1, 2, *(pytest.param(n, marks=pytest.mark.wide) for n in range(3, 30))]
)
def test_random_alterations(mirror, source, seed):
    chance = random.Random(seed)
    types = [
        "INT",
        "TINYINT UNSIGNED",
        "VARCHAR(9)",
        "TEXT CHARSET gbk",
        "DECIMAL(9, 2)",
        "DATETIME(3)",
        "BIT(3)",
    ]
    for number in range(2, 40):
        names = [row[0] for row in source.run("SHOW COLUMNS FROM t")]
        spare = [name for name in names if name.startswith("x")]
        changes = []
        for part in range(chance.randint(1, 3)):
            place = chance.choice(["", "FIRST", f"AFTER {chance.choice(names)}"])
            new, kind = f"x{number}_{part}", chance.choice(types)
            charset = chance.choice(["latin1", "gbk", "utf8mb4"])
            choices = [
                f"ADD {new} {kind} {place}",
                f"MODIFY n INT {place}",
                f"MODIFY name TEXT CHARSET {charset} {place}",
            ]
            if spare:
                choices += [
                    f"DROP {chance.choice(spare)}",
                    f"CHANGE {chance.choice(spare)} {new} {kind} {place}",
                ]
            changes.append(chance.choice(choices))
        try:
            source.run(f"ALTER TABLE t {', '.join(changes)}")
        except pymysql.MySQLError:
            continue  # The changes contradict each other.
        source.run(insert(number))
    mirror.catch_up()
    assert len(mirror.rows()) > 20
    assert mirror.rows() == mirror.source_rows()


def test_a_statement_in_its_sessions_dialect(mirror, source):
    with source.mysql.server.connect() as connection, connection.cursor() as cursor:
        connection.set_character_set("gbk")
        cursor.execute("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'")
        cursor.execute(f"""ALTER TABLE {source.name}."t" ADD "乗" INT COMMENT 'c:\\' FIRST""")
    source.run(insert(2), "ALTER TABLE t DROP `乗`", insert(3))
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


def test_an_online_schema_change(mirror, source):
    source.run(
        "CREATE TABLE _t_gho LIKE t",
        "ALTER TABLE _t_gho ADD extra INT FIRST",
        insert(2),
        "INSERT INTO _t_gho (id, name, n) SELECT * FROM t",
        "rename /* gh-ost */ table t to _t_del, _t_gho to t",
        "DROP TABLE _t_del",
        insert(3),
        "ALTER TABLE t DROP extra",
        insert(4),
    )
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


def test_a_start_in_the_past_undoes_later_alterations(inlet, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY, old INT, name VARCHAR(9), n INT)")
    script = source.table("t", "id INT, n INT", source.mysql.from_here()) + "SELECT * FROM t"
    source.run(insert(1), "ALTER TABLE t ADD a INT FIRST, CHANGE old newer INT", insert(2))
    assert [row["n"] for row in inlet.query(script, "--catch-up")] == [1, 2]

    source.run("ALTER TABLE t DROP newer, ADD b INT")
    result = inlet.run(script, "--catch-up", "--output=jsonl", check=False)
    assert (result.exit_code, result.rows) == (1, [])
    assert "does not tell what they were: ALTER TABLE t DROP newer" in result.stderr


@pytest.mark.parametrize(
    ("statement", "message", "columns", "expected"),
    [
        ("DROP COLUMN n", "make it `n AS CAST(NULL AS INT)`", "n AS CAST(NULL AS INT)", None),
        ("CHANGE n m INT", "column 'n' is gone", "m INT, n AS m", 3),
        ("MODIFY n VARCHAR(9)", "reads it as INT; declare it STRING", "n STRING", 3),
    ],
)
def test_a_change_that_breaks_a_column(mirror, source, statement, message, columns, expected):
    source.run(insert(2), f"ALTER TABLE t {statement}")
    source.run("INSERT INTO t VALUES (3, 'after'" + (", 3)" if expected else ")"))
    result = mirror.catch_up(check=False)
    assert result.exit_code == 1
    assert f"ALTER TABLE t {statement}" in result.stderr
    assert message in result.stderr
    assert mirror.rows("id, n") == [(1, 1), (2, 2)]

    mirror.columns = f"id INT, name STRING, {columns}"
    mirror.query = "SELECT id, name, CAST(n AS INT) FROM t"
    mirror.catch_up()
    assert mirror.rows("id, n") == [(1, 1), (2, 2), (3, expected)]


@pytest.mark.parametrize(
    ("statements", "quoted"),
    [
        (["TRUNCATE TABLE t"], "TRUNCATE TABLE t"),
        (
            ["DROP TABLE t", "CREATE TABLE t (n INT, id INT PRIMARY KEY, name TEXT)"],
            "DROP TABLE `t`",
        ),
        (["CREATE TABLE u LIKE t", "RENAME TABLE t TO v, u TO t"], "RENAME TABLE t TO v, u TO t"),
        (
            [
                "ALTER TABLE t PARTITION BY HASH (id) PARTITIONS 2",
                "ALTER TABLE t TRUNCATE PARTITION p1",
            ],
            "TRUNCATE PARTITION p1",
        ),
        (["ALTER TABLE t DROP n, ADD n INT"], "DROP n, ADD n INT"),
        (
            ["SET binlog_format = STATEMENT", "DELETE FROM t WHERE id = 1"],
            "DELETE FROM t WHERE id = 1",
        ),
        (
            ["SET binlog_row_image = MINIMAL", "UPDATE t SET n = 7"],
            "a binlog_row_image other than FULL",
        ),
    ],
)
def test_rows_that_change_without_being_logged(mirror, source, statements, quoted):
    source.run(insert(2), *statements)
    source.run(insert(3))
    result = mirror.catch_up(check=False)
    assert result.exit_code == 1
    assert quoted in result.stderr
    assert "'inlet.mysql.on-unlogged-change' = 'snapshot'" in result.stderr
    assert mirror.rows("id") == [(1,), (2,)]

    mirror.options["inlet.mysql.on-unlogged-change"] = "snapshot"
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


def test_a_truncate_can_be_ignored(mirror, source):
    mirror.options["inlet.mysql.on-unlogged-change"] = "ignore"
    source.run("TRUNCATE t", insert(2))
    assert "going on without them" in mirror.catch_up().stderr
    assert mirror.rows("id") == [(1,), (2,)]


def test_a_new_column_reaches_hudi_and_hive_while_the_job_runs(
    inlet, source, metastore, database, hudi_hive
):
    mirror = Mirror(inlet, source)
    mirror.sink_options = {
        "table.type": "MERGE_ON_READ",
        "hive_sync.enable": "true",
        "hive_sync.mode": "hms",
        "hive_sync.metastore.uris": metastore.uri,
        "hive_sync.db": database,
        "hive_sync.table": "mirror",
    }
    source.run(insert(1), insert(2))
    job = mirror.start(*EVOLVES)
    job.until(mirror.rows)
    source.run(
        "ALTER TABLE t ADD city VARCHAR(9) FIRST, ADD `名` INT",
        "UPDATE t SET city = '上海' WHERE id = 1",
        "ALTER TABLE t ADD price DECIMAL(9, 2) AFTER id",
        "INSERT INTO t (id, city, price) VALUES (3, 'Oslo', 1.5)",
    )

    def hive_has_them():
        views = [f"{database}.mirror_{kind}" for kind in ("ro", "rt")]
        return len(metastore.tables(database)) >= 2 and all(
            [column.name for column in metastore.table(view).sd.cols][-2:] == ["city", "price"]
            for view in views
        )

    job.until(hive_has_them)
    result = job.stop()
    assert "gains column 'city'" in result.stderr
    assert "does not gain the new column '名'" in result.stderr
    rows = hudi_hive.read_table(metastore, f"{database}.mirror_rt")
    found = sorted((row["id"], row["city"], row["price"] and float(row["price"])) for row in rows)
    assert found == [(1, "上海", None), (2, None, None), (3, "Oslo", 1.5)]


@pytest.mark.parametrize(
    "crash_at", ["commit.flushed:1", "commit.saved:1", "start.saved:2", "commit.saved:2"]
)
def test_evolution_is_exactly_once_across_a_crash(inlet, mirror, source, crash_at):
    source.run(
        insert(2), "ALTER TABLE t ADD extra INT FIRST", "INSERT INTO t VALUES (30, 3, 'c', 3)"
    )
    killed = inlet.run(
        mirror.script(), "--catch-up", *EVOLVES, env={"INLET_CRASH_AT": crash_at}, check=False
    )
    assert killed.exit_code == -9
    source.run("UPDATE t SET extra = 10 WHERE id = 1")
    mirror.catch_up(*EVOLVES)
    assert mirror.rows("id, n, extra") == mirror.source_rows("id, n, extra")

    inlet.command("check", inlet.script_file(mirror.script()), *EVOLVES)
    source.run("ALTER TABLE t DROP extra", insert(4))
    mirror.catch_up(*EVOLVES)
    assert mirror.rows("id, extra") == [(1, 10), (2, None), (3, 30), (4, None)]


def test_only_a_select_star_gains_columns(mirror, source):
    mirror.options["inlet.schema-evolution"] = "true"
    mirror.query = "SELECT id, name, n FROM t"
    source.run("ALTER TABLE t ADD secret INT", "UPDATE t SET secret = 1, n = 5")
    assert "needs a SELECT * of that one table" in mirror.catch_up().stderr
    assert read_with_hudi_rs(mirror.path) == [{"id": 1, "name": "first", "n": 5}]


def test_evolution_through_a_view_with_a_computed_partition(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.sink_columns += ", part INT"
    mirror.sink_options = {
        "hoodie.datasource.write.partitionpath.field": "part",
        "inlet.schema-evolution": "true",
    }
    script = mirror.script().replace("INSERT INTO mirror SELECT * FROM t", "").rstrip(";")
    script += """CREATE VIEW parted AS SELECT *, MOD(id, 2) AS part FROM t WHERE n > 0;
                 INSERT INTO mirror SELECT * FROM parted"""
    inlet.run(script, "--catch-up")
    source.run(
        "ALTER TABLE t ADD extra INT", "INSERT INTO t VALUES (3, 'c', 3, 30), (4, 'd', 0, 40)"
    )
    inlet.run(script, "--catch-up")
    assert read_with_hudi_rs(mirror.path) == [
        {"id": 3, "name": "c", "n": 3, "part": 1, "extra": 30}
    ]
