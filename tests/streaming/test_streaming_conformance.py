"""The cases of tests/conformance/streaming, whose answers and plans are real Flink's."""

from collections import Counter

import pytest

from flink_oracle.streaming_case import explain_script
from harness.streaming import CaseJob, all_cases, by_key, flink_plans, summarize_plan, topics_for

# tests/conformance/README.md gives the reasons for these differences from Flink.
ACCEPTED = {"offset-003", "minibatch-008", "pattern-041", "pattern-046"}
UNSUPPORTED = {"pattern-037": "SUBSET is not supported"}
OTHER_CHANGES = {"changes-020", "changes-033"}
OTHER_PLANS = {
    "keyed-005": "I,UA,D",
    "keyed-007": "I,UA,D",
    "keyed-008": "I,UB,UA,D ChangelogNormalize",
    "keyed-016": "I,UB,UA UpsertMaterialize",
    "subquery-008": "I,UB,UA,D",
    **dict.fromkeys(["upsert-010", "upsert-011", "upsert-012", "behind-014"], "I"),
}

CASES = all_cases()
ANSWERED = [case for case in CASES if "rows" in case and case["id"] not in UNSUPPORTED]
REFUSED = [case for case in CASES if case not in ANSWERED]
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
    if "changes" in case and case["id"] not in OTHER_CHANGES:
        flinks = [(kind, tuple(row)) for kind, *row in case["changes"]]
        assert by_key(job.changes(), case["changes_by"]) == by_key(flinks, case["changes_by"])
    elif case.get("ordered"):
        assert job.changes() == [("+I", row) for row in rows]
    else:
        assert job.rows() == Counter(rows)


@each(REFUSED)
def test_refusal(job, case):
    result = job.check()
    assert result.exit_code == (0 if case["id"] in ACCEPTED else 1), case.get("error")
    assert UNSUPPORTED.get(case["id"], case.get("refusal", "")) in result.stdout + result.stderr


@each(ANSWERED)
def test_plan(inlet, case):
    [row] = inlet.query(explain_script(case))
    assert summarize_plan(row["result"]) == (PLANS | OTHER_PLANS)[case["id"]], row["result"]


def test_each_case_has_one_id_an_answer_and_a_plan():
    assert len({case["id"] for case in CASES}) == len(CASES)
    assert all(("rows" in case) != ("error" in case) for case in CASES)
    inserts_only = {name: plan.split()[0] == "I" for name, plan in PLANS.items()}
    assert inserts_only == {case["id"]: case["append_only"] for case in CASES if "rows" in case}
