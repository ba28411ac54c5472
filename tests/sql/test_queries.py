"""Planning: what is read, what is refused, and bounded queries beside DuckDB's answers."""

import json
import random
from collections import Counter

import duckdb
import pytest

BATCH = "SET 'execution.runtime-mode' = 'batch';\n"
STREAM = """
CREATE TABLE clicks (
  id BIGINT, page STRING, tags ARRAY<INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS ts
) WITH ('connector' = 'datagen', 'fields.tags.length' = '2');
CREATE TABLE void (id BIGINT) WITH ('connector' = 'blackhole');
"""
SMALL = "CREATE VIEW v (id, name) AS VALUES (1, 'a'), (2, 'b');\n"


def table(name, columns, path, format="json", clauses=""):
    options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = '{format}'"
    return f"CREATE TABLE {name} ({columns}) {clauses} WITH ({options});\n"


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def values(rows):
    return Counter(tuple(row.values()) for row in rows)


def error_of(inlet, script):
    result = inlet.run(script, check=False)
    assert result.exit_code == 1
    return result.stderr


# Valid in both dialects, with the same meaning.
BESIDE_DUCKDB = {
    "groups": [
        "SELECT k, s, COUNT(*), COUNT(x), SUM(x), MIN(s), MAX(x) FROM a GROUP BY k, s",
        "SELECT k, COUNT(DISTINCT x), SUM(DISTINCT x), SUM(x) FILTER (WHERE s = 'p') FROM a "
        "GROUP BY k HAVING COUNT(*) > 20 AND k <> 3",
        "SELECT k + 1, (k + 1) * 2, SUM(x + id) FROM a GROUP BY k + 1",
        "SELECT k, s, COUNT(k), GROUPING(s, k) FROM a GROUP BY CUBE (k, s) HAVING k IS NULL",
        "SELECT x, k, s, SUM(id) FROM a GROUP BY x, GROUPING SETS ((k, s), (k), ())",
        "SELECT DISTINCT k, s FROM a",
        "SELECT COUNT(*), MAX(x) FROM a WHERE id < 0",
        "SELECT n FROM (SELECT COUNT(*) AS n FROM a) t WHERE 1 = 0",
    ],
    "joins": [
        f"SELECT a.id, b.id FROM a {kind} JOIN b ON {condition} WHERE {kept}"
        for kind in ("INNER", "LEFT", "RIGHT", "FULL")
        for condition, kept in (
            ("a.k = b.k AND a.x > b.x", "TRUE"),
            ("a.x = b.x + 1 AND a.s = 'p' AND b.s = 'q'", "a.k IS NULL OR a.k < 4"),
            ("a.x IS NOT DISTINCT FROM b.x", "COALESCE(b.k, 0) < 3 AND COALESCE(a.k, 0) < 3"),
            ("a.id < b.id - 50 OR a.id = b.k", "b.s IS NULL"),
        )
    ]
    + [
        "SELECT k, s, a.id, b.id FROM a FULL JOIN b USING (k, s) WHERE a.x IS NULL",
        "SELECT COUNT(*) FROM a, b, b AS c WHERE a.k = b.k AND b.x = c.x",
        "WITH t AS (SELECT k, SUM(x) AS n FROM a GROUP BY k) "
        "SELECT l.k, r.k FROM t l JOIN t r ON l.n < r.n WHERE l.k > 2",
    ],
    "subqueries": [
        "SELECT id, x IN (SELECT x FROM b), x NOT IN (SELECT x FROM b WHERE x > 0) FROM a",
        "SELECT id, x IN (SELECT x FROM b WHERE b.k = a.k) FROM a",
        "SELECT id FROM a WHERE x NOT IN (SELECT x FROM b WHERE b.s = a.s AND b.id < 9)",
        "SELECT id, x > ALL (SELECT x FROM b WHERE b.k = a.k), x < SOME (SELECT k FROM b) FROM a",
        "SELECT id FROM a WHERE s = 'p' OR EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND b.x > a.x)",
        "SELECT id, (SELECT COUNT(*) FROM b WHERE b.x < a.x), "
        "(SELECT MAX(x) + a.id FROM b WHERE b.k = a.k OR a.k IS NULL) FROM a",
        "SELECT id, (SELECT id FROM b WHERE b.k = a.k ORDER BY id DESC LIMIT 1 OFFSET 1) FROM a",
        "SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND "
        "NOT EXISTS (SELECT 1 FROM b AS c WHERE c.x = a.x AND c.s = b.s))",
        "SELECT k, SUM(x) FROM a GROUP BY k HAVING SUM(x) > (SELECT SUM(x) FROM b WHERE b.k = a.k)",
        "SELECT id, (SELECT SUM(y) FROM (SELECT x AS y FROM b WHERE b.k = a.k "
        "UNION ALL SELECT k FROM b WHERE b.s = a.s) u) FROM a",
        "SELECT b.id, t.s, t.n FROM b LEFT JOIN LATERAL "
        "(SELECT s, COUNT(*) AS n FROM a WHERE a.x = b.x GROUP BY s) t ON TRUE",
    ],
    "sets": [
        f"SELECT k, s FROM a WHERE id < 90 {operation} SELECT k, s FROM b"
        for operation in (
            "UNION",
            "UNION ALL",
            "INTERSECT",
            "INTERSECT ALL",
            "EXCEPT",
            "EXCEPT ALL",
        )
    ]
    + ["SELECT y FROM (SELECT x AS y FROM a UNION ALL SELECT id FROM b) t WHERE y > 15"],
    "over": [
        "SELECT id, ROW_NUMBER() OVER (PARTITION BY k ORDER BY x NULLS LAST, id), RANK() OVER w, "
        "DENSE_RANK() OVER w FROM a WINDOW w AS (PARTITION BY s ORDER BY x DESC NULLS FIRST)",
        "SELECT id, LAG(x) OVER w, LEAD(x, 2, -1) OVER w, NTILE(7) OVER w, NTILE(40) OVER w FROM a "
        "WINDOW w AS (PARTITION BY k ORDER BY id)",
        "SELECT k, SUM(SUM(x)) OVER (ORDER BY k NULLS FIRST) FROM a GROUP BY k",
        "SELECT * FROM (SELECT id, k, COUNT(*) OVER (PARTITION BY k) AS n FROM a) t "
        "WHERE k > 2 AND id < 50",
    ]
    + [
        "SELECT id, SUM(x) OVER w, MIN(s) OVER w, MAX(k) OVER w, COUNT(DISTINCT k) OVER w FROM a "
        f"WINDOW w AS (PARTITION BY s {frame})"
        for frame in (
            "ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING",
            "ORDER BY id ROWS BETWEEN 3 FOLLOWING AND UNBOUNDED FOLLOWING",
            "ORDER BY x NULLS FIRST RANGE BETWEEN 3 PRECEDING AND CURRENT ROW",
            "ORDER BY x DESC NULLS LAST RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING",
        )
    ],
    "order": [
        "SELECT id FROM a ORDER BY s DESC NULLS FIRST, x + k NULLS LAST, id LIMIT 20 OFFSET 5",
        "SELECT * FROM (SELECT id, x FROM a ORDER BY id DESC LIMIT 30) t WHERE x > 0",
        "SELECT k, COUNT(*) AS n FROM a GROUP BY k ORDER BY n, 1 NULLS FIRST LIMIT 3",
    ],
}


@pytest.mark.parametrize(("batch_rows", "tasks"), [(7, 1), (8192, 1), (5, 3)])
@pytest.mark.parametrize("family", BESIDE_DUCKDB)
def test_bounded_queries_agree_with_duckdb(inlet, tmp_path, family, batch_rows, tasks):
    chance = random.Random(batch_rows)

    def pick(choices):
        return None if chance.random() < 0.15 else chance.choice(choices)

    script = BATCH
    duck = duckdb.connect()
    for name, count in {"a": 200, "b": 60}.items():
        rows = [
            {"id": n, "k": pick(range(8)), "x": pick(range(-5, 20)), "s": pick(["p", "q", "é", ""])}
            for n in range(count)
        ]
        for task in range(tasks):
            write_lines(tmp_path / name / f"{task}.json", rows[task::tasks])
        script += table(name, "id BIGINT, k INT, x INT, s STRING", tmp_path / name)
        duck.read_json(f"{tmp_path / name}/*.json").create(name)
    queries = BESIDE_DUCKDB[family]
    for number, query in enumerate(queries):
        script += f"SELECT {number} AS query_number, q.* FROM ({query}) q;\n"

    answers = inlet.query(
        script, f"-Dinlet.batch.rows={batch_rows}", f"-Dparallelism.default={tasks}"
    )

    for number, query in enumerate(queries):
        ours = [tuple(row.values())[1:] for row in answers if row["query_number"] == number]
        assert Counter(ours) == Counter(duck.execute(query).fetchall()), query


def test_only_the_partitions_that_match_are_opened(inlet, tmp_path):
    write_lines(tmp_path / "t/dt=a/hr=9/f", [{"id": 1}])
    write_lines(tmp_path / "t/dt=a/hr=10/f", [{"id": 2}])
    write_lines(tmp_path / "t/dt=b/hr=10/f", [{"id": "not a number"}])
    setup = table(
        "t", "id INT, dt STRING, hr INT", tmp_path / "t", "json", "PARTITIONED BY (dt, hr)"
    )
    setup += SMALL + "CREATE VIEW renamed AS SELECT id + 0 AS n, dt AS d, hr FROM t;\n"

    assert "not a number" in error_of(inlet, setup + "SELECT id FROM t WHERE hr > 9")
    assert inlet.query(
        setup
        + "SELECT n FROM renamed WHERE n > 0 AND UPPER(d) = 'A' AND hr > 9;"
        + "SELECT name FROM v JOIN t ON v.id = t.id WHERE dt < 'b' AND hr = 9;"
        + "SELECT SUM(id) AS total FROM t GROUP BY dt HAVING dt = 'a';"
    ) == [{"n": 2}, {"name": "a"}, {"total": 3}]


def test_explain_shows_what_is_read(inlet, tmp_path):
    columns = "id INT, note STRING, n INT, dt STRING, twice AS n * 2, loud AS UPPER(note)"
    script = table("t", columns, tmp_path, "json", "PARTITIONED BY (dt)")
    [row] = inlet.query(script + "EXPLAIN SELECT SUM(twice) FROM t WHERE dt = 'a'")
    [plan] = row.values()
    assert "Scan default_database.t columns=[n, dt] partitions=[(dt = 'a')]" in plan
    assert "UPPER" not in plan


def test_a_filter_guards_what_comes_after_it(inlet, tmp_path):
    path = write_lines(tmp_path / "in.json", [{"s": "12"}, {"s": "x"}])
    script = table("t", "s STRING, n AS CAST(s AS INT), digits AS IS_DIGIT(s)", path)
    assert inlet.query(
        script
        + "SELECT n FROM t WHERE digits;"
        + "SELECT s FROM (SELECT * FROM t WHERE digits) WHERE CAST(s AS INT) > 1;"
    ) == [{"n": 12}, {"s": "12"}]


def test_a_statement_set_reads_a_table_once(inlet, tmp_path):
    script = (
        "CREATE TABLE dice (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '100');"
        + table("whole", "n BIGINT", tmp_path / "whole")
        + table("halves", "n BIGINT, p STRING", tmp_path / "halves", "json", "PARTITIONED BY (p)")
        + """EXECUTE STATEMENT SET BEGIN
               INSERT INTO whole SELECT n FROM dice;
               INSERT INTO halves PARTITION (p = 'low') SELECT n FROM dice WHERE n < 0;
               INSERT INTO halves PARTITION (p = 'high') SELECT n FROM dice WHERE n >= 0;
             END;
             SELECT COUNT(*) AS n, COUNT(DISTINCT p) AS p FROM whole JOIN halves USING (n);"""
    )
    assert inlet.query(script) == [{"n": 100, "p": 2}]


def test_hives_dialect_has_hives_rules(inlet):
    rows = inlet.query("""
        CREATE VIEW carts (id, tags) AS VALUES (7, ARRAY['1', 'x']);
        SET table.sql-dialect = hive;
        CREATE TABLE tagged (half DOUBLE, head STRING, tag INT) STORED AS parquet;
        INSERT INTO TABLE tagged
          SELECT C.ID / 2, Tags[0], tag FROM carts c LATERAL VIEW explode(tags) t AS tag;
        SELECT * FROM tagged;""")
    assert values(rows) == Counter([(3.5, "1", 1), (3.5, "1", None)])


def test_limit_ends_a_query_of_a_stream(inlet):
    rows = inlet.query(
        STREAM
        + """WITH tagged AS (SELECT id, tag, ts FROM clicks, UNNEST(tags) AS t (tag))
             SELECT 'window' AS origin
             FROM TABLE(TUMBLE(TABLE tagged, DESCRIPTOR(ts), INTERVAL '1' HOUR))
             WHERE window_end > ts
             UNION ALL SELECT page FROM clicks WHERE page IS NULL
             LIMIT 5"""
    )
    assert rows == [{"origin": "window"}] * 5


@pytest.mark.parametrize(
    ("query", "message", "place"),
    [
        ("SELECT id FROM clicks ORDER BY page", "ORDER BY needs a LIMIT", "page"),
        (
            "SELECT COUNT(*) OVER (ORDER BY id) FROM clicks",
            "COUNT with OVER needs ORDER BY",
            "COUNT",
        ),
        ("SELECT LEAD(id) OVER (ORDER BY ts) FROM clicks", "LEAD with OVER cannot see", "LEAD"),
    ],
)
def test_what_a_stream_cannot_do_is_refused_at_its_place(inlet, query, message, place):
    statement = f"EXPLAIN {query};"
    script = STREAM + statement
    where = f":{len(script.splitlines())}:{statement.index(place) + 1}"
    assert f"{where}: on a stream {message}" in error_of(inlet, script)


def test_changes_keep_their_kinds_or_are_refused(inlet, tmp_path):
    old, new, other = {"id": 1, "n": 5}, {"id": 1, "n": 6}, {"id": 2, "n": 7}
    changes = [
        {"op": "c", "after": old},
        {"op": "c", "after": other},
        {"op": "u", "before": old, "after": new},
        {"op": "d", "before": other},
    ]
    columns = "id INT, n INT"
    setup = (
        table("changes", columns, write_lines(tmp_path / "in.json", changes), "debezium-json")
        + table("copy", columns, tmp_path / "copy", "debezium-json")
        + table("plain", columns, tmp_path / "plain")
    )
    log = error_of(inlet, setup + "INSERT INTO plain SELECT * FROM changes")
    assert "default_database.plain is append-only" in log
    assert "'execution.runtime-mode' = 'batch'" in log

    rows = inlet.query(
        setup
        + "INSERT INTO copy SELECT id, m FROM changes, UNNEST(ARRAY[n, -n]) AS t (m) WHERE m <> 5 "
        + "UNION ALL VALUES (9, 9);"
        + BATCH
        + "INSERT INTO plain SELECT * FROM copy; SELECT * FROM plain;"
    )
    assert values(rows) == Counter([(1, 6), (1, -6), (9, 9)])


@pytest.mark.parametrize(
    ("statement", "is_normalised"),
    [
        ("SELECT id FROM users WHERE id > 1", False),
        ("SELECT id FROM users WHERE name = 'a'", True),
        ("INSERT INTO copy SELECT * FROM users WHERE id > 1", True),
    ],
)
def test_upserts_get_old_rows_where_those_are_needed(inlet, tmp_path, statement, is_normalised):
    users = """CREATE TABLE users (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH (
      'connector' = 'upsert-kafka', 'topic' = 'users', 'key.format' = 'json',
      'value.format' = 'json', 'properties.bootstrap.servers' = '127.0.0.1:1');"""
    copy = table("copy", "id INT, name STRING", tmp_path / "copy", "debezium-json")
    [row] = inlet.query(users + copy + "EXPLAIN " + statement)
    assert ("ChangelogNormalize" in row["result"]) == is_normalised


def test_the_length_enforcer_cuts_what_a_source_lets_through(inlet, tmp_path):
    path = write_lines(tmp_path / "in.json", [{"s": "Paris"}])
    script = table("t", "s VARCHAR(2)", path) + table("u", "s VARCHAR(3)", tmp_path / "u")
    assert values(
        inlet.query(
            script
            + "INSERT INTO u SELECT s FROM t;"
            + "SET 'table.exec.sink.type-length-enforcer' = 'TRIM_PAD';"
            + "INSERT INTO u SELECT s FROM t; SELECT s FROM u;"
        )
    ) == Counter([("Paris",), ("Par",)])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELECT nme FROM v", "unknown column 'nme'; did you mean 'name'?"),
        ("SELECT v.ID FROM v", "unknown column 'ID' in 'v'; did you mean 'id'?"),
        ("SELECT id FROM v, v AS w", "column 'id' is ambiguous; write v.id or w.id"),
        ("SELECT id, name FROM v GROUP BY id", "column 'name' is not grouped"),
        ("SELECT id FROM v WHERE RANK() OVER (ORDER BY id) = 1", "OVER is not allowed in WHERE"),
        ("SELECT (SELECT id FROM v) FROM v", "gave more than one row"),
        ("SELECT * FROM v, LATERAL TABLE(split(name))", "table function SPLIT is not supported"),
        ("INSERT INTO void SELECT * FROM v", "gives 2 columns, but default_database.void takes 1"),
        ("INSERT INTO void SELECT name FROM v", "column 1 of the query does not fit column 'id'"),
        ("INSERT INTO void (di) VALUES (1)", "unknown column 'di' in default_database.void"),
        ("INSERT INTO void PARTITION (id = 1) VALUES (1)", "'id' is not a partition key"),
        ("INSERT OVERWRITE void VALUES (1)", "INSERT OVERWRITE"),
        (
            "CREATE VIEW w AS SELECT * FROM v; DROP VIEW v; ALTER VIEW w RENAME TO v; TABLE v",
            "reads itself",
        ),
        (BATCH + "SELECT id FROM clicks", "cannot be read in batch mode"),
    ],
)
def test_mistakes_are_named(inlet, statement, message):
    assert message in error_of(inlet, STREAM + SMALL + statement)


@pytest.mark.parametrize(
    ("body", "count"),
    [("SELECT * FROM {0} UNION ALL SELECT * FROM {0}", 60), ("SELECT id + 1 AS id FROM {0}", 5000)],
    ids=["doubling", "deep"],
)
def test_a_plan_past_the_limits_is_refused(inlet, body, count):
    tables = ", ".join(f"t{n + 1} AS ({body.format(f't{n}')})" for n in range(count))
    script = f"WITH t0 AS (SELECT 1 AS id), {tables} SELECT * FROM t{count}"
    assert "the query is too large" in error_of(inlet, script)


@pytest.mark.parametrize("mode", ["batch", "streaming"])
def test_patterns_and_temporal_joins_of_bounded_input(inlet, tmp_path, mode):
    rows = [
        {"k": "a", "v": v, "ts": f"2026-03-05 00:00:0{at}"} for at, v in ((3, 9), (1, 2), (2, 4))
    ]
    path = write_lines(tmp_path / "in.json", rows)
    columns = "k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
    script = f"""SET 'execution.runtime-mode' = '{mode}'; {table("t", columns, path)}
        {table("r", f"{columns}, PRIMARY KEY (k) NOT ENFORCED", path)}
        SELECT rise FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES B.v - A.v AS rise
          PATTERN (A B) DEFINE B AS B.v > A.v);
        SELECT t.v * r.v FROM t JOIN r FOR SYSTEM_TIME AS OF t.ts ON t.k = r.k;"""
    assert values(inlet.query(script)) == Counter([(2,), (5,), (4,), (16,), (81,)])
