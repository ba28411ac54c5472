"""Draws the results of kafka_to_hive.py as SVG. Arguments: its results file, the picture."""

import json
import statistics
import sys
from pathlib import Path

LEFT, BAR_WIDTH, ROW_HEIGHT, TOP = 110, 480, 44, 56
COLOURS = {"Flink": "#adb5bd", "Inlet": "#0b7285"}


def draw(results: dict[str, dict[str, dict[str, list[float]]]]) -> str:
    medians = {
        workload: {name: statistics.median(figures["rates"]) for name, figures in engines.items()}
        for workload, engines in results.items()
    }
    scale = BAR_WIDTH / max(max(rates.values()) for rates in medians.values())
    shapes = [
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
        '<text x="16" y="30" font-size="15" font-weight="bold">'
        "Kafka to Hive: thousands of rows per CPU-second</text>",
    ]
    for row, (workload, rates) in enumerate(medians.items()):
        top = TOP + row * ROW_HEIGHT
        shapes.append(f'<text x="16" y="{top + 21}">{workload}</text>')
        for place, (name, rate) in enumerate(rates.items()):
            y, width = top + 17 * place, round(rate * scale)
            times = f", {rate / rates['Flink']:.1f} times" if name == "Inlet" else ""
            shapes += [
                f'<rect x="{LEFT}" y="{y}" width="{width}" height="15" fill="{COLOURS[name]}"/>',
                f'<text x="{LEFT + width + 6}" y="{y + 12}">{name} {rate / 1e3:,.0f}{times}</text>',
            ]
    size = f'width="{LEFT + BAR_WIDTH + 170}" height="{TOP + len(medians) * ROW_HEIGHT}"'
    style = 'font-family="sans-serif" font-size="12" fill="#1b2530"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *shapes, "</svg>\n"]
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(draw(json.loads(Path(sys.argv[1]).read_text())))
