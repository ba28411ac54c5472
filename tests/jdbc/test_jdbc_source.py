"""Bounded reads: pushed conditions, ranges and large results."""

from contextlib import closing
from pathlib import Path

import pytest

from harness import eventually
from harness.bad_rows import error_of
from harness.jdbc import JdbcDatabase, on_both, only_mysql, only_postgres

BATCH = ("-D", "execution.runtime-mode=batch")
CONDITIONS = [
    "n = 2",
    "n <> 2 AND n < 4",
    "n IN (1, 3) OR n IS NULL",
    "n > 1 OR s LIKE 'a%'",
    "n BETWEEN 2 AND 3 AND s IS NOT NULL",
    "s = 'a'",
    "s = 'a '",
    "s = '😀'",
    "s <> 'a'",
    "s > 'B'",
    "s < 'a'",
    "flag",
    "flag = TRUE",
    "price = 1.0",
    "price <= 1.0",
    "price > 1.0",
    "ratio = CAST(0.1 AS FLOAT)",
    "`at` = TIMESTAMP '2026-03-05 10:00:00'",
    "`at` <= TIMESTAMP '2026-03-05 10:00:00'",
    "`at` > TIMESTAMP '2026-03-05 10:00:00'",
    "`at` <> TIMESTAMP '2026-03-05 10:00:00'",
    "d >= DATE '2026-03-05'",
    "d > DATE '0001-01-01'",
]


def series(db, count):
    """A query of the numbers from 1, as `n`."""
    digits = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(1000))
    return db.pick(
        mysql=f"SELECT a.n * 1000 + b.n + 1 AS n FROM ({digits}) a, ({digits}) b"
        f" WHERE a.n < {count // 1000}",
        postgres=f"SELECT generate_series(1, {count}) AS n",
    )


@on_both
def test_a_pushed_condition_loses_no_row(inlet, db):
    """The stored types have other collations and more digits than the declared ones."""
    text = db.pick(mysql="VARCHAR(9) CHARSET latin1", postgres='VARCHAR(9) COLLATE "en-x-icu"')
    moment = db.pick(mysql="DATETIME(6)", postgres="TIMESTAMP")
    db.run(
        f"CREATE TABLE t (id INT, n INT, s {text}, flag SMALLINT, price DECIMAL(5, 2),"
        f" ratio FLOAT4, at {moment}, d DATE)"
    )
    db.insert(
        "t",
        [
            (1, 1, "a", 2, 1.04, 0.1, "2026-03-05 10:00:00.000400", "2026-03-04"),
            (2, 2, "A", 1, 0.96, 0.2, "2026-03-05 10:00:00", "2026-03-05"),
            (3, 3, "a ", 0, 1.05, 0.3, "2026-03-05 10:00:00.001", "2026-03-06"),
            (4, 4, "Z", 0, 1, 0.1, "2026-03-05 09:59:59.9999", None),
            (5, None, None, None, None, None, None, None),
        ],
    )
    columns = "id INT, n INT, s STRING, flag BOOLEAN, price DECIMAL(5, 1), ratio FLOAT,"
    columns += " `at` TIMESTAMP(3), d DATE"
    queries = "".join(f"SELECT {n} AS q, id FROM t WHERE {c};\n" for n, c in enumerate(CONDITIONS))
    pushed = inlet.query(db.table("t", columns) + queries)
    assert pushed == inlet.query(
        db.table("t", columns, {"filter.handling.policy": "never"}) + queries
    )
    assert {row["q"] for row in pushed} == set(range(len(CONDITIONS))) - {
        CONDITIONS.index("s = '😀'")
    }


@on_both
def test_the_database_applies_conditions_and_gives_only_the_used_columns(inlet, db):
    """A value that does not fit its declared type would stop the query if it were sent."""
    db.run("CREATE TABLE t (id INT, name VARCHAR(9), n BIGINT, unused BIGINT)")
    db.insert("t", [(1, "it's", 10, 2**40), (2, "b", 2**40, 2**40)])
    table = db.table("t", "id INT, name STRING, n INT, unused INT")
    for condition in ("id < 2", "name = 'it''s'", "id IN (1, 7) AND CHAR_LENGTH(name) > 0"):
        assert inlet.query(f"{table} SELECT n FROM t WHERE {condition}") == [{"n": 10}]
    assert inlet.query(f"{table} SELECT COUNT(*) AS n FROM t", *BATCH) == [{"n": 2}]


@on_both
@pytest.mark.parametrize(("column", "ranges"), [("n", 4), ("n", 100), ("s", 3)])
def test_a_partitioned_scan_reads_every_row_once(inlet, db, column, ranges):
    values = [None, -(2**63), -1, 0, *range(1, 21), 21, 2**63 - 1]
    db.run("CREATE TABLE t (n BIGINT, s VARCHAR(30))")
    db.insert("t", [(value, f"x{value}") for value in values])
    bounds = {"column": column, "num": ranges, "lower-bound": 1, "upper-bound": 20}
    options = {f"scan.partition.{key}": value for key, value in bounds.items()}
    script = db.table("t", "n BIGINT, s STRING", options) + "SELECT s FROM t"
    result = inlet.run(script, "--output", "jsonl", "-D", "parallelism.default=3")
    assert sorted(row["s"] for row in result.rows) == sorted(f"x{value}" for value in values)
    assert ("is read by one query" in result.stderr) == (column == "s")


@on_both
def test_a_large_result_is_streamed(inlet, db):
    db.run(
        f"CREATE VIEW t AS SELECT n, REPEAT('x', 10000) AS s FROM ({series(db, 50_000)}) numbers"
    )
    script = db.table("t", "n BIGINT, s STRING") + "SELECT SUM(CHAR_LENGTH(s)) AS size FROM t"
    job = inlet.start(script, "--output", "jsonl", *BATCH)
    peak = 0

    def has_ended():
        nonlocal peak
        for line in Path(f"/proc/{job.process.pid}/status").read_text().splitlines():
            peak = int(line.split()[1]) * 1024 if line.startswith("VmHWM") else peak
        return not job.running

    eventually(has_ended)
    assert job.wait().rows == [{"size": 500_000_000}]
    assert peak < 250_000_000


@on_both
def test_a_limit_ends_the_query(inlet, db):
    db.run(
        f"CREATE TABLE numbers AS {series(db, 1000)}",
        "CREATE VIEW t AS SELECT a.n FROM numbers a, numbers b, numbers c",
    )
    assert len(inlet.query(db.table("t", "n BIGINT") + "SELECT * FROM t LIMIT 3")) == 3


@on_both
def test_a_scan_that_is_cut_off_is_an_error_and_one_that_waits_can_be_stopped(inlet, db):
    pause = db.pick(mysql="SLEEP(60)", postgres="pg_sleep(60)::text")
    db.run(
        f"CREATE TABLE numbers AS {series(db, 30_000)}",
        "CREATE VIEW t AS SELECT n, CASE WHEN n = 25000"
        f" THEN {pause} ELSE '' END AS s FROM numbers",
    )
    script = db.table("t", "n BIGINT, s STRING") + "SELECT * FROM t"
    job = inlet.start(script, "--output", "jsonl")
    job.until(lambda: job.stdout)
    db.end_sessions()
    assert job.wait(check=False).exit_code == 1
    assert db.pick(mysql="MySQL at", postgres="PostgreSQL at") in job.log

    job = inlet.start(script, "--output", "jsonl")
    job.until(lambda: job.stdout)
    job.stop(check=False, timeout=30)


@on_both
def test_a_missing_table_or_column_is_named(inlet, db):
    db.run("CREATE TABLE orders (amount INT)")
    error = error_of(inlet, db.table("order1", "amount INT") + "SELECT * FROM order1")
    assert "has no table 'order1'" in error
    assert "did you mean 'orders'?" in error
    error = error_of(inlet, db.table("orders", "amuont INT") + "SELECT * FROM orders")
    assert "has no column 'amuont'; did you mean 'amount'?" in error


@only_postgres
def test_names_fold_to_lower_case_unless_they_are_quoted(inlet, db):
    db.run(
        "CREATE SCHEMA shop",
        'CREATE TABLE shop.orders AS SELECT 1 AS userid, 2 AS "Odd ""name", 3 AS "order"',
        'CREATE TABLE shop."Orders" AS SELECT 4 AS userid, 5 AS "Odd ""name", 6 AS "order"',
    )

    def read(options):
        table = db.table("t", 'userId INT, `Odd "name` INT, `"order"` INT', options)
        return list(inlet.query(f"{table} SELECT * FROM t")[0].values())

    assert read({"table-name": "Shop.Orders"}) == [1, 2, 3]
    assert read({"table-name": 'shop."Orders"'}) == [4, 5, 6]
    assert read({"table-name": "orders", "url": f"{db.url}?currentSchema=shop"}) == [1, 2, 3]
    table = db.table("t", "n INT", {"table-name": "orders; DROP TABLE shop.orders"})
    assert "to read a query, make it a view" in error_of(inlet, f"{table} SELECT * FROM t")


@only_mysql
def test_names_are_quoted(inlet, db):
    db.run("CREATE TABLE `a``b; ?` (`c``d ?` INT PRIMARY KEY, `Order` INT)")
    columns = "`c``d ?` INT PRIMARY KEY NOT ENFORCED, `order` INT"
    table = db.table("t", columns, {"table-name": "a`b; ?"})
    inlet.run(f"{table} INSERT INTO t VALUES (1, 2)")
    assert inlet.query(f"{table} SELECT * FROM t WHERE `c``d ?` = 1") == [{"c`d ?": 1, "order": 2}]


@on_both
def test_a_locked_table_is_waited_for(inlet, db):
    db.run("CREATE TABLE t AS SELECT 1 AS n", "CREATE TABLE copy (n INT)")
    source = db.table("t", "n INT", {"connection.max-retry-timeout": "2 s"})
    with closing(db.connect()) as holder, holder.cursor() as cursor:
        cursor.execute(db.pick(mysql="LOCK TABLES t WRITE", postgres="BEGIN; LOCK TABLE t"))
        job = inlet.start(source + db.table("copy", "n INT") + "INSERT INTO copy SELECT * FROM t")
        job.until(lambda: any("timeout" in (each["problem"] or "") for each in inlet.status()))
    job.wait()
    assert db.rows("copy") == [(1,)]


@only_postgres
def test_tables_of_one_name_on_two_servers_stay_apart(inlet, db, private_stack):
    other = JdbcDatabase(private_stack, "postgres", db.name)
    script = ""
    for number, shard in enumerate((db, other)):
        shard.run(f"CREATE TABLE t AS SELECT {number} AS n", "CREATE TABLE copy (n INT)")
        script += shard.table(f"t{number}", "n INT", {"table-name": "t"})
        script += shard.table(f"copy{number}", "n INT", {"table-name": "copy"})
    inlet.run(f"""{script} EXECUTE STATEMENT SET BEGIN
        INSERT INTO copy0 SELECT * FROM t1;
        INSERT INTO copy1 SELECT * FROM t0 UNION ALL SELECT * FROM t1;
        END""")
    assert (db.rows("copy"), other.rows("copy")) == ([(1,)], [(0,), (1,)])
    assert inlet.query(f"{script} SELECT * FROM t0 EXCEPT SELECT * FROM t1", *BATCH) == [{"n": 0}]
