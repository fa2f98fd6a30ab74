"""`knapscape coverage`."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

from knapscape.commands.common.arguments import add_reader_arguments, describe_keys, split_words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="FILE", help="files, folders or runs; then any key=value")
    parser.add_argument(
        "--problem", metavar="NAME", help="the problem of a table, or the one to compute features with"
    )
    parser.add_argument("--pool", action="store_true", help="measure all the files as one set")
    parser.add_argument("--figure", metavar="FILE", help="draw the sets into this new PNG, PDF or SVG file")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_reader_arguments(parser)
    parser.epilog = describe_keys("coverage")


def main(args: argparse.Namespace) -> None:
    from knapscape.commands.coverage.run import coverage

    paths, overrides = split_words(args.words)
    options = {key: getattr(args, key) for key in ("pool", "problem", "columns", "capacity", "figure")}
    with redirect_stdout(sys.stderr):  # a problem or a feature may print
        result = coverage(*paths, overrides=overrides, **options)
    print(json.dumps(result, indent=2) if args.json else "\n\n".join(_parts(result)))


def _parts(result: dict[str, Any]) -> Iterator[str]:
    """The tables and notes for the terminal."""
    import pandas as pd

    from knapscape.analysis.margins import margin_rows
    from knapscape.folders.folder import HANDED_IN
    from knapscape.reporting.tables import aligned

    sets = result["sets"]
    table = pd.DataFrame(sets, dtype=object).drop(columns=["targets", "random_instances", "margins"])
    lacks_labels = table["unlabelled"].any()
    if not lacks_labels:
        del table["unlabelled"]
    for solver in dict.fromkeys(solver for measured in sets for solver in measured["targets"] or ()):
        table[f"won by {solver}" if solver in table else solver] = [_wins(one, solver) for one in sets]
    yield table.where(table.notna(), "n/a").to_string(index=False)
    if lacks_labels:
        yield "The winner of an instance without a `target` is unknown here. knapscape inspect finds it."
    yield f"Features: {', '.join(result['ranges'])}"
    if any(one["path"].endswith(HANDED_IN) for one in sets):
        yield f"{HANDED_IN} is what its run started from. --figure FILE draws it among the new instances."
    if random := {one["path"]: one["random_instances"] for one in sets if one["random_instances"]}:
        table = pd.DataFrame(list(random.values()), list(random), dtype=object)
        yield f"As many random instances\n{table.where(table.notna(), 'n/a').to_string()}"
    for measured in sets:
        if measured["margins"]:
            yield f"Winning margins in {measured['path']}\n{aligned(margin_rows(measured['margins']))}"
    for overlap in result["overlaps"]:
        table = pd.DataFrame(overlap["by_feature"]).T
        table = pd.concat([table, table.sum(axis=1).rename("total")], axis=1)
        yield f"Overlap of {overlap['a']} and {overlap['b']}\n{table.to_string()}"


def _wins(measured: dict[str, Any], solver: str) -> str:
    """The wins of `solver` in one set, as far as its labels tell them."""
    count = (measured["targets"] or {}).get(solver)
    if count is None:
        return "n/a"
    return f">={count}" if measured["unlabelled"] else str(count)
