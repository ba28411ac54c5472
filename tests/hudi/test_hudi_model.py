"""Random histories of Hudi tables, and a crash at each step, against a model of Hudi's rules."""

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from harness import Inlet
from harness.paths import ROOT
from hudi_model import crash_points
from hudi_model.history import (
    COMBINATIONS,
    COMMITS,
    COW,
    MOR,
    Action,
    Changes,
    Design,
    Index,
    Step,
    draw_design,
    draw_steps,
)
from hudi_model.rules import Change, Merge, Model
from hudi_model.table import Table, to_rows
from hudi_model.trial import Trial, describe_difference

FIRST_SEED = int(os.environ.get("INLET_FIRST_SEED", 0))
SEEDS = int(os.environ.get("INLET_SEEDS", len(COMBINATIONS)))
LENGTH = int(os.environ.get("INLET_COMMITS", COMMITS))
# These have each merge rule, and each index with each table type.
SAMPLED_SEEDS = [0, 5, 8, 13, 16, 21]

RULES = ["insert", "update", "tie", "move", "late row", "delete", "late delete", "delete of no row"]
RULES += ["row after a delete", "late row after a delete"]
SERVICES = ["commit", "deltacommit", "log file", "compaction", "clean", "deleted file"]
SERVICES += ["archived instant", "rollback"]


def play_seed(binary, directory, seed):
    """Gives what happened, and the failure if there is one."""
    design = draw_design(seed)
    inlet = Inlet(binary, directory / f"seed-{seed}")
    trial = Trial(Table(inlet, design))
    try:
        trial.play_to_the_end(draw_steps(seed, design, LENGTH))
    except AssertionError as error:
        return trial.events, f"Seed {seed} in {inlet.directory}, {design}:\n{error}"
    finally:
        inlet.kill_all()
    return trial.events, None


@pytest.mark.timeout(30 * SEEDS * max(1, LENGTH // COMMITS) + 300)
@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param(SAMPLED_SEEDS, id="sample"),
        pytest.param(range(FIRST_SEED, FIRST_SEED + SEEDS), id="all", marks=pytest.mark.wide),
    ],
)
def test_random_histories_agree_with_the_model_after_each_commit(inlet, seeds):
    """`python -m hudi_model SEED` shrinks a history that fails."""
    with ThreadPoolExecutor(4) as pool:  # A run mostly waits for its next checkpoint.
        outcomes = list(pool.map(lambda n: play_seed(inlet.binary, inlet.directory, n), seeds))
    events = sum((events for events, _ in outcomes), Counter())
    print(*(f"{count:7} {name}" for name, count in sorted(events.items())), sep="\n")
    failures = [failure for _, failure in outcomes if failure]
    assert not failures, "\n\n".join(failures)
    if len(seeds) >= len(COMBINATIONS):
        assert [name for name in [*RULES, *SERVICES, "added column"] if not events[name]] == []


def test_the_tested_crash_points_are_those_in_the_source():
    code = "".join(file.read_text() for file in (ROOT / "src").rglob("*.cc"))
    named = set(re.findall(r'CrashPoint\("(hudi\..*?)"\)', code))
    assert named == {point for point in crash_points.ALL if point.startswith("hudi.")}


@pytest.mark.parametrize(
    ("place", "table_type", "stride"),
    [
        ("local", COW, 1),
        ("local", MOR, 1),
        *(pytest.param(place, MOR, 5, marks=pytest.mark.servers) for place in ("hdfs", "s3")),
        *(
            pytest.param(place, table_type, 1, marks=[pytest.mark.servers, pytest.mark.wide])
            for place in ("hdfs", "s3")
            for table_type in (MOR, COW)
        ),
    ],
)
def test_a_crash_at_each_step_shows_a_commit_whole_or_not_at_all(
    request, inlet, place, table_type, stride
):
    """With a stride of n, only every nth step after the first commit crashes."""
    files = None if place == "local" else request.getfixturevalue(place)
    design = Design(table_type)
    trial = Trial(Table(inlet, design, files))
    changes = Changes(0, design)
    trial.play(Step(Action.BATCH, changes.files(2), crashes=crash_points.FIRST_COMMIT))
    assert [point for point in crash_points.FIRST_COMMIT if not trial.events[point]] == []
    points = crash_points.START + crash_points.EVERY_COMMIT
    points += crash_points.COMPACTION if table_type == MOR else ()
    points += crash_points.CLEANING + crash_points.ARCHIVING
    for point in points[::stride]:
        for _ in range(10):  # A service is not due at each commit.
            trial.play(Step(Action.BATCH, changes.files(2), parallelism=2, crashes=(point,)))
            if trial.events[point]:
                break
        assert trial.events[point], f"no run got to {point}"
    for point in crash_points.TAKEOVER[::stride]:
        trial.play(Step(Action.ABANDON, crashes=(point,)))
        assert trial.events[point], f"no run got to {point}"
    trial.finish()


@pytest.mark.parametrize(
    ("merge", "global_keys"), [(Merge.OVERWRITE, True), (Merge.EVENT_TIME, False)]
)
def test_a_model_with_another_rule_is_found_out(inlet, merge, global_keys):
    trial = Trial(Table(inlet, Design()), Model(merge, global_keys=global_keys))
    trial.play(Step(Action.BATCH, ((Change("+I", 1, "a", 5, "first"),),)))
    with pytest.raises(AssertionError, match=r"the snapshot lacks .*late"):
        trial.play(Step(Action.BATCH, ((Change("+U", 1, "b", 4, "late"),),)))


def play_beside(inlet, design, seed, readers, commits=8):
    """Has each reader read the table wherever it has changed, and gives what happened."""
    trial = Trial(Table(inlet, design))
    seen = set()

    def ask_the_readers():
        paths = tuple(path for path in trial.table.paths() if "inlet/" not in path)
        if paths in seen or not trial.events["commit"] + trial.events["deltacommit"]:
            return
        seen.add(paths)
        for name, read in readers.items():
            if (found := read(trial.table)) is None:
                continue
            rows, expected = to_rows(found), trial.model.rows()
            assert rows == expected, describe_difference(name, rows, expected)

    trial.after_check = ask_the_readers
    trial.play_to_the_end(draw_steps(seed, design, commits))
    print(f"{len(seen)} states of the table were read by {', '.join(readers)}")
    return trial.events


def through_spark(spark):
    return {f"Spark with Hudi {spark.release}": lambda table: spark.read(table.path)}


def through_hive(hive):
    def read(table):
        columns = ["_hoodie_operation string"] if table.design.changelog else []
        columns += ["id int", "shop string", "n bigint", "v string", "p string"]
        # Hive sync adds the column once a commit has it.
        commits = sorted(Path(table.path).glob(".hoodie/*commit"))
        columns += ["added string"] if "added" in commits[-1].read_text() else []
        realtime = table.design.table_type == MOR
        if realtime and hive.release < "0.11" and "added string" in columns:
            return None  # It takes a file group's schema from its own files.
        return hive.read(table.path, ", ".join(columns), realtime=realtime)

    return {f"Hive with Hudi {hive.release}": read}


@pytest.mark.parametrize(
    "design",
    [
        Design(MOR, Merge.EVENT_TIME, Index.GLOBAL, commits_per_compaction=4),
        *(
            pytest.param(design, marks=pytest.mark.wide)
            for design in (
                Design(MOR, Merge.OVERWRITE, Index.BUCKET, commits_per_compaction=4, version=3),
                Design(
                    COW, Merge.DEFAULT, Index.PER_PARTITION, composite_key=True, hive_style=True
                ),
            )
        ),
    ],
    ids=lambda design: f"{design.table_type}-{design.merge.name}-{design.index.name}",
)
def test_real_hudi_agrees_with_the_model_before_and_after_compaction(inlet, hudi, design):
    events = play_beside(inlet, design, 1, through_spark(hudi))
    assert events["late row"]
    assert events["late row after a delete"]
    assert design.table_type == COW or (events["log file"] and events["compaction"])


@pytest.mark.wide
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_every_release_of_hudi_agrees_with_the_model(
    inlet, hudi_old, hudi, hudi_new, hudi_hive_old, hudi_hive, seed
):
    design = replace(draw_design(seed), ordering_type="BIGINT")
    readers = through_spark(hudi_new)
    # The others show a row that changelog mode has deleted until it is compacted.
    if not design.changelog:
        readers |= through_spark(hudi) | through_hive(hudi_hive)
        if not design.avro_delete_blocks:
            readers |= through_spark(hudi_old) | through_hive(hudi_hive_old)
    play_beside(inlet, design, seed, readers)
