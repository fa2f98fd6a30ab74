"""The descriptor that a configuration asks for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pipeline.config.schema import Config
from pipeline.experiments.passes import Setup
from pipeline.kernels.seeds import seed_for
from pipeline.problems.domain import Floats
from pipeline.problems.knapsack.parameters import FEATURES
from pipeline.search import descriptor
from pipeline.search.descriptor import Descriptor

SHIPPED = Path(__file__).parents[1] / "problems" / "knapsack" / "descriptor.json"


def network_sizes(config: Config) -> list[int]:
    """The layer sizes of the network that is learned, its inputs first."""
    return [len(FEATURES), *config.descriptor.layers]


def network(config: Config, setup: Setup, weights: Floats) -> Descriptor:
    """The network with these weights, over the features scaled by the coverage ranges."""
    return descriptor.scaled(
        FEATURES, setup.grid.ranges, descriptor.layers_from(weights, network_sizes(config))
    )


def random_networks(config: Config, setup: Setup) -> list[Descriptor]:
    """One untrained network for each pass, drawn as the first candidates of CMA-ES are."""
    shape = (config.search.repeats, descriptor.parameter_count(network_sizes(config)))
    random = np.random.default_rng(seed_for(config.seed, "random networks"))
    return [
        network(config, setup, row) for row in random.normal(config.meta.centre, config.meta.sigma, shape)
    ]


def given_descriptor(config: Config, setup: Setup) -> Descriptor | None:
    """The configured descriptor, or None if it is random, or a PCA of instances yet to be searched for."""
    parameters, columns = config.descriptor, setup.domain().columns
    if parameters.path is not None:
        return descriptor.load(Path(parameters.path), columns)
    if parameters.instances is not None:
        from pipeline.problems.knapsack.formats.reader import read_features

        return pca(parameters.inputs, read_features(parameters.instances)[list(FEATURES)].to_numpy(float))
    if parameters.kind == "network":  # rescaled, so that the shipped weights serve other domains too
        return descriptor.scaled(FEATURES, setup.grid.ranges, descriptor.load(SHIPPED, columns).layers)
    return {
        "features": descriptor.identity(FEATURES),
        "scaled": descriptor.scaled(FEATURES, setup.grid.ranges),
        "performance": descriptor.identity(columns[len(FEATURES) :]),
    }.get(parameters.kind)


def pca(inputs: Sequence[str], features: Floats) -> Descriptor:
    """The PCA of the named columns of `features`."""
    return descriptor.principal_components(inputs, features[:, [FEATURES.index(name) for name in inputs]])
