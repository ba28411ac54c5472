"""Reads a table's directory with DuckDB, seeing only the files that Hive would."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import duckdb


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """Returns the process's one database, since opening it takes ten times as long as a query."""
    off = ("autoinstall_known_extensions", "enable_external_file_cache")
    return duckdb.connect(config={"threads": 1, **dict.fromkeys(off, False)})


def visible_files(directory: Path) -> list[Path]:
    """The files with no name starting with `.` or `_` below `directory`; none if it is missing."""
    files: list[Path] = []
    for parent, folders, names in os.walk(directory):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        files += [Path(parent, name) for name in names if not name.startswith((".", "_"))]
    return sorted(files)


def read_parquet(directory: Path, query: str = "SELECT * FROM t") -> list[dict[str, Any]]:
    """Runs `query` over the directory as table `t`. With no visible file there are no rows.

    Partition columns are strings. An INT96 timestamp comes back as stored, shifted by no zone.
    """
    files = [str(file) for file in visible_files(directory)]
    if not files:
        return []
    with _database().cursor() as connection:
        rows = connection.sql(
            "FROM read_parquet($files, hive_partitioning = true, hive_types_autocast = false,"
            " union_by_name = true)",
            params={"files": files},
        )
        connection.register("t", rows)
        result = connection.sql(query)
        return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]
