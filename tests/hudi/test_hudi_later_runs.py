"""A Hudi sink's later runs, and its one writer."""

import shutil
import signal

import pytest

from harness import eventually
from harness.hudi_sink import SinkTable, as_rows

QUICK = ("-D", "execution.checkpointing.interval=50ms")
FIRST = [("a", 1, "x"), ("b", 1, "y")]


class Stream:
    """A topic that holds FIRST, and a job from it into the table."""

    def __init__(self, inlet, kafka, options=None):
        self.inlet, self.table, self.topic = inlet, SinkTable(inlet, options), kafka.create_topic()
        self.topic.produce(*as_rows(*FIRST))
        source = self.topic.table("src", self.table.columns)
        self.script = f"{source}{self.table.ddl()}INSERT INTO t SELECT * FROM src"

    def run(self, *flags, check=True):
        return self.inlet.run(self.script, "--catch-up", *flags, check=check)

    def start(self, *flags):
        job = self.inlet.start(self.script, *QUICK, *flags)
        job.until(lambda: self.table.timeline("commit"))
        return job

    def crash_at(self, point):
        env = {"INLET_CRASH_AT": f"{point}:1"}
        assert self.inlet.run(self.script, "--catch-up", env=env, check=False).exit_code < 0

    def lose_checkpoint(self):
        shutil.rmtree(self.table.path / "_inlet")


@pytest.fixture
def stream(inlet, kafka):
    return Stream(inlet, kafka)


def test_an_upsert_can_always_start_again_with_fresh(stream):
    stream.run()
    stream.run()
    assert len(stream.table.timeline(".commit")) == 1
    stream.run("--fresh")
    stream.lose_checkpoint()
    assert "replaces rows by their key, run once with --fresh" in stream.run(check=False).stderr
    stream.run("--fresh")
    assert len(stream.table.timeline(".commit")) == 3
    assert stream.table.rows() == FIRST


def test_an_append_refuses_to_double_rows_even_when_its_commits_are_archived(inlet, kafka):
    short = {"clean.retain_commits": 1, "archive.min_commits": 2, "archive.max_commits": 3}
    stream = Stream(inlet, kafka, {"write.operation": "insert"} | short)
    stream.run()
    own = stream.table.timeline(".commit")[0]
    for _ in range(5):
        stream.table.load(as_rows(("c", 1, "z")))
    assert own not in stream.table.timeline()
    assert "add --append" in stream.run("--fresh", check=False).stderr
    stream.lose_checkpoint()
    assert "starting would double them" in stream.run(check=False).stderr
    stream.run("--fresh", "--append")
    assert stream.table.rows("id") == [("a",)] * 2 + [("b",)] * 2 + [("c",)] * 5


def test_a_deleted_table_starts_over(stream):
    stream.run()
    shutil.rmtree(stream.table.path)
    assert "so it starts over" in stream.run().stderr
    assert stream.table.rows() == FIRST


def test_a_table_of_which_only_the_records_are_left_stops_the_job(stream):
    stream.run()
    for child in stream.table.path.iterdir():
        if child.name != "_inlet":
            shutil.rmtree(child)
    log = stream.run(check=False).stderr
    assert "is older than the checkpoint" in log
    assert "--fresh" in log
    stream.run("--fresh")
    assert stream.table.rows() == FIRST


def test_a_second_job_is_refused_while_the_first_runs(stream):
    job = stream.start("-D", "pipeline.name=first")
    refused = stream.table.load(as_rows(("c", 1, "x")), check=False)
    assert "one writer at a time, and job 'first'" in refused.stderr
    assert f"process {job.process.pid}" in refused.stderr
    stream.topic.produce(*as_rows(("a", 2, "x")))
    job.until(lambda: len(stream.table.timeline(".commit")) == 2)
    job.kill()
    stream.table.load(as_rows(("c", 1, "x")))
    assert stream.table.rows() == [("a", 2, "x"), ("b", 1, "y"), ("c", 1, "x")]


def test_a_scripts_inserts_take_turns(inlet):
    table = SinkTable(inlet)
    inserts = "INSERT INTO t VALUES ('a', 1, 'x'); INSERT INTO t VALUES ('a', 2, 'y');"
    for _ in range(2):
        inlet.run(table.ddl() + inserts)
    assert table.rows() == [("a", 2, "y")]


def test_a_suspended_job_that_lost_the_table_commits_nothing(stream):
    job = stream.start("-D", "inlet.lease.timeout=1s")
    job.until(lambda: "checkpoint 1" in job.log)
    job.send(signal.SIGSTOP)
    stream.topic.produce(*as_rows(("c", 1, "y")))
    eventually(lambda: stream.table.load(as_rows(("c", 2, "x")), check=False).exit_code == 0)
    job.send(signal.SIGCONT)
    assert "another writer has taken over" in job.wait(check=False).stderr
    stream.run()
    assert stream.table.rows() == [*FIRST, ("c", 2, "x")]


@pytest.mark.parametrize("point", ["commit.saved", "hudi.move"])
def test_the_next_job_finishes_a_commit_that_was_decided(inlet, kafka, point):
    stream = Stream(inlet, kafka, {"write.operation": "insert"})
    stream.crash_at(point)
    stream.table.load(as_rows(("c", 1, "x")))
    assert stream.table.rows() == [*FIRST, ("c", 1, "x")]
    stream.run()
    assert stream.table.rows() == [*FIRST, ("c", 1, "x")]


def test_a_foreign_commit_stops_the_job_and_the_next_run_takes_it_in(stream, hudi):
    job = stream.start()
    schema = "id STRING, n INT, p STRING"
    rows = as_rows(("c", 5, "x"))
    hudi.write(stream.table.path, rows, schema, key="id", precombine="n", partition="p")
    stopped = job.wait(check=False)
    assert stopped.exit_code == 1
    assert stream.table.timeline(".commit")[-1].removesuffix(".commit") in stopped.stderr
    stream.topic.produce(*as_rows(("c", 4, "x")))
    stream.script = stream.script.replace("'hudi',", "'hudi', 'metadata.enabled' = 'false',")
    stream.run()
    assert stream.table.rows() == [*FIRST, ("c", 5, "x")]


def test_a_decided_commit_is_not_put_under_a_foreign_one(stream, hudi):
    stream.run()
    stream.topic.produce(*as_rows(("a", 2, "x")))
    stream.crash_at("commit.saved")
    schema = "id STRING, n INT, p STRING"
    rows = as_rows(("c", 5, "x"))
    hudi.write(stream.table.path, rows, schema, key="id", precombine="n", partition="p")
    assert "can no longer be committed" in stream.run(check=False).stderr
    stream.lose_checkpoint()
    stream.script = stream.script.replace("'hudi',", "'hudi', 'metadata.enabled' = 'false',")
    stream.run("--fresh")
    assert stream.table.rows() == [("a", 2, "x"), ("b", 1, "y"), ("c", 5, "x")]
