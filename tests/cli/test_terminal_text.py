"""Escape codes in users' data are shown as text on a terminal, and kept in files and pipes."""

import json

import pytest

CODE = "a\x1b[2Jb\x9b2Jc"
SHOWN = r"a\x1B[2Jb\xC2\x9B2Jc"
PRINT = "CREATE TABLE p (s STRING) WITH ('connector' = 'print'); INSERT INTO p SELECT s FROM t;"


@pytest.fixture
def table(inlet):
    (inlet.directory / "in").mkdir()
    (inlet.directory / "in" / "1").write_text(json.dumps({"n": 1, "s": CODE}))
    return """CREATE TABLE t (n INT, s STRING)
        WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json');"""


@pytest.mark.parametrize("statement", [PRINT, "SELECT s FROM t;"], ids=["print", "csv"])
def test_rows_act_on_no_terminal_and_keep_their_bytes_in_a_file(inlet, table, statement):
    script = inlet.script_file(table + statement)
    screen = inlet.on_terminal("run", script, "--output", "csv")
    assert screen.wait() == 0
    assert SHOWN in screen.text
    assert CODE in inlet.run(script, "--output", "csv").stdout


def test_the_shell_shows_rows_as_text(inlet, table):
    shell = inlet.on_terminal("sql", "-i", inlet.script_file(table), "--output", "csv")
    shell.expect("inlet>")
    shell.type("SELECT s FROM t;\r")
    shell.expect(SHOWN)


def test_a_partitions_name_is_text_in_the_log_and_the_status(inlet, table):
    script = (
        table.replace("'json'", "'json', 'source.monitor-interval' = '1 s'")
        + """
        CREATE TABLE lake (n INT, s STRING) PARTITIONED BY (s)
          WITH ('connector' = 'filesystem', 'path' = 'lake', 'format' = 'json',
            'sink.partition-commit.policy.kind' = 'success-file',
            'sink.partition-commit.delay' = '1 h');
        INSERT INTO lake SELECT * FROM t;"""
    )
    job = inlet.start(script, "-Dexecution.checkpointing.interval=100ms")
    job.until(lambda: "is waiting" in job.log)
    log = job.stop().stderr
    assert r"b\xC2\x9B2Jc" in log
    assert not {"\x1b", "\x9b"} & set(log)
    screen = inlet.on_terminal("status")
    assert screen.wait() == 0
    assert r"b\xC2\x9B2Jc is waiting" in screen.text
