"""The second paper, on constraint handling, beside our run of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from knapscape.analysis import statistics
from knapscape.commands.reproduce import published
from knapscape.commands.reproduce.findings import rank_findings
from knapscape.commands.reproduce.verdicts import PERCENTAGE_SLACK, UNKNOWN, Comparison, Ledger
from knapscape.commands.sweep import figures as sweep_figures
from knapscape.commands.sweep import page as sweep
from knapscape.commands.sweep.ranks import Ranks
from knapscape.commands.sweep.text import standing
from knapscape.commands.train import page as training
from knapscape.commands.train.run import examples_of, read_examples
from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUES
from knapscape.constraints.switching.policies import candidates, published_rules
from knapscape.constraints.switching.trees import TreeParameters, induce, predict
from knapscape.folders.folder import Run
from knapscape.reporting import glossary
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Number

_Published = Mapping[int, Mapping[str, Sequence[float]]]

_READINGS = {"": "as written", "-fitted": "with ea=fitted"}
"""Of the EA, by the ending of their stages' and figures' names."""
_FITTED = (
    "We run the evolutionary algorithm (EA) as the paper describes it, and as ea=fitted, where LP, QP and FR "
    "mutate one uniformly drawn member without crossover. That reading was chosen because it fits Table 2. "
    "It contradicts the paper's text, and its matches prove nothing about what the authors ran. Intervals "
    "treat the instances as a random sample."
)


def _rank_comparisons(ranks: Ranks, table: _Published) -> list[Comparison]:
    measures = (
        ("mean rank", ranks.mean_rank, 2, -1, 0),
        ("best (%)", ranks.best_share, 1, 1, PERCENTAGE_SLACK),
        ("worst (%)", ranks.worst_share, 1, -1, PERCENTAGE_SLACK),
    )
    return [
        Comparison(
            f"{strategy} at {budget:,}: {name}",
            Number(value, digits),
            measure(budget, strategy) if budget in ranks.budgets else None,
            better if strategy == "LA" else 0,  # ranks are relative: only the paper's method can do "better"
            slack=slack,
        )
        for budget, rows in table.items()
        for strategy, values in rows.items()
        for (name, measure, digits, better, slack), value in zip(measures, values, strict=True)
    ]


def _explained(written: Comparison, fitted: Comparison) -> Comparison:
    """`written`, with what the fitted reading shows about its difference."""
    ours, other, theirs = written.ours, fitted.ours, written.published
    if fitted.verdict == "matches":
        value = other.point if isinstance(other, Number) else other
        return replace(written, reason=f"Possibly how the EA is read: ea=fitted matches, with {value}.")
    if isinstance(ours, Number) and isinstance(other, Number) and isinstance(theirs, Number):
        closes_half = abs(other.value - theirs.value) < abs(ours.value - theirs.value) / 2
        if closes_half:
            reason = f"Possibly, in part, how the EA is read: ea=fitted is nearer, with {other.point}."
            return replace(written, reason=reason)
    return written


def _add_both(ledgers: Sequence[Ledger], name: str, subject: str, *readings: list[Comparison]) -> None:
    written, fitted = readings
    explained = list(map(_explained, written, fitted))
    ledgers[0].add(name, subject, ", with the algorithm as written. Intervals are 95%", explained)
    ledgers[1].add(f"{name}-fitted", subject, ", with ea=fitted", fitted)


def _add_ranks(
    page: Page,
    ledgers: Sequence[Ledger],
    readings: Sequence[Ranks],
    table: _Published,
    figure: int,
    number: int,
) -> None:
    """One of the paper's figures of performance and its table, for both readings of the EA."""
    reached = {budget: rows for budget, rows in table.items() if budget in readings[0].budgets}
    for budget, rows in reached.items():
        rank, name = min((values[0], strategy) for strategy, values in rows.items())
        written, fitted = (standing(ranks, budget) for ranks in readings)
        page.paragraph(
            f"After {budget:,} evaluations the paper's best mean rank is {name}'s {rank:.2f}. "
            f"As written, {written}. With ea=fitted, {fitted}."
        )
    for ranks, (suffix, reading) in zip(readings, _READINGS.items(), strict=True):
        caption = f"Figure {figure}, {reading}. {sweep.PERFORMANCE} Rings mark the paper's Table {number}."
        page.figure(
            f"constraints-figure-{figure}{suffix}", sweep_figures.performance(ranks, reached), caption
        )
    subject = f"Table {number}: ranks on {len(readings[0].names):,} instances"
    comparisons = [_rank_comparisons(ranks, table) for ranks in readings]
    _add_both(ledgers, f"constraints-table-{number}", subject, *comparisons)


def _tree_comparisons(swept: Run, parameters: TreeParameters) -> list[Comparison]:
    """Induce the trees as `train` does. Only the EA as written has a stage of `train` to read them from."""
    reason = f"{UNKNOWN} The learner is not the same: CART here, C4.5 in the paper."
    examples, comparisons = read_examples(swept), []
    for technique, (root, accuracy) in published.TREES.items():
        predictors, best = examples_of(technique, examples)
        tree = induce(predictors, best, parameters)
        ours = statistics.percentage(predict(tree, predictors) == best)
        comparisons += [
            Comparison(f"{technique}: root", root, tree.get("feature", "none"), 0, reason),
            Comparison(f"{technique}: training accuracy (%)", Number(accuracy, 1), ours, 0, reason),
        ]
    return comparisons


def _candidate_comparisons() -> list[Comparison]:
    rules = published_rules()
    return [
        Comparison(
            f"Candidates at {budget:,}",
            theirs,
            ", ".join(candidates(rules, dict(zip(LANDSCAPE, features, strict=True)), budget)) or "none",
        )
        for budget, (features, theirs) in published.SWITCHING_RUN.items()
    ]


def write(page: Page, stages: Mapping[str, Run]) -> Ledger:
    """Add the section, and return the verdicts of the EA as written."""
    written, fitted = (Ledger(page, stages["sweep-train"], published.CONSTRAINTS_SIZES) for _ in range(2))
    ledgers = written, fitted
    train = [Ranks(stages[f"sweep-train{suffix}"], TECHNIQUES) for suffix in _READINGS]
    test = [Ranks(stages[f"sweep-test{suffix}"]) for suffix in _READINGS]
    written.findings = rank_findings(train, test, published.TRAINING_RANKS, published.TEST_RANKS)
    page.heading("Constraint handling")
    page.paragraph(f"The paper: {published.CONSTRAINTS_PAPER}")
    page.paragraph(f"{glossary.ABOUT_SWEEPS} The paper claims that switching by the landscape does best.")
    page.key(glossary.strategies(test[0].strategies))
    written.warn_of_sizes()
    page.paragraph(_FITTED)

    page.fold("The four techniques on the training instances")
    _add_ranks(page, ledgers, train, published.TRAINING_RANKS, figure=1, number=2)
    sweep.add_winner_map(page, train[0], "constraints-winners")
    sweep.add_landscapes(page, train[0], "constraints-figure-2", "Figure 2. ")

    page.fold("The trees (Figure 3)")
    parameters = TreeParameters(**stages["train"].config["trees"])
    trees = [_tree_comparisons(ranks.run, parameters) for ranks in train]
    _add_both(ledgers, "constraints-trees", "Section 5.1: the trees' roots and accuracy", *trees)
    page.key(glossary.LANDSCAPE)
    page.table(training.accuracy_table(stages["train"], "constraints-tree-accuracy"))
    training.add_trees(page, stages["train"], "constraints-figure-3")

    page.fold("Switching on the test instances")
    _add_ranks(page, ledgers, test, published.TEST_RANKS, figure=4, number=4)
    sweep.add_tests(page, test[0], "constraints-pairwise-tests")
    if len(test[0].budgets) > 1:
        page.figure(
            "constraints-figure-5", sweep_figures.selections(test[0], ["LA"]), f"Figure 5. {sweep.SELECTIONS}"
        )
        page.table(sweep.switching_table(test[0], "LA", "constraints-switching-run"))
    subject = "Table 3: the candidates that our copy of the rules gives for the paper's own feature values"
    # These test a transcription and not an experiment, so they stay out of the tally.
    Ledger(page, stages["sweep-test"], {}).add("constraints-table-3", subject, "", _candidate_comparisons())
    page.unfold()
    page.paragraph(f"Table 3 aside, as written: of {written.tally()}. With ea=fitted: of {fitted.tally()}.")
    return written
