"""Lookup joins: the database decides which rows a key has, as for `WHERE k = ?`."""

import uuid

import pytest
from jdbc_types import ROWS, cases_of, create_table, literal_rows

from harness.bad_rows import error_of, json_table
from harness.jdbc import on_both, only_mysql, only_postgres


def matches(inlet, table, columns, keys, condition="d.k = s.k"):
    """Gives the `id` of each row of `dim` that the keys find, with the key's place in the list."""
    rows = [
        {"n": n, **(key if isinstance(key, dict) else {"k": key})} for n, key in enumerate(keys)
    ]
    script = json_table(inlet.directory, f"n INT, {columns}, pt AS PROCTIME()", *rows) + table
    script += f"SELECT n, id FROM src s JOIN dim FOR SYSTEM_TIME AS OF s.pt d ON {condition}"
    return sorted((row["n"], row["id"]) for row in inlet.query(script))


@on_both
def test_every_type_is_a_key(inlet, db):
    # MySQL compares a FLOAT as a double, and a JSON with a string as two documents.
    cases = [
        case
        for case in cases_of(db)
        if "ARRAY" not in case.declared and case.stored not in ("FLOAT", "JSON")
    ]
    script = create_table(db, "dim", cases) + f"INSERT INTO dim {literal_rows(cases)};\n"
    script += (
        f"CREATE TEMPORARY VIEW s AS SELECT *, PROCTIME() AS pt FROM ({literal_rows(cases)});\n"
    )
    for n in range(len(cases)):
        script += f"SELECT {n} AS n, s.id, d.id AS found FROM s"
        script += f" JOIN dim FOR SYSTEM_TIME AS OF s.pt d ON d.c{n} = s.c{n};\n"
    found = sorted((row["n"], row["id"], row["found"]) for row in inlet.query(script))
    assert found == [
        (n, row, row)
        for n, case in enumerate(cases)
        for row in range(ROWS)
        if row < len(case.values)
    ]


@on_both
@pytest.mark.parametrize("cache", ["NONE", "PARTIAL", "FULL"])
def test_many_composite_keys_find_all_their_rows(inlet, db, cache):
    db.run("CREATE TABLE dim (id INT, a BIGINT, b VARCHAR(9))", "CREATE INDEX ab ON dim (a, b)")
    stored = [(n, n % 1500, "xy"[n % 7 % 2]) for n in range(4000)]
    db.insert("dim", stored)
    keys = [{"a": n, "b": "xyz"[n % 3]} for n in range(1701)] + [{"a": None, "b": "x"}]
    options = {
        "lookup.cache": cache,
        "lookup.partial-cache.max-rows": 100,
        "lookup.full-cache.periodic-reload.interval": "1 h",
    }
    table = db.table("dim", "id INT, a BIGINT, b STRING", options)
    assert matches(inlet, table, "a BIGINT, b STRING", keys, "d.a = s.a AND d.b = s.b") == sorted(
        (a, row) for row, a, b in stored if keys[a]["b"] == b
    )


@only_mysql
@pytest.mark.parametrize(
    "collation",
    ["utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_bin", "utf8_general_ci", "latin1_bin"],
)
def test_the_collation_decides_what_is_equal(inlet, db, collation):
    db.run(f"CREATE TABLE dim (id INT, k VARCHAR(9) COLLATE {collation}, KEY (k))")
    db.insert("dim", list(enumerate(["a", "A", "é", "b ", "?", "ß"])))
    keys = ["a", "A", "e", "É", "b", "ss", "?"]
    expected = [
        (n, row)
        for n, key in enumerate(keys)
        for (row,) in db.run(f"SELECT id FROM dim WHERE k = '{key}' ORDER BY id")
    ]
    table = db.table("dim", "id INT, k STRING")
    assert matches(inlet, table, "k STRING", [*keys, "订", "😀"]) == expected


@only_postgres
@pytest.mark.parametrize(
    ("stored", "value", "keys"),
    [
        ("CHAR(4)", "ab", ["ab", "ab ", "a", "AB"]),
        ("CITEXT", "Ab", ["ab", "AB", "b", "a\0"]),
        (
            "UUID",
            str(uuid.UUID(int=10)),
            [str(uuid.UUID(int=10)), uuid.UUID(int=10).hex.upper(), "no", ""],
        ),
    ],
)
def test_the_type_decides_what_is_equal(inlet, db, stored, value, keys):
    db.run(
        "CREATE EXTENSION citext",
        f"CREATE TABLE dim (id INT, k {stored})",
        f"INSERT INTO dim VALUES (7, '{value}')",
    )
    assert matches(inlet, db.table("dim", "id INT, k STRING"), "k STRING", keys) == [(0, 7), (1, 7)]


@only_postgres
def test_a_view_that_fails_is_not_taken_for_a_missing_row(inlet, db):
    db.run("CREATE TABLE t AS SELECT 0 AS k", "CREATE VIEW dim AS SELECT 1 / k AS id, k FROM t")
    script = json_table(inlet.directory, "k INT, pt AS PROCTIME()", {"k": 0})
    script += db.table("dim", "id INT, k INT")
    script += "SELECT id FROM src s LEFT JOIN dim FOR SYSTEM_TIME AS OF s.pt d ON d.k = s.k"
    assert "division by zero" in error_of(inlet, script)


@on_both
def test_a_lookup_sees_each_change_also_after_its_connection_was_closed(inlet, db, kafka):
    db.run("CREATE TABLE dim (k INT PRIMARY KEY, v INT)", "INSERT INTO dim VALUES (1, 0)")
    topic = kafka.create_topic()
    script = topic.table("src", "k INT, pt AS PROCTIME()")
    script += db.table("dim", "k INT, v BIGINT", {"lookup.max-retries": 0})
    script += "SELECT v FROM src s JOIN dim FOR SYSTEM_TIME AS OF s.pt d ON d.k = s.k"
    job = inlet.start(script, "--output", "jsonl")
    widen = db.pick(
        mysql="ALTER TABLE dim MODIFY v BIGINT", postgres="ALTER TABLE dim ALTER v TYPE BIGINT"
    )
    steps = [lambda: None, lambda: None, db.end_sessions, lambda: db.run(widen)]
    for value, step in enumerate(steps, 1):
        step()
        db.run(f"UPDATE dim SET v = {value}")
        topic.produce({"k": 1})
        job.until(lambda value=value: job.stdout.count("\n") == value)
    assert [row["v"] for row in job.stop(check=False).rows] == [1, 2, 3, 4]
