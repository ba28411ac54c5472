"""Every case of tests/conformance, whose answers are real Flink's, through the command."""

import json
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness import Inlet
from harness.paths import ROOT

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for line in path.read_bytes().splitlines()
]
BATCH_SIZES = {"default": [], "one-row": ["-D", "inlet.batch.rows=1"]}

# The ids of the cases in which Inlet differs. docs/flink-compatibility.md explains each.
KNOWN_DIFFERENCES = {"cdc-019", "json-059"}


def comparable(rows, case):
    rows = [tuple(row) for row in rows]
    return rows if case.get("ordered") else Counter(rows)


def start(inlet, case, flags):
    folder = inlet.directory / "data"
    folder.mkdir(parents=True)
    for name, text in case.get("files", {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    script = inlet.directory / "case.sql"
    script.write_bytes(case["script"].replace("${DIR}", str(folder)).encode())
    return inlet.start(script, "--output", "jsonl", *flags)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(inlet, tmp_path, case):
    # The batch sizes run side by side, as most of a run is the start of its process.
    with ExitStack() as stack:
        jobs = {
            size: start(
                stack.enter_context(closing(Inlet(inlet.binary, tmp_path / size))), case, flags
            )
            for size, flags in BATCH_SIZES.items()
        }
        results = {size: job.wait(check=False) for size, job in jobs.items()}

    flinks = "error" if "error" in case else comparable(case["rows"], case)
    for size, result in results.items():
        assert result.exit_code in (0, 1), "a crash is never a known difference"
        rows = [row.values() for row in result.rows]
        answer = "error" if result.exit_code else comparable(rows, case)
        if case["id"] in KNOWN_DIFFERENCES:
            assert answer != flinks, "the case passes now: take it off KNOWN_DIFFERENCES"
        else:
            assert answer == flinks, f"batch size {size}:\n{case['script']}"


def test_ids_are_unique_and_differences_are_explained():
    ids = Counter(case["id"] for case in CASES)
    assert [name for name, count in ids.items() if count > 1] == []
    page = (ROOT / "docs" / "flink-compatibility.md").read_text()
    assert [name for name in KNOWN_DIFFERENCES if name not in ids or name not in page] == []
