"""`knapscape inspect`: the features, the solvers' scores and the winner of instances."""

import argparse
import json
import logging
import sys
from contextlib import redirect_stdout
from typing import Any

from knapscape.commands.common.arguments import add_reader_arguments
from knapscape.problems import registry

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `inspect`."""
    parser.add_argument("files", nargs="+", metavar="FILE", help="instance files, folders of them, or runs")
    add_reader_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every instance, as a JSON list")
    parser.add_argument("--no-optimum", action="store_true", help="do not run the exact solver")
    parser.add_argument(
        "--portfolio",
        metavar="NAMES",
        help="solvers to compare: built-in or dotted names, with commas between "
        "(default: a run's own, or else the problem's)",
    )
    parser.add_argument(
        "--problem",
        metavar="NAME",
        help=f"{', '.join(registry.BUILT_IN)}, or the dotted name of your own problem "
        f"(default: a run's own, or else {registry.DEFAULT})",
    )
    parser.epilog = "example:\n  knapscape inspect my_instances/ --portfolio MPW,optimum,mysolvers.greedy"


def main(args: argparse.Namespace) -> None:
    """Print the inspection, as tables or as JSON."""
    from knapscape.commands.inspect.run import inspect
    from knapscape.commands.inspect.text import described, findings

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
            log.info("%s", findings(inspection))
    else:
        print(described(inspection))
