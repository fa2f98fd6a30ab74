"""A run's result in a few words. What reads a run's tables is slow to import, so it is imported on use."""

from pipeline.errors import InputError
from pipeline.reports.failures import failed_calls
from pipeline.reports.tables import counted
from pipeline.runtime.folder import Run


def headline(run: Run) -> str:
    """One line for a list of runs. It is empty for a run that has no results yet."""
    summary = run.summary
    if "coverage" in summary:
        return _of_generation(run)
    if "examples" in summary:
        parts = [] if summary["severity"] is None else [f"severity {summary['severity']:.4g}"]
        if failed := failed_calls(summary):
            parts.append(counted(failed, "failed call"))
        return f"{summary['portfolio'][0]}: {', '.join(parts) if summary['examples'] else 'nothing found'}"
    if "ranks" in summary:
        return _of_sweep(run)
    if "trees" in summary:
        return _of_training(run)
    return counted(len(summary["stages"]), "stage") if "stages" in summary else ""


def _of_generation(run: Run) -> str:
    from pipeline.reports.passes import lucky_winners

    wins, families = run.summary["wins"], run.summary.get("families")
    found = counted(sum(wins.values()), "instance")
    if families:
        found += f" in {counted(sum(families.values()), 'family')}"
    lucky = len(lucky_winners(run))
    found += f"; {sum(map(bool, wins.values())) - lucky} of {len(wins)} solvers win"
    return f"{found}, and the wins of {lucky} may be luck" if lucky else found


def _of_sweep(run: Run) -> str:
    """The verdict of its page."""
    from pipeline.reports.ranks import Ranks
    from pipeline.reports.text import standing

    budget = run.summary["budgets"][-1]
    (first, figures), *rivals = run.summary["ranks"][str(budget)].items()
    opening = f"after {budget:,} evaluations"
    if not rivals:
        return f"{opening}, {figures['success']:.1%} of the runs of {first} are feasible"
    try:
        return f"{opening}, {standing(Ranks(run), budget)}"
    except (InputError, OSError, ValueError):
        return "no verdict, because its tables are missing or damaged"


def _of_training(run: Run) -> str:
    from pipeline.reports.held_out import HeldOut

    accuracies = [tree["held_out_accuracy"] for tree in run.summary["trees"].values()]
    if None in accuracies:
        return "untested trees"
    span = f"{min(accuracies):.0%} to {max(accuracies):.0%}"
    if fault := HeldOut.of(run).fault:
        return f"{fault} accuracy ({span}): train again before you quote it"
    return f"held-out accuracy {span}"
