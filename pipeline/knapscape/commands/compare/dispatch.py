"""Handing out a comparison's work. Tasks are sized by the pace of each solver, and shrink towards the end.

A task's key says where its calls start, and its result how many it has made. So a run that goes on may cut
the rest differently.
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from knapscape.commands.common.session import Session
from knapscape.commands.compare.calls import Calls
from knapscape.commands.compare.earlier import Earlier
from knapscape.commands.compare.given import Given
from knapscape.commands.compare.tasks import Character, CompareSetup, calls_task, examine_task, measures_task
from knapscape.commands.compare.yardsticks import Measures
from knapscape.execution.results import Result, Task, from_plain
from knapscape.problems.checked import Feature
from knapscape.problems.problem import Effort
from knapscape.solvers.solver import Solver

_MOST_CALLS, _MOST_NUMBERS = 20_000, 10**6
_MEASURED_NUMBERS = 50_000
_SOLVED_AT_ONCE = 25  # by a user's optimum, which is given up after a few failures in one task


class Comparison(NamedTuple):
    """One that is checked, and ready to run."""

    setup: CompareSetup
    given: Given
    solvers: Sequence[Solver]
    features: Sequence[Feature]
    effort: Effort | None
    earlier: Earlier | None


class Dispatcher:
    """Gets all the results of a `comparison`."""

    def __init__(self, session: Session, comparison: Comparison) -> None:
        self._session, self._tasks, self._comparison = session, session.tasks, comparison
        self._given, count = comparison.given, len(comparison.given)
        self._calls: dict[str, Calls] = {}
        self._measures = Measures(
            np.full((count, len(comparison.features)), np.nan), *np.full((2, count), np.nan)
        )
        self._queue: deque[tuple[int, int, int]] = deque()  # a solver's place, and a stretch of its calls
        self._pace, self._left = np.zeros((2, len(comparison.solvers)))
        self._under_way: dict[str, Callable[[Result], None]] = {}
        self._numbers_before = np.append(0, self._given.sizes.cumsum())
        self._by_size = np.argsort(self._given.sizes, kind="stable")
        self._journalled = defaultdict(list)
        for key in self._tasks.earlier_keys():
            if key.startswith("calls/"):
                self._journalled[int(key.split("/")[1])].append(key)
        self._advance: Callable[..., None]

    def results(self) -> tuple[list[Calls], Measures]:
        """The calls of each solver, and what is known of the instances."""
        solvers, earlier = self._comparison.solvers, self._comparison.earlier
        characters = [
            Character() if solver.trusted else earlier.character(solver.name) if earlier else None
            for solver in solvers
        ]
        for solver, character in zip(solvers, characters, strict=True):
            if character:
                self._calls[solver.name] = Calls(solver, character, self._given, self._session.config)
        if earlier:
            earlier.fill(self._calls)
        chunks = self._chunks()
        with self._session.progress("Calls", len(chunks)) as self._advance:
            for place in (place for place, character in enumerate(characters) if character):
                self._enqueue(place)
            unknown = [place for place, character in enumerate(characters) if not character]
            first = itertools.chain(map(self._examination, unknown), map(self._measuring, chunks))
            while True:
                self._fill(first)
                if not self._under_way:
                    break
                key, result = self._tasks.next_completed()
                self._under_way.pop(key)(result)
        return [self._calls[solver.name] for solver in solvers], self._measures

    def _fill(self, first: Iterator[tuple[Task, Callable[[Result], None]]]) -> None:
        while len(self._under_way) < self._tasks.window:
            if not (work := next(first, None) or (self._queue and self._next_calls())):
                return
            self._tasks.submit(work[0])
            self._under_way[work[0].key] = work[1]

    def _examination(self, place: int) -> tuple[Task, Callable[[Result], None]]:
        solver, by_size = self._comparison.solvers[place], self._by_size
        rows = dict.fromkeys(by_size[[0, len(by_size) // 2, len(by_size) // 4]].tolist())

        def take(result: Result) -> None:
            character = Character.from_plain(from_plain(result))
            self._calls[solver.name] = Calls(solver, character, self._given, self._session.config)
            self._enqueue(place)

        arguments = self._comparison.setup, solver.name, [self._given.instances[row] for row in rows]
        return Task(f"examine/{place}", examine_task, arguments), take

    def _chunks(self) -> list[slice]:
        """The instances of each task that measures some."""
        problem, count = self._given.problem, len(self._given)
        most = 1000
        if self._comparison.effort and (self._comparison.effort == "full" or not problem.is_trusted):
            most = 1 if problem.is_trusted else _SOLVED_AT_ONCE
        starts = [0]
        while starts[-1] < count:
            full = np.searchsorted(self._numbers_before, self._numbers_before[starts[-1]] + _MEASURED_NUMBERS)
            starts.append(int(min(full, starts[-1] + most, count)))
        return list(itertools.starmap(slice, itertools.pairwise(starts)))

    def _measuring(self, rows: slice) -> tuple[Task, Callable[[Result], None]]:
        setup, given, _, features, effort, earlier = self._comparison
        settled = earlier.optima if earlier else {}
        keys = list(map(str, range(rows.start, rows.stop)))
        to_solve = np.isnan(given.known[rows]) & [key not in settled for key in keys]

        def take(result: Result) -> None:
            for name, values in self._measures._asdict().items():
                values[rows] = result[name]
            proved = np.array([settled.get(key) for key in keys], float)
            self._measures.optima[rows] = np.fmax(self._measures.optima[rows], proved)
            self._advance()

        names = [feature.name for feature in features]
        arguments = setup, names, given.instances[rows], given.file.factors[rows], effort, to_solve
        return Task(f"measure/{rows.start}", measures_task, arguments), take

    def _enqueue(self, place: int) -> None:
        calls = self._calls[self._comparison.solvers[place].name]
        for key in self._journalled[place]:
            calls.add(int(key.rpartition("/")[2]), self._tasks.earlier(key))
        self._queue += [(place, *stretch) for stretch in calls.waiting()]
        self._pace[place], self._left[place] = calls.character.seconds, int((~calls.is_done).sum())
        self._advance(0, more=int(self._left[place]))

    def _next_calls(self) -> tuple[Task, Callable[[Result], None]]:
        place, start, end = self._queue.popleft()
        calls = self._calls[self._comparison.solvers[place].name]
        left = float(self._pace @ self._left)
        seconds = self._tasks.seconds_a_task(left)
        full = np.searchsorted(
            self._numbers_before, self._numbers_before[start // calls.runs] + _MOST_NUMBERS
        )
        size = min(max(int(seconds / max(self._pace[place], 1e-6)), 1), _MOST_CALLS)
        stop = min(start + size, end, int(full) * calls.runs)
        if stop < end:
            self._queue.appendleft((place, stop, end))
        self._left[place] -= stop - start

        def take(result: Result) -> None:
            made = calls.add(start, result)
            self._pace[place] = float(result["elapsed"]) / made
            if start + made < stop:
                self._queue.appendleft((place, start + made, stop))
                self._left[place] += stop - start - made
            self._advance(made)

        arguments = (
            self._comparison.setup,
            calls.solver.name,
            calls.character,
            calls.batch(start, stop),
            seconds,
        )
        return Task(f"calls/{place}/{start}", calls_task, arguments), take
