"""A cached lookup join and an upsert, on MySQL: the same SQL in Inlet and in Flink 1.20.

Both read Nexmark's bids, and are measured as nexmark.py does. The server's own CPU is not counted.
Exits with 1 if the engines' rows differ.
"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from harness.jdbc import JdbcDatabase
from nexmark import CHECKED_PER_SECOND, ENGINES, HEADER, Bench, describe, open_bench
from nexmark_events import Events
from nexmark_queries import QUERIES, Query
from stack.jvm import BUILD

CUSTOMERS = 10_000
LATEST_BIDS = "SELECT auction, bidder, price, channel, event_at FROM bids"
LATEST_TYPES = "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, event_at TIMESTAMP(3)"


def create_tables(database: JdbcDatabase) -> None:
    database.run(
        "CREATE TABLE customers (id BIGINT PRIMARY KEY, name VARCHAR(40), tier INT)",
        """CREATE TABLE latest_bids (auction BIGINT, bidder BIGINT, price BIGINT,
            channel VARCHAR(40), event_at DATETIME(3), PRIMARY KEY (auction, bidder))""",
    )
    database.insert("customers", [(row, f"customer {row}", row % 5) for row in range(CUSTOMERS)])


def make_queries(database: JdbcDatabase) -> dict[str, Query]:
    url = f"{database.url}?useSSL=false&allowPublicKeyRetrieval=true"
    options = {"connector": "jdbc", "url": url, **database.login()}
    login = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
    return {
        "lookup": Query(
            "Cached lookup join",
            "auction BIGINT, price BIGINT, event_at TIMESTAMP(3), name STRING, tier INT",
            f"""SELECT b.auction, b.price, b.event_at, c.name, c.tier FROM clocked_bids b
  LEFT JOIN customers FOR SYSTEM_TIME AS OF b.seen_at AS c ON MOD(b.bidder, {CUSTOMERS}) = c.id""",
            stateful=False,
            tables=(
                f"""CREATE TABLE customers (id BIGINT, name STRING, tier INT,
  PRIMARY KEY (id) NOT ENFORCED) WITH ({login}, 'table-name' = 'customers',
  'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.max-rows' = '{CUSTOMERS}',
  'lookup.partial-cache.expire-after-write' = '10 min')""",
            ),
        ),
        "upsert": Query(
            "Upsert",
            f"{LATEST_TYPES}, PRIMARY KEY (auction, bidder) NOT ENFORCED",
            LATEST_BIDS,
            stateful=False,
            # Flink's default of 100 rows would cost it more.
            sink_options=f"""{login}, 'table-name' = 'latest_bids',
  'sink.buffer-flush.max-rows' = '5000'""",
        ),
    }


def check_upsert(bench: Bench, database: JdbcDatabase, events: Events) -> str:
    """Any of a key's bids may be last, since the engines interleave partitions as they like."""
    script = bench.script("upsert", events, "-check")
    printing = replace(script, query=Query("", LATEST_TYPES, LATEST_BIDS), connector="print")
    assert bench.flink
    assert bench.inlet
    bids = {row.rsplit(", ", 1)[0] for row in bench.flink.results(printing, events.bids)}
    keys = {tuple(map(int, bid.split(", ")[:2])) for bid in bids}
    for engine in (bench.flink, bench.inlet):
        database.run("TRUNCATE latest_bids")
        engine.results(script, events.bids)
        rows = database.run("SELECT auction, bidder, price, channel FROM latest_bids")
        if {row[:2] for row in rows} != keys or {", ".join(map(str, row)) for row in rows} - bids:
            raise SystemExit(f"{type(engine).__name__} left other rows than a bid for each key")
    return f"{len(keys):,} keys of {events.bids:,} bids, the same in both"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=1, help="take the median of this many")
    parser.add_argument("--stack", type=Path, default=os.environ.get("INLET_STACK") or None)
    arguments = parser.parse_args()
    events, checked = Events(arguments.events), Events(50_000, CHECKED_PER_SECOND)
    with open_bench(arguments.stack, ENGINES, BUILD / "nexmark") as (bench, servers):
        database = JdbcDatabase(servers, "mysql")
        create_tables(database)
        queries = make_queries(database)
        bench = replace(bench, queries=QUERIES | queries)
        print("lookup:", bench.check("lookup", checked))
        print("upsert:", check_upsert(bench, database, checked))
        bench.warm_up(events)
        print(HEADER, flush=True)
        for name, query in queries.items():
            print(describe(query.subject, bench.measure(name, events, arguments.runs)), flush=True)
        database.run(f"DROP DATABASE {database.name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
