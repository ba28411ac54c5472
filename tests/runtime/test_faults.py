"""Servers that go away, full disks, damaged checkpoints and rival instances."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import Hdfs, Metastore
from harness.numbered import NumberedJob
from stack.stack import Stack

QUICK_RETRIES = ("-D", "restart-strategy.exponential-delay.max-backoff=1s")
SHORT_LEASE = ("-D", "inlet.lease.timeout=1s")


@pytest.fixture(scope="module")
def breakable(tmp_path_factory):
    """Private servers, which the tests here share because they are slow to start."""
    servers = Stack(tmp_path_factory.mktemp("breakable"), detached=False)
    try:
        servers.up(["metastore", "hdfs-ha"])
        yield servers
    finally:
        servers.kill()


@contextmanager
def away(stop, start):
    stop()
    try:
        yield
    finally:
        start()


def start_loaded(job, *flags, script=""):
    """A running job that has committed all rows so far."""
    job.send()
    run = job.start(script, *flags)
    run.until(job.has_all)
    return run


def status_of(job):
    (status,) = [status for status in job.inlet.status() if job.topic.name in str(status)]
    return status


def await_problem(job, run, phrase):
    run.until(lambda: phrase in status_of(job)["problem"], timeout=120)
    assert status_of(job)["state"] == "restarting"


def assert_carries_on(job, run):
    job.send()
    run.until(lambda: job.has_all() and job.registered() == job.complete_hours(), timeout=120)
    status = status_of(job)
    assert (status["state"], status["problem"]) == ("running", "")
    assert status["restarts"] > 0
    run.stop()


def test_a_metastore_that_goes_away_is_retried_as_the_strategy_says(inlet, kafka, breakable):
    server = breakable["metastore"]
    patient, brief, never = (NumberedJob(inlet, kafka, Metastore(server)) for _ in range(3))
    brief.flags += ["-D", "restart-strategy=fixed-delay"]
    brief.flags += ["-D", "restart-strategy.fixed-delay.attempts=2"]
    brief.flags += ["-D", "restart-strategy.fixed-delay.delay=100ms"]
    never.flags += ["-D", "restart-strategy=none"]
    runs = {job: start_loaded(job, *QUICK_RETRIES) for job in (patient, brief, never)}

    with away(server.kill, server.start):
        for job in runs:
            job.send()
        for job, restarts in (brief, 2), (never, 0):
            result = runs[job].wait(check=False)
            assert (result.exit_code, result.stderr.count("trying again")) == (1, restarts)
            assert status_of(job)["state"] == "failed"
        await_problem(patient, runs[patient], str(server.port()))
    assert_carries_on(patient, runs[patient])
    never.catch_up()
    assert never.has_all()


def test_a_namenode_that_goes_away_is_waited_for(inlet, kafka, breakable):
    server = breakable["hdfs-ha"]
    job = NumberedJob(inlet, kafka, Metastore(breakable["metastore"]), Hdfs(server))
    run = start_loaded(job, *QUICK_RETRIES)
    active = server.active_namenode()
    with away(lambda: server.stop_namenode(active), lambda: server.start_namenode(active)):
        job.send()
        await_problem(job, run, str(server.http_port(active)))
    assert_carries_on(job, run)


@pytest.mark.wide
@pytest.mark.servers
@pytest.mark.timeout(900)
@pytest.mark.parametrize("table", ["hive", "hudi-mor", "hudi-cow"])
def test_the_short_soak(inlet, breakable, table):
    command = [sys.executable, "-m", "soak", "--rows", "50000", "--faults", "10", "--tables", table]
    command += ["--stack", str(breakable.directory), "--binary", str(inlet.binary)]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "| Lost | 0 |\n| Duplicated | 0 |" in result.stdout


def test_a_full_disk_stops_the_job_cleanly(inlet, kafka):
    job = NumberedJob(inlet, kafka)
    run = start_loaded(job)
    # The job's next files are links to the device that is always full.
    table = Path(job.root, "numbers")
    (staging,) = table.glob("_inlet/*/staging")
    stem = next(table.glob("dt=*/hr=*/part-*")).name.rpartition("-")[0]
    written = len(list(table.glob("dt=*/hr=*/part-*")))
    for number in range(written, written + 3):
        (staging / f"{stem}-{number}.parquet.inprogress").symlink_to("/dev/full")
    job.send()
    result = run.wait(check=False)
    assert result.exit_code == 1
    assert "the disk is full" in result.stderr
    assert job.values() == list(range(25))
    job.catch_up()
    assert job.has_all()
    assert list(staging.iterdir()) == []


def test_a_full_hdfs_quota_stops_the_job_cleanly(inlet, kafka, metastore, hdfs):
    job = NumberedJob(inlet, kafka, metastore, hdfs)
    run = start_loaded(job)
    hdfs.call("PUT", job.root, "SETQUOTA", storagespacequota="1")
    job.send()
    result = run.wait(check=False)
    assert result.exit_code == 1
    assert "quota" in result.stderr
    hdfs.call("PUT", job.root, "SETQUOTA", storagespacequota="-1")
    job.catch_up()
    assert job.has_all()


def test_a_damaged_checkpoint_is_named_and_nothing_is_deleted(inlet, kafka):
    job = NumberedJob(inlet, kafka)
    script = job.source() + "DROP TABLE IF EXISTS numbers;" + job.table() + job.insert()
    job.send()
    job.crash("publish.moved", script)
    checkpoint = next(Path(job.root, "numbers").glob("_inlet/*/checkpoint-1"))
    whole = checkpoint.read_bytes()
    checkpoint.write_bytes(whole.replace(b'"offset":13', b'"offset":12'))

    def kept():
        return [path for path in job.paths() if "/epoch-" not in path]

    before = kept()
    result = job.catch_up(script, check=False)
    assert result.exit_code == 1
    assert f"{checkpoint} is damaged" in result.stderr
    assert kept() == before
    checkpoint.write_bytes(whole)
    job.catch_up(script)
    assert job.has_all()


@pytest.mark.parametrize("holder", ["this machine", "another machine"])
def test_a_second_instance_is_refused_before_it_drops_anything(inlet, kafka, holder):
    job = NumberedJob(inlet, kafka)
    script = job.source() + "DROP TABLE IF EXISTS numbers;" + job.table() + job.insert()
    run = start_loaded(job, script=script)
    name = f"process {run.process.pid}"
    if holder == "another machine":
        # The rival sees a copy of the claim with another host's name, and the real heartbeat.
        (folder,) = Path(job.root, "numbers", "_inlet").iterdir()
        claim = json.loads((folder / "epoch-1").read_text())
        claim["holder"]["host"] = "far-away"
        (folder / "epoch-9").write_text(json.dumps(claim))
        (folder / "epoch-9.heartbeat").symlink_to("epoch-1.heartbeat")
        name += " on far-away"
    result = job.catch_up(script, "--fresh", check=False)
    assert result.exit_code == 1
    assert f"already running, as {name}" in result.stderr
    job.send()
    run.until(job.has_all)


def test_a_live_jobs_table_cannot_be_dropped(inlet, kafka):
    job = NumberedJob(inlet, kafka)
    start_loaded(job)
    assert "is already running" in inlet.run("DROP TABLE numbers;", check=False).stderr
    assert job.has_all()


@pytest.mark.parametrize("place", ["local", "hdfs", "s3"])
def test_a_stalled_instance_that_wakes_cannot_commit(request, inlet, kafka, metastore, place):
    files = None if place == "local" else request.getfixturevalue(place)
    job = NumberedJob(inlet, kafka, metastore, files)
    job.send()
    # It has read the rows, and its only checkpoint is the one that SIGTERM asks for.
    stalled = job.start("", *SHORT_LEASE, "-D", "execution.checkpointing.interval=1h")
    stalled.until(lambda: any(status["rows_read"] == 25 for status in inlet.status()))
    stalled.send(signal.SIGSTOP)
    successor = start_loaded(job)
    stalled.send(signal.SIGTERM)
    stalled.send(signal.SIGCONT)
    result = stalled.wait(check=False)
    assert result.exit_code == 1
    assert "lost its lease" in result.stderr
    job.send()
    successor.until(job.has_all)
    successor.stop()
