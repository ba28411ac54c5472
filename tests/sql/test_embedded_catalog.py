"""The file of the embedded catalog. Its behaviour is tested by the contract of src/catalog."""

import sqlite3
from contextlib import closing
from pathlib import Path

SAMPLE = Path(__file__).with_name("samples") / "catalog-1.sql"


def restore(inlet, changes=""):
    inlet.home.mkdir()
    with closing(sqlite3.connect(inlet.home / "catalog.db")) as file:
        file.executescript(SAMPLE.read_text() + changes)


def test_catalog_of_format_1_opens(inlet):
    restore(inlet)
    partition = inlet.table_directory("orders", "shop") / "dt=a%2Fb"
    partition.mkdir(parents=True)
    (partition / "rows").write_text("1|2.50\n")
    assert inlet.query("SELECT id, CAST(price AS STRING) AS price, dt FROM shop.orders") == [
        {"id": 1, "price": "2.50", "dt": "a/b"}
    ]
    definition = inlet.run("SET table.sql-dialect = hive; SHOW CREATE TABLE shop.orders").stdout
    for kept in ("EXTERNAL", "订单", "the key", "sink.partition-commit.delay"):
        assert kept in definition
    inlet.run("ALTER TABLE shop.orders ADD PARTITION (dt = 'c')")
    assert len(inlet.query("SHOW PARTITIONS shop.orders")) == 2


def test_newer_format_is_refused_and_left_alone(inlet):
    restore(inlet, "PRAGMA user_version = 2;")
    before = (inlet.home / "catalog.db").read_bytes()
    assert "has format 2" in inlet.run("CREATE DATABASE other", check=False).stderr
    assert (inlet.home / "catalog.db").read_bytes() == before


def test_damaged_record_is_named(inlet):
    restore(inlet, "UPDATE tables SET record = '{';")
    message = inlet.run("SELECT * FROM shop.orders", check=False).stderr
    assert "cannot read 'shop.orders' from" in message
    assert "damaged" in message


def test_processes_that_start_at_once_share_the_catalog(inlet):
    script = "SET table.sql-dialect = hive; CREATE TABLE t{} (n INT);"
    for job in [inlet.start(script.format(n)) for n in range(4)]:
        job.wait()
    assert len(inlet.query("SHOW TABLES")) == 4
