"""Peak memory and open descriptors of jobs that strain `inlet.memory.limit`.

Exits with 1 if a job passes its limit. docs/performance.md has the figures.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path

import duckdb

import stack.hdfs
import stack.kafka
import stack.s3
from harness import S3, Hdfs, Kafka
from measure import Usage, measure
from stack.jvm import BUILD
from stack.stack import Stack

BINARY = os.environ.get("INLET_BIN") or str(BUILD / "bin" / "inlet")
KAFKA_PARTITIONS = 10


@dataclass(frozen=True)
class Rows:
    """JSON rows of a number and `texts` strings, which hardly compress."""

    count: int
    texts: int = 1
    text_bytes: int = 32

    def select(self, scale: float) -> str:
        pieces = f"range({self.text_bytes // 32})"
        columns = (
            f"array_to_string([md5(i || '-{n}-' || j) FOR j IN {pieces}], '') AS c{n}"
            for n in range(self.texts)
        )
        return f"SELECT i AS id, {', '.join(columns)} FROM range({self.scaled(scale)}) AS n(i)"

    def scaled(self, scale: float) -> int:
        return max(1, round(self.count * scale))


FEW = Rows(100_000)
MANY = Rows(10_000_000)
WIDE = Rows(100_000, texts=100)
LARGE = Rows(40_000, text_bytes=16_384)

PARQUET = "'format' = 'parquet'"


@dataclass(frozen=True)
class Case:
    """Neighbouring rows go to different partitions, so that all are open at once."""

    name: str
    rows: Rows = MANY
    partitions: int = 2000
    sink: str = PARQUET
    input_files: int = 0
    """0 reads from Kafka."""
    storage: str = "local"
    parallelism: int = 1
    limit_mb: int = 512


SLOW = "'format' = 'json', 'inlet.compression' = 'bzip2'"
CASES = [
    Case("A backlog of 100,000 rows", FEW, partitions=48),
    Case("A backlog 100 times larger", partitions=48),
    Case("2,000 partitions"),
    Case("2,000 partitions, 4 tasks", parallelism=4),
    Case("2,000 partitions, from a file", input_files=1),
    Case("2,000 partitions, from 20,000 files", input_files=20_000),
    Case("2,000 partitions, low limit", limit_mb=128),
    Case("2,000 partitions, ORC", sink="'format' = 'orc'"),
    Case("2,000 partitions, HDFS", storage="hdfs"),
    Case("2,000 partitions, S3", storage="s3"),
    Case("100 columns, gzip", WIDE, 200, sink=f"{PARQUET}, 'parquet.compression' = 'gzip'"),
    Case("100 columns, ORC", WIDE, 200, sink="'format' = 'orc'"),
    Case("16 KB rows, merged", LARGE, 1, sink=f"{PARQUET}, 'inlet.compaction.on-commit' = 'true'"),
    Case("16 KB rows, a slow sink (bzip2), 4 tasks", LARGE, 1, sink=SLOW, parallelism=4),
]


class Bench:
    """Makes each input, and starts each server, when a case first needs it."""

    def __init__(self, directory: Path, servers: Stack, scale: float, cleanup: ExitStack) -> None:
        self.directory = directory
        self.servers = servers
        self.scale = scale
        self.cleanup = cleanup
        self.files: dict[Rows, Path] = {}
        self.topics: dict[Rows, str] = {}

    @cached_property
    def kafka(self) -> Kafka:
        return self.cleanup.enter_context(closing(Kafka(self.servers.start(stack.kafka.Kafka))))

    def file(self, rows: Rows) -> Path:
        if rows not in self.files:
            self.files[rows] = self.directory / f"input-{len(self.files)}.jsonl"
            duckdb.execute(f"COPY ({rows.select(self.scale)}) TO ?", [str(self.files[rows])])
        return self.files[rows]

    def topic(self, rows: Rows) -> str:
        if rows not in self.topics:
            topic = self.kafka.create_topic(KAFKA_PARTITIONS)
            with self.file(rows).open("rb") as lines:
                for number, chunk in enumerate(batched(lines, 1000, strict=False)):
                    topic.produce(*chunk, partition=number % KAFKA_PARTITIONS)
            self.topics[rows] = topic.name
        return self.topics[rows]

    def split(self, rows: Rows, files: int) -> Path:
        directory = Path(tempfile.mkdtemp(dir=self.directory))
        rows_per_file = max(1, rows.scaled(self.scale) // files)
        command = ["split", "-a", "6", "-l", str(rows_per_file), str(self.file(rows))]
        subprocess.run(command, cwd=directory, check=True)
        return directory

    def source_options(self, case: Case) -> str:
        if case.input_files:
            path = self.split(case.rows, case.input_files)
            return f"'connector' = 'filesystem', 'path' = '{path}'"
        return f"""'connector' = 'kafka', 'topic' = '{self.topic(case.rows)}',
          'properties.bootstrap.servers' = '{self.kafka.bootstrap}',
          'scan.startup.mode' = 'earliest-offset'"""

    @contextmanager
    def output(self, case: Case) -> Iterator[tuple[str, list[str]]]:
        """A directory for the table, and the flags that reach it."""
        if case.storage == "local":
            yield str(self.directory / "output"), []
            shutil.rmtree(self.directory / "output")
        elif case.storage == "hdfs":
            hdfs = Hdfs(self.servers.start(stack.hdfs.Hdfs))
            os.environ["HADOOP_CONF_DIR"] = str(hdfs.conf_dir)
            yield hdfs.new_directory(), []
        else:
            s3 = S3(self.servers.start(stack.s3.S3))
            yield s3.new_directory(), s3.flags

    def run(self, case: Case) -> Usage:
        columns = ", ".join(["id BIGINT", *(f"c{n} STRING" for n in range(case.rows.texts))])
        script = self.directory / "job.sql"
        with self.output(case) as (path, flags), tempfile.TemporaryDirectory() as home:
            tables = f"""
                SET 'parallelism.default' = '{case.parallelism}';
                CREATE TABLE src ({columns}) WITH ({self.source_options(case)}, 'format' = 'json');
                CREATE TABLE dst ({columns}, p BIGINT) PARTITIONED BY (p)
                WITH ('connector' = 'filesystem', 'path' = '{path}', {case.sink});"""
            command = [BINARY, "run", str(script), "--catch-up", "--home", home, *flags]
            script.write_text(f"""{tables}
                SET 'inlet.memory.limit' = '{case.limit_mb} mb';
                INSERT INTO dst SELECT *, MOD(id, {case.partitions}) FROM src;""")
            usage = measure(command)
            script.write_text(f"{tables} SELECT COUNT(*) AS n, SUM(id) AS total FROM dst;")
            written = json.loads(subprocess.check_output([*command, "--output", "jsonl"]))
        count = case.rows.scaled(self.scale)
        if written != {"n": count, "total": count * (count - 1) // 2}:
            raise SystemExit(f"{case.name}: wrote {written} for {count} rows")
        return usage


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of rows")
    parser.add_argument("--stack", type=Path, help="use these servers, such as build/stack")
    arguments = parser.parse_args()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    all_held = True
    with ExitStack() as cleanup:
        work = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=BUILD)))
        servers = Stack(arguments.stack or work / "stack", detached=bool(arguments.stack))
        if not arguments.stack:
            cleanup.callback(servers.down)
        bench = Bench(work, servers, arguments.scale, cleanup)
        print("| Case | Rows | Limit | Peak memory | Peak descriptors |\n|---|---|---|---|---|")
        for case in CASES:
            if arguments.only not in case.name:
                continue
            usage = bench.run(case)
            all_held &= usage.peak_mb <= case.limit_mb
            print(
                f"| {case.name} | {case.rows.scaled(arguments.scale):,} | {case.limit_mb} MB"
                f" | {usage.peak_mb:.0f} MB | {usage.peak_descriptors} |",
                flush=True,
            )
    return 0 if all_held else 1


if __name__ == "__main__":
    sys.exit(main())
