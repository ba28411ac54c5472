"""Runs a command on a pseudo-terminal, and reads its screen through a terminal emulator."""

import os
import pty
import select
import subprocess
import termios
from collections.abc import Callable
from pathlib import Path

import pyte

from harness.waiting import eventually

UP, DOWN, LEFT = "\x1b[A", "\x1b[B", "\x1b[D"
CTRL_C, CTRL_D, BACKSPACE = "\x03", "\x04", "\x7f"
_COLUMNS, _LINES = 160, 200


class Terminal:
    def __init__(self, command: list[str], env: dict[str, str], directory: Path) -> None:
        self.screen = pyte.Screen(_COLUMNS, _LINES)
        self._stream = pyte.ByteStream(self.screen)
        self._master, self._slave = pty.openpty()
        termios.tcsetwinsize(self._slave, (_LINES, _COLUMNS))
        self.process = subprocess.Popen(
            command,
            cwd=directory,
            env=env | {"TERM": "linux", "HOME": str(directory)},
            preexec_fn=lambda: os.login_tty(os.dup(self._slave)),
        )

    @property
    def lines(self) -> list[str]:
        """The screen now, without the blank lines at its end."""
        while select.select([self._master], [], [], 0)[0]:
            self._stream.feed(os.read(self._master, 1 << 16))
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().split("\n")

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def echoes(self) -> bool:
        """False while a program has the terminal in raw mode."""
        return bool(termios.tcgetattr(self._slave)[3] & termios.ECHO)

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def paste(self, text: str) -> None:
        self.type("\x1b[200~" + text.replace("\n", "\r") + "\x1b[201~")

    def until[T](self, predicate: Callable[[], T | None]) -> T:
        __tracebackhide__ = True
        return eventually(predicate, timeout=30, what="the screen to change")

    def expect(self, text: str) -> None:
        __tracebackhide__ = True
        self.until(lambda: text in self.text)

    def wait(self) -> int:
        """The exit status."""
        self.until(lambda: self.text and self.process.poll() is not None)
        return self.process.returncode

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        print(f"--- the screen of {self.process.args!r}\n{self.text}")
        os.close(self._master)
        os.close(self._slave)
