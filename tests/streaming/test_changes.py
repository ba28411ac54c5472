"""Change streams where the order, the time or the key of a change is easily lost."""

import time
from collections import Counter

import pytest

from harness import read_with_hudi_rs
from harness.orders import UPSERTS, Orders

MINI_BATCH = ("-Dtable.exec.mini-batch.enabled=true", "-Dtable.exec.mini-batch.allow-latency=1h")
LATEST = """SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY buyer ORDER BY ts DESC) AS n
    FROM orders) WHERE n {}"""
KEYED = "id STRING, n BIGINT, PRIMARY KEY (id) NOT ENFORCED"
CHANGES = {"format": "changelog-json"}
MIDNIGHT = 1772668800_000


@pytest.fixture
def orders(inlet, kafka):
    return Orders(inlet, kafka)


def change(kind, **row):
    return {"op": kind, "data": row}


def test_a_mini_batch_lets_no_watermark_overtake_its_rows(orders, kafka):
    topic = kafka.create_topic()
    orders.views = topic.table(
        "prices", f"{KEYED}, ts TIMESTAMP(3), WATERMARK FOR ts AS ts", UPSERTS
    )
    for name, minute in ("a", 0), ("b", 0), ("c", 2):
        topic.produce({"id": name, "n": 1, "ts": f"2026-03-05 00:0{minute}:00"}, key={"id": name})
    query = "SELECT 'all', SUM(n) FROM prices GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)"
    orders.catch_up(query, *MINI_BATCH, "-Dpipeline.auto-watermark-interval=0ms")
    assert orders.result() == {"all": 2}


def test_a_mini_batch_keeps_every_version_of_a_view(orders):
    orders.views = f"CREATE VIEW latest AS {LATEST.format('= 1')};"
    orders.send(("ann", 1, 1), ("ann", 2, 10), ("ann", 3, 20))
    query = """SELECT CAST(o.amount AS STRING), l.amount FROM orders o
        LEFT JOIN latest FOR SYSTEM_TIME AS OF o.ts l ON o.buyer = l.buyer"""
    orders.catch_up(query, "--drain", *MINI_BATCH)
    assert orders.result() == {"1": 1, "2": 2, "3": 3}


def test_a_tombstone_ends_a_version_at_its_own_time(orders, kafka):
    topic = kafka.create_topic()
    columns = f"{KEYED}, ts TIMESTAMP(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts"
    orders.views = topic.table("prices", columns, UPSERTS)
    topic.produce({"id": "ann", "n": 7}, key={"id": "ann"}, timestamp=MIDNIGHT + 1000)
    topic.produce(None, key={"id": "ann"}, timestamp=MIDNIGHT + 10_000)
    orders.send(("ann", 1, 5), ("ann", 2, 15))
    query = """SELECT CAST(amount AS STRING), n FROM orders o
        LEFT JOIN prices FOR SYSTEM_TIME AS OF o.ts ON buyer = id"""
    orders.catch_up(query, "--drain", "-Dtable.local-time-zone=UTC")
    assert orders.result() == {"1": 7, "2": None}


def test_a_repeated_insert_replaces_its_row_in_a_join(orders, kafka):
    topic = kafka.create_topic()
    orders.views = topic.table("prices", KEYED, CHANGES)
    query = "SELECT buyer, n FROM orders LEFT JOIN prices ON buyer = id"
    orders.send(("ann", 1), ("bob", 1))
    orders.catch_up(query)
    topic.produce(change("+I", id="ann", n=1), change("+I", id="ann", n=2))
    topic.produce(*(change(kind, id="bob", n=3) for kind in ("+I", "+I", "-D")))
    orders.catch_up(query)
    assert orders.result() == {"ann": 2, "bob": None}


def test_a_list_expires_only_with_its_group(orders):
    query = "SELECT LISTAGG(CAST(amount AS STRING)), COUNT(*) FROM orders GROUP BY buyer"
    run = orders.start(query, "-Dtable.exec.state.ttl=2s")
    for amount in range(1, 7):
        orders.send(("ann", amount))
        run.until(lambda amount=amount: any(str(amount) in name for name, _ in orders.rows()))
        time.sleep(0.4)
    assert all(len(name.split(",")) == count for name, count in orders.rows())


def test_a_top_n_ranks_rows_of_one_time_by_their_arrival(orders):
    orders.send(("ann", 1, 5), ("ann", 2, 5), ("ann", 3, 5))
    orders.catch_up(f"SELECT CAST(n AS STRING), amount FROM ({LATEST.format('<= 2')})")
    assert orders.result() == {"1": 1, "2": 2}


def test_a_processing_time_does_not_hide_a_row_from_its_retraction(orders, kafka):
    topic = kafka.create_topic()
    orders.views = topic.table("prices", "id STRING, n BIGINT, pt AS PROCTIME()", CHANGES)
    query = """SELECT id, n + YEAR(pt) / 10000 FROM (SELECT *,
        ROW_NUMBER() OVER (PARTITION BY id ORDER BY pt DESC) AS place FROM prices)
        WHERE place = 1"""
    for kind, expected in ("+I", {"ann": 1}), ("-D", {}):
        topic.produce(change(kind, id="ann", n=1))
        orders.catch_up(query)
        assert orders.result() == expected


def test_a_row_that_moves_between_the_tables_of_a_union_stays(inlet, kafka):
    old, new, sink = (kafka.create_topic() for _ in range(3))
    tables = old.table("a", KEYED, CHANGES) + new.table("b", KEYED, CHANGES)
    script = f"{tables}{sink.table('s', KEYED, UPSERTS)} INSERT INTO s TABLE a UNION ALL TABLE b;"
    for topic, kind, number in (old, "+I", 1), (new, "+I", 2), (old, "-D", 1):
        topic.produce(change(kind, id="ann", n=number))
        inlet.run(script, "--catch-up")
    assert sink.records()[-1].value == b'{"id":"ann","n":2}'


def test_a_joined_row_leaves_its_old_partition_at_any_parallelism(inlet, kafka):
    orders, buyers = kafka.create_topic(), kafka.create_topic()
    script = f"""{orders.table("o", f"{KEYED}, stage STRING", CHANGES)}
        {buyers.table("b", "buyer BIGINT")}
        CREATE TABLE lake ({KEYED}, stage STRING) PARTITIONED BY (stage) WITH (
          'connector' = 'hudi', 'path' = '{inlet.directory}/lake', 'index.type' = 'BUCKET');
        INSERT INTO lake SELECT id, buyer, stage FROM o LEFT JOIN b ON n = buyer;"""
    rows = [{"id": str(n), "n": n, "stage": "new"} for n in range(40)]
    orders.produce(*(change("+I", **row) for row in rows))
    inlet.run(script, "--catch-up", "-Dparallelism.default=2")
    for row in rows:
        orders.produce(change("-U", **row), change("+U", **row | {"n": 99, "stage": "paid"}))
    inlet.run(script, "--catch-up", "-Dparallelism.default=2")
    stored = read_with_hudi_rs(inlet.directory / "lake")
    assert Counter(row["stage"] for row in stored) == {"paid": 40}


@pytest.mark.parametrize(
    ("limit", "first", "later"),
    [
        ("LIMIT 2", ["ann 7", "ann 5", "bob 1"], ["ann 9", "ann 7", "bob 2", "bob 1"]),
        ("LIMIT 1 OFFSET 1", ["ann 5"], ["ann 7", "bob 1"]),
    ],
)
def test_a_correlated_limit_is_a_top_n_for_each_row(orders, limit, first, later):
    query = f"""SELECT b.buyer || ' ' || CAST(amount AS STRING), amount
        FROM (SELECT DISTINCT buyer FROM orders) b,
        LATERAL (SELECT amount FROM orders WHERE buyer = b.buyer ORDER BY amount DESC {limit})"""
    orders.send(("ann", 5), ("bob", 1), ("ann", 3), ("ann", 7))
    orders.catch_up(query)
    assert set(orders.result()) == set(first)
    orders.send(("ann", 9), ("bob", 2))
    orders.catch_up(query, "-Dparallelism.default=3")
    assert set(orders.result()) == set(later)
