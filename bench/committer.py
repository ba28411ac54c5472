"""How long a commit takes as tasks and partitions grow. docs/performance.md has the figures.

The tasks are threads of one process. They write real, tiny files, and the committer does with each
what it would on a cluster.
"""

import argparse
import json
import statistics
from pathlib import Path

from engines import BINARY, check
from harness import Inlet, unique_name
from kafka_to_hive import Bench, open_bench
from workloads import Workload

SCRIPT = """{catalog};
CREATE TABLE numbers (n INT) WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');
SET 'table.sql-dialect' = 'hive';
CREATE TABLE lake.{database}.t (n INT) PARTITIONED BY (part INT) STORED AS parquet
TBLPROPERTIES ('sink.partition-commit.policy.kind' = 'metastore,success-file');
INSERT INTO lake.{database}.t SELECT n, {first} + MOD(n, {partitions}) FROM numbers"""


def measure(bench: Bench, storage: str, tasks: int, partitions: int, runs: int) -> None:
    """Each task reads a file of one row. Each run is one commit, into partitions that are new."""
    database = bench.create_database(Workload(on_hdfs=storage == "HDFS"))
    (directory := bench.work / unique_name("job") / "in").mkdir(parents=True)
    for task in range(tasks):
        (directory / f"{task}.json").write_text(json.dumps({"n": task}))
    inlet = Inlet(Path(BINARY), directory.parent)
    settings = {
        "parallelism.default": tasks,
        "inlet.memory.limit": "16gb",
        "execution.runtime-mode": "batch",
        "sink.shuffle-by-partition.enable": "false",
    }
    flags = [f"-D{key}={value}" for key, value in settings.items()]
    names = {"catalog": bench.catalog, "database": database, "partitions": partitions}
    for run in range(runs):
        script = SCRIPT.format(**names, first=run * partitions)
        inlet.run(script, *flags, env={"HADOOP_CONF_DIR": bench.hdfs.conf_dir}, timeout=1800)
    history = inlet.command("history", "--output=jsonl").rows
    check("Inlet", [commit["sinks"][0]["file_count"] for commit in history], [tasks] * runs)
    check("Inlet", len(bench.metastore.partitions(f"{database}.t")), partitions * runs)
    millis = statistics.median(commit["commit_millis"] for commit in history)
    print(f"| {storage} | {tasks:,} | {partitions:,} | {millis:,.0f} |", flush=True)
    bench.metastore.drop_database(database)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--stack", type=Path, help="servers to use and leave running")
    arguments = parser.parse_args()
    print("| Storage | Tasks, each with one file | New partitions | Commit ms |")
    with open_bench(arguments.stack) as bench:
        for storage in ("Local", "HDFS"):
            for tasks, partitions in ((10, 1), (100, 1), (1000, 1), (1000, 100)):
                measure(bench, storage, tasks, partitions, arguments.runs)


if __name__ == "__main__":
    main()
