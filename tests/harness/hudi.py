"""Real Hudi as an independent reader and writer: in Spark, Hive and Flink, and hudi-rs.

Rows come in no order, as JSON values: a timestamp is `2024-01-01 09:15:00.000000` in UTC, binary
is base64, and a decimal is a float. Hudi's own columns are left out unless `meta` is set.
"""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from hudi import HudiReadOptions, HudiTable

from harness.metastore import Metastore
from stack.engine import Engine
from stack.files import tail

type Row = dict[str, Any]
type Location = Path | str
"""A folder on the local disk, or a URI."""

type Options = Mapping[str, object] | None

META_COLUMNS = tuple(
    f"_hoodie_{name}"
    for name in ("commit_time", "commit_seqno", "record_key", "partition_path", "file_name")
)
# Hudi's timeline server would listen on every address.
NO_TIMELINE_SERVER = "hoodie.embed.timeline.server"


class HudiError(Exception):
    """Hudi refused or failed a request."""


class _Client:
    def __init__(self, server: Engine) -> None:
        self.server = server
        self.release = server.release

    def _ask(self, **request: object) -> list[Any]:
        __tracebackhide__ = True
        if not self.server.running:
            self.server.start()
        reply, log = self.server.ask(request), self.server.log
        if reply is None:
            raise HudiError(f"{self.server.name} exited. The end of {log}:\n{tail(log)}")
        if "error" in reply:
            raise HudiError(f"Hudi {self.release}: {reply['error']}The stack trace is in {log}")
        return list(reply["rows"])


class HudiSpark(_Client):
    def sql(self, query: str, *, meta: bool = False) -> list[Row]:
        """Runs one statement against the metastore, caching nothing from earlier ones."""
        __tracebackhide__ = True
        return _rows(map(json.loads, self._ask(sql=query)), meta)

    def read(
        self,
        path: Location,
        query: str = "snapshot",
        *,
        after: str = "0",
        until: str | None = None,
        meta: bool = False,
        options: Options = None,
    ) -> list[Row]:
        """`query` may also be read_optimized, or incremental between two instants."""
        __tracebackhide__ = True
        settings: dict[str, object] = {"hoodie.datasource.query.type": query}
        if query == "incremental":
            settings["hoodie.datasource.read.begin.instanttime"] = after
            if until:
                settings["hoodie.datasource.read.end.instanttime"] = until
        rows = self._ask(read=_uri(path), options={**settings, **(options or {})})
        return _rows(map(json.loads, rows), meta)

    def write(
        self,
        path: Location,
        rows: Iterable[Row],
        schema: str,
        *,
        key: str,
        precombine: str,
        partition: str = "",
        table_type: str = "COPY_ON_WRITE",
        operation: str = "upsert",
        name: str = "t",
        options: Options = None,
    ) -> None:
        """Makes one commit, and the table if need be. An existing table's `name` must match."""
        __tracebackhide__ = True
        write = {
            "table.type": table_type,
            "operation": operation,
            "recordkey.field": key,
            "precombine.field": precombine,
            "partitionpath.field": partition,
            "keygenerator.class": _key_generator(path, key, partition),
        }
        settings = {
            "hoodie.table.name": name,
            NO_TIMELINE_SERVER: False,
            **{f"hoodie.datasource.write.{option}": value for option, value in write.items()},
            **{
                f"hoodie.{stage}.parallelism": 1
                for stage in ("upsert.shuffle", "insert.shuffle", "delete.shuffle")
            },
            **(options or {}),
        }
        texts = [json.dumps(row) for row in rows]
        self._ask(write=_uri(path), schema=schema, rows=texts, options=settings)


class HudiHive(_Client):
    """With `combine`, hive.input.format is HoodieCombineHiveInputFormat."""

    def read(
        self,
        path: Location,
        columns: str,
        *,
        realtime: bool = False,
        combine: bool = False,
        meta: bool = False,
    ) -> list[Row]:
        """`columns` is like `id string, n int`: those of the files, after Hudi's five."""
        __tracebackhide__ = True
        fields = [(name, "string") for name in META_COLUMNS]
        fields += re.findall(r"(\w+) (\S+?)(?:, |$)", " ".join(columns.lower().split()))
        name = "realtime.HoodieParquetRealtime" if realtime else "HoodieParquet"
        rows = self._ask(
            path=_uri(path),
            format=f"org.apache.hudi.hadoop.{name}InputFormat",
            combine=combine,
            properties=_table_properties(fields, []),
        )
        return _rows(rows, meta)

    def read_table(
        self, metastore: Metastore, table: str, *, combine: bool = False, meta: bool = False
    ) -> list[Row]:
        """Reads `database.table` as the metastore describes it. Partition values are text."""
        __tracebackhide__ = True
        described = metastore.table(table)
        keys = [(key.name, key.type) for key in described.partitionKeys]
        partitions: dict[str, Row] = {} if keys else {described.sd.location: {}}
        for name in metastore.partitions(table) if keys else ():
            partition = metastore.partition(table, name)
            partitions[partition.sd.location] = {
                key: None if value == "__HIVE_DEFAULT_PARTITION__" else value
                for (key, _), value in zip(keys, partition.values, strict=True)
            }
        columns = [(column.name, column.type) for column in described.sd.cols]
        rows = self._ask(
            partitions=partitions,
            format=described.sd.inputFormat,
            combine=combine,
            properties=_table_properties(columns, keys) | {"name": table},
        )
        return _rows(rows, meta)


class HudiFlink(_Client):
    def run(
        self, *statements: str, settings: Options = None, limit: int | None = None
    ) -> list[Row]:
        """Runs each statement to its end, and gives the rows of the last, with values as text.

        Each row's `_kind` is +I, -U, +U or -D. A streaming query ends after `limit` rows.
        """
        __tracebackhide__ = True
        return self._ask(
            statements=[without_timeline_server(statement) for statement in statements],
            settings={"parallelism.default": 1, **(settings or {})},
            limit=limit,
            seconds=180,
        )


def without_timeline_server(statement: str) -> str:
    return re.sub(
        r"'connector'\s*=\s*'hudi'", rf"\g<0>, '{NO_TIMELINE_SERVER}' = 'false'", statement
    )


def read_with_hudi_rs(path: Location, query: str = "snapshot", *, meta: bool = False) -> list[Row]:
    """`query` may also be read_optimized. hudi-rs cannot reach HDFS."""
    __tracebackhide__ = True
    optimized = {"snapshot": "false", "read_optimized": "true"}[query]
    options = HudiReadOptions(hudi_options={"hoodie.read.use.read_optimized.mode": optimized})
    try:
        batches = HudiTable(_uri(path)).read(options)
    except Exception as error:
        raise HudiError(f"hudi-rs: {error}") from None
    rows = [row for batch in batches for row in batch.to_pylist(maps_as_pydicts="strict")]
    return _rows(json.loads(json.dumps(rows, default=_json_value)), meta)


def _key_generator(path: Location, key: str, partition: str) -> str:
    """Spark refuses a class other than the table's, even its own twin of one of Flink's."""
    properties = Path(str(path).removeprefix("file://"), ".hoodie/hoodie.properties")
    stored = properties.read_text() if properties.exists() else ""
    if found := re.search(r"^hoodie.table.keygenerator.class=(.+)", stored, re.MULTILINE):
        return found[1]
    kind = "Complex" if "," in key + partition else "Simple"
    return f"org.apache.hudi.keygen.{kind if partition else 'Nonpartitioned'}KeyGenerator"


def _json_value(value: object) -> object:
    match value:
        case datetime():
            return value.strftime("%Y-%m-%d %H:%M:%S.%f")
        case date():
            return value.isoformat()
        case Decimal():
            return float(value)
        case bytes():
            return base64.b64encode(value).decode()
    return str(value)


def _table_properties(columns: list[tuple[str, str]], keys: list[tuple[str, str]]) -> Row:
    return {
        "name": "default.t",
        "columns": ",".join(name for name, _ in columns),
        "columns.types": ":".join(kind for _, kind in columns),
        "partition_columns": "/".join(name for name, _ in keys),
        "partition_columns.types": ":".join(kind for _, kind in keys),
    }


def _rows(rows: Iterable[Row], meta: bool) -> list[Row]:
    hidden = () if meta else (*META_COLUMNS, "_hoodie_operation")
    return [{name: value for name, value in row.items() if name not in hidden} for row in rows]


def _uri(path: Location) -> str:
    return f"file://{path}" if str(path).startswith("/") else str(path)
