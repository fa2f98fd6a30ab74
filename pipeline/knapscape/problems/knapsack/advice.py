"""What to change when a search for knapsacks finds no win. Only settings that can help are named."""

from collections.abc import Mapping
from typing import Any

from knapscape.problems.knapsack.settings import HEURISTICS, RATIO_UNIT, SOLVERS, Settings

# A capacity this many standard deviations above the mean total weight holds 99.997% of random instances.
_DEVIATIONS = 4


def without_wins(knapsack: Settings, config: Mapping[str, Any]) -> str:
    """The cause, where the settings show it, and what to try. `config` is a run's, as plain data."""
    gap = config["search"]["min_gap"]
    if cause := _capacity_cause(knapsack):
        return cause
    portfolio, objects = config["portfolio"], config.get("objects", ())
    # Profits are whole, but a user's solver may be stochastic, and then its mean counts.
    if any(solver not in SOLVERS or f"solver {solver}" in objects for solver in portfolio):
        condition = "" if gap > 1 else f" if your solvers' means can differ by less than {gap:g}"
        return f"Try more search.generations, or a smaller search.min_gap{condition}."
    most_profit = knapsack.items * knapsack.max_value
    if gap > most_profit and set(portfolio) <= {*HEURISTICS, "optimum"}:
        return f"No profit is above {most_profit:,}, so no solver can lead by more. Lower search.min_gap."
    return f"Try more search.generations{' or a smaller search.min_gap' if gap > 1 else ''}."


def _capacity_cause(knapsack: Settings) -> str | None:
    """Why the capacity leaves the solvers no choice, or None if it leaves them one."""
    items, lightest, heaviest = knapsack.items, knapsack.min_value, knapsack.max_value
    all_fit = "so solvers that pack whatever fits tie"
    if knapsack.fixed_capacity is not None:
        key, room = "knapsack.fixed_capacity", knapsack.fixed_capacity
        if room >= items * heaviest:
            return f"Every item fits, {all_fit}. Lower {key}."
        mean = items * (lightest + heaviest) / 2
        deviation = (items * ((heaviest - lightest + 1) ** 2 - 1) / 12) ** 0.5  # of a sum of uniform weights
        if room >= mean + _DEVIATIONS * deviation:
            return f"Every item fits in nearly all instances, {all_fit}. Lower {key}, to below {mean:,.0f}."
    else:
        key = "knapsack.evolved_ratios" if knapsack.capacity == "evolved" else "knapsack.capacity_ratio"
        least, most = knapsack.whole_ratios
        if least == RATIO_UNIT:
            return f"Every item fits, {all_fit}. Lower {key}."
        # An item has the most room when it is the lightest possible, and all the others the heaviest.
        room = max(1, most * (lightest + (items - 1) * heaviest) // RATIO_UNIT)
    return f"No item fits, so every knapsack stays empty. Raise {key}." if room < lightest else None
