"""`generate`: instances under a given descriptor."""

import functools
from typing import Any

from knapscape.commands.common.outdated import outdated_passes
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.preparation import behaviour_of, inputs_digest
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import Trial, examples_of, settled
from knapscape.commands.generate.descriptors import given_descriptor, pca, random_networks
from knapscape.commands.generate.dispatch import Dispatcher, Pass, dispatching
from knapscape.commands.generate.passes import sample_of, sample_pass
from knapscape.commands.generate.preparation import checked_setup, trial_of
from knapscape.commands.generate.report.advice import advice_without_wins
from knapscape.commands.generate.results import generate_instances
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
    setup = checked_setup(config)
    descriptor = given_descriptor(setup)
    passes = config.search.repeats + (descriptor is None and config.descriptor.kind == "pca")
    setup, trial = trial_of(setup, passes)
    run = functools.partial(_run, setup, trial, descriptor)
    return Plan(
        run,
        inputs_digest(setup, descriptor),
        behaviour_of(setup, trial),
        problem=setup.study.problem,
        is_brief=_is_brief(setup, passes),
        outdated=functools.partial(outdated_passes, setup),
    )


def _is_brief(setup: Setup, passes: int) -> bool:
    if setup.study.domain is None or setup.study.evaluator.called:
        return False
    evaluations = passes * len(setup.portfolio) * setup.config.search.evaluations
    size = max(len(examples_of(setup.study)[0]) / _USUAL_SIZE, 1)
    return evaluations * size**2 <= _BRIEF_EVALUATIONS


def _run(setup: Setup, trial: Trial, descriptor: Descriptor | None, session: Session) -> dict[str, Any]:
    config, setup = session.config, settled(session, setup, trial)
    with dispatching(session, setup, trial) as dispatcher:
        if config.descriptor.kind == "random":
            descriptors = random_networks(setup)
        else:
            descriptor = descriptor or _searched_pca(setup, session, dispatcher)
            save(descriptor, session.config.method, session.path / "descriptor.json")
            descriptors = [descriptor] * config.search.repeats
    return generate_instances(
        session, setup, trial, {config.descriptor.kind: descriptors}, dispatcher.failures
    )[0]


def _searched_pca(setup: Setup, session: Session, dispatcher: Dispatcher) -> Descriptor:
    size, seed = session.config.descriptor.sample, seed_for(session.config.seed, "pca")
    (threads, cpus), features = session.tasks.width(setup.threads, 1), identity(setup.study.feature_names)
    task = Task("pca sample", sample_pass, (setup, features, seed, threads, size), cpus)
    with dispatcher.progress("Sampling for PCA", 1, 1):
        (sample,) = dispatcher.map([Pass(task, lambda: features, seed, functools.partial(sample_of, size))])
    if not len(sample["values"]):
        advice = advice_without_wins(compose.to_dict(session.config), setup.portfolio)
        raise InputError(f"PCA needs instances, but its search found no win. {advice}")
    return pca(setup, sample["values"])
