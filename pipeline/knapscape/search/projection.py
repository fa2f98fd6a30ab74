"""A descriptor applied to a whole generation, with one instance in each vector lane."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.vectors import filled, load, store
from knapscape.search.descriptor import Descriptor, parameters_of

LANES = 4


class Projection(NamedTuple):
    """A descriptor as flat arrays."""

    rows: Integers
    """The row of the values that each input reads."""
    limits: Floats
    """The least and the greatest value of each input."""
    centre: Floats
    scale: Floats
    sizes: Integers
    parameters: Floats
    """As `parameters_of` gives them."""


def new_projection(descriptor: Descriptor, columns: Sequence[str], ranges: Floats, clip: bool) -> Projection:
    """`descriptor` over values named `columns`. `clip` holds the features among them to their `ranges`."""
    rows = np.array([columns.index(name) for name in descriptor.inputs])
    limits = np.tile([-np.inf, np.inf], (len(columns), 1))
    if clip:
        limits[: len(ranges)] = ranges
    return Projection(
        rows,
        limits[rows],
        np.array(descriptor.centre, float),
        np.array(descriptor.scale, float),
        np.array(descriptor.sizes),
        parameters_of(descriptor.layers),
    )


def describer(projection: Projection) -> Callable[[Floats], Floats]:
    """A function from values, of shape (instances, columns), to points, of shape (dimensions, instances)."""
    height, dimensions = int(projection.sizes.sum()), int(projection.sizes[-1])

    def describe(values: Floats) -> Floats:
        count, columns = values.shape
        points = np.empty((dimensions, count))
        _project(values, np.zeros((columns + height, count + -count % LANES)), points, *projection)
        return points

    return describe


@kernel
def _project(values: Floats, scratch: Floats, points: Floats, *arrays: Any) -> None:
    count, columns = values.shape
    for instance in range(count):
        for column in range(columns):
            value = values[instance, column]
            scratch[column, instance] = 0.0 if np.isnan(value) else value  # the score of a failed call
    project(Projection(*arrays), scratch[:columns], scratch[columns:])
    for axis in range(len(points)):
        for instance in range(count):
            points[axis, instance] = scratch[len(scratch) - len(points) + axis, instance]


@helper
def project(projection: Projection, values: Floats, units: Floats) -> None:
    """Fill `units`, of shape (units, instances), from `values`, of shape (values, instances).

    The inputs come first and the descriptors last. The instances are a multiple of `LANES`.
    """
    sizes, parameters = projection.sizes, projection.parameters
    for start in range(0, units.shape[1], LANES):
        for unit in range(sizes[0]):
            inputs = load(values, (projection.rows[unit], start), LANES)
            inputs = min(max(inputs, projection.limits[unit, 0]), projection.limits[unit, 1])
            store(units, (unit, start), (inputs - projection.centre[unit]) / projection.scale[unit])
    parameter = first_input = 0
    for layer in range(1, len(sizes)):
        inputs_end = first_input + sizes[layer - 1]
        floor = 0.0 if layer < len(sizes) - 1 else -np.inf
        for unit in range(inputs_end, inputs_end + sizes[layer]):
            for start in range(0, units.shape[1], LANES):
                signal = filled(parameters[parameter + sizes[layer - 1]], LANES)
                for source in range(sizes[layer - 1]):
                    weight = parameters[parameter + source]
                    signal = signal + weight * load(units, (first_input + source, start), LANES)
                store(units, (unit, start), max(signal, floor))
            parameter += 1 + sizes[layer - 1]
        first_input = inputs_end
