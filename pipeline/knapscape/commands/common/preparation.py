"""What a search settles before it begins, and the digests by which it knows its inputs again."""

import hashlib
import inspect
import uuid
from pathlib import Path

import numpy as np

from knapscape.analysis.coverage import Grid
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import EXAMPLES, Trial, examples_of
from knapscape.config.rules import rules_of
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.search.descriptor import Descriptor, to_dict
from knapscape.search.evaluator import Evaluator
from knapscape.search.pilot import known_range, ranges_for
from knapscape.search.study import Study
from knapscape.usercode.objects import load


def settled_setup(config: Config) -> Setup:
    """The run's `Setup`.

    It also writes into `config` what was left to the problem, so that the run folder records it: the
    portfolio, the features, and the ranges that a pilot search found.
    """
    study = Study.of(config, rules_of(config.command).least_solvers)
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


def inputs_digest(setup: Setup, descriptor: Descriptor | None = None) -> str:
    """A digest of the descriptor and of the files that define the solvers with dotted names."""
    digest = hashlib.sha256(repr(descriptor and {"format": 1, **to_dict(descriptor)}).encode())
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
        *study.problem.space.pack(genomes).values(),
        *built_in,
    ]
    # Nine digits leave out the rounding in which machines differ.
    texts = {
        label: " ".join(f"{x:.9g}" for each in parts for x in each.ravel().tolist())
        for label, parts in arrays.items()
    }
    return {label: hashlib.sha256(text.encode()).hexdigest() for label, text in texts.items()}
