"""Real Hudi inside Spark, Hive's input formats and Flink: JVMs that read and write on request."""

from stack import spark
from stack.engine import Engine


class Spark(spark.Spark):
    name = "hudi-spark"
    release = "0.15.0"
    time_zone = "UTC"
    _bundle = "hudi-spark-0.15"

    def _properties(self) -> dict[str, object]:
        return super()._properties() | {
            "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
            "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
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
