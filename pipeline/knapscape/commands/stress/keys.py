"""How `stress` takes its solver, its files and its keys."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from knapscape.commands.compare.keys import CompareKeys
from knapscape.commands.worst.keys import worst_words
from knapscape.config.overrides import key_of
from knapscape.config.rules import Data
from knapscape.errors import require
from knapscape.usercode.objects import Objects

_EXAMPLE = "as in: knapscape stress rules.mine instances/ problem=binpacking against=BF"


class StressKeys(CompareKeys):
    most_solvers = 2
    takes_one_solver = True
    lends_portfolio = False
    sizes = ("stress.shifts", "stress.combinations", "stress.most_samples", "stress.curve_samples")

    def offers(self, key: str) -> bool:
        """A problem's keys say what its random instances are."""
        return key not in ("portfolio", "solver.on_failure", "ea.runs", "ea.shared_seeds")

    def takes(self, key: str) -> bool:
        return not key.startswith("ea.") or self.offers(key)

    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        if is_stored and not paths:
            return [], {}
        require(paths, f"name the solver, {_EXAMPLE}")
        require("portfolio" not in map(key_of, words), "a rival goes into against=SOLVER")
        return worst_words(paths[0], {})[0], {"files": paths[1:]}

    def from_python(self, arguments: Sequence[Any], keys: Mapping[str, Any]) -> tuple[list[str], Objects]:
        require(arguments, 'name the solver, as in submit("stress", "MPW")')
        given = {key: value for key, value in keys.items() if key != "against" or value is not None}
        words, objects = worst_words(arguments[0], given)
        return [*arguments[1:], *words], objects

    def completed(self, data: Data, given: Collection[str]) -> Data:
        require("portfolio" in given, f"name the solver, {_EXAMPLE}")
        solver, rival = data["portfolio"][0], data["against"]
        require(rival != "none", "stress needs a rival: name one, or leave against out for a built-in one")
        require(rival != solver, f"{solver} cannot be its own rival")
        return super().completed(data, given) | {"portfolio": [solver, rival] if rival else [solver]}
