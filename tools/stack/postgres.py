"""A PostgreSQL server from conda-forge, and Flink with its JDBC connector."""

import os
import shutil
import signal
from typing import Any

import psycopg

from stack import conda
from stack.engine import Engine
from stack.files import write_text
from stack.ports import HOST
from stack.server import Server


class Postgres(Server):
    name = "postgres"
    user = "inlet"
    password = "inlet-local-password"

    def variables(self) -> dict[str, str]:
        return {
            "POSTGRES_HOST": HOST,
            "POSTGRES_PORT": str(self.port()),
            "POSTGRES_USER": self.user,
            "POSTGRES_PASSWORD": self.password,
        }

    def connect(self, database: str = "postgres") -> Any:
        """A psycopg connection of a superuser, which commits each statement."""
        return psycopg.connect(
            host=HOST,
            port=self.port(),
            user=self.user,
            password=self.password,
            dbname=database,
            autocommit=True,
        )

    def stop(self) -> None:
        self._end(signal.SIGINT)  # After SIGTERM the server would wait for its clients.

    def kill(self) -> None:
        self._end(signal.SIGQUIT)  # SIGKILL would leave the processes of its sessions running.

    def _prepare(self) -> list[str]:
        data = self.directory / "data"
        if not (data / "PG_VERSION").exists():
            shutil.rmtree(data, ignore_errors=True)
            write_text(self.directory / "password", self.password)
            options = [f"--username={self.user}", f"--pwfile={self.directory / 'password'}"]
            options += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"]
            conda.run([*self._program("initdb"), *options, str(data)], f"initializing {self.name}")
        settings = (
            f"listen_addresses={HOST}",
            f"port={self.port()}",
            "unix_socket_directories=",
            "timezone=Asia/Shanghai",
            # The process may be killed, but the machine stays up.
            "fsync=off",
        )
        return [*self._program("postgres"), "-D", str(data), *(f"--{each}" for each in settings)]

    def _program(self, name: str) -> list[str]:
        """PostgreSQL does not run as root, so root starts it as a user of a new namespace."""
        as_user = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
        return [*as_user, str(conda.install("postgresql=18") / "bin" / name)]

    def _probe(self) -> None:
        self.connect().close()


class FlinkJdbc(Engine):
    """Flink 1.20 with its JDBC connector, and the drivers of MySQL and PostgreSQL."""

    name = "flink-jdbc"
    release = "3.3.0"
    _main = "HudiFlink.java"
    _jars = "flink"
    _bundle = "flink-jdbc"
