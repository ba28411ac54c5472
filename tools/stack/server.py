"""The life of one server process."""

import signal
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import psutil

from stack import jvm
from stack.errors import StackError
from stack.files import locked, tail, write_text
from stack.ports import port_for

_START_SECONDS = 300
_STOP_SECONDS = 30


class Server(ABC):
    """A server whose whole state is in its directory, so that any process can control it.

    It keeps its ports and its data across `stop`, `kill` and `start`.
    """

    name: ClassVar[str]

    def __init__(self, stack_directory: Path, *, detached: bool = True) -> None:
        """A detached server leaves the caller's process group, and so survives its Ctrl-C."""
        self.stack_directory = stack_directory
        self.directory = stack_directory / self.name
        self.log = self.directory / "server.log"
        self._pid_file = self.directory / "pid"
        self._detached = detached
        self._child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def variables(self) -> dict[str, str]:
        """What a client needs to know, for the stack's `env` file."""

    @abstractmethod
    def _prepare(self) -> list[str]:
        """Writes the configuration and returns the command. Runs before every start."""

    @abstractmethod
    def _probe(self) -> None:
        """Makes a real request, and raises until the server is fit for use."""

    def port(self, listener: str = "main") -> int:
        return port_for(self.stack_directory, f"{self.name}.{listener}")

    @property
    def process(self) -> psutil.Process | None:
        """The live process. Its working directory tells it from a later holder of its id."""
        with suppress(FileNotFoundError, psutil.Error):
            process = psutil.Process(int(self._pid_file.read_text()))
            if Path(process.cwd()).is_relative_to(self.directory):
                return process
        return None

    @property
    def running(self) -> bool:
        return self.process is not None

    def start(self) -> None:
        """Starts the server unless it runs, and returns once it answers."""
        with locked(self.directory / "lock"):
            if not self.running:
                self._spawn(self._prepare())
            self._await_answer()

    def stop(self) -> None:
        """Asks the server to shut down, and kills it if it has not after 30 s."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """Ends the server as a crash would."""
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def _environment(self) -> dict[str, str]:
        return jvm.environment()

    def _spawn(self, command: list[str]) -> None:
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                command,
                cwd=self.directory,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=self._detached,
            )
        write_text(self._pid_file, str(self._child.pid))

    def _await_answer(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.running:
            try:
                self._probe()
            except Exception as error:
                if time.monotonic() > deadline:
                    problem = f"did not answer in {_START_SECONDS} s ({error!r})"
                    raise self._failure(problem) from error
                time.sleep(0.2)
            else:
                return
        raise self._failure("exited while starting")

    def _failure(self, problem: str) -> StackError:
        return StackError(f"{self.name} {problem}. The end of {self.log}:\n{tail(self.log)}")

    def _end(self, first_signal: signal.Signals) -> None:
        if process := self.process:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(first_signal)
                if not _await_exit(process):
                    process.kill()
                    if not _await_exit(process):
                        raise self._failure("survived SIGKILL")
        if self._child:
            self._child.poll()
        self._pid_file.unlink(missing_ok=True)


def _await_exit(process: psutil.Process) -> bool:
    """Unlike Process.wait, counts a zombie as ended: a container may have nobody to reap it."""
    deadline = time.monotonic() + _STOP_SECONDS
    while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
