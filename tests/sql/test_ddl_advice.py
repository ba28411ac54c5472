"""Follows the advice in the errors of DDL, and checks the rows that it leads to."""

import pytest

HIVE = "SET table.sql-dialect=hive;"
FLINK = "SET table.sql-dialect=default;"
STORED = f"""{HIVE}
    CREATE TABLE t (a INT, b INT) PARTITIONED BY (p STRING) STORED AS textfile;
    INSERT INTO t VALUES (1, 2, 'x');"""
SOURCE = """
    CREATE TABLE s (a INT, b INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts,
      PRIMARY KEY (b) NOT ENFORCED)
    WITH ('connector' = 'datagen', 'number-of-rows' = '1',
      'fields.a.min' = '1', 'fields.a.max' = '1');"""
FILES = "WITH ('connector' = 'filesystem', 'path' = 'f', 'format' = 'json')"
ROW = {"a": 1, "b": 2, "p": "x"}
ONE = {"a": 1}

# The mistake, its advice, a script that follows the advice, and the row that this gives.
CASES = {
    "another layout": (
        f"{HIVE} CREATE TABLE t (b INT, a INT) PARTITIONED BY (p STRING) STORED AS textfile",
        "give the new table another name",
        f"""{HIVE} CREATE TABLE u (b INT, a INT) PARTITIONED BY (p STRING) STORED AS textfile;
            INSERT INTO u SELECT b, a, p FROM t; SELECT * FROM u INTERSECT SELECT b, a, p FROM t""",
        ROW,
    ),
    "another kind": (
        f"{SOURCE} ALTER TABLE s DROP WATERMARK; ALTER TABLE s SET ('connector' = 'hive')",
        "create one with a new name",
        f"{SOURCE} CREATE TABLE u WITH ('connector' = 'hive') AS SELECT a FROM s; TABLE u",
        ONE,
    ),
    "a table over the warehouse": (
        f"{HIVE} CREATE TABLE u (a INT) LOCATION 'home/warehouse'; DROP TABLE u",
        "SET ('EXTERNAL' = 'TRUE')",
        "ALTER TABLE u SET ('EXTERNAL' = 'TRUE'); DROP TABLE u; TABLE t",
        ROW,
    ),
    "a replaced input": (
        "REPLACE TABLE t WITH ('connector' = 'hive') AS TABLE t",
        "use a new name",
        "CREATE TABLE u WITH ('connector' = 'hive') AS TABLE t; TABLE u",
        ROW,
    ),
    "a hiding table": (
        f"""CREATE TEMPORARY TABLE u (a INT) {FILES};
            CREATE TABLE u WITH ('connector' = 'hive') AS TABLE t""",
        "would get the rows; drop it",
        f"""CREATE TEMPORARY TABLE u (a INT) {FILES}; DROP TEMPORARY TABLE u;
            CREATE TABLE u WITH ('connector' = 'hive') AS TABLE t; TABLE u""",
        ROW,
    ),
    "a column list": (
        f"CREATE TABLE u (a INT) {FILES} AS SELECT 1",
        "name the columns in the query",
        f"CREATE TABLE u {FILES} AS SELECT 1 AS a; TABLE u",
        ONE,
    ),
    "a column of no type": (
        f"CREATE TABLE u {FILES} AS SELECT NULL AS a",
        "write CAST(NULL AS type)",
        f"CREATE TABLE u {FILES} AS SELECT CAST(NULL AS INT) AS a; TABLE u",
        {"a": None},
    ),
    "a temporary Hive table": (
        "CREATE TEMPORARY TABLE u (a INT) WITH ('connector' = 'hive')",
        "use 'connector'='filesystem'",
        f"CREATE TEMPORARY TABLE u (a INT) {FILES}; INSERT INTO u VALUES (1); TABLE u",
        ONE,
    ),
    "a connector in Hive's dialect": (
        f"{HIVE} CREATE TABLE u (a INT) TBLPROPERTIES ('connector' = 'filesystem')",
        "after SET table.sql-dialect=default",
        f"{HIVE} {FLINK} CREATE TABLE u (a INT) {FILES}; INSERT INTO u VALUES (1); TABLE u",
        ONE,
    ),
    "a computed column in Hive": (
        "CREATE TABLE u (b INT, a AS b - 1) WITH ('connector' = 'hive')",
        "compute it in the query",
        """CREATE TABLE u (a INT) WITH ('connector' = 'hive');
           INSERT INTO u SELECT b - 1 FROM t; TABLE u""",
        ONE,
    ),
    "no warehouse": (
        f"""CREATE CATALOG c WITH ('type' = 'generic_in_memory'); USE CATALOG c;
            {HIVE} CREATE TABLE u (a INT)""",
        "a LOCATION",
        f"""CREATE CATALOG c WITH ('type' = 'generic_in_memory'); USE CATALOG c;
            {HIVE} CREATE TABLE u (a INT) LOCATION 'u'; INSERT INTO u VALUES (1); TABLE u""",
        ONE,
    ),
    "a partition that exists": (
        "ALTER TABLE t ADD PARTITION (p = 'x')",
        "add IF NOT EXISTS",
        "ALTER TABLE t ADD IF NOT EXISTS PARTITION (p = 'x'); TABLE t",
        ROW,
    ),
    "the watermark's column": (
        f"{SOURCE} ALTER TABLE s DROP ts",
        "DROP WATERMARK first",
        f"{SOURCE} ALTER TABLE s DROP WATERMARK; ALTER TABLE s DROP ts; SELECT a FROM s",
        ONE,
    ),
    "the key's column": (
        f"{SOURCE} ALTER TABLE s DROP b",
        "DROP PRIMARY KEY first",
        f"{SOURCE} ALTER TABLE s DROP PRIMARY KEY; ALTER TABLE s DROP b; SELECT a FROM s",
        ONE,
    ),
    "a second watermark": (
        f"{SOURCE} ALTER TABLE s ADD WATERMARK FOR ts AS ts",
        "use MODIFY",
        f"{SOURCE} ALTER TABLE s MODIFY WATERMARK FOR ts AS ts; SELECT a FROM s",
        ONE,
    ),
    "an option twice under LIKE": (
        f"{SOURCE} CREATE TABLE u WITH ('number-of-rows' = '1') LIKE s (INCLUDING ALL)",
        "add (OVERWRITING OPTIONS)",
        f"""{SOURCE} CREATE TABLE u WITH ('number-of-rows' = '1')
            LIKE s (INCLUDING ALL OVERWRITING OPTIONS); SELECT a FROM u""",
        ONE,
    ),
    "a database in another place": (
        f"{HIVE} CREATE DATABASE default_database LOCATION 'elsewhere'",
        "use ALTER DATABASE",
        f"{HIVE} ALTER DATABASE default_database SET LOCATION 'elsewhere'; TABLE t",
        ROW,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_following_the_advice_gives_the_rows(inlet, case):
    mistake, advice, following, row = CASES[case]
    inlet.run(STORED)
    refused = inlet.run(mistake, check=False)
    assert refused.exit_code == 1
    assert advice in refused.stderr
    batch = "-Dexecution.runtime-mode=batch"
    assert inlet.query(following, batch) == [row]
    assert inlet.query("TABLE t") == [ROW]


def test_a_table_that_differs_runs_as_show_create_table_gives_it(inlet):
    inlet.run(STORED)
    error = inlet.run(STORED.replace("a INT, b INT", "b INT, a INT"), check=False).stderr
    assert "as SHOW CREATE TABLE gives it" in error
    [shown] = inlet.query("SHOW CREATE TABLE t")
    assert inlet.query(f"{shown['result']}; TABLE t") == [ROW]


def test_a_path_that_names_a_host_is_written_as_advised(inlet):
    (inlet.directory / "rows").mkdir()
    (inlet.directory / "rows" / "1").write_text('{"a": 1}')
    script = "CREATE TABLE u (a INT) " + FILES.replace("'f'", "'${P}'") + "; TABLE u"
    error = inlet.run(script, vars={"P": f"file:/{inlet.directory}/rows"}, check=False).stderr
    advised = error.partition("for a local path write '")[2].partition("'")[0]
    assert inlet.query(script, vars={"P": advised}) == [ONE]


def test_a_hudi_table_is_overwritten_instead_of_truncated(inlet, metastore, database):
    opening = f"""
        CREATE CATALOG hive WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}');
        CREATE CATALOG lake WITH ('type' = 'hudi', 'mode' = 'hms',
          'hive.conf.dir' = '{metastore.conf_dir}');"""
    columns = "(a INT PRIMARY KEY NOT ENFORCED)"
    inlet.run(f"""{opening} USE lake.{database};
        CREATE TABLE t {columns} WITH ('connector' = 'hudi'); INSERT INTO t VALUES (7);""")
    error = inlet.run(f"{opening} TRUNCATE TABLE hive.{database}.t", check=False).stderr
    options = error.partition("declare it with ")[2].partition(", and use INSERT OVERWRITE")[0]
    inlet.run(f"""CREATE TABLE t {columns} WITH ({options.replace(" and ", ", ")});
        SET 'execution.runtime-mode' = 'batch'; INSERT OVERWRITE t VALUES (1);""")
    assert inlet.query(f"{opening} SELECT a FROM lake.{database}.t") == [ONE]
