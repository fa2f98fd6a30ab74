"""A descriptor file's network in NumPy, for the peers."""

from collections.abc import Callable
from typing import Any

import numpy as np


def network_of(descriptor: dict[str, Any]) -> Callable[[np.ndarray], np.ndarray]:
    """The map from features, shape (instances, 8), to descriptors, for a network with one hidden layer."""
    centre, scale = np.array(descriptor["centre"]), np.array(descriptor["scale"])
    hidden, output = (
        (np.array(each["weights"]).T, np.array(each["biases"])) for each in descriptor["layers"]
    )
    return lambda features: (
        np.maximum((features - centre) / scale @ hidden[0] + hidden[1], 0) @ output[0] + output[1]
    )
