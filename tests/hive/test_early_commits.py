"""No partition commits early because of an event time far ahead, or of a time zone."""

from pathlib import Path

from harness.numbered import NumberedJob

UNLIMITED = ("-D", "inlet.watermark.max-ahead=100000d")


def committed(job: NumberedJob) -> list[str]:
    return [str(Path(path).parent) for path in job.paths() if path.endswith("_SUCCESS")]


def send_future_row(job: NumberedJob) -> None:
    job.topic.produce({"id": -1, "t": "2099-03-05 00:00:00"}, partition=0)


def test_a_row_from_the_future_commits_no_hour_early(inlet, kafka):
    job = NumberedJob(inlet, kafka, partitions=1)
    job.send(12)
    send_future_row(job)
    job.send(13)
    assert f"{job.topic}-0 of table default_database.arrivals has a row" in job.catch_up().stderr
    assert "passed over 1 row" in inlet.status()[0]["watermark_note"]
    assert committed(job) == job.complete_hours()
    job.send(20)
    job.catch_up()
    assert committed(job) == job.complete_hours()
    assert job.values() == list(range(-1, 45))


def test_a_saved_watermark_from_the_future_is_dropped(inlet, kafka):
    job = NumberedJob(inlet, kafka, partitions=1)
    job.send(20)
    send_future_row(job)
    job.catch_up("", *UNLIMITED)
    assert committed(job) == ["dt=2026-03-05/hr=00", "dt=2026-03-05/hr=01"]
    job.send(25)
    assert "late row" not in job.catch_up().stderr
    assert committed(job) == job.complete_hours()
    assert job.values() == list(range(-1, 45))


def test_an_instant_commits_no_hour_early_west_of_utc(inlet, kafka):
    job = NumberedJob(inlet, kafka, partitions=1)
    times = ["2026-03-05 14:15:00Z", "2026-03-05 15:01:00Z"]
    job.topic.produce(*({"id": id, "t": time} for id, time in enumerate(times)))
    script = job.script().replace("TIMESTAMP(3)", "TIMESTAMP_LTZ(3)")
    job.catch_up(script, "-D", "table.local-time-zone=America/New_York")
    assert committed(job) == ["dt=2026-03-05/hr=09"]
