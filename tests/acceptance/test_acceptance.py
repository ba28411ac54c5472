"""The scripts of tests/acceptance/ as users write them, and the same jobs as C++ programs."""

import pytest

from harness import read_parquet, visible_files
from harness.lake import CALLS_SCRIPT, HERE, ORDER_PARTITIONS, ORDERS, ORDERS_SCRIPT, Lake

pytestmark = pytest.mark.exclusive("fixed-names")

CALLS_TABLE = "support.t_calllog2hive"
CALLS = [
    {"line": "L1", "note": "来电已接通", "dt": "2026-03-04", "hr": "23"},
    {"line": "L2", "note": "转人工 📞", "dt": "2026-03-05", "hr": "00"},
    {"line": "L3", "note": "已挂断", "dt": "2026-03-05", "hr": "11"},
]
EARLY = ["dt=2026-03-04/hr=23", "dt=2026-03-05/hr=00"]
LAST = "dt=2026-03-05/hr=11"
CALL_AT_11_00_11 = {"line": "L4", "note": "", "millis": 1772679611000}


@pytest.fixture
def lake(inlet, kafka, metastore):
    return Lake(inlet, kafka, metastore)


@pytest.fixture(params=["local", "hdfs"])
def any_lake(request, inlet, kafka, metastore):
    hdfs = request.getfixturevalue("hdfs") if request.param == "hdfs" else None
    return Lake(inlet, kafka, metastore, hdfs)


def test_orders_reach_hive_once(any_lake, spark):
    load_orders_twice(any_lake, spark)


def test_orders_reach_hive_once_on_a_cluster(inlet, kafka, metastore, hdfs, cluster, spark):
    lake = Lake(inlet, kafka, metastore, hdfs)
    lake.flags, lake.env = lake.flags + cluster.place.flags, lake.env | cluster.place.env
    load_orders_twice(lake, spark)
    assert [bool(job["flink_job_id"]) for job in inlet.status()] == [True]


def load_orders_twice(lake, spark):
    lake.produce_orders()
    lake.start(ORDERS_SCRIPT, "--catch-up").wait()
    assert lake.finished_partitions("shop.orders") == ORDER_PARTITIONS
    assert [job["skipped_records"] for job in lake.inlet.status()] == [1]
    if lake.hdfs:
        assert lake.metastore.location("shop.orders").startswith("hdfs://")

    second = lake.start(ORDERS_SCRIPT, "--catch-up").wait()
    assert "resumes" in second.stderr
    query = "SELECT * FROM shop.orders ORDER BY buyer"
    assert spark.sql(query, hive_serde=True) == ORDERS
    assert spark.sql(query, hive_serde=False) == ORDERS
    assert lake.sql(query).rows == ORDERS


def test_orders_commit_once_the_empty_partitions_are_idle(lake):
    lake.produce_orders()
    job = lake.start(ORDERS_SCRIPT, "-D", "table.exec.source.idle-timeout=1s")
    job.until(lambda: lake.finished_partitions("shop.orders") == ORDER_PARTITIONS)
    assert "1 record skipped" in job.stop().stderr
    directory = lake.metastore.directory("shop.orders")
    assert read_parquet(directory, "SELECT * FROM t ORDER BY buyer") == ORDERS

    # A query for one partition opens no file of another, so damage there does not reach it.
    for file in visible_files(directory):
        if file.parent != directory / "dt=2026-03-02/hr=16":
            file.write_bytes(b"not Parquet")
    assert lake.sql("SELECT * FROM shop.orders WHERE dt='2026-03-02' and hr='16'").rows == [
        ORDERS[3]
    ]


def test_calls_on_a_quiet_topic(any_lake, spark):
    lake = any_lake
    lake.produce_calls()
    job = lake.start(CALLS_SCRIPT)
    job.until(lambda: lake.finished_partitions(CALLS_TABLE) == EARLY)
    job.until(lambda: list(lake.waiting()) == [LAST])
    assert "is 2026-03-05 10:59:58 and must pass 2026-03-05 11:00:05" in lake.waiting()[LAST]
    assert any(name.startswith(f"{LAST}/part-") for name in lake.files(CALLS_TABLE))
    query = f"SELECT * FROM {CALLS_TABLE} ORDER BY line"
    assert spark.sql(query) == CALLS[:2]

    lake.topic.produce(CALL_AT_11_00_11, partition=4)
    job.until(lambda: lake.finished_partitions(CALLS_TABLE) == [*EARLY, LAST])
    job.stop()
    calls = [*CALLS, {"line": "L4", "note": "", "dt": "2026-03-05", "hr": "11"}]
    assert spark.sql(query) == calls

    files = [name for name in lake.files(CALLS_TABLE) if name.endswith(".parquet")]
    assert "not dropping" in lake.start(CALLS_SCRIPT, "--catch-up").wait().stderr
    assert [name for name in lake.files(CALLS_TABLE) if name.endswith(".parquet")] == files
    assert spark.sql(query) == calls

    lake.start(CALLS_SCRIPT, "--catch-up", "--fresh").wait()
    assert not set(files) & set(lake.files(CALLS_TABLE))
    assert spark.sql(query) == calls


def test_without_idleness_status_names_the_empty_partitions(lake):
    lake.produce_calls()
    job = lake.start(CALLS_SCRIPT.read_text().replace("timeout' = '10s'", "timeout' = '0'"))
    job.until(lambda: len(lake.waiting()) == 3)
    shown = lake.inlet.command("status").stdout
    empty = ", ".join(f"{lake.topic}-{number}" for number in range(10) if number != 4)
    assert f"9 empty Kafka partitions ({empty})" in shown
    assert "'table.exec.source.idle-timeout' is 0" in shown
    assert "9 empty Kafka partitions" in job.stop().stderr
    assert lake.partitions(CALLS_TABLE) == []


@pytest.mark.parametrize(
    "repair",
    [
        "alter table t_calllog2hive add partition(dt='2026-03-05',hr=11)",
        "msck repair table t_calllog2hive",
    ],
)
def test_a_waiting_partition_can_be_added_by_hand(lake, repair):
    lake.produce_calls()
    lake.start(CALLS_SCRIPT, "--catch-up").wait()
    query = "SELECT * FROM t_calllog2hive ORDER BY line"
    assert lake.sql(f"USE support; {query}").rows == CALLS[:2]
    assert lake.sql(f"USE support; {repair}; {query}").rows == CALLS


def test_files_into_the_embedded_catalog(inlet):
    inlet.run(HERE / "5-files-embedded.sql", vars={"INPUT": HERE / "1-orders.jsonl"})
    directory = inlet.table_directory("orders")
    finished = sorted(
        str(file.parent.relative_to(directory)) for file in directory.rglob("_SUCCESS")
    )
    assert finished == ORDER_PARTITIONS
    assert read_parquet(directory, "SELECT * FROM t ORDER BY buyer") == ORDERS
    assert sorted(inlet.query("SELECT * FROM orders"), key=lambda row: row["buyer"]) == ORDERS


def test_accounts_from_mysql_to_hudi(inlet, mysql, hdfs, metastore, hudi, hudi_hive, place):
    crm = mysql.create_database("crm")
    crm.run("CREATE TABLE accounts (accountId VARCHAR(20) PRIMARY KEY, displayName VARCHAR(50))")
    crm.insert("accounts", [(key, key.upper()) for key in "abcd"])
    metastore.drop_database("lakehouse")
    names = mysql.server.variables() | {
        "LAKE": hdfs.new_directory(),
        "METASTORE_URI": metastore.uri,
    }
    env = {"HADOOP_CONF_DIR": hdfs.conf_dir}
    path = HERE / "4-accounts-mysql-to-hudi.sql"
    text = path.read_text()
    table = text[text.index("CREATE TABLE accounts(") : text.index("insert into")]

    def start(zone, *flags):
        settings = [f"-Dtable.local-time-zone={zone}", "-Dexecution.checkpointing.interval=500ms"]
        return inlet.start(path, *settings, *flags, *place.flags, vars=names, env=env | place.env)

    def pairs(rows):
        return sorted(
            tuple(v for k, v in row.items() if k.lower().endswith(("id", "name"))) for row in rows
        )

    def is_mirrored():
        query = "SELECT * FROM accounts /*+ OPTIONS('read.streaming.enabled' = 'false') */"
        return pairs(inlet.query(table + query, vars=names, env=env)) == crm.run(
            "SELECT * FROM accounts"
        )

    job = start("GMT-12:00")
    job.until(lambda: ": checkpoint " in job.log)
    crm.run("UPDATE accounts SET displayName = '丙' WHERE accountId = 'c'")
    job.until(is_mirrored)
    assert "unknown option" not in job.stop().stderr

    follower = inlet.start(f"{table}SELECT * FROM accounts", "--output=csv", vars=names, env=env)
    follower.until(lambda: "丙" in follower.stdout)
    crm.run(
        "UPDATE accounts SET displayName = 'A2' WHERE accountId = 'a'",
        "DELETE FROM accounts WHERE accountId = 'b'",
        "INSERT INTO accounts VALUES ('e', 'E')",
    )
    start("GMT+14:00", "--catch-up").wait()  # always a later day
    follower.until(lambda: all(change in follower.stdout for change in ("-D,b,B", "+I,a,A2")))

    expected = [("a", "A2"), ("c", "丙"), ("d", "D"), ("e", "E")]
    for view in ("lakehouse.accounts_ro", "lakehouse.accounts_rt"):
        for rows in (hudi.sql(f"SELECT * FROM {view}"), hudi_hive.read_table(metastore, view)):
            assert pairs(rows) == expected
            day = {pairs([row])[0][0]: str(row["loaded"]) for row in rows}
            assert day["c"] == day["d"] < day["a"] == day["e"]


def test_the_orders_program_keeps_running_after_its_insert(lake):
    program = lake.inlet.start_example("orders_to_hive", *lake.vars.values())
    lines = (HERE / "1-orders.jsonl").read_text().splitlines()
    program.until(lambda: "started" in program.log)
    lake.topic.produce(*lines)
    # With a later order in each Kafka partition, the watermark need not wait for idleness.
    for partition in range(10):
        lake.topic.produce({"buyer": "z", "placed_at": "2026-03-04 00:00:30"}, partition=partition)
    program.until(lambda: lake.finished_partitions("shop.orders") == ORDER_PARTITIONS)
    assert lake.sql("SELECT * FROM shop.orders ORDER BY buyer").rows == ORDERS


def test_the_calls_program_stops_its_job_and_queries_the_table(lake):
    lake.produce_calls()
    output = lake.inlet.start_example("calls_quiet_topic", *lake.vars.values()).wait().stdout
    assert f"{LAST} waits: the watermark is 2026-03-05 10:59:58" in output
    assert "| L2   | 转人工 📞  | 2026-03-05 | 00 |\n" in output
    assert output.endswith("2 rows\n")
