"""Runs libFuzzer programs, from seeds that the project's own tests hold.

Corpora, logs and any input that fails stay in BUILD/fuzz/<fuzzer>.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def conformance_cases() -> Iterator[dict[str, Any]]:
    for file in ROOT.glob("tests/conformance/*.jsonl"):
        yield from map(json.loads, file.read_bytes().splitlines())


def sql_seeds() -> Iterator[str]:
    for case in conformance_cases():
        yield from case["script"].split(";\n")
    for folder in ("examples", "tests"):
        yield from (file.read_text() for file in (ROOT / folder).rglob("*.sql"))


def json_seeds() -> Iterator[str]:
    """The first ones have a value for each of the fuzzer's columns."""
    row = {"b": True, "i": -7, "f": 1.5e-3, "n": 12.3456, "s": "é\n", "y": "AP8="}
    row |= {"d": "2026-03-05", "c": "09:15:00", "t": "2026-03-05 09:15:00.123456789"}
    row["z"] = "2026-03-05 09:15:00.123Z"
    yield from map(json.dumps, (row, {"r": row}, {"a": [row, None]}, {"m": {"k": row}}))
    yield json.dumps({"type": "UPDATE", "data": [row], "old": [{"i": 1}]})
    yield from (separator.join(map(str, row.values())) for separator in ",\x01")
    for case in conformance_cases():
        for name, content in case.get("files", {}).items():
            yield from content.split("\n") if name.endswith(".json") else ()


def checkpoint_seeds() -> Iterator[str]:
    return (file.read_text() for file in ROOT.glob("src/runtime/checkpoint/samples/*"))


def hudi_log_seeds() -> Iterator[bytes]:
    return (file.read_bytes() for file in ROOT.glob("src/hudi/files/samples/*.log"))


def binlog_seeds() -> Iterator[bytes]:
    return (file.read_bytes() for file in ROOT.glob("src/mysql/binlog/samples/*.binlog"))


SEEDS: dict[str, Callable[[], Iterator[str | bytes]]] = {
    "binlog_fuzzer": binlog_seeds,
    "checkpoint_fuzzer": checkpoint_seeds,
    "decoder_fuzzer": json_seeds,
    "log_fuzzer": hudi_log_seeds,
    "parser_fuzzer": sql_seeds,
}


def fuzz(build: Path, name: str, seconds: int) -> bool:
    work = build / "fuzz" / name
    corpus, log = work / "corpus", work / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = {s.encode(errors="replace") if isinstance(s, str) else s for s in SEEDS[name]()}
    for number, seed in enumerate(sorted(seeds)):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=25", f"-artifact_prefix={work}/"]
    with log.open("w") as output:
        command = [str(build / "fuzzers" / name), *options, str(corpus)]
        clean = subprocess.run(command, stderr=output, check=False).returncode == 0
    lines = log.read_text(errors="replace").splitlines()
    if clean:
        print(f"{name}: clean. {lines[-1]}")
    else:
        print(*lines[-40:], f"{name}: FAILED; see {log}", sep="\n")
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("seconds", type=int)
    parser.add_argument("fuzzers", nargs="*", choices=list(SEEDS), help="by default all")
    arguments = parser.parse_args()
    names = arguments.fuzzers or sorted(p.name for p in (arguments.build / "fuzzers").iterdir())
    if unseeded := [name for name in names if name not in SEEDS]:
        parser.error(f"add seeds for {', '.join(unseeded)} to SEEDS")
    outcomes = [fuzz(arguments.build, name, arguments.seconds) for name in names]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
