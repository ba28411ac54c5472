"""CREATE CATALOG with 'type' = 'jdbc'."""

import pytest
from jdbc_types import cases_of, create_table, literal_rows, python_rows

from harness.bad_rows import error_of
from harness.jdbc import on_both, only_mysql, only_postgres


def values(rows):
    return [value for row in rows for value in row.values()]


@on_both
def test_its_tables_are_listed_read_and_written(inlet, db):
    db.run(
        "CREATE TABLE orders (note VARCHAR(9), shop INT, id BIGINT, PRIMARY KEY (id, shop))",
        "INSERT INTO orders VALUES ('old', 1, 2)",
        "CREATE VIEW notes AS SELECT note FROM orders",
    )
    use = db.catalog("c") + "USE CATALOG c;\n"
    assert db.name in values(inlet.query(use + "SHOW DATABASES"))
    schema = db.pick(mysql="", postgres="public.")
    assert values(inlet.query(use + "SHOW TABLES")) == [f"{schema}notes", f"{schema}orders"]
    described = inlet.query(use + "DESCRIBE orders")
    assert [(row["name"], row["type"], row["null"], row["key"]) for row in described] == [
        ("note", "VARCHAR(9)", True, None),
        ("shop", "INT", False, "PRI(id, shop)"),
        ("id", "BIGINT", False, "PRI(id, shop)"),
    ]
    inlet.run(db.catalog("c") + f"INSERT INTO c.{db.name}.orders VALUES ('new', 1, 2)")
    assert inlet.query(use + "SELECT * FROM notes") == [{"note": "new"}]
    assert "did you mean" in error_of(inlet, use + f"SELECT * FROM `{schema}order`")


@on_both
def test_it_has_a_type_for_every_column(inlet, db):
    cases = [case for case in cases_of(db) if case.stored != "INT[][]"]
    script = create_table(db, "t", cases) + create_table(db, "copy", cases) + db.catalog("c")
    script += f"INSERT INTO t {literal_rows(cases)};\n"
    inlet.run(script + "USE CATALOG c; INSERT INTO copy SELECT * FROM t")
    assert db.rows("copy") == python_rows(cases)


@on_both
def test_a_generated_column_is_read_and_left_to_the_database(inlet, db):
    db.run(
        "CREATE TABLE t (twice INT GENERATED ALWAYS AS (id * 2) STORED NOT NULL,"
        " id INT PRIMARY KEY)",
        "ALTER TABLE t ADD n INT DEFAULT 1",
    )
    use = db.catalog("c") + "USE CATALOG c;\n"
    inlet.run(use + "INSERT INTO t (id, n) VALUES (4, 5)")
    assert inlet.query(use + "SELECT * FROM t") == [{"twice": 8, "id": 4, "n": 5}]


@only_postgres
def test_a_table_is_known_by_its_schema_and_its_exact_name(inlet, db):
    db.run(
        'CREATE SCHEMA "Shop"',
        'CREATE TABLE "Shop"."My Orders" AS SELECT 1 AS "Id", 2 AS id',
    )
    query = f"SELECT * FROM c.{db.name}.`Shop.My Orders`"
    catalog = db.catalog("c", {"default-database": "postgres"})
    assert inlet.query(catalog + query) == [{"Id": 1, "id": 2}]


@only_mysql
def test_the_base_url_keeps_its_parameters(inlet, db):
    db.run("CREATE TABLE t (flag TINYINT(1))", "INSERT INTO t VALUES (2)")
    query = f"SELECT * FROM c.{db.name}.t"
    assert inlet.query(db.catalog("c") + query) == [{"flag": True}]
    catalog = db.catalog("c", {"base-url": f"{db.base_url}/?tinyInt1isBit=false"})
    assert inlet.query(catalog + query) == [{"flag": 2}]


@only_postgres
@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("CREATE TABLE u (n INT)", "CREATE TABLE"),
        ("CREATE VIEW v AS SELECT 1 AS n", "CREATE VIEW"),
        ("ALTER TABLE t ADD m INT", "ALTER TABLE"),
        ("ALTER TABLE t RENAME TO u", "ALTER TABLE"),
        ("DROP TABLE t", "DROP TABLE"),
        ("CREATE DATABASE another", "CREATE DATABASE"),
    ],
)
def test_it_changes_nothing(inlet, db, statement, name):
    db.run("CREATE TABLE t AS SELECT 1 AS n")
    error = error_of(inlet, db.catalog("c") + f"USE CATALOG c; {statement}")
    assert "a JDBC catalog is read-only" in error
    assert name in error.splitlines()[0]
    assert db.rows("t") == [(1,)]


@only_postgres
def test_temporary_tables_can_stand_beside_its_own(inlet, db):
    db.run("CREATE TABLE t (n INT)")
    script = db.catalog("c") + "USE CATALOG c; CREATE TEMPORARY TABLE src WITH"
    script += " ('connector' = 'datagen', 'number-of-rows' = '3') LIKE t (EXCLUDING OPTIONS);"
    inlet.run(f"{script} INSERT INTO t SELECT * FROM src")
    assert len(db.rows("t")) == 3


@on_both
def test_a_wrong_login_or_database_is_named(inlet, db):
    assert "check 'username' and 'password'" in error_of(inlet, db.catalog("c", {"password": "no"}))
    assert "nowhere" in error_of(inlet, db.catalog("c", {"default-database": "nowhere"}))
    assert "needs 'default-database'" in error_of(
        inlet, db.catalog("c", {"default-database": None})
    )


@only_postgres
@pytest.mark.wide
def test_a_cluster_reads_looks_up_and_writes_its_tables(inlet, db, cluster):
    db.run(
        "CREATE TABLE orders AS SELECT generate_series(1, 100) % 3 AS shop",
        "CREATE TABLE shops AS SELECT n AS id, 'city' || n AS city FROM generate_series(1, 2) n",
        "CREATE TABLE sales (city TEXT)",
    )
    script = f"""{db.catalog("c", {"password": "${PASSWORD}"})} USE CATALOG c;
        CREATE TEMPORARY TABLE files (shop INT)
          WITH ('connector' = 'filesystem', 'path' = '{inlet.directory}/files', 'format' = 'csv');
        EXECUTE STATEMENT SET BEGIN
        INSERT INTO files SELECT * FROM orders;
        INSERT INTO sales /*+ OPTIONS('inlet.jdbc.delivery-guarantee' = 'exactly-once') */
        SELECT city FROM (SELECT shop, PROCTIME() AS pt FROM orders) o
        JOIN shops FOR SYSTEM_TIME AS OF o.pt s ON s.id = o.shop;
        END"""
    place = cluster.place
    inlet.run(script, *place.flags, env=place.env, vars={"PASSWORD": db.server.password})
    assert db.rows("sales") == [("city1",)] * 34 + [("city2",)] * 33
