"""Inspects the Hive metastore through a Thrift client that is not Inlet's."""

from pathlib import Path
from typing import Any

from hive_metastore import ttypes

import stack.metastore
from harness.names import unique_name


class Metastore:
    """Tables are named `database.table`. For other calls use `with metastore.server.client()`."""

    def __init__(self, server: stack.metastore.Metastore) -> None:
        self.server = server
        self.uri = server.uri
        self.conf_dir = server.conf_dir

    def drop_database(self, name: str) -> None:
        """Drops it with its tables and files, if it exists."""
        if name in self.databases():
            with self.server.client() as client:
                for table in client.get_all_tables(name):
                    client.drop_table(name, table, True)
                client.drop_database(name, True, False)

    def create_database(self, location: str | None = None, *, name: str = "") -> str:
        """Makes a database, and returns its name, which is unique unless given."""
        name = name or unique_name("db")
        with self.server.client() as client:
            client.create_database(ttypes.Database(name=name, locationUri=location))
        return name

    def databases(self) -> list[str]:
        with self.server.client() as client:
            return sorted(client.get_all_databases())

    def tables(self, database: str) -> list[str]:
        with self.server.client() as client:
            return sorted(client.get_all_tables(database))

    def table(self, table: str) -> Any:
        """Hive's Table struct: `.sd.cols`, `.partitionKeys`, `.tableType` and so on."""
        with self.server.client() as client:
            return client.get_table_req(ttypes.GetTableRequest(*table.split("."))).table

    def parameters(self, table: str) -> dict[str, str]:
        return dict(self.table(table).parameters)

    def location(self, table: str) -> str:
        return str(self.table(table).sd.location)

    def directory(self, table: str) -> Path:
        """The location of a table on the local disk."""
        location = self.location(table)
        assert location.startswith("file:"), f"{table} is at {location}"
        return Path("/", location.removeprefix("file:").lstrip("/"))

    def partition(self, table: str, name: str) -> Any:
        """Hive's Partition struct: `.values`, `.parameters`, `.sd` and so on."""
        with self.server.client() as client:
            return client.get_partition_by_name(*table.split("."), name)

    def partitions(self, table: str) -> dict[str, str]:
        """Each partition's location by its escaped name, such as `dt=2024-01-01/hr=09`, sorted."""
        database, name = table.split(".")
        with self.server.client() as client:
            return {
                partition: client.get_partition_by_name(database, name, partition).sd.location
                for partition in sorted(client.get_partition_names(database, name, -1))
            }
