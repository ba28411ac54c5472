"""What bounded memory must not change. bench/memory.py measures the memory itself."""

from pathlib import Path

import pytest

from harness import Inlet, read_parquet, visible_files

ROWS = 20_000
PARTITIONS = 2000


def script(directory: Path) -> str:
    return f"""
        SET 'execution.runtime-mode' = 'batch';
        SET 'inlet.memory.limit' = '128 mb';
        CREATE TABLE numbers (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
          'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '{ROWS}');
        CREATE TABLE dst (id INT, p INT) PARTITIONED BY (p)
        WITH ('connector' = 'filesystem', 'path' = '{directory}', 'format' = 'parquet');
        INSERT INTO dst SELECT id, MOD(id, {PARTITIONS}) FROM numbers;"""


@pytest.fixture
def few_descriptors(inlet: Inlet, tmp_path: Path) -> Inlet:
    """The command, allowed 64 open files."""
    wrapper = tmp_path / "limited"
    wrapper.write_text(f'#!/bin/sh\nulimit -n 64 && exec "{inlet.binary}" "$@"\n')
    wrapper.chmod(0o755)
    inlet.binary = wrapper
    return inlet


def test_2000_partitions_at_once_need_few_descriptors(
    few_descriptors: Inlet, tmp_path: Path
) -> None:
    table, scratch = tmp_path / "out", tmp_path / "scratch"
    scratch.mkdir()
    rows = few_descriptors.query(
        script(table) + "SELECT COUNT(*) AS n FROM dst;",
        *("-D", "parallelism.default=2"),
        env={"TMPDIR": scratch},
    )
    assert rows == [{"n": ROWS}]
    placed = f"SELECT count(DISTINCT id) AS n FROM t WHERE p::INT = id % {PARTITIONS}"
    assert read_parquet(table, placed) == [{"n": ROWS}]
    assert len(visible_files(table)) == PARTITIONS
    assert not list(scratch.iterdir())


def test_a_missing_temporary_directory_is_named(inlet: Inlet, tmp_path: Path) -> None:
    result = inlet.run(script(tmp_path / "out"), env={"TMPDIR": tmp_path / "none"}, check=False)
    assert result.exit_code == 1
    assert "TMPDIR chooses where" in result.stderr
    assert not visible_files(tmp_path / "out")


def test_a_limit_that_cannot_be_kept_is_refused(inlet: Inlet) -> None:
    result = inlet.run("SET 'inlet.memory.limit' = '10 mb';", check=False)
    assert result.exit_code == 1
    assert "at least 128 mb" in result.stderr
