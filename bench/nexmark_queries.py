"""Nexmark's queries, over the events of nexmark_events.py.

Flink cannot run q6, an OVER on a change stream. q14 needs a user function.
Where a ranking could tie, the event time decides.
"""

from dataclasses import dataclass
from pathlib import Path

from nexmark_events import COLUMNS, HOT_CHANNELS


@dataclass(frozen=True)
class Query:
    subject: str
    columns: str
    select: str
    stateful: bool = True
    to_files: bool = False
    by_clock: bool = False
    """Its windows are of processing time. Its first columns are a key and a count of bids."""
    tables: tuple[str, ...] = ()
    """These create the other tables that it reads. `{side_input}` stands for that file's path."""
    sink_options: str = ""
    """These replace the options of the sink."""


BID = "auction, bidder, price, channel, url, event_at, extra"
BID_TYPES = """auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
  event_at TIMESTAMP(3), extra STRING"""
LOT = """a.item, a.description, a.first_bid, a.reserve, a.event_at AS opened_at, a.closes_at,
  a.seller, a.category, a.extra AS lot_extra"""
LOT_TYPES = """item STRING, description STRING, first_bid BIGINT, reserve BIGINT,
  opened_at TIMESTAMP(3), closes_at TIMESTAMP(3), seller BIGINT, category BIGINT,
  lot_extra STRING"""
SHORT_BID_TYPES = "auction BIGINT, bidder BIGINT, price BIGINT, event_at TIMESTAMP(3), extra STRING"
ACTIVITY_TYPES = "bidder BIGINT, bid_count BIGINT, opened TIMESTAMP(3), closed TIMESTAMP(3)"

VALID_BIDS = """auctions a JOIN bids b
  ON b.auction = a.id AND b.event_at >= a.event_at AND b.event_at <= a.closes_at"""
DAY = "DATE_FORMAT(event_at, 'yyyy-MM-dd')"
MINUTE = "DATE_FORMAT(event_at, 'HH:mm')"
TEN_SECONDS = "INTERVAL '10' SECOND"
WINDOW = "window_start, window_end"
SLIDING_COUNTS = f"""SELECT auction, {WINDOW}, COUNT(*) AS bid_count
  FROM TABLE(HOP(TABLE bids, DESCRIPTOR(event_at), INTERVAL '2' SECOND, {TEN_SECONDS}))
  GROUP BY auction, {WINDOW}"""
CHANNEL_TAG = "REGEXP_EXTRACT(url, '(^|&)channel_no=([^&]*)', 2)"
KNOWN_CHANNELS = [f"'{name.lower()}'" for name in HOT_CHANNELS]
CHANNEL_CASES = " ".join(
    f"WHEN LOWER(channel) = {name} THEN '{number}'" for number, name in enumerate(KNOWN_CHANNELS)
)
SIDE_ROWS = 10_000
PRICE_BANDS = ("price < 10000", "price >= 10000 AND price < 1000000", "price >= 1000000")


def _tumbling(table: str, time: str = "event_at") -> str:
    return f"TABLE(TUMBLE(TABLE {table}, DESCRIPTOR({time}), {TEN_SECONDS}))"


def _by_price_band(*counted: str) -> str:
    """Each count over all bids, and over each band."""
    filters = ["", *(f" FILTER (WHERE {band})" for band in PRICE_BANDS)]
    return ",\n  ".join(f"COUNT({what}){only}" for what in counted for only in filters)


def _band_types(*names: str) -> str:
    bands = ("all", "low", "middle", "high")
    return ", ".join(f"{band}_{name} BIGINT" for name in names for band in bands)


REPORT = _by_price_band("*", "DISTINCT bidder", "DISTINCT auction")
REPORT_TYPES = _band_types("bids", "bidders", "auctions")

QUERIES = {
    "q0": Query(
        "Pass through",
        SHORT_BID_TYPES,
        "SELECT auction, bidder, price, event_at, extra FROM bids",
        stateful=False,
    ),
    "q1": Query(
        "Convert a currency",
        SHORT_BID_TYPES.replace("price BIGINT", "price DECIMAL(23, 3)"),
        "SELECT auction, bidder, price * 0.908, event_at, extra FROM bids",
        stateful=False,
    ),
    "q2": Query(
        "Filter",
        "auction BIGINT, price BIGINT",
        "SELECT auction, price FROM bids WHERE MOD(auction, 123) = 0",
        stateful=False,
    ),
    "q3": Query(
        "Join sellers of three states",
        "name STRING, city STRING, state STRING, auction BIGINT",
        """SELECT p.name, p.city, p.state, a.id FROM auctions a JOIN people p ON p.id = a.seller
  WHERE p.state IN ('CA', 'ID', 'OR') AND a.category = 10""",
    ),
    "q4": Query(
        "Average winning price",
        "category BIGINT, average BIGINT",
        f"""SELECT category, AVG(best) FROM (
  SELECT a.category, MAX(b.price) AS best FROM {VALID_BIDS} GROUP BY a.id, a.category)
  GROUP BY category""",
    ),
    "q5": Query(
        "Busiest auctions of a sliding window",
        "auction BIGINT, bid_count BIGINT",
        f"""WITH counts AS ({SLIDING_COUNTS}),
  peaks AS (SELECT {WINDOW}, MAX(bid_count) AS peak FROM counts GROUP BY {WINDOW})
  SELECT c.auction, c.bid_count FROM counts c JOIN peaks p
  ON c.window_start = p.window_start AND c.window_end = p.window_end AND c.bid_count >= p.peak""",
    ),
    "q7": Query(
        "Highest bids of a window",
        SHORT_BID_TYPES,
        f"""WITH peaks AS (SELECT window_end AS closed, MAX(price) AS peak
  FROM {_tumbling("bids")} GROUP BY {WINDOW})
  SELECT b.auction, b.bidder, b.price, b.event_at, b.extra FROM bids b JOIN peaks p
  ON b.price = p.peak AND b.event_at >= p.closed - {TEN_SECONDS} AND b.event_at <= p.closed""",
    ),
    "q8": Query(
        "New people who sell at once",
        "person BIGINT, name STRING, opened TIMESTAMP(3)",
        f"""WITH joined AS (SELECT id, name, {WINDOW}
  FROM {_tumbling("people")} GROUP BY id, name, {WINDOW}),
  sellers AS (SELECT seller, {WINDOW}
  FROM {_tumbling("auctions")} GROUP BY seller, {WINDOW})
  SELECT j.id, j.name, j.window_start FROM joined j JOIN sellers s
  ON j.id = s.seller AND j.window_start = s.window_start AND j.window_end = s.window_end""",
    ),
    "q9": Query(
        "Winning bids",
        f"""id BIGINT, {LOT_TYPES},
  auction BIGINT, bidder BIGINT, price BIGINT, event_at TIMESTAMP(3), extra STRING""",
        f"""SELECT id, item, description, first_bid, reserve, opened_at, closes_at, seller,
  category, lot_extra, auction, bidder, price, event_at, extra FROM (
  SELECT a.id, {LOT}, b.auction, b.bidder, b.price, b.event_at, b.extra,
  ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.event_at) AS place
  FROM {VALID_BIDS}) WHERE place = 1""",
    ),
    "q10": Query(
        "Write partitioned CSV",
        f"{SHORT_BID_TYPES}, dt STRING, hm STRING",
        f"SELECT auction, bidder, price, event_at, extra, {DAY}, {MINUTE} FROM bids",
        stateful=False,
        to_files=True,
    ),
    "q11": Query(
        "Sessions of each bidder",
        ACTIVITY_TYPES,
        f"""SELECT bidder, COUNT(*),
  SESSION_START(event_at, {TEN_SECONDS}), SESSION_END(event_at, {TEN_SECONDS})
  FROM bids GROUP BY bidder, SESSION(event_at, {TEN_SECONDS})""",
    ),
    "q12": Query(
        "Windows of processing time",
        ACTIVITY_TYPES,
        f"""SELECT bidder, COUNT(*), {WINDOW}
  FROM {_tumbling("clocked_bids", "seen_at")} GROUP BY bidder, {WINDOW}""",
        by_clock=True,
    ),
    "q13": Query(
        "Look up a side input",
        "auction BIGINT, bidder BIGINT, price BIGINT, event_at TIMESTAMP(3), label STRING",
        f"""SELECT b.auction, b.bidder, b.price, b.event_at, s.label FROM clocked_bids b
  JOIN side_input FOR SYSTEM_TIME AS OF b.seen_at AS s ON MOD(b.auction, {SIDE_ROWS}) = s.id""",
        stateful=False,
        # Of Flink's two connectors for files, only the older one can be looked up.
        tables=(
            """CREATE TABLE side_input (id BIGINT, label STRING) WITH (
  'connector.type' = 'filesystem', 'connector.path' = '{side_input}', 'format.type' = 'csv')""",
        ),
    ),
    "q15": Query(
        "Distinct counts by day",
        f"dt STRING, {REPORT_TYPES}",
        f"SELECT {DAY}, {REPORT} FROM bids GROUP BY {DAY}",
    ),
    "q16": Query(
        "Distinct counts by channel",
        f"channel STRING, dt STRING, latest STRING, {REPORT_TYPES}",
        f"SELECT channel, {DAY}, MAX({MINUTE}), {REPORT} FROM bids GROUP BY channel, {DAY}",
    ),
    "q17": Query(
        "Statistics of each auction",
        f"""auction BIGINT, dt STRING, {_band_types("bids")},
  lowest BIGINT, highest BIGINT, average BIGINT, total BIGINT""",
        f"""SELECT auction, {DAY}, {_by_price_band("*")},
  MIN(price), MAX(price), AVG(price), SUM(price) FROM bids GROUP BY auction, {DAY}""",
    ),
    "q18": Query(
        "Last bid of a bidder on an auction",
        BID_TYPES,
        f"""SELECT {BID} FROM (SELECT {BID},
  ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY event_at DESC) AS place FROM bids)
  WHERE place = 1""",
    ),
    "q19": Query(
        "Top ten bids of each auction",
        f"{BID_TYPES}, place BIGINT",
        f"""SELECT {BID}, place FROM (SELECT {BID},
  ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, event_at) AS place FROM bids)
  WHERE place <= 10""",
    ),
    "q20": Query(
        "Join bids to their auctions",
        f"{BID_TYPES}, {LOT_TYPES}",
        f"""SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.event_at, b.extra, {LOT}
  FROM bids b JOIN auctions a ON a.id = b.auction WHERE a.category = 10""",
    ),
    "q21": Query(
        "Regular expression",
        "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, channel_no STRING",
        f"""SELECT auction, bidder, price, channel, CASE {CHANNEL_CASES} ELSE {CHANNEL_TAG} END
  FROM bids WHERE {CHANNEL_TAG} IS NOT NULL OR LOWER(channel) IN ({", ".join(KNOWN_CHANNELS)})""",
        stateful=False,
    ),
    "q22": Query(
        "Split a URL",
        """auction BIGINT, bidder BIGINT, price BIGINT, channel STRING,
  folder_1 STRING, folder_2 STRING, folder_3 STRING""",
        """SELECT auction, bidder, price, channel,
  SPLIT_INDEX(url, '/', 3), SPLIT_INDEX(url, '/', 4), SPLIT_INDEX(url, '/', 5) FROM bids""",
        stateful=False,
    ),
}

VIEWS = [
    """CREATE VIEW people AS SELECT e.person.id, e.person.name, e.person.email, e.person.card,
  e.person.city, e.person.state, e.event_at, e.person.extra FROM events e WHERE event_kind = 0""",
    """CREATE VIEW auctions AS SELECT e.auction.id, e.auction.item, e.auction.description,
  e.auction.first_bid, e.auction.reserve, e.event_at, e.auction.closes_at, e.auction.seller,
  e.auction.category, e.auction.extra FROM events e WHERE event_kind = 1""",
    """CREATE VIEW bids AS SELECT e.bid.auction, e.bid.bidder, e.bid.price, e.bid.channel,
  e.bid.url, e.event_at, e.bid.extra FROM events e WHERE event_kind = 2""",
]
CLOCKED_VIEW = "CREATE VIEW clocked_bids AS SELECT *, PROCTIME() AS seen_at FROM bids"


@dataclass(frozen=True)
class Script:
    """One query on one topic. All that it writes is in `directory`."""

    query: Query
    bootstrap: str
    topic: str
    directory: Path
    connector: str = "blackhole"

    @property
    def output(self) -> Path:
        return self.directory / "output"

    @property
    def side_input(self) -> Path:
        return self.directory.parent / "side_input.csv"

    def settings(self) -> dict[str, str]:
        return {
            "parallelism.default": "1",
            "table.local-time-zone": "UTC",
            "execution.checkpointing.interval": "10 s",
            "execution.checkpointing.dir": (self.directory / "checkpoints").as_uri(),
            "table.exec.mini-batch.enabled": "true",
            "table.exec.mini-batch.allow-latency": "2 s",
            "table.exec.mini-batch.size": "50000",
        }

    def statements(self, *, bounded: bool = False) -> list[str]:
        """Flink runs a `bounded` topic with its streaming operators, as Inlet does with --drain."""
        ending = ", 'scan.bounded.mode' = 'latest-offset'" if bounded else ""
        return [
            f"""CREATE TABLE events ({COLUMNS},
  event_at AS CASE event_kind
    WHEN 0 THEN person.event_at WHEN 1 THEN auction.event_at ELSE bid.event_at END,
  WATERMARK FOR event_at AS event_at - INTERVAL '4' SECOND)
  WITH ('connector' = 'kafka', 'topic' = '{self.topic}', 'format' = 'json',
  'properties.bootstrap.servers' = '{self.bootstrap}',
  'scan.startup.mode' = 'earliest-offset'{ending})""",
            *VIEWS,
            CLOCKED_VIEW,
            *(table.format(side_input=self.side_input) for table in self.query.tables),
            f"CREATE TABLE results ({self.query.columns})\n  {self._sink()}",
            f"INSERT INTO results {self.query.select}",
        ]

    def _sink(self) -> str:
        if self.query.sink_options:
            return f"WITH ({self.query.sink_options})"
        if not self.query.to_files:
            return f"WITH ('connector' = '{self.connector}')"
        return f"""PARTITIONED BY (dt, hm)
  WITH ('connector' = 'filesystem', 'path' = '{self.output}', 'format' = 'csv',
  'partition.time-extractor.timestamp-pattern' = '$dt $hm:00',
  'sink.partition-commit.trigger' = 'partition-time', 'sink.partition-commit.delay' = '1 min',
  'sink.partition-commit.policy.kind' = 'success-file',
  'sink.rolling-policy.rollover-interval' = '1 min',
  'sink.rolling-policy.check-interval' = '1 min')"""
