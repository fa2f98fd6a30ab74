"""Whether an unfinished run that `predates_checks` may go on.

Each function gives the reason why its finished tasks may be wrong, or None if they can be kept.
"""

import math
from contextlib import closing

import numpy as np

from knapscape.commands.common.setup import Setup
from knapscape.commands.generate.instance_table import instance_table, instances_in
from knapscape.commands.worst.tasks import WorstSetup, unpacked
from knapscape.execution.journal import Journal
from knapscape.execution.results import Result, decode
from knapscape.solvers.answers import impossibility

_REPEATED = 20  # of the finds and of the failures of each search


def outdated_passes(setup: Setup, journal: Journal) -> str | None:
    """For `generate` and `evolve`."""
    evaluator = setup.study.evaluator
    if evaluator.timed or evaluator.stochastic:
        return "its wins were confirmed by a test that did not allow for how many candidates were tried"
    if reason := _changed_calls(setup):
        return reason
    for key in journal.keys() if setup.has_users_solvers else ():
        result = decode(journal.read(key))
        if key.startswith("pass/") and "values" in result and (reason := _wrong_win(setup, result)):
            return reason
    return None


def outdated_worst(setup: Setup, journal: Journal) -> str | None:
    """For `worst`. Its finds are confirmed anew in any case, so it is enough that the calls were right."""
    if reason := _changed_calls(setup):
        return reason
    if not setup.has_users_solvers or setup.study.timed:
        return None
    assessor = WorstSetup(setup).new_assessor()
    with closing(setup.caller):
        for key in sorted(journal.keys()):
            result = unpacked(decode(journal.read(key)))
            failures = [find for find in result["failures"] if not find.verdict.has_timed_out]
            finds = [] if assessor.is_noisy else result["finds"]
            for instance, before, _ in failures[:_REPEATED] + finds[:_REPEATED]:
                (now,) = assessor.on_seeds([assessor.problem.restored(instance)], [before.seed])
                difference = assessor.scale.tolerance.difference(now.score, before.score)
                if bool(now.failure) != bool(before.failure) or abs(difference) > 0:
                    return f"{setup.portfolio[0]} is now judged differently on some of its finds"
    return None


def _changed_calls(setup: Setup) -> str | None:
    for solver in setup.study.solvers:
        if solver.is_rule and setup.study.problem.can("rounding"):
            return f"the rule {solver.name} got rounded distances on another scale than it was written for"
        if set(solver.habits.flags()) - {"claims"}:
            return f"it did not allow for {solver.name} giving varying answers, or impossible ones"
    return None


def _wrong_win(setup: Setup, result: Result) -> str | None:
    study = setup.study
    table = instance_table(study, 0, {"family": np.zeros(len(result["values"]), int)} | result)
    if (table["gap"].to_numpy() <= 0).any():
        return "some of its wins are only rounding errors"
    instances = instances_in(study, table)
    for solver, scores in zip(study.solvers, result["values"][:, len(study.features) :].T, strict=True):
        for score, instance in zip(scores.tolist(), instances, strict=True) if solver.habits.claims else ():
            if not math.isnan(score) and (cause := impossibility(score, study.problem, instance)):
                return f"it accepted an impossible score of {solver.name}: {cause}"
    return None
