"""A column of every type, with values as SQL gives them to Inlet and as Python's drivers do."""

import math
import uuid
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from harness.jdbc import JdbcDatabase

ROWS = 4
"""Every case has at most three values, and NULL in the other rows."""


@dataclass(frozen=True)
class Case:
    stored: str
    declared: str
    values: dict[str, object]
    """Each literal, with what PyMySQL or psycopg reads."""
    flink_reads: bool = field(default=True, kw_only=True)
    flink_writes: bool = field(default=True, kw_only=True)

    def literal(self, row: int) -> str:
        return f"CAST({[*self.values, *['NULL'] * ROWS][row]} AS {self.declared})"

    def value(self, row: int) -> object:
        return [*self.values.values(), *[None] * ROWS][row]


def numbers(*values: int) -> dict[str, object]:
    return {f"'{value}'": value for value in values}


def decimals(*texts: str) -> dict[str, object]:
    return {f"'{text}'": Decimal(text) for text in texts}


def texts(*values: str) -> dict[str, object]:
    return {"'" + value.replace("'", "''") + "'": value for value in values}


def moments(*values: str) -> dict[str, object]:
    return {f"'{value}'": datetime.fromisoformat(value) for value in values}


def ours(stored: str, declared: str, values: dict[str, object]) -> Case:
    """Flink fails on such a column."""
    return Case(stored, declared, values, flink_reads=False, flink_writes=False)


AWKWARD = texts("", "it's \"; DROP TABLE t; -- \\ ? $1 %s", "订单 😀 é")
BYTES: dict[str, object] = {"x''": b"", "x'00FF5C27'": b"\x00\xff\\'"}
DATES: dict[str, object] = {f"'{d}'": date.fromisoformat(d) for d in ("1900-01-01", "9999-12-31")}
COMMON = [
    Case("SMALLINT", "SMALLINT", numbers(-(2**15), 2**15 - 1)),
    Case("INT", "INT", numbers(-(2**31), 0, 2**31 - 1)),
    Case("BIGINT", "BIGINT", numbers(-(2**63), 2**63 - 1)),
    Case("DECIMAL(10, 2)", "DECIMAL(10, 2)", decimals("-99999999.99", "0.01")),
    Case("DECIMAL(38, 18)", "DECIMAL(38, 18)", decimals("9" * 20 + "." + "9" * 18, "1E-18")),
    Case(
        "DOUBLE PRECISION",
        "DOUBLE",
        {"'0.1'": 0.1, "'-1.7976931348623157E308'": -1.7976931348623157e308},
    ),
    Case("VARCHAR(60)", "STRING", AWKWARD),
    Case("VARCHAR(60)", "VARCHAR(60)", AWKWARD),
    Case("TEXT", "STRING", {"REPEAT('长', 5000)": "长" * 5000, "'NULL'": "NULL"}),
    Case("CHAR(3)", "CHAR(3)", texts("abc")),
    Case("DATE", "DATE", DATES),
]
MYSQL = [
    *COMMON,
    Case("BOOLEAN", "BOOLEAN", {"TRUE": 1, "FALSE": 0}),
    Case("BIT(1)", "BOOLEAN", {"TRUE": b"\x01", "FALSE": b"\x00"}),
    Case("TINYINT", "TINYINT", numbers(-128, 127)),
    Case("TINYINT UNSIGNED", "SMALLINT", numbers(255)),
    Case("SMALLINT UNSIGNED", "INT", numbers(65535)),
    Case("MEDIUMINT", "INT", numbers(-(2**23))),
    Case("INT UNSIGNED", "BIGINT", numbers(2**32 - 1)),
    Case("BIGINT UNSIGNED", "DECIMAL(20, 0)", numbers(2**64 - 1)),
    Case("FLOAT", "FLOAT", {"'1.5'": 1.5, "'-0.1'": -0.1}),
    Case("TIME", "TIME", {"'00:00:00'": timedelta(0), "'23:59:59'": timedelta(seconds=86399)}),
    Case("DATETIME", "TIMESTAMP(0)", moments("1969-12-31 23:59:59", "9999-12-31 23:59:59")),
    Case("DATETIME(3)", "TIMESTAMP(3)", moments("2026-03-05 10:20:30.120")),
    Case("DATETIME(6)", "TIMESTAMP(6)", moments("1950-01-01 00:00:00.000001")),
    Case("TIMESTAMP(3) NULL", "TIMESTAMP(3)", moments("2026-03-05 10:20:30.999")),
    Case("VARBINARY(9)", "BYTES", BYTES),
    Case("BLOB", "BYTES", BYTES),
    Case("VARCHAR(9) CHARSET gbk", "STRING", texts("订单")),
    Case("ENUM('a', 'b')", "STRING", texts("b")),
    Case("SET('a', 'b')", "STRING", texts("a,b", "")),
    Case("JSON", "STRING", texts('{"a": [1, "é"]}')),
    ours("YEAR", "INT", numbers(2026)),
    ours("BIT(9)", "INT", {"257": b"\x01\x01"}),
]
POSTGRES = [
    *COMMON,
    Case("BOOLEAN", "BOOLEAN", {"TRUE": True, "FALSE": False}),
    Case("SMALLINT", "TINYINT", numbers(-128, 127)),
    Case("REAL", "FLOAT", {"'1.5'": 1.5, "'-0.1'": -0.1}),
    # Flink's planner rounds the first constant, and fails on the second.
    Case("REAL", "FLOAT", {"'1.2345678'": 1.2345678, "'-Infinity'": -math.inf}, flink_writes=False),
    Case("NUMERIC", "DECIMAL(38, 18)", decimals("12.5")),
    Case("TIME", "TIME", {"'00:00:00'": time(0), "'23:59:59'": time(23, 59, 59)}),
    Case("TIMESTAMP(3)", "TIMESTAMP(3)", moments("2026-03-05 10:20:30.120")),
    Case("TIMESTAMP", "TIMESTAMP(6)", moments("1950-01-01 00:00:00.000001")),
    Case("BYTEA", "BYTES", BYTES),
    Case("INT[]", "ARRAY<INT>", {"ARRAY[1, 2]": [1, 2]}, flink_writes=False),
    Case(
        "TEXT[]",
        "ARRAY<STRING>",
        {
            "ARRAY['a,\"b\\', '', 'NULL', '{}', CAST(NULL AS STRING)]": [
                'a,"b\\',
                "",
                "NULL",
                "{}",
                None,
            ]
        },
        flink_writes=False,
    ),
    Case(
        "NUMERIC(5, 2)[]",
        "ARRAY<DECIMAL(5, 2)>",
        {"ARRAY[1.25]": [Decimal("1.25")]},
        flink_writes=False,
    ),
    ours("BYTEA[]", "ARRAY<BYTES>", {"ARRAY[x'00FF']": [b"\x00\xff"]}),
    ours("INT[][]", "ARRAY<ARRAY<INT>>", {"ARRAY[ARRAY[1, 2], ARRAY[3, 4]]": [[1, 2], [3, 4]]}),
    ours(
        "TIMESTAMP[]",
        "ARRAY<TIMESTAMP(3)>",
        {"ARRAY[TIMESTAMP '2026-03-05 10:00:00']": [datetime(2026, 3, 5, 10)]},
    ),
    ours("JSONB", "STRING", {"'{\"a\": [1]}'": {"a": [1]}}),
    ours("UUID", "STRING", {f"'{uuid.UUID(int=7)}'": uuid.UUID(int=7)}),
    ours(
        "TIMESTAMPTZ",
        "TIMESTAMP_LTZ(3)",
        {"TO_TIMESTAMP_LTZ(1500, 3)": datetime.fromtimestamp(1.5, UTC)},
    ),
]


def cases_of(db: JdbcDatabase) -> list[Case]:
    return db.pick(mysql=MYSQL, postgres=POSTGRES)


def create_table(
    db: JdbcDatabase, name: str, cases: list[Case], options: dict[str, object] | None = None
) -> str:
    """Creates a table with a column for each case, and gives its DDL for Inlet or Flink."""
    stored = ", ".join(f"c{n} {case.stored}" for n, case in enumerate(cases))
    db.run(f"CREATE TABLE {name} (id INT PRIMARY KEY, {stored})")
    declared = ", ".join(f"c{n} {case.declared}" for n, case in enumerate(cases))
    return db.table(name, f"id INT, {declared}, PRIMARY KEY (id) NOT ENFORCED", options)


def literal_rows(cases: list[Case]) -> str:
    """A query of all the values."""
    return " UNION ALL ".join(
        f"SELECT {row} AS id, "
        + ", ".join(f"{case.literal(row)} AS c{n}" for n, case in enumerate(cases))
        for row in range(ROWS)
    )


def python_rows(cases: list[Case]) -> list[tuple[object, ...]]:
    return [(row, *(case.value(row) for case in cases)) for row in range(ROWS)]


def as_text(cases: list[Case], table: str) -> str:
    """A query that gives each value as text, which Inlet and Flink spell alike."""
    columns = [
        f"TO_BASE64(DECODE(c{n}, 'ISO-8859-1')) AS c{n}"
        if case.declared == "BYTES"
        else f"CAST(c{n} AS STRING) AS c{n}"
        for n, case in enumerate(cases)
    ]
    return f"SELECT CAST(id AS STRING) AS id, {', '.join(columns)} FROM {table}"
