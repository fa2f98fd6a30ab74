"""What a run found, as plain text: the lead of its page and the closing summary in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.reports.tables import aligned, counted
from pipeline.runtime.folder import Run


def main_budgets(budgets: Sequence[int]) -> list[int]:
    """The budgets that tables show: the paper's 1,000 and 100,000 where reached, and the last."""
    return [budget for budget in budgets if budget in (1_000, 100_000, budgets[-1])]


def listed(names: Sequence[str]) -> str:
    """Such as "LP, QP and FR"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def generation_finding(summary: Mapping[str, Any]) -> str:
    """The finding of an `evolve` or `generate` run."""
    if not any(summary["wins"].values()):
        return (
            "The search found no instance that one solver wins. "
            "Try more search.generations or a lower search.min_gap."
        )
    wins, coverage, ceilings = summary["wins"], summary["coverage"], summary["ceilings"]
    losers = [solver for solver, count in wins.items() if not count]
    balance = f"none for {listed(losers)}" if losers else f"at least {min(wins.values()):,} for every solver"
    finding = (
        f"The search found {counted(sum(wins.values()), 'instance')} with one winner, {balance}; "
        f"they fill {coverage['bins']:,} of {ceilings['bins']:,} feature bins, and "
        f"{coverage['solver_bins']:,} of {ceilings['solver_bins']:,} when each solver is counted apart."
    )
    if summary["command"] == "evolve":
        objective = summary["objective"]
        finding += (
            f" On unseen seeds, the learned network averages {summary['per_pass'][objective]:.1f} "
            f"{objective} a pass, against {summary['random_per_pass'][objective]:.1f} with random networks."
        )
    return finding


def sweep_finding(summary: Mapping[str, Any]) -> str:
    """The finding of a `sweep`."""
    budgets, instances = main_budgets(summary["budgets"]), counted(summary["instances"], "instance")
    if len(summary["strategies"]) == 1:
        [(strategy, figures)] = summary["ranks"][str(budgets[-1])].items()
        return (
            f"On {instances}, {figures['success']:.1%} of the runs of {strategy} are feasible after "
            f"{budgets[-1]:,} evaluations."
        )
    leads = []
    for budget in budgets:
        ranks = {name: figures["mean_rank"] for name, figures in summary["ranks"][str(budget)].items()}
        lowest = min(ranks.values())
        leaders = listed([name for name, rank in ranks.items() if rank == lowest])
        leads.append(f"{leaders} after {budget:,} evaluations ({lowest:.2f})")
    return (
        f"Among {len(ranks)} strategies on {instances}, the best mean rank goes to {', and to '.join(leads)}."
    )


def training_finding(summary: Mapping[str, Any]) -> str:
    """The finding of a `train` run."""
    trees = summary["trees"].values()

    def span(key: str) -> str:
        values = [tree[key] for tree in trees]
        return " to ".join(dict.fromkeys([f"{min(values):.1%}", f"{max(values):.1%}"]))

    return (
        f"The trees tell whether a technique ranks first with {span('held_out_accuracy')} accuracy "
        f"on held-out instances. Always giving the commoner answer scores {span('majority_accuracy')}."
    )


def _percent(share: float | None, digits: int = 1) -> str:
    return "n/a" if share is None else f"{share:.{digits}%}"


def _rank_table(summary: Mapping[str, Any], budget: int) -> str:
    rows = [[f"{budget:,} evaluations", "mean rank", "best", "worst", "feasible", "gap"]]
    for strategy, figures in summary["ranks"][str(budget)].items():
        shares = [_percent(figures[key]) for key in ("best", "worst", "success")]
        rows.append([strategy, f"{figures['mean_rank']:.2f}", *shares, _percent(figures["gap"], 2)])
    return aligned(rows)


def describe(run: Run) -> str:
    """The closing summary of a finished run: its finding, a small table, and where its report is."""
    summary = run.summary
    match summary["command"]:
        case "evolve" | "generate":
            wins = [[solver, f"{count:,}"] for solver, count in summary["wins"].items()]
            parts = [generation_finding(summary), aligned([["solver", "wins"], *wins])]
        case "sweep":
            tables = [_rank_table(summary, budget) for budget in main_budgets(summary["budgets"])]
            parts = [sweep_finding(summary), *tables]
        case "train":
            rows = [["technique", "root", "leaves", "training", "held out"]]
            for technique, tree in summary["trees"].items():
                accuracies = [_percent(tree["training_accuracy"]), _percent(tree["held_out_accuracy"])]
                rows.append([technique, tree["root"] or "none", str(tree["leaves"]), *accuracies])
            parts = [training_finding(summary), aligned(rows)]
        case _:
            stages = counted(len(summary["stages"]), "stage")
            parts = [f"All {stages} have run. The report sets each published number beside ours."]
    return "\n\n".join([*parts, f"Run folder: {run.path}\nReport:     {run.path / 'report.html'}"])
