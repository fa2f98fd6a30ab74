"""How `worst` takes its solver and its keys. Its defaults are in `conf/command/`."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from knapscape.config.keywords import from_keywords
from knapscape.config.overrides import key_of
from knapscape.config.rules import Data, KeyRules
from knapscape.errors import require
from knapscape.problems.parameters import INSTANCE
from knapscape.usercode.objects import Objects, named

_UNUSED = re.compile(
    r"solver\.on_failure|search\.(?!(generations|repeats|population|confirmation_runs|timing_runs)$).*"
)


class WorstKeys(KeyRules):
    least_solvers = 1
    family = "search"
    private_keys = ("portfolio", "against", "solver", "search")

    def offers(self, key: str) -> bool:
        return not _UNUSED.fullmatch(key)

    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        if is_stored and not paths:
            return [], {}
        require(len(paths) == 1, "name one solver, as in: knapscape worst MPW")
        require("portfolio" not in map(key_of, words), "a rival goes into against=SOLVER")
        return worst_words(paths[0], {})[0], {}

    def from_python(self, arguments: Sequence[Any], keys: Mapping[str, Any]) -> tuple[list[str], Objects]:
        require(arguments, 'name the solver, as in submit("worst", "MPW")')
        words, objects = worst_words(arguments[0], keys)
        return [*arguments[1:], *words], objects

    def inherited(self, stored: Data, given: Collection[str]) -> Data:
        if "portfolio" not in stored:
            return stored
        stored = stored | {"portfolio": stored["portfolio"][:1]}  # the rival comes from `against`
        if "measure" in given and stored.get("against") in ("optimum", "none"):
            stored["against"] = None  # each measure has its own default
        return stored

    def completed(self, data: Data, given: Collection[str]) -> Data:
        require("portfolio" in given, "name the solver, as in: knapscape worst MPW")
        is_timed = data["measure"] == "seconds"
        against = data["against"] or ("none" if is_timed else "optimum")
        portfolio = data["portfolio"][:1] + ([] if against in ("optimum", "none") else [against])
        require(
            data["portfolio"] in (portfolio, portfolio[:1]) and portfolio[1:] != portfolio[:1],
            "worst takes one solver, and in against=SOLVER perhaps another one as its rival",
        )
        require(
            not (is_timed and against == "optimum"),
            "under measure=seconds, leave against out to find the slowest instances, or name a rival",
        )
        auto, case = data["auto"], "cost" if against == "none" else "usual"
        if is_timed:
            case = "seconds"
        elif set(portfolio) <= set(auto["heuristics"]):
            case = "heuristic"
        search, solver = data["search"] | {"algorithm": "spread"}, data["solver"] | {"on_failure": "lose"}
        if search["generations"] == "auto":
            search["generations"] = auto["generations"][case]
        if solver["timeout"] == "auto":
            solver["timeout"] = auto["timeout"]["cost" if against == "none" else case]
        return data | {"against": against, "portfolio": portfolio, "search": search, "solver": solver}


def worst_words(solver: Any, keys: Mapping[str, Any]) -> tuple[list[str], Objects]:
    """As `from_keywords`, with the `solver`. It and `against` may be objects, or dicts that name one."""
    require("portfolio" not in keys, "worst takes one solver, and no portfolio. A rival goes into against")
    portfolio, rival = portfolio_entry(solver, "program"), keys.get("against", "optimum")
    rest = {**keys, "against": "none"} if rival is None else dict(keys)
    if rival not in (None, "none", "optimum"):
        ((name, value),) = portfolio_entry(rival, "rival").items()
        rest["against"] = name = "rival" if name in portfolio and not isinstance(value, str) else name
        portfolio[name] = value
    return from_keywords({"portfolio": portfolio, **rest})


def portfolio_entry(solver: Any, name_of_program: str) -> dict[str, Any]:
    """A solver in any form that `worst` takes, under its name."""
    if isinstance(solver, str) and INSTANCE in solver:
        return {name_of_program: solver}
    entry = dict(solver) if isinstance(solver, Mapping) else {named("portfolio", [solver])[0][0]: solver}
    require(len(entry) == 1, f"worst takes one solver at a time, not {', '.join(entry)}")
    return entry
