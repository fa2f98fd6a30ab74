"""What all tasks of a search share, and what follows from it. Every worker of a search imports this."""

import functools
import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numba.extending import is_jitted

from knapscape.analysis.coverage import Grid
from knapscape.analysis.families import related_to_first
from knapscape.config.schema import Config
from knapscape.execution.shared import SharedArgument
from knapscape.problems.functions import optimum_of
from knapscape.problems.near.origin import Origin
from knapscape.search.descriptor import Descriptor
from knapscape.search.method import Found
from knapscape.search.study import Searcher, Study
from knapscape.solvers.caller import Caller
from knapscape.solvers.solver import Arguments, Habits, Solver
from knapscape.solvers.tolerance import Tolerance

COSTLY_SECONDS = 0.005
"""If a generation's calls take this long, they can be worth handing out."""
_LONGEST_BATCH, _LONGEST_PASS = 0.04, 120  # seconds. The second is what an interruption may lose
_LEAST_BUSY = 0.8


class Trial(NamedTuple):
    """What `trial.try_solvers` saw. Each mapping has the place of every solver that is run call by call."""

    seconds: Mapping[int, float] = {}
    """About how long a call takes."""
    scores: Mapping[int, list[float]] = {}
    """On the examples in order, for as long as there was time. A failed call gives NaN."""
    tolerance: Tolerance | None = None
    """In place of the problem's, now that those scores have been seen."""
    needs_caller: bool = False
    """Whether the calls are timed or have a very short timeout, or some have failed."""
    cut_short: Sequence[int] = ()
    """The solvers that were too slow to wait for, so that their `seconds` are only a lower bound."""


@dataclass(frozen=True, eq=False)
class Setup(SharedArgument):
    """What all passes of a run share."""

    config: Config
    grid: Grid
    run_token: str
    """Tells runs in one worker apart, since a user may edit and reload a solver between them."""
    habits: Mapping[str, Habits] = field(default_factory=dict)
    """By name, what has been seen of the solvers."""
    trial: Trial = field(default_factory=Trial)
    origin: Origin | None = None
    """The instances that the search starts from, if they are given."""

    def around(self, study: Study) -> "Setup":
        """This setup, whose `study` this process has already built."""
        if self.trial.tolerance is not None:
            study.problem.tolerance = self.trial.tolerance
        vars(self)["study"] = study.knowing(self.habits)
        return self

    def knowing(self, habits: Mapping[str, Habits]) -> "Setup":
        """This setup, in which these solvers have these `habits`. The guards of this one are closed."""
        merged = {**self.habits, **habits}
        if merged == self.habits:
            return self
        self.caller.close()
        return replace(self, habits=merged).around(self.study)

    @functools.cached_property
    def study(self) -> Study:
        """The problem, features and solvers, which each process builds once."""
        return vars(self.around(Study.of(self.config, origin=self.origin)))["study"]

    @functools.cached_property
    def caller(self) -> Caller:
        """This process's. Its solvers are the portfolio's, and then perhaps the optimum."""
        config, study = self.config, self.study
        optimum = optimum_of(study.problem, study.solvers)
        optimum = optimum and optimum._replace(habits=self.habits.get(optimum.name, optimum.habits))
        are_costs = config.against == "none" and not study.timed
        return Caller(study.problem, study.solvers, config.solver.timeout, study.timed, are_costs, optimum)

    @property
    def edition(self) -> str:
        """The end of a task's key. A result that was worked out under other habits cannot answer for it."""
        flags = sorted(
            (name, flag)
            for name, habits in self.habits.items()
            for flag in habits.flags()
            if flag != "claims"
        )
        return f" {digest_of(flags)[:8]}" if flags else ""

    @property
    def is_costly(self) -> bool:
        """Whether a pass can be worth doing call by call."""
        return self.needs_caller or self.batch_seconds >= COSTLY_SECONDS

    @property
    def needs_caller(self) -> bool:
        """A solver with some habits needs more of the `caller` than a whole pass in one process can give."""
        return self.trial.needs_caller or any(
            solver.is_isolated or solver.habits.overclaims for solver in self.study.solvers
        )

    @property
    def batch_seconds(self) -> float:
        """About how long the calls of one generation take."""
        each = sum(self.trial.seconds.get(place, 0) * runs for place, runs in self.runs.items())
        return self.config.search.population * each

    def needs_calls(self, passes: int, cpus: int) -> bool:
        """Whether so many `passes` are done call by call from the start.

        Calls that are only a little costly stay in whole passes, if those are short and keep the `cpus` busy.
        """
        seconds = self.batch_seconds * (self.config.search.generations + 1) * len(self.portfolio)
        fill_the_cpus = passes >= _LEAST_BUSY * cpus * math.ceil(passes / cpus)
        is_short = self.batch_seconds < _LONGEST_BATCH and seconds < _LONGEST_PASS
        return self.is_costly and (self.needs_caller or not (fill_the_cpus and is_short))

    @property
    def portfolio(self) -> list[str]:
        """The solvers' names."""
        return self.config.portfolio or []

    @property
    def threads(self) -> int:
        """How many threads a pass can keep busy. No two calls of a user's Python may overlap."""
        if self.study.domain is None or not all(map(_may_share_a_process, self.study.solvers)):
            return 1
        return len(self.portfolio)

    @property
    def has_users_solvers(self) -> bool:
        """Whether any solver is not our own."""
        return not all(solver.trusted for solver in self.study.solvers)

    @property
    def needs_guard(self) -> bool:
        """Whether solvers may fail or must be timed, and so need a process of their own."""
        solver, evaluator = self.config.solver, self.study.evaluator
        is_strict = solver.timeout is not None or solver.on_failure == "lose" or evaluator.timed
        return any(is_strict or not evaluator.solvers[place].trusted for place in evaluator.called)

    def summary(self) -> dict[str, Any]:
        """The keys of a run's summary that describe its problem and its solvers."""
        study, evaluator = self.study, self.study.evaluator
        return study.problem.summary() | {
            "maximise": evaluator.maximise,
            "features": study.feature_names,
            "added_features": [feature.name for feature in study.features if feature.function],
            "score_prefix": evaluator.score_prefix,
            "portfolio": self.portfolio,
            "stochastic": [solver.name for solver in study.solvers if solver.stochastic or evaluator.timed],
            "claims": [
                solver.name for solver in study.solvers if solver.habits.claims and solver.name != "optimum"
            ],
        }

    @functools.cached_property
    def runs(self) -> dict[int, int]:
        """For each solver that is run call by call, its calls for one evaluation."""
        evaluator, runs = self.study.evaluator, self.config.search.solver_runs
        repeats_all = evaluator.timed and evaluator.stochastic
        return {
            place: runs if repeats_all or evaluator.solvers[place].stochastic else 1
            for place in evaluator.called
        }

    @property
    def calls_a_pass(self) -> int:
        """The calls of one pass, without those that confirm its wins."""
        return len(self.portfolio) * self.config.search.evaluations * sum(self.runs.values())

    def are_copies(self, instances: Sequence[Arguments]) -> np.ndarray:
        """Which `instances` are near-copies of a given one, in its order or in any other."""
        assert self.origin is not None
        space, models = self.study.problem.space, self.origin.models
        columns = list(space.columns(space.pack([*models, *instances])).values())
        in_order = related_to_first(columns, len(models), self.origin.view)
        return in_order | related_to_first(columns, len(models), "values")

    def searcher(self, descriptor: Descriptor, keep_genomes: bool) -> Searcher:
        """What runs searches under `descriptor`, or under any other of its sizes."""
        return self.study.searcher(self.grid.ranges, descriptor.sizes, self.config.search, keep_genomes)

    def search(
        self, descriptor: Descriptor, target: int, seed: int, keep_genomes: bool = True, thread: int = 0
    ) -> Found:
        """One search for instances that solver number `target` wins, and that differ under `descriptor`.

        Each `thread` keeps its searcher, because fresh memory costs a third as much as a search.
        """
        kind = tuple(descriptor.sizes), keep_genomes, self.config.search.evaluations
        if self._searchers.get(thread, (None,))[0] != kind:
            self._searchers[thread] = kind, self.searcher(descriptor, keep_genomes)
        searcher = self._searchers[thread][1]
        genomes, values = searcher.run(searcher.projection_of(descriptor), target, seed)
        return Found(self.study.problem.space.detached(genomes), values.copy())

    @functools.cached_property
    def _searchers(self) -> dict[int, tuple[Any, Searcher]]:
        return {}


def digest_of(value: Any) -> str:
    """For a task's key. With its arguments in there, no checkpoint can answer for others."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _may_share_a_process(solver: Solver) -> bool:
    """numba gives each thread its own generators. Its pool for `parallel=True` may serve only one thread."""
    function: Any = solver.function
    return solver.trusted or (is_jitted(function) and not function.targetoptions.get("parallel"))
