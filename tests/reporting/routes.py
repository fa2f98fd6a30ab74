"""A user's problem that minimises, with a matrix, and with instances of differing sizes."""

import numpy as np

import knapscape
from tests.reporting.pages import QUIET

TINY = (*QUIET, "descriptor=scaled", "search.generations=6", "search.repeats=2")


class Routes:
    maximise = False

    def random(self, rng):
        stops = rng.integers(2, 5)
        return {
            "costs": rng.integers(1, 99, (stops, stops)),
            "toll": rng.random(),
            "waits": rng.random(stops),
        }

    def mutate(self, instance, rng):
        instance["costs"].flat[rng.integers(instance["costs"].size)] = rng.integers(1, 99)
        return instance

    def features(self, instance):
        return {"mean": instance["costs"].mean(), "toll": instance["toll"], "stops": len(instance["waits"])}


def across(costs, toll, waits):
    return costs[0].sum() + toll


def down(costs, toll, waits, seed):
    return costs[:, 0].sum() + toll


def trace(costs, toll, waits):
    return np.trace(costs)


def routes(out, *overrides, **keys):
    keys = {"problem": Routes, "portfolio": [across, down]} | keys
    return knapscape.generate(*TINY, *overrides, out=out, **keys)
