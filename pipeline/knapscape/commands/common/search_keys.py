"""How a search takes the instances that it may start from."""

from collections.abc import Sequence
from typing import Any

from knapscape.commands.compare.keys import words_of_runs
from knapscape.config.overrides import key_of
from knapscape.config.rules import Data, KeyRules


class SearchKeys(KeyRules):
    family = "search"
    takes_dicts = True

    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        return [], {"files": paths}

    def from_files(self, files: Sequence[Any], words: Sequence[str]) -> tuple[list[str], Any]:
        """A run lends its problem, and its portfolio to a command that needs several solvers."""
        near = [] if "near" in map(key_of, words) else ["near=like"]
        return [*near, *words_of_runs(files, words, self.least_solvers > 1)], None
