"""Arguments and help that several commands share."""

import argparse
import os
import re
from typing import Any

from knapscape.commands.table import command_named
from knapscape.config.catalogue import OWN_PROBLEM, default_options, groups, keys_of
from knapscape.config.rules import rules_of
from knapscape.config.schema import Config
from knapscape.errors import require

_OVERRIDE = re.compile(r"[+~]*(solver\.commands\.[\w-]+|[\w.]+)=")


def add_reader_arguments(parser: argparse.ArgumentParser) -> None:
    """The options of the instance reader."""
    parser.add_argument(
        "--columns",
        help="what the files leave open, with commas between: profit-weight or weight-profit for bare "
        "numbers, TITLE=ignore, TITLE=count, totals=skip|keep, decimal=point|comma",
    )
    parser.add_argument(
        "--capacity", help="the capacity of an item table that states none; several with commas between"
    )


def add_experiment_arguments(parser: argparse.ArgumentParser, reads_files: bool) -> None:
    """Paths, overrides and Hydra's options, and the reader's if the command `reads_files`."""
    parser.add_argument("words", nargs="*", metavar="[PATH] key=value", help="input paths and overrides")
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="one run for each combination of values like seed=1,2"
    )
    parser.add_argument(
        "--like", metavar="RUN", help="start from that run's settings; other keys override them"
    )
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own Hydra configuration")
    parser.add_argument("--config-name", metavar="NAME", help="a primary configuration in that folder")
    if reads_files:
        add_reader_arguments(parser)


def split_words(words: list[str]) -> tuple[list[str], list[str]]:
    """The paths and the overrides among `words`. A file named like an override is a path."""
    # Path.exists raises for a word that is too long to be a file's name.
    overrides = [word for word in words if _OVERRIDE.match(word) and not os.path.exists(word)]  # noqa: PTH110
    return [word for word in words if word not in overrides], overrides


def configs_from(command: str, args: argparse.Namespace) -> list[Config]:
    """The checked configuration of each run that the arguments ask for."""
    from knapscape.config.compose import configure, expand

    paths, overrides = split_words(args.words)
    options: dict[str, Any] = {
        "config_dir": args.config_dir,
        "config_name": args.config_name,
        "like": args.like,
    }
    reading = {key: value for key in ("columns", "capacity") if (value := vars(args).get(key))}
    require(
        "files" in command_named(command).keys or not reading,
        f"--columns and --capacity are for instance files, and {command} reads none",
    )
    words, values = rules_of(command).from_paths(paths, overrides, bool(args.config_name or args.like))
    overrides += words
    options |= reading | values
    if args.multirun:
        return expand(command, overrides, **options)
    return [configure(command, overrides, **options)]


def describe_keys(command: str) -> str:
    """The help's closing part: the groups and keys of `command` with its defaults, and an example."""
    entry, chosen, options = command_named(command), default_options(command), []
    for group, names in groups().items():
        if len(names) > 1 and (group in entry.keys or (group == "preset" and entry.experiment)):
            listed = sorted(names, key=lambda name: name != chosen[group])
            listed = ["NAME" if name == OWN_PROBLEM else name for name in listed]
            options.append(f"  {group}={'|'.join([*listed, 'NAME'] if group == 'method' else listed)}")
            if group == "descriptor" and chosen["method"] == "spread":
                options.append("    (under spread, the default is scaled unless descriptor.path is given)")
    offered = [key for key in keys_of(command) if rules_of(command).offers(key.name)]
    keys = [f"  {f'{key.name}={key.default}':<36} {key.comment}".rstrip() for key in offered]
    title = (
        "groups (the first is the default)"
        if chosen["preset"]
        else "groups (the first is the default; no preset is)"
    )
    parts = [(title, options), ("keys", keys), ("example", [f"  {entry.example}"])]
    return "\n\n".join(f"{title}:\n" + "\n".join(lines) for title, lines in parts if lines)
