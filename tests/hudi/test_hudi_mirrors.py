"""Under the defaults, a Hudi table follows its change stream, and a job follows the table."""

import pytest

from harness.hudi_sink import SinkTable, as_rows

MOR = {"table.type": "MERGE_ON_READ"}
CHANGELOG = {"changelog.enabled": "true"}
STREAM = {"read.streaming.enabled": "true", "read.start-commit": "earliest"}
COLUMNS = "id STRING, n INT, p STRING, PRIMARY KEY (id) NOT ENFORCED"


def keyed_table(inlet, options=None, location=""):
    table = SinkTable(inlet, {"write.precombine.field": None, **(options or {})}, location)
    table.columns = COLUMNS
    return table


def change(before, after, names=("id", "n", "p")):
    rows = [row and dict(zip(names, row, strict=True)) for row in (before, after)]
    operation = "u" if before and after else "d" if before else "c"
    return {"op": operation, "before": rows[0], "after": rows[1]}


def apply(table, *changes, flags=()):
    source = table.source(changes, "debezium-json")
    table.inlet.run(f"{source}{table.ddl()}INSERT INTO t SELECT * FROM src;", *flags)


class Mirror:
    def __init__(self, table, options, where=""):
        self.table, self.options, self.where = table, STREAM | options, where
        self.copy = keyed_table(table.inlet, location=str(table.inlet.directory / "copy"))

    def catch_up(self, options=None, check=True):
        script = self.table.ddl(self.options | (options or {}))
        script += self.copy.ddl().replace("TABLE t ", "TABLE copy ")
        script += f"INSERT INTO copy SELECT * FROM t {self.where};"
        return self.table.inlet.run(script, "--catch-up", check=check)


@pytest.mark.parametrize("index", [{"index.type": "BUCKET"}, {"index.global.enabled": "false"}])
@pytest.mark.parametrize("kind", [{}, MOR, MOR | CHANGELOG], ids=["cow", "mor", "changelog"])
def test_an_update_leaves_its_old_partition(inlet, index, kind):
    table = keyed_table(inlet, index | kind)
    apply(table, *(change(None, (key, 1, "x")) for key in "abc"))
    moves = [
        change(("a", 1, "x"), ("a", 2, "y")),
        change(("b", 1, "x"), ("b", 2, "y")),
        change(("b", 2, "y"), ("b", 3, "x")),
    ]
    apply(table, *moves, flags=("-D", "parallelism.default=2"))
    assert table.rows() == [("a", 2, "y"), ("b", 3, "x"), ("c", 1, "x")]


def test_an_update_leaves_its_old_key_when_only_the_table_knows_the_key(inlet):
    table = SinkTable(inlet)
    apply(table, change(None, ("a", 1, "x")))
    table.options = {}
    apply(table, change(("a", 1, "x"), ("b", 1, "x")))
    assert table.rows() == [("b", 1, "x")]


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.parametrize("kind", [{}, MOR, MOR | CHANGELOG], ids=["cow", "mor", "changelog"])
def test_a_column_named_ts_drops_no_change(inlet, hudi, kind, is_recorded):
    table = keyed_table(inlet, kind)
    table.columns = COLUMNS.replace(" n ", " ts ")
    names = ("id", "ts", "p")
    first = [change(None, (key, 5, "x"), names) for key in "abc"]
    if is_recorded:
        table.load(record["after"] for record in first)
    else:
        apply(table, *first)
    assert ("hoodie.table.precombine.field" in table.properties()) == is_recorded
    lower = [change((key, 5, "x"), (key, 3, "x"), names) for key in "ab"]
    up_and_down = [change(("c", a, "x"), ("c", b, "x"), names) for a, b in [(5, 9), (9, 6)]]
    apply(table, *lower, *up_and_down)
    apply(table, change(("b", 3, "x"), None, names))
    assert table.rows() == [("a", 3, "x"), ("c", 6, "x")]
    assert sorted((row["id"], row["ts"]) for row in hudi.read(table.path)) == [("a", 3), ("c", 6)]


def test_old_rows_cannot_be_read_from_a_table_that_has_none(inlet):
    table = keyed_table(inlet, MOR)
    apply(table, change(None, ("a", 1, "x")))
    refused = Mirror(table, CHANGELOG, "WHERE n < 5").catch_up(check=False)
    assert "was written without 'changelog.enabled'" in refused.stderr


@pytest.mark.parametrize("kind", [{}, MOR, MOR | CHANGELOG], ids=["cow", "mor", "changelog"])
def test_a_stream_can_fall_far_behind(inlet, kafka, kind):
    table, topic = keyed_table(inlet, kind), kafka.create_topic()
    source = topic.table("src", "id STRING, n INT, p STRING", {"format": "debezium-json"})
    script = f"{source}{table.ddl()}INSERT INTO t SELECT * FROM src;"
    job = inlet.start(script, "-D", "execution.checkpointing.interval=10ms")
    action = ".deltacommit" if kind else ".commit"

    def commit(*changes):
        before = table.timeline(action)[-1:]
        topic.produce(*changes)
        job.until(lambda: table.timeline(action)[-1:] != before)

    commit(*(change(None, (f"k{n}", 0, "x")) for n in range(3)))
    mirror = Mirror(table, {})
    mirror.catch_up()
    for n in range(1, 61):
        match n % 6:
            case 1:
                commit(change((f"k{n // 6}", 0, "x"), None))
            case 2:
                commit(change(None, (f"k{n // 6 + 3}", 0, "x")))
            case _:
                commit(change(None, ("hot", n, "y")))
    job.stop()
    assert len(list(table.path.rglob("*.parquet"))) < 40
    mirror.catch_up()
    assert mirror.copy.rows() == table.rows()
    assert len(table.rows()) == 4

    history = f"{table.ddl(STREAM | {'read.start-commit': '0'})}SELECT * FROM t;"
    versions = [row["n"] for row in inlet.query(history, "--catch-up") if row["id"] == "hot"]
    assert versions == [n for n in range(1, 61) if n % 6 not in (1, 2)]


def test_kept_changes_expire(inlet):
    table = keyed_table(inlet, {"clean.retain_commits": 1, "inlet.clean.retain-changes": "1 h"})
    kept = table.path / ".hoodie/.inlet/changes"
    for n, zone in enumerate(["UTC", "UTC", "UTC", "Asia/Shanghai"]):
        hours = set(kept.glob("*"))
        inlet.run(f"{table.ddl()}INSERT INTO t VALUES ('a', {n}, 'x');", env={"TZ": zone})
    assert hours
    assert not hours & set(kept.glob("*"))


def test_one_commit_expires_only_some_of_many_kept_changes(inlet):
    table = keyed_table(inlet, {"clean.retain_commits": 1, "inlet.clean.retain-changes": "1 h"})
    hour = table.path / ".hoodie/.inlet/changes/2020010100"
    for n in range(3):
        table.load(as_rows(("a", n, "x")))
    hour.mkdir(parents=True)
    for n in range(100):
        (hour / f"{n}.log").touch()
    table.load(as_rows(("a", 3, "x")))
    assert 0 < len(list(hour.iterdir())) < 100
    table.load(as_rows(("a", 4, "x")))
    assert not hour.exists()


def test_a_bad_row_does_not_part_the_two_rows_of_another_keys_update(inlet):
    table = keyed_table(inlet, {"write.precombine.field": "n"})
    apply(table, change(None, ("a", 10, "1")))
    changes = [change(("a", 10, "1"), ("a", 5, "1")), change(None, ("b", 1, "no number"))]
    inlet.run(
        f"""{table.source(changes, "debezium-json")}{table.ddl()}
        INSERT INTO t SELECT id, n, CAST(CAST(p AS INT) AS STRING) FROM src;""",
        *("-D", f"inlet.dead-letter.path={inlet.directory / 'letters'}"),
    )
    assert table.rows("id") == [("a",)]


def test_a_start_whose_changes_are_gone_is_a_gap(inlet):
    table = keyed_table(inlet, MOR | {"clean.retain_commits": 1, "compaction.delta_commits": 1})
    apply(table, change(None, ("a", 0, "x")), change(None, ("b", 0, "x")))
    apply(table, change(("b", 0, "x"), None))
    start = table.timeline(".deltacommit")[-1].partition(".")[0]
    for n in range(1, 4):
        table.load(as_rows(("a", n, "x")))
    mirror = Mirror(table, {"read.start-commit": start})
    assert "'inlet.scan.on-gap' = 'skip'" in mirror.catch_up(check=False).stderr
    mirror.catch_up({"inlet.scan.on-gap": "skip"})
    assert mirror.copy.rows() == [("a", 3, "x")]
