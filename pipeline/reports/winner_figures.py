"""Figures that compare the solvers of a portfolio."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.problems.protocol import Arguments, Floats
from pipeline.reports.style import FAINT, colours, panels, short

_IN_A_ROW = 4


def _panel_for_each(solvers: Sequence[str], shared: bool) -> tuple[Figure, dict[str, Axes]]:
    rows, columns = math.ceil(len(solvers) / _IN_A_ROW), max(2, min(len(solvers), _IN_A_ROW))
    figure, axes = panels(rows, columns, rows * (2.7 if columns > 2 else 3.6), sharey=shared)
    for spare in axes[len(solvers) :]:
        spare.set_visible(False)
    for panel, solver in zip(axes, solvers, strict=False):
        panel.set_title(short(solver))
    return figure, dict(zip(solvers, axes, strict=False))


def winner_map(
    counts: np.ndarray, portfolio: Sequence[str], pair: Sequence[str], cuts: Sequence[Floats]
) -> Figure:
    """A grid for each solver, from the wins in each cell, shape (solvers, across, up), and their edges."""
    counts = counts[:, : len(cuts[0]) + 1, : len(cuts[1]) + 1]
    shares = 100 * counts / np.ma.masked_equal(counts.sum(axis=0), 0)
    figure, axes = _panel_for_each(portfolio, shared=True)
    paint = colormaps["viridis"].with_extremes(bad=FAINT)
    for place, (panel, share) in enumerate(zip(axes.values(), shares, strict=True)):
        mesh = panel.pcolormesh(share.T, cmap=paint, vmin=0, vmax=100)
        for axis, edges in zip((panel.xaxis, panel.yaxis), cuts, strict=True):
            axis.set_ticks(range(1, len(edges) + 1, 2), [f"{edge:,.6g}" for edge in edges[::2]])
        panel.set(xlabel=short(pair[0]), ylabel=short(pair[1]) * (place % _IN_A_ROW == 0))
        panel.grid(False)
    figure.colorbar(mesh, ax=list(axes.values()), label="Share of the wins, %", pad=0.015)
    return figure


def examples(
    draw: Callable[[Axes, Arguments, str | None, str], None],
    instances: Mapping[str, Arguments],
    portfolio: Sequence[str],
    own: Collection[str],
) -> Figure:
    """The instance of each solver that has one, by the problem's `draw`. Those in `own` are a user's."""
    figure, axes = _panel_for_each([solver for solver in portfolio if solver in instances], shared=False)
    for solver, panel in axes.items():
        draw(panel, instances[solver], None if solver in own else solver, colours(portfolio)[solver])
    return figure
