"""The solver calls that searches are waiting for. It cuts them into tasks, and gathers the answers."""

import functools
import hashlib
import itertools
import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.commands.common.failures import FailedCall
from knapscape.commands.common.setup import Setup
from knapscape.commands.generate.calls import run_calls
from knapscape.execution.results import Result, Task
from knapscape.execution.tasks import Tasks
from knapscape.search.evaluator import Calls
from knapscape.solvers.answers import impossibility
from knapscape.solvers.known import Known, key_of
from knapscape.solvers.outcome import Call

log = logging.getLogger(__name__)

PREFIX = "calls/"
"""How the keys of these tasks begin."""

_TASK_SECONDS = (0.02, 2.2)  # the least that is worth a task, and the most that an interruption may lose
_MOST_CALLS = 2000
_LONG_SECONDS, _LONG_FACTOR = 10, 5
_NEARLY_TIMED_OUT = 0.5  # of the timeout


class _Slot(NamedTuple):
    """One call of a request."""

    solver: int
    row: int
    """Which of the request's genomes."""
    seed: int


@dataclass
class Order:
    """One request of a search, and what has come of it so far."""

    key: str
    request: Calls
    calls: list[_Slot]
    together: int
    """So many calls in a row should run in one task."""
    on_done: Callable[[], None]
    scores: Floats
    is_open: np.ndarray
    failures: dict[int, FailedCall] = field(default_factory=dict)
    """By the call's place."""
    close_calls: set[int] = field(default_factory=set)
    """The places of the calls that answered, but nearly timed out."""

    @functools.cached_property
    def keys(self) -> list[bytes]:
        """The `key_of` each genome."""
        return list(map(key_of, self.request.genomes))

    def answer(self) -> Floats:
        """As `Evaluator.answer` gives it, with the sums in the same order."""
        columns = {solver: column for column, solver in enumerate(self.request.solvers)}
        totals, runs = np.zeros((2, len(self.request.genomes), len(columns)))
        places = [call.row for call in self.calls], [columns[call.solver] for call in self.calls]
        np.add.at(totals, places, self.scores)
        np.add.at(runs, places, 1)
        late = {
            self.calls[place][:2] for place, failure in self.failures.items() if failure.kind == "timeout"
        }
        for close in (self.calls[place] for place in self.close_calls):
            if any((rival, close.row) in late for rival in columns if rival != close.solver):
                totals[close.row] = np.inf
        return totals / runs


class _Span(NamedTuple):
    order: Order
    start: int
    end: int
    seconds: float
    """What each of its calls was expected to take when it was queued."""


class CallQueue:
    """Keeps the workers of `tasks` supplied. `error_of` gives what to raise if a failure stops the run."""

    def __init__(self, setup: Setup, tasks: Tasks, error_of: Callable[[FailedCall], Exception]) -> None:
        self.advance: Callable[..., None] = lambda *_, **__: None
        """Hears of finished calls, as the `advance` of `Session.progress`."""
        self._setup, self._tasks, self._error_of = setup, tasks, error_of
        self._seconds = dict(setup.trial.seconds)
        self._waiting: deque[_Span] = deque()
        self._backlog = 0.0
        self._sent: dict[str, _Span] = {}
        self._count = 0
        self._known = Known[float]()
        solvers = () if setup.study.timed else setup.study.solvers
        self._steady = {place for place, solver in enumerate(solvers) if not solver.stochastic}
        self._oldest, self._since, self._warned_at = "", 0.0, 0.0
        self._told: set[tuple[int, str]] = set()
        self._earlier: dict[str, list[str]] = defaultdict(list)
        for key in tasks.earlier_keys():
            if key.startswith(PREFIX):
                self._earlier[key.rpartition("@")[0]].append(key)

    @property
    def has_earlier(self) -> bool:
        """Whether an earlier attempt has made calls that are still to be asked for."""
        return bool(self._earlier)

    @property
    def has_room(self) -> bool:
        """Whether a worker may soon be idle."""
        return len(self._sent) + len(self._waiting) < self._window

    @property
    def _window(self) -> int:
        return 2 * self._tasks.cpus + 1

    def add(self, name: str, request: Calls, on_done: Callable[[], None]) -> Order:
        """Queue the calls of `request` that no earlier attempt has made. `name` is the same in each."""
        evaluator = self._setup.study.evaluator
        calls = _calls_of(request, [solver.stochastic for solver in evaluator.solvers], evaluator.timed)
        # With the instances in the key, a checkpoint can never answer for others.
        packed = evaluator.problem.space.pack(request.genomes).values()
        digest = hashlib.blake2b(
            b"".join(array.tobytes() for array in (*packed, request.seeds)), digest_size=6
        )
        together = len(request.solvers) if evaluator.timed else 1
        key, count = f"{PREFIX}{name}/{digest.hexdigest()}", len(calls)
        order = Order(key, request, calls, together, on_done, np.empty(count), np.ones(count, bool))
        for earlier in self._earlier.pop(key, ()):
            start = int(earlier.rpartition("@")[2].partition(" ")[0])
            self._enter(order, start, self._tasks.earlier(earlier), replayed=True)
        self._recall(order)
        # A task holds one solver, so that a slow one can be named. Timed solvers run side by side instead.
        kinds = np.where(order.is_open, 0 if evaluator.timed else [call.solver for call in calls], -1)
        edges = np.flatnonzero(np.diff(kinds, prepend=-1, append=-1)).tolist()
        for start, end in itertools.pairwise(edges):
            if order.is_open[start]:
                self._queue(order, start, end, self._waiting.append)
        if not edges:
            on_done()
        return order

    def send(self) -> None:
        """Hand out tasks while there is room. They are larger the more is waiting."""
        setup = self._setup
        while self._waiting and len(self._sent) < self._window:
            wanted = min(max(self._backlog / self._window, _TASK_SECONDS[0]), _TASK_SECONDS[1])
            order, start, end, seconds = span = self._waiting.popleft()
            size = min(int(wanted / self._expected(order, start)), _MOST_CALLS)
            cut = min(start + max(size - size % order.together, order.together), end)
            self._backlog -= (cut - start) * seconds
            if cut < end:
                self._waiting.appendleft(span._replace(start=cut))
            calls, self._count = order.calls[start:cut], self._count + 1
            key = f"{order.key}@{start} {setup.run_token[:8]}-{self._count}"
            rows = list({call.row for call in calls})
            genomes = [order.request.genomes[row] for row in rows]
            instances = dict(zip(rows, setup.study.problem.space.arguments(genomes), strict=True))
            self._sent[key] = span._replace(end=cut)
            batch = [Call(call.solver, instances[call.row], call.seed) for call in calls]
            self._tasks.submit(Task(key, run_calls, (setup, batch, order.together)))

    def take(self, key: str, result: Result) -> None:
        """Take in the result of a task. Raises if a call has failed, and failures stop the run."""
        order, start, end, _ = self._sent.pop(key)
        for call, seconds in zip(order.calls[start:end], result["seconds"].tolist(), strict=False):
            self._seconds[call.solver] += 0.1 * (seconds - self._seconds[call.solver])
        self._enter(order, start, result, replayed=False)
        if (reached := start + len(result["scores"])) < end:
            self._queue(order, reached, end, self._waiting.appendleft)
        elif not order.is_open.any():
            order.on_done()

    def watch(self) -> None:
        """Name the solver of a call that takes very long. Tasks start in order, so the oldest is running."""
        oldest, now = next(iter(self._sent), ""), time.monotonic()
        if oldest != self._oldest:
            self._oldest, self._since, self._warned_at = oldest, now, 0.0
        if not oldest or self._setup.config.solver.timeout:
            return
        order, start, end, _ = self._sent[oldest]
        solvers = sorted({call.solver for call in order.calls[start:end]})
        usual = max(self._seconds[solver] for solver in solvers)
        if (waited := now - self._since) > max(_LONG_SECONDS + _LONG_FACTOR * usual, 4 * self._warned_at):
            self._warned_at = waited
            log.warning(
                "Solver %s has not answered for %.0f s. Unless its worker is still starting, it may hang. "
                "To end such calls and save their instances, start a new run with solver.timeout=SECONDS.",
                " or ".join(self._setup.portfolio[solver] for solver in solvers),
                waited,
            )

    def _recall(self, order: Order) -> None:
        """Fill in the calls whose answers are known."""
        for place in np.flatnonzero(order.is_open).tolist():
            solver, row, _ = order.calls[place]
            score = self._known.get(solver, order.keys[row]) if solver in self._steady else None
            if score is not None:
                order.scores[place], order.is_open[place] = score, False
                self.advance(1, True)

    def _expected(self, order: Order, start: int) -> float:
        solvers = order.request.solvers if order.together > 1 else [order.calls[start].solver]
        return max(sum(self._seconds[solver] for solver in solvers) / len(solvers), 1e-5)

    def _queue(self, order: Order, start: int, end: int, put: Callable[[_Span], None]) -> None:
        span = _Span(order, start, end, self._expected(order, start))
        put(span)
        self._backlog += (end - start) * span.seconds

    def _enter(self, order: Order, start: int, result: Result, replayed: bool) -> None:
        settings, timed = self._setup.config.solver, self._setup.study.timed
        scores = result["seconds" if timed else "scores"]
        if settings.timeout and not timed:
            is_close = (result["seconds"] > _NEARLY_TIMED_OUT * settings.timeout) & ~np.isnan(scores)
            order.close_calls.update((start + np.flatnonzero(is_close)).tolist())
        if "failure" in result:
            last, (kind, cause) = start + len(scores) - 1, result["failure"].tolist()
            call = order.calls[last]
            failure = FailedCall(call.solver, kind, cause, call.seed, order.request.genomes[call.row])
            if kind == "timeout" or settings.on_failure == "lose":
                # When timed, the timeout stands for the call's time, which was at least as long.
                scores[-1] = settings.timeout if timed and kind == "timeout" else np.nan
                order.failures[last] = failure
                self._tell_once(failure)
            elif replayed:  # it may have been the machine's fault, so it is tried again
                scores = scores[:-1]
            else:
                raise self._error_of(failure)
        if replayed and not timed:
            scores = scores[: self._possible(order, start, scores)]
        places = slice(start, start + len(scores))
        self.advance(int(order.is_open[places].sum()), replayed)
        order.scores[places], order.is_open[places] = scores, False
        for place, score in enumerate(scores.tolist(), start):
            solver, row, _ = order.calls[place]
            if solver in self._steady and not math.isnan(score) and place not in order.close_calls:
                self._known.add(solver, order.keys[row], score)

    def _possible(self, order: Order, start: int, scores: Floats) -> int:
        """How many of a checkpoint's `scores` come before an impossible one, which a release let through."""
        study = self._setup.study
        for count, (call, score) in enumerate(zip(order.calls[start:], scores.tolist(), strict=False)):
            if study.solvers[call.solver].habits.claims and not math.isnan(score):
                (instance,) = study.problem.space.arguments([order.request.genomes[call.row]])
                if impossibility(score, study.problem, instance):
                    return count
        return len(scores)

    def _tell_once(self, failure: FailedCall) -> None:
        if (failure.solver, failure.kind) not in self._told:
            self._told.add((failure.solver, failure.kind))
            name = self._setup.portfolio[failure.solver]
            log.warning(
                "Solver %s failed, and loses there: %s. See failures.parquet afterwards.", name, failure.cause
            )


def _calls_of(request: Calls, stochastic: list[bool], timed: bool) -> list[_Slot]:
    """Solver by solver or, if `timed`, instance by instance, with each solver taking its turn to go first."""
    seeds, solvers = request.seeds.tolist(), list(request.solvers)
    if not timed:
        return [
            _Slot(solver, row, seed)
            for solver in solvers
            for row, own in enumerate(seeds)
            for seed in (own if stochastic[solver] else [0])
        ]
    turns = range(len(seeds)) if request.turns is None else request.turns.tolist()
    return [
        _Slot(solvers[(turn + run + place) % len(solvers)], row, seed)
        for row, (own, turn) in enumerate(zip(seeds, turns, strict=True))
        for run, seed in enumerate(own or [0])
        for place in range(len(solvers))
    ]
