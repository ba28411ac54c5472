"""The dashboard in Chromium, against live jobs. Screenshots are left in build/screenshots."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from harness import eventually
from harness.browser import Browser
from harness.dashboard import Dashboard
from harness.orders import PER_MINUTE, TOTALS, Orders
from harness.paths import ROOT
from stack.jvm import BUILD

MARKUP = "<script>window.ran = 1</script><img src=x onerror=window.ran=2>"
COLUMNS = """buyer STRING, amount DOUBLE, placed_at TIMESTAMP(3),
  WATERMARK FOR placed_at AS placed_at - INTERVAL '5' SECOND"""
TO_HIVE = """
SET 'execution.checkpointing.interval' = '1 s';
SET 'table.local-time-zone' = 'UTC';
SET 'table.sql-dialect' = 'hive';
CREATE TABLE orders (buyer STRING, amount DOUBLE) PARTITIONED BY (dt STRING, hr STRING)
STORED AS parquet TBLPROPERTIES (
  'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00',
  'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 h',
  'sink.partition-commit.policy.kind' = 'metastore,success-file');
SET 'pipeline.name' = 'orders-to-hive';
INSERT INTO orders SELECT buyer, amount,
  DATE_FORMAT(placed_at, 'yyyy-MM-dd'), DATE_FORMAT(placed_at, 'HH') FROM orders_in;
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with closing(Browser(tmp_path_factory.mktemp("chromium"))) as chromium:
        yield chromium


def photograph(browser, name):
    """Each form must fit its width."""
    folder = BUILD / "screenshots"
    folder.mkdir(exist_ok=True)
    backgrounds = set()
    for width, scheme in ((390, "light"), (1280, "dark"), (1280, "light")):
        browser.emulate(width=width, scheme=scheme)
        browser.screenshot(folder / f"{name}-{width}-{scheme}.png")
        assert browser.evaluate("document.documentElement.scrollWidth") == width
        backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def orders(count, time, draw):
    stamp = time.strftime("%Y-%m-%d %H:%M:%S")
    return [
        {"buyer": f"u{draw.randrange(10**6)}", "amount": draw.random(), "placed_at": stamp}
        for _ in range(count)
    ]


@pytest.mark.exclusive("fixed-names")
def test_it_says_why_a_partition_waits_and_text_stays_text(inlet, kafka, browser):
    topic = kafka.create_topic(4, name="orders")
    table = topic.table("orders_in", COLUMNS, {"json.ignore-parse-errors": "true"})
    job = inlet.start(table + TO_HIVE, "--ui=0")
    dashboard = Dashboard(job)
    browser.open(dashboard.url)
    job.until(lambda: "No row has been read" in browser.text("#verdict"))

    draw, hour = random.Random(1), datetime.now(UTC).replace(minute=0, second=0)
    for step in range(10):
        time = hour - timedelta(minutes=30 * (9 - step))
        # The third partition goes quiet.
        for partition in (0, 1, 2, 3) if step < 8 else (0, 1, 3):
            topic.produce(*orders(draw.randrange(500, 5000), time, draw), partition=partition)
        read = sum(topic.end_offsets().values())
        job.until(lambda read=read: dashboard.jobs()[0]["sinks"][0]["rows"] == read)
    topic.produce(*orders(3, hour - timedelta(hours=4), draw), MARKUP)

    job.until(lambda: "3 late rows" in browser.text("#partitions"))
    job.until(lambda: MARKUP in browser.text("#bad-records"))
    assert "in 3 partitions are not committed yet" in browser.text("#verdict h1")
    assert f"held back by Kafka partition {topic}-2" in browser.text("#verdict")
    assert f"{topic}-2" in browser.text("#splits tr:has(.holder)")
    assert browser.text("#partitions").count("waiting") == 3
    assert browser.evaluate("document.querySelectorAll('#charts polyline').length") == 3
    assert "recent files" in browser.text("#files")
    assert browser.evaluate("window.ran") is None
    assert browser.evaluate("document.querySelectorAll('main script, main img').length") == 0
    photograph(browser, "hive")
    assert browser.errors() == []
    assert [url for url in browser.requests() if not url.startswith(dashboard.url)] == []

    job.stop()
    eventually(lambda: "Inlet does not answer" in browser.text("#verdict"))
    topic.delete()


def test_names_from_a_script_stay_text_and_each_job_has_a_tab(inlet, browser):
    script = """CREATE TABLE a (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '9');
        CREATE TABLE `<i>b` (id INT) WITH ('connector' = 'blackhole');
        SET 'pipeline.name' = '${NAME}'; INSERT INTO `<i>b` SELECT * FROM a;
        SET 'pipeline.name' = 'second'; INSERT INTO `<i>b` SELECT * FROM a WHERE id IS NULL;"""
    job = inlet.start(script, "--ui=0", vars={"NAME": MARKUP})
    browser.open(Dashboard(job).url)
    job.until(lambda: browser.text("#jobs").split("\n") == [MARKUP, "second"])
    assert "<i>b" in browser.text("#pipeline")
    assert browser.evaluate("document.querySelectorAll('i, nav img, body script').length") == 0
    browser.evaluate("document.querySelector('#jobs a:last-child').click()")
    job.until(lambda: "the query keeps none" in browser.text("#verdict"))


def test_it_shows_a_snapshot_and_the_hudi_timeline(inlet, source, browser):
    source.run("CREATE TABLE stock (id INT PRIMARY KEY, amount INT)")
    source.insert("stock", [(n, n) for n in range(30_000)])
    columns = "id INT, amount INT, PRIMARY KEY (id) NOT ENFORCED"
    table = source.table("stock", columns, {"scan.incremental.snapshot.chunk.size": 500})
    script = f"""{table}
        SET 'execution.checkpointing.interval' = '500 ms';
        CREATE TABLE lake ({columns}) WITH ('connector' = 'hudi', 'path' = 'lake',
          'table.type' = 'MERGE_ON_READ', 'compaction.delta_commits' = '3',
          'clean.retain_commits' = '4', 'write.rate.limit' = '1000',
          'inlet.write.new-keys' = 'log');
        INSERT INTO lake SELECT * FROM stock;"""
    job = inlet.start(script, "--ui=0")
    browser.open(Dashboard(job).url)
    job.until(lambda: {"deltacommit", "compaction"} <= set(browser.text("#hudi").split()))
    job.until(lambda: "clean" in browser.text("#hudi") and "peak" in browser.text("#charts"))
    assert browser.text("#verdict h1") == "The snapshot is being read"
    assert 0 < browser.evaluate("document.querySelector('#pipeline progress').value") < 1
    photograph(browser, "hudi")
    assert browser.errors() == []


def test_it_draws_the_operators_and_says_which_window_waits(inlet, kafka, browser):
    job = Orders(inlet, kafka)
    job.send(("ann", 1, 10), ("bob", 2, 70))
    joined = f"SELECT a.buyer, n FROM orders a JOIN ({TOTALS}) t (b, n) ON a.buyer = b"
    run = job.start(PER_MINUTE, "--ui=0", totals=joined, copy="SELECT buyer, amount FROM orders")
    dashboard = Dashboard(run)
    browser.open(dashboard.url)
    run.until(job.result)
    job.send(("cy", 4, 20))

    run.until(lambda: "1 late row dropped" in browser.text("#verdict"))
    assert browser.text("#verdict h1") == "Rows wait in TUMBLE"
    assert "window that ends at 2026-03-05 00:02:00" in browser.text("#operators")
    assert browser.evaluate("document.querySelectorAll('#pipeline .graph rect').length") == 7
    assert browser.evaluate("document.querySelectorAll('#pipeline .graph path').length") == 7
    metrics = {(each.name, each.labels.get("name")): each.value for each in dashboard.metrics()}
    assert metrics["inlet_operator_late_rows_total", "TUMBLE"] == 1
    assert metrics["inlet_operator_waiting", "TUMBLE"] == 1
    assert metrics["inlet_operator_rows_in_total", "GROUP BY"] == 3
    assert metrics["inlet_operator_state_bytes", "JOIN"] > 0
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert [name for name, _ in metrics if f"`{name}`" not in manual] == []
    photograph(browser, "operators")
    assert browser.errors() == []
