"""A Hudi sink's options, and what an existing table makes of them."""

import pytest

from harness import HudiError, read_with_hudi_rs
from harness.hudi_sink import SinkTable, as_rows, as_tuples

KEY = "hoodie.datasource.write.recordkey.field"
PARTITIONS = "hoodie.datasource.write.partitionpath.field"
HIVE_STYLE = "hoodie.datasource.write.hive_style_partitioning"
MODEL = "org.apache.hudi.common.model"
MOR = {"table.type": "MERGE_ON_READ"}
OVERWRITE = f"{MODEL}.OverwriteWithLatestAvroPayload"
ROW = as_rows(("a", 5, "x"))
LATE = as_rows(("a", 4, "x"))


def test_a_new_table_is_of_version_6_or_3(inlet):
    table = SinkTable(inlet)
    table.load(as_rows(("a", 1, None)))
    assert table.properties().items() >= {
        ("hoodie.table.version", "6"),
        ("hoodie.table.name", "t"),
        ("hoodie.table.type", "COPY_ON_WRITE"),
        ("hoodie.table.precombine.field", "n"),
        ("hoodie.compaction.payload.class", f"{MODEL}.EventTimeAvroPayload"),
    }
    assert table.files()[0].parent.name == "__HIVE_DEFAULT_PARTITION__"

    table.path = table.location = inlet.directory / "old"
    table.load(as_rows(("a", 1, None)), {"hoodie.write.table.version": 3})
    table.load(as_rows(("a", 2, None)), {"hoodie.write.table.version": 6})
    assert table.properties()["hoodie.table.version"] == "3"
    assert {file.parent.name for file in table.files()} == {"default"}


@pytest.mark.parametrize(
    ("options", "winner"),
    [
        ({"precombine.field": "n"}, 5),
        ({"hoodie.datasource.write.precombine.field": "n"}, 5),
        ({"ordering.fields": "n", "payload.class": f"{MODEL}.DefaultHoodieRecordPayload"}, 5),
        ({"write.precombine.field": "n", "write.payload.class": OVERWRITE}, 4),
        ({"write.precombine.field": "ts"}, 4),
        ({"precombine.field": "no_precombine"}, 4),
        ({"ordering.fields": "n", "hoodie.write.record.merge.mode": "COMMIT_TIME_ORDERING"}, 4),
        ({}, 4),
    ],
)
def test_who_wins(inlet, options, winner):
    table = SinkTable(inlet, MOR | {"write.precombine.field": None} | options)
    table.load(ROW)
    table.load(LATE)
    assert table.rows("n") == [(winner,)]


def test_the_defaults_are_the_columns_uuid_and_ts(inlet):
    table = SinkTable(inlet)
    table.options, table.columns = {}, "uuid STRING, ts INT"
    table.load([{"uuid": "a", "ts": 2}, {"uuid": "a", "ts": 1}])
    assert table.rows() == [("a", 2)]


def test_a_time_column_names_its_partition_by_a_pattern(inlet):
    table = SinkTable(inlet)
    table.columns = "id STRING, n INT, p DATE"
    table.load(as_rows(("a", 1, "2026-03-01")), {"write.partition.format": "yyyy-MM"})
    table.load(as_rows(("b", 1, "2026-04-02")))
    assert [file.parent.name for file in table.files()] == ["2026-03", "2026-04"]


def test_the_delete_block_is_chosen_by_option(inlet):
    row = {"id": "a", "n": 1, "p": "x"}

    def delete(form):
        table = SinkTable(inlet, MOR | {"inlet.write.delete-block": form})
        table.path = table.location = inlet.directory / str(form)
        table.load([row, {**row, "id": "b"}])
        source = table.source([{"before": row, "op": "d"}], "debezium-json")
        inlet.run(f"{source}{table.ddl()}INSERT INTO t SELECT * FROM src")
        assert table.rows() == [("b", 1, "x")]
        return table.path

    assert as_tuples(read_with_hudi_rs(delete("avro"))) == [("b", 1, "x")]
    with pytest.raises(HudiError):
        read_with_hudi_rs(delete(None))


def test_an_existing_table_fills_in_what_is_omitted(inlet):
    options = {HIVE_STYLE: "true", "index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 7}
    table = SinkTable(inlet, MOR | options)
    table.load(as_rows(*((f"k{n}", 5, "x") for n in range(50))))
    table.options = {}
    table.load(as_rows(*((f"k{n}", 4 + n % 2 * 2, "x") for n in range(50))))
    assert table.rows("n") == [(5,)] * 25 + [(6,)] * 25
    assert len(table.timeline(".deltacommit")) == 2
    assert {str(file)[:12] for file in table.files()} == {f"p=x/{n:08}" for n in range(7)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table.type": "COPY_ON_WRITE"}, "has 'MERGE_ON_READ' as its 'table.type'"),
        ({KEY: "id,n"}, "has 'id' as its key, but table default_database.t declares 'id,n'"),
        ({PARTITIONS: ""}, "has 'p' as its partition columns"),
        ({"write.precombine.field": "ts"}, "has 'n' as its precombine field"),
        ({HIVE_STYLE: "true"}, f"has 'false' as its '{HIVE_STYLE}'"),
        ({"payload.class": OVERWRITE}, "EventTimeAvroPayload' as its payload class"),
        ({"changelog.enabled": "true"}, "has 'false' as its 'changelog.enabled'"),
        ({"index.type": "FLINK_STATE"}, "has 'BUCKET' as its 'index.type'"),
        ({"hoodie.bucket.index.num.buckets": 8}, "has '4' as its 'hoodie.bucket.index.num"),
        ({"index.type": None, "write.operation": "insert"}, "has the bucket index"),
    ],
)
def test_a_conflict_with_the_table_is_refused_before_any_write(inlet, options, message):
    table = SinkTable(inlet, MOR | {"index.type": "BUCKET"})
    table.load(ROW)
    before = table.timeline(), table.properties(), table.files("*")
    refused = table.load(as_rows(("b", 1, "y")), options, check=False)
    assert refused.exit_code != 0
    assert message in refused.stderr
    assert (table.timeline(), table.properties(), table.files("*")) == before


def test_a_column_can_be_added_but_not_changed(inlet):
    table = SinkTable(inlet, MOR | {"compaction.delta_commits": 2})
    table.load(as_rows(("a", 1, "x"), ("b", 1, "x")))
    table.columns = "id STRING, n STRING, p STRING"
    script = inlet.script_file(table.source(ROW) + table.ddl() + "INSERT INTO t SELECT * FROM src")
    for result in (inlet.command("check", script, check=False), inlet.run(script, check=False)):
        assert "does not fit the Hudi table" in result.stderr
        assert "'n'" in result.stderr
    assert len(table.timeline(".deltacommit")) == 1

    table.columns = "id STRING, note STRING, n INT, p STRING"
    table.load([{"id": "b", "note": "new", "n": 2, "p": "x"}])
    assert table.rows() == [("a", None, 1, "x"), ("b", "new", 2, "x")]
    assert as_tuples(read_with_hudi_rs(table.path), "id", "note") == [("a", None), ("b", "new")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({KEY: None}, "has no key; give it a PRIMARY KEY"),
        ({KEY: "ident"}, "'ident'"),
        ({"write.precombine.field": "version"}, "'version'"),
        ({"table.type": "MERGE_ON_REED"}, "did you mean 'MERGE_ON_READ'"),
        ({"write.tasks": 0}, "'write.tasks' must be from 1"),
        ({"write.rate.limit": "fast"}, "'fast' is not a whole number"),
        ({"archive.min_commits": 60}, "'archive.max_commits' (50) must be above"),
        ({"hoodie.write.table.version": 8}, "version 8 is not supported"),
        ({"hoodie.write.table.version": 3, "inlet.write.delete-block": "avro"}, "need table vers"),
        ({"payload.class": f"{MODEL}.PartialUpdateAvroPayload"}, "PartialUpdateAvroPayload is not"),
        ({"hoodie.datasource.write.keygenerator.class": "my.Keys"}, "my.Keys is not supported"),
        ({"cdc.enabled": "true"}, "'cdc.enabled' = 'true' is not supported"),
        (
            {"index.type": "BUCKET", "hoodie.index.bucket.engine": "CONSISTENT_HASHING"},
            "'CONSISTENT_HASHING' is not",
        ),
        ({"inlet.write.take-over": "yes"}, "takes instants"),
        ({"hoodie.parquet.compression.codec": "rar"}, "'rar'"),
        ({"hadoop.fs.s3a.secret.key": "hush"}, "SET 'flink.hadoop.fs.s3a.secret.key'"),
    ],
)
def test_refusals(inlet, options, message):
    table = SinkTable(inlet)
    refused = table.load(ROW, options, check=False)
    assert refused.exit_code != 0
    assert message in refused.stderr
    assert "hush" not in refused.stderr
    assert not (table.path / ".hoodie").exists()


def test_a_change_stream_needs_an_upsert(inlet):
    table = SinkTable(inlet, {"write.operation": "insert"})
    script = table.source([], "debezium-json") + table.ddl() + "INSERT INTO t SELECT * FROM src"
    assert "its operation is 'insert'; use 'upsert'" in inlet.run(script, check=False).stderr


def test_tuning_is_accepted_and_a_misspelling_is_warned_of_once(inlet):
    options = {
        "write.task.max.size": 1024,
        "write.bucket_assign.tasks": 4,
        "index.bootstrap.enabled": "true",
        "compaction.max_memory": 512,
        "hadoop.dfs.replication": 2,
        "cdc.enabled": "false",
        "compaction.delta_comits": 1,
    }
    log = SinkTable(inlet).load(ROW, options).stderr
    assert log.count("unknown option") == 1
    assert "'compaction.delta_comits'; did you mean 'compaction.delta_commits'?" in log


@pytest.mark.parametrize(
    "options",
    [
        {"hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled": "true"},
        {"hoodie.write.concurrency.mode": "optimistic_concurrency_control"},
        {"write.utc-timezone": "false", "read.utc-timezone": "false"},
        {"hoodie.index.bucket.engine": "CONSISTENT_HASHING"},
        {"hoodie.deltastreamer.keygen.timebased.timezone": "GMT+8:00"},
        {"hoodie.datasource.write.drop.partition.columns": "true", PARTITIONS: None},
    ],
)
def test_an_option_that_changes_nothing_is_accepted(inlet, options):
    table = SinkTable(inlet, options)
    assert "unknown option" not in table.load(ROW).stderr
    assert table.rows() == [("a", 5, "x")]


def test_a_timestamp_is_not_stored_by_the_hosts_zone(inlet):
    table = SinkTable(inlet, {"write.utc-timezone": "false"})
    table.columns += ", seen TIMESTAMP(6)"
    script = f"{table.source(ROW)}{table.ddl()}INSERT INTO t SELECT * FROM src"
    assert "is not supported" in inlet.run(script, env={"TZ": "Asia/Shanghai"}, check=False).stderr
    inlet.run(script, env={"TZ": "UTC"})


def test_a_named_generator_takes_its_own_format(inlet):
    generator = "org.apache.hudi.keygen.TimestampBasedAvroKeyGenerator"
    table = SinkTable(inlet, {"hoodie.datasource.write.keygenerator.class": generator})
    table.columns = "id STRING, n INT, p TIMESTAMP(3)"
    table.options["hoodie.keygen.timebased.timestamp.type"] = "EPOCHMILLISECONDS"
    table.options["hoodie.keygen.timebased.output.dateformat"] = "yyyy-MM"
    rows = as_rows(("a", 1, "2026-03-01 09:15:00"))
    shifted = table.load(rows, {"hoodie.keygen.timebased.timezone": "GMT+8:00"}, check=False)
    assert "a zone other than UTC" in shifted.stderr
    table.load(rows)
    assert [file.parent.name for file in table.files()] == ["2026-03"]


def test_a_clustered_insert_precombines_within_a_commit(inlet):
    options = {"write.insert.cluster": "true", "write.precombine": "true"}
    table = SinkTable(inlet, options | {"write.operation": "insert"})
    table.load(as_rows(("a", 1, "x"), ("a", 3, "x"), ("a", 2, "x"), ("a", 1, "y")))
    table.load(as_rows(("a", 0, "x"), ("a", 0, "x")))
    rows = as_tuples(read_with_hudi_rs(table.path, "read_optimized"))
    assert rows == [("a", 0, "x"), ("a", 1, "y"), ("a", 3, "x")]
