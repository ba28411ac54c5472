"""State that an earlier release stored must fit this one, and give the same results.

Each folder of `samples` has the state of QUERIES after EARLY. A release that stores another form
adds one: run this test with INLET_NEW_SAMPLE=name.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness.checkpoints import edit_checkpoints
from harness.orders import PER_MINUTE, Orders

SAMPLES = Path(__file__).with_name("samples")
NAMES = os.environ.get("INLET_NEW_SAMPLE", "").split() or [each.name for each in SAMPLES.iterdir()]
EARLY = [("ann", 3, 1), ("bob", 5, 20), ("ann", 1, 62), ("bob", 9, 64), ("ann", 4, 65)]
LATER = [("bob", 2, 66), ("ann", 8, 70), ("cy", 1, 125), ("ann", 6, 130)]

MINUTE = "INTERVAL '1' MINUTE"
MINUTES = f"TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), {MINUTE}))"
NUMBERED = "(SELECT *, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {}) AS n FROM {})"
LATEST = f"(SELECT * FROM {NUMBERED.format('buyer', 'ts DESC', 'orders')} WHERE n = 1)"
QUERIES = {
    "tumble": PER_MINUTE,
    "groups": """SELECT LISTAGG(buyer), COUNT(DISTINCT amount) + MAX(amount)
        + CAST(SUM(amount * 1.5) + SUM(amount * 1e0) AS BIGINT) FROM orders GROUP BY buyer""",
    "changes": f"SELECT MIN(buyer), SUM(amount) FROM {LATEST}",
    "hop": f"""SELECT buyer, COUNT(DISTINCT amount) FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts),
        {MINUTE}, INTERVAL '2' MINUTE)) GROUP BY buyer, window_start, window_end""",
    "session": f"SELECT buyer, SUM(amount) FROM orders GROUP BY buyer, SESSION(ts, {MINUTE})",
    "top": f"SELECT buyer, amount FROM {NUMBERED.format('buyer', 'amount', 'orders')} WHERE n < 3",
    "window_top": f"""SELECT buyer, amount
        FROM {NUMBERED.format("window_start, window_end", "amount", MINUTES)} WHERE n = 1""",
    "frames": """SELECT buyer, SUM(amount) OVER (PARTITION BY buyer ORDER BY ts ROWS 2 PRECEDING)
        FROM orders""",
    "pairs": f"""SELECT a.buyer, b.amount FROM orders a FULL JOIN {LATEST} b
        ON a.buyer = b.buyer AND a.amount < b.amount""",
    "near": f"""SELECT a.buyer, b.amount FROM orders a LEFT JOIN orders b
        ON a.buyer = b.buyer AND b.ts BETWEEN a.ts + INTERVAL '1' SECOND AND a.ts + {MINUTE}""",
    "window_pairs": f"""SELECT a.buyer, b.amount FROM {MINUTES} a JOIN {MINUTES} b
        ON a.window_start = b.window_start AND a.window_end = b.window_end""",
    "versions": """SELECT a.buyer, b.amount FROM orders a
        JOIN latest FOR SYSTEM_TIME AS OF a.ts b ON a.buyer = b.buyer""",
    "rises": """SELECT buyer, rise FROM orders MATCH_RECOGNIZE (PARTITION BY buyer ORDER BY ts
        MEASURES SUM(A.amount) + B.amount AS rise PATTERN (A+ B) DEFINE A AS amount < 6)""",
    "copies": "SELECT buyer, 1 FROM orders INTERSECT ALL SELECT buyer, 1 FROM orders",
}
ALL = " UNION ALL ".join(
    f"SELECT '{tag} ' || name, n FROM ({query}) t (name, n)" for tag, query in QUERIES.items()
)


def started(inlet, kafka, folder):
    orders = Orders(inlet, kafka)
    orders.root += f"/{folder}"
    orders.views = f"CREATE VIEW latest AS {LATEST};"
    orders.send(*EARLY)
    orders.catch_up(ALL)
    return orders


def finished(orders, folder):
    orders.send(*LATER)
    orders.catch_up(ALL, "--drain", "-Dparallelism.default=2")
    return orders.rows(f"{folder}/result")


def store_sample(state, sample):
    shutil.copytree(state, sample / "state")
    [file] = state.parent.glob("checkpoint-*[0-9]")
    checkpoint = json.loads(file.read_text().partition("\n")[2])
    [sink] = checkpoint["sinks"].values()
    stored = {"states": checkpoint["operators"], "operators": sink["loads"][0]["operators"]}
    (sample / "checkpoint.json").write_text(json.dumps(stored, indent=1) + "\n")


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_sample_resumes(inlet, kafka, name):
    sample = SAMPLES / name
    orders = started(inlet, kafka, "old")
    [state] = Path(orders.root).rglob("state")
    if not sample.exists():
        store_sample(state, sample)
    stored = json.loads((sample / "checkpoint.json").read_text())

    def put_in_sample(body):
        checkpoint = json.loads(body) | {"operators": stored["states"]}
        [sink] = checkpoint["sinks"].values()
        sink["loads"][0]["operators"] = stored["operators"]
        return json.dumps(checkpoint) + "\n"

    edit_checkpoints(Path(orders.root), put_in_sample)
    shutil.rmtree(state)
    shutil.copytree(sample / "state", state)
    results = finished(orders, "old")
    assert results == finished(started(inlet, kafka, "new"), "new")
    assert {name.split()[0] for name, _ in results if name} == set(QUERIES)
