"""The table of best known scores, `compare.known`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knapscape.arrays import Floats
from knapscape.cautions import caution
from knapscape.errors import InputError, require
from knapscape.io.decoding import SUFFIXES, as_text, read_pages
from knapscape.io.json_tables import json_pages
from knapscape.io.page import NotInstances, Page, is_filled, quoted
from knapscape.io.tables.notation import Column, parse_numbers
from knapscape.io.tables.table import Headers, Table, plain_title
from knapscape.reporting.tables import counted

_NAME = re.compile(r"(instance|problem|file)_?(name|id)?s?|names?")
_SCORE = re.compile(
    r"bks|(best_?known|best|known|opt|optimum|optimal)(_?(score|value|length|cost|profit|bins|solution))?"
)
_OTHER_SCORE = re.compile("score|value|length|cost|profit|bins|objective")
_PAIR = re.compile(
    r'[\s"]*(.*?[^\s"])["\s]*[\s:=;,|]+"?([+-]?\d[\d.,]*(?:[eE][+-]?\d+)?)["\s,;|]*(\(.*\))?\s*'
)
_FORM = "two columns, an instance's name and its best known score, perhaps under the titles `name` and `best`"
_SHOWN = 10


def _meaning(title: str) -> str:
    name = plain_title(title)
    patterns = {"name": _NAME, "best": _SCORE, "score": _OTHER_SCORE}
    return next((meaning for meaning, pattern in patterns.items() if pattern.fullmatch(name)), name)


_HEADERS = Headers(
    "", _meaning, {"best": [{"name", "best"}], "score": [{"name", "score"}]}, "`name` and `best`"
)


def known_scores(source: str | Mapping[str, float], names: Sequence[str]) -> Floats:
    """The score that a file or a dict states for each of the `names`, or NaN. Letter case plays no part."""
    pairs = source.items() if isinstance(source, Mapping) else _pairs_in(Path(source))
    origin = "known" if isinstance(source, Mapping) else source
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        for spelling in {_plain(name), _plain(name.rpartition("/")[2])}:
            rows.setdefault(spelling, []).append(row)
    scores, unused = np.full(len(names), np.nan), []
    for name, score in pairs:
        found = rows.get(_plain(name), [])
        require(
            len(found) < 2,
            f"{origin}: {quoted(name)} may be any of {', '.join(names[row] for row in found[:_SHOWN])}",
        )
        if not found:
            unused.append(name)
        elif not np.isnan(score):
            require(
                not abs(scores[found[0]] - score) > 0, f"{origin}: {quoted(name)} has two different scores"
            )
            scores[found[0]] = score
    listed = ", ".join(map(quoted, unused[:_SHOWN])) + (", …" if unused[_SHOWN:] else "")
    require(
        not np.isnan(scores).all(),
        f"{origin} has a score for none of the instances, which have names such as {quoted(names[0])}. "
        f"It names {listed or 'nothing'}",
    )
    if unused:
        caution(f"{origin} has {counted(len(unused), 'known score')} for no instance: {listed}.")
    return scores


def _plain(name: str) -> str:
    """A name in lower case, and without the suffix of its file."""
    name = str(name).strip().lower().removesuffix(".gz")
    stem, point, suffix = name.rpartition(".")
    return stem if point + suffix in SUFFIXES else name


def _pairs_in(path: Path) -> list[tuple[str, float]]:
    try:
        pages = read_pages(path, path.stem, _HEADERS, _json_pages)
    except OSError as error:
        raise InputError(f"compare.known: {path}: {error.strerror}") from None
    return [pair for page in pages for pair in _pairs_on(page)]


def _json_pages(path: Path, name: str, text: str, headers: Headers) -> list[Page]:
    """Records, or an object from names to scores."""
    with suppress(NotInstances):
        return json_pages(path, name, text, headers)
    pairs = re.findall(r'"([^"]+)"\s*:\s*([+-]?\d[\d.eE+-]*)', text)
    return [Page(path, name, pairs, lambda _: str(path))]


def _pairs_on(page: Page) -> list[tuple[str, float]]:
    if page.stored is not None:
        require(isinstance(page.stored, pa.Table), f"{page.path} must have {_FORM}")
        as_text(page, _HEADERS)
    if header := _HEADERS.find(page):
        table = Table(page, *header, _HEADERS)
        rows, columns = table.body(), [table.find(name) or 0 for name in ("name", table.kind or "")]
        table.require_shape(rows, columns[0] + 1)
        names: Any = table.texts_in(rows, columns[0]).fill_null("").to_pylist()
        return list(zip(names, table.numbers(table.column(rows, columns[1]))[0].values.tolist(), strict=True))
    lines = enumerate(page.text.split("\n"), 1)
    matches = {line: _PAIR.fullmatch(text) for line, text in lines if is_filled(text) and text[0] != "#"}
    pairs = {line: match for line, match in matches.items() if match}
    require(pairs, f"{page.path} must have {_FORM}")
    for line, match in matches.items():
        # A name that holds a separator before a number is really a row of more columns.
        is_pair = match and not re.search(r"[;,|\t:]\W*\d", match[1])
        require(is_pair or line < min(pairs), f"{page.place(line)}: expected {_FORM}")
    texts = Column(pa.array([match[2] for match in pairs.values()]), lambda row: page.place([*pairs][row]))
    scores = parse_numbers([texts], "read", None)[0].values.tolist()
    return [(match[1].rstrip(" :=;,|"), score) for match, score in zip(pairs.values(), scores, strict=True)]
