"""The descriptor that a configuration asks for."""

import json
from pathlib import Path

import numpy as np

from knapscape.arrays import Floats
from knapscape.commands.common.setup import Setup
from knapscape.errors import require
from knapscape.kernels.seeds import seed_for
from knapscape.search import descriptor
from knapscape.search.descriptor import Descriptor


def network_sizes(setup: Setup) -> list[int]:
    """The layer sizes of the network that is learned, its inputs first."""
    return [len(setup.study.features), *setup.config.descriptor.layers]


def network(setup: Setup, weights: Floats) -> Descriptor:
    """The network with these weights, over the features scaled by the coverage ranges."""
    layers = descriptor.layers_from(weights, network_sizes(setup))
    return descriptor.scaled(setup.study.feature_names, setup.grid.ranges, layers)


def random_networks(setup: Setup) -> list[Descriptor]:
    """One untrained network for each pass, drawn as the first candidates of CMA-ES are."""
    config = setup.config
    shape = (config.search.repeats, descriptor.parameter_count(network_sizes(setup)))
    random = np.random.default_rng(seed_for(config.seed, "random networks"))
    return [network(setup, row) for row in random.normal(config.meta.centre, config.meta.sigma, shape)]


def given_descriptor(setup: Setup) -> Descriptor | None:
    """The configured descriptor, or None if it is random, or a PCA of instances yet to be searched for.

    If no network ships for these features and this search, the default becomes `descriptor=scaled`, in the
    configuration too.
    """
    parameters, study, ranges = setup.config.descriptor, setup.study, setup.grid.ranges
    features, columns = study.feature_names, study.evaluator.columns
    if parameters.path is not None:
        return descriptor.load(Path(parameters.path), columns)
    if parameters.kind == "pca":
        inputs = parameters.inputs or []
        require(
            2 <= len(inputs) == len(set(inputs) & set(features)),
            f"descriptor.inputs must be two or more of the features {', '.join(features)}, not {inputs}",
        )
    if parameters.instances is not None:
        from knapscape.commands.coverage.sets import read_set

        return pca(setup, read_set(parameters.instances, study.problem, study.features).values)
    if parameters.kind == "network":
        file = study.problem.space.descriptor if setup.config.search.algorithm == "novelty" else None
        is_built_in = not any(feature.function for feature in study.features)
        if file and is_built_in and json.loads(file.read_bytes())["inputs"] == features:
            # Scaled by this run's ranges, so that the weights serve other sizes of instances too.
            return descriptor.scaled(features, ranges, descriptor.load(file, columns).layers)
        parameters.kind = "scaled"
    return {
        "features": descriptor.identity(features),
        "scaled": descriptor.scaled(features, ranges),
        "performance": descriptor.identity(columns[len(features) :]),
    }.get(parameters.kind)


def pca(setup: Setup, values: Floats) -> Descriptor:
    """The PCA of `descriptor.inputs`, for `values` that have an instance a row and the features first."""
    inputs = setup.config.descriptor.inputs or []
    return descriptor.principal_components(
        inputs, values[:, list(map(setup.study.feature_names.index, inputs))]
    )
