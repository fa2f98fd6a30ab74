"""`generate`: instances under a given descriptor."""

import functools
from contextlib import closing
from typing import Any

from knapscape.commands.common.origin import read_source
from knapscape.commands.common.outdated import outdated_passes
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.preparation import search_plan
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import examples_of, try_solvers
from knapscape.commands.generate.descriptors import given_descriptor, pca, random_networks
from knapscape.commands.generate.dispatch import Dispatcher, Pass
from knapscape.commands.generate.passes import sample_of, sample_pass
from knapscape.commands.generate.preparation import announce_calls, checked_setup
from knapscape.commands.generate.report.advice import advice_without_wins
from knapscape.commands.generate.results import generate_instances
from knapscape.commands.generate.sizing import fit_passes
from knapscape.config import compose
from knapscape.config.schema import Config
from knapscape.errors import InputError
from knapscape.execution.results import Task
from knapscape.kernels.seeds import seed_for
from knapscape.search.descriptor import Descriptor, identity, save

_BRIEF_EVALUATIONS = 500_000  # they take a few seconds on one core, for instances of the usual size
_USUAL_SIZE = 100  # numbers in an instance


def prepare(config: Config) -> Plan:
    """Check the problem, its features and solvers, and the descriptor."""
    source = read_source(config)
    setup = checked_setup(config, source)
    descriptor = given_descriptor(setup)
    setup, for_pca = try_solvers(setup), descriptor is None and config.descriptor.kind == "pca"
    fit_passes(setup, descriptor or identity(setup.study.feature_names), lambda: for_pca)
    announce_calls(setup, passes := config.search.repeats + for_pca)
    run = functools.partial(_run, descriptor)
    return search_plan(setup, run, outdated_passes, descriptor, _is_brief(setup, passes), source)


def _is_brief(setup: Setup, passes: int) -> bool:
    if setup.study.domain is None or setup.study.evaluator.called:
        return False
    evaluations = passes * len(setup.portfolio) * setup.config.search.evaluations
    size = max(len(examples_of(setup.study)[0]) / _USUAL_SIZE, 1)
    return evaluations * size**2 <= _BRIEF_EVALUATIONS


def _run(descriptor: Descriptor | None, session: Session, setup: Setup) -> dict[str, Any]:
    config = session.config
    with closing(Dispatcher(session, setup)) as dispatcher:
        if config.descriptor.kind == "random":
            descriptors = random_networks(setup)
        else:
            descriptor = descriptor or _searched_pca(setup, session, dispatcher)
            save(descriptor, config.method, session.path / "descriptor.json")
            descriptors = [descriptor] * config.search.repeats
    return generate_instances(session, setup, {config.descriptor.kind: descriptors}, dispatcher.failures)[0]


def _searched_pca(setup: Setup, session: Session, dispatcher: Dispatcher) -> Descriptor:
    size, seed = session.config.descriptor.sample, seed_for(session.config.seed, "pca")
    threads, cpus = session.tasks.width(setup.threads, 1)
    features = identity(setup.study.feature_names)
    task = Task("pca sample", sample_pass, (setup, features, seed, threads, size), cpus)
    work = Pass(task, lambda: features, seed, functools.partial(sample_of, size))
    (sample,) = dispatcher.map("Sampling for PCA", [work], 1)
    if not len(sample["values"]):
        advice = advice_without_wins(compose.to_dict(session.config), setup.portfolio)
        raise InputError(f"PCA needs instances, but its search found no win. {advice}")
    return pca(setup, sample["values"])
