"""What a file system, the metastore or a format would refuse is a bad row before the checkpoint."""

import pytest

import stack.metastore
from harness import Metastore, visible_files
from harness.bad_rows import (
    KEEP,
    advised_flags,
    crash,
    error_of,
    ids_in,
    json_table,
    letter_ids,
    letters,
)
from harness.checkpoints import edit_checkpoints

COPY = "INSERT INTO dst SELECT * FROM src;"
MONITORED = ", 'source.monitor-interval' = '1 s'"


def numbered(directory, *values, options=""):
    rows = [{"id": id, "p": value} for id, value in enumerate(values)]
    return json_table(directory, "id INT, p STRING", *rows, options=options)


def files_table(path, columns="id INT, p STRING", keys="p", options="'format' = 'parquet'"):
    return f"""CREATE TEMPORARY TABLE dst ({columns}) {f"PARTITIONED BY ({keys})" if keys else ""}
        WITH ('connector' = 'filesystem', 'path' = '{path}', {options});"""


def hive_table(definition, metastore=None, database=None):
    catalog = metastore and (
        f"""CREATE CATALOG lake WITH ('type' = 'hive', 'hive-conf-dir' = '{metastore.conf_dir}');
        USE CATALOG lake; USE {database};"""
    )
    return f"""{catalog or ""} SET table.sql-dialect = hive;
        CREATE TABLE dst {definition}; SET table.sql-dialect = default;"""


def by_p(*properties):
    listed = ", ".join([*properties, "'sink.partition-commit.policy.kind' = 'metastore'"])
    return f"(id INT) PARTITIONED BY (p STRING) STORED AS parquet TBLPROPERTIES ({listed})"


@pytest.mark.parametrize("way_on", ["trim", "keep"])
def test_a_value_that_the_metastore_takes_for_another(inlet, tmp_path, metastore, database, way_on):
    script = hive_table(by_p(), metastore, database) + numbered(tmp_path, "x", "x ", " x")
    error = error_of(inlet, script + COPY)
    assert "line 2: " in error
    assert "remove the space with RTRIM" in error
    if way_on == "trim":
        inlet.run(script + "INSERT INTO dst SELECT id, RTRIM(p) FROM src;")
    else:
        inlet.run(script + COPY, *KEEP)
        assert letter_ids(inlet) == [1]
    assert sorted(metastore.partitions(f"{database}.dst")) == ["p= x", "p=x"]
    assert ids_in(metastore.directory(f"{database}.dst")) == [0, 1, 2][:: 1 + (way_on == "keep")]


@pytest.mark.wide
def test_a_partition_is_not_hidden_behind_one_that_hive_made(inlet, tmp_path, private_stack):
    # A call that mixes the two up leaves a transaction open in the server, so it is not shared.
    metastore = Metastore(private_stack.start(stack.metastore.Metastore))
    database = metastore.create_database()
    script = hive_table(by_p(), metastore, database)
    inlet.run(script)
    with metastore.server.client() as client:
        client.append_partition(database, "dst", ["x "])
    script += numbered(tmp_path, "x") + COPY
    assert "from its partition 'p=x '" in error_of(inlet, script)
    partition = metastore.partition(f"{database}.dst", "p=x ")
    partition.values = ["old"]
    with metastore.server.client() as client:
        client.rename_partition(database, "dst", ["x "], partition)
    assert inlet.query(script + "SELECT * FROM dst;") == [{"id": 0, "p": "x"}]
    assert ids_in(metastore.directory(f"{database}.dst")) == [0]


def test_a_name_too_long_for_a_directory(inlet, tmp_path):
    script = numbered(tmp_path, "x" * 253, "x" * 254, "/" * 100, "y") + files_table("out") + COPY
    inlet.run(script, *KEEP, "-D", "parallelism.default=2")
    assert (ids_in(tmp_path / "out"), letter_ids(inlet)) == ([0, 3], [1, 2])


def test_a_path_too_long_for_s3(inlet, tmp_path, s3):
    path = s3.new_directory()
    columns = "id INT, " + ", ".join(f"{key} STRING" for key in "abcde")
    script = numbered(tmp_path, "x", "x" * 200) + files_table(path, columns, "a, b, c, d, e")
    inlet.run(script + "INSERT INTO dst SELECT id, p, p, p, p, p FROM src;", *KEEP, *s3.flags)
    assert (ids_in(s3.download(path, tmp_path / "copy")), letter_ids(inlet)) == ([0], [1])


def test_a_partition_value_that_is_no_time(inlet, tmp_path):
    script = hive_table(by_p("'sink.partition-commit.trigger' = 'partition-time'"))
    inlet.run(script + numbered(tmp_path, "2026-03-05", "today") + COPY, *KEEP)
    assert (ids_in(inlet.table_directory("dst")), letter_ids(inlet)) == ([0], [1])
    assert "'today' is not a time" in letters(inlet)[0]["error"]


def test_a_time_that_parquet_cannot_hold(inlet, tmp_path):
    options = """'format' = 'parquet', 'parquet.write.int64.timestamp' = 'true',
        'parquet.timestamp.time.unit' = 'nanos'"""
    script = numbered(tmp_path, "2026-03-05", "9999-12-31")
    script += files_table("out", "id INT, t TIMESTAMP(3)", "", options)
    inlet.run(script + "INSERT INTO dst SELECT id, CAST(p AS TIMESTAMP(3)) FROM src;", *KEEP)
    assert (ids_in(tmp_path / "out"), letter_ids(inlet)) == ([0], [1])


TEXTS = ["plain", "two\nlines", "a,b", "cr\r", "back\\slash"]
DELIMITED = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"


def text_lines(inlet):
    return [
        line
        for file in visible_files(inlet.table_directory("dst"))
        for line in file.read_text().splitlines()
    ]


def test_text_that_readers_would_split(inlet, tmp_path):
    script = hive_table(f"(id INT, p STRING) {DELIMITED}") + numbered(tmp_path, *TEXTS) + COPY
    error = error_of(inlet, script)
    assert "line 2: " in error
    assert "ESCAPED BY and 'serialization.escape.crlf' = 'true'" in error
    inlet.run(script, *KEEP)
    assert (text_lines(inlet), letter_ids(inlet)) == (["0,plain", "4,back\\slash"], [1, 2, 3])


def test_an_escaping_table_takes_such_text(inlet, tmp_path):
    definition = f"""(id INT, p STRING) {DELIMITED} ESCAPED BY '\\\\'
        TBLPROPERTIES ('serialization.escape.crlf' = 'true')"""
    script = hive_table(definition) + numbered(tmp_path, *TEXTS) + COPY
    assert [row["p"] for row in inlet.query(script + "SELECT p FROM dst ORDER BY id;")] == TEXTS
    assert text_lines(inlet)[1:3] == ["1,two\\nlines", "2,a\\,b"]


def test_only_a_delimiter_that_would_end_a_nested_value_is_refused(inlet, tmp_path):
    definition = f"""(id INT, p STRING, m MAP<STRING, STRING>) {DELIMITED}
        COLLECTION ITEMS TERMINATED BY '|' MAP KEYS TERMINATED BY ':'"""
    script = hive_table(definition) + numbered(tmp_path, "a:b", "a|b", "a:b")
    query = "SELECT id, 'x|y:z', IF(id = 2, MAP[p, p], MAP[SUBSTRING(p, 1, 1), p]) FROM src"
    inlet.run(f"{script} INSERT INTO dst {query};", *KEEP)
    assert (text_lines(inlet), letter_ids(inlet)) == (["0,x|y:z,a:a:b"], [1, 2])


@pytest.mark.parametrize("point", ["", "refused.kept", "refused.deleted"])
def test_rows_of_a_partition_that_is_refused_all_the_same(inlet, tmp_path, point):
    blocker = tmp_path / "out" / "p=b"
    blocker.parent.mkdir()
    blocker.touch()
    script = numbered(tmp_path, "a", "b", "c", "b", options=MONITORED) + files_table("out") + COPY
    error_of(inlet, script, "--catch-up")
    error = error_of(inlet, script, "--catch-up")
    assert """has 2 rows for partition 'p=b', such as {"id":"1","p":"b"}""" in error
    if point:
        crash(inlet, script, point, "--catch-up", *advised_flags(error))
        blocker.unlink()
        inlet.run(script, "--catch-up", *KEEP)
    else:
        inlet.run(script, "--catch-up", *advised_flags(error))
        blocker.unlink()
    assert (ids_in(tmp_path / "out"), letter_ids(inlet)) == ([0, 2], [1, 3])
    inlet.run(script, "--catch-up")
    assert ids_in(tmp_path / "out") == [0, 2]


def test_a_refusal_whose_cause_is_mended_loses_nothing(inlet, tmp_path):
    blocker = tmp_path / "out" / "p=a"
    blocker.parent.mkdir()
    blocker.touch()
    script = numbered(tmp_path, "a", "b", options=MONITORED) + files_table("out") + COPY
    assert "If you can mend the cause" in error_of(inlet, script, "--catch-up", *KEEP)
    blocker.unlink()
    inlet.run(script, "--catch-up", *KEEP)
    assert (ids_in(tmp_path / "out"), letters(inlet)) == ([0, 1], [])


def test_a_name_that_an_earlier_release_saved(inlet, tmp_path, metastore, database):
    script = hive_table(by_p(), metastore, database)
    script += numbered(tmp_path, "x", "twin", "z", options=MONITORED) + COPY
    crash(inlet, script, "commit.saved", "--catch-up")
    directory = metastore.directory(f"{database}.dst")
    edit_checkpoints(directory, lambda body: body.replace('["twin"]', '["x "]'))
    error = error_of(inlet, script, "--catch-up")
    assert """has 1 row for partition 'p=x ', such as {"id":"1","p":"x "}""" in error
    inlet.run(script, "--catch-up", *advised_flags(error))
    assert (ids_in(directory), letter_ids(inlet)) == ([0, 2], [1])
    assert sorted(metastore.partitions(f"{database}.dst")) == ["p=x", "p=z"]
