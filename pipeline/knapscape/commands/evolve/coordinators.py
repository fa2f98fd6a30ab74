"""`evolve`'s repetitions on coordinators: Ray actors that each run CMA-ES and hand out their own candidates.

The driver then deals in generations, not candidates. It sends a coordinator all the fitness values so far,
from which a coordinator that is new, or was restarted, rebuilds its CMA-ES.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from knapscape.arrays import Floats
from knapscape.commands.generate.passes import Scoring, candidate_tasks
from knapscape.execution.results import Result, Task, decode
from knapscape.execution.tasks import Tasks
from knapscape.execution.worker import perform_on_ray
from knapscape.search.learning.evolution import Generation, Repetition, Strategy

_MOST_COORDINATORS = 16


def evolve_on_coordinators(
    tasks: Tasks, scoring: Scoring, cpus: int, observe: Callable[[Generation], None]
) -> tuple[list[Repetition], float]:
    """As `evolve_weights`, with the same tasks under the same keys. Also returns their kernels' seconds."""
    meta, earlier, seconds = scoring.setup.config.meta, defaultdict(list), 0.0
    for key in tasks.earlier_keys():
        earlier[tuple(key.split("/")[:3])].append(key)
    repetitions = [Repetition() for _ in range(meta.repetitions)]
    histories, is_replay = [b""] * meta.repetitions, [False] * meta.repetitions
    coordinators = tasks.coordinators(min(meta.repetitions, _MOST_COORDINATORS))

    def submit(number: int) -> None:
        generation = len(repetitions[number].fitness)
        known = {key: tasks.earlier(key) for key in earlier.pop(("learn", str(number), str(generation)), ())}
        is_replay[number] = bool(known)
        key = f"coordinator/{number}/{generation}"
        arguments = scoring, cpus, number, histories[number], known
        tasks.submit(Task(key, next_generation, arguments, cpus, number % coordinators))

    for number in range(meta.repetitions):
        submit(number)
    for key, result in tasks.completed():
        number, fitness = int(key.split("/")[1]), result["fitness"]
        best, sigma, spent = result["figures"].tolist()
        tasks.replaying = is_replay[number]
        own = repetitions[number]
        own.fitness.append(fitness)
        histories[number] += fitness.astype(np.int32).tobytes()
        seconds += spent
        if len(own.fitness) < meta.generations:
            submit(number)
        else:
            own.finalists = dict(zip(result["names"].tolist(), result["finalists"], strict=True))
        observe(Generation(number, len(own.fitness) - 1, fitness, best, sigma))
    return repetitions, seconds


def next_generation(
    scoring: Scoring, cpus: int, number: int, history: bytes, known: dict[str, Result]
) -> Result:
    """On a coordinator: score the generation of repetition `number` after `history`, but for the `known`."""
    config = scoring.setup.config
    past: Floats = np.frombuffer(history, np.int32).reshape(-1, config.meta.population).astype(float)
    strategy = scoring.strategies.pop(number, None)  # it is put back only when it is whole again
    if strategy is None or len(strategy.fitness) != len(past):
        strategy = Strategy(scoring.weights, config.meta, config.seed, number)
        for fitness in past:
            strategy.ask()
            strategy.tell(fitness)
    candidates = candidate_tasks(scoring, cpus, number, len(past), strategy.ask())
    outcomes = perform_on_ray([task for task in candidates if task.key not in known])
    results = known | {outcome.key: decode(outcome.data) for outcome in outcomes}
    fitness, seconds = np.array([results[task.key]["score"] for task in candidates]).T
    strategy.tell(fitness)
    scoring.strategies[number] = strategy
    result = {"fitness": fitness, "figures": np.array([strategy.best, strategy.sigma, seconds.sum()])}
    if len(strategy.fitness) == config.meta.generations:
        finalists = strategy.outcome().finalists
        result |= {"names": np.array(list(finalists)), "finalists": np.array(list(finalists.values()))}
    return result
