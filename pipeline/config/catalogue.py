"""What `conf/` offers: its groups, and each key with its default and its comment."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from pipeline.config.schema import KEYS
from pipeline.problems import registry

_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

GLOBAL_GROUPS = ("problem", "method", "preset")
"""The groups whose files set keys of any section."""
OWN_PROBLEM = "own"
"""The option of the group `problem` that holds the defaults for a user's problem."""

_DEFAULT_OPTION = re.compile(r"^  - (\w+): (\w+)$", re.MULTILINE)
_NOT_FOR_WORST = re.compile(
    r"solver.on_failure|search\.(?!(generations|repeats|population|\w+(?<!solver)_runs)$).*"
)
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
    for group, default in _DEFAULT_OPTION.findall((CONF / "config.yaml").read_text(encoding="utf-8")):
        options = sorted(path.stem for path in (CONF / group).glob("*.yaml"))
        found[group] = sorted(options, key=lambda option: option != default)
    return found


def keys_of(command: str) -> list[Key]:
    """The keys that `command` reads, section by section."""
    keys = _keys_in(CONF / "config.yaml", [])
    for group, options in groups().items():
        if group in KEYS[command] or group == "problem":
            keys += _keys_in(CONF / group / f"{options[0]}.yaml", [] if group in GLOBAL_GROUPS else [group])
    for problem in registry.BUILT_IN[1:]:
        keys += [
            key
            for key in _keys_in(CONF / "problem" / f"{problem}.yaml", [])
            if key.name.startswith(f"{problem}.")
        ]
    return [
        key
        for section in KEYS[command]
        for key in keys
        if key.name.split(".")[0] == section and key.name not in groups()
        if command != "worst" or not _NOT_FOR_WORST.fullmatch(key.name)
    ]


def _keys_in(path: Path, package: list[str]) -> list[Key]:
    keys = []
    parents: list[str] = []
    for indent, name, default, comment in _KEY_LINE.findall(path.read_text(encoding="utf-8")):
        parents[len(indent) // 2 :] = [name]
        if default.strip() or comment:
            keys.append(Key(".".join(package + parents), default.strip().replace(", ", ","), comment))
    return keys
