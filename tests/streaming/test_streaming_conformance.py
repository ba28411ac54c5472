"""The cases of tests/conformance/streaming, whose answers and plans are real Flink's."""

from collections import Counter

import pytest

from flink_oracle.streaming_case import explain_script
from harness.streaming import CaseJob, all_cases, by_key, flink_plans, summarize_plan, topics_for

CASES = all_cases()
ANSWERED = [case for case in CASES if "rows" in case]
REFUSED = [case for case in CASES if "error" in case]
PLANS = flink_plans()


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["id"])


@pytest.fixture(scope="module")
def topics(request, kafka):
    """The topics of the cases that were selected."""
    tests = [item for item in request.session.items if item.path == request.path]
    cases = [test.callspec.params["case"] for test in tests if "job" in test.fixturenames]
    with topics_for(kafka, cases) as created:
        yield created


@pytest.fixture
def job(inlet, kafka, topics, case):
    return CaseJob(inlet, kafka, case, topics[case["id"]])


@each(ANSWERED)
def test_result(job, case):
    job.run()
    rows = [tuple(row) for row in case["rows"]]
    if "changes" in case:
        flinks = [(kind, tuple(row)) for kind, *row in case["changes"]]
        assert by_key(job.changes(), case["changes_by"]) == by_key(flinks, case["changes_by"])
    elif case.get("ordered"):
        assert job.changes() == [("+I", row) for row in rows]
    else:
        assert job.rows() == Counter(rows)


@each(REFUSED)
def test_refusal(job, case):
    result = job.check()
    assert result.exit_code == 1, f"Flink refuses this: {case['error']}"
    assert case.get("refusal", "") in result.stdout + result.stderr


@each(ANSWERED)
def test_plan(inlet, case):
    [row] = inlet.query(explain_script(case))
    assert summarize_plan(row["result"]) == PLANS[case["id"]], row["result"]


def test_each_case_has_one_id_an_answer_and_a_plan():
    assert len({case["id"] for case in CASES}) == len(CASES) == len(ANSWERED) + len(REFUSED)
    inserts_only = {name: plan.split()[0] == "I" for name, plan in PLANS.items()}
    assert inserts_only == {case["id"]: case["append_only"] for case in ANSWERED}
