"""Hudi's SQL catalog, in modes dfs and hms."""

import pytest

from harness import unique_name

CREATE = """
    CREATE TABLE t (id VARCHAR(9), p STRING, n TINYINT COMMENT 'how many', twice AS n * 2,
      PRIMARY KEY (id) NOT ENFORCED) COMMENT 'orders' PARTITIONED BY (p)
    WITH ('connector' = 'hudi', 'table.type' = 'MERGE_ON_READ', 'precombine.field' = 'n');
"""
PLAIN = "CREATE TABLE t (id STRING PRIMARY KEY NOT ENFORCED, n INT) WITH ('connector' = 'hudi');"


class Lake:
    """A Hudi catalog with a default database that does not exist yet."""

    def __init__(self, inlet, metastore=None):
        self.inlet = inlet
        self.metastore = metastore
        self.database = unique_name("db")
        self.options = {
            "type": "hudi",
            "catalog.path": inlet.directory / "lake",
            "default-database": self.database,
        }
        if metastore:
            self.options |= {"mode": "hms", "hive.conf.dir": metastore.server.conf_dir}
        self.folder = inlet.directory / "lake" / self.database

    def opening(self):
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in self.options.items())
        return [f"CREATE CATALOG lake WITH ({listed})", "USE CATALOG lake"]

    def script(self, text):
        return ";\n".join([*self.opening(), text])

    def run(self, text, *flags):
        __tracebackhide__ = True
        return self.inlet.run(self.script(text), "--output", "jsonl", *flags)

    def values(self, text):
        __tracebackhide__ = True
        return sorted(tuple(row.values()) for row in self.run(text).rows)

    def refusal(self, text):
        result = self.inlet.run(self.script(text), check=False)
        assert result.exit_code == 1, result.stderr
        return result.stderr


@pytest.fixture
def dfs(inlet):
    return Lake(inlet)


@pytest.fixture
def hms(inlet, metastore):
    return Lake(inlet, metastore)


@pytest.fixture(params=["dfs", pytest.param("hms", marks=pytest.mark.servers)])
def lake(request):
    return request.getfixturevalue(request.param)


def test_a_table_outlives_the_run(lake):
    lake.run(CREATE + "INSERT INTO t VALUES ('a', 'x', 1), ('b', 'y', 2);")
    lake.run("INSERT INTO t VALUES ('a', 'x', 3), ('b', 'y', 1);")
    assert lake.values("SELECT * FROM t") == [("a", "x", 3, 6), ("b", "y", 2, 4)]
    assert (lake.folder / "t/.hoodie/hoodie.properties").exists()
    assert ("t",) in lake.values("SHOW TABLES")
    [[shown]] = lake.values("SHOW CREATE TABLE t")
    assert "`n` INT COMMENT 'how many'" in shown
    assert "COMMENT 'orders'" in shown

    lake.run("DROP TABLE t")
    assert not (lake.folder / "t").exists()
    assert "does not exist" in lake.refusal("SELECT * FROM t")


def test_check_changes_nothing(lake):
    script = lake.script(CREATE + "INSERT INTO t VALUES ('a', 'x', 1);")
    lake.inlet.command("check", lake.inlet.script_file(script))
    assert not lake.folder.parent.exists()
    assert not lake.metastore or lake.database not in lake.metastore.databases()


def test_a_script_runs_again(lake):
    create = "CREATE DATABASE more COMMENT 'c';".replace("more", lake.database + "_2") + CREATE
    lake.run(create + "INSERT INTO t VALUES ('a', 'x', 1);")
    assert lake.run(create).stderr.count("exists from an earlier run, unchanged") == 2

    edited = CREATE.replace("twice", "note STRING, twice").replace(
        "'n')", "'n', 'write.tasks'='2')"
    )
    log = lake.run(edited).stderr
    assert "column note: was none, now STRING; option 'write.tasks': was none, now '2'" in log
    assert "unchanged" in lake.run(edited + "INSERT INTO t VALUES ('b', 'x', 2, 'new');").stderr
    assert lake.values("SELECT id, note FROM t") == [("a", None), ("b", "new")]

    for old, new, difference in [
        ("n TINYINT", "n BIGINT", "column n: was INT, now BIGINT"),
        ("KEY (id)", "KEY (id, p)", "primary key: was (id), now (id, p)"),
        ("MERGE_ON_READ", "COPY_ON_WRITE", "was 'MERGE_ON_READ', now 'COPY_ON_WRITE'"),
        ("'write.tasks'='2'", "'index.type'='BUCKET'", "was 'FLINK_STATE', now 'BUCKET'"),
        ("'precombine.field' = 'n'", "'precombine.field' = 'p'", "precombine field"),
    ]:
        assert difference in lake.refusal(edited.replace(old, new))
    assert "unchanged" in lake.run(edited).stderr


def test_a_resuming_job_keeps_the_table_that_its_script_drops(lake, kafka):
    topic = kafka.create_topic()
    script = f"""
        CREATE TEMPORARY TABLE source (id STRING, n INT) WITH (
          'connector' = 'kafka', 'topic' = '{topic.name}', 'format' = 'json',
          'properties.bootstrap.servers' = '{kafka.bootstrap}',
          'scan.startup.mode' = 'earliest-offset');
        DROP TABLE IF EXISTS t;
        {PLAIN}
        INSERT INTO t SELECT * FROM source;"""
    topic.produce({"id": "a", "n": 1})
    lake.run(script, "--catch-up")
    lake.run("INSERT INTO t VALUES ('by hand', 0)")
    topic.produce({"id": "b", "n": 2})
    assert "not dropping" in lake.run(script, "--catch-up").stderr
    assert lake.values("SELECT id FROM t") == [("a",), ("b",), ("by hand",)]
    lake.run(script, "--catch-up", "--fresh")
    assert lake.values("SELECT id FROM t") == [("a",), ("b",)]


def test_alter_table(lake):
    lake.run(PLAIN + "INSERT INTO t VALUES ('a', 1); ALTER TABLE t ADD note STRING;")
    lake.run("ALTER TABLE t SET ('write.tasks' = '2', 'hadoop.io.file.buffer.size' = '4096');")
    lake.run("ALTER TABLE t RESET ('write.tasks'); INSERT INTO t VALUES ('b', 2, 'new');")
    assert lake.values("SELECT * FROM t") == [("a", 1, None), ("b", 2, "new")]
    [[shown]] = lake.values("SHOW CREATE TABLE t")
    assert "hadoop.io.file.buffer.size" in shown
    assert "write.tasks" not in shown
    for change in ("DROP n", "MODIFY n STRING", "SET ('path' = 'other')"):
        assert "cannot change so" in lake.refusal(f"ALTER TABLE t {change}")
    assert "renaming" in lake.refusal("ALTER TABLE t RENAME TO u")


def test_only_hudi_tables_are_kept(lake):
    kafka = "CREATE TABLE k (n INT) WITH ('connector' = 'kafka')"
    assert "not connector 'kafka'; make it TEMPORARY" in lake.refusal(PLAIN + kafka)
    assert "not views" in lake.refusal("CREATE VIEW v AS SELECT 1")
    assert "'../up'" in lake.refusal(PLAIN.replace(" t ", " `../up` "))
    assert not lake.folder.parent.exists()
    assert "has no key" in lake.refusal("CREATE TABLE k (n INT) WITH ('connector' = 'hudi')")


def test_a_table_over_existing_files_must_fit_them(lake):
    path = f"'hudi', 'path' = '{lake.inlet.directory}/elsewhere'"
    placed = PLAIN.replace("'hudi'", path)
    lake.inlet.run(placed + "INSERT INTO t VALUES ('a', 1);")
    assert "'n'" in lake.refusal(placed.replace(", n INT", ""))
    lake.run(placed + "INSERT INTO t VALUES ('b', 2);")
    assert lake.values("SELECT * FROM t") == [("a", 1), ("b", 2)]


def test_dfs_gives_its_other_options_to_new_tables(dfs):
    dfs.options |= {"table.type": "MERGE_ON_READ", "precombine.field": "id", "write.taks": "1"}
    result = dfs.run("""
        CREATE TABLE t (id STRING, n INT) WITH ('write.precombine.field' = 'n',
          'hoodie.datasource.write.recordkey.field' = 'id')""")
    assert "did you mean 'write.tasks'?" in result.stderr
    config = (dfs.folder / "t/.hoodie/hoodie.properties").read_text().splitlines()
    assert {"hoodie.table.type=MERGE_ON_READ", "hoodie.table.precombine.field=n"} <= set(config)
    options = (dfs.folder / "t/.hoodie/.aux/table_option.properties").read_text().splitlines()
    assert {"connector=hudi", "pk.columns=id", "table.type=MERGE_ON_READ"} <= set(options)


def test_dfs_takes_any_hudi_table_in_its_folders_and_deletes_nothing_else(dfs):
    folder = dfs.folder.with_name("old")
    dfs.inlet.run(
        PLAIN.replace("'hudi'", f"'hudi', 'path' = '{folder}/t'") + "INSERT INTO t VALUES ('a', 1);"
    )
    (folder / "notes").mkdir()
    assert dfs.values("SHOW DATABASES") == [(dfs.database,), ("old",)]
    assert dfs.values("USE `old`; SHOW TABLES") == [("t",)]
    dfs.run("INSERT INTO `old`.t VALUES ('a', 2)")
    assert dfs.values("SELECT * FROM `old`.t") == [("a", 2)]
    assert "which is no Hudi table" in dfs.refusal("DROP DATABASE `old` CASCADE")
    assert [entry.name for entry in folder.iterdir()] == ["notes"]


@pytest.mark.parametrize("system", ["hdfs", "s3"])
def test_dfs_on_remote_storage(dfs, shared_stack, request, system):
    storage = request.getfixturevalue(system)
    flags = storage.flags if system == "s3" else []
    if system == "hdfs":
        dfs.options["hadoop.conf.dir"] = storage.server.conf_dir
    dfs.options["catalog.path"] = storage.new_directory()
    dfs.run(f"CREATE DATABASE d; USE d; {PLAIN} INSERT INTO t VALUES ('a', 1);", *flags)
    assert dfs.run("SELECT * FROM d.t; DROP TABLE d.t", *flags).rows == [{"id": "a", "n": 1}]
    assert dfs.run("USE d; SHOW TABLES", *flags).rows == []


def test_hms_syncs_every_view_and_reads_and_writes_through_them(hms):
    hms.run(CREATE + "INSERT INTO t VALUES ('a', 'x', 1);")
    hms.run("INSERT INTO t_rt VALUES ('a', 'x', 2), ('b', 'y', 1);")
    assert hms.metastore.tables(hms.database) == ["t", "t_ro", "t_rt"]
    for view, n in (("t", 2), ("t_rt", 2), ("t_ro", 1)):
        assert list(hms.metastore.partitions(f"{hms.database}.{view}")) == ["p=x", "p=y"]
        assert hms.values(f"SELECT id, n FROM {view}") == [("a", n), ("b", 1)]
    assert hms.metastore.parameters(f"{hms.database}.t").items() >= {
        ("connector", "hudi"),
        ("hoodie.datasource.write.recordkey.field", "id"),
        ("pk.constraint.name", "PK_id"),
        ("spark.sql.sources.provider", "hudi"),
    }


def test_hms_leaves_the_files_of_an_external_table(hms):
    hms.options["table.external"] = "true"
    hms.run(PLAIN + "INSERT INTO t VALUES ('a', 1); DROP TABLE t;")
    assert hms.values(PLAIN + "SELECT * FROM t") == [("a", 1)]


def test_hms_shares_tables_with_spark(hms, hudi):
    hms.run(CREATE + "INSERT INTO t VALUES ('a', 'x', 1); INSERT INTO t VALUES ('a', 'x', 2);")
    assert hudi.sql(f"SELECT * FROM {hms.database}.t") == [{"id": "a", "n": 2, "p": "x"}]
    hudi.sql(f"""
        CREATE TABLE {hms.database}.s (id STRING, seenAt INT, p STRING) USING hudi
        PARTITIONED BY (p) TBLPROPERTIES (type = 'mor', primaryKey = 'id',
          preCombineField = 'seenAt')""")
    hms.run("INSERT INTO s VALUES ('a', 2, 'x'); INSERT INTO s VALUES ('a', 3, 'x');")
    assert hudi.sql(f"SELECT * FROM {hms.database}.s") == [{"id": "a", "seenAt": 3, "p": "x"}]


@pytest.mark.wide
def test_tables_are_shared_with_hudis_own_catalog(lake, hudi_flink):
    def flink(*statements):
        name = unique_name("lake")
        opening = [text.replace("CATALOG lake", f"CATALOG {name}") for text in lake.opening()]
        rows = hudi_flink.run(*opening, *statements)
        return sorted(tuple(v for k, v in row.items() if k != "_kind") for row in rows)

    lake.run(CREATE + "INSERT INTO t VALUES ('a', 'x', 1); INSERT INTO t VALUES ('a', 'x', 2);")
    assert flink("SELECT id, n FROM t") == [("a", "2")]

    theirs = """CREATE TABLE f (id VARCHAR(9), n INT, p STRING, PRIMARY KEY (id) NOT ENFORCED)
        PARTITIONED BY (p) WITH ('connector' = 'hudi', 'precombine.field' = 'n')"""
    flink(theirs, "INSERT INTO f VALUES ('a', 1, 'x'), ('b', 1, 'y')")
    log = lake.run(f"INSERT INTO f VALUES ('a', 2, 'x'); {theirs}").stderr
    assert "exists from an earlier run" in log
    assert "warning" not in log
    assert flink("SELECT id, n FROM f") == [("a", "2"), ("b", "1")]


def test_bad_catalog_options(inlet):
    for options, message in [
        ("", "needs 'catalog.path'"),
        (", 'mode' = 'hms'", "set 'hive.conf.dir'"),
        (", 'mode' = 'hsm'", "did you mean 'hms'?"),
    ]:
        result = inlet.run(f"CREATE CATALOG c WITH ('type' = 'hudi'{options})", check=False)
        assert message in result.stderr


@pytest.mark.parametrize("drop", ["DROP TABLE d.t", "DROP DATABASE d CASCADE"])
def test_a_drop_leaves_a_path_that_the_user_gave(hms, drop):
    path, name = hms.inlet.directory / "mine", unique_name("db")
    create = PLAIN.replace("TABLE t", f"TABLE {name}.t").replace(");", f", 'path' = '{path}');")
    hms.run(f"CREATE DATABASE {name}; {create} INSERT INTO {name}.t VALUES ('a', 1);")
    hms.run(drop.replace(" d", f" {name}"))
    assert list(path.glob("*.parquet"))
