"""MySQL servers with a binlog, each release in a conda environment of its own."""

import os
import shutil
from pathlib import Path
from typing import Any, ClassVar

import pymysql

from stack import conda
from stack.engine import Engine
from stack.errors import StackError
from stack.files import write_text
from stack.ports import HOST
from stack.server import Server


class Mysql(Server):
    name = "mysql"
    user = "inlet"
    password = "inlet-local-password"
    time_zone = "+08:00"

    _package: ClassVar[str] = "mysql-server=8.4"
    _options: ClassVar[tuple[str, ...]] = ("gtid-mode=ON", "enforce-gtid-consistency", "mysqlx=OFF")

    def variables(self) -> dict[str, str]:
        return {
            "MYSQL_HOST": HOST,
            "MYSQL_PORT": str(self.port()),
            "MYSQL_USER": self.user,
            "MYSQL_PASSWORD": self.password,
        }

    def connect(self) -> Any:
        """A PyMySQL connection with all privileges, which commits each statement."""
        return pymysql.connect(
            host=HOST, port=self.port(), user=self.user, password=self.password, autocommit=True
        )

    def _prepare(self) -> list[str]:
        account = f"'{self.user}'@'{HOST}'"
        write_text(
            self.directory / "init.sql",
            "SET sql_log_bin = 0;\n"
            f"CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{self.password}';\n"
            f"GRANT ALL ON *.* TO {account} WITH GRANT OPTION;\n",
        )
        data = self.directory / "data"
        common = ["--no-defaults", f"--datadir={data}", "--innodb-log-file-size=64M"]
        common += ["--user=root"] if os.geteuid() == 0 else []
        if not (data / "mysql").exists():
            shutil.rmtree(data, ignore_errors=True)
            conda.run(self._initialize_command(common), f"initializing {self.name}")
        options = (
            f"bind-address={HOST}",
            f"port={self.port()}",
            "socket=socket",  # relative, because the path of a Unix socket must be short
            "skip-name-resolve",
            f"init-file={self.directory / 'init.sql'}",
            f"server-id={self.port()}",
            "log-bin=binlog",
            "binlog-format=ROW",
            "log-slave-updates",
            "relay-log=relay",
            f"default-time-zone={self.time_zone}",
            "character-set-server=utf8mb4",
            "max-allowed-packet=256M",
            "performance-schema=OFF",
            # The process may be killed, but the machine stays up.
            "sync-binlog=0",
            "innodb-flush-log-at-trx-commit=2",
            *self._options,
        )
        return [self._program(), *common, *(f"--{option}" for option in options)]

    def _program(self) -> str:
        return str(conda.install(self._package) / "bin" / "mysqld")

    def _initialize_command(self, options: list[str]) -> list[str]:
        return [self._program(), *options, "--initialize-insecure"]

    def _probe(self) -> None:
        self.connect().close()


class MysqlStandby(Mysql):
    """A second server, to make a replica of."""

    name = "mysql-standby"


class Mysql80(Mysql):
    name = "mysql-8.0"
    _package = "mysql-server=8.0"
    _options = ("mysqlx=OFF",)


class Mysql57(Mysql):
    name = "mysql-5.7"
    _package = "mysql=5.7"
    _options = ()


class Mariadb(Mysql):
    """conda-forge has no MariaDB server, so this is the system's."""

    name = "mariadb"
    _options = ()

    def _program(self) -> str:
        program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
        if program is None:
            raise StackError(
                "mariadbd is missing: install Debian's mariadb-server-core and mariadb-client-core"
            )
        return program

    def _initialize_command(self, options: list[str]) -> list[str]:
        base = Path(self._program()).parents[1]
        return [str(base / "bin" / "mariadb-install-db"), *options, f"--basedir={base}"]


class FlinkCdc(Engine):
    """Flink 1.20 with its own connector for MySQL. It cannot read MySQL 8.4."""

    name = "flink-cdc"
    release = "3.5.0"
    _main = "HudiFlink.java"
    _jars = "flink"
    _bundle = "flink-cdc"
