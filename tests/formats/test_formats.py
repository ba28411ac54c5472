"""The formats through real Kafka and real files, with fastavro and Python as the other side."""

import bz2
import csv
import gzip
import io
import json
import struct
import threading
from base64 import b64encode
from datetime import UTC, date, datetime, time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
import pyarrow.orc
import pytest

from harness import visible_files
from harness.tables import file_table

TO_THE_END = {"scan.bounded.mode": "latest-offset"}
PEOPLE = "id INT, name STRING"


def values(topic):
    return [record.value for record in topic.records()]


def avro_record(name, /, **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def to_avro(schema, record):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, record)
    return out.getvalue()


def from_avro(schema, data):
    return fastavro.schemaless_reader(io.BytesIO(data), schema)


@pytest.mark.parametrize(
    ("form", "first"),
    [
        ("json", '{"id":1,"name":"北京, 中国"}'),
        ("csv", '1,"北京, 中国"'),
        ("avro", "\x02\x02\x02\x1c北京, 中国"),
        ("debezium-json", '{"before":null,"after":{"id":1,"name":"北京, 中国"},"op":"c"}'),
        ("canal-json", '{"data":[{"id":1,"name":"北京, 中国"}],"type":"INSERT"}'),
        ("maxwell-json", '{"data":{"id":1,"name":"北京, 中国"},"type":"insert"}'),
        ("ogg-json", '{"before":null,"after":{"id":1,"name":"北京, 中国"},"op_type":"I"}'),
        ("changelog-json", '{"data":{"id":1,"name":"北京, 中国"},"op":"+I"}'),
    ],
)
def test_round_trip_through_kafka(inlet, kafka, form, first):
    topic = kafka.create_topic()
    table = topic.table("t", PEOPLE, {"format": form, **TO_THE_END})
    inlet.run(table + "INSERT INTO t VALUES (1, '北京, 中国'), (2, '');")
    assert values(topic)[0] == first.encode()
    topic.produce(None)

    assert final_rows(inlet, table) == [{"id": 1, "name": "北京, 中国"}, {"id": 2, "name": ""}]


def final_rows(inlet, table):
    return inlet.query(table + "SELECT * FROM t ORDER BY id;")


@pytest.mark.parametrize(
    ("kind", "literal", "options", "message", "value"),
    [
        ("STRING", "'中文'", {"raw.charset": "GBK"}, "中文".encode("gbk"), "中文"),
        ("STRING", "'中'", {"raw.charset": "UTF-16"}, b"\xfe\xff\x4e\x2d", "中"),
        ("BIGINT", "-2", {}, struct.pack(">q", -2), -2),
        ("DOUBLE", "1.5", {"raw.endianness": "little-endian"}, struct.pack("<d", 1.5), 1.5),
        ("BOOLEAN", "TRUE", {}, b"\x01", True),
    ],
)
def test_raw_messages(inlet, kafka, kind, literal, options, message, value):
    topic = kafka.create_topic()
    table = topic.table("t", f"v {kind}", {"format": "raw", **options, **TO_THE_END})
    inlet.run(table + f"INSERT INTO t VALUES (CAST({literal} AS {kind})), (CAST(NULL AS {kind}));")

    assert values(topic) == [message, None]
    assert inlet.query(table + "SELECT * FROM t;") == [{"v": value}, {"v": None}]


OLD, NEW = {"id": 1, "name": None}, {"id": 1, "name": "b"}
SOURCE = {"db": "shop", "table": "people", "ts_ms": 1700000000123}
CHANGES = {
    "debezium-json": (
        {"before": OLD, "after": NEW, "op": "u", "source": SOURCE, "ts_ms": 1700000001000},
        {
            "source.table": ("STRING", "people"),
            "source.schema": ("STRING", None),
            "source.timestamp": ("TIMESTAMP_LTZ(3)", "2023-11-14 22:13:20.123Z"),
            "ingestion-timestamp": ("TIMESTAMP_LTZ(3)", "2023-11-14 22:13:21Z"),
            "source.properties": ("MAP<STRING, STRING>", {k: str(v) for k, v in SOURCE.items()}),
        },
    ),
    "canal-json": (
        {"data": [NEW], "old": [{"name": None}], "type": "UPDATE", "database": "shop"}
        | {"sqlType": {"id": 4}, "pkNames": ["id"], "es": 1700000000000},
        {
            "database": ("STRING", "shop"),
            "sql-type": ("MAP<STRING, INT>", {"id": 4}),
            "pk-names": ("ARRAY<STRING>", ["id"]),
            "event-timestamp": ("TIMESTAMP_LTZ(3)", "2023-11-14 22:13:20Z"),
        },
    ),
    "ogg-json": (
        {"before": OLD, "after": NEW, "op_type": "U", "table": "SHOP.T", "primary_keys": ["id"]}
        | {"op_ts": "2020-05-13 15:40:06.000001", "current_ts": "2020-05-13T15:40:07.000000"},
        {
            "table": ("STRING", "SHOP.T"),
            "primary-keys": ("ARRAY<STRING>", ["id"]),
            "event-timestamp": ("TIMESTAMP_LTZ(6)", "2020-05-13 15:40:06.000001Z"),
            "ingestion-timestamp": ("TIMESTAMP_LTZ(6)", "2020-05-13 15:40:07Z"),
        },
    ),
    "maxwell-json": (
        {"data": NEW, "old": {"name": None}, "type": "update", "ts": 1700000000}
        | {"primary_key_columns": ["id"]},
        {
            "primary-key-columns": ("ARRAY<STRING>", ["id"]),
            "ingestion-timestamp": ("TIMESTAMP_LTZ(3)", "2023-11-14 22:13:20Z"),
        },
    ),
}


@pytest.mark.parametrize("form", CHANGES)
def test_an_update_gives_both_rows_with_their_metadata(inlet, kafka, form):
    message, metadata = CHANGES[form]
    source, sink = kafka.create_topic(), kafka.create_topic()
    source.produce(message)
    read = [f"`{key}` {kind} METADATA FROM 'value.{key}'" for key, (kind, _) in metadata.items()]
    written = [f"`{key}` {kind}" for key, (kind, _) in metadata.items()]

    inlet.run(
        source.table("a", ", ".join([PEOPLE, *read]), {"format": form, **TO_THE_END})
        + sink.table("b", ", ".join([PEOPLE, *written]), {"format": "changelog-json"})
        + "INSERT INTO b SELECT * FROM a;"
    )

    extra = {key: value for key, (_, value) in metadata.items()}
    assert [json.loads(value) for value in values(sink)] == [
        {"data": OLD | extra, "op": "-U"},
        {"data": NEW | extra, "op": "+U"},
    ]


def logical(kind, name, /, **more):
    return {"type": kind, "logicalType": name, **more}


EVERY_TYPE = """id INT NOT NULL, flag BOOLEAN, big BIGINT, single FLOAT, twice DOUBLE,
  price DECIMAL(38, 2), words STRING, octets BYTES, born DATE, clock TIME, seen TIMESTAMP(3),
  grid ARRAY<ARRAY<INT NOT NULL>>, places MAP<STRING, ROW<x INT NOT NULL>>"""
NULLABLE = {
    "flag": ("boolean", True),
    "big": ("long", -(2**63)),
    "single": ("float", 0.5),
    "twice": ("double", -1e300),
    "price": (logical("bytes", "decimal", precision=38, scale=2), Decimal("-" + "9" * 36 + ".28")),
    "words": ("string", "北京 😀"),
    "octets": ("bytes", b"\x00\xff"),
    "born": (logical("int", "date"), date(1, 1, 1)),
    "clock": (logical("int", "time-millis"), time(23, 59, 59)),
    "seen": (logical("long", "timestamp-millis"), datetime(1969, 12, 31, 1, 2, 3, 4000, UTC)),
    "grid": (
        {"type": "array", "items": ["null", {"type": "array", "items": "int"}]},
        [[1, -64], [], None],
    ),
    "places": (
        {"type": "map", "values": ["null", avro_record("place", x="int")]},
        {"a": {"x": 64}, "b": None},
    ),
}
SCHEMA = avro_record(
    "row", id="int", **{key: ["null", kind] for key, (kind, _) in NULLABLE.items()}
)
RECORDS = [
    {"id": 1, **{key: value for key, (_, value) in NULLABLE.items()}},
    {"id": 2, **dict.fromkeys(NULLABLE)},
]
AS_JSON = (
    '{"id":1,"flag":true,"big":-9223372036854775808,"single":0.5,"twice":-1.0E300,'
    f'"price":-{"9" * 36}.28,"words":"北京 😀","octets":"AP8=","born":"0001-01-01",'
    '"clock":"23:59:59","seen":"1969-12-31 01:02:03.004","grid":[[1,-64],[],null],'
    '"places":{"a":{"x":64},"b":null}}'
)


def test_avro_messages_agree_with_fastavro(inlet, kafka):
    source, as_json, sink = (kafka.create_topic() for _ in range(3))
    source.produce(*(to_avro(SCHEMA, record) for record in RECORDS))

    inlet.run(
        source.table("a", EVERY_TYPE, {"format": "avro", **TO_THE_END})
        + as_json.table("b", EVERY_TYPE, TO_THE_END)
        + sink.table("c", EVERY_TYPE, {"format": "avro"})
        + "INSERT INTO b SELECT * FROM a; INSERT INTO c SELECT * FROM b;"
    )

    assert values(as_json)[0].decode() == AS_JSON
    assert [from_avro(SCHEMA, value) for value in values(sink)] == RECORDS
    assert values(sink) == values(source)


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2", "snappy"])
def test_avro_files_agree_with_fastavro(inlet, tmp_path, codec):
    records = RECORDS * 1500  # Several blocks.
    with (tmp_path / "in.avro").open("wb") as file:
        fastavro.writer(file, SCHEMA, records, codec=codec)

    inlet.run(
        file_table("a", EVERY_TYPE, tmp_path / "in.avro", "avro")
        + file_table("b", EVERY_TYPE, tmp_path / "out", "avro", {"avro.codec": codec})
        + "INSERT INTO b SELECT * FROM a;"
    )

    [written] = visible_files(tmp_path / "out")
    reader = fastavro.reader(io.BytesIO(written.read_bytes()))
    assert list(reader) == records
    assert reader.codec == codec
    assert reader.writer_schema["name"] == "org.apache.flink.avro.generated.record"


class Registry(ThreadingHTTPServer):
    """The calls of Confluent's schema registry that a client of Avro makes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RegistryHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.entries = []
        self.subjects = {}
        self.requests = []
        self.authorization = None
        self.is_down = False

    def add(self, subject, entry):
        self.entries.append(entry)
        self.subjects[subject] = entry
        return len(self.entries)

    def message(self, schema, record):
        number = self.add("any", {"schema": json.dumps(schema)})
        return struct.pack(">bI", 0, number) + to_avro(schema, record)

    def options(self, more=None):
        named = {"url": self.url, **(more or {})}.items()
        return {"format": "avro-confluent"} | {f"avro-confluent.{k}": v for k, v in named}


class RegistryHandler(BaseHTTPRequestHandler):
    def answer(self):
        registry = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        registry.requests.append(f"{self.command} {self.path}")
        if registry.is_down:
            return 503, {"message": "restarting"}
        if self.headers.get("Authorization") != registry.authorization:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        match self.command, self.path.split("/")[1:]:
            case "POST", ["subjects", subject, "versions"]:
                return 200, {"id": registry.add(subject, json.loads(body))}
            case "GET", ["subjects", subject, "versions", "1"]:
                return 200, registry.subjects[subject]
            case "GET", ["schemas", "ids", number] if int(number) <= len(registry.entries):
                return 200, registry.entries[int(number) - 1]
        return 404, {"error_code": 40403, "message": "Schema not found"}

    def do_GET(self):
        status, answer = self.answer()
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()


@pytest.fixture
def registry():
    with Registry() as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_writer_schemas_change_within_a_topic(inlet, kafka, registry):
    topic = kafka.create_topic()
    color = {"type": "enum", "name": "color", "symbols": ["RED", "BLUE"]}
    amount = logical("fixed", "decimal", name="amount", size=20, precision=9, scale=3)
    first = registry.message(avro_record("v1", id="int", name="string"), {"id": 1, "name": "a"})
    second = registry.message(
        avro_record("v2", next=["null", "v2"], name=[color, "null"], price=amount, id="long"),
        {"next": {"name": None, "price": Decimal(0), "id": 9}, "name": "BLUE", "id": 2}
        | {"price": Decimal("-1.255")},
    )
    registry.add("colors", {"schema": json.dumps(color)})
    third = registry.add(
        "any",
        {
            "schema": json.dumps(avro_record("v3", id="int", name="color")),
            "references": [{"name": "color", "subject": "colors", "version": 1}],
        },
    )
    topic.produce(first, second, first, struct.pack(">bI", 0, third) + b"\x06\x00")

    table = topic.table(
        "t", "id BIGINT, name STRING, price DECIMAL(5, 2)", registry.options() | TO_THE_END
    )
    rows = inlet.query(table + "SELECT id, name, CAST(price AS STRING) FROM t;")

    assert [list(row.values()) for row in rows] == [
        [1, "a", None],
        [2, "BLUE", "-1.26"],
        [1, "a", None],
        [3, "RED", None],
    ]
    assert registry.requests.count("GET /schemas/ids/1") == 1


def test_a_field_that_the_writer_lacks_gets_its_default(inlet, kafka, registry):
    topic = kafka.create_topic()
    topic.produce(registry.message(avro_record("r", id="int"), {"id": 1}))
    schema = avro_record(
        "r", id="int", name="string", price=logical("bytes", "decimal", precision=5, scale=2)
    )
    schema["fields"][1]["default"] = "nobody"
    schema["fields"][2]["default"] = "\u00ff"
    unused = {"ssl.truststore.location": "/none.jks", "properties.max.schemas.per.subject": 10}
    options = registry.options({"schema": json.dumps(schema)} | unused) | TO_THE_END
    table = topic.table("t", PEOPLE + ", price DECIMAL(5, 2)", options)
    assert final_rows(inlet, table) == [{"id": 1, "name": "nobody", "price": -0.01}]


def test_a_renamed_field_is_found_by_its_alias(inlet, kafka, registry):
    topic = kafka.create_topic()
    topic.produce(registry.message(avro_record("r", id="int", n="string"), {"id": 1, "n": "a"}))
    schema = avro_record("r", id="int", name="string")
    schema["fields"][1] |= {"aliases": ["n"], "default": "nobody"}
    table = topic.table("t", PEOPLE, registry.options({"schema": json.dumps(schema)}) | TO_THE_END)
    assert final_rows(inlet, table) == [{"id": 1, "name": "a"}]


def test_debezium_changes_in_avro(inlet, kafka, registry):
    source, sink = kafka.create_topic(), kafka.create_topic()
    micros = {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}
    row = avro_record("Value", id="int", name="string", at=micros)
    schema = avro_record("Envelope", before=["null", row], after=["null", "Value"], op="string")
    one, two, renamed = (
        {"id": n, "name": name, "at": 1_500_000} for n, name in [(1, "a"), (2, "b"), (1, "c")]
    )
    for before, after, op in [
        (None, one, "r"),
        (None, two, "c"),
        (one, renamed, "u"),
        (two, None, "d"),
    ]:
        source.produce(registry.message(schema, {"before": before, "after": after, "op": op}))
    source.produce(None)
    options = {"format": "debezium-avro-confluent", "debezium-avro-confluent.url": registry.url}
    table = source.table("t", PEOPLE + ", ts AS `at`, `at` TIMESTAMP(3)", options | TO_THE_END)

    found = inlet.query(table + "SELECT id, name, CAST(ts AS STRING) AS ts FROM t;")
    assert found == [{"id": 1, "name": "c", "ts": "1970-01-01 00:00:01.500"}]

    inlet.run(table + sink.table("u", PEOPLE, options) + "INSERT INTO u SELECT id, name FROM t;")
    written = json.loads(registry.subjects[f"{sink}-value"]["schema"])
    changes = [from_avro(written, value[5:]) for value in values(sink)]
    assert [(c["op"], (c["before"] or c["after"])["name"]) for c in changes] == list(
        zip("ccdcd", "abacb", strict=True)
    )
    assert all((c["before"] is None) == (c["op"] == "c") != (c["after"] is None) for c in changes)


def test_a_sink_registers_its_schema(inlet, kafka, registry):
    topic = kafka.create_topic()
    registry.authorization = "Basic " + b64encode(b"ada:s3cret").decode()
    options = registry.options({"basic-auth.user-info": "ada:s3cret"}) | TO_THE_END
    table = topic.table("t", PEOPLE, options)

    inlet.run(table + "INSERT INTO t VALUES (1, '北京');")

    [message] = values(topic)
    assert message[:5] == b"\0\0\0\0\1"
    schema = json.loads(registry.subjects[f"{topic}-value"]["schema"])
    assert from_avro(schema, message[5:]) == {"id": 1, "name": "北京"}
    assert final_rows(inlet, table) == [{"id": 1, "name": "北京"}]


def test_a_sink_writes_the_schema_that_it_is_given(inlet, kafka, registry):
    topic = kafka.create_topic()
    color = {"type": "enum", "name": "color", "symbols": ["RED", "BLUE"]}
    schema = avro_record("paint", name=[color, "null"], seen=logical("long", "timestamp-micros"))
    options = registry.options({"schema": json.dumps(schema), "subject": "a/b c"})
    insert = topic.table("t", "name STRING, seen TIMESTAMP(6)", options) + (
        "INSERT INTO t VALUES ('{}', TIMESTAMP '2026-03-01 09:15:00.123456');"
    )

    inlet.run(insert.replace("'{}'", "'BLUE'"))
    refused = inlet.run(insert.replace("'{}'", "'PINK'"), check=False)

    assert registry.requests[0] == "POST /subjects/a%2Fb%20c/versions"
    assert [from_avro(schema, message[5:]) for message in values(topic)] == [
        {"name": "BLUE", "seen": datetime(2026, 3, 1, 9, 15, 0, 123456, UTC)}
    ]
    assert "field 'name': 'PINK' does not fit the schema's enum" in refused.stderr


@pytest.mark.parametrize(
    ("message", "password", "error"),
    [
        (b"\0\0\0\0\7", "right", "answered 404 for /schemas/ids/7"),
        (b"{}", "right", "does not start with a schema id"),
        (b"\0\0\0\0\7", "mistyped", "answered 401"),
    ],
)
def test_what_the_registry_refuses_stops_the_job(inlet, kafka, registry, message, password, error):
    topic = kafka.create_topic()
    topic.produce(message)
    registry.authorization = "Basic " + b64encode(b"ada:right").decode()
    options = registry.options({"url": registry.url.replace("//", f"//ada:{password}@")})

    result = inlet.run(
        topic.table("t", PEOPLE, options | TO_THE_END) + "SELECT * FROM t;", check=False
    )

    assert result.exit_code == 1
    assert error in result.stderr
    assert password not in result.stderr


def test_a_job_waits_for_a_registry_that_is_down(inlet, kafka, registry, tmp_path):
    topic = kafka.create_topic()
    topic.produce(registry.message(avro_record("v1", id="int"), {"id": 1}))
    registry.is_down = True
    job = inlet.start(
        topic.table("a", PEOPLE, registry.options())
        + file_table("b", PEOPLE, tmp_path / "out", "csv")
        + "INSERT INTO b SELECT * FROM a;",
        *("-D", "execution.checkpointing.interval=100ms"),
    )

    job.until(lambda: "answered 503" in job.log)
    registry.is_down = False
    job.until(lambda: visible_files(tmp_path / "out"))
    job.stop()

    assert [file.read_text() for file in visible_files(tmp_path / "out")] == ["1,\n"]


CLEAN = {
    "csv": '1,"北京, 中国"\n2,b\n',
    "json": '{"id":1,"name":"北京, 中国"}\n{"id":2,"name":"b"}\n',
}
SAVED = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac": lambda text: text.replace("\n", "\r").encode(),
    "blank 行": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "unended": lambda text: text.rstrip().encode(),
    "packed.gz": lambda text: gzip.compress(text.encode()),
    "packed.bz2": lambda text: bz2.compress(text.encode()),
}


@pytest.mark.parametrize("form", CLEAN)
def test_files_as_people_save_them(inlet, tmp_path, form):
    folder = tmp_path / "我的 data"
    folder.mkdir()
    for name, save in SAVED.items():
        (folder / name).write_bytes(save(CLEAN[form]))

    rows = final_rows(inlet, file_table("t", PEOPLE, folder, form))

    assert rows == [{"id": 1, "name": "北京, 中国"}] * 6 + [{"id": 2, "name": "b"}] * 6


@pytest.mark.parametrize("form", CLEAN)
@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_named(inlet, tmp_path, form, encoding):
    (tmp_path / "in").write_bytes(CLEAN[form].encode(encoding))

    script = file_table("t", PEOPLE, tmp_path / "in", form) + "SELECT * FROM t;"
    result = inlet.run(script, check=False)

    assert result.exit_code == 1
    assert "UTF-8" in result.stderr


@pytest.mark.parametrize(
    ("form", "kind", "error"),
    [
        ("orc", "TIME", "ORC cannot hold TIME"),
        ("avro", "TIMESTAMP(6)", "'avro.timestamp_mapping.legacy' = 'false'"),
        ("csv", "MAP<STRING, INT>", "CSV cannot hold MAP"),
    ],
)
def test_check_finds_a_type_that_the_format_cannot_hold(inlet, tmp_path, form, kind, error):
    script = file_table("t", f"v {kind}", tmp_path / "out", form)
    script += f"INSERT INTO t VALUES (CAST(NULL AS {kind}));"

    result = inlet.command("check", inlet.script_file(script), check=False)

    assert result.exit_code == 1
    assert error in result.stderr


def test_python_and_arrow_read_csv_and_orc(inlet, tmp_path):
    names = ['say "hi", 你好', "two\nlines", " ", "x" * 3_000_000]
    csv.field_size_limit(len(names[-1]))
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(enumerate(names))

    inlet.run(
        file_table("a", PEOPLE, tmp_path / "in.csv", "csv")
        + file_table("b", PEOPLE, tmp_path / "csv", "csv")
        + file_table("c", PEOPLE, tmp_path / "orc", "orc")
        + "INSERT INTO b SELECT * FROM a; INSERT INTO c SELECT * FROM a;"
    )

    with visible_files(tmp_path / "csv")[0].open(newline="") as file:
        assert [name for _, name in csv.reader(file)] == names
    assert pyarrow.orc.read_table(visible_files(tmp_path / "orc")[0])["name"].to_pylist() == names
