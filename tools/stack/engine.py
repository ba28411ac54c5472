"""A JVM that reads and writes tables on request."""

import json
import socket
from typing import Any, ClassVar

from stack import jvm
from stack.files import write_site_xml
from stack.filesystems import hadoop_settings
from stack.metastore import Metastore
from stack.ports import HOST
from stack.server import Server


class Engine(Server):
    """Answers one request at a time, as java/JsonServer.java describes."""

    release: ClassVar[str]
    """The release of Hudi, or of whatever else the engine is there for."""

    _main: ClassVar[str]
    _jars: ClassVar[str]
    _bundle: ClassVar[str] = ""
    _metastore: ClassVar[type[Metastore]] = Metastore

    def variables(self) -> dict[str, str]:
        return {}

    def ask(self, request: dict[str, Any]) -> Any:
        """The reply, or None if the JVM ended first."""
        with socket.create_connection((HOST, self.port())) as connection:
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as replies:
                return json.loads(replies.readline() or "null")

    def _properties(self) -> dict[str, object]:
        return {}

    def _prepare(self) -> list[str]:
        conf, scratch = self.directory / "conf", self.directory / "scratch"
        scratch.mkdir(exist_ok=True)
        write_site_xml(conf / "core-site.xml", hadoop_settings(self.stack_directory))
        write_site_xml(
            conf / "hive-site.xml",
            {
                "hive.metastore.uris": self._metastore(self.stack_directory).uri,
                "hive.exec.scratchdir": scratch / "hive",
                "hive.exec.dynamic.partition.mode": "nonstrict",
            },
        )
        properties = {"java.io.tmpdir": scratch, **self._properties()}
        java = jvm.command(
            self._jars,
            jvm.LAUNCHERS / self._main,
            heap_mb=1536,
            options=[f"-D{name}={value}" for name, value in properties.items()],
            resources=[conf],
            plugin=self._bundle,
            sources=[jvm.LAUNCHERS / "JsonServer.java"],
        )
        return [*java, str(self.port())]

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"SPARK_LOCAL_IP": HOST}

    def _probe(self) -> None:
        if self.ask({}) is None:
            raise ConnectionResetError(self.name)
