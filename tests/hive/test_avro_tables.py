"""Hive tables whose Avro schema is the user's own. test_types.py has those that derive it."""

import json

import fastavro
import pytest

from harness import Spark, visible_files

ZONE = {"TZ": Spark.time_zone}
PLACE = {"type": "record", "name": "Place", "fields": [{"name": "cityName", "type": "string"}]}
FIELDS = [
    {"name": "orderId", "type": "long", "doc": "the key"},
    {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}},
    {"name": "origin", "type": [PLACE, "null"]},
    {"name": "stops", "type": {"type": "array", "items": "Place"}},
    {"name": "paid", "type": {"type": "long", "logicalType": "timestamp-millis"}},
]


def literal(fields):
    schema = {"type": "record", "name": "Order", "namespace": "shop", "fields": fields}
    return f"TBLPROPERTIES ('avro.schema.literal' = '{json.dumps(schema)}')"


def insert(number, state="PAID"):
    place = "named_struct('cityname', 'Oslo')"
    return f"""INSERT INTO orders PARTITION (dt = 'a')
        SELECT {number}, '{state}', {place}, array({place}), TIMESTAMP '2026-03-01 09:15:00.5'"""


def test_inlet_and_hive_share_a_table_whose_schema_grows(inlet, metastore, database, spark):
    prelude = f"""
        CREATE CATALOG lake WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}');
        USE CATALOG lake; USE {database}; SET table.sql-dialect = hive;"""
    create = f"CREATE TABLE orders PARTITIONED BY (dt STRING) STORED AS AVRO {literal(FIELDS)};"
    inlet.run(f"{prelude} {create} {insert(1)};", env=ZONE)
    spark.sql(insert(2).replace("orders", f"{database}.orders"))
    query = """SELECT orderId AS id, state, origin.cityname AS origin, stops[0].cityname AS stop,
        SUBSTR(CAST(paid AS STRING), 1, 21) AS paid FROM {}.orders ORDER BY id"""
    row = {"state": "PAID", "origin": "Oslo", "stop": "Oslo", "paid": "2026-03-01 09:15:00.5"}
    rows = [{"id": 1} | row, {"id": 2} | row]
    assert spark.sql(query.format(database)) == rows
    assert inlet.query(f"{prelude} {create} {query.format(database)};", env=ZONE) == rows

    # Only the property changes, so the metastore's own list of columns is stale.
    longer = [*FIELDS, {"name": "shopName", "type": "string", "default": "main"}]
    stored = metastore.table(f"{database}.orders")
    stored.parameters["avro.schema.literal"] = literal(longer).split("'")[3]
    with metastore.server.client() as client:
        client.alter_table(database, "orders", stored)
    assert inlet.query(f"{prelude} SELECT shopname FROM orders;") == [{"shopname": "main"}] * 2


def test_the_embedded_catalog_writes_that_schema_and_refuses_what_breaks_it(inlet):
    hive = "SET table.sql-dialect = hive;"
    inlet.run(f"""{hive} CREATE TABLE orders PARTITIONED BY (dt STRING) STORED AS AVRO
        {literal(FIELDS)}; {insert(1)};""")
    [file] = visible_files(inlet.table_directory("orders"))
    with file.open("rb") as stream:
        [record] = fastavro.reader(stream)
    assert (record["orderId"], record["stops"]) == (1, [{"cityName": "Oslo"}])

    lost = inlet.run(f"{hive} {insert(2, 'LOST')};", check=False)
    assert "field 'state': 'LOST' does not fit the schema's enum" in lost.stderr
    added = inlet.run(f"{hive} ALTER TABLE orders ADD COLUMNS (more INT);", check=False)
    assert "change that property instead" in added.stderr


def test_types_of_one_name_are_told_apart_by_their_namespaces(inlet):
    def record(name, field):
        return {"type": "record", "name": name, "fields": [{"name": field, "type": "int"}]}

    types = [record("x.T", "a"), record("T", "b"), "x.T", "T"]
    fields = [{"name": f"c{place}", "type": each} for place, each in enumerate(types)]
    script = f"SET table.sql-dialect = hive; CREATE TABLE t STORED AS AVRO {literal(fields)};"
    columns = inlet.query(f"{script} DESCRIBE t;")
    assert [column["type"] for column in columns] == [f"ROW<`{name}` INT>" for name in "abab"]


@pytest.mark.parametrize(
    ("table", "error"),
    [
        (f"STORED AS AVRO {literal([{'name': 'a', 'type': ['int', 'string']}])}", "UNIONTYPE"),
        (
            f"STORED AS AVRO {literal([{'name': 'a', 'type': ['null', 'Order']}])}",
            "contains itself",
        ),
        (
            "STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = '{')",
            "'avro.schema.literal': parse",
        ),
        (
            "(a INT) STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = 'file:///a.avsc')",
            "'avro.schema.url' is not supported",
        ),
    ],
)
def test_what_is_not_supported_is_refused_by_name(inlet, table, error):
    script = f"SET table.sql-dialect = hive; CREATE TABLE t {table}; SELECT * FROM t;"
    assert error in inlet.run(script, check=False).stderr
