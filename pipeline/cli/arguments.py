"""Arguments and help that several commands share."""

import argparse
import os
import re
from typing import Any

from pipeline.config.catalogue import OWN_PROBLEM, groups, keys_of
from pipeline.config.schema import KEYS, Config
from pipeline.errors import require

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


def add_experiment_arguments(parser: argparse.ArgumentParser) -> None:
    """Paths, overrides and Hydra's options."""
    parser.add_argument("words", nargs="*", metavar="[PATH] key=value", help="input paths and overrides")
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="one run for each combination of values like seed=1,2"
    )
    parser.add_argument(
        "--like", metavar="RUN", help="start from that run's settings; other keys override them"
    )
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own Hydra configuration")
    parser.add_argument("--config-name", metavar="NAME", help="a primary configuration in that folder")
    if parser.get_default("command") in ("sweep", "submit"):
        add_reader_arguments(parser)


def split_words(words: list[str]) -> tuple[list[str], list[str]]:
    """The paths and the overrides among `words`. A file named like an override is a path."""
    # Path.exists raises for a word that is too long to be a file's name.
    overrides = [word for word in words if _OVERRIDE.match(word) and not os.path.exists(word)]  # noqa: PTH110
    return [word for word in words if word not in overrides], overrides


def configs_from(command: str, args: argparse.Namespace) -> list[Config]:
    """The checked configuration of each run that the arguments ask for."""
    from pipeline.config.compose import configure, expand

    paths, overrides = split_words(args.words)
    options: dict[str, Any] = {
        "config_dir": args.config_dir,
        "config_name": args.config_name,
        "like": args.like,
    }
    is_stored = args.config_name or args.like
    require(
        command == "sweep" or not (vars(args).get("columns") or vars(args).get("capacity")),
        f"--columns and --capacity are for instance files, and {command} reads none",
    )
    if command == "sweep":
        options |= {"files": paths, "columns": args.columns, "capacity": args.capacity}
    elif command == "worst" and (paths or not is_stored):
        require(len(paths) == 1, "name one solver, as in: knapscape worst MPW")
        require(
            "portfolio" not in (word.partition("=")[0] for word in overrides),
            "a rival goes into against=SOLVER",
        )
        from pipeline.config.worst import worst_words

        overrides += worst_words(paths[0], {})[0]
    elif command == "train" and (paths or not args.like):
        require(len(paths) == 1, "name the folder of one sweep: knapscape train RUN")
        options["source"] = paths[0]
    else:
        require(not paths, f"{command} takes key=value overrides only, not {' '.join(paths)!r}")
    if args.multirun:
        return expand(command, overrides, **options)
    return [configure(command, overrides, **options)]


def describe_keys(command: str, example: str) -> str:
    """The help's closing part: the groups and keys of `command`, and an example."""
    options = [
        f"  {group}={'|'.join('NAME' if name == OWN_PROBLEM else name for name in names)}"
        for group, names in groups().items()
        if len(names) > 1 and (group in KEYS[command] or (group == "preset" and "out" in KEYS[command]))
    ]
    keys = [f"  {f'{key.name}={key.default}':<36} {key.comment}".rstrip() for key in keys_of(command)]
    parts = [("groups (the first is the default; no preset is)", options), ("keys", keys)]
    parts.append(("example", [f"  {example}"]))
    return "\n\n".join(f"{title}:\n" + "\n".join(lines) for title, lines in parts if lines)
