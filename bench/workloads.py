"""The rows, tables and queries of the jobs from Kafka to Hive."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

_TIME = """strftime(TIMESTAMP '2026-03-01' + to_milliseconds(({moment})::BIGINT),
    '%Y-%m-%d %H:%M:%S.%g')"""
_IN_ORDER = "i * 48 * 3600000 // {rows}"
_SCATTERED = "hash(i, 7) % (1000::BIGINT * 3600000)"


@dataclass(frozen=True)
class Shape:
    """Every shape has the event time `placed_at`, by whose hour its table is partitioned."""

    fields: str
    """DuckDB's expressions over the row's number `i`."""
    declared: str
    taken: dict[str, str]
    """The expressions that the query takes, with their types."""
    share: float = 1
    """Of the benchmark's rows."""

    def generate(self, path: Path, rows: int, *, scattered: bool) -> None:
        time = _TIME.format(moment=(_SCATTERED if scattered else _IN_ORDER).format(rows=rows))
        select = f"SELECT {self.fields}, {time} AS placed_at FROM range({rows}) AS numbers(i)"
        duckdb.execute(f"COPY ({select}) TO $path (FORMAT json)", {"path": str(path)})


NARROW = Shape(
    "'user' || (hash(i) % 1000000) AS buyer, (hash(i, 1) % 100000) / 100 AS amount",
    "buyer STRING, amount DOUBLE",
    {"buyer": "STRING", "amount": "DOUBLE"},
)

_WORDS = (
    "['手机', '已发货', '北京市朝阳区', '优惠券', '请尽快送达', '运动鞋', '客服很好', '包装完整']"
)
# For each kind of field: its type, and its value from a hash `h`.
_KINDS = [
    ("STRING", "md5(h::VARCHAR)[:16]"),
    ("BIGINT", "(h % 10000000000)::BIGINT"),
    ("STRING", "['android', 'ios', 'web', 'mini-program'][(h % 4 + 1)::INT]"),
    ("DOUBLE", "(h % 1000000) / 100"),
    ("STRING", f"{_WORDS}[(h % 8 + 1)::INT] || {_WORDS}[(h // 8 % 8 + 1)::INT] || h % 1000"),
    ("INT", "(h % 100)::INT"),
    ("BOOLEAN", "CASE WHEN h % 10 > 0 THEN h % 3 = 0 END"),
]


def _wide() -> Shape:
    """With the time, 50 fields: 19 at the top, and 10 in each of three objects. Half are taken."""
    fields, declared, taken = [], [], {}
    number = 0
    for group, count in (("", 19), ("device", 10), ("shopper", 10), ("item", 10)):
        members = []
        for _ in range(count):
            kind, value = _KINDS[number % len(_KINDS)]
            name = f"{kind[:3].lower()}_{number}"
            value = value.replace("h::", "(h)::").replace("h %", "(h) %").replace("h //", "(h) //")
            members.append((name, kind, value.replace("(h)", f"hash(i, {number})")))
            if number % 2 == 1:
                taken[f"{group}.{name}".lstrip(".")] = kind
            number += 1
        if group:
            fields.append(f"{{{', '.join(f'{n}: {v}' for n, _, v in members)}}} AS {group}")
            declared.append(f"{group} ROW<{', '.join(f'{n} {k}' for n, k, _ in members)}>")
        else:
            fields += [f"{value} AS {name}" for name, _, value in members]
            declared += [f"{name} {kind}" for name, kind, _ in members]
    return Shape(", ".join(fields), ", ".join(declared), taken, share=0.2)


WIDE = _wide()


@dataclass(frozen=True)
class Workload:
    shape: Shape = NARROW
    format: str = "json"
    compression: str = "none"
    scattered: bool = False
    """Over 1,000 hours at random, rather than over 48 in order."""
    stored_as: str = "parquet"
    on_hdfs: bool = False


WORKLOADS = {
    "narrow": Workload(),
    "wide": Workload(WIDE),
    "narrow-lz4": Workload(compression="lz4"),
    "wide-zstd": Workload(WIDE, compression="zstd"),
    "avro": Workload(format="avro"),
    "scattered": Workload(scattered=True),
    "orc": Workload(stored_as="orc"),
    "hdfs": Workload(on_hdfs=True),
}
