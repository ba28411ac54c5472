"""Change streams and upsert streams on their way into a Hudi table."""

import json

import pytest


def sink(inlet, columns, more=""):
    return f"""CREATE TABLE t ({columns}) PARTITIONED BY (p)
        WITH ('connector' = 'hudi', 'path' = '{inlet.directory}/t' {more});"""


@pytest.mark.parametrize("kind", ["COPY_ON_WRITE", "MERGE_ON_READ"])
def test_an_update_that_leaves_the_filter_or_changes_the_key_deletes_the_row(inlet, kind):
    def row(key, n):
        return {"id": key, "n": n, "p": "x"}

    table = sink(
        inlet, "id STRING PRIMARY KEY NOT ENFORCED, n INT, p STRING", f", 'table.type' = '{kind}'"
    )
    inserts = [{"op": "c", "before": None, "after": row(key, 1)} for key in "abc"]
    updates = [
        {"op": "u", "before": row(key, 1), "after": after}
        for key, after in (("a", row("a", 2)), ("b", row("b", -1)), ("c", row("d", 1)))
    ]
    for number, changes in enumerate((inserts, updates)):
        file = inlet.directory / f"changes-{number}.json"
        file.write_text("".join(json.dumps(change) + "\n" for change in changes))
        inlet.run(f"""
            CREATE TABLE changes (id STRING, n INT, p STRING) WITH (
              'connector' = 'filesystem', 'path' = '{file}', 'format' = 'debezium-json');
            {table}
            INSERT INTO t SELECT * FROM changes WHERE n > 0;""")
    assert inlet.query(table + "SELECT * FROM t ORDER BY id") == [row("a", 2), row("d", 1)]


@pytest.mark.parametrize("index", ["FLINK_STATE", "BUCKET"])
def test_a_delete_that_has_only_its_key(inlet, kafka, index):
    topic = kafka.create_topic()
    source = f"""
        CREATE TABLE upserts (id STRING PRIMARY KEY NOT ENFORCED, n INT, p STRING) WITH (
          'connector' = 'upsert-kafka', 'topic' = '{topic.name}', 'key.format' = 'raw',
          'value.format' = 'json', 'value.fields-include' = 'EXCEPT_KEY',
          'properties.bootstrap.servers' = '{kafka.bootstrap}');"""
    columns = "id STRING PRIMARY KEY NOT ENFORCED, n INT NOT NULL, p STRING"
    table = sink(inlet, columns, f", 'precombine.field' = 'n', 'index.type' = '{index}'")
    insert = "INSERT INTO t SELECT UPPER(id), n, p FROM upserts;"

    for key in "ab":
        topic.produce({"n": 1, "p": "x"}, key=key)
    inlet.run(source + table + insert, "--catch-up")
    topic.produce(None, key="a")
    inlet.run(source + table + insert, "--catch-up")
    assert inlet.query(table + "SELECT id FROM t") == [{"id": "B"}]

    topic.produce({"n": None, "p": "x"}, key="c")
    error = inlet.run(source + table + insert, "--catch-up", check=False).stderr
    assert "column 'n' of default_database.t is NOT NULL" in error
