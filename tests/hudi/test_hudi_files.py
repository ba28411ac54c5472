"""Hudi's base files and logs, with a column of every type, against real Hudi both ways."""

import json
import re

import pyarrow.parquet as pq
import pytest

from harness import read_with_hudi_rs
from harness.hudi_sink import SinkTable

wide = pytest.mark.wide
MOR = {"table.type": "MERGE_ON_READ"}
BOTH_TYPES = pytest.mark.parametrize("kind", ["COPY_ON_WRITE", "MERGE_ON_READ"])
SPARKS = pytest.mark.parametrize(
    "spark_name",
    ["hudi", pytest.param("hudi_old", marks=wide), pytest.param("hudi_new", marks=wide)],
)
# Hudi 0.10 has timestamps only as bigint, which test_hudi_interop.py covers.
HIVES = pytest.mark.parametrize(
    "hive_name", ["hudi_hive", pytest.param("hudi_hive_new", marks=wide)]
)

# Name: Flink's type, Spark's and Hive's, and two values.
TYPES = {
    "flag": ("BOOLEAN", "boolean", True, False),
    "tiny": ("TINYINT", "int", -128, 0),
    "small": ("SMALLINT", "int", 32767, -1),
    "big": ("BIGINT", "bigint", -(2**63), 2**63 - 1),
    "single": ("FLOAT", "float", 0.5, -1024.25),
    "twice": ("DOUBLE", "double", 1e-300, -2.5),
    "price": ("DECIMAL(10, 2)", "decimal(10,2)", -12345678.91, 0.01),
    "huge": ("DECIMAL(38, 18)", "decimal(38,18)", 12345678901.125, -0.5),
    "words": ("VARCHAR(9)", "string", "中文 😀", ""),
    "raw_bytes": ("BYTES", "binary", "AP8=", "aGk="),
    "on_day": ("DATE", "date", "2024-02-29", "1969-12-31"),
    "millis": ("TIMESTAMP(3)", "timestamp", "2026-03-01 09:15:00.123", "1969-12-31 23:59:58.999"),
    "micros": ("TIMESTAMP(6)", "timestamp", "2026-03-01 09:15:00.000001", "2000-01-01 00:00:00.5"),
    "tags": ("ARRAY<STRING>", "array<string>", ["a", ""], []),
    "grid": ("ARRAY<ARRAY<INT>>", "array<array<int>>", [[1, 2], [], [3]], [[4]]),
    "points": (
        "ARRAY<ROW<x INT, y STRING>>",
        "array<struct<x:int,y:string>>",
        [{"x": 1, "y": None}],
        [{"x": None, "y": "b"}, {"x": 2, "y": "c"}],
    ),
    "counts": ("MAP<STRING, INT>", "map<string,int>", {"a": 1, "b": 2}, {}),
    "nest": (
        "ROW<amount DECIMAL(5, 1), part ROW<since DATE>>",
        "struct<amount:decimal(5,1),part:struct<since:date>>",
        {"amount": 1.5, "part": {"since": "2001-02-03"}},
        {"amount": None, "part": None},
    ),
}


def columns(dialect, types=TYPES):
    named = [f"{name} {spec[dialect]}" for name, spec in types.items()]
    return ", ".join(["id string", "n int", "p string", *named])


def row(key, n, choice, types=TYPES):
    """With each column's first or second value, or with None for NULLs."""
    values = {name: None if choice is None else spec[2 + choice] for name, spec in types.items()}
    return {"id": key, "n": n, "p": "x", **values}


def history(types=TYPES):
    """Two commits and their result. Each kind of row is kept, and is written over another."""
    first = [row(key, 1, [0, 1, None][i % 3], types) for i, key in enumerate("abcdefg")]
    second = [row("d", 2, 1, types), row("e", 2, None, types), row("f", 2, 0, types)]
    return first, second, [*first[:3], *second, first[6]]


def plain(rows):
    """Engines differ in the zeros that end a time."""
    text = json.dumps(sorted(rows, key=lambda row: row["id"]))
    return json.loads(re.sub(r'(:\d\d\.\d+?)0+"', r'\1"', text))


def without(*names):
    return {name: spec for name, spec in TYPES.items() if name not in names}


def written_by(spark, *left_out):
    """Hudi 0.10 cuts the times that it is given to milliseconds."""
    return without(*left_out, "micros" if spark.release < "0.11" else None)


def new_table(inlet, options=None, types=TYPES):
    table = SinkTable(inlet, options)
    table.columns = columns(0, types)
    return table


def read(table):
    return plain(table.inlet.query(f"{table.ddl()}SELECT * FROM t;"))


def delete(table, rows):
    source = table.source([{"before": row, "op": "d"} for row in rows], "debezium-json")
    table.inlet.run(f"{source}{table.ddl()}INSERT INTO t SELECT * FROM src;")


def written_by_inlet(inlet, options, types=TYPES):
    table = new_table(inlet, options, types)
    first, second, result = history(types)
    table.load(first)
    table.load(second)
    delete(table, result[-1:])
    assert bool(table.files(".*.log.*")) == (options["table.type"] == "MERGE_ON_READ")
    return table, result[:-1]


def write_with_spark(spark, table, rows, types=TYPES, **settings):
    kind = table.options.get("table.type", "COPY_ON_WRITE")
    keys = {"key": "id", "precombine": "n", "partition": "p", "table_type": kind}
    spark.write(table.path, rows, columns(1, types), **keys, **settings)


@BOTH_TYPES
@SPARKS
def test_spark_reads_every_type(inlet, request, spark_name, kind):
    table, expected = written_by_inlet(inlet, {"table.type": kind})
    assert read(table) == expected
    assert plain(request.getfixturevalue(spark_name).read(table.path)) == expected


@BOTH_TYPES
@HIVES
def test_hive_reads_every_type(inlet, request, hive_name, kind):
    types = without("micros", "grid")  # docs/hudi.md has the limits of Hudi's readers.
    table, expected = written_by_inlet(inlet, {"table.type": kind}, types)
    hive = request.getfixturevalue(hive_name)
    rows = hive.read(table.path, columns(1, types), realtime=kind == "MERGE_ON_READ")
    assert plain(rows) == expected


@BOTH_TYPES
def test_hudi_rs_reads_every_type(inlet, kind):
    options = {"table.type": kind, "inlet.write.delete-block": "avro"}
    table, expected = written_by_inlet(inlet, options)
    assert plain(read_with_hudi_rs(table.path)) == expected


@SPARKS
def test_spark_finds_keys_by_the_bloom_filter(inlet, request, spark_name):
    spark = request.getfixturevalue(spark_name)
    types = written_by(spark, "millis")  # Spark rewrites them as microseconds.
    table = new_table(inlet, {"write.table.version": 3 if spark.release < "0.14" else 6}, types)
    first, second, expected = history(types)
    others = [row(f"{i}-é{'😀' * (i % 3)}", 1, None, types) for i in range(200)]
    updated = [other | {"n": 2} for other in others]
    table.load(first + others)
    # With no small file to fill, a key that the filter missed would go to a new one.
    options = {"hoodie.index.type": "BLOOM", "hoodie.parquet.small.file.limit": 0}
    write_with_spark(spark, table, second + updated, types, options=options)
    assert plain(spark.read(table.path)) == plain(expected + updated)
    assert read(table) == plain(expected + updated)


@SPARKS
def test_reads_sparks_avro_logs_and_deletes(inlet, request, spark_name):
    spark = request.getfixturevalue(spark_name)
    types = written_by(spark)
    table = new_table(inlet, MOR, types)
    first, second, result = history(types)
    options = {"hoodie.write.table.version": 6, "hoodie.write.auto.upgrade": "false"}
    write_with_spark(spark, table, first, types, options=options)
    write_with_spark(spark, table, second, types, options=options)
    write_with_spark(spark, table, result[-1:], types, operation="delete", options=options)
    assert table.files(".*.log.*")
    assert read(table) == result[:-1]

    newer = row("a", 3, 1, types)
    table.load([newer], {"compaction.delta_commits": 1, "metadata.enabled": "false"})
    assert plain(spark.read(table.path, "read_optimized")) == [newer, *result[1:-1]]


def test_reads_sparks_bulk_insert_and_parquet_logs(inlet, hudi):
    table = new_table(inlet, MOR)
    first, second, expected = history()
    write_with_spark(hudi, table, first, operation="bulk_insert")
    write_with_spark(hudi, table, second, options={"hoodie.logfile.data.block.format": "parquet"})
    assert b"PAR1" in (table.path / table.files(".*.log.*[0-9]")[0]).read_bytes()
    assert read(table) == expected


@BOTH_TYPES
def test_null_in_an_array(inlet, hudi, kind):
    types = {"tags": ("ARRAY<STRING>", "array<string>", ["a", None], [None])}
    table, expected = written_by_inlet(inlet, {"table.type": kind}, types)
    assert read(table) == expected
    assert plain(hudi.read(table.path)) == expected


def test_an_array_of_maps_both_ways(inlet, hudi):
    types = {"maps": ("ARRAY<MAP<STRING, INT>>", "array<map<string,int>>", [{"a": 1}, {}], [])}
    table = new_table(inlet, types=types)
    first, second, expected = history(types)
    table.load(first)
    write_with_spark(hudi, table, second, types)
    assert plain(hudi.read(table.path)) == expected
    assert read(table) == expected


@pytest.mark.parametrize("codec", ["gzip", "zstd", "lz4", "uncompressed"])
def test_codecs(inlet, hudi, codec):
    table = new_table(inlet, {"hoodie.parquet.compression.codec": codec}, {})
    table.load([row("a", 1, None, {})])
    (file,) = table.files()
    chunk = pq.read_metadata(table.path / file).row_group(0).column(0)
    assert chunk.compression.lower() in (codec, "unknown" if codec == "lz4" else codec)
    assert (table.path / file).stat().st_size < 8_000
    assert hudi.read(table.path) == [row("a", 1, None, {})]


def test_a_column_is_added_and_a_type_is_kept(inlet, hudi):
    old = {"nest": ("ROW<x INT>", "", {"x": 1}, None)}
    new = {"nest": ("ROW<x INT, y STRING>", "", {"x": 2, "y": "z"}, None), "price": TYPES["price"]}
    table = new_table(inlet, MOR, old)
    table.load([row("a", 1, 0, old), row("b", 1, 0, old), row("c", 1, 0, old)])
    table.load([row("b", 2, 0, old)])
    table.columns = columns(0, new)
    table.load([row("c", 2, 0, new)])
    widened = {"nest": {"x": 1, "y": None}, "price": None}
    expected = [row("a", 1, 0, old) | widened, row("b", 2, 0, old) | widened, row("c", 2, 0, new)]
    assert read(table) == expected
    assert plain(hudi.read(table.path)) == expected

    timeline = table.timeline()
    table.columns = table.columns.replace("x INT", "x FLOAT")
    refusal = table.load([row("d", 1, None, new)], check=False).stderr
    assert "column 'nest.x' is INT in the table and cannot change to FLOAT" in refusal
    assert table.timeline() == timeline


def test_a_torn_block_is_skipped_as_in_java(inlet, hudi):
    table, expected = written_by_inlet(inlet, MOR, {})
    log = table.path / table.files(".*.log.*")[0]
    log.write_bytes(log.read_bytes()[:100] + log.read_bytes())
    assert read(table) == expected
    assert plain(hudi.read(table.path)) == expected


@wide
@BOTH_TYPES
def test_flink_derives_the_same_schema_and_values(inlet, hudi_flink, kind):
    # docs/hudi.md has the limits of Flink's reader.
    merged = ("tiny", "small", "tags", "counts") if kind == "MERGE_ON_READ" else ()
    types = without("grid", "points", "nest", *merged) | {
        "clock": ("TIME(0)", "", "09:15:00", "23:59:59"),
        "instant": ("TIMESTAMP_LTZ(3)", "", "2026-03-01 09:15:00.123Z", "1970-01-01 00:00:00.5Z"),
    }
    first, second, _ = history(types)
    ours = new_table(inlet, {"table.type": kind}, types)
    theirs = new_table(inlet, {"table.type": kind}, types)
    theirs.path = inlet.directory / "flink"
    theirs.location = str(theirs.path)
    for rows in (first, second):
        ours.load(rows)
        hudi_flink.run(theirs.source(rows), theirs.ddl(), "INSERT INTO t SELECT * FROM src")

    def schema(table):
        commit = table.path / ".hoodie" / table.timeline("commit")[-1]
        return json.loads(json.loads(commit.read_text())["extraMetadata"]["schema"])

    def as_flink_reads(table):
        return plain(hudi_flink.run(table.ddl(), "SELECT * FROM t"))

    assert schema(ours) == schema(theirs)
    assert read(theirs) == read(ours)
    assert as_flink_reads(ours) == as_flink_reads(theirs)
