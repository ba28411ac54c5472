"""The Hive metastore: the contract of src/catalog, its faults, and sharing it with Flink."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager

import pytest

import harness
import stack.metastore
from harness.flink import ask_flink
from stack.files import write_site_xml
from stack.ports import HOST

HIVE_TABLE = """
SET table.sql-dialect = hive;
CREATE TABLE t (n INT) PARTITIONED BY (p STRING) STORED AS PARQUET
  TBLPROPERTIES ('sink.partition-commit.policy.kind' = 'metastore');
SET table.sql-dialect = default;
"""


def use(conf_dir, database="default"):
    return f"""
        CREATE CATALOG hive WITH (
          'type' = 'hive', 'hive-conf-dir' = '{conf_dir}', 'default-database' = '{database}');
        USE CATALOG hive;
    """


def site(directory, *uris, **settings):
    addresses = {"hive.metastore.uris": ",".join(uris), "metastore.uri.selection": "SEQUENTIAL"}
    write_site_xml(directory / "hive-site.xml", addresses | settings)
    return directory


@pytest.fixture(scope="module")
def hive_2(shared_stack):
    """The version that still has the calls of 1.2, whichever the other tests use."""
    return harness.Metastore(shared_stack.start(stack.metastore.Metastore))


@contextmanager
def proxy(metastore, edit):
    """Gives the URI of a proxy. `edit` sees what the client sends; None cuts the connection."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((HOST, metastore.server.port())) as server:
                while True:
                    source = select.select([self.request, server], [], [])[0][0]
                    data = source.recv(1 << 20)
                    if source is not server:
                        data = edit(data)
                    if not data:
                        return
                    (self.request if source is server else server).sendall(data)

    with socketserver.ThreadingTCPServer((HOST, 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.05,)).start()
        try:
            yield f"thrift://{HOST}:{relay.server_address[1]}"
        finally:
            relay.shutdown()


def check_contract(inlet, conf_dir, tests="CatalogContract.*"):
    inlet.contract("catalog_test", tests, {"INLET_TEST_HIVE_CONF_DIR": conf_dir})


def check_statistics_are_cleared(inlet, metastore, conf_dir):
    database = metastore.create_database()
    prelude, table = use(conf_dir, database), f"{database}.t"
    inlet.run(prelude + HIVE_TABLE + "INSERT INTO t VALUES (1, 'a'), (1, 'b');")
    counted = {"COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}', "numRows": "1", "note": "kept"}
    with metastore.server.client() as client:
        for name in ("p=a", "p=b"):
            partition = metastore.partition(table, name)
            partition.parameters |= counted
            client.alter_partition(database, "t", partition)

    inlet.run(prelude + "INSERT INTO t VALUES (2, 'a');")
    assert counted.keys() & metastore.partition(table, "p=a").parameters.keys() == {"note"}
    assert metastore.partition(table, "p=b").parameters["numRows"] == "1"


def test_metastore_keeps_the_contract(inlet, metastore):
    check_contract(inlet, metastore.conf_dir)


def test_statistics_of_a_partition_that_gets_rows_are_cleared(inlet, metastore):
    check_statistics_are_cleared(inlet, metastore, metastore.conf_dir)


def test_a_commit_alters_nothing_that_has_no_row_count(inlet, metastore, database, tmp_path):
    alterations = []

    def watch(data):
        if b"alter_table" in data or b"alter_partitions" in data:
            alterations.append(data)
        return data

    flat = "SET table.sql-dialect = hive; CREATE TABLE flat (n INT);"
    inserts = "INSERT INTO t VALUES (1, 'a'); INSERT INTO flat VALUES (1);"
    inlet.run(use(metastore.conf_dir, database) + HIVE_TABLE + flat + inserts)
    table = metastore.table(f"{database}.flat")
    table.parameters["note"] = "the server adds the sizes of the files to this change"
    with metastore.server.client() as client:
        client.alter_table(database, "flat", table)
    with proxy(metastore, watch) as uri:
        inlet.run(use(site(tmp_path, uri), database) + inserts)
    assert alterations == []


@pytest.mark.wide
def test_clearing_statistics_does_not_undo_a_change_on_hive_4(inlet, shared_stack, tmp_path):
    metastore = harness.Metastore(shared_stack.start(stack.metastore.Metastore4))
    database = metastore.create_database()
    inlet.run(
        use(metastore.conf_dir, database) + "SET table.sql-dialect = hive; CREATE TABLE t (n INT);"
    )

    def change(**parameters):
        table = metastore.table(f"{database}.t")
        table.parameters |= parameters
        with metastore.server.client() as client:
            client.alter_table(database, "t", table)

    rivals = [{"note": "kept", "transient_lastDdlTime": "2"}]

    def come_between(data):
        if b"alter_table" in data and rivals:
            change(**rivals.pop())
        return data

    change(numRows="0", transient_lastDdlTime="1")
    with proxy(metastore, come_between) as uri:
        inlet.run(use(site(tmp_path, uri), database) + "INSERT INTO t VALUES (1);")
    assert metastore.parameters(f"{database}.t").keys() & {"note", "numRows"} == {"note"}


def test_calls_of_hive_1_and_2_1_are_used_where_newer_ones_are_missing(inlet, hive_2, tmp_path):
    newer = {b"get_table_req", b"alter_partitions_with_environment_context"}
    tried = set()

    def hide_newer_calls(data):
        for name in newer:
            if name in data:
                tried.add(name)
                return data.replace(name, name.upper())
        return data

    with proxy(hive_2, hide_newer_calls) as uri:
        check_contract(inlet, site(tmp_path, uri), "CatalogContract.*/Real")
        check_statistics_are_cleared(inlet, hive_2, tmp_path)
    assert tried == newer


def test_next_uri_takes_over_in_the_middle_of_a_commit(inlet, metastore, database, tmp_path):
    dead = threading.Event()

    def die_at_commit(data):
        if b"add_partitions_req" in data:
            dead.set()
        return None if dead.is_set() else data

    with socket.socket() as deaf, proxy(metastore, die_at_commit) as dying:
        deaf.bind((HOST, 0))
        site(tmp_path, f"thrift://{HOST}:{deaf.getsockname()[1]}", dying, metastore.uri)
        inlet.run(use(tmp_path, database) + HIVE_TABLE + "INSERT INTO t VALUES (1, 'a');")
    assert dead.is_set()
    assert list(metastore.partitions(f"{database}.t")) == ["p=a"]


def test_commit_waits_for_a_metastore_that_went_away(inlet, metastore, database, tmp_path):
    gone, back = threading.Event(), threading.Event()

    def go_away_at_commit(data):
        if b"add_partitions_req" in data:
            gone.set()
        return None if gone.is_set() and not back.is_set() else data

    with proxy(metastore, go_away_at_commit) as uri:
        prelude = use(site(tmp_path, uri), database)
        job = inlet.start(prelude + HIVE_TABLE + "INSERT INTO t VALUES (1, 'a');")
        job.until(lambda: f"cannot reach the Hive metastore at {uri}" in job.log)
        back.set()
        job.wait()
        assert inlet.query(prelude + "SELECT * FROM t;") == [{"n": 1, "p": "a"}]


@pytest.mark.parametrize("accepts", [False, True])
def test_unreachable_metastore_is_named(inlet, tmp_path, accepts):
    with socket.socket() as silent:
        silent.bind((HOST, 0))
        if accepts:
            silent.listen()
        uri = f"thrift://{HOST}:{silent.getsockname()[1]}"
        result = inlet.run(use(site(tmp_path, uri)), check=False, timeout=30)
    assert result.exit_code == 1
    assert f"cannot reach the Hive metastore at {uri}" in result.stderr


@pytest.mark.parametrize(
    ("uri", "settings", "message"),
    [
        ("", {}, "'hive.metastore.uris' is not set"),
        ("localhost:9083", {}, "is not of the form thrift://host:port"),
        ("", {"hive.metastore.use.SSL": "true"}, "with TLS"),
        ("thrift://localhost", {"hive.metastore.sasl.enabled": "true"}, "kerberos.principal"),
    ],
)
def test_unusable_site_file_is_explained(inlet, tmp_path, uri, settings, message):
    result = inlet.run(use(site(tmp_path, uri, **settings)), check=False)
    assert message in result.stderr


def shared_definitions(owner):
    """A table of each kind and a view, in SQL that both engines take."""
    return [
        f"""CREATE TABLE {owner}_events (
              `Id` BIGINT NOT NULL COMMENT '编号', price DECIMAL(10, 2), b BYTES, t TIME(0),
              nested ROW<`a b` ARRAY<STRING>, m MAP<STRING, INT>>, ts TIMESTAMP(3),
              sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp' VIRTUAL, `offset` BIGINT METADATA,
              `day` AS DATE_FORMAT(ts, 'yyyy-MM-dd'), seen AS PROCTIME(),
              WATERMARK FOR ts AS ts - INTERVAL '5' SECOND,
              CONSTRAINT pk PRIMARY KEY (`Id`) NOT ENFORCED
            ) COMMENT 'it''s shared' WITH ('connector' = 'kafka', 'topic' = 'events')""",
        f"""CREATE TABLE {owner}_numbers (n INT, twice AS n * 2) WITH ('connector' = 'datagen',
              'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '3')""",
        f"CREATE VIEW {owner}_big AS SELECT twice AS n FROM {owner}_numbers WHERE n > 2",
        f"""CREATE TABLE {owner}_orders (n INT, tags ARRAY<STRING>, ts TIMESTAMP(9), p STRING)
            PARTITIONED BY (p)
            WITH ('connector' = 'hive', 'sink.partition-commit.policy.kind' = 'metastore')""",
    ]


def test_flink_and_inlet_open_each_others_tables(inlet, hive_2, tmp_path):
    database = hive_2.create_database()
    prelude = use(hive_2.conf_dir, database)
    inlet.run(prelude + ";".join(shared_definitions("inlet")))
    inlet.run(prelude + "INSERT INTO inlet_orders (n, p) VALUES (1, 'a');")
    names = ["events", "numbers", "big", "orders"]
    questions = [f"DESCRIBE {owner}_{name}" for owner in ("flink", "inlet") for name in names]
    plan = f"EXPLAIN SELECT * FROM {database}.inlet_big"
    questions += ["SHOW PARTITIONS inlet_orders", "USE `default`", plan]
    session = prelude.split(";")[:-1] + shared_definitions("flink")
    flink = ask_flink(session + questions, tmp_path)

    assert "inlet_numbers" in flink[plan][0][0]
    assert flink["SHOW PARTITIONS inlet_orders"] == [["p=a"]]
    for name in names:
        assert flink[f"DESCRIBE inlet_{name}"] == flink[f"DESCRIBE flink_{name}"]
        theirs, ours = (inlet.query(f"{prelude} DESCRIBE {o}_{name}") for o in ("flink", "inlet"))
        assert theirs == ours
        assert [row["name"] for row in ours] == [row[0] for row in flink[f"DESCRIBE flink_{name}"]]
    assert inlet.query(prelude + "SELECT * FROM flink_big") == [{"n": 6}]
    rows = "INSERT INTO flink_orders (n, p) VALUES (1, 'a'); SELECT n, p FROM flink_orders"
    assert inlet.query(prelude + rows) == [{"n": 1, "p": "a"}]
    # A script that Flink has run can be taken over: each CREATE TABLE finds its own definition.
    log = inlet.run(prelude + ";".join(shared_definitions("flink"))).stderr
    for name in ("events", "numbers", "orders"):
        assert f"flink_{name} exists from an earlier run, unchanged" in log
