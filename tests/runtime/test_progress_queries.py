"""Later runs of a script whose INSERTs, sinks or name have changed."""

import pytest

from harness.cluster import Place
from harness.loads import TABLES, each_kind, together

EDIT = "id >= 0"


@pytest.fixture
def ids(loads):
    """The ids sent: the first run has loaded two of them, and two more wait."""
    first = loads.send()
    loads.run()
    return first + loads.send()


@each_kind("hive", "hudi-append", of=TABLES)
def test_two_scripts_with_their_own_static_partitions_share_no_position(loads):
    ids = []
    for _ in range(2):
        ids += loads.send()
        for remainder, region in enumerate(["eu", "us"]):
            loads.file = f"{region}.sql"
            loads.run(f"""INSERT INTO orders PARTITION (tag = '{region}')
                SELECT id, UUID() FROM src WHERE MOD(id, 2) = {remainder};""")
    assert (loads.sink.ids("eu"), loads.sink.ids("us")) == (ids[0::2], ids[1::2])


@each_kind()
def test_an_insert_that_is_added_above_another_catches_up_alone(loads, ids):
    loads.run(together(loads.sink.insert("odd", "MOD(id, 2) = 1"), loads.sink.insert()))
    assert (loads.sink.ids(), loads.sink.ids("odd")) == (ids, ids[1::2])


@each_kind("hive", of=["hive", "filesystem", "kafka"])
def test_a_separate_insert_that_is_added_above_another_catches_up_alone(loads, ids):
    loads.run(loads.sink.insert("odd", "MOD(id, 2) = 1"), loads.sink.insert())
    assert (loads.sink.ids(), loads.sink.ids("odd")) == (ids, ids[1::2])


@each_kind("kafka", of=["filesystem", "hudi-upsert", "kafka"])
def test_a_sink_that_is_added_catches_up_alone(loads, ids, place):
    added = loads.add_sink("added", "hudi-append")
    both = together(added.insert(), loads.sink.insert())
    loads.place = place
    loads.run(both)
    loads.place = Place()
    ids += loads.send()
    loads.run(both)
    assert loads.sink.ids() == added.ids() == ids


@each_kind("hudi-upsert")
@pytest.mark.parametrize("point", ["commit.saved", "commit.sink-published"])
@pytest.mark.parametrize("kept", [0, 1])
def test_a_sink_that_is_taken_out_in_the_middle_of_a_commit_resumes_when_it_is_back(
    loads, point, kept
):
    inserts = [loads.sink.insert(), loads.add_sink("other", "hive").insert()]
    ids = loads.send()
    loads.crash(point, together(*inserts))
    ids += loads.send()
    loads.run(inserts[kept])
    assert loads.sinks[kept].ids() == ids
    ids += loads.send()
    loads.run(together(*inserts))
    assert [sink.ids() for sink in loads.sinks] == [ids, ids]


@each_kind("filesystem", "kafka")
def test_inserts_resume_when_they_are_reordered_split_and_merged(loads):
    other = loads.add_sink("other")
    x, y, z = loads.sink.insert(), loads.sink.insert("y"), other.insert()
    ids = []
    for loads.file, *statements in [
        ("job.sql", together(x, y, z)),
        ("job.sql", together(z, y, x)),
        ("job.sql", z, together(x, y)),
        ("first.sql", x),
        ("second.sql", together(y, z)),
        ("merged.sql", together(y, x, z)),
    ]:
        ids += loads.send()
        loads.run(*statements)
    assert loads.sink.ids() == loads.sink.ids("y") == other.ids() == ids


@each_kind("hudi-append")
def test_a_new_name_spaces_comments_and_settings_make_no_other_query(loads, ids):
    loads.file = "renamed.sql"
    loads.settings |= {"pipeline.name": "renamed", "parallelism.default": 2}
    loads.run(loads.sink.insert().replace(" FROM ", "\n  -- All of them.\n  FROM  "))
    assert loads.sink.ids() == ids


@each_kind("kafka")
def test_an_edit_resumes_with_a_notice(loads, ids):
    assert "edit" in loads.run(loads.sink.insert("y"))
    assert (loads.sink.ids(), loads.sink.ids("y")) == (ids[:2], ids[2:])


@each_kind("hive")
def test_an_edit_under_the_same_job_id_resumes_whatever_the_script_is_called(loads):
    loads.settings["inlet.job.id"] = "orders"
    ids = loads.send()
    loads.run()
    ids += loads.send()
    loads.file = "renamed.sql"
    loads.run(loads.sink.insert(where=EDIT))
    assert loads.sink.ids() == ids


@each_kind("hive")
@pytest.mark.parametrize("renamed", ["file", "pipeline"])
def test_an_edit_under_another_name_stops_and_goes_on_with_resume(loads, ids, renamed):
    if renamed == "file":
        loads.file = "renamed.sql"
    else:
        loads.settings["pipeline.name"] = "renamed"
    edited = loads.sink.insert(where=EDIT)
    loads.stops(edited, advising=["--resume", "inlet.job.id"])
    loads.run(edited, flags="--resume")
    ids += loads.send()
    loads.run(edited)
    assert loads.sink.ids() == ids


@each_kind("filesystem", of=["filesystem", "hudi-append"])
def test_the_flags_reach_a_job_wherever_it_runs(loads, ids, place):
    loads.place, loads.file = place, "renamed.sql"
    loads.stops(loads.sink.insert(where=EDIT), advising=["--resume"])
    loads.run(loads.sink.insert(where=EDIT), flags="--resume")
    assert loads.sink.ids() == ids


@each_kind("hudi-upsert")
def test_a_second_job_stops_and_has_its_own_position_with_a_job_id(loads, ids):
    loads.file = "second.sql"
    loads.stops(loads.sink.insert("y"), advising=["--resume", "inlet.job.id"])
    loads.settings["inlet.job.id"] = "second"
    loads.run(loads.sink.insert("y"))
    loads.file, loads.settings = "job.sql", {}
    loads.run()
    assert loads.sink.ids() == loads.sink.ids("y") == ids


@each_kind("hive", of=["hive", "filesystem", "kafka"])
def test_jobs_with_their_own_ids_run_side_by_side(loads):
    ids, jobs = loads.send(), []
    for tag in "xy":
        loads.file = f"{tag}.sql"
        loads.settings = {"inlet.job.id": tag, "execution.checkpointing.interval": "100ms"}
        jobs.append(loads.inlet.start(loads.script(loads.sink.insert(tag))))
        jobs[-1].until(lambda tag=tag: loads.sink.ids(tag))
    ids += loads.send()
    for job, tag in zip(jobs, "xy", strict=True):
        job.until(lambda tag=tag: loads.sink.ids(tag) == ids)
    for job in jobs:
        job.stop()
    assert loads.sink.ids() == loads.sink.ids("y") == ids


@each_kind("hive")
@pytest.mark.parametrize("part", ["variable", "view", "computed column"])
def test_what_a_query_reads_is_part_of_it(loads, part):
    def run_with(run, tag, **more):
        loads.file = f"{tag}.sql"
        loads.read(loads.topic)
        if part == "variable":
            return run(loads.sink.insert("${TAG}"), flags=f"--var TAG={tag}", **more)
        view = f"CREATE TEMPORARY VIEW tagged AS SELECT id, '{tag}' AS tag FROM src;"
        if part == "computed column":
            view = loads.sources["src"].replace(
                "src (id BIGINT", f"tagged (id BIGINT, tag AS '{tag}'"
            )
        return run(view, "INSERT INTO orders SELECT id, UUID(), tag FROM tagged;", **more)

    ids = loads.send()
    run_with(loads.run, "eu")
    run_with(loads.stops, "us", advising=["inlet.job.id"])
    loads.settings["inlet.job.id"] = "us"
    run_with(loads.run, "us")
    assert loads.sink.ids("eu") == loads.sink.ids("us") == ids


@each_kind("hive")
@pytest.mark.parametrize("meant", ["an edit", "a separate job", "beside its edit"])
def test_a_replaced_query_that_comes_back_stops(loads, ids, meant):
    loads.run(loads.sink.insert("edited"))
    ids += loads.send()
    loads.stops(advising=["--resume", "inlet.job.id"])
    if meant == "an edit":
        loads.run(flags="--resume")
        assert loads.sink.ids() == ids[:2] + ids[4:]
        return
    if meant == "a separate job":
        loads.settings["inlet.job.id"] = "original"
        loads.run()
        loads.settings = {}
        loads.run(loads.sink.insert("edited"))
    else:
        loads.run(together(loads.sink.insert(), loads.sink.insert("edited")))
    assert (loads.sink.ids(), loads.sink.ids("edited")) == (ids, ids[2:])


@each_kind("hudi-append")
def test_an_edit_and_an_addition_at_once_stop_and_work_in_turn(loads, ids):
    edited, added = loads.sink.insert(where=EDIT), loads.sink.insert("added")
    loads.stops(together(added, edited), advising=["add the others in the next"])
    loads.run(edited)
    loads.run(together(added, edited))
    assert loads.sink.ids() == loads.sink.ids("added") == ids


@each_kind("filesystem")
@pytest.mark.parametrize(("flag", "first"), [("--resume", 2), ("--append", 0)])
def test_a_new_query_where_one_was_taken_out_stops(loads, flag, first):
    kept, new = loads.sink.insert(), loads.sink.insert("new")
    ids = loads.send()
    loads.run(together(kept, loads.sink.insert("old")))
    ids += loads.send()
    loads.run(kept)
    loads.stops(together(kept, new), advising=["--resume", "--append"])
    loads.run(together(kept, new), flags=flag)
    assert (loads.sink.ids(), loads.sink.ids("new")) == (ids, ids[first:])


@each_kind("kafka")
def test_only_another_job_id_stops_and_resume_renames_the_job(loads, ids):
    loads.settings["inlet.job.id"] = "named"
    loads.stops(advising=["--resume"])
    loads.run(flags="--resume")
    ids += loads.send()
    loads.run()
    assert loads.sink.ids() == ids


@each_kind("hive")
def test_append_starts_only_what_cannot_be_placed(loads, ids):
    other = loads.add_sink("other")
    loads.run(other.insert())
    ids += loads.send()
    loads.file = "second.sql"
    loads.run(together(loads.sink.insert("y"), other.insert()), flags="--append")
    loads.file = "job.sql"
    loads.run()
    assert loads.sink.ids() == loads.sink.ids("y") == other.ids() == ids


@each_kind("hive")
def test_a_topic_that_passes_between_two_queries_makes_neither_an_edit_of_the_other(loads):
    first, second, passed = loads.topic, loads.kafka.create_topic(), loads.kafka.create_topic()
    both = together(loads.sink.insert(), loads.sink.insert("y", source="more"))
    loads.read(first, {"topic": f"{first};{passed}"})
    loads.read(second, name="more")
    ids = loads.send(passed)
    loads.run(both)
    loads.read(first)
    loads.read(second, {"topic": f"{second};{passed}"}, name="more")
    loads.run(both)
    assert loads.sink.ids() == loads.sink.ids("y") == ids


@each_kind("hive")
def test_a_new_query_where_a_topics_only_one_was_taken_out_stops(loads):
    loads.read(loads.kafka.create_topic(), name="more")
    kept, new = loads.sink.insert("kept", source="more"), loads.sink.insert("new")
    ids = loads.send()
    loads.run(together(kept, loads.sink.insert()))
    loads.run(kept)
    loads.stops(together(kept, new), advising=["--resume", "--append"])
    loads.run(together(kept, new), flags="--append")
    assert loads.sink.ids("new") == ids


@each_kind("hive")
def test_a_query_that_is_added_where_another_script_loads_stops_and_can_be_appended(loads, ids):
    loads.file = "second.sql"
    loads.read(loads.kafka.create_topic(), name="more")
    known = loads.sink.insert("known", source="more")
    loads.run(known)
    loads.stops(together(known, loads.sink.insert("y")), advising=["--append"])
    loads.run(together(known, loads.sink.insert("y")), flags="--append")
    loads.file = "job.sql"
    loads.run()
    assert loads.sink.ids() == loads.sink.ids("y") == ids


@each_kind("hive")
def test_a_new_query_on_a_topic_that_a_remaining_query_has_left_stops(loads, ids):
    loads.read(loads.topic, name="renamed")
    loads.read(loads.kafka.create_topic())
    both = together(loads.sink.insert(), loads.sink.insert(source="renamed"))
    loads.stops(both, advising=["--resume", "--append"])
    loads.run(both, flags="--resume")
    assert loads.sink.ids() == ids


@each_kind("filesystem")
@pytest.mark.parametrize("as_one_job", [False, True])
def test_a_stop_names_each_table_that_its_flag_would_apply_to(loads, ids, as_one_job):
    other = loads.add_sink("other")
    loads.file = "other.sql"
    loads.run(other.insert())
    loads.file = "merged.sql"
    inserts = [loads.sink.insert(where=EDIT), other.insert("new")]
    both = [together(*inserts)] if as_one_job else inserts
    loads.stops(*both, advising=[".orders with", ".other with", "a run of its own"])
    loads.run(inserts[0], flags="--resume")
    loads.run(*both, flags="--append")
    assert loads.sink.ids() == other.ids("new") == ids
