"""Real Hudi reads Inlet's tables: every reader, on both table types and both versions."""

from functools import partial

import pytest

from harness import HudiError, HudiFlink, HudiHive, HudiSpark, read_with_hudi_rs
from harness.hudi_shared import COW, MOR, SharedTable


def wide(*values):
    return pytest.param(*values, marks=pytest.mark.wide)


SPARKS = ["hudi", wide("hudi_old"), wide("hudi_mid"), wide("hudi_new")]
HIVES = ["hudi_hive", wide("hudi_hive_old"), wide("hudi_hive_new")]
JAVA_READERS = [*SPARKS, *HIVES, wide("hudi_flink")]
BOTH_TYPES = pytest.mark.parametrize("table_type", [COW, MOR])

# The upserts and deletes of each commit, and the table after it.
HISTORY = [
    (
        [("a", 1, "x"), ("b", 1, "x"), ("c", 5, "y"), ("d", 1, "y"), ("第五😀", 1, "y")],
        [],
        [("a", 1, "x"), ("b", 1, "x"), ("c", 5, "y"), ("d", 1, "y"), ("第五😀", 1, "y")],
    ),
    (
        [("a", 2, "x"), ("b", 2, "z"), ("c", 4, "y"), ("e", 1, "x")],
        [],
        [
            ("a", 2, "x"),
            ("b", 2, "z"),
            ("c", 5, "y"),
            ("d", 1, "y"),
            ("e", 1, "x"),
            ("第五😀", 1, "y"),
        ],
    ),
    (
        [("a", 3, "x")],
        [("c", 5, "y"), ("第五😀", 1, "y")],
        [("a", 3, "x"), ("b", 2, "z"), ("d", 1, "y"), ("e", 1, "x")],
    ),
    (
        [("c", 2, "y"), ("e", 2, "x")],
        [],
        [("a", 3, "x"), ("b", 2, "z"), ("c", 2, "y"), ("d", 1, "y"), ("e", 2, "x")],
    ),
    (
        [("a", 4, "x")],
        [("d", 1, "y")],
        [("a", 4, "x"), ("b", 2, "z"), ("c", 2, "y"), ("e", 2, "x")],
    ),
]
COMPACTED_AFTER = 4


@pytest.fixture
def reader(request, shared_stack):
    return request.getfixturevalue(request.param)


def views(reader, table, *, optimized=False):
    """Each way in which this reader gives the table's rows, by name."""
    query = "read_optimized" if optimized else "snapshot"
    match reader:
        case HudiSpark():
            return {"Spark": table.values(reader.read(table.uri, query))}
        case HudiFlink():
            return {"Flink": table.read_with_flink(reader, {"hoodie.datasource.query.type": query})}
        case HudiHive():
            columns = ", ".join(f"{name} {kind}" for name, kind in table.columns.items())
            realtime = table.table_type == MOR and not optimized
            read = partial(reader.read, table.uri, columns, realtime=realtime)
            return {"Hive": table.values(read()), "combined": table.values(read(combine=True))}
    return {"hudi-rs": table.values(read_with_hudi_rs(table.uri, query))}


def follow_the_history(table, reader):
    table.options["compaction.delta_commits"] = COMPACTED_AFTER
    for upserts, deletes, expected in HISTORY:
        table.write(*upserts, deletes=deletes)
        for name, rows in views(reader, table).items():
            assert rows == expected, name
    if table.table_type == MOR:
        assert len(table.instants("commit")) == 1
        for name, rows in views(reader, table, optimized=True).items():
            assert rows == HISTORY[COMPACTED_AFTER - 1][2], name


@pytest.mark.parametrize("version", [6, wide(3)])
@BOTH_TYPES
@pytest.mark.parametrize("reader", JAVA_READERS, indirect=True)
def test_a_java_reader_sees_each_commit(inlet, reader, table_type, version):
    follow_the_history(SharedTable(inlet, table_type, {"write.table.version": version}), reader)


@BOTH_TYPES
def test_hudi_rs_sees_each_commit(inlet, table_type):
    follow_the_history(SharedTable(inlet, table_type, {"inlet.write.delete-block": "avro"}), None)


@pytest.mark.parametrize(
    "reader",
    ["hudi", "hudi_hive", wide("hudi_new"), wide("hudi_hive_new"), wide("hudi_flink")],
    indirect=True,
)
def test_releases_from_0_14_read_avro_delete_blocks(inlet, reader):
    follow_the_history(SharedTable(inlet, MOR, {"inlet.write.delete-block": "avro"}), reader)


def test_hudi_rs_refuses_kryo_delete_blocks_and_version_3(inlet):
    table = SharedTable(inlet, MOR)
    table.write(("a", 1, "x"), ("b", 1, "x"))
    table.write(deletes=[("a", 1, "x")])
    with pytest.raises(HudiError):
        read_with_hudi_rs(table.uri)
    old = SharedTable(inlet, COW, {"write.table.version": 3}, name="older")
    old.write(("a", 1, "x"))
    with pytest.raises(HudiError, match="table version"):
        read_with_hudi_rs(old.uri)


@BOTH_TYPES
@pytest.mark.parametrize("reader", SPARKS, indirect=True)
def test_an_incremental_query_gives_the_rows_that_changed(inlet, reader, table_type):
    table = SharedTable(inlet, table_type)
    table.write(("a", 1, "x"), ("b", 1, "x"), ("c", 5, "y"))
    table.write(("a", 2, "x"), ("c", 4, "y"), ("d", 1, "z"))
    table.write(("b", 2, "x"))
    first, second, _ = table.instants("commit", "deltacommit")

    def changed(**bounds):
        return table.values(reader.read(table.uri, "incremental", **bounds))

    assert changed(after=first, until=second) == [("a", 2, "x"), ("d", 1, "z")]
    assert changed(after=second) == [("b", 2, "x")]


@pytest.mark.parametrize("reader", [*SPARKS, *HIVES], indirect=True)
def test_a_table_on_hdfs_by_path_and_through_the_metastore(
    inlet, reader, hdfs, metastore, database
):
    sync = {"enable": "true", "mode": "hms", "metastore.uris": metastore.uri, "db": database}
    table = SharedTable(inlet, MOR, {f"hive_sync.{key}": value for key, value in sync.items()})
    table.uri, table.env = f"{hdfs.new_directory()}/t", {"HADOOP_CONF_DIR": hdfs.conf_dir}
    table.options["hoodie.datasource.write.hive_style_partitioning"] = "true"
    table.write(("a", 1, "x"), ("b", 1, "x"), ("c", 1, "y"))
    table.write(("a", 2, "x"), deletes=[("b", 1, "x")])
    expected = {
        "t_ro": [("a", 1, "x"), ("b", 1, "x"), ("c", 1, "y")],
        "t_rt": [("a", 2, "x"), ("c", 1, "y")],
    }
    for name, rows in views(reader, table).items():
        assert rows == expected["t_rt"], name
    for view, rows in expected.items():
        name = f"{database}.{view}"
        if isinstance(reader, HudiSpark):
            assert table.values(reader.sql(f"SELECT * FROM {name}")) == rows, view
        else:
            assert table.values(reader.read_table(metastore, name)) == rows, view
            assert table.values(reader.read_table(metastore, name, combine=True)) == rows, view


# Each type in SQL and in Hive, a value as JSON gives it, and the same as Spark shows it.
TYPES = {
    "flag": ("BOOLEAN", "boolean", True, True),
    "small": ("SMALLINT", "int", -7, -7),
    "single": ("FLOAT", "float", 1.5, 1.5),
    "wide": ("DOUBLE", "double", -2.25e100, -2.25e100),
    "price": ("DECIMAL(10, 2)", "decimal(10,2)", -12.75, -12.75),
    "huge": ("DECIMAL(38, 4)", "decimal(38,4)", 123456789.0625, 123456789.0625),
    "digest": ("BYTES", "binary", "AAH/", "AAH/"),
    "born": ("DATE", "date", "1969-12-31", "1969-12-31"),
    "ms": ("TIMESTAMP(3)", "bigint", "2024-02-29 09:15:00.123", "2024-02-29 09:15:00.123000"),
    "us": ("TIMESTAMP(6)", "bigint", "2024-02-29 09:15:00.123456", "2024-02-29 09:15:00.123456"),
    "tags": ("ARRAY<STRING>", "array<string>", ["p", "q"], ["p", "q"]),
    "counts": ("MAP<STRING, INT>", "map<string,int>", {"k": 1}, {"k": 1}),
    "place": (
        "ROW<x INT, s STRING>",
        "struct<x:int,s:string>",
        {"x": 1, "s": None},
        {"x": 1, "s": None},
    ),
    "points": (
        "ARRAY<ROW<x INT, y INT>>",
        "array<struct<x:int,y:int>>",
        [{"x": 1, "y": 2}],
        [{"x": 1, "y": 2}],
    ),
}


@pytest.mark.parametrize("reader", [*SPARKS, "hudi_hive", wide("hudi_hive_old"), "hudi-rs"])
def test_every_type_in_a_base_file_in_a_log_and_after_compaction(
    inlet, request, shared_stack, reader
):
    columns = {"id": "STRING", "n": "BIGINT"} | {name: kind[0] for name, kind in TYPES.items()}
    table = SharedTable(inlet, MOR, {"compaction.delta_commits": 3}, columns=columns, partition="")
    given, nulls = [kind[2] for kind in TYPES.values()], [None] * len(TYPES)
    shown = {name: kind[3] for name, kind in TYPES.items()}
    if reader == "hudi-rs":
        read = partial(read_with_hudi_rs, table.uri)
    elif isinstance(engine := request.getfixturevalue(reader), HudiSpark):
        read = partial(engine.read, table.uri)
    else:
        declared = ", ".join(f"{name} {kind[1]}" for name, kind in TYPES.items())
        read = partial(engine.read, table.uri, f"id string, n bigint, {declared}", realtime=True)
        shown |= {"ms": 1709198100123, "us": 1709198100123456}

    def check(full, empty):
        rows = {row["id"]: {name: row[name] for name in TYPES} for row in read()}
        assert rows == {full: shown, empty: dict.fromkeys(TYPES)}

    table.write(("a", 1, *given), ("b", 1, *nulls))
    check("a", "b")
    table.write(("a", 2, *nulls), ("b", 2, *given))
    check("b", "a")
    table.write(("a", 3, *nulls))
    assert table.instants("commit")
    check("b", "a")
