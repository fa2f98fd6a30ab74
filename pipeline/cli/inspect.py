"""`knapscape inspect`: features, solvers' profits, winner and optimum of instances."""

from __future__ import annotations

import argparse
import json
import logging
from typing import TYPE_CHECKING, Any

from pipeline.cli.arguments import add_reader_arguments
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.reports.tables import aligned, counted

if TYPE_CHECKING:
    from pipeline.experiments.inspect import Inspection

log = logging.getLogger(__name__)

_MOST_ROWS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `inspect`."""
    parser.add_argument("files", nargs="+", metavar="FILE", help="instance files, folders of them, or runs")
    add_reader_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every instance, as a JSON list")
    parser.add_argument("--no-optimum", action="store_true", help="do not run the exact solver")
    parser.add_argument(
        "--portfolio",
        metavar="NAMES",
        default=",".join(HEURISTICS),
        help="solvers to compare: built-in or dotted names, with commas between (default: %(default)s)",
    )
    parser.epilog = "example:\n  knapscape inspect knapPI_1_50_1000.csv --portfolio MPW,mysolvers.greedy"


def run(args: argparse.Namespace) -> None:
    """Print the inspection, as tables or as JSON."""
    from pipeline.experiments.inspect import inspect

    inspection = inspect(
        *args.files,
        columns=args.columns,
        capacity=args.capacity,
        optimum=not args.no_optimum,
        portfolio=args.portfolio.strip("[]").replace(",", " ").split(),
    )
    if args.json:
        # An instance a line, as it is made: the whole list as text would be the largest thing in memory.
        for row, record in enumerate(inspection.records()):
            print(",\n" if row else "[\n", json.dumps(record), sep="", end="")
        print("\n]")
        if inspection.targets:
            log.info("%s", _findings(inspection))
    else:
        tables = _each(inspection) if len(inspection.table) <= _MOST_ROWS else _summary(inspection)
        print(*tables, _findings(inspection), sep="\n\n")


def _each(inspection: Inspection) -> list[str]:
    """A table of the features and one of the profits, with a row an instance."""
    sought = inspection.table["upper_bound"].notna().any()
    features = [["name", "items", *FEATURES]]
    profits = [["name", *inspection.portfolio, "winner", *["optimum"] * bool(sought)]]
    for record, best in zip(inspection.records(), inspection.table["best_found"], strict=True):
        # A name may hold line breaks and terminal escapes.
        name = record["name"] if record["name"].isprintable() else repr(record["name"])
        values = [_rounded(record["features"][key]) for key in FEATURES[1:]]
        features.append([name, _exact(record["items"]), _exact(record["capacity"]), *values])
        profits.append([name, *map(_exact, record["profit"].values()), record["winner"] or "tie"])
        if record["optimum"] is not None:
            profits[-1].append(_exact(record["optimum"]))
        elif sought:
            profits[-1].append(f"unproved: {_exact(best)} to {_exact(record['upper_bound'])}")
    return [aligned(features), aligned(profits)]


def _summary(inspection: Inspection) -> list[str]:
    """The range of each feature, and how each solver does over all instances."""
    table = inspection.table
    features = [["", "least", "median", "greatest"]]
    features += [[key, *map(_rounded, table[key].quantile([0, 0.5, 1]))] for key in ("items", *FEATURES)]
    solved = table[table["optimum"] > 0]
    solvers = [["solver", "wins", "mean profit", *["mean gap to optimum"] * bool(len(solved))]]
    for name in inspection.portfolio:
        column = f"profit_{name}"
        solvers.append([name, f"{(table['winner'] == name).sum():,}", _rounded(table[column].mean())])
        if len(solved):
            solvers[-1].append(f"{(1 - solved[column] / solved['optimum']).mean():.2%}")
    ties = f"Ties for the highest profit: {table['winner'].isna().sum():,}. --json lists every instance."
    return [aligned(features), aligned(solvers), ties]


def _findings(inspection: Inspection) -> str:
    table, targets = inspection.table, inspection.targets
    lines = [f"{counted(len(table), 'instance')}, {inspection.distinct:,} distinct."]
    if table["upper_bound"].notna().any():
        lines[0] += f" The optimum is proved for {table['optimum'].notna().sum():,}."
    if targets and targets.checked:
        rivals = ", ".join(inspection.portfolio)
        lines.append(f"The target wins {targets.wins:,} of {targets.checked:,} rows, among {rivals}.")
    if targets and targets.unchecked:
        others = [f"{name!r} ({count:,})" for name, count in targets.unchecked.items()]
        listed = ", ".join(others[:10]) + ", …" * (len(others) > 10)
        lines.append(f"Not checked, as the target is not in --portfolio: {listed}.")
    return "\n".join(lines)


def _exact(value: Any) -> str:
    return f"{value:,}".removesuffix(".0")


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10**5 else f"{value:,.6g}"
