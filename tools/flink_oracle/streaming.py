"""Answers streaming cases with Flink's Kafka connector and a real broker."""

import base64
import re
import secrets
import struct
import time
from contextlib import closing

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from flink_oracle import streaming_case
from flink_oracle.flink import Flink, Refusal
from flink_oracle.streaming_case import Case, Message

_ANSWERS = ("append_only", "rows", "changes", "error")
_TIMEOUT = 60


def plan(flink: Flink, case: Case) -> str:
    """Returns the result's changelog mode, then the steps that Flink added to repair changes."""
    [[text]] = flink.ask(streaming_case.explain_script(case))["rows"]
    physical = text.split("== Optimized Physical Plan ==")[1].split("== Optimized Execution")[0]
    _sink, result, *_ = re.findall(r"changelogMode=\[(.*?)\]", physical)
    words = [result]
    words += ["ChangelogNormalize"] if "ChangelogNormalize(" in physical else []
    words += ["UpsertMaterialize"] if "upsertMaterialize=[true]" in physical else []
    return " ".join(words)


class Streams:
    """Runs each case as one unbroken job, and ends it as `flink stop --drain` does."""

    def __init__(self, flink: Flink, bootstrap: str) -> None:
        self._flink = flink
        self._bootstrap = bootstrap
        self._settings = {"bootstrap.servers": bootstrap, "log_level": "0"}
        self._admin = AdminClient(dict(self._settings))
        self._producer = Producer(dict(self._settings))

    def answer(self, case: Case) -> Case:
        """Returns the case with Flink's answer."""
        question = {key: value for key, value in case.items() if key not in _ANSWERS}
        try:
            append_only = plan(self._flink, case).split()[0] == "I"
        except Refusal as refusal:
            return question | {"error": str(refusal)[:160]}
        return question | {"append_only": append_only} | self._run(case)

    def _run(self, case: Case) -> Case:
        prefix = f"oracle_{secrets.token_hex(5)}"
        topics = {name: f"{prefix}_{name}" for name in case["tables"]}
        output = f"{prefix}_result"
        names = [*topics.values(), *([output] if "sink_key" in case else [])]
        for created in self._admin.create_topics([NewTopic(n, 1, 1) for n in names]).values():
            created.result(_TIMEOUT)

        tables = {
            name: table | {"columns": table.get("flink_columns", table["columns"])}
            for name, table in case["tables"].items()
        }
        script = streaming_case.declarations(case | {"tables": tables}, self._bootstrap, topics)
        if "sink_key" in case:
            sink = streaming_case.upsert_options(self._bootstrap, output)
            script += streaming_case.sink_declaration(case, sink) + streaming_case.insert(case)
        else:
            script += case["query"]

        self._flink.ask(script, "start")
        self._feed(case, topics)
        answer = self._flink.ask("", "drain")
        if "sink_key" in case:
            with closing(Consumer({**self._settings, "group.id": prefix})) as consumer:
                return {"rows": streaming_case.compacted_rows(case, _records(consumer, output))}
        return answer if "changes_by" in case else {"rows": answer["rows"]}

    def _feed(self, case: Case, topics: dict[str, str]) -> None:
        messages = {name: streaming_case.messages(t) for name, t in case["tables"].items()}
        whole = [{"table": name, "count": len(all_)} for name, all_ in messages.items()]
        fed = dict.fromkeys(messages, 0)
        for step in case.get("steps", whole):
            time.sleep(step.get("pause", 0))
            name = step["table"]
            start, fed[name] = fed[name], fed[name] + step["count"]
            self._produce(topics[name], messages[name][start : fed[name]])
            self._await_offset(topics[name], fed[name])

    def _produce(self, topic: str, messages: list[Message]) -> None:
        self._producer.list_topics(topic, _TIMEOUT)  # Or it looks a new topic up a second later.
        for key, value in messages:
            self._producer.produce(topic, value, key, partition=0)
        if self._producer.flush(_TIMEOUT):
            raise TimeoutError(f"the broker did not take the records of {topic}")

    def _await_offset(self, topic: str, offset: int) -> None:
        """Waits for a savepoint at the offset, as by then every operator has had those records.

        The group's offsets would say the same, but Flink commits them up to 10 s late.
        """
        # The connector saves a split as its topic, its partition and the next offset.
        split = topic.encode() + struct.pack(">iq", 0, offset)
        deadline = time.monotonic() + _TIMEOUT
        while time.monotonic() < deadline:
            time.sleep(0.1)
            if split in base64.b64decode(self._flink.ask("", "savepoint")["metadata"]):
                return
        raise TimeoutError(f"Flink did not read {topic} up to offset {offset}")


def _records(consumer: Consumer, topic: str) -> list[tuple[bytes | None, bytes | None]]:
    start = TopicPartition(topic, 0, 0)
    _, end = consumer.get_watermark_offsets(start, _TIMEOUT)
    consumer.assign([start])
    records = consumer.consume(end, _TIMEOUT) if end else []
    if len(records) != end or any(record.error() for record in records):
        raise KafkaException(f"could not read {topic}")
    return [(record.key(), record.value()) for record in records]
