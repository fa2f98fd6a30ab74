"""Given instances drawn among new ones."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from knapscape.folders.folder import Run
from knapscape.problems.parameters import ENOUGH_FOR_RANGES
from knapscape.reporting.page import Page
from knapscape.reporting.style import INK, add_legend, colours, panels, sample, short
from knapscape.reporting.tables import Cell, Formatted, Table, counted

_WHERE = {"like": "kept within the ranges of", "gaps": "looked in the gaps of", "any": "started from"}
"""For each value of `near`, what the search did with the given instances."""

_POINTS, _IN_A_ROW, _MOST_PANELS = 4000, 3, 15


def where_it_looked(given: Mapping[str, Any]) -> str:
    """A sentence without its full stop, from the summary's `given`."""
    is_widened = given["near"] == "like" and given["instances"] < ENOUGH_FOR_RANGES
    where = "kept near" if is_widened else _WHERE[given["near"]]
    return f"The search {where} your {counted(given['instances'], 'instance')}"


def add_given(page: Page, run: Run, instances: pd.DataFrame) -> None:
    """The section of a search from given instances. `instances` has the features of its finds."""
    if not run.summary["given"] or not len(instances):
        return
    features = list(run.summary["ranges"])
    given = run.table("given", features)
    page.heading("Beside your instances")
    sets = dict(list(instances.groupby("target"))) if "target" in instances else {"New": instances}
    caption = f"Your {counted(len(given), 'instance')} as rings, among the new ones"
    caption += ", which have their winner's colour." if "target" in instances else "."
    page.figure("given", sets_figure(sets, {"Yours": given}, features), caption)
    rows: list[list[Cell]] = []
    for name in features:
        own, new = given[name], instances[name]
        slack = 1e-9 * own.abs().max()
        share = 100 * new.between(own.min() - slack, own.max() + slack).mean()
        ends = [Formatted(end, f"{end:.4g}") for values in (own, new) for end in (values.min(), values.max())]
        rows.append([name, *ends, Formatted(share, f"{share:.1f}")])
    header = ["Feature", "Yours from", "Yours to", "New from", "New to", "New within yours, %"]
    page.table(Table("given", "The range of each feature that the search steers by.", header, rows))


def sets_figure(
    dots: Mapping[str, pd.DataFrame], rings: Mapping[str, pd.DataFrame], features: Sequence[str]
) -> Figure:
    """A panel for each of the first pairs of `features`, with the named sets of `rings` over the `dots`."""
    pairs = sorted(itertools.combinations(range(len(features)), 2), key=max)[:_MOST_PANELS] or [(0, 0)]
    rows = math.ceil(len(pairs) / _IN_A_ROW)
    figure, axes = panels(rows, min(len(pairs), _IN_A_ROW), 0.5 + 2.7 * rows)
    palette = colours(list(dots))
    edges = dict(zip(rings, itertools.cycle((INK, "#D55E00", "#0072B2")), strict=False))
    points = pd.concat(
        [own[list(features)].assign(**{" paint": palette[name]}) for name, own in dots.items()]
    )
    points = points.iloc[sample(len(points), _POINTS)]
    for panel, pair in zip(axes, pairs, strict=False):
        across, up = (features[place] for place in pair)
        size = 5 if len(points) > 500 else 16
        panel.scatter(
            points[across], points[up], size, points[" paint"], linewidths=0, alpha=0.7, rasterized=True
        )
        for name, own in rings.items():
            own = own.iloc[sample(len(own), _POINTS // 8)]
            panel.scatter(own[across], own[up], 18, facecolors="none", edgecolors=edges[name], linewidths=0.8)
        panel.set(xlabel=short(across), ylabel=short(up))
    for spare in axes[len(pairs) :]:
        spare.set_visible(False)
    marks = [
        Line2D([], [], color=edge, marker="o", fillstyle="none", linestyle="", label=short(name, 40))
        for name, edge in edges.items()
    ]
    add_legend(figure, palette, *marks)
    return figure
