"""`report`: rebuild a run's page, and renew the copy of it in MLflow."""

from pathlib import Path

from pipeline.reports.build import report as build_report
from pipeline.runtime.folder import Run
from pipeline.runtime.tracking import renew


def report(run: str | Path) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the run folder `run`, and return the page's path.

    If the run is in MLflow, its artifacts there are renewed too.
    """
    page = build_report(run)
    renew(Run.open(run))
    return page
