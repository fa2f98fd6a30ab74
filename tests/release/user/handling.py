"""A user's techniques for handling constraints."""

import numpy as np

import knapscape


def rising(profits, violations, evaluations, rng):
    return np.argsort(evaluations / 50 * violations.sum(axis=1) - profits, kind="stable")


def counting(profits, violations, evaluations, rng, state):
    state[0] += violations[-1].any()
    return np.argsort(state[0] * violations.sum(axis=1) - profits, kind="stable")


class Doubling:
    def __init__(self):
        self.penalty = 0.5

    def __call__(self, profits, violations, evaluations, rng):
        self.penalty *= 2 if evaluations % 20 == 0 else 1
        return np.argsort(self.penalty * violations.sum(axis=1) - profits, kind="stable")


def drop_at_random(packed, profits, weights, capacities, rng):
    while (weights @ packed > capacities).any():
        packed[rng.choice(np.flatnonzero(packed))] = False


dropping = knapscape.Technique(rising, repair=drop_at_random)
prepared = knapscape.Technique(counting, start=lambda profits, weights, capacities: np.ones(1))
