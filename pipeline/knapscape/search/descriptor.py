"""A descriptor maps an instance's values to a point. It scales some, and passes them through any layers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.errors import InputError, require
from knapscape.files import write_json
from knapscape.search.parameters import MAX_LAYER_SIZE

_FORMAT = 2  # which adds the method
_MAX_MAGNITUDE = 1e100  # squared distances must stay finite
_MAX_INPUT = 1e19


class Layer(NamedTuple):
    """`weights` has shape (outputs, inputs), and `biases` (outputs,)."""

    weights: Floats
    biases: Floats


@dataclass(frozen=True)
class Descriptor:
    """(inputs − centre) / scale, then the layers, with a ReLU after each but the last."""

    inputs: tuple[str, ...]
    centre: Floats
    scale: Floats
    layers: tuple[Layer, ...] = ()

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, and then of each layer's outputs."""
        return [len(self.inputs), *(len(layer.biases) for layer in self.layers)]


def identity(inputs: Sequence[str]) -> Descriptor:
    """The inputs themselves."""
    return Descriptor(tuple(inputs), np.zeros(len(inputs)), np.ones(len(inputs)))


def scaled(inputs: Sequence[str], ranges: Floats, layers: Sequence[Layer] = ()) -> Descriptor:
    """`layers` over the inputs, each mapped so that its range becomes [-1, 1]."""
    return Descriptor(tuple(inputs), ranges.mean(axis=1), (ranges[:, 1] - ranges[:, 0]) / 2, tuple(layers))


def parameter_count(sizes: Sequence[int]) -> int:
    """The number of weights and biases of a network with these `Descriptor.sizes`."""
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


def layers_from(parameters: Floats, sizes: Sequence[int]) -> list[Layer]:
    """Cut a flat vector into layers. Each unit's weights are followed by its bias, as in the paper."""
    layers, start = [], 0
    for inputs, outputs in pairwise(sizes):
        units = parameters[start : start + (inputs + 1) * outputs].reshape(outputs, inputs + 1)
        layers.append(Layer(units[:, :-1], units[:, -1]))
        start += units.size
    return layers


def parameters_of(layers: Sequence[Layer]) -> Floats:
    """The flat vector from which `layers_from` cuts `layers`."""
    return np.concatenate([np.empty(0), *(np.column_stack(layer).ravel() for layer in layers)])


def principal_components(inputs: Sequence[str], values: Floats) -> Descriptor:
    """Standardise `values`, of shape (instances, inputs), and project them on two principal components."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    distinct = len(np.unique(values, axis=0))
    require(
        distinct >= 3,
        f"PCA needs at least three distinct instances, and has {distinct}: "
        "name a set of more with descriptor.instances, or use another descriptor",
    )
    scaler = StandardScaler().fit(values)
    components = PCA(2, svd_solver="full").fit(scaler.transform(values)).components_
    # Rounding hides the last bits, in which linear algebra differs between machines.
    return Descriptor(tuple(inputs), scaler.mean_, scaler.scale_, (Layer(components.round(8), np.zeros(2)),))


def to_dict(descriptor: Descriptor) -> dict[str, Any]:
    """What a descriptor file holds of the descriptor itself."""
    return {
        "inputs": descriptor.inputs,
        "centre": descriptor.centre.tolist(),
        "scale": descriptor.scale.tolist(),
        "layers": [
            {"weights": layer.weights.tolist(), "biases": layer.biases.tolist()}
            for layer in descriptor.layers
        ],
    }


def save(descriptor: Descriptor, method: str, path: Path) -> None:
    """Write a descriptor file. It names the `method` under which the descriptor was made."""
    write_json(path, {"format": _FORMAT, "method": method, **to_dict(descriptor)})


def load(path: Path, known_inputs: Sequence[str]) -> Descriptor:
    """Read and check a descriptor file, or the one in a run folder."""
    file = path / "descriptor.json" if path.is_dir() else path
    try:
        data = json.loads(file.read_bytes())
        require(
            data["format"] in range(1, _FORMAT + 1),
            f"it has format {data['format']}, and this release reads up to {_FORMAT}",
        )
        descriptor = Descriptor(
            tuple(data["inputs"]),
            np.array(data["centre"], float),
            np.array(data["scale"], float),
            tuple(Layer(*(np.array(layer[key], float) for key in Layer._fields)) for layer in data["layers"]),
        )
        _check(descriptor, known_inputs)
    except KeyError as error:
        raise InputError(f"{file} is no usable descriptor: it lacks {error}") from error
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{file} is no usable descriptor: {error}") from error
    return descriptor


def _check(descriptor: Descriptor, known_inputs: Sequence[str]) -> None:
    require(descriptor.inputs, "it has no inputs")
    for name in descriptor.inputs:
        require(
            name in known_inputs,
            f"its input {name!r} is none of {', '.join(known_inputs)}. Give the method and the features of "
            f"the run that made it, such as 'features=[{','.join(descriptor.inputs)}]'",
        )
    size = len(descriptor.inputs)
    for name, vector in (("centre", descriptor.centre), ("scale", descriptor.scale)):
        require(vector.shape == (size,), f"{name} has shape {vector.shape}, but there are {size} inputs")
    require((descriptor.scale > 0).all(), "every scale must be above 0")
    reach = (_MAX_INPUT + abs(descriptor.centre)) / descriptor.scale
    for number, (weights, biases) in enumerate(descriptor.layers, 1):
        require(
            biases.ndim == 1 and 1 <= len(biases) <= MAX_LAYER_SIZE and weights.shape == (len(biases), size),
            f"layer {number} has weights of shape {weights.shape} and biases of shape {biases.shape}, "
            f"but needs (outputs, {size}) and (outputs,), with 1 to {MAX_LAYER_SIZE} outputs",
        )
        size, reach = len(biases), abs(weights) @ reach + abs(biases)
    require((reach < _MAX_MAGNITUDE).all(), "its numbers are not finite, or too large")
