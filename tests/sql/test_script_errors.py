"""Mistakes in a script, and scripts as people save and paste them."""

import pytest

SCRIPT = """\
-- Orders by day.
SET table.sql-dialect=hive;
CREATE TABLE orders (buyer STRING, amount DOUBLE)
PARTITIONED BY (dt STRING) STORED AS parquet;
SET table.sql-dialect=default;
SET execution.runtime-mode = batch;
INSERT INTO orders VALUES ('李雷', 1.5, 'monday');
SELECT buyer, amount * 2 AS twice FROM orders WHERE dt = 'monday';
"""


def save(inlet, content):
    path = inlet.directory / "订 单.sql"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def fail(inlet, content):
    result = inlet.run(save(inlet, content), check=False)
    assert (result.exit_code, result.stdout) == (1, "")
    assert not inlet.table_directory("orders").exists()
    return result.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "place", "message"),
    [
        ("SELECT", "SELCT", "8:1", "did you mean 'SELECT'?"),
        ("FROM", "FORM", "8:35", "did you mean 'FROM'?"),
        ("DOUBLE", "DOUBEL", "3:43", "did you mean 'DOUBLE'?"),
        ("parquet", "parqet", "4:38", "did you mean 'PARQUET'?"),
        ("amount * 2", "amuont * 2", "8:15", "did you mean 'amount'?"),
        ("FROM orders", "FROM order_s", "8:40", "did you mean 'orders'?"),
        ("amount * 2", "UPER(buyer)", "8:15", "did you mean 'UPPER'?"),
        ("'monday');", "'monday')", "8:1", "is a semicolon missing"),
        ("1.5, ", "1.5\uff0c", "7:37", "full-width comma"),
        ("= 'monday'", "= \u2018monday\u2019", "8:58", "curly quote"),
    ],
)
def test_a_mistake_has_its_place_and_stops_the_whole_script(inlet, right, wrong, place, message):
    log = fail(inlet, SCRIPT.replace(right, wrong))
    assert f"订 单.sql:{place}: " in log
    assert message in log


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_caret_stands_under_the_mistake(inlet, start, end):
    log = fail(inlet, f"{start}SELECT '中文',\tnope{end}FROM (VALUES (1));{end}")
    assert ".sql:1:14: " in log
    assert log.splitlines()[-2:] == [
        "  1 | SELECT '中文', nope",
        "    |                ^~~~",
    ]


def test_check_reports_every_syntax_error(inlet):
    path = save(inlet, "SELEC 1;\nSELECT 1;\nSELECT (;\n")
    result = inlet.command("check", path, check=False)
    assert result.exit_code == 1
    assert [f"{path}:{line}:" in result.stderr for line in (1, 2, 3)] == [True, False, True]


SAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs and blank lines": lambda text: text.replace(" ", "\t").replace("\n", " \n\n"),
    "no last semicolon": lambda text: text.rstrip(";\n"),
    "lower case": str.lower,
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "ideographic indent": lambda text: text.replace("\n", "\u3000\n\u3000\u200b"),
    "joined files": lambda text: text.replace("\nINSERT", ";\n\ufeffINSERT"),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_script_is_saved_does_not_matter(inlet, form):
    assert inlet.query(save(inlet, SAVED[form](SCRIPT))) == [{"buyer": "李雷", "twice": 3.0}]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_another_encoding_is_named(inlet, encoding):
    log = fail(inlet, SCRIPT.encode(encoding))
    assert "is not UTF-8" in log
    assert "save it as UTF-8" in log


def test_an_insert_that_a_comment_swallowed_is_reported(inlet):
    log = inlet.run(save(inlet, SCRIPT.replace("INSERT", "-- Load it. INSERT"))).stderr
    assert ".sql:7:13: the script's only INSERT is inside a comment" in log
    assert "only INSERT" not in inlet.run(SCRIPT + "-- INSERT INTO orders VALUES (1);").stderr


def test_deep_nesting_is_refused(inlet):
    assert inlet.query(f"SELECT {'ABS(' * 200}1{')' * 200} AS a") == [{"a": 1}]
    assert "more than 256 levels deep" in fail(inlet, "SELECT " + "(" * 100_000)
