"""Inlet and Hudi on Flink run the same statements, apart and in turns."""

import pytest

from harness.hudi_shared import COW, MOR, SharedTable

pytestmark = pytest.mark.wide

BOTH_TYPES = pytest.mark.parametrize("table_type", [COW, MOR])
BUCKETS = {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 7}
NO_BOOTSTRAP = {"index.bootstrap.enabled": "false"}
# Beside two partition columns, Hudi up to 0.14.0 writes a lone key as `id:1`.
NAMED_KEY = {"write.table.version": 3}
CHANGELOG = {"changelog.enabled": "true"}
STREAM = {
    "read.streaming.enabled": "true",
    "read.start-commit": "0" * 17,
    "read.streaming.check-interval": 1,
}

COLUMNS = {
    "id": "STRING",
    "n": "BIGINT",
    "p": "STRING",
    "shop": "INT",
    "born": "DATE",
    "price": "DECIMAL(10, 2)",
    "seen": "TIMESTAMP(3)",
}
ROWS = [
    (
        key,
        1,
        ["x", "a b", "é/2", None, ""][i % 5],
        i - 3,
        f"2024-02-{i + 1:02}",
        i * 1.5,
        f"2024-02-29 {i:02}:15:00.120",
    )
    for i, key in enumerate(["id1", "é", "第五😀", "a b", "long" * 40, *"abcdefghijkl"])
]


@pytest.mark.parametrize(
    ("key", "partition", "options"),
    [
        ("id", "p", {}),
        ("id", "seen", {}),
        ("id", "born", {"hoodie.datasource.write.hive_style_partitioning": "true"}),
        ("id", "p", {"hoodie.datasource.write.partitionpath.urlencode": "true"}),
        ("id", "shop, born", NAMED_KEY),
        ("shop, id", "", {}),
        ("id, shop, born", "", {"hoodie.bucket.index.hash.field": "born,shop"}),
        ("born, price, seen", "", {}),
    ],
)
def test_keys_partitions_and_buckets_are_flinks(
    inlet, hudi_flink, hudi_hive, key, partition, options
):
    def places(table):
        rows = hudi_hive.read(table.uri, "id string", meta=True)
        names = ("_hoodie_record_key", "_hoodie_partition_path")
        return {r["id"]: (*(r[name] for name in names), r["_hoodie_file_name"][:8]) for r in rows}

    ours, theirs = (
        SharedTable(
            inlet, COW, BUCKETS | options, columns=COLUMNS, key=key, partition=partition, name=name
        )
        for name in ("ours", "theirs")
    )
    ours.write(*ROWS)
    theirs.write_with_flink(hudi_flink, *ROWS, options=NO_BOOTSTRAP)
    assert len(places(theirs)) == len(ROWS)
    assert places(ours) == places(theirs)


@BOTH_TYPES
@pytest.mark.parametrize("index", [{}, BUCKETS | NO_BOOTSTRAP], ids=["state", "bucket"])
@pytest.mark.parametrize("flink_starts", [True, False])
def test_flink_and_inlet_take_turns(inlet, hudi_flink, table_type, index, flink_starts):
    table = SharedTable(inlet, table_type, index)
    for turn in range(1, 5):
        rows = sorted(((f"k{i}", turn, "xy"[i % 2]) for i in range(turn, 10 * turn)), key=repr)
        deletes = [(f"k{turn - 1}", turn, "xy"[(turn - 1) % 2])] if turn > 1 else []
        if flink_starts == (turn % 2 == 1):
            table.write_with_flink(hudi_flink, *rows, deletes=deletes, options=index)
        else:
            table.write(*rows, deletes=deletes)
        assert table.read() == rows, turn
    assert table.read_with_flink(hudi_flink) == rows


def test_inlet_reads_and_compacts_groups_that_have_only_logs(inlet, hudi_flink):
    table = SharedTable(inlet, MOR)
    table.write_with_flink(hudi_flink, ("a", 1, "x"), ("b", 1, "x"), ("c", 5, "y"), ("d", 1, "y"))
    table.write_with_flink(hudi_flink, ("a", 2, "z"), ("c", 4, "y"), deletes=[("b", 1, "x")])
    assert not list(table.path.rglob("*.parquet"))
    assert table.read() == [("a", 2, "z"), ("c", 5, "y"), ("d", 1, "y")]

    table.write(("d", 2, "y"), options={"compaction.delta_commits": 1})
    optimized = table.read_with_flink(
        hudi_flink, {"hoodie.datasource.query.type": "read_optimized"}
    )
    assert optimized == [("a", 2, "z"), ("c", 5, "y"), ("d", 2, "y")]


def test_inlet_reads_a_table_that_flink_wrote_in_changelog_mode(inlet, hudi_flink):
    table = SharedTable(inlet, MOR, CHANGELOG)
    table.write_with_flink(hudi_flink, ("a", 1, "x"), ("b", 1, "x"), ("c", 1, "y"))
    table.write_with_flink(hudi_flink, ("a", 2, "x"), deletes=[("b", 1, "x")])
    assert table.read() == [("a", 2, "x"), ("c", 1, "y")]

    table.write(("c", 2, "y"), options={"compaction.delta_commits": 1})
    assert table.read_with_flink(hudi_flink) == [("a", 2, "x"), ("c", 2, "y")]


@pytest.mark.parametrize("options", [{}, CHANGELOG], ids=["plain", "changelog"])
def test_flink_streams_the_changes_that_inlet_commits(inlet, hudi_flink, options):
    table = SharedTable(inlet, MOR, options)
    table.write(("a", 1, "x"), ("b", 1, "x"))
    table.write(("a", 2, "x"), ("c", 1, "x"), deletes=[("b", 1, "x")])
    start = {"read.start-commit": table.instants("deltacommit")[1]}
    rows = hudi_flink.run(table.definition(STREAM | start), "SELECT * FROM t", limit=3)
    changes = sorted((row["id"], row["_kind"] == "-D") for row in rows)
    assert changes == [("a", False), ("b", True), ("c", False)]
    assert table.read_with_flink(hudi_flink) == [("a", 2, "x"), ("c", 1, "x")]


def test_inlet_reads_what_flink_appends(inlet, hudi_flink):
    """Append mode writes Parquet without Avro."""
    table = SharedTable(inlet, COW, {"write.operation": "insert"}, columns=COLUMNS, partition="")
    table.write_with_flink(hudi_flink, *ROWS, options=NO_BOOTSTRAP)
    ours = SharedTable(inlet, COW, table.options, columns=COLUMNS, partition="", name="ours")
    ours.write(*ROWS)
    assert len(table.read()) == len(ROWS)
    assert table.read() == ours.read()
    assert ours.read_with_flink(hudi_flink) == table.read_with_flink(hudi_flink)
