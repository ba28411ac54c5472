"""A small table, and the storage contract, for the tests of HDFS and S3."""

from pathlib import Path

from harness import S3, Inlet
from stack.files import write_site_xml

TABLE = """
CREATE TABLE t (n INT, p STRING) PARTITIONED BY (p)
  WITH ('connector' = 'filesystem', 'path' = '${PATH}', 'format' = 'parquet');
"""
INSERT = TABLE + "INSERT INTO t VALUES (1, 'a:b 沪+');"
SELECT = TABLE + "SELECT * FROM t;"
ROWS = [{"n": 1, "p": "a:b 沪+"}]


def check_contract(
    inlet: Inlet, directory: str, conf_dir: Path, tests: str = "StorageContract.*"
) -> None:
    inlet.contract(
        "storage_test", tests, {"INLET_TEST_STORAGE": directory, "HADOOP_CONF_DIR": conf_dir}
    )


def s3_conf_dir(s3: S3, directory: Path, settings: dict[str, object]) -> Path:
    write_site_xml(directory / "core-site.xml", s3.server.s3a_settings() | settings)
    return directory
