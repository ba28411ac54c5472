"""Bounded reads of Hudi tables: real ones, ones that real Hudi writes now, and Inlet's own."""

import zipfile

import pytest

from harness.hudi_sink import COLUMNS, SinkTable, as_rows, as_tuples
from harness.paths import ROOT

SAMPLES = ROOT.resolve().parent / "shared" / "hudi-tables"
MOR = {"table.type": "MERGE_ON_READ", "compaction.delta_commits": 100}
OPTIMIZED = {"hoodie.datasource.query.type": "read_optimized"}
HISTORY = {"read.streaming.enabled": "true", "read.start-commit": "0"}

PEOPLE = """id INT, name STRING, isActive BOOLEAN, byteField INT, shortField INT, intField INT,
    longField BIGINT, floatField FLOAT, doubleField DOUBLE, decimalField DECIMAL(10, 5),
    dateField DATE, timestampField TIMESTAMP(6), binaryField BYTES,
    arrayField ARRAY<ROW<arr_struct_f1 STRING, arr_struct_f2 INT>>,
    mapField MAP<STRING, ROW<map_field_value_struct_f1 DOUBLE, map_field_value_struct_f2 BOOLEAN>>,
    structField ROW<field1 STRING, field2 INT,
        child_struct ROW<child_field1 DOUBLE, child_field2 BOOLEAN>>"""
TRIPS = "ts BIGINT, uuid STRING, rider STRING, driver STRING, fare DOUBLE, city STRING"
FARES = dict(zip("ACDEFGIJ", (19.1, 27.7, 33.9, 93.5, 34.15, 43.4, 41.06, 17.85), strict=True))
TRANSACTIONS = """txn_id STRING, txn_type STRING, amount DECIMAL(15, 2),
    fee_amount DECIMAL(10, 2), region STRING"""


@pytest.fixture
def sample(inlet):
    """Unpacks a table that real Hudi wrote."""

    def unpack(name, columns):
        if not SAMPLES.is_dir():
            pytest.skip(f"the real Hudi tables are not at {SAMPLES}")
        with zipfile.ZipFile(SAMPLES / f"{name}.zip") as archive:
            kept = [entry for entry in archive.namelist() if "__MACOSX" not in entry]
            archive.extractall(inlet.directory / name, kept)
        [meta] = (inlet.directory / name).glob("*/.hoodie")
        table = SinkTable(inlet, location=str(meta.parent))
        table.path, table.columns = meta.parent, columns
        table.options = {"table.type": "MERGE_ON_READ"} if name.startswith("mor") else {}
        return table

    return unpack


def changes(table, columns, options):
    """What a stream gives until it has caught up, in order."""
    script = f"{table.ddl(options)}SELECT {columns} FROM t;"
    return [tuple(row.values()) for row in table.inlet.query(script, "--catch-up")]


def commits(table):
    return [name.partition(".")[0] for name in table.timeline("commit")]


def fares(table, options=None):
    return {rider[-1]: fare for rider, fare in table.rows("rider, fare", options)}


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("cow_v6_nonpartitioned", 5),
        ("cow_v8_nonpartitioned", 0),
        ("cow_v6_complexkeygen_hivestyle", 5),
        ("mor_v6_nonpartitioned_rollback", 0),
    ],
)
def test_every_type_of_the_real_tables(sample, name, hours):
    table = sample(name, PEOPLE)
    texts = ", ".join(
        f"CAST({column}Field AS STRING) AS {column}_text"
        for column in ("decimal", "date", "timestamp", "binary", "array", "map", "struct")
    )
    rows = table.rows(f"id, name, intField, longField, floatField, doubleField, {texts}")
    assert [row[1] for row in rows[:3]] == ["Alice", "Bob", "Carol"]
    assert rows[1] == (
        *(2, "Bob", 25000, 9876543210, 2.0, 2.71828, "67890.12345", "2023-04-02"),
        f"2023-04-02 {13 + hours}:02:00.000000",
        "more binary data",
        "[(yellow, 400), (purple, 500)]",
        "{key3=(234.567, TRUE), key4=(567.89, FALSE)}",
        "(Bob, 40, (789.012, FALSE))",
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cow_v6_empty", []),
        *(
            (name, [(1, False, 1, 300), (2, False, 0, 100), (3, True, 1, 200), (4, True, 1, 500)])
            for name in ("cow_v6_nonpartitioned", "cow_v8_nonpartitioned")
        ),
        (
            "cow_v6_complexkeygen_hivestyle",
            [(1, False, 10, 300), (2, False, 20, 100), (3, True, 10, 300), (4, True, 30, 100)],
        ),
        ("cow_v6_simplekeygen_nonhivestyle_overwritetable", [(4, False, 30, 500)]),
    ],
)
def test_real_copy_on_write_tables(sample, name, expected):
    table = sample(name, PEOPLE)
    assert table.rows("id, isActive, byteField, shortField") == expected
    assert table.rows("id", OPTIMIZED) == [row[:1] for row in expected]


def test_a_real_rollback(sample):
    table = sample("mor_v6_nonpartitioned_rollback", PEOPLE)
    assert table.rows("id, isActive") == [(1, True), (2, True), (3, True)]
    assert table.rows("id, isActive", OPTIMIZED) == [(1, True), (2, False), (3, True)]
    assert changes(table, "id, isActive", HISTORY)[3:] == [("+I", 2, True)]


@pytest.mark.parametrize(
    ("name", "changed", "deleted", "optimized"),
    [
        ("mor_v6_trips_8i1u", {"D": 25.0}, "", FARES),
        ("mor_v6_trips_8i3d", {}, "ACD", FARES),
        (
            "mor_v8_trips_8i3u1d",
            {"A": 0.0, "G": 0.0},
            "FJ",
            {"A": 0.0, "C": 27.7, "D": 33.9, "E": 93.5, "G": 43.4, "I": 41.06},
        ),
    ],
)
def test_real_merge_on_read_tables(sample, name, changed, deleted, optimized):
    table = sample(name, TRIPS)
    expected = {rider: fare for rider, fare in (FARES | changed).items() if rider not in deleted}
    assert fares(table) == expected
    assert fares(table, OPTIMIZED) == optimized

    mirror = {}
    for kind, key, rider, fare, city in changes(table, "uuid, rider, fare, city", HISTORY):
        if kind == "-D":
            assert mirror.pop(key)[2] == city
        else:
            mirror[key] = (rider[-1], fare, city)
    assert {rider: fare for rider, fare, _ in mirror.values()} == expected


def test_a_real_table_of_version_9_at_each_of_its_commits(sample):
    table = sample("mor_v9_txns_simple_nometa", TRANSACTIONS)
    columns = "RIGHT(txn_id, 3) || ' ' || region || ' ' || CAST(amount AS STRING) || ' ' || "
    columns += "CAST(fee_amount AS STRING)"
    early = ["001 us 1250.00 0.00", "003 us 5000.00 25.00"]
    apac = ["007 apac 8900.00 75.00", "008 apac 320.25 0.00"]
    late = """011 eu 999.99 0.00; 012 eu 350.00 7.50; 013 us 750.00 0.00; 014 us 125.50 0.00
        ; 015 apac 4500.00 50.00; 016 apac 88.00 0.00; 017 us 199.99 0.00; 018 eu 55.00 0.00"""
    final = [(row.strip(),) for row in early + apac + late.split(";")]
    assert table.rows(columns) == table.rows(columns, OPTIMIZED) == final
    assert table.rows("txn_id, txn_type")[0] == ("TXN-001", "reversal")

    def until(end):
        return {"read.start-commit": "earliest", "read.end-commit": end}

    then = [*early, "004 eu 450.75 0.00", "006 eu 175.50 3.50", *apac]
    assert table.rows(columns, until("20260307135835748")) == [(row,) for row in then]
    completed = sorted(file.stem for file in table.path.glob(".hoodie/timeline/*_*commit"))
    counts = [len(table.rows("txn_id", until(name.partition("_")[2]))) for name in completed]
    assert counts == [8, 8, 7, 7, 6, 6, 8, 6, 8, 10, 10, 10, 12]

    mirror = {}
    for kind, key, row in changes(table, f"txn_id, {columns}", HISTORY):
        mirror[key] = None if kind == "-D" else row
    assert sorted((row,) for row in mirror.values() if row) == final


def test_meta_columns(sample):
    columns = "id INT, _hoodie_record_key STRING, folder STRING METADATA FROM "
    table = sample("cow_v6_complexkeygen_hivestyle", columns + "'_hoodie_partition_path' VIRTUAL")
    assert table.rows()[0] == (1, "id:1,name:Alice", "byteField=10/shortField=300")


@pytest.mark.parametrize("options", [{}, MOR])
def test_incremental_reads_give_the_rows_that_some_commits_left(inlet, options):
    table = SinkTable(inlet, options)
    table.load(as_rows(("a", 1, "x"), ("b", 1, "x"), ("c", 1, "y")))
    table.load(as_rows(("a", 2, "x"), ("d", 2, "y")))
    table.load(as_rows(("d", 3, "y")))
    first, second, third = commits(table)

    def between(start, end=None):
        return table.rows("id, n", {"read.start-commit": start, "read.end-commit": end})

    assert between(second) == [("a", 2), ("d", 3)]
    assert between(second, second) == between(None, second) == [("a", 2), ("d", 2)]
    assert between("earliest", first) == [("a", 1), ("b", 1), ("c", 1)]
    assert between("2001", second) == [("a", 2), ("b", 1), ("c", 1), ("d", 2)]
    assert between("2001", "2002") == between(str(int(third) + 1)) == []
    assert table.rows("id, n", {"hoodie.datasource.query.type": "incremental"}) == [("d", 3)]


def test_a_state_that_was_cleaned_is_refused(inlet):
    table = SinkTable(inlet, {"clean.retain_commits": 1})
    for n in range(5):
        table.load(as_rows(("a", n, "x")))
    options = {"read.start-commit": "earliest", "read.end-commit": commits(table)[0]}
    assert "were cleaned" in inlet.run(f"{table.ddl(options)}SELECT * FROM t", check=False).stderr


def test_skip_merge_and_a_pending_compaction(inlet):
    options = {**MOR, "compaction.delta_commits": 2, "compaction.async.enabled": "false"}
    table = SinkTable(inlet, options)
    for rows in ([("a", 1, "x"), ("b", 1, "x")], [("a", 2, "x")], [("b", 3, "x")]):
        table.load(as_rows(*rows))
    assert table.timeline(".compaction.requested")
    assert not table.timeline(".commit")
    assert table.rows("id, n") == [("a", 2), ("b", 3)]
    assert table.rows("id, n", OPTIMIZED) == [("a", 1), ("b", 1)]
    unmerged = table.rows("id, n", {"hoodie.datasource.merge.type": "skip_merge"})
    assert unmerged == [("a", 1), ("a", 2), ("b", 1), ("b", 3)]


@pytest.mark.parametrize(
    ("kind", "kept", "other", "options"),
    [
        ("STRING", "'a/b'", "'c'", {}),
        ("STRING", "'a:b'", "'c'", {"hoodie.datasource.write.partitionpath.urlencode": "true"}),
        ("INT", "7", "8", {"hoodie.datasource.write.hive_style_partitioning": "true"}),
        ("DATE", "DATE '2026-03-04'", "DATE '2026-03-05'", {}),
    ],
)
def test_a_partition_that_the_filter_rules_out_is_not_opened(inlet, kind, kept, other, options):
    table = SinkTable(inlet, options)
    table.columns = f"id STRING, n INT, p {kind}"
    ddl = table.ddl().replace(") WITH", ") PARTITIONED BY (p) WITH")
    inlet.run(f"{ddl}INSERT INTO t VALUES ('a', 1, {other});")
    [damaged] = table.files()
    inlet.run(f"{ddl}INSERT INTO t VALUES ('b', 1, {kept}), ('c', 1, CAST(NULL AS {kind}));")
    (table.path / damaged).write_bytes(b"not Parquet")
    assert inlet.query(f"{ddl}SELECT id FROM t WHERE p = {kept}") == [{"id": "b"}]
    assert inlet.query(f"{ddl}SELECT id FROM t WHERE p IS NULL") == [{"id": "c"}]
    assert damaged.name in inlet.run(f"{ddl}SELECT id FROM t", check=False).stderr


def test_mistakes_are_named(inlet):
    table = SinkTable(inlet, MOR)

    def log(options=None, columns=COLUMNS, check=False):
        table.columns = columns
        result = inlet.run(f"{table.ddl(options)}SELECT * FROM t", "--catch-up", check=check)
        assert check or result.exit_code == 1
        return result.stderr

    assert "there is no Hudi table at" in log()
    table.load(as_rows(("a", 1, "x")))
    table.load(as_rows(("a", 2, "x")))
    assert "must be an instant" in log({"read.start-commit": "2026-01-01"})
    assert "is before" in log({"read.start-commit": "2026", "read.end-commit": "2025"})
    assert "cannot be a stream" in log(HISTORY | OPTIMIZED)
    assert "'cdc.enabled'" in log(HISTORY | {"cdc.enabled": "true"})
    assert "'n'" in log(columns="id STRING, n DATE, p STRING")
    assert "stores no column 'idd'" in log(columns=f"{COLUMNS}, idd STRING", check=True)
    misspelt = inlet.run(f"{table.ddl().replace('n INT', 'nn INT')}SELECT * FROM t", check=False)
    assert misspelt.exit_code == 1
    assert "stores no column 'nn'; did you mean 'n'?" in misspelt.stderr

    [name] = table.files(".*.log.*")
    whole = (table.path / name).read_bytes()
    (table.path / name).write_bytes(whole[:-5])
    assert f"{name} is damaged" in log()
    (table.path / name).write_bytes(whole)

    properties = table.path / ".hoodie/hoodie.properties"
    properties.write_text(properties.read_text().replace("EventTimeAvro", "PartialUpdateAvro"))
    assert "PartialUpdateAvroPayload' is not supported" in log()
    assert table.rows("n", OPTIMIZED) == [(1,)]


@pytest.mark.parametrize(
    "payload", ["OverwriteWithLatestAvroPayload", "DefaultHoodieRecordPayload"]
)
@pytest.mark.parametrize(
    "release",
    ["hudi", *(pytest.param(name, marks=pytest.mark.wide) for name in ("hudi_old", "hudi_new"))],
)
@pytest.mark.usefixtures("shared_stack")
def test_late_rows_and_deletes_read_as_in_the_hudi_that_wrote_them(
    inlet, request, release, payload
):
    spark = request.getfixturevalue(release)
    table = SinkTable(inlet, MOR)
    name = f"org.apache.hudi.common.model.{payload}"
    options = {
        "hoodie.datasource.write.payload.class": name,
        "hoodie.compaction.payload.class": name,
        "hoodie.payload.ordering.field": "n",
        "hoodie.metadata.enable": "false",
    }
    for operation, values in (
        ("upsert", {"a": 5, "b": 5, "c": 5, "d": 5}),
        ("upsert", {"a": 4, "b": 8}),
        ("delete", {"c": 9, "d": 9}),
        ("upsert", {"b": 7, "d": 10}),
    ):
        rows = as_rows(*((key, n, "x") for key, n in values.items()))
        spark.write(
            *(table.path, rows, COLUMNS),
            **{"key": "id", "precombine": "n", "partition": "p", "table_type": "MERGE_ON_READ"},
            operation=operation,
            options=options,
        )
    assert table.rows() == as_tuples(spark.read(table.path, options=options), "id", "n", "p")
    assert [row[0] for row in table.rows()] == ["a", "b", "d"]
    assert ("-D", "c", "x") in changes(table, "id, p", HISTORY)
    streamed = {key: (kind, n) for kind, key, n in changes(table, "id, n", HISTORY)}
    assert [
        (key, n, "x") for key, (kind, n) in sorted(streamed.items()) if kind != "-D"
    ] == table.rows()


@pytest.mark.wide
@pytest.mark.parametrize("changelog", ["false", "true"])
def test_a_table_of_logs_alone_that_flink_wrote(inlet, hudi_flink, changelog):
    table = SinkTable(inlet, {**MOR, "changelog.enabled": changelog})
    table.columns = f"{COLUMNS}, PRIMARY KEY (id) NOT ENFORCED"
    table.options["index.bootstrap.enabled"] = "true"
    table.location = table.path.as_uri()
    ddl = table.ddl().rstrip(";\n")
    values = "VALUES ('a', 1), ('b', 1), ('a', 2)"
    hudi_flink.run(
        ddl, f"INSERT INTO t SELECT k, SUM(n), 'x' FROM ({values}) AS v (k, n) GROUP BY k"
    )
    hudi_flink.run(ddl, "INSERT INTO t VALUES ('b', 5, 'x'), ('c', 1, 'y')")
    assert not table.files()
    assert table.rows() == [("a", 3, "x"), ("b", 5, "x"), ("c", 1, "y")]

    ours = changes(table, "id, n", HISTORY)
    assert {key: n for _, key, n in ours} == {"a": 3, "b": 5, "c": 1}
    if changelog == "true":
        stream = table.ddl(HISTORY | {"read.streaming.check-interval": 1}).rstrip(";\n")
        theirs = hudi_flink.run(stream, "SELECT id, n FROM t", limit=len(ours))
        assert sorted(ours) == sorted((row["_kind"], row["id"], int(row["n"])) for row in theirs)
