"""Time an evaluation in digneapy's search for bin packing or the TSP. Reads a job, and prints JSON."""

import json
import sys
import time
from importlib.metadata import version

from digneapy import NS, Archive, solvers
from digneapy.domains import BPPDomain, TSPDomain
from digneapy.generators import EAGenerator

job = json.load(sys.stdin)
if job["problem"] == "binpacking":
    domain = BPPDomain(dimension=120, min_i=20, max_i=100, capacity_approach="fixed", max_capacity=150)
    portfolio = [solvers.first_fit, solvers.best_fit, solvers.worst_fit, solvers.next_fit]
else:
    domain, portfolio = TSPDomain(dimension=50), [solvers.nneighbour, solvers.greedy, solvers.two_opt]
portfolio.insert(0, portfolio.pop(job["target"]))


def search(generations):
    """The evaluations made, and their seconds."""
    calls = []

    def counted(instance):
        calls.append(None)
        return portfolio[0](instance)

    generator = EAGenerator(
        domain,
        [counted, *portfolio[1:]],
        NS(Archive(1e-4), k=3),
        solution_set=Archive(1e-4),
        pop_size=10,
        generations=generations,
        cxrate=0.8,
        phi=0.85,
        seed=job["seed"],
    )
    began = time.perf_counter()
    generator()
    return len(calls), time.perf_counter() - began


search(1)  # whatever it compiles or imports at first use does not count
evaluations, seconds = search(job["generations"])
print(json.dumps({"seconds": seconds / evaluations, "version": version("digneapy")}))
