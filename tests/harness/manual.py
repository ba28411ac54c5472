"""The examples in the manual's pages."""

import re

from harness.paths import ROOT


def examples(page: str) -> list[tuple[str, str]]:
    """The language and the text of each block of code, but for those in a list."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
