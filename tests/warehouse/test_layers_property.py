"""Random changes pass through three layers of Hudi tables, whose jobs are killed on the way.

INLET_TEST_SEED chooses other changes.
"""

import os
import random

import duckdb
import pytest

from harness import read_with_hudi_rs
from harness.hudi_sink import as_tuples
from harness.layers import BUCKETS, MOR, Layer

COMPACTED = MOR | {"compaction.delta_commits": 2}
CHANGELOG = COMPACTED | {"changelog.enabled": "true"}
BY_OPTION = {"hoodie.datasource.write.recordkey.field": "id"}
LOCAL = {"index.global.enabled": "false"}
BOTTOMS = {
    "cow": {},
    "mor": COMPACTED,
    "cow_key_option": BY_OPTION,
    "mor_key_option": COMPACTED | BY_OPTION,
    "cow_local_keys": LOCAL,
    "mor_buckets": COMPACTED | BUCKETS,
    "mor_changelog": CHANGELOG,
    "mor_changelog_buckets": CHANGELOG | BUCKETS,
}

ORDER = "id INT, buyer INT, n INT, p STRING"
# Each table has its columns, its key and its query, which DuckDB runs too.
MIDDLE = {
    "big": (ORDER, "id, p", "SELECT * FROM orders WHERE n >= 50 AND p <> 'z'"),
    "placed": (
        "id INT, p STRING, n INT, city STRING",
        "id, p",
        "SELECT o.id, o.p, o.n, b.city FROM orders o LEFT JOIN buyers b ON o.buyer = b.id",
    ),
    "spent": (
        "buyer INT, orders BIGINT, total INT, most INT",
        "buyer",
        "SELECT buyer, COUNT(*), SUM(n), MAX(n) FROM orders GROUP BY buyer",
    ),
}
TOP = {
    "cities": (
        "city STRING, orders BIGINT, total INT",
        "city",
        "SELECT COALESCE(city, '?'), COUNT(*), SUM(n) FROM placed GROUP BY COALESCE(city, '?')",
    ),
    "loyal": (
        "buyer INT, big_orders BIGINT",
        "buyer",
        """SELECT s.buyer, COUNT(*) FROM spent s JOIN big l ON s.buyer = l.buyer
           WHERE s.orders > 3 GROUP BY s.buyer""",
    ),
}


def random_changes(chance, rows, number, new_row, key_of):
    """Changes `rows`, and returns the changes."""
    changes = []
    for _ in range(number):
        row = new_row()
        old = rows.pop(key_of(row), None)
        if not old or chance.random() < 0.7:
            rows[key_of(row)] = row
        changes.append((old, rows.get(key_of(row))))
    return changes


def catch_up_through_kills(inlet, chance, script):
    """Returns the number of kills."""
    for kills in range(3):
        point = chance.choice(["commit.flushed", "commit.saved"])
        result = inlet.run(
            script,
            *("--catch-up", "-D", "execution.checkpointing.interval=10ms"),
            *("-D", "inlet.batch.rows=16", "-D", f"parallelism.default={chance.randint(1, 3)}"),
            env={"INLET_CRASH_AT": f"{point}:{kills + 1}"} if kills < 2 else {},
            check=False,
        )
        if result.exit_code == 0:
            return kills
        assert result.exit_code < 0, result.stderr
    raise AssertionError("the job died unasked")


def answers(orders, buyers):
    database = duckdb.connect()
    for name, columns, rows in [
        ("orders", ORDER, orders),
        ("buyers", "id INT, city STRING", buyers),
    ]:
        database.execute(f"CREATE TABLE {name} ({columns})")
        values = ", ".join(map(repr, rows))
        database.execute(f"INSERT INTO {name} VALUES {values}")
    for name, (columns, _, query) in (MIDDLE | TOP).items():
        database.execute(f"CREATE TABLE {name} ({columns}); INSERT INTO {name} {query}")
    return {name: sorted(database.table(name).fetchall(), key=repr) for name in MIDDLE | TOP}


def check_layers(inlet, bottom, rounds):
    chance = random.Random(f"{bottom} {rounds} {os.environ.get('INLET_TEST_SEED', '')}")
    options = BOTTOMS[bottom]
    orders = Layer(inlet, "orders", ORDER, "" if "key_option" in bottom else "id", options, "p")
    buyers = Layer(
        inlet, "buyers", "id INT, city STRING", "id", chance.choice([{}, COMPACTED, CHANGELOG])
    )
    layers = {
        name: Layer(
            inlet,
            name,
            columns,
            key,
            {} if name in TOP else chance.choice([{}, COMPACTED, CHANGELOG]),
        )
        for name, (columns, key, _) in (MIDDLE | TOP).items()
    }
    tables = "".join(layer.ddl() for layer in [orders, buyers, *layers.values()])
    # Where keys are local, one id is in several partitions. Elsewhere it moves between them.
    is_local = options.keys() & (LOCAL | BUCKETS).keys()

    def order():
        return (*(chance.randrange(n) for n in (70, 15, 100)), chance.choice("xxyz"))

    def buyer():
        return (chance.randrange(12), chance.choice(["Oslo", "Lima", "Pune"]))

    def order_key(row):
        return (row[0], row[3]) if is_local else row[0]

    order_rows, buyer_rows, kills = {}, {}, 0
    for _ in range(rounds):
        for _ in range(2):
            orders.apply(*random_changes(chance, order_rows, 80, order, order_key))
        buyers.apply(*random_changes(chance, buyer_rows, 10, buyer, lambda row: row[0]))
        for level in (MIDDLE, TOP):
            inserts = "".join(f"INSERT INTO {name} {query};" for name, (*_, query) in level.items())
            script = f"{tables}EXECUTE STATEMENT SET BEGIN {inserts} END;"
            kills += catch_up_through_kills(inlet, chance, script)
        expected = answers(order_rows.values(), buyer_rows.values())
        assert {name: layers[name].rows() for name in MIDDLE} == {n: expected[n] for n in MIDDLE}
        for name in TOP:
            assert as_tuples(read_with_hudi_rs(layers[name].path)) == expected[name] != []
    assert kills >= rounds
    if "table.type" in options:
        assert list((inlet.directory / "orders/.hoodie").glob("*.commit")), "nothing was compacted"


@pytest.mark.parametrize("bottom", BOTTOMS)
def test_every_layer_equals_duckdb(inlet, bottom):
    check_layers(inlet, bottom, rounds=2)


@pytest.mark.wide
@pytest.mark.parametrize("bottom", BOTTOMS)
def test_every_layer_equals_duckdb_through_cleaning_and_archiving(inlet, bottom):
    check_layers(inlet, bottom, rounds=30)
