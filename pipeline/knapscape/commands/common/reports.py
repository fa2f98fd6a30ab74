"""Building a run's report from its folder alone."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from knapscape.commands.table import experiment_named
from knapscape.errors import require
from knapscape.folders.folder import Run
from knapscape.reporting import failures
from knapscape.reporting.page import Page
from knapscape.reporting.saving import FigureSaver
from knapscape.reporting.style import styled

if TYPE_CHECKING:
    from knapscape.problems.checked import CheckedProblem


def report(run: str | Path, problem: CheckedProblem | None = None) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the run folder `run`, and return the page's path.

    Without a user's `problem`, the drawings that it made earlier stay.
    """
    folder = Run.open(run)
    summary = folder.summary
    experiment = experiment_named(summary["command"])
    title, write = experiment.title, experiment.function("page", "write")
    if not summary["has_results"]:
        require(
            summary.get("failures"),
            f"{run} has no results to report yet: its status is {summary['status']}. "
            f"Unless it is still going, finish it with: knapscape resume {run}",
        )
        title, write = "A solver failed", failures.write_stopped
    with styled(), closing(FigureSaver()) as saver:
        page = Page(folder, saver, problem)
        finding = write(page, folder)
        page.cautions(summary["warnings"])
        return page.save(title, finding)
