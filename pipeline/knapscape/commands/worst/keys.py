"""How `worst` takes its solver and its keys. Its defaults are in `conf/command/`."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from knapscape.commands.common.search_keys import SearchKeys
from knapscape.config.keywords import from_keywords
from knapscape.config.loading import merged
from knapscape.config.overrides import key_of
from knapscape.config.rules import Data
from knapscape.config.schema import Config
from knapscape.errors import is_interval, require
from knapscape.folders.record import flatten
from knapscape.problems.parameters import INSTANCE
from knapscape.usercode.objects import Objects, named

_UNUSED = re.compile(
    r"solver\.on_failure|search\.(?!(generations|repeats|population|confirmation_runs|timing_runs|shrink_tries)$).*"
)
_LEAST_TIMEOUT, _OVERSHOOT = 2, 4


class WorstKeys(SearchKeys):
    least_solvers = 1
    takes_one_solver = True
    private_keys = ("portfolio", "against", "band", "solver", "search", "blocks")
    sizes = (
        "search.generations",
        "search.repeats",
        "search.shrink_tries",
        "blocks.evaluations",
        "blocks.items",
    )

    def open_sizes(self, config: Config, given: Collection[str]) -> list[str]:
        """Blocks can cost far more than the sizes that a user has given, so they stay open beside those."""
        of_blocks = [key for key in self.sizes if key.startswith("blocks.") and key not in given]
        return super().open_sizes(config, given) or (of_blocks if "blocks.evaluations" not in given else [])

    def offers(self, key: str) -> bool:
        return not _UNUSED.fullmatch(key)

    def from_paths(
        self, paths: Sequence[str], words: Sequence[str], is_stored: bool
    ) -> tuple[list[str], Data]:
        if is_stored and not paths:
            return [], {}
        require(paths, "name one solver, as in: knapscape worst MPW")
        require("portfolio" not in map(key_of, words), "a rival goes into against=SOLVER")
        return worst_words(paths[0], {})[0], {"files": paths[1:]}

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
        is_timed, band = data["measure"] == "seconds", data["band"]
        against = data["against"] or ("none" if is_timed or band else "optimum")
        _check_band(band, against)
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
        if is_timed and not band:
            case = "seconds"
        elif (portfolio, against, is_timed) == (["optimum"], "none", False):
            case = "work"
        elif set(portfolio) <= set(auto["heuristics"]) and not band:
            case = "heuristic"
        is_open = not any({key, key.partition(".")[0]} & set(given) for key in flatten(auto["for_hard_sets"]))
        if is_open and (band or case == "work"):
            data = merged(data, auto["for_hard_sets"])
        search, solver = data["search"] | {"algorithm": "spread"}, data["solver"] | {"on_failure": "lose"}
        if search["generations"] == "auto":
            search["generations"] = min(auto["generations"][case], auto["near"] if data["near"] else math.inf)
        if solver["timeout"] == "auto":
            solver["timeout"] = auto["timeout"]["cost" if against == "none" else case]
            if band and is_timed:
                solver["timeout"] = max(_OVERSHOOT * band[1], _LEAST_TIMEOUT)
        require(
            not (band and is_timed and isinstance(solver["timeout"], int | float))
            or solver["timeout"] > band[1],
            f"solver.timeout={solver['timeout']} would end calls that lie in the band: raise it",
        )
        # A short run is for a first look, so its blocks get less than their share.
        share = min(search["generations"] / auto["generations"][case], 1)
        evaluations = auto["blocks"].get(case, 0) * share * search["population"] * search["generations"]
        blocks = _blocks(data, given, evaluations)
        return data | {
            "blocks": blocks,
            "against": against,
            "portfolio": portfolio,
            "search": search,
            "solver": solver,
        }


def _blocks(data: Data, given: Collection[str], evaluations: float) -> Data:
    """The `blocks` keys. They go beyond the problem's keys only where those are the defaults."""
    blocks = dict(data["blocks"])
    if blocks["evaluations"] == "auto":
        blocks["evaluations"] = 0 if data["near"] else round(evaluations)
    is_inherited = data["problem"] in given and "blocks" not in given
    for key, holders in data["auto"]["held_by"].items():
        is_held = not set(holders).isdisjoint(given) or is_inherited
        if (is_held or not blocks["evaluations"]) and f"blocks.{key}" not in given:
            blocks[key] = None
    return blocks


def _check_band(band: Any, against: str) -> None:
    if band is None:
        return
    require(
        is_interval(band, 0),
        f"band must be [low,high], with low above 0 and below high, not {band}",
    )
    require(against == "none", "band is for a cost or for seconds: leave out against")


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
