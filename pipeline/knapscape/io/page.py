"""A *page* is the text that readers work on: a text file, a sheet, or a table of JSON or Parquet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from knapscape.errors import InputError
from knapscape.io.choices import Choices

HEAD_LINES = 100  # how far down a page its header is looked for
FORMULA = "=formula"  # the text of a workbook's cell whose formula has no stored result
Place = Callable[[int], str]  # says where something is, to start a message with: "items.csv, line 3"

_NUMBER_START = re.compile(r'(?:^|[\s,;|"])[+-]?[\d=]')
DOCUMENT = re.compile(r"(?i)^readme|\.(md|rst|tex|html|log|ya?ml|toml|ini|py|sh|r|m|c|cpp|java)$")


class NotInstances(InputError):
    """The file holds something else, as opposed to instances with a mistake in them."""


class LeftOut(NotInstances):
    """The file holds an instance that is too large, or of a kind that cannot be solved. The rest go on."""


class Companion(LeftOut):
    """The file is read along with another one, so nothing is lost by leaving it out."""


def suffix_of(path: Path) -> str:
    """In lower case, and without a last ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


class Page:
    """A text from `path`, whose instances are called after `name`. `place` takes a line's number, from 1.

    Rows of stored values become a `typed` text: CSV in which no row is cut short and a point marks decimals.
    """

    def __init__(self, path: Path, name: str, text: str | Iterable[Iterable[str]], place: Place) -> None:
        self.path, self.name = path, name
        self.set_text(text, place)
        self.stored: Any = None
        """In place of a text: a Parquet table, or a list with a dict for each instance."""
        self.problem: str | None = None
        """The one that the page says it holds."""
        self.choices = Choices()
        self.remarks: dict[str, int] = {}  # what the user should hear of it, and at which level of the log

    def set_text(self, text: str | Iterable[Iterable[str]], place: Place) -> None:
        """Give the page this text, or these rows of cells."""
        self.place, self.typed = place, not isinstance(text, str)
        if not isinstance(text, str):
            rows = ([" ".join(cell.split()) for cell in row] for row in text)
            csv.writer(stream := io.StringIO(), delimiter=";", lineterminator="\n").writerows(rows)
            text = stream.getvalue()
        self.text, self.head = text, text.split("\n", HEAD_LINES)[:HEAD_LINES]

    @classmethod
    def holding(cls, path: Path, name: str, stored: Any) -> "Page":
        """A page of `stored` values."""
        page = cls(path, name, "", lambda line: str(path))
        page.stored = stored
        return page

    @contextmanager
    def doubting(self, header: int, *, foreign: bool = False) -> Iterator[None]:
        """Turn a mistake into `NotInstances`, if mostly words, not numbers, follow the line `header`.

        The same goes for any mistake in a README, a script or a page that its layout finds `foreign`.
        """
        try:
            yield
        except LeftOut:
            raise
        except InputError as error:
            below = [line for line in self.head[header:] if is_filled(line) and not line.startswith("#")]
            numeric = sum(len(_NUMBER_START.findall(line)) >= min(2, len(line.split())) for line in below)
            if foreign or 2 * numeric < len(below) or DOCUMENT.search(self.path.name):
                raise NotInstances(str(error)) from None
            raise


def row_place(page: Page, rows: Any) -> Place:
    """The place of a row in a part of a Parquet table, which holds these `rows` of the `page`."""
    return lambda row: f"{page.path}, row {rows[row] + 1}"


def quoted(text: str) -> str:
    """A piece of the user's file, fit for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def is_filled(line: str) -> bool:
    """Whether a line holds more than separators."""
    return bool(line.strip(' \t,;|"'))
