"""Sends the numbered rows, a slice at a time."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from confluent_kafka import KafkaError, Message, Producer

from harness.numbered import NumberedJob

type Encoder = Callable[[range, float], Iterable[bytes]]
"""Gives the records of these numbers, when the feed has come that far from 0 to 1."""

_BURSTS_PER_SLICE = 20
_BURST_SECONDS = 0.03


class Feed:
    """Row n goes to the topic's partition n modulo their count."""

    def __init__(self, job: NumberedJob, rows: int, slices: int, encode: Encoder) -> None:
        self._job, self._rows, self._encode = job, rows, encode
        self._bursts = slices * _BURSTS_PER_SLICE
        self._next_burst = 0
        self._errors: list[KafkaError] = []
        settings = {
            "enable.idempotence": True,
            "message.timeout.ms": 0,
            "queue.buffering.max.messages": 2_000_000,
            "delivery.report.only.error": True,
            "on_delivery": self._on_error,
        }
        self._producer = Producer(job.kafka.client_settings() | settings)
        self._thread = ThreadPoolExecutor(1)
        self._sending: list[Future[None]] = []

    def release(self) -> None:
        """Starts sending the next slice, which takes about a second."""
        self._send_until(self._next_burst + _BURSTS_PER_SLICE)

    def finish(self) -> None:
        """Sends what is left, and returns once the broker has each row once."""
        self._send_until(self._bursts)
        for sending in self._sending:
            sending.result()
        assert self._producer.flush(300) == 0, "the broker did not take all rows"
        assert not self._errors, f"the broker refused rows: {self._errors[0]}"
        held = sum(self._job.topic.end_offsets().values())
        assert held == self._rows, f"the topic has {held} records, not {self._rows}"

    def _send_until(self, end: int) -> None:
        for burst in range(self._next_burst, end):
            self._sending.append(self._thread.submit(self._send, burst))
        self._next_burst = end

    def _send(self, burst: int) -> None:
        first, end = (self._rows * n // self._bursts for n in (burst, burst + 1))
        records = self._encode(range(first, end), burst / (self._bursts - 1))
        produce, topic = self._producer.produce, self._job.topic.name
        for n, record in enumerate(records, first):
            produce(topic, record, partition=n % self._job.partitions)
        self._producer.poll(0)
        time.sleep(_BURST_SECONDS)

    def _on_error(self, error: KafkaError, _: Message) -> None:
        self._errors.append(error)
