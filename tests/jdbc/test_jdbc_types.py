"""Every type, written and read by Inlet, by Python's drivers and by Flink."""

from datetime import datetime

import pytest
from jdbc_types import as_text, cases_of, create_table, literal_rows, python_rows

import stack.postgres
from harness import HudiFlink
from harness.bad_rows import KEEP, error_of, letters
from harness.jdbc import on_both, only_mysql, only_postgres


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def in_zone(zone):
    return ("-D", f"table.local-time-zone={zone}")


@on_both
def test_every_type_makes_a_round_trip(inlet, db):
    cases = cases_of(db)
    table = create_table(db, "t", cases)
    inlet.run(f"{table} INSERT INTO t {literal_rows(cases)}")
    assert db.rows("t") == python_rows(cases)
    assert by_id(inlet.query(f"{table} SELECT * FROM t")) == by_id(inlet.query(literal_rows(cases)))


@only_mysql
def test_a_float_keeps_all_its_digits(inlet, db):
    db.run("CREATE TABLE t (x FLOAT)", "INSERT INTO t VALUES (1.2345678)")
    assert inlet.query(db.table("t", "x FLOAT") + "SELECT * FROM t") == [{"x": 1.2345678}]


@only_postgres
@pytest.mark.parametrize("zone", ["Asia/Shanghai", "GMT+08:00"])
def test_an_instant_is_on_the_local_clock(inlet, db, zone):
    db.run("CREATE TABLE t (at TIMESTAMPTZ)")
    table = db.table("t", "`at` TIMESTAMP(3)")
    inlet.run(f"{table} INSERT INTO t VALUES (TIMESTAMP '1970-01-01 08:00:01')", *in_zone(zone))
    assert db.run("SELECT extract(epoch FROM at) FROM t") == [(1,)]
    query = f"{table} SELECT CAST(`at` AS STRING) AS s FROM t"
    assert inlet.query(query, *in_zone("GMT-01:30")) == [{"s": "1969-12-31 22:30:01.000"}]


@only_mysql
def test_server_time_zone_moves_timestamps_as_the_driver_does(inlet, db):
    db.run("CREATE TABLE t (wall DATETIME, instant TIMESTAMP NULL)")
    url = {"url": f"{db.url}?serverTimezone=GMT%2B8"}
    table = db.table("t", "wall TIMESTAMP(0), instant TIMESTAMP(0)", url)
    noon = "TIMESTAMP '2026-03-05 12:00:00'"
    insert = f"{table} INSERT INTO t VALUES ({noon}, {noon})"
    assert "moved" not in inlet.run(insert, *in_zone("Asia/Shanghai")).stderr
    assert "moved from UTC to the URL's serverTimezone" in inlet.run(insert, *in_zone("UTC")).stderr
    assert db.rows("t") == [(datetime(2026, 3, 5, hour),) * 2 for hour in (12, 20)]
    query = f"{table} SELECT HOUR(wall) AS wall FROM t WHERE instant = {noon}"
    assert inlet.query(query, *in_zone("UTC")) == [{"wall": 20}]


@only_mysql
def test_a_zero_date_is_what_the_url_says(inlet, db):
    db.run("SET sql_mode = ''", "CREATE TABLE t (d DATE)", "INSERT INTO t VALUES ('0000-00-00')")

    def query(parameters, condition="TRUE"):
        table = db.table("t", "d DATE", {"url": db.url + parameters})
        return f"{table} SELECT * FROM t WHERE {condition}"

    assert "zeroDateTimeBehavior=CONVERT_TO_NULL" in error_of(inlet, query(""))
    assert inlet.query(query("?zeroDateTimeBehavior=convertToNull", "d IS NULL")) == [{"d": None}]
    assert inlet.query(query("?zeroDateTimeBehavior=ROUND")) == [{"d": "0001-01-01"}]


@on_both
def test_a_value_beyond_its_declared_type_is_a_bad_record(inlet, db):
    db.run("CREATE TABLE t (n BIGINT, d DECIMAL(9))", "CREATE TABLE copy (n INT, d INT)")
    db.insert("t", [(1, 1), (2**40, 2), (3, 1000), (4, 4)])
    columns = "n INT, d DECIMAL(3, 0)"
    script = db.table("t", columns) + db.table("copy", columns) + "INSERT INTO copy SELECT * FROM t"
    assert "column 'n' is declared INT, but the database has the bigint" in error_of(inlet, script)
    assert db.rows("copy") == []
    inlet.run(script, *KEEP)
    assert db.rows("copy") == [(1, 1), (4, 4)]
    assert [letter["raw"] for letter in letters(inlet)] == [
        b'{"d":"1000","n":"3"}',
        b'{"d":"2","n":"1099511627776"}',
    ]


def statements(script):
    return [each for each in script.split(";\n") if each.strip()]


@pytest.mark.wide
@on_both
def test_every_type_agrees_with_flink(inlet, db, shared_stack):
    flink = HudiFlink(shared_stack.start(stack.postgres.FlinkJdbc))

    cases = [case for case in cases_of(db) if case.flink_reads]
    table = create_table(db, "ours", cases)
    inlet.run(f"{table} INSERT INTO ours {literal_rows(cases)}")
    theirs = flink.run(*statements(table), as_text(cases, "ours"))
    expected = inlet.query(as_text(cases, f"({literal_rows(cases)})"))
    assert by_id(theirs) == by_id([{"_kind": "+I", **row} for row in expected])

    cases = [case for case in cases_of(db) if case.flink_writes]
    table = create_table(db, "theirs", cases)
    flink.run(*statements(table), f"INSERT INTO theirs {literal_rows(cases)}")
    assert db.rows("theirs") == python_rows(cases)
    ours = inlet.query(f"{table} SELECT * FROM theirs")
    assert by_id(ours) == by_id(inlet.query(literal_rows(cases)))


@pytest.mark.wide
@only_mysql
def test_server_time_zone_agrees_with_flink(inlet, db, shared_stack):
    flink = HudiFlink(shared_stack.start(stack.postgres.FlinkJdbc))
    db.run("CREATE TABLE t (id INT, wall DATETIME, instant TIMESTAMP NULL)")
    url = {"url": f"{db.url}?serverTimezone=America/Sao_Paulo"}
    table = db.table("t", "id INT, wall TIMESTAMP(0), instant TIMESTAMP(0)", url)
    noon = "TIMESTAMP '2026-03-05 12:00:00'"
    flink.run(*statements(table), f"INSERT INTO t VALUES (1, {noon}, {noon})")
    inlet.run(f"{table} INSERT INTO t VALUES (1, {noon}, {noon})")
    [one, other] = db.rows("t")
    assert one == other
    query = "SELECT CAST(wall AS STRING) AS w, CAST(instant AS STRING) AS i FROM t"
    ours = [{"_kind": "+I", **row} for row in inlet.query(table + query)]
    assert flink.run(*statements(table), query) == ours


@pytest.mark.wide
@on_both
def test_the_catalog_gives_flinks_types(inlet, db, shared_stack):
    flink = HudiFlink(shared_stack.start(stack.postgres.FlinkJdbc))
    cases = [case for case in cases_of(db) if case.flink_reads]
    create_table(db, "t", cases)
    script = db.catalog("c") + "USE CATALOG c;\nDESCRIBE t"
    theirs, ours = flink.run(*statements(script))[1:], inlet.query(script)[1:]
    different = {
        case.stored: (one["type"], other["type"])
        for case, one, other in zip(cases, theirs, ours, strict=True)
        if one["type"] != other["type"]
    }
    texts = {"TEXT": "VARCHAR(16383)", "ENUM('a', 'b')": "CHAR(1)", "SET('a', 'b')": "CHAR(3)"}
    expected = {stored: (flinks, "STRING") for stored, flinks in texts.items()}
    assert different == db.pick(mysql=expected, postgres={})
