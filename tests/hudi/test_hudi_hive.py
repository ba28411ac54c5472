"""Hudi tables in a Hive metastore: Hive sync, and reading what it registers."""

import json

import pytest
from hive_metastore import ttypes

from harness import unique_name

META = [
    "_hoodie_commit_time",
    "_hoodie_commit_seqno",
    "_hoodie_record_key",
    "_hoodie_partition_path",
    "_hoodie_file_name",
]
BASE_FILES = "org.apache.hudi.hadoop.HoodieParquetInputFormat"
REAL_TIME = "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat"
MOR = {"table.type": "MERGE_ON_READ"}
HIVE_STYLE = {"hoodie.datasource.write.hive_style_partitioning": "true"}
URL_ENCODED = {"hoodie.datasource.write.partitionpath.urlencode": "true"}
COLUMNS = "id STRING PRIMARY KEY NOT ENFORCED, n INT, p STRING"
SPARK_SCHEMA = "spark.sql.sources.schema"


def extractor(name):
    return {"hive_sync.partition_extractor_class": f"org.apache.hudi.hive.{name}"}


class Synced:
    """A Hudi table `t` that is synced to a database of its own."""

    def __init__(self, inlet, metastore):
        self.inlet = inlet
        self.metastore = metastore
        self.database = unique_name("db")
        self.path = inlet.directory / "t"

    def ddl(self, options=None, columns=COLUMNS, by="p"):
        """An option that is None is left out."""
        every = {
            "connector": "hudi",
            "path": self.path,
            "hive_sync.enable": "true",
            "hive_sync.metastore.uris": self.metastore.server.uri,
            "hive_sync.db": self.database,
            **(options or {}),
        }
        listed = ", ".join(f"'{key}' = '{text}'" for key, text in every.items() if text is not None)
        partitioned = f"PARTITIONED BY ({by})" if by else ""
        return f"CREATE TABLE t ({columns}) {partitioned} WITH ({listed});"

    def insert(self, values, options=None, columns=COLUMNS, by="p", **run):
        __tracebackhide__ = True
        script = f"{self.ddl(options, columns, by)} INSERT INTO t VALUES {values};"
        return self.inlet.run(script, **run)

    def refusal(self, *arguments, **keywords):
        result = self.insert("('a', 1, 'x')", *arguments, check=False, **keywords)
        assert result.exit_code == 1, result.stderr
        return result.stderr

    def name(self, table="t"):
        return f"{self.database}.{table}"

    def record(self, table="t"):
        return self.metastore.table(self.name(table))

    def partitions(self, table="t"):
        """Each partition's folder, by its values."""
        found = self.metastore.partitions(self.name(table))
        return {
            tuple(self.metastore.partition(self.name(table), name).values): location.partition(
                f"{self.path}/"
            )[2]
            for name, location in found.items()
        }

    def newest_commit(self):
        return max(file.stem for file in (self.path / ".hoodie").glob("*.*commit"))

    def in_hive_catalog(self, script):
        return f"""
            CREATE CATALOG hive WITH ('type' = 'hive', 'default-database' = '{self.database}',
              'hive-conf-dir' = '{self.metastore.server.conf_dir}');
            USE CATALOG hive;
            {script}"""


@pytest.fixture
def table(inlet, metastore):
    return Synced(inlet, metastore)


def types(columns):
    return [(column.name, column.type) for column in columns]


def spark_fields(record):
    count = int(record.parameters[f"{SPARK_SCHEMA}.numParts"])
    text = "".join(record.parameters[f"{SPARK_SCHEMA}.part.{i}"] for i in range(count))
    return {field["name"]: field["type"] for field in json.loads(text)["fields"]}


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def test_a_copy_on_write_table_is_registered_as_hudi_does(table):
    properties = {
        "hive_sync.table_properties": "team = sales\nsla=a=b",
        "hive_sync.serde_properties": "k=v",
    }
    columns = "id STRING PRIMARY KEY NOT ENFORCED, Region INT, shortName VARCHAR(9)"
    table.insert("('a', 1, 'x'), ('b', CAST(NULL AS INT), 'y')", properties, columns, "Region")

    record = table.record()
    assert table.metastore.tables(table.database) == ["t"]
    assert (record.tableType, record.parameters["EXTERNAL"]) == ("EXTERNAL_TABLE", "TRUE")
    assert types(record.sd.cols) == [(name, "string") for name in [*META, "id", "shortname"]]
    assert types(record.partitionKeys) == [("region", "int")]
    assert record.sd.inputFormat == BASE_FILES
    assert record.sd.serdeInfo.serializationLib.endswith(".ParquetHiveSerDe")
    assert record.sd.serdeInfo.parameters == {
        "path": f"file:{table.path}",
        "hoodie.query.as.ro.table": "false",
        "serialization.format": "1",
        "k": "v",
    }
    assert list(spark_fields(record)) == [*META, "id", "shortName", "Region"]
    assert record.parameters.items() >= {
        ("spark.sql.sources.provider", "hudi"),
        (f"{SPARK_SCHEMA}.numPartCols", "1"),
        (f"{SPARK_SCHEMA}.partCol.0", "Region"),
        ("last_commit_time_sync", table.newest_commit()),
        ("team", "sales"),
        ("sla", "a=b"),
    }
    null = "__HIVE_DEFAULT_PARTITION__"
    assert table.partitions() == {("1",): "1", (null,): null}


@pytest.mark.parametrize(
    ("options", "formats"),
    [
        ({}, {"t_ro": BASE_FILES, "t_rt": REAL_TIME}),
        ({"hive_sync.skip_ro_suffix": "true"}, {"t": BASE_FILES, "t_rt": REAL_TIME}),
        ({"hive_sync.table.strategy": "RO"}, {"t": BASE_FILES}),
        ({"hive_sync.table.strategy": "RT", "hive_sync.table": "Other"}, {"other": REAL_TIME}),
        (
            {"hoodie.meta.sync.sync_snapshot_with_table_name": "true"},
            {"t": REAL_TIME, "t_ro": BASE_FILES, "t_rt": REAL_TIME},
        ),
    ],
)
def test_the_views_of_a_merge_on_read_table(table, options, formats):
    table.insert("('a', 1, 'x')", MOR | options | {"changelog.enabled": "true"})
    assert table.metastore.tables(table.database) == sorted(formats)
    for name, input_format in formats.items():
        storage = table.record(name).sd
        assert storage.inputFormat == input_format
        read_optimized = storage.serdeInfo.parameters["hoodie.query.as.ro.table"]
        assert read_optimized == str(input_format == BASE_FILES).lower()
        assert [column.name for column in storage.cols] == [*META, "_hoodie_operation", "id", "n"]
        assert table.metastore.partition(table.name(name), "p=x").sd.inputFormat == input_format


@pytest.mark.parametrize(
    ("options", "by", "values", "expected"),
    [
        (HIVE_STYLE, "p", "'2026/03/01', ''", {("2026/03/01",): "p=2026/03/01"}),
        (HIVE_STYLE, "p, q", "'a/b', 'c=d'", {("a/b", "c=d"): "p=a/b/q=c=d"}),
        (URL_ENCODED, "p, q", "'a/b', '9:00 é'", {("a/b", "9:00 é"): "a%2Fb/9%3A00 é"}),
        (
            extractor("SlashEncodedDayPartitionValueExtractor"),
            "p",
            "'2026/3/01', ''",
            {("2026-03-01",): "2026/3/01"},
        ),
        # The old default, with which Hudi commits the rows and registers no partition.
        (
            extractor("SlashEncodedDayPartitionValueExtractor") | HIVE_STYLE,
            "p",
            "'north', ''",
            {("north",): "p=north"},
        ),
        (extractor("MultiPartKeysValueExtractor"), "p", "'a/b', ''", {("a/b",): "a/b"}),
        (extractor("SinglePartPartitionValueExtractor"), "p", "'a/b', ''", {("a-b",): "a/b"}),
        ({"hive_sync.partition_fields": "y, m"}, "p", "'26/03', ''", {("26", "03"): "26/03"}),
    ],
)
def test_partition_values_come_from_the_path(table, options, by, values, expected):
    table.insert(f"('a', 1, {values})", options, COLUMNS + ", q STRING", by)
    assert table.partitions() == expected


def test_a_formatted_time_is_a_string_key(table):
    columns = "id STRING PRIMARY KEY NOT ENFORCED, p TIMESTAMP(3)"
    table.insert("('a', TIMESTAMP '2026-03-01 09:30:00')", None, columns)
    assert types(table.record().partitionKeys) == [("p", "string")]
    assert table.partitions() == {("2026030109",): "2026030109"}


def test_a_timestamp_keeps_the_type_that_it_was_first_given(table):
    columns = "id STRING PRIMARY KEY NOT ENFORCED, a TIMESTAMP(3)"
    time = "TIMESTAMP '2026-03-01 09:30:00'"
    table.insert(f"('a', {time})", {"hive_sync.support_timestamp": "false"}, columns, "")
    table.insert(f"('a', {time}, {time})", None, columns + ", b TIMESTAMP(3)", "")
    assert types(table.record().sd.cols)[-2:] == [("a", "bigint"), ("b", "timestamp")]
    assert spark_fields(table.record())["a"] == "timestamp"


def test_added_columns_reach_the_table_its_partitions_and_spark(table):
    table.insert("('a', 1, 'x')")
    record = table.record()
    record.parameters["owner.note"] = "kept"
    record.sd.cols[-1].comment = "kept too"
    with table.metastore.server.client() as client:
        client.alter_table(table.database, "t", record)

    more = [f"column_{i}" for i in range(70)]
    columns = COLUMNS + "".join(f", {name} INT" for name in more)
    table.insert("('b', 2, 'y'" + ", 3" * len(more) + ")", None, columns)
    record = table.record()
    assert [column.name for column in record.sd.cols] == [*META, "id", "n", *more]
    assert types(table.metastore.partition(table.name(), "p=x").sd.cols) == types(record.sd.cols)
    assert record.parameters[f"{SPARK_SCHEMA}.numParts"] == "2"
    assert list(spark_fields(record)) == [*META, "id", "n", *more, "p"]
    assert (record.parameters["owner.note"], record.sd.cols[6].comment) == ("kept", "kept too")


@pytest.mark.parametrize("by", ["p", ""])
def test_a_commit_clears_statistics(table, by):
    table.insert("('a', 1, 'x')", by=by)
    counted = {"numRows": "1", "COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}'}
    by_hand = ttypes.EnvironmentContext({"DO_NOT_UPDATE_STATS": "true"})

    def holder():
        return table.metastore.partition(table.name(), "p=x") if by else table.record()

    analyzed = holder()
    analyzed.parameters |= counted
    with table.metastore.server.client() as client:
        if by:
            client.alter_partitions_with_environment_context(
                table.database, "t", [analyzed], by_hand
            )
        else:
            client.alter_table_with_environment_context(table.database, "t", analyzed, by_hand)
    assert holder().parameters["numRows"] == "1"
    table.insert("('b', 2, 'x')", by=by)
    assert not holder().parameters.keys() & {*counted, "totalSize"}


def test_a_later_run_registers_what_is_missing(table):
    table.insert("('a', 1, 'x')", {"hive_sync.enable": "false"})
    table.insert("('b', 2, '2026/03/01')", extractor("SlashEncodedDayPartitionValueExtractor"))
    # Under other values a folder would be read twice.
    table.insert("('c', 3, '2026/03/01')")
    assert table.partitions() == {("x",): "x", ("2026-03-01",): "2026/03/01"}


def test_a_running_job_syncs_each_commit_and_outlasts_a_failure(table, kafka):
    topic = kafka.create_topic()
    job = table.inlet.start(f"""
        SET 'execution.checkpointing.interval' = '200 ms';
        CREATE TABLE source (id STRING, n INT, p STRING) WITH (
          'connector' = 'kafka', 'topic' = '{topic.name}', 'format' = 'json',
          'properties.bootstrap.servers' = '{kafka.bootstrap}',
          'scan.startup.mode' = 'earliest-offset');
        {table.ddl({"hive_sync.auto_create_db": "false"})}
        INSERT INTO t SELECT * FROM source;""")
    topic.produce({"id": "a", "n": 1, "p": "x"})
    job.until(lambda: list((table.path / ".hoodie").glob("*.commit")))
    job.until(lambda: "'hive_sync.auto_create_db' is off" in json.dumps(table.inlet.status()))

    def has(*values):
        exists = table.metastore.tables(table.database)
        return exists and set(table.partitions()) == {(value,) for value in values}

    table.metastore.create_database(name=table.database)
    job.until(lambda: has("x"))
    topic.produce({"id": "b", "n": 2, "p": "y"})
    job.until(lambda: has("x", "y"))
    with table.metastore.server.client() as client:
        client.drop_table(table.database, "t", False)
    topic.produce({"id": "c", "n": 3, "p": "z"})
    job.until(lambda: has("x", "y", "z"))
    job.stop()
    assert table.record().parameters["last_commit_time_sync"] == table.newest_commit()


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("CREATE TABLE t (n INT) WITH ('connector' = 'hive');", "not a Hudi table"),
        ("CREATE TABLE t (n INT) WITH ('connector' = 'datagen');", "stored in a Hive catalog"),
        ("CREATE VIEW t AS SELECT 1 AS n;", "a view"),
    ],
)
def test_another_table_of_that_name_is_left_alone(table, statement, reason):
    table.metastore.create_database(name=table.database)
    table.inlet.run(table.in_hive_catalog(statement))
    before = table.record()
    assert f"{reason}; set 'hive_sync.table' to another name" in table.refusal()
    assert reason in table.insert("('a', 1, 'x')", {"hive_sync.ignore_exceptions": "true"}).stderr
    assert table.record() == before


def test_a_hudi_table_elsewhere_or_with_other_keys_is_left_alone(table):
    table.insert("('a', 1, 'x')")
    assert f"is the Hudi table at file:{table.path}" in table.refusal({"path": f"{table.path}2"})
    keys = {"hive_sync.partition_fields": "day"}
    assert "has the partition keys (p), not (day)" in table.refusal(keys)


def test_where_the_address_comes_from(table):
    conf_dir = table.metastore.server.conf_dir
    jdbc = {
        "hive_sync.metastore.uris": None,
        "hive_sync.mode": "jdbc",
        "hive_sync.jdbc_url": "jdbc:hive2://hiveserver.invalid:10000",
        "hive_sync.password": "hunter2",
    }
    error = table.refusal(jdbc)
    assert "cannot use HiveServer2's" in error
    assert "set 'hive_sync.metastore.uris'" in error
    assert "hunter2" not in error
    assert not table.path.exists()

    notice = "is served through the metastore, found by "
    log = table.insert("('a', 1, 'x')", jdbc, env={"HIVE_CONF_DIR": conf_dir}).stderr
    assert log.count(notice + "the hive-site.xml of HIVE_CONF_DIR") == 1
    hiveql = jdbc | {"hive_sync.mode": "hiveql", "hive_sync.conf.dir": conf_dir}
    assert notice + "'hive_sync.conf.dir'" in table.insert("('a', 1, 'y')", hiveql).stderr
    ddl = table.ddl(jdbc).replace("TABLE", "TEMPORARY TABLE")
    script = table.in_hive_catalog(ddl + "INSERT INTO t VALUES ('a', 1, 'z');")
    assert notice + "catalog 'hive'" in table.inlet.run(script).stderr
    assert set(table.partitions()) == {("x",), ("y",), ("z",)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hive_sync.metastore.uris": "host:9083"}, "not of the form thrift://host:port"),
        ({"hive_sync.mode": "glue"}, "'glue' is not one of"),
        ({"hive_sync.table": "a.b"}, "'a.b'"),
        ({"hive_sync.table_properties": "team"}, "must be key=value"),
        ({"hive_sync.partition_extractor_class": "com.shop.Own"}, "is not supported"),
    ],
)
def test_bad_options_are_refused_before_any_write(table, options, message):
    assert message in table.refusal(options)
    assert not table.path.exists()


def test_a_hive_catalog_reads_the_views_as_hudi_and_does_not_write_them(table):
    columns = "id STRING PRIMARY KEY NOT ENFORCED, p STRING, seenAt TIMESTAMP(3)"
    old, new = "2026-03-01 09:00:00.000", "2026-03-02 09:00:00.000"
    for options in (MOR, {"path": f"{table.path}_cow", "hive_sync.table": "cow"}):
        for time in (old, new):
            table.insert(f"('a', 'x', TIMESTAMP '{time}')", options, columns)
    script = "SET hive.input.format = org.apache.hudi.hadoop.hive.HoodieCombineHiveInputFormat;"
    for view in ("t_ro", "t_rt", "cow"):
        script += f"SELECT CAST(seenat AS STRING) AS seen FROM {view} WHERE p = 'x';"
    result = table.inlet.run(table.in_hive_catalog(script), "--output", "jsonl")
    assert result.rows == [{"seen": old}, {"seen": new}, {"seen": new}]
    assert "without effect in Inlet: hive.input.format" in result.stderr
    [row] = table.inlet.query(table.in_hive_catalog("SELECT * FROM t_rt;"))
    assert list(row) == [*META, "id", "seenat", "p"]
    assert row["_hoodie_commit_time"] == table.newest_commit()

    insert = table.in_hive_catalog("INSERT INTO cow SELECT * FROM t_rt;")
    assert "Hive's view of a Hudi table" in table.inlet.run(insert, check=False).stderr


def test_a_hive_table_declared_by_hand_is_read_as_hudi(inlet):
    hudi = f"""
        CREATE TABLE t (id STRING PRIMARY KEY NOT ENFORCED, n INT)
          WITH ('connector' = 'hudi', 'path' = '{inlet.directory}/t');
        INSERT INTO t VALUES ('a', 1);
        INSERT INTO t VALUES ('a', 2);
        SET table.sql-dialect = hive;
        CREATE TABLE by_hand (id STRING, n INT)
          ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'
          STORED AS INPUTFORMAT '{BASE_FILES}'
          OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat'
          LOCATION '{inlet.directory}/t';
        SELECT * FROM by_hand;"""
    assert inlet.query(hudi) == [{"id": "a", "n": 2}]
    assert "would damage" in inlet.run("TRUNCATE TABLE by_hand;", check=False).stderr


TYPED = """id STRING PRIMARY KEY NOT ENFORCED, tinyNumber TINYINT, big BIGINT, ratio DOUBLE,
    price DECIMAL(10, 2), flag BOOLEAN, born DATE, seen TIMESTAMP(3), tags ARRAY<STRING>,
    counts MAP<STRING, INT>, place ROW<cityName STRING, zip INT>, p INT"""


def typed_row(key, big):
    return f"""('{key}', CAST(1 AS TINYINT), {big}, 0.5e0, 12.34, TRUE, DATE '2026-03-01',
        TIMESTAMP '2026-03-01 09:30:00.123', ARRAY['x'], MAP['k', 1], ROW('Oslo', 150), 7)"""


@pytest.mark.parametrize(
    "reader",
    ["hudi", *(pytest.param(name, marks=pytest.mark.wide) for name in ("hudi_old", "hudi_new"))],
)
def test_spark_reads_through_the_metastore(table, shared_stack, request, reader):
    spark = request.getfixturevalue(reader)
    table.insert(f"{typed_row('a', 1)}, {typed_row('b', 1)}", MOR | HIVE_STYLE, TYPED)
    table.insert(typed_row("a", 2), MOR | HIVE_STYLE, TYPED)
    assert types(table.record("t_rt").sd.cols)[6:] == [
        ("tinynumber", "int"),
        ("big", "bigint"),
        ("ratio", "double"),
        ("price", "decimal(10,2)"),
        ("flag", "boolean"),
        ("born", "date"),
        ("seen", "timestamp"),
        ("tags", "array<string>"),
        ("counts", "map<string,int>"),
        ("place", "struct<cityName:string,zip:int>"),
    ]
    row = {
        "tinyNumber": 1,
        "ratio": 0.5,
        "price": 12.34,
        "flag": True,
        "born": "2026-03-01",
        "seen": "2026-03-01 09:30:00.123000",
        "tags": ["x"],
        "counts": {"k": 1},
        "place": {"cityName": "Oslo", "zip": 150},
        "p": 7,
    }
    for view, big in (("t_ro", 1), ("t_rt", 2)):
        rows = by_id(spark.sql(f"SELECT * FROM {table.name(view)} WHERE p = 7"))
        assert rows == [row | {"id": "a", "big": big}, row | {"id": "b", "big": 1}]


def test_hive_reads_through_the_metastore_after_a_column_was_added(table, hudi_hive):
    table.insert("('a', 1, 'x'), ('b', 1, 'y')", MOR)
    wider = COLUMNS + ", note STRING"
    nothing = "SELECT 'c', 1, 'x', 'y' FROM (VALUES (1)) AS v (n) WHERE n > 1"
    table.inlet.run(f"{table.ddl(MOR, wider)} INSERT INTO t {nothing};")
    assert table.record("t_rt").sd.cols[-1].name == "n", "no commit has the column yet"

    table.insert("('a', 2, 'x', 'new')", MOR, wider)
    assert by_id(hudi_hive.read_table(table.metastore, table.name("t_rt"))) == [
        {"id": "a", "n": 2, "note": "new", "p": "x"},
        {"id": "b", "n": 1, "note": None, "p": "y"},
    ]
