"""A brief trial before a sweep, which finds broken techniques and references, and times them."""

import dataclasses
import hashlib
import logging
import statistics
import time
from collections.abc import Sequence

import numpy as np

from knapscape.cautions import caution
from knapscape.commands.sweep.participants import Participants
from knapscape.constraints.parameters import STRATEGIES
from knapscape.problems.knapsack.instance import Instance
from knapscape.solvers.examination import Patience, Probe, caution_of, examine
from knapscape.solvers.outcome import Call
from knapscape.solvers.solver import Habits, about_claims

log = logging.getLogger(__name__)

_FIRST_CHILDREN = 100
_LONGEST_TRY, _ENOUGH_TO_TIME = 10.0, 0.1  # seconds
_WORTH_TELLING, _WORTH_A_WARNING = 60, 1800


def try_participants(
    participants: Participants, examples: Sequence[Instance]
) -> tuple[Participants, dict[str, str]]:
    """Try all that the engine does not run, on some `examples`.

    Returns the participants with their habits and seconds, and by label a digest of what each object did.
    """
    behaviour, habits, seconds = {}, {}, {}
    try:
        for name in participants.techniques:
            seconds[name], behaviour[f"technique {name}"] = _try_technique(participants, name, examples[0])
        for place, (name, solver) in enumerate(participants.references.items()):
            if not solver.trusted:
                habits[name], seconds[name], behaviour[f"reference {name}"] = _try_reference(
                    participants, place, examples
                )
    finally:
        participants.dismiss_guard()
    participants = dataclasses.replace(participants, habits=habits, seconds=seconds)
    for solver in participants.references.values():
        caution_of(solver)
    if claims := about_claims([name for name in habits if habits[name].claims]):
        caution(claims)
    objects = participants.config.objects.by_label
    return participants, {label: found for label, found in behaviour.items() if found and label in objects}


def _try_technique(participants: Participants, name: str, one: Instance) -> tuple[float, str]:
    """The seconds of an evaluation, and a digest of a run if that repeats itself."""
    ea = participants.config.ea
    budget, found = min(ea.budget, ea.population + _FIRST_CHILDREN), list[str]()
    participants.checked(name)
    while True:
        began = time.monotonic()
        try:
            trace = participants.trace(name, one, dataclasses.replace(ea, budget=budget), [0], _LONGEST_TRY)
        except TimeoutError:
            seconds = _LONGEST_TRY
            break
        seconds = time.monotonic() - began
        found.append(_digest(trace.profit, trace.violation, trace.landscape.round(9)))
        if len(found) > 1:  # the first run compiles, and the second shows whether it repeats itself
            if seconds > _ENOUGH_TO_TIME or budget == ea.budget:
                break
            budget = min(ea.budget, 10 * budget)
    if len(set(found[:2])) > 1:
        caution(
            f"Technique {name} gave two results for one seed, so this sweep cannot be repeated. "
            "Draw random numbers from rng, and keep what it remembers in state."
        )
    return seconds / budget, found[0] if len(found) > 1 and found[0] == found[1] else ""


def _try_reference(
    participants: Participants, place: int, examples: Sequence[Instance]
) -> tuple[Habits, float, str]:
    caller = participants.caller
    probes = [Probe((one.profits, one.weights, one.capacity), 0) for one in examples]
    found = examine(caller, place, probes, Patience(_LONGEST_TRY, _LONGEST_TRY, in_all=1.0))
    for one, probe, outcome in zip(examples, probes, found.outcomes, strict=False):
        if outcome.failure and outcome.failure.kind != "timeout" and not found.habits.remembers:
            caller.require_score(Call(place, probe.instance), outcome, one.name)
    is_steady = not (found.is_cut_short or found.habits.varies)
    digest = _digest(np.array([found.outcomes[0].score])) if is_steady else ""
    return found.habits, statistics.median(found.seconds), digest


def announce(participants: Participants, instances: int) -> None:
    """Say which techniques and references will take long on so many `instances`."""
    ea, seconds = participants.config.ea, participants.seconds
    for name in participants.techniques:
        advice = "use fewer instances, or a lower ea.runs or ea.budget"
        if not participants.checked(name).is_compiled and name not in STRATEGIES:
            advice = f"compile it with @numba.njit, or {advice}"
        is_cut_short = seconds[name] * (ea.population + _FIRST_CHILDREN) >= 0.99 * _LONGEST_TRY
        _tell(f"Technique {name}", is_cut_short, seconds[name] * ea.budget * ea.runs * instances, advice)
    for name in participants.habits:
        runs = ea.runs if participants.references[name].stochastic else 1
        advice = "use fewer instances or ea.runs" if runs > 1 else "use fewer instances"
        _tell(f"Reference {name}", seconds[name] >= _LONGEST_TRY, seconds[name] * runs * instances, advice)


def _digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _tell(who: str, is_cut_short: bool, seconds: float, advice: str) -> None:
    if seconds >= _WORTH_TELLING:
        span = f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{seconds / 60:.0f} minutes"
        pace = "over" if is_cut_short else "about"
        message = (
            f"{who} will take {pace} {span} on one CPU, at the pace of a short trial. Each CPU takes a share "
            f"of the instances. To shorten it, {advice}."
        )
        log.log(logging.WARNING if seconds >= _WORTH_A_WARNING else logging.INFO, "%s", message)
