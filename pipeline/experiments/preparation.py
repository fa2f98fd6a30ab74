"""What `generate` and `evolve` check and settle before any long work."""

import dataclasses
import hashlib
import inspect
import logging
import uuid
from datetime import timedelta
from pathlib import Path

import numpy as np

from pipeline.config.schema import Config
from pipeline.errors import require
from pipeline.experiments.instance_table import instance_table
from pipeline.experiments.passes import Setup
from pipeline.experiments.trial import EXAMPLES, Trial, examples_of, try_solvers
from pipeline.problems.code import load
from pipeline.runtime.limits import usable_bytes, usable_workers
from pipeline.search.coverage import Grid
from pipeline.search.descriptor import Descriptor, identity, to_dict
from pipeline.search.evaluator import Evaluator
from pipeline.search.families import founders_of
from pipeline.search.pilot import known_range, ranges_for
from pipeline.search.study import Study

log = logging.getLogger(__name__)

_COPIES_OF_A_PASS = 3.5  # its genomes, their packed form, and that as bytes or as a table
_WORTH_TELLING = 10**9


def checked_setup(config: Config) -> Setup:
    """`settled_setup`, after a tiny search that compiles the kernels and tries each feature."""
    setup = settled_setup(config)
    _check_memory(setup)
    setup.grid.footprint([np.empty((0, len(setup.study.features)))])
    setup.study.domain  # noqa: B018  (a solver that numba cannot compile is refused here)
    _try_search(setup)
    _try_table(setup.study)
    return setup


def settled_setup(config: Config) -> Setup:
    """The run's `Setup`.

    It also writes into `config` what was left to the problem, so that the run folder records it: the
    portfolio, the features, and the ranges that a pilot search found.
    """
    study = Study.of(config)
    if config.ray.mode != "serial":
        config.objects.require_sendable()
    names, given = study.feature_names, config.coverage.ranges
    for name in (name for name, span in given.items() if span):
        require(name in names, f"coverage.ranges.{name} is for none of the features {', '.join(names)}")
    ranges = ranges_for(study.problem, study.features, given)
    for feature, span in zip(study.features, ranges.tolist(), strict=True):
        if not known_range(study.problem, feature):
            given[feature.name] = span
    config.portfolio = [solver.name for solver in study.solvers]
    config.features = config.features or names
    config.descriptor.inputs = config.descriptor.inputs or names

    return Setup(config, Grid(ranges, config.coverage.bins), uuid.uuid4().hex).around(study)


def _try_search(setup: Setup) -> None:
    """Solvers that need a guard have a stand-in here, and `trial_of` tries them."""
    study, search = setup.study, setup.config.search
    if setup.needs_guard:
        solvers = [
            each._replace(function=each.function and (lambda *_: 1), trusted=True) for each in study.solvers
        ]
        study = Study(
            study.problem, study.features, solvers, "" if study.evaluator.timed else search.algorithm
        )
    descriptor = identity(study.feature_names)
    tiny = dataclasses.replace(search, generations=1, population=2, k=1, solver_runs=1, min_gap=1e300)
    searcher = study.searcher(setup.grid.ranges, descriptor.sizes, tiny)
    searcher.run(searcher.projection_of(descriptor), 0, 0)


def _check_memory(setup: Setup) -> None:
    """Refuse a run whose passes would not fit. The keys of a built-in problem have limits of their own."""
    study, search = setup.study, setup.config.search
    if setup.config.problem_settings is not None:
        return
    each = max(
        sum(array.nbytes for array in study.problem.pack([one]).values()) for one in examples_of(study)
    )
    # Each search may keep all that it evaluates.
    a_pass = each * search.evaluations * len(study.solvers)
    ray = setup.config.ray
    at_once = 1 if ray.mode == "serial" else min(search.repeats, ray.cpus or usable_workers())
    needed, room = _COPIES_OF_A_PASS * a_pass * at_once, usable_bytes()
    fitting = int(room / needed * (search.generations + 1)) - 1
    advice = f"Lower search.generations to {fitting:,} or less" if fitting > 0 else "Use smaller instances"
    require(
        needed <= room,
        f"an instance of {study.problem.name} takes {each / 1e6:,.2f} MB, so the passes under way may need "
        f"{needed / 1e9:,.1f} GB of memory, and this machine has {room / 1e9:,.1f} GB. {advice}",
    )
    if a_pass * search.repeats > _WORTH_TELLING:
        log.warning(
            "An instance takes %.2f MB. The passes under way may need %.1f GB of memory, and the table of "
            "instances %.1f GB of disk. To need less, lower search.generations.",
            each / 1e6,
            needed / 1e9,
            a_pass * search.repeats / 1e9,
        )


def trial_of(setup: Setup, passes: int) -> tuple[Setup, Trial]:
    """As `try_solvers`. If the solvers are costly, it says how long the run's `passes` should take."""
    setup, trial = try_solvers(setup)
    if trial.is_costly:
        search, searches = setup.config.search, passes * len(setup.portfolio)
        seconds = (
            searches * search.evaluations * sum(trial.seconds[at] * runs for at, runs in setup.runs.items())
        )
        side_by_side = 1 if setup.study.evaluator.timed else sum(setup.runs.values())
        is_confirmed = setup.study.evaluator.timed or setup.study.evaluator.stochastic
        log.info(
            "Expect %s solver calls%s. At the pace of a short trial, they take %s %s on one CPU. "
            "A pass can keep %s CPUs busy.",
            f"{passes * setup.calls_a_pass:,}",
            ", and more to confirm the wins" * is_confirmed,
            "over" if trial.cut_short else "about",
            timedelta(seconds=round(seconds)),
            f"{len(setup.portfolio) * search.population * side_by_side:,}",
        )
    return setup, trial


def _try_table(study: Study) -> None:
    """Store a few instances, without solving them."""
    features = Evaluator(study.problem, study.features, [])
    genomes = examples_of(study)
    values = np.zeros((len(genomes), len(study.evaluator.columns)))
    values[:, : len(study.features)] = features.evaluate(genomes, np.empty((len(genomes), 0)))
    wins = np.array([len(genomes)] + [0] * (len(study.solvers) - 1))
    packed = study.problem.pack(genomes)
    family = founders_of(study.problem.columns(packed).values(), np.zeros(len(genomes), int))
    instance_table(study, 0, {"values": values, "wins": wins, "family": family, **packed})


def inputs_digest(setup: Setup, descriptor: Descriptor | None = None) -> str:
    """A digest of the descriptor and of the files that define the solvers with dotted names."""
    digest = hashlib.sha256(repr(descriptor and to_dict(descriptor)).encode())
    for name in setup.portfolio:
        if name in _imported(setup):
            module = inspect.getmodule(load("solver", name, setup.config.plugin_dir or "."))
            source = getattr(module, "__file__", None)
            digest.update(Path(source).read_bytes() if source else b"")
    return digest.hexdigest()


def _imported(setup: Setup) -> list[str]:
    problem = setup.study.problem
    return [name for name in setup.config.dotted_names() if name not in (*problem.features, *problem.solvers)]


def behaviour_of(setup: Setup, trial: Trial) -> dict[str, str]:
    """By label, a digest of what each object gives on fixed instances, provided that it always does the same.

    That shows a change which its code does not, as in a data file or a compiled library.
    """
    labels = setup.config.objects.by_label
    first, second = (_behaviour(setup.study, trial) if labels else {} for _ in range(2))
    return {label: first[label] for label in labels if first.get(label, 0) == second.get(label)}


def _behaviour(study: Study, trial: Trial) -> dict[str, str]:
    genomes = examples_of(study)
    values = Evaluator(study.problem, study.features, []).evaluate(genomes, np.empty((len(genomes), 0))).T
    arrays = {f"feature {each.name}": [row] for each, row in zip(study.features, values, strict=True)}
    for place, solver in enumerate(study.solvers):
        scores = trial.scores.get(place, [])
        if len(scores) == EXAMPLES and not np.isnan(scores).any() and not solver.habits.varies:
            arrays[f"solver {solver.name}"] = [np.array(scores)]
    built_in = [row for row, feature in zip(values, study.features, strict=True) if not feature.function]
    arrays[f"problem {study.problem.name}"] = [
        np.array(study.evaluator.sign),
        *study.problem.pack(genomes).values(),
        *built_in,
    ]
    # Nine digits leave out the rounding in which machines differ.
    texts = {
        label: " ".join(f"{x:.9g}" for each in parts for x in each.ravel().tolist())
        for label, parts in arrays.items()
    }
    return {label: hashlib.sha256(text.encode()).hexdigest() for label, text in texts.items()}
