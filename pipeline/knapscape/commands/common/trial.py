"""Trying the solvers. A brief trial before a run finds broken ones, their habits, and what a call costs.

The run examines them again where that trial was too short, and on its own results.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING

from knapscape.cautions import caution
from knapscape.commands.common.setup import Setup, Trial, digest_of
from knapscape.execution.results import Result, Task, from_plain, to_plain
from knapscape.io.stored import identity
from knapscape.kernels.rng import Random
from knapscape.problems.space import Genome
from knapscape.search.parameters import ANY_LEAD
from knapscape.search.study import Study
from knapscape.solvers.examination import Examination, Patience, Probe, caution_of, examine
from knapscape.solvers.outcome import Call
from knapscape.solvers.solver import Habits

if TYPE_CHECKING:
    from knapscape.commands.common.session import Session

EXAMPLES = 6
_LONGEST_CALL = 3.0
_ENOUGH_SECONDS = 1.5
_SHORTEST_WATCHED = 0.2  # a guard cannot hold a whole pass to a shorter timeout


def examples_of(study: Study) -> list[Genome]:
    """A few genomes to try solvers and features on. They are always the same."""
    random = Random(0)
    return [study.problem.space.mutate(study.problem.space.random(random), random) for _ in range(EXAMPLES)]


def try_solvers(setup: Setup) -> Setup:
    """Examine each solver for a few seconds at most. Returns `setup` with their habits, and its `trial`.

    Raises `InputError` for a solver that raises or answers wrongly on all examples, unless failures lose. Any
    other failure is left for the run to meet, which can save the instance.
    """
    config, study, probes = setup.config, setup.study, _example_probes(setup.study)
    limit = min(config.solver.timeout or math.inf, _LONGEST_CALL)
    found: dict[int, Examination] = {}
    with closing(setup.caller):
        for place in _places(setup):
            found[place] = _examined(setup, place, probes, Patience(_LONGEST_CALL, limit, _ENOUGH_SECONDS))
            _refuse_if_broken(setup, place, probes, found[place])
    scores = {place: [outcome.score for outcome in seen.outcomes] for place, seen in found.items()}
    tolerance = study.problem.tolerance.widened(scores.values())
    if tolerance.is_single and not study.problem.tolerance.is_single:
        caution(
            "Some scores seem to be computed in single precision, so scores count as equal if they differ by "
            f"under {tolerance.share:g} of their size, or by under {tolerance.floor:.2g}."
        )
    if config.search.min_gap is None:
        usual = tolerance.usual_score([score for own in scores.values() for score in own])
        config.search.min_gap = ANY_LEAD * min(usual, 1.0) if usual else min(ANY_LEAD, tolerance.floor or 1.0)
    setup = setup.knowing({setup.caller.solvers[place].name: seen.habits for place, seen in found.items()})

    seconds = {place: median(found[place].seconds) for place in setup.runs}
    has_failed = any(outcome.failure for place in seconds for outcome in found[place].outcomes)
    needs_caller = study.timed or has_failed or limit < _SHORTEST_WATCHED
    cut_short = [place for place, seen in found.items() if seen.is_cut_short]
    trial = Trial(seconds, scores, tolerance, bool(seconds) and needs_caller, cut_short)
    return replace(setup, trial=trial).around(setup.study)


def after_trial(session: "Session", setup: Setup) -> Setup:
    """`setup` with the habits that earlier attempts saw, and those of solvers too slow for its trial."""
    earlier = session.summary.get("habits", {})
    setup = setup.knowing({name: setup.habits[name]._replace(**flags) for name, flags in earlier.items()})
    probes = _example_probes(setup.study)[:2]
    return reexamined(session, setup, dict.fromkeys(setup.trial.cut_short, probes))


def reexamined(session: "Session", setup: Setup, probes: Mapping[int, Sequence[Probe]]) -> Setup:
    """`setup` with the habits that users' solvers show on their `probes`. The summary keeps them."""
    solvers = setup.caller.solvers
    tasks = {}
    for place, own in probes.items():
        if own and not solvers[place].trusted:
            digest = digest_of([(identity(probe.instance), *probe[1:]) for probe in own])
            key = f"examine/{place}/{digest}{setup.edition}"
            tasks[solvers[place].name] = Task(key, _examine, (setup, place, own))
    found = [Habits(*from_plain(result)) for result in session.tasks.map(tasks.values())]
    setup = setup.knowing(dict(zip(tasks, found, strict=True)))
    if setup.habits:
        session.note(habits={name: habits.flags() for name, habits in setup.habits.items() if habits.flags()})
    for solver in setup.caller.solvers:
        caution_of(solver)
    return setup


def _examine(setup: Setup, place: int, probes: Sequence[Probe]) -> Result:
    return to_plain(_examined(setup, place, probes, Patience()).habits)


def _examined(setup: Setup, place: int, probes: Sequence[Probe], patience: Patience) -> Examination:
    """`worst` holds every answer to the optimum anyway, if that is its yardstick."""
    return examine(setup.caller, place, probes, patience, checks_claims=setup.config.against != "optimum")


def _places(setup: Setup) -> list[int]:
    """The places of the solvers that are run call by call, and of a user's optimum if it is the yardstick."""
    optimum, called = setup.caller.optimum, setup.study.evaluator.called
    return [*called, optimum] if setup.config.against == "optimum" and optimum is not None else called


def _example_probes(study: Study) -> list[Probe]:
    instances = study.problem.space.arguments(examples_of(study))
    return [Probe(instance, seed) for seed, instance in enumerate(instances)]


def _refuse_if_broken(setup: Setup, place: int, probes: Sequence[Probe], found: Examination) -> None:
    failures = [outcome.failure for outcome in found.outcomes if outcome.failure]
    always_fails = sum(failure.kind in ("error", "invalid") for failure in failures) == len(found.outcomes)
    may_lose = setup.config.solver.on_failure == "lose" and place != setup.caller.optimum
    # An answer that could be misread would pass for a bad one on tiny instances, so it cannot merely lose.
    is_misread = 2 * sum(failure.is_misread for failure in failures) >= len(found.outcomes)
    if is_misread or (always_fails and not may_lose):
        for probe, outcome in zip(probes, found.outcomes, strict=False):
            if outcome.failure and outcome.failure.is_misread == is_misread:
                setup.caller.require_score(Call(place, probe.instance, probe.seed), outcome)
