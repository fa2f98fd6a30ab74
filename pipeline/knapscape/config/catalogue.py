"""What `conf/` offers: its groups, and each key with its default and its comment."""

import functools
import re
from typing import NamedTuple

from knapscape.commands.table import command_named
from knapscape.config.rules import rules_of
from knapscape.files import CONF
from knapscape.problems import registry

GLOBAL_GROUPS = ("problem", "method", "command", "preset")
"""The groups whose files set keys of any section."""
OWN_PROBLEM = "own"
"""The option of the group `problem` that holds the defaults for a user's problem."""

_DEFAULT_OPTION = re.compile(r"^  - (\w+): (\w+)$", re.MULTILINE)
_INCLUDED = re.compile(r"^  - (?!_self_)([\w-]+)(?:  #.*)?$", re.MULTILINE)
_OVERRIDDEN = re.compile(r"^  - override /(\w+): (\w+)$", re.MULTILINE)
_KEY_LINE = re.compile(r"^( *)(\w+):(.*?)(?:  # (.*))?$", re.MULTILINE)


class Key(NamedTuple):
    """One line of a command's help."""

    name: str
    default: str
    comment: str


@functools.cache
def groups() -> dict[str, list[str]]:
    """Each group's options, the default one first if it has one."""
    found = {}
    for group, default in _DEFAULT_OPTION.findall(_text_of("config")):
        options = sorted(path.stem for path in (CONF / group).glob("*.yaml"))
        found[group] = sorted(options, key=lambda option: option != default)
    del found["command"]  # which no user chooses
    return found


def command_option(command: str | None, problem: str) -> str | None:
    """The file in `conf/command/` with the defaults of `command` for that option of the group `problem`."""
    names = (f"{command}-{problem}", command)
    return next((name for name in names if (CONF / "command" / f"{name}.yaml").is_file()), None)


def default_options(command: str) -> dict[str, str | None]:
    """The option that `command` takes of each group, on the default problem."""
    chosen: dict[str, str | None] = {group: options[0] for group, options in groups().items()}
    chosen |= {
        "command": command_option(command, registry.DEFAULT),
        "preset": rules_of(command).default_preset,
    }
    for group in ("command", "preset"):
        if chosen[group]:
            chosen |= _OVERRIDDEN.findall(_text_of(f"{group}/{chosen[group]}"))
    return chosen


@functools.cache
def keys_of(command: str) -> list[Key]:
    """The keys in the sections that `command` reads, each with the default that it has there."""
    chosen, keys = default_options(command), _keys_in(_text_of("config"), [])
    for problem in groups()["problem"][1:]:  # of the other problems, only the keys that are theirs alone
        files = [("problem", problem), ("command", command_option(command, problem))]
        theirs = [key for group, option in files if option for key in _keys_of_option(group, option)]
        keys += [key for key in theirs if key.name.partition(".")[0] == problem]
    for group in sorted(chosen, key=lambda group: (group == "preset", group == "command")):
        if option := chosen[group]:
            keys += _keys_of_option(group, option)
    latest: dict[str, Key] = {}
    for key in keys:
        latest[key.name] = key._replace(comment=key.comment or latest.get(key.name, key).comment)
    return [
        key
        for section in command_named(command).keys
        for key in latest.values()
        if key.name.partition(".")[0] == section and key.name not in groups()
    ]


def _keys_of_option(group: str, option: str) -> list[Key]:
    """Those of the options that it includes, and then its own."""
    text = _text_of(f"{group}/{option}")
    included, own = _INCLUDED.findall(text), _keys_in(text, [] if group in GLOBAL_GROUPS else [group])
    return [*(key for name in included for key in _keys_of_option(group, name)), *own]


def _text_of(name: str) -> str:
    return (CONF / f"{name}.yaml").read_text(encoding="utf-8")


def _keys_in(text: str, package: list[str]) -> list[Key]:
    keys = []
    parents: list[str] = []
    for indent, name, default, comment in _KEY_LINE.findall(text):
        parents[len(indent) // 2 :] = [name]
        if default.strip() or comment:
            keys.append(Key(".".join(package + parents), default.strip().replace(", ", ","), comment))
    return keys
