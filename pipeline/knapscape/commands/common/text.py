"""What a run found, as plain text. Each experiment has its own words."""

from knapscape.commands.table import experiment_named
from knapscape.folders.folder import Run


def describe(run: Run) -> str:
    """The closing summary of a finished run: its finding, a small table, and where its report is."""
    summary = run.summary
    parts = experiment_named(summary["command"]).function("text", "closing_parts")(run)
    parts += [f"Warning: {warning}" for warning in summary["warnings"]]
    return "\n\n".join(
        [*filter(None, parts), f"Run folder: {run.path}\nReport:     {run.path / 'report.html'}"]
    )


def headline(run: Run) -> str:
    """One line for a list of runs. It is empty for a run that has no results yet."""
    summary = run.summary
    return (
        experiment_named(summary["command"]).function("text", "headline")(run)
        if summary["has_results"]
        else ""
    )
