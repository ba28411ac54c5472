"""The CPU time, peak memory and open descriptors of one command."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    peak_mb: float
    peak_descriptors: int
    """The most that were seen, looking 50 times a second."""
    seconds: float


def measure(command: Sequence[object]) -> Usage:
    """Runs the command, which must succeed.

    A child's peak memory starts at its parent's, so a new, small interpreter is its parent.
    """
    words = [sys.executable, "-S", __file__, *map(str, command)]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{result.stderr[-4000:]}")
    return Usage(*json.loads(result.stdout))


def _main() -> int:
    start = time.monotonic()
    child = subprocess.Popen(sys.argv[1:], stdout=sys.stderr)
    descriptors = 0
    while not (end := os.wait4(child.pid, os.WNOHANG))[0]:
        with suppress(OSError):
            descriptors = max(descriptors, len(os.listdir(f"/proc/{child.pid}/fd")))
        time.sleep(0.02)
    _, status, usage = end
    cpu_seconds, seconds = usage.ru_utime + usage.ru_stime, time.monotonic() - start
    print(json.dumps([cpu_seconds, usage.ru_maxrss / 1024, descriptors, seconds]))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_main())
