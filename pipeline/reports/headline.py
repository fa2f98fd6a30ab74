"""A run's result in a few words, from its summary alone."""

from collections.abc import Mapping
from typing import Any

from pipeline.reports.failures import failed_calls
from pipeline.reports.tables import counted


def headline(summary: Mapping[str, Any]) -> str:
    """One line for a list of runs. It is empty for a run that has no results yet."""
    if "coverage" in summary:
        wins, families = summary["wins"], summary.get("families")
        found = counted(sum(wins.values()), "instance")
        found += f" in {counted(sum(families.values()), 'family')}" if families else ""
        return f"{found}; {sum(map(bool, wins.values()))} of {len(wins)} solvers win"
    if "examples" in summary:
        parts = [] if summary["severity"] is None else [f"severity {summary['severity']:.4g}"]
        if failed := failed_calls(summary):
            parts.append(counted(failed, "failed call"))
        return f"{summary['portfolio'][0]}: {', '.join(parts) if summary['examples'] else 'nothing found'}"
    if "ranks" in summary:
        budget = summary["budgets"][-1]
        ranks = {name: figures["mean_rank"] for name, figures in summary["ranks"][str(budget)].items()}
        best = [name for name in ranks if ranks[name] == min(ranks.values())]
        return f"best mean rank after {budget:,} evaluations: {', '.join(best)} ({ranks[best[0]]:.2f})"
    if "trees" in summary:
        accuracies = [tree["held_out_accuracy"] for tree in summary["trees"].values()]
        if None in accuracies:
            return "untested trees"
        return f"held-out accuracy {min(accuracies):.0%} to {max(accuracies):.0%}"
    return counted(len(summary["stages"]), "stage") if "stages" in summary else ""
