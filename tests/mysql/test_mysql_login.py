"""Logging in: what becomes of the password, and refusals that pass by themselves."""

import socket
import ssl
import struct
import threading
from contextlib import suppress

import pytest

from harness.certificates import make_authority
from harness.mirror import Mirror
from harness.mysql import Mysql
from stack.ports import HOST

PASSWORD = "pa55-Never-Shown"
PROTOCOL_41, TLS, SECURE_CONNECTION, PLUGIN_AUTH = 1 << 9, 1 << 11, 1 << 15, 1 << 19


class AskingServer:
    """Greets as MySQL does, asks for a login by one plugin, and keeps all that it is sent."""

    def __init__(self, plugin, request=b"", tls=None):
        self.plugin, self.request, self.tls = plugin, request, tls
        self.received = []
        self.listener = socket.create_server((HOST, 0))
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with suppress(OSError):
            while True:
                with self.listener.accept()[0] as self.peer, suppress(OSError, struct.error):
                    self.talk()

    def send(self, body):
        self.peer.sendall(struct.pack("<I", len(body) | self.sequence << 24) + body)

    def receive(self):
        [header] = struct.unpack("<I", self.peer.recv(4))
        self.sequence = (header >> 24) + 1
        self.received.append(self.peer.recv(header & 0xFFFFFF))

    def talk(self):
        self.sequence = 0
        flags = 1 | PROTOCOL_41 | SECURE_CONNECTION | PLUGIN_AUTH | (TLS if self.tls else 0)
        fields = struct.pack("<HBHHB10x", flags & 0xFFFF, 45, 2, flags >> 16, 21)
        self.send(
            b"\n8.4.0\0\1\0\0\0saltsalt\0" + fields + b"saltsaltsalt\0mysql_native_password\0"
        )
        self.receive()
        if self.tls:
            self.peer = self.tls.wrap_socket(self.peer, server_side=True)
            self.receive()
        self.send(b"\xfe" + self.plugin.encode() + b"\0" + self.request)
        self.receive()
        self.send(b"\xff" + struct.pack("<H", 1045) + b"#28000Access denied")

    def attempt(self, inlet, **options):
        options |= {"hostname": HOST, "port": self.listener.getsockname()[1], "password": PASSWORD}
        options |= {
            "connector": "mysql-cdc",
            "username": "u",
            "database-name": "d",
            "table-name": "t",
        }
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
        script = f"CREATE TEMPORARY TABLE t (id INT) WITH ({listed}); SELECT * FROM t"
        with self.listener:
            return inlet.run(script, "--catch-up", check=False).stderr


@pytest.mark.parametrize(
    ("plugin", "question", "options"),
    [
        ("mysql_clear_password", b"", {}),
        ("mysql_clear_password", b"", {"jdbc.properties.useSSL": "false"}),
        ("dialog", b"\5Password: ", {}),
        (
            "sha256_password",
            b"s" * 20 + b"\0",
            {"jdbc.properties.allowPublicKeyRetrieval": "false"},
        ),
    ],
)
def test_a_login_that_shows_the_password_is_refused_without_tls(inlet, plugin, question, options):
    server = AskingServer(plugin, question)
    message = server.attempt(inlet, **options)
    assert len(server.received) == 1
    assert PASSWORD.encode() not in server.received[0]
    assert "would not protect the password, so it was not sent" in message


def test_a_server_without_tls_gets_nothing_if_tls_is_required(inlet):
    server = AskingServer("mysql_clear_password")
    message = server.attempt(inlet, **{"jdbc.properties.sslMode": "REQUIRED"})
    assert server.received == []
    assert "does not offer TLS" in message


@pytest.mark.parametrize("mode", ["PREFERRED", "REQUIRED"])
def test_a_clear_password_goes_over_tls(inlet, mode):
    authority = make_authority(inlet.directory / "authority")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.certificate, authority.key)
    server = AskingServer("mysql_clear_password", tls=context)
    assert "Access denied" in server.attempt(inlet, **{"jdbc.properties.sslMode": mode})
    assert server.received[-1] == PASSWORD.encode() + b"\0"


@pytest.mark.mysql_8
def test_a_job_waits_out_offline_mode_and_a_limit_of_its_account(inlet, private_stack, mysql):
    source = Mysql(private_stack.start(type(mysql.server))).create_database()
    user = source.mysql.create_user(
        PASSWORD, "SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.*"
    )
    mirror = Mirror(inlet, source)
    mirror.options = {"username": user, "password": PASSWORD, "jdbc.properties.sslMode": "REQUIRED"}
    source.run("INSERT INTO t VALUES (1, 'a', 1)")
    job = mirror.start(
        "-Drestart-strategy=fixed-delay",
        "-Drestart-strategy.fixed-delay.delay=100ms",
        "-Drestart-strategy.fixed-delay.attempts=10000",
    )
    job.until(mirror.rows)
    source.run("SET GLOBAL offline_mode = ON", "UPDATE t SET n = 2")
    job.until(lambda: "error 3032" in job.log)
    source.run(f"ALTER USER {user} WITH MAX_USER_CONNECTIONS 1", "SET GLOBAL offline_mode = OFF")
    job.until(lambda: "error 1226" in job.log)
    source.run(f"ALTER USER {user} WITH MAX_USER_CONNECTIONS 0")
    job.until(lambda: mirror.rows() == [(1, "a", 2)])
