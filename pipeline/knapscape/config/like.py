"""Starting from another run's settings: `--like RUN`, or its config.yaml as the primary file."""

import functools
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from knapscape.config.catalogue import groups
from knapscape.config.keywords import words_for
from knapscape.config.loading import composed, merged, read_file
from knapscape.config.rules import rules_of, stored_keys
from knapscape.errors import require
from knapscape.execution.parameters import with_storable_uri
from knapscape.files import CONF
from knapscape.folders.code_copy import config_with_code
from knapscape.folders.folder import CONFIG, HANDED_IN, Run
from knapscape.folders.record import flatten, settings
from knapscape.problems import registry
from knapscape.usercode.objects import NOUNS, Objects, names_under

log = logging.getLogger(__name__)

_OF_THE_SOLVERS = ("portfolio", "against", "solver")
_OF_THE_PROBLEM = ("fields", "features", "coverage", "descriptor", "method", *registry.BUILT_IN)
_LEFT_OUT = ("plugin_dir", "problem", "method")
_PATHS = ("descriptor.path", "descriptor.instances", "policy", "compare.known")
_SIZES = ("generations", "repeats", "population")


def as_given(run: Run) -> dict[str, Any]:
    """The settings of `run`, without what it worked out itself, such as its features' ranges."""
    return merged(config_with_code(run), run.summary["as_given"])


def command_line(run: Run) -> list[str]:
    """The words that make `run` again. They are for others to read, so files are without their folders."""
    data, rules = as_given(run), rules_of(run.summary["command"])
    choices = {key: data[key] for key in ("problem", "method") if data.get(key)}
    ours = [f"{key}={name}" for key, name in choices.items() if key == "problem" or name in groups()[key]]
    defaults, keys = _defaults(rules.command, *ours), {}
    for key, value in settings(data).items():
        is_free = key.startswith(("fields.", "solver.commands.", "coverage.ranges."))
        is_changed = (key in defaults or is_free) and value != defaults.get(key) and rules.takes(key)
        if is_changed and key not in (*_LEFT_OUT, *run.summary["idle_keys"]):
            keys[key] = Path(value).name if value and key.endswith(_PATHS) else value
    solver = keys.pop("portfolio", data["portfolio"])[:1] if rules.takes_one_solver else []
    options = [f"--{key}={data[key]}" for key in ("columns", "capacity") if data.get(key)]
    files = [Path(path).name for path in data.get("files", ())]
    if len(set(files)) < len(set(data.get("files", ()))):  # their names alone would not tell them apart
        files = [os.path.relpath(path, os.path.commonpath(data["files"])) for path in data["files"]]
    if not files and (run.path / HANDED_IN).is_file():
        files = [HANDED_IN]
    words = [word for key, value in (choices | keys).items() for word in words_for(key, value)]
    words = [re.sub(r"'([a-zA-Z][\w.]*)'", r"\1", word) if "{" not in word else word for word in words]
    return ["knapscape", rules.command, *solver, *files, *words, *options]


@functools.cache
def _defaults(command: str, *words: str) -> dict[str, Any]:
    return flatten(composed(list(words), command))


def before_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The values in `before` of the keys, at any depth, that differ in `after`. A new key had None."""
    return {
        key: before_changes(before[key], value) if isinstance(before.get(key), Mapping) else before.get(key)
        for key, value in after.items()
        if before.get(key) != value
    }


def settings_like(run: str | Path | Run, command: str, problem: str | None) -> dict[str, Any]:
    """The settings of `run` that carry over to `command`, and to another `problem` if one is named."""
    data = with_storable_uri(as_given(Run.open(run)))
    theirs, dropped = data["command"], ["out"]
    lender, borrower = rules_of(theirs), rules_of(command)
    require(
        theirs == command or (lender.family and lender.family == borrower.family),
        f"{Path(run)} is a run of {theirs}, whose settings are not those of {command}",
    )
    if problem not in (None, data.get("problem", registry.DEFAULT)):
        dropped += [*_OF_THE_SOLVERS, *_OF_THE_PROBLEM]
        data["problem"] = problem
        for section in data.keys() & {"search", "meta"}:
            data[section] = {key: value for key, value in data[section].items() if key in _SIZES}
    if theirs != command:
        dropped += [*lender.private_keys, *borrower.private_keys]
    return {key: value for key, value in data.items() if key in stored_keys(command) and key not in dropped}


def primary_settings(
    command: str, config_dir: str | Path | None, config_name: str | None
) -> dict[str, Any] | None:
    """The settings in a user's own config.yaml, such as a run's, if it is the primary file.

    Hydra would read our file of that name in its place.
    """
    file = Path(config_dir or CONF, CONFIG)
    if not file.is_file() or file.read_bytes() == (CONF / CONFIG).read_bytes():
        return None
    if config_name not in ("config", CONFIG):
        if config_name is None:
            log.warning("%s is not read. To start from its settings, add --config-name config.", file)
        return None
    data = read_file(file)
    require(
        "defaults" not in data,
        f"{file} has the name of our own primary file: rename it, and give the new name to --config-name",
    )
    if "command" in data:  # a run's config.yaml, whose `out` is in use
        require(
            data["command"] == command, f"{file} holds the settings of {data['command']}, not of {command}"
        )
        data = with_storable_uri(data) | {"out": None}
    return data


def require_objects(stored: Mapping[str, Any], data: Mapping[str, Any], objects: Objects | None) -> None:
    """Raise if `data` still names an object that the `stored` run was handed, and `objects` lack it."""
    lacking = set(stored.get("objects", ())) - set(objects.by_label if objects else ())
    for key, noun in NOUNS.items():
        again = "the solver and against" if key == "portfolio" and data["against"] else key
        for name in names_under(key, data[key]):
            require(
                f"{noun} {name}" not in lacking,
                f"that run's {noun} {name} was a Python object, which no run stores: give {again} again",
            )
