"""The page of `stress`."""

import math
from collections.abc import Sequence

import numpy as np

from knapscape.analysis.stored_instances import arguments_in
from knapscape.commands.common.picking import add_picker, as_file
from knapscape.commands.stress import figures, text
from knapscape.commands.stress.text import Entry
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.reporting.examples import Example, add_worked_examples, score_text, stored_examples
from knapscape.reporting.failures import add_failures
from knapscape.reporting.page import Page
from knapscape.reporting.subject import add_subject
from knapscape.reporting.tables import Cell, Number, Table, counted
from knapscape.search.stress.exploration import RISK

_POOLED = 20


def write(page: Page, run: Run) -> str:
    """Fill the page, and return the finding."""
    summary = run.summary
    for sentence in text.further_sentences(run):
        page.add_to_finding(sentence)
    page.heading("Results")
    page.paragraph(
        "A shift changes one thing about the data, which is called home. Behind is how much worse "
        f"{summary['solver']} scores than {summary['against']}, as a share of the latter's score, so a "
        "negative figure is a lead. A break is the least shift that was confirmed on fresh samples, which "
        f"both solvers got. Between two equal solvers, a run finds one with a chance of at most {RISK:.0%}."
    )
    page.table(_results(summary))
    if summary["again"]:
        rows: list[list[Cell]] = [
            [text.shifts_text(own), _behind(own), text.verdict_again(own)] for own in summary["again"]
        ]
        page.table(
            Table(
                "earlier-breaks",
                f"The breaks of {summary['earlier']}.",
                ["Shifts", "Behind (%)", "Verdict"],
                rows,
            )
        )
    if summary["shift_homes"]:
        page.heading("Each shift alone")
        page.paragraph("Here is what each shift means, by one of its values.")
        page.key(text.shift_meanings(summary))
        caption = (
            "Above the line, the solver is behind. Bars are 95% intervals, which are wide where a few "
            "samples settled the sign. The shifts all start from the same samples and home has others, so a "
            "step at home may be chance. shifts.parquet has these points, and "
            f"{counted(summary['combinations'], 'combination')} with the steps that shrank some of them."
        )
        if summary["could_miss"] and summary["held"]:
            caption += (
                " Whether a shift held is a one-sided test, so a bar may reach above the loss that it rules "
                "out."
            )
        curves = figures.curves(
            run.table("shifts"), summary["shift_homes"], summary["jagged_shifts"], summary["break_level"]
        )
        page.figure("shifts", curves, caption)
    if summary["breaks"]:
        _add_breaks(page, run)
    for example in stored_examples(run):
        _add_example(page, run, example)
    samples = run.table("instances", ["set", "break", *summary["features"]])
    first = np.flatnonzero(samples.pop("break").notna())[:1].tolist()
    add_picker(page, run, samples, samples.pop("set").rename("shifts"), summary["features"], first)
    page.paragraph("No solver has seen these samples, so they have no scores. knapscape compare gives them.")
    add_failures(page, run)
    add_subject(page, run)
    return text.finding(run)


def _behind(entry: Entry) -> Cell:
    if entry["behind"] is None:
        return None
    value, low, high = (
        math.nan if entry[key] is None else 100 * entry[key] for key in ("behind", "low", "high")
    )
    return Number(value, 2 if abs(value) >= 0.1 or not value else 4, low, high, sampled=True)


def _results(summary: Entry) -> Table:
    home = summary["home"]
    rows: list[list[Cell]] = [
        ["Home", "as given", _behind(home), home["samples"], None, None],
        ["Home", "fresh samples", _behind(home["resampled"]), home["resampled"]["samples"], None, None],
    ]
    for place, found in enumerate(summary["breaks"]):
        shifts = text.shifts_text(found) + (f" ({found['failure']['kind']})" if found["failure"] else "")
        worst = (
            [text.shifts_text(found["worst"]), _behind(found["worst"])] if found["worst"] else [None, None]
        )
        rows.append([f"Break {place}", shifts, _behind(found), found["samples"] + found["failed"], *worst])
    header = ["Where", "Shifts", "Behind (%)", "Samples", "Worse at", "There (%)"]
    return Table(
        "breaks",
        "Home, the least change of each kind that breaks the solver, and the one that seemed worst. That was "
        "measured again on fresh samples, so another may be higher. The top of this page quotes home as "
        "given. Shifts change fresh samples like it, whose figure can differ. A stochastic solver may get an "
        "instance several times.",
        header,
        rows,
    )


def _add_example(page: Page, run: Run, example: Example) -> None:
    summary, place = run.summary, example["break"]
    origin = "a median sample from home"
    if place is not None:
        shifts = text.shifts_text(summary["breaks"][place])
        origin = f"a sample of break {place} ({shifts}), the median one of those on which the solver lost"
    rival, own = (answer["score"] for answer in example["answers"])
    high, low = (rival, own) if summary["maximise"] else (own, rival)
    sum_text = f"({score_text(high)} − {score_text(low)}) / {score_text(abs(rival))}"
    behind = (
        f" Here {summary['solver']} is {sum_text} = {text.percent((high - low) / abs(rival))} behind."
        if rival
        else ""
    )
    page.heading("An example")
    page.paragraph(f"This is {origin}.{behind} The table of results has the mean over all samples.")
    add_worked_examples(page, run, [example])
    page.fold("This sample as a file")
    page.paragraph(
        "It is not on the map. Every command reads this text from a .json file, once you name its problem: "
        f"{summary['problem']}."
    )
    page.code(as_file(StoredProblem.of(run), "sample", example["instance"]))
    page.unfold()


def _add_breaks(page: Page, run: Run) -> None:
    summary, problem = run.summary, StoredProblem.of(run)
    places = run.table("instances", ["break"])["break"].fillna(-1).to_numpy()

    def samples(place: int) -> list[dict[str, np.ndarray]]:
        instances = arguments_in(run, np.flatnonzero(places == place)[:_POOLED])
        return [dict(zip(problem.parameters, values, strict=True)) for values in instances]

    page.heading("The breaks")
    home = samples(-1)
    for place, found in enumerate(summary["breaks"]):
        why = "".join(f" {own[:1].upper()}{own[1:]}." for own in text.reasons(summary, found))
        start = "It fails" if found["failure"] else f"{text.percent(found['behind'], '')} behind"
        caption = f"Break {place}: {start} {found['text']}.{why}"
        broken = samples(place)
        if (
            home
            and broken
            and (
                figure := figures.beside_home(
                    home,
                    broken,
                    problem.graphs,
                    list(found["shifts"]),
                    text.shifts_text(found),
                    summary["item_noun"],
                )
            )
        ):
            page.figure(
                f"break-{place}",
                figure,
                f"{caption} The square marks the first of the {summary['item_noun']}.",
            )
        else:
            page.paragraph(caption)
    if summary["home"]["decisions"]:
        page.heading("How it decides")
        page.paragraph(
            "These figures show where the two solvers differ. They suggest a cause, and prove none."
        )
        for number, decision in enumerate(summary["home"]["decisions"]):
            page.table(_decision_table(summary, decision["name"], number))


def _decision_table(summary: Entry, name: str, number: int) -> Table:
    entries: Sequence[tuple[str, Entry]] = [
        ("home", summary["home"]),
        *((text.shifts_text(own), own) for own in summary["breaks"]),
    ]
    rows: list[list[Cell]] = [
        [label, Number(100 * own["solver"], 1), Number(100 * own["rival"], 1)]
        for label, entry in entries
        for own in entry["decisions"]
        if own["name"] == name
    ]
    return Table(f"decisions-{number}", f"The share (%) of {name}.", ["Shifts", *summary["portfolio"]], rows)
