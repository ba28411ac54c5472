"""Hudi tables that are streamed into one another, as the layers of a warehouse."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from harness.command import Inlet, Result
from harness.hudi_sink import as_tuples

type Values = tuple[Any, ...]
type Change = tuple[Values | None, Values | None]
"""The row before and the row after."""

MOR = {"table.type": "MERGE_ON_READ"}
BUCKETS = {"index.type": "BUCKET", "hoodie.bucket.index.num.buckets": 2}

_inputs = count(1)


@dataclass
class Layer:
    """A table that is declared once, for its writer and its readers, and streams from its start."""

    inlet: Inlet
    name: str
    columns: str
    key: str = ""
    options: Mapping[str, object] = field(default_factory=dict)
    partition: str = ""
    more_columns: str = ""
    """Computed columns and a watermark, each after a comma."""

    @property
    def path(self) -> str:
        return str(self.inlet.directory / self.name)

    def ddl(self, options: Mapping[str, object] | None = None) -> str:
        """None takes an option away."""
        chosen = {
            "connector": "hudi",
            "path": self.path,
            "read.streaming.enabled": "true",
            "read.start-commit": "earliest",
            **self.options,
            **(options or {}),
        }
        lines = ", ".join(f"'{key}' = '{value}'" for key, value in chosen.items() if value)
        key = self.key and f", PRIMARY KEY ({self.key}) NOT ENFORCED"
        partition = self.partition and f"PARTITIONED BY ({self.partition})"
        body = f"{self.columns}{self.more_columns}{key}"
        return f"CREATE TEMPORARY TABLE {self.name} ({body}) {partition} WITH ({lines});\n"

    def apply(self, *changes: Change) -> None:
        """Writes the changes in one commit."""
        __tracebackhide__ = True

        def record(before: Values | None, after: Values | None) -> object:
            operation = "u" if before and after else "d" if before else "c"
            return {"op": operation, "before": self._named(before), "after": self._named(after)}

        self._load((record(*change) for change in changes), "debezium-json")

    def add(self, *rows: Values) -> None:
        """Writes the rows in one commit, as inserts."""
        __tracebackhide__ = True
        self._load(map(self._named, rows), "json")

    def fill(
        self, query: str, *sources: str, flags: Iterable[str] = (), check: bool = True
    ) -> Result:
        """Catches up with a query over the tables that `sources` declare."""
        __tracebackhide__ = True
        script = f"{''.join(sources)}{self.ddl()}INSERT INTO {self.name} {query};"
        return self.inlet.run(script, "--catch-up", *flags, check=check)

    def rows(self) -> list[Values]:
        __tracebackhide__ = True
        ddl = self.ddl({"read.streaming.enabled": None, "read.start-commit": None})
        return as_tuples(self.inlet.query(f"{ddl}SELECT * FROM {self.name};"))

    def _named(self, row: Values | None) -> object:
        names = [column.split()[0] for column in self.columns.split(", ")]
        return row and dict(zip(names, row, strict=True))

    def _load(self, records: Iterable[object], format: str) -> None:
        __tracebackhide__ = True
        file = self.inlet.directory / f"records-{next(_inputs)}.jsonl"
        file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        options = f"'connector' = 'filesystem', 'path' = '{file}', 'format' = '{format}'"
        source = f"CREATE TEMPORARY TABLE src ({self.columns}) WITH ({options});"
        self.inlet.run(f"{source}{self.ddl()}INSERT INTO {self.name} SELECT * FROM src;")


@dataclass
class Files:
    """An append-only table of JSON lines."""

    inlet: Inlet
    columns: str

    def fill(
        self, query: str, *sources: str, flags: Iterable[str] = (), check: bool = True
    ) -> Result:
        __tracebackhide__ = True
        script = f"{''.join(sources)}{self.ddl()}INSERT INTO files {query};"
        return self.inlet.run(script, "--catch-up", *flags, check=check)

    def ddl(self) -> str:
        path = self.inlet.directory / "files"
        options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = 'json'"
        return f"CREATE TEMPORARY TABLE files ({self.columns}) WITH ({options});\n"

    def rows(self) -> list[Values]:
        files = (self.inlet.directory / "files").glob("[!._]*")
        return as_tuples(json.loads(line) for f in files for line in f.read_text().splitlines())
