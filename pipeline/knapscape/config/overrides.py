"""Users' `key=value` words, checked and made ready for Hydra."""

import difflib
import re
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from knapscape.commands.table import command_named
from knapscape.config.catalogue import groups, keys_of
from knapscape.config.rules import rules_of
from knapscape.config.schema import Schema
from knapscape.errors import InputError, require

# Paths and addresses hold characters that Hydra's grammar would reject or read as numbers.
_TEXT_KEYS = (
    *("out", "policy", "plugin_dir", "descriptor.path", "descriptor.instances"),
    *("tracking.uri", "tracking.experiment", "compare.known", "compare.mine"),
)
_ENCODED = "__hex_"


def parse(command: str, words: Sequence[str], multirun: bool) -> list[Override]:
    """Parse `words`, refusing keys that `command` does not read, and sweeps outside a multirun."""
    parser = OverridesParser.create()
    overrides = []
    for word in words:
        key, equals, value = word.partition("=")
        require(equals, f"{word!r} is not of the form key=value")
        if key.startswith("coverage.ranges.") and "coverage" in command_named(command).keys:
            key = _range_key(key.removeprefix("coverage.ranges."))
        if key.startswith("fields.") and "fields" in command_named(command).keys:
            key = f"++{key}"
        if is_command := key.startswith("solver.commands.") and "solver" in command_named(command).keys:
            require(
                re.fullmatch(r"solver\.commands\.[A-Za-z_][\w-]*", key, re.ASCII),
                f"{key}: the name of a program must be letters, digits, _ and -",
            )
            key = f"++{key}"
        _check_key(command, key)
        if word == "preset=null":
            continue
        is_sweep = multirun and "," in value and key != "out"
        is_text = key in groups() or (key in _TEXT_KEYS and value != "null")
        if is_text and not value.startswith(("'", '"')) and not is_sweep:
            value = QuotedString(value, Quote.single).with_quotes()
        if is_command and not re.fullmatch(r"""'(\\.|[^'\\])*'|"(\\.|[^"\\])*\"""", value):
            value = QuotedString(value, Quote.single).with_quotes()
        try:
            override = parser.parse_overrides([f"{key}={value}"])[0]
        except HydraException:
            raise InputError(f"cannot read {word!r}: close any bracket, and put text in quotes") from None
        require(
            multirun or not override.is_sweep_override(),
            f"{word!r} has several values: write a list as {key}=[a,b], or add --multirun for a run each",
        )
        overrides.append(override)
    return overrides


def key_of(word: str) -> str:
    """The key that an override sets."""
    return word.partition("=")[0].lstrip("+")


def option_in(words: Sequence[str], group: str) -> str | None:
    """The option of `group` that the overrides name, if any."""
    named = [word.partition("=")[2].strip("'\"") for word in words if key_of(word) == group]
    return named[-1] if named else None


def _range_key(feature: str) -> str:
    """The key of a feature's range. It may be a user's, with a name that Hydra's grammar does not allow."""
    is_plain = feature.isascii() and feature.isidentifier()
    return f"++coverage.ranges.{feature if is_plain else _ENCODED + feature.encode().hex()}"


def feature_of(name: str) -> str:
    """The feature that a key of `coverage.ranges` stands for."""
    return bytes.fromhex(name.removeprefix(_ENCODED)).decode() if name.startswith(_ENCODED) else name


def _check_key(command: str, key: str) -> None:
    if key.startswith("+") or key == "preset":  # the schema checks whatever an overlay adds
        return
    known = [entry.name for entry in keys_of(command) if rules_of(command).takes(entry.name)]
    known += [name for name in groups() if name in command_named(command).keys]
    if key in known:
        return
    section = key.split(".")[0]
    if section in Schema.__dataclass_fields__ and section not in command_named(command).keys:
        raise InputError(f"{key} has no effect on {command}. See knapscape {command} --help")
    close = difflib.get_close_matches(key, [*known, "preset"], n=1)
    hint = f"Did you mean {close[0]}?" if close else f"See knapscape {command} --help"
    raise InputError(f"unknown key {key}. {hint}")
