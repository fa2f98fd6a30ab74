"""The page of `worst`."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from knapscape.analysis.stored_instances import instance_columns
from knapscape.commands.common.picking import add_picker
from knapscape.commands.worst.examples import Example, described, estimate, number, pasted_test, title_of, why
from knapscape.commands.worst.scale import (
    about_lasting,
    recipe_function,
    recipe_text,
    scaled_higher,
    worth_showing,
)
from knapscape.commands.worst.text import about_conditions, worst_finding, yardstick
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.reporting.failures import add_failures, failed_calls
from knapscape.reporting.given import add_given
from knapscape.reporting.page import Page
from knapscape.reporting.style import FAINT, colours, panels, short
from knapscape.reporting.subject import Drawing, add_drawings, add_subject
from knapscape.reporting.tables import Cell, Formatted, Table, counted

_BINS, _MOST_PANELS, _MOST_OPEN_ROWS, _WORST_ON_MAP = 10, 8, 25, 100
_RECIPES = {"worst": "The worst case, repeated", "lasting": "The worst that lasts", "range": "A wider range"}


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    summary = run.summary
    add_subject(page, run)
    for place, example in enumerate(summary["examples"]):
        if place and described(run, example) == described(run, summary["examples"][place - 1]):
            page.heading(title_of(run, example))
            page.paragraph("It is the case above.")
        else:
            _add_example(page, run, example, f"examples-{place + 1}" if place else "examples")
    _add_sizes(page, run)
    _add_lasting(page, run)
    if sentences := about_conditions(summary):
        page.heading("When it falls behind")
        for sentence in sentences:
            page.paragraph(sentence)
    if summary["instances"]:
        page.heading("Where it is weak")
        is_mean = summary["standard_error"] is not None
        page.paragraph(
            f"The severity of an instance is {yardstick(run)}, so higher is worse. The run keeps the "
            f"worst case of each region of the features: {counted(summary['instances'], 'instance')} in "
            f"{counted(summary['families'], 'family')} of near-copies, all in instances.parquet."
            + (" Most rest on few runs, so the highest are high by luck." if is_mean else "")
        )
        axes = _varying_counts(summary) | summary["ranges"] or summary["counts"]
        caption = (
            "The highest severity found in each region. In a grey one nothing was found, or no instance lies."
        )
        table = run.table("instances", ["severity", *axes])
        if summary["instances"] > summary["timeouts"]:
            page.figure(
                "weaknesses", _weaknesses(summary, table[np.isfinite(table["severity"])], axes), caption
            )
        _add_picker(page, run, list(axes))
        add_given(page, run, table)
    if (sampled := summary["random"]) and not summary["band"]:
        page.heading("Beside random instances")
        failed = failed_calls(summary)
        rows: list[list[Cell]] = [
            [
                name,
                tried,
                calls,
                None if own["severity"] is None else Formatted(own["severity"], estimate(own)),
            ]
            for name, tried, calls, own in (
                (
                    "The search",
                    summary["evaluations"] + summary["block_evaluations"],
                    failed,
                    {"severity": summary["search_severity"]}
                    if summary["standard_error"] is None
                    else summary,
                ),
                ("Random sampling", sampled["tried"], sampled["failed"], sampled),
            )
        ]
        caption = (
            "Random instances are yours, resampled."
            if summary["given"]
            else "Random instances keep to the problem's keys, and match the search outside blocks in number."
        )
        if summary["against"] != "none" and not summary["when"]:
            caption += (
                f" The solver fell behind on {sampled['harmful'] / max(sampled['tried'], 1):.1%} of them."
            )
        highest = max(summary["search_severity"] or 0, sampled["severity"] or 0)
        if (summary["severity"] or 0) > highest and summary["standard_error"] is None:
            caption += " The highest severity of the run came later, from shrinking or from further runs."
        if (sampled["severity"] or 0) > (summary["search_severity"] or 0) and not summary["stochastic"]:
            caption += " Random sampling went higher than the search, and its finds are among the run's."
        if scaled_higher(summary):
            caption += " The recipes, which go higher, are not counted here."
        page.table(Table("severity", caption, ["", "Instances", "Failed calls", "Highest severity"], rows))
    add_failures(page, run)
    return worst_finding(run)


def _varying_counts(summary: dict[str, Any]) -> dict[str, list[float]]:
    """The range of each size, unless the run has only one number of items."""
    return {name: ends for name, ends in summary["counts"].items() if name != "items" or np.ptp(ends) > 1}


def _add_example(page: Page, run: Run, example: Example, figure: str) -> None:
    page.heading(title_of(run, example))
    page.code(described(run, example))
    if meanings := StoredProblem.of(run).glossary.values:
        page.key(meanings)
    for sentence in why(run, example):
        page.paragraph(sentence)
    summary, mark = run.summary, example["mistake"] and example["mistake"]["point"]
    palette, drawings = colours([*summary["portfolio"], summary["against"]]), list[Drawing]()
    answers = [(example["solver"], example["score"], example["solution"])]
    if example["better_solution"] is not None:
        answers.append((summary["against"], example["better"], example["better_solution"]))
    for name, score, solution in answers:
        title = "best known" if drawings and not example["proved"] else short(name)
        title += "" if score is None else f": {number(score)}"
        drawings.append(
            Drawing(title, example["instance"], solution, palette[name], None if drawings else mark)
        )
    add_drawings(page, run, figure, drawings)
    page.fold("A test to paste")
    page.code(pasted_test(run, example))


def _add_picker(page: Page, run: Run, axes: list[str]) -> None:
    summary = run.summary
    scores = [f"{summary['score_prefix']}_{name}" for name in (summary["portfolio"][0], summary["against"])]
    scores = [] if summary["against"] == "none" else scores  # the severity is then the solver's cost
    table = instance_columns(run, ["severity", *axes, *scores, "family", "shrunk"]).to_pandas()
    kinds = table.pop("shrunk").map({True: "shrunk", False: "as found"})
    kinds = kinds.where(np.isfinite(table["severity"]), "timed out").rename("kind")
    worst = np.argsort(-table["severity"].to_numpy(), kind="stable")[:_WORST_ON_MAP].tolist()
    meanings = {"severity": yardstick(run), "items": f"the number of {summary['item_noun']}"}
    add_picker(page, run, table, kinds, [axes[0], "severity"], worst, meanings)


def _add_sizes(page: Page, run: Run) -> None:
    summary = run.summary
    fixed = summary["counts"].keys() - _varying_counts(summary)
    sizes = {axis: rows for axis, rows in summary["by_size"].items() if axis not in fixed}
    if not sizes or summary["band"]:
        return
    page.heading("The worst case of each size")
    figure, axes = panels(1, len(sizes), 2.8)
    for panel, (axis, rows) in zip(axes, sizes.items(), strict=True):
        size, severity, error = (
            np.array([row[key] for row in rows]) for key in ("size", "severity", "standard_error")
        )
        panel.errorbar(size, severity, 2 * error if error.any() else None, fmt="o", markersize=4)
        panel.set(xlabel=_axis_title(summary, axis), ylabel="severity")
        panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    caption = "The highest severity found at each size. A size without a dot had no find."
    if summary["standard_error"] is not None:
        caption += " A bar reaches two standard errors each way."
    page.figure("by-size", figure, caption)
    for place, (axis, rows) in enumerate(sizes.items()):
        title = summary["item_noun"] if axis == "items" else axis
        if place or len(rows) > _MOST_OPEN_ROWS:
            page.fold(f"By {title}")
        end = -1 if axis == "items" else None  # the last figure would repeat the size
        cells = [
            [Formatted(row["size"], number(row["size"])), *_figures(summary, row)[:end], row["name"]]
            for row in rows
        ]
        caption = f"By {title}. Each name is that of a row of instances.parquet."
        page.table(Table(f"by-size-{place + 1}", caption, [title, *_titles(summary)[:end], "Name"], cells))


def _add_lasting(page: Page, run: Run) -> None:
    summary = run.summary
    if not (sentences := list(about_lasting(summary))):
        return
    page.heading("Whether it lasts")
    if shown := worth_showing(summary["lasting"]):
        sentences.append(
            "A recipe was chosen at moderate sizes, and the last row of its table played no part in that."
        )
    sentences.append("That is evidence, and no proof. lasting.parquet has each instance, with its solutions.")
    page.paragraph(" ".join(sentences))
    for ladder in shown:
        page.paragraph(f"{_RECIPES[ladder['kind']]}. {recipe_text(ladder)}.")
        page.code(recipe_function(ladder))
        rows = [[size["k"], *_figures(summary, size)] for size in ladder["sizes"]]
        trend = "varies too much to show a trend" if ladder["trend"] == "unknown" else ladder["trend"]
        caption = f"At the largest k, the severity {trend}." + (f" {ladder['end']}." if ladder["end"] else "")
        page.table(Table(f"recipe-{ladder['kind']}", caption, ["k", *_titles(summary)], rows))


def _titles(summary: dict[str, Any]) -> list[str]:
    scores = [] if summary["against"] == "none" else [summary["portfolio"][0], summary["against"]]
    return ["Severity", *(f"Score of {name}" for name in scores), summary["item_noun"].capitalize()]


def _figures(summary: dict[str, Any], row: dict[str, Any]) -> list[Cell]:
    """Where the optimum is not proved, the severity is a lower bound."""
    scores = [] if summary["against"] == "none" else [row["score"], row["better"]]
    severity = Formatted(row["severity"], ("" if row["proved"] else "at least ") + estimate(row))
    return [severity, *(Formatted(score, number(score)) for score in scores), row["items"]]


def _axis_title(summary: dict[str, Any], column: str) -> str:
    """The column `items` counts whatever an instance consists of."""
    nouns = summary["item_noun"]
    return f"{nouns} (column items)" if column == "items" != nouns else short(column)


def _weaknesses(summary: dict[str, Any], table: pd.DataFrame, ranges: dict[str, list[float]]) -> Figure:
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
        panel.set(xlabel=_axis_title(summary, pair[0]), ylabel=_axis_title(summary, pair[1]))
        panel.grid(False)
    for spare in axes[len(pairs) :]:
        spare.set_visible(False)
    bar = figure.colorbar(mesh, ax=axes, label="severity", pad=0.015)
    if isinstance(scale, LogNorm):  # whose own labels are mathematics, which our figures do not parse
        bar.ax.yaxis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter())
    return figure
