"""The options --columns and --capacity, which settle what a file leaves open."""

import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from knapscape.errors import InputError, require

_SETTINGS = {"totals": ("skip", "keep"), "decimal": ("point", "comma")}
_ROLE = re.compile(r"([^=]+?)\s*=\s*(ignore|count|skip|keep|point|comma)\s*(?:,|$)")


class Choices(NamedTuple):
    """What the user has said about the files. Titles are in lower case."""

    order: str | None = None
    """Of two columns of bare numbers, such as "weight-profit"."""
    ignored: frozenset[str] = frozenset()
    """The titles of columns and notes that have no bearing on the instance."""
    counts: str | None = None
    """The title of the column that says how many there are of each item."""
    totals: str | None = None
    """Whether to "skip" the rows that look like totals, or "keep" them as items."""
    decimal: str | None = None
    """The decimal mark, "point" or "comma", where no number shows which it is."""
    capacities: tuple[float, ...] = ()
    """One for each constraint of the files that state none."""
    features_suffice: bool = False
    """Whether a table of features will do without its instances."""
    takes_large: bool = False
    """Whether to read instances that are too large for the problem's own solvers, forms and features."""


def parse_choices(text: str | None, capacity: Any, problem: str, orders: Sequence[str]) -> Choices:
    """The choices in a text such as "weight-profit,Price=ignore". `orders` are those that `problem` has."""
    forms = [*orders, "TITLE=ignore", "TITLE=count", "totals=skip|keep", "decimal=point|comma"]
    mistake = f"--columns for the problem {problem} takes {', '.join(forms)}, not {text!r}"
    require(isinstance(text, str | None), mistake)
    chosen, ignored, rest = dict[str, Any](), set[str](), (text or "").strip().lower()
    while rest:
        first, _, others = rest.partition(",")
        if first.strip() in orders:
            key, value, rest = "order", first.strip(), others.strip()
        elif match := _ROLE.match(rest):
            key, value, rest = match[1], match[2], rest[match.end() :].strip()
            if value == "ignore":
                ignored.add(key)
                continue
            require(value == "count" or value in _SETTINGS.get(key, ()), mistake)
            key, value = ("counts", key) if value == "count" else (key, value)
        else:
            raise InputError(mistake)
        require(chosen.setdefault(key, value) == value, f"--columns {text!r} sets the {key} twice")
    return Choices(ignored=frozenset(ignored), capacities=_capacities(capacity))._replace(**chosen)


def _capacities(capacity: Any) -> tuple[float, ...]:
    is_text = isinstance(capacity, str)
    require(
        not (is_text and re.search(r"\d,0\d", capacity)),
        f"--capacity {capacity}: write numbers without commas, which separate capacities",
    )
    listed = re.split(r"[,;\s]+", capacity.strip("[] ")) if is_text else capacity
    try:
        given = () if capacity is None else tuple(map(float, np.ravel(listed)))
    except (ValueError, OverflowError, TypeError):
        given = (-1,)
    require(
        all(0 <= number <= 10**15 for number in given),
        f"--capacity must be a number from 0 to 10^15, such as 26.9, not {capacity!r}",
    )
    return given


def option(title: str, role: str) -> str:
    """The words to type, to give a column a role."""
    return f"--columns {shlex.quote(f'{title}={role}')}"
