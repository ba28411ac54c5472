"""Waits for something that another process does."""

import time
from collections.abc import Callable


def eventually[T](predicate: Callable[[], T | None], *, timeout: float = 60, what: str = "") -> T:
    """Polls until `predicate` gives a true value, and returns that. Its exceptions end the wait."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or 'the condition'}; got {value!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return value
