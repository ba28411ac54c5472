"""Lets a JVM client, such as the metastore or Spark, use every file system of its stack."""

from pathlib import Path

from stack.hdfs import HdfsHa
from stack.s3 import S3


def hadoop_settings(stack_directory: Path) -> dict[str, object]:
    """Ports are fixed ahead, so these also hold for servers that start after the client."""
    return {
        **HdfsHa(stack_directory).address_settings(),
        **S3(stack_directory).s3a_settings(),
        "dfs.replication": 1,
        "fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
        # The default chain ends at the cloud's metadata address.
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        # Fail in seconds, not minutes, when a server is down.
        "fs.s3a.attempts.maximum": 2,
        "fs.s3a.retry.limit": 2,
    }
