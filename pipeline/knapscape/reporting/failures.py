"""The part of a page about the solver calls that failed."""

import json
import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from knapscape.folders.folder import Run
from knapscape.reporting.tables import Cell, Table, counted

if TYPE_CHECKING:
    from knapscape.reporting.page import Page

MOST_FAILURES = 1000
"""The rows of failures.parquet. Further failures are only counted."""
LABELS = ("solver", "kind", "message", "seed")
"""Its columns before the instance's own."""

_SHOWN = 3  # of each solver and kind


def instance_column(key: str) -> str:
    """The column of failures.parquet that holds this key of the instances."""
    return f"instance_{key}" if key in LABELS else key


def replay_line(config: Mapping[str, Any], run: str, row: int) -> str:
    """What to type to make the call in `row` again. `run` is the folder, as it should be written."""
    from knapscape.usercode.objects import placeholders

    if keys := placeholders(config.get("objects", ())):
        return f"knapscape.replay({run!r}, {row}, {keys})"
    return f"knapscape replay {shlex.quote(run)} {row}"


def failed_calls(summary: Mapping[str, Any]) -> int:
    """How many calls failed, of all solvers and kinds."""
    return sum(count for kinds in summary["failures"].values() for count in kinds.values())


def failure_sentence(summary: Mapping[str, Any]) -> str:
    """How many calls of which solvers failed, or "" if none did."""
    counts = {solver: sum(kinds.values()) for solver, kinds in summary["failures"].items()}
    shares = ", ".join(f"{count:,} of {solver}" for solver, count in counts.items())
    return (
        f"{counted(sum(counts.values()), 'call')} failed ({shares}): see failures.parquet." if counts else ""
    )


def add_failures(page: "Page", run: Run, effect: str = "A solver loses where its call fails.") -> None:
    """The failures by solver and kind, their `effect`, and the first few with the lines that replay them."""
    if not (figures := run.summary["failures"]):
        return
    page.heading("Failed calls")
    page.paragraph(
        "A call fails if it times out, crashes its process, raises an error, or gives an invalid answer. "
        f"{effect} The instances are in failures.parquet, which holds up to {MOST_FAILURES:,}. In the lines "
        "below, RUN stands for this run's folder."
    )
    rows: list[list[Cell]] = [
        [solver, *entry] for solver, kinds in figures.items() for entry in kinds.items()
    ]
    page.table(Table("failures", "All the calls that failed.", ["Solver", "Kind", "Calls"], rows))
    first = run.table("failures", ["solver", "kind", "message"]).groupby(["solver", "kind"]).head(_SHOWN)
    rows = [[*labels, replay_line(run.config, "RUN", row)] for row, *labels in first.itertuples()]
    header = ["Solver", "Kind", "Message", "To replay it"]
    page.table(Table("failed-calls", f"Up to {_SHOWN} of each solver and kind.", header, rows))


def write_stopped(page: "Page", run: Run) -> str:
    """Fill the page of a run that a failed call has stopped, and return the finding."""
    import pyarrow.parquet as pq

    from knapscape.reporting.examples import shortened

    add_failures(page, run, "The first such call stopped this run.")
    (call,) = pq.read_table(run.path / "failures.parquet").slice(0, 1).to_pylist()
    solver, message = call["solver"], call["message"]
    page.heading("The instance")
    values = {key: own for key, own in call.items() if key not in LABELS and own is not None}
    page.key({key: shortened(json.dumps(own), "failures.parquet") for key, own in values.items()})
    return (
        f"The run stopped because solver {solver} failed: {message}. Mend the solver, or resume the run with "
        "solver.on_failure=lose."
    )
