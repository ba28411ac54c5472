"""Names, variables and settings files as real scripts have them."""

import pytest

from harness import read_parquet
from harness.tables import file_table


def error_of(inlet, script, *flags):
    result = inlet.run(script, *flags, check=False)
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr


def test_words_that_later_releases_of_flink_reserved_are_names(inlet):
    words = ["model", "hash", "distribution", "refresh", "resume", "separator", "statement"]
    table = file_table("model", ", ".join(f"{word} INT" for word in words), "t", "json")
    names = ", ".join(words)
    found = inlet.query(f"""{table} SET 'execution.runtime-mode' = 'batch';
        INSERT INTO model ({names}) VALUES ({", ".join("1" * len(words))});
        SELECT {names} FROM model hash WHERE hash.model = refresh ORDER BY model;""")
    assert found == [dict.fromkeys(words, 1)]


SINK = file_table("t", "s STRING, dt STRING", "out", "parquet")


@pytest.mark.parametrize(
    "script",
    [
        SINK.replace("'out'", "'${NAME}'") + "INSERT INTO t VALUES ('out', 'a');",
        SINK + "INSERT INTO t /*+ OPTIONS('path' = '${NAME}') */ VALUES ('out', 'a');",
        SINK + "INSERT INTO t VALUES ('${NAME}', 'a');",
        SINK
        + "INSERT INTO t SELECT * FROM (VALUES ('out', 'a')) AS v (s, dt) WHERE s = '${NAME}';",
        "SET 'pipeline.name' = '${NAME}';" + SINK + "INSERT INTO t VALUES ('out', 'a');",
    ],
)
def test_a_forgotten_variable_stops_the_script_until_it_is_given(inlet, script):
    assert "variable NAME has no value" in error_of(inlet, script)
    assert [path.name for path in inlet.directory.iterdir() if path.is_dir()] in ([], ["home"])
    inlet.run(script, vars={"NAME": "out"})
    assert read_parquet(inlet.directory / "out") == [{"s": "out", "dt": "a"}]


def test_text_that_only_looks_like_a_variable(inlet):
    script = f"""SET 'flink.hadoop.hadoop.tmp.dir' = '/tmp/${{user.name}}';
        {SINK.replace("s STRING", "s STRING COMMENT 'see ${DOCS}'")}
        INSERT INTO t VALUES ('${{x}}', REPLACE('${{x}} $y ${{1}}', '${{x}}', 'a'));"""
    assert "use --var 'x=${x}'" in error_of(inlet, script)
    inlet.run(script, "--var", "x=${x}")
    assert read_parquet(inlet.directory / "out") == [{"s": "${x}", "dt": "a $y ${1}"}]


def test_a_variable_in_a_settings_file_is_refused(inlet):
    path = inlet.directory / "flink-conf.yaml"
    path.write_text("env.log.dir: ${HOME}/log\nstate.checkpoints.dir: ${HDFS}/checkpoints\n")
    assert "flink-conf.yaml:2" in error_of(inlet, "SELECT 1", "--conf", str(path))


ZONE = "table.local-time-zone: Asia/Tokyo"
SAVED_SETTINGS = {
    "document marks": f"%YAML 1.2\n---\nparallelism.default: 2\n---\n{ZONE}\n...\n",
    "quotes": "parallelism.default: \"2\"\n'table.local-time-zone': 'Asia/Tokyo' # east\n",
    "no-break spaces": "parallelism.default:\xa02\xa0\ntable.local-time-zone:\xa0Asia/Tokyo\n",
    "CR": f"# Settings\rparallelism.default: 2\r{ZONE}\r",
    "nested": "rest:\n  port: 2\ntable:\n  dml-sync: true\n  local-time-zone: Asia/Tokyo\n",
    "long values": f"env.java.opts: >-\n  -Da=b\n  -XX:+C\nyarn.tags:\n- a\n- b\n{ZONE}\n",
}


@pytest.mark.parametrize("name", ["flink-conf.yaml", "config.yaml"])
@pytest.mark.parametrize("form", SAVED_SETTINGS)
def test_settings_files_as_people_save_them(inlet, name, form):
    (inlet.directory / name).write_bytes(SAVED_SETTINGS[form].encode())
    result = inlet.run("SELECT FROM_UNIXTIME(0, 'HH') AS h", "--conf", name, "--output", "jsonl")
    assert result.rows == [{"h": "09"}]
    assert "unknown" not in result.stderr


def test_an_indented_line_of_flink_conf_is_a_setting_of_its_own(inlet):
    path = inlet.directory / "flink-conf.yaml"
    path.write_text(f"env.java.opts:\n {ZONE}\n")
    assert inlet.query("SELECT FROM_UNIXTIME(0, 'HH') AS h", "--conf", str(path)) == [{"h": "09"}]
    path.write_text("rest.port: 8081\n state.checkpoints.dir=file:///tmp/checkpoints\n")
    assert "a setting is written 'key: value'" in error_of(inlet, "SELECT 1", "--conf", str(path))


def test_a_path_must_name_its_scheme_under_another_default(inlet):
    def script(path):
        table = file_table("t", "id INT", path, "parquet")
        return f"SET 'fs.default-scheme' = 'hdfs://127.0.0.1:1/'; {table} INSERT INTO t VALUES (1);"

    out = inlet.directory / "out"
    assert f"write 'hdfs://127.0.0.1:1{out}', or start it with file://" in error_of(
        inlet, script(out)
    )
    inlet.run(script(f"file://{out}"))
    assert read_parquet(out) == [{"id": 1}]
