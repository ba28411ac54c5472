"""What a query gets from a Hudi stream when the script says nothing about changes."""

import pytest

from harness.layers import BUCKETS, MOR, Files, Layer

COLUMNS = "id STRING, n INT, p STRING"
TOTAL = "SELECT 'all', COUNT(*), SUM(n) FROM t"
NO_DELETES = {"inlet.read.deletes": "false"}
TIMED = {
    "columns": "id STRING, n INT, at_ TIMESTAMP(3)",
    "more_columns": ", WATERMARK FOR at_ AS at_",
}
MINUTES = """SELECT MINUTE(window_start), SUM(n)
    FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(at_), INTERVAL '1' MINUTE))
    GROUP BY window_start, window_end"""

both_types = pytest.mark.parametrize("kind", [{}, MOR], ids=["cow", "mor"])


def at(minute):
    return f"2026-03-01 09:{minute:02}:00"


def totals(inlet):
    return Layer(inlet, "totals", "k STRING, n BIGINT, total INT", "k")


def plan(inlet, query, *tables):
    return inlet.run(f"{''.join(tables)}EXPLAIN {query};").stdout


@both_types
def test_only_a_step_that_needs_old_rows_keeps_them(inlet, kind):
    tables = [Layer(inlet, name, COLUMNS, "id", kind | BUCKETS, "p").ddl() for name in "tu"]
    for where, keeps in [("", False), ("WHERE id > 'a' AND p = 'x'", False), ("WHERE n > 1", True)]:
        steps = plan(inlet, f"INSERT INTO u SELECT * FROM t {where}", *tables)
        assert ("ChangelogNormalize" in steps) == keeps
        assert "UpsertMaterialize" not in steps


@pytest.mark.parametrize("index", [{}, BUCKETS], ids=["global", "buckets"])
def test_a_delete_needs_no_partition_value_that_its_path_lacks(inlet, index):
    table = Layer(inlet, "t", TIMED["columns"], "id", MOR | index, "at_")
    late = Layer(inlet, "late", TIMED["columns"], "id")
    query = f"SELECT * FROM t WHERE at_ > TIMESTAMP '{at(5)}'"
    a, b, c = ("a", 1, at(7)), ("b", 1, at(8)), ("c", 1, at(9))
    table.add(a, b, c)
    late.fill(query, table.ddl())
    table.apply((a, None), (b, ("b", 2, at(1))))
    late.fill(query, table.ddl())
    assert [row[0] for row in late.rows()] == ["c"]


@pytest.mark.parametrize("kind", [{}, MOR, MOR | BUCKETS], ids=["cow", "mor", "buckets"])
def test_a_row_that_loses_by_its_precombine_field_is_not_counted(inlet, kind):
    table, sums = Layer(inlet, "t", COLUMNS, "id", kind | {"precombine.field": "n"}), totals(inlet)
    table.add(("a", 5, "x"), ("b", 5, "x"))
    sums.fill(TOTAL, table.ddl())
    table.add(("a", 3, "x"), ("b", 7, "x"))
    sums.fill(TOTAL, table.ddl())
    assert sums.rows() == [("all", 2, 12)]


@pytest.mark.parametrize(
    "kind", [{}, MOR, MOR | {"changelog.enabled": "true"}], ids=["cow", "mor", "changelog"]
)
def test_a_later_start_takes_back_only_the_rows_that_it_gave(inlet, kind):
    table, sums = Layer(inlet, "t", COLUMNS, "id", kind), totals(inlet)
    newest = table.ddl({"read.start-commit": None})
    a, b, c = ("a", 1, "x"), ("b", 2, "x"), ("c", 4, "x")
    table.apply((None, a), (None, b))
    table.apply((None, c))
    assert "lacks the rows of earlier ones" in sums.fill(TOTAL, newest).stderr
    table.apply((a, None), (b, ("b", 8, "x")))
    sums.fill(TOTAL, newest)
    assert sums.rows() == [("all", 2, 12)]


def test_a_changelog_that_was_written_without_old_rows_doubles_nothing(inlet):
    table = Layer(inlet, "t", COLUMNS, "id", MOR | {"changelog.enabled": "true"})
    sums, small = totals(inlet), Layer(inlet, "small", COLUMNS, "id")
    for n in (1, 7):
        table.add(("a", n, "x"), ("b", 2, "x"))
        sums.fill(TOTAL, table.ddl())
        small.fill("SELECT * FROM t WHERE n < 5", table.ddl())
    assert sums.rows() == [("all", 2, 9)]
    assert small.rows() == [("b", 2, "x")]


@both_types
def test_old_rows_are_taken_from_the_table_when_asked(inlet, kind):
    options = kind | {"changelog.enabled": "true", "inlet.read.deletes": "true"}
    table, sums = Layer(inlet, "t", COLUMNS, "id", options), totals(inlet)
    assert "ChangelogNormalize" not in plan(inlet, TOTAL, table.ddl())
    a, b = ("a", 1, "x"), ("b", 2, "x")
    for changes in [(None, a), (None, b)], [(a, None), (b, ("b", 8, "x"))]:
        table.apply(*changes)
        sums.fill(TOTAL, table.ddl())
    assert sums.rows() == [("all", 1, 8)]


@both_types
def test_a_window_takes_back_a_row_that_changes_before_it_fires(inlet, kind):
    table, files = (
        Layer(inlet, "t", key="id", options=kind, **TIMED),
        Files(inlet, "m BIGINT, n INT"),
    )
    table.add(("a", 1, at(1)), ("b", 2, at(1)))
    files.fill(MINUTES, table.ddl())
    table.add(("a", 4, at(1)), ("c", 1, at(3)))
    files.fill(MINUTES, table.ddl())
    assert files.rows() == [(1, 6)]


@both_types
@pytest.mark.parametrize("reader", [{}, {"write.operation": None}], ids=["declared", "keyless"])
def test_an_append_table_gives_inserts(inlet, kind, reader):
    table = Layer(inlet, "t", options=kind | {"write.operation": "insert"}, **TIMED)
    files = Files(inlet, "m BIGINT, n INT")
    assert "ChangelogNormalize" not in plan(inlet, MINUTES, table.ddl(reader))
    for rows in [("a", 1, at(1)), ("a", 1, at(1))], [("a", 4, at(1)), ("a", 1, at(3))]:
        table.add(*rows)
        files.fill(MINUTES, table.ddl(reader))
    assert files.rows() == [(1, 6)]


def test_one_job_gives_versions_to_files_and_changes_to_an_aggregate(inlet):
    table, sums, files = Layer(inlet, "t", COLUMNS, "id"), totals(inlet), Files(inlet, COLUMNS)
    script = f"""{table.ddl()}{sums.ddl()}{files.ddl()}EXECUTE STATEMENT SET BEGIN
        INSERT INTO files SELECT * FROM t WHERE n > 0; INSERT INTO totals {TOTAL}; END;"""
    a, b, new_a = ("a", 1, "x"), ("b", 2, "x"), ("a", 4, "x")
    for changes in [(None, a), (None, b)], [(a, new_a), (b, None)]:
        table.apply(*changes)
        inlet.run(script, "--catch-up")
    assert files.rows() == [a, new_a, b]
    assert sums.rows() == [("all", 1, 4)]


def test_a_merge_on_read_table_gives_versions_only_when_asked(inlet):
    table, files = Layer(inlet, "t", COLUMNS, "id", MOR), Files(inlet, COLUMNS)
    table.add(("a", 1, "x"))
    refused = files.fill("SELECT * FROM t", table.ddl(), check=False)
    assert "'inlet.read.deletes' = 'false'" in refused.stderr
    files.fill("SELECT * FROM t", table.ddl(NO_DELETES))
    assert files.rows() == [("a", 1, "x")]


def test_a_step_that_takes_only_inserts_stops_at_an_update_of_its_own_table(inlet):
    table = Layer(inlet, "t", COLUMNS, "id", more_columns=", now_ AS PROCTIME()")
    names = Layer(inlet, "names", "p STRING, name STRING", "p")
    out = Layer(inlet, "sums", "id STRING, total INT, name STRING", "id")
    query = """SELECT id, total, name
        FROM (SELECT id, p, SUM(n) OVER (PARTITION BY id ORDER BY now_) AS total FROM t) s
        JOIN names ON s.p = names.p"""
    table.add(("a", 1, "x"))
    for name in ("old", "new"):
        names.add(("x", name))
        out.fill(query, table.ddl(), names.ddl())
    assert out.rows() == [("a", 1, "new")]
    table.add(("a", 2, "x"))
    stopped = out.fill(query, table.ddl(), names.ddl(), check=False)
    assert "updates rows of table default_database.t, which the query reads as" in stopped.stderr
    out.fill(query, table.ddl(NO_DELETES), names.ddl())
    assert out.rows() == [("a", 3, "new")]


@both_types
def test_a_table_that_is_declared_without_its_key_never_doubles_a_row(inlet, kind):
    table, sums = Layer(inlet, "t", COLUMNS, "id", kind), totals(inlet)
    keyless = Layer(inlet, "t", COLUMNS, options=kind)
    copy = Layer(inlet, "copy", COLUMNS, "id")
    table.add(("a", 1, "x"))
    sums.fill(TOTAL, keyless.ddl())
    copy.fill("SELECT * FROM t", keyless.ddl())
    table.add(("a", 2, "x"))
    copy.fill("SELECT * FROM t", keyless.ddl())
    assert copy.rows() == [("a", 2, "x")]
    assert "declare its PRIMARY KEY" in sums.fill(TOTAL, keyless.ddl(), check=False).stderr
    sums.fill(TOTAL, table.ddl(), flags=["--fresh"])
    assert sums.rows() == [("all", 1, 2)]

    asked = keyless.ddl({"inlet.read.deletes": "true"})
    assert "needs a PRIMARY KEY" in inlet.run(f"{asked}{TOTAL};", check=False).stderr


def test_an_append_table_that_is_overwritten_gives_deletes_when_asked(inlet):
    table, sums = Layer(inlet, "t", COLUMNS, options={"write.operation": "insert"}), totals(inlet)
    table.add(("a", 1, "x"), ("a", 1, "x"))
    sums.fill(TOTAL, table.ddl())
    asked = table.ddl({"inlet.read.deletes": "true"})
    followed = Layer(inlet, "followed", sums.columns, "k")
    followed.fill(TOTAL, asked)
    inlet.run(f"{table.ddl()}INSERT OVERWRITE t VALUES ('b', 5, 'x');")
    assert "if it is only overwritten" in sums.fill(TOTAL, table.ddl(), check=False).stderr
    followed.fill(TOTAL, asked)
    assert followed.rows() == [("all", 1, 5)]


def test_a_job_that_read_inserts_does_not_go_on_with_changes_to_rows_that_it_forgot(inlet):
    table, small = (Layer(inlet, name, COLUMNS, "id") for name in ("t", "small"))
    query = "SELECT * FROM t WHERE n < 5"
    table.add(("a", 1, "x"), ("b", 1, "x"))
    small.fill(query, table.ddl(NO_DELETES))
    stopped = small.fill(query, table.ddl(), check=False)
    assert "kept no state so far" in stopped.stderr
    small.fill(query, table.ddl(), flags=["--fresh"])
    table.add(("a", 7, "x"))
    small.fill(query, table.ddl())
    assert small.rows() == [("b", 1, "x")]
    table.add(("c", 1, "x"))
    small.fill(query, table.ddl(NO_DELETES))
    assert small.rows() == [("b", 1, "x"), ("c", 1, "x")]


def test_a_table_with_local_keys_has_versions_by_its_primary_key(inlet):
    columns = "id STRING, n INT, at_ TIMESTAMP(3), p STRING"
    rates = Layer(inlet, "rates", columns, "id", MOR | BUCKETS, "p", TIMED["more_columns"])
    table = Layer(inlet, "t", options={"write.operation": "insert"}, **TIMED)
    files = Files(inlet, "n INT, rate INT")
    query = "SELECT t.n, r.n FROM t JOIN rates FOR SYSTEM_TIME AS OF t.at_ r ON t.id = r.id"
    rates.add(("a", 10, at(1), "x"))
    rates.add(("a", 20, at(3), "x"))
    table.add(("a", 1, at(2)), ("a", 2, at(4)))
    files.fill(query, table.ddl(), rates.ddl({"read.start-commit": "0"}), flags=["--drain"])
    assert files.rows() == [(1, 10), (2, 20)]


@both_types
def test_a_lookup_finds_the_current_rows_of_a_table_that_is_declared_as_a_stream(
    inlet, kafka, kind
):
    options = kind | {"read.start-commit": None, "lookup.join.cache.ttl": "100 ms"}
    names, files = (
        Layer(inlet, "names", "p STRING, name STRING", "p", options),
        Files(inlet, "n INT, name STRING"),
    )
    names.add(("x", "old"), ("y", "gone"))
    names.apply((("y", "gone"), None))
    topic = kafka.create_topic()
    job = inlet.start(
        f"""{topic.table("t", "n INT, p STRING, now_ AS PROCTIME()")}{names.ddl()}{files.ddl()}
        INSERT INTO files SELECT n, name
        FROM t LEFT JOIN names FOR SYSTEM_TIME AS OF t.now_ ON t.p = names.p;""",
        *("-D", "execution.checkpointing.interval=50ms"),
    )
    topic.produce({"n": 1, "p": "x"}, {"n": 2, "p": "y"})
    job.until(lambda: files.rows() == [(1, "old"), (2, None)])
    names.add(("x", "new"))

    def finds_the_new_name():
        topic.produce({"n": 3, "p": "x"})
        return (3, "new") in files.rows()

    job.until(finds_the_new_name)
    job.stop()


def test_a_layer_that_looks_up_takes_back_what_it_gave(inlet):
    table = Layer(inlet, "t", COLUMNS, "id", BUCKETS, "p", ", now_ AS PROCTIME()")
    names, sums = Layer(inlet, "names", "p STRING, name STRING", "p"), totals(inlet)
    query = """SELECT name, COUNT(*), SUM(n)
        FROM t JOIN names FOR SYSTEM_TIME AS OF t.now_ ON t.p = names.p GROUP BY name"""
    names.add(("x", "old"), ("y", "old"))
    table.add(("a", 1, "x"), ("a", 2, "y"))
    sums.fill(query, table.ddl(), names.ddl())
    names.add(("x", "new"))
    table.add(("a", 4, "x"))
    sums.fill(query, table.ddl(), names.ddl())
    assert sums.rows() == [("new", 1, 4), ("old", 1, 2)]


def test_a_ttl_does_not_forget_the_rows_that_a_filter_must_take_back(inlet):
    table, passed = (
        Layer(inlet, "t", "id INT, n INT", "id"),
        Layer(inlet, "u", "id INT, n INT", "id"),
    )
    table.add((1, 1))
    script = f"SET 'table.exec.state.ttl' = '1 ms'; {table.ddl()}"
    assert "state.ttl" not in passed.fill("SELECT * FROM t WHERE n > 0", script).stderr
    table.apply(((1, 1), (1, 0)))
    passed.fill("SELECT * FROM t WHERE n > 0", script)
    assert passed.rows() == []
