"""Spark as an independent reader and writer of the metastore's tables."""

import json
from typing import Any

import stack.spark
from stack.files import tail


class SparkError(Exception):
    """Spark refused or failed a statement."""


class Spark:
    time_zone = stack.spark.Spark.time_zone

    def __init__(self, server: stack.spark.Spark) -> None:
        self.server = server

    def sql(self, query: str, *, hive_serde: bool = True) -> list[dict[str, Any]]:
        """Runs one statement, caching nothing from earlier ones, and gives its rows as JSON values.

        Parquet and ORC go through Hive's SerDe, or else through Spark's own readers.
        A timestamp is `2024-01-01 09:15:00.000000`, binary is base64, and a decimal is a float:
        cast it to a string to see every digit.
        """
        __tracebackhide__ = True
        convert = str(not hive_serde).lower()
        settings = {f"spark.sql.hive.convertMetastore{f}": convert for f in ("Parquet", "Orc")}
        if not self.server.running:
            self.server.start()
        reply, log = self.server.ask({"sql": query, "settings": settings}), self.server.log
        if reply is None:
            raise SparkError(f"Spark exited. The end of {log}:\n{tail(log)}")
        if "error" in reply:
            raise SparkError(f"{reply['error']}The stack trace is in {log}")
        return [json.loads(row) for row in reply["rows"]]
