"""What a `sweep` found, as plain text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from knapscape.analysis import statistics
from knapscape.commands.sweep import leaders
from knapscape.commands.sweep.contest import contests_at
from knapscape.commands.sweep.ranks import Ranks
from knapscape.errors import InputError
from knapscape.folders.folder import Run
from knapscape.reporting import glossary
from knapscape.reporting.tables import aligned, counted, key_text, listed, share_text

OUTSIDE = "outside the budget"


def main_budgets(budgets: Sequence[int]) -> list[int]:
    """The budgets that findings, tests and maps single out: 1,000, 100,000 and the last."""
    return [budget for budget in budgets if budget in (1_000, 100_000, budgets[-1])]


def marked(name: str, summary: Mapping[str, Any]) -> str:
    """The name of a sweep's strategy or reference, with a mark if it has an advantage over the rest."""
    if name in summary.get("reference_gaps", ()):
        return f"{name} ({OUTSIDE})"
    return f"{name} (not black-box)" if name in summary.get("not_black_box", ()) else name


def standing(ranks: Ranks, budget: int) -> str:
    """Who leads at one of the `main_budgets`, as a clause. Only the corrected tests put a strategy ahead."""
    ahead = contests_at(ranks, main_budgets(ranks.budgets))[budget].leaders
    if not ahead:
        return "no strategy is significantly ahead of all the others"
    means = listed([ranks.mean_rank(budget, name).point for name in ahead])
    verb, noun = ("is", "mean rank") if len(ahead) == 1 else ("are", "mean ranks")
    rest = [name for name in ranks.strategies if name not in ahead]
    others = rest[0] if len(rest) == 1 else "all the others"
    return f"{listed(ahead)} ({noun} {means}) {verb} ahead of {others}"


def sweep_finding(ranks: Ranks) -> str:
    """The finding of a `sweep`."""
    budgets, relatives = main_budgets(ranks.budgets), ranks.relatives
    instances = counted(len(ranks.names), "instance") + ((f" from {relatives}") if (relatives.exist) else "")
    if len(ranks.strategies) == 1:
        [(strategy, figures)] = ranks.run.summary["ranks"][str(budgets[-1])].items()
        return (
            f"On {instances}, {figures['success']:.1%} of the runs of {strategy} are feasible after "
            f"{budgets[-1]:,} evaluations."
        )
    opening = f"{len(ranks.strategies)} strategies were ranked on each of {instances}"
    tests = math.comb(len(ranks.strategies), 2) * len(budgets)
    if tests * statistics.sign_test(relatives.count, 0) >= statistics.LEVEL:  # even if one wins them all
        return f"{opening}, which is too few to tell whether one is significantly ahead."
    leads = [f"After {budget:,} evaluations, {standing(ranks, budget)}." for budget in budgets]
    return " ".join([f"{opening}, where rank 1 is best.", *leads])


def sweep_winners(ranks: Ranks) -> str:
    """When and where each strategy of a `sweep` leads, if there is more to say than the finding does."""
    if len(ranks.strategies) == 1:
        return ""
    sentences = [leaders.over_time(ranks), "" if ranks.run.config["files"] else leaders.over_instances(ranks)]
    return " ".join(filter(None, sentences))


def _rank_table(summary: Mapping[str, Any], budget: int) -> str:
    rows = [[f"{budget:,} evaluations", "mean rank", "best", "worst", "feasible", "gap"]]
    for strategy, figures in summary["ranks"][str(budget)].items():
        shares = [share_text(figures[key]) for key in ("best", "worst", "success")]
        rows.append(
            [marked(strategy, summary), f"{figures['mean_rank']:.2f}", *shares, share_text(figures["gap"], 2)]
        )
    if budget == summary["budgets"][-1]:
        for name, gap in summary.get("reference_gaps", {}).items():
            rows.append([marked(name, summary), "", "", "", share_text(1), share_text(gap, 2)])
    return aligned(rows)


def closing_parts(run: Run) -> list[str]:
    """For the terminal."""
    summary, ranks = run.summary, Ranks(run)
    tables = [_rank_table(summary, budget) for budget in main_budgets(summary["budgets"])]
    return [
        sweep_finding(ranks),
        sweep_winners(ranks),
        *tables,
        key_text(glossary.strategies(summary["strategies"])),
    ]


def headline(run: Run) -> str:
    """The verdict of its page."""
    budget = run.summary["budgets"][-1]
    (first, figures), *rivals = run.summary["ranks"][str(budget)].items()
    opening = f"after {budget:,} evaluations"
    if not rivals:
        return f"{opening}, {figures['success']:.1%} of the runs of {first} are feasible"
    try:
        return f"{opening}, {standing(Ranks(run), budget)}"
    except (InputError, OSError, ValueError):
        return "no verdict, because its tables are missing or damaged"
