"""A login that is cut off, a DataNode that is gone, and a stop that gets no answer."""

import selectors
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import read_parquet
from harness.proxy import Answer, http_proxy
from harness.remote_table import INSERT, ROWS, SELECT
from harness.secured_cluster import (
    client_options,
    environment,
    keytab_flags,
    open_cluster,
    password_login,
)
from stack.kerberos import SECURE_HOST
from stack.ports import HOST

SASL_HANDSHAKE, SASL_AUTHENTICATE = 17, 36


@pytest.fixture(scope="module")
def secured(shared_stack):
    with open_cluster(shared_stack) as servers:
        yield servers


@contextmanager
def tcp_server(serve):
    """Calls `serve` with each connection, and gives the port."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                serve(self.request)

    with ThreadingTCPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def relay_until(client, upstream, hangs_up):
    """Passes bytes both ways, until `hangs_up` is true of some that the client sent."""
    with selectors.DefaultSelector() as sockets:
        sockets.register(client, selectors.EVENT_READ, upstream)
        sockets.register(upstream, selectors.EVENT_READ, client)
        while True:
            for ready, _ in sockets.select():
                data = ready.fileobj.recv(1 << 16)
                if not data or (ready.fileobj is client and hangs_up(data)):
                    return
                ready.data.sendall(data)


@pytest.mark.parametrize("request_kind", [SASL_HANDSHAKE, SASL_AUTHENTICATE])
def test_a_disconnect_during_a_kafka_login_is_no_wrong_password(inlet, secured, request_kind):
    inward = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    inward.load_cert_chain(secured.kdc.tls_file("server.pem"))
    outward = ssl.create_default_context(cafile=secured.kdc.tls_file("ca.pem"))
    outward.verify_flags &= ~ssl.VERIFY_X509_STRICT
    # Under TLS 1.3, a socket is readable for session tickets that hold no data.
    outward.maximum_version = ssl.TLSVersion.TLSv1_2
    faults = [request_kind]

    def hangs_up(data):
        return faults == [int.from_bytes(data[4:6])] and faults.pop()

    def serve(connection):
        broker = socket.create_connection((HOST, secured.kafka.server.port("sasl")))
        with (
            outward.wrap_socket(broker, server_hostname=SECURE_HOST) as upstream,
            inward.wrap_socket(connection, server_side=True) as client,
        ):
            relay_until(client, upstream, hangs_up)

    with tcp_server(serve) as port:
        login = password_login("PLAIN") | {"bootstrap.servers": f"{SECURE_HOST}:{port}"}
        table = secured.topic.table("t", "id INT", client_options(secured, "sasl", login))
        assert inlet.query(table + "SELECT * FROM t;", "--catch-up") == [{"id": 1}]
    assert faults == []


def test_a_disconnect_during_a_metastore_login_moves_on_to_the_next(inlet, secured):
    logins = []
    with tcp_server(lambda connection: logins.append(connection.recv(1 << 16))) as port:
        real = secured.metastore.uri
        site = (secured.metastore.conf_dir / "hive-site.xml").read_text()
        in_order = '<property name="hive.metastore.uri.selection" value="SEQUENTIAL"/>'
        site = site.replace(real, f"thrift://{SECURE_HOST}:{port},{real}")
        site = site.replace("</configuration>", f"{in_order}</configuration>")
        (inlet.directory / "hive-site.xml").write_text(site)
        script = "CREATE CATALOG c WITH ('type'='hive', 'hive-conf-dir'='.'); SHOW DATABASES FROM c"
        rows = inlet.query(script, *keytab_flags(secured), env=environment(secured, inlet))
    assert {"database name": "default"} in rows
    assert b"GSSAPI" in logins[0]


@contextmanager
def name_node_with_a_dead_data_node(hdfs, names_it):
    """Gives the flag for a NameNode that names a dead DataNode if `names_it(excluded hosts)`.

    It also gives the statuses with which the real NameNode answered requests that excluded some.
    """
    statuses = []
    with socket.socket() as dead:
        dead.bind((HOST, 0))

        def redirect(request, relay):
            query = parse_qs(urlsplit(request.path).query)
            excluded = query.get("excludedatanodes", [""])[0]
            if query["op"][0] in ("CREATE", "OPEN") and names_it(excluded.split(",")):
                return Answer(
                    307, headers={"location": f"http://localhost:{dead.getsockname()[1]}/"}
                )
            answer = relay()
            statuses.extend([answer.status] if excluded else [])
            return answer

        with http_proxy(hdfs.server.http_port(0), redirect) as address:
            yield f"-Dflink.hadoop.dfs.namenode.http-address={address}", statuses


@pytest.mark.parametrize("reads", [False, True], ids=["write", "read"])
def test_a_dead_data_node_is_excluded_until_no_other_is_left(inlet, hdfs, reads):
    """The real NameNode has one DataNode, whose address is that of the dead one."""
    path, conf = {"PATH": hdfs.new_directory()}, {"HADOOP_CONF_DIR": hdfs.conf_dir}
    exclusions = []

    def names_it(excluded):
        exclusions.extend(filter(None, excluded))
        return not exclusions

    if reads:
        inlet.run(INSERT, vars=path, env=conf)
    with name_node_with_a_dead_data_node(hdfs, names_it) as (flag, statuses):
        script = SELECT if reads else INSERT + "SELECT * FROM t;"
        assert inlet.query(script, flag, vars=path, env=conf) == ROWS
    assert set(exclusions) == {"localhost", HOST}
    assert set(statuses) == {403}


@pytest.mark.parametrize(
    "flags",
    [["--stop-timeout=1s"], pytest.param([], marks=pytest.mark.wide)],
    ids=["set", "default"],
)
def test_a_stop_ends_although_s3_does_not_answer(inlet, kafka, s3, tmp_path, flags):
    topic, directory = kafka.create_topic(), s3.new_directory()
    script = inlet.script_file(f"""{topic.table("t", "id INT")}
        CREATE TABLE lake (id INT)
          WITH ('connector' = 'filesystem', 'path' = '{directory}', 'format' = 'parquet');
        INSERT INTO lake SELECT * FROM t;""")
    answers = threading.Event()
    answers.set()

    with http_proxy(s3.server.port(), lambda _, relay: answers.wait() and relay()) as address:
        job = inlet.start(script, *s3.flags, f"-Ds3.endpoint=http://{address}", *flags)
        topic.produce({"id": 1})
        job.until(lambda: any(status["rows_read"] for status in inlet.status()))
        answers.clear()
        try:
            # The files in deploy/ wait this long before they kill the process.
            result = job.stop(check=False, timeout=120)
        finally:
            answers.set()
    assert result.exit_code == 1
    assert "the next run resumes from the last checkpoint" in result.stderr

    topic.produce({"id": 2})
    inlet.run(script, *s3.flags, "--catch-up")
    rows = read_parquet(s3.download(directory, tmp_path / "copy"), "SELECT * FROM t ORDER BY id")
    assert rows == [{"id": 1}, {"id": 2}]
