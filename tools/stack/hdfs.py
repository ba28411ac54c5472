"""HDFS with WebHDFS: Hadoop's MiniDFSCluster, with one NameNode or an HA pair."""

import json
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from stack import jvm
from stack.errors import StackError
from stack.files import write_site_xml
from stack.ports import HOST, accepts_connections
from stack.server import Server

_NAME_SERVICE = "inlet"
_FAILOVER = {
    f"dfs.client.failover.proxy.provider.{_NAME_SERVICE}": (
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
    )
}
_SERVER_SETTINGS = {
    # The DataNode is a client too, and a restarted NameNode sends it to the name service.
    **_FAILOVER,
    "dfs.client.failover.sleep.max.millis": 1000,
    # A restarted NameNode learns of the DataNode from its next heartbeat.
    "dfs.heartbeat.interval": 1,
    # Or the DataNode fails a request on its old connection to a restarted NameNode.
    "ipc.client.connection.maxidletime": 100,
    # Or closing a file waits 0.4 s whenever it overtakes the DataNode's report of the block.
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 5,
    "dfs.client.block.write.locateFollowingBlock.retries": 12,
    "dfs.ha.tail-edits.period": 5,
    "dfs.namenode.handler.count": 4,
    "dfs.datanode.handler.count": 2,
    "dfs.datanode.scan.period.hours": -1,
}


def _request(port: int, method: str, target: str) -> tuple[int, bytes]:
    with closing(HTTPConnection(HOST, port, timeout=120)) as connection:
        connection.request(method, target)
        response = connection.getresponse()
        return response.status, response.read()


class Hdfs(Server):
    """Permissions are checked, and anyone may write in `/`."""

    name = "hdfs"
    namenodes = 1

    @property
    def uri(self) -> str:
        return f"hdfs://{HOST}:{self.rpc_port(0)}"

    @property
    def conf_dir(self) -> Path:
        """Holds core-site.xml and hdfs-site.xml for clients."""
        return self.directory / "conf"

    def variables(self) -> dict[str, str]:
        return {"HDFS_URI": self.uri, "HADOOP_CONF_DIR": str(self.conf_dir)}

    def rpc_port(self, namenode: int) -> int:
        return self.port(f"rpc{namenode}" if namenode else "main")

    def http_port(self, namenode: int) -> int:
        return self.port(f"http{namenode}")

    def address_settings(self) -> dict[str, object]:
        """How a client finds the NameNodes."""
        return {
            "dfs.namenode.rpc-address": f"{HOST}:{self.rpc_port(0)}",
            "dfs.namenode.http-address": f"{HOST}:{self.http_port(0)}",
        }

    def active_namenode(self) -> int:
        """The index of the NameNode that serves requests now."""
        for namenode in range(self.namenodes):
            with suppress(ConnectionError):
                target = "/webhdfs/v1/?op=GETFILESTATUS"
                status, body = _request(self.http_port(namenode), "GET", target)
                if status == 200 and "FileStatus" in json.loads(body):
                    return namenode
        raise StackError(f"{self.name} has no active NameNode")

    def stop_namenode(self, namenode: int = 0) -> None:
        """The DataNode runs on. A standby does not take over until `failover`."""
        self._control(f"stop/{namenode}")

    def start_namenode(self, namenode: int = 0) -> None:
        """Returns once it has left safe mode. It becomes active unless the other one is."""
        self._control(f"start/{namenode}")

    def restart_namenode(self, namenode: int = 0) -> None:
        self.stop_namenode(namenode)
        self.start_namenode(namenode)

    def set_safe_mode(self, on: bool) -> None:
        """In safe mode the active NameNode answers reads and refuses changes."""
        self._control(f"safe-mode/{on}")

    def _control(self, request: str) -> None:
        status, body = _request(self.port("control"), "POST", f"/{request}")
        if status != 204:
            raise StackError(f"{self.name} could not {request}: {body.decode()}")

    def _prepare(self) -> list[str]:
        write_site_xml(self.conf_dir / "core-site.xml", self._core_settings())
        write_site_xml(
            self.conf_dir / "hdfs-site.xml", {"dfs.replication": 1, **self.address_settings()}
        )
        server_conf = self.directory / "server-conf"
        self._write_server_settings(server_conf, dict(_SERVER_SETTINGS))
        java = jvm.command(
            "hdfs",
            jvm.LAUNCHERS / "Hdfs.java",
            heap_mb=768,
            options=[f"-Djava.io.tmpdir={self.directory}"],
            resources=[server_conf],
        )
        namenodes = [f"{self.rpc_port(n)}:{self.http_port(n)}" for n in range(self.namenodes)]
        return [*java, str(self.port("control")), _NAME_SERVICE, *namenodes]

    def _core_settings(self) -> dict[str, object]:
        return {"fs.defaultFS": self.uri}

    def _write_server_settings(self, directory: Path, settings: dict[str, object]) -> None:
        write_site_xml(directory / "hdfs-site.xml", settings)

    def _probe(self) -> None:
        if not accepts_connections(self.port("control")):
            raise ConnectionRefusedError("the cluster is still starting")
        self.active_namenode()


class HdfsHa(Hdfs):
    """NameNodes nn0 and nn1 under one name service. nn0 is active after each `start`."""

    name = "hdfs-ha"
    namenodes = 2

    @property
    def uri(self) -> str:
        return f"hdfs://{_NAME_SERVICE}"

    def variables(self) -> dict[str, str]:
        return {"HDFS_HA_URI": self.uri, "HADOOP_HA_CONF_DIR": str(self.conf_dir)}

    def address_settings(self) -> dict[str, object]:
        settings: dict[str, object] = {
            "dfs.nameservices": _NAME_SERVICE,
            f"dfs.ha.namenodes.{_NAME_SERVICE}": "nn0,nn1",
            **_FAILOVER,
        }
        for n in range(self.namenodes):
            node = f"{_NAME_SERVICE}.nn{n}"
            settings[f"dfs.namenode.rpc-address.{node}"] = f"{HOST}:{self.rpc_port(n)}"
            settings[f"dfs.namenode.http-address.{node}"] = f"{HOST}:{self.http_port(n)}"
        return settings

    def failover(self) -> None:
        """Makes the standby active, and the active one, if it runs, the standby."""
        self._control("failover")
