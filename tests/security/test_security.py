"""TLS, logins and Kerberos, against real secured servers."""

import shlex
import subprocess
import time

import pytest

from harness.dashboard import Dashboard
from harness.lake import ORDER_PARTITIONS, ORDERS
from harness.manual import examples
from harness.secured_cluster import (
    client_options,
    environment,
    keytab_flags,
    open_cluster,
    password_login,
    rows_on_hdfs,
    secured_orders,
    stores,
)
from stack import jvm
from stack.kerberos import BRIEF_TICKET_SECONDS, REALM, STORE_PASSWORD
from stack.secured import KAFKA_PASSWORD

pytestmark = pytest.mark.exclusive("secured")

KRB5_MODULE = "com.sun.security.auth.module.Krb5LoginModule required"


@pytest.fixture(scope="module")
def secured(shared_stack):
    with open_cluster(shared_stack) as servers:
        yield servers


def keytab_login(keytab="alice", principal="alice"):
    entry = f'useKeyTab=true keyTab="{{kdc}}/{keytab}.keytab" principal="{principal}@{REALM}"'
    return {"sasl.jaas.config": f'{KRB5_MODULE} {entry} serviceName="kafka";'}


def read_topic(inlet, secured, listener, properties, **more):
    table = secured.topic.table("t", "id INT", client_options(secured, listener, properties))
    env = environment(secured, inlet)
    del env["SSL_CERT_FILE"]
    flags = ["--catch-up", "--output", "jsonl"]
    return inlet.run(table + "SELECT * FROM t;", *flags, env=env, **more)


def assert_no_secret(*texts):
    assert [text for text in texts if KAFKA_PASSWORD in text or STORE_PASSWORD in text] == []


@pytest.mark.parametrize(
    ("listener", "properties"),
    [
        ("tls", {}),
        ("tls", stores("trust", "ca.pem", None, "PEM")),
        ("tls", stores("trust", "trust.p12")),  # Java opens it under its default type, JKS
        ("mutual", stores("key", "client.p12", store_type="PKCS12")),
        ("mutual", stores("key", "client.pem", None, "PEM")),
        ("sasl", password_login("PLAIN")),
        ("sasl", password_login("SCRAM-SHA-256")),
        ("sasl", password_login("SCRAM-SHA-512")),
        ("sasl", keytab_login()),
    ],
)
def test_kafka_takes_the_java_clients_keys(inlet, secured, listener, properties):
    result = read_topic(inlet, secured, listener, properties | {"debug": "all"})
    assert result.rows == [{"id": 1}]
    assert_no_secret(result.stderr)


@pytest.mark.parametrize(
    ("listener", "properties", "message"),
    [
        ("tls", {"ssl.truststore.location": None}, "certificate verify failed"),
        ("tls", stores("trust", "trust.p12", "wrong"), "the password does not open"),
        ("tls", stores("trust", "absent.p12"), "absent.p12: No such file"),
        ("tls", stores("trust", "ca.pem"), "set its type to 'PEM'"),
        ("mutual", {}, "check the 'properties.ssl.*' options"),
        ("mutual", stores("key", "trust.jks"), "keytool -importkeystore"),
        ("sasl", password_login("PLAIN", KAFKA_PASSWORD + "!"), "check the 'properties.sasl.*'"),
        ("sasl", keytab_login(principal="brief"), "`klist -k` lists"),
        ("sasl", keytab_login(keytab="absent"), "absent.keytab: No such file"),
        ("sasl", {"sasl.kerberos.service.name": "kafka"}, "there is no Kerberos ticket"),
    ],
)
def test_a_refused_connection_to_kafka_is_explained(inlet, secured, listener, properties, message):
    result = read_topic(inlet, secured, listener, properties, check=False)
    assert result.exit_code == 1
    assert message in result.stderr
    assert_no_secret(result.stderr)


def test_the_brokers_name_is_verified_unless_that_is_turned_off(inlet, secured):
    by_number = {"bootstrap.servers": f"127.0.0.1:{secured.kafka.server.port('tls')}"}
    assert "verify failed" in read_topic(inlet, secured, "tls", by_number, check=False).stderr
    unchecked = by_number | {"ssl.endpoint.identification.algorithm": ""}
    assert read_topic(inlet, secured, "tls", unchecked).rows == [{"id": 1}]


def test_the_command_for_a_jks_store_works(inlet, secured):
    error = read_topic(inlet, secured, "tls", stores("trust", "trust.jks"), check=False).stderr
    program, *arguments = shlex.split(error.split("`")[1])
    passwords = ["-srcstorepass", STORE_PASSWORD, "-deststorepass", STORE_PASSWORD]
    subprocess.run([jvm.tool(program), *arguments, *passwords], cwd=inlet.directory, check=True)
    converted = {"ssl.truststore.location": inlet.directory / "store.p12"}
    assert read_topic(inlet, secured, "tls", converted).rows == [{"id": 1}]


def test_the_manuals_example(inlet, secured):
    [script] = [text for language, text in examples("docs/security.md") if language == "sql"]
    variables = {
        "TOPIC": secured.topic,
        "KAFKA_BOOTSTRAP": secured.kafka.server.address("sasl"),
        "PASSWORD": KAFKA_PASSWORD,
        "TRUST_STORE": secured.kdc.tls_file("trust.p12"),
        "STORE_PASSWORD": STORE_PASSWORD,
    }
    assert inlet.query(script, vars=variables) == [{"id": 1}]


def test_orders_reach_hive_with_every_server_secured(inlet, secured, tmp_path):
    lake, script = secured_orders(inlet, secured)
    lake.produce_orders()
    logs = [lake.start(script, "--catch-up", *keytab_flags(secured)).wait().stderr]
    assert lake.finished_partitions("shop.orders") == ORDER_PARTITIONS

    secured.kdc.kinit("alice", lake.env["KRB5CCNAME"])
    logs.append(lake.start(script, "--catch-up").wait().stderr)
    assert "resumes" in logs[1]
    assert rows_on_hdfs(lake, tmp_path / "copy") == ORDERS
    assert lake.sql("SELECT * FROM shop.orders ORDER BY buyer").rows == ORDERS
    location = lake.metastore.location("shop.orders")
    assert b'"owner":"alice"' in secured.hdfs.call("GET", location, "GETFILESTATUS")

    secured.hdfs.download(secured.hdfs.uri + "/" + location.split("/")[3], tmp_path / "all")
    kept = [file for file in tmp_path.glob("*/**/*") if file.is_file()]
    assert [file for file in kept if "checkpoint" in str(file)]
    assert_no_secret(*logs, *(file.read_text(errors="replace") for file in kept))
    assert not [log for log in logs if "delegation=" in log]


@pytest.mark.parametrize("source", ["keytab", pytest.param("cache", marks=pytest.mark.wide)])
def test_a_job_outlives_its_ticket(inlet, secured, tmp_path, source):
    """The ticket, Kafka's session and HDFS's token all end, and are renewed without a restart."""
    lake, script = secured_orders(inlet, secured)
    flags = keytab_flags(secured, "brief") if source == "keytab" else []
    if source == "cache":
        secured.kdc.kinit("brief", lake.env["KRB5CCNAME"], "-r", "1h")
    job = lake.start(script, *flags, "-Dtable.exec.source.idle-timeout=1s", "--ui=0")
    dashboard = Dashboard(job)
    job.until(dashboard.jobs)
    time.sleep(2 * BRIEF_TICKET_SECONDS)
    lake.produce_orders()
    job.until(lambda: lake.finished_partitions("shop.orders") == ORDER_PARTITIONS)
    assert dashboard.jobs()[0]["restarts"] == 0
    assert_no_secret(dashboard.get("/api/jobs").text, dashboard.get("/metrics").text)
    assert "Kerberos" not in job.stop().stderr
    assert rows_on_hdfs(lake, tmp_path / "copy") == ORDERS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hive/_HOST", "other/_HOST", "check 'hive.metastore.kerberos.principal'"),
        ("hive/_HOST", "kafka/_HOST", "it refused the login"),
        ("true", "false", "if it uses Kerberos, set 'hive.metastore.sasl.enabled'"),
    ],
)
def test_a_wrong_hive_site_is_explained(inlet, secured, old, new, message):
    site = (secured.metastore.conf_dir / "hive-site.xml").read_text()
    (inlet.directory / "hive-site.xml").write_text(site.replace(old, new))
    script = (
        "CREATE CATALOG c WITH ('type'='hive', 'hive-conf-dir'='.'); USE CATALOG c; SHOW TABLES"
    )
    env = environment(secured, inlet)
    assert message in inlet.run(script, *keytab_flags(secured), env=env, check=False).stderr


@pytest.mark.parametrize(
    ("flags", "changes", "message"),
    [
        (slice(0), {}, "HDFS needs Kerberos: there is no Kerberos ticket"),
        (slice(1), {}, "need each other"),
        (slice(2), {"SSL_CERT_FILE": ""}, "name the authority's certificate in SSL_CERT_FILE"),
        (slice(2), {"KRB5_CONFIG": "no-realm.conf"}, "check the realm and its KDC"),
    ],
)
def test_a_failed_login_to_hdfs_is_explained(inlet, secured, flags, changes, message):
    (inlet.directory / "no-realm.conf").write_text("[libdefaults]\n dns_lookup_kdc = false\n")
    options = f"'connector' = 'filesystem', 'path' = '{secured.hdfs.uri}/t', 'format' = 'json'"
    script = f"CREATE TABLE t (id INT) WITH ({options}); SELECT * FROM t"
    env = environment(secured, inlet) | changes
    assert message in inlet.run(script, *keytab_flags(secured)[flags], env=env, check=False).stderr
