"""The settings of `worst`, whose solver is an argument, and whose defaults differ from `generate`'s."""

from collections.abc import Collection, Mapping
from typing import Any

from pipeline.config.keywords import from_keywords
from pipeline.config.loading import composed, merged
from pipeline.errors import require
from pipeline.problems import registry
from pipeline.problems.code import Objects, named
from pipeline.problems.parameters import INSTANCE

_OWN_GENERATIONS = 500, 500
_COST_FACTOR = 5


def worst_words(solver: Any, keys: Mapping[str, Any]) -> tuple[list[str], Objects]:
    """As `from_keywords`, with the `solver`. It and `against` may be objects, or dicts that name one."""
    require("portfolio" not in keys, "worst takes one solver, and no portfolio. A rival goes into against")
    portfolio, rival = _entry(solver, "program"), keys.get("against", "optimum")
    rest = {**keys, "against": "none"} if rival is None else dict(keys)
    if rival not in (None, "none", "optimum"):
        ((name, value),) = _entry(rival, "rival").items()
        rest["against"] = name = "rival" if name in portfolio and not isinstance(value, str) else name
        portfolio[name] = value
    return from_keywords({"portfolio": portfolio, **rest})


def _entry(solver: Any, name_of_program: str) -> dict[str, Any]:
    if isinstance(solver, str) and INSTANCE in solver:
        return {name_of_program: solver}
    entry = dict(solver) if isinstance(solver, Mapping) else {named("portfolio", [solver])[0][0]: solver}
    require(len(entry) == 1, f"worst takes one solver at a time, not {', '.join(entry)}")
    return entry


def with_worst_defaults(data: dict[str, Any], given: Collection[str]) -> dict[str, Any]:
    """The composed `data` under the defaults of `worst`. A key that is `given`, or a preset's, stays."""
    require("portfolio" in given, "name the solver, as in: knapscape worst MPW")
    problem, is_timed = data["problem"], data["measure"] == "seconds"
    against = data["against"] or ("none" if is_timed else "optimum")
    portfolio = data["portfolio"][:1] + [against] * (against not in ("optimum", "none"))
    require(
        data["portfolio"] in (portfolio, portfolio[:1]) and portfolio[1:] != portfolio[:1],
        "worst takes one solver, and in against=SOLVER perhaps another one as its rival",
    )
    require(
        not (is_timed and against == "optimum"),
        "under measure=seconds, leave against out to find the slowest instances, or name a rival",
    )
    own = registry.part(problem, "parameters") if problem in registry.BUILT_IN else None
    usual, quick = own.WORST_GENERATIONS if own else _OWN_GENERATIONS
    is_quick = own is not None and set(portfolio) <= set(own.COMPILED) and not is_timed
    defaults = {
        "search.generations": quick
        if is_quick
        else usual * (_COST_FACTOR if against == "none" and not is_timed else 1),
        "search.repeats": 4,
        "search.algorithm": "spread",  # for its features
        # Without a rival, or when timed, the search seeks slow calls.
        "solver.timeout": 30 if against == "none" or is_timed else 2,
        **(own.worst_defaults(given) if own else {}),
    }
    base = composed([f"problem={problem}"])
    for key, value in defaults.items():
        section, name = key.split(".")
        if key not in given and data[section][name] == base[section][name]:
            data = merged(data, {section: {name: value}})
    return merged(data, {"against": against, "portfolio": portfolio, "solver": {"on_failure": "lose"}})
