"""DDL, SHOW and DESCRIBE, in the embedded catalog and in a real metastore."""

from pathlib import Path

import pytest

from harness import Inlet, visible_files

HIVE = "SET table.sql-dialect=hive;"
FLINK = "SET table.sql-dialect=default;"
ORDERS = f"""{HIVE}
CREATE TABLE orders (id INT) PARTITIONED BY (dt STRING, hr INT) STORED AS parquet;"""
FILL = "INSERT INTO orders VALUES (1, 'a', 9), (2, 'a', 10), (3, 'b', 9);"
EVENTS = """
CREATE TABLE t (
  id BIGINT COMMENT 'it''s', name STRING, ts TIMESTAMP(3), r ROW<a INT, b ARRAY<STRING>>,
  l TIMESTAMP_LTZ(3) METADATA FROM 'timestamp' VIRTUAL, o BIGINT METADATA,
  d AS id * 2 COMMENT 'twice', p AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND, PRIMARY KEY (id, name) NOT ENFORCED
) COMMENT 'hello' PARTITIONED BY (name) WITH ('connector' = 'kafka', 'topic' = 'x');
"""


class Catalog:
    """Runs scripts in one database, each in a process of its own."""

    def __init__(self, inlet: Inlet, prelude: str = "", database: str = "default_database"):
        self.inlet, self.prelude, self.database = inlet, prelude, database

    def run(self, script, check=True):
        flags = ("--output", "jsonl", "-D", "execution.runtime-mode=batch")
        return self.inlet.run(self.prelude + script, *flags, check=check)

    def rows(self, script):
        return [tuple(row.values()) for row in self.run(script).rows]

    def values(self, script):
        return [row[0] for row in self.rows(script)]

    def error(self, script):
        result = self.run(script, check=False)
        assert result.exit_code == 1, result.stderr
        return result.stderr

    def directory(self, table):
        rows = dict(self.rows(f"DESCRIBE DATABASE {self.database}"))
        return Path(rows["location"].removeprefix("file:"), table)


@pytest.fixture
def embedded(inlet):
    return Catalog(inlet)


@pytest.fixture
def lake(inlet, metastore, database):
    options = f"'type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}'"
    return Catalog(inlet, f"CREATE CATALOG lake WITH ({options}); USE lake.{database};", database)


@pytest.fixture(params=["embedded", pytest.param("lake", marks=pytest.mark.servers)])
def catalog(request):
    return request.getfixturevalue(request.param)


def test_describe_and_show_create_answer_as_flink_does(catalog):
    *columns, (text,) = catalog.rows(f"{EVENTS} DESCRIBE t; SHOW CREATE TABLE t")
    assert columns == [
        ("id", "BIGINT", False, "PRI(id, name)", None, None, "it's"),
        ("name", "STRING", False, "PRI(id, name)", None, None, None),
        ("ts", "TIMESTAMP(3) *ROWTIME*", True, None, None, "`ts` - INTERVAL '5' SECOND", None),
        ("r", "ROW<`a` INT, `b` ARRAY<STRING>>", True, None, None, None, None),
        ("l", "TIMESTAMP_LTZ(3)", True, None, "METADATA FROM 'timestamp' VIRTUAL", None, None),
        ("o", "BIGINT", True, None, "METADATA", None, None),
        ("d", "BIGINT", False, None, "AS `id` * 2", None, "twice"),
        ("p", "TIMESTAMP_LTZ(3) *PROCTIME*", False, None, "AS PROCTIME()", None, None),
    ]
    assert text.endswith(
        "  CONSTRAINT `PK_id_name` PRIMARY KEY (`id`, `name`) NOT ENFORCED\n"
        ") COMMENT 'hello'\nPARTITIONED BY (`name`)\n"
        "WITH (\n  'connector' = 'kafka',\n  'topic' = 'x'\n)\n"
    )
    assert catalog.rows(f"DROP TABLE IF EXISTS t; {text}; DESCRIBE t") == columns


@pytest.mark.parametrize("dialect", [HIVE, FLINK])
def test_show_create_makes_the_same_hive_table(catalog, dialect, tmp_path):
    [text] = catalog.values(rf"""{HIVE}
        CREATE EXTERNAL TABLE Logs (Line STRING COMMENT 'a\'b', m MAP<STRING, ARRAY<INT>>)
        COMMENT 'raw' PARTITIONED BY (dt STRING)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' NULL DEFINED AS '\\N'
        LOCATION '{tmp_path}/日 志' TBLPROPERTIES ('owner' = 'me');
        {dialect} SHOW CREATE TABLE logs""")
    assert "日 志" in text
    assert "unchanged" in catalog.run(dialect + text).stderr
    assert catalog.values(f"DROP TABLE logs; {dialect} {text}; SHOW CREATE TABLE logs") == [text]


def test_hives_clauses_reach_the_metastore(lake, metastore, tmp_path):
    lake.run(f"""{HIVE}
        CREATE EXTERNAL TABLE Logs (Line STRING COMMENT 'text', n DECIMAL(5, 2)) COMMENT 'raw'
        PARTITIONED BY (dt STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
        COLLECTION ITEMS TERMINATED BY '|' LOCATION 'file:{tmp_path}/logs';
        ALTER TABLE logs ADD COLUMNS (tags ARRAY<STRING>);
        ALTER TABLE logs CHANGE line body STRING;
        ALTER TABLE logs SET TBLPROPERTIES ('a' = 'b');""")
    table = metastore.table(f"{lake.database}.logs")
    assert [(column.name, column.type, column.comment or "") for column in table.sd.cols] == [
        ("body", "string", "text"),
        ("n", "decimal(5,2)", ""),
        ("tags", "array<string>", ""),
    ]
    assert [key.name for key in table.partitionKeys] == ["dt"]
    assert (table.tableType, table.sd.location) == ("EXTERNAL_TABLE", f"file:{tmp_path}/logs")
    assert table.parameters.items() >= {"comment": "raw", "a": "b"}.items()
    assert table.sd.serdeInfo.parameters == {
        "field.delim": ",",
        "serialization.format": ",",
        "collection.delim": "|",
        "colelction.delim": "|",
    }


def test_like_merges_as_told(embedded):
    def columns(statement):
        return embedded.values(f"{EVENTS} CREATE TABLE u {statement}; DESCRIBE u")

    assert columns("(z INT) LIKE t (EXCLUDING ALL)") == ["id", "name", "ts", "r", "z"]
    assert columns("LIKE t (EXCLUDING METADATA)") == ["id", "name", "ts", "r", "d", "p"]
    [text] = embedded.values(f"""{EVENTS}
        CREATE TABLE u (d AS id * 3) WITH ('topic' = 'y') LIKE t (OVERWRITING GENERATED);
        SHOW CREATE TABLE u""")
    assert "`d` AS `id` * 3,\n  `p` AS PROCTIME(),\n  WATERMARK FOR `ts`" in text
    assert "'connector' = 'kafka',\n  'topic' = 'y'" in text


def test_a_table_like_a_hive_table_has_files_of_its_own(catalog):
    text, *values = catalog.values(f"""{ORDERS} {FILL}
        ALTER TABLE orders SET SERDEPROPERTIES ('path' = 'sparks_copy');
        ALTER TABLE orders SET TBLPROPERTIES ('spark.sql.create.version' = 'sparks_copy');
        CREATE TABLE a LIKE orders; {FLINK} CREATE TABLE b LIKE orders; SHOW CREATE TABLE b;
        INSERT INTO a VALUES (7, 'x', 1); DROP TABLE b;
        SELECT id FROM a; SELECT COUNT(*) FROM orders""")
    assert values == [7, 3]
    assert "sparks_copy" not in text


def test_alter_changes_a_flink_table(catalog):
    rows = catalog.rows(f"""{EVENTS}
        ALTER TABLE t ADD (x INT FIRST, y STRING AFTER id);
        ALTER TABLE t MODIFY (x BIGINT AFTER y, id INT);
        ALTER TABLE t MODIFY d AS id + 1;
        ALTER TABLE t DROP (r, l, o, p);
        ALTER TABLE t DROP WATERMARK;
        ALTER TABLE t DROP PRIMARY KEY;
        ALTER TABLE t ADD PRIMARY KEY (y) NOT ENFORCED;
        ALTER TABLE t RENAME y TO z;
        ALTER TABLE t RENAME TO u;
        ALTER TABLE IF EXISTS t DROP x;
        DESCRIBE u""")
    assert rows == [
        ("id", "INT", False, None, None, None, "it's"),
        ("z", "STRING", False, "PRI(z)", None, None, None),
        ("x", "BIGINT", True, None, None, None, None),
        ("name", "STRING", False, None, None, None, None),
        ("ts", "TIMESTAMP(3)", True, None, None, None, None),
        ("d", "INT", False, None, "AS `id` + 1", None, "twice"),
    ]


def test_each_refusal_names_the_fix(inlet):
    refusals = {
        "CREATE TABLE t (a INT)": "already exists: an earlier statement creates it",
        "CREATE TABLE u (a INT, a INT)": "column 'a' appears twice",
        "CREATE TABLE u (abc INT) PARTITIONED BY (abd)": "no column 'abd'; did you mean 'abc'?",
        "CREATE TABLE u (a INT, b AS a, PRIMARY KEY (b) NOT ENFORCED)": "in the primary key",
        "CREATE TABLE u (a INT METADATA, b INT METADATA FROM 'a')": "write `b` AS `a`",
        "CREATE TABLE u (id INT) LIKE t": "already has column 'id'",
        "CREATE TABLE u (WATERMARK FOR ts AS ts) LIKE t": "add (OVERWRITING WATERMARKS)",
        "CREATE TABLE u WITH ('topic' = 'y') LIKE t (INCLUDING ALL)": "add (OVERWRITING OPTIONS)",
        "CREATE TABLE u AS SELECT NULL AS a": "CAST(NULL AS",
        "CREATE VIEW w (a, b) AS SELECT 1": "the view names 2 columns, but its query has 1",
        "ALTER VIEW v AS SELECT * FROM v": "the query reads 'v'",
        "REPLACE TABLE orders WITH ('connector' = 'hive') AS TABLE orders": "query reads 'orders'",
        "ALTER TABLE t DROP name": "is a partition key",
        "ALTER TABLE t DROP id": "DROP PRIMARY KEY first",
        "ALTER TABLE t RENAME ts TO x": "DROP WATERMARK first",
        "ALTER TABLE t RENAME id TO x": "after this change",
        "ALTER TABLE t ADD WATERMARK FOR ts AS ts": "use MODIFY",
        "ALTER TABLE t RESET ('connector')": "cannot be reset",
        "ALTER TABLE orders SET ('connector' = 'kafka')": "cannot have connector 'kafka'",
        "ALTER TABLE orders ADD PARTITION (dt = 'a')": "a value for each of (dt, hr)",
        "ALTER TABLE orders ADD PARTITION (dt = 'a', hr = 'x')": "'x' is not a value of column",
        "MSCK REPAIR TABLE t": "is not a Hive table",
        "DROP TABLE v": "is a view, not a table",
        "DROP TEMPORARY TABLE t": "is not temporary; use DROP TABLE",
        "DROP TABLE order_": "did you mean 'orders'?",
        "DROP DATABASE default_database": "is in use",
        "USE default_catalog": "write USE CATALOG default_catalog",
        "LOAD MODULE spark": "unknown module 'spark'",
    }
    lines = [f"{EVENTS} {ORDERS} {FLINK} CREATE VIEW v AS SELECT 1 AS a".replace("\n", " ")]
    path = inlet.script_file(";\n".join([*lines, *refusals]))
    result = inlet.command("check", path, check=False)
    errors = [line for line in result.stderr.splitlines() if f"{path}:" in line]
    assert len(errors) == len(refusals), result.stderr
    for number, (error, message) in enumerate(zip(errors, refusals.values(), strict=True), 2):
        assert f"{path}:{number}:" in error
        assert message in error


def test_catalogs_databases_and_modules(embedded):
    assert embedded.rows("""
        CREATE CATALOG c COMMENT 'mine' WITH ('type' = 'generic_in_memory');
        CREATE CATALOG IF NOT EXISTS c WITH ('type' = 'hive');
        CREATE DATABASE c.d; USE c.d; CREATE TABLE t_1 (a INT); CREATE TEMPORARY VIEW v AS SELECT 1;
        SHOW CURRENT CATALOG; SHOW DATABASES NOT LIKE 'de%'; SHOW TABLES ILIKE 'T__'; SHOW VIEWS;
        DESCRIBE CATALOG c; USE CATALOG default_catalog; DROP CATALOG c; SHOW CATALOGS;
        LOAD MODULE hive WITH ('hive-version' = '2.3.9'); USE MODULES hive; SHOW FULL MODULES;
        SHOW FUNCTIONS LIKE 'split_i%'""") == [
        *[("c",), ("d",), ("t_1",), ("v",)],
        *[("name", "c"), ("type", "generic_in_memory"), ("comment", "mine"), ("default_catalog",)],
        *[("hive", True), ("core", False), ("SPLIT_INDEX",)],
    ]


def test_a_database_is_dropped_only_when_empty_or_with_cascade(catalog):
    name = f"{catalog.database}_2"
    create = f"CREATE DATABASE {name} COMMENT 'c' WITH ('a' = '1');"
    catalog.run(f"{create} USE {name}; {ORDERS} {FILL}")
    assert "unchanged" in catalog.run(create).stderr
    rows = dict(
        catalog.rows(f"ALTER DATABASE {name} SET ('b' = '2'); DESCRIBE DATABASE EXTENDED {name}")
    )
    assert (rows["comment"], rows["option:a"], rows["option:b"]) == ("c", "1", "2")
    assert "is not empty (orders); CASCADE" in catalog.error(f"DROP DATABASE {name}")
    assert catalog.rows(f"DROP DATABASE {name} CASCADE; SHOW DATABASES LIKE '{name}'") == []
    assert not Path(rows["location"].removeprefix("file:")).exists()


def test_a_temporary_table_hides_a_stored_one(catalog):
    assert catalog.values(f"""{ORDERS} {FLINK}
        CREATE TEMPORARY TABLE orders (other INT) WITH ('connector' = 'print'); DESCRIBE orders;
        DROP TEMPORARY TABLE orders; SHOW COLUMNS FROM orders LIKE 'i%'""") == ["other", "id"]


def test_a_view_keeps_its_meaning(catalog):
    other = f"{catalog.database}_views"
    assert catalog.rows(f"""{ORDERS} {FILL} {FLINK} CREATE DATABASE {other};
        CREATE VIEW {other}.v (n, d, h) AS
          WITH w AS (SELECT * FROM orders) SELECT * FROM w WHERE id = (SELECT MAX(id) FROM orders);
        ALTER TABLE orders ADD note STRING;
        USE {other}; ALTER VIEW v RENAME TO latest; SELECT h, n FROM latest;
        ALTER VIEW latest AS SELECT 5 AS x; SELECT x FROM latest""") == [(9, 3), (5,)]


def test_create_table_as_and_replace(catalog):
    assert catalog.run(f"""{ORDERS} {FILL}
        CREATE TABLE big STORED AS parquet AS SELECT id + 1, 'x' AS s FROM orders WHERE id = 3;
        CREATE TABLE IF NOT EXISTS big AS SELECT 1; SELECT * FROM big; {FLINK}
        REPLACE TABLE big WITH ('connector' = 'hive', 'hive.storage.file-format' = 'parquet')
        AS SELECT dt FROM orders WHERE id = 1; SELECT * FROM big""").rows == [
        {"_c0": 4, "s": "x"},
        {"dt": "a"},
    ]


def test_partitions_are_added_dropped_and_repaired(catalog):
    show = "SHOW PARTITIONS orders"
    assert catalog.values(f"""{ORDERS} {FILL}
        ALTER TABLE orders ADD PARTITION (dt = '../x', hr = '07') PARTITION (hr = 1, dt = 'c');
        ALTER TABLE orders DROP PARTITION (dt = 'a'); {show}""") == [
        "dt=..%2Fx/hr=7",
        "dt=b/hr=9",
        "dt=c/hr=1",
    ]
    assert "add IF NOT EXISTS" in catalog.error("ALTER TABLE orders ADD PARTITION (dt='b', hr=9)")
    assert "no such partition" in catalog.error("ALTER TABLE orders DROP PARTITION (dt='a')")

    directory = catalog.directory("orders")
    assert not visible_files(directory / "dt=a")
    (directory / "dt=b").rename(directory / "dt=moved")
    (directory / "dt=c" / "hr=late").mkdir()
    result = catalog.run(f"MSCK REPAIR TABLE orders; {show} PARTITION (hr = 9); TABLE orders")
    assert [tuple(row.values()) for row in result.rows] == [
        ("dt=b/hr=9",),
        ("dt=moved/hr=9",),
        (3, "moved", 9),
    ]
    assert "hr=late" in result.stderr
    assert catalog.values(f"""MSCK REPAIR TABLE orders SYNC PARTITIONS; TRUNCATE TABLE orders;
        {show} PARTITION (hr = 9); SELECT COUNT(*) FROM orders""") == ["dt=moved/hr=9", 0]


def test_drop_leaves_an_external_tables_files(catalog, tmp_path):
    create = f"""{HIVE} CREATE EXTERNAL TABLE e (id INT) PARTITIONED BY (dt STRING)
        STORED AS parquet LOCATION 'file:{tmp_path}/e';"""
    catalog.run(f"{create} INSERT INTO e VALUES (1, 'a'); DROP TABLE e")
    assert catalog.rows(f"{create} TABLE e; MSCK REPAIR TABLE e; TABLE e") == [(1, "a")]
    assert "external table" in catalog.error("TRUNCATE TABLE e")


def test_a_create_that_runs_again(catalog):
    catalog.run(f"{ORDERS} {FILL} ALTER TABLE orders SET TBLPROPERTIES ('owner' = 'me')")
    assert "exists from an earlier run, unchanged" in catalog.run(ORDERS).stderr

    grown = ORDERS.replace("id INT", "id INT, note STRING")
    delayed = grown.removesuffix(";") + " TBLPROPERTIES ('sink.partition-commit.delay' = '1 h');"
    result = catalog.run(f"{delayed} SELECT * FROM orders WHERE id = 3")
    assert "column note: was none, now STRING; option 'sink.partition-commit" in result.stderr
    assert result.rows == [{"id": 3, "note": None, "dt": "b", "hr": 9}]
    [text] = catalog.values(f"{grown} SHOW CREATE TABLE orders")
    assert "'owner' = 'me'" in text
    assert "delay" not in text

    for old, new, difference in [
        ("id INT", "id STRING", "column id: was INT, now STRING"),
        (", note STRING", "", "column note: was STRING, now none"),
        ("id INT, note STRING", "note STRING, id INT", "order of columns"),
        ("parquet", "orc", "file format: was PARQUET, now ORC"),
        ("dt STRING, hr INT", "hr INT, dt STRING", "partition keys: was (dt, hr), now (hr, dt)"),
        ("TABLE", "EXTERNAL TABLE", "now an external Hive table"),
    ]:
        assert difference in catalog.error(grown.replace(old, new))
    guarded = grown.replace("TABLE", "TABLE IF NOT EXISTS").replace("id INT", "id DATE")
    result = catalog.run(f"{guarded} SHOW CREATE TABLE orders")
    assert "IF NOT EXISTS leaves table" in result.stderr
    assert result.rows == [{"result": text}]


def test_an_edited_source_replaces_the_stored_one_and_no_secret_is_shown(lake, metastore):
    source = EVENTS.replace("'topic'", "'properties.ssl.key.password' = 'hunter2', 'topic'")
    lake.run(source)
    assert "unchanged" in lake.run(source).stderr
    edited = source.replace("id BIGINT", "id INT").replace("hunter2", "hunter3")
    result = lake.run(f"{edited} SHOW CREATE TABLE t")
    assert "column id: was BIGINT NOT NULL, now INT NOT NULL" in result.stderr
    assert "hunter" not in result.stdout + result.stderr
    stored = metastore.parameters(f"{lake.database}.t")
    assert stored["flink.schema.0.data-type"] == "INT NOT NULL"
    assert stored["flink.properties.ssl.key.password"] == "hunter3"


def test_a_stored_filesystem_table_is_protected_once_it_is_written(lake, tmp_path):
    def create(kind):
        return f"""CREATE TABLE f (a {kind}) WITH ('connector.type' = 'filesystem',
            'connector.path' = '{tmp_path}/f', 'format.type' = 'json');"""

    lake.run(create("DATE"))
    assert lake.rows(f"{create('INT')} INSERT INTO f VALUES (1); TABLE f") == [(1,)]
    assert "column a: was INT, now DATE" in lake.error(create("DATE"))


def test_an_edit_is_applied_although_the_drop_before_it_is_skipped(inlet, tmp_path):
    def load(name, columns):
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / "in" / name).write_text(f'{{"id": "{name}", "note": "x"}}')
        script = f"""
            CREATE TABLE s (id STRING, note STRING) WITH ('connector' = 'filesystem',
              'path' = '{tmp_path}/in', 'format' = 'json', 'source.monitor-interval' = '1 s');
            {HIVE} DROP TABLE IF EXISTS t;
            CREATE TABLE IF NOT EXISTS t ({" STRING, ".join(columns)} STRING) STORED AS parquet;
            INSERT INTO t SELECT {", ".join(columns)} FROM s;"""
        inlet.run(inlet.script_file(script, "job.sql"), "--catch-up")

    load("a", ["id"])
    load("b", ["id", "note"])
    assert inlet.query("SELECT * FROM t ORDER BY id") == [
        {"id": "a", "note": None},
        {"id": "b", "note": "x"},
    ]


def test_a_table_that_a_job_writes_stays_where_it_is(embedded, inlet):
    job = inlet.start(f"""
        CREATE TABLE s (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '5');
        SET execution.checkpointing.interval=100ms;
        {HIVE} CREATE TABLE t (id INT) STORED AS parquet; INSERT INTO t SELECT id FROM s;""")
    job.until(lambda: visible_files(inlet.table_directory("t")))
    for statement in ["DROP TABLE t", "TRUNCATE TABLE t", "ALTER TABLE t RENAME TO u"]:
        assert "is already running" in embedded.error(statement)
    job.stop()
    assert embedded.values("ALTER TABLE t RENAME TO u; SELECT COUNT(*) > 0 FROM u") == [True]


def test_old_partitions_keep_their_storage(catalog, tmp_path):
    assert catalog.values(f"""{ORDERS} {FILL}
        ALTER TABLE orders SET FILEFORMAT textfile;
        ALTER TABLE orders SET LOCATION 'file:{tmp_path}/new';
        INSERT INTO orders VALUES (4, 'c', 1); SELECT SUM(id) FROM orders""") == [10]
    assert [file.read_text() for file in visible_files(tmp_path / "new")] == ["4\n"]


def test_definitions_in_the_form_that_flink_stores(embedded):
    assert embedded.rows(r"""
        CREATE TABLE s (
          `id` INT, `a` AS CAST(`id` AS STRING) || u&'\4e2d', `b` AS FLOOR(PI),
          `c` AS `id` BETWEEN ASYMMETRIC 1 AND 2, `d` AS CAST(NULL AS ARRAY< INTEGER >)
        ) WITH ('connector' = 'datagen', 'fields.id.min' = '7', 'fields.id.max' = '7');
        CREATE VIEW v AS SELECT `s`.`a`, `s`.`b`, `s`.`c`, `s`.`d`
        FROM `default_catalog`.`default_database`.`s` /*+ `OPTIONS`('number-of-rows' = '1') */;
        TABLE v""") == [("7中", 3.0, False, None)]


def test_hives_dialect_has_its_own_arithmetic_and_views_cannot_keep_it(embedded):
    query = "SELECT 7 / 2 AS a, ARRAY[5, 6][1] AS b"
    assert embedded.rows(f"{query}; {HIVE} {query}") == [(3, 5), (3.5, 6)]
    assert "sql-dialect=default" in embedded.error(f"{HIVE} CREATE VIEW v AS {query}")
    assert embedded.values(
        f"{ORDERS} {FILL} CREATE VIEW v AS SELECT MAX(ID) FROM orders; TABLE v"
    ) == [3]


def test_describe_formatted_shows_storage_and_masks_secrets(inlet):
    def describe(script):
        rows = inlet.query(script)
        return [" ".join(filter(None, row.values())) for row in rows if any(row.values())]

    hive = describe("""SET table.sql-dialect = hive;
        CREATE TABLE t (tags ARRAY<STRING> COMMENT 'labels') PARTITIONED BY (dt DATE)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('my.password' = 'hunter2');
        DESCRIBE EXTENDED t;""")
    assert hive[:3] == ["tags array<string> labels", "# Partition Information", "dt date"]
    assert f"Location: file:{inlet.table_directory('t')}" in hive
    assert {"Table Type: MANAGED_TABLE", "my.password ******", "field.delim ,"} <= set(hive)

    others = describe("""
        CREATE TABLE k (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
        CREATE VIEW v AS SELECT * FROM k /*+ OPTIONS('password' = 'hunter2') */;
        DESCRIBE FORMATTED k; DESC FORMATTED v;""")
    assert {"connector datagen", "Watermark: FOR ts AS `ts`", "Table Type: VIRTUAL_VIEW"} <= set(
        others
    )
    assert "hunter2" not in str(others)
