"""The page of an `evolve` or `generate` run."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from knapscape.analysis.margins import clearest_wins, leads, margin_cells, margins, percent
from knapscape.analysis.stored_instances import families_in, read_table
from knapscape.commands.common.picking import add_picker
from knapscape.commands.generate.report import figures, winners
from knapscape.commands.generate.report.passes import Passes
from knapscape.commands.generate.report.text import generation_finding, is_like
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.reporting import glossary
from knapscape.reporting.failures import add_failures
from knapscape.reporting.given import add_given
from knapscape.reporting.page import Page
from knapscape.reporting.style import sample
from knapscape.reporting.subject import add_subject
from knapscape.reporting.tables import Cell, Table, counted

_TELLING_SAMPLE, _PASSES_ON_MAP = 20_000, 10
MEASURES = {
    "bins": "Filled bins, summed over the features",
    "published_bins": (
        "Filled bins as Marrero et al. (2024) counted them: a range is cut into one bin fewer, and values "
        "beyond it fill a bin too"
    ),
    "solver_bins": "The bins of each solver's instances, summed over the solvers",
    "pair_cells": "Filled cells in the grid of each pair of features; not all can be reached",
}


def read_instances(run: Run) -> pd.DataFrame:
    """The labels, features and scores of a run's instances, without the instances themselves."""
    scores = [f"{StoredProblem.of(run).score_prefix}_{solver}" for solver in run.summary["portfolio"]]
    columns = ["target", "repeat", "gap", *run.summary["ranges"], *scores]
    return read_table(run, "instances", columns, read_dictionary=["target"]).to_pandas(split_blocks=True)


def most_telling(instances: pd.DataFrame, features: Sequence[str], count: int) -> list[str]:
    """Up to `count` features that tell the winners apart and do not repeat each other, in their order.

    A feature's merit is the share of its variance that lies between the winners. Each choice scales the
    others' merits by one minus their squared correlation with it. A constant feature comes last.
    """
    instances = instances.iloc[np.sort(sample(len(instances), _TELLING_SAMPLE))]
    values = instances[list(features)].astype(float)
    shares = values.groupby(instances["target"], observed=True).transform("mean").var() / values.var()
    merits = (shares + 1e-6).where(values.nunique() > 1, -1)  # with one winner, the correlations decide
    novelty, chosen = 1 - values.corr().fillna(0) ** 2, []
    for _ in features[:count]:
        chosen.append(merits.round(12).idxmax())
        merits = merits.drop(chosen[-1]) * novelty[chosen[-1]].drop(chosen)
    return [feature for feature in features if feature in chosen]


def _instance_space(run: Run, instances: pd.DataFrame) -> tuple[Figure, str]:
    """The picture of the instances, and what its caption must add."""
    problem, portfolio = StoredProblem.of(run), run.summary["portfolio"]
    features = problem.features
    if problem.has_standard_features:
        return figures.instance_space(instances, portfolio, problem.glossary.planes), ""
    if len(features) == 1:
        note = " Within a solver's band, height means nothing."
        return figures.instance_line(instances, portfolio, features[0]), note
    shown = most_telling(instances, features, 3)
    note = (
        f" Of the {len(features)} features, these three were chosen to differ between the winners, and not "
        "to repeat each other."
    )
    figure = figures.instance_space(instances, portfolio, list(combinations(shown, 2)))
    return figure, note if len(features) > len(shown) else ""


def add_instance_space(page: Page, run: Run, instances: pd.DataFrame) -> None:
    """The picture of a run's instances and the bins that they fill."""
    summary = run.summary
    drawn = "Each point is an instance"
    if len(instances) > figures.POINTS:
        drawn += f", from a sample of {figures.POINTS:,} of the {len(instances):,}"
    figure, note = _instance_space(run, instances)
    page.figure("instance-space", figure, f"{drawn}, coloured by the solver that wins it.{note}")
    page.figure(
        "coverage",
        figures.coverage(instances, summary["portfolio"], summary["ranges"], summary["bins_per_feature"]),
        "The bins of each feature that each solver's instances fill, over all passes. Grey bins are empty.",
    )


def _add_picker(page: Page, run: Run, instances: pd.DataFrame) -> None:
    problem = StoredProblem.of(run)
    clearest = clearest_wins(instances, problem.score_prefix, problem.maximise)
    # Passes are alike, and each that the sample touches must be decoded.
    early = int((instances["repeat"] < _PASSES_ON_MAP).sum())
    add_picker(
        page,
        run,
        instances.drop(columns="target"),
        instances["target"].rename("winner"),
        most_telling(instances, problem.features, 2),
        clearest.tolist(),
        {"gap": "the winner's margin", "repeat": "the number of the pass", "family": "shared by near-copies"},
        np.arange(min(max(early, _TELLING_SAMPLE), len(instances))),
    )


def _add_wins(page: Page, run: Run, passes: Passes, instances: pd.DataFrame) -> None:
    summary, problem = run.summary, StoredProblem.of(run)
    page.heading("Wins per solver")
    better, score = "higher" if problem.maximise else "lower", problem.score_prefix
    rule = f"A solver wins an instance if its {score} is {better} than that of every other solver."
    if run.config["measure"] == "seconds":
        search = run.config["search"]
        rule = (
            "The solvers compete on time. A solver wins an instance if every other one takes at least "
            f"{percent(search['timing_margin'])} longer, in each of {search['timing_runs']} fresh runs. "
            "The times are their medians, in seconds."
        )
    page.paragraph(f"{rule} A pass is one search for each solver's wins.")
    header = ["Solver", "All passes", "Per pass"]
    rows: list[list[Cell]] = [
        [solver, count, passes.mean(f"wins_{solver}", 0)] for solver, count in summary["wins"].items()
    ]
    families = None
    if len(instances):
        page.paragraph(
            "A search makes instances by changing earlier ones, so many are near-copies. A family is a group "
            "of them whose numbers are in almost the same order. Families say better than instances how much "
            "was found. A margin is the winner's lead over the best other solver."
        )
        families = summary["families"] or instances.groupby("target")["family"].nunique().to_dict()
        found = summary["margins"] or margins(leads(instances, score, problem.maximise), summary["portfolio"])
        header += ["Families", "Median margin", "Median margin, %", "Largest margin", "Largest margin, %"]
        for row, solver in zip(rows, summary["wins"], strict=True):
            row.append(families.get(solver, 0))
            row += margin_cells(found[solver]) if solver in found else [None] * 4
    elif any(summary["wins"].values()):
        page.paragraph("The instances were counted but not kept (search.store=false), so they are not drawn.")
    caption = "The instances on which each solver beats all others."
    page.figure("wins", figures.wins(summary["wins"], families), caption)
    page.table(
        Table(
            "wins",
            "Instances won, with 95% intervals. A margin and its percentage need not be those of one "
            "instance.",
            header,
            rows,
        )
    )


def _add_coverage(page: Page, run: Run, passes: Passes, instances: pd.DataFrame) -> None:
    summary = run.summary
    filled, most = summary["coverage"]["bins"], summary["ceilings"]["bins"]
    page.heading("Coverage")
    page.paragraph(
        f"Each feature's range is cut into {summary['bins_per_feature']} equal parts, called bins, and an "
        "instance fills one bin of each feature. The search steers by these features, so full bins show "
        "that it worked, and not that the instances differ in every other way. All passes together fill "
        f"{filled:,} of the {most:,} bins, which is the {filled / most:.0%} at the top of this page. The "
        "table also has the mean of a single pass."
    )
    if len(instances):
        add_instance_space(page, run, instances)
    columns: dict[str, Sequence[Cell]] = {
        "Measure": list(MEASURES),
        "All passes": [summary["coverage"][measure] for measure in MEASURES],
        "Per pass": [passes.mean(measure) for measure in MEASURES],
    }
    caption = f"Coverage of {counted(len(passes), 'pass')}, with 95% intervals."
    if summary["random_instances"]:
        columns["Random, all passes"] = [summary["random_instances"]["coverage"][name] for name in MEASURES]
        columns["Random, per pass"] = [passes.mean(f"random_{measure}") for measure in MEASURES]
        drawn = "resamples of your instances" if is_like(summary) else "random instances"
        caption += f" Random stands for as many {drawn} as each solver won, whoever wins them."
    columns |= {
        "Ceiling": [summary["ceilings"][name] for name in MEASURES],
        "Meaning": list(MEASURES.values()),
    }
    page.table(Table("coverage", caption, list(columns), list(zip(*columns.values(), strict=True))))


def add_learning_curve(page: Page, run: Run, name: str) -> None:
    """The learning curve of an `evolve` run."""
    summary = run.summary
    objective, repetitions = summary["objective"], len(summary["best_by_repetition"])
    unseen = {"learned": summary["per_pass"][objective], "random": summary["random_per_pass"][objective]}
    caption = "Fitness while the network is learned."
    if repetitions > 1:
        caption += f" Thin lines are the {repetitions} repetitions, and thick ones their mean."
    page.figure(name, figures.learning_curve(run.table("generations"), objective, unseen), caption)


def _add_learning(page: Page, run: Run, groups: Mapping[str, Passes]) -> None:
    summary = run.summary
    objective = summary["objective"]
    learned, random = groups.values()
    page.heading("Learning")
    page.paragraph(
        "The search looks for instances that are unlike those it has. It judges that by a descriptor: here a "
        f"small neural network that places each instance by its features. As in {glossary.NOVELTY_AUTHORS}, "
        "the network is learned, and its fitness is the coverage that a pass reaches with it."
    )
    page.paragraph(
        f"The best fitness seen was {summary['best_fitness']:g} {objective}. Fitness is noisy, so the best "
        "of many tries overstates its network. The network that was kept was chosen on fresh seeds, and "
        f"averages {summary['per_pass'][objective]:.1f} on a third set of seeds: that is the figure to quote."
    )
    add_learning_curve(page, run, "learning-curve")
    gain = learned.minus(random, objective)
    [outcome] = learned.compared_with(objective, random)
    page.paragraph(
        f"On {objective}, the learned network {outcome} random networks: the difference is {gain}."
    )
    page.figure(
        "learned-and-random",
        figures.passes_compared(groups),
        "The learned network beside random networks, on the same unseen seeds.",
    )
    rows: list[list[Cell]] = [
        [measure, learned.mean(measure), random.mean(measure), learned.minus(random, measure)]
        for measure in (*MEASURES, "families")
        if all(measure in group.table and group.table[measure].notna().all() for group in groups.values())
    ]
    caption = f"Means of {counted(len(learned), 'pass')}, with 95% intervals. Differences are paired by seed."
    page.table(Table("learned-and-random", caption, ["Measure", *groups, "Difference"], rows))


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    passes, instances = Passes.of(run), read_instances(run)
    instances["family"] = families_in(run)
    add_given(page, run, instances)
    add_subject(page, run)
    _add_wins(page, run, passes, instances)
    add_failures(page, run)
    if len(instances):
        winners.add_examples(page, run, instances)
        _add_picker(page, run, instances)
        winners.add_regions(page, run, instances)
        winners.add_head_to_head(page, run, instances)
    _add_coverage(page, run, passes, instances)
    if "objective" in run.summary:
        _add_learning(page, run, {"Learned network": passes, "Random networks": Passes.of(run, "random")})
    return generation_finding(run)
