"""`evolve`: learn a descriptor, choose the network on fresh seeds, and generate instances on a third set."""

import functools
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from knapscape.arrays import Floats
from knapscape.commands.common.outdated import outdated_passes
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.preparation import search_plan
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.sizing import Step
from knapscape.commands.common.trial import try_solvers
from knapscape.commands.evolve.coordinators import evolve_on_coordinators
from knapscape.commands.generate.descriptors import network, network_sizes, random_networks
from knapscape.commands.generate.dispatch import Dispatcher, Pass
from knapscape.commands.generate.passes import Scoring, candidate_tasks, score_task
from knapscape.commands.generate.preparation import announce_calls, checked_setup
from knapscape.commands.generate.results import generate_instances, mean_coverage
from knapscape.commands.generate.sizing import fit_passes
from knapscape.config.schema import MAX_CANDIDATES, Config
from knapscape.errors import require
from knapscape.execution.results import Result, Task
from knapscape.kernels.seeds import seed_for
from knapscape.search.descriptor import parameter_count, save
from knapscape.search.learning.evolution import Generation, Repetition, evolve_weights

_MAX_WEIGHTS = 2000  # CMA-ES decomposes a matrix of this order
_LOWER = (
    Step("meta.generations", 30),
    Step("search.generations", 100),
    Step("meta.finalist_passes", 2),
    Step("meta.generations", 5),
    Step("search.repeats", 2),
    Step("search.generations", 1),
    Step("meta.generations", 1),
)


def prepare(config: Config) -> Plan:
    """Check the solvers and the network's size."""
    setup = checked_setup(config)
    weights = parameter_count(network_sizes(setup))
    require(
        weights <= _MAX_WEIGHTS, f"descriptor.layers gives {weights:,} weights; the limit is {_MAX_WEIGHTS:,}"
    )
    require(
        config.meta.objective != "pair_cells" or len(setup.study.features) > 1,
        "meta.objective=pair_cells needs two or more features",
    )
    setup, meta = try_solvers(setup), config.meta
    higher = [Step("meta.generations", min(100_000, MAX_CANDIDATES // (meta.population * meta.repetitions)))]
    fit_passes(setup, random_networks(setup)[0], lambda: unstored_passes(config), _LOWER, higher)
    announce_calls(setup, unstored_passes(config) + config.search.repeats)
    return search_plan(setup, _run, outdated_passes)


def unstored_passes(config: Config) -> int:
    """Those that learn and choose the network, and those under random networks."""
    meta = config.meta
    a_repetition = meta.generations * meta.population + (meta.finalists + 1) * meta.finalist_passes
    return meta.repetitions * a_repetition + config.search.repeats


class _Scorer:
    """Has each candidate scored by one pass, and gathers the generations."""

    def __init__(self, session: Session, dispatcher: Dispatcher, setup: Setup) -> None:
        self.session, self.dispatcher, self.meta = session, dispatcher, session.config.meta
        self.kernel_seconds = 0.0
        at_once = self.meta.population * self.meta.repetitions
        threads, self.cpus = session.tasks.width(setup.threads, at_once)
        blank = network(setup, np.zeros(parameter_count(network_sizes(setup))))
        self.scoring = Scoring(setup, blank, self.meta.objective, threads)
        self._places: dict[str, tuple[int, int]] = {}
        self._fitness: dict[int, Floats] = {}

    def pass_of(self, task: Task) -> Pass:
        scoring, weights, seed = task.args
        return Pass(
            task,
            lambda: network(scoring.setup, np.frombuffer(weights)),
            seed,
            lambda sets: scoring.result(list(map(scoring.marks, sets)), 0.0),
        )

    def fitness_of(self, result: Result) -> float:
        fitness, seconds = result["score"].tolist()
        self.kernel_seconds += seconds
        return fitness

    def submit(self, repetition: int, generation: int, candidates: Floats) -> None:
        self._fitness[repetition] = np.full(len(candidates), np.nan)
        tasks = candidate_tasks(self.scoring, self.cpus, repetition, generation, candidates)
        for candidate, task in enumerate(tasks):
            self._places[task.key] = repetition, candidate
            self.dispatcher.submit(self.pass_of(task))

    def completed(self) -> Iterator[tuple[int, Floats]]:
        for key, result in self.dispatcher.completed():
            repetition, candidate = self._places.pop(key)
            self._fitness[repetition][candidate] = self.fitness_of(result)
            if not np.isnan(self._fitness[repetition]).any():
                yield repetition, self._fitness.pop(repetition)


def _learn(scorer: _Scorer) -> list[Repetition]:
    session, meta, dispatcher = scorer.session, scorer.meta, scorer.dispatcher
    generations = meta.generations * meta.repetitions
    with dispatcher.progress("Learning", generations, generations * meta.population) as advance:
        observe = functools.partial(_observe, session, advance)
        # Only the built-in solvers are quick enough for one driver to be the limit.
        if scorer.scoring.setup.runs or session.tasks.coordinators(meta.repetitions) < 2:
            return evolve_weights(scorer.scoring.weights, meta, session.config.seed, scorer, observe)
        repetitions, scorer.kernel_seconds = evolve_on_coordinators(
            session.tasks, scorer.scoring, scorer.cpus, observe
        )
        return repetitions


def _run(session: Session, setup: Setup) -> dict[str, Any]:
    config = session.config
    with closing(Dispatcher(session, setup)) as dispatcher:
        scorer = _Scorer(session, dispatcher, setup)
        repetitions = _learn(scorer)
        chosen = _choose(repetitions, scorer)
    fitness = np.array([repetition.fitness for repetition in repetitions], np.int64)
    index = pd.MultiIndex.from_product(
        map(range, fitness.shape), names=["repetition", "generation", "candidate"]
    )
    session.write_table("generations", pd.DataFrame({"fitness": fitness.ravel()}, index).reset_index())

    descriptor = network(setup, repetitions[chosen["repetition"]].finalists[chosen["finalist"]])
    save(descriptor, config.method, session.path / "descriptor.json")
    descriptors = {"learned": [descriptor] * config.search.repeats, "random": random_networks(setup)}
    headlines, passes = generate_instances(session, setup, descriptors, dispatcher.failures)
    return headlines | {
        "objective": config.meta.objective,
        "best_fitness": int(fitness.max()),
        "best_by_repetition": fitness.max(axis=(1, 2)).tolist(),
        "chosen": chosen,
        "random_per_pass": mean_coverage(passes[passes["descriptor"] == "random"]),
        "kernel_seconds": round(scorer.kernel_seconds, 3),
    }


def _observe(session: Session, advance: Callable[[], None], generation: Generation) -> None:
    metrics = {
        "fitness/mean": float(generation.fitness.mean()),
        "fitness/best_so_far": generation.best_so_far,
        "sigma": generation.sigma,
    }
    session.log(generation.number, metrics, child=f"repetition {generation.repetition}")
    if generation.repetition == 0:  # so that the run's own page has a curve too
        session.log(generation.number, metrics)
    advance()


def _choose(repetitions: list[Repetition], scorer: _Scorer) -> dict[str, Any]:
    """Score every finalist on the same fresh seeds, and name the best."""
    session, passes = scorer.session, scorer.meta.finalist_passes
    finalists = [(number, name) for number, outcome in enumerate(repetitions) for name in outcome.finalists]
    seeds = [seed_for(session.config.seed, "choose", repeat) for repeat in range(passes)]

    def all_passes() -> Iterator[Pass]:
        for number, name in finalists:
            weights = repetitions[number].finalists[name]
            for repeat, seed in enumerate(seeds):
                key = f"choose/{number}/{name}/{repeat}"
                yield scorer.pass_of(score_task(scorer.scoring, scorer.cpus, key, weights, seed))

    results = scorer.dispatcher.map("Choosing", all_passes(), len(finalists) * passes)
    scores = [scorer.fitness_of(result) for result in results]
    table = pd.DataFrame(finalists, columns=["repetition", "finalist"])
    table["score"] = np.reshape(scores, (-1, passes)).mean(axis=1)
    session.write_table("finalists", table)
    return table.to_dict("records")[table["score"].idxmax()]
