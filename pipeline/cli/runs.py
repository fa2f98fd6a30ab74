"""`knapscape runs`."""

import argparse
import json
import sys
import textwrap
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", help="runs or folders of them (default: results/runs)"
    )
    parser.add_argument("--json", action="store_true", help="print a list with a record for each run")
    parser.epilog = "example:\n  knapscape runs results/runs/grid"


def run(args: argparse.Namespace) -> None:
    from pipeline.experiments.runs import runs

    records = runs(*args.paths)
    if args.json:
        print(json.dumps(records, indent=1, default=str))
    elif not records:
        print(f"There is no run in {', '.join(args.paths) or 'results/runs'}.", file=sys.stderr)
    else:
        print("\n".join(map(_described, records)))


def _described(record: dict[str, Any]) -> str:
    began = record["created"][:16].replace("T", " ")
    title = f"{record['path']}  ({record['command']}, {record['status']}, {began})"
    words = " ".join(f"{key}={_spelled(value)}" for key, value in record["settings"].items())
    lines = [record["headline"], *textwrap.wrap(words, 106, break_long_words=False, break_on_hyphens=False)]
    return "\n    ".join([title, *filter(None, lines)])


def _spelled(value: Any) -> str:
    """As on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(_spelled, value))}]"
    return value if isinstance(value, str) else json.dumps(value, default=str)
