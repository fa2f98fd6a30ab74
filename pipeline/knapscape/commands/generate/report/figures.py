"""Figures of generated instances, of who wins where, and of descriptor learning."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from knapscape.analysis.coverage import Grid
from knapscape.arrays import Floats
from knapscape.commands.generate.report.passes import Passes
from knapscape.reporting.style import FAINT, INK, MUTED, add_legend, colours, panels, sample, short
from knapscape.reporting.subject import titled_panels

POINTS = 12_000
_ACCENT = "#0072B2"
_FEATURES_IN_A_ROW = 4


def instance_space(
    instances: pd.DataFrame,
    portfolio: Sequence[str],
    planes: Sequence[tuple[str, str]],
) -> Figure:
    """A sample of the instances, coloured by the solver that wins.

    Args:
        instances: Their `target` and features.
        portfolio: The solvers, in the order of the legend.
        planes: For each panel, the feature across and the feature up.
    """
    palette = colours(portfolio)
    drawn = instances.iloc[sample(len(instances), POINTS)]
    figure, axes = panels(1, len(planes), 3.7 if len(planes) > 1 else 5.5)
    for plane, (across, up) in zip(axes, planes, strict=True):
        _scatter(plane, drawn[across], drawn[up], [palette[target] for target in drawn["target"]])
        plane.set(xlabel=short(across, 40), ylabel=short(up, 40))
    add_legend(figure, palette)
    figure.legends[0].set_title("Winning solver")
    return figure


def instance_line(instances: pd.DataFrame, portfolio: Sequence[str], feature: str) -> Figure:
    """As `instance_space` for a single feature: a band of points for each solver."""
    palette = colours(portfolio)
    drawn = instances.iloc[sample(len(instances), POINTS)]
    figure, [axes] = panels(1, 1, 0.9 + 0.6 * len(portfolio))
    rows = [portfolio.index(target) for target in drawn["target"]] + np.linspace(-0.3, 0.3, len(drawn))
    _scatter(axes, drawn[feature], rows, [palette[target] for target in drawn["target"]])
    axes.set(xlabel=short(feature, 80), ylabel="Winning solver", ylim=(len(portfolio) - 0.5, -0.5))
    axes.set_yticks(range(len(portfolio)), map(short, portfolio))
    axes.grid(False, axis="y")
    return figure


def _scatter(axes: Axes, across: ArrayLike, up: ArrayLike, point_colours: Sequence[str]) -> None:
    size = float(np.clip(30_000 / len(point_colours), 3.5, 24))
    distinct, places = np.unique(point_colours, return_inverse=True)
    paint = np.array([to_rgb(colour) for colour in distinct])[places]
    axes.scatter(across, up, size, paint, linewidths=0, alpha=0.85, rasterized=True)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.6g}"))


def coverage(
    instances: pd.DataFrame, portfolio: Sequence[str], ranges: Mapping[str, list], bins: int
) -> Figure:
    """For each feature, a row of bins per solver, coloured where one of its instances falls."""
    grid, palette = Grid(np.array(list(ranges.values()), dtype=float), bins), colours(portfolio)
    features = instances[list(ranges)].to_numpy(dtype=float)
    filled = np.array([grid.filled(features[instances["target"] == solver]) for solver in portfolio])
    paint = np.array([to_rgb(colour) for colour in palette.values()])
    rows, columns = math.ceil(len(ranges) / _FEATURES_IN_A_ROW), min(len(ranges), _FEATURES_IN_A_ROW)
    height = rows * (0.85 + 0.225 * len(portfolio))
    figure, axes = panels(rows, columns, height, sharey=True, gridspec_kw={"hspace": 0.1, "wspace": 0.08})
    for spare in axes[len(ranges) :]:
        spare.set_visible(False)
    for index, (panel, (feature, ends)) in enumerate(zip(axes, ranges.items(), strict=False)):
        cells = np.where(filled[:, index, :, None], paint[:, None], to_rgb(FAINT))
        panel.pcolormesh(cells, edgecolors="white", linewidth=0.6 if bins <= 50 else 0)
        panel.set_title(f"{short(feature, 72 // columns)}: {filled[:, index].any(axis=0).sum()} of {bins}")
        panel.set_xticks([0, bins], [f"{end:,.6g}" for end in ends])
        labels = panel.get_xticklabels()
        labels[0].set_horizontalalignment("left")
        labels[1].set_horizontalalignment("right")
        panel.set_yticks(np.arange(len(portfolio)) + 0.5, map(short, portfolio))
        panel.set_ylim(len(portfolio), 0)
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
        panel.grid(False)
    return figure


def wins(counts: Mapping[str, int], families: Mapping[str, int] | None) -> Figure:
    """A bar of instances per solver, and inside it one of their `families`, if those are known."""
    figure, [axes] = panels(1, 1, 0.8 + 0.3 * len(counts))
    places, paint = range(len(counts)), list(colours(list(counts)).values())
    bars = axes.barh(places, list(counts.values()), color=paint, alpha=0.4 if families else 1)
    labels = [f"{count:,}" for count in counts.values()]
    if families:
        fewer = [families.get(solver, 0) for solver in counts]
        axes.barh(places, fewer, color=paint)
        labels = [f"{label} in {count:,}" for label, count in zip(labels, fewer, strict=True)]
    axes.bar_label(bars, labels, padding=4)
    axes.set_yticks(places, map(short, counts))
    axes.set_xlabel("Instances won (pale), in so many families (dark)" if families else "Instances won")
    axes.set_xlim(0, 1.18 * max(1, *counts.values()))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    return figure


def learning_curve(generations: pd.DataFrame, objective: str, unseen: Mapping[str, float]) -> Figure:
    """Fitness by generation, beside what the kept network and random ones score on unseen seeds."""
    fitness = generations.groupby(["generation", "repetition"])["fitness"]
    means, best = fitness.mean().unstack(), fitness.max().unstack().cummax()
    figure, [axes] = panels(1, 1, 3.7)
    handles, marker = [], "." if len(means) < 30 else ""
    for curves, colour, label in (
        (best, "#D55E00", "Best seen so far"),
        (means, _ACCENT, "Mean of the generation"),
    ):
        if curves.shape[1] > 1:
            axes.plot(curves, color=colour, linewidth=0.5, alpha=0.25)
        handles += axes.plot(curves.mean(axis=1), color=colour, label=label, marker=marker)
    for name, colour, dashes in (("learned", INK, "--"), ("random", MUTED, ":")):
        label = f"{name.capitalize()}, on unseen seeds"
        handles.append(axes.axhline(unseen[name], color=colour, linestyle=dashes, label=label))
    axes.set(xlabel="Generation of CMA-ES", ylabel=f"Fitness: {objective} of one pass")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    add_legend(figure, {}, *handles)
    return figure


def _strip(axes: Axes, row: int, passes: Passes, measure: str) -> None:
    values, number = passes.table[measure].to_numpy(), passes.mean(measure)
    scatter = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
    axes.plot(values, row + scatter, ".", color=MUTED, alpha=0.5, markeredgewidth=0)
    axes.plot([number.low, number.high], [row, row], color=_ACCENT, linewidth=2)
    axes.plot(number.value, row, "o", color=_ACCENT)


def passes_compared(groups: Mapping[str, Passes]) -> Figure:
    """The coverage of each pass, with the mean and its interval, for each named group of passes."""
    ceilings = next(iter(groups.values())).ceilings  # a single feature has no pairs
    measures = [measure for measure in ("bins", "solver_bins", "pair_cells") if ceilings[measure]]
    figure, axes = panels(1, len(measures), 1.2 + 0.42 * len(groups), sharey=True)
    for panel, measure in zip(axes, measures, strict=True):
        for row, passes in enumerate(groups.values()):
            _strip(panel, row, passes, measure)
        panel.set(xlabel=f"{measure} of one pass", ylim=(len(groups) - 0.5, -0.5))
        panel.set_yticks(range(len(groups)), list(groups))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    add_legend(
        figure,
        {},
        Line2D([], [], color=MUTED, marker=".", linestyle="", label="One pass"),
        Line2D([], [], color=_ACCENT, marker="o", label="Mean and 95% interval"),
    )
    return figure


def margins(groups: Mapping[float, Passes], portfolio: Sequence[str]) -> Figure:
    """Coverage and wins per pass, for groups of passes by their least winning margin."""
    figure, axes = panels(1, 3, 3.3)
    palette = colours(portfolio)
    curves = [(axes[0], "bins", INK), (axes[1], "solver_bins", INK)]
    curves += [(axes[2], f"wins_{solver}", colour) for solver, colour in palette.items()]
    for panel, column, colour in curves:
        means = [passes.mean(column) for passes in groups.values()]
        low, high = [mean.low for mean in means], [mean.high for mean in means]
        panel.plot([mean.value for mean in means], "o-", color=colour, markersize=4)
        panel.fill_between(range(len(means)), low, high, color=colour, alpha=0.15, linewidth=0)
    for panel, title in zip(axes, ("bins", "solver_bins", "Wins"), strict=True):
        panel.set(title=f"{title} per pass", xlabel="Least margin, search.min_gap", ylim=(0, None))
        panel.set_xticks(range(len(groups)), [f"{margin:,g}" for margin in groups])
    add_legend(figure, palette)
    return figure


def winner_map(
    counts: np.ndarray, portfolio: Sequence[str], pair: Sequence[str], cuts: Sequence[Floats]
) -> Figure:
    """A grid for each solver, from the wins in each cell, shape (solvers, across, up), and their edges."""
    counts = counts[:, : len(cuts[0]) + 1, : len(cuts[1]) + 1]
    shares = 100 * counts / np.ma.masked_equal(counts.sum(axis=0), 0)
    figure, axes = titled_panels(portfolio, sharey=True)
    paint = colormaps["viridis"].with_extremes(bad=FAINT)
    for panel, share in zip(axes, shares, strict=True):
        mesh = panel.pcolormesh(share.T, cmap=paint, vmin=0, vmax=100)
        for axis, edges in zip((panel.xaxis, panel.yaxis), cuts, strict=True):
            axis.set_ticks(range(1, len(edges) + 1, 2), [f"{edge:,.6g}" for edge in edges[::2]])
        is_leftmost = panel.get_subplotspec().is_first_col()
        panel.set(xlabel=short(pair[0]), ylabel=short(pair[1]) if is_leftmost else "")
        panel.grid(False)
    figure.colorbar(mesh, ax=axes, label="Share of the wins, %", pad=0.015)
    return figure
