"""The EA under any `Technique`. Its compiled loop calls numba functions directly, and others in Python."""

import copy
import functools
import threading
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
from knapscape.constraints.ea.state import BITS, LANES, RUN, Arrays, words_for
from knapscape.constraints.parameters import OTHER_TECHNIQUE, EAParameters, budgets
from knapscape.constraints.techniques import steps
from knapscape.constraints.techniques.steps import AN_ORDER, Part, Rows, WrongAnswer
from knapscape.constraints.techniques.technique import (
    RANK,
    REPAIR,
    STATE_NUMBERS,
    Technique,
    fresh,
    takes_state,
)
from knapscape.kernels.jit import EntryPoint, allocating_kernel, callback_kernel
from knapscape.kernels.pointers import link_to
from knapscape.kernels.vectors import aligned_empty

Function = Callable[..., Any]

_A_SOLUTION = "None or one boolean for each item"
_under_way = threading.local()


class _Calls:
    """The calls of a `technique` in one run. Those from Python check what it returns."""

    def __init__(self, technique: Technique, rows: Rows, instance: Any, seed: int, state: Any) -> None:
        self._technique, self._rows, rng = technique, rows, np.random.default_rng(seed)
        self.packed = rows.packed[: len(instance[0])].view(bool)
        self._of_rank = (rng, state) if takes_state(technique.rank, RANK) else (rng,)
        self._of_repair = (self.packed, *instance, rng)
        if technique.repair and takes_state(technique.repair, REPAIR):
            self._of_repair += (state,)

    def rank(self, evaluations: int) -> None:
        """Write the answer to `Rows.order`. A technique may keep what it is shown, so it gets copies."""
        rows = self._rows
        answer = self._technique.rank(
            rows.profits.copy(), rows.violations.copy(), evaluations, *self._of_rank
        )
        order = _flat(answer, AN_ORDER)
        if order.dtype.kind not in "iu" or len(order) != len(rows.order):
            raise WrongAnswer(AN_ORDER, answer)
        rows.order[:] = order

    def repair(self) -> None:
        """Change `packed`."""
        if self._technique.repair and (answer := self._technique.repair(*self._of_repair)) is not None:
            _take.py_func(self.packed, _flat(answer, _A_SOLUTION))

    def parts(self) -> tuple[Part, Part | None]:
        """The ranking and any repair, for `steps.evolve`."""
        rows, own_rank, own_repair = self._rows, self._technique.rank, self._technique.repair
        shown = rows.profits, rows.violations, 0
        rank = _part(own_rank, _as_array, shown, self._of_rank) or _part(
            _rank_in_python, None, shown, (rows.order,)
        )
        assert rank
        if own_repair is None:
            return rank, None
        return rank, _part(own_repair, _in_place, (), self._of_repair) or _part(
            _repair_in_python, None, (), (0,)
        )


def _part(function: Function, adapted: Any, changing: tuple[Any, ...], fixed: tuple[Any, ...]) -> Part | None:
    """None unless numba can call the `function`. It is `adapted` if the loop cannot take what it returns."""
    if not numba.extending.is_jitted(function):
        return None
    kinds = tuple(map(numba.typeof, (*changing, *fixed)))
    link, wanted = link_to(function, *kinds), np.ndarray if changing else type(None)
    if adapted and not (link and isinstance(link.example, wanted)):
        link = link_to(adapted(function), *kinds)
    return link and Part(*link, fixed)


@functools.lru_cache(maxsize=64)
def _as_array(rank: Function) -> Function:
    return numba.njit(lambda *arguments: np.asarray(rank(*arguments)))


@functools.lru_cache(maxsize=64)
def _in_place(repair: Function) -> Function:
    return numba.njit(lambda *arguments: _take(arguments[0], repair(*arguments)))


@callback_kernel
def _rank_in_python(profits: np.ndarray, violations: np.ndarray, evaluations: int, order: np.ndarray) -> Any:
    with numba.objmode():
        _call("rank", evaluations)
    return order


@callback_kernel
def _repair_in_python(_: int) -> None:
    with numba.objmode():
        _call("repair")


def _call(name: str, *arguments: Any) -> None:
    getattr(_under_way.calls, name)(*arguments)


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
        loads=new_loads(weights, capacities, size) if constraints > 1 else None,
    )
    shown = np.empty(size + 1), np.empty((size + 1, constraints)), float(settings.unit)
    rows = Rows(*shown, np.empty(size + 1, np.int64), aligned_empty((64 * words_for(items),), np.int8))
    rows.packed[:] = 0
    work, counts = np.empty((4, parameters.budget), np.uint32), np.empty(2**DIGIT_BITS, np.uint32)
    record_checkpoint, start = EntryPoint(steps.record_checkpoint), fresh(given).start
    first_state = np.zeros(STATE_NUMBERS * constraints)
    if start:
        first_state = start(profits.copy(), weights.copy(), capacities.copy())

    for run, seed in enumerate(seeds):
        technique, record, arrays = fresh(given), np.zeros(1, RUN), shared._replace(best=best[run])
        instance = profits.copy(), weights.copy(), capacities.copy()  # a repair may change them
        calls = _under_way.calls = _Calls(technique, rows, instance, seed, copy.deepcopy(first_state))
        record["capacity"], stream = capacities[0], np.array([seed, 0], np.uint64)
        steps.draw_population(record, arrays, profits, weights[0], settings, flip_thresholds(items), stream)
        for bits in arrays.words[: size if technique.repair else 0, :, BITS]:
            rows.packed[:] = np.unpackbits(bits.astype("<i8").view(np.uint8), bitorder="little")
            calls.repair()
            bits[:] = np.packbits(rows.packed, bitorder="little").view("<i8")
        steps.evaluate_population(record, arrays, rows)
        # The first ranking always runs in Python, whose checks explain a wrong answer better than numba's.
        calls.rank(size)
        is_valid, parts, spent, known = steps.order_population(record, rows), calls.parts(), size, 0
        evolve = EntryPoint(steps.evolve)
        for index, budget in enumerate(checkpoints):
            if not (is_valid and evolve(record, arrays, rows, *parts, spent + 1, budget)):
                raise WrongAnswer(AN_ORDER, rows.order)
            known = record_checkpoint(record, arrays, known, work, counts, trace[run], index)
            spent = budget
    return trace_of(trace, best, items)
