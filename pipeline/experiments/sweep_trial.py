"""A brief trial before a sweep, which finds broken techniques and references, and times them."""

import dataclasses
import hashlib
import logging
import time

import numpy as np

from pipeline.constraints.parameters import STRATEGIES
from pipeline.experiments.own_code import digests
from pipeline.experiments.sweep_entrants import Entrants
from pipeline.problems.knapsack.multidimensional.instance import AnyInstance

log = logging.getLogger(__name__)

_FIRST_CHILDREN = 100
_LONGEST_TRY, _ENOUGH_TO_TIME = 10.0, 0.1  # seconds
_WORTH_TELLING, _WORTH_A_WARNING = 60, 1800


def try_entrants(entrants: Entrants, one: AnyInstance, instances: int) -> dict[str, str]:
    """Try on `one` of the `instances` all that the engine does not run. Returns the digests of users' code.

    An object has no file, so it is known by what it does here.
    """
    config, behaviour = entrants.config, {}
    try:
        for name in entrants.techniques:
            behaviour[f"technique {name}"] = _try_technique(entrants, name, one, instances)
        for name, solver in entrants.references.items():
            if solver.function is not None:
                behaviour[f"reference {name}"] = _try_reference(entrants, name, one, instances)
    finally:
        entrants.dismiss_guard()
    files = digests([name.rpartition(".")[0] for name in config.dotted_names()], config.plugin_dir or ".")
    return files | {
        label: found for label, found in behaviour.items() if found and label in config.objects.by_label
    }


def _try_technique(entrants: Entrants, name: str, one: AnyInstance, instances: int) -> str:
    ea, is_compiled = entrants.config.ea, entrants.checked(name).is_compiled
    budget, found, pace = min(ea.budget, ea.population + _FIRST_CHILDREN), list[str](), "about"
    while True:
        began = time.monotonic()
        try:
            trace = entrants.trace(name, one, dataclasses.replace(ea, budget=budget), [0], _LONGEST_TRY)
        except TimeoutError:
            seconds, pace = _LONGEST_TRY, "over"
            break
        seconds = time.monotonic() - began
        found.append(_digest(trace.profit, trace.violation, trace.landscape.round(9)))
        if len(found) > 1:  # the first run compiles, and the second shows whether it repeats itself
            if seconds > _ENOUGH_TO_TIME or budget == ea.budget:
                break
            budget = min(ea.budget, 10 * budget)
    if len(set(found[:2])) > 1:
        log.warning(
            "Technique %s gave two results for one seed, so this sweep cannot be repeated. "
            "Draw random numbers from rng, and keep what it remembers in state.",
            name,
        )
    fewer = "fewer instances, or a lower ea.runs or ea.budget"
    advice = (
        f"use {fewer}"
        if is_compiled or name in STRATEGIES
        else f"compile it with @numba.njit, or use {fewer}"
    )
    _tell(f"Technique {name}", pace, seconds / budget * ea.budget * ea.runs * instances, advice)
    return found[0] if len(found) > 1 and found[0] == found[1] else ""


def _try_reference(entrants: Entrants, name: str, one: AnyInstance, instances: int) -> str:
    found, seconds, pace = list[str](), 0.0, "about"
    while len(found) < 2 and pace == "about":
        began = time.monotonic()
        try:
            found.append(_digest(entrants.profits(name, one, [0], _LONGEST_TRY)))
        except TimeoutError:
            pace = "over"
        seconds = time.monotonic() - began
    runs = entrants.config.ea.runs if entrants.references[name].stochastic else 1
    _tell(
        f"Reference {name}",
        pace,
        seconds * runs * instances,
        "use fewer instances" + " or ea.runs" * (runs > 1),
    )
    return found[0] if len(found) > 1 and found[0] == found[1] else ""


def _digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _tell(who: str, pace: str, seconds: float, advice: str) -> None:
    if seconds >= _WORTH_TELLING:
        log.log(
            logging.WARNING if seconds >= _WORTH_A_WARNING else logging.INFO,
            "%s will take %s %s on one CPU, at the pace of a short trial. Each CPU takes a share of the "
            "instances. To shorten it, %s.",
            who,
            pace,
            f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{seconds / 60:.0f} minutes",
            advice,
        )
