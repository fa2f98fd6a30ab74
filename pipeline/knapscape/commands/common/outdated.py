"""Whether an unfinished run that `predates_checks` may go on.

Each function gives the reason why its finished tasks may be wrong, or None if they can be kept.
"""

import math
from pathlib import Path

import numpy as np

from knapscape.commands.common.setup import Setup
from knapscape.commands.generate.instance_table import instance_table
from knapscape.commands.worst.tasks import WorstSetup, unpacked
from knapscape.execution.journal import Journal
from knapscape.execution.results import Result, decode
from knapscape.io.stored import values_in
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


def outdated_worst(shared: WorstSetup, journal: Journal) -> str | None:
    """For `worst`. Its finds are confirmed anew in any case, so it is enough that the calls were right."""
    if reason := _changed_calls(shared.setup):
        return reason
    if not shared.setup.has_users_solvers or shared.assessor.timed:
        return None
    assessor = shared.new_assessor()
    try:
        for key in sorted(journal.keys()):
            result = unpacked(decode(journal.read(key)))
            failures = [find for find in result.get("failures", ()) if find.verdict.failure[1] != "timeout"]
            for instance, before in failures[:_REPEATED] + (
                [] if assessor.is_noisy else result["finds"][:_REPEATED]
            ):
                (now,) = assessor.on_seeds([shared.problem.restored(instance)], [before.seed])
                if (
                    bool(now.failure) != bool(before.failure)
                    or abs(assessor.scale.tolerance.difference(now.score, before.score)) > 0
                ):
                    return f"{shared.setup.portfolio[0]} is now judged differently on some of its finds"
    finally:
        shared.setup.caller.close()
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
    columns = [values_in(Path("checkpoint"), table, name) for name in study.problem.parameters]
    for solver, scores in zip(study.solvers, result["values"][:, len(study.features) :].T, strict=True):
        for score, *values in zip(scores.tolist(), *columns, strict=True) if solver.habits.claims else ():
            if not math.isnan(score) and (cause := impossibility(score, study.problem, tuple(values))):
                return f"it accepted an impossible score of {solver.name}: {cause}"
    return None
