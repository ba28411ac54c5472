"""A database that one test owns, on MySQL or on PostgreSQL, and the DDL that reaches it."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import pymysql
import pytest

import stack.mysql
import stack.postgres
from harness.names import unique_name
from stack.ports import HOST
from stack.stack import Stack

type Rows = list[tuple[Any, ...]]
type Options = Mapping[str, object] | None

# Other tests change the shared MySQL's global settings.
MYSQL = pytest.param("mysql", marks=pytest.mark.exclusive("mysql"))
BOTH = [MYSQL, "postgres"]
only_mysql = pytest.mark.parametrize("db", [MYSQL], indirect=True)
only_postgres = pytest.mark.parametrize("db", ["postgres"], indirect=True)
on_both = pytest.mark.parametrize("db", BOTH, indirect=True)


def with_clause(options: Mapping[str, object]) -> str:
    """Leaves out the options whose value is None."""
    quoted = {k: str(value).replace("'", "''") for k, value in options.items() if value is not None}
    return "WITH (\n" + ",\n".join(f"  '{key}' = '{value}'" for key, value in quoted.items()) + ")"


class JdbcDatabase:
    """Its own statements go through PyMySQL or psycopg."""

    def __init__(self, servers: Stack, service: str, name: str = "") -> None:
        """Starts the service unless it runs, and creates a database on it."""
        self.server: stack.mysql.Mysql | stack.postgres.Postgres
        if service == "postgres":
            self.server = servers.start(stack.postgres.Postgres)
        else:
            self.server = servers.start(stack.mysql.Mysql, service)
        self.is_mysql = service != "postgres"
        self.name = name or unique_name("db")
        with closing(self.server.connect()) as connection, connection.cursor() as cursor:
            cursor.execute(f"CREATE DATABASE {self.name}")

    def pick[T](self, *, mysql: T, postgres: T) -> T:
        return mysql if self.is_mysql else postgres

    @property
    def base_url(self) -> str:
        scheme = self.pick(mysql="mysql", postgres="postgresql")
        return f"jdbc:{scheme}://{HOST}:{self.server.port()}"

    @property
    def url(self) -> str:
        return f"{self.base_url}/{self.name}"

    def connect(self) -> Any:
        if isinstance(self.server, stack.postgres.Postgres):
            return self.server.connect(self.name)
        connection = self.server.connect()
        connection.select_db(self.name)
        return connection

    def run(self, *statements: str) -> Rows:
        """Runs the statements in a session of their own, and gives the rows of the last."""
        __tracebackhide__ = True
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def rows(self, table: str) -> Rows:
        return self.run(f"SELECT * FROM {table} ORDER BY 1")

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            marks = ", ".join(["%s"] * len(rows[0]))
            cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def sessions(self) -> list[int]:
        """The ids of the other sessions in this database."""
        query = self.pick(
            mysql="SELECT id FROM information_schema.processlist"
            " WHERE db = DATABASE() AND id <> CONNECTION_ID()",
            postgres="SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
            " AND pid <> pg_backend_pid() AND backend_type = 'client backend'",
        )
        return [session for (session,) in self.run(query)]

    def end_sessions(self) -> None:
        """Has the server close every connection to this database."""
        for session in self.sessions():
            with suppress(pymysql.OperationalError):  # It may have just ended.
                self.run(
                    self.pick(
                        mysql=f"KILL {session}", postgres=f"SELECT pg_terminate_backend({session})"
                    )
                )

    def login(self) -> dict[str, object]:
        return {"username": self.server.user, "password": self.server.password}

    def table(self, name: str, columns: str, options: Options = None) -> str:
        """The DDL of a JDBC table for its namesake in this database."""
        chosen = {"connector": "jdbc", "url": self.url, "table-name": name, **self.login()}
        clause = with_clause({**chosen, **(options or {})})
        return f"CREATE TEMPORARY TABLE {name} ({columns}) {clause};\n"

    def catalog(self, name: str, options: Options = None) -> str:
        chosen = {"type": "jdbc", "base-url": self.base_url, "default-database": self.name}
        clause = with_clause({**chosen, **self.login(), **(options or {})})
        return f"CREATE CATALOG {name} {clause};\n"
