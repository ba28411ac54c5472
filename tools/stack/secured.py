"""Kafka, the metastore and HDFS with TLS and Kerberos. Each starts the stack's KDC."""

from functools import cached_property
from pathlib import Path

from stack.files import write_site_xml
from stack.hdfs import Hdfs
from stack.kafka import Kafka
from stack.kerberos import REALM, SECURE_HOST, STORE_PASSWORD, Kdc
from stack.metastore import Metastore
from stack.ports import HOST, accepts_connections
from stack.server import Server

KAFKA_USER, KAFKA_PASSWORD = "ann", "inlet-kafka-password"

_KERBEROS = {"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": "privacy"}


class _Secured(Server):
    @cached_property
    def kdc(self) -> Kdc:
        return Kdc(self.stack_directory, detached=self._detached)

    def start(self) -> None:
        self.kdc.start()
        super().start()

    def _environment(self) -> dict[str, str]:
        options = f"-Djava.security.krb5.conf={self.kdc.krb5_conf}"
        return super()._environment() | {"JDK_JAVA_OPTIONS": options}

    def _principal(self, service: str) -> str:
        return f"{service}/{SECURE_HOST}@{REALM}"


class SecureKafka(_Secured, Kafka):
    """`bootstrap` stays open, for filling topics. Three more listeners are secured.

    `tls` and `sasl` have TLS, and the latter takes GSSAPI, PLAIN and SCRAM, for which it has no
    user at first. `mutual` wants a client's certificate. A Kerberos login lasts a few seconds.
    """

    name = "kafka-secure"
    _PROTOCOLS = (("tls", "SSL"), ("mutual", "SSL"), ("sasl", "SASL_SSL"))

    def address(self, listener: str) -> str:
        return f"{SECURE_HOST}:{self.port(listener)}"

    def variables(self) -> dict[str, str]:
        return {"SECURE_KAFKA_BOOTSTRAP": self.address("sasl")}

    def _write_settings(self, settings: dict[str, object]) -> str:
        bound = "".join(f",{name}://{HOST}:{self.port(name)}" for name, _ in self._PROTOCOLS)
        named = "".join(f",{name}://{self.address(name)}" for name, _ in self._PROTOCOLS)
        protocols = "".join(f",{name}:{protocol}" for name, protocol in self._PROTOCOLS)
        modules = "org.apache.kafka.common.security"
        logins = {
            "plain": f"{modules}.plain.PlainLoginModule required "
            f'user_{KAFKA_USER}="{KAFKA_PASSWORD}"',
            "scram-sha-256": f"{modules}.scram.ScramLoginModule required",
            "scram-sha-512": f"{modules}.scram.ScramLoginModule required",
            "gssapi": "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true "
            f'storeKey=true keyTab="{self.kdc.keytab("kafka")}" '
            f'principal="{self._principal("kafka")}"',
        }
        secured: dict[str, object] = {
            "listeners": f"{settings['listeners']}{bound}",
            "advertised.listeners": f"PLAINTEXT://{self.bootstrap}{named}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"
            + protocols,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.kdc.tls_file("server.pem"),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.kdc.tls_file("ca.pem"),
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.sasl.sasl.enabled.mechanisms": ",".join(logins).upper(),
            "listener.name.sasl.connections.max.reauth.ms": 5000,
            "sasl.kerberos.service.name": "kafka",
        }
        for mechanism, login in logins.items():
            secured[f"listener.name.sasl.{mechanism}.sasl.jaas.config"] = f"{login};"
        return super()._write_settings(settings | secured)


class SecureHdfs(_Secured, Hdfs):
    """WebHDFS is on HTTPS only, with SPNEGO. Delegation tokens end within seconds."""

    name = "hdfs-secure"

    @property
    def uri(self) -> str:
        return f"hdfs://{SECURE_HOST}:{self.rpc_port(0)}"

    @property
    def web_url(self) -> str:
        return f"https://{SECURE_HOST}:{self.port('https')}"

    def variables(self) -> dict[str, str]:
        return {"SECURE_HDFS_URI": self.uri, "SECURE_HADOOP_CONF_DIR": str(self.conf_dir)}

    def address_settings(self) -> dict[str, object]:
        return {
            "dfs.namenode.rpc-address": f"{SECURE_HOST}:{self.rpc_port(0)}",
            "dfs.namenode.https-address": f"{SECURE_HOST}:{self.port('https')}",
            "dfs.namenode.kerberos.principal": self._principal("hdfs"),
            "dfs.http.policy": "HTTPS_ONLY",
            "dfs.data.transfer.protection": "privacy",
        }

    def _core_settings(self) -> dict[str, object]:
        return super()._core_settings() | _KERBEROS

    def _write_server_settings(self, directory: Path, settings: dict[str, object]) -> None:
        keytab = self.kdc.keytab("hdfs")
        write_site_xml(
            directory / "core-site.xml",
            {
                **_KERBEROS,
                "hadoop.proxyuser.hive.hosts": "*",
                "hadoop.proxyuser.hive.users": "*",
                "hadoop.http.authentication.type": "kerberos",
                "hadoop.http.authentication.kerberos.principal": self._principal("HTTP"),
                "hadoop.http.authentication.kerberos.keytab": keytab,
                "hadoop.http.authentication.signer.secret.provider": "random",
            },
        )
        for side in ("server", "client"):
            stores = {"keystore": "hdfs.p12", "truststore": "trust.p12"}
            write_site_xml(
                directory / f"ssl-{side}.xml",
                {
                    f"ssl.{side}.{store}.{key}": value
                    for store, file in stores.items()
                    for key, value in (
                        ("location", self.kdc.tls_file(file)),
                        ("password", STORE_PASSWORD),
                        ("type", "pkcs12"),
                    )
                },
            )
        secured = {
            **self.address_settings(),
            "dfs.namenode.keytab.file": keytab,
            "dfs.namenode.delegation.token.max-lifetime": 10_000,
            "dfs.datanode.keytab.file": keytab,
            "dfs.datanode.kerberos.principal": self._principal("hdfs"),
            "dfs.datanode.https.address": f"{HOST}:0",
            "dfs.web.authentication.kerberos.principal": self._principal("HTTP"),
            "dfs.web.authentication.kerberos.keytab": keytab,
            "dfs.block.access.token.enable": "true",
        }
        super()._write_server_settings(directory, settings | secured)

    def _probe(self) -> None:
        if not accepts_connections(self.port("control")):
            raise ConnectionRefusedError("the cluster is still starting")


class SecureMetastore(_Secured, Metastore):
    """Hive 2.3 with SASL and encryption. `client` has a second, open port to itself."""

    name = "metastore-secure"

    @property
    def uri(self) -> str:
        return f"thrift://{SECURE_HOST}:{self.port('sasl')}"

    def variables(self) -> dict[str, str]:
        return {"SECURE_HIVE_CONF_DIR": str(self.conf_dir)}

    def _arguments(self) -> list[str]:
        return [*super()._arguments(), str(self.port("sasl"))]

    def _shared_settings(self) -> dict[str, object]:
        return super()._shared_settings() | {
            "hive.metastore.sasl.enabled": "true",
            "hive.metastore.kerberos.principal": f"hive/_HOST@{REALM}",
        }

    def _settings(self) -> dict[str, object]:
        write_site_xml(
            self.directory / "server-conf" / "core-site.xml",
            {**_KERBEROS, "hadoop.proxyuser.hive.hosts": "*", "hadoop.proxyuser.hive.users": "*"},
        )
        return super()._settings() | {
            **SecureHdfs(self.stack_directory).address_settings(),
            "hive.metastore.kerberos.principal": self._principal("hive"),
            "hive.metastore.kerberos.keytab.file": self.kdc.keytab("hive"),
        }
