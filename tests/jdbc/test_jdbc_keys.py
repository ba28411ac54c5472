"""Keys that the database stores, compares or constrains otherwise than the script declares."""

import pytest

from harness.bad_rows import KEEP, error_of, json_table, letter_ids
from harness.jdbc import on_both, only_mysql

each_guarantee = pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
# As doubles, these are one number.
BIG = [1750000000000000001, 1750000000000000002, 1750000000000000003]


class Mirror:
    """A stream of changes into the table `t (id, v)`."""

    def __init__(self, inlet, db, kafka, key="INT", guarantee=None):
        self.inlet, self.topic = inlet, kafka.create_topic()
        columns = f"id {key} PRIMARY KEY NOT ENFORCED, v STRING"
        self.script = self.topic.table("src", columns, {"format": "debezium-json"})
        self.script += db.table("t", columns, {"inlet.jdbc.delivery-guarantee": guarantee})
        self.script += "INSERT INTO t SELECT * FROM src"

    def put(self, *rows):
        self.topic.produce(*({"op": "c", "after": {"id": key, "v": v}} for key, v in rows))

    def delete(self, *keys):
        self.topic.produce(*({"op": "d", "before": {"id": key}} for key in keys))

    def run(self, *flags):
        return self.inlet.run(self.script, "--catch-up", *flags).stderr


@on_both
@pytest.mark.parametrize(
    ("declared", "stored"),
    [
        ("BIGINT", "VARCHAR(30)"),
        ("DECIMAL(20, 0)", "VARCHAR(30)"),
        ("DECIMAL(20, 0)", "BIGINT"),
        ("STRING", "BIGINT"),
        ("STRING", "DECIMAL(50, 0)"),
    ],
)
def test_a_delete_removes_only_its_own_key(inlet, db, kafka, declared, stored):
    db.run(f"CREATE TABLE t (id {stored} PRIMARY KEY, v TEXT)")
    db.insert("t", [(str(key), "") for key in [5, 6, *BIG]])
    mirror = Mirror(inlet, db, kafka, declared)
    mirror.delete(str(BIG[0]), "6", *(["5x", "5.4"] if declared == "STRING" else []))
    mirror.run(*KEEP)
    assert sorted(int(key) for key, _ in db.rows("t")) == [5, *BIG[1:]]


@on_both
@pytest.mark.parametrize("index", ["", "PRIMARY KEY"])
@pytest.mark.parametrize(
    ("declared", "stored", "values", "keys"),
    [
        ("STRING", "BIGINT", [*BIG, 5, 0], [str(BIG[0]), "5x", "abc", "5.4", ""]),
        ("BIGINT", "VARCHAR(30)", [*BIG, "5x"], [BIG[0], 5]),
        ("DOUBLE", "BIGINT", [4, 5, 2**53 + 1], [4, 5.4, 2**53, 1e30]),
        ("DOUBLE", "FLOAT(24)", [0.1, 0.2], [0.1, 0.3]),
        ("STRING", "DATE", ["2026-01-01", "2026-01-02"], ["2026-01-01", "2026-01-02x"]),
    ],
)
def test_a_lookup_finds_only_its_own_key(inlet, db, index, declared, stored, values, keys):
    db.run(f"CREATE TABLE dim (id INT, k {stored} {index})")
    db.insert("dim", [(n, str(value)) for n, value in enumerate(values)])
    rows = [{"n": n, "k": key} for n, key in enumerate(keys)]
    script = json_table(inlet.directory, f"n INT, k {declared}, pt AS PROCTIME()", *rows)
    script += db.table("dim", f"id INT, k {declared}")
    script += "SELECT n, id FROM src s JOIN dim FOR SYSTEM_TIME AS OF s.pt d ON d.k = s.k"
    assert inlet.query(script) == [{"n": 0, "id": 0}]


@on_both
@pytest.mark.parametrize(
    ("declared", "stored"),
    [("BIGINT", "VARCHAR(30)"), ("BIGINT", "DECIMAL(30, 0)"), ("DECIMAL(22, 2)", "BIGINT")],
)
def test_a_scan_tells_large_neighbours_apart(inlet, db, declared, stored):
    db.run(f"CREATE TABLE t (n INT, id {stored})")
    db.insert("t", [(n, str(key)) for n, key in enumerate(BIG)])
    ranges = {"column": "id", "num": 3, "lower-bound": BIG[0], "upper-bound": BIG[2]}
    options = {f"scan.partition.{name}": value for name, value in ranges.items()}
    script = db.table("t", f"n INT, id {declared}", options)
    found = inlet.query(f"{script} SELECT n FROM t WHERE id <> {BIG[1]}")
    assert sorted(row["n"] for row in found) == [0, 2]


@only_mysql
@pytest.mark.parametrize(("declared", "stored"), [("BIGINT", "VARCHAR(30)"), ("STRING", "BIGINT")])
def test_a_key_of_another_type_still_uses_the_index(inlet, db, kafka, declared, stored):
    def rows_read():
        return int(db.run("SHOW GLOBAL STATUS LIKE 'Innodb_rows_read'")[0][1])

    db.run(f"CREATE TABLE t (a {stored}, b {stored}, PRIMARY KEY (a, b))")
    db.insert("t", [(n, n) for n in range(20_000)])
    topic, before = kafka.create_topic(), rows_read()
    topic.produce(*({"op": "d", "before": {"a": n, "b": n}} for n in "12"))
    columns = f"a {declared}, b {declared}, PRIMARY KEY (a, b) NOT ENFORCED"
    table = db.table("t", columns)
    script = topic.table("src", columns, {"format": "debezium-json"}) + table
    inlet.run(f"{script} INSERT INTO t SELECT * FROM src", "--catch-up")
    script = json_table(inlet.directory, f"k {declared}, pt AS PROCTIME()", {"k": "2"}, {"k": "3"})
    script += f"{table} SELECT b FROM src s JOIN t FOR SYSTEM_TIME AS OF s.pt ON a = k"
    assert [int(row["b"]) for row in inlet.query(script)] == [3]
    assert rows_read() - before < 20_000


@only_mysql
@each_guarantee
def test_a_key_that_gains_an_accent_keeps_its_row(inlet, db, kafka, guarantee):
    db.run("CREATE TABLE t (id VARCHAR(9) PRIMARY KEY, v TEXT)")
    db.insert("t", [(f"Jose{n}", "") for n in range(40)])
    mirror = Mirror(inlet, db, kafka, "STRING", guarantee)
    mirror.delete(*(f"Jose{n}" for n in range(40)))
    mirror.put(*((f"José{n}", "") for n in range(40)))
    mirror.run("-D", "parallelism.default=2")
    assert {key for key, _ in db.rows("t")} == {f"José{n}" for n in range(40)}


@only_mysql
def test_a_key_that_ignores_case_is_warned_of_with_its_cure(inlet, db, kafka):
    db.run("CREATE TABLE t (id VARCHAR(9) PRIMARY KEY, v TEXT)")
    mirror = Mirror(inlet, db, kafka, "STRING")
    log = mirror.run()
    db.run(log[log.index("ALTER TABLE") :].splitlines()[0])
    mirror.put(("Oslo", "a"), ("OSLO", "b"))
    mirror.delete("OSLO")
    assert "ignores case" not in mirror.run()
    assert db.rows("t") == [("Oslo", "a")]


@only_mysql
@each_guarantee
def test_key_0_is_not_given_a_generated_id(inlet, db, kafka, guarantee):
    db.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v TEXT)")
    mirror = Mirror(inlet, db, kafka, guarantee=guarantee)
    mirror.put((5, "a"), (0, "b"))
    mirror.run()
    assert db.rows("t") == [(0, "b"), (5, "a")]


@only_mysql
def test_a_declared_key_that_is_no_index_replaces_what_any_index_finds(inlet, db):
    db.run("CREATE TABLE t (n INT AUTO_INCREMENT PRIMARY KEY, id INT, v VARCHAR(9) UNIQUE)")
    table = db.table("t", "id INT PRIMARY KEY NOT ENFORCED, v STRING")
    inlet.run(f"{table} INSERT INTO t VALUES (1, 'a'), (2, 'a')")
    assert db.rows("t") == [(1, 2, "a")]


@only_mysql
def test_a_key_without_an_index_is_not_called_exactly_once(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT)")
    script = kafka.create_topic().table("src", "id INT")
    script += db.table("t", "id INT PRIMARY KEY NOT ENFORCED") + "INSERT INTO t SELECT * FROM src"
    assert "table t is written at least once" in inlet.run(script, "--catch-up").stderr


@on_both
def test_a_unique_value_can_pass_from_row_to_row(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) UNIQUE)")
    db.insert("t", [(n, f"v{n}") for n in range(30)])
    mirror = Mirror(inlet, db, kafka)
    moved = [(n, f"v{n + 1}") for n in range(30)]
    mirror.put(*((n, f"spare{n}") for n in range(30)), *moved[::2], *moved[1::2])
    mirror.run("-D", "parallelism.default=3")
    assert db.rows("t") == moved


@on_both
def test_rows_that_exchange_unique_values_are_refused_with_a_way_out(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) UNIQUE)")
    db.insert("t", [(1, "a"), (2, "b")])
    mirror = Mirror(inlet, db, kafka)
    mirror.put((1, "spare"), (2, "a"), (1, "b"))
    assert "give one of them a spare value" in error_of(inlet, mirror.script, "--catch-up")
    db.run("UPDATE t SET v = 'spare' WHERE id = 1")
    mirror.run()
    assert db.rows("t") == [(1, "b"), (2, "a")]


@on_both
@each_guarantee
def test_a_row_with_the_unique_value_of_another_key_is_refused(inlet, db, kafka, guarantee):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) UNIQUE)")
    db.insert("t", [(1, "a"), (2, "b")])
    mirror = Mirror(inlet, db, kafka, guarantee=guarantee)
    mirror.put((3, "a"), (2, "c"), (4, "d"))
    mirror.run(*KEEP)
    assert db.rows("t") == [(1, "a"), (2, "c"), (4, "d")]
    assert letter_ids(inlet) == [3]


@on_both
def test_a_table_that_was_emptied_is_warned_of_and_can_be_loaded_again(inlet, db, kafka):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
    mirror = Mirror(inlet, db, kafka)
    mirror.put((1, "a"))
    assert "is empty" not in mirror.run() + mirror.run()
    db.run("TRUNCATE TABLE t")
    assert "run it once with --fresh" in mirror.run()
    assert "is empty" not in mirror.run("--fresh")
    assert db.rows("t") == [(1, "a")]
    overwrite = db.table("t", "id INT") + "INSERT OVERWRITE t VALUES (2)"
    assert "empty the table with the database's own client" in error_of(inlet, overwrite)
