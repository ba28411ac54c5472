"""Crashes while a checkpoint is copied to the tables, and while a job takes over from another."""

import json
import shutil
import zlib
from pathlib import Path

import pytest

from harness.numbered import NumberedJob
from harness.paths import ROOT

SAMPLE = ROOT / "src/runtime/checkpoint/samples/version-2"
# The last hour's rows stay staged until its partition commits.
HELD = "'inlet.compaction.on-commit'='true'"


@pytest.fixture
def job(inlet, kafka):
    job = NumberedJob(inlet, kafka)
    job.send()
    return job


def loading(job, *tables):
    creates = "".join(job.table(table, HELD) for table in ("numbers", "others"))
    inserts = "".join(map(job.insert, tables))
    return f"{job.source()} {creates} EXECUTE STATEMENT SET BEGIN {inserts} END;"


def assert_complete(job, *tables):
    """The first row of a new hour commits all before it."""
    job.send(42 - job.sent % 10)
    job.catch_up(loading(job, *tables))
    for table in tables:
        assert job.values(table) == list(range(job.sent - 2))
        hours = [path.removesuffix("/_SUCCESS") for path in job.paths(table) if "_SUCCESS" in path]
        assert hours == job.complete_hours()


@pytest.mark.parametrize("point", ["handover.saved", "handover.released", "start.saved"])
@pytest.mark.parametrize("next_run", [("numbers",), ("numbers", "others")])
def test_a_crash_in_a_handover_leaves_the_loads_with_one_job(job, point, next_run):
    job.catch_up(loading(job, "numbers"))
    job.crash(point, loading(job, "numbers", "others"))
    assert_complete(job, *next_run)


@pytest.mark.parametrize("then", ["both go on", "the second goes on", "the first is deleted"])
def test_a_crash_before_a_table_has_its_copy_of_the_checkpoint(job, then):
    job.catch_up(loading(job, "numbers", "others"))
    job.send()
    point = "commit.copying"
    job.crash(f"{point}:2", loading(job, "numbers", "others"))
    if then == "the first is deleted":
        shutil.rmtree(Path(job.root, "numbers"))
    if then != "both go on":
        job.catch_up(loading(job, "others"))
    assert_complete(job, "numbers", "others")


def test_sinks_that_have_caught_up_share_a_reader_again(job):
    def readers():
        (status,) = job.inlet.status()
        return len(status["sources"])

    job.catch_up(loading(job, "numbers"))
    job.catch_up(loading(job, "numbers", "others"))
    assert readers() == 2
    job.catch_up(loading(job, "numbers", "others"))
    assert readers() == 1


def test_a_copy_of_a_running_jobs_table_can_be_loaded_beside_it(job):
    def script(name):
        return job.source() + job.table(name, external=True) + job.insert(name)

    running = job.start(script("numbers"))
    running.until(job.has_all)
    running.until(lambda: len(job.complete_hours()) == sum("_SUCCESS" in p for p in job.paths()))
    shutil.copytree(Path(job.root, "numbers"), Path(job.root, "copy"))
    job.send()
    job.catch_up(script("copy"))
    assert job.has_all("copy")
    running.until(job.has_all)


def test_a_file_that_was_taken_in_the_middle_of_its_commit_is_asked_about(job):
    job.crash("commit.sink-published")
    taken = job.values()
    shutil.rmtree(Path(job.root, "numbers", "dt=2026-03-05"))
    job.send()
    assert "run once with --resume" in job.catch_up(check=False).stderr
    job.catch_up("", "--resume")
    assert taken + job.values() == list(range(50))


def test_a_query_is_known_by_the_same_digest_in_every_release(inlet):
    """The stored sample is of this job, which must resume from it without an edit."""
    root = inlet.directory
    (root / "in").mkdir()
    script = f"""
        CREATE TEMPORARY TABLE src (id INT) WITH ('connector' = 'filesystem', 'format' = 'json',
          'path' = '{root}/in', 'source.monitor-interval' = '1s');
        CREATE TEMPORARY TABLE orders (id INT) WITH ('connector' = 'filesystem', 'format' = 'json',
          'path' = '{root}/orders');
        insert into orders select `id` + 0 /* no change */ from src;"""
    body = SAMPLE.read_text().partition("\n")[2].replace("/warehouse", str(root))
    body = body.replace('"published":false', '"published":true')
    folder = root / "orders/_inlet" / json.loads(body)["sinks"][f"file:{root}/orders"]["id"]
    folder.mkdir(parents=True)
    header = f"inlet-checkpoint 2 {zlib.crc32(body.encode()):08x}\n"
    (folder / f"checkpoint-{json.loads(body)['number']}").write_text(header + body)
    for number, name in enumerate("abc", 1):
        (root / "in" / f"{name}.json").write_text(f'{{"id":{number}}}\n')
    inlet.run(script, "--catch-up")
    assert [file.read_text() for file in (root / "orders").glob("part-*")] == ['{"id":3}\n']
