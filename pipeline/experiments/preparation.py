"""What `generate` and `evolve` check and settle before any long work."""

import dataclasses
import hashlib
import inspect
import uuid
from pathlib import Path

import numpy as np

from pipeline.config.schema import Config
from pipeline.errors import require
from pipeline.experiments.instance_table import instance_table
from pipeline.experiments.own_code import digests
from pipeline.experiments.passes import Setup
from pipeline.kernels.rng import Random
from pipeline.problems.code import load
from pipeline.search.coverage import Grid
from pipeline.search.descriptor import Descriptor, identity, to_dict
from pipeline.search.families import founders_of
from pipeline.search.pilot import known_range, ranges_for
from pipeline.search.study import Study

_EXAMPLES = 6


def checked_setup(config: Config) -> Setup:
    """The run's `Setup`, after a tiny search that compiles the kernels and tries each solver and feature.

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

    descriptor = identity(names)
    tiny = dataclasses.replace(config.search, generations=1, population=2, k=1, solver_runs=1, min_gap=1e300)
    searcher = study.searcher(ranges, descriptor.sizes, tiny)
    searcher.run(searcher.projection_of(descriptor), 0, 0)
    _try_table(study)
    grid = Grid(ranges, config.coverage.bins)
    grid.footprint([np.empty((0, len(names)))])
    return Setup.around(study, config, grid, uuid.uuid4().hex)


def _try_table(study: Study) -> None:
    """Store a few instances, without solving them."""
    features = Study(study.problem, study.features, [], algorithm="").evaluator
    genomes = _examples(study)
    values = np.zeros((len(genomes), len(study.evaluator.columns)))
    values[:, : len(study.features)] = features.evaluate(genomes, np.empty((len(genomes), 0)))
    wins = np.array([len(genomes)] + [0] * (len(study.solvers) - 1))
    packed = study.problem.pack(genomes)
    family = founders_of(study.problem.columns(packed).values(), np.zeros(len(genomes), int))
    instance_table(study, 0, {"values": values, "wins": wins, "family": family, **packed})


def _examples(study: Study) -> list:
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


def own_code(setup: Setup) -> dict[str, str]:
    """A digest of each file that the user's dotted names lead to, and of each object that was handed in."""
    config = setup.config
    modules = [name.rpartition(".")[0] for name in _imported(setup)]
    found = digests(modules, config.plugin_dir or ".")
    if config.objects.by_label:
        # An object has no file, so it is known by what it does, provided that it does the same twice.
        first, second = _behaviour(setup.study), _behaviour(setup.study)
        found |= {
            label: first[label]
            for label in config.objects.by_label
            if first.get(label, 0) == second.get(label)
        }
    return found


def _behaviour(study: Study) -> dict[str, str]:
    """By label, a digest of what the problem, each feature and each solver give on a few fixed instances."""
    genomes = _examples(study)
    values = study.evaluator.evaluate(genomes, np.arange(len(genomes))[:, None]).T
    labels = [
        *(f"feature {each.name}" for each in study.features),
        *(f"solver {each.name}" for each in study.solvers),
    ]
    arrays = {label: [row] for label, row in zip(labels, values, strict=True)}
    built_in = [row for row, feature in zip(values, study.features, strict=False) if not feature.function]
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
