"""What `generate` and `evolve` check before any long work."""

import dataclasses
import logging
from datetime import timedelta

import numpy as np

from knapscape.analysis.families import founders_of
from knapscape.commands.common.origin import Source
from knapscape.commands.common.preparation import settled_setup
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import examples_of
from knapscape.commands.generate.instance_table import instance_table
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.execution.limits import usable_bytes, usable_workers
from knapscape.search.descriptor import identity
from knapscape.search.evaluator import Evaluator
from knapscape.search.study import Study

log = logging.getLogger(__name__)

_COPIES_OF_A_PASS = 3.5  # its genomes, their packed form, and that as bytes or as a table
_WORTH_TELLING = 10**9


def checked_setup(config: Config, source: Source | None = None) -> Setup:
    """`settled_setup`, after a tiny search that compiles the kernels and tries each feature."""
    setup = settled_setup(config, source)
    _check_memory(setup)
    setup.grid.footprint([np.empty((0, len(setup.study.features)))])
    setup.study.domain  # noqa: B018  (a solver that numba cannot compile is refused here)
    _try_search(setup)
    _try_table(setup.study)
    return setup


def _try_search(setup: Setup) -> None:
    """Solvers that need a guard have a stand-in here, and `try_solvers` tries them."""
    study, search = setup.study, setup.config.search
    if setup.needs_guard:
        stand_ins = [
            solver._replace(function=solver.function and (lambda *_: 1), trusted=True)
            for solver in study.solvers
        ]
        algorithm = "" if study.timed else study.algorithm  # a timed search has no fused loop
        study = dataclasses.replace(study, solvers=stand_ins, algorithm=algorithm, timed=False)
    descriptor = identity(study.feature_names)
    tiny = dataclasses.replace(search, generations=1, population=2, k=1, solver_runs=1, min_gap=1e300)
    searcher = study.searcher(setup.grid.ranges, descriptor.sizes, tiny)
    searcher.run(searcher.projection_of(descriptor), 0, 0)


def _check_memory(setup: Setup) -> None:
    """Refuse a run whose passes would not fit. A problem with keys of its own has limits for those."""
    study, search = setup.study, setup.config.search
    if setup.config.problem_settings is not None:
        return
    packed = [study.problem.space.pack([genome]) for genome in examples_of(study)]
    size = max(sum(array.nbytes for array in arrays.values()) for arrays in packed)
    # Each search may keep all that it evaluates.
    a_pass = size * search.evaluations * len(study.solvers)
    ray = setup.config.ray
    at_once = 1 if ray.mode == "serial" else min(search.repeats, ray.cpus or usable_workers())
    needed, room = _COPIES_OF_A_PASS * a_pass * at_once, usable_bytes()
    fitting = int(room / needed * (search.generations + 1)) - 1
    advice = f"Lower search.generations to {fitting:,} or less" if fitting > 0 else "Use smaller instances"
    require(
        needed <= room,
        f"an instance of {study.problem.name} takes {size / 1e6:,.2f} MB, so the passes under way may need "
        f"{needed / 1e9:,.1f} GB of memory, and this machine has {room / 1e9:,.1f} GB. {advice}",
    )
    if a_pass * search.repeats > _WORTH_TELLING:
        log.warning(
            "An instance takes %.2f MB. The passes under way may need %.1f GB of memory, and the table of "
            "instances %.1f GB of disk. To need less, lower search.generations.",
            size / 1e6,
            needed / 1e9,
            a_pass * search.repeats / 1e9,
        )


def announce_calls(setup: Setup, passes: int) -> None:
    """If the solvers are costly, say how long the run's `passes` should take."""
    if setup.is_costly:
        study, search, trial = setup.study, setup.config.search, setup.trial
        evaluations = passes * len(setup.portfolio) * search.evaluations
        seconds = evaluations * sum(trial.seconds[place] * runs for place, runs in setup.runs.items())
        side_by_side = 1 if study.timed else sum(setup.runs.values())
        log.info(
            "Expect %s solver calls%s. At the pace of a short trial, they take %s %s on one CPU. "
            "A pass can keep %s CPUs busy.",
            f"{passes * setup.calls_a_pass:,}",
            ", and more to confirm the wins" if study.timed or study.evaluator.stochastic else "",
            "over" if trial.cut_short else "about",
            timedelta(seconds=round(seconds)),
            f"{len(setup.portfolio) * search.population * side_by_side:,}",
        )


def _try_table(study: Study) -> None:
    """Store a few instances, without solving them."""
    genomes = examples_of(study)
    values = np.zeros((len(genomes), len(study.evaluator.columns)))
    values[:, : len(study.features)] = Evaluator(study.problem, study.features).evaluate(genomes)
    wins = np.array([len(genomes)] + [0] * (len(study.solvers) - 1))
    packed = study.problem.space.pack(genomes)
    family = founders_of(study.problem.space.columns(packed).values(), np.zeros(len(genomes), int))
    instance_table(study, 0, {"values": values, "wins": wins, "family": family, **packed})
