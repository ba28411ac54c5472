"""Killed and stalled jobs, and servers that go away or hang."""

import random
import signal
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from harness.bad_rows import crash, error_of
from harness.jdbc import JdbcDatabase, on_both, only_postgres

QUICK = "SET 'execution.checkpointing.interval' = '100 ms'; SET 'inlet.lease.timeout' = '1 s';\n"
IMPATIENT = {"connection.max-retry-timeout": "2 s"}
ONCE = {"inlet.jdbc.delivery-guarantee": "exactly-once"}


class Shop:
    """Orders in Kafka, which one job logs exactly once and sums up in two reports."""

    def __init__(self, inlet, db, kafka, settings=QUICK):
        self.db, self.topic, self.orders = db, kafka.create_topic(partitions=2), []
        self.random = random.Random(7)
        db.run(
            "CREATE TABLE log (id INT, item INT, amount INT)",
            "CREATE TABLE totals (item INT PRIMARY KEY, amount INT)",
            "CREATE TABLE counts (orders BIGINT PRIMARY KEY, items BIGINT)",
        )
        columns = "id INT, item INT, amount INT"
        self.script = inlet.script_file(
            settings
            + self.topic.table("orders", columns)
            + db.table("log", columns, IMPATIENT | ONCE)
            + db.table("totals", "item INT PRIMARY KEY NOT ENFORCED, amount INT", IMPATIENT)
            + db.table("counts", "orders BIGINT PRIMARY KEY NOT ENFORCED, items BIGINT", IMPATIENT)
            + """EXECUTE STATEMENT SET BEGIN
            INSERT INTO log SELECT * FROM orders;
            INSERT INTO totals SELECT item, SUM(amount) FROM orders GROUP BY item;
            INSERT INTO counts SELECT n, COUNT(*)
              FROM (SELECT COUNT(*) AS n FROM orders GROUP BY item) GROUP BY n;
            END"""
        )

    def sell(self, count=100):
        new = [
            (len(self.orders) + n, self.random.randrange(300), self.random.choice((-1, 1)))
            for n in range(count)
        ]
        self.orders += new
        records = [{"id": number, "item": item, "amount": amount} for number, item, amount in new]
        self.topic.produce(*records, partition=self.random.randrange(2))

    def has_logged_all(self):
        return self.db.run("SELECT COUNT(*) FROM log")[0][0] >= len(self.orders)

    def check(self):
        totals = Counter()
        for _, item, amount in self.orders:
            totals[item] += amount
        counts = Counter(Counter(item for _, item, _ in self.orders).values())
        assert self.db.rows("log") == self.orders
        assert self.db.rows("totals") == sorted(totals.items())
        assert self.db.rows("counts") == sorted(counts.items())


def problem(inlet):
    return " ".join(job["problem"] or "" for job in inlet.status())


@contextmanager
def hanging(server):
    def signal_all(number):
        server.process.send_signal(number)
        for session in server.process.children():
            with suppress(psutil.NoSuchProcess):
                session.send_signal(number)

    signal_all(signal.SIGSTOP)
    try:
        yield
    finally:
        signal_all(signal.SIGCONT)


def survive_kills(inlet, shop, kills):
    """Half of the kills come at random moments, and half within a commit."""
    points = ["jdbc.written", "jdbc.committed", "jdbc.unstaged", "commit.flushed", "commit.saved"]
    for kill in range(kills):
        flags = ("-D", f"parallelism.default={shop.random.randint(1, 3)}")
        point = f"{points[kill // 2 % len(points)]}:{shop.random.randint(1, 5)}"
        job = inlet.start(shop.script, *flags, env={"INLET_CRASH_AT": point} if kill % 2 else None)
        end = time.monotonic() + (60 if kill % 2 else shop.random.uniform(0.2, 1))
        while job.running and time.monotonic() < end:
            shop.sell()
            time.sleep(0.02)
        assert job.kill().exit_code == -signal.SIGKILL, job.log


def set_read_only(db, value):
    if db.is_mysql:
        db.run(f"SET GLOBAL super_read_only = {value}, GLOBAL read_only = {value}")
    else:
        db.run(
            f"ALTER SYSTEM SET default_transaction_read_only = {value}", "SELECT pg_reload_conf()"
        )


def survive_a_restart(inlet, shop):
    job = inlet.start(shop.script)
    job.until(shop.has_logged_all)
    shop.sell(5000)
    shop.db.server.kill()
    shop.sell()
    job.until(lambda: "cannot connect to" in problem(inlet))
    shop.db.server.start()
    job.until(shop.has_logged_all)
    job.stop()


@pytest.fixture(params=["mysql", "postgres"])
def own_db(request, private_stack):
    """A database on a server that the test may break."""
    return JdbcDatabase(private_stack, request.param)


def test_reports_are_right_after_kills_and_faults_of_the_server(inlet, own_db, kafka):
    shop = Shop(inlet, own_db, kafka)
    survive_kills(inlet, shop, 6)
    survive_a_restart(inlet, shop)

    set_read_only(own_db, "ON")
    job = inlet.start(shop.script)
    job.until(lambda: "resumes from checkpoint" in job.log)
    shop.sell()
    job.until(lambda: "read-only" in problem(inlet))
    set_read_only(own_db, "OFF")
    job.until(shop.has_logged_all)
    with hanging(own_db.server):
        shop.sell()
        job.until(lambda: "trying again" in problem(inlet))
        assert job.stop(check=False).exit_code == 1
    inlet.run(shop.script, "--catch-up")
    shop.check()


@pytest.mark.wide
def test_reports_are_right_after_50_kills_and_a_restart(inlet, own_db, kafka):
    shop = Shop(inlet, own_db, kafka)
    survive_kills(inlet, shop, 25)
    survive_a_restart(inlet, shop)
    survive_kills(inlet, shop, 25)
    inlet.run(shop.script, "--catch-up")
    shop.check()


@only_postgres
@pytest.mark.parametrize(("guarantee", "stale"), [(None, []), ("at-least-once", [("Oslo", 1)])])
def test_a_row_that_the_repeated_stream_never_gives(inlet, db, kafka, guarantee, stale):
    """The shop moves between the crash and the next run, which so counts its order elsewhere."""
    db.run(
        "CREATE TABLE shops AS SELECT 1 AS id, 'Oslo' AS city",
        "CREATE TABLE sales (city TEXT PRIMARY KEY, n BIGINT)",
    )
    topic = kafka.create_topic()
    columns = "city STRING PRIMARY KEY NOT ENFORCED, n BIGINT"
    script = topic.table("orders", "shop INT, pt AS PROCTIME()")
    script += db.table("shops", "id INT, city STRING")
    script += db.table("sales", columns, {"inlet.jdbc.delivery-guarantee": guarantee})
    script += """INSERT INTO sales SELECT city, COUNT(*)
        FROM orders JOIN shops FOR SYSTEM_TIME AS OF pt ON id = shop GROUP BY city"""
    topic.produce({"shop": 1})
    crash(inlet, script, "commit.flushed", "--catch-up")
    db.run("UPDATE shops SET city = 'Rome'")
    inlet.run(script, "--catch-up")
    assert db.rows("sales") == [*stale, ("Rome", 1)]


def test_a_lookup_and_a_scan_wait_for_their_server(inlet, private_stack, kafka):
    db = JdbcDatabase(private_stack, "postgres")
    db.run(
        "CREATE TABLE dim AS SELECT 1 AS k",
        "CREATE VIEW slow AS SELECT k FROM dim WHERE pg_advisory_lock_shared(1)::text = ''",
    )
    topic = kafka.create_topic()
    out = "CREATE TEMPORARY TABLE shown (k INT) WITH ('connector' = 'print');\n"
    lookup = (
        QUICK + topic.table("src", "k INT, pt AS PROCTIME()") + db.table("dim", "k INT", IMPATIENT)
    )
    lookup += (
        f"{out} INSERT INTO shown SELECT d.k FROM src JOIN dim FOR SYSTEM_TIME AS OF pt d USING (k)"
    )
    job = inlet.start(lookup)
    topic.produce({"k": 1})
    job.until(lambda: job.stdout)
    db.server.stop()
    topic.produce({"k": 1})
    job.until(lambda: "cannot connect to PostgreSQL" in problem(inlet))
    db.server.start()
    job.until(lambda: job.stdout.count("\n") >= 2)
    job.stop()

    with closing(db.connect()) as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        table = db.table("slow", "k INT", {"connection.max-retry-timeout": "4 s"})
        job = inlet.start(f"{table}{out} INSERT INTO shown SELECT * FROM slow")
        job.until(lambda: db.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory'"))
        with hanging(db.server):
            job.until(lambda: "has not answered" in problem(inlet))
    assert job.wait().stdout == "+I[1]\n"


@on_both
@pytest.mark.parametrize("locked", ["dim", "t"])
def test_a_wait_for_a_lock_shows_in_the_status(inlet, db, kafka, locked):
    db.run("CREATE TABLE dim AS SELECT 1 AS k", "CREATE TABLE t (id INT PRIMARY KEY)")
    topic = kafka.create_topic()
    script = QUICK + topic.table("src", "id INT, k INT, pt AS PROCTIME()")
    script += db.table("dim", "k INT") + db.table("t", "id INT PRIMARY KEY NOT ENFORCED")
    script += "INSERT INTO t SELECT id FROM src JOIN dim FOR SYSTEM_TIME AS OF pt USING (k)"
    job = inlet.start(script)
    topic.produce({"id": 1, "k": 1})
    job.until(lambda: db.rows("t"))
    with closing(db.connect()) as holder, holder.cursor() as cursor:
        cursor.execute(
            db.pick(mysql=f"LOCK TABLES {locked} WRITE", postgres=f"BEGIN; LOCK TABLE {locked}")
        )
        topic.produce({"id": 2, "k": 1})
        # Other statements wait 30 s for a lock.
        job.until(lambda: "timeout" in problem(inlet), timeout=25)
    job.until(lambda: len(db.rows("t")) == 2 and not problem(inlet))
    job.stop()


@on_both
def test_a_stalled_instance_writes_nothing_after_its_successor(inlet, db, kafka):
    shop = Shop(inlet, db, kafka)
    shop.sell()
    stalled = inlet.start(shop.script)
    stalled.until(lambda: db.rows("counts"))
    blocked = db.pick(
        mysql="SELECT 1 FROM information_schema.processlist WHERE info LIKE '%INTO `%`.`totals`%'"
        " AND db = DATABASE() AND id <> CONNECTION_ID()",
        postgres="SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        " AND datname = current_database()",
    )
    # The instance stops in the middle of a transaction, and keeps its locks.
    with closing(db.connect()) as rival, rival.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("SELECT * FROM totals FOR UPDATE")
        shop.sell()
        stalled.until(lambda: db.run(blocked))
        stalled.send(signal.SIGSTOP)
    shop.sell(1000)
    inlet.run(shop.script, "--catch-up")
    shop.check()
    stalled.send(signal.SIGCONT)
    assert stalled.wait(check=False).exit_code == 1
    shop.check()


@only_postgres
def test_a_staged_file_that_is_gone_is_not_taken_for_written(inlet, db, kafka):
    # A quick first checkpoint could come before any row.
    shop = Shop(inlet, db, kafka, settings="")
    shop.sell()
    crash(inlet, shop.script, "commit.saved", "--catch-up")
    files = {path: path.read_bytes() for path in inlet.home.rglob("jdbc-*.arrows")}
    for path in files:
        path.unlink()
    assert "holds rows of the saved checkpoint and is gone" in error_of(inlet, shop.script)
    for path, content in files.items():
        path.write_bytes(content)
    inlet.run(shop.script, "--catch-up")
    shop.check()
    assert not list(inlet.home.rglob("jdbc-*.arrows"))


@only_postgres
def test_a_slow_database_slows_the_job_down(inlet, db):
    db.run("CREATE TABLE t (n BIGINT PRIMARY KEY)")
    patient = {"connection.max-retry-timeout": "60 s"}
    script = f"""{QUICK} {db.table("t", "n BIGINT PRIMARY KEY NOT ENFORCED", patient)}
        CREATE TEMPORARY TABLE numbers (n BIGINT)
          WITH ('connector' = 'datagen', 'rows-per-second' = '100000000');
        INSERT INTO t SELECT * FROM numbers"""
    with closing(db.connect()) as holder:
        holder.execute("BEGIN; LOCK TABLE t IN SHARE MODE")
        job = inlet.start(script, "-D", "parallelism.default=1")
        job.until(lambda: db.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'relation'"))
        before = len(list(inlet.home.rglob("jdbc-*.arrows")))
        time.sleep(2)
        assert len(list(inlet.home.rglob("jdbc-*.arrows"))) <= before + 2
        job.kill()
