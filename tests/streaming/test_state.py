"""What an operator does to a job with state: edits, moves, lost files and other machines."""

import shutil
import signal
from collections import Counter

import pytest

from harness.orders import PER_MINUTE, TOTALS, Orders
from harness.streaming import changes_in, fold

COUNTS = "SELECT buyer, COUNT(*) FROM orders GROUP BY buyer"
PAIRS = """SELECT a.buyer, COUNT(*) FROM orders a JOIN orders b
    ON a.buyer = b.buyer AND a.amount <= b.amount GROUP BY a.buyer"""


@pytest.fixture
def orders(inlet, kafka):
    """A job that has summed three orders, and has two more to read."""
    job = Orders(inlet, kafka)
    job.send(("ann", 1), ("bob", 2), ("ann", 4))
    job.catch_up()
    job.send(("ann", 8), ("cy", 16))
    return job


def stored(orders, table="result"):
    """Every file of the table but for its lease, with the content."""
    files = (orders.inlet.directory / table).rglob("*")
    return {p: p.read_bytes() for p in files if p.is_file() and not p.name.startswith("epoch-")}


def state_files(orders, pattern="*"):
    return sorted(orders.inlet.directory.rglob(f"state/{pattern}"))


@pytest.mark.parametrize(
    "edit",
    [
        "SELECT o.buyer AS who, /* all */ sum(o.amount) FROM orders o GROUP BY o.buyer",
        "SELECT b, n FROM (SELECT SUM(a) AS n, b FROM (SELECT amount AS a, buyer AS b FROM orders)"
        " GROUP BY b)",
        "SELECT LOWER(buyer), SUM(amount) + 0 FROM orders GROUP BY buyer HAVING SUM(amount) > 0",
        "SELECT /*+ STATE_TTL('orders' = '1d') */ buyer, SUM(amount) FROM orders GROUP BY buyer",
    ],
)
def test_an_edit_that_leaves_the_state_alone_resumes(orders, edit):
    orders.catch_up(edit, "-Dtable.exec.mini-batch.enabled=true", "-Dparallelism.default=3")
    assert orders.result() == {"ann": 13, "bob": 2, "cy": 16}


@pytest.mark.parametrize(
    "edit",
    [
        COUNTS,
        "SELECT UPPER(buyer), SUM(amount) FROM orders GROUP BY UPPER(buyer)",
        "SELECT buyer, SUM(amount * 2) FROM orders GROUP BY buyer",
        "SELECT buyer, SUM(amount) FROM orders WHERE amount > 1 GROUP BY buyer",
        "SELECT buyer, SUM(amount) + COUNT(*) FROM orders GROUP BY buyer",
        "SELECT buyer, amount FROM orders",
    ],
)
def test_an_edit_that_no_longer_fits_stops_before_anything_changes(orders, edit):
    before = stored(orders)
    error = orders.refusal(edit)
    assert "the state of GROUP BY in the query into table default_database.result" in error
    assert "--discard-state" in error
    assert stored(orders) == before
    orders.catch_up()
    assert orders.result() == {"ann": 13, "bob": 2, "cy": 16}


def test_discarding_empties_only_the_state_that_does_not_fit(orders):
    orders.catch_up(TOTALS, other=COUNTS)
    assert orders.result("other") == {"ann": 3, "bob": 1, "cy": 1}
    orders.send(("ann", 32))
    highest = "SELECT UPPER(buyer), MIN(amount) FROM orders GROUP BY buyer"
    assert "default_database.other" in orders.refusal(TOTALS, other=highest)
    assert "is discarded" in orders.catch_up(TOTALS, "--discard-state", other=highest).stderr
    assert orders.result() == {"ann": 45, "bob": 2, "cy": 16}
    assert orders.result("other") == {"ann": 3, "bob": 1, "cy": 1, "ANN": 32}
    assert "is discarded" not in orders.catch_up(TOTALS, other=highest).stderr


def test_a_query_that_was_left_out_comes_back_to_its_state(orders):
    orders.catch_up(TOTALS, other=COUNTS)
    orders.send(("bob", 32))
    orders.catch_up(TOTALS)
    orders.send(("bob", 64))
    orders.catch_up(TOTALS, "-Dparallelism.default=2", other=COUNTS)
    assert orders.result() == {"ann": 13, "bob": 98, "cy": 16}
    assert orders.result("other") == {"ann": 3, "bob": 3, "cy": 1}


@pytest.mark.parametrize(
    "point", ["state.snapshot", "commit.flushed", "commit.saved", "state.replaced", "start.saved"]
)
def test_a_crash_leaves_the_state_whole_and_no_unused_file(orders, point):
    orders.env = {"INLET_CRASH_AT": point}
    assert orders.start(TOTALS, "--catch-up").wait(check=False).exit_code == -signal.SIGKILL
    orders.env = {}
    orders.catch_up(TOTALS, "-Dparallelism.default=2")
    assert orders.result() == {"ann": 13, "bob": 2, "cy": 16}
    [checkpoint] = (orders.inlet.directory / "result").rglob("checkpoint-*[0-9]")
    assert all(f'"{file.name}"' in checkpoint.read_text() for file in state_files(orders))


def test_the_state_moves_with_its_table(orders):
    (orders.inlet.directory / "moved").mkdir()
    (orders.inlet.directory / "result").rename(orders.inlet.directory / "moved" / "result")
    shutil.rmtree(orders.inlet.home)
    orders.root += "/moved"
    orders.catch_up()
    assert orders.result("moved/result") == {"ann": 13, "bob": 2, "cy": 16}


@pytest.mark.parametrize(("gone", "kept"), [("other", "result"), ("result", "other")])
def test_each_table_has_its_own_state(orders, gone, kept):
    orders.catch_up(TOTALS, other=TOTALS)
    backup = shutil.copytree(orders.inlet.directory / kept, orders.inlet.directory / "backup")
    shutil.rmtree(orders.inlet.directory / gone)
    orders.send(("bob", 32))
    queries = {"result": TOTALS, "other": TOTALS, gone: COUNTS}
    orders.catch_up(queries["result"], other=queries["other"])
    assert orders.result(kept) == {"ann": 13, "bob": 34, "cy": 16}
    assert orders.result(gone) == {"ann": 3, "bob": 2, "cy": 1}

    shutil.rmtree(orders.inlet.directory / kept)
    backup.rename(orders.inlet.directory / kept)
    orders.catch_up(queries["result"], other=queries["other"])
    assert orders.result(kept) == {"ann": 13, "bob": 34, "cy": 16}
    assert len({file.parent for file in state_files(orders)}) == 2


def test_a_bounded_input_never_expires_and_is_read_again_for_discarded_state(inlet, kafka):
    named = "SELECT name, amount FROM orders JOIN (VALUES {}) v (id, name) ON id = buyer"
    orders = Orders(inlet, kafka)
    orders.flags.append("-Dtable.exec.state.ttl=1ms")
    orders.catch_up(named.format("('a', 'ann')"))
    orders.send(("a", 1))
    orders.catch_up(named.format("('a', 'ann')"))
    assert orders.result() == {"ann": 1}
    edited = named.format("('a', 'amy'), ('b', 'bob')")
    assert "starts VALUES" in orders.catch_up(edited, "--discard-state").stderr
    orders.send(("a", 2), ("b", 4))
    orders.catch_up(edited)
    assert orders.result() == {"ann": 1, "amy": 2, "bob": 4}


def test_the_tables_of_a_union_and_the_time_zone_are_part_of_the_state(inlet, kafka):
    orders = Orders(inlet, kafka)
    orders.views = kafka.create_topic().table("refunds", "amount BIGINT")
    net = """SELECT FROM_UNIXTIME(amount), SUM(amount) FROM (SELECT amount FROM {}
        UNION ALL SELECT -amount FROM {}) GROUP BY FROM_UNIXTIME(amount)"""
    orders.catch_up(net.format("orders", "refunds"))
    assert "does not fit" in orders.refusal(net.format("refunds", "orders"))
    zone = "-Dtable.local-time-zone=Pacific/Chatham"
    assert "does not fit" in orders.refusal(net.format("orders", "refunds"), zone)


def test_the_state_is_in_the_checkpoint_directory(inlet, kafka):
    orders = Orders(inlet, kafka)
    orders.flags.append(f"-Dexecution.checkpointing.dir=file://{orders.root}/checkpoints")
    for _ in range(2):
        orders.send(("ann", 1))
        orders.catch_up()
    assert orders.result() == {"ann": 2}
    shutil.rmtree(inlet.directory / "checkpoints")
    assert "--resume" in orders.refusal()
    assert "is missing" in orders.refusal(TOTALS, "--resume")


def test_a_fresh_start_leaves_no_old_state(orders):
    old = state_files(orders)
    for file in (orders.inlet.directory / "result").glob("part-*"):
        file.unlink()
    orders.catch_up(COUNTS, "--fresh")
    assert orders.result() == {"ann": 3, "bob": 1, "cy": 1}
    assert not set(old) & set(state_files(orders))


@pytest.mark.parametrize("harm", ["missing", "cut", "flipped"])
def test_a_damaged_state_file_is_named_and_nothing_is_deleted(orders, harm):
    [file] = state_files(orders, "*.sst")
    whole = file.read_bytes()
    file.unlink()
    if harm != "missing":
        file.write_bytes(whole[:-1] if harm == "cut" else bytes([whole[0] ^ 1]) + whole[1:])
    left = state_files(orders)
    assert f"{file} is {'missing' if harm == 'missing' else 'damaged'}" in orders.refusal()
    assert state_files(orders) == left
    file.write_bytes(whole)
    orders.catch_up()
    assert orders.result() == {"ann": 13, "bob": 2, "cy": 16}


def test_a_job_goes_on_without_a_lost_file_if_told_to(orders):
    state_files(orders, "*.sst")[0].unlink()
    assert "with empty state" in orders.catch_up(TOTALS, "--discard-state").stderr
    assert orders.rows() == Counter([("ann", 5), ("bob", 2), ("ann", 8), ("cy", 16)])


def test_a_full_local_disk_stops_the_job_cleanly(orders):
    scratch = orders.inlet.directory / "scratch"
    run = orders.start(TOTALS, f"-Dio.tmp.dirs={scratch}")
    run.until(lambda: "cy" in orders.result())
    # The next file that the state writes is a link to the device that is always full.
    [database] = scratch.glob("*/state*")
    (database / "incoming").symlink_to("/dev/full")
    orders.send(("bob", 32))
    result = run.wait(check=False)
    assert result.exit_code == 1
    assert "No space left" in result.stderr
    assert "io.tmp.dirs" in result.stderr
    assert list(scratch.iterdir()) == []
    orders.catch_up()
    assert orders.result() == {"ann": 13, "bob": 34, "cy": 16}


def test_old_state_files_are_deleted(orders):
    run = orders.start()
    for total in range(3, 43):
        orders.send(("bob", 1))
        run.until(lambda total=total: orders.result()["bob"] == total)
    run.stop()
    assert len(state_files(orders)) < 20


def test_a_job_whose_state_only_grows_says_so(inlet, kafka):
    orders = Orders(inlet, kafka)
    assert "SET 'table.exec.state.ttl'" in orders.catch_up().stderr
    assert "grows" not in orders.catch_up(TOTALS, "-Dtable.exec.state.ttl=1d").stderr
    assert "grows" not in orders.catch_up(PER_MINUTE, "--discard-state").stderr


def test_a_hot_key_that_fans_out_fits_into_the_least_memory(inlet, kafka):
    orders = Orders(inlet, kafka)
    orders.send(*[("ann" * 40, 1)] * 2500)
    flags = ("-Dinlet.memory.limit=128mb", "-Dtable.exec.mini-batch.enabled=true")
    run = orders.start(PAIRS, *flags)
    run.until(lambda: orders.result() == {"ann" * 40: 2500**2})
    # The pairs alone are 750 MB.
    assert peak_bytes(run) < 200 << 20
    run.stop()


def peak_bytes(run):
    with open(f"/proc/{run.process.pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


@pytest.mark.parametrize("store", ["hdfs", "s3"])
def test_the_state_outlives_the_machine(inlet, kafka, request, store, tmp_path):
    files = request.getfixturevalue(store)
    orders = Orders(inlet, kafka)
    orders.root = files.new_directory()
    orders.flags += files.flags if store == "s3" else []
    orders.env = {"HADOOP_CONF_DIR": str(files.conf_dir)} if store == "hdfs" else {}
    for tasks in (2, 3, 1):
        orders.send(("ann", 1), ("bob", tasks))
        orders.catch_up(PAIRS, f"-Dparallelism.default={tasks}")
        shutil.rmtree(inlet.home)
    copy = files.download(f"{orders.root}/result", tmp_path / "copy")
    assert fold(changes_in(copy, ["name", "n"])) == Counter([("ann", 9), ("bob", 6)])


def test_state_moves_to_a_cluster_survives_a_worker_and_comes_back(orders, cluster):
    here = [*orders.flags]
    orders.flags += [*cluster.place.flags, "-Dparallelism.default=3"]
    orders.env = cluster.place.env
    run = orders.start(TOTALS, other=PER_MINUTE)
    run.until(lambda: orders.result() == {"ann": 13, "bob": 2, "cy": 16}, timeout=120)
    cluster.workers()[-1].kill()
    orders.send(("bob", 32, 61))
    run.until(lambda: orders.result("other") == {"0": 31}, timeout=120)
    run.stop()
    orders.flags, orders.env = here, {}
    orders.send(("cy", 64, 62))
    orders.catch_up(TOTALS, "--drain", other=PER_MINUTE)
    assert orders.result() == {"ann": 13, "bob": 34, "cy": 80}
    assert orders.result("other") == {"0": 31, "1": 96}
