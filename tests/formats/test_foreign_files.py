"""Parquet, ORC, Avro and CSV files as other programs write them."""

import struct
import uuid
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from harness.tables import file_table


def read(inlet, columns, path, options=None, **flags):
    table = file_table("t", columns, path, path.suffix[1:], options)
    return inlet.run(table + "SELECT * FROM t;", "--output", "jsonl", **flags)


def write_map_as_presto_did(path, maps):
    """Writes a list of entries, and edits the footer's Thrift to make it a map of optional keys."""
    entry = pa.field("element", pa.struct({"key": pa.string(), "value": pa.int32()}), False)
    table = pa.table({"m": pa.array(maps, pa.list_(entry))})
    pq.write_table(table, path, store_schema=False)
    data = path.read_bytes()
    start = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
    footer = data[start:-8]
    for old, new in [
        (b"\x19\x6c", b"\x19\x5c"),  # The schema has one element less.
        (b"\x15\x06\x4c\x3c", b"\x15\x02\x4c\x2c"),  # LIST becomes MAP.
        (b"list\x15\x02\x00\x35\x00\x18\x07element\x15\x04", b"list\x15\x04\x15\x04"),
    ]:
        assert old in footer
        footer = footer.replace(old, new, 1)
    path.write_bytes(data[:start] + footer + struct.pack("<I", len(footer)) + b"PAR1")


def test_a_parquet_map_whose_key_is_marked_optional(inlet, tmp_path):
    path = tmp_path / "a.parquet"
    write_map_as_presto_did(path, [[("a", 1), ("b", None)], None, []])
    expected = [{"a": 1, "b": None}, None, {}]
    assert [row[0] for row in duckdb.read_parquet(str(path)).fetchall()] == expected
    assert [row["m"] for row in read(inlet, "m MAP<STRING, INT>", path).rows] == expected


def test_the_advice_on_a_null_key_reads_every_entry(inlet, tmp_path):
    path = tmp_path / "a.parquet"
    write_map_as_presto_did(path, [[("a", 1), (None, 2)]])
    error = read(inlet, "m MAP<STRING, INT>", path, check=False).stderr
    advised = error.split("declare it as ")[1].splitlines()[0]
    entries = [{"key": "a", "value": 1}, {"key": None, "value": 2}]
    assert read(inlet, f"m {advised}", path).rows == [{"m": entries}]


@pytest.mark.parametrize("form", ["parquet", "orc"])
def test_a_column_of_nulls_fits_any_type(inlet, tmp_path, form):
    path = tmp_path / f"a.{form}"
    columns = {
        "s": pa.array([None, None], pa.int32()),
        "r": pa.array([None, None], pa.float64()),
        "a": pa.array([[], [None]], pa.list_(pa.int32())),
    }
    (pq if form == "parquet" else pyarrow.orc).write_table(pa.table(columns), path)
    found = read(inlet, "s STRING, r ROW<x INT>, a ARRAY<STRING>", path).rows
    assert found == [{"s": None, "r": None, "a": []}, {"s": None, "r": None, "a": [None]}]


def test_the_rarer_types_of_parquet(inlet, tmp_path):
    path = tmp_path / "a.parquet"
    key = uuid.UUID("123e4567-e89b-12d3-a456-426614174000")
    cases = [
        (pa.array([key.bytes], pa.uuid()), "STRING", str(key)),
        (pa.array(["{}"], pa.json_()), "STRING", "{}"),
        (pa.array(["a"], pa.large_string()).dictionary_encode(), "STRING", "a"),
        (pa.array([Decimal("1.50")], pa.decimal256(50, 2)), "DECIMAL(5, 2)", 1.5),
        (pa.array([Decimal("1.50")], pa.decimal32(5, 2)), "DECIMAL(5, 2)", 1.5),
        (pa.array([1.5]).cast(pa.float16()), "FLOAT", 1.5),
        (pa.array([2**64 - 1], pa.uint64()), "DECIMAL(20, 0)", 2**64 - 1),
    ]
    pq.write_table(pa.table({f"c{n}": case[0] for n, case in enumerate(cases)}), path)
    columns = ", ".join(f"c{n} {case[1]}" for n, case in enumerate(cases))
    assert list(read(inlet, columns, path).rows[0].values()) == [case[2] for case in cases]


@pytest.mark.parametrize(
    ("form", "option"), [("parquet", "column.index.access"), ("orc", "force.positional.evolution")]
)
def test_columns_by_position(inlet, tmp_path, form, option):
    path = tmp_path / f"a.{form}"
    (pq if form == "parquet" else pyarrow.orc).write_table(pa.table({"b": [1], "a": [2]}), path)
    found = read(inlet, "a INT, b INT, c INT", path, {f"{form}.{option}": "true"}).rows
    assert found == [{"a": 1, "b": 2, "c": None}]


def test_an_avro_union_of_several_types_is_a_string(inlet, tmp_path):
    path = tmp_path / "a.avro"
    field = {"name": "v", "type": ["null", "string", "boolean", "int", "double"]}
    with path.open("wb") as file:
        schema = {"type": "record", "name": "r", "fields": [field]}
        fastavro.writer(file, schema, [{"v": value} for value in ("a", 7, None, 1e10, True)])
    found = read(inlet, "v STRING", path).rows
    assert [row["v"] for row in found] == ["a", "7", None, "1.0E10", "true"]


def test_the_advice_on_a_csv_header_gives_only_the_rows(inlet, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("id,name\n1,a\n")
    error = read(inlet, "id INT, name STRING", path, check=False).stderr
    assert "set 'csv.ignore-first-line' = 'true'" in error
    options = {"csv.ignore-first-line": "true", "csv.line-delimiter": "\\n"}
    assert read(inlet, "id INT, name STRING", path, options).rows == [{"id": 1, "name": "a"}]


@pytest.mark.parametrize("delimiter", ["\t", ";", "\x01"])
def test_the_advice_on_another_delimiter_gives_the_rows(inlet, tmp_path, delimiter):
    path = tmp_path / "a.csv"
    path.write_text(f"1{delimiter}a\n")
    error = read(inlet, "id INT, name STRING", path, check=False).stderr
    options = {"csv.field-delimiter": error.split("'csv.field-delimiter' = '")[1].split("'")[0]}
    assert read(inlet, "id INT, name STRING", path, options).rows == [{"id": 1, "name": "a"}]
