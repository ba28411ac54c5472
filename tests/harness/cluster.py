"""Where a test's jobs run: here, on the stack's standalone Flink, or on its YARN."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from harness.waiting import eventually
from stack import flink
from stack.stack import Stack


@dataclass
class Place:
    flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


class Cluster:
    """A JobManager, and two TaskManagers of two slots each."""

    def __init__(self, servers: Stack) -> None:
        servers.up(["jobmanager", "taskmanager-1", "taskmanager-2"])
        self.manager = servers.start(flink.JobManager)
        self.nodes = [servers.start(flink.TaskManager), servers.start(flink.SecondTaskManager)]
        # Inlet keeps the jar of its runtime in TMPDIR.
        env = self.manager.variables() | {"TMPDIR": str(self.manager.directory)}
        self.place = Place(["--cluster", "-Dexecution.target=remote"], env)

    def workers(self) -> list[psutil.Process]:
        found = []
        for process in filter(None, (node.process for node in self.nodes)):
            for child in process.children():
                with suppress(psutil.Error):
                    found += [child] if "worker" in child.cmdline() else []
        return found

    def live_jobs(self) -> list[str]:
        jobs = self.manager.rest("/jobs")["jobs"]
        return [
            job["id"] for job in jobs if job["status"] not in ("CANCELED", "FAILED", "FINISHED")
        ]

    def vertices(self, job: str) -> list[dict[str, Any]]:
        return list(self.manager.rest(f"/jobs/{job}")["vertices"])

    def metrics(self, job: str, vertex: str) -> dict[str, float]:
        """Inlet's own, summed over the subtasks of the vertex whose name holds that text."""
        [found] = [each["id"] for each in self.vertices(job) if vertex in each["name"]]
        route = f"/jobs/{job}/vertices/{found}/subtasks/metrics"
        names = [each["id"] for each in self.manager.rest(route) if ".inlet." in each["id"]]
        values = self.manager.rest(f"{route}?get={','.join(names)}") if names else []
        return {value["id"].rpartition(".")[2]: value["sum"] for value in values}

    def stop_with_savepoint(self, job: str, directory: Path) -> str:
        """As `flink stop` does. Gives the savepoint."""
        started = self.manager.rest(f"/jobs/{job}/stop", {"targetDirectory": directory.as_uri()})
        route = f"/jobs/{job}/savepoints/{started['request-id']}"
        outcome = eventually(lambda: self.manager.rest(route).get("operation"))
        assert "location" in outcome, outcome
        return str(outcome["location"])

    def cancel_all(self) -> None:
        for job in self.live_jobs():
            with suppress(OSError):  # It has ended meanwhile.
                self.manager.rest(f"/jobs/{job}", method="PATCH")
        eventually(lambda: not self.live_jobs())


def on_yarn(yarn: flink.Yarn, directory: Path, hadoop_conf: Path) -> Place:
    """A client's Flink, whose files for YARN go to that HDFS."""
    env = flink.configure(directory, {"yarn.properties-file.location": str(directory)})
    env |= yarn.variables() | {"HADOOP_CONF_DIR": str(hadoop_conf), "TMPDIR": str(yarn.directory)}
    return Place(["--cluster"], env)


@contextmanager
def yarn_session(yarn: flink.Yarn, place: Place) -> Iterator[None]:
    """Starts a session cluster, and points the place at it."""
    script = ["bash", f"{place.env['FLINK_HOME']}/bin/yarn-session.sh"]
    env = os.environ | place.env
    subprocess.run([*script, "--detached", "--slots", "3"], env=env, check=True)
    session = max(yarn.applications())
    place.flags.append(f"-Dyarn.application.id={session}")
    try:
        yield
    finally:
        subprocess.run([*script, "-id", session], env=env, input=b"stop\n", check=True)
