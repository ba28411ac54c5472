"""Places for Flink jobs: a standalone cluster of conda-forge's Flink, and MiniYARNCluster."""

import json
import os
import shutil
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar
from urllib.request import ProxyHandler, Request, build_opener

from stack import conda, jvm
from stack.files import locked, write_site_xml, write_text
from stack.ports import HOST, port_for
from stack.server import Server


def flink_home() -> Path:
    """conda-forge has Flink as PyFlink, with its scripts in one package and its jars in another."""
    prefix = conda.install("apache-flink=1.20", "apache-flink-libraries=1.20", "--no-deps")
    home = prefix / "home"
    with locked(prefix / "home.lock"):
        if not home.exists():
            for part in {path.resolve() for path in prefix.glob("**/pyflink/*") if path.is_dir()}:
                if part.name in ("bin", "conf", "lib"):
                    shutil.copytree(part, prefix / "draft" / part.name, dirs_exist_ok=True)
            (prefix / "draft/plugins").mkdir(exist_ok=True)
            (prefix / "draft").rename(home)
    return home


def hadoop_jars() -> list[str]:
    wanted = ("hadoop-client-api", "hadoop-client-runtime", "commons-logging")
    return [jar for jar in jvm.classpath("hdfs") if Path(jar).name.startswith(wanted)]


def configure(
    directory: Path, settings: Mapping[str, object], *, frugal: bool = True
) -> dict[str, str]:
    """Writes Flink's configuration, and gives the variables with which its scripts use it."""
    options = jvm.common_options(frugal=frugal) + ([] if frugal else ["-XX:+UseParallelGC"])
    options += [f"-Djava.io.tmpdir={directory}", "--add-exports=java.base/sun.net.util=ALL-UNNAMED"]
    common = {
        "env.java.opts.all": " ".join(options),
        "jobmanager.bind-host": HOST,
        "rest.bind-address": HOST,
        "taskmanager.bind-host": HOST,
        "taskmanager.host": HOST,
        "jobmanager.memory.process.size": "1600m",
        "taskmanager.memory.process.size": "3g",
    }
    # A client may be reading these, so each is replaced whole, and Flink's own settings never show.
    for default in (flink_home() / "conf").iterdir():
        if default.name != "config.yaml":
            write_text(directory / "conf" / default.name, default.read_text())
    lines = [f"{key}: {json.dumps(value)}\n" for key, value in {**common, **settings}.items()]
    write_text(directory / "conf/config.yaml", "".join(lines))
    return {
        "FLINK_HOME": str(flink_home()),
        "FLINK_CONF_DIR": str(directory / "conf"),
        "FLINK_LOG_DIR": str(directory),
        "JAVA_HOME": jvm.environment()["JAVA_HOME"],
        "HADOOP_CLASSPATH": os.pathsep.join(hadoop_jars()),
    }


class _Node(Server):
    script: ClassVar[str]
    jars: Sequence[str] = ()
    """For a benchmark, which also gets JVMs at full speed: more for the class path."""

    def rest(self, route: str, body: object = None, method: str | None = None) -> Any:
        """Asks the JobManager."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"http://{HOST}:{self._shared_port('main')}{route}", data, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)

    def client_settings(self) -> dict[str, object]:
        return {"rest.address": HOST, "rest.port": self._shared_port("main")}

    def _shared_port(self, listener: str) -> int:
        return port_for(self.stack_directory, f"{JobManager.name}.{listener}")

    def _prepare(self) -> list[str]:
        return ["bash", str(flink_home() / "bin" / self.script), "start-foreground"]

    def _environment(self) -> dict[str, str]:
        settings = self.client_settings() | {
            "env.pid.dir": str(self.directory),
            "jobmanager.rpc.address": HOST,
            "jobmanager.rpc.port": self._shared_port("rpc"),
            "taskmanager.numberOfTaskSlots": 2,
            "taskmanager.resource-id": f"{self.name}-{os.urandom(4).hex()}",
            "taskmanager.load-balance.mode": "SLOTS",
            "heartbeat.interval": "1s",
            "metrics.fetcher.update-interval": "500ms",
        }
        variables = configure(self.directory, settings, frugal=not self.jars)
        variables["HADOOP_CLASSPATH"] = os.pathsep.join([*hadoop_jars(), *self.jars])
        inherited = jvm.environment().items()
        return {k: v for k, v in inherited if not k.startswith(("HADOOP_", "HIVE_"))} | variables


class JobManager(_Node):
    """Without high availability, so a restart forgets its jobs."""

    name = "jobmanager"
    script = "jobmanager.sh"

    def variables(self) -> dict[str, str]:
        return configure(self.directory / "client", self.client_settings())

    def _probe(self) -> None:
        self.rest("/overview")


class TaskManager(_Node):
    """Two slots. It counts as started once the JobManager has it."""

    name = "taskmanager-1"
    script = "taskmanager.sh"

    def variables(self) -> dict[str, str]:
        return {}

    def _probe(self) -> None:
        settings = (self.directory / "conf/config.yaml").read_text()
        known = self.rest("/taskmanagers")["taskmanagers"]
        if not any(manager["id"] in settings for manager in known):
            raise ConnectionRefusedError("it has not registered yet")


class SecondTaskManager(TaskManager):
    name = "taskmanager-2"


class Yarn(Server):
    """One ResourceManager and one NodeManager, whose containers are real processes."""

    name = "yarn"

    def variables(self) -> dict[str, str]:
        return {"YARN_CONF_DIR": str(self.directory / "conf")}

    def applications(self) -> dict[str, str]:
        """The state of each, by its id."""
        with socket.create_connection((HOST, self.port("ready")), timeout=60) as connection:
            return dict(map(str.split, connection.makefile()))

    def _prepare(self) -> list[str]:
        manager = "yarn.resourcemanager"
        listeners = ("scheduler", "resource-tracker", "admin", "webapp")
        settings: dict[str, object] = {
            f"{manager}.{name}.address": f"{HOST}:{self.port(name)}" for name in listeners
        }
        settings |= {
            f"{manager}.address": f"{HOST}:{self.port()}",
            f"{manager}.hostname": HOST,
            "yarn.nodemanager.bind-host": HOST,
            "yarn.minicluster.fixed.ports": "true",
            "yarn.minicluster.use-rpc": "true",
            "yarn.minicluster.yarn.nodemanager.resource.memory-mb": 16384,
            "yarn.nodemanager.pmem-check-enabled": "false",
            "yarn.nodemanager.vmem-check-enabled": "false",
            "yarn.nodemanager.disk-health-checker.enable": "false",
            "yarn.scheduler.capacity.root.queues": "default",
            "yarn.scheduler.capacity.root.default.capacity": 100,
            "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
            "yarn.application.classpath": ",".join([str(self.directory / "conf"), *hadoop_jars()]),
        }
        write_site_xml(self.directory / "conf/yarn-site.xml", settings)
        java = jvm.command(
            "hdfs",
            jvm.LAUNCHERS / "Yarn.java",
            heap_mb=768,
            plugin="yarn",
            options=[f"-Djava.io.tmpdir={self.directory}"],
            resources=[self.directory / "conf"],
        )
        return [*java, str(self.port("ready"))]

    def _probe(self) -> None:
        self.applications()
