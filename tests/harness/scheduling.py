"""Spreads the tests over pytest-xdist's workers, and keeps apart those that would collide.

The tests of one file run on one worker, so what a module's fixtures start is started once.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from stack.files import locked

# Each of these groups keeps one server busy, so a second worker would only wait for it.
GROUPS = {
    "mysql": ["mysql/*"],
    "hudi-spark": [
        "test_hudi_beside_others.py",
        "test_hudi_files.py",
        "test_hudi_interop*.py",
        "test_hudi_shared_tables.py",
        "test_hudi_timeline.py",
    ],
}
# These take longest. They start first, so that the run does not end with one busy worker.
LONGEST_GROUPS = [
    "mysql",
    "hudi-spark",
    "test_acceptance",
    "test_streaming_conformance",
    "test_hudi_model",
    "test_faults",
    "test_cluster",
    "test_security",
    "test_install",
    "test_progress_model",
    "test_progress_queries",
    "test_kafka_source",
    "test_kafka_sink",
    "test_hudi_sink",
    "test_exactly_once",
]


@cache
def _group(file: Path) -> str:
    named = (name for name, patterns in GROUPS.items() if any(map(file.match, patterns)))
    return next(named, file.stem)


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item.path)))
    ranks = {group: rank for rank, group in enumerate(LONGEST_GROUPS)}
    items.sort(key=lambda item: ranks.get(_group(item.path), len(ranks)))


def _exclusive_resources(test: pytest.Function) -> set[str]:
    names = {name for mark in test.iter_markers("exclusive") for name in mark.args}
    # Tests change MySQL's global settings and purge its binlog, and count Flink's jobs and workers.
    names |= {"mysql", "cluster", "hudi_flink"} & set(test.fixturenames)
    if "place" in test.fixturenames and test.callspec.params["place"] == "cluster":
        names.add("cluster")
    return names


@pytest.fixture(autouse=True)
def _take_turns(request: pytest.FixtureRequest) -> Iterator[None]:
    """Holds a lock on each resource that the test must have to itself, against every process."""
    with ExitStack() as locks:
        for name in sorted(_exclusive_resources(request.node)):  # One order rules out a deadlock.
            locks.enter_context(locked(Path(os.environ["INLET_STACK"], f"{name}.turn")))
        yield
