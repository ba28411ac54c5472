"""Metrics, probes, the API, `inlet history`, JSON logs and completion."""

import csv
import json
import re
import subprocess

import pytest
import yaml

import stack.kafka
from harness import Kafka, read_parquet, visible_files
from harness.dashboard import Dashboard
from harness.paths import ROOT

NAME = 'the "first" \\ job'
SINK = """
SET 'execution.checkpointing.interval' = '200 ms';
SET 'pipeline.name' = '${NAME}';
CREATE TABLE sink (id INT, ts TIMESTAMP(3), dt STRING) PARTITIONED BY (dt) WITH (
  'connector' = 'filesystem', 'path' = 'out', 'format' = 'parquet',
  'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 d',
  'sink.partition-commit.policy.kind' = 'success-file',
  'partition.time-extractor.timestamp-pattern' = '$dt 00:00:00');
INSERT INTO sink SELECT id, ts, DATE_FORMAT(ts, 'yyyy-MM-dd') FROM source;
"""
ENDLESS = """CREATE TABLE a (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10');
CREATE TABLE b (id INT) WITH ('connector' = 'blackhole'); INSERT INTO b SELECT * FROM a;"""


def load(topic, **options):
    columns = "id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
    return topic.table("source", columns, {"json.ignore-parse-errors": "true", **options}) + SINK


def on_day(day, *ids):
    return [{"id": id, "ts": f"2026-03-{day:02} 12:00:00"} for id in ids]


def test_metrics_tell_the_state_and_are_documented(inlet, kafka):
    topic = kafka.create_topic(2)
    topic.produce(*on_day(1, 1, 2), "bad", *on_day(3, 3))
    topic.produce(*on_day(2, 4), partition=1)
    job = inlet.start(load(topic), "--ui=0", vars={"NAME": NAME})
    dashboard = Dashboard(job)

    def values(name):
        found = [sample for sample in dashboard.metrics() if sample.name == f"inlet_{name}"]
        return {sample.labels.get("split"): sample.value for sample in found}

    job.until(lambda: values("sink_published_rows_total") == {None: 4})
    job.until(lambda: values("sink_partition_commits_total") == {None: 1})
    assert values("source_rows_total") == {None: 4}
    assert values("job_skipped_records_total") == {None: 1}
    assert values("sink_waiting_partitions") == values("sink_waiting_rows") == {None: 2}
    assert values("split_lag_records") == {f"{topic}-0": 0, f"{topic}-1": 0}
    assert values("split_holds_watermark") == {f"{topic}-0": 0, f"{topic}-1": 1}

    samples = dashboard.metrics()
    assert {sample.labels.get("job_name") for sample in samples} == {NAME, None}
    names = {sample.name for sample in samples}
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []
    [group] = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"]
    used = {name for rule in group["rules"] for name in re.findall(r"inlet_\w+", rule["expr"])}
    # This job has no operator.
    assert used - names == {"inlet_operator_late_rows_total"}


def test_history_adds_up_to_the_table_over_runs(inlet, kafka):
    topic = kafka.create_topic()
    for rows in (on_day(1, 1, 2), on_day(3, 3), on_day(1, 4)):
        topic.produce(*rows)
        inlet.run(load(topic), "--catch-up", vars={"NAME": "loader"})
    commits = [c for c in inlet.command("history", "--output", "jsonl").rows if c["positions"]]
    assert [c["positions"][0]["position"] for c in commits] == ["offset 2", "offset 3", "offset 4"]
    sinks = [commit["sinks"][0] for commit in commits]
    assert [sink["rows"] for sink in sinks] == [2, 1, 1]
    assert [sink["partitions"] for sink in sinks] == [
        [],
        [{"partition": "dt=2026-03-01", "rows": 2, "late": False}],
        [{"partition": "dt=2026-03-01", "rows": 1, "late": True}],
    ]
    out = inlet.directory / "out"
    files = {out / file["path"]: file["bytes"] for sink in sinks for file in sink["files"]}
    assert files == {file: file.stat().st_size for file in visible_files(out)}
    assert read_parquet(out, "SELECT count(*) AS n FROM t") == [{"n": 4}]

    text = inlet.command("history", "loader", "-n", "1").stdout
    assert f"Read {topic}-0 up to offset 4" in text
    assert "offset 3" not in text
    lines = csv.DictReader(inlet.command("history", "--output", "csv").stdout.splitlines())
    assert sum(int(line["rows"]) for line in lines if line["kind"] == "file") == 4
    assert "no commit is of job 'x'" in inlet.command("history", "x", check=False).stderr


def test_history_is_bounded_and_survives_a_torn_line(inlet, kafka):
    topic = kafka.create_topic()
    topic.produce(*on_day(1, 1))
    inlet.run(load(topic), "--catch-up", vars={"NAME": "loader"})
    [file] = inlet.home.glob("jobs/*/history.jsonl")
    file.write_text(file.read_text() * 3000 + '{"job_id": "torn')
    for id in (2, 3):
        topic.produce(*on_day(1, id))
        inlet.run(load(topic), "--catch-up", vars={"NAME": "loader"})
    commits = inlet.command("history", "-n", "2", "--output", "jsonl").rows
    assert [c["positions"][0]["position"] for c in commits] == ["offset 2", "offset 3"]
    assert file.stat().st_size < 10_000


def test_a_job_that_waits_out_a_fault_is_healthy_and_not_ready(inlet, private_stack):
    kafka = Kafka(private_stack.start(stack.kafka.Kafka))
    patience = {"properties.default.api.timeout.ms": 2000}
    job = inlet.start(load(kafka.create_topic(), **patience), "--ui=0", vars={"NAME": "loader"})
    dashboard = Dashboard(job)
    job.until(lambda: dashboard.get("/readyz").status == 200)
    kafka.server.kill()
    job.until(lambda: dashboard.get("/readyz").status == 503)
    assert "cannot reach Kafka" in dashboard.get("/readyz").text
    assert dashboard.get("/healthz").status == 200


def test_the_server_only_reads_and_only_for_its_own_name(inlet):
    job = inlet.start(ENDLESS, "--ui=127.0.0.1:0")
    dashboard = Dashboard(job)
    [status] = job.until(dashboard.jobs)
    samples = job.until(lambda: dashboard.json(f"/api/jobs/{status['id']}/samples"))
    later = dashboard.json(f"/api/jobs/{status['id']}/samples?after={samples[-1]['time']}")
    assert all(sample["time"] > samples[-1]["time"] for sample in later)
    assert dashboard.get(f"/api/jobs/{status['id']}/commits?after=x").status == 400
    assert dashboard.get("/api/jobs/none/commits").status == 404
    assert dashboard.get("/../catalog.db").status == 404
    assert dashboard.get("/api/jobs", "DELETE").status == 405
    assert dashboard.get("/api/jobs", headers={"Host": "elsewhere.test:80"}).status == 403
    assert dashboard.get("/api/jobs", headers={"Host": "localhost"}).status == 200
    assert "default-src 'self'" in dashboard.get("/").headers["Content-Security-Policy"]

    second = inlet.run("SELECT 1", f"--ui={dashboard.address}", check=False)
    assert "Address already in use; choose another with --ui=HOST:PORT" in second.stderr
    job.stop()


@pytest.mark.parametrize("address", ["nowhere", "127.0.0.1:99999", ":80"])
def test_a_malformed_address_is_wrong_usage(inlet, address):
    result = inlet.run("SELECT 1", f"--ui={address}", check=False)
    assert (result.exit_code, "write --ui=HOST:PORT" in result.stderr) == (2, True)


def test_every_line_of_a_json_log_is_json(inlet):
    script = "SET 'taskmanager.x' = '1'; SELECT nothing FROM nowhere"
    result = inlet.run(script, "--log-format", "json", "-Djobmanager.y=1", check=False)
    lines = [json.loads(line) for line in result.stderr.splitlines()]
    assert (lines[0]["level"], lines[-1]["level"]) == ("notice", "error")
    assert "nowhere" in lines[-1]["message"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", lines[0]["time"])


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("inlet hi", ["history"]),
        ("inlet run --c", ["--catch-up", "--conf", "--cluster"]),
        ("inlet status --output j", ["jsonl"]),
        ("inlet run job", []),  # Left to the shell's own completion of files.
    ],
)
def test_completion(inlet, typed, offered):
    ask = f"COMP_WORDS=({typed}); COMP_CWORD={typed.count(' ')}; _inlet; echo ${{COMPREPLY[*]}}"
    script = inlet.command("completion").stdout + ask
    answer = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert answer.stdout.split() == offered
