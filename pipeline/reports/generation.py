"""The page of an `evolve` or `generate` run."""

from collections.abc import Mapping

import pandas as pd

from pipeline.reports import generation_figures as figures
from pipeline.reports import statistics
from pipeline.reports.page import Page
from pipeline.reports.tables import Cell, Number, Table, counted
from pipeline.reports.text import generation_finding
from pipeline.runtime.folder import Run

MEASURES = {
    "bins": "Filled bins, summed over the features",
    "published_bins": "The same, counted as in the paper's tables: values beyond a range fill a bin too",
    "solver_bins": "The bins of each solver's instances, summed over the solvers",
    "pair_cells": "Filled cells in the grid of each pair of features; not all can be reached",
}


def read_instances(run: Run) -> pd.DataFrame:
    """The target, pass and features of a run's instances, without their items."""
    return run.table("instances", ["target", "repeat", *run.summary["ranges"]])


def read_passes(run: Run, descriptor: str | None = None) -> pd.DataFrame:
    """One row per pass, indexed by `repeat`: those of `descriptor`, or else of the run's own, the first."""
    passes = run.table("passes").set_index("repeat")
    return passes[passes["descriptor"] == (descriptor or passes["descriptor"].iloc[0])]


def difference(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> Number:
    """The mean of `first` minus `second` over the passes that both made, which share their seeds."""
    return statistics.mean(first[measure].astype(float) - second[measure], 1)


def lead(number: Number) -> str:
    """What a paired difference shows, as the words between its two subjects."""
    if not number.has_interval:
        return "cannot be compared, on one pass, with"
    return "beats" if number.low > 0 else "falls behind" if number.high < 0 else "cannot be told apart from"


def add_instance_space(page: Page, run: Run, instances: pd.DataFrame) -> None:
    """The picture of a run's instances and the bins that they fill."""
    summary = run.summary
    drawn = "Each point is an instance"
    if len(instances) > figures.POINTS:
        drawn += f", from a sample of {figures.POINTS:,} of the {len(instances):,}"
    page.figure(
        "instance-space",
        figures.instance_space(instances, summary["portfolio"]),
        f"{drawn}, coloured by the solver that wins it.",
    )
    page.figure(
        "coverage",
        figures.coverage(instances, summary["portfolio"], summary["ranges"], summary["bins_per_feature"]),
        "The bins of each feature that each solver's instances fill, over all passes. Grey bins are empty.",
    )


def _add_instances(page: Page, run: Run, passes: pd.DataFrame) -> None:
    summary, instances = run.summary, read_instances(run)
    page.heading("Instances")
    if len(instances):
        add_instance_space(page, run, instances)
    elif any(summary["wins"].values()):
        page.paragraph("The instances were counted but not kept (search.store=false), so they are not drawn.")
    rows: list[list[Cell]] = [
        [
            measure,
            summary["coverage"][measure],
            statistics.mean(passes[measure], 1, 0, summary["ceilings"][measure]),
            summary["ceilings"][measure],
            meaning,
        ]
        for measure, meaning in MEASURES.items()
    ]
    caption = (
        f"Coverage of {counted(len(passes), 'pass')}, with 95% intervals. A pass is one search per solver."
    )
    page.table(Table("coverage", caption, ["Measure", "All passes", "Per pass", "Ceiling", "Meaning"], rows))

    page.heading("Wins per solver")
    page.figure("wins", figures.wins(summary["wins"]), "The instances on which each solver beats all others.")
    rows = [
        [solver, count, statistics.mean(passes[f"wins_{solver}"], 0, 0)]
        for solver, count in summary["wins"].items()
    ]
    page.table(
        Table("wins", "Instances won, with 95% intervals.", ["Solver", "All passes", "Per pass"], rows)
    )


def add_learning_curve(page: Page, run: Run, name: str) -> None:
    """The learning curve of an `evolve` run."""
    summary = run.summary
    objective, repetitions = summary["objective"], len(summary["best_by_repetition"])
    unseen = {"learned": summary["per_pass"][objective], "random": summary["random_per_pass"][objective]}
    caption = "Fitness during meta-evolution."
    if repetitions > 1:
        caption += f" Thin lines are the {repetitions} repetitions, and thick ones their mean."
    page.figure(name, figures.learning_curve(run.table("generations"), objective, unseen), caption)


def _add_learning(page: Page, run: Run, groups: Mapping[str, pd.DataFrame]) -> None:
    summary = run.summary
    objective = summary["objective"]
    learned, random = groups.values()
    page.heading("Learning")
    page.paragraph(
        f"The best fitness seen was {summary['best_fitness']:g} {objective}. Fitness is noisy, so the best "
        "of many tries overstates its network. The network that was kept was chosen on fresh seeds, and "
        f"averages {summary['per_pass'][objective]:.1f} on a third set of seeds: that is the figure to quote."
    )
    add_learning_curve(page, run, "learning-curve")
    gain = difference(learned, random, objective)
    page.paragraph(
        f"On {objective}, the learned network {lead(gain)} random networks: the difference is {gain}."
    )
    page.figure(
        "learned-and-random",
        figures.passes_compared(groups),
        "The learned network beside random networks, on the same unseen seeds.",
    )
    rows: list[list[Cell]] = [
        [
            measure,
            statistics.mean(learned[measure], 1),
            statistics.mean(random[measure], 1),
            difference(learned, random, measure),
        ]
        for measure in MEASURES
    ]
    caption = f"Means of {counted(len(learned), 'pass')}, with 95% intervals. Differences are paired by seed."
    page.table(Table("learned-and-random", caption, ["Measure", *groups, "Difference"], rows))


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    passes = read_passes(run)
    _add_instances(page, run, passes)
    if run.summary["command"] == "evolve":
        _add_learning(page, run, {"Learned network": passes, "Random networks": read_passes(run, "random")})
    return generation_finding(run.summary)
