"""Kafka, the metastore and HDFS with TLS and Kerberos, and what a job needs to reach them."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from confluent_kafka.admin import (  # type: ignore[attr-defined]
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from harness import Inlet, Kafka, Metastore, Topic, read_parquet
from harness.lake import ORDERS_SCRIPT, Lake
from harness.secure_hdfs import SecureHdfs
from stack import secured
from stack.kerberos import REALM, STORE_PASSWORD, Kdc
from stack.secured import KAFKA_PASSWORD, KAFKA_USER
from stack.stack import Stack

SHADED = "org.apache.flink.kafka.shaded.org.apache.kafka.common.security"
SERVICES = ["kafka-secure", "metastore-secure", "hdfs-secure"]


@dataclass(frozen=True)
class SecuredCluster:
    kdc: Kdc
    broker: secured.SecureKafka
    kafka: Kafka
    topic: Topic
    metastore: Metastore
    hdfs: SecureHdfs


@contextmanager
def open_cluster(shared_stack: Stack) -> Iterator[SecuredCluster]:
    shared_stack.up(SERVICES)
    broker = shared_stack.start(secured.SecureKafka)
    metastore = shared_stack.start(secured.SecureMetastore)
    hdfs = shared_stack.start(secured.SecureHdfs)
    with closing(Kafka(broker)) as kafka:
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            hashing = ScramCredentialInfo(mechanism, 4096)
            login = UserScramCredentialUpsertion(KAFKA_USER, hashing, KAFKA_PASSWORD.encode())
            kafka.admin.alter_user_scram_credentials([login])[KAFKA_USER].result(60)
        topic = kafka.create_topic()
        topic.produce({"id": 1})
        yield SecuredCluster(
            kdc=broker.kdc,
            broker=broker,
            kafka=kafka,
            topic=topic,
            metastore=Metastore(metastore),
            hdfs=SecureHdfs(hdfs),
        )


def environment(cluster: SecuredCluster, inlet: Inlet) -> dict[str, object]:
    """With no ticket, whatever the developer has."""
    return {
        "KRB5_CONFIG": cluster.kdc.krb5_conf,
        "KRB5CCNAME": inlet.directory / "tickets",
        "HADOOP_CONF_DIR": cluster.hdfs.conf_dir,
        "SSL_CERT_FILE": cluster.kdc.tls_file("ca.pem"),
    }


def keytab_flags(cluster: SecuredCluster, user: str = "alice") -> list[str]:
    return [
        f"-Dsecurity.kerberos.login.keytab={cluster.kdc.keytab(user)}",
        f"-Dsecurity.kerberos.login.principal={user}@{REALM}",
    ]


def password_login(mechanism: str, password: str = KAFKA_PASSWORD) -> dict[str, str]:
    module = "plain.PlainLoginModule" if mechanism == "PLAIN" else "scram.ScramLoginModule"
    entry = f'{SHADED}.{module} required\n username="{KAFKA_USER}"\n password="{password}";'
    return {"sasl.mechanism": mechanism, "sasl.jaas.config": entry}


def stores(
    kind: str, file: str, password: str | None = STORE_PASSWORD, store_type: str | None = None
) -> dict[str, str | None]:
    options = {"location": "{kdc}/" + file, "password": password, "type": store_type}
    return {f"ssl.{kind}store.{key}": value for key, value in options.items()}


def client_options(
    cluster: SecuredCluster, listener: str, properties: Mapping[str, object]
) -> dict[str, object]:
    chosen = {
        "bootstrap.servers": cluster.broker.address(listener),
        "security.protocol": "SASL_SSL" if listener == "sasl" else "SSL",
        **stores("trust", "trust.p12", store_type="PKCS12"),
        **properties,
    }
    return {
        f"properties.{key}": value and str(value).replace("{kdc}", str(cluster.kdc.directory))
        for key, value in chosen.items()
    }


def secured_orders(inlet: Inlet, cluster: SecuredCluster) -> tuple[Lake, str]:
    """Acceptance script 1, with the options that a secured Kafka needs."""
    lake = Lake(inlet, cluster.kafka, cluster.metastore, cluster.hdfs)
    lake.env |= environment(cluster, inlet)
    options = client_options(cluster, "sasl", {"sasl.kerberos.service.name": "kafka"})
    lake.vars["KAFKA_BOOTSTRAP"] = options.pop("properties.bootstrap.servers")
    added = "".join(f"'{key}' = '{value}', " for key, value in options.items())
    return lake, ORDERS_SCRIPT.read_text().replace("'topic' =", f"{added}'topic' =")


def rows_on_hdfs(lake: Lake, copy: Path) -> list[dict[str, Any]]:
    assert lake.hdfs
    lake.hdfs.download(lake.metastore.location("shop.orders"), copy)
    return read_parquet(copy, "SELECT * FROM t ORDER BY buyer")
