"""Fills in Flink's answer for each case of a file that has none yet."""

import argparse
import json
from pathlib import Path

from flink_oracle import flink


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m flink_oracle", description=__doc__)
    parser.add_argument("file", type=Path, help="a .jsonl file of cases, rewritten in place")
    parser.add_argument("--all", action="store_true", help="answer every case again")
    arguments = parser.parse_args()

    lines = arguments.file.read_text(encoding="utf-8").split("\n")
    cases: list[flink.Case] = [json.loads(line) for line in lines if line.strip()]
    with flink.start() as oracle:
        for index, case in enumerate(cases):
            if arguments.all or not ("rows" in case or "error" in case):
                cases[index] = oracle.answer(case)
                print(case["id"], cases[index].get("error", "ok"), flush=True)
    text = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    arguments.file.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
