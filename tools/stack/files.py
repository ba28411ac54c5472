"""Writes and locks the stack's files, which several threads and processes share."""

import fcntl
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Excludes every other thread and process that locks `path`. Not re-entrant."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def write_text(path: Path, text: str) -> None:
    """Replaces the file atomically."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    draft.write_text(text)
    draft.replace(path)


def write_properties(path: Path, settings: Mapping[str, object]) -> None:
    """Writes NAME=value lines."""
    write_text(path, "".join(f"{name}={value}\n" for name, value in settings.items()))


def write_site_xml(path: Path, settings: Mapping[str, object]) -> None:
    """Writes a configuration file in Hadoop's format."""
    properties = "".join(
        f"  <property><name>{escape(name)}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in settings.items()
    )
    write_text(path, f'<?xml version="1.0"?>\n<configuration>\n{properties}</configuration>\n')


def tail(path: Path, lines: int = 40) -> str:
    """The end of a log."""
    return "\n".join(path.read_text(errors="replace").splitlines()[-lines:])
