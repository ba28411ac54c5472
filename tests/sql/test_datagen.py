"""The connectors that need no server: datagen, print and blackhole."""

from datetime import UTC, datetime, timedelta

import pytest

from harness import read_parquet


def datagen(columns, options):
    pairs = "".join(f", '{key}' = '{value}'" for key, value in options.items())
    return f"CREATE TABLE t ({columns}) WITH ('connector' = 'datagen'{pairs});\n"


def sequence(column, start, end):
    keys = {"kind": "sequence", "start": start, "end": end}
    return {f"fields.{column}.{key}": value for key, value in keys.items()}


def test_the_shortest_sequence_ends_the_table_even_if_unused(inlet):
    options = sequence("a", -1, 100) | sequence("b", 8, 100) | sequence("c", 1, 3)
    script = datagen("a BIGINT, b STRING, c TINYINT", options) + "SELECT a, b FROM t;"
    assert inlet.query(script) == [{"a": -1, "b": "8"}, {"a": 0, "b": "9"}, {"a": 1, "b": "10"}]


def test_random_values_keep_to_their_options(inlet, tmp_path):
    columns = """i INT, d DOUBLE, m DECIMAL(5, 2), s STRING, v STRING, b BOOLEAN, ts TIMESTAMP(3),
        a ARRAY<INT>, r ROW<x SMALLINT>, p MAP<STRING, INT>, n INT"""
    fields = {
        **{"i.min": -2, "i.max": 2, "d.min": 0.5, "d.max": 1.5, "m.min": 1.01, "m.max": 1.03},
        **{"s.length": 4, "v.length": 3, "v.var-len": "true", "ts.max-past": "1 h"},
        **{"a.length": 2, "a.element.min": 7, "a.element.max": 7, "r.x.min": 9, "r.x.max": 9},
        **{"p.length": 20, "p.key.length": 1, "n.null-rate": 0.5},
    }
    options = {f"fields.{key}": value for key, value in fields.items()} | {"number-of-rows": 500}
    earliest = datetime.now(UTC).replace(tzinfo=None) - timedelta(hours=1, seconds=1)
    inlet.run(
        f"""{datagen(columns, options)} CREATE TABLE f ({columns})
        WITH ('connector' = 'filesystem', 'path' = '{tmp_path}/out', 'format' = 'parquet');
        INSERT INTO f SELECT * FROM t;""",
        env={"TZ": "UTC"},
    )
    rows = read_parquet(tmp_path / "out")
    assert len(rows) == 500
    assert {row["i"] for row in rows} == {-2, -1, 0, 1, 2}
    assert {str(row["m"]) for row in rows} == {"1.01", "1.02", "1.03"}
    assert {(len(row["s"]), len(row["v"])) for row in rows} == {(4, 1), (4, 2), (4, 3)}
    assert {row["b"] for row in rows} == {row["n"] is None for row in rows} == {True, False}
    for row in rows:
        assert 0.5 <= row["d"] <= 1.5
        assert earliest <= row["ts"] <= datetime.now(UTC).replace(tzinfo=None)
        assert (row["a"], row["r"]) == ([7, 7], {"x": 9})
        assert 1 <= len(row["p"]) <= 16  # Keys are one hexadecimal digit, and none is repeated.


def test_a_sequence_goes_on_after_a_crash(inlet, tmp_path):
    script = f"""{datagen("id INT", sequence("id", 1, 300) | {"rows-per-second": 300})}
        CREATE TABLE f (id INT)
        WITH ('connector' = 'filesystem', 'path' = '{tmp_path}/out', 'format' = 'parquet');
        SET 'execution.checkpointing.interval' = '50 ms';
        INSERT INTO f SELECT * FROM t;"""
    assert inlet.run(script, env={"INLET_CRASH_AT": "commit.done:1"}, check=False).exit_code < 0
    inlet.run(script)
    assert sorted(row["id"] for row in read_parquet(tmp_path / "out")) == list(range(1, 301))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fields.idd.min": 1}, "did you mean 'fields.id.min'?"),
        ({"fields.id.max": 200}, "must be from -128 to 127"),
        ({"fields.id.kind": "sequence"}, "fields.id.start"),
        ({"rows-per-second": 0}, "must be above 0"),
        ({"fields.s.length": 2**30}, "would be over 64 MB"),
        ({}, "--catch-up cannot end"),
    ],
)
def test_mistakes_are_named(inlet, options, message):
    script = f"""{datagen("id TINYINT, s STRING", options)}
        CREATE TABLE hole (id TINYINT, s STRING) WITH ('connector' = 'blackhole');
        INSERT INTO hole SELECT * FROM t;"""
    result = inlet.run(script, "--catch-up", check=False)
    assert result.exit_code == 1
    assert message in result.stderr


def test_print_shows_values_as_their_java_classes_do(inlet):
    cells = [
        ("BOOLEAN", "TRUE", "true"),
        ("INT", "CAST(NULL AS INT)", "null"),
        ("DOUBLE", "1e10", "1.0E10"),
        ("DECIMAL(5, 2)", "1.5", "1.50"),
        ("STRING", "'北京'", "北京"),
        ("BYTES", "x'01ff'", "[1, -1]"),
        ("DATE", "DATE '2026-03-05'", "2026-03-05"),
        ("TIME", "TIME '07:08:00'", "07:08"),
        ("TIMESTAMP(3)", "TIMESTAMP '2026-03-05 07:08:00.5'", "2026-03-05T07:08:00.500"),
        ("TIMESTAMP_LTZ(3)", "TO_TIMESTAMP_LTZ(60000, 3)", "1970-01-01T00:01:00Z"),
        ("ARRAY<INT>", "ARRAY[1, 2]", "[1, 2]"),
        ("MAP<STRING, INT>", "MAP['k', 1]", "{k=1}"),
        ("ROW<a INT, b STRING>", "ROW(1, 'x')", "+I[1, x]"),
    ]
    types, values, texts = zip(*cells, strict=True)
    columns = ", ".join(f"c{index} {type}" for index, type in enumerate(types))
    result = inlet.run(
        f"""CREATE TABLE p ({columns}) WITH ('connector' = 'print', 'print-identifier' = 'me');
        INSERT INTO p SELECT {", ".join(values)};"""
    )
    assert result.stdout == f"me> +I[{', '.join(texts)}]\n"


def test_standard_error_and_the_blackhole_leave_the_output_empty(inlet):
    result = inlet.run(
        f"""{datagen("id INT", sequence("id", 5, 5))}
        CREATE TABLE p (id INT) WITH ('connector' = 'print', 'standard-error' = 'true');
        CREATE TABLE hole (id INT) WITH ('connector' = 'blackhole');
        INSERT INTO p SELECT * FROM t; INSERT INTO hole SELECT * FROM t;"""
    )
    assert result.stdout == ""
    assert result.stderr.count("+I[5]\n") == 1
