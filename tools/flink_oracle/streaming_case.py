"""Turns a streaming case into SQL and Kafka records, alike for Flink and for Inlet."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

type Case = dict[str, Any]
type Message = tuple[str | None, str | None]
"""A record's key and value."""

type Row = tuple[str | None, ...]

PRINT = {"connector": "print"}


def read_cases(file: Path) -> list[Case]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def messages(table: Mapping[str, Any]) -> list[Message]:
    return [(None, m) if isinstance(m, str) else (m[0], m[1]) for m in table["messages"]]


def result_columns(case: Case) -> list[str]:
    width = max(map(int, re.findall(r"\bAS c(\d+)\b", case["query"])))
    return [f"c{number}" for number in range(1, width + 1)]


def upsert_options(bootstrap: str, topic: str) -> dict[str, str]:
    return {
        "connector": "upsert-kafka",
        "topic": topic,
        "properties.bootstrap.servers": bootstrap,
        "key.format": "json",
        "value.format": "json",
    }


def declarations(case: Case, bootstrap: str, topics: Mapping[str, str]) -> str:
    """Declares the case's tables, and runs its setup."""
    script = ""
    for name, table in case["tables"].items():
        options = upsert_options(bootstrap, topics[name])
        if table.get("connector") != "upsert-kafka":
            del options["key.format"], options["value.format"]
            options |= {"connector": "kafka", "format": table["format"]}
            options |= {"scan.startup.mode": "earliest-offset"}
        options |= table.get("options", {})
        script += _create(name, table["columns"], options)
    return script + str(case["setup"])


def sink_declaration(case: Case, options: Mapping[str, str]) -> str:
    columns = [f"{name} STRING" for name in result_columns(case)]
    if "sink_key" in case:
        columns.append(f"PRIMARY KEY ({', '.join(case['sink_key'])}) NOT ENFORCED")
    return _create("result_sink", ", ".join(columns), options)


def insert(case: Case) -> str:
    return f"INSERT INTO result_sink {case['query']};\n"


def offline_declarations(case: Case) -> str:
    """Declares the sources and a sink for planning, which connects to nothing."""
    bootstrap = "127.0.0.1:1"
    sink = upsert_options(bootstrap, "result") if "sink_key" in case else PRINT
    topics = {name: name for name in case["tables"]}
    return declarations(case, bootstrap, topics) + sink_declaration(case, sink)


def explain_script(case: Case) -> str:
    """Explains an INSERT, since Flink explains a bare SELECT as if it needed no old rows."""
    return f"{offline_declarations(case)}EXPLAIN CHANGELOG_MODE {insert(case)}"


def compacted_rows(case: Case, records: Iterable[tuple[bytes | None, bytes | None]]) -> list[Row]:
    """Returns the rows that are left in an upsert topic with these keys and values."""
    latest = [json.loads(value) for value in dict(records).values() if value is not None]
    return [tuple(row.get(name) for name in result_columns(case)) for row in latest]


def _create(name: str, columns: str, options: Mapping[str, str]) -> str:
    text = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
    return f"CREATE TEMPORARY TABLE {name} ({columns}) WITH ({text});\n"
