"""Inlet and Hudi on Spark take turns at one table, and Inlet reads what each release writes."""

import pytest

from harness.hudi_shared import COW, MOR, SharedTable


def wide(*values):
    return pytest.param(*values, marks=pytest.mark.wide)


BOTH_TYPES = pytest.mark.parametrize("table_type", [wide(COW), MOR])
WITH_METADATA = {"hoodie.metadata.enable": "true"}
NO_METADATA = {"hoodie.metadata.enable": "false"}
# Without the second, Hudi 1 would raise the table's version on its first write.
VERSION_6 = {"hoodie.write.table.version": 6, "hoodie.write.auto.upgrade": "false"}
COMPACT_NOW = {"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": 1}


@pytest.fixture
def spark(request, shared_stack):
    return request.getfixturevalue(request.param)


def assert_both_read(table, spark, *expected):
    __tracebackhide__ = True
    assert table.values(spark.read(table.uri, options=WITH_METADATA)) == list(expected)
    assert table.read() == list(expected)


@BOTH_TYPES
@pytest.mark.parametrize(
    "spark", ["hudi", wide("hudi_old"), wide("hudi_mid"), wide("hudi_new")], indirect=True
)
def test_inlet_takes_a_table_over_and_hands_it_back(inlet, spark, table_type):
    table = SharedTable(inlet, table_type, {"metadata.enabled": "false"})
    # The bloom index finds keys by the filters and key ranges in Inlet's files.
    has_metadata = spark.release >= "0.11"  # That of 0.10 does not run on Java 17.
    options = VERSION_6 | {"hoodie.index.type": "BLOOM", "hoodie.metadata.enable": has_metadata}
    table.write_with_spark(spark, ("a", 1, "x"), ("b", 1, "x"), ("c", 1, "y"), options=options)
    table.write_with_spark(spark, ("c", 5, "y"), options=options)
    assert (table.path / ".hoodie/metadata/files").is_dir() == has_metadata

    table.write(("a", 2, "x"), ("c", 4, "y"), ("d", 1, "x"), ("é", 1, "z"), deletes=[("b", 1, "x")])
    assert not (table.path / ".hoodie/metadata").exists()
    assert_both_read(table, spark, ("a", 2, "x"), ("c", 5, "y"), ("d", 1, "x"), ("é", 1, "z"))

    options |= COMPACT_NOW if table_type == MOR else {}
    table.write_with_spark(spark, ("a", 3, "x"), ("d", 2, "x"), ("é", 2, "z"), options=options)
    assert_both_read(table, spark, ("a", 3, "x"), ("c", 5, "y"), ("d", 2, "x"), ("é", 2, "z"))

    table.write(("d", 3, "y"))
    assert_both_read(table, spark, ("a", 3, "x"), ("c", 5, "y"), ("d", 3, "y"), ("é", 2, "z"))


@BOTH_TYPES
@pytest.mark.parametrize(
    ("spark", "version"),
    [("hudi", 6), wide("hudi", 3), wide("hudi_old", 3), wide("hudi_mid", 3), wide("hudi_new", 6)],
    indirect=["spark"],
)
def test_spark_goes_on_with_a_table_that_inlet_made(inlet, spark, version, table_type):
    """It may upgrade the table. It also cleans and archives after Inlet has."""
    keep = {"clean.retain_commits": 1, "archive.min_commits": 2, "archive.max_commits": 3}
    options = {"write.table.version": version, "compaction.delta_commits": 3, **keep}
    options["payload.class"] = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
    options["inlet.write.new-keys"] = "base-file"  # as docs/hudi.md advises for a change stream
    table = SharedTable(inlet, table_type, options)
    for n in range(8):
        table.write(("a", n, "x"), (f"k{n}", n, "y"), deletes=[(f"k{n - 2}", n, "y")])
    assert table.instants("clean")
    assert list(table.path.glob(".hoodie/archived/.commits_.archive*"))

    options = {
        "hoodie.cleaner.commits.retained": 1,
        "hoodie.keep.min.commits": 2,
        "hoodie.keep.max.commits": 3,
        **NO_METADATA,
        **(COMPACT_NOW if table_type == MOR else {}),
    }
    table.write_with_spark(spark, ("a", 8, "x"), ("k7", 8, "y"), ("k0", 8, "y"), options=options)
    del table.options["write.table.version"]
    assert_both_read(table, spark, ("a", 8, "x"), ("k0", 8, "y"), ("k6", 6, "y"), ("k7", 8, "y"))


@pytest.mark.parametrize("spark", ["hudi", wide("hudi_old")], indirect=True)
def test_spark_runs_a_compaction_that_inlet_planned(inlet, spark):
    options = {"compaction.delta_commits": 2, "compaction.async.enabled": "false"}
    options["payload.class"] = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
    table = SharedTable(
        inlet, MOR, options | {"write.table.version": 3 if spark.release < "0.14" else 6}
    )
    table.write(("a", 1, "x"), ("b", 1, "x"))
    table.write(("a", 2, "x"), deletes=[("b", 1, "x")])
    [plan] = table.path.glob(".hoodie/*.compaction.requested")
    later = {"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": 100}
    table.write_with_spark(spark, ("c", 1, "y"), options=NO_METADATA | later)
    assert table.instants("commit") == [plan.name.partition(".")[0]]
    assert table.values(spark.read(table.uri, "read_optimized")) == [("a", 2, "x"), ("c", 1, "y")]


@pytest.mark.wide
@BOTH_TYPES
def test_a_table_of_hudi_1_is_read_but_not_written(inlet, hudi_new, table_type):
    table = SharedTable(inlet, table_type)
    table.write_with_spark(hudi_new, ("a", 1, "x"))

    def files():
        return sorted(file for file in table.path.rglob("*") if "_inlet" not in file.parts)

    before = files()
    result = inlet.run(";".join(table.load([("a", 2, "x")])), check=False)
    assert result.exit_code != 0
    assert "version 9" in result.stderr
    assert files() == before
    assert table.read() == [("a", 1, "x")]


@pytest.mark.parametrize(
    "spark", ["hudi", wide("hudi_old"), wide("hudi_mid"), wide("hudi_new")], indirect=True
)
def test_inlet_reads_the_logs_and_delete_blocks_of_each_release(inlet, spark):
    """Kryo writes short ASCII strings, other strings and repeated ones in three ways."""
    table = SharedTable(inlet, MOR)
    gone = [(key, 1, "part") for key in ("g", "gone", "走了😀", "long" * 40)]
    table.write_with_spark(spark, ("a", 1, "part"), ("b", 5, "part"), *gone, options=NO_METADATA)
    table.write_with_spark(spark, ("a", 2, "part"), ("b", 4, "part"), options=NO_METADATA)
    flagged = {"hoodie.combine.before.delete": "false", **NO_METADATA}
    table.write_with_spark(spark, *gone, operation="delete", options=flagged)
    assert table.read() == [("a", 2, "part"), ("b", 5, "part")]
    assert len(table.read({"hoodie.datasource.query.type": "read_optimized"})) == 6
