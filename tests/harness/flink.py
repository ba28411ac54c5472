"""Real Flink 1.20 with its HiveCatalog, for statements that start no job."""

import json
from pathlib import Path

from stack import jvm


def ask_flink(statements: list[str], directory: Path) -> dict[str, list[list[str | None]]]:
    """Runs the statements in one session, and gives the rows of each, with every value as text."""
    asked, answered = directory / "flink-statements.json", directory / "flink-answers.json"
    asked.write_text(json.dumps(statements))
    java = jvm.command(
        "flink",
        Path(__file__).with_name("FlinkSql.java"),
        heap_mb=768,
        options=[f"-Djava.io.tmpdir={directory}"],
    )
    jvm.run([*java, asked, answered], "running Flink")
    return dict(zip(statements, json.loads(answered.read_text()), strict=True))
