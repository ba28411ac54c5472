"""The filesystem connector, through the command, with DuckDB as the other reader."""

import bz2
import gzip
import json
import zlib
from pathlib import Path

import pytest

from harness import Inlet, read_parquet, visible_files

SOURCE = """
CREATE TABLE src (id BIGINT, p STRING)
WITH ('connector' = 'filesystem', 'path' = '${DIR}/in', 'format' = 'json' {options});
"""
SINK = """
CREATE TABLE dst (id BIGINT, p STRING) {partitioned}
WITH ('connector' = 'filesystem', 'path' = '${DIR}/out', 'format' = 'parquet' {options});
"""
COPY = "INSERT INTO dst SELECT * FROM src;"
MONITORED = ", 'source.monitor-interval' = '50 ms'"
QUICK = ("-D", "execution.checkpointing.interval=100ms")
ONE_CHECKPOINT = ("-D", "execution.checkpointing.interval=1h")


def tables(directory: Path, source: str = "", sink: str = "", partitioned: bool = True) -> str:
    script = SOURCE.replace("{options}", source) + SINK.replace("{options}", sink)
    script = script.replace("{partitioned}", "PARTITIONED BY (p)" if partitioned else "")
    return script.replace("${DIR}", str(directory))


def put(directory: Path, name: str, rows: list[tuple[int, str | None]]) -> None:
    """Adds a whole input file at once."""
    (directory / "in").mkdir(parents=True, exist_ok=True)
    draft = directory / "in" / ".draft"
    draft.write_text("".join(json.dumps({"id": id, "p": p}) + "\n" for id, p in rows))
    draft.rename(directory / "in" / name)


def ids(directory: Path) -> list[int]:
    return [row["id"] for row in read_parquet(directory / "out", "SELECT id FROM t ORDER BY id")]


def staged(directory: Path) -> list[Path]:
    return list(directory.rglob("*.inprogress"))


def test_odd_values_stay_inside_the_table_and_read_back(inlet: Inlet, tmp_path: Path) -> None:
    directory = tmp_path / "订单 files"
    values = ["../x", "a/b", "..", "50%", "北京 ", "line\nbreak", None]
    put(directory, "a.json", list(enumerate(values)))
    rows = inlet.query(tables(directory) + COPY + "SELECT * FROM dst ORDER BY id;")
    assert [row["p"] for row in rows] == values
    assert {file.parent.parent for file in visible_files(directory / "out")} == {directory / "out"}
    assert ids(directory) == list(range(len(values)))


def test_an_overlong_value_stops_the_job_with_nothing_written(inlet: Inlet, tmp_path: Path) -> None:
    put(tmp_path, "a.json", [(1, "fine"), (2, "x" * 300)])
    result = inlet.run(tables(tmp_path) + COPY, check=False)
    assert result.exit_code == 1
    assert "the limit is 255" in result.stderr
    inlet.run(tables(tmp_path) + "INSERT INTO dst SELECT id, SUBSTRING(p, 1, 9) FROM src;")
    assert ids(tmp_path) == [1, 2]


def test_a_missing_path_is_named(inlet: Inlet, tmp_path: Path) -> None:
    result = inlet.run(tables(tmp_path) + "SELECT * FROM src;", check=False)
    assert result.exit_code == 1
    assert f"does not exist: file:{tmp_path}/in" in result.stderr


def test_pruned_partitions_are_not_opened(inlet: Inlet, tmp_path: Path) -> None:
    put(tmp_path, "a.json", [(1, "a"), (2, "b")])
    inlet.run(tables(tmp_path) + COPY)
    (tmp_path / "out" / "p=b" / "broken.parquet").write_text("not Parquet")
    assert inlet.query(tables(tmp_path) + "SELECT id FROM dst WHERE p < 'b';") == [{"id": 1}]
    result = inlet.run(tables(tmp_path) + "SELECT id FROM dst;", check=False)
    assert "p=b/broken.parquet" in result.stderr


def test_a_monitored_directory_is_read_once_across_runs(inlet: Inlet, tmp_path: Path) -> None:
    script = tables(tmp_path, MONITORED, ", 'sink.partition-commit.policy.kind' = 'success-file'")
    put(tmp_path, "1.json", [(1, "a")])
    job = inlet.start(script + COPY, *QUICK)
    job.until(lambda: (tmp_path / "out" / "p=a" / "_SUCCESS").exists())
    put(tmp_path, "2.json", [(2, "b")])
    job.until(lambda: ids(tmp_path) == [1, 2])
    job.kill()
    (tmp_path / "in" / "1.json").unlink()
    put(tmp_path, "3.json", [(3, "a")])
    inlet.run(script + COPY, "--catch-up")
    assert ids(tmp_path) == [1, 2, 3]


@pytest.mark.parametrize(("shuffle", "files"), [("true", 5), ("false", 15)])
def test_tasks_share_one_file_for_each_partition(
    inlet: Inlet, tmp_path: Path, shuffle: str, files: int
) -> None:
    for n in range(3):
        put(tmp_path, f"{n}.json", [(n * 100 + i, str(i % 5)) for i in range(100)])
    script = tables(tmp_path, sink=f", 'sink.shuffle-by-partition.enable' = '{shuffle}'")
    inlet.run(script + COPY, "-D", "parallelism.default=3", "-D", "execution.runtime-mode=batch")
    assert ids(tmp_path) == list(range(300))
    assert len(visible_files(tmp_path / "out")) == files


def test_a_stream_into_an_unpartitioned_table_gets_one_file(inlet: Inlet, tmp_path: Path) -> None:
    for n in range(3):
        put(tmp_path, f"{n}.json", [(n, "a")])
    script = tables(tmp_path, MONITORED, partitioned=False) + COPY
    inlet.run(script, "--catch-up", "-D", "parallelism.default=3", *ONE_CHECKPOINT)
    assert ids(tmp_path) == [0, 1, 2]
    assert len(visible_files(tmp_path / "out")) == 1


def test_files_roll_at_the_size_limit(inlet: Inlet, tmp_path: Path) -> None:
    put(tmp_path, "a.json", [(i, "a") for i in range(20_000)])
    script = tables(tmp_path, sink=", 'sink.rolling-policy.file-size' = '50kb'")
    inlet.run(script.replace("'parquet'", "'json'") + COPY, *ONE_CHECKPOINT)
    *full, last = (file.stat().st_size for file in visible_files(tmp_path / "out"))
    assert [size // 1024 for size in full] == [50] * 4
    assert sum(full) + last == sum(len(f'{{"id":{i}}}\n') for i in range(20_000))


def test_files_roll_at_their_age(inlet: Inlet, tmp_path: Path) -> None:
    rolling = (
        ", 'sink.rolling-policy.rollover-interval' = '0 s'"
        ", 'sink.rolling-policy.check-interval' = '0 s'"
    )
    put(tmp_path, "1.json", [(i, "a") for i in range(1000)])
    job = inlet.start(tables(tmp_path, MONITORED, rolling) + COPY, *ONE_CHECKPOINT)
    job.until(lambda: len(staged(tmp_path)) == 1)
    put(tmp_path, "2.json", [(i, "a") for i in range(1000, 2000)])
    job.until(lambda: len(staged(tmp_path)) == 2)
    assert ids(tmp_path) == []
    job.stop()
    assert ids(tmp_path) == list(range(2000))


@pytest.mark.parametrize(
    ("form", "codec", "extension", "decompress", "text"),
    [
        ("json", "gzip", ".json.gz", gzip.decompress, '{"id":1,"p":"北京, CN"}\n'),
        ("csv", "bzip2", ".csv.bz2", bz2.decompress, '1,"北京, CN"\n'),
        ("csv", "deflate", ".csv.deflate", zlib.decompress, '1,"北京, CN"\n'),
    ],
)
def test_compressed_text_reads_back(
    inlet: Inlet, tmp_path: Path, form, codec, extension, decompress, text
) -> None:
    put(tmp_path, "a.json", [(1, "北京, CN")])
    script = tables(tmp_path, sink=f", 'inlet.compression' = '{codec}'", partitioned=False)
    rows = inlet.query(script.replace("'parquet'", f"'{form}'") + COPY + "SELECT * FROM dst;")
    assert rows == [{"id": 1, "p": "北京, CN"}]
    [file] = visible_files(tmp_path / "out")
    assert file.name.endswith(extension)
    assert decompress(file.read_bytes()).decode() == text


@pytest.mark.parametrize("step", ["commit.flushed", "publish.moved", "publish.replaced"])
def test_overwrite_survives_a_crash(inlet: Inlet, tmp_path: Path, step: str) -> None:
    put(tmp_path, "a.json", [(1, "kept"), (2, "a"), (3, "b")])
    inlet.run(tables(tmp_path) + COPY)
    script = tables(tmp_path) + "INSERT OVERWRITE dst SELECT id + 10, p FROM dst WHERE p <> 'kept';"
    assert inlet.run(script, env={"INLET_CRASH_AT": f"{step}:1"}, check=False).exit_code == -9
    inlet.run(script)
    assert ids(tmp_path) == [1, 12, 13]
    assert not staged(tmp_path)


@pytest.mark.parametrize("step", ["prepare.merged", "publish.moved", "publish.discarded"])
def test_auto_compaction_survives_a_crash(inlet: Inlet, tmp_path: Path, step: str) -> None:
    for n in range(3):
        put(tmp_path, f"{n}.json", [(n, "a")])
    options = ", 'auto-compaction' = 'true', 'sink.shuffle-by-partition.enable' = 'false'"
    script = tables(tmp_path, MONITORED, options) + COPY
    flags = ("--catch-up", "-D", "parallelism.default=3", *ONE_CHECKPOINT)
    crashed = inlet.run(script, *flags, env={"INLET_CRASH_AT": f"{step}:1"}, check=False)
    assert crashed.exit_code == -9
    assert ids(tmp_path) in ([], [0, 1, 2])
    inlet.run(script, *flags)
    assert ids(tmp_path) == [0, 1, 2]
    assert len(visible_files(tmp_path / "out")) == 1
    assert not staged(tmp_path)


def test_a_statement_set_can_write_one_table_twice(inlet: Inlet, tmp_path: Path) -> None:
    put(tmp_path, "a.json", [(1, "a")])
    inlet.run(
        tables(tmp_path)
        + """EXECUTE STATEMENT SET BEGIN
               INSERT INTO dst PARTITION (p = 'x') SELECT id FROM src;
               INSERT INTO dst PARTITION (p = 'y') SELECT id + 1 FROM src;
             END;"""
    )
    assert read_parquet(tmp_path / "out", "SELECT id, p FROM t ORDER BY id") == [
        {"id": 1, "p": "x"},
        {"id": 2, "p": "y"},
    ]
