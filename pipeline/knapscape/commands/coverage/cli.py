"""`knapscape coverage`."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from typing import Any

from knapscape.commands.common.arguments import add_reader_arguments, describe_keys, split_words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="FILE", help="files, folders or runs; then any key=value")
    parser.add_argument(
        "--problem", metavar="NAME", help="the problem of a table, or the one to compute features with"
    )
    parser.add_argument("--pool", action="store_true", help="measure all the files as one set")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_reader_arguments(parser)
    parser.epilog = describe_keys("coverage")


def main(args: argparse.Namespace) -> None:
    import pandas as pd

    from knapscape.analysis.margins import margin_rows
    from knapscape.commands.coverage.run import coverage
    from knapscape.reporting.tables import aligned

    paths, overrides = split_words(args.words)
    options = {key: getattr(args, key) for key in ("pool", "problem", "columns", "capacity")}
    with redirect_stdout(sys.stderr):  # a problem or a feature may print
        result = coverage(*paths, overrides=overrides, **options)
    if args.json:
        print(json.dumps(result, indent=2))
        return
    sets = pd.DataFrame(result["sets"], dtype=object).drop(columns=["targets", "random_instances", "margins"])
    lacks_labels = sets["unlabelled"].any()
    if not lacks_labels:
        del sets["unlabelled"]
    for solver in dict.fromkeys(solver for each in result["sets"] for solver in each["targets"] or ()):
        sets[f"won by {solver}" if solver in sets else solver] = [
            _wins(each, solver) for each in result["sets"]
        ]
    print(sets.where(sets.notna(), "n/a").to_string(index=False))
    if lacks_labels:
        print("\nThe winner of an instance without a `target` is unknown here. knapscape inspect finds it.")
    print(f"\nFeatures: {', '.join(result['ranges'])}")
    random = {each["path"]: each["random_instances"] for each in result["sets"] if each["random_instances"]}
    if random:
        table = pd.DataFrame(random, dtype=object).T
        print("\nAs many random instances", table.where(table.notna(), "n/a").to_string(), sep="\n")
    for each in (each for each in result["sets"] if each["margins"]):
        print(f"\nWinning margins in {each['path']}", aligned(margin_rows(each["margins"])), sep="\n")
    for overlap in result["overlaps"]:
        shared = pd.DataFrame(overlap["by_feature"]).T
        print(f"\nOverlap of {overlap['a']} and {overlap['b']}")
        print(pd.concat([shared, shared.sum(axis=1).rename("total")], axis=1).to_string())


def _wins(measured: dict[str, Any], solver: str) -> str:
    """The wins of `solver` in one set, as far as its labels tell them."""
    count = (measured["targets"] or {}).get(solver)
    if count is None:
        return "n/a"
    return f">={count}" if measured["unlabelled"] else str(count)
