"""In batch mode, a streaming script runs over what its tables hold now."""

import pytest

from harness.hudi_sink import as_tuples
from harness.layers import MOR, Files, Layer

BATCH = ("-D", "execution.runtime-mode=batch")
COLUMNS = "id INT, n INT"
KEYED = f"{COLUMNS}, PRIMARY KEY (id) NOT ENFORCED"


def select(inlet, ddl, query="SELECT * FROM t"):
    return as_tuples(inlet.query(f"{ddl}{query};", *BATCH))


@pytest.mark.parametrize("kind", [{}, MOR], ids=["cow", "mor"])
def test_a_hudi_stream_gives_its_current_rows(inlet, kind):
    table = Layer(inlet, "t", COLUMNS, "id", kind)
    table.add((1, 1), (2, 1), (3, 1))
    table.apply(((1, 1), None), ((2, 1), (2, 5)))
    for start in (None, "earliest"):
        assert select(inlet, table.ddl({"read.start-commit": start})) == [(2, 5), (3, 1)]
    last = max(file.name for file in inlet.directory.glob("t/.hoodie/[0-9]*commit"))
    assert select(inlet, table.ddl({"read.start-commit": last.partition(".")[0]})) == [(2, 5)]


def test_a_topic_is_read_to_its_end_and_its_group_stays(inlet, kafka):
    topic = kafka.create_topic()
    group = {"properties.group.id": topic.name, "properties.auto.offset.reset": "earliest"}
    ddl = topic.table("t", COLUMNS, group | {"scan.startup.mode": None})
    sums = Layer(inlet, "sums", "id INT, total INT", "id")
    for total in (2, 4):
        topic.produce({"id": 1, "n": 1}, {"id": 1, "n": 1})
        inlet.run(
            f"{ddl}{sums.ddl()}INSERT INTO sums SELECT id, SUM(n) FROM t GROUP BY id;", *BATCH
        )
        assert sums.rows() == [(1, total)]


def test_changes_in_a_topic_give_their_final_rows(inlet, kafka):
    upserts, changes = kafka.create_topic(), kafka.create_topic()
    for id, n in [(1, 1), (2, 1), (1, 5), (2, None)]:
        upserts.produce(n and {"id": id, "n": n}, key={"id": id})
    formats = {"format": None, "key.format": "json", "value.format": "json"}
    options = {"connector": "upsert-kafka", "scan.startup.mode": None} | formats
    assert select(inlet, upserts.table("t", KEYED, options)) == [(1, 5)]

    old, new = {"id": 1, "n": 1}, {"id": 1, "n": 5}
    changes.produce({"op": "c", "after": old}, {"op": "u", "before": old, "after": new})
    assert select(inlet, changes.table("u", COLUMNS, {"format": "debezium-json"}), "TABLE u") == [
        (1, 5)
    ]


def test_mysql_gives_its_snapshot_whatever_the_startup_mode(inlet, source):
    source.run("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 1), (2, 1)")
    options = {"scan.startup.mode": "latest-offset", "inlet.mysql.on-purged-binlog": "snapshot"}
    ddl, copy = source.table("t", KEYED, options), Layer(inlet, "copy", COLUMNS, "id")
    inlet.run(f"{ddl}{copy.ddl()}INSERT INTO copy SELECT * FROM t;", *BATCH)
    assert copy.rows() == [(1, 1), (2, 1)]
    source.run("DELETE FROM t WHERE id = 1", "UPDATE t SET n = 5")
    inlet.run(f"{ddl}{copy.ddl()}INSERT OVERWRITE copy SELECT * FROM t;", *BATCH)
    assert copy.rows() == [(2, 5)]


def test_a_mysql_table_without_a_key_is_read_whole(inlet, source):
    source.run("CREATE TABLE t (id INT, n INT, pad TEXT)")
    source.insert("t", [(id % 7, 1, "x" * 2000) for id in range(20_000)])
    ddl = source.table("t", f"{COLUMNS}, pad STRING", {"scan.startup.mode": "earliest-offset"})
    assert select(inlet, ddl, "SELECT COUNT(*) FROM t") == [(20_000,)]
    assert select(inlet, ddl, "SELECT MAX(id), SUM(n) FROM t") == [(6, 20_000)]
    small = ("-D", "inlet.memory.limit=128mb")
    refused = inlet.run(f"{ddl}SELECT MAX(pad) FROM t;", *BATCH, *small, check=False)
    assert "has no primary key, and is too large to read at once" in refused.stderr


def test_a_mysql_table_without_a_key_is_read_as_of_one_moment(inlet, source):
    source.run("CREATE TABLE t (id INT, n INT)")
    source.insert("t", [(id, 0) for id in range(1000)])
    job = inlet.start(
        f"{source.table('t', COLUMNS)}SELECT COUNT(*), SUM(n) FROM t;", *BATCH, "--output=jsonl"
    )
    for _ in range(500):
        if not job.running:
            break
        source.run("UPDATE t SET n = n + IF(id = 1, 1, -1) WHERE id IN (1, 998)")
    assert as_tuples(job.wait().rows) == [(1000, 0)]


def test_a_stream_resumes_after_a_batch_run_of_its_script(inlet):
    table = Layer(inlet, "t", COLUMNS, "id", MOR)
    counts = Layer(inlet, "counts", "n INT, ids BIGINT", "n")
    query = "SELECT n, COUNT(*) FROM t GROUP BY n"
    table.add((1, 1), (2, 2))
    counts.fill(query, table.ddl())
    table.add((2, 1), (3, 3))
    counts.fill(query, table.ddl(), flags=BATCH)
    assert {(1, 2), (3, 1)} <= set(counts.rows())
    table.add((4, 1))
    counts.fill(query, table.ddl())
    assert counts.rows() == [(1, 3), (3, 1)]


JOINED = "SELECT id, n FROM t JOIN (VALUES (1)) AS v (k) ON id = k"


@pytest.mark.parametrize("query", ["SELECT * FROM t", JOINED])
def test_a_batch_run_does_not_double_what_the_stream_has_appended(inlet, query):
    table, files = Layer(inlet, "t", COLUMNS, "id"), Files(inlet, COLUMNS)
    table.add((1, 1))
    files.fill(query, table.ddl())
    refused = files.fill(query, table.ddl(), flags=BATCH, check=False)
    assert "--catch-up" in refused.stderr
    assert files.rows() == [(1, 1)]


def test_a_stream_does_not_double_what_its_batch_run_has_joined(inlet):
    table, files = Layer(inlet, "t", COLUMNS, "id"), Files(inlet, COLUMNS)
    table.add((1, 1))
    files.fill(JOINED, table.ddl(), flags=BATCH)
    assert "would double the rows" in files.fill(JOINED, table.ddl(), check=False).stderr
    assert files.rows() == [(1, 1)]


def test_each_batch_run_inserts_again_unless_it_overwrites(inlet):
    table, files = Layer(inlet, "t", COLUMNS, "id"), Files(inlet, COLUMNS)
    table.add((1, 1))
    for _ in range(2):
        files.fill("SELECT * FROM t", table.ddl(), flags=BATCH)
    assert files.rows() == [(1, 1), (1, 1)]
    inlet.run(f"{table.ddl()}{files.ddl()}INSERT OVERWRITE files SELECT * FROM t;", *BATCH)
    assert files.rows() == [(1, 1)]
    streamed = files.fill("SELECT * FROM t", table.ddl(), check=False)
    assert "would double the rows" in streamed.stderr
