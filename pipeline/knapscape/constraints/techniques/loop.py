"""The EA under any `Technique`. Its loop is compiled if the technique's functions are, and else is Python."""

import copy
import functools
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from knapscape.constraints.ea.breeding import flip_thresholds
from knapscape.constraints.ea.engine import CHECKPOINT
from knapscape.constraints.ea.landscape import DIGIT_BITS
from knapscape.constraints.ea.loads import new_loads
from knapscape.constraints.ea.run import Trace, checked_instance, settings_for, trace_of
from knapscape.constraints.ea.state import LANES, RUN, Arrays, words_for
from knapscape.constraints.parameters import OTHER_TECHNIQUE, EAParameters, budgets
from knapscape.constraints.techniques import steps
from knapscape.constraints.techniques.technique import (
    RANK,
    REPAIR,
    STATE_NUMBERS,
    Technique,
    fresh,
    takes_state,
)
from knapscape.kernels.jit import EntryPoint, allocating_kernel

Function = Callable[..., Any]

_STEPS = (steps.breed_child, steps.unpack, steps.pack, steps.evaluate_child, steps.select)
_FROM_PYTHON = tuple(map(EntryPoint, _STEPS))


class WrongAnswer(Exception):
    """Its arguments are what was expected of a technique's function, and what that returned."""

    def __str__(self) -> str:
        expected, answer = self.args
        return f"it returned {reprlib.repr(getattr(answer, 'tolist', lambda: answer)())}, not {expected}"


_AN_ORDER = "each row's index once, best first"
_A_SOLUTION = "None or one boolean for each item"


def _evolution(rank: Function, repair: Function, repairs: bool, parts: Sequence[Function]) -> Function:
    breed_child, unpack, pack, evaluate_child, select = parts

    def evolve(memory: Any, instance: Any, rng: Any, state: Any, first: int, last: int) -> None:
        """Make the evaluations `first` to `last`. At the population's size, rank it and breed nothing."""
        record, arrays, rows, packed = memory
        for evaluations in range(first, last + 1):
            if evaluations >= len(rows.profits):
                slot = breed_child(record, arrays, rows)
                if repairs:
                    unpack(arrays.words, slot, packed)
                    repair(packed, instance, rng, state)
                    pack(arrays.words, slot, packed)
                    evaluate_child(record, arrays, rows)
            order = rank(rows.profits, rows.violations, evaluations, rng, state)
            if not select(record, arrays, order):
                raise WrongAnswer(_AN_ORDER, order)

    return evolve


def _in_python(technique: Technique) -> tuple[Function, Function]:
    """The loop, and the repair by itself. Both check what the technique returns."""
    own_rank, own_repair = technique.rank, technique.repair
    ranks_with_state = takes_state(own_rank, RANK)
    repairs_with_state = own_repair is not None and takes_state(own_repair, REPAIR)

    def rank(profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Any, state: Any) -> Any:
        # Copies, because a technique may keep what it is shown.
        shown = profits.copy(), violations.copy(), evaluations, rng
        answer = own_rank(*shown, state) if ranks_with_state else own_rank(*shown)
        order = _flat(answer, _AN_ORDER)
        if order.dtype.kind not in "iu":
            raise WrongAnswer(_AN_ORDER, answer)
        return np.array(order, np.int64)

    def repair(packed: np.ndarray, instance: Any, rng: Any, state: Any) -> None:
        more = [state] if repairs_with_state else []
        answer = own_repair and own_repair(packed, *instance, rng, *more)
        if answer is not None:
            _take.py_func(packed, _flat(answer, _A_SOLUTION))

    return _evolution(rank, repair, own_repair is not None, _FROM_PYTHON), repair


def _flat(answer: Any, expected: str) -> np.ndarray:
    try:
        array = np.asarray(answer)
    except ValueError:
        raise WrongAnswer(expected, answer) from None
    if array.ndim != 1:
        raise WrongAnswer(expected, answer)
    return array


@allocating_kernel
def _take(packed: np.ndarray, answer: Any) -> None:
    """Copy what a repair returned into `packed`."""
    if answer is not None:
        solution = np.asarray(answer)
        if len(solution) != len(packed) or ((solution != 0) & (solution != 1)).any():
            raise WrongAnswer(_A_SOLUTION, solution)
        packed[:] = solution != 0


@functools.lru_cache(maxsize=64)
def _compiled(own_rank: Function, own_repair: Function | None) -> Function:
    """The loop around numba functions. It is compiled at its first call, once in each process."""
    ranking = _with_state(own_rank, RANK)
    repairing = _with_state(own_repair, REPAIR) if own_repair else numba.njit(lambda *_: None)

    @numba.njit
    def rank(profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Any, state: Any) -> Any:
        return np.asarray(ranking(profits, violations, evaluations, rng, state)).astype(np.int64)

    @numba.njit
    def repair(packed: np.ndarray, instance: Any, rng: Any, state: Any) -> None:
        _take(packed, repairing(packed, instance[0], instance[1], instance[2], rng, state))

    return numba.njit(_evolution(rank, repair, own_repair is not None, _STEPS))


def _with_state(function: Function, parameters: Sequence[str]) -> Function:
    return function if takes_state(function, parameters) else numba.njit(lambda *all: function(*all[:-1]))


def run_technique(
    profits: ArrayLike,
    weights: ArrayLike,
    capacity: ArrayLike,
    given: Any,
    parameters: EAParameters,
    seeds: Sequence[int],
    decimals: int = 0,
) -> Trace:
    """As `run_strategy`, under a technique: a function, a class, a callable object or a `Technique`.

    Raises `WrongAnswer`, and whatever the technique raises.
    """
    profits, weights, capacities = checked_instance(profits, weights, capacity)
    items, constraints, size = len(profits), len(capacities), parameters.population
    settings = settings_for("FR", parameters, observing=True, decimals=decimals)
    checkpoints = budgets(parameters)
    trace = np.zeros((len(seeds), len(checkpoints)), CHECKPOINT)
    trace["technique"] = OTHER_TECHNIQUE
    best = np.empty((len(seeds), words_for(items)), np.int64)
    shared = Arrays(
        changes=np.zeros((2 * items + 1, LANES), np.int64),
        words=np.empty((size + 1, words_for(items), LANES), np.int64),
        best=best,
        sample=np.empty((parameters.budget, 2), np.int64),
        loads=new_loads(weights, capacities, size),
    )
    rows = steps.Rows(np.empty(size + 1), np.empty((size + 1, constraints)), float(settings.unit))
    work, counts = np.empty((4, parameters.budget), np.uint32), np.empty(2**DIGIT_BITS, np.uint32)
    start = fresh(given).start
    first_state = np.zeros(STATE_NUMBERS * constraints)
    if start:
        first_state = start(profits.copy(), weights.copy(), capacities.copy())

    for run, seed in enumerate(seeds):
        technique, state, rng = fresh(given), copy.deepcopy(first_state), np.random.default_rng(seed)
        instance = profits.copy(), weights.copy(), capacities.copy()  # a repair may change them
        record, arrays, packed = np.zeros(1, RUN), shared._replace(best=best[run]), np.empty(items, bool)
        memory, (evolve, repair) = (record, arrays, rows, packed), _in_python(technique)
        stream = np.array([seed, 0], np.uint64)
        steps.draw_population(record, arrays, profits, settings, flip_thresholds(items), stream)
        for slot in range(size if technique.repair else 0):
            steps.unpack(arrays.words, slot, packed)
            repair(packed, instance, rng, state)
            steps.pack(arrays.words, slot, packed)
        steps.evaluate_population(record, arrays, rows)
        # The first ranking always runs in Python, whose checks explain a wrong answer better than numba's.
        evolve(memory, instance, rng, state, size, size)
        if technique.is_compiled:
            evolve = _compiled(technique.rank, technique.repair)
        spent, known = size, 0
        for index, budget in enumerate(checkpoints):
            evolve(memory, instance, rng, state, spent + 1, budget)
            known = steps.record_checkpoint(record, arrays, known, work, counts, trace[run], index)
            spent = budget
    return trace_of(trace, best, items)
