"""Appends and upserts, the rows that a database refuses, and later runs."""

import json
import shutil
from contextlib import closing

import pytest

from harness.bad_rows import KEEP, advised_flags, crash, error_of, json_table, letter_ids, letters
from harness.jdbc import on_both, only_mysql, only_postgres

GUARANTEE = "inlet.jdbc.delivery-guarantee"
ONCE = {GUARANTEE: "exactly-once"}
each_guarantee = pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
KEYED = "id INT, name STRING, PRIMARY KEY (id) NOT ENFORCED"


def change(op, before=None, after=None):
    return {"op": op, "before": before, "after": after}


def appends(inlet, db, topic, options=ONCE):
    """A script, under one name, that appends the topic's ids to the table `t`."""
    script = topic.table("src", "id INT") + db.table("t", "id INT", options)
    return inlet.script_file(f"{script} INSERT INTO t SELECT * FROM src", "load.sql")


def send(topic, *ids):
    topic.produce(*({"id": each} for each in ids))


def ids(db):
    return [row[0] for row in db.rows("t")]


@on_both
@each_guarantee
def test_changes_replace_and_delete_rows_by_key(inlet, db, kafka, guarantee):
    db.run("CREATE TABLE t (a INT, b VARCHAR(9), v INT, PRIMARY KEY (b, a))")
    topic, expected = kafka.create_topic(), {}
    columns = "a INT, b STRING, v INT, PRIMARY KEY (a, b) NOT ENFORCED"
    script = topic.table("src", columns, {"format": "debezium-json"})
    script += db.table("t", columns, {GUARANTEE: guarantee}) + "INSERT INTO t SELECT * FROM src"
    for run, parallelism in enumerate((3, 1, 2)):
        changes = []
        for step in range(3000):
            key = (step * 7 % 701, "xy"[step % 2])
            old, new = expected.pop(key, None), {"a": key[0], "b": key[1], "v": step}
            if old and (step + run) % 3 == 0:
                changes.append(change("d", old))
            else:
                changes.append(change("u" if old else "c", old, new))
                expected[key] = new
        topic.produce(*changes)
        result = inlet.run(script, "--catch-up", "-D", f"parallelism.default={parallelism}")
        assert sorted(db.rows("t")) == sorted(tuple(row.values()) for row in expected.values())
    assert f"table t is written {guarantee.replace('-', ' ')}" in result.stderr


@only_mysql
def test_a_key_that_changes_only_in_case_keeps_its_row(inlet, db, kafka):
    db.run("CREATE TABLE t (name VARCHAR(9) PRIMARY KEY)")
    topic, names = kafka.create_topic(), [f"name{n}" for n in range(40)]
    columns = "name STRING PRIMARY KEY NOT ENFORCED"
    script = topic.table("src", columns, {"format": "debezium-json"})
    script += db.table("t", columns) + "INSERT INTO t SELECT * FROM src"
    topic.produce(*(change("c", after={"name": name}) for name in names))
    inlet.run(script, "--catch-up")
    topic.produce(*(change("u", {"name": name}, {"name": name.upper()}) for name in names))
    inlet.run(script, "--catch-up", "-D", "parallelism.default=4")
    assert {name for (name,) in db.rows("t")} == {name.upper() for name in names}


@only_postgres
def test_keys_that_only_the_database_calls_equal_replace_each_other(inlet, db):
    db.run("CREATE TABLE t (id CHAR(3) PRIMARY KEY, n INT)")
    table = db.table("t", "id STRING PRIMARY KEY NOT ENFORCED, n INT")
    inlet.run(f"{table} INSERT INTO t VALUES (CAST('a' AS STRING), 1), (CAST('a ' AS STRING), 2)")
    assert db.rows("t") == [("a  ", 2)]


@on_both
def test_a_table_without_the_key_refuses_changes(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT, name VARCHAR(9))")
    source = kafka.create_topic().table("src", "id INT, name STRING")
    insert = "INSERT INTO t SELECT id, MAX(name) FROM src GROUP BY id"
    error = error_of(inlet, source + db.table("t", KEYED) + insert)
    assert "has no primary key or unique index of those columns" in error
    assert "PRIMARY KEY" in error_of(inlet, source + db.table("t", "id INT, name STRING") + insert)


def picky_table(inlet, db, guarantee, key=""):
    """Gives a script that writes 2,000 rows, and the ids of those that the database refuses."""
    db.run(
        "CREATE TABLE parents (id INT PRIMARY KEY)",
        "INSERT INTO parents VALUES (1)",
        "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(5) NOT NULL, n SMALLINT CHECK (n <> 13),"
        " code INT UNIQUE, parent INT, x DOUBLE PRECISION, FOREIGN KEY (parent) REFERENCES"
        f" parents (id) {db.pick(mysql='', postgres='DEFERRABLE INITIALLY DEFERRED')})",
    )
    faults = {
        0: {"name": "too long"},
        511: {"name": None},
        512: {"n": 40_000},
        513: {"n": 13},
        1000: {"parent": 2},
        1500: db.pick(mysql={"x": "NaN"}, postgres={"name": "a\0b"}),
        1999: {"code": 7},
    }
    rows = [
        {"id": n, "name": "ok", "code": n, "parent": 1} | faults.get(n, {}) for n in range(2000)
    ]
    columns = "id INT, name STRING, n INT, code INT, parent INT, x DOUBLE"
    script = json_table(inlet.directory, columns, *rows)
    script += db.table("t", columns + key, {GUARANTEE: guarantee})
    return inlet.script_file(f"{script} INSERT INTO t SELECT * FROM src"), sorted(faults)


@on_both
@each_guarantee
@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (id) NOT ENFORCED"], ids=["append", "upsert"])
def test_exactly_the_refused_rows_become_dead_letters(inlet, db, guarantee, key):
    script, bad = picky_table(inlet, db, guarantee, key)
    error = error_of(inlet, script)
    assert "too long" in error
    assert '"id":"0"' in error
    assert db.rows("t") == []
    inlet.run(script, *(advised_flags(error) if guarantee == "exactly-once" else KEEP))
    assert letter_ids(inlet) == bad
    assert ids(db) == [n for n in range(2000) if n not in bad]


@on_both
@pytest.mark.parametrize("point", ["jdbc.written", "jdbc.committed", "jdbc.unstaged"])
def test_a_crash_doubles_no_row_and_no_dead_letter(inlet, db, point):
    script, bad = picky_table(inlet, db, "exactly-once")
    crash(inlet, script, point, *KEEP)
    inlet.run(script, *KEEP)
    assert letter_ids(inlet) == bad
    assert ids(db) == [n for n in range(2000) if n not in bad]


@on_both
def test_a_wider_column_takes_the_refused_row(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(2))")
    topic = kafka.create_topic()
    topic.produce({"id": 1, "name": "long"})
    script = topic.table("src", "id INT, name STRING") + db.table("t", KEYED)
    script += "INSERT INTO t SELECT * FROM src"
    assert "Change the database's table to take it" in error_of(inlet, script, "--catch-up")
    db.run(
        db.pick(
            mysql="ALTER TABLE t MODIFY name TEXT", postgres="ALTER TABLE t ALTER name TYPE TEXT"
        )
    )
    inlet.run(script, "--catch-up")
    assert db.rows("t") == [(1, "long")]


@only_mysql
def test_a_lenient_server_cuts_no_value_and_a_huge_row_is_a_bad_row(inlet, db):
    db.run("CREATE TABLE t (id INT, short VARCHAR(2), big LONGTEXT)")
    [(mode, packet)] = db.run("SELECT @@global.sql_mode, @@global.max_allowed_packet")
    db.run("SET GLOBAL sql_mode = '', GLOBAL max_allowed_packet = 65536")
    rows = [{"id": n, "big": "x" * 30_000} for n in range(2, 10)]
    rows += [{"id": 0, "short": "long"}, {"id": 1, "big": "x" * 70_000}]
    columns = "id INT, short STRING, big STRING"
    script = json_table(inlet.directory, columns, *rows) + db.table("t", columns)
    try:
        inlet.run(f"{script} INSERT INTO t SELECT * FROM src", *KEEP)
    finally:
        db.run(f"SET GLOBAL sql_mode = '{mode}', GLOBAL max_allowed_packet = {packet}")
    assert ids(db) == list(range(2, 10))
    errors = {json.loads(letter["raw"])["id"]: letter["error"] for letter in letters(inlet)}
    assert "too long" in errors["0"]
    assert "max_allowed_packet" in errors["1"]


@on_both
@pytest.mark.parametrize(("state", "errno"), [("45000", 30001), ("22003", 1205), ("23000", 5)])
def test_a_trigger_refuses_a_row_with_any_code(inlet, db, state, errno):
    db.run("CREATE TABLE t (id INT)")
    trigger = "CREATE TRIGGER picky BEFORE INSERT ON t FOR EACH ROW"
    db.run(
        db.pick(
            mysql=f"{trigger} IF NEW.id = 2 THEN SIGNAL SQLSTATE '{state}'"
            f" SET MYSQL_ERRNO = {errno}; END IF",
            postgres="CREATE FUNCTION picky() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
            f" IF NEW.id = 2 THEN RAISE 'no' USING ERRCODE = 'U{errno % 10_000:04}'; END IF;"
            f" RETURN NEW; END $$; {trigger} EXECUTE FUNCTION picky()",
        )
    )
    script = json_table(inlet.directory, "id INT", *({"id": n} for n in (1, 2, 3)))
    inlet.run(script + db.table("t", "id INT") + "INSERT INTO t SELECT * FROM src", *KEEP)
    assert (ids(db), letter_ids(inlet)) == ([1, 3], [2])


@only_mysql
def test_a_bad_row_doubles_no_other_in_a_table_without_transactions(inlet, db):
    db.run("CREATE TABLE t (id TINYINT) ENGINE = MyISAM")
    script = json_table(inlet.directory, "id INT", *({"id": n} for n in (1, 2, 300, 4)))
    inlet.run(script + db.table("t", "id INT") + "INSERT INTO t SELECT * FROM src", *KEEP)
    assert (ids(db), letter_ids(inlet)) == ([1, 2, 4], [300])


@only_mysql
def test_a_boolean_of_the_url_may_be_yes_or_no(inlet, db):
    db.run("CREATE TABLE t (id TINYINT)")
    url = f"{db.url}?useSSL=yes&jdbcCompliantTruncation=NO"
    inlet.run(db.table("t", "id INT", {"url": url}) + "INSERT INTO t VALUES (1)")
    assert ids(db) == [1]


@on_both
def test_a_deadlock_is_retried(inlet, db):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9))")
    db.insert("t", [(n, "old") for n in range(1, 50)])
    waiting = db.pick(
        mysql="SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT INTO `%'"
        " AND db = DATABASE() AND time > 0",
        postgres="SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        " AND datname = current_database()",
    )
    with closing(db.connect()) as rival, rival.cursor() as cursor:
        # MySQL undoes the smaller transaction, and PostgreSQL the one that looks first.
        cursor.execute(db.pick(mysql="DO 0", postgres="SET deadlock_timeout = '60s'"))
        cursor.execute("BEGIN")
        cursor.execute("UPDATE t SET name = 'rival' WHERE id > 1")
        url = db.url + db.pick(mysql="", postgres="?options=-c%20deadlock_timeout%3D2s")
        insert = "INSERT INTO t VALUES (1, 'new'), (2, 'new')"
        job = inlet.start(db.table("t", KEYED, {"url": url}) + insert)
        job.until(lambda: db.run(waiting))
        cursor.execute("UPDATE t SET name = 'rival' WHERE id = 1")
        cursor.execute("COMMIT")
    assert "trying again" not in job.wait().stderr
    assert db.rows("t")[:3] == [(1, "new"), (2, "new"), (3, "rival")]


@on_both
@each_guarantee
def test_a_closed_connection_is_replaced_without_a_restart(inlet, db, kafka, guarantee):
    db.run("CREATE TABLE t (id INT)")
    topic = kafka.create_topic()
    script = appends(inlet, db, topic, {GUARANTEE: guarantee, "sink.max-retries": 0})
    job = inlet.start(script, "-D", "execution.checkpointing.interval=50ms")
    for last in (1, 2):
        send(topic, last)
        job.until(lambda last=last: last in ids(db))
        db.end_sessions()
    assert "trying again" not in job.stop().stderr
    assert ids(db) == [1, 2]


@on_both
def test_a_start_that_would_double_appended_rows_is_refused(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT)")
    topic = kafka.create_topic()
    script = appends(inlet, db, topic)
    send(topic, 1, 2)
    assert "with its position in inlet_commits" in inlet.run(script, "--catch-up").stderr
    assert "--fresh would write them again" in error_of(inlet, script, "--catch-up", "--fresh")

    older = shutil.copytree(inlet.home, inlet.directory / "older")
    send(topic, 3)
    inlet.run(script, "--catch-up")
    shutil.rmtree(inlet.home)
    assert "its checkpoint is not in" in error_of(inlet, script, "--catch-up")
    shutil.rmtree(inlet.home)
    older.rename(inlet.home)
    assert "is older than table" in error_of(inlet, script, "--catch-up")
    assert ids(db) == [1, 2, 3]

    db.run("TRUNCATE TABLE t")
    inlet.run(script, "--catch-up", "--fresh")
    assert ids(db) == [1, 2, 3]


@on_both
def test_a_database_that_was_restored_is_noticed(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT)")
    topic = kafka.create_topic()
    script = appends(inlet, db, topic)
    send(topic, 1)
    inlet.run(script, "--catch-up")
    db.run("CREATE TABLE backup AS SELECT * FROM inlet_commits")
    send(topic, 2)
    inlet.run(script, "--catch-up")
    db.run(
        "DELETE FROM t WHERE id = 2",
        "DELETE FROM inlet_commits",
        "INSERT INTO inlet_commits SELECT * FROM backup",
    )
    send(topic, 3)
    assert "is older than the checkpoint" in error_of(inlet, script, "--catch-up")
    inlet.run(script, "--catch-up", "--resume")
    assert ids(db) == [1, 3]


@only_postgres
def test_an_edit_or_a_move_keeps_the_position(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT, twice INT)")
    topic, second = kafka.create_topic(), kafka.create_topic()
    send(topic, 1)
    crash(inlet, appends(inlet, db, topic), "commit.saved", "--catch-up")

    def edited(options):
        script = topic.table("src", "id INT", {"topic": f"{topic};{second}"})
        script += db.table("t", "id INT, twice INT", ONCE | options)
        return inlet.script_file(f"{script} INSERT INTO t SELECT id, id * 2 FROM src", "load.sql")

    send(topic, 2)
    send(second, 3)
    inlet.run(edited({}), "--catch-up")
    assert db.rows("t") == [(1, None), (2, 4), (3, 6)]

    send(topic, 4)
    moved = {"url": db.url.replace("127.0.0.1", "localhost")}
    assert "'inlet.sink.server-name' to the old address" in error_of(
        inlet, edited(moved), "--catch-up"
    )
    inlet.run(
        edited(moved | {"inlet.sink.server-name": f"127.0.0.1:{db.server.port()}"}), "--catch-up"
    )
    assert ids(db) == [1, 2, 3, 4]


@only_postgres
def test_jobs_of_two_homes_append_to_one_table(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT)")
    topics = [kafka.create_topic(), kafka.create_topic()]
    for number in range(4):
        topic = topics[number % 2]
        send(topic, number)
        home = inlet.directory / f"home-{number % 2}"
        inlet.command("run", appends(inlet, db, topic), "--catch-up", "--home", home)
    assert ids(db) == [0, 1, 2, 3]


@on_both
def test_an_account_that_cannot_create_the_commit_table_is_told_how(inlet, db):
    user = f"u{db.name}"[:30]
    db.run(
        "CREATE TABLE t (id INT)",
        f"CREATE USER {user} {db.pick(mysql='IDENTIFIED BY', postgres='PASSWORD')} 'pw'",
        f"GRANT INSERT ON t TO {user}",
    )
    login = {"username": user, "password": "pw"}
    inlet.run(db.table("t", "id INT", login) + "INSERT INTO t VALUES (1)")
    script = db.table("t", "id INT", login | ONCE) + "INSERT INTO t VALUES (2)"
    error = error_of(inlet, script)
    db.run(
        error[error.rindex("CREATE TABLE") :].splitlines()[0],
        f"GRANT SELECT, INSERT, UPDATE ON inlet_commits TO {user}",
    )
    inlet.run(script)
    inlet.run(script)
    assert ids(db) == [1, 2, 2]
