"""Bounded queries over several tasks: what must not depend on the parallelism, and how they end."""

import json
import signal
import subprocess

import pytest

from harness import read_parquet

FILES = 7
ROWS_IN_FILE = 40
PARALLELISMS = (1, 2, 5)
ENDLESS = """CREATE TABLE many (n BIGINT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '999999999999');"""


def files(name, columns, format="json"):
    options = f"'connector' = 'filesystem', 'path' = '{name}', 'format' = '{format}'"
    return f"CREATE TEMPORARY TABLE {name} ({columns}) WITH ({options});\n"


def write_files(inlet, name, contents):
    (inlet.directory / name).mkdir()
    for index, rows in enumerate(contents):
        text = "".join(json.dumps(row) + "\n" for row in rows)
        (inlet.directory / name / f"part-{index}").write_text(text)


def tasks(parallelism):
    return (f"-Dparallelism.default={parallelism}", "-Dinlet.batch.rows=16")


@pytest.fixture
def events(inlet):
    starts = range(0, FILES * ROWS_IN_FILE, ROWS_IN_FILE)
    rows = [
        [{"n": n, "k": n % 3, "ts": "2026-03-01 09:00:00"} for n in range(i, i + ROWS_IN_FILE)]
        for i in starts
    ]
    write_files(inlet, "events", rows)
    return files("events", "n INT, k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts")


@pytest.mark.parametrize("parallelism", PARALLELISMS)
def test_lists_and_duplicates_follow_the_order_of_the_files(inlet, events, parallelism):
    numbers = [list(range(k, FILES * ROWS_IN_FILE, 3)) for k in range(3)]
    lists = """SELECT ARRAY_AGG(n) AS ns, FIRST_VALUE(n) AS first_n, LAST_VALUE(n) AS last_n
        FROM (SELECT k, n FROM events UNION ALL SELECT k, -n FROM events) GROUP BY k ORDER BY k"""
    assert inlet.query(events + lists, *tasks(parallelism)) == [
        {"ns": ns + [-n for n in ns], "first_n": ns[0], "last_n": -ns[-1]} for ns in numbers
    ]
    latest = """SELECT n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS r
        FROM events) WHERE r = 1 ORDER BY k"""
    assert inlet.query(events + latest, *tasks(parallelism)) == [{"n": ns[-1]} for ns in numbers]


@pytest.mark.parametrize("parallelism", PARALLELISMS)
def test_changes_are_applied_in_the_order_of_their_files(inlet, parallelism):
    def change(key, version):
        before = {"k": key, "v": version - 1} if version else None
        return {"op": "u" if version else "c", "before": before, "after": {"k": key, "v": version}}

    keys = range(ROWS_IN_FILE)
    write_files(inlet, "changes", [[change(key, v) for key in keys] for v in range(FILES)])
    script = files("changes", "k INT, v INT", "debezium-json")
    script += "SELECT v, COUNT(*) AS n FROM changes GROUP BY v"
    assert inlet.query(script, *tasks(parallelism)) == [{"v": FILES - 1, "n": ROWS_IN_FILE}]


@pytest.mark.parametrize("parallelism", PARALLELISMS)
def test_a_view_with_a_limit_gives_the_same_rows_each_time_it_is_used(inlet, events, parallelism):
    script = f"""{events} CREATE TEMPORARY VIEW few AS SELECT n FROM events ORDER BY k LIMIT 50;
        SELECT COUNT(*) AS n FROM few a JOIN few b ON a.n = b.n"""
    assert inlet.query(script, *tasks(parallelism)) == [{"n": 50}]


@pytest.mark.parametrize("parallelism", PARALLELISMS)
def test_a_limit_stops_the_scans_of_every_task(inlet, parallelism):
    script = f"{ENDLESS} SELECT n FROM many JOIN (VALUES (3)) v (k) ON n = k LIMIT 1"
    assert inlet.query(script, *tasks(parallelism)) == [{"n": 3}]


@pytest.mark.parametrize("parallelism", PARALLELISMS)
def test_a_limit_takes_the_first_rows_and_leaves_the_job_finished(inlet, events, parallelism):
    script = f"""{events} {files("few", "n INT", "parquet")}
        INSERT INTO few SELECT n + 0 * (1 / (100 - n)) FROM events LIMIT 2"""
    inlet.run(script, *tasks(parallelism))
    assert read_parquet(inlet.directory / "few", "SELECT * FROM t") == [{"n": 0}, {"n": 1}]
    [source] = inlet.status()[0]["sources"]
    assert [(split["finished"], split["lag"]) for split in source["splits"]] == [(True, 0)] * FILES
    assert "part-0" in inlet.command("history").stdout


def test_rows_that_sort_equal_have_one_rank(inlet):
    ranks = """SELECT RANK() OVER (ORDER BY CAST(d AS DOUBLE)) AS r
        FROM (VALUES ('0.0'), ('-0.0'), ('0.0')) v (d)"""
    assert inlet.query(ranks) == [{"r": 1}] * 3


def test_the_parts_of_a_union_are_opened_one_at_a_time(inlet, events):
    parts = " UNION ALL ".join(["SELECT COUNT(n) AS n FROM events"] * 150)
    script = inlet.script_file(f"{events} SELECT SUM(n) AS n FROM ({parts})")
    command = [inlet.binary, "run", script, "--home", inlet.home, "--output=jsonl", *tasks(2)]
    result = subprocess.run(
        ["prlimit", "--nofile=64", *command], cwd=inlet.directory, capture_output=True, check=True
    )
    assert json.loads(result.stdout) == {"n": 150 * FILES * ROWS_IN_FILE}


def test_a_stream_says_that_it_waits_for_the_query_beside_it(inlet):
    script = f"""{ENDLESS} {files("out_rows", "n BIGINT", "parquet")}
        CREATE TABLE clock (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO out_rows SELECT n FROM many WHERE n < 0 LIMIT 1;
          INSERT INTO out_rows SELECT n FROM clock;
        END"""
    job = inlet.start(script, "-Dexecution.checkpointing.interval=50ms")
    job.until(lambda: "commits nothing until its bounded input has ended" in job.log)
    job.until(lambda: "out of the statement set" in inlet.command("status").stdout)
    job.kill()


@pytest.mark.parametrize("parallelism", PARALLELISMS)
def test_a_query_that_fans_out_can_be_interrupted(inlet, events, parallelism):
    script = f"""{events} CREATE TABLE void (n BIGINT) WITH ('connector' = 'blackhole');
        SET 'execution.runtime-mode' = 'batch';
        INSERT INTO void SELECT SUM(CAST(a.n + b.n + c.n + d.n + e.n AS BIGINT))
        FROM events a, events b, events c, events d, events e"""
    job = inlet.start(script, *tasks(parallelism))
    job.until(lambda: any(status["rows_read"] > 0 for status in inlet.status()))
    [status] = inlet.status()
    assert [source["table"] for source in status["sources"]] == ["default_database.events"] * 5
    job.send(signal.SIGINT)
    job.wait(check=False)
    assert inlet.status()[0]["state"] == "stopped"


@pytest.mark.parametrize("parallelism", PARALLELISMS)
def test_bad_rows_before_and_after_an_aggregate_become_dead_letters(inlet, events, parallelism):
    script = f"""{events} {files("sums", "k INT, share BIGINT", "parquet")}
        SET 'execution.runtime-mode' = 'batch'; SET 'inlet.dead-letter.path' = 'dead';
        INSERT INTO sums SELECT k, COUNT(*) / k FROM events
        WHERE 1000 / (n - 100) <> 0 GROUP BY k"""
    inlet.run(script, *tasks(parallelism))
    assert read_parquet(inlet.directory / "sums", "SELECT * FROM t ORDER BY k") == [
        {"k": 1, "share": 92},
        {"k": 2, "share": 46},
    ]
    letters = read_parquet(inlet.directory / "dead", "SELECT topic FROM t ORDER BY topic")
    assert letters[0]["topic"].endswith("part-2")
    assert letters[1:] == [{"topic": "the result of GROUP BY"}]


def test_a_query_beside_a_stream_is_written_once(inlet, events):
    script = f"""{events} {files("totals", "n BIGINT", "parquet")}
        {files("ticks", "n BIGINT", "parquet")}
        CREATE TEMPORARY TABLE clock (n BIGINT)
        WITH ('connector' = 'datagen', 'rows-per-second' = '100');
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO totals SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts),
            INTERVAL '1' HOUR)) GROUP BY window_start, window_end;
          INSERT INTO totals VALUES (-1);
          INSERT INTO ticks SELECT n FROM clock;
        END"""
    for parallelism in PARALLELISMS:
        job = inlet.start(script, *tasks(parallelism), "-Dexecution.checkpointing.interval=50ms")
        job.until(lambda job=job: job.log.count(": checkpoint ") >= 2)
        job.stop()
        totals = read_parquet(inlet.directory / "totals", "SELECT n FROM t ORDER BY n")
        assert totals == [{"n": -1}, {"n": FILES * ROWS_IN_FILE}]
