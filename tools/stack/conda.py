"""Installs servers from conda-forge on first use, each in an environment of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

from stack.errors import StackError
from stack.files import locked
from stack.jvm import BUILD


def install(package: str, *more: str) -> Path:
    """Gives the environment. `more` are other packages and flags."""
    prefix = BUILD / "servers" / package.replace("=", "-")
    with locked(prefix.with_name("conda.lock")):  # All installations share conda's cache.
        if not (prefix / ".ready").exists():
            conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
            if conda is None:
                raise StackError(f"{package} needs micromamba, mamba or conda on the PATH")
            print(f"Installing {package}", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            options = ["--yes", "--quiet", "--override-channels", "--channel=conda-forge"]
            run(
                [conda, "create", *options, f"--prefix={prefix}", package, *more],
                f"installing {package}",
            )
            (prefix / ".ready").touch()
    return prefix


def run(command: list[str], doing: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise StackError(f"failed while {doing}:\n{(done.stdout + done.stderr)[-4000:]}")
