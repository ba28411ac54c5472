"""Fills in Flink's answer for each case of a file that has none yet."""

import argparse
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from flink_oracle import flink, streaming
from flink_oracle.streaming_case import Case, read_cases
from stack import jvm
from stack.kafka import Kafka
from stack.stack import Stack


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m flink_oracle", description=__doc__)
    parser.add_argument("file", type=Path, help="a .jsonl file of cases, rewritten in place")
    parser.add_argument("--all", action="store_true", help="answer every case again")
    arguments = parser.parse_args()

    file, again = arguments.file, arguments.all
    if not any("tables" in case for case in read_cases(file)):
        with flink.start() as oracle:
            _answer(file, oracle.answer, again=again)
        return
    with _broker() as bootstrap, flink.start(jvm.classpath("flink-kafka")) as oracle:
        streams = streaming.Streams(oracle, bootstrap)
        answered = _answer(file, streams.answer, again=again)
        _record_plans(file, oracle, answered)


def _answer(file: Path, answer: Callable[[Case], Case], *, again: bool) -> set[str]:
    """Rewrites the file, and returns the ids of the cases that got an answer."""
    cases, answered = read_cases(file), set()
    for index, case in enumerate(cases):
        if again or not ("rows" in case or "error" in case):
            try:
                cases[index] = answer(case)
            except (flink.Refusal, TimeoutError) as failure:
                print(case["id"], "has no answer, as its job failed:", failure, flush=True)
                continue
            answered.add(case["id"])
            print(case["id"], cases[index].get("error", "ok"), flush=True)
            text = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in cases)
            file.write_text(text, encoding="utf-8")
    return answered


def _record_plans(file: Path, oracle: flink.Flink, changed: set[str]) -> None:
    """Brings the plans beside the file up to date."""
    record = file.with_suffix(".plans")
    lines = record.read_text().splitlines() if record.exists() else []
    known = dict(line.split(" ", 1) for line in lines if line.split()[0] not in changed)
    planned = [case for case in read_cases(file) if "rows" in case]
    plans = {case["id"]: known.get(case["id"]) or streaming.plan(oracle, case) for case in planned}
    record.write_text("".join(f"{name} {plan}\n" for name, plan in plans.items()))


@contextmanager
def _broker() -> Iterator[str]:
    """Yields the address of the Kafka of INLET_STACK, or else of a temporary one."""
    if directory := os.environ.get("INLET_STACK"):
        yield Stack(Path(directory)).start(Kafka).bootstrap
        return
    with tempfile.TemporaryDirectory(prefix="inlet-stack-") as temporary:
        servers = Stack(Path(temporary), detached=False)
        try:
            yield servers.start(Kafka).bootstrap
        finally:
            servers.kill()


if __name__ == "__main__":
    main()
