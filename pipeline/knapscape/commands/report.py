"""`report`: rebuild a run's page, and renew the copy of it in MLflow."""

import argparse
from pathlib import Path

from knapscape.commands.common.reports import report as build_report
from knapscape.folders.folder import Run
from knapscape.tracking.tracker import renew


def report(run: str | Path) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the run folder `run`, and return the page's path.

    If the run is in MLflow, its artifacts there are renewed too.
    """
    page = build_report(run)
    renew(Run.open(run))
    return page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder of a finished run")


def main(args: argparse.Namespace) -> None:
    print(report(args.run))
