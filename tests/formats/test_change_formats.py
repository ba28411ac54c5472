"""What Debezium, Canal and Maxwell send besides plain changes of rows."""

import json

import pytest

from harness.streaming import changes_in, fold
from harness.tables import file_table

ONE, TWO = {"id": 1, "name": "a"}, {"id": 2, "name": "b"}
PEOPLE = "id INT, name STRING"
WITH_SCHEMA = {"debezium-json.schema-include": "true"}


def table_of(inlet, form, messages, columns=PEOPLE, options=None):
    path = inlet.directory / "changes.json"
    path.write_text("".join(json.dumps(message) + "\n" for message in messages))
    return file_table("t", columns, path, form, options).replace("TABLE", "TEMPORARY TABLE", 1)


def error_of(inlet, script):
    result = inlet.run(script, check=False)
    assert result.exit_code == 1
    return result.stderr


DEBEZIUM = [
    {"source": {"db": "shop"}, "databaseName": "shop", "ddl": "CREATE TABLE t (id INT)"},
    {"status": "BEGIN", "id": "571:53195829", "event_count": None, "data_collections": None},
    {"after": ONE, "op": "r"},
    {"ts_ms": 1700000000000},
    {"op": "m", "message": {"prefix": "foo", "content": "Ymfy"}},
    None,
    {"after": TWO, "op": "c"},
]


@pytest.mark.parametrize(
    ("form", "messages", "options"),
    [
        ("debezium-json", DEBEZIUM, None),
        ("debezium-json", [{"schema": None, "payload": each} for each in DEBEZIUM], WITH_SCHEMA),
        (
            "canal-json",
            [
                {"data": [ONE], "type": "INIT"},
                {"data": None, "isDdl": True, "type": "ALTER", "sql": "ALTER TABLE t ADD c INT"},
                {"data": None, "isDdl": True, "type": "CINDEX", "sql": "CREATE INDEX i ON t (c)"},
                {"type": "ALTER", "sql": "ALTER TABLE t COMMENT 'do not drop partition p'"},
                {"data": None, "isDdl": False, "type": "QUERY", "sql": "INSERT INTO t VALUES (2)"},
                {"data": [TWO], "type": "INSERT"},
                {"data": [TWO], "old": None, "type": "UPDATE"},
                {"data": None, "type": "TIDB_WATERMARK"},
            ],
            None,
        ),
        (
            "maxwell-json",
            [
                {"type": "bootstrap-start", "data": {}},
                {"type": "bootstrap-insert", "data": ONE},
                {"type": "bootstrap-complete", "data": {}},
                {"type": "table-alter", "sql": "ALTER TABLE t ADD c INT", "old": {}, "def": {}},
                {"type": "insert", "data": TWO},
                {"type": "update", "data": TWO},
            ],
            None,
        ),
    ],
)
def test_messages_that_change_no_row_are_passed_over(inlet, form, messages, options):
    table = table_of(inlet, form, messages, options=options)
    assert inlet.query(table + "SELECT * FROM t ORDER BY id;") == [ONE, TWO]


@pytest.mark.parametrize(
    ("form", "message", "statement"),
    [
        ("debezium-json", {"op": "t"}, "TRUNCATE"),
        ("ogg-json", {"op_type": "T"}, "TRUNCATE"),
        ("canal-json", {"type": "ERASE"}, "DROP TABLE"),
        ("canal-json", {"type": "ALTER", "sql": "alter table t drop partition p"}, "alter table"),
        ("canal-json", {"type": "QUERY", "sql": "/* old */ DROP DATABASE d"}, "/* old */ DROP"),
        ("canal-json", {"type": "ALTER", "sql": "ALTER TABLE t DROP /**/ PARTITION p"}, "ALTER"),
        ("maxwell-json", {"type": "table-drop"}, "DROP TABLE"),
        ("maxwell-json", {"type": "table-alter", "sql": "RENAME TABLE t TO u"}, "RENAME TABLE"),
        ("debezium-json", {"source": {}, "ddl": "TRUNCATE t"}, "TRUNCATE"),
    ],
)
def test_a_message_that_takes_unnamed_rows_away_is_a_bad_record(inlet, form, message, statement):
    error = error_of(inlet, table_of(inlet, form, [message]) + "SELECT * FROM t;")
    assert f"had a '{statement}" in error
    assert "those rows stay as they are in the sink" in error


@pytest.mark.parametrize("has_schema", [True, False])
def test_the_advice_on_a_payload_reads_the_rows(inlet, has_schema):
    change = {"after": ONE, "op": "c"}
    messages = [{"schema": {}, "payload": change} if has_schema else change]

    def script(value):
        options = {"debezium-json.schema-include": json.dumps(value)}
        return table_of(inlet, "debezium-json", messages, options=options) + "SELECT * FROM t;"

    advice = f"set 'debezium-json.schema-include' = '{json.dumps(has_schema)}'"
    assert advice in error_of(inlet, script(not has_schema))
    assert inlet.query(script(has_schema)) == [ONE]


def test_debeziums_values_are_read_by_the_schema_in_the_message(inlet):
    decimal = "org.apache.kafka.connect.data.Decimal"
    variable, zoned = "io.debezium.data.VariableScaleDecimal", "io.debezium.time.ZonedTimestamp"
    columns = [
        ("DECIMAL(10, 2)", decimal, "MDk=", "123.45"),
        ("DECIMAL(10, 2)", decimal, "1234", "-26588.24"),
        ("DECIMAL(10, 2)", variable, {"scale": 1, "value": "/w=="}, "-0.10"),
        ("DATE", "io.debezium.time.Date", 20629, "2026-06-25"),
        ("TIME", "io.debezium.time.MicroTime", 33_300_000_000, "09:15:00"),
        ("TIMESTAMP(3)", "io.debezium.time.Timestamp", 1782378900123, "2026-06-25 09:15:00.123"),
        ("TIMESTAMP(6)", "io.debezium.time.MicroTimestamp", -1, "1969-12-31 23:59:59.999999"),
        ("TIMESTAMP_LTZ(0)", zoned, "2026-06-25T09:15:00Z", "2026-06-25 18:15:00"),
        ("BIGINT", "io.debezium.time.Timestamp", 1782378900123, "1782378900123"),
    ]
    kinds, names, sent, expected = zip(*columns, strict=True)
    fields = [
        {"field": f"c{n}", "name": name, "parameters": {"scale": "2"}}
        for n, name in enumerate(names)
    ]
    message = {
        "schema": {"type": "struct", "fields": [{"field": "after", "fields": fields}]},
        "payload": {"after": {f"c{n}": value for n, value in enumerate(sent)}, "op": "c"},
    }
    declared = ", ".join(f"c{n} {kind}" for n, kind in enumerate(kinds))
    texts = ", ".join(f"CAST(c{n} AS STRING)" for n in range(len(kinds)))
    table = table_of(inlet, "debezium-json", [message], declared, WITH_SCHEMA)
    [row] = inlet.query(table + f"SELECT {texts} FROM t;", "-D", "table.local-time-zone=Asia/Tokyo")
    assert tuple(row.values()) == expected


@pytest.mark.parametrize("number", [1782378900123, 1782378900123000])
def test_the_advice_on_debeziums_timestamps_keeps_the_clock_time(inlet, number):
    def script(kind, value):
        messages = [{"after": {"d": 20629, "x": number}, "op": "c"}]
        table = table_of(inlet, "debezium-json", messages, f"d DATE, x {kind}")
        return f"""SET 'table.local-time-zone' = 'Asia/Tokyo'; {table}
            SELECT CAST(d AS STRING) AS d, CAST({value} AS STRING) AS x FROM t;"""

    error = error_of(inlet, script("TIMESTAMP(3)", "x"))
    advice = error.split("declare the column BIGINT and convert it with ")[1].split("SECOND")[0]
    found = inlet.query(script("BIGINT", advice + "SECOND"))
    assert found == [{"d": "2026-06-25", "x": "2026-06-25 09:15:00.123"}]


def test_repeated_changes_are_applied_by_key(inlet):
    renamed = ONE | {"name": "c"}
    changes = [{"after": ONE, "op": "c"}, {"before": ONE, "after": renamed, "op": "u"}] * 2
    setting = "SET 'table.exec.source.cdc-events-duplicate' = 'true';"
    keyed = PEOPLE + ", PRIMARY KEY (id) NOT ENFORCED"

    script = setting + table_of(inlet, "debezium-json", changes) + "SELECT * FROM t;"
    assert "needs a PRIMARY KEY" in error_of(inlet, script)
    table = setting + table_of(inlet, "debezium-json", changes, keyed)
    assert inlet.query(table + "SELECT * FROM t;") == [renamed]
    log = file_table("u", PEOPLE, inlet.directory / "out", "changelog-json")
    inlet.run(table + log + "INSERT INTO u SELECT * FROM t;")
    assert fold(changes_in(inlet.directory / "out", ["id", "name"])) == {(ONE["id"], "c"): 1}


@pytest.mark.parametrize("selected", ["s, n", "s, n, d"])
def test_a_table_with_a_decimal_keeps_the_digits_of_all_numbers(inlet, selected):
    table = table_of(inlet, "debezium-json", [], "s STRING, n BIGINT, d DECIMAL(5, 2)")
    change = '{"op": "c", "after": {"s": 12345678.123456789012, "n": 9007199254740993.0}}'
    (inlet.directory / "changes.json").write_text(change)
    [row] = inlet.query(table + f"SELECT {selected} FROM t;")
    assert (row["s"], row["n"]) == ("12345678.123456789012", 9007199254740993)
