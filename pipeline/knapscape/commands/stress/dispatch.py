"""Running the searches of `stress` side by side, so that all workers are busy.

Samples go out in small tasks of fixed sizes, and each search sees only what it has asked for. So the
findings depend neither on the number of workers nor on the order in which tasks finish.
"""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from knapscape.commands.common.session import Session
from knapscape.commands.stress.tasks import Contestant, StressSetup, samples_task
from knapscape.execution.results import Result, Task, from_plain
from knapscape.problems.shifts.shift import ITEMS, Point, label_of
from knapscape.search.stress.trials import GIVEN, SURVEY, Request, Steps, Trials
from knapscape.solvers.outcome import Failure

log = logging.getLogger(__name__)

_LEAST_IN_A_TASK, _EXPLAINED = 2, 8
_SPARE = 16  # samples that the progress line always expects of a search that has not ended
_LONGEST_SILENCE = 20.0
_SAMPLE_SECONDS = 3e-4  # besides its calls
_QUEUED_A_CPU = 16


class Chunk(NamedTuple):
    """The samples of one task."""

    point: Point
    stream: str
    start: int
    stop: int


class FailedSample(NamedTuple):
    """A call that has failed."""

    point: Point
    stream: str
    row: int
    solver: int
    """0 for the solver, and 1 for its rival."""
    failure: Failure


class Dispatcher:
    """Gets the trials of two `contestants`. If it `explains`, the first samples of a point have decisions."""

    def __init__(
        self, session: Session, setup: StressSetup, contestants: Sequence[Contestant], explains: bool
    ):
        self.contestants = list(contestants)
        self.tolerance = setup.tolerance
        self.advance: Callable[..., None] = lambda *steps, **more: None
        """As `progress` gives it. Its steps are samples."""
        self.usual_samples = 0
        """What the progress line expects of a new search."""
        self.on_found: Callable[[Any], None] = lambda found: None
        """Is given what each search returns."""
        self._tasks, self._setup, self._explains = session.tasks, setup, explains
        self._results: dict[Chunk, Result] = {}
        self._under_way: dict[str, Chunk] = {}
        self._unsent: list[tuple[Task, float]] = []
        """Those of the tasks under way that have not left yet, with the seconds that each should take."""
        self._paces: dict[Point, float] = {}
        self._heard = time.monotonic()

    def together(self, searches: Sequence[Steps[Any]]) -> list[Any]:
        """What each of the `searches` returns."""
        found: dict[int, Any] = {}
        asked: dict[int, list[Request]] = {}
        waiting: dict[int, set[Chunk]] = {}
        allowance = dict.fromkeys(range(len(searches)), self.usual_samples)
        self.advance(0, more=sum(allowance.values()))

        def go_on(place: int) -> None:
            while not waiting.get(place):
                try:
                    answers = list(map(self.trials, asked[place])) if place in asked else None
                    asked[place] = searches[place].send(answers)  # type: ignore[arg-type]
                except StopIteration as end:
                    found[place] = end.value
                    self.advance(0, more=-allowance[place])
                    self.on_found(end.value)
                    return
                chunks = [chunk for request in asked[place] for chunk in _chunks_of(request)]
                waiting[place] = {chunk for chunk in chunks if chunk not in self._results}
                count = sum(self._send(chunk) for chunk in chunks if chunk in waiting[place])
                more = max(count + _SPARE - allowance[place], 0)
                self.advance(0, more=more)
                allowance[place] += more - count

        for place in range(len(searches)):
            go_on(place)
        while self._under_way:
            self._hand_out()
            key, result = self._tasks.next_completed(self._break_silence)
            self._results[chunk := self._under_way.pop(key)], self._heard = result, time.monotonic()
            self._paces[chunk.point] = _SAMPLE_SECONDS + np.nansum(result["seconds"]) / (
                chunk.stop - chunk.start
            )
            self.advance(chunk.stop - chunk.start)
            for place in [place for place, chunks in waiting.items() if chunk in chunks]:
                waiting[place].remove(chunk)
                go_on(place)
        return [found[place] for place in range(len(searches))]

    def trials(self, request: Request) -> Trials:
        """The answer to a `request` whose tasks are done."""
        results = [self._results[chunk] for chunk in _chunks_of(request)]
        scores, told = (
            np.concatenate([result["scores"] for result in results]),
            list(map(from_plain, results)),
        )
        failures = [
            Failure(kind, cause)
            for row, solver, kind, cause in (failure for own in told for failure in own["failures"])
            if solver == 0 and not math.isnan(scores[row, 1])
        ]
        answered = np.flatnonzero(~np.isnan(scores).any(axis=1))
        own, rival = scores[answered].T
        shortfalls = self.tolerance.difference(own, rival) * (-1 if self._setup.problem.maximise else 1)
        shares = defaultdict(list)
        for mine, theirs in (pair for own in told for pair in own["decisions"]):
            for name in (name for name in mine if name in theirs):
                shares[name].append((mine[name], theirs[name]))
        decisions = {name: tuple(np.mean(pairs, axis=0).tolist()) for name, pairs in shares.items()}
        return Trials(request, shortfalls, own, rival, failures, decisions, answered.tolist())

    def all_trials(self) -> list[Trials]:
        """All samples of each stream at each point that has been tried."""
        counts = dict[tuple[Point, str], int]()
        for point, stream, _, stop in sorted(self._results):
            counts[point, stream] = stop
        return [self.trials(Request(*key, count)) for key, count in counts.items()]

    def failures(self) -> list[FailedSample]:
        """Of both solvers, so far."""
        return [
            FailedSample(chunk.point, chunk.stream, row, solver, Failure(kind, cause))
            for chunk, result in sorted(self._results.items())
            for row, solver, kind, cause in from_plain(result)["failures"]
        ]

    def seconds(self) -> np.ndarray:
        """Of each call so far, shape (samples, 2)."""
        seconds = np.concatenate([result["seconds"] for result in self._results.values()])
        return seconds[~np.isnan(seconds[:, 0])]

    def _send(self, chunk: Chunk) -> int:
        """Returns how many samples are new."""
        point, stream, start, stop = chunk
        key = f"{stream}/{label_of(point)}/{start}-{stop}"
        if key in self._under_way:
            return 0
        contestants, shifts = self.contestants, self._setup.home.shifts
        if ITEMS in dict(point) and self._setup.config.solver.timeout is None:
            growth = max(dict(point)[ITEMS] / shifts[ITEMS].home, 1) ** 2
            contestants = [own._replace(timeout=own.timeout and own.timeout * growth) for own in contestants]
        explains = self._explains and stream not in (GIVEN, SURVEY) and start < _EXPLAINED
        arguments = self._setup, contestants, point, stream, range(start, stop), explains
        self._unsent.append(
            (Task(key, samples_task, arguments), (stop - start) * self._paces.get(point, math.inf))
        )
        self._under_way[key] = chunk
        return stop - start

    def _hand_out(self) -> None:
        """Small tasks of a known pace travel together. While the workers have enough, they wait for more."""
        busy, cpus = len(self._under_way) - len(self._unsent), self._tasks.cpus
        known = sum(seconds for _, seconds in self._unsent if seconds < math.inf)
        wanted = self._tasks.seconds_a_task(0)
        if busy > _QUEUED_A_CPU * cpus and known < wanted:
            return
        wanted, together, spent = wanted if busy >= cpus else min(wanted, known / cpus), list[Task](), 0.0
        for task, seconds in self._unsent:
            if together and spent + seconds > wanted:
                self._tasks.submit_together(together)
                together, spent = [], 0.0
            together, spent = [*together, task], spent + seconds
        self._tasks.submit_together(together)
        self._unsent = []

    def _break_silence(self) -> None:
        if time.monotonic() > self._heard + _LONGEST_SILENCE:
            self._heard = time.monotonic()
            log.info("Waiting for the solvers at: %s", label_of(next(iter(self._under_way.values())).point))


def _chunks_of(request: Request) -> list[Chunk]:
    """The first ones are the smallest. From 32 on, each doubling of the samples takes eight."""
    chunks, start = [], 0
    while start < request.size:
        stop = min(start + max(2 ** start.bit_length() // 16, _LEAST_IN_A_TASK), request.size)
        chunks.append(Chunk(request.point, request.stream, start, stop))
        start = stop
    return chunks
