"""Later runs after something was done to the table, or to the checkpoint directory."""

import shutil

import pytest

from harness import visible_files
from harness.loads import TABLES, each_kind, together

APPENDING = ("hive", "filesystem", "hudi-append")


def back_up(loads, directory):
    """Returns a function that puts the directory back as it is now."""
    copy = loads.inlet.directory / f"backup-{len(list(loads.inlet.directory.glob('backup-*')))}"
    shutil.copytree(directory, copy)

    def restore():
        shutil.rmtree(directory, ignore_errors=True)
        shutil.copytree(copy, directory)

    return restore


def load(loads, *statements):
    ids = loads.send()
    loads.run(*statements)
    return ids


@pytest.fixture
def checkpoints(loads):
    loads.settings["execution.checkpointing.dir"] = loads.inlet.directory / "checkpoints"
    return loads.inlet.directory / "checkpoints"


@pytest.fixture(params=["in the table", "in a directory"])
def checkpoints_anywhere(request):
    if request.param == "in a directory":
        request.getfixturevalue("checkpoints")


@each_kind("hive", "hudi-upsert", of=TABLES)
def test_a_table_that_was_renamed_or_moved_resumes(loads):
    ids = load(loads)
    loads.sink.move("moved")
    loads.file = "moved.sql"
    ids += load(loads)
    assert loads.sink.ids() == ids


@each_kind("hive", "hudi-append", of=TABLES)
def test_a_table_that_was_moved_in_the_middle_of_a_commit_resumes(loads):
    ids = load(loads) + loads.send()
    loads.crash("commit.saved")
    loads.sink.move("moved")
    ids += load(loads)
    assert loads.sink.ids() == ids


@each_kind("filesystem", "hudi-append", of=TABLES[1:])
def test_another_spelling_of_the_path_resumes_and_is_no_second_table(loads):
    ids = loads.send()
    loads.settings["execution.checkpointing.interval"] = "100ms"
    job = loads.inlet.start(loads.script())
    job.until(lambda: "checkpoint 1" in job.log)
    (loads.inlet.directory / "link").symlink_to(loads.inlet.directory)
    loads.sink.directory = loads.inlet.directory / "link" / "orders"
    loads.stops(advising=[f"process {job.process.pid}"])
    job.stop()
    ids += load(loads)
    assert loads.sink.ids() == ids


@each_kind("hive", of=APPENDING)
@pytest.mark.parametrize("startup_mode", ["earliest-offset", "latest-offset"])
def test_retention_of_the_last_data_file_does_not_start_the_job_over(loads, startup_mode):
    loads.read(loads.topic, {"scan.startup.mode": startup_mode})
    loads.run()
    load(loads)
    for file in visible_files(loads.sink.directory):
        file.unlink()
    ids = load(loads)
    assert loads.sink.ids() == ids


@each_kind("hudi-upsert", of=TABLES)
@pytest.mark.parametrize("emptied", [0, 1])
def test_a_table_that_was_emptied_starts_over_alone(loads, emptied):
    both = together(loads.sink.insert(), loads.add_sink("other").insert())
    ids = load(loads, both)
    loads.sinks[emptied].empty()
    ids += load(loads, both)
    assert [sink.ids() for sink in loads.sinks] == [ids, ids]


@each_kind("hive", "hudi-append", of=TABLES)
def test_a_table_that_was_restored_whole_resumes_from_its_backup(loads):
    other = loads.add_sink("other")
    both = together(loads.sink.insert(), other.insert())
    ids = load(loads, both)
    restore = back_up(loads, loads.sink.directory)
    ids += load(loads, both)
    restore()
    loads.sink.check_no_row_was_written_again()
    ids += load(loads, both)
    assert loads.sink.ids() == other.ids() == ids


@each_kind("hive", of=APPENDING)
@pytest.mark.parametrize("records", ["older", "gone"])
@pytest.mark.parametrize("way_on", ["put back", "start over"])
def test_records_that_are_older_than_the_rows_or_gone_stop_the_job(loads, records, way_on):
    folder = loads.sink.directory / "_inlet"
    ids = load(loads)
    restore_older = back_up(loads, folder)
    ids += load(loads)
    restore_newer = back_up(loads, folder)
    if records == "older":
        restore_older()
    else:
        shutil.rmtree(folder)
    ids += loads.send()
    loads.stops(advising=["_inlet", "back", "--fresh"])
    if way_on == "put back":
        restore_newer()
        loads.run()
    else:
        loads.sink.empty()
        loads.run(flags="--fresh")
    assert loads.sink.ids() == ids


def rewrite_as_a_tool_would(sink):
    shutil.rmtree(sink.directory / "_inlet")
    for number, file in enumerate(visible_files(sink.directory)):
        file.rename(file.with_name(f"{number:06}_0"))


@each_kind(of=["hive", "filesystem"])
def test_a_table_that_a_tool_rewrote_without_its_records_stops_the_job(loads):
    ids = load(loads)
    restore = back_up(loads, loads.sink.directory / "_inlet")
    rewrite_as_a_tool_would(loads.sink)
    ids += loads.send()
    loads.stops(advising=["_inlet", "back", "--fresh"])
    restore()
    loads.run()
    assert loads.sink.ids() == ids


@each_kind(of=["hive"])
def test_a_table_that_a_tool_rewrote_resumes_from_the_checkpoint_directory(loads, checkpoints):
    ids = load(loads)
    rewrite_as_a_tool_would(loads.sink)
    ids += load(loads) + load(loads)
    assert loads.sink.ids() == ids


@each_kind("hive", of=TABLES)
@pytest.mark.parametrize("case", ["older table", "older directory", "no directory"])
def test_a_table_and_a_checkpoint_directory_that_differ_stop_the_job(loads, checkpoints, case):
    ids = load(loads)
    restore = back_up(loads, loads.sink.directory if case == "older table" else checkpoints)
    ids += load(loads)
    if case == "no directory":
        shutil.rmtree(checkpoints)
    else:
        restore()
    loads.sink.check_no_row_was_written_again()
    ids += loads.send()
    loads.stops(advising=[str(checkpoints), "--resume"])
    loads.run(flags="--resume")
    ids += load(loads)
    assert loads.sink.ids() == ids


@each_kind("hive", of=TABLES)
@pytest.mark.usefixtures("checkpoints_anywhere")
def test_a_table_that_started_over_alone_takes_no_position_from_its_old_job(loads):
    other = loads.add_sink("archive")
    both = together(loads.sink.insert(), other.insert())
    ids = load(loads, both) + load(loads, both)
    shutil.rmtree(loads.sink.directory)
    loads.sink.check_no_row_was_written_again()
    ids += load(loads) + load(loads, both)
    assert loads.sink.ids() == other.ids() == ids


@each_kind("hive", of=TABLES)
@pytest.mark.usefixtures("checkpoints_anywhere")
def test_a_backup_from_before_a_sink_was_added_resumes_from_its_own_record(loads):
    ids = load(loads)
    restore = back_up(loads, loads.sink.directory)
    other = loads.add_sink("archive")
    both = together(loads.sink.insert(), other.insert())
    ids += load(loads, both)
    restore()
    loads.sink.check_no_row_was_written_again()
    ids += load(loads, both)
    assert loads.sink.ids() == other.ids() == ids
