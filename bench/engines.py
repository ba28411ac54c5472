"""Runs the same statements in Inlet and in Flink, each in a process of its own, on one task."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from measure import Usage, measure
from stack import jvm

BINARY = os.environ.get("INLET_BIN") or jvm.BUILD / "bin" / "inlet"


def run_inlet(
    directory: Path,
    statements: Sequence[str],
    *settings: str,
    catch_up: bool = False,
    cluster: bool = False,
) -> Usage:
    directory.mkdir(exist_ok=True)
    script = directory / "job.sql"
    script.write_text(";\n".join(statements))
    flags = [f"-D{setting}" for setting in ("parallelism.default=1", *settings)]
    flags += ["--catch-up"] if catch_up else []
    flags += ["--cluster"] if cluster else []
    return measure([BINARY, "run", script, "--home", directory / "home", *flags])


def run_flink(
    directory: Path,
    statements: Sequence[str],
    settings: Mapping[str, object],
    jars: str,
    *,
    heap_mb: int,
    plugin: str = "",
    limit: int | None = None,
) -> Usage:
    """With object reuse and the parallel collector. A last query ends after `limit` rows."""
    best = {"parallelism.default": 1, "pipeline.object-reuse": "true"}
    best |= {"restart-strategy.type": "none"}
    request = {"statements": statements, "settings": best | dict(settings), "seconds": 3600}
    directory.mkdir(exist_ok=True)
    file = directory / "request.json"
    file.write_text(json.dumps(request | ({} if limit is None else {"limit": limit})))
    java = jvm.command(
        jars,
        jvm.LAUNCHERS / "HudiFlink.java",
        heap_mb=heap_mb,
        options=[f"-Xms{heap_mb}m", "-XX:+UseParallelGC", f"-Djava.io.tmpdir={directory}"],
        plugin=plugin,
        sources=[jvm.LAUNCHERS / "JsonServer.java"],
        frugal=False,
    )
    return measure([*java, file])


def flink_rows(directory: Path) -> Any:
    """What the last query of `run_flink` gave, as text."""
    return json.loads((directory / "request.json.reply").read_text())


def check(engine: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"{engine} wrote other rows: {found!s:.300}, not {expected!s:.300}")
