"""The whole page of a reproduction, from its stages."""

from pipeline.reports.page import Page
from pipeline.reports.reproduction import beyond, constraints, novelty
from pipeline.reports.reproduction.verdicts import RULE
from pipeline.runtime.folder import Run


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    stages = {name: Run.open(run.path / name) for name in run.summary["stages"]}
    page.heading("How verdicts are reached")
    page.paragraph(RULE)
    first = novelty.write(page, stages)
    second = constraints.write(page, stages)
    sentences = [
        f"Of the first paper's {first.tally()}.",
        f"Of the second paper's {second.tally()}.",
        beyond.write_improved(page, stages),
        beyond.write_auto(page, stages),
    ]
    if first.departures or second.departures:
        sentences.insert(
            0, "This run's sizes are not the papers', so it tests the pipeline and not their claims."
        )
    return " ".join(sentences)
