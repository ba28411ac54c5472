"""A Hudi table as the source of another job."""

import json
import random
import shutil

import pyarrow.dataset
import pytest

from harness.hudi_sink import COLUMNS, SinkTable, as_rows, as_tuples

MOR = {"table.type": "MERGE_ON_READ"}
STREAM = {"read.streaming.enabled": "true", "read.streaming.check-interval": 1}
EARLIEST = STREAM | {"read.start-commit": "earliest"}
HISTORY = STREAM | {"read.start-commit": "0"}
KEYED = f"{COLUMNS}, PRIMARY KEY (id) NOT ENFORCED"
SHORT_MEMORY = {"clean.retain_commits": 1, "archive.min_commits": 2, "archive.max_commits": 3}


def apply(table, *changes):
    """One commit of (before, after) pairs."""
    names = [column.split()[0] for column in table.columns.partition(", PRIMARY")[0].split(", ")]

    def record(before, after):
        rows = [row and dict(zip(names, row, strict=True)) for row in (before, after)]
        operation = "u" if before and after else "d" if before else "c"
        return {"op": operation, "before": rows[0], "after": rows[1]}

    source = table.source([record(*change) for change in changes], "debezium-json")
    table.inlet.run(f"{source}{table.ddl()}INSERT INTO t SELECT * FROM src;")


def stream(table, options, columns="*"):
    script = f"{table.ddl(options)}SELECT {columns} FROM t;"
    return [tuple(row.values()) for row in table.inlet.query(script, "--catch-up")]


class Copy:
    """A job that appends the table's rows to Parquet files."""

    def __init__(self, table, options):
        self.table, self.options = table, options
        self.path = table.inlet.directory / "copy"

    def script(self, options=None):
        return f"""{self.table.ddl(self.options | (options or {}))}
            CREATE TEMPORARY TABLE copy ({COLUMNS}) WITH (
              'connector' = 'filesystem', 'path' = '{self.path}', 'format' = 'parquet');
            INSERT INTO copy SELECT * FROM t;"""

    def catch_up(self, options=None, check=True):
        return self.table.inlet.run(self.script(options), "--catch-up", check=check)

    def rows(self):
        files = [str(file) for file in self.path.glob("[!._]*.parquet")]
        return as_tuples(pyarrow.dataset.dataset(files).to_table().to_pylist()) if files else []


def test_where_a_stream_starts_and_ends(inlet):
    table = SinkTable(inlet, {"inlet.read.deletes": "false"})
    for rows in ([("a", 1, "x"), ("b", 1, "x")], [("a", 2, "x")], [("c", 3, "x")]):
        table.load(as_rows(*rows))
    second = table.timeline(".commit")[1].partition(".")[0]
    assert stream(table, STREAM, "id, n") == [("c", 3)]
    assert sorted(stream(table, EARLIEST, "id, n")) == [("a", 2), ("b", 1), ("c", 3)]
    assert stream(table, HISTORY, "id, n") == [("a", 1), ("b", 1), ("a", 2), ("c", 3)]
    assert stream(table, STREAM | {"read.start-commit": second}, "id, n") == [("a", 2), ("c", 3)]
    bounded = HISTORY | {"read.end-commit": second, "read.commits.limit": 1}
    assert table.rows("id, n", bounded) == [("a", 1), ("a", 2), ("b", 1)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (MOR, ["-D b None y", "-D c None x", "+I a 2 x", "+I b 2 x"]),
        (
            MOR | {"changelog.enabled": "true"},
            ["-D b 1 y", "-D c 1 x", "-U a 1 x", "+U a 2 x", "+I b 2 x"],
        ),
        (MOR | {"inlet.read.deletes": "false"}, ["a 2 x", "b 2 x"]),
        ({"inlet.read.deletes": "false"}, ["a 2 x", "b 2 x"]),
        ({}, ["-D b 1 y", "-D c 1 x", "+I a 2 x", "+I b 2 x"]),
    ],
)
def test_row_kinds_with_a_key_that_moves(inlet, options, expected):
    table = SinkTable(inlet, options)
    a, b, c = ("a", 1, "x"), ("b", 1, "y"), ("c", 1, "x")
    apply(table, (None, a), (None, b), (None, c))
    apply(table, (a, ("a", 2, "x")), (b, ("b", 2, "x")), (c, None))
    assert [" ".join(map(str, row)) for row in stream(table, STREAM)] == expected


def test_a_delete_gets_its_key_columns_from_the_record_key(inlet):
    options = {"hoodie.datasource.write.recordkey.field": "id,k,born,seen"}
    table = SinkTable(inlet, MOR | options)
    table.columns = "id STRING, k BIGINT, born DATE, seen TIMESTAMP(3), n INT, p INT"
    row = ("a:b,c", -7, "2026-03-04", "2026-03-04 05:06:07.089", 1, 12)
    apply(table, (None, row))
    apply(table, (row, None))
    assert stream(table, STREAM) == [("-D", *row[:4], None, 12)]


def test_a_delete_gets_a_key_of_bytes_and_a_time_back(inlet):
    table = SinkTable(inlet, MOR | {"hoodie.datasource.write.recordkey.field": "id,k"})
    table.columns = "id BYTES, k TIME, n INT, p INT"
    row = ("Af8CAw==", "05:06:07", 1, 12)
    apply(table, (None, row))
    apply(table, (row, None))
    columns = "id = x'01ff0203' AS is_same, CAST(k AS STRING) AS k"
    assert stream(table, STREAM, columns) == [("-D", True, "05:06:07")]


def test_an_overwrite_deletes_the_rows_that_it_replaces(inlet):
    table = SinkTable(inlet, MOR)
    table.load(as_rows(("a", 1, "x"), ("b", 1, "x")))
    table.load(as_rows(("a", 2, "x")))
    batch = "SET 'execution.runtime-mode' = 'batch';"
    inlet.run(f"{batch}{table.ddl()}INSERT OVERWRITE t VALUES ('b', 0, 'x');")
    assert stream(table, STREAM, "id, n") == [("-D", "b", 1), ("-D", "a", 2), ("+I", "b", 0)]
    assert stream(table, STREAM | {"read.streaming.skip_insertoverwrite": "true"}) == []


def test_a_stream_waits_for_its_table_and_follows_it(inlet):
    table = SinkTable(inlet, MOR | {"compaction.delta_commits": 2})
    copy = Copy(table, STREAM | {"inlet.read.deletes": "false"})
    job = inlet.start("SET 'execution.checkpointing.interval' = '100 ms';" + copy.script())
    job.until(lambda: "there is no Hudi table at" in job.log)
    rows = [("a", n, "x") for n in range(5)]
    for row in rows:
        table.load(as_rows(row))
    assert table.timeline(".commit"), "nothing was compacted"
    job.until(lambda: copy.rows() == rows)
    job.stop()


def test_archived_commits_are_read_and_the_state_does_not_grow(inlet):
    table = SinkTable(inlet, SHORT_MEMORY | {"write.operation": "insert"})
    copy = Copy(table, EARLIEST)
    rows, sizes = [], []
    for _ in range(3):
        for _ in range(7):
            rows.append((f"k{len(rows):02}", 1, "x"))
            table.load(as_rows(rows[-1]))
        assert len(table.timeline(".commit")) < 7
        copy.catch_up()
        assert copy.rows() == rows
        sizes.append(max(file.stat().st_size for file in copy.path.glob("_inlet/*/checkpoint-*")))
    assert sizes[2] < sizes[1] + 50


@pytest.mark.parametrize("options", [{}, MOR | {"compaction.delta_commits": 1}])
def test_a_gap_stops_the_job_unless_it_is_accepted(inlet, options):
    table = SinkTable(inlet, SHORT_MEMORY | options)
    copy = Copy(table, EARLIEST | {"inlet.read.deletes": "false"})
    table.load(as_rows(("a", 0, "x"), ("b", 0, "x")))
    copy.catch_up()
    for n in range(1, 7):
        table.load(as_rows(("a", n, "x")))
    result = copy.catch_up(check=False)
    assert result.exit_code == 1
    assert "was cleaned before it was read" in result.stderr
    assert "'inlet.scan.on-gap' = 'skip'" in result.stderr
    assert "goes on with the current rows" in copy.catch_up({"inlet.scan.on-gap": "skip"}).stderr
    table.load(as_rows(("a", 7, "x")))
    copy.catch_up()
    assert copy.rows() == [("a", 0, "x"), ("a", 6, "x"), ("a", 7, "x"), ("b", 0, "x")]

    history = table.ddl(HISTORY | {"inlet.scan.on-gap": "skip"})
    late = inlet.run(f"{history}SELECT id, n FROM t", "--catch-up", "--output", "jsonl")
    assert "goes on with the current rows" in late.stderr
    assert as_tuples(late.rows, "id", "n") == [("a", 7), ("b", 0)]


def test_a_table_that_was_made_anew_is_a_gap(inlet):
    table = SinkTable(inlet)
    copy = Copy(table, EARLIEST)
    table.load(as_rows(("a", 0, "x")))
    copy.catch_up()
    shutil.rmtree(table.path)
    assert "there is no Hudi table at" in copy.catch_up(check=False).stderr
    table.load(as_rows(("b", 0, "x")))
    assert "was created anew" in copy.catch_up(check=False).stderr


def test_a_commit_that_completes_after_a_later_one_is_not_missed(inlet):
    table = SinkTable(inlet, {"write.operation": "insert"})
    rows = [(key, 0, "x") for key in "abc"]
    for row in rows:
        table.load(as_rows(row))
    slow = table.path / ".hoodie" / table.timeline(".commit")[1]
    aside = slow.rename(inlet.directory / "aside")
    copy = Copy(table, HISTORY)
    copy.catch_up()
    assert copy.rows() == [rows[0], rows[2]]
    aside.rename(slow)
    for _ in range(2):
        copy.catch_up()
        assert copy.rows() == rows


def run_through_kills(inlet, script, *flags):
    """Kills the job after each few checkpoints until it ends. Gives the number of kills."""
    settings = "SET 'execution.checkpointing.interval' = '10 ms'; SET 'inlet.batch.rows' = '{}';"
    for kills in range(200):
        result = inlet.run(
            settings.format(3 + kills % 4) + script,
            *flags,
            env={"INLET_CRASH_AT": f"{('commit.saved', 'commit.flushed')[kills % 2]}:3"},
            check=False,
        )
        if result.exit_code == 0:
            return kills
        assert result.exit_code < 0, result.stderr
    raise AssertionError("the job makes no progress")


@pytest.mark.parametrize("streaming", [False, True])
def test_each_row_comes_once_across_kills(inlet, streaming):
    table = SinkTable(inlet, MOR | {"compaction.delta_commits": 3})
    copy = Copy(table, EARLIEST | {"inlet.read.deletes": "false"} if streaming else {})

    def write(n):
        rows = [(f"k{key}", n, f"p{key % 2}") for key in range(0, 30_000, n)]
        table.load(as_rows(*rows))
        return rows

    expected = list({row[0]: row for row in write(1) + write(2)}.values())
    assert run_through_kills(inlet, copy.script(), "--catch-up") > 1
    if streaming:
        expected += write(3) + write(4) + write(5)
        assert run_through_kills(inlet, copy.script(), "--catch-up") > 1
    assert copy.rows() == sorted(expected, key=repr)


@pytest.mark.parametrize("options", [MOR, MOR | {"changelog.enabled": "true"}, {}])
def test_a_mirror_stays_equal_across_kills(inlet, options):
    table = SinkTable(inlet, options | {"compaction.delta_commits": 3})
    mirror = SinkTable(inlet, MOR, location=str(inlet.directory / "mirror"))
    mirror.options |= {"write.precombine.field": "no_precombine", "write.rate.limit": 2000}
    table.columns = mirror.columns = KEYED
    script = table.ddl(EARLIEST) + mirror.ddl().replace("TABLE t ", "TABLE mirror ")
    script += "SET 'parallelism.default' = '2'; INSERT INTO mirror SELECT * FROM t;"
    chance = random.Random(5)
    rows, kills = {}, 0
    for _ in range(3):
        for _ in range(3):
            changes = []
            for key in (f"k{chance.randrange(300)}" for _ in range(400)):
                old = rows.pop(key, None)
                if not old or chance.random() < 0.7:
                    n = old[1] + 1 if old else chance.randrange(9)
                    rows[key] = (key, n, chance.choice("xxxyz"))
                changes.append((old, rows.get(key)))
            apply(table, *changes)
            rows = {row[0]: row for row in table.rows()}
        kills += run_through_kills(inlet, script, "--catch-up")
        assert mirror.rows() == table.rows() != []
    assert kills > 1


def test_a_changelog_stream_adds_up_to_the_table(inlet):
    table = SinkTable(inlet, MOR | {"changelog.enabled": "true", "compaction.delta_commits": 2})
    chance = random.Random(11)
    rows = {}
    for commit in range(5):
        changes = []
        for step in range(60):
            key = f"k{chance.randrange(20)}"
            old = rows.pop(key, None)
            if not old or chance.random() < 0.7:
                rows[key] = (key, commit * 100 + step, chance.choice("xxy"))
            changes.append((old, rows.get(key)))
        apply(table, *changes)
    total = {}
    for kind, *row in stream(table, HISTORY):
        total[json.dumps(row)] = total.get(json.dumps(row), 0) + (1 if kind[0] == "+" else -1)
    assert {row: n for row, n in total.items() if n} == {json.dumps(r): 1 for r in rows.values()}
