"""The scripts of tests/acceptance/ as users write them, and the same jobs as C++ programs."""

import random
from pathlib import Path

import pytest

from harness import read_parquet, visible_files

HERE = Path(__file__).with_name("acceptance")
ORDERS_SCRIPT = HERE / "1-orders-to-hive.sql"
CALLS_SCRIPT = HERE / "2-calls-quiet-topic.sql"

ORDERS = [
    {"buyer": "a", "amount": 12.5, "dt": "2026-03-01", "hr": "09"},
    {"buyer": "b", "amount": 40, "dt": "2026-03-01", "hr": "10"},
    {"buyer": "c", "amount": 7.25, "dt": "2026-03-02", "hr": "00"},
    {"buyer": "d", "amount": None, "dt": "2026-03-02", "hr": "16"},
    {"buyer": "e", "amount": 100, "dt": "2026-03-03", "hr": "23"},
    {"buyer": "f", "amount": 0.5, "dt": "2026-03-01", "hr": "09"},
    {"buyer": "g", "amount": 3, "dt": "2026-03-01", "hr": "09"},
]
ORDER_PARTITIONS = sorted({f"dt={row['dt']}/hr={row['hr']}" for row in ORDERS})

CALLS_TABLE = "support.t_calllog2hive"
CALLS = [
    {"line": "L1", "note": "来电已接通", "dt": "2026-03-04", "hr": "23"},
    {"line": "L2", "note": "转人工 📞", "dt": "2026-03-05", "hr": "00"},
    {"line": "L3", "note": "已挂断", "dt": "2026-03-05", "hr": "11"},
]
EARLY = ["dt=2026-03-04/hr=23", "dt=2026-03-05/hr=00"]
LAST = "dt=2026-03-05/hr=11"
CALL_AT_11_00_11 = {"line": "L4", "note": "", "millis": 1772679611000}


class Lake:
    """The scripts' databases, made anew, on the local disk or on HDFS."""

    def __init__(self, inlet, kafka, metastore, hdfs=None):
        self.inlet, self.metastore, self.hdfs = inlet, metastore, hdfs
        self.topic = kafka.create_topic(partitions=10)
        self.vars = {
            "HIVE_CONF_DIR": metastore.conf_dir,
            "KAFKA_BOOTSTRAP": kafka.bootstrap,
            "TOPIC": self.topic,
        }
        self.flags, self.env = [], {"TZ": "America/Los_Angeles"}
        for name in ("shop", "shop_stream", "support"):
            metastore.drop_database(name)
        if hdfs:
            warehouse = hdfs.new_directory()
            for name in ("shop", "support"):
                metastore.create_database(f"{warehouse}/{name}.db", name=name)
            settings = (HERE / "flink-conf.yaml").read_text().replace("${HDFS_URI}", warehouse)
            (inlet.directory / "flink-conf.yaml").write_text(settings)
            self.flags = ["--conf", str(inlet.directory)]
            self.env["HADOOP_CONF_DIR"] = hdfs.conf_dir

    def produce_orders(self):
        spread = random.Random(1)
        for line in (HERE / "1-orders.jsonl").read_text().splitlines():
            self.topic.produce(line, partition=spread.randrange(10))

    def produce_calls(self):
        self.topic.produce(*(HERE / "2-calls.jsonl").read_text().splitlines(), partition=4)

    def start(self, script, *flags):
        return self.inlet.start(script, *self.flags, *flags, vars=self.vars, env=self.env)

    def sql(self, statements):
        catalog = "CREATE CATALOG lake WITH ('type'='hive', 'hive-conf-dir'='${HIVE_CONF_DIR}');"
        return self.start(f"{catalog} USE CATALOG lake; {statements}", "--output", "jsonl").wait()

    def partitions(self, table):
        database, name = table.split(".")
        if database not in self.metastore.databases():
            return []
        return (
            list(self.metastore.partitions(table))
            if name in self.metastore.tables(database)
            else []
        )

    def finished_partitions(self, table):
        """Those in the metastore that have their success file."""
        return [name for name in self.partitions(table) if f"{name}/_SUCCESS" in self.files(table)]

    def files(self, table):
        if self.hdfs:
            return self.hdfs.files(self.metastore.location(table))
        directory = self.metastore.directory(table)
        return [str(path.relative_to(directory)) for path in directory.rglob("*")]

    def waiting(self):
        return {
            partition["partition"]: partition["reason"]
            for job in self.inlet.status()
            for sink in job["sinks"]
            for partition in sink["waiting"]
        }


@pytest.fixture
def lake(inlet, kafka, metastore):
    return Lake(inlet, kafka, metastore)


@pytest.fixture(params=["local", "hdfs"])
def any_lake(request, inlet, kafka, metastore):
    hdfs = request.getfixturevalue("hdfs") if request.param == "hdfs" else None
    return Lake(inlet, kafka, metastore, hdfs)


def test_orders_reach_hive_once(any_lake, spark):
    lake = any_lake
    lake.produce_orders()
    lake.start(ORDERS_SCRIPT, "--catch-up").wait()
    assert lake.finished_partitions("shop.orders") == ORDER_PARTITIONS
    assert [job["skipped_records"] for job in lake.inlet.status()] == [1]
    if lake.hdfs:
        assert lake.metastore.location("shop.orders").startswith("hdfs://")

    second = lake.start(ORDERS_SCRIPT, "--catch-up").wait()
    assert "resumes" in second.stderr
    query = "SELECT * FROM shop.orders ORDER BY buyer"
    assert spark.sql(query, hive_serde=True) == ORDERS
    assert spark.sql(query, hive_serde=False) == ORDERS
    assert lake.sql(query).rows == ORDERS


def test_orders_commit_once_the_empty_partitions_are_idle(lake):
    lake.produce_orders()
    job = lake.start(ORDERS_SCRIPT, "-D", "table.exec.source.idle-timeout=1s")
    job.until(lambda: lake.finished_partitions("shop.orders") == ORDER_PARTITIONS)
    assert "1 record skipped" in job.stop().stderr
    directory = lake.metastore.directory("shop.orders")
    assert read_parquet(directory, "SELECT * FROM t ORDER BY buyer") == ORDERS

    # A query for one partition opens no file of another, so damage there does not reach it.
    for file in visible_files(directory):
        if file.parent != directory / "dt=2026-03-02/hr=16":
            file.write_bytes(b"not Parquet")
    assert lake.sql("SELECT * FROM shop.orders WHERE dt='2026-03-02' and hr='16'").rows == [
        ORDERS[3]
    ]


def test_calls_on_a_quiet_topic(any_lake, spark):
    lake = any_lake
    lake.produce_calls()
    job = lake.start(CALLS_SCRIPT)
    job.until(lambda: lake.finished_partitions(CALLS_TABLE) == EARLY)
    job.until(lambda: list(lake.waiting()) == [LAST])
    assert "is 2026-03-05 10:59:58 and must pass 2026-03-05 11:00:05" in lake.waiting()[LAST]
    assert any(name.startswith(f"{LAST}/part-") for name in lake.files(CALLS_TABLE))
    query = f"SELECT * FROM {CALLS_TABLE} ORDER BY line"
    assert spark.sql(query) == CALLS[:2]

    lake.topic.produce(CALL_AT_11_00_11, partition=4)
    job.until(lambda: lake.finished_partitions(CALLS_TABLE) == [*EARLY, LAST])
    job.stop()
    calls = [*CALLS, {"line": "L4", "note": "", "dt": "2026-03-05", "hr": "11"}]
    assert spark.sql(query) == calls

    files = [name for name in lake.files(CALLS_TABLE) if name.endswith(".parquet")]
    assert "not dropping" in lake.start(CALLS_SCRIPT, "--catch-up").wait().stderr
    assert [name for name in lake.files(CALLS_TABLE) if name.endswith(".parquet")] == files
    assert spark.sql(query) == calls

    lake.start(CALLS_SCRIPT, "--catch-up", "--fresh").wait()
    assert not set(files) & set(lake.files(CALLS_TABLE))
    assert spark.sql(query) == calls


def test_without_idleness_status_names_the_empty_partitions(lake):
    lake.produce_calls()
    job = lake.start(CALLS_SCRIPT.read_text().replace("timeout' = '10s'", "timeout' = '0'"))
    job.until(lambda: len(lake.waiting()) == 3)
    shown = lake.inlet.command("status").stdout
    empty = ", ".join(f"{lake.topic}-{number}" for number in range(10) if number != 4)
    assert f"9 empty Kafka partitions ({empty})" in shown
    assert "'table.exec.source.idle-timeout' is 0" in shown
    assert "9 empty Kafka partitions" in job.stop().stderr
    assert lake.partitions(CALLS_TABLE) == []


@pytest.mark.parametrize(
    "repair",
    [
        "alter table t_calllog2hive add partition(dt='2026-03-05',hr=11)",
        "msck repair table t_calllog2hive",
    ],
)
def test_a_waiting_partition_can_be_added_by_hand(lake, repair):
    lake.produce_calls()
    lake.start(CALLS_SCRIPT, "--catch-up").wait()
    query = "SELECT * FROM t_calllog2hive ORDER BY line"
    assert lake.sql(f"USE support; {query}").rows == CALLS[:2]
    assert lake.sql(f"USE support; {repair}; {query}").rows == CALLS


def test_files_into_the_embedded_catalog(inlet):
    inlet.run(HERE / "5-files-embedded.sql", vars={"INPUT": HERE / "1-orders.jsonl"})
    directory = inlet.table_directory("orders")
    finished = sorted(
        str(file.parent.relative_to(directory)) for file in directory.rglob("_SUCCESS")
    )
    assert finished == ORDER_PARTITIONS
    assert read_parquet(directory, "SELECT * FROM t ORDER BY buyer") == ORDERS
    assert sorted(inlet.query("SELECT * FROM orders"), key=lambda row: row["buyer"]) == ORDERS


def test_the_orders_program_keeps_running_after_its_insert(lake):
    program = lake.inlet.start_example("orders_to_hive", *lake.vars.values())
    lines = (HERE / "1-orders.jsonl").read_text().splitlines()
    program.until(lambda: "started" in program.log)
    lake.topic.produce(*lines)
    # With a later order in each Kafka partition, the watermark need not wait for idleness.
    for partition in range(10):
        lake.topic.produce({"buyer": "z", "placed_at": "2026-03-04 00:00:30"}, partition=partition)
    program.until(lambda: lake.finished_partitions("shop.orders") == ORDER_PARTITIONS)
    assert lake.sql("SELECT * FROM shop.orders ORDER BY buyer").rows == ORDERS


def test_the_calls_program_stops_its_job_and_queries_the_table(lake):
    lake.produce_calls()
    output = lake.inlet.start_example("calls_quiet_topic", *lake.vars.values()).wait().stdout
    assert f"{LAST} waits: the watermark is 2026-03-05 10:59:58" in output
    assert "| L2   | 转人工 📞  | 2026-03-05 | 00 |\n" in output
    assert output.endswith("2 rows\n")
