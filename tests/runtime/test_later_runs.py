"""Later runs of scripts with DDL, bounded INSERTs and dead letters, and under --fresh.

The files test_progress_*.py have the other rows of the tables in docs/exactly-once.md.
"""

from pathlib import Path

import pytest

from harness import eventually, read_parquet
from harness.numbered import NumberedJob

DROP = "DROP TABLE IF EXISTS numbers;"
SEED = """
    SET table.sql-dialect=hive; CREATE TABLE seeds (id INT) STORED AS parquet;
    SET table.sql-dialect=default; INSERT INTO seeds VALUES (1), (2);"""


@pytest.fixture
def job(inlet, kafka):
    job = NumberedJob(inlet, kafka)
    job.send()
    return job


def assert_refused(job, script, *phrases, flags=()):
    before = job.values()
    result = job.catch_up(script, *flags, check=False)
    assert result.exit_code == 1
    for phrase in phrases:
        assert phrase in result.stderr
    assert job.values() == before


def statement_set(job, *tables):
    inserts = "".join(map(job.insert, tables))
    creates = "".join(map(job.table, tables))
    return f"{job.source()} {creates} EXECUTE STATEMENT SET BEGIN {inserts} END;"


def test_a_script_that_drops_its_sink_resumes_and_skips_its_finished_inserts(job):
    script = job.source() + DROP + job.table() + SEED + job.insert()
    job.catch_up(script)
    job.topic.delete_records(before=5)
    job.send()
    log = job.catch_up(script).stderr
    assert "not dropping" in log
    assert "skipping the INSERT into" in log
    assert job.has_all()
    assert job.values("seeds") == [1, 2]


def test_fresh_runs_every_statement_and_starts_from_the_startup_mode(job):
    script = job.source() + DROP + job.table() + job.insert()
    job.catch_up(script)
    job.topic.delete_records(before=13)  # All the even numbers.
    job.catch_up(script, "--fresh")
    assert job.values() == list(range(1, 25, 2))


def test_fresh_needs_append_while_the_sink_holds_the_jobs_rows(job):
    job.catch_up()
    assert_refused(job, "", "still holds this job's rows", "--append", flags=["--fresh"])
    job.catch_up("", "--fresh", "--append")
    job.catch_up()
    assert job.values() == sorted(2 * list(range(25)))


@pytest.mark.parametrize("checkpoints_elsewhere", [False, True])
@pytest.mark.parametrize("how", ["DROP", "TRUNCATE"])
def test_it_starts_over_when_its_sink_was_dropped_or_truncated(job, how, checkpoints_elsewhere):
    if checkpoints_elsewhere:
        job.flags += ["-D", f"state.checkpoints.dir=file://{job.inlet.directory}/checkpoints"]
    job.catch_up()
    job.inlet.run(f"{how} TABLE numbers;")
    assert "so it starts over" in job.catch_up().stderr
    assert job.has_all()


def test_a_table_whose_rows_are_all_still_held_back_was_not_emptied(inlet, kafka):
    job = NumberedJob(inlet, kafka)
    script = job.script("'inlet.compaction.on-commit'='true'")
    job.send(4)
    job.catch_up(script)
    assert job.values() == []
    job.topic.delete_records(before=2)
    job.send(8)
    assert "starts over" not in job.catch_up(script).stderr
    assert job.values() == list(range(10))


def test_only_the_sink_that_was_dropped_starts_over(job):
    script = statement_set(job, "numbers", "others")
    job.catch_up(script)
    job.inlet.run("DROP TABLE others;")
    job.send()
    job.catch_up(script)
    assert job.has_all("numbers")
    assert job.has_all("others")


def test_it_refuses_when_the_checkpoint_is_lost_and_resumes_when_it_is_back(job):
    checkpoints = job.inlet.directory / "checkpoints"
    job.catch_up("", "-D", f"state.checkpoints.dir={checkpoints}")
    aside = checkpoints.rename(job.inlet.directory / "aside")
    job.send()
    assert_refused(job, "", f"its checkpoint is not in file:{checkpoints}", "--fresh --append")
    aside.rename(checkpoints)
    assert "its checkpoints stay in" in job.catch_up().stderr
    assert job.has_all()


def test_fresh_is_refused_when_another_job_has_loaded_the_same_source(job):
    job.catch_up("", "-D", "pipeline.name=first")
    script = statement_set(job, "numbers", "others")
    assert_refused(job, script, "another job, 'first'", "--fresh --append", flags=["--fresh"])
    job.inlet.run(DROP)
    job.catch_up(script, "--fresh")
    assert job.has_all("numbers")
    assert job.has_all("others")


def test_an_external_table_created_again_gets_its_partitions_back(inlet, kafka, metastore):
    job = NumberedJob(inlet, kafka, metastore)
    script = job.source() + job.table(external=True) + job.insert()
    job.send()
    job.catch_up(script)
    inlet.run(job.catalog + DROP)
    job.send()
    assert "registered 2 partitions again" in job.catch_up(script).stderr
    assert job.has_all()
    assert job.registered() == job.complete_hours()


def test_a_bounded_script_inserts_again_only_if_it_finished(inlet):
    def seeds():
        return sorted(row["id"] for row in read_parquet(inlet.table_directory("seeds")))

    script = SEED + "INSERT INTO seeds VALUES (3);"
    assert inlet.run(script, env={"INLET_CRASH_AT": "commit.saved:2"}, check=False).exit_code < 0
    inlet.run(script)
    assert seeds() == [1, 2, 3]
    inlet.run(script)
    assert seeds() == [1, 1, 2, 2, 3, 3]


def test_a_gap_is_not_skipped_and_keeps_no_saved_row_from_the_table(job):
    job.crash("commit.saved")
    job.send()
    job.topic.delete_records(before=20)
    result = job.catch_up(check=False)
    assert result.exit_code == 1
    assert "no longer has 7 unread records" in result.stderr
    assert job.values() == list(range(25))


def test_an_edited_script_resumes(job):
    job.catch_up(job.inlet.script_file(job.script(), "job.sql"))
    job.send()
    script = (
        job.script()
        .replace("(id BIGINT) PARTITIONED", "(id BIGINT, twice BIGINT) PARTITIONED")
        .replace("SELECT id,", "SELECT id, 2 * id,")
        .replace("FROM arrivals;", "FROM arrivals WHERE id <> 30;")
        .replace("arrivals", "renamed")
        .replace(job.kafka.bootstrap, f"{job.kafka.bootstrap},{job.kafka.bootstrap}")
    )
    job.catch_up(job.inlet.script_file(script, "job.sql"), "-D", "parallelism.default=3")
    rows = read_parquet(Path(job.root, "numbers"), "SELECT id, twice FROM t ORDER BY id")
    assert rows == [{"id": n, "twice": 2 * n if n >= 25 else None} for n in range(50) if n != 30]


def test_progress_outlives_the_machine(inlet, kafka, metastore, hdfs):
    job = NumberedJob(inlet, kafka, metastore, hdfs)
    folder = f"{job.root}/checkpoints"
    job.send()
    job.catch_up("", "-D", f"state.checkpoints.dir={folder.replace(hdfs.uri, 'hdfs://')}")
    assert any("/checkpoint-" in name for name in hdfs.files(folder))
    inlet.home = inlet.directory / "another-home"
    job.send()
    assert (
        "checkpoints stay" not in job.catch_up("", "-D", f"state.checkpoints.dir={folder}").stderr
    )
    assert job.has_all()


def test_dead_letters_of_an_unfinished_commit_are_not_dropped_with_their_setting(job):
    setting = ("-D", f"inlet.dead-letter.path={job.root}/bad")
    job.topic.produce(b"{")
    job.crash("commit.saved", "", *setting)
    assert_refused(job, "", "in the middle of a commit", "'inlet.dead-letter.path'")
    job.catch_up("", *setting)
    job.catch_up()
    assert job.has_all()
    (letter,) = read_parquet(Path(job.root, "bad"))
    assert letter.pop("error")
    assert letter == {"raw": b"{", "topic": job.topic.name, "partition": 0, "offset": 13}


def test_a_checkpoint_that_lands_after_its_table_was_dropped_is_passed_over(job):
    script = job.source() + DROP + job.table() + job.insert()
    for _ in range(3):
        job.catch_up(script)
    [stale] = (p for p in Path(job.root).glob("numbers/_inlet/*/checkpoint-*") if not p.suffix)
    content = stale.read_bytes()
    job.send()
    job.catch_up(script, "--fresh")
    assert not stale.exists()
    stale.write_bytes(content)
    job.send()
    job.catch_up(script)
    assert job.has_all()
    assert not stale.exists()


def test_scheduled_runs_add_up_to_one_quiet_time(job):
    def last_hour_commits():
        job.catch_up("", "-D", "inlet.partition-commit.idle-timeout=3s")
        return "dt=2026-03-05/hr=02/_SUCCESS" in job.paths()

    eventually(last_hour_commits)


def test_two_sinks_with_one_location_keep_their_rows_apart(job):
    sinks = "".join(
        f"""CREATE TABLE {name} (id BIGINT) WITH (
              'connector'='filesystem', 'path'='{job.root}/numbers', 'format'='parquet');"""
        for name in ("evens", "odds")
    )
    script = f"""{job.source()} {sinks} EXECUTE STATEMENT SET BEGIN
        INSERT INTO evens SELECT id FROM arrivals WHERE MOD(id, 2) = 0;
        INSERT INTO odds SELECT id FROM arrivals WHERE MOD(id, 2) = 1; END;"""
    job.crash("commit.sink-published", script)
    job.send()
    job.catch_up(script)
    assert job.has_all()
