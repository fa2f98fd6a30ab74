"""Building a run's report from its folder alone."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from pipeline.errors import require
from pipeline.reports import failures, generation, sweep, training, worst
from pipeline.reports.easel import Easel
from pipeline.reports.page import Page
from pipeline.reports.reproduction import overview
from pipeline.reports.style import styled
from pipeline.runtime.folder import Run

# For each command: the page's title, a headline figure that only a completed experiment has in its
# summary, and the function that fills the page and returns the finding.
_KINDS: dict[str, tuple[str, str, Callable[[Page, Run], str]]] = {
    "evolve": ("A learned descriptor and its instances", "coverage", generation.write),
    "generate": ("Generated instances", "coverage", generation.write),
    "worst": ("Where a solver does worst", "examples", worst.write),
    "sweep": ("Constraint-handling strategies compared", "ranks", sweep.write),
    "train": ("Trees that choose a technique", "trees", training.write),
    "reproduce": ("Two papers, run again", "stages", overview.write),
}


def report(run: str | Path) -> Path:
    """Write `report.html`, `figures/` and `tables/` in the run folder `run`, and return the page's path."""
    folder = Run.open(run)
    summary = folder.summary
    title, headline, write = _KINDS[summary["command"]]
    if headline not in summary and summary.get("failures"):
        title, headline, write = "A solver failed", "failures", failures.write_stopped
    require(
        headline in summary,
        f"{run} has no results to report yet: its status is {summary['status']}. "
        f"Unless it is still going, finish it with: knapscape resume {run}",
    )
    with styled(), closing(Easel()) as easel:
        page = Page(folder, easel)
        finding = write(page, folder)
        page.cautions(summary.get("warnings", []))
        return page.save(title, finding)
