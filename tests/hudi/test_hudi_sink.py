"""Writing Hudi tables: the acceptance scripts, the file systems, operations and parallelism."""

import json
import random
import re
from contextlib import nullcontext

import pytest

from harness import eventually, read_parquet, read_with_hudi_rs
from harness.cluster import on_yarn, yarn_session
from harness.hudi_sink import SinkTable, as_rows, as_tuples
from harness.paths import ROOT
from stack.flink import Yarn

ACCEPTANCE = ROOT / "tests" / "acceptance"
MOR = {"table.type": "MERGE_ON_READ"}
BOTH_TYPES = pytest.mark.parametrize("kind", ["COPY_ON_WRITE", "MERGE_ON_READ"])

MEMBERS = [
    ("m1", "promoted", 2, "north"),
    ("m2", "newer", 5, "north"),
    ("m3", "third", 2, "south"),
    ("m4", "第四", 9, "west"),
]


@pytest.mark.exclusive("fixed-names")
@pytest.mark.parametrize(
    "place", ["here", pytest.param("cluster", marks=pytest.mark.wide)], indirect=True
)
def test_members_script_on_hdfs(inlet, kafka, hdfs, metastore, hudi, hudi_hive, place):
    load_members_twice(inlet, kafka, hdfs, metastore, hudi, hudi_hive, place)


@pytest.mark.wide
@pytest.mark.exclusive("fixed-names")
@pytest.mark.parametrize("target", ["yarn-per-job", "yarn-application", "yarn-session"])
def test_members_script_on_yarn(
    inlet, kafka, hdfs, metastore, hudi, hudi_hive, shared_stack, target
):
    yarn, root = shared_stack.start(Yarn), hdfs.new_directory()
    before = len(yarn.applications())
    place = on_yarn(yarn, inlet.directory / "flink", hdfs.conf_dir)
    settings = inlet.directory / "flink-conf.yaml"
    settings.write_text((ACCEPTANCE / settings.name).read_text().replace("${HDFS_URI}", root))
    place.flags += ["--conf", str(settings)]
    if target != "yarn-per-job":
        place.flags.append(f"-Dexecution.target={target}")
    with yarn_session(yarn, place) if target == "yarn-session" else nullcontext():
        load_members_twice(inlet, kafka, hdfs, metastore, hudi, hudi_hive, place)
    assert any("checkpoint-" in name for name in hdfs.files(f"{root}/checkpoints"))
    assert len(yarn.applications()) == before + (1 if target == "yarn-session" else 2)
    eventually(lambda: "RUNNING" not in yarn.applications().values())


def load_members_twice(inlet, kafka, hdfs, metastore, hudi, hudi_hive, place):
    metastore.drop_database("lakehouse")
    topic, lake = kafka.create_topic(), hdfs.new_directory()
    topic.produce(*(ACCEPTANCE / "3-members.jsonl").read_text().splitlines())
    names = {
        "TOPIC": topic,
        "KAFKA_BOOTSTRAP": kafka.bootstrap,
        "LAKE": lake,
        "METASTORE_URI": metastore.uri,
    }

    def run():
        script, env = ACCEPTANCE / "3-members-to-hudi.sql", {"HADOOP_CONF_DIR": hdfs.conf_dir}
        return inlet.run(script, "--catch-up", *place.flags, vars=names, env=env | place.env)

    def members(rows):
        return as_tuples(rows, "id", "name", "level", "region")

    assert "unknown option" not in run().stderr
    regions = ["region=north", "region=south", "region=west"]
    assert list(metastore.partitions("lakehouse.members")) == regions
    assert members(hudi.read(f"{lake}/members")) == MEMBERS
    assert members(hudi_hive.read_table(metastore, "lakehouse.members")) == MEMBERS

    topic.produce({"id": "m3", "name": "moved", "level": 3, "region": "east"})
    topic.produce({"id": "m4", "name": "late", "level": 8, "region": "west"})
    assert "resumes" in run().stderr
    expected = [*MEMBERS[:2], ("m3", "moved", 3, "east"), MEMBERS[3]]
    assert members(hudi.sql("SELECT * FROM lakehouse.members")) == expected


@BOTH_TYPES
def test_s3(inlet, s3, hudi, kind):
    options = {"table.type": kind, "compaction.delta_commits": 2}
    table = SinkTable(inlet, options, s3.new_directory())
    table.flags = s3.flags
    table.load(as_rows(("a", 1, "x"), ("b", 1, "x"), ("c", 1, "y")))
    table.load(as_rows(("a", 2, "x"), ("b", 0, "x"), ("c", 2, "x")))
    expected = [("a", 2, "x"), ("b", 1, "x"), ("c", 2, "x")]
    assert table.rows() == expected
    copy = inlet.directory / "copy"
    for name in s3.files(table.location):
        assert "staging" not in name
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(s3.read(f"{table.location}/{name}"))
    assert as_tuples(hudi.read(copy, "read_optimized"), "id", "n", "p") == expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        MOR | {"write.tasks": 2},
        MOR | {"index.global.enabled": "false"},
        {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 5},
        MOR | {"index.type": "BUCKET"},
    ],
    ids=["global", "global-mor", "local-mor", "bucket", "bucket-mor"],
)
def test_parallelism_can_change_between_runs(inlet, kafka, options):
    table, topic = SinkTable(inlet, options), kafka.create_topic(partitions=4)
    script = topic.table("src", table.columns) + table.ddl() + "INSERT INTO t SELECT * FROM src"
    is_global = not {"index.type", "index.global.enabled"} & set(options)
    chance, winners = random.Random(5), {}
    values = iter(chance.sample(range(10_000), 3 * 4 * 200))
    for parallelism in (3, 1, 4):
        for partition in range(4):
            rows = [
                (f"k{chance.randrange(300)}", next(values), chance.choice("xyz"))
                for _ in range(200)
            ]
            topic.produce(*as_rows(*rows), partition=partition)
            for row in rows:
                key = row[0] if is_global else (row[0], row[2])
                winners[key] = max(winners.get(key, row), row)
        inlet.run(script, "--catch-up", "-D", f"parallelism.default={parallelism}")
        assert table.rows() == sorted(winners.values(), key=repr)


@pytest.mark.parametrize("operation", ["insert", "bulk_insert"])
def test_append_mode_keeps_every_row_and_needs_no_key(inlet, operation):
    table = SinkTable(inlet, {"write.operation": operation, "write.precombine.field": None})
    table.options["hoodie.datasource.write.recordkey.field"] = None
    for _ in range(2):
        table.load(as_rows(("a", 1, "x"), ("a", 1, "x")), None, "-D", "parallelism.default=2")
    assert table.rows() == [("a", 1, "x")] * 4
    assert len(table.files()) == 2
    commit = json.loads((table.path / ".hoodie" / table.timeline(".commit")[0]).read_text())
    assert commit["operationType"] == operation.upper()


def test_insert_cluster_fills_small_files(inlet):
    table = SinkTable(inlet, {"write.operation": "insert", "write.insert.cluster": "true"})
    for _ in range(3):
        table.load(as_rows(("a", 1, "x")), None, "-D", "parallelism.default=2")
    assert table.rows() == [("a", 1, "x")] * 3
    assert len({file.name.split("_")[0] for file in table.files()}) == 1


@BOTH_TYPES
def test_insert_overwrite(inlet, kind):
    table = SinkTable(inlet, {"table.type": kind})
    table.load(as_rows(("a", 1, "x"), ("b", 1, "y"), ("c", 1, "z")))

    def overwrite(query, options=None):
        ddl = table.ddl(options).replace(") WITH (", ") PARTITIONED BY (p) WITH (")
        inlet.run(f"{ddl} INSERT OVERWRITE t {query}")
        assert as_tuples(read_with_hudi_rs(table.path)) == table.rows()
        return table.rows()

    assert overwrite("PARTITION (p = 'x') VALUES ('d', 0)") == [
        ("b", 1, "y"),
        ("c", 1, "z"),
        ("d", 0, "x"),
    ]
    dynamic = {"write.partition.overwrite.mode": "dynamic"}
    assert overwrite("VALUES ('e', 0, 'y')", dynamic) == [
        ("c", 1, "z"),
        ("d", 0, "x"),
        ("e", 0, "y"),
    ]
    assert overwrite("VALUES ('f', 5, 'w')") == [("f", 5, "w")]
    table.load(as_rows(("c", 0, "w"), ("f", 0, "w")))
    assert table.rows() == [("c", 0, "w"), ("f", 5, "w")]
    assert overwrite("SELECT * FROM (VALUES ('g', 1, 'w')) AS v (id, n, p) WHERE n > 1") == []


def test_a_bounded_job_finishes_the_compaction_that_is_due(inlet):
    table = SinkTable(inlet, MOR | {"compaction.delta_commits": 3, "compaction.tasks": 2})
    optimized = {"hoodie.datasource.query.type": "read_optimized"}
    for n, visible in ((1, 1), (2, 1), (3, 3)):
        table.load(as_rows(("a", n, "x"), ("b", n, "y")))
        assert table.rows("n", optimized) == [(visible,)] * 2
    assert len(table.timeline(".commit")) == 1
    assert not list(table.path.glob(".hoodie/.inlet/staging/*"))


def test_plans_can_be_left_to_another_run(inlet):
    table = SinkTable(inlet, MOR | {"compaction.delta_commits": 1})
    for n in (1, 2, 3):
        table.load(as_rows(("a", n, "x")), {"compaction.async.enabled": "false"})
    assert len(table.timeline(".compaction.requested")) == 1
    assert not table.timeline(".commit")
    table.load([], {"compaction.schedule.enabled": "false"})
    assert len(table.timeline(".commit")) == 1
    assert table.rows() == [("a", 3, "x")]


def test_a_running_job_compacts_cleans_and_archives(inlet, kafka):
    options = {
        "compaction.delta_commits": 2,
        "clean.retain_commits": 2,
        "archive.min_commits": 4,
        "archive.max_commits": 6,
    }
    table, topic = SinkTable(inlet, MOR | options), kafka.create_topic()
    script = topic.table("src", table.columns) + table.ddl() + "INSERT INTO t SELECT * FROM src"
    job = inlet.start(script, "-D", "execution.checkpointing.interval=20ms")
    for n in range(20):
        before = table.timeline(".deltacommit")[-1:]
        topic.produce({"id": "a", "n": n, "p": "x"})
        job.until(lambda before=before: table.timeline(".deltacommit")[-1:] > before)
    job.stop()
    assert table.rows() == [("a", 19, "x")]
    assert len(table.timeline(".deltacommit")) <= 7
    assert len(table.files()) <= 4
    assert list(table.path.glob(".hoodie/archived/.commits_*"))
    assert inlet.status()[0]["sinks"][0]["rows"] == 20


def test_the_rate_limit_holds_reading_back(inlet, kafka):
    table, topic = SinkTable(inlet, {"write.rate.limit": 10}), kafka.create_topic()
    topic.produce(*as_rows(*((f"k{n}", n, "x") for n in range(5000))))
    script = topic.table("src", table.columns) + table.ddl() + "INSERT INTO t SELECT * FROM src"
    job = inlet.start(script, "-D", "execution.checkpointing.interval=100ms")
    job.until(lambda: len(table.timeline(".commit")) >= 3)
    job.stop()
    assert 3 <= len(table.rows()) < 2000  # more would take longer than the test may wait


KEYLESS = as_rows(("a", 1, "x"), ("skip", 1, "x"), (None, 2, "x"), ("b", 3, "x"), ("", 4, "x"))


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (id) NOT ENFORCED"], ids=["option", "primary"])
def test_a_row_without_a_key_names_its_offset(inlet, kafka, key):
    table, topic = SinkTable(inlet), kafka.create_topic(partitions=2)
    topic.produce(*KEYLESS, partition=1)
    source = topic.table("src", table.columns, {"json.ignore-parse-errors": "true"})
    table.columns += key
    script = (
        f"{source}{table.ddl()}INSERT INTO t SELECT * FROM src WHERE id IS DISTINCT FROM 'skip'"
    )
    flags = ["--catch-up", "-D", "parallelism.default=2"]

    stopped = inlet.run(script, *flags, check=False)
    assert stopped.exit_code == 1
    assert re.search(rf"topic {topic}, partition 1, offset 2: .*'id'", stopped.stderr)
    assert not table.timeline()

    letters = inlet.directory / "letters"
    inlet.run(script, *flags, "-D", f"inlet.dead-letter.path={letters}")
    assert table.rows() == [("a", 1, "x"), ("b", 3, "x")]
    kept = sorted(read_parquet(letters), key=lambda row: row["offset"])
    assert [(row["partition"], row["offset"], json.loads(row["raw"])) for row in kept] == [
        (1, 2, KEYLESS[2]),
        (1, 4, KEYLESS[4]),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [((None, 1, "x"), "'id'"), (("b", None, "x"), "'n'"), (("b", 1, "../up"), "../up")],
)
def test_a_bad_row_of_a_file_names_its_line(inlet, row, cause):
    table = SinkTable(inlet)
    rows = as_rows(*[("a", 1, "x")] * 6, row)
    stopped = table.load(rows, None, "-D", "inlet.batch.rows=4", check=False)
    assert stopped.exit_code == 1
    assert cause in stopped.stderr.partition("input-1.jsonl, line 7: ")[2].partition("; the rec")[0]
    assert not table.files()


def test_a_bad_row_of_a_source_without_places_is_shown(inlet):
    script = SinkTable(inlet).ddl() + "INSERT INTO t VALUES ('a', 1, 'x'), ('', 77, 'x')"
    assert re.search(r"'id'.*the record is: .*77", inlet.run(script, check=False).stderr)
