"""The Hive metastore, on an embedded Derby database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

from stack import jvm
from stack.files import write_site_xml
from stack.filesystems import hadoop_settings
from stack.ports import HOST, accepts_connections
from stack.server import Server

_PACKAGE = "org.apache.hadoop.hive.metastore"


class Metastore(Server):
    """Hive 2.3."""

    name = "metastore"
    _jars = "spark"
    _main: str | Path = jvm.LAUNCHERS / "Metastore2.java"

    @property
    def uri(self) -> str:
        return f"thrift://{HOST}:{self.port()}"

    @property
    def conf_dir(self) -> Path:
        """Holds the hive-site.xml for clients."""
        return self.directory / "conf"

    @property
    def warehouse(self) -> Path:
        return self.directory / "warehouse"

    def variables(self) -> dict[str, str]:
        return {"METASTORE_URI": self.uri, "HIVE_CONF_DIR": str(self.conf_dir)}

    @contextmanager
    def client(self) -> Iterator[Any]:
        """A new connection, with every call of Hive's Thrift interface."""
        socket = TSocket(HOST, self.port())
        socket.setTimeout(120_000)
        transport = TBufferedTransport(socket)
        transport.open()
        try:
            yield ThriftHiveMetastore.Client(TBinaryProtocol(transport))
        finally:
            transport.close()

    def _prepare(self) -> list[str]:
        self.warehouse.mkdir(exist_ok=True)
        write_site_xml(
            self.conf_dir / "hive-site.xml",
            {"hive.metastore.uris": self.uri, **self._shared_settings()},
        )
        server_conf = self.directory / "server-conf"
        write_site_xml(server_conf / "hive-site.xml", self._settings())
        # Without syncs Derby still survives a killed process, though not a power cut.
        options = ["-Dderby.system.durability=test"]
        java = jvm.command(
            self._jars, self._main, heap_mb=512, options=options, resources=[server_conf]
        )
        return [*java, *self._arguments()]

    def _arguments(self) -> list[str]:
        return [str(self.port())]

    def _shared_settings(self) -> dict[str, object]:
        return {"hive.metastore.warehouse.dir": f"file://{self.warehouse}"}

    def _settings(self) -> dict[str, object]:
        return {
            **self._shared_settings(),
            **hadoop_settings(self.stack_directory),
            "javax.jdo.option.ConnectionURL": "jdbc:derby:derby;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "datanucleus.connectionPool.maxPoolSize": 32,
            "hive.metastore.schema.verification": "false",
        }

    def _probe(self) -> None:
        if not accepts_connections(self.port()):
            raise ConnectionRefusedError(self.uri)
        schema_made = self.directory / "schema-made"
        with self.client() as client:
            client.get_database("default")
            if not schema_made.exists():
                _make_schema(client)
                schema_made.touch()


class Metastore3(Metastore):
    """Hive 3.1."""

    name = "metastore-3"
    _jars = "metastore-3"
    _main: str | Path = jvm.LAUNCHERS / "Metastore3.java"

    def _settings(self) -> dict[str, object]:
        # The defaults name classes of Hive's query engine, which is not here.
        return super()._settings() | {
            "metastore.expression.proxy": f"{_PACKAGE}.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": f"{_PACKAGE}.events.EventCleanerTask",
        }


class Metastore4(Metastore3):
    """Hive 4.0. It makes every table that is not transactional an external one."""

    name = "metastore-4"
    _jars = "metastore-4"
    _main = f"{_PACKAGE}.HiveMetaStore"

    def _arguments(self) -> list[str]:
        return ["-p", str(self.port())]

    def _shared_settings(self) -> dict[str, object]:
        return {
            "hive.metastore.warehouse.dir": f"file://{self.directory / 'managed'}",
            "hive.metastore.warehouse.external.dir": f"file://{self.warehouse}",
        }

    def _settings(self) -> dict[str, object]:
        return super()._settings() | {
            "metastore.thrift.bind.host": HOST,
            "metastore.housekeeping.threads.on": "false",
        }


def _make_schema(client: Any) -> None:
    """Derby's tables are made on first use, which deadlocks if two clients get there at once."""
    name = "first_use"
    storage = ttypes.StorageDescriptor(
        cols=[ttypes.FieldSchema("c", "int")], serdeInfo=ttypes.SerDeInfo(parameters={})
    )
    table = ttypes.Table(
        tableName=name,
        dbName=name,
        sd=storage,
        partitionKeys=[ttypes.FieldSchema("p", "string")],
        parameters={},
        tableType="MANAGED_TABLE",
    )
    if name not in client.get_all_databases():
        client.create_database(ttypes.Database(name=name))
    try:
        client.create_table(table)
        client.add_partition(ttypes.Partition(["1"], name, name, sd=storage, parameters={}))
    finally:
        client.drop_database(name, deleteData=True, cascade=True)
