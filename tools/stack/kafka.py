"""Apache Kafka: one node in KRaft mode, both broker and controller."""

from confluent_kafka.admin import AdminClient

from stack import jvm
from stack.files import write_properties
from stack.ports import HOST, accepts_connections
from stack.server import Server

_CLUSTER_ID = "aW5sZXQtbG9jYWwtc3RhYw"
_MAX_MESSAGE_BYTES = 64 << 20


class Kafka(Server):
    name = "kafka"
    _jars = "kafka-4"

    @property
    def bootstrap(self) -> str:
        return f"{HOST}:{self.port()}"

    def variables(self) -> dict[str, str]:
        return {"KAFKA_BOOTSTRAP": self.bootstrap}

    def _prepare(self) -> list[str]:
        properties = self.directory / "server.properties"
        write_properties(properties, self._settings() | self._quorum_settings())
        self._format_storage(str(properties))
        return [*self._java("kafka.Kafka"), str(properties)]

    def _settings(self) -> dict[str, object]:
        return {
            "listeners": f"PLAINTEXT://{self.bootstrap}",
            "advertised.listeners": f"PLAINTEXT://{self.bootstrap}",
            "log.dirs": self.directory / "data",
            "message.max.bytes": _MAX_MESSAGE_BYTES,
            # Records may carry any time: old ones must not expire, nor future ones be refused.
            "log.retention.ms": -1,
            "log.message.timestamp.after.max.ms": 2**63 - 1,
            # One small node.
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "num.network.threads": 2,
            "num.io.threads": 2,
            "background.threads": 2,
        }

    def _quorum_settings(self) -> dict[str, object]:
        controller = f"{HOST}:{self.port('controller')}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": f"PLAINTEXT://{self.bootstrap},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "metadata.max.idle.interval.ms": 0,
        }

    def _format_storage(self, properties: str) -> None:
        if not (self.directory / "data" / "meta.properties").exists():
            tool = self._java("kafka.tools.StorageTool")
            jvm.run(
                [*tool, "format", "-t", _CLUSTER_ID, "-c", properties], "formatting Kafka's log"
            )

    def _java(self, main: str) -> list[str]:
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        return jvm.command(self._jars, main, heap_mb=768, options=[quiet])

    def _probe(self) -> None:
        if not accepts_connections(self.port()):
            raise ConnectionRefusedError(self.bootstrap)
        admin = AdminClient({"bootstrap.servers": self.bootstrap, "log_level": 0})
        cluster = admin.list_topics(timeout=5)
        partitions = [p for topic in cluster.topics.values() for p in topic.partitions.values()]
        if not cluster.brokers or any(partition.leader < 0 for partition in partitions):
            raise ConnectionError("the broker does not lead its partitions yet")
