"""Hive's table functions and list aggregates, against Hive's own classes run by Spark."""

import json

import pytest

from harness import unique_name, visible_files

DOCUMENTS = [
    '{"a": "x", "b": 7}',
    '{"a": {"k": [1, 2.50, "é\\n"]}, "b": [null, {}]}',
    '{"a": null, "b": true}',
    '{"a": 1e3, "b": 123456789012345678901234567890}',
    '{"a": "first", "a": "last", "B": 1}',
    '{"a": "tab\there", "b": "\\q\\u0041"}',
    '{"a": 1} trailing',
    '{"a": 1, "b":',
    "[1, 2]",
    "7",
    "",
    None,
]
ROWS = [
    {"id": 1, "tags": ["a", None, "b", "a"], "counts": {"x": 1, "y": None}, "pairs": [{"n": 1}]},
    {"id": 2, "tags": [], "counts": {}, "pairs": [None]},
    {"id": 3, "tags": None, "counts": None, "pairs": None},
    {"id": 4, "tags": ["c"], "counts": {"z": 3}, "pairs": []},
    *({"id": 10 + number, "doc": doc} for number, doc in enumerate(DOCUMENTS)),
]
COLUMNS = "id INT, doc STRING, tags ARRAY<STRING>, counts MAP<STRING, INT>, pairs ARRAY<ROW<n INT>>"
HIVE_CLASSES = {
    "json_tuple": "GenericUDTFJSONTuple",
    "explode": "GenericUDTFExplode",
    "posexplode": "GenericUDTFPosExplode",
    "concat_ws": "GenericUDFConcatWS",
    "collect_list": "GenericUDAFCollectList",
    "collect_set": "GenericUDAFCollectSet",
}
QUERIES = [
    "SELECT id, a, b FROM t LATERAL VIEW json_tuple(doc, 'a', 'b') j AS a, b",
    "SELECT json_tuple(doc, 'b', 'c') AS (b, c) FROM t",
    "SELECT id, tag FROM t LATERAL VIEW explode(tags) e AS tag",
    "SELECT id, col FROM t LATERAL VIEW OUTER explode(tags) e",
    "SELECT id, k, v FROM t LATERAL VIEW OUTER explode(counts) e AS k, v",
    "SELECT id, pair.n FROM t LATERAL VIEW explode(pairs) e AS pair",
    "SELECT id, pos, val FROM t LATERAL VIEW OUTER posexplode(tags) e",
    "SELECT explode(counts) FROM t",
    "SELECT explode(tags) AS tags FROM t WHERE size(tags) > 1",
    "SELECT tag, k FROM t LATERAL VIEW explode(tags) e AS tag"
    " LATERAL VIEW explode(counts) f AS k, v",
    "SELECT id, concat_ws('-', tags) AS one, concat_ws('', 'x', tags, doc, tags) AS many FROM t",
    "SELECT id, collect_list(tag) AS every, collect_set(tag) AS once"
    " FROM t LATERAL VIEW OUTER explode(tags) e AS tag WHERE id < 9 GROUP BY id",
    "SELECT collect_set(id) AS ids FROM t WHERE id < 0",
]


def in_order(rows):
    present = [{name: value for name, value in row.items() if value is not None} for row in rows]
    return sorted(present, key=lambda row: json.dumps(row, sort_keys=True))


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.json").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return f"""CREATE TABLE t ({COLUMNS})
        WITH ('connector' = 'filesystem', 'path' = '{tmp_path}/t.json', 'format' = 'json');"""


def test_results_are_those_of_hives_classes(inlet, spark, table, tmp_path):
    view = unique_name("t")
    columns = COLUMNS.replace("ROW<n INT>", "STRUCT<n: INT>")
    spark.sql(
        f"CREATE TEMPORARY VIEW {view} ({columns}) USING json OPTIONS (path '{tmp_path}/t.json')"
    )
    for name, java in HIVE_CLASSES.items():
        spark.sql(
            f"CREATE OR REPLACE TEMPORARY FUNCTION hive_{name}"
            f" AS 'org.apache.hadoop.hive.ql.udf.generic.{java}'"
        )
    for query in QUERIES:
        theirs = query.replace("FROM t", f"FROM {view}")
        for name in HIVE_CLASSES:
            theirs = theirs.replace(f" {name}(", f" hive_{name}(")
        ours = inlet.query(f"{table} SET table.sql-dialect = hive; {query};")
        assert in_order(ours) == in_order(spark.sql(theirs)), query


def test_lateral_table_is_lateral_view(inlet, table):
    rows = inlet.query(f"""{table}
        SELECT id, tag, a FROM t LEFT JOIN LATERAL TABLE(explode(tags)) AS e(tag) ON TRUE,
          LATERAL TABLE(json_tuple(doc, 'a')) AS j(a) WHERE id IN (2, 4, 10) ORDER BY id;
        SET table.sql-dialect = hive;
        CREATE VIEW v AS SELECT id, pair FROM t LATERAL VIEW explode(pairs) e AS pair;
        SET table.sql-dialect = default;
        SELECT v.pair.n FROM v WHERE id = 1;
        SELECT * FROM TABLE(posexplode(ARRAY['only']));""")
    assert rows == [
        {"id": 2, "tag": None, "a": None},
        {"id": 4, "tag": "c", "a": None},
        {"id": 10, "tag": None, "a": "x"},
        {"n": 1},
        {"pos": 0, "val": "only"},
    ]


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("SELECT id, explode(tags) FROM t", "EXPLODE must be alone in a select list"),
        ("SELECT UPPER(explode(tags)) FROM t", "cannot be part of an expression"),
        ("SELECT explode(doc) FROM t", "SPLIT makes an array of a string"),
        ("SELECT * FROM t LATERAL VIEW stack(1, id) s AS a", "LATERAL VIEW STACK is not supported"),
        ("SELECT * FROM t LATERAL VIEW json_tuple(doc) j AS a", "cannot apply JSON_TUPLE"),
        ("SELECT CONCAT_WS(',', ARRAY[id]) FROM t", "CAST it to ARRAY<STRING>"),
    ],
)
def test_a_misuse_names_its_fix(inlet, table, query, error):
    assert error in inlet.run(f"{table} {query};", check=False).stderr


def test_lists_follow_retractions_across_runs(inlet, kafka, tmp_path):
    topic = kafka.create_topic()
    script = inlet.script_file(
        f"""{topic.table("t", "tag STRING", {"format": "changelog-json"})}
        CREATE TABLE lists (all_tags ARRAY<STRING>, tags ARRAY<STRING>) WITH (
          'connector' = 'filesystem', 'path' = '{tmp_path}/lists', 'format' = 'changelog-json');
        INSERT INTO lists SELECT COLLECT_LIST(tag), COLLECT_SET(tag) FROM t;""",
        "lists.sql",
    )

    def after(*changes):
        before = set(visible_files(tmp_path / "lists"))
        topic.produce(*({"op": op, "data": {"tag": tag}} for op, tag in changes))
        inlet.run(script, "--catch-up")
        [file] = set(visible_files(tmp_path / "lists")) - before
        return tuple(json.loads(file.read_text().splitlines()[-1])["data"].values())

    assert after(("+I", "b"), ("+I", None), ("+I", "a"), ("+I", "b")) == (list("bab"), list("ba"))
    assert after(("-D", "b")) == (list("ab"), list("ba"))
    assert after(("-D", "b"), ("+I", "c")) == (list("ac"), list("ac"))
    assert after(("-D", "a"), ("-D", "c")) == ([], [])


@pytest.mark.parametrize("mode", ["streaming", "batch"])
def test_lists_in_windows(inlet, kafka, tmp_path, mode):
    topic = kafka.create_topic()
    events = [(1, "b"), (2, "a"), (3, "b"), (11, None), (25, "c")]
    topic.produce(*({"ts": f"2026-03-01 09:00:{s:02}", "tag": tag} for s, tag in events))
    options = {"scan.bounded.mode": "latest-offset"} if mode == "batch" else {}
    inlet.run(
        f"""SET 'execution.runtime-mode' = '{mode}';
        {topic.table("t", "ts TIMESTAMP(3), tag STRING, WATERMARK FOR ts AS ts", options)}
        CREATE TABLE lists (line STRING)
        WITH ('connector' = 'filesystem', 'path' = '{tmp_path}/lists', 'format' = 'raw');
        INSERT INTO lists
        SELECT CONCAT_WS('', 'hop ', COLLECT_LIST(tag), ' ', COLLECT_SET(tag))
        FROM TABLE(HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND))
        GROUP BY window_start, window_end
        UNION ALL
        SELECT CONCAT_WS('', 'over ', COLLECT_SET(tag) OVER (ORDER BY ts)) FROM t;""",
        *(("--catch-up", "--drain") if mode == "streaming" else ()),
    )
    lines = [x for file in visible_files(tmp_path / "lists") for x in file.read_text().splitlines()]
    hops = ["hop bab ba", "hop bab ba", "hop c c", "hop c c"]
    assert sorted(lines) == [*hops, "over b", "over ba", "over ba", "over ba", "over bac"]
