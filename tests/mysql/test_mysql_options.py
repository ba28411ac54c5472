"""The options that Flink CDC hands on to its JDBC driver and to Debezium."""

import pytest

from harness.mirror import Mirror


def test_options_that_change_nothing_are_accepted(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.options = {
        "jdbc.properties.tinyInt1isBit": "false",
        "jdbc.properties.transformedBitIsBoolean": "false",
        "jdbc.properties.maxAllowedPacket": 16777216,
        "jdbc.properties.useLegacyDatetimeCode": "false",
        "jdbc.properties.enabledTLSProtocols": "TLSv1.2",
        "debezium.database.useSSL": "true",
        "debezium.database.zeroDateTimeBehavior": "convertToNull",
        "debezium.event.deserialization.failure.handling.mode": "warn",
        "debezium.min.row.count.to.stream.result": 1000,
        "debezium.time.precision.mode": "adaptive_time_microseconds",
        "debezium.snapshot.select.statement.overrides": f"{source.name}.t",
    }
    source.run("INSERT INTO t VALUES (1, 'a', 1)")
    mirror.catch_up()
    assert mirror.rows() == mirror.source_rows()


@pytest.mark.parametrize(
    ("skipped", "kept"),
    [
        ("d", "+I1 -U1 +U1 +I2"),
        ("u, D", "+I1"),
        ("c", "-U1 +U1 -D1 -D2"),
        ("t,none", "+I1 -U1 +U1 -D1 +I2 -D2"),
    ],
)
def test_skipped_operations(inlet, source, skipped, kept):
    source.run("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    options = source.mysql.from_here() | {"debezium.skipped.operations": skipped}
    source.run(
        "INSERT INTO t VALUES (1, 1)", "UPDATE t SET n = 2", "UPDATE t SET id = 2", "DELETE FROM t"
    )
    rows = inlet.query(
        source.table("t", "id INT, n INT", options) + "SELECT * FROM t", "--catch-up"
    )
    assert [f"{row['op']}{row['id']}" for row in rows] == kept.split()


def test_a_table_that_skips_deletes_keeps_its_rows(inlet, source):
    mirror = Mirror(inlet, source)
    mirror.options["debezium.skipped.operations"] = "c,d"
    source.run("INSERT INTO t VALUES (1, 'a', 1)")
    mirror.catch_up()
    source.run("DELETE FROM t")
    mirror.catch_up()
    assert mirror.rows() == [(1, "a", 1)]
    mirror.options["inlet.mysql.on-purged-binlog"] = "snapshot"
    assert "would delete the rows that" in mirror.catch_up(check=False).stderr
