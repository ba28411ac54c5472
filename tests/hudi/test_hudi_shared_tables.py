"""Tables that Spark or Flink wrote before Inlet, or write after it."""

import pytest

from harness.hudi_shared import COW, MOR, SharedTable

NO_METADATA = {"hoodie.metadata.enable": "false"}
PAYLOAD = {"payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload"}
BUCKETS = {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 7}
NO_BOOTSTRAP = {"index.bootstrap.enabled": "false"}
TIME_AS_TEXT = "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled"


def refusal(table, *rows, options=None, flags=()):
    result = table.inlet.run(";".join(table.load(rows, (), options)), *flags, check=False)
    assert result.exit_code == 1
    return result.stderr


@pytest.mark.parametrize("is_global", [False, True])
def test_a_key_in_several_partitions_needs_a_chosen_index(inlet, hudi, is_global):
    table = SharedTable(inlet, COW)
    stored = [("1", 1, partition) for partition in "abc"]
    table.write_with_spark(hudi, *stored, options=NO_METADATA)
    assert "Set 'index.global.enabled' = 'false'" in refusal(table, ("1", 2, "d"))
    assert table.read() == stored
    table.write(("1", 2, "d"), options={"index.global.enabled": is_global})
    assert table.values(hudi.read(table.uri)) == [*([] if is_global else stored), ("1", 2, "d")]


def test_a_metadata_table_is_deleted_only_when_asked(inlet, hudi):
    table = SharedTable(inlet, COW)
    table.write_with_spark(hudi, ("a", 1, "x"))
    assert "set 'metadata.enabled' = 'false'" in refusal(table, ("b", 1, "x"))
    assert (table.path / ".hoodie/metadata/files").is_dir()
    table.write(("b", 1, "x"), options={"metadata.enabled": "false"})
    rows = hudi.read(table.uri, options={"hoodie.metadata.enable": "true"})
    assert table.values(rows) == [("a", 1, "x"), ("b", 1, "x")]


def test_spark_finds_every_key_of_a_default_table(inlet, hudi):
    table = SharedTable(inlet, MOR, PAYLOAD)
    table.write(("a", 1, "x"))
    table.write(("b", 1, "x"))
    optimized = table.read({"hoodie.datasource.query.type": "read_optimized"})
    table.write_with_spark(hudi, ("b", 2, "x"), options=NO_METADATA)
    assert table.values(hudi.read(table.uri)) == [("a", 1, "x"), ("b", 2, "x")]
    assert optimized == [("a", 1, "x"), ("b", 1, "x")]


@pytest.mark.parametrize("operation", ["upsert", "insert"])
def test_another_partition_layout_is_refused(inlet, operation):
    style = "hoodie.datasource.write.hive_style_partitioning"
    table = SharedTable(inlet, COW, {"write.operation": operation})
    table.write(("a", 1, "x"), options={style: "true"})
    # Old writers did not record the style.
    properties = table.path / ".hoodie/hoodie.properties"
    properties.write_text(properties.read_text().replace(f"{style}=true\n", ""))
    assert f"set '{style}'" in refusal(table, ("b", 1, "x"))
    table.write(("b", 1, "x"), options={style: "true"})
    assert {file.parent.name for file in table.path.glob("*/*.parquet")} == {"p=x"}


@pytest.mark.wide
@pytest.mark.parametrize("key", ["id", "id, p"])
@pytest.mark.parametrize("flink_starts", [True, False])
def test_flink_and_inlet_agree_on_the_bucket_of_any_key(inlet, hudi_flink, key, flink_starts):
    table = SharedTable(inlet, COW, BUCKETS, key=key, partition="")
    odd = ["sku:1", "sku:2", "a,b", "a:b,c", "id:7", "x,id:y", "x:,", ",:"]
    for turn in range(3):
        # The plain keys fill the sample that a start compares.
        rows = [(name, turn, "x") for name in [*(f"k{i}" for i in range(3000)), *odd]]
        if flink_starts == (turn % 2 == 0):
            table.write_with_flink(hudi_flink, *rows, options=NO_BOOTSTRAP)
        else:
            table.write(*rows)
        assert table.read() == sorted(rows, key=repr)


def test_a_key_is_found_in_the_bucket_that_holds_it(inlet):
    table = SharedTable(inlet, MOR, BUCKETS, partition="")
    table.write(("plain", 1, "x"))
    # For a while the table hashes whole values, as other releases do.
    properties = table.path / ".hoodie/hoodie.properties"
    recorded = properties.read_text()
    properties.write_text(recorded.replace("inlet.bucket.hash=key-text\n", ""))
    keys = [f"sku:{i}" for i in range(9)]
    table.write(*((key, 1, "x") for key in keys))
    properties.write_text(recorded)

    updates = [(key, 2, "x") for key in keys]
    stopped = refusal(table, *updates, flags=("-D", "parallelism.default=3"))
    assert "SET 'parallelism.default' = '1'" in stopped
    table.write(*updates)
    assert table.read() == [("plain", 1, "x"), *updates]


@pytest.mark.wide
def test_a_timestamp_in_a_key_can_be_text_as_in_flink(inlet, hudi_flink):
    columns = {"id": "STRING", "n": "BIGINT", "seen": "TIMESTAMP(3)"}
    options = BUCKETS | {TIME_AS_TEXT: "true"}
    table = SharedTable(inlet, COW, options, columns=columns, key="id, seen", partition="")
    times = [f"2024-02-29 08:15:00.{millis:03}" for millis in (0, 100, 120, 123, 3)]
    table.write_with_flink(hudi_flink, *(("a", 1, t) for t in times), options=NO_BOOTSTRAP)
    table.write(*(("a", 2, time) for time in times))
    assert [row[1] for row in table.read_with_flink(hudi_flink)] == [2] * len(times)


NARROW = {"id": "INT", "n": "INT", "p": "STRING", "f": "FLOAT", "d": "DECIMAL(4, 1)"}
WIDE = {"id": "BIGINT", "n": "BIGINT", "p": "STRING", "f": "DOUBLE", "d": "DECIMAL(20, 2)"}
BIG = 5_000_000_000
WIDENED = [(1, 2, "x", 0.5, 1.5), (2, 1, "y", 0.25, -2.5), (3, BIG, "x", 0.1, BIG + 0.25)]


def widened_table(inlet, table_type):
    table = SharedTable(inlet, table_type, PAYLOAD, columns=NARROW)
    table.write((1, 1, "x", 0.5, 1.5), WIDENED[1], (3, 1, "x", 0, 0))
    table.write(WIDENED[0])
    table.columns = WIDE
    script = ";".join(table.load([WIDENED[2]]))
    inlet.run(script, env={"INLET_CRASH_AT": "hudi.move:1"}, check=False)
    inlet.run(script)
    return table


@pytest.mark.parametrize("table_type", [COW, MOR])
def test_a_wider_declaration_widens_the_table(inlet, hudi, hudi_hive, table_type):
    table = widened_table(inlet, table_type)
    assert table.values(hudi.read(table.uri)) == WIDENED
    columns = "id bigint, n bigint, p string, f double, d decimal(20,2)"
    assert table.values(hudi_hive.read(table.uri, columns, realtime=table_type == MOR)) == WIDENED
    table.write_with_spark(hudi, (2, BIG, "y", 0.25, -2.5), options=NO_METADATA)
    assert [row[1] for row in table.read()] == [2, BIG, BIG]


def test_spark_reads_a_table_that_was_widened_without_a_new_row(inlet, hudi):
    table = SharedTable(inlet, COW, PAYLOAD, columns=NARROW)
    table.write(WIDENED[1])
    table.columns = WIDE
    table.write()
    assert table.values(hudi.read(table.uri)) == [WIDENED[1]]


@pytest.mark.wide
@pytest.mark.parametrize("table_type", [COW, MOR])
def test_flink_reads_a_widened_table(inlet, hudi_flink, table_type):
    rows = widened_table(inlet, table_type).read_with_flink(hudi_flink)
    assert [(*row[:3], float(row[3]), float(row[4])) for row in rows] == WIDENED


def test_a_timestamp_that_is_widened_is_safe_from_spark(inlet, hudi):
    columns = {"id": "STRING", "n": "BIGINT", "p": "STRING", "seen": "TIMESTAMP(3)"}
    table = SharedTable(inlet, COW, PAYLOAD, columns=columns)
    assert "Declare it TIMESTAMP(6)" in table.write(("a", 1, "x", "2024-02-29 08:15:00.123")).stderr
    table.columns["seen"] = "TIMESTAMP(6)"
    table.write(("b", 1, "x", None))
    table.columns["seen"] = "TIMESTAMP"
    table.write_with_spark(hudi, ("b", 2, "x", None), options=NO_METADATA)
    assert table.read() == [("a", 1, "x", "2024-02-29 08:15:00.123000"), ("b", 2, "x", None)]


def test_a_key_whose_text_would_change_is_not_widened(inlet):
    table = SharedTable(inlet, COW, columns=NARROW)
    table.write((1, 1, "x", 0.5, 1.5))
    table.columns["id"] = "DOUBLE"
    assert "part of the keys or partition paths" in refusal(table, (1, 2, "x", 0.5, 1.5))
