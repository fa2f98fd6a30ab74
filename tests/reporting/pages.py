"""Reading a report back, as a browser would."""

import re
import shutil
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote

import pandas as pd
import pytest

QUIET = ("ray=serial", "tracking=none")
AWKWARD = ["<script>", "$x^$", "a_b&c", "=1+1"]


def last_first(profits, weights, capacity):
    """A user's solver that both wins and loses against Def."""
    return weights[::-1].cumsum()[::-1] <= capacity


def assert_latex_fits(files, folder):
    """All these tables compile in one plain article, and none reaches beyond its page."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    inputs = [f"\\input{{{file}}}\\clearpage" for file in files]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text("\n".join([start, *inputs, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert inputs and result.returncode == 0, result.stdout[-2000:]
    assert not re.findall(r".{200}Overfull.{300}", result.stdout, re.DOTALL)


class Report(HTMLParser):
    """The page of a run. Reading it checks that it is self-contained and that every link leads somewhere."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.text, self.tags, self.links, self.anchors = folder, "", set(), set(), set()
        self.scripts, self._in_script = 0, False
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        assert not self.tags & {"iframe", "object"} and self.scripts in (0, 4)  # the map's data and code
        assert str(folder.parent) not in self.text
        for link in self.links:
            if link.startswith("#"):
                assert link[1:] in self.anchors
            else:
                assert (folder / unquote(link)).resolve().is_relative_to(folder.resolve())
                assert (folder / unquote(link)).stat().st_size

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        self.tags.add(tag)
        self.anchors.add(values.get("id"))
        if tag == "script":
            assert "src" not in values
            self.scripts, self._in_script = self.scripts + 1, True
        if tag == "a" and values.get("id") != "picker-save":
            self.links.add(values["href"])
        if tag == "img":
            assert values["src"].startswith("data:image/png") and values["alt"]

    def handle_endtag(self, tag):
        self._in_script = False

    def handle_data(self, data):
        self.text += "" if self._in_script else data

    @property
    def figures(self):
        return {link[len("figures/") : -len(".png")] for link in self.links if link.endswith(".png")}

    def table(self, name):
        assert f"tables/{name}.csv" in self.links
        return pd.read_csv(self.folder / "tables" / f"{name}.csv")
