"""Later runs of a script whose sources have changed."""

import json

import pytest

from harness.loads import each_kind, together

LATEST = {"scan.startup.mode": "latest-offset"}


@pytest.fixture
def more(loads):
    """A second topic, whose name starts with the first one's."""
    return loads.kafka.create_topic(name=f"{loads.topic}_more")


@pytest.fixture
def twin(loads, second_kafka):
    """A topic of the same name on another cluster."""
    return second_kafka.create_topic(name=loads.topic.name)


@each_kind()
def test_a_wider_pattern_loads_only_the_new_topic_from_its_start(loads, more):
    ids = loads.send() + loads.send(more)
    loads.run()
    ids += loads.send()
    loads.read(loads.topic, {"topic": None, "topic-pattern": f"{loads.topic}.*"})
    loads.run()
    assert loads.sink.ids() == ids


@each_kind("hive", "hudi-upsert")
def test_a_topic_that_is_added_under_latest_offset_costs_the_known_one_no_row(loads, more):
    loads.read(loads.topic, LATEST)
    loads.run()
    ids = loads.send()
    loads.run()
    ids += loads.send()
    loads.send(more)  # These are before its startup mode.
    loads.read(loads.topic, LATEST | {"topic": f"{loads.topic};{more}"})
    loads.run()
    ids += loads.send(more)
    loads.run()
    assert loads.sink.ids() == ids


@each_kind("hive")
def test_check_and_the_log_say_what_resumes_and_what_starts(loads, more):
    ids = loads.send()
    loads.run()
    ids += loads.send(more) + loads.send()
    loads.read(loads.topic, {"topic": f"{loads.topic};{more}"})
    checked = loads.inlet.command("check", loads.script())
    assert loads.sink.ids() == ids[:2]
    for text in checked.stdout + checked.stderr, loads.run():
        assert f"resumes topic {loads.topic} from checkpoint" in text
        assert f"starts topic {more} from earliest-offset" in text
    assert loads.sink.ids() == ids


@each_kind("filesystem", "kafka")
def test_a_topic_that_is_taken_out_and_put_back_resumes(loads, more):
    ids = []
    for topics in f"{loads.topic};{more}", loads.topic, more, f"{more};{loads.topic}":
        ids += loads.send() + loads.send(more)
        loads.read(loads.topic, {"topic": topics})
        loads.run()
    assert loads.sink.ids() == ids


@each_kind("hive")
def test_a_gap_in_a_topic_that_was_taken_out_is_reported_when_it_is_back(loads, more):
    both = {"topic": f"{loads.topic};{more}"}
    loads.read(loads.topic, both)
    ids = loads.send() + loads.send(more)
    loads.run()
    loads.read(loads.topic)
    loads.send(more)
    more.delete_records(before=4)
    ids += loads.send() + loads.send(more)
    loads.run()
    loads.read(loads.topic, both)
    loads.stops(advising=["2 unread records", "'inlet.scan.on-gap' = 'skip'"])
    loads.read(loads.topic, both | {"inlet.scan.on-gap": "skip"})
    loads.run()
    assert loads.sink.ids() == ids


@each_kind("hudi-append")
def test_a_watched_directory_that_joins_a_topic_leaves_its_position_alone(loads):
    ids = loads.send()
    loads.run()
    directory = loads.inlet.directory / "arrivals"
    directory.mkdir()
    (directory / "first").write_text(json.dumps({"id": 100}))
    loads.sources["files"] = f"""CREATE TEMPORARY TABLE files (id BIGINT) WITH (
        'connector' = 'filesystem', 'path' = '{directory}', 'format' = 'json',
        'source.monitor-interval' = '1 s');"""
    for _ in range(2):
        ids += loads.send()
        loads.run(loads.sink.insert(source="(SELECT id FROM files UNION ALL SELECT id FROM src)"))
    assert loads.sink.ids() == [*ids, 100]


@each_kind("hive")
def test_another_startup_mode_resumes_with_a_notice(loads):
    ids = loads.send()
    loads.run()
    ids += loads.send()
    loads.read(loads.topic, LATEST)
    log = loads.run()
    assert "startup mode" in log
    assert "--fresh" in log
    assert loads.sink.ids() == ids


@each_kind("hive", "hudi-upsert")
def test_a_second_cluster_beside_the_first_has_its_own_position(loads, twin):
    ids = loads.send() + loads.send()
    loads.run()
    loads.read(twin, name="twin")
    for _ in range(2):
        ids += loads.send(twin) + loads.send()
        loads.run(together(loads.sink.insert(source="twin"), loads.sink.insert()))
    assert loads.sink.ids() == ids


@each_kind("hudi-append")
def test_a_second_cluster_in_a_separate_job_has_its_own_position(loads, twin):
    ids = []
    for topic, job_id in 2 * [(loads.topic, "eu"), (twin, "us")]:
        ids += loads.send(topic)
        loads.read(topic)
        loads.settings["inlet.job.id"] = job_id
        loads.run()
    assert loads.sink.ids() == ids


@each_kind("hive", "hudi-upsert", "kafka")
def test_a_cluster_in_the_place_of_another_stops_and_can_be_appended(loads, twin):
    ids = loads.send()
    loads.run()
    ids += loads.send(twin) + loads.send(twin)
    loads.read(twin)
    assert "on-gap" not in loads.stops(advising=["--append", "--fresh"])
    loads.run(flags="--append")
    for topic in twin, loads.topic:
        ids += loads.send(topic)
        loads.read(topic)
        loads.run()
    assert loads.sink.ids() == ids


@each_kind("hive", of=["hive", "filesystem", "hudi-append"])
def test_a_cluster_that_holds_copies_replaces_the_rows_with_fresh(loads, twin):
    ids = loads.send()
    loads.run()
    twin.produce(*({"id": n} for n in ids))
    loads.read(twin)
    loads.stops(advising=["--fresh"])
    loads.stops(flags="--fresh", advising=["empty"])
    loads.sink.empty()
    loads.run(flags="--fresh")
    ids += loads.send(twin)
    loads.run()
    assert loads.sink.ids() == ids


@each_kind("hive")
def test_topics_that_change_places_between_the_tables_of_a_query_resume(loads, kafka):
    topics = [loads.topic, kafka.create_topic()]
    both = loads.sink.insert(source="(SELECT * FROM src UNION ALL SELECT * FROM other)")
    ids = []
    for _ in range(3):
        loads.read(topics[0])
        loads.read(topics[1], name="other")
        ids += loads.send(topics[0]) + loads.send(topics[1])
        loads.run(both)
        topics.reverse()
    assert loads.sink.ids() == ids
