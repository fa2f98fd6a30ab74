"""Time one search in digneapy, on the paper's settings. Reads a job from standard input, and prints JSON."""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
from digneapy import NS, Archive
from digneapy.domains import KnapsackDomain
from digneapy.generators import EAGenerator
from digneapy.solvers import default_kp, map_kp, miw_kp, mpw_kp
from network import network_of

job = json.load(sys.stdin)
solvers = [default_kp, map_kp, miw_kp, mpw_kp]
solvers.insert(0, solvers.pop(job["target"]))
network = network_of(job["descriptor"])
generator = EAGenerator(
    KnapsackDomain(dimension=50, capacity_approach="percentage"),
    solvers,
    NS(Archive(1e-4), k=3),
    solution_set=Archive(1e-4),
    pop_size=10,
    generations=1000,
    cxrate=0.8,
    phi=0.85,
    transformer=lambda features: network(np.asarray(features)),
    seed=job["seed"],
)
began = time.perf_counter()
generator()
print(json.dumps({"seconds": time.perf_counter() - began, "version": version("digneapy")}))
