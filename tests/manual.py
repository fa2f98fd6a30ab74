"""Reading the manual's examples."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [words[1:] for words in lines if words[0] == "knapscape"]


def assert_shown(page, printed):
    """Each output on `page` was `printed`. A page may wrap lines, and put … for a path or a date."""
    for shown in blocks(page, "text"):
        pattern = ".+?".join(map(re.escape, " ".join(shown.split()).split("…")))
        assert re.search(pattern, " ".join(printed.split())), f"{page} shows\n{shown}\nand not\n{printed}"
