"""`generate`: instances under a given descriptor."""

import dataclasses
import functools
import hashlib
import inspect
import uuid
from pathlib import Path
from typing import Any

from pipeline.config import compose
from pipeline.config.schema import Config
from pipeline.errors import InputError
from pipeline.experiments.descriptors import given_descriptor, pca, random_networks
from pipeline.experiments.generated import generate_instances
from pipeline.experiments.own_code import digests
from pipeline.experiments.passes import Setup, run_pass, sample_pass
from pipeline.experiments.session import Plan, Session
from pipeline.kernels.seeds import seed_for
from pipeline.problems.knapsack.parameters import FEATURES
from pipeline.problems.knapsack.plugins import load_plugin
from pipeline.problems.knapsack.ranges import feature_ranges
from pipeline.reports.advice import advice_without_wins
from pipeline.runtime.tasks import Task
from pipeline.search.coverage import Grid
from pipeline.search.descriptor import Descriptor, identity, save, to_dict


def prepare(config: Config) -> Plan:
    """Check the solvers and the descriptor."""
    setup = checked_setup(config)
    descriptor = given_descriptor(config, setup)
    return Plan(
        functools.partial(_run, setup, descriptor), inputs_digest(config, descriptor), own_code(config)
    )


def checked_setup(config: Config) -> Setup:
    """The run's `Setup`, after a tiny pass that compiles the kernels and tries each solver."""
    bins = config.coverage.bins
    grid = Grid(feature_ranges(config.knapsack, bins, config.coverage.ranges), bins)
    setup = Setup(
        config.knapsack, config.portfolio, config.plugin_dir, config.ea, config.search, grid, uuid.uuid4().hex
    )
    tiny = dataclasses.replace(config.search, generations=1, population=2, k=1, solver_runs=1, min_gap=1e300)
    run_pass(dataclasses.replace(setup, search=tiny), identity(FEATURES), 0, 1, False)
    return setup


def inputs_digest(config: Config, descriptor: Descriptor | None = None) -> str:
    """A digest of the descriptor and of the files that define users' solvers."""
    digest = hashlib.sha256(repr(descriptor and to_dict(descriptor)).encode())
    for name in config.portfolio:
        if "." in name:
            function = load_plugin(name, config.plugin_dir or ".").function
            source = getattr(inspect.getmodule(function), "__file__", None)
            digest.update(Path(source).read_bytes() if source else b"")
    return digest.hexdigest()


def own_code(config: Config) -> dict[str, str]:
    """The digest of each module that users' solvers import from their folders."""
    modules = [name.rpartition(".")[0] for name in config.portfolio if "." in name]
    return digests(modules, config.plugin_dir or ".")


def _run(setup: Setup, descriptor: Descriptor | None, session: Session) -> dict[str, Any]:
    config = session.config
    if config.descriptor.kind == "random":
        descriptors = random_networks(config, setup)
    else:
        descriptor = descriptor or _searched_pca(setup, session)
        save(descriptor, session.path / "descriptor.json")
        descriptors = [descriptor] * config.search.repeats
    return generate_instances(session, setup, {config.descriptor.kind: descriptors})[0]


def _searched_pca(setup: Setup, session: Session) -> Descriptor:
    parameters = session.config.descriptor
    threads, cpus = session.tasks.width(len(setup.portfolio), 1)
    arguments = (setup, identity(FEATURES), seed_for(session.config.seed, "pca"), threads, parameters.sample)
    (sample,) = session.tasks.map([Task("pca sample", sample_pass, arguments, cpus)])
    if not len(sample["values"]):
        advice = advice_without_wins(compose.to_dict(session.config))
        raise InputError(f"PCA needs instances, but its search found no win. {advice}")
    return pca(parameters.inputs, sample["values"])
