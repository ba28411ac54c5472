"""Every MySQL type reads the same from the snapshot and from the binlog."""

import pytest
from mysql_types import CASES, JSON_VALUES, NULL

import stack.mysql
from harness import HudiFlink
from harness.mysql import Mysql

ROWS = max(len(case.values) for case in CASES) + 1
IN_UTC = ("--catch-up", "-D", "table.local-time-zone=UTC")


def value(case, row):
    """A column with too few values goes on with NULL, if it can."""
    filler = case.values[0] if "NOT NULL" in case.mysql_type else NULL
    return case.values[row] if row < len(case.values) else filler


def fill(source, cases, *settings):
    """Gives the declared columns, and the options that start before the rows."""
    columns = ", ".join(f"c{n} {case.mysql_type}" for n, case in enumerate(cases))
    session = ["SET sql_mode = ''", *settings]
    source.run(*session, f"CREATE TABLE t (id INT PRIMARY KEY, {columns})")
    start = source.mysql.from_here()
    for row in range(ROWS):
        literals = ", ".join(value(case, row)[0] for case in cases)
        source.run(*session, f"INSERT INTO t VALUES ({row}, {literals})")
    return "id INT, " + ", ".join(f"c{n} {case.declared}" for n, case in enumerate(cases)), start


def assert_reads_right(rows):
    assert [row["id"] for row in rows] == list(range(ROWS))
    for n, case in enumerate(CASES):
        found = [row[f"c{n}"] for row in rows]
        assert found == [value(case, row)[1] for row in range(ROWS)], case.mysql_type


@pytest.mark.parametrize("host_zone", ["UTC", "America/New_York", "Asia/Kathmandu"])
def test_every_type_in_both_phases(inlet, source, host_zone):
    columns, start = fill(source, CASES)
    for options in ({"server-time-zone": "Asia/Shanghai"}, start):
        script = source.table("t", columns, options) + "SELECT * FROM t"
        assert_reads_right(inlet.query(script, *IN_UTC, env={"TZ": host_zone}))


def test_every_type_by_its_create_table_in_the_binlog(inlet, source):
    start = source.mysql.from_here()
    columns, _ = fill(source, CASES)
    source.run("SET sql_mode = ''", "ALTER TABLE t DROP COLUMN c0")
    result = inlet.run(
        source.table("t", columns, start) + "SELECT * FROM t",
        *IN_UTC,
        "--output=jsonl",
        check=False,
    )
    assert_reads_right(result.rows)
    assert "ALTER TABLE t DROP COLUMN c0" in result.stderr


@pytest.mark.mysql_8
def test_every_type_with_full_metadata(inlet, source, mysql):
    [(before,)] = mysql.run("SELECT @@global.binlog_row_metadata")
    mysql.run("SET GLOBAL binlog_row_metadata = FULL")
    try:
        columns, start = fill(source, CASES)
    finally:
        mysql.run(f"SET GLOBAL binlog_row_metadata = {before}")
    # Nothing but the binlog now tells what the columns were.
    source.run("SET sql_log_bin = 0", "DROP TABLE t", "CREATE TABLE t (id INT PRIMARY KEY)")
    script = source.table("t", columns, start) + "SELECT * FROM t"
    assert_reads_right(inlet.query(script, *IN_UTC))


def test_json_is_the_text_that_the_server_shows(inlet, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, j JSON)")
    start = source.mysql.from_here()
    # MariaDB's JSON is text, which cannot hold bytes.
    values = [v for v in JSON_VALUES if "CAFE" not in v or not source.mysql.is_mariadb]
    source.run(*(f"INSERT INTO t (j) VALUES ({value})" for value in values))
    shown = [text for (text,) in source.run("SELECT j FROM t ORDER BY id")]
    for options in ({}, start):
        rows = inlet.query(source.table("t", "j STRING", options) + "SELECT * FROM t", *IN_UTC)
        assert [row["j"] for row in rows] == shown


def test_options_for_the_form_of_json_and_bytes(inlet, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY, j JSON, b VARBINARY(9))")
    start = source.mysql.from_here()
    source.run("""INSERT INTO t VALUES (1, '{"a":[1,"x, y"]}', X'CAFE')""")
    for form, text in (("hex", "cafe"), ("base64", "yv4=")):
        options = start | {"use.legacy.json.format": "true", "debezium.binary.handling.mode": form}
        script = source.table("t", "j STRING, b STRING", options) + "SELECT * FROM t"
        assert inlet.query(script, *IN_UTC) == [{"op": "+I", "j": '{"a":[1,"x, y"]}', "b": text}]


@pytest.mark.parametrize(
    ("column", "literal", "declared", "message"),
    [
        (
            "BIGINT",
            "3000000000",
            "INT",
            "has the value 3000000000, which INT cannot hold; declare it BIGINT",
        ),
        ("BIGINT UNSIGNED", str(2**63), "BIGINT", "declare it DECIMAL(20, 0)"),
        ("DECIMAL(9, 2)", "1234.5", "DECIMAL(5, 2)", "declare it DECIMAL(9, 2)"),
        ("TIME", "'24:00:00'", "TIME", "declare it BIGINT"),
        ("DATETIME", "NOW()", "TIMESTAMP_LTZ(3)", "is DATETIME in MySQL, which cannot be read as"),
    ],
)
def test_a_value_that_its_declared_type_cannot_hold(
    inlet, source, column, literal, declared, message
):
    source.run(f"CREATE TABLE t (id INT PRIMARY KEY, v {column})")
    start = source.mysql.from_here()
    source.run(f"INSERT INTO t VALUES (1, {literal})")
    for options in ({}, start):
        script = source.table("t", f"v {declared}", options) + "SELECT * FROM t"
        result = inlet.run(script, "--catch-up", check=False)
        assert result.exit_code == 1
        assert message in result.stderr
        assert f"{source.name}.t" in result.stderr


@pytest.mark.wide
def test_flink_cdc_reads_the_same(inlet, shared_stack):
    """But for the cases that docs/flink-compatibility.md lists."""
    cases = [case for case in CASES if "BIT(64)" not in case.mysql_type]
    source = Mysql(shared_stack.start(stack.mysql.Mysql80)).create_database()
    columns, start = fill(source, cases)
    flink = HudiFlink(shared_stack.start(stack.mysql.FlinkCdc))
    texts = ", ".join(f"CAST(c{n} AS STRING) AS c{n}" for n in range(len(cases)))
    query = f"SELECT id, {texts} FROM t"
    options = start | {"server-time-zone": "Asia/Shanghai"}
    table = source.table("t", f"{columns}, PRIMARY KEY (id) NOT ENFORCED", options)
    theirs = flink.run(table.rstrip(";\n"), query, limit=ROWS)
    ours = inlet.query(table + query, *IN_UTC)
    different = [
        (case.mysql_type[:20], case.declared)
        for n, case in enumerate(cases)
        if [row[f"c{n}"] for row in ours] != [row[f"c{n}"] for row in theirs]
    ]
    assert different == [
        ("YEAR", "INT"),
        ("DECIMAL(18, 9)", "STRING"),
        ("DATE", "DATE"),
        ("DATETIME(6)", "TIMESTAMP(3)"),
        ("TIMESTAMP NULL", "TIMESTAMP(0)"),
        ("TIMESTAMP(3) NULL", "TIMESTAMP_LTZ(3)"),
        ("VARCHAR(20) CHARSET ", "STRING"),
        ("ENUM('a', 'it''s', '", "STRING"),
        ("JSON", "STRING"),
    ]
