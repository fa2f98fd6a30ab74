"""What the papers lack: the improved search, retrained trees and the strategy `auto`."""

import json
from collections.abc import Mapping

from knapscape.analysis.contest import Duel, correct
from knapscape.commands.generate.report import figures as generation_figures
from knapscape.commands.generate.report import page as generation
from knapscape.commands.generate.report.passes import Passes
from knapscape.commands.sweep import figures as sweep_figures
from knapscape.commands.sweep import page as sweep
from knapscape.commands.sweep.contest import duel
from knapscape.commands.sweep.ranks import Ranks
from knapscape.constraints.parameters import TECHNIQUES
from knapscape.folders.folder import Run
from knapscape.reporting import glossary
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Cell, Number, Table, counted, listed

_MEASURES = ("bins", "solver_bins", "pair_cells")
_RIVALS = (*TECHNIQUES, "RS")


def _family(stages: Mapping[str, Run], prefix: str) -> dict[str, Run]:
    return {name.removeprefix(prefix): run for name, run in stages.items() if name.startswith(prefix)}


def _means(passes: Passes) -> list[Number]:
    return [passes.mean(measure, 1 if measure != "pair_cells" else 0) for measure in _MEASURES]


def _add_groups(page: Page, name: str, caption: str, groups: Mapping[str, Passes]) -> None:
    """Groups of passes as a figure and a table, each set against the first."""
    (first, baseline), *others = groups.items()
    page.figure(name, generation_figures.passes_compared(groups), caption)
    rows: list[list[Cell]] = [[first, len(baseline), *_means(baseline), None]]
    rows += [
        [label, len(passes), *_means(passes), passes.minus(baseline, "solver_bins")]
        for label, passes in others
    ]
    caption = "Means per pass, with 95% intervals. The difference from the first row is paired by seed."
    page.table(Table(name, caption, ["Search", "Passes", *_MEASURES, "Difference in solver_bins"], rows))


def _add_wins(page: Page, name: str, title: str, groups: Mapping[str, Passes], portfolio: list[str]) -> None:
    rows: list[list[Cell]] = [
        [label, *(passes.mean(f"wins_{solver}", 0) for solver in portfolio)]
        for label, passes in groups.items()
    ]
    page.table(Table(name, "Wins per pass.", [title, *portfolio], rows))


def _add_margins(page: Page, shipped: Run, others: list[Run]) -> None:
    runs = {run.config["search"]["min_gap"]: run for run in [shipped, *others]}
    groups = {margin: Passes.of(runs[margin]) for margin in sorted(runs)}
    portfolio = shipped.summary["portfolio"]
    caption = "Coverage and wins per pass against the least winning margin, with 95% intervals."
    page.figure("improved-margin", generation_figures.margins(groups, portfolio), caption)
    rows: list[list[Cell]] = [[f"{margin:g}", *_means(passes)] for margin, passes in groups.items()]
    page.table(Table("improved-margin", "Coverage per pass.", ["Margin", *_MEASURES], rows))
    labelled = {f"{margin:g}": passes for margin, passes in groups.items()}
    _add_wins(page, "improved-margin-wins", "Margin", labelled, portfolio)


def _add_ablation(page: Page, shipped: Run, ablations: Mapping[str, Run]) -> None:
    whole, changes = shipped.config["search"], []
    for name, run in ablations.items():
        settings = [
            f"search.{key}={json.dumps(value)}"
            for key, value in run.config["search"].items()
            if value != whole[key] and key not in ("repeats", "store")
        ]
        changes.append(f"{name} is {', '.join(settings) or 'the same search'}")
    page.paragraph(f"One change at a time is undone: {'; '.join(changes)}.")
    groups = {name: Passes.of(run) for name, run in ablations.items()}
    same_seeds = Passes.of(shipped).on_seeds_of(next(iter(groups.values())))
    caption = "The improved search without each of its changes. The descriptor stays the shipped one."
    _add_groups(page, "improved-ablation", caption, {"The whole method": same_seeds} | groups)


def _add_objective(page: Page, whole: Run, pooled: Run) -> None:
    """The objective acts only through learning, so both sides are networks learned in this run."""
    groups = {f"Learned for {run.summary['objective']}": Passes.of(run) for run in (whole, pooled)}
    ours, other = groups.values()
    [outcome] = ours.compared_with("solver_bins", other)
    page.paragraph(
        "The last change is the objective of learning. On solver_bins, the network learned for "
        f"{whole.summary['objective']} {outcome} the one learned for "
        f"{pooled.summary['objective']}, which pools the solvers. Each was learned once, so the intervals "
        "cover the passes and not the learning of another network."
    )
    caption = "The improved search with a network learned for each objective, on the same seeds."
    _add_groups(page, "improved-objective", caption, groups)
    _add_wins(page, "improved-objective-wins", "Search", groups, whole.summary["portfolio"])


def write_improved(page: Page, stages: Mapping[str, Run]) -> str:
    """Add the section on method=improved, and return its finding."""
    shipped = stages["improved-shipped"]
    passes, ceilings = Passes.of(shipped), shipped.summary["ceilings"]
    paper = Passes.of(stages["evolve-paper"])
    [against_paper] = passes.compared_with("bins", paper)
    finding = (
        f"knapscape's improved search {against_paper} that of "
        f"{glossary.NOVELTY_AUTHORS}: a pass spans {passes.mean('bins').value / ceilings['bins']:.0%} of the "
        f"features' ranges, against {paper.mean('bins').value / ceilings['bins']:.0%}."
    )
    page.heading("The improved search")
    page.paragraph(f"{finding} Both spend the same number of evaluations.")
    page.key({name: generation.MEASURES[name] for name in _MEASURES})
    if len(instances := generation.read_instances(shipped)):
        page.fold("Its instances")
        generation.add_instance_space(page, shipped, instances)

    page.fold("Descriptors under the same search")
    groups = {
        "Shipped network": passes,
        "Network learned in this run": Passes.of(stages["evolve-improved"]),
        "Random networks": Passes.of(stages["evolve-improved"], "random"),
        "PCA": Passes.of(stages["improved-pca"]),
        "Scaled features": Passes.of(stages["improved-scaled"]),
        "Raw features": Passes.of(stages["improved-features"]),
    }
    names = ("the network learned in this run", "random networks", "PCA", "scaled features", "raw features")
    outcomes: dict[str, list[str]] = {}
    _, *rivals = groups.values()
    for name, outcome in zip(names, passes.compared_with("solver_bins", *rivals), strict=True):
        outcomes.setdefault(outcome, []).append(name)
    leads = "; it ".join(f"{outcome} {listed(named)}" for outcome, named in outcomes.items())
    page.paragraph(
        f"On solver_bins, the shipped network {leads}. These verdicts have Holm's correction for their "
        "number, and the intervals below do not. "
        "Scaled features are the eight with each coverage range mapped to [−1, 1], as the networks see them."
    )
    _add_groups(
        page, "improved-descriptors", "Each descriptor under method=improved, on the same seeds.", groups
    )

    ablations = _family(stages, "ablation-")
    pooled = ablations.pop("pooled-objective")
    page.fold("What each change is worth")
    _add_ablation(page, shipped, ablations)
    _add_objective(page, stages["evolve-improved"], pooled)
    if margins := _family(stages, "margin-"):
        page.fold("Coverage against the winning margin")
        _add_margins(page, shipped, list(margins.values()))
    return finding


def _duels_with_qp(policies: Mapping[str, Ranks]) -> dict[tuple[str, int], Duel]:
    """By label and budget, the last strategy of each of `policies` against QP. All are corrected together."""
    duels = {
        (label, budget): duel(ranks, budget, ranks.strategies[-1], "QP")
        for label, ranks in policies.items()
        for budget in ranks.main_budgets
    }
    return dict(zip(duels, correct(list(duels.values())), strict=True))


def _against_qp(policies: Mapping[str, Ranks], duels: Mapping[tuple[str, int], Duel]) -> Table:
    rows: list[list[Cell]] = []
    for (label, budget), alone in duels.items():
        ranks = policies[label]
        gap = ranks["gap"]
        gap_lead = 100 * (ranks.at(gap, budget, alone.first) - ranks.at(gap, budget, "QP"))
        means = [ranks.mean_rank(budget, name) for name in (alone.first, "QP")]
        differences = alone.difference, ranks.mean(gap_lead, 2, -100, 100)
        rows.append([label, budget, *means, *differences, alone.corrected, alone.ahead or "neither"])
    caption = (
        "Each policy against QP. Mean ranks are among six, with LP, QP, FR, BO and RS. The difference in "
        "rank is between these two alone, so it runs from −1 to 1. The sign test says which is ahead, with "
        "Holm's correction for the number of rows. "
        "Differences are negative where the policy leads; gaps count instances where both have a feasible "
        "run. Shared seeds make ties, which flatter a policy."
    )
    header = ["Policy", "Evaluations", "Mean rank", "QP's mean rank", "Difference in rank", "In gap (points)"]
    return Table("policies-against-qp", caption, [*header, "Corrected p-value", "Ahead"], rows)


def write_auto(page: Page, stages: Mapping[str, Run]) -> str:
    """Add the section on `auto` and the retrained trees, and return its finding."""
    auto = Ranks(stages["sweep-auto"], [*_RIVALS, "auto"])
    policies = {
        "auto, own seeds": auto,
        "trees, own seeds": Ranks(stages["sweep-auto"], [*_RIVALS, "trees"]),
        "trees, shared seeds": Ranks(stages["sweep-trees"], [*_RIVALS, "trees"]),
        "LA, shared seeds": Ranks(stages["sweep-test"], [*_RIVALS, "LA"]),
    }
    duels, budget = _duels_with_qp(policies), auto.budgets[-1]
    outcomes = {"auto": "is ahead of", "QP": "is behind", None: "cannot be told apart from"}
    outcome = outcomes[duels["auto, own seeds", budget].ahead]
    means = listed([auto.mean_rank(budget, name).point for name in ("auto", "QP")])
    finding = (
        f"After {budget:,} evaluations, knapscape's adaptive penalty, auto, {outcome} the quadratic penalty, "
        f"QP. Among six strategies their mean ranks are {means}, where 1 is best."
    )
    page.heading("Better policies")
    page.paragraph(
        f"{finding} Here auto takes LA's place on the {counted(len(auto.names), 'test instance')}, "
        "and every strategy has random numbers of its own."
    )
    page.key(glossary.strategies(["auto", "trees"]))
    page.fold("auto beside the four techniques and random switching")
    page.figure("auto-performance", sweep_figures.performance(auto), sweep.PERFORMANCE)
    sweep.add_gaps(page, auto, "auto-gap")
    sweep.add_winner_map(page, auto, "auto-winners")
    sweep.add_ranks(page, auto, "auto-ranks")
    page.fold("Each policy against QP")
    page.table(_against_qp(policies, duels))
    return finding
