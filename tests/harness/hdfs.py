"""Files on HDFS, over WebHDFS."""

import getpass
import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urlencode, urlsplit

import stack.hdfs
from harness.names import unique_name
from harness.remote import RemoteFiles
from stack.ports import HOST


class Hdfs[Server: stack.hdfs.Hdfs](RemoteFiles):
    def __init__(self, server: Server) -> None:
        self.server = server
        self.uri = server.uri
        self.conf_dir = server.conf_dir

    def new_directory(self) -> str:
        uri = f"{self.uri}/{unique_name('test')}"
        self.call("PUT", uri, "MKDIRS", permission="777")
        return uri

    def files(self, directory: str) -> list[str]:
        try:
            listing = json.loads(self.call("GET", directory, "LISTSTATUS"))
        except FileNotFoundError:
            return []
        names: list[str] = []
        for entry in listing["FileStatuses"]["FileStatus"]:
            name = entry["pathSuffix"]
            if entry["type"] == "DIRECTORY":
                names += [f"{name}/{below}" for below in self.files(f"{directory}/{name}")]
            else:
                names.append(name)
        return sorted(names)

    def read(self, uri: str) -> bytes:
        return self.call("GET", uri, "OPEN")

    def write(self, uri: str, content: bytes) -> None:
        self.call("PUT", uri, "CREATE", content, overwrite="true")

    def delete(self, uri: str) -> None:
        self.call("DELETE", uri, "DELETE", recursive="true")

    def call(
        self, method: str, uri: str, op: str, content: bytes = b"", **parameters: str
    ) -> bytes:
        """Any WebHDFS operation, on the active NameNode, as the superuser."""
        path = uri.split("/", 3)[3]
        query = urlencode({"op": op, "user.name": getpass.getuser(), **parameters})
        port = self.server.http_port(self.server.active_namenode())
        return _request(method, port, f"/webhdfs/v1/{quote(path)}?{query}", None, content)


def _request(method: str, port: int, target: str, body: bytes | None, content: bytes) -> bytes:
    """Sends `body` here, and `content` to the DataNode if the reply names one."""
    with closing(HTTPConnection(HOST, port, timeout=60)) as connection:
        connection.request(method, target, body)
        response = connection.getresponse()
        reply = response.read()
    if response.status == 307:
        node = urlsplit(response.headers["Location"])
        return _request(method, node.port or 80, f"{node.path}?{node.query}", content or None, b"")
    if response.status >= 400:
        raise (FileNotFoundError if response.status == 404 else OSError)(reply.decode())
    return reply
