"""Real Hudi inside Spark, Hive's input formats and Flink: JVMs that read and write on request."""

import json
import socket
from typing import Any, ClassVar

from stack import jvm
from stack.files import write_site_xml
from stack.filesystems import hadoop_settings
from stack.metastore import Metastore
from stack.ports import HOST
from stack.server import Server


class Engine(Server):
    """Answers one request at a time, as java/JsonServer.java describes."""

    release: ClassVar[str]
    """Of Hudi, or of the connector that it is there for."""

    _main: ClassVar[str]
    _jars: ClassVar[str]
    _bundle: ClassVar[str] = ""

    def variables(self) -> dict[str, str]:
        return {}

    def ask(self, request: dict[str, Any]) -> Any:
        """The reply, or None if the JVM ended first."""
        with socket.create_connection((HOST, self.port())) as connection:
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as replies:
                return json.loads(replies.readline() or "null")

    def _properties(self) -> dict[str, object]:
        return {}

    def _prepare(self) -> list[str]:
        conf, scratch = self.directory / "conf", self.directory / "scratch"
        scratch.mkdir(exist_ok=True)
        write_site_xml(conf / "core-site.xml", hadoop_settings(self.stack_directory))
        write_site_xml(
            conf / "hive-site.xml",
            {
                "hive.metastore.uris": Metastore(self.stack_directory).uri,
                "hive.exec.scratchdir": scratch / "hive",
            },
        )
        properties = {"java.io.tmpdir": scratch, **self._properties()}
        java = jvm.command(
            self._jars,
            jvm.LAUNCHERS / self._main,
            heap_mb=1536,
            options=[f"-D{name}={value}" for name, value in properties.items()],
            resources=[conf],
            plugin=self._bundle,
            sources=[jvm.LAUNCHERS / "JsonServer.java"],
        )
        return [*java, str(self.port())]

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"SPARK_LOCAL_IP": HOST}

    def _probe(self) -> None:
        if self.ask({}) is None:
            raise ConnectionResetError(self.name)


class Spark(Engine):
    name = "hudi-spark"
    release = "0.15.0"
    _main = "HudiSpark.java"
    _jars = "spark"
    _bundle = "hudi-spark-0.15"

    def _properties(self) -> dict[str, object]:
        return {
            "spark.master": "local[1]",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.ui.enabled": "false",
            "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
            "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": f"file://{Metastore(self.stack_directory).warehouse}",
            "spark.sql.hive.filesourcePartitionFileCacheSize": 0,
            "spark.sql.shuffle.partitions": 1,
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.adaptive.enabled": "false",
        }


class OldSpark(Spark):
    name = "hudi-spark-old"
    release = "0.10.0"
    _jars = "spark-3.1"
    _bundle = "hudi-spark-0.10"

    def _properties(self) -> dict[str, object]:
        properties = super()._properties()
        del properties["spark.sql.catalog.spark_catalog"]
        return properties


class MiddleSpark(OldSpark):
    """Releases 0.11 to 0.13 have a delete block of their own."""

    name = "hudi-spark-mid"
    release = "0.12.0"
    _bundle = "hudi-spark-0.12"


class NewSpark(Spark):
    name = "hudi-spark-new"
    release = "1.1.1"
    _bundle = "hudi-spark-1"


class Hive(Engine):
    """Hudi's Spark bundle holds the input formats too."""

    name = "hudi-hive"
    release = "0.15.0"
    _main = "HudiHive.java"
    _jars = "spark"
    _bundle = "hudi-spark-0.15"

    def _properties(self) -> dict[str, object]:
        return {"user.timezone": "UTC"}


class OldHive(Hive):
    name = "hudi-hive-old"
    release = "0.10.1"
    _jars = "spark-3.1"
    _bundle = "hudi-hive-0.10"


class NewHive(Hive):
    name = "hudi-hive-new"
    release = "1.1.1"
    _bundle = "hudi-spark-1"


class Flink(Engine):
    name = "hudi-flink"
    release = "0.14.0"
    _main = "HudiFlink.java"
    _jars = "hudi-flink"
