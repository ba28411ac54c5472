"""`inlet sql`, typed at through a terminal, and with the arguments of sql-client.sh."""

import re
import signal

import pytest

from harness import read_parquet
from harness.terminal import BACKSPACE, CTRL_C, CTRL_D, DOWN, LEFT, UP

PROMPT = "inlet>"
TABLES = """
CREATE TABLE ticks (tick_number BIGINT, 城市 STRING) WITH ('connector' = 'datagen',
  'rows-per-second' = '20', 'fields.城市.length' = '2');
CREATE TABLE archive (tick_number BIGINT) WITH ('connector' = 'filesystem', 'path' = 'archive',
  'format' = 'parquet');
"""


def await_prompt(shell):
    shell.until(lambda: shell.lines[-1] == PROMPT and not shell.echoes)


def open_shell(inlet, *arguments):
    shell = inlet.on_terminal("sql", *arguments)
    await_prompt(shell)
    return shell


def enter(shell, keys):
    """Types the keys and Enter, and gives the lines that the screen gained."""
    first = len(shell.lines) - 1
    shell.type(keys + "\r")
    shell.until(lambda: len(shell.lines) > first + 1)
    await_prompt(shell)
    return shell.lines[first:-1]


def expect_typed(shell, text):
    shell.until(lambda: shell.text.endswith(f"{PROMPT} {text}"))


@pytest.fixture
def shell(inlet):
    return open_shell(inlet, "embedded", "-i", inlet.script_file(TABLES))


def test_tables_align_with_chinese_text(shell):
    query = "SELECT * FROM (VALUES ('北京', 1), ('Oslo!', 250)) AS t(城市, n);"
    assert enter(shell, query)[1:] == [
        "+-------+-----+",
        "| 城市  |   n |",
        "+-------+-----+",
        "| 北京  |   1 |",
        "| Oslo! | 250 |",
        "+-------+-----+",
        "2 rows",
    ]


def test_an_earlier_line_of_a_statement_can_be_edited(shell):
    shell.type("SELECT 1\r+ 100 + 20 + 3")
    expect_typed(shell, "SELECT 1\n+ 100 + 20 + 3")
    shell.type(f"{UP}{BACKSPACE}4000{DOWN}")
    expect_typed(shell, "SELECT 4000\n+ 100 + 20 + 3")
    assert "| 4123 |" in enter(shell, "\x05 AS n;")


def test_enter_on_an_earlier_line_runs_the_whole_statement(shell):
    shell.paste("SELECT 6\n* 7 AS n;")
    shell.type(f"{UP}\r")
    shell.expect("SELECT 6\n* 7 AS n;\n+----+\n|  n |\n+----+\n| 42 |")


def test_a_semicolon_in_a_literal_does_not_end_the_statement(shell):
    assert "| 4 |" in enter(shell, "SELECT CHAR_LENGTH('a;\rb') AS n;")


def test_pasted_tabs_and_statements_wait_for_enter(shell):
    shell.paste("SELECT\t1 AS\ta;\nSELECT\t2 AS b;")
    output = enter(shell, "")
    assert "| 1 |" in output
    assert "| 2 |" in output


def test_history_lasts_and_holds_no_secret(inlet):
    first = open_shell(inlet)
    enter(first, "SELECT 6\r* 7 AS n;")
    enter(first, "SET 's3.secret-key' = 'hunter2';")
    first.type(CTRL_D)
    assert first.wait() == 0
    assert "hunter2" not in (inlet.directory / ".inlet_history").read_text()

    second = open_shell(inlet)
    assert "| 42 |" in enter(second, UP)


@pytest.mark.parametrize(
    ("keys", "completed"),
    [
        ("sele\t", "select"),
        ("SELECT SPLIT_IN\t", "SELECT SPLIT_INDEX"),
        ("SELECT * FROM ti\t", "SELECT * FROM ticks"),
        ("DESCRIBE default_database.ar\t", "DESCRIBE default_database.archive"),
        ("SELECT * FROM ticks t WHERE t.tick\t", "SELECT * FROM ticks t WHERE t.tick_number"),
        (f"SELECT 城 FROM ticks{LEFT * 11}\t", "SELECT 城市 FROM ticks"),
    ],
)
def test_tab_completes(shell, keys, completed):
    shell.type(keys)
    expect_typed(shell, completed)


def test_tab_lists_several_choices(shell):
    shell.type("SELECT * FROM default_database.\t")
    shell.expect("archive  ticks")
    expect_typed(shell, "SELECT * FROM default_database.")


def test_ctrl_c_ends_the_query_or_the_typing_and_not_the_shell(shell):
    shell.type("SELECT * FROM ticks;\r")
    shell.expect("tick_number | 城市")
    shell.type(CTRL_C)
    await_prompt(shell)
    shell.type("SELECT\rnonsense")
    expect_typed(shell, "SELECT\nnonsense")
    shell.type(CTRL_C)
    await_prompt(shell)
    assert "| 2 |" in enter(shell, "SELECT 2 AS n;")


def test_a_mistake_is_shown_and_the_shell_goes_on(shell):
    assert "did you mean 'ticks'" in "\n".join(enter(shell, "SELECT * FROM tics;"))
    assert any("SHOW JOBS" in line for line in enter(shell, "help"))
    shell.type("QUIT;\r")
    assert shell.wait() == 0


def test_an_insert_runs_in_the_background_until_it_is_stopped(inlet, shell):
    started = enter(shell, "INSERT INTO archive SELECT tick_number FROM ticks;")
    job = re.search(r"Job (\w+) runs in the background", started[-1])[1]
    assert any(job in line and "RUNNING" in line for line in enter(shell, "SHOW JOBS;"))
    assert "stopped" in enter(shell, f"STOP JOB '{job}';")[-1]
    assert any(job in line and "STOPPED" in line for line in enter(shell, "SHOW JOBS;"))
    assert len(read_parquet(inlet.directory / "archive")) == inlet.status()[0]["rows_read"] > 0


@pytest.mark.parametrize("way", ["quit", "SIGTERM"])
def test_leaving_commits_the_jobs_and_restores_the_terminal(inlet, shell, way):
    enter(shell, "INSERT INTO archive SELECT tick_number FROM ticks;")
    if way == "quit":
        shell.type("quit\r")
    else:
        shell.process.send_signal(signal.SIGTERM)
    assert shell.wait() == 0
    assert shell.echoes
    assert len(read_parquet(inlet.directory / "archive")) == inlet.status()[0]["rows_read"] > 0


def test_file_init_and_settings(inlet):
    init = inlet.script_file("CREATE VIEW epoch AS SELECT FROM_UNIXTIME(0) AS t")
    query = "SELECT * FROM epoch"
    flags = ["-i", init, "-Dtable.local-time-zone=Asia/Tokyo", "--output", "jsonl"]
    expected = [{"t": "1970-01-01 09:00:00"}]
    assert inlet.command("sql", *flags, "-f", inlet.script_file(query)).rows == expected
    assert inlet.command("sql", *flags, stdin=query).rows == expected


DEFAULTS = """\
tables: [] # empty list
functions: []
modules:
  - name: core
    type: core
  - name: myhive
    type: hive
catalogs:
  - name: myhive
    type: hive
    hive-conf-dir: {conf}
    default-database: default
execution:
  planner: blink
  type: batch
  result-mode: table
  parallelism: 3
  restart-strategy:
    type: fixed-delay
    attempts: 7
  current-catalog: myhive
  current-database: {database}
configuration:
  table.local-time-zone: Asia/Tokyo
deployment:
  response-timeout: 5000
  gateway-address: ""
"""


def test_a_defaults_file_gives_catalogs_and_settings(inlet, metastore, database):
    defaults = inlet.directory / "sql-client-defaults.yaml"
    text = DEFAULTS.format(conf=metastore.conf_dir, database=database)
    defaults.write_text(text, encoding="utf-8-sig", newline="\r\n")
    shell = open_shell(inlet, "embedded", "-d", defaults, "-D", "parallelism.default=2")
    assert any(database in line for line in enter(shell, "SHOW CURRENT DATABASE;"))
    assert any("hive" in line for line in enter(shell, "SHOW MODULES;"))
    settings = dict(re.findall(r"\| (\S+) +\| (\S+) +\|", "\n".join(enter(shell, "SET;"))))
    expected = {
        "execution.runtime-mode": "batch",
        "parallelism.default": "2",
        "restart-strategy.fixed-delay.attempts": "7",
        "table.local-time-zone": "Asia/Tokyo",
    }
    assert {key: settings.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tables:\n  - name: t\n", "d.yaml:2:5: tables in this file are not supported"),
        ("functions:\n  - name: f\n", "user-defined functions are not supported"),
        ("catalog:\n  - name: c\n", "did you mean 'catalogs'"),
        ("catalogs:\n  - type: hive\n", "d.yaml:2:5: each of 'catalogs' needs a 'name'"),
        ("execution:\n  current-database: nope\n", "d.yaml:2:21:"),
    ],
)
def test_a_mistake_in_a_defaults_file_is_placed(inlet, text, message):
    (inlet.directory / "d.yaml").write_text(text)
    result = inlet.command("sql", "-d", "d.yaml", stdin="SELECT 1", check=False)
    assert result.exit_code == 1
    assert message in result.stderr
