"""What end-to-end tests import. The fixtures that hand these out are in conftest.py."""

from harness.command import Inlet, Job, Result
from harness.hdfs import Hdfs
from harness.hudi import HudiError, HudiFlink, HudiHive, HudiSpark, read_with_hudi_rs
from harness.kafka import Kafka, Record, Topic
from harness.metastore import Metastore
from harness.names import unique_name
from harness.parquet import read_parquet, visible_files
from harness.s3 import S3
from harness.spark import Spark, SparkError
from harness.waiting import eventually

__all__ = [
    "S3",
    "Hdfs",
    "HudiError",
    "HudiFlink",
    "HudiHive",
    "HudiSpark",
    "Inlet",
    "Job",
    "Kafka",
    "Metastore",
    "Record",
    "Result",
    "Spark",
    "SparkError",
    "Topic",
    "eventually",
    "read_parquet",
    "read_with_hudi_rs",
    "unique_name",
    "visible_files",
]
