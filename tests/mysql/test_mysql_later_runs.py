"""MySQL jobs whose script, server or table has changed since their last run."""

import shutil
import signal

import pytest

import stack.mysql
from harness import read_parquet, read_with_hudi_rs
from harness.mirror import QUICK_COMMITS, Mirror
from harness.mysql import Mysql

COLUMNS = "id INT, name STRING, n INT"
SNAPSHOT_ON_GAP = {"inlet.mysql.on-unlogged-change": "snapshot"}


class Warehouse:
    """Mirrors MySQL tables into Hudi tables with scripts that a test puts together."""

    def __init__(self, inlet):
        self.inlet = inlet

    def create(self, database, table, ids):
        database.run(f"CREATE TABLE {table} (id INT PRIMARY KEY, name VARCHAR(50), n INT)")
        database.insert(table, [(n, table, 0) for n in ids])

    def sink(self, name):
        return f"""CREATE TEMPORARY TABLE {name} ({COLUMNS}, PRIMARY KEY (id) NOT ENFORCED)
                   WITH ('connector' = 'hudi', 'path' = '{self.inlet.directory / name}');"""

    def script(self, sources, *inserts):
        """Each insert is a source's name and a sink's."""
        sinks = "".join(map(self.sink, sorted({sink for _, sink in inserts})))
        statements = "".join(f"INSERT INTO {to} SELECT * FROM {name};" for name, to in inserts)
        return f"{sources}{sinks}EXECUTE STATEMENT SET BEGIN {statements} END;"

    def run(self, script, *flags, name="job.sql", check=True, env=None):
        file = self.inlet.script_file(script, name)
        return self.inlet.run(file, "--catch-up", *flags, check=check, env=env)

    def rows(self, name):
        found = read_with_hudi_rs(self.inlet.directory / name)
        return sorted((row["id"], row["name"], row["n"]) for row in found)

    def readers(self):
        return [len(job["sources"]) for job in self.inlet.status()]


def rows_of(database, *tables):
    return sorted(row for table in tables for row in database.run(f"SELECT * FROM {table}"))


@pytest.fixture
def lake(inlet):
    return Warehouse(inlet)


@pytest.fixture(scope="module")
def second_server(shared_stack):
    return Mysql(shared_stack.start(stack.mysql.MysqlStandby))


@pytest.mark.parametrize("created", ["before the last run", "since"])
def test_only_an_added_table_is_snapshotted(lake, source, created):
    lake.create(source, "a", range(10))
    if created != "since":
        lake.create(source, "b", range(5))
    options = {"server-id": 7401}
    first = source.table("a", COLUMNS, options)
    lake.run(lake.script(first, ("a", "x")))
    source.run("DELETE FROM a WHERE id = 3")
    if created == "since":
        lake.create(source, "b", range(5))
    source.run("UPDATE b SET n = 1 WHERE id = 2")

    both = lake.script(first + source.table("b", COLUMNS, options), ("a", "x"), ("b", "y"))
    log = lake.run(both).stderr
    assert f"x resumes MySQL table {source.name}.a" in log
    assert f"y starts MySQL table {source.name}.b from a snapshot" in log
    assert "stopped: 6 rows read" in log
    source.run("DELETE FROM a WHERE id = 4", "DELETE FROM b WHERE id = 4")
    lake.run(both)
    assert lake.rows("x") == rows_of(source, "a")
    assert lake.rows("y") == rows_of(source, "b")
    assert lake.readers() == [1]


def test_a_table_can_be_added_beside_one_that_has_gained_a_column(inlet, lake, source):
    mirror = Mirror(inlet, source)
    source.insert("t", [(1, "a", 1), (2, "b", 2)])
    evolving = ("-D", "inlet.schema-evolution=true")
    mirror.catch_up(*evolving)
    source.run("ALTER TABLE t ADD more INT", "INSERT INTO t VALUES (3, 'c', 3, 30)")
    mirror.catch_up(*evolving)
    lake.create(source, "b", range(5))
    source.run("DELETE FROM t WHERE id = 1")
    script = f"""{source.table("t", COLUMNS)}{source.table("b", COLUMNS)}{mirror.sink()}
        {lake.sink("y")} EXECUTE STATEMENT SET BEGIN
        INSERT INTO mirror SELECT * FROM t; INSERT INTO y SELECT * FROM b; END;"""
    lake.run(script, *evolving)
    assert mirror.rows("id, more") == [(2, None), (3, 30)]
    assert lake.rows("y") == rows_of(source, "b")


def test_a_second_sink_of_a_table_gets_a_snapshot_of_its_own(inlet, lake, source):
    lake.create(source, "a", range(10))
    history = inlet.directory / "history"
    tables = source.table("a", COLUMNS, {"scan.read-changelog-as-append-only.enabled": "true"})
    for name in "history", "later":
        tables += f"""CREATE TEMPORARY TABLE {name} ({COLUMNS}) WITH (
          'connector' = 'filesystem', 'path' = '{history.parent / name}', 'format' = 'parquet');"""
    lake.run(f"{tables} INSERT INTO history SELECT * FROM a;")
    source.insert("a", [(10, "a", 0)])
    lake.run(f"""{tables} EXECUTE STATEMENT SET BEGIN
        INSERT INTO later SELECT * FROM a; INSERT INTO history SELECT * FROM a; END;""")
    for name in "history", "later":
        assert sorted(row["id"] for row in read_parquet(history.parent / name)) == list(range(11))


@pytest.mark.parametrize("created", ["before the last run", "since"])
def test_a_wider_pattern_snapshots_only_the_new_shards(lake, source, created):
    lake.create(source, "s1", range(10))
    if created != "since":
        lake.create(source, "s2", range(10, 15))
    lake.run(lake.script(source.table("s", COLUMNS, reads="s1"), ("s", "x")))
    source.run("DELETE FROM s1 WHERE id = 3")
    if created == "since":
        lake.create(source, "s2", range(10, 15))
    log = lake.run(lake.script(source.table("s", COLUMNS, reads="s[12]"), ("s", "x"))).stderr
    assert "stopped: 6 rows read" in log
    assert lake.rows("x") == rows_of(source, "s1", "s2")


def test_a_table_that_is_taken_out_and_put_back_resumes(lake, source):
    lake.create(source, "a", range(10))
    lake.create(source, "b", range(5))
    tables = source.table("a", COLUMNS) + source.table("b", COLUMNS)
    both = lake.script(tables, ("a", "x"), ("b", "y"))
    lake.run(both)
    source.run("DELETE FROM a WHERE id = 1", "DELETE FROM b WHERE id = 1")
    lake.run(lake.script(tables, ("b", "y")))
    source.run("DELETE FROM a WHERE id = 2", "DELETE FROM b WHERE id = 2")
    assert "stopped: 3 rows read" in lake.run(both).stderr
    assert lake.rows("x") == rows_of(source, "a")
    assert lake.rows("y") == rows_of(source, "b")


@pytest.mark.parametrize("lost", [False, True])
@pytest.mark.parametrize("parallelism", [1, 2])
def test_a_new_snapshot_deletes_the_rows_that_are_gone(inlet, source, lost, parallelism):
    mirror = Mirror(inlet, source)
    mirror.sink_options = {"index.type": "BUCKET"}
    flags = ("-D", f"parallelism.default={parallelism}")
    source.insert("t", [(n, "a", 5) for n in range(20)])
    mirror.catch_up(*flags)
    inlet.run(f"{mirror.sink()} INSERT INTO mirror VALUES (100, 'by hand', 0);")
    source.run("DELETE FROM t WHERE id < 5")
    if lost:
        shutil.rmtree(mirror.path / "_inlet")
        assert "run once with --fresh" in mirror.catch_up(*flags, check=False).stderr
    mirror.catch_up(*flags, "--fresh")
    assert mirror.rows() == [*mirror.source_rows(), (100, "by hand", 0)]


def test_a_sweep_that_a_crash_has_put_off_is_not_forgotten(lake, source):
    lake.create(source, "a", range(10))
    lake.create(source, "b", range(5))
    tables = source.table("a", COLUMNS) + source.table("b", COLUMNS)
    lake.run(lake.script(tables, ("a", "x")))
    source.run("DELETE FROM a WHERE id < 5")
    crash = {"INLET_CRASH_AT": "commit.done:1"}
    killed = lake.run(lake.script(tables, ("a", "x")), "--fresh", check=False, env=crash)
    assert killed.exit_code == -signal.SIGKILL
    assert len(lake.rows("x")) == 10
    lake.run(lake.script(tables, ("a", "x"), ("b", "y")))
    assert lake.rows("x") == rows_of(source, "a")


def test_a_job_that_ends_with_its_snapshot_deletes_the_rows_that_are_gone(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.options = {"scan.startup.mode": "snapshot"}
    source.insert("t", [(n, "a", 5) for n in range(20)])
    mirror.catch_up()
    source.run("DELETE FROM t WHERE id < 5")
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


def test_snapshots_that_a_query_keys_by_the_clock_add_up(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.options = {"scan.startup.mode": "snapshot"}
    mirror.query = "SELECT id + RAND_INTEGER(1000000000), name, n FROM t"
    source.insert("t", [(1, "a", 5)])
    mirror.catch_up()
    mirror.catch_up()
    assert len(mirror.rows()) == 2


def test_the_parts_of_a_split_source_do_not_sweep_each_others_rows(lake, source):
    lake.create(source, "s1", range(10))
    lake.create(source, "s2", range(10, 15))
    lake.run(lake.script(source.table("s", COLUMNS, reads="s[12]"), ("s", "x")))
    narrow = lake.script(source.table("s", COLUMNS, reads="s1"), ("s", "x"))
    lake.run(narrow)
    assert "run once with --append" in lake.run(narrow, "--fresh", check=False).stderr
    lake.run(narrow, "--fresh", "--append")
    assert lake.rows("x") == rows_of(source, "s1", "s2")


@pytest.mark.gtid
@pytest.mark.parametrize("where", ["beside it", "in a separate job"])
def test_two_servers_with_the_same_names_keep_their_own_rows(lake, source, second_server, where):
    other = second_server.create_database(source.name)
    lake.create(source, "t", range(10))
    lake.create(other, "t", range(10, 20))
    first = source.table("t", COLUMNS, SNAPSHOT_ON_GAP)
    lake.run(lake.script(first, ("t", "x")))

    def run(*flags):
        if where == "beside it":
            second = other.table("u", COLUMNS, SNAPSHOT_ON_GAP, reads="t")
            lake.run(lake.script(first + second, ("t", "x"), ("u", "x")), *flags)
        else:
            second = other.table("t", COLUMNS, SNAPSHOT_ON_GAP)
            named = "SET 'inlet.job.id' = 'second';" + lake.script(second, ("t", "x"))
            lake.run(named, *flags, name="second.sql")
            lake.run(lake.script(first, ("t", "x")))
        assert lake.rows("x") == rows_of(source, "t") + rows_of(other, "t")

    run()
    other.run("TRUNCATE t", "INSERT INTO t VALUES (30, 'new', 0), (31, 'new', 0)")
    run()
    other.run("DELETE FROM t WHERE id = 30")
    run("--fresh")


@pytest.mark.gtid
@pytest.mark.parametrize("holds", ["copies", "new rows"])
def test_a_server_in_anothers_place_is_asked_about(lake, source, second_server, holds):
    other = second_server.create_database(source.name)
    lake.create(source, "t", range(10))
    lake.create(other, "t", range(5) if holds == "copies" else range(10, 15))
    options = {"inlet.mysql.on-purged-binlog": "snapshot"}
    lake.run(lake.script(source.table("t", COLUMNS, options), ("t", "x")))
    moved = lake.script(other.table("t", COLUMNS, options), ("t", "x"))
    refusal = lake.run(moved, check=False).stderr
    assert "from another server" in refusal
    assert lake.rows("x") == rows_of(source, "t")

    flag = "--fresh" if holds == "copies" else "--append"
    assert f"run once with {flag}" in refusal
    lake.run(moved, flag)
    lake.run(moved)
    kept = [] if holds == "copies" else rows_of(source, "t")
    assert lake.rows("x") == kept + rows_of(other, "t")


def test_a_retry_does_not_start_over_when_a_loader_has_taken_the_files(inlet, lake, source):
    lake.create(source, "a", range(10))
    user = source.mysql.create_user("pw", "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
    outbox, taken = inlet.directory / "outbox", inlet.directory / "taken"
    options = {"username": user, "password": "pw"}
    options["scan.read-changelog-as-append-only.enabled"] = "true"
    job = inlet.start(
        f"""{source.table("a", COLUMNS, options)}
        CREATE TEMPORARY TABLE outbox ({COLUMNS}) WITH (
          'connector' = 'filesystem', 'path' = '{outbox}', 'format' = 'parquet');
        INSERT INTO outbox SELECT * FROM a;""",
        *QUICK_COMMITS,
    )
    job.until(lambda: "10 rows read" in job.log)
    taken.mkdir()
    for file in outbox.glob("part-*"):
        file.rename(taken / file.name)
    source.mysql.disconnect_readers(user)
    source.insert("a", [(10, "a", 0)])
    job.until(lambda: list(outbox.glob("part-*")))
    assert "trying again" in job.stop().stderr
    assert [row["id"] for row in read_parquet(outbox)] == [10]
    assert len(read_parquet(taken)) == 10


def test_a_stream_after_snapshot_runs_deletes_the_rows_that_are_gone(lake, source):
    lake.create(source, "a", [1, 2, 3])
    once = source.table("a", COLUMNS, {"scan.startup.mode": "snapshot"})
    lake.run(lake.script(once, ("a", "t")))
    source.run("DELETE FROM a WHERE id = 1")
    lake.run(lake.script(source.table("a", COLUMNS), ("a", "t")))
    assert lake.rows("t") == rows_of(source, "a")
