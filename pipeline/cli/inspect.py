"""`knapscape inspect`: the features, the solvers' scores and the winner of instances."""

from __future__ import annotations

import argparse
import json
import logging
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from pipeline.cli.arguments import add_reader_arguments
from pipeline.problems import registry
from pipeline.reports.tables import aligned, counted

if TYPE_CHECKING:
    from pipeline.problems.inspection import Inspection, Rows

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `inspect`."""
    parser.add_argument("files", nargs="+", metavar="FILE", help="instance files, folders of them, or runs")
    add_reader_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every instance, as a JSON list")
    parser.add_argument("--no-optimum", action="store_true", help="do not run the exact solver")
    heuristics = ",".join(registry.part(registry.DEFAULT, "parameters").HEURISTICS)
    parser.add_argument(
        "--portfolio",
        metavar="NAMES",
        help="solvers to compare: built-in or dotted names, with commas between "
        f"(default: a run's own; else {heuristics} for {registry.DEFAULT}, and its own for another problem)",
    )
    parser.add_argument(
        "--problem",
        metavar="NAME",
        help=f"{', '.join(registry.BUILT_IN)}, or the dotted name of your own problem "
        f"(default: a run's own, or else {registry.DEFAULT})",
    )
    parser.epilog = "example:\n  knapscape inspect my_instances/ --portfolio MPW,optimum,mysolvers.greedy"


def run(args: argparse.Namespace) -> None:
    """Print the inspection, as tables or as JSON."""
    from pipeline.experiments.inspect import inspect

    options: dict[str, Any] = {"columns": args.columns, "capacity": args.capacity, "problem": args.problem}
    if args.portfolio is not None:
        options["portfolio"] = args.portfolio.strip("[]").replace(",", " ").split()
    with redirect_stdout(sys.stderr):  # a problem or a feature may print too
        inspection = inspect(*args.files, optimum=not args.no_optimum, **options)
    if args.json:
        # An instance a line, as it is made: the whole list as text would be the largest thing in memory.
        for row, record in enumerate(inspection.records()):
            print(",\n" if row else "[\n", json.dumps(record), sep="", end="")
        print("\n]")
        if inspection.targets:
            log.info("%s", _findings(inspection))
    else:
        print(*(_text(part) for part in inspection.parts() if part), _findings(inspection), sep="\n\n")


def _text(part: Rows | str) -> str:
    return part if isinstance(part, str) else aligned([list(map(_printable, row)) for row in part])


def _printable(text: str) -> str:
    """A name from a file may hold line breaks and terminal escapes."""
    return text if text.isprintable() else repr(text)


def _findings(inspection: Inspection) -> str:
    count, targets = counted(len(inspection.table), "instance"), inspection.targets
    lines = [f"{count}, {inspection.distinct:,} distinct. {inspection.remark()}".rstrip()]
    if targets and targets.checked:
        rivals = ", ".join(map(_printable, inspection.portfolio))
        lines.append(f"The target wins {targets.wins:,} of {targets.checked:,} rows, among {rivals}.")
    if targets and targets.unchecked:
        others = [f"{name!r} ({count:,})" for name, count in targets.unchecked.items()]
        listed = ", ".join(others[:10]) + ", …" * (len(others) > 10)
        lines.append(f"Not checked, as the target is not in --portfolio: {listed}.")
    return "\n".join(lines)
