"""A filesystem table's files all have one set of partition keys and one format."""

import pytest

from harness import visible_files
from harness.bad_rows import error_of


def insert(keys, format, path="out", verb="INTO", options=""):
    return f"""CREATE TEMPORARY TABLE t (id INT, a STRING, b STRING)
        {f"PARTITIONED BY ({keys})" if keys else ""}
        WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = '{format}' {options});
        INSERT {verb} t VALUES (1, 'x', 'y');"""


COUNT = "SELECT COUNT(*) AS n FROM t;"


@pytest.mark.parametrize(
    ("before", "after", "difference"),
    [
        (("a", "json"), ("b", "json"), "files that are partitioned by (a)"),
        (("a", "json"), ("a, b", "json"), "files that are partitioned by (a)"),
        (("a, b", "json"), ("b, a", "json"), "files that are partitioned by (a, b)"),
        (("a", "json"), ("", "json"), "files that are partitioned by (a)"),
        (("", "json"), ("a", "json"), "files that are not partitioned"),
        (("a", "parquet"), ("a", "orc"), "has the format 'orc'"),
        (("", "json"), ("", "csv"), "has the format 'csv'"),
        (("", "json"), ("", "debezium-json"), "has the format 'debezium-json'"),
        (("", "canal-json"), ("", "json"), "has the format 'json'"),
    ],
)
def test_a_change_is_refused(inlet, tmp_path, before, after, difference):
    inlet.run(insert(*before))
    files = visible_files(tmp_path / "out")
    error = error_of(inlet, insert(*after))
    assert difference in error
    assert "Declare it as it was, or give it a new 'path'" in error
    assert visible_files(tmp_path / "out") == files
    inlet.run(insert(*before))
    inlet.run(insert(*after, path="new"))
    assert (len(visible_files(tmp_path / "out")), len(visible_files(tmp_path / "new"))) == (2, 1)


def test_files_without_an_extension_are_told_by_their_content(inlet, tmp_path):
    inlet.run(insert("", "parquet"))
    [file] = visible_files(tmp_path / "out")
    file.rename(file.with_name("part-5c1e-0-0"))
    assert "files of another" in error_of(inlet, insert("", "json"))
    assert inlet.query(insert("", "parquet") + COUNT) == [{"n": 2}]


def test_what_readers_can_read_together_is_allowed(inlet, tmp_path):
    inlet.run(insert("", "json"))
    compressed = insert("", "json", options=", 'inlet.compression' = 'gzip'")
    assert inlet.query(compressed + COUNT) == [{"n": 2}]
    assert inlet.query(insert("", "orc", verb="OVERWRITE") + COUNT) == [{"n": 1}]
