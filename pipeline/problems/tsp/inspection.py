"""`inspect` on the TSP: each solver's length, and the shortest."""

import functools

from pipeline.problems import minimising
from pipeline.problems.tsp.optimum import shortest_tour

inspect = functools.partial(minimising.inspect, "tsp", "length", None, shortest_tour)
