"""What a `sweep` found, as plain text."""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from knapscape.analysis import statistics
from knapscape.commands.sweep.contest import ALL, contests, contests_at
from knapscape.commands.sweep.ranks import Ranks
from knapscape.errors import InputError
from knapscape.folders.folder import Run
from knapscape.reporting import glossary
from knapscape.reporting.tables import aligned, counted, key_text, listed, share_text

OUTSIDE = "outside the budget"
_AXES = {"c": "the capacity's share of the total weight", "rho": "the correlation of profit and weight"}
_MOST_TOLD = 4


def marked(name: str, ranks: Ranks) -> str:
    """The name of a sweep's strategy or reference, with a mark if it has an advantage over the rest."""
    if name in ranks.summary["reference_gaps"]:
        return f"{name} ({OUTSIDE})"
    return f"{name} (not black-box)" if name in ranks.summary["not_black_box"] else name


def standing(ranks: Ranks, budget: int) -> str:
    """Who leads at one of the `main_budgets`, as a clause. Only the corrected tests put a strategy ahead."""
    ahead = contests_at(ranks, ranks.main_budgets)[budget].leaders
    if not ahead:
        return "no strategy is significantly ahead of all the others"
    means = listed([ranks.mean_rank(budget, name).point for name in ahead])
    verb, noun = ("is", "mean rank") if len(ahead) == 1 else ("are", "mean ranks")
    rest = [name for name in ranks.strategies if name not in ahead]
    others = rest[0] if len(rest) == 1 else "all the others"
    return f"{listed(ahead)} ({noun} {means}) {verb} ahead of {others}"


def _feasible_runs(run: Run) -> str:
    """What stands in for the `standing` of a single strategy at the last budget."""
    [(strategy, figures)] = run.summary["ranks"][str(run.summary["budgets"][-1])].items()
    return f"{figures['success']:.1%} of the runs of {strategy} are feasible"


def sweep_finding(ranks: Ranks) -> str:
    """The finding of a `sweep`."""
    budgets, relatives = ranks.main_budgets, ranks.relatives
    instances = counted(len(ranks.names), "instance")
    if relatives.exist:
        instances += f" from {relatives}"
    if len(ranks.strategies) == 1:
        return f"On {instances}, {_feasible_runs(ranks.run)} after {budgets[-1]:,} evaluations."
    opening = f"{len(ranks.strategies)} strategies were ranked on each of {instances}"
    tests = math.comb(len(ranks.strategies), 2) * len(budgets)
    if relatives.count < statistics.fewest_to_tell(tests):
        return f"{opening}, which is too few to tell whether one is significantly ahead."
    leads = [f"After {budget:,} evaluations, {standing(ranks, budget)}." for budget in budgets]
    return " ".join([f"{opening}, where rank 1 is best.", *leads])


def sweep_winners(ranks: Ranks) -> str:
    """When and where each strategy of a `sweep` leads, if there is more to say than the finding does."""
    if len(ranks.strategies) == 1:
        return ""
    sentences = [over_time(ranks), "" if ranks.run.config["files"] else over_instances(ranks)]
    return " ".join(filter(None, sentences))


def over_time(ranks: Ranks) -> str:
    """A sentence on who leads at each budget. Of many changes, it tells the last few."""
    leaders = {budget: contest.sole_leader for budget, contest in contests_at(ranks, ranks.budgets).items()}
    spells = []
    for name, spell in groupby(leaders, key=leaders.__getitem__):
        budgets = list(spell)
        when = f"from {budgets[0]:,} to {budgets[-1]:,}" if budgets[1:] else f"at {budgets[0]:,}"
        if name:
            spells.append(f"{name} {when}")
    if not spells:
        return ""
    opening = "After earlier changes, the" if len(spells) > _MOST_TOLD else "The"
    return f"{opening} lead over all the others goes to {listed(spells[-_MOST_TOLD:])} evaluations."


def over_instances(ranks: Ranks) -> str:
    """A sentence on which strategy leads in which part of the benchmark, at the last budget.

    It tells of each the part where its lead is surest, and is empty if the parts add nothing to the whole.
    """
    regions = dict(_regions(ranks))
    budget = ranks.budgets[-1]
    whole, *found = contests(ranks, [(budget, ALL), *((budget, inside) for inside in regions.values())])
    if {contest.sole_leader for contest in found} <= {None, whole.sole_leader}:
        return ""
    leads = [
        (max(duel.p_value for duel in contest.duels if duel.ahead == name), name, words)
        for words, contest in zip(regions, found, strict=True)
        if (name := contest.sole_leader)
    ]
    surest: dict[str, str] = {}
    for _, name, words in sorted(leads):
        surest.setdefault(name, f"{name} where {words}")
    return f"At the last budget, the lead goes to {listed(list(surest.values())[:_MOST_TOLD])}."


def _regions(ranks: Ranks) -> Iterator[tuple[str, np.ndarray]]:
    """Each part of the benchmark that one limit on one setting cuts off: its words, and bool[instances]."""
    for axis, title in _AXES.items():
        values = np.nan_to_num(ranks[axis][:, 0, 0])  # with several constraints there is no correlation
        limits = np.unique(values)
        for limit in limits[:-1]:
            yield f"{title} is at most {limit:g}", values <= limit
        for limit in limits[1:]:
            yield f"{title} is at least {limit:g}", values >= limit


def _rank_table(ranks: Ranks, budget: int) -> str:
    rows = [[f"{budget:,} evaluations", "mean rank", "best", "worst", "feasible", "gap"]]
    for strategy, figures in ranks.summary["ranks"][str(budget)].items():
        shares = [share_text(figures[key]) for key in ("best", "worst", "success")]
        rows.append(
            [marked(strategy, ranks), f"{figures['mean_rank']:.2f}", *shares, share_text(figures["gap"], 2)]
        )
    if budget == ranks.budgets[-1]:
        for name, gap in ranks.summary["reference_gaps"].items():
            rows.append([marked(name, ranks), "", "", "", share_text(1), share_text(gap, 2)])
    return aligned(rows)


def closing_parts(run: Run) -> list[str]:
    """For the terminal."""
    ranks = Ranks(run)
    tables = [_rank_table(ranks, budget) for budget in ranks.main_budgets]
    return [
        sweep_finding(ranks),
        sweep_winners(ranks),
        *tables,
        key_text(glossary.strategies(ranks.strategies)),
    ]


def headline(run: Run) -> str:
    """The verdict of its page."""
    budget, has_rivals = run.summary["budgets"][-1], len(run.summary["strategies"]) > 1
    try:
        verdict = standing(Ranks(run), budget) if has_rivals else _feasible_runs(run)
    except (InputError, OSError, ValueError):
        return "no verdict, because its tables are missing or damaged"
    return f"after {budget:,} evaluations, {verdict}"
