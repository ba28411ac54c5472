"""How a campaign shows its figures."""


def report(table: str, figures: dict[str, int]) -> None:
    print(f"| Measure | {table} |\n|---|--:|")
    for name, figure in figures.items():
        print(f"| {name} | {figure:,} |")
    print(flush=True)
