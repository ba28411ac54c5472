"""Rows that a Hudi table's storage, metastore or readers could not take."""

import json

import pytest

from harness import read_parquet, unique_name
from harness.hudi_sink import SinkTable, as_rows, as_tuples

PARTITIONS = "hoodie.datasource.write.partitionpath.field"


def load_with_dead_letters(table, rows):
    """Gives the ids of the rows that were set aside."""
    letters = table.inlet.directory / "letters"
    table.load(rows, None, "-D", f"inlet.dead-letter.path={letters}")
    return sorted(json.loads(row["raw"])["id"] for row in read_parquet(letters))


def synced_table(inlet, metastore):
    database = unique_name("db")
    sync = {"hive_sync.enabled": "true", "hive_sync.metastore.uris": metastore.server.uri}
    return SinkTable(inlet, sync | {"hive_sync.db": database}), f"{database}.t"


def test_a_value_that_the_metastore_cannot_tell_apart(inlet, metastore, hudi_hive):
    table, name = synced_table(inlet, metastore)
    rows = as_rows(("a", 1, "x"), ("b", 1, "x "), ("c", 1, "/".join(["y" * 100] * 3)))
    assert load_with_dead_letters(table, rows) == ["b", "c"]
    assert as_tuples(hudi_hive.read_table(metastore, name), "id", "p") == [("a", "x")]


def test_a_slash_that_would_shift_the_values_in_hive(inlet, metastore):
    table, name = synced_table(inlet, metastore)
    table.options[PARTITIONS] = "p,n"
    assert load_with_dead_letters(table, as_rows(("a", 1, "x"), ("b", 1, "y/z"))) == ["b"]
    assert list(metastore.partitions(name)) == ["p=x/n=1"]


def test_a_partition_inside_another(inlet):
    table = SinkTable(inlet)
    table.load(as_rows(("a", 1, "x"), ("b", 1, "y/1")))
    rows = as_rows(("c", 1, "x/1"), ("d", 1, "y"), ("e", 1, "z"), ("f", 1, "z/1"))
    assert load_with_dead_letters(table, rows) == ["c", "d", "f"]
    assert table.rows("id") == [("a",), ("b",), ("e",)]


def test_a_name_that_hdfs_refuses(inlet, hdfs):
    table = SinkTable(inlet, location=hdfs.new_directory())
    table.flags = ["-D", f"env.hadoop.conf.dir={hdfs.conf_dir}"]
    assert load_with_dead_letters(table, as_rows(("a", 1, "09"), ("b", 1, "09:15"))) == ["b"]
    assert table.rows("id") == [("a",)]


def test_a_null_for_a_column_that_is_stored_as_not_null(inlet):
    table = SinkTable(inlet)
    table.columns = "id STRING, n INT, p STRING NOT NULL"
    table.load(as_rows(("a", 1, "x")))
    table.columns = "id STRING, n INT, p STRING"
    assert load_with_dead_letters(table, as_rows(("b", 1, None), ("c", 1, "x"))) == ["b"]


@pytest.mark.parametrize("operation", ["upsert", "insert"])
def test_a_partition_column_that_is_close_to_unique(inlet, operation):
    table = SinkTable(inlet, {"write.operation": operation})
    rows = as_rows(*((f"k{n}", 1, f"p{n}") for n in range(200_000)))
    refused = table.load(rows, None, "-D", "execution.checkpointing.interval=1h", check=False)
    assert "more than 50,000 partitions in one checkpoint" in refused.stderr
    assert not table.files()
