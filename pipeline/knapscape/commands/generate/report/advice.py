"""What to change when a search finds no win. Only settings that can help are named."""

from collections.abc import Collection, Mapping
from typing import Any

from knapscape.problems import registry
from knapscape.search.parameters import ANY_LEAD

OPTIMUM_NOTE = "No other solver can win while the portfolio holds optimum: for their wins, leave it out."


def advice_without_wins(config: Mapping[str, Any], losers: Collection[str] = ()) -> str:
    """The cause, where the settings show it, and what to try.

    Args:
        config: A run's configuration, as plain data.
        losers: The solvers that won nothing, if known. Beside `optimum`, other settings help only `optimum`.
    """
    if not holds_optimum(config):
        return _settings_to_try(config)
    return f"{_settings_to_try(config)} {OPTIMUM_NOTE}" if "optimum" in losers else OPTIMUM_NOTE


def holds_optimum(config: Mapping[str, Any]) -> bool:
    """Whether the portfolio has the problem's exact solver, and not just a user's function of that name."""
    if config["measure"] == "seconds":  # on time, it can lose
        return False
    return "optimum" in (config["portfolio"] or ()) and "solver optimum" not in config.get("objects", ())


def _settings_to_try(config: Mapping[str, Any]) -> str:
    if config["measure"] == "seconds":
        advice = "Try more search.generations, or a smaller search.timing_margin."
        if config["solver"]["timeout"]:
            advice += " A call that times out counts as solver.timeout, so a larger one may help too."
        return advice
    if near := config.get("near"):
        if near == "any":
            return "Try more search.generations. The sizes and value ranges are those of your instances."
        return "The search stayed near your instances. Try more search.generations, or near=any."
    problem = config["problem"]
    if problem in registry.BUILT_IN and (
        own := registry.built_in(problem, config[problem]).advice_without_wins(config)
    ):
        return own
    smaller_gap = " or a smaller search.min_gap" if config["search"]["min_gap"] > ANY_LEAD else ""
    return (
        f"Try more search.generations{smaller_gap}, and check that the problem's fields, random() and "
        "mutate() allow instances on which the solvers' scores differ."
    )
