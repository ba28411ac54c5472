"""A column of every MySQL type, with edge values and what each must read as."""

import base64
from dataclasses import dataclass

NULL = ("NULL", None)


@dataclass(frozen=True)
class Case:
    mysql_type: str
    declared: str
    values: list
    """Pairs of a literal and its value in `--output jsonl`, with the server at +08:00."""


def same(*values):
    return [(repr(value), value) for value in values]


def binary(*values, size=0):
    return [(f"X'{v.hex()}'", base64.b64encode(v.ljust(size, b"\0")).decode()) for v in values]


def integers(mysql_type, bits, signed_as, unsigned_as):
    top = 2 ** (bits - 1)
    return [
        Case(mysql_type, signed_as, same(-top, -1, 0, top - 1)),
        Case(f"{mysql_type} UNSIGNED", unsigned_as, same(0, top, 2 * top - 1)),
    ]


def geometry(text, json):
    return f"ST_GeomFromText('{text}')", json


WIDE = "9" * 35 + "." + "9" * 30
LONG_TEXT = "长" * 20_000
MANY_LABELS = ", ".join(f"'v{n}'" for n in range(300))
MEMBERS = ", ".join(f"'m{n}'" for n in range(64))

CASES = [
    Case("YEAR", "INT", [("1901", 1901), ("2155", 2155), ("0", 0)]),
    *integers("TINYINT", 8, "TINYINT", "SMALLINT"),
    *integers("SMALLINT", 16, "SMALLINT", "INT"),
    *integers("MEDIUMINT", 24, "INT", "INT"),
    *integers("INT", 32, "INT", "BIGINT"),
    *integers("BIGINT", 64, "BIGINT", "DECIMAL(20, 0)"),
    Case("INT(8) ZEROFILL", "STRING", [("42", "42"), ("0", "0")]),
    Case("TINYINT(1)", "BOOLEAN", [("1", True), ("0", False), ("2", False)]),
    Case("FLOAT", "FLOAT", [*same(1.2345678, -3.4e38, 1.2e-38, 0.0), ("16777216", 16777216)]),
    Case("FLOAT", "DOUBLE", [("0.1", 0.10000000149011612)]),
    Case("FLOAT(7, 2)", "FLOAT", same(12345.67, -0.01)),
    Case("DOUBLE", "DOUBLE", same(0.1 + 0.2, 1.7976931348623157e308, -2.2250738585072014e-308)),
    Case("DOUBLE", "STRING", [("1e7", "1.0E7"), ("0.5", "0.5")]),
    Case("DECIMAL(10, 2)", "DECIMAL(10, 2)", same(99999999.99, -99999999.99, -0.01, 0)),
    Case("DECIMAL(10, 4)", "DECIMAL(10, 2)", [("1.005", 1.01), ("-1.0049", -1)]),
    Case("DECIMAL(65, 30)", "STRING", [(WIDE, WIDE), (f"-{WIDE}", f"-{WIDE}")]),
    Case("DECIMAL(18, 9)", "STRING", [("1.000000001", "1.000000001"), ("-1e-9", "-0.000000001")]),
    Case("DECIMAL(20, 0)", "STRING", [("1000000000", "1000000000"), ("0", "0")]),
    Case("DECIMAL(4, 4)", "STRING", [("0.0012", "0.0012"), ("-0.9999", "-0.9999")]),
    Case("DECIMAL(8, 2) ZEROFILL", "STRING", [("1.5", "1.50"), ("0", "0.00")]),
    Case("BIT(1)", "BOOLEAN", [("1", True), ("0", False)]),
    Case("BIT(12)", "BYTES", [("b'101000000001'", base64.b64encode(b"\x01\x0a").decode())]),
    Case("BIT(64)", "DECIMAL(20, 0)", same(2**64 - 1, 1, 2**63)),
    Case("DATE", "DATE", same("1000-01-01", "9999-12-31", "2024-02-29", "1582-10-10")),
    Case("DATE", "DATE", [*same("0069-01-01"), ("'0000-00-00'", None), ("'2026-00-15'", None)]),
    Case("DATE", "STRING", [("'1970-01-11'", "10")]),
    Case("DATE NOT NULL DEFAULT 0", "DATE", [("'0000-00-00'", "1970-01-01")]),
    Case("TIME", "TIME", same("00:00:00", "23:59:59")),
    Case("TIME", "BIGINT", [("'-838:59:59'", -3020399 * 10**6), ("'838:59:59'", 3020399 * 10**6)]),
    Case("TIME(1)", "BIGINT", [("'-00:00:00.1'", -100_000), ("'-01:00:01.9'", -3601_900_000)]),
    Case("TIME(4)", "BIGINT", [("'-00:00:00.0001'", -100), ("'00:00:01.9999'", 1_999_900)]),
    Case("TIME(6)", "BIGINT", [("'-00:00:01.000001'", -1_000_001), ("'00:00:00.5'", 500_000)]),
    Case("DATETIME", "TIMESTAMP(0)", same("1000-01-01 00:00:00", "9999-12-31 23:59:59")),
    Case("DATETIME", "TIMESTAMP(0)", [("'0000-00-00 00:00:00'", None)]),
    Case("DATETIME", "STRING", [("'1970-01-01 00:00:01'", "1000")]),
    Case("DATETIME(2)", "TIMESTAMP(2)", same("1969-12-31 23:59:59.99", "2026-03-08 02:30:00.01")),
    Case("DATETIME(3)", "TIMESTAMP(3)", same("1900-01-01 12:00:00.001")),
    Case("DATETIME(6)", "TIMESTAMP(6)", same("1969-12-31 23:59:59.999999")),
    Case(
        "DATETIME(6)", "TIMESTAMP(3)", [("'1969-12-31 23:59:59.9999'", "1969-12-31 23:59:59.999")]
    ),
    Case("TIMESTAMP NULL", "TIMESTAMP(0)", same("1970-01-01 08:00:01", "2038-01-19 11:14:07")),
    Case("TIMESTAMP NULL", "TIMESTAMP(0)", [("'0000-00-00 00:00:00'", None)]),
    Case("TIMESTAMP(6) NULL", "TIMESTAMP(6)", same("2026-11-01 01:30:00.000001")),
    Case(
        "TIMESTAMP(3) NULL",
        "TIMESTAMP_LTZ(3)",
        [("'2026-03-05 08:00:00.12'", "2026-03-05 00:00:00.120")],
    ),
    Case("TIMESTAMP NULL", "STRING", [("'2026-03-05 08:00:00'", "2026-03-05T00:00:00Z")]),
    Case("CHAR(10)", "STRING", [*same("", " a", "数据📦"), ("'pad  '", "pad")]),
    Case("CHAR(255)", "STRING", same("é" * 255)),
    Case("VARCHAR(300)", "STRING", [*same("", "tail  ", "📦" * 300), ("'a\\0b'", "a\0b")]),
    Case("VARCHAR(20) CHARSET latin1", "STRING", [*same("Zoë €5 œ"), ("X'81FF'", "\x81ÿ")]),
    Case("VARCHAR(20) CHARSET gbk", "STRING", same("简体和繁體", "a乗b")),
    Case("TINYTEXT CHARSET big5", "STRING", same("漢字")),
    Case("CHAR(5) CHARSET utf16", "STRING", same("a📦")),
    Case("VARCHAR(5) CHARSET utf8", "STRING", same("три")),
    Case("TEXT CHARSET gbk", "STRING", same(LONG_TEXT)),
    Case("MEDIUMTEXT", "STRING", same(LONG_TEXT * 2)),
    Case("LONGTEXT", "STRING", same("long")),
    Case("BINARY(4)", "BYTES", binary(b"", b"a\0", b"\xff\xfe \x20", size=4)),
    Case("VARBINARY(300)", "BYTES", binary(b"", b"\0\0", bytes(range(256)))),
    Case("TINYBLOB", "BYTES", binary(b"\xff")),
    Case("LONGBLOB", "BYTES", binary(b"\x80" * 70_000)),
    Case(
        "ENUM('a', 'it''s', '中,文', 'x\\\\y')",
        "STRING",
        [*same("it's", "中,文", "x\\y"), ("'no'", "")],
    ),
    Case("ENUM('é', 'ü') CHARSET latin1", "STRING", same("ü")),
    Case(f"ENUM({MANY_LABELS})", "STRING", same("v0", "v299")),
    Case("SET('a', 'b', '丙') CHARSET gbk", "STRING", [*same("", "a,丙"), ("'b,a'", "a,b")]),
    Case(f"SET({MEMBERS})", "ARRAY<STRING>", [("'m0,m63'", ["m0", "m63"]), ("''", [""])]),
    Case(
        "GEOMETRY",
        "STRING",
        [
            geometry("POINT(1 -2.5)", '{"coordinates":[1,-2.5],"type":"Point","srid":0}'),
            geometry(
                "MULTIPOLYGON(((0 0,1 0,1 1,0 0)))",
                '{"coordinates":[[[[0,0],[1,0],[1,1],[0,0]]]],"type":"MultiPolygon","srid":0}',
            ),
            geometry(
                "GEOMETRYCOLLECTION(LINESTRING(1 1,2 2))",
                '{"geometries":[{"type":"LineString","coordinates":[[1,1],[2,2]]}],'
                '"type":"GeometryCollection","srid":0}',
            ),
        ],
    ),
    Case("JSON", "STRING", same('{"a": [1, true, null]}', "[]", '"文📦"', "null")),
]

# What the server shows for these is the answer.
JSON_VALUES = [
    """'{"b": {"c": [[], {}]}, "aa": -32769, "": "\\\\"\\\\\\\\\\\\n\\\\u0001\\\\u007f/"}'""",
    "'[32767, -32768, 65535, 2147483648, -2147483649, 9223372036854775807, 18446744073709551615]'",
    "'[1.0, -0.0, 0.1, 1e14, 1e15, 1e16, 123456789012345.6, 1234567890123456.7, 1.5e300]'",
    "'[1e-4, 1e-7, 1.25e-14, 1e-15, 1e-16, 5e-324, 100000000000000000000]'",
    "JSON_ARRAY(1.50, -0.001, 12345678901234567890.123, DATE '2026-03-05', TIME '-100:00:01.5')",
    "JSON_ARRAY(TIMESTAMP '2026-03-05 09:15:00.25', X'CAFE', CAST(REPEAT('x', 100) AS BINARY))",
    "JSON_OBJECT('big', REPEAT('é', 40000), 'n', 70000, 'm', JSON_ARRAY(-70000, FALSE))",
    "JSON_ARRAY(REPEAT('x', 70000), 1, -1, 70000, 4294967295, TRUE, 2.5)",
]
