"""The two solvers of a run: examining them, and choosing a built-in rival of the solver's own kind."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knapscape.cautions import caution
from knapscape.commands.common.session import Session
from knapscape.commands.compare.tasks import Character, examine_task
from knapscape.commands.stress.tasks import Contestant, StressSetup, kind_task, samples_task
from knapscape.errors import require
from knapscape.execution.results import Task, from_plain
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.functions import is_known_stepwise, own_solver
from knapscape.reporting.tables import listed
from knapscape.search.stress.trials import GIVEN
from knapscape.solvers.examination import caution_of
from knapscape.solvers.solver import Solver

log = logging.getLogger(__name__)

_CHOSEN_ON = 20


class Pair(NamedTuple):
    """The solver and its rival."""

    solvers: list[Solver]
    """With their habits."""
    contestants: list[Contestant]
    is_stepwise: bool
    """Whether the solver makes one decision at a time."""
    candidates: list[str]
    """The built-in solvers of which the rival was the best. None if it was named."""


def candidates_for(problem: CheckedProblem, solver: Solver, is_stepwise: bool) -> list[Solver]:
    """The problem's heuristics of the solver's kind. Raises `InputError` if there are none.

    Ours that take a seed are whole evolutionary algorithms.
    """
    own = [own_solver(problem, name) for name in problem.definition.solvers if name != solver.name]
    own = [other for other in own if not (other.trusted and other.takes_seed)]
    alike = [other for other in own if is_known_stepwise(problem, other) == is_stepwise]
    others = f", such as {listed([other.name for other in own])}" if own else ""
    require(
        alike or (own and not is_stepwise),
        f"{problem.name} has no other solver of the kind of {solver.name}: name a rival in against={others}",
    )
    return alike or own


def pair_up(session: Session, setup: StressSetup, solvers: Sequence[Solver]) -> Pair:
    """`solvers` holds the solver, and its rival if that is known."""
    problem, solvers = setup.problem, list(solvers)
    contestants = _examined(session, setup, solvers)
    kinds = [_is_stepwise(session, setup, *pair) for pair in zip(solvers, contestants, strict=True)]
    candidates = []
    if len(solvers) == 1:
        candidates = candidates_for(problem, solvers[0], kinds[0])
        examined = _examined(session, setup, candidates)
        best = _best_of(session, setup, examined)
        solvers, contestants = [*solvers, candidates[best]], [*contestants, examined[best]]
        log.info("The rival is %s.", solvers[1].name)
    elif kinds[0] and not kinds[1] and problem.can("is_stepwise"):
        caution(
            f"{solvers[0].name} is an online solver, but {solvers[1].name} sees all items before it decides."
        )
    solvers = [
        own._replace(habits=seen.character.habits) for own, seen in zip(solvers, contestants, strict=True)
    ]
    for solver in solvers:
        caution_of(solver)
    return Pair(solvers, contestants, kinds[0], [candidate.name for candidate in candidates])


def _examined(session: Session, setup: StressSetup, solvers: Sequence[Solver]) -> list[Contestant]:
    users = [solver.name for solver in solvers if not solver.trusted]
    tasks = [Task(f"examine/{name}", examine_task, (setup, name, setup.instances[:3])) for name in users]
    found = dict(zip(users, map(from_plain, session.tasks.map(tasks)), strict=True))
    return [
        Contestant(name, Character.from_plain(found[name]) if name in found else Character())
        for name in (solver.name for solver in solvers)
    ]


def _is_stepwise(session: Session, setup: StressSetup, solver: Solver, contestant: Contestant) -> bool:
    is_known = is_known_stepwise(setup.problem, solver)
    if is_known or solver.trusted or not setup.problem.can("is_stepwise"):
        return is_known
    (result,) = session.tasks.map([Task(f"kind/{solver.name}", kind_task, (setup, contestant))])
    return from_plain(result)


def _best_of(session: Session, setup: StressSetup, contestants: Sequence[Contestant]) -> int:
    """The place of the one that fails least at home, and then scores best. Each instance counts once."""
    rows = range(min(len(setup.instances), _CHOSEN_ON))
    tasks = [
        Task(f"rival/{own.name}", samples_task, (setup, [own], (), GIVEN, rows, False)) for own in contestants
    ]
    scores = np.hstack([result["scores"] for result in session.tasks.map(tasks)])
    sizes = np.nan_to_num(np.fmax.reduce(abs(scores), axis=1, keepdims=True))
    losses = np.nansum(scores / np.where(sizes, sizes, 1), axis=0) * (-1 if setup.problem.maximise else 1)
    return int(np.lexsort((losses, np.isnan(scores).sum(axis=0)))[0])
