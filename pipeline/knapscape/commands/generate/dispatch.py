"""How the passes of a run get done. Both ways give the same results.

A cheap pass is one task. A costly one is searched here, in the driver, and only its solver calls are tasks:
the calls of all passes under way share the workers, and each is journalled. A cheap pass that meets a slow
or failing call gives up, and is done again the costly way.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from knapscape.commands.common.failures import FailedCall, FailureLog, Tally, as_arrays
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.generate import call_queue
from knapscape.commands.generate.call_queue import CallQueue, Order
from knapscape.commands.generate.calls import GAVE_UP, whole_pass
from knapscape.commands.generate.passes import target_seeds
from knapscape.errors import InputError
from knapscape.execution.results import Result, Task
from knapscape.folders.folder import Run
from knapscape.folders.stopped import resume_line
from knapscape.reporting.failures import replay_line
from knapscape.search.descriptor import Descriptor
from knapscape.search.evaluator import Steps
from knapscape.search.loop import PlainSearcher
from knapscape.search.method import Found
from knapscape.solvers.outcome import Call, Failure, failure_message

_BY_CALLS = " by calls"
_SIDE_BY_SIDE = 16  # passes that start together even if fewer would do, so that none is left to end alone


class Pass(NamedTuple):
    """One search for each solver, described for both ways of doing it."""

    task: Task
    """All of it as one task, whose first argument is a `Setup` or a `Scoring`."""
    descriptor: Callable[[], Descriptor]
    seed: int
    result_of: Callable[[list[Found]], Result]
    """What the task returns, given what its searches find."""


@dataclass
class _Search:
    name: str
    steps: Steps[Found]
    work: Pass
    tally: Tally = field(default_factory=Tally)
    orders: list[Order] = field(default_factory=list)
    unanswered: int = 0
    turn: int = 0
    found: Found | None = None


class Dispatcher:
    """Does passes as `Tasks` does tasks, until `close`. Its `failures` start with the `earlier` ones."""

    def __init__(self, session: Session, setup: Setup, earlier: FailureLog | None = None) -> None:
        self.failures = FailureLog(setup.study, earlier)
        self._session, self._tasks, self._setup = session, session.tasks, setup
        self._queue = CallQueue(setup, session.tasks, self._stopped_by)
        self._by_calls = setup.is_costly
        self._whole: dict[str, Pass] = {}
        self._unstarted: deque[Pass] = deque()
        self._searches: dict[str, list[_Search]] = {}
        self._answered: deque[_Search] = deque()
        self._finished: deque[tuple[str, Result]] = deque()

    def submit(self, work: Pass) -> None:
        """Queue a pass, whose result `completed` will give under its task's key."""
        task = work.task
        if self._tasks.has_earlier(task.key + _BY_CALLS):
            self._queue.advance(self._setup.calls_a_pass, replayed=True)
            self._finish(task.key, self._tasks.earlier(task.key + _BY_CALLS))
        elif self._by_calls and not self._tasks.has_earlier(task.key):
            self._unstarted.append(work)
        else:
            self._whole[task.key] = work
            guarded = task._replace(function=whole_pass, args=(task.function, *task.args))
            self._tasks.submit(guarded if self._setup.needs_guard else task)

    def completed(self) -> Iterator[tuple[str, Result]]:
        """Keys and results in any order, until no pass is left. The caller may submit meanwhile."""
        while self._finished or self._whole or self._unstarted or self._searches:
            yield self._next()

    def map(self, label: str, passes: Iterable[Pass], count: int) -> Generator[Result, None, None]:
        """The results of so many `passes` in order, with progress. Only enough are drawn to keep busy."""
        keys, results = deque[str](), dict[str, Result]()
        has_begun = self._setup.is_costly and self._queue.has_earlier
        self._by_calls = has_begun or self._setup.needs_calls(count, self._tasks.cpus)

        def first() -> Result:
            while keys[0] not in results:
                results.update([self._next()])
            advance()
            return results.pop(keys.popleft())

        with self.progress(label, count, count) as advance:
            for work in passes:
                self.submit(work)
                keys.append(work.task.key)
                if len(keys) >= self._tasks.window:
                    yield first()
            while keys:
                yield first()

    @contextmanager
    def progress(self, label: str, steps: int, passes: int) -> Iterator[Callable[[], None]]:
        """As `Session.progress` for `steps`. If the `passes` in them are costly, it counts their calls."""
        if not self._setup.is_costly:
            with self._session.progress(label, steps) as advance:
                yield advance
            return
        with self._session.progress(f"{label}, solver calls", passes * self._setup.calls_a_pass) as advance:
            silent, self._queue.advance = self._queue.advance, advance
            try:
                yield lambda: None
            finally:
                self._queue.advance = silent

    def close(self) -> None:
        """Leave no process of a solver."""
        self._setup.caller.close()

    def _next(self) -> tuple[str, Result]:
        while True:
            self._tasks.check()
            self._queue.send()
            if self._finished:
                return self._finished.popleft()
            if self._answered:
                self._step(self._answered.popleft())
            elif self._unstarted and (
                self._queue.has_room or len(self._searches) < min(self._tasks.cpus, _SIDE_BY_SIDE)
            ):
                self._start(self._unstarted.popleft())
            else:
                self._take(*self._tasks.next_completed(self._queue.watch))

    def _take(self, key: str, result: Result) -> None:
        if key.startswith(call_queue.PREFIX):
            self._queue.take(key, result)
        elif GAVE_UP in result:
            self._unstarted.append(self._whole.pop(key))
        else:
            del self._whole[key]
            self._queue.advance(self._setup.calls_a_pass, replayed=self._tasks.replaying)
            self._finish(key, result)

    def _start(self, work: Pass) -> None:
        setup, study = self._setup, self._setup.study
        searcher = PlainSearcher(study.evaluator, study.method, setup.grid.ranges, setup.config.search)
        projection = searcher.projection_of(work.descriptor())
        searches = self._searches[work.task.key] = [
            _Search(f"{work.task.key}/{target}", searcher.steps(projection, target, seed), work)
            for target, seed in enumerate(target_seeds(work.seed, len(setup.portfolio)))
        ]
        self._answered += searches

    def _step(self, search: _Search) -> None:
        """Send a search its answers, and queue the calls that it asks for next."""
        study, last_turn = self._setup.study, self._setup.config.search.generations + 1
        # Without noise, the only calls after a search repeat failures that have been counted.
        if study.evaluator.stochastic or study.timed or search.turn <= last_turn:
            for order in search.orders:
                search.tally.add(order.failures[place] for place in sorted(order.failures))
        answers = [order.answer() for order in search.orders]
        try:
            requests = search.steps.send(answers) if search.turn else next(search.steps)
        except StopIteration as end:
            search.found, search.orders = end.value, []
            self._end_if_complete(search.work)
            return

        def note_answer() -> None:
            search.unanswered -= 1
            if not search.unanswered:
                self._answered.append(search)

        search.unanswered, search.turn = len(requests), search.turn + 1
        if search.turn > last_turn:  # wins are being confirmed
            self._queue.advance(0, more=sum(len(calls.genomes) * len(calls.solvers) for calls in requests))
        search.orders = [
            self._queue.add(f"{search.name}/{search.turn}/{number}", request, note_answer)
            for number, request in enumerate(requests)
        ]

    def _end_if_complete(self, work: Pass) -> None:
        searches = self._searches[work.task.key]
        sets = [search.found for search in searches if search.found is not None]
        if len(sets) == len(searches):
            tallies = [search.tally for search in searches]
            result = work.result_of(sets) | as_arrays(self._setup.study, tallies)
            del self._searches[work.task.key]
            self._tasks.record(work.task.key + _BY_CALLS, result)
            self._finish(work.task.key, result)

    def _finish(self, key: str, result: Result) -> None:
        self.failures.add(key, result)
        self._finished.append((key, result))

    def _stopped_by(self, failure: FailedCall) -> InputError:
        """Save `failure` as the first row of the run's failures, and give the error that ends the run."""
        study, path = self._setup.study, self._session.path
        self.failures.add("", as_arrays(study, [Tally().add([failure])]))
        for key, searches in self._searches.items():
            self.failures.add(key, as_arrays(study, [search.tally for search in searches]))
        self._session.write_table("failures", self.failures.table())
        self._session.report_early(failures=self.failures.figures())
        call = Call(failure.solver, study.problem.space.arguments([failure.genome])[0], failure.seed)
        message = failure_message(
            study.problem, study.solvers[call.solver], call, Failure(failure.kind, failure.cause)
        )
        config, lose = {"objects": self._setup.config.objects.by_label}, "solver.on_failure=lose"
        return InputError(
            f"{message}. It is saved in {path / 'failures.parquet'}. To go on, and let such calls only lose: "
            f"{resume_line(Run(path), lose)}. To replay it: {replay_line(config, str(path), 0)}"
        )
