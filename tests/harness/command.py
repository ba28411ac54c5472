"""Runs the inlet command as a user would."""

import json
import os
import signal
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from harness.terminal import Terminal
from harness.waiting import eventually

type Script = str | Path
"""A str is the script's text; a Path is its file."""

type Variables = Mapping[str, object] | None

# The developer's own cluster and credentials must not leak into a test.
_NOT_INHERITED = ("AWS_", "FLINK_", "HADOOP_", "HIVE_", "INLET_HOME", "KRB5")


@dataclass(frozen=True)
class Result:
    exit_code: int
    """Negative if a signal ended the process."""
    stdout: str
    stderr: str

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The output of `--output jsonl`."""
        return [json.loads(line) for line in self.stdout.split("\n") if line]


def built_test_program(binary: Path, name: str) -> Path:
    """Returns a test program of the build that made `binary`."""
    folder = os.environ.get("INLET_TEST_PROGRAMS") or binary.resolve().parents[1] / "tests"
    return Path(folder, name).absolute()


class Job:
    """A process whose output goes to files, so that it can be read at any time."""

    def __init__(self, command: list[str], env: dict[str, str], stem: Path, stdin: str) -> None:
        self._stdout, self._stderr = stem.with_suffix(".out"), stem.with_suffix(".log")
        source = stem.with_suffix(".in")
        source.write_text(stdin)
        with source.open() as given, self._stdout.open("w") as out, self._stderr.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=stem.parent, env=env, stdin=given, stdout=out, stderr=log
            )

    @property
    def log(self) -> str:
        """Standard error so far."""
        return self._stderr.read_text(errors="replace")

    @property
    def stdout(self) -> str:
        return self._stdout.read_bytes().decode(errors="replace")

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def until[T](self, predicate: Callable[[], T | None], *, timeout: float = 60) -> T:
        """Like `eventually`, but fails at once if the job ends first."""
        __tracebackhide__ = True

        def check() -> T | None:
            was_running = self.running
            value = predicate()
            assert value or was_running, f"inlet exited with {self.process.poll()}:\n{self.log}"
            return value

        return eventually(check, timeout=timeout)

    def wait(self, *, check: bool = True, timeout: float = 120) -> Result:
        """Waits for the end. With `check`, any exit code but 0 fails the test."""
        __tracebackhide__ = True
        try:
            code = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"inlet still ran after {timeout} s:\n{self.log}") from None
        assert code == 0 or not check, f"inlet exited with {code}:\n{self.log}"
        return Result(code, self.stdout, self.log)

    def stop(self, *, check: bool = True, timeout: float = 60) -> Result:
        """Sends SIGTERM and waits."""
        __tracebackhide__ = True
        self.send(signal.SIGTERM)
        return self.wait(check=check, timeout=timeout)

    def kill(self) -> Result:
        """Sends SIGKILL and waits."""
        self.send(signal.SIGKILL)
        return Result(self.process.wait(), self.stdout, self.log)

    def send(self, number: signal.Signals) -> None:
        self.process.send_signal(number)


class Inlet:
    """The command, with a working directory and a home of one test's own."""

    def __init__(self, binary: Path, directory: Path) -> None:
        self.binary = binary
        self.directory = directory
        self.home = directory / "home"
        self._jobs: list[Job] = []
        self._terminals: list[Terminal] = []
        self._scripts = count(1)

    def table_directory(self, table: str, database: str = "default_database") -> Path:
        """Where the embedded catalog keeps a table."""
        return self.home / "warehouse" / f"{database}.db" / table

    def start(
        self, script: Script, *flags: str, vars: Variables = None, env: Variables = None
    ) -> Job:
        """Starts `inlet run` in the background. It is killed when the test ends."""
        arguments = ["run", str(self.script_file(script)), "--home", str(self.home), *flags]
        for name, value in (vars or {}).items():
            arguments += ["--var", f"{name}={value}"]
        return self._spawn(arguments, env)

    def run(
        self,
        script: Script,
        *flags: str,
        vars: Variables = None,
        env: Variables = None,
        check: bool = True,
        timeout: float = 120,
    ) -> Result:
        """Runs `inlet run` to its end."""
        __tracebackhide__ = True
        return self.start(script, *flags, vars=vars, env=env).wait(check=check, timeout=timeout)

    def query(
        self, script: Script, *flags: str, vars: Variables = None, env: Variables = None
    ) -> list[dict[str, Any]]:
        """The rows that the script's queries give."""
        __tracebackhide__ = True
        return self.run(script, "--output", "jsonl", *flags, vars=vars, env=env).rows

    def status(self) -> list[dict[str, Any]]:
        """The objects of `inlet status --output jsonl`."""
        return self.command("status", "--home", self.home, "--output", "jsonl").rows

    def command(
        self, *arguments: str | Path, env: Variables = None, stdin: str = "", check: bool = True
    ) -> Result:
        """Runs inlet with exactly these arguments. INLET_HOME names the test's home."""
        __tracebackhide__ = True
        return self._spawn([str(argument) for argument in arguments], env, stdin).wait(check=check)

    def on_terminal(self, *arguments: str | Path) -> Terminal:
        """Starts inlet with these arguments on a terminal. It is killed when the test ends."""
        command = [str(word) for word in (self.binary, *arguments)]
        self._terminals.append(Terminal(command, self._environment(None), self.directory))
        return self._terminals[-1]

    def start_example(self, name: str, *arguments: object) -> Job:
        """Starts a program of examples/, which is built beside the command."""
        return self._spawn([str(word) for word in arguments], None, program=name)

    def contract(self, program: str, tests: str, env: Variables = None) -> None:
        """Runs the matching tests of a GoogleTest program that was built with inlet."""
        __tracebackhide__ = True
        path = str(built_test_program(self.binary, program))
        arguments = [f"--gtest_filter={tests}", "--gtest_brief=1"]
        result = self._spawn(arguments, env, program=path).wait(check=False)
        assert result.exit_code == 0, result.stdout + result.stderr
        assert "] 0 tests" not in result.stdout, f"no test of {program} matches {tests}"

    def script_file(self, script: Script, name: str = "") -> Path:
        """Writes the text under a new name, or under `name`: Inlet knows an edit by the name."""
        if isinstance(script, Path):
            return script.absolute()
        path = self.directory / (name or f"script-{next(self._scripts)}.sql")
        path.write_text(script)
        return path

    def kill_all(self) -> None:
        for job in self._jobs:
            job.kill()

    def close(self) -> None:
        """Kills what still runs, and prints each log, which pytest shows for a failed test."""
        for job in self._jobs:
            result = job.kill()
            print(f"--- {job.process.args!r}: exit {result.exit_code}\n{result.stderr[-4000:]}")
        for terminal in self._terminals:
            terminal.close()

    def _environment(self, env: Variables) -> dict[str, str]:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
        environment |= {"AWS_EC2_METADATA_DISABLED": "true", "INLET_HOME": str(self.home)}
        return environment | {name: str(value) for name, value in (env or {}).items()}

    def _spawn(
        self, arguments: list[str], env: Variables, stdin: str = "", program: str = ""
    ) -> Job:
        command = [str(self.binary.parent / (program or self.binary.name)), *arguments]
        stem = self.directory / f"run-{len(self._jobs) + 1}"
        self._jobs.append(Job(command, self._environment(env), stem, stdin))
        return self._jobs[-1]
