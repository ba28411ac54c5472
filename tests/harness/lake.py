"""The scripts of tests/acceptance/, and the servers as they need them."""

import random
from typing import Any

from harness import Hdfs, Inlet, Job, Kafka, Metastore, Result
from harness.command import Script
from harness.paths import ROOT

HERE = ROOT / "tests" / "acceptance"
ORDERS_SCRIPT = HERE / "1-orders-to-hive.sql"
CALLS_SCRIPT = HERE / "2-calls-quiet-topic.sql"

ORDERS: list[dict[str, Any]] = [
    {"buyer": "a", "amount": 12.5, "dt": "2026-03-01", "hr": "09"},
    {"buyer": "b", "amount": 40, "dt": "2026-03-01", "hr": "10"},
    {"buyer": "c", "amount": 7.25, "dt": "2026-03-02", "hr": "00"},
    {"buyer": "d", "amount": None, "dt": "2026-03-02", "hr": "16"},
    {"buyer": "e", "amount": 100, "dt": "2026-03-03", "hr": "23"},
    {"buyer": "f", "amount": 0.5, "dt": "2026-03-01", "hr": "09"},
    {"buyer": "g", "amount": 3, "dt": "2026-03-01", "hr": "09"},
]
ORDER_PARTITIONS = sorted({f"dt={row['dt']}/hr={row['hr']}" for row in ORDERS})


class Lake:
    """The scripts' databases, made anew, on the local disk or on HDFS."""

    def __init__(
        self, inlet: Inlet, kafka: Kafka, metastore: Metastore, hdfs: Hdfs[Any] | None = None
    ) -> None:
        self.inlet, self.metastore, self.hdfs = inlet, metastore, hdfs
        self.topic = kafka.create_topic(partitions=10)
        self.vars: dict[str, object] = {
            "HIVE_CONF_DIR": metastore.conf_dir,
            "KAFKA_BOOTSTRAP": kafka.bootstrap,
            "TOPIC": self.topic,
        }
        self.flags: list[str] = []
        self.env: dict[str, object] = {"TZ": "America/Los_Angeles"}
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

    def produce_orders(self) -> None:
        spread = random.Random(1)
        for line in (HERE / "1-orders.jsonl").read_text().splitlines():
            self.topic.produce(line, partition=spread.randrange(10))

    def produce_calls(self) -> None:
        self.topic.produce(*(HERE / "2-calls.jsonl").read_text().splitlines(), partition=4)

    def start(self, script: Script, *flags: str) -> Job:
        return self.inlet.start(script, *self.flags, *flags, vars=self.vars, env=self.env)

    def sql(self, statements: str) -> Result:
        catalog = "CREATE CATALOG lake WITH ('type'='hive', 'hive-conf-dir'='${HIVE_CONF_DIR}');"
        return self.start(f"{catalog} USE CATALOG lake; {statements}", "--output", "jsonl").wait()

    def partitions(self, table: str) -> list[str]:
        database, name = table.split(".")
        if database not in self.metastore.databases():
            return []
        return (
            list(self.metastore.partitions(table))
            if name in self.metastore.tables(database)
            else []
        )

    def finished_partitions(self, table: str) -> list[str]:
        """Those in the metastore that have their success file."""
        return [name for name in self.partitions(table) if f"{name}/_SUCCESS" in self.files(table)]

    def files(self, table: str) -> list[str]:
        if self.hdfs:
            return self.hdfs.files(self.metastore.location(table))
        directory = self.metastore.directory(table)
        return [str(path.relative_to(directory)) for path in directory.rglob("*")]

    def waiting(self) -> dict[str, str]:
        return {
            partition["partition"]: partition["reason"]
            for job in self.inlet.status()
            for sink in job["sinks"]
            for partition in sink["waiting"]
        }
