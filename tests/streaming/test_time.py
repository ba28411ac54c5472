"""When windows fire, and what becomes of late rows."""

import json

import pytest

from harness import visible_files
from harness.bad_rows import KEEP, letters
from harness.orders import PER_MINUTE, TOTALS, Orders
from harness.tables import file_table

BY_THE_CLOCK = """SELECT buyer, SUM(amount) FROM TABLE(TUMBLE(
    (SELECT *, PROCTIME() AS now_ FROM orders), DESCRIPTOR(now_), INTERVAL '{}' SECOND))
    GROUP BY buyer, window_start, window_end"""


@pytest.fixture
def orders(inlet, kafka):
    return Orders(inlet, kafka, partitions=2)


def operator_of(orders):
    jobs = orders.inlet.status()
    return jobs[0]["operators"][0] if jobs and jobs[0]["operators"] else {"waiting": ""}


def test_only_draining_fires_a_window_early(orders):
    orders.send(("ann", 1, 10), ("ann", 2, 70))
    orders.send(("bob", 4, 65), partition=1)
    run = orders.start(PER_MINUTE)
    run.until(orders.result)
    run.stop()
    orders.catch_up(PER_MINUTE)
    assert orders.result() == {"0": 1}
    orders.catch_up(PER_MINUTE, "--drain")
    assert orders.result() == {"0": 1, "1": 6}
    assert "every window has fired" in orders.inlet.command("status").stdout

    orders.send(("ann", 8, 80), ("ann", 16, 130))
    assert "--drain has ended this job's input" in orders.refusal(PER_MINUTE)
    assert "dropped a late row" in orders.catch_up(PER_MINUTE, "--resume").stderr
    orders.catch_up(PER_MINUTE, "--drain")
    assert orders.result() == {"0": 1, "1": 6, "2": 16}


def test_a_quiet_partition_holds_a_window_back_and_status_says_so(orders):
    orders.send(("ann", 1, 10), ("ann", 2, 70))
    orders.catch_up(PER_MINUTE)
    assert orders.result() == {}
    waiting = operator_of(orders)["waiting"]
    assert "the window that ends at 2026-03-05 00:01:00" in waiting
    assert f"{orders.topic}-1" in waiting
    assert "table.exec.source.idle-timeout" in waiting
    text = orders.inlet.command("status").stdout
    assert "Operator 1, TUMBLE of default_database.orders, into default_database.result" in text
    assert waiting in text

    run = orders.start(PER_MINUTE, "-Dtable.exec.source.idle-timeout=200ms")
    run.until(lambda: orders.result() == {"0": 1})
    run.stop()


def test_a_late_row_is_counted_and_kept_as_a_dead_letter(orders):
    orders.flags += KEEP
    for partition in (0, 1):
        orders.send(("ann", 1, 10), ("ann", 2, 70), partition=partition)
    orders.catch_up(PER_MINUTE)
    orders.send(("bob", 4, 59), ("bob", 8, 60))
    orders.catch_up(PER_MINUTE, "--drain")
    assert orders.result() == {"0": 2, "1": 12}
    assert operator_of(orders)["late_rows"] == 1
    [letter] = letters(orders.inlet)
    assert "late" in letter["error"]
    assert json.loads(letter["raw"])["ts"].startswith("2026-03-05 00:00:59")
    assert json.loads(letter["raw"])["amount"] == "4"


def test_a_row_without_an_event_time_is_a_bad_row(orders):
    orders.topic.produce({"buyer": "ann", "amount": 1})
    assert "has no event time" in orders.refusal(PER_MINUTE)
    orders.catch_up(TOTALS, "--discard-state")
    assert orders.result() == {"ann": 1}


def test_a_time_far_ahead_fires_no_window_and_makes_no_row_late(orders):
    for partition in (0, 1):
        orders.send(("ann", 1, 10), ("ann", 2, 3_000_000_120), partition=partition)
    orders.catch_up(PER_MINUTE)
    orders.send(("ann", 4, 20))
    orders.catch_up(PER_MINUTE, "--drain")
    assert orders.result() == {"0": 6, "22": 4}


def test_windows_by_the_clock_fire_without_input_and_outlive_a_stop(orders):
    orders.send(("ann", 1))
    orders.catch_up(BY_THE_CLOCK.format(2))
    run = orders.start(BY_THE_CLOCK.format(2))
    run.until(lambda: orders.result() == {"ann": 1})
    orders.send(("bob", 2))
    run.until(lambda: orders.result() == {"ann": 1, "bob": 2})
    run.stop()


def test_a_mini_batch_gives_one_change_for_each_key(orders):
    orders.send(*[("ann", 1)] * 500)
    settings = {"enabled": "true", "allow-latency": "1h", "size": "100000"}
    flags = [f"-Dtable.exec.mini-batch.{name}={value}" for name, value in settings.items()]
    orders.catch_up(TOTALS, *flags, "-Dexecution.checkpointing.interval=1h")
    [file] = visible_files(orders.inlet.directory / "result")
    assert json.loads(file.read_text()) == {"op": "+I", "data": {"name": "ann", "n": 500}}


@pytest.mark.parametrize("tasks", [1, 2])
def test_an_aligned_partition_waits_for_the_slowest(orders, tasks):
    orders.options = {
        "scan.watermark.alignment.group": "all",
        "scan.watermark.alignment.max-drift": "1 min",
    }
    rows = 100_000
    orders.send(*[("slow", 1, n // 1000) for n in range(rows)])
    orders.send(*[("fast", 1, 1000 + n) for n in range(rows)], partition=1)
    # An OVER by the clock numbers the rows as they arrive.
    query = """SELECT buyer, MAX(early) FROM (
        SELECT buyer, COUNT(NULLIF(buyer, 'slow')) OVER (ORDER BY now_) AS early
        FROM (SELECT *, PROCTIME() AS now_ FROM orders)) GROUP BY buyer"""
    orders.catch_up(query, f"-Dparallelism.default={tasks}", "-Dtable.exec.mini-batch.enabled=true")
    assert orders.result()["fast"] == rows
    assert orders.result()["slow"] < rows / 4


def test_windows_by_the_clock_can_be_summed_up_again(orders):
    orders.send(*[(f"buyer {n}", 1) for n in range(20)])
    windows = BY_THE_CLOCK.format(1).replace("buyer, SUM(amount)", "window_start, window_end")
    query = f"""SELECT CAST(window_end AS STRING), COUNT(*) FROM ({windows})
        GROUP BY window_start, window_end"""
    run = orders.start(query, "-Dparallelism.default=3")
    run.until(lambda: sum(number for _, number in orders.rows()) == 20)
    assert sum(orders.result().values()) == 20


@pytest.mark.parametrize("tasks", [1, 2])
def test_a_watched_directory_holds_the_watermark_for_its_next_file(inlet, kafka, tasks):
    orders = Orders(inlet, kafka)
    folder = inlet.directory / "more"
    folder.mkdir()
    columns = "amount BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
    orders.views = file_table("more", columns, folder, "csv", {"source.monitor-interval": "50 ms"})
    orders.views += "CREATE VIEW both_ AS SELECT amount, ts FROM orders UNION ALL TABLE more;"
    orders.flags.append(f"-Dparallelism.default={tasks}")
    query = PER_MINUTE.replace("TABLE orders", "TABLE both_")
    orders.send(("ann", 1, 10), ("ann", 2, 200))
    for amount, time in (0, ""), (4, "00:05"), (8, "00:06"):
        if amount:
            (folder / f"{amount}.csv").write_text(f"{amount},2026-03-05 00:{time}\n")
        orders.catch_up(query)
        assert orders.result() == {}
        assert (
            "table default_database.more, which has no new file" in operator_of(orders)["waiting"]
        )
    (folder / "16.csv").write_text("16,2026-03-05 00:01:30\n")
    orders.catch_up(query)
    assert orders.result() == {"0": 13}
    run = orders.start(query, "-Dtable.exec.source.idle-timeout=200ms")
    run.until(lambda: orders.result() == {"0": 13, "1": 16})


def test_firing_a_window_early_is_refused_by_name(orders):
    setting = "table.exec.emit.early-fire.enabled"
    assert f"'{setting}' is not supported" in orders.refusal(PER_MINUTE, f"-D{setting}=true")
