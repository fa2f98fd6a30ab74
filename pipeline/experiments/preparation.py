"""What `generate` and `evolve` check and settle before any long work."""

import dataclasses
import hashlib
import inspect
import logging
import os
import uuid
from datetime import timedelta
from pathlib import Path

import numpy as np

from pipeline.config.schema import Config
from pipeline.errors import require
from pipeline.experiments.instance_table import instance_table
from pipeline.experiments.own_code import digests
from pipeline.experiments.passes import Setup
from pipeline.experiments.trial import Trial, try_solvers
from pipeline.kernels.rng import Random
from pipeline.problems.code import load
from pipeline.problems.programs import words_of
from pipeline.search.coverage import Grid
from pipeline.search.descriptor import Descriptor, identity, to_dict
from pipeline.search.evaluator import Evaluator
from pipeline.search.families import founders_of
from pipeline.search.pilot import known_range, ranges_for
from pipeline.search.study import Study

log = logging.getLogger(__name__)

_EXAMPLES = 6


def checked_setup(config: Config) -> Setup:
    """`settled_setup`, after a tiny search that compiles the kernels and tries each feature."""
    setup = settled_setup(config)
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

    return Setup.around(study, config, Grid(ranges, config.coverage.bins), uuid.uuid4().hex)


def _try_search(setup: Setup) -> None:
    """Solvers that need a guard have a stand-in here, and `trial_of` tries them."""
    study, search = setup.study, setup.config.search
    if setup.needs_guard:
        solvers = [each._replace(function=each.function and (lambda *_: 1)) for each in study.solvers]
        study = Study(
            study.problem, study.features, solvers, "" if study.evaluator.timed else search.algorithm
        )
    descriptor = identity(study.feature_names)
    tiny = dataclasses.replace(search, generations=1, population=2, k=1, solver_runs=1, min_gap=1e300)
    searcher = study.searcher(setup.grid.ranges, descriptor.sizes, tiny)
    searcher.run(searcher.projection_of(descriptor), 0, 0)


def trial_of(setup: Setup, passes: int) -> Trial:
    """Try the solvers. If they are costly, say how long the run's `passes` should take."""
    examples = examples_of(setup.study)
    try:
        trial = try_solvers(setup, examples)
    finally:
        setup.dismiss_guards()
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
            "over" if trial.is_cut_short else "about",
            timedelta(seconds=round(seconds)),
            f"{len(setup.portfolio) * search.population * side_by_side:,}",
        )
    return trial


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


def examples_of(study: Study) -> list:
    """A few genomes to try solvers and features on. They are always the same."""
    random = Random(0)
    return [study.problem.mutate(study.problem.random(random), random) for _ in range(_EXAMPLES)]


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


def own_code(setup: Setup, trial: Trial) -> dict[str, str]:
    """A digest of each file that the user's names and commands lead to, and of each object."""
    config, folder = setup.config, setup.config.plugin_dir or "."
    found = digests([name.rpartition(".")[0] for name in _imported(setup)], folder)
    for name, command in config.solver.commands.items():
        # The program, or the script that it is given. A file that a command writes must not count.
        files = [Path(folder, word) for word in words_of(name, command, folder)[:2]]
        found |= {
            str(file): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in files
            if os.path.isfile(file) and file.is_relative_to(folder) and os.access(file, os.R_OK)  # noqa: PTH113
        }
    if config.objects.by_label:
        # An object has no file, so it is known by what it does, provided that it does the same twice.
        first, second = (_behaviour(setup.study, trial, start) for start in (0, _EXAMPLES))
        found |= {
            label: first[label]
            for label in config.objects.by_label
            if first.get(label, 0) == second.get(label)
        }
    return found


def _behaviour(study: Study, trial: Trial, start: int) -> dict[str, str]:
    """By label, a digest of what the problem, each feature and each quick solver give on fixed instances."""
    genomes = examples_of(study)
    values = Evaluator(study.problem, study.features, []).evaluate(genomes, np.empty((len(genomes), 0))).T
    arrays = {f"feature {each.name}": [row] for each, row in zip(study.features, values, strict=True)}
    for place, scores in trial.scores.items():
        if len(scores) == 2 * _EXAMPLES and not np.isnan(scores).any():
            arrays[f"solver {study.solvers[place].name}"] = [np.array(scores[start:][:_EXAMPLES])]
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
