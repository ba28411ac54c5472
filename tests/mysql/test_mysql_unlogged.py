"""Changes that the binlog does not give: the mirror equals MySQL, or the job stops."""

import pytest

import stack.mysql
from harness.mirror import Mirror
from harness.mysql import Mysql

EVOLVES = ("-D", "inlet.schema-evolution=true")
UNLOGGED = "SET sql_log_bin = 0"
LAX = "SET sql_mode = ''"
AS_STATEMENTS = "SET binlog_format = STATEMENT"
READER = "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*"
ALTERED_UNSEEN = "was altered by a statement that the binlog lacks"


def started(inlet, source, *setup):
    """A mirror of two rows that has a checkpoint."""
    mirror = Mirror(inlet, source)
    source.run(*setup, "INSERT INTO t (id, name, n) VALUES (1, 'first', 1), (2, 'né 二', 300)")
    mirror.catch_up()
    return mirror


def assert_follows(mirror):
    __tracebackhide__ = True
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


@pytest.fixture
def mirror(inlet, source):
    return started(inlet, source)


@pytest.fixture
def mariadb(shared_stack):
    return Mysql(shared_stack.start(stack.mysql.Mariadb)).create_database()


@pytest.mark.parametrize(
    ("changes", "afterwards"),
    [
        ("ADD x INT DEFAULT 777 AFTER name", []),
        ("MODIFY n INT FIRST, MODIFY id INT AFTER name", []),
        ("ADD x INT DEFAULT 777 AFTER name", [UNLOGGED, "ALTER TABLE t DROP x"]),
        ("MODIFY n INT FIRST, MODIFY id INT AFTER name", ["ALTER TABLE t ADD y INT"]),
    ],
)
def test_an_alteration_that_is_not_logged(mirror, source, changes, afterwards):
    before = mirror.rows()
    source.run(UNLOGGED, f"ALTER TABLE t {changes}")
    source.run("INSERT INTO t (id, name, n) VALUES (3, 'c', 30)", *afterwards)
    mirror.catch_up(check=False)
    assert mirror.rows() == before
    mirror.assert_stops_and_recovers(ALTERED_UNSEEN)


def test_ignoring_unlogged_changes_shifts_no_column(mirror, source):
    mirror.options["inlet.mysql.on-unlogged-change"] = "ignore"
    source.run(UNLOGGED, "ALTER TABLE t ADD x INT AFTER name")
    source.run("INSERT INTO t VALUES (3, 'c', 777, 30)")
    assert_follows(mirror)
    source.run(UNLOGGED, "ALTER TABLE t MODIFY x INT AFTER n")
    source.run("INSERT INTO t VALUES (4, 'd', 40, 777)")
    mirror.assert_stops_and_recovers(ALTERED_UNSEEN)


@pytest.mark.mysql_8
def test_columns_that_mysql_hides(inlet, source):
    hides = "SET GLOBAL show_gipk_in_create_table_and_information_schema = {}"
    mirror = Mirror(inlet, source)
    source.run(
        "DROP TABLE t",
        "SET sql_generate_invisible_primary_key = ON",
        "CREATE TABLE t (id BIGINT, n BIGINT, name VARCHAR(9), m INT, KEY ((m + 1)))",
        "ALTER TABLE t ADD UNIQUE (id)",
    )
    mirror.columns = "id INT, n INT"
    mirror.query = "SELECT id, 'x', n FROM t"
    mirror.options["scan.startup.mode"] = "latest-offset"
    source.run(hides.format("OFF"))
    try:
        mirror.catch_up()
        source.run("INSERT INTO t VALUES (5, 50, 'x', 0)", "CREATE INDEX twice ON t ((m * 2))")
        source.run("INSERT INTO t VALUES (6, 60, 'x', 0)")
        assert_follows(mirror)
    finally:
        source.run(hides.format("ON"))


@pytest.mark.parametrize(
    ("setup", "statements"),
    [
        ("MODIFY n INT", [LAX, "ALTER TABLE t MODIFY n TINYINT"]),
        ("MODIFY n INT", [LAX, "ALTER TABLE t MODIFY name VARCHAR(3)"]),
        ("MODIFY n INT", [LAX, "ALTER TABLE t CONVERT TO CHARACTER SET latin1"]),
        ("MODIFY n INT", ["UPDATE t SET n = NULL", LAX, "ALTER TABLE t MODIFY n INT NOT NULL"]),
        ("MODIFY n INT", ["UPDATE t SET name = 'a  '", "ALTER TABLE t MODIFY name CHAR(50)"]),
        (
            "MODIFY name ENUM('first', 'né 二')",
            ["ALTER TABLE t MODIFY name ENUM('FIRST', 'né 二'), ALGORITHM = COPY"],
        ),
        (
            "MODIFY n INT",
            [
                "UPDATE t SET id = 0 WHERE id = 1",
                "UPDATE t SET id = -2 WHERE id = 2",
                "ALTER TABLE t MODIFY id INT AUTO_INCREMENT",
            ],
        ),
    ],
)
def test_an_alteration_that_rewrites_values(inlet, source, setup, statements):
    mirror = started(inlet, source, f"ALTER TABLE t {setup}")
    source.run(*statements)
    mirror.assert_stops_and_recovers(statements[-1])


def test_alterations_that_keep_every_value(mirror, source):
    source.run(
        "ALTER TABLE t MODIFY n SMALLINT NOT NULL, MODIFY name VARCHAR(9) CHARSET gbk",
        LAX,
        "ALTER TABLE t MODIFY n SMALLINT UNSIGNED NOT NULL, MODIFY name VARCHAR(8) NOT NULL",
        "ALTER TABLE t ADD unread INT NOT NULL DEFAULT 5, MODIFY id BIGINT",
        "INSERT INTO t VALUES (3, 'c', 3, 3)",
    )
    assert_follows(mirror)


@pytest.mark.parametrize(
    ("before", "declared", "value", "after", "expected"),
    [
        ("DECIMAL(10, 2)", "DECIMAL(10, 2)", "1.25", "DECIMAL(10, 1)", 1.3),
        (
            "DATETIME(3)",
            "TIMESTAMP(3)",
            "'2026-03-05 01:02:03.4'",
            "DATETIME",
            "2026-03-05 01:02:03.000000",
        ),
        ("INT AS (id + 1)", "INT", "DEFAULT", "INT AS (id + 2)", 3),
    ],
)
def test_a_column_that_is_rounded_or_computed_anew(
    inlet, source, before, declared, value, after, expected
):
    mirror = Mirror(inlet, source)
    mirror.columns = mirror.sink_columns = f"id INT, name STRING, n {declared}"
    source.run(f"ALTER TABLE t DROP n, ADD n {before}", f"INSERT INTO t VALUES (1, 'a', {value})")
    mirror.catch_up()
    source.run(f"ALTER TABLE t MODIFY n {after}")
    assert f"MODIFY n {after}" in mirror.catch_up(check=False).stderr
    mirror.options["inlet.mysql.on-unlogged-change"] = "snapshot"
    mirror.catch_up()
    assert mirror.rows("n") == [(expected,)]


def test_a_column_that_gains_digits_is_not_rounded_unasked(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.columns, mirror.sink_columns = "id INT, n DECIMAL(9, 2)", "id INT, n DECIMAL(12, 4)"
    source.run("ALTER TABLE t MODIFY n DECIMAL(9, 2)")
    mirror.catch_up()
    source.run("ALTER TABLE t MODIFY n DECIMAL(11, 4)", "INSERT INTO t VALUES (1, 'a', 1.2345)")
    assert "declare it DECIMAL(11, 4)" in mirror.catch_up(check=False).stderr
    mirror.columns = "id INT, n DECIMAL(11, 4)"
    mirror.catch_up()
    assert mirror.rows("n") == [(1.2345,)]


def test_a_new_column_with_a_default(mirror, source):
    source.run("ALTER TABLE t ADD c INT NOT NULL DEFAULT 5")
    mirror.assert_stops_and_recovers("ADD c INT NOT NULL DEFAULT 5", *EVOLVES)
    assert mirror.rows("id, c") == [(1, 5), (2, 5)]


GH_OST_SWAP = "rename /* gh-ost */ table t to _t_del, _t_gho to t"


@pytest.mark.parametrize(
    "statements",
    [
        ["INSERT INTO _t_gho VALUES (7, 'other', 7)", "RENAME TABLE t TO _t_del, _t_gho TO t"],
        [
            "ALTER TABLE _t_gho MODIFY name VARCHAR(2)",
            "INSERT IGNORE INTO _t_gho SELECT * FROM t",
            GH_OST_SWAP,
        ],
        [
            "UPDATE t SET n = 1",
            "ALTER TABLE _t_gho ADD UNIQUE (n)",
            "INSERT IGNORE INTO _t_gho SELECT * FROM t",
            GH_OST_SWAP,
        ],
    ],
)
def test_a_copy_with_other_rows_is_swapped_in(mirror, source, statements):
    source.run("CREATE TABLE _t_gho LIKE t", *statements)
    mirror.assert_stops_and_recovers(statements[-1])


def test_the_swap_of_pt_online_schema_change(mirror, source):
    source.run(
        "CREATE TABLE _t_new (id INT PRIMARY KEY, name VARCHAR(50), n INT)",
        "ALTER TABLE _t_new ADD extra INT NOT NULL DEFAULT 1 FIRST, MODIFY n BIGINT",
        f"CREATE TRIGGER `pt_osc_{source.name}_t_ins` AFTER INSERT ON t FOR EACH ROW "
        f"REPLACE INTO `{source.name}`.`_t_new` (id, name, n) VALUES (NEW.id, NEW.name, NEW.n)",
        "INSERT IGNORE INTO _t_new (id, name, n) SELECT * FROM t",
        "INSERT INTO t VALUES (3, 'c', 3)",
    )
    mirror.catch_up()
    source.run("RENAME TABLE t TO _t_old, _t_new TO t", "DROP TABLE _t_old", "UPDATE t SET n = 9")
    assert_follows(mirror)


TRIGGER = "CREATE TRIGGER passes AFTER INSERT ON other FOR EACH ROW UPDATE t SET n = NEW.id"
FUNCTION = "CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END"


@pytest.mark.parametrize(
    ("program", "statements"),
    [
        (TRIGGER, ["SET binlog_format = MIXED", "INSERT INTO other VALUES (7)"]),
        (TRIGGER, [AS_STATEMENTS, "INSERT INTO other VALUES (7)", "DROP TRIGGER passes"]),
        ("CREATE VIEW v AS SELECT * FROM t", [AS_STATEMENTS, "UPDATE v SET n = 7"]),
        (FUNCTION, [AS_STATEMENTS, "SELECT f()"]),
    ],
)
def test_a_statement_that_writes_through_a_program(inlet, source, program, statements):
    mirror = started(inlet, source, "CREATE TABLE other (id INT)", program)
    source.run(*statements)
    mirror.assert_stops_and_recovers("binlog_format is not ROW")
    source.mysql.purge_binlog()  # A dropped trigger would stop any job that starts in the past.


def test_a_statement_that_cannot_reach_the_table(mirror, source):
    user = source.mysql.create_user("secret", READER)
    mirror.options |= {"username": user, "password": "secret"}
    source.run(
        "CREATE TABLE other (id INT)",
        "CREATE TABLE audit (id INT)",
        "CREATE TRIGGER logs AFTER INSERT ON other FOR EACH ROW INSERT INTO audit VALUES (NEW.id)",
    )
    source.run(AS_STATEMENTS, "INSERT INTO other SELECT 4711 FROM t")
    source.run("DELETE FROM t WHERE id = 1")
    stopped = mirror.catch_up(check=False).stderr
    assert "With SELECT and TRIGGER on *.*, the job can tell" in stopped
    assert "SELECT 4711" not in stopped
    source.run(f"GRANT TRIGGER ON *.* TO {user}")
    assert_follows(mirror)


FAMILY = [
    "CREATE TABLE top (id INT PRIMARY KEY)",
    "CREATE TABLE parent (note INT, id INT PRIMARY KEY, top INT, "
    "FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE)",
    "INSERT INTO top VALUES (1)",
    "INSERT INTO parent VALUES (0, 1, 1), (0, 300, NULL)",
]


def foreign_key(rule):
    return f"ALTER TABLE t ADD CONSTRAINT up FOREIGN KEY (n) REFERENCES parent (id) {rule}"


@pytest.mark.parametrize(
    ("rule", "statements"),
    [
        ("ON DELETE CASCADE", ["DELETE FROM top"]),
        ("ON DELETE SET NULL", ["DELETE FROM parent", "ALTER TABLE t DROP FOREIGN KEY up"]),
        ("ON UPDATE CASCADE", ["UPDATE parent SET id = id + 1"]),
    ],
)
def test_a_foreign_key_that_cascades(inlet, source, rule, statements):
    mirror = started(inlet, source, *FAMILY, foreign_key(rule))
    source.run("UPDATE parent SET note = 1", "INSERT INTO parent VALUES (0, 5, 1)")
    assert_follows(mirror)
    source.run(*statements)
    mirror.assert_stops_and_recovers("CASCADE or SET NULL then does")


def test_a_foreign_key_that_is_added_while_the_job_runs(inlet, source):
    mirror = started(inlet, source, *FAMILY)
    mirror.options["inlet.mysql.on-unlogged-change"] = "snapshot"
    job = mirror.start()
    source.run("UPDATE t SET name = 'running'")
    job.until(lambda: mirror.rows() == mirror.source_rows())
    source.run(foreign_key("ON DELETE CASCADE"), "DELETE FROM top")
    job.until(lambda: mirror.rows() == [(2, "running", 300)])


def test_a_parent_that_the_account_cannot_see(inlet, source):
    mirror = Mirror(inlet, source)
    source.run(*FAMILY, foreign_key("ON UPDATE CASCADE"), "INSERT INTO t VALUES (1, 'a', 1)")
    grants = ("REPLICATION SLAVE, REPLICATION CLIENT ON *.*", f"SELECT ON {source.name}.t")
    user = source.mysql.create_user("secret", *grants)
    mirror.options = {"username": user, "password": "secret"}
    grant = f"GRANT SELECT ON `{source.name}`.`parent`"
    assert grant in mirror.catch_up(check=False).stderr
    source.run(f"{grant} TO {user}")
    assert "parent gets another key" in mirror.catch_up().stderr
    assert mirror.rows() == mirror.source_rows()


def prepare(source, statement):
    xid = f"'{source.name}'"
    source.run(f"XA START {xid}", statement, f"XA END {xid}", f"XA PREPARE {xid}")
    return f"XA COMMIT {xid}"


def test_an_xa_transaction_that_was_prepared_before_the_start(inlet, source):
    mirror = Mirror(inlet, source)
    commit = prepare(source, "INSERT INTO t VALUES (1, 'early', 1)")
    source.run("FLUSH BINARY LOGS", "FLUSH BINARY LOGS")
    mirror.catch_up()
    source.run(commit)
    mirror.catch_up()
    assert mirror.rows() == [(1, "early", 1)]


@pytest.mark.wide
def test_an_xa_transaction_that_is_too_large_to_hold(inlet, source):
    mirror = started(inlet, source, "ALTER TABLE t ADD body LONGTEXT")
    source.run(prepare(source, "UPDATE t SET n = 0, body = REPEAT('x', 9000000)"))
    mirror.assert_stops_and_recovers("or has more than 16")


def test_a_list_partition_that_is_reorganized_away(inlet, source):
    lists = "ALTER TABLE t PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 2))"
    mirror = started(inlet, source, lists)
    source.run("ALTER TABLE t REORGANIZE PARTITION p INTO (PARTITION q VALUES IN (1))")
    mirror.assert_stops_and_recovers("REORGANIZE PARTITION")


def test_a_binlog_that_is_reset_and_grows_past_the_position(inlet, private_stack, mysql):
    server = Mysql(private_stack.start(type(mysql.server)))
    is_new = not server.is_mariadb and server.version >= (8, 2)
    reset = "RESET BINARY LOGS AND GTIDS" if is_new else "RESET MASTER"
    source = server.create_database()
    mirror = Mirror(inlet, source)
    source.run(reset, "INSERT INTO t VALUES (1, 'a', 1)")
    mirror.catch_up()
    source.run(reset, *(f"INSERT INTO t VALUES ({n}, 'a', 1)" for n in range(2, 9)))
    mirror.assert_stops_and_recovers(
        "it was reset or restored", option="inlet.mysql.on-purged-binlog"
    )

    job = mirror.start()
    source.run("DELETE FROM t WHERE id = 1")
    job.until(lambda: mirror.rows() == mirror.source_rows())
    source.run(reset, *(f"UPDATE t SET n = {n}" for n in range(2, 30)))
    job.until(lambda: mirror.rows() == mirror.source_rows())


HALVES = (
    "ALTER TABLE t PARTITION BY RANGE (id) "
    "(PARTITION low VALUES LESS THAN (2), PARTITION high VALUES LESS THAN (5))"
)


@pytest.mark.wide
@pytest.mark.parametrize(
    "statements",
    [
        ["SET STATEMENT max_statement_time = 9, lock_wait_timeout = 9 FOR TRUNCATE t"],
        [
            "ALTER TABLE t MODIFY name VARCHAR(50)",
            "CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, name VARCHAR(50), n INT)",
        ],
        [HALVES, "ALTER TABLE t CONVERT PARTITION high TO TABLE u"],
        [
            "CREATE TABLE u LIKE t",
            "INSERT INTO u VALUES (7, 'g', 7)",
            HALVES,
            "ALTER TABLE t CONVERT TABLE u TO PARTITION top VALUES LESS THAN (9)",
        ],
        ["UPDATE t SET n = 1", "ALTER IGNORE TABLE t ADD UNIQUE (n)"],
    ],
)
def test_statements_of_mariadb_that_change_rows(inlet, mariadb, statements):
    mirror = started(inlet, mariadb)
    mariadb.run(*statements)
    mirror.assert_stops_and_recovers(statements[-1])


@pytest.mark.wide
def test_alterations_of_mariadb_that_are_followed(inlet, mariadb):
    mirror = started(inlet, mariadb)
    mariadb.run(
        "SET STATEMENT max_statement_time = 9 FOR ALTER TABLE t ADD x INT AFTER name",
        "INSERT INTO t VALUES (3, 'c', 777, 30)",
        "ALTER TABLE t ADD long_text TEXT, ADD UNIQUE (long_text)",
        "INSERT INTO t VALUES (4, 'd', 777, 40, 'x')",
    )
    assert_follows(mirror)


@pytest.mark.wide
def test_a_system_versioned_shard(inlet, mariadb):
    mirror = Mirror(inlet, mariadb)
    mirror.options["table-name"] = "t.*"
    mirror.catch_up()
    job = mirror.start()
    mariadb.run("INSERT INTO t VALUES (1, 'a', 1)")
    job.until(mirror.rows)
    mariadb.run(
        "CREATE TABLE t2 (id INT PRIMARY KEY, name TEXT, n INT) WITH SYSTEM VERSIONING",
        "INSERT INTO t2 VALUES (2, 'b', 2)",
    )
    assert "a system-versioned table cannot be read" in job.wait(check=False).stderr
    mirror.options["inlet.mysql.on-unlogged-change"] = "snapshot"
    assert "make it a plain table" in mirror.catch_up(check=False).stderr
    mariadb.run("ALTER TABLE t2 DROP SYSTEM VERSIONING")
    mirror.catch_up()
    assert mirror.rows() == [(1, "a", 1), (2, "b", 2)]
