"""Nexmark's events per CPU-second from one Kafka topic: the same SQL in Inlet and in Flink 1.20.

First both engines must give the same rows on a short stream. Then a query's cost is the CPU of a
run on the whole topic, less that of a run on its first twentieth, which leaves out start-up and
most compiling. Exits with 1 if a query fails or its rows differ.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import stack.kafka
from harness import Kafka
from nexmark_engines import Flink, Inlet, Rows, flink_tunings
from nexmark_events import Events, fill_topic
from nexmark_queries import QUERIES, SIDE_ROWS, Query, Script
from stack.jvm import BUILD
from stack.stack import Stack

ENGINES = ("Flink", "Inlet")
HEADER = """| Query | Flink, k events per CPU-second | Inlet | Ratio | Flink's others |
|---|--:|--:|--:|---|"""
CHECKED_PER_SECOND = 400
"""Few enough that no two events tie in time, and that a short stream spans many windows."""


@dataclass
class Rates:
    """Events per CPU-second."""

    flink: dict[str, float] = field(default_factory=dict)
    inlet: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.inlet / max(self.flink.values()) if self.inlet and self.flink else None


@dataclass(frozen=True)
class Bench:
    kafka: Kafka
    flink: Flink | None
    inlet: Inlet | None
    directory: Path
    queries: Mapping[str, Query] = field(default_factory=lambda: QUERIES)

    def script(self, name: str, events: Events, suffix: str = "") -> Script:
        fill_topic(self.kafka, events)
        directory = self.directory / f"{name}{suffix}"
        script = Script(self.queries[name], self.kafka.bootstrap, events.topic, directory)
        script.side_input.write_text("".join(f"{row},label {row}\n" for row in range(SIDE_ROWS)))
        return script

    def check(self, name: str, events: Events) -> str:
        """Compares what the changes leave. With one engine, only sees that there are rows."""
        script = replace(self.script(name, events, "-check"), connector="print")
        found = [
            engine.results(script, events.bids) for engine in (self.inlet, self.flink) if engine
        ]
        if found[0] != found[-1]:
            raise SystemExit(f"the rows differ.\n{_difference(*found)}")
        rows = found[0].total()
        if not rows or (script.query.by_clock and rows != events.bids):
            raise SystemExit(f"gave {rows:,} rows for {events.bids:,} bids")
        shutil.rmtree(script.directory)
        return f"{rows:,} rows" + (", the same in both" if len(found) > 1 else "")

    def warm_up(self, events: Events) -> None:
        """Lets the JVM compile the source and the format, which every query uses."""
        if self.flink:
            script = self.script("q0", events)
            self.flink.cpu_seconds(script, flink_tunings(script.query)["heap"])
            shutil.rmtree(script.directory)

    def measure(self, name: str, events: Events, runs: int) -> Rates:
        first = replace(events, count=events.count // 20)
        short, whole = self.script(name, first), self.script(name, events)

        def rate(on_short: Callable[[], float], on_whole: Callable[[], float]) -> float:
            on_short()  # Or what is loaded only once would be taken off the whole run.
            start_up = on_short()
            seconds = statistics.median(on_whole() for _ in range(runs)) - start_up
            if seconds <= 0:
                raise SystemExit("too few events to tell their cost from that of start-up")
            return (events.count - first.count) / seconds

        rates = Rates()
        if self.inlet:
            rates.inlet = rate(
                partial(self.inlet.cpu_seconds, short, first.count),
                partial(self.inlet.cpu_seconds, whole, events.count),
            )
        if self.flink:
            for label, tuning in flink_tunings(whole.query).items():
                run = partial(self.flink.cpu_seconds, tuning=tuning)
                rates.flink[label] = rate(partial(run, short), partial(run, whole))
        shutil.rmtree(whole.directory)
        return rates


def _difference(inlet: Rows, flink: Rows) -> str:
    surplus = Counter(inlet)
    surplus.subtract(flink)
    lines = []
    for engine, rows in (("Inlet", +surplus), ("Flink", -surplus)):
        lines.append(f"{engine} has {rows.total():,} that the other lacks")
        lines += [f"  {count} of [{row:.300}]" for row, count in sorted(rows.items())[:3]]
    return "\n".join(lines)


def describe(title: str, rates: Rates) -> str:
    flink = sorted(rates.flink.items(), key=lambda tried: -tried[1])
    tried = [f"{rate / 1e3:,.0f} ({label})" for label, rate in flink]
    cells = [
        title,
        "".join(tried[:1]),
        f"{rates.inlet / 1e3:,.0f}" if rates.inlet else "",
        f"{rates.ratio:.2f}" if rates.ratio else "",
        ", ".join(tried[1:]),
    ]
    return f"| {' | '.join(cells)} |"


def summarise(results: dict[str, Rates]) -> None:
    ratios = {name: rates.ratio for name, rates in results.items() if rates.ratio}
    if ratios:
        least = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        print(f"| Geometric mean of {len(ratios)} | | | {mean:.2f} | |")
        print(f"| Minimum, in {least} | | | {ratios[least]:.2f} | |")


def each_query[T](names: Sequence[str], action: Callable[[str], T]) -> Iterator[tuple[str, T]]:
    """Reports and leaves out a query that fails, so that it does not hide the others."""
    for name in names:
        try:
            outcome = action(name)
        except SystemExit as failure:
            print(f"{name}: {failure}", file=sys.stderr, flush=True)
        else:
            yield name, outcome


@contextmanager
def open_bench(
    kept_stack: Path | None, engines: Sequence[str], directory: Path
) -> Iterator[tuple[Bench, Stack]]:
    directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        work = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=directory)))
        servers = Stack(kept_stack or work / "stack", detached=bool(kept_stack))
        if not kept_stack:
            cleanup.callback(servers.kill)
        kafka = Kafka(servers.start(stack.kafka.Kafka))
        flink = Flink(work, detached=False) if "Flink" in engines else None
        if flink:
            cleanup.callback(flink.kill)
            flink.start()
        yield Bench(kafka, flink, Inlet() if "Inlet" in engines else None, directory), servers


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", nargs="+", choices=QUERIES, default=list(QUERIES))
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--events", type=int, default=3_000_000)
    parser.add_argument("--check-events", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=1, help="take the median of this many")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--skip-check", action="store_true")
    only.add_argument("--only-check", action="store_true")
    parser.add_argument(
        "--stack",
        type=Path,
        default=os.environ.get("INLET_STACK") or None,
        help="servers to use and leave running, with their topics (default: INLET_STACK)",
    )
    parser.add_argument(
        "--directory", type=Path, default=BUILD / "nexmark", help="where Inlet's scripts stay"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    names, events = arguments.queries, Events(arguments.events, seed=arguments.seed)
    directory = arguments.directory.resolve()
    with open_bench(arguments.stack, arguments.engines, directory) as (bench, _):
        if not arguments.skip_check:
            checked = Events(arguments.check_events, CHECKED_PER_SECOND, arguments.seed)
            names = []
            for name, verdict in each_query(
                arguments.queries, partial(bench.check, events=checked)
            ):
                print(f"{name}: {verdict}", flush=True)
                names.append(name)
        if names and not arguments.only_check:
            bench.warm_up(events)
            print(HEADER, flush=True)
            results = {}
            measure = partial(bench.measure, events=events, runs=arguments.runs)
            for name, rates in each_query(names, measure):
                print(describe(f"{name}: {QUERIES[name].subject}", rates), flush=True)
                results[name] = rates
            summarise(results)
            if bench.inlet and arguments.stack:
                print("To repeat a run of Inlet:")
                for name in names:
                    print(f"  {bench.inlet.shell_line(bench.script(name, events))}")
            names = list(results)
    if failed := [name for name in arguments.queries if name not in names]:
        print(f"No figures for {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
