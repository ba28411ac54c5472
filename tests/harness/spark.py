"""Spark as an independent reader and writer of the metastore's tables."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import stack.metastore
from stack import jvm
from stack.files import tail, write_site_xml
from stack.filesystems import hadoop_settings
from stack.ports import HOST

# Not UTC, so that a timestamp written in the wrong zone reads back wrong.
TIME_ZONE = "Asia/Shanghai"


class SparkError(Exception):
    """Spark refused or failed a statement."""


class Spark:
    """One JVM for all queries, since it takes far longer to start than to answer."""

    time_zone = TIME_ZONE

    def __init__(self, metastore: stack.metastore.Metastore, directory: Path) -> None:
        self.log = directory / "spark.log"
        self._directory = directory
        self._command = _command(metastore, directory)
        self.process = self._spawn()

    def sql(self, query: str, *, hive_serde: bool = True) -> list[dict[str, Any]]:
        """Runs one statement, caching nothing from earlier ones, and gives its rows as JSON values.

        Parquet and ORC go through Hive's SerDe, or else through Spark's own readers.
        A timestamp is `2024-01-01 09:15:00.000000`, binary is base64, and a decimal is a float:
        cast it to a string to see every digit.
        """
        __tracebackhide__ = True
        convert = str(not hive_serde).lower()
        settings = {f"spark.sql.hive.convertMetastore{f}": convert for f in ("Parquet", "Orc")}
        reply = self._exchange({"query": query, "settings": settings})
        if "error" in reply:
            raise SparkError(f"{reply['error']}\nThe stack trace is in {self.log}")
        return [json.loads(row) for row in reply["rows"]]

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def _spawn(self) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            return subprocess.Popen(
                self._command,
                cwd=self._directory,
                env=jvm.environment() | {"SPARK_LOCAL_IP": HOST},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def _exchange(self, request: dict[str, Any]) -> Any:
        if self.process.poll() is not None:
            self.process = self._spawn()
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
            reply = self.process.stdout.readline()
        except BaseException:
            self.close()  # After a time-out the reply would go to the next test.
            raise
        if not reply:
            raise SparkError(f"Spark exited. The end of {self.log}:\n{tail(self.log)}")
        return json.loads(reply)


def _command(metastore: stack.metastore.Metastore, directory: Path) -> list[str]:
    conf = directory / "conf"
    write_site_xml(
        conf / "hive-site.xml",
        {
            **hadoop_settings(metastore.stack_directory),
            "hive.metastore.uris": metastore.uri,
            "hive.exec.scratchdir": directory / "scratch",
            "hive.exec.dynamic.partition.mode": "nonstrict",
        },
    )
    properties = {
        "java.io.tmpdir": directory,
        "user.timezone": TIME_ZONE,
        "spark.master": "local[1]",
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": TIME_ZONE,
        "spark.sql.warehouse.dir": f"file://{metastore.warehouse}",
        "spark.sql.hive.filesourcePartitionFileCacheSize": 0,
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.adaptive.enabled": "false",
    }
    if isinstance(metastore, stack.metastore.Metastore4):
        properties |= _hive_3_client()
    return jvm.command(
        "spark",
        Path(__file__).with_name("SparkSql.java"),
        heap_mb=1024,
        options=[f"-D{name}={value}" for name, value in properties.items()],
        resources=[conf],
    )


def _hive_3_client() -> dict[str, object]:
    """Hive 4 has dropped calls that Spark's built-in Hive 2 client makes."""
    libraries = [jar for jar in jvm.classpath("spark") if not Path(jar).name.startswith("hive-")]
    return {
        "spark.sql.hive.metastore.version": "3.1.3",
        "spark.sql.hive.metastore.jars": os.pathsep.join(
            jvm.classpath("hive-client-3") + libraries
        ),
    }
