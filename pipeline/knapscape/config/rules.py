"""How a command takes its arguments and keys, where that differs from the others."""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from knapscape.commands.table import command_named
from knapscape.errors import require
from knapscape.problems.parameters import MOST_SOLVERS

if TYPE_CHECKING:
    from knapscape.config.schema import Config
    from knapscape.usercode.objects import Objects

Data = dict[str, Any]
"""A configuration as plain data."""


class KeyRules:
    """The default is a command that takes keys alone, as they are."""

    least_solvers = 2
    """In its portfolio."""
    most_solvers = MOST_SOLVERS
    takes_one_solver = False
    """Whether its first argument is a solver, which heads its portfolio."""
    takes_dicts = False
    """Whether its instances may be handed in as dicts, in place of files."""
    default_preset: str | None = None
    stage_keys: tuple[str, ...] = ()
    """Top-level keys that only a preset can set, and that a run must record because its stages read them."""
    family: str | None = None
    """A run lends its settings to the commands of the same family, by `--like`."""
    private_keys: tuple[str, ...] = ()
    """Top-level keys that mean something else to it, and so pass neither to nor from another command."""

    sizes: tuple[str, ...] = ()
    """The keys that `minutes` may change."""

    def __init__(self, command: str) -> None:
        self.command = command

    def offers(self, key: str) -> bool:
        """Whether the help lists this dotted `key` of one of the command's sections."""
        return True

    def takes(self, key: str) -> bool:
        """Whether an override may name it."""
        return self.offers(key)

    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        """What the arguments that are no overrides mean: more override words, and values of the `Config`.

        Args:
            paths: Those arguments.
            words: The overrides.
            is_stored: Whether stored settings may supply what `paths` lack.
        """
        require(not paths, f"{self.command} takes key=value overrides only, not {' '.join(paths)!r}")
        return [], {}

    def from_python(self, arguments: Sequence[Any], keys: Mapping[str, Any]) -> tuple[list[str], Objects]:
        """The override words and the objects that a function's `arguments` and keywords stand for."""
        from knapscape.config.keywords import from_keywords

        words, objects = from_keywords(keys)
        return [*arguments, *words], objects

    def from_files(self, files: Sequence[Any], words: Sequence[str]) -> tuple[list[str], Any]:
        """What the runs among the `files` imply beside the `words`: more words, and a run to be like."""
        return [], None

    def inherited(self, stored: Data, given: Collection[str]) -> Data:
        """The `stored` settings of another run, as far as they apply beside the keys that are `given`."""
        return stored

    def implied_words(self, data: Data, given: Collection[str]) -> list[str]:
        """The options of groups that follow from new settings, which are then composed again."""
        return []

    def completed(self, data: Data, given: Collection[str]) -> Data:
        """`data` with the values that follow from the others."""
        return data

    def open_sizes(self, config: Config, given: Collection[str]) -> list[str]:
        """Those of the `sizes` that are not `given`. Without `minutes`, one that is given holds them all."""
        left = [key for key in self.sizes if key not in given]
        if config.minutes is None:
            return left if len(left) == len(self.sizes) and "preset" not in given else []
        require(
            left or not self.sizes,
            f"minutes has nothing to choose: leave out {' or '.join(('minutes', *self.sizes))}",
        )
        return left

    def check(self, config: Config) -> None:
        """Raise `InputError` for settings that this command cannot run."""

    def check_words(self, config: Config, words: Sequence[str]) -> None:
        """The same for the overrides that made `config`."""


@functools.cache
def rules_of(command: str) -> KeyRules:
    """Those of the command of this name."""
    return pkgutil.resolve_name(command_named(command).key_rules)(command)


def stored_keys(command: str) -> tuple[str, ...]:
    """The top-level keys that a run of `command` may record in its config.yaml."""
    return "command", *command_named(command).keys, *rules_of(command).stage_keys, "objects"
