"""`runs`: what each run found, and how their settings differ."""

import argparse
import difflib
import json
import logging
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from knapscape.commands.common.text import headline
from knapscape.config.like import as_given
from knapscape.config.loading import composed
from knapscape.errors import InputError, require
from knapscape.files import expanded, write_text
from knapscape.folders.folder import NOTE, RUNS, Run, find_runs
from knapscape.folders.record import flatten, settings
from knapscape.folders.stopped import about_stop
from knapscape.tracking.tracker import renew

log = logging.getLogger(__name__)

_SETTING = re.compile(r"([\w.]+)=(.*)", re.DOTALL)
_LONGEST_NOTE = 2000


def runs(
    *paths: str | Path | Run, filter: str | Sequence[str] = (), note: str | None = None
) -> list[dict[str, Any]]:
    """A record of each run, oldest first.

    Each has `path`, `command`, `status`, `created`, `seconds`, `headline`, `note` and `settings`. The last
    holds the keys that can change the results, and in which the listed runs of that command differ.

    Args:
        paths: Run folders, or folders of them. By default `results/runs`.
        filter: What a run must meet, or a list of such. "KEY=VALUE" asks for a setting, the `command` or the
            `status`. Any other text is sought in the path, the result and the note, in any letter case.
        note: A note to keep with the one run that is listed, in place of an earlier one. "" removes that.
    """
    conditions = [filter] if isinstance(filter, str) else list(filter)
    folders = [] if paths else find_runs(RUNS)
    for path in map(Path, paths):
        require(expanded(path).is_dir(), f"{path} is not a folder")
        folders += find_runs(expanded(path))
    found = []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        try:
            found.append(_record(folder))
        except (InputError, OSError) as error:
            log.warning("Skipped a run: %s", error)
        except KeyError as missing:
            log.warning("Skipped a run: the summary of %s lacks %s", folder, missing)
    keys = {"status", *settings(composed([])), *(key for _, values in found for key in values)}
    for key in (match[1] for text in conditions if (match := _SETTING.match(text))):
        advice = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(key, keys, 1))
        require(key in keys, f"the filter asks for {key}, which is no key in a run's config.yaml.{advice}")
    records = [record for record, values in found if all(_meets(record, values, own) for own in conditions)]
    if note is not None:
        require(len(records) == 1, f"a note is for one run, and {len(records):,} are listed: name its folder")
        records[0]["note"] = _keep_note(Run(Path(records[0]["path"])), note)
    _keep_differences(records)
    return sorted(records, key=lambda record: datetime.fromisoformat(record["created"]))


def _record(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """That of a run, and all the values that a filter may ask for."""
    run = Run.open(folder)
    summary, used = run.summary, settings(run.config)
    idle = ("objects", *summary["idle_keys"])
    # What a run has filled in, such as its features' ranges, would bury the rest. What it has changed counts.
    chosen = {key: value and used.get(key, value) for key, value in settings(as_given(run)).items()}
    record = {
        "path": str(folder),
        "command": summary["command"],
        "status": summary["status"],
        "created": datetime.fromtimestamp(summary["created"]).astimezone().isoformat(timespec="milliseconds"),
        "seconds": summary["seconds"],
        "headline": headline(run),
        "note": run.note,
        "settings": {key: value for key, value in chosen.items() if key not in idle},
    }
    return record, {key: value for key, value in used.items() if key not in idle} | {
        "status": summary["status"]
    }


def _meets(record: Mapping[str, Any], values: Mapping[str, Any], condition: str) -> bool:
    """A list, such as the portfolio, also meets a condition that names one of its entries."""
    if not (match := _SETTING.match(condition)):
        return any(condition.casefold() in record[key].casefold() for key in ("path", "headline", "note"))
    key, wanted = match[1], match[2].replace(", ", ",").strip().casefold()
    value = values.get(key, ...)
    with suppress(ValueError, TypeError):
        if float(wanted) == float(value):
            return True
    choices = [] if value is ... else [value, *value] if isinstance(value, list) else [value]
    return any(_spelled(choice).casefold() == wanted for choice in choices)


def _keep_note(run: Run, note: str) -> str:
    require(len(note) <= _LONGEST_NOTE, f"a note may have {_LONGEST_NOTE:,} characters, not {len(note):,}")
    if (earlier := run.note) not in ("", note.strip()):
        log.info("The earlier note was: %s", earlier)
    try:
        write_text(run.path / NOTE, f"{note.strip()}\n")
    except OSError as error:
        raise InputError(f"Cannot write {run.path / NOTE}: {error.strerror}") from None
    if run.summary["status"] != "running":  # or else its own tracker copies the note
        renew(run)
    return run.note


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
    parser.add_argument(
        "--filter",
        metavar="TEXT",
        action="append",
        default=[],
        help="KEY=VALUE for a setting, the command or the status; or text in the path, the result or the "
        "note. Repeat it to ask for more",
    )
    parser.add_argument("--note", metavar="TEXT", help="keep this note with the one run that is listed")
    parser.epilog = (
        "examples:\n  knapscape runs --filter command=sweep --filter seed=2\n"
        "  knapscape runs results/runs/first --note 'Table 2 of the paper'"
    )


def main(args: argparse.Namespace) -> None:
    records = runs(*args.paths, filter=args.filter, note=args.note)
    if args.json:
        print(json.dumps(records, indent=1, default=str))
    elif not records:
        such = "such " if args.filter else ""
        print(f"There is no {such}run in {', '.join(args.paths) or 'results/runs'}.", file=sys.stderr)
    else:
        print("\n".join(map(_described, records)))


def _described(record: dict[str, Any]) -> str:
    began = record["created"][:16].replace("T", " ")
    title = f"{record['path']}  ({record['command']}, {record['status']}, {began})"
    words = " ".join(f"{key}={_spelled(value)}" for key, value in record["settings"].items())
    note = textwrap.wrap(record["note"], 106, initial_indent="Note: ")
    lines = [
        *note,
        record["headline"],
        about_stop(Run(Path(record["path"]))),
        *textwrap.wrap(words, 106, break_long_words=False, break_on_hyphens=False),
    ]
    return "\n    ".join([title, *filter(None, lines)])


def _spelled(value: Any) -> str:
    """As on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(_spelled, value))}]"
    return value if isinstance(value, str) else json.dumps(value, default=str)
