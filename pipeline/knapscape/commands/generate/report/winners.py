"""The parts of a generation page that compare the solvers: where each wins, head to head, and examples."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from knapscape.analysis import statistics
from knapscape.analysis.margins import clearest_wins, leads, percent_cell, relative_lead
from knapscape.analysis.regions import WinnerMap
from knapscape.analysis.relatives import ENOUGH_PASSES
from knapscape.analysis.stored_instances import arguments_in, names_in
from knapscape.commands.generate.examples import Scoring, worked_wins
from knapscape.commands.generate.report import figures
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.reporting.examples import add_worked_examples, stored_examples
from knapscape.reporting.glossary import own_solvers
from knapscape.reporting.page import Page
from knapscape.reporting.style import sample
from knapscape.reporting.tables import Array, Cell, Formatted, Table, computed, exact
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import Arguments

_LEARNED_FROM = 50_000
_LEAST_GAIN = 0.1


def add_regions(page: Page, run: Run, instances: pd.DataFrame) -> None:
    """Learn where each solver wins on half of the passes, and test that on the others."""
    portfolio, names = run.summary["portfolio"], list(run.summary["ranges"])
    features, repeats = instances[names].to_numpy(float), instances["repeat"].to_numpy()
    winners = instances["target"].cat.set_categories(portfolio).cat.codes.to_numpy(int)
    passes = np.flatnonzero(np.bincount(repeats))
    is_seen = np.isin(repeats, passes[::2])
    seen = np.flatnonzero(is_seen)
    seen = seen[sample(len(seen), _LEARNED_FROM)]
    found = WinnerMap(features[seen], winners[seen], len(portfolio), repeats[seen])
    is_tested = len(passes) > 1
    tested = ~is_seen if is_tested else is_seen
    features, winners, repeats = features[tested], winners[tested], repeats[tested]

    page.heading("Where each solver wins")
    if is_tested:
        page.paragraph(
            f"The regions and the map were learned on half of the {len(passes)} passes. The figures here are "
            "from the other half, because the instances of one pass are too alike to test each other. So "
            "they differ a little from those of all passes. "
            "The search looked equally long for each solver's wins, so the "
            "shares describe these instances, and not those of any application."
        )
        if len(passes) < ENOUGH_PASSES:
            page.warning(
                f"So few passes give rough figures. For sound ones, set search.repeats={ENOUGH_PASSES}."
            )
    else:
        page.warning(
            "All instances come from one pass, which leaves none to test on. The regions below may fit only "
            "these instances and their near-copies. For an accuracy, set search.repeats to 2 or more."
        )
    regions = [found.region_of(number) for number in range(len(portfolio))]
    insides = [region.holds(features) for region in regions]
    gains = [_gains(winners == number, inside, repeats) for number, inside in enumerate(insides)]
    p_values = statistics.holm(list(map(statistics.t_test, gains)))
    rows: list[list[Cell]] = []
    for number, solver in enumerate(portfolio):
        region, inside, wins = regions[number], insides[number], winners == number
        if not gains[number].mean() >= _LEAST_GAIN or p_values[number] >= statistics.LEVEL:
            rows.append([solver, "none that holds", None, None, None, _share(wins, repeats)])
            continue
        text = region.describe(names) + (" (untested)" if np.isnan(p_values[number]) else "")
        shares = [
            (inside[wins], repeats[wins]),
            (inside[~wins], repeats[~wins]),
            (wins[inside], repeats[inside]),
        ]
        rows.append([solver, text, *(_share(*share) for share in shares), _share(wins, repeats)])
    header = ["Solver", "Its best region", "Its wins that lie there, %", "The others' wins that lie there, %"]
    header += ["Wins there, %", "Wins overall, %"]
    caption = (
        "For each solver, the range of at most two features that holds most of its wins and fewest of the "
        f"others'. It holds if the first share is {100 * _LEAST_GAIN:.0f} points above the second, and a "
        "t-test across passes, with Holm's correction for the solvers, finds that it is higher."
    )
    page.table(Table("regions", f"{caption} Intervals are 95%, across passes.", header, rows))

    pair = list(dict.fromkeys(names[feature] for feature in found.pair))
    if len(pair) == 2:
        cuts = [found.cuts[feature] for feature in found.pair]
        page.figure(
            "winner-map",
            figures.winner_map(found.counts(features, winners), portfolio, pair, cuts),
            "Each solver's share of the wins, on the two features that separate the winners best. Each row "
            "and each column holds about equally many instances, and grey cells hold none.",
        )
    if is_tested:
        by_map, by_single = found.choose(features) == winners, winners == found.best_single
        rows = [
            [f"The commonest winner in its cell of {' and '.join(pair)}", _share(by_map, repeats)],
            [f"Always {portfolio[found.best_single]}, the best single solver", _share(by_single, repeats)],
            ["Difference", statistics.mean(100.0 * by_map - 100.0 * by_single, 1, -100, 100, repeats)],
        ]
        caption = (
            "How often a choice of solver picks an instance's winner, on unseen passes, with 95% intervals."
        )
        page.table(Table("selection", caption, ["Choice", "Accuracy, %"], rows))


def _gains(wins: np.ndarray, inside: np.ndarray, repeats: np.ndarray) -> pd.Series:
    """For each pass that has both, the share of `wins` that is `inside` less that of the rest."""
    counts = np.bincount(4 * repeats + (2 * wins + inside), minlength=4 * repeats.max() + 4).reshape(-1, 2, 2)
    counts = counts[counts.sum(axis=2).min(axis=1) > 0]  # by pass, win and place
    shares = counts[..., 1] / counts.sum(axis=2)
    return pd.Series(shares[:, 1] - shares[:, 0])


def _share(flags: np.ndarray, repeats: np.ndarray) -> Cell:
    """Where all passes agree in full, an interval would only tell how few passes there were."""
    if not len(flags):
        return None
    if flags.all() or not flags.any():
        return Formatted(100.0 * flags[0], f"{'all' if flags[0] else 'none of'} {len(flags):,}")
    return statistics.percentage(flags, repeats)


def add_head_to_head(page: Page, run: Run, instances: pd.DataFrame) -> None:
    """Each pair of solvers on all the instances."""
    problem, repeats = StoredProblem.of(run), instances["repeat"].to_numpy()
    scores = {
        name: instances[f"{problem.score_prefix}_{name}"].to_numpy(float) for name in run.summary["portfolio"]
    }
    # A failure, which is NaN, loses.
    merits = {name: np.fmax(own if problem.maximise else -own, -np.inf) for name, own in scores.items()}
    rows: list[list[Cell]] = []
    for pair in combinations(run.summary["portfolio"], 2):
        ones, others = (merits[name] for name in pair)
        sides, sizes = (
            (ones > others, ones == others, ones < others),
            relative_lead(*(scores[name] for name in pair)),
        )
        row: list[Cell] = [*pair, *(_share(side, repeats) for side in sides)]
        for side in sides[::2]:
            ahead = sizes[side & (sizes > 0)]
            row += [percent_cell(np.median(ahead)), percent_cell(ahead.max())] if len(ahead) else [None, None]
        rows.append(row)
    page.heading("Head to head")
    header = [
        "First",
        "Second",
        "First ahead, %",
        "Tied, %",
        "Second ahead, %",
        "First's median lead, %",
        "First's largest lead, %",
        "Second's median lead, %",
        "Second's largest lead, %",
    ]
    caption = (
        "Each pair of solvers on all instances, whoever wins them, with 95% intervals across passes. A lead "
        f"is a share of the larger {problem.score_prefix}, on the instances where that solver leads. It is "
        "over this one rival, and so is not the margin, which is over the best of all the others."
    )
    page.table(Table("head-to-head", caption, header, rows))


def add_examples(page: Page, run: Run, instances: pd.DataFrame) -> None:
    """For each solver, the instance that it wins by the largest share."""
    problem, portfolio = StoredProblem.of(run), run.summary["portfolio"]
    clearest = clearest_wins(instances, problem.score_prefix, problem.maximise)
    relative = leads(instances.loc[clearest], problem.score_prefix, problem.maximise)["relative"].reindex(
        clearest
    )
    names = dict(zip(clearest.index, names_in(run, clearest.to_numpy()), strict=True))
    examples = dict(zip(clearest.index, arguments_in(run, clearest.to_numpy()), strict=True))
    winners = [solver for solver in portfolio if solver in examples]

    page.heading("An example for each solver")
    note = ""
    if problem.stochastic and run.config["measure"] != "seconds":
        note = " A stochastic solver is shown by one call, so its score differs from its mean in the table."
    page.paragraph(
        "These are the clearest wins: each has its solver's largest margin, relative to the score. The "
        f"winner stands beside the rival that comes closest.{note}"
    )
    add_worked_examples(page, run, stored_examples(run) or _worked_now(run))
    rows: list[list[Cell]] = []
    for solver in winners:
        row, margin = instances.loc[clearest[solver]], relative[clearest[solver]]
        scores = [_score_cell(row[f"{problem.score_prefix}_{name}"]) for name in portfolio]
        lead: Cell = "the others failed" if np.isnan(margin) else percent_cell(margin)
        rows.append([solver, names[solver], lead, *scores])
    caption = (
        f"Each solver's {problem.score_prefix} on the examples. Their names are those in instances.parquet."
    )
    page.table(Table("examples", caption, ["Winner", "Instance", "Margin, %", *portfolio], rows))
    rows = [[solver, *map(_instance_cell, examples[solver])] for solver in winners]
    caption = "The examples themselves. A matrix is given row after row, and the files hold every number."
    page.fold("The examples as a table")
    page.table(Table("example-instances", caption, ["Winner", *problem.parameters], rows))


def _worked_now(run: Run) -> list[dict[str, Any]]:
    """For a folder without examples.json. Only the built-in heuristics can be run again."""
    stored = StoredProblem.of(run)
    if (problem := stored.at_hand) is None:
        return []

    def solve(name: str, instance: Arguments, seed: int) -> Outcome | None:
        if name not in problem.definition.compiled_solvers or name in own_solvers(run):
            return None
        solution = problem.alone(name)(*instance)
        return Outcome(problem.score(instance, solution), solution=solution)

    scoring = Scoring(run.summary["portfolio"], stored.score_prefix, stored.maximise, ())
    return worked_wins(run, problem, scoring, solve)


def _score_cell(score: float) -> Cell:
    return "failed" if np.isnan(score) else computed(score)


def _instance_cell(value: Any) -> Cell:
    """One part of an instance: a number or an array."""
    return Array(np.ravel(value).tolist(), np.shape(value)) if np.ndim(value) else exact(value)
