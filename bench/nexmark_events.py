"""A seeded stream of people, auctions and bids, with Nexmark's proportions, skew and sizes.

Of each 50 events, the first is a person, the next three are auctions and the rest are bids. Each
value is a hash of the seed and the event's number, so a short stream is the start of a longer one.
"""

import hashlib
import random
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
from confluent_kafka import Producer

from engines import check
from harness import Kafka, Topic

PARTITIONS = 4
CYCLE, AUCTIONS_IN_CYCLE = 50, 3
OPEN_AUCTIONS, ACTIVE_PEOPLE = 100, 1000
# A minute before midnight, so that even a short stream has two days.
START = "2024-12-31 23:59:00"
POOL_LETTERS = 1 << 18

COLUMNS = """event_kind INT,
  person ROW<id BIGINT, name STRING, email STRING, card STRING, city STRING, state STRING,
    event_at TIMESTAMP(3), extra STRING>,
  auction ROW<id BIGINT, item STRING, description STRING, first_bid BIGINT, reserve BIGINT,
    event_at TIMESTAMP(3), closes_at TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
    event_at TIMESTAMP(3), extra STRING>"""

STATES = ("CA", "ID", "OR", "MT", "NV", "UT")
CITIES = ("Fresno", "Sacramento", "Nampa", "Eugene", "Salem", "Billings", "Las Vegas", "Provo")
GIVEN_NAMES = ("Ada", "Bruno", "Chen", "Dalia", "Emeka", "Farid", "Greta", "Hiro", "Ines", "Jonas")
FAMILY_NAMES = ("Okafor", "Lindgren", "Tanaka", "Moreau", "Silva", "Novak", "Haddad", "Reyes")
HOT_CHANNELS = ("Search", "Social", "Mail", "Partner")
OTHER_CHANNELS = 10_000


@dataclass(frozen=True)
class Events:
    count: int
    per_second: int = 10_000
    """Of event time, which never goes back. At 1,000 or fewer, no two events have the same time."""
    seed: int = 1

    @property
    def bids(self) -> int:
        cycles, rest = divmod(self.count, CYCLE)
        others = 1 + AUCTIONS_IN_CYCLE
        return cycles * (CYCLE - others) + max(0, rest - others)

    @property
    def topic(self) -> str:
        """Named after this file too, so that a changed generator fills a new topic."""
        version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
        return f"nexmark-{self.count}-{self.per_second}-{self.seed}-{version}"

    def lines(self) -> Iterator[list[str]]:
        """The events as JSON, in order, some thousands at a time."""
        with duckdb.connect(config={"threads": 1}) as connection:
            for batch in connection.execute(self._select()).to_arrow_reader(50_000):
                yield batch.column(0).to_pylist()

    def _select(self) -> str:
        pool = "".join(random.Random(self.seed).choices(string.ascii_lowercase, k=POOL_LETTERS))
        return f"""
            CREATE MACRO draw(key, purpose, bound) AS
              (hash(xor(hash(key), hash(purpose || '{self.seed}'))) % bound::UBIGINT)::BIGINT;
            CREATE MACRO letters(key, purpose, shortest, longest) AS substr('{pool}',
              1 + draw(key, purpose, {POOL_LETTERS - 1000}),
              shortest + draw(key, purpose || ' length', longest - shortest + 1));
            CREATE MACRO price(key, purpose) AS
              round(pow(10, 2 + draw(key, purpose, 6000000) / 1e6))::BIGINT;
            SELECT CASE
              WHEN place = 0 THEN {_envelope(0, _person())}
              WHEN place <= {AUCTIONS_IN_CYCLE} THEN {_envelope(1, _auction(self.per_second))}
              ELSE {_envelope(2, _bid())} END
            FROM (
              SELECT n, n % {CYCLE} AS place, n // {CYCLE} AS last_person,
                last_person * {AUCTIONS_IN_CYCLE} + least(place, {AUCTIONS_IN_CYCLE}) - 1
                  AS last_auction,
                TIMESTAMP '{START}' + to_milliseconds(n * 1000 // {self.per_second}) AS event_at,
                CASE WHEN draw(n, 'hot channel', 2) = 0 THEN draw(n, 'channel', {len(HOT_CHANNELS)})
                  ELSE {len(HOT_CHANNELS)} + draw(n, 'channel', {OTHER_CHANNELS}) END AS channel
              FROM range({self.count}) AS numbers(n))"""


def _envelope(kind: int, fields: str) -> str:
    parts = (
        f"{name}: {f'{{{fields}}}' if number == kind else 'NULL'}"
        for number, name in enumerate(("person", "auction", "bid"))
    )
    return f"to_json({{event_kind: {kind}, {', '.join(parts)}}})::VARCHAR"


def _one_of(purpose: str, values: Sequence[str]) -> str:
    return f"{list(values)}[1 + draw(n, '{purpose}', {len(values)})]"


def _skewed_id(purpose: str, last: str, recent: int, cold_one_in: int, hot_offset: int = 0) -> str:
    """One id of each hundred is hot. The others are recent ones, or up to ten still to come."""
    return f"""1000 + CASE WHEN draw(n, 'hot {purpose}', {cold_one_in}) > 0
        THEN {last} // 100 * 100 + {hot_offset}
        ELSE {last} + 10 - draw(n, '{purpose}', least({last} + 1, {recent}) + 10) END"""


def _person() -> str:
    """About 200 bytes of values."""
    card = " || ' ' || ".join(f"(1000 + draw(n, 'card {part}', 9000))" for part in range(4))
    return f"""id: 1000 + last_person,
        name: {_one_of("given", GIVEN_NAMES)} || ' ' || {_one_of("family", FAMILY_NAMES)},
        email: letters(n, 'user', 3, 6) || '@' || letters(n, 'host', 3, 4) || '.org',
        card: {card}, city: {_one_of("city", CITIES)}, state: {_one_of("state", STATES)},
        event_at: event_at, extra: letters(n, 'extra', 112, 168)"""


def _auction(per_second: int) -> str:
    """About 500 bytes of values. On average it closes when OPEN_AUCTIONS more have opened."""
    longest_millis = max(1, 2 * OPEN_AUCTIONS * CYCLE * 1000 // (AUCTIONS_IN_CYCLE * per_second))
    return f"""id: 1000 + last_auction,
        item: letters(n, 'item', 3, 19), description: letters(n, 'description', 3, 99),
        first_bid: price(n, 'first'), reserve: price(n, 'first') + price(n, 'reserve'),
        event_at: event_at,
        closes_at: event_at + to_milliseconds(1 + draw(n, 'duration', {longest_millis})),
        seller: {_skewed_id("seller", "last_person", ACTIVE_PEOPLE, 4)},
        category: 10 + draw(n, 'category', 5), extra: letters(n, 'extra', 312, 468)"""


def _bid() -> str:
    """About 100 bytes of values, and a channel with its URL. Half come by the hot channels."""
    hot = f"channel < {len(HOT_CHANNELS)}"
    folders = " || '/' || ".join(f"letters(channel, 'folder {n}', 3, 4)" for n in range(3))
    return f"""auction: {_skewed_id("auction", "last_auction", OPEN_AUCTIONS, 2)},
        bidder: {_skewed_id("bidder", "last_person", ACTIVE_PEOPLE, 4, hot_offset=1)},
        price: price(n, 'price'),
        channel: CASE WHEN {hot} THEN {list(HOT_CHANNELS)}[1 + channel]
          ELSE 'referer-' || channel END,
        url: 'https://bid.example.org/' || {folders} || '/lot.html?origin=1' ||
          CASE WHEN {hot} OR draw(channel, 'untagged', 10) = 0 THEN ''
          ELSE '&channel_no=' || draw(channel, 'tag', 2000000000) END,
        event_at: event_at, extra: letters(n, 'extra', 54, 81)"""


def fill_topic(kafka: Kafka, events: Events) -> None:
    """In batches of 16 KB, as Kafka's Java producer sends them. A full topic is left as it is."""
    topic = Topic(kafka, events.topic)
    if topic.name in kafka.admin.list_topics().topics:
        if sum(topic.end_offsets().values()) == events.count:
            return
        topic.delete()
    kafka.create_topic(PARTITIONS, name=topic.name)
    # Idempotence keeps each partition in order, so that no event is late.
    settings = {"enable.idempotence": True, "batch.size": 16384, "linger.ms": 100}
    producer = Producer(kafka.client_settings() | settings)
    for lines in events.lines():
        for partition in range(PARTITIONS):
            for line in lines[partition::PARTITIONS]:
                producer.produce(topic.name, line, partition=partition)
        producer.flush()
    check("The generator", sum(topic.end_offsets().values()), events.count)
