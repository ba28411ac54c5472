"""The command line: flags, settings, output forms, `check`, `status` and the live line."""

import csv
import io
import re
import signal
import socket

import pytest

from harness import read_parquet
from harness.paths import ROOT

STREAM = """
CREATE TABLE ticks (n BIGINT, ts AS TIMESTAMP '2026-03-01 09:30:00.000',
  WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
CREATE TABLE archive (n BIGINT, dt STRING) PARTITIONED BY (dt) WITH ('connector' = 'filesystem',
  'path' = 'archive', 'format' = 'parquet', 'sink.partition-commit.policy.kind' = 'success-file',
  'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 d');
SET 'execution.checkpointing.interval' = '200 ms';
SET 'pipeline.name' = 'archiver';
INSERT INTO archive SELECT n, DATE_FORMAT(ts, 'yyyy-MM-dd') FROM ticks;
"""


def test_version_and_help(inlet):
    assert re.fullmatch(r"inlet \d+\.\d+\.\d+\n", inlet.command("--version").stdout)
    for command in ("run", "sql", "check", "status"):
        assert command in inlet.command("--help").stdout
        assert "--home" in inlet.command(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "subcommand"),
        (["run"], "FILE"),
        (["run", "a.sql", "--append", "--resume"], "excludes"),
        (["run", "a.sql", "--output", "xml"], "jsonl"),
        (["run", "a.sql", "-D", "parallelism.default"], "key=value"),
        (["run", "a.sql", "--var", "NOT_EXPORTED"], "not in the environment"),
        (["sql", "gateway"], "embedded"),
    ],
)
def test_wrong_usage_exits_2(inlet, arguments, message):
    result = inlet.command(*arguments, check=False)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_missing_script_is_named(inlet):
    result = inlet.command("run", "没有 this.sql", check=False)
    assert result.exit_code == 1
    assert "cannot read 没有 this.sql: No such file" in result.stderr


def test_a_script_without_a_statement_gets_a_warning(inlet):
    assert "holds no statement" in inlet.run("-- to do\n").stderr


def test_a_variable_stays_text(inlet):
    value = "x'; DROP TABLE t; -- ${B}"
    script = "SELECT '${A}' AS a, '${B}' AS b, '${C}' AS c"
    rows = inlet.query(script, "--var", "B", vars={"A": value}, env={"B": "from outside"})
    assert rows == [{"a": value, "b": "from outside", "c": "${C}"}]


def test_output_forms(inlet):
    script = """SELECT 'a,"b"' AS s, '' AS e, CAST(NULL AS INT) AS n, ARRAY[1, 2] AS a, 1.50 AS d"""
    assert inlet.run(script, "--output", "csv").stdout == 's,e,n,a,d\n"a,""b""","",,"[1, 2]",1.50\n'
    assert inlet.query(script) == [{"s": 'a,"b"', "e": "", "n": None, "a": [1, 2], "d": 1.5}]
    assert '| a,"b" |   | NULL | [1, 2] | 1.50 |\n' in inlet.run(script).stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("flink-conf.yaml", "# zone\n\ntable.local-time-zone: Asia/Tokyo  # east\n"),
        ("config.yaml", "table:\n  local-time-zone: 'Asia/Tokyo'\n"),
    ],
)
def test_set_beats_a_flag_which_beats_the_file(inlet, name, text):
    directory = inlet.directory / "配置 files"
    directory.mkdir()
    (directory / name).write_text(text, encoding="utf-8-sig", newline="\r\n")

    def hour(*flags, first=""):
        script = f"{first} SELECT FROM_UNIXTIME(0, 'HH') AS h"
        return inlet.query(script, *flags, env={"FLINK_CONF_DIR": directory})[0]["h"]

    flag = ("-D", "table.local-time-zone=Asia/Shanghai")
    assert hour() == "09"
    assert hour(*flag) == "08"
    assert hour(*flag, first="SET table.local-time-zone=UTC;") == "00"
    assert hour(*flag, first="SET table.local-time-zone=UTC; RESET;") == "08"


def test_settings_for_a_cluster_are_listed_once(inlet):
    log = inlet.run("SET 'taskmanager.memory.process.size' = '2g'; SELECT 1").stderr
    assert log.count("without effect in Inlet: taskmanager.memory.process.size") == 1


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("'inlet.memory.limt' = '1g'", "did you mean 'inlet.memory.limit'"),
        ("'execution.savepoint.path' = '/s'", "savepoints cannot be read"),
        ("'execution.checkpointing.interval' = 'often'", "execution.checkpointing.interval"),
    ],
)
def test_a_bad_setting_stops_the_script_before_it_starts(inlet, setting, message):
    result = inlet.run(f"SELECT 1;\nSET {setting};", check=False)
    assert (result.exit_code, result.stdout) == (1, "")
    assert ".sql:2:" in result.stderr
    assert message in result.stderr


def test_secrets_are_not_listed(inlet):
    rows = inlet.query("SET 's3.secret-key' = 'hunter2'; SET;")
    assert rows == [{"key": "s3.secret-key", "value": "******"}]


def test_check_reports_every_problem_and_changes_nothing(inlet):
    script = inlet.script_file("""CREATE DATABASE shop;
        CREATE TABLE t (id INT) WITH ('connector' = 'datagen', 'rows-per-secnd' = '1');
        SELEC 1;
        SELECT * FROM t;
        SELECT * FROM nowhere;
        CREATE TABLE f (id INT) WITH ('connector'='filesystem', 'path'='gone', 'format'='json');
        SELECT idd FROM f;
        SELECT id FROM f;
        SELECT id FROM t;
    """)
    result = inlet.command("check", script, check=False)
    assert result.exit_code == 1
    places = re.findall(r"^error: .*\.sql:(\d+):", result.stderr, re.MULTILINE)
    assert places == ["3", "2", "5", "7", "6"]
    assert "5 problems found" in result.stderr
    assert not inlet.home.exists()


def test_check_passes_a_good_script_without_running_it(inlet):
    assert "no problems found" in inlet.command("check", inlet.script_file(STREAM)).stderr
    assert not (inlet.directory / "archive").exists()


def test_check_tries_the_metastore(inlet):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        (inlet.directory / "hive-site.xml").write_text(
            "<configuration><property><name>hive.metastore.uris</name>"
            f"<value>thrift://{address}</value></property></configuration>"
        )
        script = inlet.script_file("CREATE CATALOG c WITH ('type' = 'hive', 'hive-conf-dir' = '.')")
        result = inlet.command("check", script, check=False)
    assert result.exit_code == 1
    assert address in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_commits_once_more_and_status_tells_what_waits(inlet, number):
    job = inlet.start(STREAM)
    job.until(lambda: "dt=2026-03-01 is waiting" in job.log)
    assert inlet.status()[0]["state"] == "running"
    job.send(number)
    result = job.wait()
    assert result.stdout == ""
    assert "\x1b" not in result.stderr

    [status] = inlet.status()
    assert (status["name"], status["state"]) == ("archiver", "stopped")
    assert status["rows_read"] == len(read_parquet(inlet.directory / "archive"))
    reason = "must pass 2026-03-02 00:00:00 (partition time + 'sink.partition-commit.delay' of 1 d)"
    assert reason in inlet.command("status").stdout
    lines = csv.DictReader(io.StringIO(inlet.command("status", "--output", "csv").stdout))
    assert [line["name"] for line in lines if reason in line["reason"]] == ["dt=2026-03-01"]


def test_a_terminal_shows_a_live_line(inlet):
    terminal = inlet.on_terminal("run", inlet.script_file(STREAM))
    pattern = r"\d+ rows/s \| lag .* \| watermark 2026-03-01 09:30:00 \| last commit .* ago"
    terminal.until(lambda: re.match(pattern, terminal.lines[-1]))
    terminal.type("\x03")
    assert terminal.wait() == 0
    assert "rows/s" not in terminal.text


def test_a_backlog_shows_a_bar(inlet):
    terminal = inlet.on_terminal(
        "run",
        inlet.script_file("""
            CREATE TABLE many (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '100000000',
              'rows-per-second' = '2000000');
            CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
            INSERT INTO nowhere SELECT n FROM many"""),
    )
    terminal.until(lambda: re.match(r"\[#*\.+\] +[1-9]\d?% ", terminal.lines[-1]))


def test_the_demo_commits_each_hour(inlet):
    rows = inlet.query(ROOT / "examples" / "demo.sql")
    assert [(row["hr"], row["orders"]) for row in rows] == [(f"{h:02}", 3600) for h in range(9, 15)]


def test_the_reference_is_current(inlet):
    written = (ROOT / "docs" / "reference.md").read_text()
    assert written == inlet.command("reference").stdout, "run `make docs`"


def test_no_block_comes_from_another_heap_than_it_goes_back_to(inlet):
    loader = inlet.command("--version", env={"LD_DEBUG": "bindings", "LD_BIND_NOW": 1}).stderr
    bound = re.findall(r" to (\S+) \[0\]: normal symbol `(\w+)'", loader)
    functions = {"malloc", "calloc", "realloc", "free", "valloc", "pvalloc"}
    functions |= {"aligned_alloc", "memalign", "posix_memalign", "__libc_memalign"}
    in_glibc = {library.endswith("/libc.so.6") for library, name in bound if name in functions}
    assert len(in_glibc) == 1
