"""The look of every figure: fonts, colours, and the axes and legends that they share."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import cycle
from typing import Any

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, NullLocator

from knapscape.constraints.parameters import ENGINE_STRATEGIES
from knapscape.problems import registry

INK, MUTED, FAINT = "#1f2933", "#7b8794", "#eceff3"

# A built-in problem's first solvers take Paul Tol's muted scheme, in order, and the constraint-handling
# strategies Okabe and Ito's. Both are colour-blind safe.
_SOLVER_COLOURS = ("#332288", "#CC6677", "#44AA99", "#DDCC77")
_STRATEGY_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#999999", "#D55E00", "#56B4E9", "#000000")
_OWN_COLOURS = {
    name: colour
    for problem in registry.BUILT_IN
    for name, colour in zip(registry.glossary(problem).solvers, _SOLVER_COLOURS, strict=False)
} | dict(zip(ENGINE_STRATEGIES, _STRATEGY_COLOURS, strict=True))
_SPARE_COLOURS = ("#88CCEE", "#882255", "#117733", "#999933", "#AA4499")

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # users' names may hold dollar signs
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "text.color": INK,
    "axes.labelcolor": INK,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "figure.dpi": 140,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


def styled() -> AbstractContextManager[None]:
    """The settings under which figures are drawn and saved, whatever the user's matplotlibrc says."""
    return matplotlib.style.context(_SETTINGS, after_reset=True)


def colours(names: Sequence[str]) -> dict[str, str]:
    """A colour for each solver or strategy: built-in ones always their own, users' the next free one."""
    taken = {_OWN_COLOURS.get(name) for name in names}
    unused = [colour for colour in (*_SOLVER_COLOURS, *_STRATEGY_COLOURS) if colour not in taken]
    spare = cycle([*_SPARE_COLOURS, *unused])
    return {name: _OWN_COLOURS.get(name) or next(spare) for name in names}


def short(name: str, room: int = 24) -> str:
    """A name of at most `room` characters. The end is kept, because that is where dotted names differ."""
    return name if len(name) <= room else "…" + name[1 - room :]


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, and its axes row by row."""
    figure = Figure(figsize=(10, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def add_legend(figure: Figure, palette: Mapping[str, str], *more: Any) -> None:
    """One legend above all panels: a patch per name, then any further labelled artists."""
    handles = [Patch(color=colour) for colour in palette.values()]
    labels = [*map(short, palette), *(artist.get_label() for artist in more)]
    columns = min(len(labels), 9 if sum(map(len, labels)) < 70 else 4)
    figure.legend([*handles, *more], labels, loc="outside upper left", ncols=columns, markerscale=1.2)


def budget_axis(axes: Axes, budgets: Sequence[int]) -> None:
    """Make the horizontal axis one of evaluations, on a logarithmic scale."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if budgets[-1] < 10 * budgets[0]:  # there may be no power of ten to label
        axes.set_xticks([budgets[0], budgets[-1]])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("Evaluations")


def sample(count: int, limit: int) -> np.ndarray:
    """Up to `limit` of `count` row numbers, shuffled so that no group is drawn on top; always the same."""
    return np.random.default_rng(0).permutation(count)[:limit]
