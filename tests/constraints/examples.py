"""Parameters and instances that the EA's tests share."""

from pathlib import Path

import numpy as np
import yaml

from knapscape.constraints.benchmark import Recipe, draw
from knapscape.constraints.parameters import AutoParameters, EAParameters

DEFAULTS = yaml.safe_load((Path(__file__).parents[2] / "conf/ea/paper.yaml").read_text(encoding="utf-8"))


def ea_parameters(auto=None, **changes):
    """The shipped parameters, with `changes`."""
    return EAParameters(**DEFAULTS | changes | {"auto": AutoParameters(**DEFAULTS["auto"] | (auto or {}))})


def several_instance(items, constraints, ratio=0.5, seed=0):
    """One of Chu and Beasley's kind."""
    return draw(Recipe("", np.nan, ratio, items, seed, constraints))


def uniform_instance(items, ratio, largest=1000, smallest=1, seed=0):
    """Profits, weights, and a capacity of `ratio` times the total weight."""
    profits, weights = np.random.default_rng([items, seed]).integers(smallest, largest + 1, (2, items))
    return profits, weights, int(ratio * int(weights.sum()))
