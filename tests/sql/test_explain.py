"""EXPLAIN shows the plan after filters have moved down and unused columns have gone."""

import textwrap

import pytest

TABLES = """
CREATE TEMPORARY TABLE orders (
  id BIGINT, buyer STRING, amount INT, weight DOUBLE, tags ARRAY<STRING>, dt STRING,
  ts TIMESTAMP(3), WATERMARK FOR ts AS ts
) PARTITIONED BY (dt) WITH ('connector' = 'filesystem', 'path' = 'orders', 'format' = 'json');
CREATE TEMPORARY TABLE buyers (name STRING, city STRING)
  WITH ('connector' = 'filesystem', 'path' = 'buyers', 'format' = 'json');
CREATE TEMPORARY TABLE clicks (n INT, page STRING) WITH ('connector' = 'datagen');
CREATE TEMPORARY TABLE sizes (name STRING, size BIGINT) WITH ('connector' = 'blackhole');
"""


def explain(inlet, statement, parallelism=1):
    settings = ("-D", f"parallelism.default={parallelism}")
    [row] = inlet.query(f"{TABLES} EXPLAIN {statement};", *settings)
    return row["result"].strip()


PLANS = {
    "SELECT n + 1 FROM clicks WHERE page <> ''": """
        Result columns=[EXPR$0]
        +- Compute columns=[(n + 1) AS EXPR$0]
           +- Filter (page <> '')
              +- Scan default_database.clicks columns=[n, page] unbounded
    """,
    "SELECT id, SUM(amount) FROM orders WHERE dt = 'a' GROUP BY id HAVING id > 7": """
        Result columns=[id, EXPR$1]
        +- Compute columns=[IMPLICIT_CAST($9 AS INT) AS EXPR$1]
           +- Aggregate keys=[id] columns=[SUM($8) AS $9]
              +- Compute columns=[IMPLICIT_CAST(amount AS BIGINT) AS $8]
                 +- Filter ((dt = 'a') AND (id > 7))
                    +- Scan default_database.orders columns=[id, amount, dt] partitions=[(dt = 'a')]
    """,
    "SELECT id FROM orders JOIN buyers ON buyer = name WHERE city = 'Oslo' AND amount > 5": """
        Result columns=[id]
        +- Join inner left=[buyer] right=[name]
           :- Filter (amount > 5)
           :  +- Scan default_database.orders columns=[id, buyer, amount]
           +- Filter (city = 'Oslo')
              +- Scan default_database.buyers columns=[name, city]
    """,
    "SELECT id FROM orders LEFT JOIN buyers ON buyer = name WHERE city IS NULL": """
        Result columns=[id]
        +- Filter (city IS NULL)
           +- Join left left=[buyer] right=[name]
              :- Scan default_database.orders columns=[id, buyer]
              +- Scan default_database.buyers columns=[name, city]
    """,
    "SELECT name FROM buyers WHERE EXISTS (SELECT 1 FROM orders WHERE buyer = name)": """
        Result columns=[name]
        +- Filter $12
           +- Join mark left=[$13] right=[$14] columns=[$12]
              :- Compute columns=[ROW(name) AS $13]
              :  +- Scan default_database.buyers columns=[name]
              +- Compute columns=[ROW(outer.name) AS $14]
                 +- Join inner left=[buyer] right=[outer.name]
                    :- Scan default_database.orders columns=[buyer]
                    +- Aggregate keys=[outer.name]
                       +- Compute columns=[name AS outer.name]
                          +- Scan default_database.buyers columns=[name]
    """,
    "SELECT buyer FROM orders UNION ALL SELECT name FROM buyers ORDER BY 1 LIMIT 3 OFFSET 1": """
        Result columns=[buyer]
        +- Sort order=[buyer] offset=[1] limit=[3]
           +- UnionAll columns=[buyer]
              :- Scan default_database.orders columns=[buyer]
              +- Scan default_database.buyers columns=[name]
    """,
    "SELECT tag FROM orders CROSS JOIN UNNEST(tags) AS t (tag)": """
        Result columns=[$8]
        +- Unnest tags columns=[$8, $9]
           +- Scan default_database.orders columns=[tags]
    """,
    "SELECT RANK() OVER (PARTITION BY buyer ORDER BY amount DESC) FROM orders": """
        Result columns=[EXPR$0]
        +- Compute columns=[(($9 - $10) + 1) AS EXPR$0]
           +- Over partition=[buyer] order=[amount DESC] columns=[COUNT($8) AS $9, COUNT($8) AS $10]
              +- Compute columns=[TRUE AS $8]
                 +- Scan default_database.orders columns=[buyer, amount]
    """,
    "INSERT INTO sizes SELECT name, CHAR_LENGTH(city) FROM buyers": """
        Insert default_database.sizes columns=[name, EXPR$1]
        +- Compute columns=[CHAR_LENGTH(city) AS EXPR$1]
           +- Scan default_database.buyers columns=[name, city]
    """,
}


@pytest.mark.parametrize("statement", PLANS)
def test_the_plan_is_shown_as_a_tree(inlet, statement):
    assert explain(inlet, statement) == textwrap.dedent(PLANS[statement]).strip()


@pytest.mark.parametrize(
    ("statement", "serial_steps"),
    [
        ("SELECT buyer, SUM(amount), SUM(weight) FROM orders GROUP BY buyer", []),
        ("SELECT * FROM orders JOIN buyers ON buyer = name ORDER BY id LIMIT 3", []),
        ("SELECT ROW_NUMBER() OVER (PARTITION BY buyer ORDER BY amount) FROM orders", []),
        ("SELECT buyer, LISTAGG(dt) FROM orders GROUP BY buyer", ["Aggregate"]),
        ("SELECT ROW_NUMBER() OVER (PARTITION BY buyer ORDER BY ts) FROM orders", ["Over"]),
        ("SELECT id FROM orders WHERE amount > 5 LIMIT 3", ["Limit"]),
        ("SELECT DISTINCT id FROM orders LIMIT 3", []),
        # All that feeds such a step keeps its order too, but not what follows it.
        (
            "SELECT city, LAST_VALUE(id) FROM orders JOIN buyers ON buyer = name GROUP BY city "
            "ORDER BY city",
            ["Aggregate", "Join"],
        ),
        # A view that is computed twice must give the same rows both times.
        (
            "WITH t AS (SELECT buyer, SUM(weight) w FROM orders GROUP BY buyer) "
            "SELECT * FROM t a JOIN t b ON a.w = b.w",
            ["Aggregate", "Aggregate"],
        ),
    ],
)
def test_steps_that_run_in_one_task_to_keep_their_order_are_marked(inlet, statement, serial_steps):
    lines = explain(inlet, statement, parallelism=4).splitlines()
    marked = [line.lstrip("+-: ").split()[0] for line in lines if line.endswith(" serial")]
    assert marked == serial_steps
    assert " serial" not in explain(inlet, statement)
