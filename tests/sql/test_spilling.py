"""Bounded queries whose state is several times what the least memory limit leaves for it."""

import signal

import duckdb
import pytest

from harness import read_parquet
from harness.tables import file_table

ROWS = 400_000
COLUMNS = "id BIGINT, k BIGINT, name STRING, price DECIMAL(30, 2)"
GENERATE = f"""
    SELECT i AS id, (hash(i) % {ROWS})::BIGINT AS k, md5((i % 300000)::VARCHAR) AS name,
      (i % 1000 / 4)::DECIMAL(30, 2) AS price
    FROM range({ROWS}) r (i)"""

# Each query gives a few rows, and means the same in DuckDB.
QUERIES = {
    "groups": """SELECT COUNT(*) AS n, SUM(n * k) AS ks, MAX(least_name) AS name FROM (
        SELECT k, COUNT(*) AS n, MIN(name) AS least_name FROM t GROUP BY k) g""",
    "distinct": "SELECT COUNT(DISTINCT name) AS names, SUM(DISTINCT k) AS ks, COUNT(*) AS n FROM t",
    "join": """SELECT COUNT(*) AS n, COUNT(a.id) AS lefts, MAX(b.name) AS name,
        CAST(SUM((a.price + b.price) * 4) AS BIGINT) AS price
        FROM t a FULL JOIN t b ON a.id = b.k AND a.price <> b.price""",
    "join without keys": """SELECT x, COUNT(id) AS n, MAX(name) AS name, MIN(k) AS k
        FROM (VALUES (0), (9), (200)) v (x) LEFT JOIN t ON price < x GROUP BY x ORDER BY x""",
    "sort": f"SELECT id, name FROM t ORDER BY name DESC, id OFFSET {ROWS - 5} ROWS",
    "over": """SELECT SUM(r * k) AS total FROM (
        SELECT k, ROW_NUMBER() OVER (PARTITION BY name ORDER BY id DESC) AS r FROM t) o""",
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("spilled")
    with duckdb.connect(config={"threads": 1}) as connection:
        for half in (0, 1):
            rows = f"{GENERATE} WHERE i * 2 // {ROWS} = {half}"
            connection.execute(f"COPY ({rows}) TO '{directory}/{half}.parquet'")
    return directory


def script(data, query):
    table = file_table("t", COLUMNS, data, "parquet").replace("CREATE", "CREATE TEMPORARY")
    return f"{table} SET 'execution.runtime-mode' = 'batch'; {query}"


def small(scratch, parallelism=1):
    limit = "-Dinlet.memory.limit=128mb"
    return (limit, f"-Dio.tmp.dirs={scratch}", f"-Dparallelism.default={parallelism}")


@pytest.mark.parametrize("parallelism", [1, 2])
@pytest.mark.parametrize("name", QUERIES)
def test_results_are_duckdbs_and_nothing_is_left(inlet, data, tmp_path, name, parallelism):
    scratch = tmp_path / "scratch"
    rows = inlet.query(script(data, QUERIES[name]), *small(scratch, parallelism))
    assert rows == read_parquet(data, QUERIES[name])
    # The directory is made by the first spill.
    assert list(scratch.iterdir()) == []


def test_the_order_of_rows_does_not_depend_on_the_limit(inlet, data, tmp_path):
    query = """SELECT LISTAGG(name) AS names FROM (
        SELECT MOD(a.id, 5000) AS m, g.name FROM t a
        JOIN (SELECT k, FIRST_VALUE(name) AS name FROM t GROUP BY k) g ON a.id = g.k)
        GROUP BY m LIMIT 20"""
    scratch = tmp_path / "scratch"
    in_memory = inlet.query(script(data, query), f"-Dio.tmp.dirs={scratch}")
    assert not scratch.exists()
    assert inlet.query(script(data, query), *small(scratch)) == in_memory
    assert scratch.exists()


def test_an_unusable_directory_is_named(inlet, data, tmp_path):
    scratch = tmp_path / "a-file"
    scratch.touch()
    result = inlet.run(script(data, QUERIES["sort"]), *small(scratch), check=False)
    assert result.exit_code == 1
    assert f"working files in {scratch} cannot be used" in result.stderr
    assert "SET 'io.tmp.dirs'" in result.stderr


def test_a_query_that_is_stopped_leaves_nothing(inlet, data, tmp_path):
    scratch = tmp_path / "scratch"
    endless = """CREATE TABLE void (n BIGINT) WITH ('connector' = 'blackhole');
        INSERT INTO void SELECT COUNT(*) FROM t a JOIN t b ON a.name || b.name = 'none'"""
    job = inlet.start(script(data, endless), *small(scratch))
    job.until(lambda: any(scratch.glob("*/*")))
    job.send(signal.SIGINT)
    job.wait(check=False)
    assert inlet.status()[0]["state"] == "stopped"
    assert list(scratch.iterdir()) == []
