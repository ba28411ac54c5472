"""Random histories of an operator's actions, against a model of the rows that are owed."""

from collections import Counter

import pytest

from progress_model import campaign, edits

TABLE_ACTIONS = ["rename", "retention", "truncate", "drop", "restore_table", "restore_records"]
TABLE_ACTIONS += ["lose_records", "restore_checkpoints", "lose_checkpoints"]
ADVICE = ["--resume", "--append", "inlet.job.id", "--fresh", "put back", "one at a time"]


def play(inlet, clusters, seeds):
    """`python -m progress_model SEED` plays a history again."""
    outcomes = list(campaign.play(inlet.binary, inlet.directory, clusters, seeds))
    events = sum((outcome.events for outcome in outcomes), Counter())
    print(campaign.describe(events))
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    assert not failures, "\n\n".join(failures)
    return events


def test_each_run_leaves_each_row_once_or_stops_with_advice_that_does(inlet, kafka, second_kafka):
    events = play(
        inlet, [kafka, second_kafka], [*range(10), 64, 89, 97, 105, 129, 130, 289, 457, 1869]
    )
    assert events["killed"]
    assert events["advice --resume"]


@pytest.mark.wide
@pytest.mark.timeout(3600)
def test_a_campaign_meets_each_action_and_each_advice(inlet, kafka, second_kafka):
    events = play(inlet, [kafka, second_kafka], range(2000))
    expected = [edit.__name__ for edit in edits.WEIGHTS] + TABLE_ACTIONS
    expected += [f"advice {way}" for way in ADVICE]
    assert [name for name in expected if not events[name]] == []
