"""What `reproduce` did, as plain text."""

from knapscape.folders.folder import Run
from knapscape.reporting.tables import counted


def closing_parts(run: Run) -> list[str]:
    """For the terminal."""
    return [f"All {headline(run)} have run. The report says which findings hold, and links to each."]


def headline(run: Run) -> str:
    """For a list of runs."""
    return counted(len(run.summary["stages"]), "stage")
