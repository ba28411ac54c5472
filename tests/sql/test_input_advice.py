"""The advice in errors about values and queries leads to the right rows."""

import json
import re

import pytest

from harness.tables import file_table

TOKYO = "SET 'table.local-time-zone' = 'Asia/Tokyo';"


def select(inlet, value, kind, expression="x", options=None):
    path = inlet.directory / "in.json"
    path.write_text(json.dumps({"x": value}) + "\n")
    table = file_table("t", f"x {kind}", path, "json", options)
    script = f"{TOKYO} {table} SELECT CAST({expression} AS STRING) AS x FROM t;"
    return inlet.run(script, "--output", "jsonl", check=False)


@pytest.mark.parametrize(("form", "line"), [("json", '{{"x": "{}"}}\n'), ("csv", "{}\n")])
def test_a_time_with_an_offset_is_that_instant(inlet, form, line):
    texts = [
        "2026-06-25T09:15:00+02:00",
        "2026-06-25 09:15:00.000+02",
        "2026-06-25 03:45:00 -0330",
        "2026-06-25T09:15+02:00[Europe/Paris]",
        "2026-06-25T07:15:00Z",
        "2026-06-25 07:15:00 UTC",
    ]
    path = inlet.directory / "in.txt"
    path.write_text("".join(map(line.format, texts)))
    table = file_table("t", "x TIMESTAMP_LTZ(0)", path, form)
    found = inlet.query(TOKYO + table + "SELECT CAST(x AS STRING) AS x FROM t;")
    assert found == [{"x": "2026-06-25 16:15:00"}] * len(texts)


@pytest.mark.parametrize(
    ("value", "kind", "advice", "expected"),
    [
        (
            "2026-06-25T09:15:00+02:00",
            "TIMESTAMP(3)",
            "TIMESTAMP_LTZ",
            "2026-06-25 16:15:00.000000",
        ),
        ("2026-06-25 09:15:00", "TIMESTAMP_LTZ(3)", "TIMESTAMP", "2026-06-25 09:15:00.000000"),
        (1782371700, "TIMESTAMP_LTZ(3)", "BIGINT", "2026-06-25 16:15:00.000"),
        (1782371700123, "TIMESTAMP_LTZ(3)", "BIGINT", "2026-06-25 16:15:00.123"),
        (1782371700123000, "TIMESTAMP_LTZ(3)", "BIGINT", "2026-06-25 16:15:00.123"),
        (20260625091500, "TIMESTAMP(3)", "STRING", "2026-06-25 09:15:00.000"),
        (20260625, "TIMESTAMP(3)", "STRING", "2026-06-25 00:00:00.000"),
        (2**40, "INT", "BIGINT", str(2**40)),
    ],
)
def test_advice_on_a_columns_type(inlet, value, kind, advice, expected):
    error = select(inlet, value, kind).stderr
    found = re.search(r"declare the column (\w+)(?: and convert it with (\w+\(.*?\)))?", error)
    assert found[1] == advice
    assert select(inlet, value, advice, found[2] or "x").rows == [{"x": expected}]


@pytest.mark.parametrize(
    ("value", "advice", "pattern", "expected"),
    [
        ("25/06/2026 09:15", "TO_TIMESTAMP(x, pattern)", "dd/MM/yyyy HH:mm", "09:15"),
        (
            "25/Jun/2026:09:15:00 +0200",
            "TO_TIMESTAMP_LTZ(UNIX_TIMESTAMP(x, pattern), 0)",
            "dd/MMM/yyyy:HH:mm:ss Z",
            "16:15",
        ),
    ],
)
def test_advice_on_other_forms_of_time(inlet, value, advice, pattern, expected):
    assert advice in select(inlet, value, "TIMESTAMP_LTZ(3)").stderr
    found = select(inlet, value, "STRING", advice.replace("pattern", f"'{pattern}'")).rows
    assert found == [{"x": f"2026-06-25 {expected}:00.000"}]


def test_advice_on_other_forms_of_date(inlet):
    assert "TO_DATE(x, pattern)" in select(inlet, "25.06.2026", "DATE").stderr
    found = select(inlet, "25.06.2026", "STRING", "TO_DATE(x, 'dd.MM.yyyy')").rows
    assert found == [{"x": "2026-06-25"}]


def test_advice_on_the_standard_and_on_the_precision(inlet):
    value, iso = "9999-06-25T09:15:00", {"json.timestamp-format.standard": "ISO-8601"}
    assert "standard' = 'ISO-8601'" in select(inlet, value, "TIMESTAMP(9)").stderr
    assert "declare a precision of 6" in select(inlet, value, "TIMESTAMP(9)", options=iso).stderr
    found = select(inlet, value, "TIMESTAMP(6)", options=iso).rows
    assert found == [{"x": "9999-06-25 09:15:00.000000"}]


@pytest.mark.parametrize(
    ("form", "line", "kind", "value", "example"),
    [
        ("json", '{"x": 12345.6}', "DECIMAL(5, 2)", None, "too many digits"),
        ("csv", "12345.6", "DECIMAL(5, 2)", None, "too many digits"),
        ("json", '{"x": 1}', "BOOLEAN", False, "reads as FALSE"),
        ("json", '{"x": 1.9}', "INT", 1, "loses its fraction"),
        ("json", '{"x": 1}{"x": 2}', "INT", 1, """is ignored: '{"x": 2}'"""),
    ],
)
def test_a_value_that_flinks_rules_lose_is_counted(inlet, form, line, kind, value, example):
    path, out = inlet.directory / "in.txt", inlet.directory / "out"
    path.write_text(line + "\n")
    tables = file_table("t", f"x {kind}", path, form) + file_table("u", f"x {kind}", out, "json")
    assert example in inlet.run(tables + "INSERT INTO u SELECT * FROM t;").stderr
    assert "1 bad field made NULL or altered" in inlet.command("status").stdout
    assert inlet.query(tables + "SELECT * FROM u") == [{"x": value}]


ROWS = "(VALUES ('Ab', 2), ('Ab', 1), ('c', 4)) AS t (k, v)"
OTHERS = "(VALUES ('c'), (CAST(NULL AS STRING))) AS u (k)"


@pytest.mark.parametrize(
    ("wrong", "advice", "right", "expected"),
    [
        (
            f"SELECT k, summ(v) FROM {ROWS} GROUP BY k",
            "unknown function 'SUMM'; did you mean 'SUM'?",
            f"SELECT k, sum(v) FROM {ROWS} GROUP BY k ORDER BY k",
            [["Ab", 3], ["c", 4]],
        ),
        (
            f"SELECT row_numbr() OVER (ORDER BY v) FROM {ROWS}",
            "did you mean 'ROW_NUMBER'?",
            f"SELECT row_number() OVER (ORDER BY v) AS n FROM {ROWS} ORDER BY n",
            [[1], [2], [3]],
        ),
        (
            f"SELECT v FROM {ROWS} WHERE k ILIKE 'aB%'",
            "LOWER(x) LIKE LOWER(pattern)",
            f"SELECT v FROM {ROWS} WHERE LOWER(k) LIKE LOWER('aB%')",
            [[2], [1]],
        ),
        (
            f"SELECT v FROM {ROWS} LEFT ANTI JOIN {OTHERS} ON t.k = u.k",
            "use EXISTS or NOT EXISTS",
            f"SELECT v FROM {ROWS} WHERE NOT EXISTS (SELECT 1 FROM {OTHERS} WHERE t.k = u.k)"
            " ORDER BY v",
            [[1], [2]],
        ),
        (
            f"SELECT LISTAGG(CAST(v AS STRING)) WITHIN GROUP (ORDER BY v) FROM {ROWS}",
            "sort in a subquery",
            f"SELECT LISTAGG(CAST(v AS STRING)) FROM (SELECT * FROM {ROWS} ORDER BY v)",
            [["1,2,4"]],
        ),
        (
            "SELECT (DATE '2026-01-03' - DATE '2026-01-01') DAY",
            "TIMESTAMPDIFF(unit, start, end)",
            "SELECT TIMESTAMPDIFF(DAY, DATE '2026-01-01', DATE '2026-01-03')",
            [[2]],
        ),
        (
            "SET table.sql-dialect=hive; CREATE VIEW w AS SELECT 7 / 2, ARRAY(5, 6)[0]",
            "CAST(a AS DOUBLE) / b for a / b and a[i + 1] for a[i]",
            "CREATE VIEW w AS SELECT CAST(7 AS DOUBLE) / 2, ARRAY[5, 6][0 + 1]; SELECT * FROM w",
            [[3.5, 5]],
        ),
        (
            "SELECT CAST(1.25 AS NUMBER)",
            "use DECIMAL(precision, scale)",
            "SELECT CAST(1.25 AS DECIMAL(5, 2))",
            [[1.25]],
        ),
    ],
)
def test_advice_on_a_query(inlet, wrong, advice, right, expected):
    assert advice in inlet.run(wrong, check=False).stderr
    assert [list(row.values()) for row in inlet.query(right)] == expected


def test_advice_on_moving_a_partition_keeps_its_files(inlet):
    place = inlet.directory / "lake"
    inlet.run(f"""SET table.sql-dialect=hive; SET execution.runtime-mode=batch;
        CREATE EXTERNAL TABLE t (id INT) PARTITIONED BY (dt STRING) LOCATION '{place}';
        INSERT INTO t VALUES (1, 'a');""")
    error = inlet.run(
        "ALTER TABLE t PARTITION (dt = 'a') RENAME TO PARTITION (dt = 'b')", check=False
    )
    assert "in an EXTERNAL table, drop it and add it again" in error.stderr
    found = inlet.query(f"""ALTER TABLE t DROP PARTITION (dt = 'a');
        ALTER TABLE t ADD PARTITION (dt = 'b') LOCATION '{place}/dt=a'; SELECT * FROM t;""")
    assert found == [{"id": 1, "dt": "b"}]
