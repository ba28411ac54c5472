"""A topic of orders, and scripts that keep state over it."""

from collections import Counter
from datetime import datetime, timedelta

from flink_oracle.streaming_case import Row
from harness.command import Inlet, Job, Result
from harness.kafka import Kafka
from harness.streaming import changes_in, fold
from harness.tables import file_table

TOTALS = "SELECT buyer, SUM(amount) FROM orders GROUP BY buyer"
PER_MINUTE = """SELECT CAST(MINUTE(window_start) AS STRING), SUM(amount)
    FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
    GROUP BY window_start, window_end"""

_COLUMNS = "buyer STRING, amount BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
# These options turn a Kafka table into one of upserts. None removes an option.
UPSERTS = {
    "connector": "upsert-kafka",
    "key.format": "json",
    "value.format": "json",
    "format": None,
    "scan.startup.mode": None,
}


class Orders:
    """Each query gives a name and a number, and goes into a table of changes."""

    def __init__(self, inlet: Inlet, kafka: Kafka, partitions: int = 1) -> None:
        self.inlet = inlet
        self.topic = kafka.create_topic(partitions)
        self.options: dict[str, object] = {}
        self.views = ""
        self.root = str(inlet.directory)
        self.flags = ["-Dexecution.checkpointing.interval=100ms"]
        self.env: dict[str, str] = {}

    def send(self, *orders: tuple[str, int] | tuple[str, int, int], partition: int = 0) -> None:
        """An order is a buyer, an amount and perhaps a second of 2026-03-05."""
        rows = [
            {"buyer": buyer, "amount": amount, "ts": str(_time_at(*second))}
            for buyer, amount, *second in orders
        ]
        self.topic.produce(*rows, partition=partition)

    def start(self, query: str = TOTALS, *flags: str, **others: str) -> Job:
        """Writes the script anew, with `query` into the table `result` and the others beside it."""
        queries = {"result": query} | others
        script = self.topic.table("orders", _COLUMNS, self.options) + self.views
        for table in queries:
            path = f"{self.root}/{table}"
            script += file_table(f"`{table}`", "name STRING, n BIGINT", path, "changelog-json")
        inserts = "".join(f"INSERT INTO `{table}` {text};\n" for table, text in queries.items())
        script = script.replace("CREATE", "CREATE TEMPORARY")
        file = self.inlet.script_file(
            f"{script}EXECUTE STATEMENT SET BEGIN\n{inserts}END;", "a.sql"
        )
        return self.inlet.start(file, *self.flags, *flags, env=self.env)

    def catch_up(self, query: str = TOTALS, *flags: str, **others: str) -> Result:
        return self.start(query, "--catch-up", *flags, **others).wait()

    def refusal(self, query: str = TOTALS, *flags: str, **others: str) -> str:
        """Returns the error of a run that must fail."""
        result = self.start(query, "--catch-up", *flags, **others).wait(check=False)
        assert result.exit_code == 1, result.stderr
        return result.stderr

    def rows(self, table: str = "result") -> Counter[Row]:
        return fold(changes_in(self.inlet.directory / table, ["name", "n"]))

    def result(self, table: str = "result") -> dict[object, object]:
        rows = self.rows(table)
        assert set(rows.values()) <= {1}, rows
        assert len({name for name, _ in rows}) == len(rows), rows
        return {row[0]: row[1] for row in rows}


def _time_at(second: int = 0) -> datetime:
    return datetime(2026, 3, 5) + timedelta(seconds=second)
