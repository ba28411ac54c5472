"""Edits that merge, split or rescope a query, and scripts that both backfill and stream."""

import json
import signal
import tempfile
from pathlib import Path

import pytest

from harness import read_parquet, unique_name

ALL = "INSERT INTO t SELECT * FROM s;"
ODD = "INSERT INTO t SELECT * FROM s WHERE k = 'odd';"
EVEN = "INSERT INTO t SELECT * FROM s WHERE k = 'even';"
BACKFILL = "INSERT INTO t SELECT * FROM history;"


class Loader:
    """Runs statements over a topic `s` of the ids 1 to 4, and a directory `history` of id 100."""

    def __init__(self, inlet, kafka):
        self.inlet, self.topic = inlet, kafka.create_topic()
        self.source_options = {"scan.startup.mode": "earliest-offset"}
        (inlet.directory / "history").mkdir()
        (inlet.directory / "history/old.json").write_text(json.dumps({"id": 100, "k": "old"}))
        self.send(1, 2, 3, 4)

    def send(self, *ids):
        self.topic.produce(*({"id": n, "k": "odd" if n % 2 else "even"} for n in ids))

    def script(self, statements):
        def table(name, format_, partitions=""):
            return f"""CREATE TEMPORARY TABLE {name} (id INT, k STRING) {partitions} WITH (
                'connector' = 'filesystem', 'format' = '{format_}',
                'path' = '{self.inlet.directory / name}');"""

        source = self.topic.table("s", "id INT, k STRING", self.source_options)
        sinks = table("t", "parquet", "PARTITIONED BY (k)") + table("u", "parquet")
        return source + table("history", "json") + sinks + statements

    def run(self, statements, *flags, name="job.sql", **keywords):
        file = self.inlet.script_file(self.script(statements), name)
        return self.inlet.run(file, "--catch-up", *flags, **keywords)

    def stops(self, statements, *flags, saying):
        before = self.ids()
        result = self.run(statements, *flags, check=False)
        assert result.exit_code == 1
        assert saying in result.stderr
        assert self.ids() == before

    def ids(self, table="t"):
        return sorted(row["id"] for row in read_parquet(self.inlet.directory / table))


@pytest.fixture
def loader(inlet, kafka):
    return Loader(inlet, kafka)


def test_a_finished_backfill_stays_so_when_the_script_is_renamed_or_reordered(loader):
    loader.run(BACKFILL + ALL)
    loader.run(BACKFILL + ALL, name="renamed.sql")
    loader.run("INSERT INTO t VALUES (200, 'new');" + BACKFILL + ALL, name="renamed.sql")
    assert loader.ids() == [1, 2, 3, 4, 100, 200]


@pytest.mark.parametrize(("flag", "added"), [("--resume", []), ("--append", [101])])
def test_an_edit_of_a_finished_backfill_is_asked_about(loader, flag, added):
    loader.run(BACKFILL + ALL)
    edited = "INSERT INTO t SELECT id + 1, k FROM history;" + ALL
    loader.stops(edited, saying="has finished loading")
    loader.run(edited, flag)
    loader.run(edited)
    assert loader.ids() == [1, 2, 3, 4, 100, *added]


@pytest.mark.parametrize("apart", [ODD + EVEN, EVEN + ODD])
def test_queries_at_different_positions_are_not_merged(loader, apart):
    loader.run(apart)
    loader.send(5, 6)
    killed = loader.run(apart, check=False, env={"INLET_CRASH_AT": "commit.saved"})
    assert killed.exit_code == -signal.SIGKILL
    loader.stops(ALL, saying="Run the script once as it was")
    loader.run(apart)
    loader.send(7)
    loader.run(ALL)
    assert loader.ids() == [1, 2, 3, 4, 5, 6, 7]


def test_both_parts_of_a_split_query_go_on_from_its_position(loader):
    loader.run(ALL)
    loader.send(5, 6)
    loader.stops(ODD + EVEN, saying="put them in one statement set and run once with --resume")
    loader.run(f"EXECUTE STATEMENT SET BEGIN {ODD} {EVEN} END;", "--resume")
    loader.send(7, 8)
    loader.run(ODD + EVEN)
    assert loader.ids() == [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_merge_that_is_undone_repeats_neither_query(loader):
    apart = f"EXECUTE STATEMENT SET BEGIN {ODD} {EVEN} END;"
    loader.run(apart)
    loader.send(5, 6)
    loader.run(ALL)
    loader.send(7, 8)
    loader.stops(apart, saying="--resume")
    loader.run(apart, "--resume")
    assert loader.ids() == [1, 2, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(("kept", "dropped"), [(ODD, EVEN), (EVEN, ODD)])
def test_a_query_taken_out_beside_an_edit_can_come_back_edited(loader, kept, dropped):
    def edit(query):
        return query.replace(";", " AND id > 0;")

    loader.run(kept + dropped)
    loader.send(5, 6)
    loader.run(edit(kept))
    loader.stops(edit(kept) + edit(dropped), saying="--resume")
    loader.run(edit(kept) + edit(dropped), "--resume")
    assert loader.ids() == [1, 2, 3, 4, 5, 6]


def test_an_edit_in_a_new_script_takes_no_position_at_a_guess(loader):
    loader.run(ODD + EVEN)
    loader.send(5, 6)
    edited = EVEN.replace(";", " AND id > 0;")
    refused = loader.run(edited, "--resume", name="even.sql", check=False)
    assert "run it once as it was from this script" in refused.stderr
    loader.run(EVEN, name="even.sql")
    loader.run(edited, name="even.sql")
    loader.run(ODD)
    assert loader.ids() == [1, 2, 3, 4, 5, 6]


def test_a_static_partition_that_is_edited_away_is_asked_about(loader):
    loader.run("INSERT INTO t PARTITION (k = 'x') SELECT id FROM s;")
    loader.send(5)
    loader.stops(ALL, saying="with a static partition, and now has none")
    loader.run(ALL, "--resume")
    assert loader.ids() == [1, 2, 3, 4, 5]


def test_an_edit_that_forgets_the_job_id_is_asked_about(loader):
    loader.run(ALL, "-D", "inlet.job.id=main")
    loader.send(5)
    edited = "INSERT INTO t SELECT id, LOWER(k) FROM s;"
    loader.stops(edited, saying="now has no 'inlet.job.id'")
    loader.run(edited, "--resume")
    assert loader.ids() == [1, 2, 3, 4, 5]


def test_a_topic_that_was_out_while_the_job_got_an_id_is_not_loaded_again(loader, kafka):
    first, second = loader.topic.name, kafka.create_topic().name
    named, edited = ("-D", "inlet.job.id=main"), "INSERT INTO t SELECT id, LOWER(k) FROM s;"
    loader.source_options["topic"] = f"{first};{second}"
    loader.run(ALL)
    loader.source_options["topic"] = second
    loader.run(ALL, *named, "--resume")
    loader.run(edited, *named)
    loader.send(5)
    loader.source_options["topic"] = f"{first};{second}"
    loader.stops(edited, *named, saying="run once with --resume")
    loader.run(edited, *named, "--resume")
    assert loader.ids() == [1, 2, 3, 4, 5]


def test_a_bounded_run_does_not_load_again_what_was_streamed(loader):
    loader.run(ALL)
    loader.source_options["scan.bounded.mode"] = "latest-offset"
    loader.stops(ALL, saying="--append")


def test_two_scripts_from_standard_input_are_not_taken_for_one(loader, inlet):
    def run(statements, *flags, check=True):
        script = loader.script(statements)
        return inlet.command("run", "--catch-up", *flags, "-", stdin=script, check=check)

    run(ODD)
    assert "a script without a file name" in run(EVEN, check=False).stderr
    run(EVEN, "-D", "inlet.job.id=even")
    assert loader.ids() == [1, 2, 3, 4]


def test_a_script_in_shared_memory_is_known_by_its_file_name(loader, inlet):
    with tempfile.NamedTemporaryFile(dir="/dev/shm", suffix=".sql") as file:
        for statement in ALL, "INSERT INTO t SELECT id, LOWER(k) FROM s;":
            Path(file.name).write_text(loader.script(statement))
            inlet.run(Path(file.name), "--catch-up")
    assert loader.ids() == [1, 2, 3, 4]


def test_two_inserts_of_a_script_start_from_the_same_group_offsets(loader):
    loader.source_options = {
        "scan.startup.mode": "group-offsets",
        "properties.group.id": unique_name("group"),
        "properties.auto.offset.reset": "earliest",
    }
    both = ALL + "INSERT INTO u SELECT * FROM s;"
    loader.run(both)
    loader.send(5)
    loader.run(both)
    assert loader.ids("t") == loader.ids("u") == [1, 2, 3, 4, 5]
