"""Every case of this folder, whose answers are real Flink's, through the library."""

import json
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from harness.command import built_test_program
from harness.paths import ROOT

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for line in path.read_bytes().splitlines()
]
SETTINGS = {
    "default": {},
    "one-row": {"inlet.batch.rows": "1"},
    "three-tasks": {"inlet.batch.rows": "2", "parallelism.default": "3"},
}

# The ids of the cases in which Inlet gives other rows. docs/flink-compatibility.md explains each.
KNOWN_DIFFERENCES = {"cdc-019", "json-059"}


class Runner:
    """Talks to src/session/conformance_runner.cc. A crash or a hang fails only its own case."""

    def __init__(self, program):
        self.program, self.process = program, None

    def run(self, case, directory, settings):
        data, script = directory / "data", directory / "case.sql"
        data.mkdir(parents=True)
        for name, text in case.get("files", {}).items():
            (data / name).parent.mkdir(parents=True, exist_ok=True)
            (data / name).write_bytes(text.encode())
        script.write_bytes(case["script"].replace("${DIR}", str(data)).encode())
        request = {"script": str(script), "home": str(directory / "home"), "settings": settings}
        try:
            return self.ask(request)
        except BaseException:
            self.close()
            raise

    def ask(self, request):
        self.process = self.process or subprocess.Popen(
            [self.program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        assert answer, f"the runner crashed with status {self.process.wait()}"
        return json.loads(answer)

    def close(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


@pytest.fixture(scope="module")
def runner(binary):
    program = built_test_program(binary, "conformance_runner")
    assert program.exists(), f"{program} is missing: `make check` builds it"
    with closing(Runner(program)) as running:
        yield running


def comparable(rows, case):
    rows = [tuple(row) for row in rows]
    return rows if case.get("ordered") else Counter(rows)


def rows_of(answer):
    assert "error" not in answer, answer["error"]
    return [json.loads(line).values() for line in answer["output"].split("\n") if line]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(runner, tmp_path, case):
    for name, settings in SETTINGS.items():
        print(f"With the settings {name}:\n{case['script']}")
        answer = runner.run(case, tmp_path / name, settings)
        if case["id"] in KNOWN_DIFFERENCES:
            flinks = "error" if "error" in case else comparable(case["rows"], case)
            assert comparable(rows_of(answer), case) != flinks, "take it off KNOWN_DIFFERENCES"
        elif "error" in case:
            assert "error" in answer, f"Flink refuses this: {case['error']}"
            # The lines after the first quote the script, which could hold any phrase.
            assert case["refusal"] in answer["error"].partition("\n")[0]
        else:
            assert comparable(rows_of(answer), case) == comparable(case["rows"], case)


def test_ids_are_unique_and_differences_are_explained():
    ids = Counter(case["id"] for case in CASES)
    assert [name for name, count in ids.items() if count > 1] == []
    page = (ROOT / "docs" / "flink-compatibility.md").read_text()
    assert [name for name in KNOWN_DIFFERENCES if name not in ids or name not in page] == []


def test_each_refusal_has_a_phrase():
    unnamed = {case["id"] for case in CASES if "error" in case and not case.get("refusal")}
    assert unnamed <= KNOWN_DIFFERENCES
