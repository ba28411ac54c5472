"""Hive and filesystem tables as the dimensions of a lookup join."""

import itertools

import pytest

from harness import visible_files

LATEST = """'streaming-source.enable' = 'true', 'streaming-source.partition.include' = 'latest',
    'streaming-source.monitor-interval' = '50 ms'"""


class Probe:
    """A running job that looks up the price of tea in the table `prices`."""

    def __init__(self, inlet, kafka, prelude):
        self.topic, self.output = kafka.create_topic(), inlet.directory / "priced"
        self.numbers = itertools.count()
        orders = self.topic.table("orders", "n INT, item STRING, seen AS PROCTIME()")
        self.job = inlet.start(
            f"""{prelude} {orders.replace("TABLE", "TEMPORARY TABLE")}
            CREATE TEMPORARY TABLE priced (n INT, price INT)
            WITH ('connector' = 'filesystem', 'path' = '{self.output}', 'format' = 'csv');
            INSERT INTO priced SELECT n, price FROM orders o
            LEFT JOIN prices FOR SYSTEM_TIME AS OF o.seen p ON o.item = p.item;""",
            *("-D", "execution.checkpointing.interval=100ms"),
        )

    def prices(self):
        """Sends an order, and returns the prices that it was joined with."""
        start = f"{next(self.numbers)},"
        self.topic.produce({"n": start[:-1], "item": "tea"})

        def joined():
            lines = [x for file in visible_files(self.output) for x in file.read_text().split()]
            return [line.removeprefix(start) for line in lines if line.startswith(start)]

        return sorted(self.job.until(joined))

    def until(self, *prices):
        self.job.until(lambda: self.prices() == list(prices))


@pytest.fixture
def lake(metastore, database):
    return f"""CREATE CATALOG lake WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}');
        USE CATALOG lake; USE {database};"""


def test_a_join_follows_the_latest_partition(inlet, kafka, lake):
    hive = f"{lake} SET table.sql-dialect = hive;"
    inlet.run(f"""{hive} CREATE TABLE prices (item STRING, price INT) PARTITIONED BY (dt STRING)
        STORED AS PARQUET TBLPROPERTIES ({LATEST});""")
    probe = Probe(inlet, kafka, lake)
    assert probe.prices() == [""]

    inlet.run(f"{hive} INSERT INTO prices VALUES ('tea', 2, '2026-03-02');")
    probe.until("2")
    inlet.run(
        f"{hive} INSERT INTO prices VALUES ('tea', 1, '2026-03-01'), ('tea', 3, '2026-03-03');"
    )
    probe.until("3")
    inlet.run(f"{hive} ALTER TABLE prices DROP PARTITION (dt = '2026-03-03');")
    probe.until("2")


def test_a_whole_table_is_loaded_again_after_an_overwrite(inlet, kafka, lake):
    hive = f"{lake} SET table.sql-dialect = hive;"
    inlet.run(f"""{hive} CREATE TABLE prices (item STRING, price INT) STORED AS ORC
        TBLPROPERTIES ('lookup.join.cache.ttl' = '50 ms');
        INSERT INTO prices VALUES ('tea', 1), ('tea', 2), ('rice', 9);""")
    probe = Probe(inlet, kafka, lake)
    assert probe.prices() == ["1", "2"]
    inlet.run(f"{hive} INSERT OVERWRITE prices VALUES ('tea', 3);")
    probe.until("3")


def test_a_file_is_kept_for_its_time_to_live(inlet, kafka, tmp_path):
    file = tmp_path / "prices.csv"
    file.write_text("tea,1\n")
    table = f"""CREATE TABLE prices (item STRING, price INT)
        WITH ('connector' = 'filesystem', 'path' = '{file}', 'format' = 'csv');"""
    probe = Probe(inlet, kafka, table)
    assert probe.prices() == ["1"]
    file.write_text("tea,2\n")
    assert probe.prices() == ["1"]
