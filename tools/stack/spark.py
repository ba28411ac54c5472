"""Spark, with the tables of one of the stack's metastores."""

import os
from pathlib import Path
from typing import ClassVar

from stack import jvm
from stack.engine import Engine
from stack.metastore import Metastore3, Metastore4
from stack.ports import HOST


class Spark(Engine):
    name = "spark"
    release = "3.5"
    # The zone is not UTC, so that a timestamp written in the wrong zone reads back wrong.
    time_zone: ClassVar[str] = "Asia/Shanghai"
    _main = "SparkServer.java"
    _jars = "spark"

    def _properties(self) -> dict[str, object]:
        return {
            "user.timezone": self.time_zone,
            "spark.master": "local[1]",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.ui.enabled": "false",
            "spark.sql.session.timeZone": self.time_zone,
            "spark.sql.warehouse.dir": f"file://{self._metastore(self.stack_directory).warehouse}",
            "spark.sql.hive.filesourcePartitionFileCacheSize": 0,
            "spark.sql.shuffle.partitions": 1,
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.adaptive.enabled": "false",
        }


class SparkOnMetastore3(Spark):
    name = "spark-metastore-3"
    _metastore = Metastore3


class SparkOnMetastore4(Spark):
    name = "spark-metastore-4"
    _metastore = Metastore4

    def _properties(self) -> dict[str, object]:
        # Hive 4 has dropped calls that Spark's built-in Hive 2 client makes.
        others = [jar for jar in jvm.classpath("spark") if not Path(jar).name.startswith("hive-")]
        return super()._properties() | {
            "spark.sql.hive.metastore.version": "3.1.3",
            "spark.sql.hive.metastore.jars": os.pathsep.join(
                jvm.classpath("hive-client-3") + others
            ),
        }
