"""The page of a `sweep`. The reproduction's page reuses its parts, under names of its own."""

import math
from itertools import pairwise

import numpy as np

from knapscape.analysis import statistics
from knapscape.analysis.relatives import INFERENCE
from knapscape.analysis.stored_instances import read_table
from knapscape.commands.sweep import figures
from knapscape.commands.sweep.contest import contests_at
from knapscape.commands.sweep.example import add_instances
from knapscape.commands.sweep.ranks import Ranks
from knapscape.commands.sweep.text import OUTSIDE, marked, sweep_finding, sweep_winners
from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUES, can_share_seeds
from knapscape.constraints.switching.policies import candidates, load_rules, published_rules
from knapscape.folders.folder import Run
from knapscape.reporting import glossary
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Cell, Number, Table, computed, counted, listed

PERFORMANCE = (
    "Mean rank with its 95% band, and how often each strategy is among the best and the worst. "
    "Strategies that tie share the lower rank."
)
_MOST_OPEN_ROWS = 20
SELECTIONS = "Which technique runs, by the number of evaluations spent."


def _rank_table(ranks: Ranks, name: str) -> Table:
    """Liefooghe and Malan's Tables 2 and 4 at every budget, with the feasible runs and their gap."""
    success, gap = ranks["success"], ranks["gap"]
    rows: list[list[Cell]] = [
        [
            budget,
            marked(strategy, ranks),
            ranks.mean_rank(budget, strategy),
            ranks.best_share(budget, strategy),
            ranks.worst_share(budget, strategy),
            Number(100 * ranks.at(success, budget, strategy).mean(), 1),
            ranks.mean(100 * ranks.at(gap, budget, strategy), 2, 0, 100),
        ]
        for budget in ranks.budgets
        for strategy in ranks.strategies
    ]
    for solver, gaps in _by_reference(ranks, "gap").items():
        rows.append([OUTSIDE, solver, None, None, None, Number(100.0, 1), ranks.mean(100 * gaps, 2, 0, 100)])
    header = ["Evaluations", "Strategy", "Mean rank", "Best (%)", "Worst (%)", "Feasible (%)"]
    units = ranks.relatives if ranks.relatives.exist else "instances"
    caption = f"Results on {counted(len(ranks.names), 'instance')}, with 95% intervals over {units}."
    return Table(name, caption, [*header, f"Gap to {ranks.gap_reference} (%)"], rows)


def add_ranks(page: Page, ranks: Ranks, name: str) -> None:
    """The mean ranks at a glance, and then folded away the whole table `name`."""
    rows: list[list[Cell]] = [
        [budget, *(ranks.mean_rank(budget, strategy) for strategy in ranks.strategies)]
        for budget in ranks.budgets
    ]
    header = ["Evaluations", *(marked(strategy, ranks) for strategy in ranks.strategies)]
    if len(ranks.strategies) > 1:
        page.table(Table(f"mean-{name}", "The mean rank at each budget, with 95% intervals.", header, rows))
    page.fold("Ranks, feasible runs and gaps at each budget")
    page.table(_rank_table(ranks, name))


def _by_reference(ranks: Ranks, column: str) -> dict[str, np.ndarray]:
    """For each reference, the mean over its runs of a column of references.parquet, on each instance."""
    names = list(ranks.summary["reference_gaps"])
    if not names:
        return {}
    values = ranks.run.table("references", [column])[column].to_numpy()
    return dict(zip(names, values.reshape(len(ranks.names), len(names), -1).mean(axis=2).T, strict=True))


def add_landscapes(page: Page, ranks: Ranks, name: str, label: str = "") -> None:
    """The five landscape features, and what each means. The caption starts with `label`."""
    page.key({feature: meaning for feature, meaning in glossary.LANDSCAPE.items() if feature != "budget"})
    caption = f"{label}The landscape features over instances: median, quartiles and full range."
    page.figure(name, figures.landscape(ranks), caption)


def add_winner_map(page: Page, ranks: Ranks, name: str) -> None:
    caption = (
        "The strategy with the best mean rank in each cell of the benchmark. A cell has too few instances "
        "for a test, so this is no verdict: equally good strategies would share the cells at random."
    )
    page.figure(name, figures.winners(ranks), caption)


def add_gaps(page: Page, ranks: Ranks, name: str) -> None:
    summary = ranks.summary
    caption = "A gap counts feasible runs only, so read it together with their share."
    if ranks.gap_reference == "linear bound":
        caption += (
            " The linear bound is the profit that could be had if parts of items could be packed. "
            "The optimum lies below it, so even the best solution has a gap."
        )
    elif unproved := summary["instances"] - summary["proved"]:
        caption += (
            f" For {unproved:,} of {summary['instances']:,} instances the optimum is not proved; "
            "there the gap is to an upper bound, and the true gap is no larger."
        )
    page.figure(name, figures.gaps(ranks), caption)


def add_tests(page: Page, ranks: Ranks, name: str, may_fold: bool = False) -> None:
    """Friedman's test over all strategies, and the sign test for each pair, in the table `name`."""
    relatives = ranks.relatives
    if relatives.count < statistics.FEWEST_FOR_SIGN_TEST:
        page.paragraph(
            f"Significance tests need at least {statistics.FEWEST_FOR_SIGN_TEST} independent observations, "
            f"and this sweep has {relatives}."
        )
        return
    counting = "on how many instances each of the two does better"
    if relatives.exist:
        counting = f"in how many of the {relatives} each of the two does better on more instances"
    page.paragraph(
        f"Each pair is tested alone, as if no other strategy had run. The sign test counts {counting}, and "
        "leaves out ties. Among many tests some succeed by chance, so Holm's correction allows for all the "
        "pairs and budgets in the table. A strategy is ahead if the corrected p-value is below 0.05. Leaders "
        "of the whole field are named only if each is ahead of all the rest, and Friedman's test, if it is "
        "made, finds a difference."
    )
    rows: list[list[Cell]] = []
    for budget, contest in contests_at(ranks, ranks.main_budgets).items():
        if contest.friedman is not None:
            statistic, p_value = contest.friedman
            found = "a" if p_value < statistics.LEVEL else "no"
            chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
            page.paragraph(
                f"After {budget:,} evaluations, Friedman's test finds {found} "
                f"difference between the strategies (χ² = {statistic:,.1f}, corrected {chance})."
            )
        for duel in contest.duels:
            test: list[Cell] = [duel.wins, duel.losses, duel.p_value, duel.corrected, duel.ahead or "neither"]
            rows.append([budget, f"{duel.first} − {duel.second}", duel.difference, *test])
    caption = (
        "The sign test for each pair. The difference ranks only these two, so it is not that of their mean "
        "ranks among all. It is −1 if the first does better on every instance, and 1 if the second does."
    )
    if may_fold and len(rows) > _MOST_OPEN_ROWS:
        page.fold(f"All {len(rows):,} tests")
    of_test = ["First wins", "Second wins", "p-value", "Corrected p-value", "Ahead"]
    page.table(Table(name, caption, ["Evaluations", "Pair", "Difference in mean rank", *of_test], rows))


def switching_table(ranks: Ranks, strategy: str, name: str) -> Table:
    """Table 3 of Liefooghe and Malan: the first run of `strategy` where it switches most evenly."""
    run, column = ranks.run, ranks.strategies.index(strategy)
    usage = [ranks[f"share_{technique}"][:, :, column].mean(axis=1) for technique in TECHNIQUES]
    instance = ranks.names[int(np.argmin(np.max(usage, axis=0)))]
    first_run: dict[str, list] = {"instance": [instance], "strategy": [strategy], "run": [0]}
    steps = read_table(run, "runs", ["budget", "technique", *LANDSCAPE], first_run).sort_by("budget")
    rules = published_rules() if strategy == "LA" else load_rules(run.path / "policy.yaml")
    # A row holds the technique that ran up to its budget, so the choice made there is in the next row.
    rows: list[list[Cell]] = [
        [
            step["budget"],
            *(Number(step[feature], 3) for feature in LANDSCAPE),
            ", ".join(candidates(rules, step, step["budget"])) or "none",
            following["technique"],
        ]
        for step, following in pairwise(steps.to_pylist())
    ]
    caption = (
        f"One run of {strategy}, on {instance}, where its use of the techniques is most even. "
        "With no candidate it picks among all four."
    )
    return Table(name, caption, ["Evaluations", *LANDSCAPE, "Candidates", "Selected"], rows)


def _decimals_for(profit: float) -> int:
    """The decimals that show a mean of about `profit` with four significant digits, and at least one."""
    return max(1, 3 - math.floor(math.log10(profit))) if profit > 0 else 1


def _instance_table(ranks: Ranks) -> Table:
    profit, best = ranks["profit"][:, -1], ranks.best[:, -1]
    references = _by_reference(ranks, "profit")
    known = ranks.run.table("instances", ["name", "optimum", "upper_bound"])
    known = known.set_index("name").loc[ranks.names]
    digits = _decimals_for(known["upper_bound"].min())
    rows: list[list[Cell]] = [
        [
            name,
            ", ".join(np.array(ranks.strategies)[best[index]]),
            computed(bound),
            "proved" if proved else "upper bound",
            *(Number(value, digits) for value in profit[index]),
            *(Number(values[index], digits) for values in references.values()),
        ]
        for index, (name, bound, proved) in enumerate(
            zip(ranks.names, known["upper_bound"], known["optimum"].notna(), strict=True)
        )
    ]
    caption = (
        f"Mean profit of the feasible runs after {ranks.budgets[-1]:,} evaluations; n/a if there is none. "
        "Best names the first rank in these runs, which on one instance may be luck."
    )
    titles = [marked(name, ranks) for name in (*ranks.strategies, *references)]
    return Table("instances", caption, ["Instance", "Best", "Optimum", "Status", *titles], rows)


def _add_relatives(page: Page, ranks: Ranks) -> None:
    """Say what counts as one observation."""
    relatives = ranks.relatives
    if not relatives.exist:
        page.paragraph(
            "No instance was found to be a near-copy of another, so intervals and tests take them to be "
            "independent."
        )
        return
    sentences = [f"The instances come from {relatives}."]
    if relatives.origins:
        sentences.append("A pass is one search per solver, and a search makes near-copies.")
    if relatives.by_likeness:
        sentences.append("A group is a set of instances whose numbers show them to be near-copies.")
    page.paragraph(
        f"{' '.join(sentences)} Intervals and tests count each of these as one observation. Means are over "
        "all instances. Their intervals come from leaving out one observation at a time."
    )
    if warning := relatives.warning(INFERENCE):
        page.warning(warning)


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    ranks = Ranks(run)
    rivals, from_files = len(ranks.strategies) > 1, bool(run.config["files"])
    references = list(ranks.summary["reference_gaps"])
    page.add_to_finding(sweep_winners(ranks))
    page.heading("What was compared")
    page.paragraph(glossary.ABOUT_SWEEPS)
    page.key(glossary.strategies(ranks.strategies) | glossary.solvers(run, references))
    if seeing := ranks.summary["not_black_box"]:
        page.paragraph(
            f"Not black-box: {listed(seeing)}. Such a strategy reads the items' profits and weights, at no "
            "cost in evaluations. The others know only the totals of the solutions that they evaluate."
        )
    if references:
        page.paragraph(
            f"Outside the budget: {listed(references)}. A reference is a whole solver, which may do any "
            "amount of work. It is shown for comparison, and is not ranked."
        )
    if from_files:
        _add_relatives(page, ranks)
    page.heading("Results")
    if rivals and run.config["ea"]["shared_seeds"] and not can_share_seeds(ranks.strategies):
        page.warning(
            "The strategies shared their random numbers (ea.shared_seeds=true). One that switches then ties "
            "with the technique that it follows, and ties share the better rank. That flatters its mean "
            "rank and its share of first places. For fair ranks, sweep with ea.shared_seeds=false."
        )
    if rivals:
        page.figure("performance", figures.performance(ranks), PERFORMANCE)
    add_gaps(page, ranks, "gap")
    add_ranks(page, ranks, "ranks")
    if from_files:
        page.heading("Instances")
        page.table(_instance_table(ranks))
    elif rivals:
        page.heading("Ranks by kind of instance")
        add_winner_map(page, ranks, "winners")
    add_instances(page, ranks)
    if rivals:
        page.heading("Significance")
        add_tests(page, ranks, "pairwise-tests", may_fold=True)
    page.heading("Landscapes")
    page.paragraph(
        "Five numbers sum up the solutions that a run has seen. Switching strategies decide by them."
    )
    add_landscapes(page, ranks, "landscape")
    switching = [name for name in ranks.strategies if name in ("LA", "trees")]
    if switching and len(ranks.budgets) > 1:
        page.heading("Switching")
        page.figure("selections", figures.selections(ranks, switching), SELECTIONS)
        for strategy in switching:
            page.table(switching_table(ranks, strategy, f"switching-{strategy}"))
    return sweep_finding(ranks)
