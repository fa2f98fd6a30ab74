"""The first paper, on learned descriptors, beside our run of it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from knapscape.analysis import statistics
from knapscape.analysis.coverage import Grid
from knapscape.commands.generate.report.page import add_learning_curve, read_instances
from knapscape.commands.generate.report.passes import Passes, most_wins
from knapscape.commands.reproduce import published
from knapscape.commands.reproduce.embedding import add_embedding
from knapscape.commands.reproduce.findings import FAILS, Finding, lead_of, verdict_on
from knapscape.commands.reproduce.verdicts import UNKNOWN, Comparison, Ledger
from knapscape.folders.folder import Run
from knapscape.reporting import glossary
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Number

_STAGES = {
    "NS_NN": "evolve-paper",
    "NS_f8D": "features",
    "NS_PCA8D": "pca8",
    "NS_PCA6D": "pca6",
    "NS_PCA4D": "pca4",
}
_POOLED = ("NS_PCA8D", "NS_PCA6D", "NS_PCA4D")

_SHORT_SEARCHES = (
    f"No published search kept over {published.MOST_PER_SEARCH} instances, which fits 1,000 evaluations "
    "better than the 1,000 generations that the paper states and we ran. That is a likely cause."
)
_WIDE_CAPACITIES = (
    "The capacities of the published NS_f8D run from {}% to {}% of total weight; "
    "ours are the 80% that the paper states."
).format(*published.FEATURE_SET_CAPACITIES)


class _Passes(NamedTuple):
    filled: np.ndarray  # bool[passes, features, bins], counted as the paper did
    wins: dict[str, np.ndarray]  # instances in each pass, by solver and for "all"
    most_wins: int  # the most that one solver can win in a pass


def _read(run: Run) -> tuple[_Passes, np.ndarray]:
    """A stage's passes, and the features [instances, 8] of all its instances."""
    summary, instances, passes = run.summary, read_instances(run), Passes.of(run).table
    grid = Grid(np.array(list(summary["ranges"].values()), dtype=float), summary["bins_per_feature"])
    features = instances[list(summary["ranges"])].to_numpy(dtype=float)
    filled = np.array([grid.published(features[instances["repeat"] == repeat]) for repeat in passes.index])
    wins = {solver: passes[f"wins_{solver}"].to_numpy() for solver in summary["portfolio"]}
    return _Passes(filled, wins | {"all": np.sum(list(wins.values()), axis=0)}, most_wins(run)), features


def _shared_bins(*filled: np.ndarray) -> Number:
    """How many bins all the methods fill, each given as bool[passes, ...] and pooled over its passes."""

    def count(kept: np.ndarray) -> int:
        return int(np.all([method[kept].any(axis=0) for method in filled], axis=0).sum())

    passes = len(filled[0])
    without_each = [count(kept) for kept in ~np.eye(passes, dtype=bool)]
    return statistics.jackknife(count(np.ones(passes, bool)), without_each, filled[0][0].size)


def _total(passes: _Passes, column: str) -> Number:
    """The instances of all passes that the solver `column` wins, or that any wins for "all"."""
    per_pass, solvers = passes.wins[column], len(passes.wins) - 1 if column == "all" else 1
    ceiling = passes.most_wins * solvers * len(per_pass)
    return statistics.jackknife(int(per_pass.sum()), per_pass.sum() - per_pass, ceiling)


def _coverage_reason(method: str, column: str, ours_is_higher: bool) -> str:
    """What the authors' data shows that bears on this cell of Table 3, in the direction that it differs."""
    rows = published.COVERAGE[method]["all"]
    if method == "NS_NN":
        return _SHORT_SEARCHES if ours_is_higher else UNKNOWN
    if method == "NS_f8D":
        if column == "bins":
            return UNKNOWN if ours_is_higher else f"{_WIDE_CAPACITIES} That bears on the capacity's bins."
        return (
            f"Cause not known. The counts are not alike: ours are all wins, but only "
            f"{published.FEATURE_SET_WINS} of the {rows:,} published rows are, with the heuristics run again."
        )
    if not ours_is_higher:
        return UNKNOWN
    if method == "NS_PCAc":
        return f"{UNKNOWN} This pools the three PCA sets, whose published rows are mostly repeats."
    distinct = f"The {rows:,} published rows hold only {published.DISTINCT[method]} distinct instances"
    return f"{distinct}, which may be why." if column == "bins" else f"Cause not known. {distinct}."


def _coverage(methods: Mapping[str, _Passes]) -> list[Comparison]:
    comparisons = []
    for method, row in published.COVERAGE.items():
        passes = methods[method]
        for column, value in row.items():
            ours: Number | None
            if column == "bins":
                label, ours = "bins filled", _shared_bins(passes.filled)
            else:
                label = "instances in all" if column == "all" else f"instances for {column}"
                ours = _total(passes, column) if column in passes.wins else None
            reason = _coverage_reason(method, column, ours is not None and ours.value > value)
            comparisons.append(Comparison(f"{method}: {label}", Number(value, 0), ours, 1, reason))
    return comparisons


def _overlaps(methods: Mapping[str, _Passes], features: list[str]) -> list[Comparison]:
    comparisons = []
    for pair, values in published.OVERLAPS.items():
        first, second = (methods[method].filled for method in pair)
        cells = [(name, values[index], slice(index, index + 1)) for index, name in enumerate(features)]
        for name, value, part in [*cells, ("total", sum(values), slice(None))]:
            ours, reason = _shared_bins(first[:, part], second[:, part]), UNKNOWN
            if ours.value < value and name == "capacity" and "NS_NN" not in pair:
                reason = _WIDE_CAPACITIES
            elif ours.value > value and all(
                _shared_bins(methods[method].filled).value > published.COVERAGE[method]["bins"]
                for method in pair
            ):
                reason = "Both of our sets fill more bins in all than the published ones, which may be why."
            comparisons.append(Comparison(f"{' / '.join(pair)}: {name}", Number(value, 0), ours, 0, reason))
    return comparisons


def _findings(methods: Mapping[str, _Passes], gain: Number) -> list[Finding]:
    """`gain` is that of the learned network over random ones, in bins."""
    theirs = published.COVERAGE
    counts = [_total(methods[name], "all") for name in ("NS_NN", "NS_f8D")]
    bins = [_shared_bins(methods[name].filled) for name in ("NS_NN", "NS_PCAc")]
    return [
        Finding(
            "The learned descriptor finds far more instances than the features do",
            verdict_on([lead_of(counts[0], counts[1], factor=2)]),
            f"Here {counts[0]} to {counts[1]}. Published: {theirs['NS_NN']['all']:,} to "
            f"{theirs['NS_f8D']['all']:,}.",
        ),
        Finding(
            "The learned descriptor covers more than the three PCAs together",
            verdict_on([lead_of(bins[0], bins[1])]) if bins[0].value > bins[1].value else FAILS,
            f"Here {bins[0]} bins to {bins[1]}. Published: {theirs['NS_NN']['bins']} to "
            f"{theirs['NS_PCAc']['bins']}.",
        ),
        Finding(
            "Learning improves the descriptor",
            verdict_on([gain]),
            f"On unseen seeds, the learned network fills {gain} bins a pass more than random networks.",
        ),
    ]


def _best_fitness(run: Run) -> list[Comparison]:
    summary = run.summary
    best, ceiling = summary["best_by_repetition"], summary["ceilings"][summary["objective"]]
    spread = statistics.deviation(best, 3, ceiling) if len(best) > 1 else None
    ours = {
        "mean": statistics.mean(best, 1, 0, ceiling),
        "median": statistics.normal_statistic(best, np.median, 1, ceiling),
        "minimum": statistics.normal_statistic(best, np.min, 0, ceiling),
        "maximum": statistics.normal_statistic(best, np.max, 0, ceiling),
    }
    comparisons = []
    for name, number in ours.items():
        theirs = Number(published.BEST_FITNESS[name], number.digits)
        reason = _SHORT_SEARCHES if number.value > theirs.value else UNKNOWN
        comparisons.append(Comparison(f"Best fitness: {name}", theirs, number, 1, reason))
    theirs = Number(published.BEST_FITNESS["standard deviation"], 3)
    return [*comparisons, Comparison("Best fitness: standard deviation", theirs, spread)]


def write(page: Page, stages: Mapping[str, Run]) -> Ledger:
    """Add the section, and return its verdicts."""
    evolve = stages["evolve-paper"]
    ledger = Ledger(page, evolve, published.NOVELTY_SIZES)
    page.heading("Learned descriptors")
    page.paragraph(f"The paper: {published.NOVELTY_PAPER}")
    page.paragraph(
        "It searches for knapsacks that one of four simple solvers wins, and that are unlike each other. Its "
        "claim is that a learned descriptor, a small neural network, tells best which instances are new."
    )
    page.key(glossary.solvers(evolve, evolve.summary["portfolio"]))
    ledger.warn_of_sizes()

    page.fold("The features: numbers that describe an instance")
    page.key(glossary.features(evolve))
    page.fold("Learning the descriptor")
    remark = " (ours in bins), with 95% normal-theory intervals"
    ledger.add(
        "novelty-best-fitness", "Section 5: the best fitness of a repetition", remark, _best_fitness(evolve)
    )
    learned, random = Passes.of(evolve), Passes.of(evolve, "random")
    gain, [outcome] = learned.minus(random, "bins"), learned.compared_with("bins", random)
    page.paragraph(
        "The best of many noisy scores overstates its network. On unseen seeds the network we kept fills "
        f"{learned.mean('bins')} bins a pass, and {outcome} random networks: "
        f"the paired difference is {gain}."
    )
    add_learning_curve(page, evolve, "novelty-learning-curve")

    page.fold("Coverage and overlap")
    methods, features = {}, {}
    for method, stage in _STAGES.items():
        methods[method], features[method] = _read(stages[stage])
    pooled = [methods[method] for method in _POOLED]
    methods["NS_PCAc"] = _Passes(
        np.any([passes.filled for passes in pooled], axis=0),
        {key: np.sum([passes.wins[key] for passes in pooled], axis=0) for key in pooled[0].wins},
        sum(passes.most_wins for passes in pooled),
    )
    page.paragraph(
        "NS_NN searches with the learned network, NS_f8D with the eight features, and NS_PCA with a "
        "projection of 8, 6 or 4 of them; NS_PCAc pools those three. Bins are counted as in the paper's data "
        "(published_bins). Intervals come from leaving out one pass at a time, so they do not cover the "
        "learning of another network. The paper's row “Best” is the maximum fitness above."
    )
    ledger.findings = _findings(methods, gain)
    ledger.add(
        "novelty-table-3", "Table 3: bins filled and instances found", ", over all passes", _coverage(methods)
    )
    overlaps = _overlaps(methods, list(evolve.summary["ranges"]))
    ledger.add("novelty-table-4", "Table 4: bins that both methods fill", "", overlaps)
    generations = evolve.config["search"]["generations"]
    add_embedding(page, features, generations < published.NOVELTY_SIZES["search.generations"])
    return ledger
