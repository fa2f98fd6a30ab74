"""What a search settles before it begins, and its `Plan`, with the digests by which it knows its inputs."""

import hashlib
import inspect
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from knapscape.analysis.coverage import Grid
from knapscape.commands.common.origin import Source
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import EXAMPLES, after_trial, examples_of
from knapscape.config.rules import rules_of
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.execution.journal import Journal
from knapscape.search.descriptor import Descriptor, to_dict
from knapscape.search.evaluator import Evaluator
from knapscape.search.pilot import known_range, ranges_for
from knapscape.search.study import Study
from knapscape.usercode.objects import load


def settled_setup(config: Config, source: Source | None = None) -> Setup:
    """The run's `Setup`, which may start from a `source`.

    It also writes into `config` what was left to the problem, so that the run folder records it: the
    portfolio, the features, and the ranges that a pilot search found.
    """
    origin = source.origin if source else None
    study = Study.of(config, rules_of(config.command).least_solvers, origin)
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

    return Setup(config, Grid(ranges, config.coverage.bins), uuid.uuid4().hex, origin=origin).around(study)


def search_plan(
    setup: Setup,
    run: Callable[[Session, Setup], dict[str, Any]],
    outdated: Callable[[Setup, Journal], str | None],
    descriptor: Descriptor | None = None,
    is_brief: bool = False,
    source: Source | None = None,
) -> Plan:
    """The `Plan` of a search whose solvers have been tried, and which starts from any `descriptor`."""
    return Plan(
        lambda session: run(session, after_trial(session, setup)),
        _inputs_digest(setup, descriptor) + (source.given.digest() if source else ""),
        _steady_behaviour(setup),
        is_brief,
        lambda journal: outdated(setup, journal),
        setup.study.problem,
        lambda folder: source.keep(folder) if source else None,
    )


def _inputs_digest(setup: Setup, descriptor: Descriptor | None) -> str:
    """A digest of the descriptor and of the files that define the solvers with dotted names."""
    digest = hashlib.sha256(repr(descriptor and {"format": 1, **to_dict(descriptor)}).encode())
    problem = setup.study.problem
    imported = set(setup.config.dotted_names()) - {*problem.features, *problem.solvers}
    for name in setup.portfolio:
        if name in imported:
            module = inspect.getmodule(load("solver", name, setup.config.plugin_dir or "."))
            source = getattr(module, "__file__", None)
            digest.update(Path(source).read_bytes() if source else b"")
    return digest.hexdigest()


def _steady_behaviour(setup: Setup) -> dict[str, str]:
    """By label, a digest of what each object gives on fixed instances, provided that it always does the same.

    That shows a change which its code does not, as in a data file or a compiled library.
    """
    labels = setup.config.objects.by_label
    first, second = (_behaviour(setup) if labels else {} for _ in range(2))
    return {label: first[label] for label in labels if first.get(label, 0) == second.get(label)}


def _behaviour(setup: Setup) -> dict[str, str]:
    study, genomes = setup.study, examples_of(setup.study)
    values = Evaluator(study.problem, study.features).evaluate(genomes).T
    arrays = {f"feature {name}": [row] for name, row in zip(study.feature_names, values, strict=True)}
    for place, solver in enumerate(study.solvers):
        scores = setup.trial.scores.get(place, [])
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
        label: " ".join(f"{x:.9g}" for part in parts for x in part.ravel().tolist())
        for label, parts in arrays.items()
    }
    return {label: hashlib.sha256(text.encode()).hexdigest() for label, text in texts.items()}
