"""Every column type in a Hive table, outside UTC, as other engines read and write it."""

import json
from base64 import b64decode, b64encode
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from harness import Spark, read_parquet, visible_files

ZONE = {"TZ": Spark.time_zone}

# The largest precision of each width in bytes.
PRECISIONS = [2, 4, 6, 9, 11, 14, 16, 18, 21, 23, 26, 28, 31, 33, 35, 38]


def decimals(precision):
    largest = Decimal("9" * (precision - precision // 2) + "." + "9" * (precision // 2))
    return [largest, largest.copy_negate(), Decimal(f"{-1.5:.{precision // 2}f}")]


# Each column's type, and its value in three rows. A fourth row is all NULL.
COLUMNS = {
    "flag": ("BOOLEAN", [True, False, True]),
    "tiny": ("TINYINT", [-128, 127, 0]),
    "small": ("SMALLINT", [-32768, 32767, 0]),
    "whole": ("INT", [-(2**31), 2**31 - 1, 0]),
    "big": ("BIGINT", [-(2**63), 2**63 - 1, 0]),
    "single": ("FLOAT", [0.5, -1.25, 0.0]),
    "twice": ("DOUBLE", [0.1, -1e300, 5e-324]),
    "words": ("STRING", ["北京 😀", "", "a,b\x01\\N\n"]),
    "bounded": ("VARCHAR(5)", ["上海", "abcde", ""]),
    "padded": ("CHAR(2)", ["中文", "ab", "cd"]),
    "octets": ("BINARY", [b"\x00\xff\x01", b"", b"abc"]),
    "born": ("DATE", [date(1, 1, 1), date(1582, 10, 15), date(9999, 12, 31)]),
    "seen": (
        "TIMESTAMP",
        [
            datetime(2026, 3, 1, 9, 15, 0, 123456),
            datetime(1988, 7, 1, 12),  # China had summer time.
            datetime(1950, 1, 1, 0, 0, 0, 500000),
        ],
    ),
    "grid": ("ARRAY<ARRAY<INT>>", [[[1, None], None, [2]], [], [[3]]]),
    "prices": (
        "MAP<STRING, DECIMAL(5, 2)>",
        [{"茶": Decimal("1.50"), "b": None}, {}, {"c": Decimal("0.00")}],
    ),
    "visits": (
        "ARRAY<STRUCT<place: STRING, seen: TIMESTAMP, tags: MAP<STRING, DATE>>>",
        [
            [{"place": "杭州", "seen": datetime(2026, 1, 1), "tags": {"a": date(1900, 1, 1)}}],
            [{"place": None, "seen": None, "tags": None}, None],
            [],
        ],
    ),
    **{f"d{p}": (f"DECIMAL({p}, {p // 2})", decimals(p)) for p in PRECISIONS},
}
ROWS = [
    {"id": i, **{name: [*values, None][i] for name, (_, values) in COLUMNS.items()}}
    for i in range(4)
]
HIVE_COLUMNS = "id INT, " + ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
FLINK_COLUMNS = HIVE_COLUMNS.replace("STRUCT", "ROW").replace(":", "").replace("BINARY", "BYTES")

STORAGE = {
    "parquet": "STORED AS PARQUET",
    "orc": "STORED AS ORC",
    "avro": "STORED AS AVRO",
    "text": r"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' STORED AS TEXTFILE"
    " TBLPROPERTIES ('serialization.escape.crlf' = 'true')",
}


def rows_kept_by(storage):
    """Hive's Avro holds milliseconds."""
    if storage != "avro":
        return ROWS
    return [ROWS[0] | {"seen": ROWS[0]["seen"].replace(microsecond=123000)}, *ROWS[1:]]


def as_json(value):
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.isoformat(" ", "microseconds") if isinstance(value, datetime) else str(value)


def plain(value):
    """The value as JSON holds it."""
    return json.loads(json.dumps(value, default=as_json))


class Lake:
    def __init__(self, inlet, metastore, database, spark):
        self.inlet, self.database, self.spark = inlet, database, spark
        self.prelude = f"""
            CREATE CATALOG lake WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}');
            USE CATALOG lake; USE {database};"""

    def write(self, storage, rows=ROWS, columns=(FLINK_COLUMNS, HIVE_COLUMNS)):
        source = self.inlet.directory / "rows.json"
        source.write_text("".join(json.dumps(plain(row)) + "\n" for row in rows))
        script = f"""{self.prelude}
            CREATE TEMPORARY TABLE source ({columns[0]})
            WITH ('connector' = 'filesystem', 'path' = '{source}', 'format' = 'json');
            SET table.sql-dialect = hive;
            CREATE TABLE t ({columns[1]}) {storage};
            INSERT INTO t SELECT * FROM source;"""
        self.inlet.run(script, env=ZONE)

    def read(self, table):
        """Through Inlet's JSON format, whose spelling of each value is exact."""
        copy = self.inlet.directory / f"copy-of-{table}"
        script = f"""{self.prelude}
            CREATE TEMPORARY TABLE copy ({FLINK_COLUMNS}) WITH (
              'connector' = 'filesystem', 'path' = '{copy}', 'format' = 'json');
            INSERT INTO copy SELECT * FROM {table};"""
        self.inlet.run(script, env=ZONE)
        lines = [line for file in visible_files(copy) for line in file.read_bytes().splitlines()]
        return comparable(json.loads(line, parse_float=Decimal) for line in lines)

    def read_in_spark(self, *, hive_serde):
        micros = "map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
        query = f"SELECT to_json(struct(*), {micros}) AS row FROM {self.database}.t"
        rows = self.spark.sql(query, hive_serde=hive_serde)
        return comparable(json.loads(row["row"], parse_float=Decimal) for row in rows)


def comparable(rows):
    """JSON rows, with each value as ROWS has it."""

    def revive(value, example):
        if value is None or isinstance(example, str | int):
            return value
        if isinstance(example, list):
            return [revive(element, example[0]) for element in value]
        if isinstance(example, dict) and "place" in example:
            return {key: revive(value.get(key), example[key]) for key in example}
        if isinstance(example, dict):
            return {key: revive(value[key], next(iter(example.values()))) for key in value}
        if isinstance(example, date):
            parsed = type(example).fromisoformat(value)
            return parsed.replace(tzinfo=None) if isinstance(parsed, datetime) else parsed
        return b64decode(value) if isinstance(example, bytes) else type(example)(value)

    revived = [{name: revive(row.get(name), ROWS[0][name]) for name in ROWS[0]} for row in rows]
    return sorted(revived, key=lambda row: row["id"])


def in_local_time(value):
    """DuckDB shows an INT96 timestamp as stored, in UTC."""
    if isinstance(value, list):
        return [in_local_time(element) for element in value]
    if isinstance(value, dict):
        return {key: in_local_time(inner) for key, inner in value.items()}
    if isinstance(value, datetime):
        return value.replace(tzinfo=UTC).astimezone(ZoneInfo(Spark.time_zone)).replace(tzinfo=None)
    return value


@pytest.fixture
def lake(inlet, metastore, database, spark):
    return Lake(inlet, metastore, database, spark)


@pytest.mark.parametrize("storage", STORAGE)
def test_every_reader_sees_the_rows_that_inlet_wrote(lake, metastore, storage):
    lake.write(STORAGE[storage])

    assert lake.read("t") == rows_kept_by(storage)
    assert lake.read_in_spark(hive_serde=False) == rows_kept_by(storage)
    through_serde = lake.read_in_spark(hive_serde=True)
    if storage == "parquet":
        # Hive 2 gives the days before 1582 their Julian names, whatever the footer says.
        assert through_serde == [ROWS[0] | {"born": date(1, 1, 3)}, *ROWS[1:]]
        directory = metastore.directory(f"{lake.database}.t")
        assert in_local_time(read_parquet(directory, "FROM t ORDER BY id")) == ROWS
    else:
        assert through_serde == rows_kept_by(storage)


@pytest.mark.parametrize("storage", STORAGE)
def test_a_time_before_time_zones_keeps_its_clock(lake, storage):
    row = {"seen": "1700-02-28 23:59:59.500000"}
    lake.write(STORAGE[storage], [row], ["seen TIMESTAMP"] * 2)

    assert lake.spark.sql(f"FROM {lake.database}.t SELECT *", hive_serde=False) == [row]
    [ours] = lake.inlet.query(lake.prelude + "SELECT CAST(seen AS STRING) s FROM t;", env=ZONE)
    assert ours["s"] == row["seen"] + "000"


@pytest.mark.parametrize("storage", STORAGE)
def test_inlet_reads_the_rows_that_spark_wrote(lake, storage):
    lake.write(STORAGE["orc"])
    lake.spark.sql(f"CREATE TABLE {lake.database}.theirs ({HIVE_COLUMNS}) {STORAGE[storage]}")
    lake.spark.sql(f"INSERT INTO {lake.database}.theirs FROM {lake.database}.t SELECT *")

    assert lake.read("theirs") == rows_kept_by(storage)


@pytest.mark.parametrize("codec", ["gzip", "bzip2", "deflate", "snappy", "lz4"])
def test_hadoop_reads_compressed_text(lake, metastore, codec):
    # More than one piece of the codec.
    rows = [{"id": i, "words": "行" * 1000} for i in range(400)]
    storage = f"STORED AS TEXTFILE TBLPROPERTIES ('inlet.compression' = '{codec}')"
    lake.write(storage, rows, ["id INT, words STRING"] * 2)

    [file] = visible_files(metastore.directory(f"{lake.database}.t"))
    assert file.stat().st_size < 200_000
    assert lake.spark.sql(f"FROM {lake.database}.t SELECT *") == rows
