"""`inspect` on bin packing: each solver's score and bins, and the fewest bins."""

import functools

import numpy as np

from pipeline.problems import minimising
from pipeline.problems.binpacking.optimum import fewest_bins

inspect = functools.partial(
    minimising.inspect, "binpacking", "bins", lambda bins: len(np.unique(bins)), fewest_bins
)
