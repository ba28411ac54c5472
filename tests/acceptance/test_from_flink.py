"""docs/guides/from-flink.md, with real Flink."""

import json
import subprocess
import threading
from contextlib import contextmanager

import pytest

from harness import eventually, read_parquet, unique_name, visible_files
from stack import jvm

pytestmark = [pytest.mark.wide, pytest.mark.exclusive("fixed-names")]

SINK = """SET 'table.sql-dialect' = 'hive';
CREATE TABLE {table} (id INT) PARTITIONED BY (dt STRING, hr STRING)
STORED AS parquet TBLPROPERTIES (
  'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00',
  'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 h',
  'sink.partition-commit.policy.kind' = 'metastore,success-file')"""
COLUMNS = """id INT, ts AS TIMESTAMPADD(SECOND, id, TIMESTAMP '2026-03-01 00:00:00.000'),
  WATERMARK FOR ts AS ts"""


@contextmanager
def arriving(topic):
    done = threading.Event()

    def produce():
        start = sum(topic.end_offsets().values())
        while not done.wait(0.05):
            topic.produce(*({"id": id} for id in range(start, start + 20)), partition=start % 3)
            start += 20

    thread = threading.Thread(target=produce)
    thread.start()

    def pause():
        done.set()
        thread.join()

    try:
        yield pause
    finally:
        pause()


def run_flink(statements, directory, until):
    """Stops it as `flink stop --drain` does."""
    request, stop = directory / "request.json", directory / unique_name("stop")
    settings = {"execution.checkpointing.interval": "2s", "parallelism.default": 1}
    asked = {"statements": statements, "settings": settings, "seconds": 200, "drain": str(stop)}
    request.write_text(json.dumps(asked))
    java = jvm.command(
        "flink",
        jvm.LAUNCHERS / "HudiFlink.java",
        heap_mb=1024,
        options=[f"-Djava.io.tmpdir={directory}"],
        plugin="flink-kafka",
        sources=[jvm.LAUNCHERS / "JsonServer.java"],
    )
    with subprocess.Popen([*java, request], env=jvm.environment()) as flink:
        try:
            eventually(lambda: until() or flink.poll() is not None, timeout=180)
        finally:
            stop.mkdir()
    assert flink.returncode == 0


def test_a_table_goes_back_and_forth_with_every_row_once(inlet, kafka, metastore, database):
    topic, table = kafka.create_topic(3), f"{database}.orders"
    catalog = (
        f"CREATE CATALOG lake WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}')"
    )
    inlet.run(f"{catalog}; {SINK.format(table=f'lake.{table}')}")
    folder = metastore.directory(table)

    def job(hint="/*+ OPTIONS('scan.startup.mode' = 'group-offsets') */"):
        source = topic.table("source", COLUMNS, {"properties.group.id": database}).rstrip(";\n")
        select = "SELECT id, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH')"
        return [catalog, source, f"INSERT INTO lake.{table} {select} FROM source {hint}"]

    def has_grown():
        before = len(visible_files(folder))
        return lambda: len(visible_files(folder)) > before + 2

    def let_flink_load(statements):
        grown = has_grown()
        with arriving(topic) as pause:

            def has_no_lag():
                if not grown():
                    return False
                pause()
                return topic.group_offsets(database) == topic.end_offsets()

            run_flink(statements, inlet.directory, has_no_lag)

    let_flink_load(job(hint=""))
    with arriving(topic):
        grown = has_grown()
        first = inlet.start(";".join(job()), "-Dexecution.checkpointing.interval=500ms")
        first.until(grown)
        first.stop()
        offsets = [split["position"] for split in inlet.status()[0]["sources"][0]["splits"]]
        assert offsets == [f"offset {n}" for n in topic.group_offsets(database).values()]
        inlet.run(f"{catalog}; SET 'table.sql-dialect' = 'hive'; MSCK REPAIR TABLE lake.{table}")
    let_flink_load(job())
    topic.produce({"id": sum(topic.end_offsets().values())})
    assert "--fresh --append" in inlet.run(";".join(job()), "--catch-up", check=False).stderr
    inlet.run(";".join(job()), "--catch-up", "--fresh", "--append")

    ids = [row["id"] for row in read_parquet(folder, "SELECT id FROM t ORDER BY id")]
    assert ids == list(range(sum(topic.end_offsets().values())))
    waiting = {entry["partition"] for entry in inlet.status()[0]["sinks"][0]["waiting"]}
    written = {str(file.parent.relative_to(folder)) for file in visible_files(folder)}
    assert written == set(metastore.partitions(table)) | waiting
