"""A pass, one search per solver, as a task. This is all that a worker imports for evolve and generate."""

import functools
import hashlib
import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numba.extending import is_jitted

from pipeline.config.schema import Config
from pipeline.kernels.seeds import seed_for
from pipeline.problems.finding import optimum_of
from pipeline.problems.protocol import Floats, Problem
from pipeline.runtime.resident import Resident
from pipeline.runtime.results import Result, Task
from pipeline.search.coverage import Grid, Marks
from pipeline.search.descriptor import Descriptor, parameter_count
from pipeline.search.families import founders_of
from pipeline.search.method import Found
from pipeline.search.projection import Projection
from pipeline.search.sampling import random_footprint
from pipeline.search.study import Searcher, Study
from pipeline.solvers.caller import Caller
from pipeline.solvers.solver import Habits, Solver
from pipeline.solvers.tolerance import Tolerance

_Found = TypeVar("_Found")


@dataclass(frozen=True, eq=False)
class Setup(Resident):
    """What all passes of a run share."""

    config: Config
    grid: Grid
    run_token: str
    """Tells runs in one worker apart, since a user may edit and reload a solver between them."""
    habits: Mapping[str, Habits] = field(default_factory=dict)
    """By name, what has been seen of the solvers."""
    tolerance: Tolerance | None = None
    """In place of the problem's, once some scores have been seen."""

    def around(self, study: Study) -> "Setup":
        """This setup, whose `study` this process has already built."""
        if self.tolerance is not None:
            study.problem.tolerance = self.tolerance
        vars(self)["study"] = study.knowing(self.habits)
        return self

    def knowing(self, habits: Mapping[str, Habits], tolerance: Tolerance | None = None) -> "Setup":
        """This setup, in which these solvers have these `habits`. The guards of this one are closed."""
        merged = {**self.habits, **habits}
        if merged == self.habits and tolerance in (None, self.tolerance):
            return self
        self.caller.close()
        return replace(self, habits=merged, tolerance=tolerance or self.tolerance).around(self.study)

    @functools.cached_property
    def study(self) -> Study:
        """The problem, features and solvers, which each process builds once."""
        return vars(self.around(Study.of(self.config)))["study"]

    @functools.cached_property
    def caller(self) -> Caller:
        """This process's. Its solvers are the portfolio's, and then perhaps the optimum."""
        config, study, timed = self.config, self.study, self.study.evaluator.timed
        optimum = optimum_of(study.problem, study.solvers)
        optimum = optimum and optimum._replace(habits=self.habits.get(optimum.name, optimum.habits))
        are_costs = config.against == "none" and not timed
        return Caller(study.problem, study.solvers, config.solver.timeout, timed, are_costs, optimum)

    @property
    def edition(self) -> str:
        """The end of a task's key. A result that was worked out under other habits cannot answer for it."""
        habits = sorted(
            (name, flag) for name, each in self.habits.items() for flag in each.flags() if flag != "claims"
        )
        return f" {hashlib.sha256(repr(habits).encode()).hexdigest()[:8]}" if habits else ""

    @property
    def needs_single_calls(self) -> bool:
        """Whether a solver needs more of the `caller` than a whole pass in one process can give."""
        return any(solver.is_isolated or solver.habits.overclaims for solver in self.study.solvers)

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
        return {
            "problem": study.problem.name,
            "maximise": evaluator.maximise,
            "instance_columns": list(study.problem.parameters),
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

    def searcher(self, descriptor: Descriptor, keep_genomes: bool) -> Searcher:
        """What runs searches under `descriptor`, or under any other of its sizes."""
        return self.study.searcher(self.grid.ranges, descriptor.sizes, self.config.search, keep_genomes)

    def search(self, descriptor: Descriptor, target: int, seed: int, keep_genomes: bool = True) -> Found:
        """One search for instances that solver number `target` wins, and that differ under `descriptor`."""
        searcher = self.searcher(descriptor, keep_genomes)
        return searcher.run(searcher.projection_of(descriptor), target, seed)


def _may_share_a_process(solver: Solver) -> bool:
    """numba gives each thread its own generators. Its pool for `parallel=True` may serve only one thread."""
    function: Any = solver.function
    return solver.trusted or (is_jitted(function) and not function.targetoptions.get("parallel"))


@dataclass(frozen=True, eq=False)
class Scoring(Resident):
    """What all candidates of a run share: `network` gives their shape and scaling."""

    setup: Setup
    network: Descriptor
    objective: str
    threads: int

    @functools.cached_property
    def projection(self) -> Projection:
        """The network's, in which each candidate replaces the parameters."""
        return self.searchers[0].projection_of(self.network)

    @functools.cached_property
    def searchers(self) -> list[Searcher]:
        """One for each thread."""
        return [self.setup.searcher(self.network, keep_genomes=False) for _ in range(self.threads)]

    @functools.cached_property
    def strategies(self) -> dict[int, Any]:
        """On a lead, the CMA-ES of each of its repetitions."""
        return {}

    @property
    def weights(self) -> int:
        """How many the network has."""
        return parameter_count(self.network.sizes)

    def marks(self, found: Found) -> Marks:
        """The bins or cells that one search fills."""
        grid = self.setup.grid
        return (grid.pairs if self.objective == "pair_cells" else grid.filled)(found.values)

    def result(self, marks: Sequence[Marks], seconds: float) -> Result:
        """The `score` of a pass: its coverage, from each search's `marks`, and its kernels' CPU seconds."""
        if self.objective != "solver_bins":
            marks = (functools.reduce(np.logical_or, marks),)
        return {"score": np.array([sum(map(np.count_nonzero, marks)), seconds])}


def score_task(scoring: Scoring, cpus: int, name: str, weights: Floats, seed: int) -> Task:
    """The task that scores a network. With the weights in its key, no checkpoint can answer for another."""
    data = weights.tobytes()
    return Task(f"{name}/{hashlib.sha256(data).hexdigest()[:12]}", score_pass, (scoring, data, seed), cpus)


def candidate_tasks(
    scoring: Scoring, cpus: int, repetition: int, generation: int, candidates: Floats
) -> list[Task]:
    """A task for each candidate of one generation. They share their seed."""
    seed, name = (
        seed_for(scoring.setup.config.seed, "learn", repetition, generation),
        f"learn/{repetition}/{generation}",
    )
    return [score_task(scoring, cpus, f"{name}/{at}", weights, seed) for at, weights in enumerate(candidates)]


def score_pass(scoring: Scoring, weights: bytes, seed: int) -> Result:
    """`Scoring.result` for the network of `weights`."""
    searchers, projection = (
        scoring.searchers,
        scoring.projection._replace(parameters=np.frombuffer(weights).copy()),
    )

    def run(thread: int, target: int, own_seed: int) -> tuple[Marks, float]:
        began = time.thread_time()
        return scoring.marks(searchers[thread].run(projection, target, own_seed)), time.thread_time() - began

    marks, seconds = zip(*_for_targets(run, scoring.setup, seed, scoring.threads), strict=True)
    return scoring.result(marks, sum(seconds))


def run_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, keep_instances: bool) -> Result:
    """`pass_result` for the searches under `descriptor`."""
    sets = _solution_sets(setup, descriptor, seed, threads, keep_instances or setup.config.search.store)
    return pass_result(setup, seed, keep_instances, sets)


def pass_result(setup: Setup, seed: int, keep_instances: bool, sets: list[Found]) -> Result:
    """A pass's footprint, its wins per target, and its `account`. If asked, also its instances and values."""
    result = setup.grid.footprint([found.values for found in sets])._asdict()
    result["wins"] = np.array([len(found.values) for found in sets])
    has_families = keep_instances or setup.config.search.store
    instances = _packed(setup.study.problem, sets) if has_families else {}
    result |= account(setup, seed, result["wins"].tolist(), instances)
    if keep_instances:
        return result | instances | {"values": np.concatenate([found.values for found in sets])}
    return {name: array for name, array in result.items() if name != "family"}


def _packed(problem: Problem, sets: list[Found]) -> Result:
    """The genomes of all `sets`. A user's may be large, so a list of them is emptied once it is packed."""
    if all(isinstance(found.genomes, list) for found in sets):
        genomes = [genome for found in sets for genome in found.genomes]
        for found in sets:
            found.genomes.clear()
        return problem.pack(genomes)
    parts = [problem.pack(found.genomes) for found in sets]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def account(setup: Setup, seed: int, wins: list[int], instances: Result) -> Result:
    """What puts the figures of a pass in proportion. `instances` are packed, or empty if none were kept.

    Returns:
        `random_MEASURE`, the footprint of as many random instances as `wins`. With `instances` also the
        number of each target's `families`, and each instance's `family`, numbered through the pass.
    """
    study = setup.study
    footprint = random_footprint(study.problem, study.features, setup.grid, wins, seed_for(seed, "sampling"))
    result = {f"random_{name}": marks for name, marks in footprint._asdict().items()}
    if instances:
        columns, searches = study.problem.columns(instances).values(), np.repeat(range(len(wins)), wins)
        founders = founders_of(columns, searches)
        result["family"] = np.unique(founders, return_inverse=True)[1]
        result["families"] = np.bincount(searches[np.unique(founders)], minlength=len(wins))
    return result


def sample_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, per_solver: int) -> Result:
    """`sample_of` the searches under `descriptor`."""
    return sample_of(per_solver, _solution_sets(setup, descriptor, seed, threads, False))


def sample_of(per_solver: int, sets: list[Found]) -> Result:
    """The values of at most `per_solver` instances of each target, evenly spaced in order of discovery."""

    def sample(found: Found) -> Floats:
        count = len(found.values)
        return found.values[np.linspace(0, count - 1, min(count, per_solver)).astype(int)]

    return {"values": np.concatenate([sample(found) for found in sets])}


def _solution_sets(
    setup: Setup, descriptor: Descriptor, seed: int, threads: int, keep_genomes: bool
) -> list[Found]:
    setup.study.domain  # noqa: B018  (built once, before the threads ask for it)

    def run(_: int, target: int, own_seed: int) -> Found:
        return setup.search(descriptor, target, own_seed, keep_genomes)

    return _for_targets(run, setup, seed, threads)


def _for_targets(
    run: Callable[[int, int, int], _Found], setup: Setup, seed: int, threads: int
) -> list[_Found]:
    """`run(thread, target, its seed)` for each target. Each thread takes the next one as it comes free."""
    waiting = enumerate(target_seeds(seed, len(setup.portfolio)))

    def work(thread: int) -> dict[int, _Found]:
        return {target: run(thread, target, own_seed) for target, own_seed in waiting}

    helpers = [_pool(threads - 1).submit(work, thread) for thread in range(1, threads)]
    try:
        outcomes = work(0)
    finally:
        for helper in helpers:
            helper.exception()  # waits even after an error, because the next task reuses the helper's memory
    for helper in helpers:
        outcomes |= helper.result()
    return [outcomes[target] for target in range(len(outcomes))]


@functools.lru_cache
def target_seeds(seed: int, targets: int) -> list[int]:
    """The seed of each search of a pass. Cached, because the candidates of a generation share theirs."""
    return [seed_for(seed, target) for target in range(targets)]


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="search")


os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
