"""`generate`: instances under a given descriptor."""

import functools
from typing import Any

from pipeline.config import compose
from pipeline.config.schema import Config
from pipeline.errors import InputError
from pipeline.experiments.descriptors import given_descriptor, pca, random_networks
from pipeline.experiments.generated import generate_instances
from pipeline.experiments.passes import Setup, sample_pass
from pipeline.experiments.preparation import checked_setup, inputs_digest, own_code
from pipeline.experiments.session import Plan, Session
from pipeline.kernels.seeds import seed_for
from pipeline.reports.advice import advice_without_wins
from pipeline.runtime.tasks import Task
from pipeline.search.descriptor import Descriptor, identity, save


def prepare(config: Config) -> Plan:
    """Check the problem, its features and solvers, and the descriptor."""
    setup = checked_setup(config)
    descriptor = given_descriptor(setup)
    return Plan(functools.partial(_run, setup, descriptor), inputs_digest(setup, descriptor), own_code(setup))


def _run(setup: Setup, descriptor: Descriptor | None, session: Session) -> dict[str, Any]:
    config = session.config
    if config.descriptor.kind == "random":
        descriptors = random_networks(setup)
    else:
        descriptor = descriptor or _searched_pca(setup, session)
        save(descriptor, session.path / "descriptor.json")
        descriptors = [descriptor] * config.search.repeats
    return generate_instances(session, setup, {config.descriptor.kind: descriptors})[0]


def _searched_pca(setup: Setup, session: Session) -> Descriptor:
    parameters = session.config.descriptor
    threads, cpus = session.tasks.width(setup.threads, 1)
    arguments = (
        setup,
        identity(setup.study.feature_names),
        seed_for(session.config.seed, "pca"),
        threads,
        parameters.sample,
    )
    (sample,) = session.tasks.map([Task("pca sample", sample_pass, arguments, cpus)])
    if not len(sample["values"]):
        advice = advice_without_wins(compose.to_dict(session.config), setup.portfolio)
        raise InputError(f"PCA needs instances, but its search found no win. {advice}")
    return pca(setup, sample["values"])
