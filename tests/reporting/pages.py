"""Reading a report back, as a browser would."""

from html.parser import HTMLParser
from urllib.parse import unquote

import pandas as pd

QUIET = ("ray=serial", "tracking=none")
AWKWARD = ["<script>", "$x^$", "a_b&c", "=1+1"]


def last_first(profits, weights, capacity):
    """A user's solver that both wins and loses against Def."""
    return weights[::-1].cumsum()[::-1] <= capacity


class Report(HTMLParser):
    """The page of a run. Reading it checks that it is self-contained and that every link leads somewhere."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.text, self.tags, self.links, self.anchors = folder, "", set(), set(), set()
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        assert not self.tags & {"script", "iframe", "object"}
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
        if tag == "a":
            self.links.add(values["href"])
        if tag == "img":
            assert values["src"].startswith("data:image/png") and values["alt"]

    def handle_data(self, data):
        self.text += data

    @property
    def figures(self):
        return {link[len("figures/") : -len(".png")] for link in self.links if link.endswith(".png")}

    def table(self, name):
        assert f"tables/{name}.csv" in self.links
        return pd.read_csv(self.folder / "tables" / f"{name}.csv")
