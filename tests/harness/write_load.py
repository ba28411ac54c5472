"""Random transactions against a MySQL table, for as long as a test needs them."""

import random
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, Self

import pymysql

_CONSTRAINT_OR_DEADLOCK = (1062, 1205, 1213)


class WriteLoad:
    """Inserts, updates, moves to another key, and deletes rows of `table (id, name, n)`.

    It rolls some transactions back, and outlives its server's restarts.
    """

    def __init__(
        self,
        connect: Callable[[], Any],
        table: str,
        random_key: Callable[[random.Random], object],
        *,
        seed: int = 1,
        sessions: int = 2,
        pause: float = 0.001,
    ) -> None:
        self._connect, self._table, self._random_key = connect, table, random_key
        self._seeds = range(seed * sessions, (seed + 1) * sessions)
        self._pause = pause
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(sessions)
        self.commits = 0

    def __enter__(self) -> Self:
        self._done.clear()
        self._sessions = [self._pool.submit(self._run, random.Random(s)) for s in self._seeds]
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        for session in self._sessions:
            session.result()

    def _run(self, chance: random.Random) -> None:
        while not self._done.wait(0.05):
            try:
                with closing(self._connect()) as connection:
                    while not self._done.wait(self._pause):
                        self._transact(connection, chance)
            except (pymysql.OperationalError, pymysql.InterfaceError):
                continue  # The server is away.

    def _transact(self, connection: Any, chance: random.Random) -> None:
        connection.begin()
        with connection.cursor() as cursor:
            for _ in range(chance.choice((1, 1, 2, 5))):
                try:
                    cursor.execute(*self._statement(chance))
                except pymysql.MySQLError as error:
                    if error.args[0] not in _CONSTRAINT_OR_DEADLOCK:
                        raise
        if chance.random() < 0.1:
            connection.rollback()
        else:
            connection.commit()
            self.commits += 1

    def _statement(self, chance: random.Random) -> tuple[str, tuple[object, ...]]:
        key, other = self._random_key(chance), self._random_key(chance)
        number, table = chance.randrange(1_000_000), self._table
        return chance.choice(
            [
                (f"INSERT INTO {table} (id, name, n) VALUES (%s, %s, 0)", (key, f"new {number}")),
                (f"UPDATE {table} SET n = %s WHERE id = %s", (number, key)),
                (f"UPDATE {table} SET n = n + 1 WHERE id >= %s ORDER BY id LIMIT 5", (key,)),
                (f"UPDATE {table} SET id = %s WHERE id = %s", (other, key)),
                (f"DELETE FROM {table} WHERE id = %s", (key,)),
            ]
        )
