"""The page of an `evolve` or `generate` run."""

from collections.abc import Mapping

import pandas as pd

from pipeline.reports import generation_figures as figures
from pipeline.reports.page import Page
from pipeline.reports.passes import Passes, lead
from pipeline.reports.tables import Cell, Table, counted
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


def _add_instances(page: Page, run: Run, passes: Passes) -> None:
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
            passes.mean(measure),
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
    rows = [[solver, count, passes.mean(f"wins_{solver}", 0)] for solver, count in summary["wins"].items()]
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


def _add_learning(page: Page, run: Run, groups: Mapping[str, Passes]) -> None:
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
    gain = learned.minus(random, objective)
    page.paragraph(
        f"On {objective}, the learned network {lead(gain)} random networks: the difference is {gain}."
    )
    page.figure(
        "learned-and-random",
        figures.passes_compared(groups),
        "The learned network beside random networks, on the same unseen seeds.",
    )
    rows: list[list[Cell]] = [
        [measure, learned.mean(measure), random.mean(measure), learned.minus(random, measure)]
        for measure in MEASURES
    ]
    caption = f"Means of {counted(len(learned), 'pass')}, with 95% intervals. Differences are paired by seed."
    page.table(Table("learned-and-random", caption, ["Measure", *groups, "Difference"], rows))


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    passes = Passes.of(run)
    _add_instances(page, run, passes)
    if run.summary["command"] == "evolve":
        _add_learning(page, run, {"Learned network": passes, "Random networks": Passes.of(run, "random")})
    return generation_finding(run)
