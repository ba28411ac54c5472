"""One Flink process that runs scripts one after another."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from flink_oracle.streaming_case import Case
from stack.flink import flink_home

_SET = re.compile(r"SET\s+'([^']*)'\s*=\s*'([^']*)'", re.IGNORECASE)
_CAUSE = re.compile(r"^(?:Caused by: )?[\w.$]*?(\w+(?:Exception|Error)\b.*)", re.MULTILINE)


class Refusal(Exception):
    """Flink refused a script, or failed while running it. The text is the root cause."""


class Flink:
    def __init__(self, requests: IO[str], answers: IO[str]) -> None:
        self._requests = requests
        self._answers = answers

    def answer(self, case: Case) -> Case:
        """The case with Flink's `rows`, or its `error`."""
        with tempfile.TemporaryDirectory() as folder:
            for name, text in case["files"].items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
            try:
                answer = {"rows": self.ask(case["script"].replace("${DIR}", folder))["rows"]}
            except Refusal as refusal:
                answer = {"error": str(refusal).replace(folder, "${DIR}")[:160]}
                if "refusal" in case:
                    answer["refusal"] = case["refusal"]
        question = {key: case[key] for key in ("id", "script", "files")}
        return {**question, **answer, "ordered": case.get("ordered", False)}

    def ask(self, script: str, action: str = "run") -> dict[str, Any]:
        """Sends one request. Oracle.java describes the actions."""
        print(json.dumps(_request(script) | {"action": action}), file=self._requests, flush=True)
        line = self._answers.readline()
        if not line:
            raise SystemExit(f"Flink ended during '{action}' of:\n{script}")
        answer: dict[str, Any] = json.loads(line)
        if "error" in answer:
            raise Refusal(_CAUSE.findall(answer["error"])[-1])
        return answer


def _request(script: str) -> dict[str, object]:
    """Statements end with a semicolon at the end of a line. A SET holds for the whole script."""
    statements = [text.strip() for text in re.split(r";[ \t]*$", script, flags=re.MULTILINE)]
    return {
        "settings": {match[1]: match[2] for match in map(_SET.fullmatch, statements) if match},
        "statements": [text for text in statements if text and not _SET.fullmatch(text)],
    }


@contextmanager
def start(jars: Sequence[str] = ()) -> Iterator[Flink]:
    classpath = os.pathsep.join([f"{flink_home()}/lib/*", *jars])
    command = [
        "nice",
        str(Path(sys.prefix, "bin", "java")),
        *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1500m"),
        *("-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US"),
        "-Duser.timezone=UTC",
        *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "util", "time")),
        *("-cp", classpath, str(Path(__file__).with_name("Oracle.java"))),
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        yield Flink(process.stdin, process.stdout)
