"""A Hudi table that tests write through SQL, and look into."""

import json
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from harness.command import Inlet, Result

type Row = dict[str, Any]
type Options = Mapping[str, object] | None

COLUMNS = "id STRING, n INT, p STRING"


class SinkTable:
    """By default it has the key `id`, the precombine field `n`, and partitions by `p`."""

    def __init__(self, inlet: Inlet, options: Options = None, location: str = "") -> None:
        self.inlet = inlet
        self.path = inlet.directory / "t"
        self.location = location or str(self.path)
        self.columns = COLUMNS
        self.flags: list[str] = []
        self.options = {
            "hoodie.datasource.write.recordkey.field": "id",
            "hoodie.datasource.write.partitionpath.field": "p",
            "write.precombine.field": "n",
            **(options or {}),
        }
        self._inputs = count(1)

    def ddl(self, options: Options = None) -> str:
        """Creates the table `t`. None takes an option away."""
        chosen = {"connector": "hudi", "path": self.location, **self.options, **(options or {})}
        lines = [f"  '{key}' = '{value}'" for key, value in chosen.items() if value is not None]
        return f"CREATE TEMPORARY TABLE t ({self.columns}) WITH (\n{',\n'.join(lines)}\n);\n"

    def source(self, rows: Iterable[Row], format: str = "json") -> str:
        """Creates the table `src` over a new file of these rows."""
        file = self.inlet.directory / f"input-{next(self._inputs)}.jsonl"
        file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        columns = self.columns.partition(", PRIMARY KEY")[0]
        options = f"'connector' = 'filesystem', 'path' = '{file}', 'format' = '{format}'"
        return f"CREATE TEMPORARY TABLE src ({columns}) WITH ({options});\n"

    def load(
        self, rows: Iterable[Row], options: Options = None, *flags: str, check: bool = True
    ) -> Result:
        __tracebackhide__ = True
        script = f"{self.source(rows)}{self.ddl(options)}INSERT INTO t SELECT * FROM src;"
        return self.inlet.run(script, *self.flags, *flags, check=check)

    def rows(self, columns: str = "*", options: Options = None) -> list[tuple[Any, ...]]:
        """As Inlet reads them."""
        __tracebackhide__ = True
        script = f"{self.ddl(options)}SELECT {columns} FROM t;"
        return as_tuples(self.inlet.query(script, *self.flags))

    def properties(self) -> dict[str, str]:
        lines = (self.path / ".hoodie/hoodie.properties").read_text().splitlines()
        return dict(line.split("=", 1) for line in lines if not line.startswith("#"))

    def timeline(self, suffix: str = "") -> list[str]:
        """The names of the timeline's files that end so."""
        return sorted(file.name for file in self.path.glob(f".hoodie/[0-9]*{suffix}"))

    def files(self, pattern: str = "*.parquet") -> list[Path]:
        """The data files with such a name."""
        found = (file.relative_to(self.path) for file in self.path.rglob(pattern))
        return sorted(file for file in found if file.parts[0] not in (".hoodie", "_inlet"))


def as_tuples(rows: Iterable[Row], *columns: str) -> list[tuple[Any, ...]]:
    """Sorted, with these columns or all."""
    return sorted((tuple(row[name] for name in columns or row) for row in rows), key=repr)


def as_rows(*values: tuple[Any, ...]) -> list[Row]:
    return [dict(zip(("id", "n", "p"), value, strict=True)) for value in values]
