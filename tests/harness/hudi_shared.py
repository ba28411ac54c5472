"""One Hudi table that Inlet, Spark and Flink all write and read."""

import json
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from harness.command import Inlet, Result
from harness.hudi import HudiFlink, HudiSpark, Options, Row

COW, MOR = "COPY_ON_WRITE", "MERGE_ON_READ"

type Values = tuple[Any, ...]


class SharedTable:
    """By default it has the key `id`, the precombine field `n`, and partitions by `p`.

    Inlet and Flink run the same statements. Rows are tuples in the order of `columns`.
    """

    def __init__(
        self,
        inlet: Inlet,
        table_type: str,
        options: Options = None,
        *,
        columns: Mapping[str, str] | None = None,
        key: str = "id",
        partition: str = "p",
        name: str = "t",
    ) -> None:
        self.inlet, self.table_type, self.name = inlet, table_type, name
        self.columns = dict(columns or {"id": "STRING", "n": "BIGINT", "p": "STRING"})
        self.key, self.partition = key, partition
        self.path = inlet.directory / name
        self.uri = f"file://{self.path}"
        self.env: dict[str, object] = {}
        self.options = {"table.type": table_type, "precombine.field": "n", **(options or {})}
        self._inputs = count(1)

    def write(
        self, *rows: Values, deletes: Iterable[Values] = (), options: Options = None
    ) -> Result:
        """One commit by Inlet."""
        __tracebackhide__ = True
        return self.inlet.run(";\n".join(self.load(rows, deletes, options)), env=self.env)

    def write_with_flink(
        self,
        flink: HudiFlink,
        *rows: Values,
        deletes: Iterable[Values] = (),
        options: Options = None,
    ) -> None:
        """In batch mode Flink takes no deletes, and in streaming mode it finishes no compaction."""
        __tracebackhide__ = True
        statements = self.load(
            rows, deletes, {"index.bootstrap.enabled": "true", **(options or {})}
        )
        # The materializer would drop the delete of a row that this job has not seen.
        flink.run(*statements, settings={"table.exec.sink.upsert-materialize": "NONE"})

    def write_with_spark(
        self, spark: HudiSpark, *rows: Values, operation: str = "upsert", options: Options = None
    ) -> None:
        __tracebackhide__ = True
        payload = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
        spark.write(
            self.uri,
            map(self._record, rows),
            self._column_list(),
            key=self.key,
            precombine="n",
            partition=self.partition,
            table_type=self.table_type,
            operation=operation,
            name=self.name,
            options={
                "hoodie.datasource.write.payload.class": payload,
                "hoodie.compaction.payload.class": payload,
                "hoodie.payload.ordering.field": "n",
                **(options or {}),
            },
        )

    def read(self, options: Options = None) -> list[Values]:
        """As Inlet sees it."""
        __tracebackhide__ = True
        script = f"{self.definition(options)}; SELECT * FROM {self.name};"
        return self.values(self.inlet.query(script, env=self.env))

    def read_with_flink(self, flink: HudiFlink, options: Options = None) -> list[Values]:
        """Numbers are numbers again, and other values are text."""
        __tracebackhide__ = True
        rows = flink.run(self.definition(options), f"SELECT * FROM {self.name}")
        numbers = [name for name, kind in self.columns.items() if kind in ("INT", "BIGINT")]
        return self.values(row | {n: row[n] and int(row[n]) for n in numbers} for row in rows)

    def values(self, rows: Iterable[Row]) -> list[Values]:
        """Any reader's rows as sorted tuples."""
        return sorted((tuple(row[name] for name in self.columns) for row in rows), key=repr)

    def instants(self, *actions: str) -> list[str]:
        """The completed ones, of a table below version 8."""
        files = (file for action in actions for file in self.path.glob(f".hoodie/*.{action}"))
        return sorted(file.stem for file in files)

    def definition(self, options: Options = None) -> str:
        chosen = {"connector": "hudi", "path": self.uri, **self.options, **(options or {})}
        return f"""
            CREATE TEMPORARY TABLE {self.name} (
              {self._column_list()}, PRIMARY KEY ({self.key}) NOT ENFORCED
            ) {f"PARTITIONED BY ({self.partition})" if self.partition else ""}
            WITH ({", ".join(f"'{key}' = '{value}'" for key, value in chosen.items())})"""

    def load(
        self, rows: Iterable[Values], deletes: Iterable[Values] = (), options: Options = None
    ) -> list[str]:
        """The statements that apply these changes."""
        gone = [{"op": "d", "before": self._record(row)} for row in deletes]
        records = [self._record(row) for row in rows]
        if gone:
            records = [{"op": "c", "after": record} for record in records] + gone
        file = self.inlet.directory / f"{self.name}-input-{next(self._inputs)}.jsonl"
        file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return [
            f"""CREATE TEMPORARY TABLE changes ({self._column_list()}) WITH (
              'connector' = 'filesystem', 'path' = '{file}',
              'format' = '{"debezium-json" if gone else "json"}')""",
            self.definition(options),
            f"INSERT INTO {self.name} SELECT * FROM changes",
        ]

    def _column_list(self) -> str:
        return ", ".join(f"{name} {kind}" for name, kind in self.columns.items())

    def _record(self, values: Values) -> Row:
        return dict(zip(self.columns, values, strict=True))
