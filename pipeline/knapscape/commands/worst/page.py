"""The page of `worst`."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from knapscape.commands.worst.text import described, number, pasted_test, title_of, worst_finding, yardstick
from knapscape.folders.folder import Run
from knapscape.reporting.failures import add_failures, failed_calls
from knapscape.reporting.given import add_given
from knapscape.reporting.page import Page
from knapscape.reporting.style import FAINT, colours, panels, short
from knapscape.reporting.subject import Drawing, add_drawings, add_subject
from knapscape.reporting.tables import Cell, Formatted, Table, counted

_BINS, _MOST_PANELS = 10, 8


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    summary = run.summary
    add_subject(page, run)
    for example in summary["examples"]:
        page.heading(title_of(example))
        page.code(described(run, example))
        page.paragraph("To paste into a test:")
        page.code(pasted_test(run, example))
    add_drawings(page, run, "examples", _drawings(summary))
    if summary["instances"]:
        page.heading("Where it is weak")
        page.paragraph(
            f"The severity of an instance is {yardstick(run)}, so higher is worse. The search keeps the "
            f"worst case of each region of the features: {counted(summary['instances'], 'instance')} in "
            f"{counted(summary['families'], 'family')} of near-copies, all in instances.parquet."
        )
        axes = summary["counts"] | summary["ranges"]
        caption = (
            "The highest severity found in each region. In a grey one nothing was found, or no instance lies."
        )
        table = run.table("instances", ["severity", *axes])
        if summary["instances"] > summary["timeouts"]:
            page.figure("weaknesses", _weaknesses(table[np.isfinite(table["severity"])], axes), caption)
        add_given(page, run, table)
    if (sampled := summary["random"]) and not summary["band"]:
        page.heading("Beside random instances")
        failed = failed_calls(summary)
        rows: list[list[Cell]] = [
            [name, tried, calls, None if severity is None else Formatted(severity, number(severity))]
            for name, tried, calls, severity in (
                ("The search", summary["evaluations"], failed, summary["search_severity"]),
                ("Random sampling", sampled["tried"], sampled["failed"], sampled["severity"]),
            )
        ]
        caption = (
            "Random instances are yours, resampled."
            if summary["given"]
            else "Random instances have the same limits."
        )
        if summary["against"] != "none":
            caption += (
                f" The solver fell behind on {sampled['harmful'] / max(sampled['tried'], 1):.1%} of them."
            )
        page.table(Table("severity", caption, ["", "Instances", "Failed calls", "Highest severity"], rows))
    add_failures(page, run)
    return worst_finding(run)


def _drawings(summary: dict[str, Any]) -> list[Drawing]:
    """Each example with the solver's solution, and with the better one if that is known."""
    drawings, palette = [], colours([*summary["portfolio"], summary["against"]])
    for example in summary["examples"]:
        answers = {example["solver"]: example["solution"]}
        if example["better_solution"] is not None:
            answers[summary["against"]] = example["better_solution"]
        for name, solution in answers.items():
            drawings.append(
                Drawing(f"{name}, {example['kind']}", example["instance"], solution, palette[name])
            )
    return drawings


def _weaknesses(table: pd.DataFrame, ranges: dict[str, list[float]]) -> Figure:
    """A grid for the first pairs of axes. With the number of items, those set it against each feature."""
    pairs = list(itertools.combinations(ranges, 2))[:_MOST_PANELS] or [(name, name) for name in ranges]
    rows, severity = math.ceil(len(pairs) / 4), table["severity"]
    figure, axes = panels(rows, min(len(pairs), 4), 2.7 * rows if len(pairs) > 2 else 4)
    least, most = severity.min(), severity.max()
    scale = LogNorm(least, most) if 0 < 20 * least < most else Normalize(least, most)
    paint = colormaps["viridis"].with_extremes(bad=FAINT)
    for panel, pair in zip(axes, pairs, strict=False):
        counts = [min(3 * _BINS, round(np.ptp(ranges[name]))) if name == "items" else _BINS for name in pair]
        edges = [np.linspace(*ranges[name], count + 1) for name, count in zip(pair, counts, strict=True)]  # type: ignore[call-overload]
        places = [
            np.digitize(table[name].fillna(-np.inf), cuts[1:-1])
            for name, cuts in zip(pair, edges, strict=True)
        ]
        worst = np.full(counts, np.nan)
        np.fmax.at(worst, tuple(places), severity.to_numpy())
        mesh = panel.pcolormesh(*edges, worst.T, cmap=paint, norm=scale)
        panel.set(xlabel=short(pair[0]), ylabel=short(pair[1]))
        panel.grid(False)
    for spare in axes[len(pairs) :]:
        spare.set_visible(False)
    figure.colorbar(mesh, ax=axes, label="Severity", pad=0.015)
    return figure
