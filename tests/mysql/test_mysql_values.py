"""Keys, text and times that must reach the mirror as MySQL has them."""

import random

import pytest

from harness.mirror import Mirror
from harness.mysql import Mysql

UNICODE = {"binary", "ucs2", "utf8", "utf8mb3", "utf8mb4", "utf16", "utf16le", "utf32"}


def rows_with_keys_in_base64(mirror):
    return mirror.source_rows("TO_BASE64(id), name, n")


def both_phases(inlet, source, columns, start):
    for options in ({}, start):
        rows = inlet.query(source.table("t", columns, options) + "SELECT * FROM t", "--catch-up")
        yield sorted(tuple(row.values())[1:] for row in rows)


@pytest.mark.parametrize(
    "sink_options",
    [
        {},
        {"index.type": "BUCKET", "table.type": "MERGE_ON_READ", "inlet.write.delete-block": "avro"},
    ],
)
def test_a_key_of_bytes(inlet, source, sink_options):
    mirror = Mirror(inlet, source)
    mirror.columns = mirror.sink_columns = "id BYTES, name STRING, n INT"
    mirror.sink_options = sink_options
    chance = random.Random(1)
    source.run("ALTER TABLE t MODIFY id BINARY(16)")
    source.insert("t", [(chance.randbytes(16), "a", n) for n in range(1000)])
    mirror.catch_up()
    source.run("DELETE FROM t WHERE n < 100", "UPDATE t SET name = 'b' WHERE n < 300")
    mirror.catch_up()
    assert mirror.rows() == rows_with_keys_in_base64(mirror)


def test_bytes_that_are_no_text_are_not_read_as_a_string(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.columns = mirror.sink_columns = "id STRING, name STRING, n INT"
    source.run("ALTER TABLE t MODIFY id BINARY(4)", "INSERT INTO t VALUES ('text', 'a', 0)")
    mirror.catch_up()
    source.run("INSERT INTO t VALUES (X'01ff0203', 'b', 1), (X'01fe0203', 'c', 2)")
    stopped = mirror.catch_up(check=False).stderr
    assert "declare it BYTES" in stopped
    assert "give the sink a new 'path'" in stopped
    mirror.columns = mirror.sink_columns = "id BYTES, name STRING, n INT"
    mirror.path = inlet.directory / "new"
    mirror.catch_up()
    assert mirror.rows() == rows_with_keys_in_base64(mirror)


@pytest.mark.parametrize(
    ("column", "values", "declared", "advised"),
    [
        ("DECIMAL(9, 3)", ("1.001", "1.002"), "DECIMAL(9, 2)", "DECIMAL(9, 3)"),
        (
            "DATETIME(6)",
            ("'2026-03-05 00:00:00.000001'", "'2026-03-05'"),
            "TIMESTAMP(3)",
            "TIMESTAMP(6)",
        ),
        ("TINYINT", ("0", "2"), "BOOLEAN", "INT"),
    ],
)
def test_keys_that_their_declared_type_would_merge(
    inlet, source, column, values, declared, advised
):
    source.run(f"CREATE TABLE t (id {column} PRIMARY KEY)")
    source.run(*(f"INSERT INTO t VALUES ({value})" for value in values))

    def script(kind):
        table = source.table("t", f"id {kind}", {"scan.startup.mode": "snapshot"})
        return f"{table}SELECT COUNT(DISTINCT id) AS n FROM t"

    assert f"declare it {advised}" in inlet.run(script(declared), check=False).stderr
    assert inlet.query(script(advised)) == [{"n": 2}]


def codes_of(longest):
    """Every code of up to two bytes, and samples of the longer ones."""
    yield from (bytes([first]) for first in range(1, 256))
    if longest > 1:
        yield from (bytes([a, b]) for a in range(0x81, 0xFF) for b in range(0x40, 0xFF))
    if longest == 3:
        yield from (bytes([0x8F, a, b]) for a in range(0xA1, 0xFF) for b in range(0xA1, 0xFF, 7))
    if longest == 4:
        firsts = (0x81, 0x82, 0x84, 0x90, 0x95, 0xE3)
        yield from (bytes([a, b, 0xF4, 0x37]) for a in firsts for b in b"0123456789")


@pytest.mark.parametrize(
    "chosen", [{"cp932", "sjis", "big5", "swe7"}, pytest.param(None, marks=pytest.mark.wide)]
)
def test_text_is_converted_as_the_server_does(inlet, source, chosen):
    known = {row[0]: row[3] for row in source.run("SHOW CHARACTER SET") if row[0] not in UNICODE}
    charsets = sorted(chosen or known)
    listed = ", ".join(f"`{name}` MEDIUMTEXT CHARSET {name}" for name in charsets)
    source.run(f"CREATE TABLE t (id INT PRIMARY KEY, {listed})", "CREATE TABLE codes (c BLOB)")
    texts = []
    for name in charsets:
        source.run("TRUNCATE codes")
        source.insert("codes", [(code,) for code in codes_of(known[name])])
        text = f"CONVERT(c USING {name})"
        is_whole = f"CHAR_LENGTH({text}) = 1 AND HEX({text}) = HEX(c)"
        if known[name] > 1:  # CONVERT lets some broken codes through, which a column does not take.
            may_lack = "LENGTH(c) > 1" if known[name] == 2 else "FALSE"
            is_whole += f" AND ({may_lack} OR HEX(CONVERT({text} USING utf8mb4)) NOT IN ('', '3F'))"
        codes = source.run(f"SELECT c FROM codes WHERE {is_whole}")
        texts.append(f"_{name} X'{b''.join(code for (code,) in codes).hex()}'")
    start = source.mysql.from_here()
    source.run("SET sql_mode = ''", f"INSERT INTO t VALUES (1, {', '.join(texts)})")
    converted = ", ".join(f"CONVERT(`{name}` USING utf8mb4)" for name in charsets)
    [expected] = source.run(f"SELECT {converted} FROM t")
    assert min(map(len, expected)) > 100
    columns = ", ".join(f"`{name}` STRING" for name in charsets)
    for [found] in both_phases(inlet, source, columns, start):
        different = [name for name, a, b in zip(charsets, found, expected, strict=True) if a != b]
        assert different == []


def test_an_emoji_in_a_label(inlet, source):
    source.run(
        "CREATE TABLE t (id INT PRIMARY KEY, e ENUM('📦', '🚚 go', 'why?'), s SET('a', '🎁!'))"
    )
    start = source.mysql.from_here()
    source.run("INSERT INTO t VALUES (1, '🚚 go', 'a,🎁!'), (2, 'why?', 'a'), (3, '📦', NULL)")
    for rows in both_phases(inlet, source, "id INT, e STRING, s STRING", start):
        assert rows == sorted(source.run("SELECT * FROM t"))


def test_a_label_that_no_row_has_any_more(inlet, source):
    mirror = Mirror(inlet, source)
    source.run(
        "ALTER TABLE t MODIFY name ENUM('📦', '🚚 go', 'done')", "INSERT INTO t VALUES (1, 1, 1)"
    )
    mirror.catch_up()
    source.run("UPDATE t SET name = 'done'")
    mirror.catch_up()
    source.run("UPDATE t SET name = '🚚 go'", "UPDATE t SET name = '📦'")
    mirror.assert_stops_and_recovers("no row has it any more")


def test_a_system_zone_with_summer_time(inlet, private_stack, mysql, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        server = Mysql(private_stack.start(type(mysql.server)))
    source = server.create_database()
    source.run("SET GLOBAL time_zone = SYSTEM", "CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP)")
    start = server.from_here()
    change = 1774746000  # The clocks go forward.
    seconds = [86400, change - 1, change, 1784000000, 1798000000, 2**31 - 1]
    source.run(
        "SET time_zone = '+00:00'",
        *(f"INSERT INTO t VALUES ({n}, FROM_UNIXTIME({n}))" for n in seconds),
    )
    expected = source.run("SELECT id, CAST(ts AS CHAR) FROM t ORDER BY id")
    assert [text for _, text in expected[1:3]] == ["2026-03-29 01:59:59", "2026-03-29 03:00:00"]
    columns = "id INT, ts TIMESTAMP(0)"
    assert list(both_phases(inlet, source, columns, start)) == [expected, expected]

    [(hours,)] = source.run("SELECT TIMESTAMPDIFF(HOUR, UTC_TIMESTAMP(), NOW())")
    fixed = source.table("t", columns, {"server-time-zone": f"GMT+0{hours}:00"})
    refused = inlet.run(f"{fixed}SELECT * FROM t", "--catch-up", check=False)
    assert "in another season" in refused.stderr


@pytest.mark.parametrize("mode", ["initial", "specific-offset", "edit"])
def test_a_misspelt_column(inlet, source, mode):
    mirror = Mirror(inlet, source)
    if mode == "specific-offset":
        mirror.options = source.mysql.from_here()
    if mode == "edit":
        mirror.catch_up()
    source.run("INSERT INTO t VALUES (1, 'a', 1)")
    mirror.columns = "id INT, nmae STRING, n INT"
    stopped = mirror.catch_up(check=False).stderr
    assert (
        "column 'nmae' of table default_database.t is not in MySQL; did you mean 'name'?" in stopped
    )
    assert mirror.rows() == []
    mirror.columns = "id INT, Name STRING, n INT"
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()
