"""Python's keyword arguments as override words, so that both are checked and composed alike."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from knapscape.errors import InputError, require
from knapscape.problems.parameters import INSTANCE
from knapscape.usercode.objects import NOUNS, SINGLE, Objects, named


def from_keywords(keys: Mapping[str, Any]) -> tuple[list[str], Objects]:
    """The words that say what `keys` do, and the objects that names in those words stand for."""
    words: list[str] = []
    by_label: dict[str, Any] = {}
    for key, value in keys.items():
        if key in NOUNS and value is None:
            continue
        if key in NOUNS:
            names, objects = named(key, value)
            value = names[0] if key in SINGLE else names
            for name in names if key == "portfolio" else ():
                if isinstance(command := objects.get(f"solver {name}"), str) and INSTANCE in command:
                    words += words_for(f"solver.commands.{name}", objects.pop(f"solver {name}"))
            by_label |= objects
        words += words_for(key, value)
    return words, Objects(by_label)


def reading(files: Any, columns: str | None, capacity: Any) -> dict[str, Any]:
    """The values of a `Config` for the arguments that say which instances to read, and how."""
    given: list[Any] = [files] if isinstance(files, str | os.PathLike | Mapping) else list(files)
    if isinstance(capacity, list | tuple):
        capacity = ",".join(map(str, capacity))
    options = {"columns": columns, "capacity": capacity}
    if given and all(isinstance(entry, Mapping) for entry in given):
        return options | {"instances": given}
    require(
        all(isinstance(entry, str | os.PathLike) for entry in given),
        "files takes paths and runs, or else a list of instances as dicts",
    )
    return options | {"files": [os.fspath(entry) for entry in given]}


def words_for(key: str, value: Any) -> Iterator[str]:
    """The override that gives `key` this `value`, or one for each key of a dict."""
    if isinstance(value, Mapping):
        for inner, part in value.items():
            yield from words_for(f"{key}.{inner}", part)
    else:
        yield f"{key}={_text(key, value)}"


def _text(key: str, value: Any) -> str:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return QuotedString(os.fspath(value), Quote.single).with_quotes()
    if isinstance(value, list | tuple | range):
        return f"[{','.join(_text(key, part) for part in value)}]"
    raise InputError(f"{key} takes a number, text, a path or a list of them, not {value!r}")
