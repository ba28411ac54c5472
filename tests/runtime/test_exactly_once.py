"""Kills the job, at random and at each step of the commit protocol, and counts the rows."""

import random
import re
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.numbered import NumberedJob
from harness.paths import ROOT

SOURCE = ROOT / "src"
START_POINTS = ["lease.acquired", "start.saved", "start.published", "start.recovered"]
COMMIT_POINTS = [
    "prepare.merged",
    "commit.flushed",
    "commit.saved",
    "publish.moved",
    "publish.synced",
    "publish.statistics",
    "publish.metastore",
    "publish.success-file",
    "publish.discarded",
    "commit.sink-published",
    "commit.marked",
    "commit.done",
]
# `make test` crashes at these: on remote storage, before and after the decision and amid the moves.
SAMPLED_POINTS = {
    "local": START_POINTS + COMMIT_POINTS,
    "hdfs": ["start.published", "commit.flushed", "commit.saved", "publish.moved"],
    "s3": ["start.published", "commit.flushed", "commit.saved", "publish.moved"],
}
OVERWRITE_POINT = "publish.replaced"
# These need a set-up of their own.
TESTED_ELSEWHERE = {
    "publish.copied": "hive/test_hive_sink.py",
    "commit.copying": "runtime/test_handover.py",
    "handover.": "runtime/test_handover.py",
    "refused.": "hive/test_unfit_rows.py",
    "kafka.": "kafka/test_kafka_sink.py",
    "jdbc.": "jdbc/test_jdbc_sink.py",
    "state.": "streaming/test_state.py",
    "hudi.": "hudi_model/crash_points.py",
}
# Each of two tasks writes each partition, so there is always something to merge.
MERGING = ("'auto-compaction'='true'", "'sink.shuffle-by-partition.enable'='false'")


@pytest.fixture(params=["local", "hdfs", "s3"])
def anywhere(request, inlet, kafka, metastore):
    files = None if request.param == "local" else request.getfixturevalue(request.param)
    return NumberedJob(inlet, kafka, metastore, files)


def assert_settled(job):
    """Every row is there once, every complete hour is announced, and nothing is left hidden."""
    assert job.values() == list(range(job.sent))
    assert job.registered() == job.complete_hours()
    paths = job.paths()
    assert [p.removesuffix("/_SUCCESS") for p in paths if "_SUCCESS" in p] == job.complete_hours()
    assert [path for path in paths if "/staging/" in path] == []


def test_the_tested_crash_points_are_those_in_the_source():
    code = "".join(file.read_text() for file in SOURCE.rglob("*.cc"))
    named = re.findall(r'CrashPoint\("(.*?)"\)', code)
    for prefix, file in TESTED_ELSEWHERE.items():
        text = (ROOT / "tests" / file).read_text()
        named = [p for p in named if not (p.startswith(prefix) and f'"{p}"' in text)]
    assert set(named) == {*START_POINTS, *COMMIT_POINTS, OVERWRITE_POINT}


@pytest.mark.parametrize(
    ("anywhere", "point"),
    [
        pytest.param(storage, point, marks=[] if point in sample else pytest.mark.wide)
        for storage, sample in SAMPLED_POINTS.items()
        for point in START_POINTS + COMMIT_POINTS
    ],
    indirect=["anywhere"],
)
def test_a_crash_at_each_step_leaves_every_row_and_dead_letter_once(anywhere, point):
    job = anywhere
    job.flags += ["-D", "parallelism.default=2", "-D", f"inlet.dead-letter.path={job.root}/bad"]
    script = job.script(*MERGING)
    job.send(36)
    job.topic.produce(b"first")
    if point in START_POINTS:
        job.crash("publish.moved:2", script)  # So that the start has a commit to finish.
    job.crash(point, script)
    decided = point not in ("prepare.merged", "commit.flushed")
    assert decided or job.values() == job.values("bad", "raw") == []
    job.assert_no_duplicates()

    job.send(12)
    job.topic.produce(b"second")
    job.catch_up(script)
    assert_settled(job)
    assert job.values("bad", "raw") == [b"first", b"second"]


def test_a_crash_while_overwriting_is_finished_by_the_next_run(anywhere):
    job = anywhere
    script = f"""{job.catalog}
        SET table.sql-dialect=hive; CREATE TABLE numbers (id INT) STORED AS parquet;
        SET table.sql-dialect=default; SET execution.runtime-mode=batch;"""
    job.catch_up(script + "INSERT INTO numbers VALUES (1); INSERT INTO numbers VALUES (2);")
    script += "INSERT OVERWRITE numbers VALUES (3), (4);"
    job.crash(OVERWRITE_POINT, script)
    job.catch_up(script)
    assert job.values() == [3, 4]


def test_sigkill_at_20_random_moments_while_rows_arrive(inlet, kafka, metastore):
    job = NumberedJob(inlet, kafka, metastore, partitions=3)
    done = threading.Event()

    def feed():
        while not done.wait(0.05):
            job.send(3)

    moments = random.Random(20)
    with ThreadPoolExecutor() as pool:
        feeding = pool.submit(feed)
        try:
            for _ in range(20):
                run = job.start("", "-D", f"parallelism.default={moments.randint(1, 4)}")
                # Some kills come during the start, and the rest after it has committed.
                if moments.random() < 0.75:
                    run.until(lambda run=run: " read" in run.log)
                time.sleep(moments.uniform(0, 0.3))
                assert run.running, run.log
                run.kill()
                job.assert_no_duplicates()
        finally:
            done.set()
        feeding.result()
    assert job.values(), "nothing was committed between the kills"
    job.catch_up()
    assert_settled(job)


def test_a_job_resumes_from_the_stored_sample_of_version_1(inlet, kafka):
    """The sample is moved to this test's topic and table by the rules of its docs page."""
    job = NumberedJob(inlet, kafka)
    job.send(1)
    job.crash("start.recovered")
    (folder,) = Path(job.root, "numbers", "_inlet").iterdir()
    # It is of a later series than the sample, which would be passed over for it.
    (folder / "checkpoint-0").unlink()
    body = (SOURCE / "runtime/checkpoint/samples/version-1").read_text().partition("\n")[2]
    body = body.replace("file:/warehouse/orders", f"file:{job.root}/numbers")
    body = re.sub(r',"topic_id":".*?"', "", body).replace("orders", job.topic.name)
    header = f"inlet-checkpoint 1 {zlib.crc32(body.encode()):08x}\n"
    (folder / "checkpoint-1").write_text(header + body)
    job.topic.produce(*[{"id": n, "t": "2026-03-05 12:30:00"} for n in (1, 2, 3)])

    # A file that the checkpoint names is missing, which stops the job and deletes nothing.
    names = re.findall(r'"name":"(.*?)"', body)
    result = job.catch_up(check=False)
    assert result.exit_code == 1
    assert names[0] in result.stderr
    (folder / "staging").mkdir(exist_ok=True)
    for name in names:
        (folder / "staging" / f"{name}.inprogress").touch()

    job.catch_up()
    for name in names:
        (moved,) = Path(job.root, "numbers").glob(f"dt=*/hr=*/{name}")
        moved.unlink()
    assert job.values() == [3]
    assert [row["partition name"] for row in inlet.query("SHOW PARTITIONS numbers;")] == [
        "dt=2026-03-05/hr=10",
        "dt=2026-03-05/hr=11",
    ]
