"""An expression that fails on a row makes that row a bad one."""

import json

import pytest

from harness import read_parquet
from harness.bad_rows import KEEP, error_of, ids_in, json_table, letter_ids, letters

READINGS = [{"id": 1, "v": "20"}, {"id": 2, "v": "warm"}, {"id": 3, "v": "0"}, {"id": 4, "v": "5"}]


def sink(name, columns="id INT, n DOUBLE"):
    return f"""CREATE TABLE {name} ({columns})
        WITH ('connector' = 'filesystem', 'path' = '{name}', 'format' = 'parquet');\n"""


def place_of(text, script):
    """As an error names it, after the file's name."""
    before = script[: script.index(text)].split("\n")
    return f".sql:{len(before)}:{len(before[-1]) + 1}: "


@pytest.mark.parametrize(
    ("declared", "query", "culprit", "bad"),
    [
        ("", "SELECT id, 1 + CAST(v AS DOUBLE) FROM src", "CAST(v", 2),
        ("", "SELECT id, 100 / (id - 3) FROM src", "100 /", 3),
        ("", "SELECT id, 1 FROM src WHERE CAST(v AS INT) >= 0", "CAST(v", 2),
        (", n AS CAST(v AS DOUBLE)", "SELECT id, n FROM src", "CAST(v", 2),
        (
            ", t AS TO_TIMESTAMP_LTZ(CAST(v AS INT), 0), WATERMARK FOR t AS t",
            "SELECT id, 1 FROM src",
            "CAST(v",
            2,
        ),
        (
            ", t AS TO_TIMESTAMP_LTZ(id, 0), WATERMARK FOR t AS TO_TIMESTAMP_LTZ(9 / (id - 3), 0)",
            "SELECT id, 1 FROM src",
            "9 /",
            3,
        ),
    ],
    ids=["cast", "division", "where", "computed", "event-time", "watermark"],
)
def test_the_row_is_named_or_kept(inlet, kafka, declared, query, culprit, bad):
    topic = kafka.create_topic()
    topic.produce(*READINGS)
    script = topic.table("src", f"id INT, v STRING{declared}") + sink("dst")
    script += f"INSERT INTO dst {query};"
    error = error_of(inlet, script, "--catch-up")
    assert f"topic {topic}, partition 0, offset {bad - 1}: " in error
    assert place_of(culprit, script) in error
    assert "'inlet.dead-letter.path' keeps such records" in error

    inlet.run(script, "--catch-up", *KEEP)
    assert ids_in(inlet.directory / "dst") == [id for id in (1, 2, 3, 4) if id != bad]
    [letter] = letters(inlet)
    assert (json.loads(letter["raw"]), letter["offset"]) == (READINGS[bad - 1], bad - 1)
    assert place_of(culprit, script) in letter["error"]
    assert inlet.status()[0]["skipped_records"] == 1


def test_only_the_sink_whose_query_fails_goes_without_the_row(inlet, tmp_path):
    columns = "id INT, v STRING, t AS TO_TIMESTAMP_LTZ(9 / (id - 1), 0), WATERMARK FOR t AS t"
    script = f"""{json_table(tmp_path, columns, *READINGS)} {sink("numbers")} {sink("ids")}
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO numbers SELECT id, CAST(v AS DOUBLE) FROM src;
          INSERT INTO ids SELECT id, 0 FROM src;
        END;"""
    inlet.run(script, *KEEP)
    assert (ids_in(tmp_path / "numbers"), ids_in(tmp_path / "ids")) == ([3, 4], [2, 3, 4])
    of_source, of_sink = letters(inlet)
    assert (of_source["offset"], of_sink["offset"]) == (1, 2)
    assert "for table" not in of_source["error"]
    assert of_sink["error"].startswith("for table default_database.numbers: ")


def test_each_of_many_bad_rows_is_kept_once(inlet, tmp_path):
    rows = [{"id": id, "v": "warm" if id % 7 == 0 else "1"} for id in range(1000)]
    script = json_table(tmp_path, "id INT, v STRING", *rows) + sink("dst")
    inlet.run(script + "INSERT INTO dst SELECT id, CAST(v AS DOUBLE) FROM src;", *KEEP)
    assert letter_ids(inlet) == list(range(0, 1000, 7))
    assert ids_in(tmp_path / "dst") == [id for id in range(1000) if id % 7]


def test_a_bad_row_stays_out_of_an_aggregate(inlet, tmp_path):
    script = json_table(tmp_path, "id INT, v STRING", *READINGS, {"id": "five"}) + sink("dst")
    script += """SET 'execution.runtime-mode' = 'batch';
        INSERT INTO dst SELECT 0, SUM(CAST(v AS DOUBLE)) FROM src WHERE id > 1;"""
    assert ".json, line 5: " in error_of(inlet, script)
    inlet.run(script, *KEEP)
    assert read_parquet(tmp_path / "dst") == [{"id": 0, "n": 5}]
    assert [letter["offset"] for letter in letters(inlet)] == [2, 5]


def test_a_record_is_quoted_with_its_columns(inlet, tmp_path):
    script = json_table(tmp_path, "id INT, name STRING", {"name": "bob"})
    script += sink("dst", "id INT NOT NULL, name STRING") + "INSERT INTO dst SELECT * FROM src;"
    assert 'the record is: {"id":null,"name":"bob"}' in error_of(inlet, script)
