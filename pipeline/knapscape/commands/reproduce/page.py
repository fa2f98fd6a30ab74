"""The whole page of a reproduction, from its stages."""

from collections.abc import Mapping

from knapscape.commands.common import reports
from knapscape.commands.common.text import headline
from knapscape.commands.reproduce import beyond, constraints, findings, novelty
from knapscape.commands.reproduce.verdicts import PLURALS, RULE, Ledger
from knapscape.folders.folder import Run
from knapscape.reporting.glossary import CONSTRAINTS_AUTHORS, NOVELTY_AUTHORS
from knapscape.reporting.page import Page
from knapscape.reporting.tables import Cell, Table, counted


def write(page: Page, run: Run) -> str:
    """Fill the page, write those of the stages, and return the finding."""
    stages = {name: Run.open(run.path / name) for name in run.summary["stages"]}
    ledgers = {
        NOVELTY_AUTHORS: novelty.write(page, stages),
        CONSTRAINTS_AUTHORS: constraints.write(page, stages),
    }
    is_miniature = any(ledger.departures for ledger in ledgers.values())
    scope = "What follows holds only for this run's sizes. " * is_miniature
    page.add_to_finding(f"{scope}{beyond.write_improved(page, stages)} {beyond.write_auto(page, stages)}")
    _add_stages(page, stages)
    with page.at_top():
        _add_findings(page, ledgers)
        _add_verdicts(page, ledgers)
    if is_miniature:
        return "This run's sizes are not the papers', so it tests the pipeline and not their claims."
    return " ".join(_about_findings(paper, ledger) for paper, ledger in ledgers.items())


def _about_findings(paper: str, ledger: Ledger) -> str:
    verdicts = [finding.verdict for finding in ledger.findings]
    held = verdicts.count(findings.HOLDS)
    verb = "hold" if held > 1 else "holds"
    sentence = f"Of {counted(len(verdicts), 'finding')} of {paper}, {held or 'none'} {verb}"
    if undecided := len(verdicts) - held - verdicts.count(findings.FAILS):
        sentence += f", and {undecided} {'are' if undecided > 1 else 'is'} undecided"
    failed = [
        own.claim[0].lower() + own.claim[1:] for own in ledger.findings if own.verdict == findings.FAILS
    ]
    return f"{sentence}." + (f" It does not hold that {'; nor that '.join(failed)}." if failed else "")


def _add_findings(page: Page, ledgers: Mapping[str, Ledger]) -> None:
    page.heading("Which findings hold")
    rows: list[list[Cell]] = [
        [f"{paper}: {claim}", findings.UNTESTED if ledger.departures else verdict, evidence]
        for paper, ledger in ledgers.items()
        for claim, verdict, evidence in ledger.findings
    ]
    caption = findings.RULE
    if any(verdict == findings.UNTESTED for _, verdict, _ in rows):
        caption += " It is not tested where this run's sizes are not the paper's."
    page.table(Table("findings", caption, ["Finding", "Verdict", "Evidence"], rows))


def _add_verdicts(page: Page, ledgers: Mapping[str, Ledger]) -> None:
    page.heading("Which numbers match")
    tallies = [f"For {paper}, of {ledger.tally()}." for paper, ledger in ledgers.items()]
    page.paragraph(" ".join([*tallies, "A finding can hold although its numbers differ."]))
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
    page.paragraph(
        f"Each of the {len(stages)} stages is a run with a page of its own. Those that keep their instances, "
        "such as evolve-paper and sweep-train, work through an example, and let you pick and save an "
        "instance."
    )
    rows = []
    for name, run in stages.items():
        reports.report(run.path)
        rows.append([name, run.summary["command"], headline(run)])
    page.links({f"{name}/report.html": f"{command}: {result}" for name, command, result in rows})
    page.fold("The same as a table")
    page.table(Table("stages", "The runs behind this page.", ["Stage", "Command", "Result"], rows))
