"""Streams that look their keys up in a table, while that table changes."""

import json
import random
from collections import Counter

import pytest

from harness.jdbc import JdbcDatabase
from harness.orders import UPSERTS, Orders
from harness.tables import file_table

RETRY = """/*+ LOOKUP('table' = 'b', 'retry-predicate' = 'lookup_miss',
    'retry-strategy' = 'fixed_delay', 'fixed-delay' = '{}', 'max-attempts' = '{}') */"""
CLOCKED = "CREATE VIEW o AS SELECT *, PROCTIME() AS pt FROM orders;"
LOOK_UP = "JOIN buyers FOR SYSTEM_TIME AS OF o.pt b ON"


@pytest.fixture
def db(shared_stack):
    return JdbcDatabase(shared_stack, "postgres")


@pytest.fixture
def orders(inlet, kafka, db):
    db.run("CREATE TABLE buyers (name VARCHAR(20) PRIMARY KEY, city VARCHAR(20), tier INT)")
    db.insert("buyers", [("ann", "Oslo", 1), ("bob", "Rome", 2)])
    buyers = db.table("buyers", "name STRING, city STRING, tier INT")
    orders = Orders(inlet, kafka)
    orders.views = CLOCKED + buyers.replace("TEMPORARY ", "")
    return orders


@pytest.fixture
def shops(inlet):
    """A table of files, and rows to look up in it."""
    rows = [(1, "a", 5), (2, "a", 6), (2, "b", 7), (None, "a", 8)]
    lines = [json.dumps(dict(zip(("id", "kind", "size"), row, strict=True))) for row in rows]
    (inlet.directory / "shops").mkdir()
    (inlet.directory / "shops" / "rows.json").write_text("\n".join(lines))
    # The ratio fails on the row that no key finds.
    columns = """id INT, kind STRING, size INT, label AS COALESCE(kind, '?') || '!',
        now AS PROCTIME(), ratio AS 6 / (8 - size)"""
    return f"""{file_table("shops", columns, "shops", "json").replace("TABLE", "TEMPORARY TABLE")}
        CREATE TEMPORARY VIEW big AS SELECT id, size * 10 AS size FROM shops WHERE size > 5;
        CREATE TEMPORARY VIEW v AS SELECT *, PROCTIME() AS pt
        FROM (VALUES (1), (2), (3), (4294967297), (CAST(NULL AS BIGINT))) AS t (k);"""


UNMATCHED = [(3, None), (4294967297, None), (None, None)]


@pytest.mark.parametrize(
    ("value", "join", "expected"),
    [
        ("size", "JOIN shops {} k = id", [(1, 5), (2, 6), (2, 7)]),
        ("label", "LEFT JOIN shops {} k = id", [(1, "a!"), (2, "a!"), (2, "b!"), *UNMATCHED]),
        ("size", "LEFT JOIN shops {} k = id AND kind = 'b'", [(1, None), (2, 7), *UNMATCHED]),
        ("size", "LEFT JOIN shops {} k = id AND size = k + 4", [(1, 5), (2, 6), *UNMATCHED]),
        ("size", "LEFT JOIN shops {} k = id AND k > 1", [(1, None), (2, 6), (2, 7), *UNMATCHED]),
        ("size", "JOIN shops {} id = 1 AND k < 3", [(1, 5), (2, 5)]),
        ("size", "JOIN shops {} CAST(k AS DECIMAL(20, 1)) / 2 = id", [(2, 5)]),
        ("size", "JOIN shops FOR SYSTEM_TIME AS OF now ON k = id AND k = 1", [(1, 5)]),
        ("size", "JOIN shops {} (k = id AND size = 5) OR (k = id AND size = 7)", [(1, 5), (2, 7)]),
        ("size", "JOIN shops {} k = id AND 2 / (8 - size) = 2", [(2, 7)]),
        ("ratio", "JOIN shops {} k = id", [(1, 2), (2, 3), (2, 6)]),
        ("size", "JOIN big {} k = id", [(2, 60), (2, 70)]),
    ],
)
def test_a_lookup_gives_what_a_plain_join_would(inlet, shops, value, join, expected):
    query = f"{shops} SELECT k, {value} FROM v {join.format('FOR SYSTEM_TIME AS OF pt ON')};"
    for parallelism in (1, 3):
        rows = inlet.query(query, f"-Dparallelism.default={parallelism}")
        assert Counter(tuple(row.values()) for row in rows) == Counter(expected)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("* FROM v JOIN shops {} k > id", "needs an equality in ON with a stored column of"),
        ("* FROM v JOIN shops {} k = id + 1", "put any CAST or function on the other side"),
        ("* FROM v RIGHT JOIN shops {} k = id", "only on the right of a JOIN or a LEFT JOIN"),
        ("* FROM v JOIN sums {} k = id", "a view that only selects from one and filters it"),
        ("* FROM v JOIN endless {} k = id", "connector 'datagen' does not find rows by key"),
        ("* FROM v JOIN shops FOR SYSTEM_TIME AS OF NOW() ON k = id", "a column AS PROCTIME()"),
        ("* FROM v JOIN shops FOR SYSTEM_TIME AS OF tp ON k = id", "unknown column 'tp'"),
        ("/*+ LOOKUP('table' = 'shop') */ * FROM v JOIN shops {} k = id", "did you mean 'shops'"),
        ("/*+ LOOKUP('async' = 'true') */ * FROM v JOIN shops {} k = id", "must name its 'table'"),
        (
            "/*+ LOOKUP('table' = 'shops', 'max-attempts' = '3') */ * FROM v JOIN shops {} k = id",
            "needs all of 'retry-predicate'",
        ),
    ],
)
def test_what_cannot_be_looked_up_is_refused_with_the_fix(inlet, shops, query, message):
    script = f"""{shops}
        CREATE TEMPORARY VIEW sums AS SELECT id, SUM(size) s FROM shops GROUP BY id;
        CREATE TEMPORARY TABLE endless (id INT) WITH ('connector' = 'datagen');
        SELECT {query.format("FOR SYSTEM_TIME AS OF pt ON")};"""
    result = inlet.run(script, check=False)
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_bad_record_of_the_table_is_named(inlet, shops):
    (inlet.directory / "shops" / "more.json").write_text('{"id": 3}\n{"id": "x"}\n')
    query = shops + "SELECT k FROM v JOIN shops {} FOR SYSTEM_TIME AS OF pt ON k = id AND k > 2;"
    error = inlet.run(query.format(""), check=False).stderr
    assert "more.json:2" in error
    assert "json.ignore-parse-errors" in error
    skipping = "/*+ OPTIONS('json.ignore-parse-errors' = 'true') */"
    assert inlet.query(query.format(skipping)) == [{"k": 3}]


def test_a_table_that_outgrows_memory_is_refused_with_a_way_out_that_works(inlet, shops):
    with (inlet.directory / "shops" / "more.json").open("w") as file:
        file.writelines(f'{{"id": {row + 9}, "kind": "{"k" * 500}"}}\n' for row in range(200_000))
    query = shops + "SELECT MAX(kind) AS kind FROM v JOIN shops {} ON k = id;"
    limit = "-Dinlet.memory.limit=200mb"
    error = inlet.run(query.format("FOR SYSTEM_TIME AS OF pt"), limit, check=False).stderr
    assert "does not fit into memory" in error
    assert "join it without FOR SYSTEM_TIME AS OF" in error
    assert inlet.query(query.format(""), limit) == [{"kind": "b"}]


def test_check_tries_a_table_that_is_looked_up(inlet, shops, db):
    script = shops + db.table("absent", "id INT") + file_table("gone", "id INT", "gone", "json")
    for table in ("shops", "absent", "gone"):
        query = f"SELECT k FROM v JOIN {table} FOR SYSTEM_TIME AS OF pt ON k = id;"
        result = inlet.command("check", inlet.script_file(script + query), check=False)
        assert (result.exit_code, table in result.stderr) == (
            (0, False) if table == "shops" else (1, True)
        )


def test_each_row_meets_the_table_as_it_is_then(orders, db):
    run = orders.start(f"SELECT city, amount FROM o {LOOK_UP} buyer = name")
    orders.send(("ann", 1), ("cy", 2))
    run.until(lambda: orders.result() == {"Oslo": 1})
    db.run("UPDATE buyers SET city = 'Bergen' WHERE name = 'ann'")
    orders.send(("ann", 3))
    run.until(lambda: orders.result() == {"Oslo": 1, "Bergen": 3})


def test_the_database_decides_what_equals_a_constant_key(orders, db):
    db.run("ALTER TABLE buyers ALTER city TYPE CHAR(9)")
    orders.send(("ann", 1), ("bob", 2))
    orders.catch_up(f"SELECT buyer, amount FROM o {LOOK_UP} buyer = name AND city = 'Oslo'")
    assert orders.result() == {"ann": 1}


def test_a_row_that_fails_a_condition_is_no_miss_to_retry(orders):
    orders.send(("ann", 1), ("bob", 2))
    hint = RETRY.format("1 h", 9)
    orders.catch_up(f"SELECT {hint} buyer, amount FROM o {LOOK_UP} buyer = name AND tier > 1")
    assert orders.result() == {"bob": 2}


@pytest.mark.parametrize("table_type", ["COPY_ON_WRITE", "MERGE_ON_READ"])
def test_a_hudi_row_that_loses_its_match_leaves_the_result(inlet, orders, db, table_type):
    db.run("CREATE TABLE wide (id INT PRIMARY KEY, city TEXT)")
    tables = f"""CREATE TEMPORARY TABLE sales (id INT PRIMARY KEY NOT ENFORCED, buyer STRING) WITH (
        'connector' = 'hudi', 'path' = 'sales', 'table.type' = '{table_type}',
        'read.streaming.enabled' = 'true', 'read.start-commit' = 'earliest');"""
    tables += db.table("buyers", "name STRING PRIMARY KEY NOT ENFORCED, city STRING")
    tables += db.table("wide", "id INT PRIMARY KEY NOT ENFORCED, city STRING")
    job = inlet.script_file(f"""{tables} INSERT INTO wide SELECT id, city
        FROM (SELECT *, PROCTIME() AS pt FROM sales) o {LOOK_UP} buyer = name;""")
    for buyer, expected in ("ann", [(1, "Oslo")]), ("cy", []):
        inlet.run(f"{tables} INSERT INTO sales VALUES (1, '{buyer}');")
        inlet.run(job, "--catch-up")
        assert db.rows("wide") == expected


def test_a_retry_waits_for_the_row_says_so_and_makes_no_row_late(inlet, orders, db):
    orders.views += f"""CREATE VIEW joined AS SELECT {RETRY.format("100 ms", 3000)} city, amount, ts
        FROM o {LOOK_UP} buyer = name;"""
    query = "SELECT city, SUM(amount) FROM joined GROUP BY city, TUMBLE(ts, INTERVAL '1' MINUTE)"
    orders.send(("cy", 1, 1), ("ann", 2, 2), ("bob", 4, 70))
    run = orders.start(query)

    def waiting():
        return [step["waiting"] for job in inlet.status() for step in job["operators"]]

    run.until(lambda: any("3 rows" in text and "LOOKUP" in text for text in waiting() if text))
    db.insert("buyers", [("cy", "Lima", 3)])
    run.until(lambda: orders.result() == {"Lima": 1, "Oslo": 2})


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_rows_that_wait_for_a_retry_are_neither_lost_nor_doubled(inlet, orders, ending):
    query = f"""SELECT {RETRY.format("500 ms", 3)} buyer, CAST(tier AS BIGINT)
        FROM o LEFT {LOOK_UP} buyer = name"""
    orders.send(("cy", 1), ("ann", 2))
    run = orders.start(query)
    run.until(lambda: any(job["rows_read"] for job in inlet.status()))
    getattr(run, ending)()
    orders.catch_up(query)
    assert orders.result() == {"cy": None, "ann": 1}


def test_tasks_anywhere_look_up_a_database_and_files(orders, place):
    (orders.inlet.directory / "tiers").write_text("1,10\n2,20\n")
    orders.views += file_table("tiers", "id INT, rate INT", f"{orders.root}/tiers", "csv")
    orders.flags += [*place.flags, "-Dparallelism.default=2"]
    orders.env = dict(place.env)
    orders.send(("ann", 1), ("bob", 2), ("cy", 3))
    orders.catch_up(f"""SELECT {RETRY.format("100 ms", 2)} city, amount * rate
        FROM o {LOOK_UP} buyer = name JOIN tiers FOR SYSTEM_TIME AS OF o.pt t ON tier = t.id""")
    assert orders.result() == {"Oslo": 10, "Rome": 40}


def test_a_condition_that_fails_makes_a_bad_row(orders):
    query = f"SELECT buyer, amount FROM o {LOOK_UP} buyer = name AND tier / amount > 0"
    orders.send(("ann", 0), ("bob", 1))
    error = orders.refusal(query)
    assert "lookup JOIN of default_database.buyers" in error
    assert '"buyer":"ann"' in error
    orders.catch_up(query, f"-Dinlet.dead-letter.path={orders.root}/dead")
    assert orders.result() == {"bob": 1}


def test_a_stream_joins_a_table_of_the_database_as_it_was_at_the_start(orders, db):
    query = "SELECT city, amount FROM orders JOIN buyers ON buyer = name"
    run = orders.start(query)
    orders.send(("ann", 1))
    run.until(lambda: orders.result() == {"Oslo": 1})
    run.kill()
    db.run("UPDATE buyers SET city = 'Bergen'")
    orders.send(("bob", 2))
    orders.catch_up(query)
    assert orders.result() == {"Oslo": 1, "Rome": 2}


class ChangingJoin:
    """Sales and the shops that they look up both change. A sale keeps the city that it found."""

    def __init__(self, seed, topic, database, is_upsert):
        self.random = random.Random(seed)
        self.topic, self.database, self.is_upsert = topic, database, is_upsert
        self.sales = {}
        self.found = {}
        database.run("CREATE TABLE shops (id INT PRIMARY KEY, city VARCHAR(20))")

    def step(self):
        shops = {shop: self.random.choice("abc") for shop in self.random.sample(range(6), 4)}
        self.database.run("DELETE FROM shops")
        self.database.insert("shops", list(shops.items()))
        for _ in range(25):
            key = self.random.randrange(12)
            old = self.sales.pop(key, None)
            new = {"id": key, "shop": self.random.randrange(6), "n": self.random.randrange(10**9)}
            if old and self.random.random() < 0.3:
                new = None
            else:
                self.sales[key], self.found[key] = new, shops.get(new["shop"])
            if self.is_upsert:
                self.topic.produce(new, key={"id": key})
            else:
                kind = "u" if old and new else "c" if new else "d"
                self.topic.produce({"op": kind, "before": old, "after": new})

    def rows(self, is_outer):
        found = [(key, self.found[key], sale["n"]) for key, sale in self.sales.items()]
        return [row for row in found if is_outer or row[1]]


@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
@pytest.mark.parametrize("changes", ["upserts", "keyed", "keyless"])
def test_changes_take_back_what_their_rows_found(inlet, kafka, db, join, changes):
    topic = kafka.create_topic()
    model = ChangingJoin(f"{join} {changes}", topic, db, changes == "upserts")
    db.run(
        "CREATE TABLE wide (id INT PRIMARY KEY, city VARCHAR(20), n BIGINT)",
        "CREATE TABLE totals (city VARCHAR(20) PRIMARY KEY, n BIGINT)",
    )
    key = ", PRIMARY KEY (id) NOT ENFORCED"
    columns = "id INT, shop INT, n BIGINT, pt AS PROCTIME()" + ("" if changes == "keyless" else key)
    script = inlet.script_file(
        topic.table(
            "sales", columns, UPSERTS if changes == "upserts" else {"format": "debezium-json"}
        )
        + db.table("shops", f"id INT, city STRING{key}")
        + db.table("wide", f"id INT, city STRING, n BIGINT{key}")
        + db.table("totals", "city STRING PRIMARY KEY NOT ENFORCED, n BIGINT")
        + f"""CREATE TEMPORARY VIEW joined AS SELECT s.id, city, n FROM sales s
            {join} shops FOR SYSTEM_TIME AS OF s.pt d ON s.shop = d.id;
        EXECUTE STATEMENT SET BEGIN
            INSERT INTO wide SELECT * FROM joined;
            INSERT INTO totals SELECT COALESCE(city, '-'), SUM(n) FROM joined GROUP BY city;
        END;"""
    )
    for parallelism in (1, 3, 2, 1):
        model.step()
        log = inlet.run(script, "--catch-up", f"-Dparallelism.default={parallelism}").stderr
        rows = model.rows(is_outer=join == "LEFT JOIN")
        assert sorted(db.run("SELECT * FROM wide")) == sorted(rows), log
        totals = Counter()
        for _, city, n in rows:
            totals[city or "-"] += n
        assert dict(db.run("SELECT * FROM totals")) == totals
    # Only the sum needs what each sale found: the keyed table finds its rows by the sale's id.
    [status] = inlet.status()
    assert [step["name"] for step in status["operators"]].count("LookupReplay") == 1
