"""`runs`: what each run found, and how their settings differ."""

import argparse
import json
import logging
import sys
import textwrap
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from knapscape.commands.common.text import headline
from knapscape.config.like import as_given
from knapscape.config.loading import composed
from knapscape.errors import InputError, require
from knapscape.files import expanded
from knapscape.folders.folder import RUNS, Run, find_runs
from knapscape.folders.record import flatten, settings

log = logging.getLogger(__name__)


def runs(*paths: str | Path | Run) -> list[dict[str, Any]]:
    """A record of each run, oldest first.

    Each has `path`, `command`, `status`, `created`, `seconds`, `headline` and `settings`. The last holds the
    keys that can change the results, and in which the listed runs of that command differ.

    Args:
        paths: Run folders, or folders of them. By default `results/runs`.
    """
    folders = [] if paths else find_runs(RUNS)
    for path in map(Path, paths):
        require(expanded(path).is_dir(), f"{path} is not a folder")
        folders += find_runs(expanded(path))
    records = []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        try:
            records.append(_record(folder))
        except (InputError, OSError) as error:
            log.warning("Skipped a run: %s", error)
        except KeyError as key:
            log.warning("Skipped a run: the summary of %s lacks %s", folder, key)
    _keep_differences(records)
    return sorted(records, key=lambda record: datetime.fromisoformat(record["created"]))


def _record(folder: Path) -> dict[str, Any]:
    run = Run.open(folder)
    summary = run.summary
    idle = ("objects", *summary["idle_keys"])
    return {
        "path": str(folder),
        "command": summary["command"],
        "status": summary["status"],
        "created": datetime.fromtimestamp(summary["created"]).astimezone().isoformat(timespec="milliseconds"),
        "seconds": summary["seconds"],
        "headline": headline(run),
        "settings": {key: value for key, value in settings(as_given(run)).items() if key not in idle},
    }


def _keep_differences(records: list[dict[str, Any]]) -> None:
    """Drop each setting that has one value in all the runs of a command. A run without it has the default."""
    defaults, by_command = flatten(composed([])), defaultdict(list)
    for record in records:
        by_command[record["command"]].append(defaults | record["settings"])
    for record in records:
        others = by_command[record["command"]]
        record["settings"] = {
            key: value
            for key, value in record["settings"].items()
            if any(other.get(key, value) != value for other in others)
        }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", help="runs or folders of them (default: results/runs)"
    )
    parser.add_argument("--json", action="store_true", help="print a list with a record for each run")
    parser.epilog = "example:\n  knapscape runs results/runs/grid"


def main(args: argparse.Namespace) -> None:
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
