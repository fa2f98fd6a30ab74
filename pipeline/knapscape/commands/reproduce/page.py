"""The whole page of a reproduction, from its stages."""

from collections.abc import Mapping

from knapscape.commands.common.text import headline
from knapscape.commands.reproduce import beyond, constraints, novelty
from knapscape.commands.reproduce.verdicts import PLURALS, RULE, Ledger
from knapscape.folders.folder import Run
from knapscape.reporting.glossary import CONSTRAINTS_AUTHORS, NOVELTY_AUTHORS
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Cell, Table


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    stages = {name: Run.open(run.path / name) for name in run.summary["stages"]}
    ledgers = {
        NOVELTY_AUTHORS: novelty.write(page, stages),
        CONSTRAINTS_AUTHORS: constraints.write(page, stages),
    }
    page.add_to_finding(f"{beyond.write_improved(page, stages)} {beyond.write_auto(page, stages)}")
    _add_stages(page, stages)
    with page.at_top():
        _add_verdicts(page, ledgers)
    if any(ledger.departures for ledger in ledgers.values()):
        verdict = "This run's sizes are not the papers', so it tests the pipeline and not their claims."
    elif any(ledger.counts["differs"] for ledger in ledgers.values()):
        verdict = "The papers reproduce only in part."
    else:
        verdict = "No result of this run is worse than the published one."
    return " ".join([verdict, *(f"For {paper}, of {ledger.tally()}." for paper, ledger in ledgers.items())])


def _add_verdicts(page: Page, ledgers: Mapping[str, Ledger]) -> None:
    page.heading("What matches")
    rows: list[list[Cell]] = [
        [f"{paper}, {subject}", *(counts[verdict] or None for verdict in PLURALS)]
        for paper, ledger in ledgers.items()
        for subject, counts in ledger.by_subject.items()
    ]
    caption = "The published results by verdict. A result of ours exceeds if it differs for the better."
    page.table(Table("verdicts", caption, ["Results", *map(str.capitalize, PLURALS.values())], rows))
    page.fold("How verdicts are reached")
    page.paragraph(RULE)


def _add_stages(page: Page, stages: Mapping[str, Run]) -> None:
    page.heading("Stages")
    page.fold(f"The {len(stages)} runs behind this page")
    rows = [[name, run.summary["command"], headline(run)] for name, run in stages.items()]
    caption = "Each stage is a run in a folder of its name. knapscape report FOLDER writes its own page."
    page.table(Table("stages", caption, ["Stage", "Command", "Result"], rows))
