"""The list of functions against its examples and its cases. Flink's answers are in conformance/."""

import json
import re
from pathlib import Path

import pytest

CASES = Path(__file__).parent
HIVE_FAMILY = "From Hive"

# How the functions that are not called by their name are written.
SPELLINGS = {
    "NEGATE": r"[(,] ?-[a-z]",
    "ITEM": r"\b[a-z]+\[",
    "ARRAY": r"\bARRAY\[",
    "MAP": r"\bMAP\[",
}

# Hive's class for each function, and the arguments to try.
NO_TEXT = "CAST(NULL AS STRING)"
DOCUMENT = """'{"a": [{"b": 1.50}, {"b": "中"}], "c": [{"d": true}], "e": null}'"""
HIVE_CALLS = {
    "NVL": ("generic.GenericUDFNvl", ["'a', 'b'", f"{NO_TEXT}, 'b'"]),
    "LENGTH": ("generic.GenericUDFLength", ["'é中'", "''", NO_TEXT]),
    "UCASE": ("generic.GenericUDFUpper", ["'été'"]),
    "LCASE": ("generic.GenericUDFLower", ["'ÉTÉ'"]),
    "POW": ("generic.GenericUDFPower", ["2, -1", "-2, 3"]),
    "BASE64": ("UDFBase64", ["x'FF00'"]),
    "DAY": ("UDFDayOfMonth", ["DATE '2024-02-29'"]),
    "WEEKOFYEAR": ("UDFWeekOfYear", ["DATE '2021-01-03'"]),
    "SIZE": ("generic.GenericUDFSize", ["CAST(NULL AS ARRAY<INT>)"]),
    "SUBSTRING_INDEX": (
        "generic.GenericUDFSubstringIndex",
        [f"'.a.中.c', '.', {n}" for n in (0, 1, 3, 9, -1, -3, -4)] + ["'a', '', 1"],
    ),
    "TRANSLATE": ("generic.GenericUDFTranslate", ["'a中bc', '中ba', 'xé'", "'aa', 'aa', 'xy'"]),
    "GET_JSON_OBJECT": (
        "UDFJson",
        [f"{DOCUMENT}, '$.{path}'" for path in ("a[0].b", "a[1]", "a[*].b", "c[*].d", "e", "z")]
        + ["'broken', '$.a'", f"{DOCUMENT}, 'a'"],
    ),
    "DATE_ADD": ("generic.GenericUDFDateAdd", ["'2024-02-28 10:00:00', 2", "'soon', 1"]),
    "DATE_SUB": ("generic.GenericUDFDateSub", ["DATE '2024-03-01', 1", "'2024-12-31', -1"]),
    "DATEDIFF": (
        "generic.GenericUDFDateDiff",
        ["'2024-02-28 23:00:00', '2024-03-01 01:00:00'", f"'2024-02-28', {NO_TEXT}"],
    ),
    "ADD_MONTHS": (
        "generic.GenericUDFAddMonths",
        ["'2024-02-29', -13", "'2024-01-30', 1", "'2024-02-28', 1", "'soon', 1"],
    ),
    "LAST_DAY": ("generic.GenericUDFLastDay", ["'2100-02-01'", "'2024-12-31 10:00:00'", "''"]),
    "TRUNC": (
        "generic.GenericUDFTrunc",
        [f"'2024-08-31', '{unit}'" for unit in ("MM", "Q", "YY", "YEAR", "DD")],
    ),
    "TO_DATE": ("generic.GenericUDFDate", ["TIMESTAMP '2024-02-29 23:59:59'"]),
}


@pytest.fixture
def functions(inlet):
    """The family, name and example of each entry of the reference."""
    page = inlet.command("reference").stdout.partition("\n## Functions\n")[2].split("\n## ")[0]
    entries = []
    for section in page.split("\n### ")[1:]:
        family = section.partition("\n")[0]
        for name, example in re.findall(r"^\| `([^(]+)\(.* \| `(.*)` \|$", section, re.MULTILINE):
            entries.append((family, name.replace(r"\|", "|"), example.replace(r"\|", "|")))
    assert len(entries) == page.count("\n| `") > 0
    return entries


def select(expressions):
    return "SELECT " + ", ".join(f"{text} AS c{i}" for i, text in enumerate(expressions))


def test_every_example_is_true(inlet, functions):
    examples = [example for _, _, example in functions]
    [row] = inlet.query(select(f"({example})" for example in examples))
    assert [e for e, value in zip(examples, row.values(), strict=True) if value is not True] == []


def test_every_function_of_flink_has_a_case_with_rows(functions):
    lines = [line for path in CASES.glob("*.jsonl") for line in path.read_bytes().splitlines()]
    scripts = [case["script"] for case in map(json.loads, lines) if "rows" in case]
    code = "\n".join(re.sub(r"'[^']*'", "''", script) for script in scripts)
    untested = [
        name
        for family, name, _ in functions
        if family != HIVE_FAMILY
        and not re.search(SPELLINGS.get(name, rf"(?<!\w){re.escape(name)}[ (]"), code)
    ]
    assert untested == []


def test_functions_from_hive_agree_with_hive(inlet, spark):
    calls = []
    for name, (hive_class, arguments) in HIVE_CALLS.items():
        full_name = f"org.apache.hadoop.hive.ql.udf.{hive_class}"
        spark.sql(f"CREATE OR REPLACE TEMPORARY FUNCTION hive_{name} AS '{full_name}'")
        calls += [f"{name}({each})" for each in arguments]
    [hives] = spark.sql(select(f"COALESCE(CAST(hive_{call} AS STRING), '-')" for call in calls))
    [ours] = inlet.query(select(f"COALESCE(CAST({call} AS STRING), '-')" for call in calls))
    assert dict(zip(calls, ours.values(), strict=True)) == dict(
        zip(calls, hives.values(), strict=True)
    )


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("DATE_FROMAT(ts, 'yyyy')", "did you mean 'DATE_FORMAT'?"),
        ("SPLIT_INDEX(s, 1)", "cannot apply SPLIT_INDEX to (STRING, INT); it takes (STRING, "),
        ("CAST(n AS TIMESTAMP)", "use TO_TIMESTAMP_LTZ(x, 3) for milliseconds"),
        ("ts > DATE '2026-03-05'", "cannot compare a DATE with a TIMESTAMP; CAST one of them"),
        ("JSON_VALUE(s, '$.keys()')", "keys(...) is not supported"),
        ("JSON_QUERY(s, '$[?(@.a in [1])]')", "the operator 'in' is not supported"),
        ("CURRENT_WATERMARK(ts)", "takes a column with a WATERMARK"),
    ],
)
def test_a_wrong_call_is_refused_with_its_place(inlet, expression, message):
    table = "CREATE TABLE t (s STRING, n BIGINT, ts TIMESTAMP(3)) WITH ('connector' = 'datagen')"
    result = inlet.run(f"{table};\nSELECT {expression} FROM t LIMIT 1", check=False)
    assert result.exit_code == 1
    assert message in result.stderr
    assert ".sql:2:" in result.stderr
